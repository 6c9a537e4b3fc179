package capture

import (
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/lexer"
)

// graphQLArguments returns the argument that each variable of a document is bound to, where that argument's name
// matters, and the strings that the document itself gives to arguments and variables. It reads tokens, so a document
// need not be valid.
func (s *secrets) graphQLArguments(document string) (bound map[string]string, literals []assignment) {
	if !strings.Contains(document, "(") {
		return nil, nil
	}
	bound = map[string]string{}
	runes := []rune(document) // tokens count their positions in runes
	defaults := map[int]bool{}
	var name, previous lexer.Token // the last name before a colon
	var declared, afterDollar bool
	for tokens := lexer.New(&ast.Source{Input: document}); ; {
		token, err := tokens.ReadToken()
		if err != nil || token.Kind == lexer.EOF {
			break
		}
		switch token.Kind {
		case lexer.Comment:
			continue
		case lexer.Colon:
			name, declared = previous, afterDollar
		case lexer.Dollar:
			if declared {
				name = lexer.Token{} // the next declaration begins
			}
		case lexer.Name:
			afterDollar = previous.Kind == lexer.Dollar
			if afterDollar && (s.hides(place{name: name.Value}) || s.asked.has(name.Value) || s.kept.has(name.Value)) {
				bound[token.Value] = name.Value
			}
		case lexer.String, lexer.BlockString:
			literal := assignment{name: name.Value, textContext: textContext{spelling: token.Value, value: token.Value}}
			end := min(token.Pos.End, len(runes))
			if name.Pos.Start < end && end-name.Pos.Start < longestLead+len(token.Value) {
				source := string(runes[name.Pos.Start:end])
				literal.lead = source[:max(strings.LastIndex(source, token.Value), 0)]
			}
			defaults[len(literals)], literals = declared, append(literals, literal)
		case lexer.ParenR, lexer.BraceR:
			name = lexer.Token{}
		}
		previous = token
	}
	for i, literal := range literals {
		if argument := bound[literal.name]; defaults[i] && argument != "" {
			literals[i].name = argument
		}
	}
	return bound, literals
}

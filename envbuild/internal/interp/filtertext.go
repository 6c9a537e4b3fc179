package interp

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// filterToken is a quoted string, an operator or bracket, or a name or number (with any back-quoted part).
var filterToken = regexp.MustCompile(
	`^\s*('(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"|&&|\|\||<>|==|\??(?:[<>!]=|!~|[<>=~])|[!:(),\[\]]|` +
		"(?:`[^`]*`|\\d\\d:\\d\\d(?::\\d\\d)?|[^\\s'\"`&|<>=~!?:(),\\[\\]])+)")

// filterParser reads the expressions that SQL, OData, CEL and search boxes have in common:
// comparisons joined by and, or and not, with brackets.
type filterParser struct {
	table  *Table
	tokens []string
	depth  int
	short  bool // it ended where more was needed
}

func (t *Table) textFilter(text string) (model.Expr, error) {
	p := &filterParser{table: t}
	for text = strings.TrimSpace(text); text != ""; {
		match := filterToken.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("cannot read %.20q", text)
		}
		p.tokens, text = append(p.tokens, match[1]), text[len(match[0]):]
	}
	cond, err := p.either()
	if err == nil && len(p.tokens) > 0 {
		err = fmt.Errorf("unexpected %.20q", p.tokens[0])
	} else if err == nil && p.short {
		err = errors.New("it ends too early")
	}
	return cond, err
}

// take consumes the next token if it is one of the given ones, in any case.
func (p *filterParser) take(choices ...string) bool {
	for _, choice := range choices {
		if len(p.tokens) > 0 && strings.EqualFold(p.tokens[0], choice) {
			p.tokens = p.tokens[1:]
			return true
		}
	}
	return false
}

func (p *filterParser) next() string {
	if len(p.tokens) == 0 {
		p.short = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *filterParser) either() (model.Expr, error) {
	groups := []model.And{nil}
	for {
		cond, err := p.term()
		if err != nil {
			return nil, err
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], cond)
		if p.take("or", "||") {
			groups = append(groups, nil)
		} else if !p.take("and", "&&", ",") && (len(p.tokens) == 0 || p.tokens[0] == ")") {
			break
		}
	}
	var any model.Or
	for _, group := range groups {
		any = append(any, group)
	}
	return any, nil
}

func (p *filterParser) term() (model.Expr, error) {
	if p.depth++; p.depth > limits.Nesting {
		return nil, errors.New("it is nested too deeply")
	}
	defer func() { p.depth-- }()
	if p.take("not", "!") {
		cond, err := p.term()
		return model.Not{Cond: cond}, err
	}
	if !p.take("(") {
		return p.comparison()
	}
	cond, err := p.either()
	if err == nil && !p.take(")") {
		err = errors.New("a bracket is not closed")
	}
	return cond, err
}

func (p *filterParser) comparison() (model.Expr, error) {
	name := p.next()
	if p.take("(") {
		return p.function(name)
	}
	field := p.table.Field(name)
	if field == nil {
		return nil, unknownField(name)
	}
	if len(p.tokens) == 0 || strings.Contains(" and or && || ) ", " "+strings.ToLower(p.tokens[0])+" ") {
		return field, nil
	}
	is := p.take("is")
	negated := p.take("not")
	var cond model.Expr
	switch {
	case p.take("exists"):
		cond = model.Not{Cond: model.Empty{Of: field}}
	case is && p.take("null", "empty"):
		cond = model.Empty{Of: field}
	case is:
		cond = model.Compare{Op: model.Equal, Left: field, Right: model.Const{Value: p.value()}}
	default:
		spelled := p.next()
		operator, known := OperatorNamed(spelled)
		if !known || len(p.tokens) == 0 {
			return nil, fmt.Errorf("expected an operator and a value after %.40q", name)
		}
		value := p.value()
		if operator.Op == model.Between && p.take("and") {
			value = jsontree.NewArray(value, p.value())
		}
		if cond = operator.On(field, model.Const{Value: value}); operator.Op == model.Equal && IsEmpty(value) {
			cond = Operator{model.IsNull, operator.Negated}.On(field, model.Text("true"))
		}
	}
	if negated {
		return model.Not{Cond: cond}, nil
	}
	return cond, nil
}

// function reads the rest of contains(a, 'x') or a.contains('x').
func (p *filterParser) function(name string) (model.Expr, error) {
	i := strings.LastIndexByte(name, '.')
	subject := name[:max(i, 0)]
	if i < 0 {
		subject = p.next()
		p.take(",")
	}
	operator, known := OperatorNamed(name[i+1:])
	field, value := p.table.Field(subject), p.value()
	if !known || field == nil || !p.take(")") {
		return nil, fmt.Errorf("cannot read the call of %.40q", name)
	}
	return operator.On(field, model.Const{Value: value}), nil
}

func (p *filterParser) value() *jsontree.Value {
	if !p.take("(", "[") {
		return filterLiteral(p.next())
	}
	var items []*jsontree.Value
	for !p.short && !p.take(")", "]") {
		items = append(items, filterLiteral(p.next()))
		p.take(",")
	}
	return jsontree.NewArray(items...)
}

func filterLiteral(token string) *jsontree.Value {
	if strings.EqualFold(token, "null") {
		return jsontree.NewNull()
	}
	if strings.HasPrefix(token, "'") || strings.HasPrefix(token, `"`) {
		token = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\"`, `"`, `\\`, `\`).Replace(token[1 : len(token)-1])
	}
	return jsontree.NewString(token)
}

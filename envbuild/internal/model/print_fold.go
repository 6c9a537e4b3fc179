package model

import (
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/internal/seq"
)

const printedWidth = 120

// fold writes one line or, if it is too wide, several. It never breaks a quotation or a comment, so captured text
// cannot come to stand at the start of a line.
func fold(out *strings.Builder, indent, line, hanging string) {
	fits := func(indent, text string) bool { return len(indent)+utf8.RuneCountInString(text) <= printedWidth }
	pieces := []string{line}
	if !fits(indent, line) && len(indent) < printedWidth/2 {
		pieces = loosestPieces(line)
	}
	if len(pieces) == 1 {
		out.WriteString(indent + line + "\n")
		return
	}
	for at := indent; len(pieces) > 0; at = indent + hanging {
		text := pieces[0]
		for pieces = pieces[1:]; len(pieces) > 0 && fits(at, text+" "+pieces[0]); pieces = pieces[1:] {
			text += " " + pieces[0]
		}
		fold(out, at, text, "    ")
	}
}

// breakBefore lists the words before which a line may break, those that bind least first. A comma comes after them.
var breakBefore = []string{"for ", "if ", "else ", "or ", "and "}

// loosestPieces splits a line at the spaces that are least deep in brackets, and among those at the loosest operator.
func loosestPieces(line string) (pieces []string) {
	var breaks []int
	var best, depth int
	for i, quoted := 0, false; i < len(line) && (quoted || line[i] != '#'); i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			i += seq.Either(c == '\\', 1, 0)
		case strings.IndexByte("([{", c) >= 0:
			depth++
		case strings.IndexByte(")]}", c) >= 0:
			depth--
		case c == ' ' && i > 0:
			rank := 0
			for rank < len(breakBefore) && !strings.HasPrefix(line[i+1:], breakBefore[rank]) {
				rank++
			}
			if rank == len(breakBefore) && line[i-1] != ',' {
				continue
			}
			if rank += depth * (len(breakBefore) + 1); breaks == nil || rank < best {
				breaks, best = []int{i}, rank
			} else if rank == best {
				breaks = append(breaks, i)
			}
		}
	}
	start := 0
	for _, at := range breaks {
		pieces, start = append(pieces, line[start:at]), at+1
	}
	return append(pieces, line[start:])
}

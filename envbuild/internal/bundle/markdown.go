package bundle

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/rea-env/rea/internal/display"
)

// Code spells untrusted text as one Markdown code span, inside which nothing is markup. It is not safe in a table.
func Code(s string) string {
	s = display.Cut(display.Line(s), 400)
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if s == "" || fence != "`" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// diagram draws the types and their relations in Mermaid.
// Nodes have made-up ids, so captured text is only ever a label.
func diagram(state *State) string {
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	nodes := map[string]int{}
	for i, t := range state.Types {
		nodes[t.Name] = i
		fmt.Fprintf(&b, "  t%d[\"%s (%d)\"]\n", i, mermaidText(t.Name), state.Held[t.CollectionTemplate])
	}
	for i, t := range state.Types {
		for _, relation := range t.Relations {
			arrow := "-->"
			if relation.Many {
				arrow = "==>"
			}
			if to, known := nodes[relation.To]; known {
				fmt.Fprintf(&b, "  t%d %s|\"%s\"| t%d\n", i, arrow, mermaidText(relation.Field), to)
			}
		}
	}
	return b.String()
}

// mermaidText keeps letters and digits, and joins their runs with underscores, which between words are no emphasis.
func mermaidText(s string) string {
	words := strings.FieldsFunc(display.Cut(s, 40), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	return cmp.Or(strings.Join(words, "_"), "unnamed")
}

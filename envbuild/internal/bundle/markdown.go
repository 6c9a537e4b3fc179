package bundle

import (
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

// diagram draws the types and their relations in Mermaid. Nodes have made-up ids, so captured text is only ever a label.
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

// mermaidText writes all but letters and digits as character codes. An underscore between two of them is no emphasis.
func mermaidText(s string) string {
	runes := []rune(display.Cut(display.Line(s), 40))
	plain := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if plain(i) || r == '_' && plain(i-1) && plain(i+1) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	if b.Len() == 0 {
		return "#32;"
	}
	return b.String()
}

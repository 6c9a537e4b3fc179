package wire

import (
	"bytes"
	"strings"
)

// Relink returns a text in which the links to some origins lead to another. It is the text itself if it has none.
func Relink(text []byte, from []string, to string) []byte {
	escaped := strings.NewReplacer("/", `\/`).Replace
	for _, origin := range from {
		text = replaceOrigin(replaceOrigin(text, origin, to), escaped(origin), escaped(to))
	}
	return text
}

func replaceOrigin(text []byte, from, to string) []byte {
	var done []byte
	rest := text
	for from != "" && from != to {
		before, after, found := bytes.Cut(rest, []byte(from))
		if !found {
			break
		}
		replacement := to
		if continuesHost(after) {
			replacement = from
		}
		done, rest = append(append(done, before...), replacement...), after
	}
	if done == nil {
		return text
	}
	return append(done, rest...)
}

// continuesHost reports whether what follows an origin makes it the start of a longer one.
func continuesHost(after []byte) bool {
	after = bytes.TrimLeft(after[:min(len(after), 2)], ".:-")
	return len(after) > 0 && (after[0] >= '0' && after[0] <= '9' || after[0]|0x20 >= 'a' && after[0]|0x20 <= 'z')
}

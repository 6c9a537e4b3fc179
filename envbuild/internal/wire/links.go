package wire

import (
	"bytes"
	"slices"
	"strings"
)

// Relink returns a text in which the links to some origins lead to another.
func Relink(text []byte, from []string, to string) []byte { return AppendRelinked(nil, text, from, to) }

// AppendRelinked appends what Relink returns. The text may lie within dst.
func AppendRelinked(dst, text []byte, from []string, to string) []byte {
	start, replaced := len(dst), false
	replace := func(from, to string) {
		if from != "" && from != to && bytes.Contains(text, []byte(from)) {
			end := len(dst)
			dst = appendReplaced(dst, text, from, to)
			if end > start {
				dst = append(dst[:start], dst[end:]...)
			}
			text, replaced = dst[start:], true
		}
	}
	for _, origin := range from {
		if replace(origin, to); bytes.Contains(text, []byte(`\/`)) {
			replace(strings.ReplaceAll(origin, "/", `\/`), strings.ReplaceAll(to, "/", `\/`))
		}
	}
	if !replaced {
		return append(dst, text...)
	}
	return dst
}

func appendReplaced(dst, text []byte, from, to string) []byte {
	// Searching goes by the first byte, and a slash is rarer than a letter.
	lead := max(strings.IndexByte(from, '/'), 0)
	dst = slices.Grow(dst, len(text))
	for at, rest := lead, []byte(from[lead:]); at <= len(text); {
		i := bytes.Index(text[at:], rest)
		if i < 0 {
			break
		}
		begin, end := at+i-lead, at+i+len(rest)
		if string(text[begin:at+i]) != from[:lead] || continuesHost(text[end:]) {
			at += i + 1
			continue
		}
		dst, text, at = append(append(dst, text[:begin]...), to...), text[end:], lead
	}
	return append(dst, text...)
}

// continuesHost reports whether what follows an origin makes it the start of a longer one.
func continuesHost(after []byte) bool {
	if len(after) > 0 && (after[0] == '.' || after[0] == ':' || after[0] == '-') {
		after = after[1:]
	}
	return len(after) > 0 && (after[0] >= '0' && after[0] <= '9' || after[0]|0x20 >= 'a' && after[0]|0x20 <= 'z')
}

package capture

import (
	"net/url"
	"strings"
)

// The longest stretches that are read around a separator, which keeps a scan linear.
const (
	longestLead  = 200
	longestValue = 8 << 10
)

// textContext is a value with the text before it, by which even a common word can be replaced in just that place.
type textContext struct{ lead, spelling, value string }

// assignment is a name and a value in text of any language: a URL, a connection string, a script, YAML, XML or HTML.
type assignment struct {
	textContext
	name    string
	inQuery bool // a field of a URL or a connection string
	literal bool // surely a value, and not code or prose
}

// eachAssignment visits the assignments whose name might be a secret's. When visit takes one, its value is skipped.
func eachAssignment(text string, visit func(assignment) (taken bool)) {
	var label string // what the last name="…" said, for a value="…" that follows it
	var labelStart int
	for i := 0; ; i++ {
		next := strings.IndexAny(text[min(i, len(text)):], ":=>")
		if next < 0 {
			return
		}
		i += next
		name, start := nameBefore(text, i)
		isLabel := strings.EqualFold(name, "name") || strings.EqualFold(name, "key")
		if label != "" && i-labelStart < longestLead && (isPairValue(name) || name == "content") {
			name, start, label = label, labelStart, ""
		} else if !isLabel && !mayBeSecret(name) {
			continue
		}
		a, end := valueAfter(text, start, i)
		if a.name = name; isLabel {
			if label, labelStart = "", start; len(a.value) < longestLead && mayBeSecret(a.value) {
				label = a.value
			}
		}
		if a.value != "" && visit(a) || end-i > longestLead {
			i = end - 1
		}
	}
}

var secretStems = []string{"key", "token", "secret", "pass", "pw", "auth", "jwt", "srf", "cred", "sig"}

// mayBeSecret is a quick test that spares most names the patterns.
func mayBeSecret(name string) bool {
	name = strings.ToLower(name)
	for _, stem := range secretStems {
		if strings.Contains(name, stem) {
			return true
		}
	}
	return false
}

func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' }

// nameBefore returns the name that ends at a separator, or the element that a ">" opens.
func nameBefore(text string, separator int) (name string, start int) {
	floor := max(separator-longestLead, 0)
	if text[separator] == '>' {
		open := floor + strings.LastIndexAny(text[floor:separator], "<>")
		if open < floor || text[open] != '<' || text[open+1] == '/' || text[separator-1] == '/' {
			return "", 0
		}
		name, _, _ = strings.Cut(text[open+1:separator], " ")
		return name[strings.IndexByte(name, ':')+1:], open
	}
	end := floor + len(strings.TrimRight(text[floor:separator], "\"'] \t"))
	for start = end; start > floor && isNameByte(text[start-1]); {
		start--
	}
	return text[start:end], start
}

// valueAfter reads the value that follows a separator, whose name begins at start.
func valueAfter(text string, start, separator int) (a assignment, end int) {
	window := text[separator+1 : min(separator+1+longestValue, len(text))]
	rest, stops := strings.TrimLeft(strings.TrimPrefix(window, ">"), " \t"), " \t\r\n\"'`\\&<>,;#(){}[]"
	before := byte('\n')
	if start > 0 {
		before = text[start-1]
	}
	indent := strings.TrimRight(text[max(start-longestLead, 0):start], " \t-")
	switch {
	case text[separator] == '>':
		rest, stops, a.literal = strings.TrimLeft(window, " \t\r\n"), "<\r\n", true
		if data, ok := strings.CutPrefix(rest, "<![CDATA["); ok {
			rest, stops = data, "]"
		}
	case rest != "" && strings.IndexByte("\"'`", rest[0]) >= 0:
		rest, stops, a.literal = rest[1:], rest[:1]+"\r\n", true
	case text[separator] == '=' && rest == window && strings.IndexByte("?&;#", before) >= 0:
		stops, a.literal, a.inQuery = " \t\r\n\"'`\\&<>;#)", true, true
	case indent == "" || indent[len(indent)-1] == '\n': // a line of YAML, or of a settings file
		stops, a.literal = " \t\r\n\\&;", true
	}
	length := strings.IndexAny(rest, stops)
	for length > 0 && rest[length] == stops[0] && rest[length-1] == '\\' { // an escaped quote
		if more := strings.IndexAny(rest[length+1:], stops); more >= 0 {
			length += 1 + more
		} else {
			break
		}
	}
	if length < 0 {
		length = len(rest)
	}
	from := separator + 1 + len(window) - len(rest)
	a.lead, a.spelling = text[start:from], rest[:length]
	if !a.literal {
		a.spelling = strings.TrimRight(a.spelling, ".")
	}
	a.value = a.spelling
	if plain, err := url.PathUnescape(a.spelling); err == nil && a.inQuery {
		a.value = plain
	}
	if isCall := strings.HasPrefix(rest[length:], "("); isCall || before == '$' || isTemplate(a.value) {
		a.value = ""
	}
	return a, from + length
}

// isTemplate reports whether a value only says what goes in its place.
func isTemplate(value string) bool {
	if len(value) < 2 {
		return false
	}
	switch first, last := value[0], value[len(value)-1]; {
	case first == '{' && last == '}', first == '<' && last == '>', first == '[' && last == ']', value == "%s":
		return true
	case first == '$':
		return value[1] == '{' || value[1] == '(' || !strings.ContainsFunc(value[1:], func(r rune) bool {
			return r != '_' && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
		})
	}
	return value == "String" || value == "String!" ||
		strings.HasPrefix(value, markerStart) || strings.Contains(value, "{{")
}

// eachUserinfo visits the user and the password of each URL that has them, whatever its scheme.
func eachUserinfo(text string, visit func(user, password textContext)) {
	for {
		_, rest, found := strings.Cut(text, "://")
		if !found {
			return
		}
		authority := rest
		if end := strings.IndexAny(rest, "/ \t\r\n\"<>`\\"); end >= 0 {
			authority = rest[:end]
		}
		text = rest[len(authority):]
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}
		user, password, _ := strings.Cut(authority[:at], ":")
		if port, _, hasQuery := strings.Cut(password, "?"); strings.ContainsAny(user, "?#,'[") ||
			hasQuery && strings.Trim(port, "0123456789") == "" {
			continue // the "@" is in what follows a host
		}
		decoded := func(text string) string { return unescape(strings.ReplaceAll(text, "+", "%2B")) }
		visit(textContext{"://", user, decoded(user)}, textContext{"://" + user + ":", password, decoded(password)})
	}
}

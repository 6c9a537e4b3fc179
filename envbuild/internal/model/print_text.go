package model

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	plainWord  = regexp.MustCompile(`^[\w./{}~-]*$`)
)

// word quotes a name unless it could not be read as more than a name.
func word(name string) string {
	return seq.Either(plainWord.MatchString(name), name, strconv.Quote(name))
}

func member(of, name string) string {
	if identifier.MatchString(name) {
		return of + "." + name
	}
	return of + "[" + strconv.Quote(name) + "]"
}

// steps spells a JSON pointer into a value.
func steps(of, pointer string) string {
	for name := range jsontext.Pointer(pointer).Tokens() {
		of = member(of, name)
	}
	return of
}

func argument(pointer string) string {
	return strings.TrimPrefix(steps("arguments", pointer), "arguments.")
}

// literal spells a value, or the start of a long one. Every quote that it opens, it closes.
func literal(v *jsontree.Value) string { return abridged(v, 300) }

func abridged(v *jsontree.Value, room int) string {
	const longestText = 80
	switch v.Kind() {
	case jsontree.Absent:
		return "absent"
	case jsontree.String:
		return strconv.Quote(display.Cut(v.Text(), longestText))
	case jsontree.Array, jsontree.Object:
	default:
		return display.Cut(v.String(), longestText)
	}
	var items []string
	for i, item := range v.Items() {
		if room -= 2; room <= 0 {
			items = append(items, "…")
			break
		}
		text := abridged(item, room)
		if v.Kind() == jsontree.Object {
			text = literal(jsontree.NewString(v.Names()[i])) + ": " + text
		}
		items, room = append(items, text), room-len(text)
	}
	return seq.Either(v.Kind() == jsontree.Array, "["+strings.Join(items, ", ")+"]", "{"+strings.Join(items, ", ")+"}")
}

var escapes = strings.NewReplacer(`\\`, "", `\"`, "")

// cutCode shortens printed text, and closes the quotation that the cut falls in.
func cutCode(text string, n int) string {
	text = display.Cut(text, n)
	return text + strings.Repeat(`"`, strings.Count(escapes.Replace(text), `"`)%2)
}

func isBlankText(x Expr) bool {
	text, is := x.(Const)
	return is && text.Value.String() == `""`
}

func by(key string) string { return seq.Either(key != "", ".by("+strconv.Quote(key)+")", "") }

// block puts items between brackets: on one line if they fit, else filling indented ones.
func block(open string, items []string, end string) string {
	const width = 100
	if text := strings.Join(items, ", "); len(text) <= width && !strings.Contains(text, "\n") {
		return open + text + end
	}
	var b strings.Builder
	used := width
	for _, item := range items {
		size := len(item) + seq.Either(strings.Contains(item, "\n"), width, 0)
		if used += size + 2; used > width {
			b.WriteString("\n   ")
			used = size
		}
		b.WriteString(" " + strings.ReplaceAll(item, "\n", "\n    ") + ",")
	}
	return open + b.String() + "\n" + end
}

func joined[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

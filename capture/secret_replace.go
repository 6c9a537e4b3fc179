package capture

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// A marker is [REDACTED:name] or [REDACTED:name.2]. It tells values apart and says nothing of their content.
const (
	markerStart = "[REDACTED"
	removed     = markerStart + "]"
)

var markerPattern = regexp.MustCompile(`\[REDACTED(:[\w.:-]+)?\]`)

// redactor replaces the collected secrets in text.
type redactor struct {
	*secrets
	needles map[string][]needle // by their first headLength bytes, or all of a shorter one
	lengths []int               // of those keys
	starts  [1 << 16]bool       // the first two bytes of any needle, to pass over most text quickly
	hasWeak bool                // some needle is onlyNamed
}

const headLength = 6

// needle is one spelling of a secret.
type needle struct {
	text, marker string
	onlyNamed    bool // a common word: replaced only as the value of a credential's name
	withinWords  bool // replaced even where letters or digits touch it
}

func (s *secrets) redactor() *redactor {
	r := &redactor{secrets: s, needles: map[string][]needle{}}
	counts := map[string]int{}
	for _, found := range s.found {
		random := looksRandom(found.value)
		if found.certainty == suspected && (!random || s.ordinary[found.value]) {
			continue
		}
		label := strings.Trim(notLabel.ReplaceAllString(nameWords(found.name), ""), "_")
		label = cmp.Or(label[:min(len(label), 40)], "credential")
		for found.marker == "" || s.taken[found.marker] {
			if counts[label]++; counts[label] == 1 {
				found.marker = fmt.Sprintf("%s:%s]", markerStart, label)
			} else {
				found.marker = fmt.Sprintf("%s:%s.%d]", markerStart, label, counts[label])
			}
		}
		everywhere := distinctive(found.value) && (random || found.certainty == requested || !s.ordinary[found.value])
		r.index(needle{text: found.value, marker: found.marker, onlyNamed: !everywhere, withinWords: len(found.value) >= 12})
		if strings.Contains(found.value, " ") {
			r.index(needle{text: strings.ReplaceAll(found.value, " ", "+"), marker: found.marker, onlyNamed: !everywhere})
		}
		if everywhere && len(found.value) >= 12 {
			for _, text := range base64Spellings(found.value) {
				r.index(needle{text: text, marker: found.marker, withinWords: true})
			}
		}
	}
	return r
}

var notLabel = regexp.MustCompile(`\W`)

// base64Spellings returns the characters that a value decides at each of its three alignments in longer base64.
func base64Spellings(value string) (spellings []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			text := encoding.EncodeToString(append(make([]byte, shift), value...))
			spellings = append(spellings, text[(shift*8+5)/6:(shift+len(value))*8/6])
		}
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

func (r *redactor) index(n needle) {
	key := n.text[:min(len(n.text), headLength)]
	if len(n.text) >= 48 { // signed tokens share long beginnings, and a recording may hold thousands
		key = n.text[:48]
	}
	r.needles[key], r.hasWeak = append(r.needles[key], n), r.hasWeak || n.onlyNamed
	if !slices.Contains(r.lengths, len(key)) {
		r.lengths = append(r.lengths, len(key))
	}
	for second := range 256 {
		if len(key) == 1 || key[1] == byte(second) {
			r.starts[int(key[0])<<8|second] = true
		}
	}
}

type span struct {
	start, end int
	marker     string
}

// text replaces each secret in s, however it is escaped there, and leaves every other byte alone.
func (r *redactor) text(s string) string {
	if len(r.needles) == 0 {
		return s
	}
	spans := r.find(s, 2)
	if len(spans) == 0 {
		return s
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			out.WriteString(s[done:found.start])
			out.WriteString(found.marker)
		}
		done = max(done, found.end)
	}
	return out.String() + s[done:]
}

// find searches s as it stands, then under up to depth layers of escaping.
func (r *redactor) find(s string, depth int) (spans []span) {
	for i := range len(s) {
		pair := int(s[i]) << 8
		if i+1 < len(s) {
			pair |= int(s[i+1])
		}
		if !r.starts[pair] {
			continue
		}
		for _, length := range r.lengths {
			for _, n := range r.needles[s[i:min(i+length, len(s))]] {
				if strings.HasPrefix(s[i:], n.text) && r.fits(n, s[:i], s[i+len(n.text):]) {
					spans = append(spans, span{i, i + len(n.text), n.marker})
				}
			}
		}
	}
	if depth == 0 {
		return spans
	}
	for _, e := range escapings {
		if plain, source := e.undo(s); source != nil {
			for _, found := range r.find(plain, depth-1) {
				spans = append(spans, span{source(found.start), source(found.end), found.marker})
			}
		}
	}
	return spans
}

// namedValue matches the text before a value in JSON, GraphQL, XML, a query, a form or a multipart form.
var namedValue = regexp.MustCompile(`([\w.\[\]-]+)(?:["']?\s*:\s*["']|=["']?|>|"\r?\n(?:[^\r\n]+\r?\n)*\r?\n)$`)

// fits judges an occurrence by the text around it.
func (r *redactor) fits(n needle, before, after string) bool {
	if (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 && strings.IndexByte(`"\/bfnrtu`, n.text[0]) >= 0 {
		return false // it would split an escape
	}
	if !n.onlyNamed {
		return n.withinWords || (before == "" || !isAlphanumeric(before[len(before)-1])) && (after == "" || !isAlphanumeric(after[0]))
	}
	if before == "" || strings.IndexByte("\"'=>\n", before[len(before)-1]) < 0 || after != "" && strings.IndexByte("\"'&;#<\r\n", after[0]) < 0 {
		return false
	}
	name := namedValue.FindStringSubmatch(before[max(len(before)-160, 0):])
	return name != nil && r.holdsSecrets(name[1])
}

func (r *redactor) holdsSecrets(name string) bool {
	return r.kind(name) >= tokenName || r.isAsked(name)
}

func isAlphanumeric(b byte) bool { return b < 0x80 && isWordRune(rune(b)) }

// markerOf returns the marker of a value that is a secret from end to end, or "".
func (r *redactor) markerOf(value string) string {
	if found := r.byValue[value]; found != nil {
		return found.marker
	}
	return ""
}

// body redacts a body. JSON keeps its layout, unless a number or a list's item has to become a marker.
func (r *redactor) body(original string) string {
	if len(r.needles) == 0 {
		return original
	}
	body := r.keepingJSON([]byte(original))
	if !r.hasWeak {
		return body
	}
	if prefix, tree := parseBody([]byte(body), ""); tree != nil {
		if changed := r.members(tree, "", false); changed != tree {
			return prefix + changed.String()
		}
	}
	return body
}

func (r *redactor) members(v *jsontree.Value, name string, asked bool) *jsontree.Value {
	if v.Kind() == jsontree.String || v.Kind() == jsontree.Number {
		if marker := r.markerOf(v.Text()); marker != "" && (asked || r.kind(name) >= tokenName) {
			return jsontree.NewString(marker)
		}
	}
	return jsontree.MapItems(v, func(i int, item *jsontree.Value) *jsontree.Value {
		if v.Kind() == jsontree.Object && !asked {
			return r.members(item, v.Names()[i], r.isAsked(v.Names()[i]))
		}
		return r.members(item, name, asked)
	})
}

// escaping is a way of writing characters that could hide a secret from a plain search.
type escaping struct {
	lead    byte
	pattern *regexp.Regexp
	decode  func(escape string) string
}

var escapings = []escaping{
	{'%', regexp.MustCompile(`^%[[:xdigit:]]{2}`), func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{byte(b)})
	}},
	{'\\', regexp.MustCompile(`^\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`), func(escape string) string {
		if i := strings.IndexByte(`"\/bfnrt`, escape[1]); i >= 0 {
			return "\"\\/\b\f\n\r\t"[i : i+1]
		}
		v, _ := jsontree.Parse([]byte(`"` + escape + `"`))
		return cmp.Or(v.Text(), escape)
	}},
	{'&', regexp.MustCompile(`^&#?\w{2,8};`), html.UnescapeString},
}

// undo returns s unescaped, and a map from positions there to positions in s; nil if s has no such escape.
func (e escaping) undo(s string) (plain string, source func(int) int) {
	var out strings.Builder
	var ends [][2]int // after each escape: the position in plain, and in s
	done := 0
	for i := 0; ; {
		next := strings.IndexByte(s[i:], e.lead)
		if next < 0 {
			break
		}
		i += next
		escape := e.pattern.FindString(s[i:min(i+12, len(s))])
		if escape == "" {
			i++
			continue
		}
		out.WriteString(s[done:i])
		out.WriteString(e.decode(escape))
		i += len(escape)
		done, ends = i, append(ends, [2]int{out.Len(), i})
	}
	if ends == nil {
		return s, nil
	}
	return out.String() + s[done:], func(at int) int {
		if before := sort.Search(len(ends), func(i int) bool { return ends[i][0] > at }); before > 0 {
			return ends[before-1][1] + at - ends[before-1][0]
		}
		return at
	}
}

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
	needles map[string][]needle // by their text
	lengths map[string][]int    // of the needles with a given first headLength bytes
	short   []int               // the lengths below headLength
	starts  [1 << 16]bool       // the first two bytes of any needle, to pass over most text quickly
	madeUp  map[string]string   // by secret, what takes the place of its marker
	hasWeak bool                // some secret may need its place in JSON to be found
}

const headLength = 6

// needle is one spelling of a secret.
type needle struct {
	text, marker string // the marker may be a stand-in
	lead         int    // how much of text is only what stands before the secret
	onlyNamed    bool   // a common word: replaced only as the value of a credential's name
	withinWords  bool   // replaced even where letters or digits touch it
}

func (s *secrets) redactor() *redactor {
	counts := map[string]int{}
	for _, found := range s.found {
		for s.confirmed(found) && (found.marker == "" || s.taken[found.marker]) {
			label := labelOf(found.name)
			if counts[label]++; counts[label] == 1 {
				found.marker = fmt.Sprintf("%s:%s]", markerStart, label)
			} else {
				found.marker = fmt.Sprintf("%s:%s.%d]", markerStart, label, counts[label])
			}
		}
	}
	s.makeStandIns()
	return s.indexed()
}

func (s *secrets) confirmed(found *secret) bool {
	return found.certainty != suspected || looksRandom(found.value) && !s.ordinary[found.value]
}

func labelOf(name string) string {
	label := strings.Trim(notLabel.ReplaceAllString(nameWords(name), ""), "_")
	return cmp.Or(label[:min(len(label), 40)], "credential")
}

// indexed returns a redactor of the values that have a marker or a stand-in.
func (s *secrets) indexed() *redactor {
	r := &redactor{secrets: s, needles: map[string][]needle{}, lengths: map[string][]int{}}
	for _, found := range s.found {
		if found.marker != "" {
			r.indexSpellings(found.value, found.marker, found.certainty == requested)
		}
	}
	r.indexLookalikes()
	return r
}

// indexLookalikes adds the values that have a stand-in, and those that are known only by the text before them.
func (r *redactor) indexLookalikes() {
	for _, alike := range r.lookalikes {
		if alike.standIn != "" {
			r.indexSpellings(alike.value, alike.standIn, false)
		}
	}
	for _, c := range r.contexts {
		if marker := r.markerOf(c.value); marker != "" && c.lead != "" {
			r.index(needle{text: c.lead + c.spelling, marker: marker, lead: len(c.lead)})
		}
	}
}

func (r *redactor) indexSpellings(value, marker string, asked bool) {
	everywhere := distinctive(value) && (asked || !r.ordinary[value] || looksRandom(value))
	// JSON inside strings can bury a quote under more layers of escaping than find undoes.
	r.hasWeak = r.hasWeak || !everywhere || strings.ContainsAny(value, "\"\\/<>&\n") || !isASCII(value)
	r.index(needle{text: value, marker: marker, onlyNamed: !everywhere, withinWords: len(value) >= 12})
	if strings.Contains(value, " ") {
		r.index(needle{text: strings.ReplaceAll(value, " ", "+"), marker: marker, onlyNamed: !everywhere})
	}
	if !everywhere || len(value) < 12 {
		return
	}
	encoded := base64Spellings(marker)
	for i, text := range base64Spellings(value) {
		if len(marker) != len(value) || strings.HasPrefix(marker, markerStart) {
			encoded[i] = marker // only a stand-in of the same length leaves the base64 around it whole
		}
		r.index(needle{text: text, marker: encoded[i], withinWords: true})
	}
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
	return spellings
}

func (r *redactor) index(n needle) {
	if slices.ContainsFunc(r.needles[n.text], func(old needle) bool {
		return old.lead == n.lead && old.onlyNamed == n.onlyNamed && old.withinWords == n.withinWords
	}) {
		return
	}
	r.needles[n.text] = append(r.needles[n.text], n)
	// Thousands of tokens may begin alike, but they have few lengths.
	if head := n.text[:min(len(n.text), headLength)]; len(head) < headLength && !slices.Contains(r.short, len(head)) {
		r.short = append(r.short, len(head))
	} else if len(head) == headLength && !slices.Contains(r.lengths[head], len(n.text)) {
		r.lengths[head] = append(r.lengths[head], len(n.text))
	}
	if len(n.text) > 1 {
		r.starts[int(n.text[0])<<8|int(n.text[1])] = true
		return
	}
	for second := range 256 {
		r.starts[int(n.text[0])<<8|second] = true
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
		for _, lengths := range [...][]int{r.short, r.lengths[s[i:min(i+headLength, len(s))]]} {
			for _, length := range lengths {
				if i+length > len(s) {
					continue
				}
				for _, n := range r.needles[s[i:i+length]] {
					if r.fits(n, s[:i], s[i+length:]) {
						spans = append(spans, span{i + n.lead, i + length, n.marker})
					}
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
				start, end := source(found.start), source(found.end)
				if end-start != found.end-found.start {
					found.marker = e.redo.Replace(found.marker)
				}
				spans = append(spans, span{start, end, found.marker})
			}
		}
	}
	return spans
}

// namedValue matches the text before a value in JSON, GraphQL, XML, a query, a form or a multipart form.
var namedValue = regexp.MustCompile(`([\w.\[\]-]+)(?:["']?\s*:[\s+]*["']|=["']?|>|"\r?\n(?:[^\r\n]+\r?\n)*\r?\n)$`)

// fits judges an occurrence by the text around it.
func (r *redactor) fits(n needle, before, after string) bool {
	if (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1 && strings.IndexByte(`"\/bfnrtu`, n.text[0]) >= 0 {
		return false // it would split an escape
	}
	if n.lead > 0 {
		return after == "" || !isAlphanumeric(after[0])
	} else if !n.onlyNamed {
		return n.withinWords ||
			(before == "" || !isAlphanumeric(before[len(before)-1])) && (after == "" || !isAlphanumeric(after[0]))
	}
	if before == "" || strings.IndexByte("\"'=>\n", before[len(before)-1]) < 0 ||
		after != "" && strings.IndexByte("\"'&;#<\r\n", after[0]) < 0 {
		return false
	}
	name := namedValue.FindStringSubmatch(before[max(len(before)-160, 0):])
	if name == nil || r.holdsSecrets(name[1]) {
		return name != nil
	}
	if !r.carriers[carrier{name[1], n.text}] && !r.carriers[carrier{name[1], unescape(n.text)}] {
		return false
	}
	// Every pair has a "value", so the rest of its object must say that this one is secret.
	before, after = before[max(len(before)-160, 0):], after[:min(len(after), 160)]
	rest, _, _ := strings.Cut(after, "}")
	quoted := strings.Split(before[strings.LastIndexByte(before, '{')+1:]+rest, `"`)
	return !isPairValue(name[1]) || slices.ContainsFunc(quoted, r.holdsSecrets)
}

func (s *secrets) holdsSecrets(name string) bool {
	return s.hides(place{name: name}) || s.asked.has(name)
}

func isAlphanumeric(b byte) bool { return b < 0x80 && isWordRune(rune(b)) }

// markerOf returns the marker or stand-in of a value that is a secret from end to end, or "".
func (r *redactor) markerOf(value string) string {
	if found := r.byValue[value]; found != nil && found.marker != "" {
		return cmp.Or(r.madeUp[value], found.marker)
	} else if alike := r.alike[value]; alike != nil {
		return alike.standIn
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
	return mapJSON(body, func(v *jsontree.Value) *jsontree.Value {
		return r.mapScalars(v, place{}, func(at place, v *jsontree.Value) *jsontree.Value {
			if marker := r.markerOf(v.Text()); marker != "" && r.hides(at) {
				return jsontree.NewString(marker)
			} else if text := v.Text(); at.nesting > 0 && v.Kind() == jsontree.String && r.text(text) != text {
				return jsontree.NewString(r.text(text))
			}
			return v
		})
	})
}

// escaping is a way of writing characters that could hide a secret from a plain search.
type escaping struct {
	lead    byte
	pattern *regexp.Regexp
	decode  func(escape string) string
	redo    *strings.Replacer // escapes a stand-in's line breaks, which are all that it has to escape
}

var escapings = []escaping{
	{'%', regexp.MustCompile(`^%[[:xdigit:]]{2}`), func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{byte(b)})
	}, strings.NewReplacer("\n", "%0A", "\r", "%0D", `\`, "%5C")},
	{'\\', regexp.MustCompile(`^\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`),
		func(escape string) string {
			if i := strings.IndexByte(`"\/bfnrt`, escape[1]); i >= 0 {
				return "\"\\/\b\f\n\r\t"[i : i+1]
			}
			v, _ := jsontree.Parse([]byte(`"` + escape + `"`))
			return cmp.Or(v.Text(), escape)
		}, strings.NewReplacer("\n", `\n`, "\r", `\r`, `\`, `\\`)},
	{'&', regexp.MustCompile(`^&#?\w{2,8};`), html.UnescapeString, strings.NewReplacer()},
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

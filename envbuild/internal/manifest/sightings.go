package manifest

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	nameWords = seq.Words(
		`key slug name login username email handle code path ref sha hash digest number identifier token alias
		sku isbn symbol domain namespace tag topic`)
	// A member of one of these names says what an object is, not which one.
	describingWords = seq.Words(
		"type kind object status state action method op resource message result scope mode format role view url href")
)

const (
	deepestValue = 32 // how many segments one value may span
	sample       = 16 // how many things of one kind are weighed as evidence
)

// sighting is one place where a path's text occurs as data, in a call that succeeded.
type sighting struct {
	line   *line
	field  string // the member that holds it, or its array; empty for a map's key or a bare list's item
	holder string // the member that holds the field's object
	depth  int    // how many objects enclose it
	listed bool   // a list of several things encloses it
	sent   bool   // in the request
}

type sightingKind struct {
	value, method, noun string
	segments            int
	sighting            // without its line
}

type lineValue struct {
	line  *line
	value string
}

// index finds the sightings of the values that paths hold.
type index struct {
	sightings map[string][]sighting // a sample of each kind, so that the cost of a common value is bounded
	kinds     map[sightingKind]int
	subjects  map[lineValue][]sighting // all of those that are about the subject of a line's messages
	nested    map[string]bool          // fields that somewhere hold several segments
}

// fold spells a value as the index does. Some clients send a space as "+".
func fold(value string) string {
	return strings.ReplaceAll(strings.ToLower(strings.Trim(value, "/")), "+", " ")
}

func joined(segments []segment) string {
	values := make([]string, len(segments))
	for i, s := range segments {
		values[i] = s.value()
	}
	return strings.Join(values, "/")
}

func newIndex(lines []*line) *index {
	x := &index{map[string][]sighting{}, map[sightingKind]int{}, map[lineValue][]sighting{}, map[string]bool{}}
	for _, l := range lines {
		for i := range l.segments {
			for end := i + 1; end <= min(len(l.segments), i+deepestValue); end++ {
				value := joined(l.segments[i:end])
				stem, _ := cutSuffix(value)
				x.sightings[fold(value)], x.sightings[fold(stem)] = nil, nil
			}
		}
	}
	delete(x.sightings, "")
	for _, l := range seq.Keep(lines, (*line).succeeded) {
		x.read(l.Response.JSON, sighting{line: l})
		x.read(l.Request.JSON, sighting{line: l, sent: true})
		for _, q := range parseQuery(l.Query) {
			x.add(q.Value, sighting{line: l, field: q.Name, depth: 1, listed: true, sent: true})
		}
		if location := splitPath(l.Response.Header("Location")); l.Status == 201 && len(location) > 0 {
			x.add(unescape(location[len(location)-1]), sighting{line: l, field: "id", depth: 1, listed: true})
		}
	}
	return x
}

func (x *index) read(v *jsontree.Value, at sighting) {
	switch v.Kind() {
	case jsontree.String, jsontree.Number:
		if v.Text() == at.line.Path || v.Text() == at.line.Path+at.line.Query {
			return // an envelope that repeats the URL
		}
		x.add(v.Text(), at)
		// A resource name such as "shelves/a1" also shows the id that ends it.
		if parts := splitPath(v.Text()); len(parts) > 1 && identifying(at.field) && !strings.Contains(v.Text(), "://") {
			x.nested[at.field] = true
			x.add(parts[len(parts)-1], at)
		}
	case jsontree.Array:
		at.listed = at.listed || v.Len() > 1 || at.depth > 0
		for _, item := range v.Items() {
			x.read(item, at)
		}
	case jsontree.Object:
		keyed := isKeyedMap(v)
		for name, member := range v.Members() {
			inner := at
			if keyed {
				inner.listed = true
				x.add(name, sighting{line: at.line, holder: at.field, depth: at.depth, listed: true, sent: at.sent})
			} else {
				inner.field, inner.holder, inner.depth = name, at.field, at.depth+1
			}
			x.read(member, inner)
		}
	}
}

func (x *index) add(value string, at sighting) {
	value = fold(value)
	seen, wanted := x.sightings[value]
	if !wanted || slices.Contains(seen[max(0, len(seen)-sample):], at) {
		return
	}
	if key := (lineValue{at.line, value}); at.subject() {
		x.subjects[key] = append(x.subjects[key], at)
	}
	kind := sightingKind{value, at.line.Method, at.line.noun(), len(at.line.segments), at}
	kind.line = nil
	if x.kinds[kind]++; x.kinds[kind] <= sample {
		x.sightings[value] = append(seen, at)
	}
}

// isKeyedMap reports whether an object's members are things of one shape, so that their names are data.
func isKeyedMap(v *jsontree.Value) bool {
	items := v.Items()
	return len(items) > 1 && seq.Every(items, func(item *jsontree.Value) bool {
		return len(item.Names()) > 0 && similar(item.Names(), items[0].Names())
	})
}

func (x *index) of(value string) []sighting { return x.sightings[fold(value)] }

// subjectOf returns the fields in which the thing that a line is about has a value.
func (x *index) subjectOf(l *line, value string) []sighting {
	return x.subjects[lineValue{l, fold(value)}]
}

// known reports whether a value identifies something, anywhere in the capture.
func (x *index) known(value string) bool { return seq.Some(x.of(value), sighting.identifies) }

func (s sighting) identifies() bool { return s.field == "" && s.listed || identifying(s.field) }

// subject reports whether the sighting is a field of the one thing that its message is about.
func (s sighting) subject() bool { return !s.listed && s.depth > 0 && s.depth <= 2 }

func lastWord(name string) string {
	if all := words.Split(name); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

func identifying(field string) bool {
	word := oneOf(lastWord(field))
	return words.IDs[word] || nameWords[word] || strings.HasSuffix(word, "id") || strings.HasSuffix(word, "name") ||
		strings.HasSuffix(word, "path")
}

// concerns reports whether a member or route word is about the same thing as noun, as repo_id is about repositories.
func concerns(name, noun string) bool {
	noun = oneOf(lastWord(noun))
	return noun != "" && seq.Some(words.Split(name), func(word string) bool {
		word = oneOf(word)
		return word == noun ||
			min(len(word), len(noun)) >= 3 && (strings.HasPrefix(word, noun) || strings.HasPrefix(noun, word))
	})
}

// similar reports whether two objects share at least half of their member names.
func similar(a, b []string) bool {
	shared := len(seq.Keep(a, func(name string) bool { return slices.Contains(b, name) }))
	return shared > 0 && 2*shared >= len(a)+len(b)-shared
}

// outline is the member names of an answer, or of a list's first item beside a mark for the list.
func outline(v *jsontree.Value) []string {
	if v.Kind() != jsontree.Array {
		return v.Names()
	}
	names := []string{"[]"}
	for _, name := range v.Index(0).Names() {
		names = append(names, "[]"+name)
	}
	return names
}

// listIn returns the array that an answer lists, bare or in an envelope, or nil.
func listIn(v *jsontree.Value) *jsontree.Value {
	if v.Kind() == jsontree.Array && (v.Len() == 0 || v.Index(0).Kind() == jsontree.Object) {
		return v
	}
	if v.Kind() == jsontree.Object && v.Get("id") == nil && v.Get("name") == nil {
		for _, member := range v.Items() {
			if list := listIn(member); list != nil {
				return list
			}
		}
	}
	return nil
}

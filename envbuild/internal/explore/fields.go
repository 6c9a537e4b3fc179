package explore

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// field is a member of a list's rows, with its distinct values in order.
type field struct {
	name     string
	values   []*value
	embedded bool // its values are the ids of embedded rows
	rows     int
	many     bool // it holds a list of them
}

func (f field) any() bool {
	return len(f.values) > 1 || f.rows > 1 && f.values[0].Kind() != jsontree.Bool && f.embedded
}
func (f field) key() bool    { return f.name == "id" }
func (f field) list() bool   { return f.many }
func (f field) refers() bool { return f.embedded }
func (f field) repeats() bool {
	return len(f.values) > 2 && (len(f.values) < f.rows || f.key()) && !f.time()
}

func (f field) time() bool {
	_, _, is := interp.ReadTime(f.values[0])
	return is && len(f.values) > 1
}

func (f field) ordered() bool {
	return len(f.values) > 2 && !f.embedded && !f.many && !lexicon.IDLike(f.name) &&
		(f.values[0].Kind() == jsontree.Number || f.time())
}

func (f field) prose() bool {
	return len(f.values) > 1 && !f.time() &&
		seq.Some(f.values, func(v *value) bool { return strings.Contains(v.Text(), " ") || lexicon.Title.Has(f.name) })
}

// pick returns the nth of the values that are likeliest to keep some rows and drop others: the middle one first.
func (f field) pick(n int) *value { return at(f.values, len(f.values)/2+n*(len(f.values)-1)) }

var wordPattern = regexp.MustCompile(`\pL{3,}`)

// part returns a piece of a word in the nth value, in lower case so that it shows whether case matters.
func (f field) part(n int) string {
	text := f.pick(n).Text()
	found := wordPattern.FindAllString(text[strings.IndexByte(text, '>')+1:], -1)
	word := []rune(strings.ToLower(cmp.Or(at(found, n), text)))
	return string(word[min(n%2, len(word)):])
}

// fieldsOf returns the values of each member of some objects, by its dotted name. An embedded row stands for its id.
func fieldsOf(objects []*value) (fields []field) {
	add := func(name string, values []*value, embedded bool) {
		values = distinct(seq.Keep(seq.FlatMap(values, interp.Items), (*value).IsScalar))
		slices.SortStableFunc(values, func(a, b *value) int {
			x, _ := a.Float()
			y, _ := b.Float()
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.Text(), b.Text()))
		})
		if len(values) > 0 && !strings.Contains(values[0].Text(), "://") && !strings.HasPrefix(name, "_") {
			fields = append(fields, field{name, values, embedded, len(objects), false})
		}
	}
	for _, name := range seq.Unique(seq.FlatMap(objects, (*value).Names)) {
		values := seq.Map(objects, func(object *value) *value { return object.Get(name) })
		if inner := seq.Keep(values, func(v *value) bool { return v.Kind() == jsontree.Object }); inner == nil {
			before := len(fields)
			if add(name, values, false); len(fields) > before {
				fields[before].many = seq.Some(values, func(v *value) bool { return v.Kind() == jsontree.Array })
			}
		} else if referred(inner[0]) != inner[0] {
			add(name, seq.Map(inner, referred), true)
		} else {
			for _, part := range seq.Head(inner[0].Names(), 3) {
				add(name+"."+part, valuesOf(inner, part), false)
			}
		}
	}
	return fields
}

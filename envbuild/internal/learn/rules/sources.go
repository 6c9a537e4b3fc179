package rules

import (
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Source is a value that an expression may be built from.
type Source struct {
	Expr    model.Expr
	Name    string
	Pointer string         // set if it is an argument
	Column  *schema.Column // set if it is a column
	Far     weight.Bits    // how much less likely it is than the nearest sources
	// Like, if set, stands for Expr in the examples, which then come from another operation.
	Like model.Expr

	Common  bool // it has few values, so a match with it proves little
	Primary bool // it is a key or is sent by writes, and so is not made from other columns
	Names   bool // it is an argument that names an entity
	Trusted bool // a match with it needs no further evidence
	Fact    bool // it is a fact about a page

	inside bool               // it is only a part of the argument
	sent   *Source            // see presence
	is     map[string]*Source // see kinds
}

// IsArgument reports whether the source is sent by the call.
func (s *Source) IsArgument() bool { return s.Pointer != "" }

// Arguments returns what some calls send, and each object that holds it.
func Arguments(calls []*schema.Call) []*Source {
	var pointers []string
	for _, pointer := range schema.Pointers(calls) {
		for at := pointer; strings.Count(at, "/") > 1 || at == data.Item && at == pointer ||
			at == "/body"; at = data.Above(at) {
			pointers = append(pointers, at)
		}
	}
	return seq.Map(seq.Unique(append(pointers, withinLoneItems(calls, pointers)...)), func(pointer string) *Source {
		if pointer == "/body" {
			return &Source{Expr: model.Arg(pointer), Pointer: pointer, Far: weight.Hint}
		}
		if list, _, inside := strings.Cut(pointer, "/0/"); inside &&
			schema.Sent(calls, list)[0].Kind() == jsontree.Array {
			return &Source{Expr: model.Arg(pointer), Name: data.LastName(list), Pointer: list, Far: weight.Conversion,
				inside: true}
		}
		return &Source{Expr: model.Arg(pointer), Name: data.LastName(pointer), Pointer: pointer}
	})
}

// withinLoneItems returns the texts inside the lists of objects that were never sent with a second item,
// as rich text often is.
func withinLoneItems(calls []*schema.Call, pointers []string) (within []string) {
	const most = 8
	for _, pointer := range seq.Unique(pointers) {
		sent := seq.Drop(schema.Sent(calls, pointer), data.Empty)
		if len(sent) == 0 ||
			!seq.Every(sent, func(v *data.Value) bool { return v.Len() == 1 && v.Index(0).Kind() == jsontree.Object }) {
			continue
		}
		for _, a := range seq.Keep(data.Leaves(sent[0].Index(0)), func(a data.Leaf) bool {
			return a.Value.IsScalar() && data.Distinctive(a.Value)
		}) {
			within = append(within, pointer+"/0"+a.Pointer)
		}
	}
	return seq.Head(within, most)
}

// Columns returns columns of the current row or, given a set, of its first row.
func Columns(columns []*schema.Column, of model.RowSet, far weight.Bits) []*Source {
	return seq.Map(columns, func(col *schema.Column) *Source {
		s := &Source{Expr: col.Expr(), Name: col.Label(), Column: col, Common: col.Options() != nil &&
			len(col.Series) > 2, Far: far}
		if of != nil {
			s.Expr = model.One{Of: of, Value: s.Expr}
		}
		if col == col.Table.Key && of != nil {
			s.Name = col.Table.Name + "_" + s.Name
		}
		return s
	})
}

// Situation is one occasion on which expressions are tried. Problems may share it.
type Situation struct {
	Call *schema.Call // nil for a formula
	Env  *interp.Env

	values map[*Source]*data.Value
}

// Value returns what a source gives in the situation.
func (s *Situation) Value(src *Source) *data.Value {
	v, known := s.values[src]
	if !known {
		if s.values == nil {
			s.values = map[*Source]*data.Value{}
		}
		if src.Like != nil {
			v = s.Env.Eval(src.Like)
		} else {
			v = s.Env.Eval(src.Expr)
		}
		s.values[src] = v
	}
	return v
}

// Example is a value that an expression must give.
type Example struct {
	*Situation
	Want     *data.Value
	Inferred bool // no response showed it, so it supports no rule
}

// Wants returns the examples' values.
func Wants(examples []Example) []*data.Value {
	return seq.Map(examples, func(x Example) *data.Value { return x.Want })
}

// Parts returns the examples with one part of each value.
func Parts(examples []Example, of func(*data.Value) *data.Value) []Example {
	return seq.Map(examples, func(x Example) Example { return Example{x.Situation, of(x.Want), x.Inferred} })
}

// having returns the examples in which a source has a value, and the others.
func having(examples []Example, src *Source) (given, others []Example) {
	present := func(x Example) bool { return x.Value(src) != nil }
	if seq.Every(examples, present) {
		return examples, nil
	}
	return seq.Keep(examples, present), seq.Drop(examples, present)
}

// manySources is how many sources are tried without first asking which could be relevant.
const manySources = 64

// relevant returns the sources worth trying. Among very many, those are the ones with a kindred name, or whose text is
// in the first filled example, so that the search stays near linear in the size of a row.
func (p *Problem) relevant() []*Source {
	if len(p.Sources) <= manySources {
		return p.Sources
	}
	sample := seq.Prefer(p.Examples, func(x Example) bool { return !p.Unchanged(x) },
		func(x Example) bool { return !data.Blank(x.Want) })
	want := interp.TextOf(sample.Want)
	slow := len(p.Sources) <= 3*manySources
	return seq.Keep(p.Sources, func(src *Source) bool {
		if src.Trusted || src.Fact || slow && src.IsArgument() || p.affinity(src.Name) > lexicon.Alike {
			return true
		}
		v := sample.Value(src)
		if slow {
			return p.affinity(src.Name) > 0 || v != nil && (!v.IsScalar() || sharesLetters(v.Text(), want))
		}
		return v.IsScalar() && v.Kind() != jsontree.Bool && !data.Blank(v) && strings.Contains(want, v.Text())
	})
}

// sharesLetters reports whether either text has only letters and digits that the other has.
func sharesLetters(a, b string) bool {
	x, _ := alphanumerics(a)
	y, _ := alphanumerics(b)
	return x&^y == 0 || y&^x == 0
}

// alphanumerics returns a bit for each ASCII letter, of either case, and digit in a text, and whether it is all ASCII.
func alphanumerics(text string) (bits uint64, ascii bool) {
	ascii = true
	for i := range len(text) {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			ascii = false
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			bits |= 1 << (c | 0x20 - 'a')
		case c >= '0' && c <= '9':
			bits |= 1 << (26 + c - '0')
		}
	}
	return bits, ascii
}

package interp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Rank is a value made ready for many comparisons.
type Rank struct {
	null  bool
	whole int64
	part  float64
	text  string
}

// Rank returns where a row stands under the key.
func (e *Env) Rank(k model.SortKey, row *Row) Rank {
	if k.By == nil {
		return Rank{whole: int64(row.N)}
	}
	v := e.On(row, k.By)
	if v.IsNil() {
		return Rank{null: true}
	}
	if n, ok := Integer(v); ok {
		return Rank{whole: n}
	}
	if f, ok := number(v); ok {
		return Rank{whole: int64(f), part: f - float64(int64(f))}
	}
	if t, _, ok := ReadTime(v); ok {
		return Rank{whole: t.Unix(), part: float64(t.Nanosecond())}
	}
	text := TextOf(v)
	if k.Collation != model.ByBytes {
		text = strings.ToLower(text)
	}
	if k.Collation == model.ByLocale || k.Collation == model.ByWords {
		text = unaccent(text)
	}
	if k.Collation == model.ByWords {
		text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}), "")
	}
	if text == "" {
		return Rank{whole: -1 << 63}
	}
	return Rank{whole: 1<<63 - 1, text: text}
}

// CompareRanks orders two ranks under a key.
func CompareRanks(k model.SortKey, a, b Rank) int {
	c := cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.part, b.part), strings.Compare(a.text, b.text))
	if a.null != b.null {
		c = 1
		if a.null == (k.Nulls == model.NullsLow) {
			c = -1
		}
		if k.Nulls == model.NullsLast {
			return c
		}
	}
	if k.Desc {
		return -c
	}
	return c
}

// sort returns the rows in order, leaving the given slice as it was.
func (e *Env) sort(rows []*Row, keys []model.SortKey) []*Row {
	if len(rows) < 2 || len(keys) == 0 {
		return rows
	}
	if !e.spend(pairCost * int64(len(rows)) * int64(len(keys))) {
		return rows
	}
	if sorted := e.sortByOrdering(rows, keys); sorted != nil {
		return sorted
	}
	return e.sortByRanks(rows, keys)
}

func (e *Env) sortByRanks(rows []*Row, keys []model.SortKey) []*Row {
	ranks := make([]Rank, 0, len(rows)*len(keys))
	positions := make([]int, len(rows))
	for i, row := range rows {
		positions[i] = i
		for _, key := range keys {
			ranks = append(ranks, e.Rank(key, row))
		}
	}
	slices.SortFunc(positions, func(a, b int) int {
		for i, key := range keys {
			if c := CompareRanks(key, ranks[a*len(keys)+i], ranks[b*len(keys)+i]); c != 0 {
				return c
			}
		}
		return a - b
	})
	sorted := make([]*Row, len(rows))
	for i, position := range positions {
		sorted[i] = rows[position]
	}
	return sorted
}

// SortTerm is one field of a requested order.
type SortTerm struct {
	Name string
	Sign int // 1 ascending, -1 descending, 0 unsaid
}

// Direction reads "asc", "DESC", "descending" and the like as 1 or -1, and anything else as 0.
func Direction(text string) int {
	switch strings.ToLower(text) {
	case "asc", "ascending", "ascend":
		return 1
	case "desc", "descending", "descend":
		return -1
	}
	return 0
}

// Sign reads a direction from a named value, as in order=desc, descending=true or {"a": -1}.
func Sign(name string, v *jsontree.Value) int {
	if name == "dir" || name == "direction" {
		if sign := map[string]int{"f": 1, "forward": 1, "b": -1,
			"backward": -1}[strings.TrimSuffix(strings.ToLower(v.Text()), "s")]; sign != 0 {
			return sign
		}
	}
	if yes, isFlag := Truth(v); isFlag {
		if sign := cmp.Or(Direction(name), map[string]int{"reverse": -1, "reversed": -1}[name]); sign != 0 {
			return sign * seq.Either(yes, 1, -1)
		}
	}
	if n, isNumber := v.Int(); isNumber {
		return cmp.Compare(n, 0)
	}
	return Direction(v.Text())
}

// SortTerms reads the common ways to ask for an order: "-a,b", "a:desc", "a DESC", "A_DESC", "a,desc",
// {"a": "desc"}, {"field": "a", "direction": "desc"}, and arrays of them.
func SortTerms(v *jsontree.Value) []SortTerm {
	var terms []SortTerm
	for _, item := range List(v) {
		text := item.Text()
		switch {
		case item.Kind() == jsontree.Object:
			terms = append(terms, objectTerms(item)...)
		case strings.Contains(text, ","):
			terms = append(terms, SortTerms(item)...)
		case Direction(text) != 0 && len(terms) > 0:
			terms[len(terms)-1].Sign = Direction(text)
		case strings.HasPrefix(text, "-"):
			terms = append(terms, SortTerm{text[1:], -1})
		case text != "":
			term := SortTerm{Name: strings.TrimPrefix(text, "+")}
			if i := strings.LastIndexAny(term.Name, " :._-|"); i > 0 && Direction(term.Name[i+1:]) != 0 {
				term = SortTerm{strings.TrimSpace(term.Name[:i]), Direction(term.Name[i+1:])}
			}
			terms = append(terms, term)
		}
	}
	return terms
}

func objectTerms(object *jsontree.Value) []SortTerm {
	var byMember []SortTerm
	var described SortTerm
	for name, v := range object.Members() {
		if sign := Sign(name, v); sign == 0 {
			described.Name = v.Text()
		} else {
			described.Sign, byMember = sign, append(byMember, SortTerm{name, sign})
		}
	}
	if described.Name != "" {
		return []SortTerm{described}
	}
	return byMember
}

// SortKeys returns the order that the call asks for, given the order that applies when it asks for none.
func (e *Env) SortKeys(s *model.Sorting, table string, usual []model.SortKey) []model.SortKey {
	var terms []SortTerm
	if s.Arg != "" {
		terms = SortTerms(e.Args.At(s.Arg))
	}
	sign := 0
	if given := List(e.Args.At(s.Direction)); s.Direction != "" && len(given) > 1 && len(given) == len(terms) {
		for i := range terms {
			terms[i].Sign = Direction(given[i].Text())
		}
	} else if given := e.Args.At(s.Direction); s.Direction != "" && !IsEmpty(given) {
		if sign = Sign(ArgumentName(s.Direction), given); sign == 0 {
			e.unknown("unrecorded-request", "unknown sort direction "+given.String())
		}
	}
	if len(terms) == 0 {
		if sign == 0 || len(usual) == 0 || usual[0].Desc == (sign < 0) {
			return usual
		}
		return turned(usual)
	}
	if len(terms) > limits.SortTerms {
		e.unknown("unrecorded-request", "an order may name at most "+strconv.Itoa(limits.SortTerms)+" fields")
		return usual
	}
	var keys []model.SortKey
	for _, term := range terms {
		named := s.Named[term.Name]
		if named == nil {
			named = []model.SortKey{{By: e.Schema.Table(table).Field(term.Name), Desc: s.Desc, Collation: s.Collation,
				Nulls: s.Nulls}}
			if named[0].By == nil {
				e.unknown("unrecorded-request", "the recording does not show how to sort by "+strconv.Quote(term.Name))
			}
		}
		if given := cmp.Or(term.Sign, sign); given != 0 && named[0].Desc != (given < 0) {
			named = turned(named)
		}
		keys = append(keys, named...)
	}
	if s.TiesTurn && keys[0].Desc {
		return append(keys, turned(s.Ties)...)
	}
	return append(keys, s.Ties...)
}

func turned(keys []model.SortKey) []model.SortKey {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Desc = !keys[i].Desc
	}
	return keys
}

func (e *Env) unknownSortField(x model.UnknownSortField) *jsontree.Value {
	for _, term := range seq.Head(SortTerms(e.Args.At(x.Sorting.Arg)), limits.SortTerms) {
		if term.Name != "" && x.Sorting.Named[term.Name] == nil && e.Schema.Table(x.Table).Field(term.Name) == nil {
			return jsontree.NewString(term.Name)
		}
	}
	return nil
}

package rules

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Sequence is rows in the order that a response had them, and rows known to come after them all.
type Sequence struct {
	Env         *interp.Env
	Rows, Later []*interp.Row
}

// Pair is a row that came before another.
type Pair struct {
	Env  *interp.Env
	A, B *interp.Row
}

const mostPairs = 600

// Pairs returns what the sequences say about order, each fact once.
func Pairs(sequences ...Sequence) []Pair {
	var pairs []Pair
	seen := map[[2]*interp.Row]bool{}
	add := func(env *interp.Env, a, b *interp.Row) {
		if key := [2]*interp.Row{a, b}; !seen[key] {
			pairs, seen[key] = append(pairs, Pair{env, a, b}), true
		}
	}
	for _, s := range sequences {
		for i := 1; i < len(s.Rows); i++ {
			add(s.Env, s.Rows[i-1], s.Rows[i])
		}
		for _, later := range s.Later {
			add(s.Env, seq.Last(s.Rows), later)
		}
	}
	return seq.Thin(pairs, mostPairs)
}

// TryOrder returns the pairs that the keys leave tied, and how many they put the wrong way round, stopping past most.
func TryOrder(pairs []Pair, most int, keys ...model.SortKey) (tied []Pair, wrong int) {
	for _, p := range pairs {
		c := 0
		for _, key := range keys {
			if c = interp.CompareRanks(key, p.Env.Rank(key, p.A), p.Env.Rank(key, p.B)); c != 0 {
				break
			}
		}
		if c == 0 {
			tied = append(tied, p)
		} else if c > 0 {
			if wrong++; wrong > most {
				break
			}
		}
	}
	return tied, wrong
}

// SortKeys returns the candidates for one level of a table's order.
func SortKeys(t *schema.Table) search.Ranking[model.SortKey] {
	keys := []search.Candidate[model.SortKey]{
		{Cost: weight.ByInsertion},
		{Rule: model.SortKey{Desc: true}, Cost: weight.ByInsertion + weight.Slight},
	}
	add := func(by model.Expr, col *schema.Column, cost weight.Bits) {
		collations, places := []model.Collation{model.ByLocale}, []model.Nulls{model.NullsLow}
		if col.Is(jsontree.String) && !col.IsTime() {
			collations = Collations
		}
		if seq.Some(col.Distinct(), (*data.Value).IsNil) {
			places = NullPlaces
		}
		for i, collation := range collations {
			for j, nulls := range places {
				for k, desc := range []bool{false, true} {
					key := model.SortKey{By: by, Desc: desc, Collation: collation, Nulls: nulls}
					keys = append(keys, search.Offer(key, cost+weight.Tie.Each(i+j+10*k))...)
				}
			}
		}
	}
	for _, col := range t.Data() {
		if !col.IsScalar() || col.Variant || col.Member == nil || len(col.Distinct()) < 2 {
			continue
		}
		if add(col.Expr(), col, sortCost(col)); col.Target != nil {
			if title := seq.First(col.Target.Table.Data(),
				func(c *schema.Column) bool { return lexicon.Title.Has(c.Label()) }); title != nil {
				add(model.Through(col.Model(), title.Expr()), title, weight.ByOther+weight.Step)
			}
		}
	}
	return search.Rank(keys)
}

// The collations and the places for nulls, the likeliest first.
var (
	Collations = []model.Collation{model.ByLocale, model.ByLetters, model.ByBytes, model.ByWords}
	NullPlaces = []model.Nulls{model.NullsLow, model.NullsHigh, model.NullsLast}
)

func sortCost(col *schema.Column) weight.Bits {
	switch name := col.Label(); {
	case lexicon.Counter.In(name) && col.IsInteger() && !col.IsUnique():
		return weight.ByKey + weight.Faint
	case col == col.Table.Key && (col.IsInteger() || !lexicon.IDLike(name)):
		return weight.ByKey
	case col.IsTime() && lexicon.Created.In(name):
		return weight.ByKey + weight.Slight
	case col.IsTime():
		return weight.ByTime - weight.Hint.If(lexicon.Updated.In(name))
	case lexicon.Title.Has(name), lexicon.Counter.In(name):
		return weight.ByKey + weight.Hint
	case lexicon.NaturalKeys.Has(name) && !lexicon.Opaque.Has(name):
		return weight.ByTime - weight.Slight
	case lexicon.Prose.Has(name):
		return weight.ByTime + weight.Hint
	}
	return weight.ByOther
}

// Orders ranks the orders of up to three keys that the pairs follow. If none does, the only one is the nearest, with
// misses. The table's usual order, which may be nil, is taken if it fits.
func Orders(t *schema.Table, pairs []Pair, usual []model.SortKey) search.Ranking[[]model.SortKey] {
	if tied, wrong := TryOrder(pairs, 0, usual...); wrong == 0 && len(tied) == 0 {
		return search.Offer(usual, 0)
	}
	candidates := SortKeys(t)
	var found []search.Candidate[[]model.SortKey]
	bound := weight.LongestOrder
	var extend func(pairs []Pair, keys []model.SortKey, cost weight.Bits)
	extend = func(pairs []Pair, keys []model.SortKey, cost weight.Bits) {
		for _, key := range candidates {
			if cost+key.Cost >= bound {
				return
			}
			switch tied, wrong := TryOrder(pairs, 0, key.Rule); {
			case wrong > 0 || len(tied) == len(pairs):
			case len(tied) == 0:
				found = append(found,
					search.Offer(withTieBreak(t, append(slices.Clip(keys), key.Rule)), cost+key.Cost)...)
				bound = min(bound, cost+key.Cost+weight.Rival.If(keys == nil))
			case len(keys) < 2:
				// What breaks a few ties is a detail, and should not cost the first key its place.
				extend(tied, append(slices.Clip(keys), key.Rule),
					cost+key.Cost-weight.FewTies.If(3*len(tied) < len(pairs)))
			}
		}
	}
	if extend(pairs, nil, 0); found != nil {
		return search.Rank(found)
	}
	fewest := len(pairs)
	return search.Rank(seq.Map(candidates, func(key search.Candidate[model.SortKey]) search.Candidate[[]model.SortKey] {
		tied, wrong := TryOrder(pairs, fewest, key.Rule)
		fewest = min(fewest, wrong+(len(tied)+1)/2)
		return search.Candidate[[]model.SortKey]{
			Rule: []model.SortKey{key.Rule}, Cost: weight.Row.Each(wrong) + weight.Row.Each(len(tied))/2 + key.Cost/10,
			Misses: wrong + len(tied),
		}
	}))[:1]
}

// withTieBreak orders the rows that no recorded list had tied by age, in the direction of the last key.
func withTieBreak(t *schema.Table, keys []model.SortKey) []model.SortKey {
	last := seq.Last(keys)
	if last.By == nil || !t.Key.IsInteger() || t.ColumnOf(last.By) == t.Key {
		return keys
	}
	col := t.ColumnOf(last.By)
	return append(keys, model.SortKey{By: t.Key.Expr(), Desc: last.Desc && col != nil && col.IsTime()})
}

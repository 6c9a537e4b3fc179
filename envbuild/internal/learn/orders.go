package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// sequence is rows in the order that a response had them, and rows known to come after them all.
type sequence struct {
	env         *interp.Env
	rows, later []*interp.Row
}

// pair is a row that came before another.
type pair struct {
	env  *interp.Env
	a, b *interp.Row
}

func pairsOf(sequences []sequence) []pair {
	var pairs []pair
	for _, s := range sequences {
		for i := 1; i < len(s.rows); i++ {
			pairs = append(pairs, pair{s.env, s.rows[i-1], s.rows[i]})
		}
		for _, later := range s.later {
			pairs = append(pairs, pair{s.env, last(s.rows), later})
		}
	}
	return thin(slices.Concat(each(groupBy(pairs, func(p pair) [2]*interp.Row {
		return [2]*interp.Row{p.a, p.b}
	}), func(same []pair) []pair { return same[:1] })...), 600)
}

// judge returns the pairs that the keys leave tied, and how many they put the wrong way round, stopping past most.
func judge(pairs []pair, keys []model.SortKey, most int) (tied []pair, wrong int) {
	for _, p := range pairs {
		c := 0
		for _, key := range keys {
			if c = interp.CompareRanks(key, p.env.Rank(key, p.a), p.env.Rank(key, p.b)); c != 0 {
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

// rankedKey is a candidate for one level of an order.
type rankedKey struct {
	model.SortKey
	cost float64
}

func (k *kind) sortKeys() []rankedKey {
	keys := []rankedKey{{model.SortKey{}, 2}, {model.SortKey{Desc: true}, 2.1}}
	add := func(by expr, col *column, cost float64) {
		collations, nulls := []model.Collation{model.ByLocale}, []model.Nulls{model.NullsLow}
		if col.is(jsontree.String) && !col.isTime() {
			collations = append(collations, model.ByLetters, model.ByBytes, model.ByWords)
		}
		if some(col.values(), (*value).IsNil) {
			nulls = append(nulls, model.NullsHigh, model.NullsLast)
		}
		for i, collation := range collations {
			for j, null := range nulls {
				for _, desc := range []bool{false, true} {
					keys = append(keys, rankedKey{model.SortKey{By: by, Desc: desc, Collation: collation, Nulls: null}, cost +
						0.001*float64(i+j) + weight(desc, 0.01)})
				}
			}
		}
	}
	for _, col := range k.data() {
		if !col.isScalar() || col.variant || col.member == nil || len(distinct(col.values())) < 2 {
			continue
		}
		name, cost := col.label(), 2.6
		switch {
		case counterWords.In(name) && col.isInteger() && !col.isUnique():
			cost = 1.15
		case col == k.key && (col.isInteger() || !idLike(name)):
			cost = 1.1
		case col.isTime():
			cost = 1.7 - weight(createdWords.In(name), 0.5) - weight(updatedWords.In(name), 0.2)
		case titleWords.Has(name), counterWords.In(name):
			cost = 1.3
		case naturalKeys.Has(name) && !opaqueWords.Has(name):
			cost = 1.6
		case proseWords.Has(name):
			cost = 1.9
		}
		add(model.Col(col.Name), col, cost)
		if col.target != nil {
			if title := first(col.target.kind.data(), func(c *column) bool { return titleWords.Has(c.label()) }); title != nil {
				add(model.Through(col.Column, model.Col(title.Name)), title, 2.7)
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b rankedKey) int { return int(1e4 * (a.cost - b.cost)) })
	return keys
}

// searchOrder returns the most conventional order that the sequences follow. If none fits, it returns the nearest and false.
func (k *kind) searchOrder(sequences []sequence) ([]model.SortKey, bool) {
	return k.orderOf(pairsOf(sequences))
}

func (k *kind) orderOf(pairs []pair) ([]model.SortKey, bool) {
	if k.order != nil {
		if tied, wrong := judge(pairs, k.order, 0); wrong == 0 && len(tied) == 0 {
			return k.order, true
		}
	}
	if len(pairs) == 0 {
		return nil, true
	}
	candidates := k.sortKeys()
	var found []model.SortKey
	cheapest := 7.0
	var search func(pairs []pair, keys []model.SortKey, cost float64)
	search = func(pairs []pair, keys []model.SortKey, cost float64) {
		for _, key := range candidates {
			if cost+key.cost >= cheapest {
				return
			}
			tied, wrong := judge(pairs, []model.SortKey{key.SortKey}, 0)
			longer := append(slices.Clip(keys), key.SortKey)
			switch {
			case wrong > 0 || len(tied) == len(pairs):
			case len(tied) == 0:
				found, cheapest = longer, cost+key.cost
			case len(keys) < 2:
				// What breaks a few ties is a detail, and should not cost the first key its place.
				search(tied, longer, cost+key.cost-weight(3*len(tied) < len(pairs), 0.9))
			}
		}
	}
	search(pairs, nil, 0)
	if found != nil {
		return k.withTieBreak(found), true
	}
	nearest := best(candidates, -1e9, func(key rankedKey) float64 {
		tied, wrong := judge(pairs, []model.SortKey{key.SortKey}, len(pairs))
		return -float64(wrong) - float64(len(tied))/2 - key.cost/10
	})
	return []model.SortKey{nearest.SortKey}, false
}

// withTieBreak orders the rows that no recorded list had tied by age, in the direction of the last key.
func (k *kind) withTieBreak(keys []model.SortKey) []model.SortKey {
	if last(keys).By == nil || !k.key.isInteger() {
		return keys
	}
	return append(keys, model.SortKey{By: model.Col(k.key.Name), Desc: last(keys).Desc && k.columnOf(last(keys).By) != nil &&
		k.columnOf(last(keys).By).isTime()})
}

func (li *list) sequenceOf(t *trial) sequence {
	s := sequence{env: t.env, rows: t.shown}
	if kept := t.env.Rows(li.query.From); t.offset == 0 && !t.resumed && len(t.shown) > 0 && len(t.shown) == t.limit && t.miss(len(kept)) == 0 {
		s.later = keep(kept, func(row *interp.Row) bool { return !slices.Contains(t.shown, row) })
	}
	return s
}

// learnOrders finds each list's usual order and what its sort arguments do. Lists with more to go on come first, and lend theirs.
func (l *learner) learnOrders() {
	lists := keep(l.lists(), func(li *list) bool { return li.query != nil })
	size := func(li *list) int {
		return sum(each(li.endpoint.ok, func(c *call) int { return max(len(c.listed[li])-1, 0) }))
	}
	slices.SortStableFunc(lists, func(a, b *list) int { return size(b) - size(a) })
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			li.query.From = li.from()
			trials, s := l.trials(li), li.query.Sorting
			asks := func(t *trial) bool {
				return s != nil && some(t.call.leaves, func(a leaf) bool {
					return !interp.IsEmpty(a.value) && (s.Arg != "" && within(a.pointer, s.Arg) || a.pointer == s.Direction)
				})
			}
			usual := keep(trials, func(t *trial) bool { return !asks(t) })
			var fits bool
			if li.query.Order, fits = li.kind.searchOrder(each(usual, li.sequenceOf)); !fits && s == nil {
				li.orderByOption(usual)
			} else if s != nil {
				li.learnSorting(keep(trials, asks))
			}
			if fits && li.kind.order == nil {
				li.kind.order = li.query.Order
			}
			l.learnCursor(li, trials)
		})
	}
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			l.borrowPaging(li, lists)
		})
	}
}

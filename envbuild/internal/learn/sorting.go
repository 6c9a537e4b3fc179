package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// findSortArguments recognises by their names and values the arguments that choose an order.
func (li *list) findSortArguments() {
	ep := li.endpoint
	var s model.Sorting
	for _, pointer := range li.free() {
		tokens := strings.Split(pointer, "/")
		at := slices.IndexFunc(tokens, func(token string) bool { return sortWords.In(token) || strings.HasPrefix(token, "sort") })
		if at < 0 || inPath(pointer) {
			continue
		}
		pointer = strings.Join(tokens[:at+1], "/")
		sent := keep(valuesAt(ep.ok, pointer), func(v *value) bool { return !interp.IsEmpty(v) })
		switch {
		case len(sent) == 0:
		case every(sent, func(v *value) bool {
			return interp.Sign(lastName(pointer), last(interp.List(v))) != 0 && v.Kind() != jsontree.Number ||
				v.Kind() != jsontree.Number && interp.Sign(lastName(pointer), v) != 0
		}):
			s.Direction = pointer
		case s.Arg == "" && !idLike(pointer) && !some(sent, func(v *value) bool { _, isNumber := interp.Integer(v); return isNumber }):
			s.Arg = pointer
		}
	}
	if s.Arg == "" && s.Direction != "" {
		s.Arg = first(li.free(), func(pointer string) bool {
			return pointer != s.Direction && every(valuesAt(ep.ok, pointer), func(v *value) bool { return li.kind.fields.Field(v.Text()) != nil })
		})
	}
	if s.Arg != "" || s.Direction != "" {
		s.Named = map[string][]model.SortKey{}
		li.query.Sorting = &s
	}
}

// orderByOption looks for an argument that changes the order without being named for that.
func (li *list) orderByOption(trials []*trial) {
	for _, pointer := range li.free() {
		s := &model.Sorting{Arg: pointer, Named: map[string][]model.SortKey{}}
		groups := groupBy(trials, func(t *trial) string { return t.call.args.At(pointer).Text() })
		if every(groups, func(g []*trial) bool {
			keys, fits := li.kind.searchOrder(each(g, li.sequenceOf))
			s.Named[g[0].call.args.At(pointer).Text()] = keys
			return fits
		}) {
			li.query.Order, li.query.Sorting = s.Named[""], s
			if opposite := oppositeOf(valuesAt(li.endpoint.ok, pointer)[0]); opposite != nil && s.Named[opposite.Text()] == nil {
				s.Named[opposite.Text()] = s.Named[""]
			}
			return
		}
	}
}

// learnSorting chooses the collation, the place of nulls and the default direction, names the terms that are not fields, and orders ties.
func (li *list) learnSorting(trials []*trial) {
	s, k := li.query.Sorting, li.kind
	pairs := each(trials, func(t *trial) []pair { return pairsOf([]sequence{li.sequenceOf(t)}) })
	check := func(i int) (tied []pair, wrong int) {
		env := withRow(trials[i].env, nil)
		keys := env.SortKeys(s, k.table.Name, li.query.Order)
		if tied, wrong = judge(pairs[i], keys, len(pairs[i])); env.Unknown != nil {
			return nil, len(pairs[i]) + 1
		}
		return tied, wrong
	}
	total := func() (wrong int) {
		for i := range trials {
			_, n := check(i)
			wrong += n
		}
		return wrong
	}
	chosen, fewest := *s, 1<<30
	for _, s.Desc = range []bool{false, true} {
		for _, s.Collation = range []model.Collation{model.ByLocale, model.ByLetters, model.ByBytes, model.ByWords} {
			for _, s.Nulls = range []model.Nulls{model.NullsLow, model.NullsHigh, model.NullsLast} {
				if fewest > 0 {
					if wrong := total(); wrong < fewest {
						chosen, fewest = *s, wrong
					}
				}
			}
		}
	}
	*s = chosen
	for i, t := range trials {
		terms := interp.SortTerms(t.call.args.At(s.Arg))
		if _, wrong := check(i); wrong > 0 && s.Arg != "" && len(terms) > 0 {
			term := best(terms, -1, func(term interp.SortTerm) float64 { return weight(k.fields.Field(term.Name) == nil, 1) })
			if keys := li.keysFor(term, pairs[i], len(terms) == 1); keys != nil && s.Named[term.Name] == nil {
				s.Named[term.Name] = keys
			}
		}
	}
	var ties []pair
	var turned []pair
	for i, t := range trials {
		tied, _ := check(i)
		ties = append(ties, tied...)
		if keys := withRow(t.env, nil).SortKeys(s, k.table.Name, li.query.Order); len(keys) > 0 && keys[0].Desc {
			tied = each(tied, func(p pair) pair { return pair{p.env, p.b, p.a} })
		}
		turned = append(turned, tied...)
	}
	for _, keys := range [][]model.SortKey{{{By: model.Col(k.key.Name)}}, li.query.Order, {{By: model.Col(k.key.Name), Desc: true}}, {{}}} {
		_, wrong := judge(ties, keys, 0)
		_, wrongTurned := judge(turned, keys, 0)
		if (wrong == 0 || wrongTurned == 0) && (len(ties) > 0 || k.key.isInteger() || len(keys) > 0 && k.columnOf(keys[0].By) != k.key) {
			s.Ties, s.TiesTurn = keys, wrong > 0
			return
		}
	}
	s.Ties, _ = k.orderOf(ties)
}

// keysFor finds what a sort term stands for: a column of a kindred name if one fits, else any order that does.
func (li *list) keysFor(term interp.SortTerm, pairs []pair, alone bool) []model.SortKey {
	key := best(li.kind.sortKeys(), 0, func(key rankedKey) float64 {
		col := li.kind.columnOf(key.By)
		if col == nil {
			return 0
		}
		_, wrong := judge(pairs, []model.SortKey{key.SortKey}, 0)
		return weight(wrong == 0 || !alone, max(col.affinity(term.Name), words.Affinity(col.Name, term.Name))-key.cost/100)
	})
	if key.By != nil {
		return []model.SortKey{key.SortKey}
	}
	if keys, fits := li.kind.orderOf(pairs); fits && alone && len(pairs) > 1 {
		return keys[:max(len(keys)-1, 1)]
	}
	return nil
}

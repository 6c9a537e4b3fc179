package lists

import (
	"math"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findSortArguments recognises by their names and values the arguments that choose an order.
func (l *learner) findSortArguments(li *List) {
	var s model.Sorting
	for _, pointer := range seq.Drop(li.free(), data.InPath) {
		tokens := strings.Split(pointer, "/")
		at := slices.IndexFunc(tokens,
			func(token string) bool { return lexicon.Sort.In(token) || strings.HasPrefix(token, "sort") })
		if at < 0 {
			continue
		}
		pointer = strings.Join(tokens[:at+1], "/")
		isDirection := func(v *data.Value) bool {
			name := data.LastName(pointer)
			named := len(interp.List(v)) > 1 && l.isField(li, interp.List(v)[0].Text()) // as in ["title", "desc"]
			return v.Kind() != jsontree.Number && !named &&
				(interp.Sign(name, v) != 0 || interp.Sign(name, seq.Last(interp.List(v))) != 0)
		}
		switch sent := li.filled(pointer); {
		case len(sent) == 0:
		case seq.Every(sent, isDirection):
			s.Direction = pointer
		case s.Arg == "" && !lexicon.IDLike(pointer) && !seq.Some(sent, data.IsInteger):
			s.Arg = pointer
		}
	}
	if s.Arg == "" && s.Direction != "" {
		s.Arg = seq.First(li.free(), func(pointer string) bool {
			return pointer != s.Direction &&
				seq.Every(schema.Sent(li.Endpoint.OK, pointer), func(v *data.Value) bool {
					return l.isField(li, v.Text())
				})
		})
	}
	if s.Arg != "" || s.Direction != "" {
		li.Query.Sorting = &s
	}
}

func (l *learner) isField(li *List, name string) bool {
	return l.Catalog.Table(li.Table.Name).Field(name) != nil
}

// sorted is a call that asked for an order.
type sorted struct {
	*trial
	list  *List
	pairs []rules.Pair
}

// try returns the keys that a way of sorting gives the call, the pairs that they leave tied,
// and how many they get wrong.
func (t sorted) try(s *model.Sorting) (keys []model.SortKey, tied []rules.Pair, wrong int) {
	env := t.env.WithRow(nil)
	if keys = env.SortKeys(s, t.list.Table.Name, t.list.Query.Order); env.Unknown != nil {
		return nil, nil, len(t.pairs) + 1
	}
	tied, wrong = rules.TryOrder(t.pairs, len(t.pairs), keys...)
	return keys, tied, wrong
}

func (t sorted) wrong(s *model.Sorting) int {
	_, _, wrong := t.try(s)
	return wrong
}

// learnSorting chooses the collation, the place of nulls and the default direction, names the terms that are not
// fields, and orders ties.
func (l *learner) learnSorting(li *List, trials []*trial) {
	asked := seq.Map(trials, func(t *trial) sorted { return sorted{t, li, li.pairsIn(t)} })
	s := bestSorting(*li.Query.Sorting, asked)
	li.Query.Sorting, s.Named = s, map[string][]model.SortKey{}
	for _, t := range asked {
		if terms := interp.SortTerms(t.call.Args.At(s.Arg)); s.Arg != "" && len(terms) > 0 && t.wrong(s) > 0 {
			term := seq.Prefer(terms, func(term interp.SortTerm) bool { return !l.isField(li, term.Name) })
			if keys := l.keysFor(li, term.Name, t.pairs, len(terms) == 1); keys != nil && s.Named[term.Name] == nil {
				s.Named[term.Name] = keys
			}
		}
	}
	var ties, turned []rules.Pair
	for _, t := range asked {
		keys, tied, _ := t.try(s)
		if ties = append(ties, tied...); len(keys) > 0 && keys[0].Desc {
			tied = seq.Map(tied, func(p rules.Pair) rules.Pair { return rules.Pair{Env: p.Env, A: p.B, B: p.A} })
		}
		turned = append(turned, tied...)
	}
	key := li.Table.Key
	for _, keys := range [][]model.SortKey{{{By: key.Expr()}}, li.Query.Order, {{By: key.Expr(), Desc: true}}, {{}}} {
		_, wrong := rules.TryOrder(ties, 0, keys...)
		_, wrongTurned := rules.TryOrder(turned, 0, keys...)
		if (wrong == 0 || wrongTurned == 0) &&
			(len(ties) > 0 || key.IsInteger() || len(keys) > 0 && li.Table.ColumnOf(keys[0].By) != key) {
			s.Ties, s.TiesTurn = keys, wrong > 0
			return
		}
	}
	s.Ties = l.orders(li, ties).Best().Rule
}

// bestSorting returns the likeliest of the ways of sorting that get the fewest pairs wrong.
func bestSorting(s model.Sorting, asked []sorted) (best *model.Sorting) {
	fewest := math.MaxInt
	for _, s.Desc = range []bool{false, true} {
		for _, s.Collation = range rules.Collations {
			for _, s.Nulls = range rules.NullPlaces {
				if wrong := seq.Sum(asked, func(t sorted) int { return t.wrong(&s) }); wrong == 0 {
					return &s
				} else if wrong < fewest {
					best, fewest = new(s), wrong
				}
			}
		}
	}
	return best
}

// keysFor finds what a sort term stands for: a column of a kindred name if one fits, else any order that does.
func (l *learner) keysFor(li *List, term string, pairs []rules.Pair, alone bool) []model.SortKey {
	kindred := search.RankBy(rules.SortKeys(li.Table), func(key search.Candidate[model.SortKey]) weight.Bits {
		col := li.Table.ColumnOf(key.Rule.By)
		if col == nil {
			return weight.Impossible
		}
		if _, wrong := rules.TryOrder(pairs, 0, key.Rule); wrong > 0 && alone {
			return weight.Impossible
		}
		return weight.Tie*key.Cost - weight.Row.Times(col.Affinity(term))
	})
	if key := kindred.Best().Rule.Rule; key.By != nil {
		return []model.SortKey{key}
	}
	if best := l.orders(li, pairs).Best(); best.Misses == 0 && alone && len(pairs) > 1 {
		return best.Rule[:max(len(best.Rule)-1, 1)]
	}
	return nil
}

// doubtRankedFields doubts an order that was never recorded, by a reference or a status.
// Those may go by a key, a name or a rank.
func (l *learner) doubtRankedFields(li *List) {
	s := li.Query.Sorting
	recorded := seq.FlatMap(li.filled(s.Arg), interp.SortTerms)
	var asked model.Or
	for _, col := range li.Table.Data() {
		if (col.Target != nil || len(col.Options()) > 2 && col.Is(jsontree.String)) && col.Member != nil &&
			!seq.Some(recorded, func(term interp.SortTerm) bool { return col.Affinity(term.Name) > lexicon.Alike }) {
			asked = append(asked,
				model.Compare{Op: model.HasWords, Left: model.Arg(s.Arg), Right: model.Text(col.Label())})
		}
	}
	if s.Arg != "" && asked != nil {
		id := search.Assume(l.run, li.decision("order", interp.ArgumentName(s.Arg), nil), "field",
			model.Option{Says: "by the stored value of the field that it names"})
		li.Caveats = append(slices.Clip(li.Caveats), &model.Caveat{Decision: id, When: asked})
	}
}

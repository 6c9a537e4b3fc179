package lists

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Order returns the lists with their orders and cursors. Those with more to go on come first, and lend what they show.
func Order(run *search.Run, selected *Lists, h *history.History) *Lists {
	ordered := &Lists{usual: map[*schema.Table][]model.SortKey{},
		all: seq.Map(selected.all, func(li *List) *List { return new(*li) })}
	inOrder := ordered.all
	ordered.all = seq.SortedBy(inOrder, func(li *List) int {
		return -seq.Sum(li.Endpoint.OK, func(c *schema.Call) int { return max(li.shownIn(c)-1, 0) })
	})
	l := &learner{History: h, run: run, lists: ordered}
	l.each(l.learnOrder)
	l.each(l.borrowPaging)
	ordered.all = inOrder
	return ordered
}

func (l *learner) learnOrder(li *List) {
	trials, s := l.trials(li), li.Query.Sorting
	asks := func(t *trial) bool {
		return s != nil && seq.Some(t.call.Leaves, func(a data.Leaf) bool {
			return !data.Empty(a.Value) && (s.Arg != "" && data.Within(a.Pointer, s.Arg) || a.Pointer == s.Direction)
		})
	}
	plain := seq.Drop(trials, asks)
	ranking := l.orders(li, li.pairsIn(plain...))
	li.Query.Order = ranking.Best().Rule
	fits := ranking.Best().Misses == 0
	if s != nil {
		l.learnSorting(li, seq.Keep(trials, asks))
		l.doubtRankedFields(li)
	}
	if fits || s != nil || !l.orderByOption(li, plain) {
		telling := seq.Keep(plain, func(t *trial) bool { return len(t.shown) > 1 })
		li.Query.Ordering = search.Decide(l.run, li.decision("order", "", telling), ranking,
			func(keys []model.SortKey) model.Option {
				if len(keys) == 0 {
					return model.Option{Says: "as stored", Order: []model.SortKey{{}}}
				}
				return model.Option{Order: keys}
			})
	}
	if fits && l.lists.usual[li.Table] == nil {
		l.lists.usual[li.Table] = li.Query.Order
	}
	l.learnCursor(li, trials)
}

func (l *learner) orders(li *List, pairs []rules.Pair) search.Ranking[[]model.SortKey] {
	return rules.Orders(li.Table, pairs, l.lists.usual[li.Table])
}

// pairsIn returns what some trials say about order. A full first page comes before all the rows that it leaves out.
func (li *List) pairsIn(trials ...*trial) []rules.Pair {
	return rules.Pairs(seq.Map(trials, func(t *trial) rules.Sequence {
		s := rules.Sequence{Env: t.env, Rows: t.shown}
		if t.offset == 0 && !t.resumed && len(t.shown) > 0 && len(t.shown) == t.limit {
			if kept := t.env.Rows(li.Query.From); t.miss(len(kept)) == 0 {
				s.Later = absentFrom(t.shown, kept)
			}
		}
		return s
	})...)
}

var orderByOption = search.NewAbility("list/order-by-option", "an argument that is not named for it changes the order")

func (l *learner) orderByOption(li *List, trials []*trial) (found bool) {
	return orderByOption.On() && seq.Some(li.free(), func(pointer string) bool {
		s := &model.Sorting{Arg: pointer, Named: map[string][]model.SortKey{}}
		word := func(t *trial) string { return t.call.Args.At(pointer).Text() }
		for _, alike := range seq.GroupBy(trials, word) {
			best := l.orders(li, li.pairsIn(alike...)).Best()
			if s.Named[word(alike[0])] = best.Rule; best.Misses > 0 || strings.Contains(word(alike[0]), ",") {
				return false
			}
		}
		if opposite := data.Opposite(schema.Sent(li.Endpoint.OK, pointer)[0]); opposite != nil &&
			s.Named[opposite.Text()] == nil {
			s.Named[opposite.Text()] = s.Named[""]
		}
		li.Query.Order, li.Query.Sorting = s.Named[""], s
		return true
	})
}

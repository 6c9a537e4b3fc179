package lists

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

var (
	lendFilter = search.NewAbility("lend/filter", "a list takes the filters of other lists of its table")
	lendSyntax = search.NewAbility("lend/filter-syntax",
		"a list takes other tables' filters whose meaning lies in their syntax or name")
	lendPaging = search.NewAbility("lend/paging",
		"a list takes the paging of another of its table, or that which several tables share")
	lendSort = search.NewAbility("lend/sorting", "a list takes the sort argument of another, likewise")
)

func (li *List) sends(pointer string) bool {
	return seq.Some(li.Endpoint.Pointers, func(own string) bool { return data.Within(own, pointer) })
}

func (li *List) callsLike(other *List) bool {
	return li.Endpoint.Tool.Method == other.Endpoint.Tool.Method
}

func (li *List) overGraphQL() bool { return li.Endpoint.OK[0].Request.Document != "" }

// borrowFilters gives a list the filters that others have, unless its own calls speak against them.
func (l *learner) borrowFilters(li *List) {
	if !li.Endpoint.Selects() {
		return
	}
	trials := sync.OnceValue(func() []*trial { return l.trials(li) })
	for _, other := range seq.SortedBy(l.lists.all, func(other *List) int {
		return seq.OneIf(other.Table != li.Table)
	}) {
		for _, f := range other.Filters {
			if data.InPath(f.Pointer) || f.Pointer != "" && li.sends(f.Pointer) ||
				seq.Some(li.Filters, func(own *Filter) bool {
					return own.Pointer == f.Pointer && (f.Pointer != "" || own.Column == f.Column)
				}) {
				continue
			}
			by := lendFilter
			switch {
			case other.Table != li.Table:
				by, f = lendSyntax, l.respelled(f, other, li)
			case other.Endpoint.Write || !li.callsLike(other) && !li.Endpoint.Write,
				f.Pointer == "" && (f.lifter == "" && !f.hinted || li.Endpoint.Noun() != other.Endpoint.Noun() ||
					f.try(trials()) == nil):
				continue
			}
			if f != nil && by.On() {
				own := *f
				own.decision = search.Assume(l.run, li.decision(contest.Kind, interp.ArgumentName(f.Pointer), nil),
					by, f.option(),
					model.Option{Proposer: "nothing", Rule: model.And{}, Says: "no filter"})
				li.Filters = append(li.Filters, &own)
			}
		}
	}
}

// respelled returns what one list's filter would be on a list of another table, or nil if it is about its own table.
func (l *learner) respelled(f *Filter, from, to *List) *Filter {
	switch m, isLanguage := f.Language(); {
	case !to.callsLike(from) || to.overGraphQL():
	case isLanguage && from.Table.Affinity(data.LastName(f.Pointer)) <= lexicon.Similar:
		m.Table = to.Table.Name
		return &Filter{Argument: f.Argument, Cond: m}
	case f.named:
		return l.asNamed(to.Table, f.Pointer)
	}
	return nil
}

// donor returns the list whose argument of some kind a list that has none most likely takes too, or nil.
func (l *learner) donor(li *List, by search.Ability, argument func(*model.Query) string) *List {
	if argument(&li.Query) != "" || li.Endpoint.Write || li.Place == nil || !by.On() {
		return nil
	}
	having := seq.Keep(l.lists.all, func(other *List) bool {
		pointer := argument(&other.Query)
		return pointer != "" && !slices.Contains(li.Endpoint.Pointers, pointer) && li.callsLike(other) &&
			!other.overGraphQL()
	})
	tables := map[string][]*schema.Table{}
	for _, other := range having {
		if pointer := argument(&other.Query); !slices.Contains(tables[pointer], other.Table) {
			tables[pointer] = append(tables[pointer], other.Table)
		}
	}
	donor := search.RankBy(having, func(other *List) weight.Bits {
		return weight.Hint.Each(1 - len(tables[argument(&other.Query)]) - 2*seq.OneIf(other.Table == li.Table) -
			seq.OneIf(li.spellsOperators() && other.spellsOperators()) - seq.OneIf(li.wrappedLike(other)))
	}).Best().Rule
	if donor != nil {
		pointer := argument(&donor.Query)
		id := search.Assume(l.run, li.decision("paging", interp.ArgumentName(pointer), nil), by,
			model.Option{Says: "as in " + donor.Endpoint.Tool.Name},
			model.Option{Proposer: "nothing", Ignores: pointer})
		li.Caveats = append(slices.Clip(li.Caveats),
			&model.Caveat{Decision: id, When: model.Present{Of: model.Arg(pointer)}})
	}
	return donor
}

func (l *learner) borrowPaging(li *List) {
	q := &li.Query
	if from := l.donor(li, lendPaging, func(q *model.Query) string { return q.Paging.Limit }); from != nil {
		q.Paging.Limit = from.Query.Paging.Limit
	}
	if from := l.donor(li, lendPaging, func(q *model.Query) string { return q.Paging.Page }); from != nil {
		q.Paging.Page, q.Paging.FirstPage = from.Query.Paging.Page, from.Query.Paging.FirstPage
	}
	if from := l.donor(li, lendPaging, func(q *model.Query) string { return q.Paging.Offset }); from != nil {
		q.Paging.Offset = from.Query.Paging.Offset
	}
	if q.Sorting != nil {
		return
	}
	if from := l.donor(li, lendSort,
		func(q *model.Query) string { return cmp.Or(q.Sorting, &model.Sorting{}).Arg }); from != nil {
		if q.Sorting = new(*from.Query.Sorting); from.Table != li.Table {
			q.Sorting.Named, q.Sorting.Ties = nil, q.Order
		}
	}
}

// wrappedLike reports whether two lists come with the same envelope or data headers, as lists from one pager do.
func (li *List) wrappedLike(other *List) bool {
	names := func(of *List) []string {
		return seq.Map(of.envelope(of.Endpoint.OK[0]), func(a data.Leaf) string { return a.Pointer })
	}
	mine, theirs := names(li), names(other)
	return other.Place != nil &&
		(data.Overlap(mine, theirs) >= data.Most ||
			len(mine)+len(theirs) == 0 && li.Endpoint.Verb == other.Endpoint.Verb)
}

// spellsOperators reports whether a list's arguments spell operators, as those of a framework do.
func (li *List) spellsOperators() bool {
	return seq.Some(li.Filters, func(f *Filter) bool {
		_, matches := f.Cond.(model.Matches)
		return matches || f.named
	})
}

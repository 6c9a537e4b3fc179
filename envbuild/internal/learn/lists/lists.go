// Package lists finds the query behind each list: which rows it has, in what order, and how it is paged.
//
// It runs in two steps. [Select] comes before the formulas, which may count a list's rows, and [Order] after them.
package lists

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Lists is the queries of a recording's lists. A write's list of just the rows that it made or was sent has none.
type Lists struct {
	// Unexplained holds the lists whose rows no relation or filter explains.
	Unexplained []schema.Membership

	all   []*List
	usual map[*schema.Table][]model.SortKey
}

// List is a list with its query.
type List struct {
	*schema.List
	Scope   model.RowSet // its rows before any filter
	Filters []*Filter
	Query   model.Query
	Route   schema.Route    // from its parent to its scope, if it has one
	Caveats []*model.Caveat // for the arguments that it borrows

	idle      []*Filter // the arguments that do nothing, but may
	total     string    // where a response says how many rows there are on all pages; see envelope
	unrelated bool      // no relation leads to it from its parent
}

// Of returns an endpoint's lists that have a query.
func (ls *Lists) Of(ep *schema.Endpoint) []*List {
	return seq.Keep(ls.all, func(li *List) bool { return li.Endpoint == ep })
}

// Usual returns the order that a table's lists mostly have, or nil.
func (ls *Lists) Usual(t *schema.Table) []model.SortKey { return ls.usual[t] }

// learner is lists under way.
type learner struct {
	*history.History
	run   *search.Run
	lists *Lists

	fields    map[*schema.Table][]field // built on first use, like wildcards
	wildcards map[string][]string
}

func (l *learner) each(learn func(*List)) {
	for _, li := range l.lists.all {
		l.run.Attempt(li.Endpoint.Tool.Name, func() { learn(li) })
	}
}

// Select finds which rows each list shows: its scope, paging and filters.
func Select(run *search.Run, h *history.History) *Lists {
	l := &learner{History: h, run: run, lists: &Lists{}, fields: map[*schema.Table][]field{}}
	for _, li := range seq.Drop(h.Lists, showsOwnRows) {
		l.lists.all = append(l.lists.all, &List{List: li, total: li.Count, Query: model.Query{Table: li.Table.Name}})
	}
	l.each(func(li *List) {
		li.findPaging()
		l.findSortArguments(li)
		l.chooseScope(li)
		l.chooseFilters(li)
	})
	l.each(l.borrowFilters)
	l.each(func(li *List) {
		if li.Query.From = li.Scope; len(li.Filters)+len(li.idle) > 0 {
			li.Query.From = model.Where{Of: li.Scope,
				Cond: model.And(seq.Map(slices.Concat(li.Filters, li.idle), (*Filter).decided))}
		}
	})
	return l.lists
}

func showsOwnRows(li *schema.List) bool {
	ep := li.Endpoint
	return !ep.Selects() && seq.Every(ep.OK, func(c *schema.Call) bool {
		return seq.Every(c.Listed[li],
			func(e *schema.Entity) bool { return e.Born == c || slices.Contains(c.Bound[ep.Subject()], e) })
	})
}

// chooseScope takes the relation to the list's parent that has all the shown rows and the fewest others.
func (l *learner) chooseScope(li *List) {
	li.Scope = model.All{Table: li.Table.Name}
	if col := li.Membership; col != nil && col.Target == nil {
		li.Scope = model.Where{Of: li.Scope, Cond: col.Expr()}
	}
	parent := li.Parent()
	if parent == nil {
		return
	}
	trials := l.trials(li)
	from := func(r schema.Route) model.RowSet { return model.Chain{First: model.Bound(parent.Name), Then: r.Rows()} }
	r := search.Cheapest(l.RoutesBetween(parent.Table, li.Table), func(r schema.Route) weight.Bits {
		cost := weight.Step.Each(len(r)) - weight.Faint.Times(r[0].Affinity(li.Endpoint.Noun()))
		for _, t := range trials {
			rows := t.env.Rows(from(r))
			missing := len(absentFrom(rows, t.shown))
			if 2*missing > len(t.shown) && (len(trials) < 4 || t.call.Epoch == 0) {
				return weight.Impossible
			}
			cost += weight.Row.Each(len(rows)) + weight.Unreachable.If(missing > 0)
		}
		return cost
	})
	if li.unrelated = r == nil && parent.InPath(); r != nil {
		li.Scope, li.Route = from(r), r
	}
}

// free returns the arguments that neither name an entity nor page, sort or project.
func (li *List) free() []string {
	ep := li.Endpoint
	taken := slices.Concat(li.pagingArguments(), ep.Flags, ep.Projections)
	if s := li.Query.Sorting; s != nil {
		taken = append(taken, s.Arg, s.Direction)
	}
	return seq.Keep(ep.Pointers, func(pointer string) bool {
		return ep.Selects() && !ep.Binds(pointer) &&
			!seq.Some(taken, func(t string) bool { return t != "" && data.Within(pointer, t) })
	})
}

// Argument is an argument of a list, with what it does.
type Argument struct {
	Pointer, Says string
	Only          []*data.Value // if not nil, the values that are understood
	Unknown       []string      // words that may or may not mean "any"
}

// Arguments returns what the list's query reads.
func (li *List) Arguments() []Argument {
	p := li.Query.Paging
	all := []Argument{
		{Pointer: p.Limit, Says: "the most rows to return"}, {Pointer: p.Page, Says: "the page to return"},
		{Pointer: p.Offset, Says: "how many rows to skip"}, {Pointer: p.End, Says: "the position to stop before"},
		{Pointer: p.Range, Says: "the first and the last position"},
		{Pointer: p.Cursor, Says: "the cursor that the previous page gave"},
	}
	if s := li.Query.Sorting; s != nil {
		all = append(all, Argument{Pointer: s.Arg, Says: "the order"},
			Argument{Pointer: s.Direction, Says: "the direction of the order"})
	}
	all = append(all, seq.Map(li.Filters, func(f *Filter) Argument { return f.Argument })...)
	return seq.Drop(all, func(a Argument) bool { return a.Pointer == "" })
}

// filled returns the values other than empty ones that the list's calls gave for an argument.
func (li *List) filled(pointer string) []*data.Value {
	return seq.Drop(schema.Sent(li.Endpoint.OK, pointer), data.Empty)
}

func (li *List) decision(kind, subject string, support []*trial) model.Decision {
	return model.Decision{
		Kind: kind, Table: li.Table.Name, Tool: li.Endpoint.Tool.Name, Subject: subject,
		Support: seq.Map(support, func(t *trial) int { return t.call.Ordinal() }),
	}
}

package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
)

// list is an array of entities at the top of an endpoint's responses, and the query that is learned for it.
type list struct {
	endpoint *endpoint
	kind     *kind
	place    *place // nil if only its total is shown
	site     *site
	total    func(*call) *value

	scope      model.RowSet
	unrelated  bool // no relation leads to it from its parent
	membership *column
	filters    []*filter
	query      *model.Query
}

// trial is one call of a list: the rows that were in its scope, and those that it showed.
type trial struct {
	call          *call
	env           *interp.Env
	scope, shown  []*interp.Row
	offset, limit int
	total         int  // negative if the response does not say
	resumed       bool // it has a cursor, so its offset is not known
}

func (l *learner) lists() []*list {
	return slices.Concat(each(l.endpoints, func(ep *endpoint) []*list { return ep.lists })...)
}

// parent returns the binder of the entity that the list belongs to, or nil.
func (li *list) parent() *binder {
	ep := li.endpoint
	return last(keep(ep.binders, func(b *binder) bool { return !b.many && (inPath(b.pointer) || !ep.write && !ep.binders[0].inPath()) }))
}

func (b *binder) inPath() bool { return inPath(b.pointer) }

func (l *learner) trials(li *list) []*trial {
	return each(thin(li.endpoint.ok, 80), func(c *call) *trial {
		epoch := c.epoch - int(weight(len(c.killed) > 0, 1))
		t := &trial{call: c, env: l.env(c, epoch), total: -1}
		if li.scope != nil {
			t.scope = t.env.Rows(li.scope)
		}
		t.shown = keep(each(c.listed[li], func(e *entity) *interp.Row { return l.row(e, epoch) }), func(row *interp.Row) bool { return row != nil })
		t.offset, t.limit = t.env.Window(&li.query.Paging)
		t.resumed = li.query.Paging.Cursor != "" && !interp.IsEmpty(c.args.At(li.query.Paging.Cursor))
		if li.total != nil {
			if n, ok := interp.Integer(li.total(c)); ok {
				t.total = int(n)
			}
		}
		if li.place == nil {
			t.limit = 0
		}
		return t
	})
}

// miss returns how many rows are unaccounted for if n of the scope's rows pass the filters.
func (t *trial) miss(n int) int {
	expected := max(n-t.offset, 0)
	if t.limit >= 0 {
		expected = min(expected, t.limit)
	}
	switch {
	case t.resumed:
		return 0
	case t.total >= 0:
		return max(n-t.total, t.total-n)
	}
	return max(expected-len(t.shown), len(t.shown)-expected)
}

// learnFilters finds which rows each list shows: its scope, paging and filters.
func (l *learner) learnFilters() {
	lists := keep(l.lists(), func(li *list) bool { return !li.endpoint.listsItsOwnRows(li) })
	var open []*list
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			li.query = &model.Query{Table: li.kind.table.Name}
			l.learnPaging(li)
			li.findSortArguments()
			l.chooseScope(li)
			if unexplained := l.chooseFilters(li); unexplained != nil && li.place != nil && !li.endpoint.write {
				l.addMembership(li, unexplained)
				open = append(open, li)
			}
		})
	}
	if len(open) > 0 {
		l.buildWorlds()
		l.refresh()
	}
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			if slices.Contains(open, li) || len(open) > 0 && li.endpoint.write {
				l.chooseScope(li)
				l.chooseFilters(li)
			}
		})
	}
	for _, li := range lists {
		l.attempt(li.endpoint, "", func() {
			l.borrowFilters(li)
		})
	}
}

// selects reports whether the endpoint's arguments choose the rows that it lists: it is a read, or deletes by a filter.
func (ep *endpoint) selects() bool {
	return !ep.write || ep.deletes() && len(ep.lists) == 1 && (ep.subject() == nil || ep.subject().kind != ep.lists[0].kind)
}

// listsItsOwnRows reports whether a write's list is just what it made or was sent.
func (ep *endpoint) listsItsOwnRows(li *list) bool {
	return !ep.selects() && every(ep.ok, func(c *call) bool {
		return every(c.listed[li], func(e *entity) bool { return e.born == c || slices.Contains(c.bound[ep.subject()], e) })
	})
}

// chooseScope takes the relation to the list's parent that has all the shown rows and the fewest others.
func (l *learner) chooseScope(li *list) {
	li.scope = model.All{Table: li.kind.table.Name}
	parent := li.parent()
	if col := li.membership; col != nil && col.target == nil {
		li.scope = model.Where{Of: li.scope, Cond: model.Col(col.Name)}
	}
	if parent == nil {
		return
	}
	trials := l.trials(li)
	from := func(r route) model.RowSet { return model.Chain{First: model.Bound(parent.name), Then: r.rows()} }
	r := best(l.routesBetween(parent.kind, li.kind), -1e9, func(r route) float64 {
		score := -0.1*float64(len(r)) + r[0].affinity(li.endpoint.noun())/20
		for _, t := range trials {
			rows := t.env.Rows(from(r))
			missing := count(t.shown, func(row *interp.Row) bool { return !slices.Contains(rows, row) })
			score -= float64(len(rows)) + weight(missing > 0, 1e5)
			if 2*missing > len(t.shown) && (len(trials) < 4 || t.call.epoch == 0) {
				return -1e9
			}
		}
		return score
	})
	if li.unrelated = r == nil && parent.inPath(); r != nil {
		li.scope = from(r)
	} else if !parent.inPath() {
		li.endpoint.binders = keep(li.endpoint.binders, func(b *binder) bool { return b != parent })
	}
}

// free returns the arguments that neither name an entity nor page, sort or project.
func (li *list) free() []string {
	ep, p := li.endpoint, li.query.Paging
	taken := append([]string{p.Limit, p.Page, p.Offset, p.End, p.Cursor}, ep.flags...)
	if s := li.query.Sorting; s != nil {
		taken = append(taken, s.Arg, s.Direction)
	}
	taken = append(taken, ep.projections...)
	return keep(pointersOf(ep.ok), func(pointer string) bool {
		return ep.selects() && !ep.binds(pointer) && !some(taken, func(t string) bool { return t != "" && within(pointer, t) })
	})
}

// within reports whether a pointer is another or lies below it.
func within(pointer, ancestor string) bool {
	return pointer == ancestor || strings.HasPrefix(pointer, ancestor+"/")
}

func (li *list) from() model.RowSet {
	if len(li.filters) == 0 {
		return li.scope
	}
	return model.Where{Of: li.scope, Cond: model.And(each(li.filters, (*filter).applied))}
}

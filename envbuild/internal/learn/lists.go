package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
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
	env           *model.Env
	scope, shown  []*model.Row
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
			t.scope = li.scope.Rows(t.env)
		}
		t.shown = keep(each(c.listed[li], func(e *entity) *model.Row { return l.row(e, epoch) }), func(row *model.Row) bool { return row != nil })
		t.offset, t.limit = li.query.Paging.Window(t.env)
		t.resumed = li.query.Paging.Cursor != "" && !model.IsEmpty(c.args.At(li.query.Paging.Cursor))
		if li.total != nil {
			if n, ok := model.Integer(li.total(c)); ok {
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
			li.query = &model.Query{Table: li.kind.table}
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
	li.scope = model.All{Table: li.kind.table}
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
			rows := from(r).Rows(t.env)
			missing := count(t.shown, func(row *model.Row) bool { return !slices.Contains(rows, row) })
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

// envelope returns the scalars of a response that are outside its lists, and its headers.
func (li *list) envelope(c *call) []leaf {
	found := keep(leavesOf("", c.body), func(a leaf) bool { return a.value.IsScalar() })
	if li.place != nil && li.place.keyedBy != "" {
		inList := strings.Join(append([]string{""}, li.place.pathFrom(li.endpoint.root)...), "/")
		found = keep(found, func(a leaf) bool { return !within(a.pointer, inList) })
	}
	for _, h := range dataHeaders(c) {
		found = append(found, leaf{"/header/" + h, jsontree.NewString(c.record.Response.Header(h))})
	}
	return found
}

func (li *list) inEnvelope(c *call, pointer string) *value {
	return first(li.envelope(c), func(a leaf) bool { return a.pointer == pointer }).value
}

func (l *learner) learnPaging(li *list) {
	ep, p := li.endpoint, &li.query.Paging
	if ep.write {
		return
	}
	p.FirstPage = 1
	for _, pointer := range keep(pointersOf(ep.ok), func(pointer string) bool { return !inPath(pointer) }) {
		sent := keep(valuesAt(ep.ok, pointer), func(v *value) bool { return !model.IsEmpty(v) })
		whole := len(sent) > 0 && every(sent, func(v *value) bool { _, ok := model.Integer(v); return ok && !isTime(v) })
		name := lastName(pointer)
		if _, inner, bracketed := strings.Cut(name, "["); bracketed && !pageNames.Has(name) && !limitNames.Has(name) {
			name = inner
		}
		switch {
		case whole && p.Limit == "" && limitNames.Has(name) && every(ep.ok, func(c *call) bool {
			n, given := model.Integer(c.args.At(pointer))
			return !given || n <= 0 || len(c.listed[li]) <= int(n)
		}):
			p.Limit = pointer
			p.ZeroIsEmpty = some(ep.ok, func(c *call) bool { return c.args.At(pointer).Text() == "0" && len(c.listed[li]) == 0 })
		case whole && pageNames.Has(name):
			p.Page = pointer
			p.FirstPage = int(weight(!some(sent, blank), 1))
		case whole && offsetNames.Has(name):
			p.Offset = pointer
		case whole && endNames.Has(name):
			p.End = pointer
		case len(sent) > 0 && !some(sent, isTime) && cursorWords.In(name) && (!whole || !idLike(name)) && every(ep.ok, func(c *call) bool {
			return model.IsEmpty(c.args.At(pointer)) || li.issuer(c, pointer) != nil
		}):
			p.Cursor = pointer
		}
	}
	li.findTotal()
	unlimited := keep(ep.ok, func(c *call) bool {
		return (p.Limit == "" || c.args.At(p.Limit) == nil) && (p.End == "" || c.args.At(p.End) == nil)
	})
	for _, c := range unlimited {
		shown := len(c.listed[li])
		if echo := first(li.envelope(c), func(a leaf) bool { return limitWords.Has(lastName(a.pointer)) }); echo.value != nil {
			n, _ := model.Integer(echo.value)
			p.DefaultLimit = int(max(n, 0))
		} else if shown >= 10 && shown%5 == 0 && every(unlimited, func(other *call) bool { return len(other.listed[li]) <= shown }) && li.isCut(c) {
			p.DefaultLimit = shown
		} else if page, paged := model.Integer(c.args.At(p.Page)); p.Page != "" && paged && some(unlimited, func(later *call) bool {
			next, _ := model.Integer(later.args.At(p.Page))
			return next > page && len(later.listed[li]) > 0
		}) {
			p.DefaultLimit = max(p.DefaultLimit, shown)
		}
	}
}

// isCut reports whether a call without a limit may have been given only a first page.
func (li *list) isCut(c *call) bool {
	shown := len(c.listed[li])
	if li.total != nil {
		total, _ := model.Integer(li.total(c))
		return int(total) > shown
	}
	return len(c.leaves) == len(c.request.Path) && some(li.endpoint.ok, func(other *call) bool {
		return len(other.listed[li]) > shown && other.epoch == c.epoch && every(other.leaves, func(a leaf) bool { return inPath(a.pointer) || a.pointer == li.query.Paging.Limit })
	})
}

// issuer returns the earlier call whose response held the cursor that a call sends.
func (li *list) issuer(c *call, pointer string) *call {
	token := c.args.At(pointer).Text()
	escaped := model.Call("query-escape", c.args.At(pointer)).Text()
	return last(keep(li.endpoint.ok, func(earlier *call) bool {
		if earlier.t >= c.t || len(earlier.listed[li]) == 0 {
			return false
		}
		return some(li.envelope(earlier), func(a leaf) bool {
			return a.value.Text() == token || strings.Contains(a.value.Text(), "="+escaped) || strings.Contains(a.value.Text(), "="+token)
		}) ||
			len(token) > 6 && scalars(last(li.place.itemsOf(earlier.body.Get(li.place.pathFrom(li.endpoint.root)...))))[token]
	}))
}

// findTotal looks for a number that says how many rows there are on all pages.
func (li *list) findTotal() {
	ep := li.endpoint
	if li.total != nil || len(ep.lists) > 1 {
		return
	}
	for _, a := range li.envelope(ep.ok[0]) {
		name := strings.ToLower(a.pointer)
		if !strings.Contains(name, "total") && !totalWords.In(a.pointer) || strings.Contains(lastName(name), "page") {
			continue
		}
		total := func(c *call) *value { return li.inEnvelope(c, a.pointer) }
		beyond := func(c *call) bool { n, _ := model.Integer(total(c)); return int(n) > len(c.listed[li]) }
		paged := func(c *call) bool {
			p := li.query.Paging
			return some(c.leaves, func(a leaf) bool {
				return slices.Contains([]string{p.Limit, p.Page, p.Offset, p.End, p.Cursor}, a.pointer)
			})
		}
		if some(ep.ok, beyond) && every(ep.ok, func(c *call) bool {
			n, ok := model.Integer(total(c))
			return !ok || int(n) >= len(c.listed[li]) && (!beyond(c) || paged(c) || len(c.listed[li]) >= 10)
		}) {
			li.total = total
			return
		}
	}
}

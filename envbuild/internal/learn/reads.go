package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// learnReads assembles the operation of each read.
func (l *learner) learnReads() {
	for _, ep := range keep(l.endpoints, func(ep *endpoint) bool { return !ep.write && ep.reason == "" }) {
		l.attempt(ep, "", func() {
			op := ep.newOperation()
			switch {
			case len(ep.ok) == 0:
				ep.reason = ep.whyNoCalls("no-init-recording")
			case ep.document != nil:
				op.View, op.Table = "document", ep.document.kind.table.Name
			case len(ep.lists) > 0:
				op.View, op.Table = "list", ep.lists[0].kind.table.Name
			case ep.item == nil:
				ep.reason = "body-unusable"
			case ep.itemBinder() == nil:
				ep.reason = "no-identity"
			default:
				op.View, op.Table = "item", ep.item.kind.table.Name
			}
			if ep.reason != "" {
				return
			}
			for _, li := range ep.lists {
				op.Queries = append(op.Queries, li.query)
				li.describe(op)
				l.doubtUnlisted(li, op)
			}
			l.respond(ep, op, ep.ok, nil, nil)
			l.acceptOptions(ep, op)
			ep.branches = []*branch{{endpoint: ep, calls: ep.ok, op: op}}
		})
	}
}

func (ep *endpoint) whyNoCalls(otherwise string) string {
	switch {
	case slices.Contains([]string{"HEAD", "OPTIONS", "TRACE"}, ep.tool.Method):
		return "method-replay"
	case len(ep.calls) == 0 && some(ep.tool.Statuses, func(status int) bool { return status/100 == 2 }):
		return "body-unusable"
	}
	return otherwise
}

// newOperation starts an operation with the endpoint's bindings, except those given.
func (ep *endpoint) newOperation(except ...*binder) *model.Operation {
	op := &model.Operation{When: ep.when, Writes: ep.write, Accepts: map[string]*model.Accept{}}
	if len(ep.ok) > 0 {
		op.Document = ep.ok[0].request.Document
	}
	for _, flag := range ep.flags {
		op.Accepts[flag] = &model.Accept{}
	}
	for _, b := range ep.binders {
		if b.pointer != "" && !b.optional {
			op.Accepts[b.pointer] = &model.Accept{}
		}
		if !slices.Contains(except, b) {
			op.Bindings = append(op.Bindings, &model.Binding{Name: b.name, Rows: b.rows(), Optional: b.many})
		}
	}
	return op
}

// describe accepts the list's arguments and says what each does.
func (li *list) describe(op *model.Operation) {
	accept := func(pointer, says string, only []*value) {
		if pointer != "" && op.Accepts[pointer] == nil {
			op.Accepts[pointer], li.endpoint.arguments[interp.ArgumentName(pointer)] = &model.Accept{Only: only}, says
		}
	}
	p := li.query.Paging
	accept(p.Limit, "the most rows to return", nil)
	accept(p.Page, "the page to return", nil)
	accept(p.Offset, "how many rows to skip", nil)
	accept(p.End, "the position to stop before", nil)
	accept(p.Cursor, "the cursor that the previous page gave", nil)
	if s := li.query.Sorting; s != nil {
		accept(s.Arg, "the order", nil)
		accept(s.Direction, "the direction of the order", nil)
	}
	for _, f := range li.filters {
		accept(f.pointer, f.says, f.only)
	}
}

// acceptOptions accepts the remaining arguments of a read with the values that were recorded, here or on a read of the same kind.
func (l *learner) acceptOptions(ep *endpoint, op *model.Operation) {
	for _, pointer := range ep.projections {
		op.Accepts[pointer], ep.arguments[interp.ArgumentName(pointer)] = &model.Accept{}, "the members to return"
	}
	for _, pointer := range unique(append(pointersOf(ep.ok), each(ep.modes, func(m mode) string { return m.pointer })...)) {
		if accepts(op, pointer) {
			continue
		}
		only := valuesAt(ep.ok, pointer)
		if some(only, isSecret) {
			op.Accepts[pointer] = &model.Accept{}
			continue
		}
		for _, m := range keep(ep.modes, func(m mode) bool { return m.pointer == pointer }) {
			only = append(only, valuesAt(m.site.endpoint().ok, pointer)...)
			ep.arguments[interp.ArgumentName(pointer)] = "changes which members are shown"
		}
		for _, v := range slices.Clone(only) {
			only = append(only, interp.List(v)...)
			if opposite := oppositeOf(v); opposite != nil && ep.arguments[interp.ArgumentName(pointer)] != "" {
				only = append(only, opposite)
			}
		}
		op.Accepts[pointer] = &model.Accept{Only: distinct(only)}
	}
}

// doubtUnlisted declines a list under a parent that the recording never listed it for, if other parents' lists had rows.
func (l *learner) doubtUnlisted(li *list, op *model.Operation) {
	parent := li.parent()
	if parent == nil || some(l.lists(), func(other *list) bool {
		return other.kind == li.kind && other.parent() == nil && !other.endpoint.write
	}) {
		return
	}
	asked := groupBy(li.endpoint.ok, func(c *call) *entity { return c.found(parent) })
	if count(asked, func(calls []*call) bool { return len(calls[0].listed[li]) > 0 }) <= len(asked)/2 {
		return
	}
	listed := map[*entity]bool{}
	for _, other := range keep(l.lists(), func(other *list) bool { return other.kind == li.kind && other.parent() != nil }) {
		for _, c := range other.endpoint.ok {
			listed[c.found(other.parent())] = true
		}
	}
	ancestors := keep(l.routesFrom(parent.kind), route.upward)
	var flag *column
	for _, e := range parent.kind.entities {
		env := &interp.Env{Schema: l.schema, World: l.worlds[0], Bound: map[string]*interp.Row{parent.name: l.row(e, 0)}}
		if e.born != nil || listed[e] || len(env.Rows(li.scope)) > 0 || parent.kind.shows(li.kind, e) ||
			some(ancestors, func(r route) bool { return some(r.reach(e, 0), func(above *entity) bool { return listed[above] }) }) {
			continue
		}
		if flag == nil {
			flag = parent.kind.addColumn("_unlisted_" + li.kind.table.Name)
			flag.history = map[*entity][]observation{}
			op.Checks = append(op.Checks, &model.Check{Fails: model.One{Of: model.Bound(parent.name), Value: model.Col(flag.Name)},
				Reason: "unrecorded-request", Message: "the recording never listed this for that " + parent.kind.table.Name})
		}
		flag.history[e] = []observation{{0, jsontree.NewBool(true)}}
	}
}

// shows reports whether an entity's own members list its children of a kind, or count them as none.
func (k *kind) shows(children *kind, e *entity) bool {
	return some(k.columns, func(col *column) bool {
		lists := col.target != nil && col.target.kind == children && col.Ref.Many
		return len(col.series[e]) > 0 && (lists ||
			col.at(e, 0).Text() == "0" && some(col.reads, func(read *column) bool { return read.kind == children }))
	})
}

// accepts reports whether an operation already accepts an argument, or an object that holds it.
func accepts(op *model.Operation, pointer string) bool {
	for ; pointer != ""; pointer = pointer[:lastSlash(pointer)] {
		if op.Accepts[pointer] != nil {
			return true
		}
	}
	return false
}

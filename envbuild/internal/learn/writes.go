package learn

import (
	"maps"
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// branch is the calls of an endpoint that do one thing, such as the creating half of an upsert, and their operation.
type branch struct {
	endpoint *endpoint
	calls    []*call
	op       *model.Operation

	kind     *kind         // what it makes, changes or removes
	main     *model.Effect // what does that
	setters  []*setter     // the arguments that main stores
	used     []string      // every argument that some rule reads
	needs    []string      // the arguments that main has no default for
	covered  map[change]bool
	replaces bool // a member that is left out is reset
}

// change is a column of an entity that a call changed.
type change struct {
	call   *call
	entity *entity
	column *column
}

// learnWrites explains what each write made, changed and removed.
func (l *learner) learnWrites() {
	var branches []*branch
	for _, ep := range keep(l.endpoints, func(ep *endpoint) bool { return ep.write }) {
		l.attempt(ep, "", func() {
			if len(ep.ok) == 0 {
				ep.reason = ep.whyNoCalls("no-call")
				return
			}
			l.divide(ep)
			for _, b := range ep.branches {
				l.learnEffects(b)
			}
			branches = append(branches, ep.branches...)
		})
	}
	for _, b := range branches {
		l.attempt(b.endpoint, "", func() {
			b.generalise(branches)
			b.makeWhenNamed()
		})
	}
	for _, b := range branches {
		l.attempt(b.endpoint, "", func() {
			b.acceptArguments()
			var own model.RowSet
			if b.kind != nil {
				own = model.Bound(ownRows)
			}
			for _, li := range keep(b.endpoint.lists, func(li *list) bool { return li.query != nil }) {
				b.op.Queries = append(b.op.Queries, li.query)
			}
			l.respond(b.endpoint, b.op, b.calls, own, b.kind)
		})
	}
}

// divide separates the calls that made their subject from those that found it there.
func (l *learner) divide(ep *endpoint) {
	makes := func(c *call) bool {
		made := c.made()
		return len(made) > 0 && (c.item == nil && (some(ep.nouns, func(noun string) bool { return made[0].kind.affinity(noun) > 0.3 }) ||
			createVerbs.In(ep.verb) || ep.subject() == nil || every(ep.ok, func(c *call) bool { return len(l.changesOf(c)) == 0 })) ||
			c.item == made[0])
	}
	creating, others := keep(ep.ok, makes), keep(ep.ok, func(c *call) bool { return !makes(c) })
	if len(creating) == 0 {
		ep.branches = []*branch{{endpoint: ep, calls: others, op: ep.newOperation()}}
		return
	}
	ep.bindExisting(others)
	named := keep(ep.binders, func(b *binder) bool {
		return some(creating, func(c *call) bool { return c.found(b) != nil && c.found(b).born == c })
	})
	create := &branch{endpoint: ep, calls: creating, op: ep.newOperation(named...), kind: creating[0].made()[0].kind}
	create.op.View = "create"
	ep.branches = []*branch{create}
	target := first(named, func(b *binder) bool { return b.kind == create.kind && !b.many })
	if others = keep(others, func(c *call) bool { return c.found(target) != nil }); len(others) > 0 {
		update := &branch{endpoint: ep, calls: others, op: ep.newOperation()}
		update.op.When = model.And{orTrue(ep.when), model.Resolves(update.op.Bindings)}
		ep.branches = []*branch{update, create}
	}
}

// bindExisting recognises a create that, sent a name which is taken, answers with the entity that has it.
func (ep *endpoint) bindExisting(repeats []*call) {
	if len(repeats) == 0 || repeats[0].item == nil || ep.itemBinder() != nil {
		return
	}
	c, k := repeats[0], repeats[0].item.kind
	b := &binder{kind: k}
	for _, a := range c.leaves {
		col := first(k.stored(), func(col *column) bool {
			return col.affinity(lastName(a.pointer)) > 0.8 && a.value.IsScalar() && col.at(c.item, c.before()).Text() == a.value.Text()
		})
		if col != nil && col.target != nil {
			b.alike = append(b.alike, model.Compare{Op: model.Equal, Left: model.Col(col.Name), Right: model.Arg(a.pointer)})
		} else if col != nil && b.column == nil && identifying(col.label()) {
			b.column, b.pointer = col, a.pointer
		}
	}
	if b.column != nil {
		b.optional = true
		ep.addBinder(b, func(c *call) *entity { return c.item })
	}
}

func orTrue(cond expr) expr {
	if cond == nil {
		return model.And{}
	}
	return cond
}

func (l *learner) learnEffects(b *branch) {
	ep, op := b.endpoint, b.op
	b.covered = map[change]bool{}
	subject := ep.subject()
	var removal []*model.Effect
	switch {
	case op.View == "create":
		l.learnSideInserts(b, true)
		b.main = l.learnInsert(b, b.calls, b.kind, (*call).made)
		if b.main == nil {
			ep.reason = "unexplained-change"
			return
		}
		b.main.As = ownRows
		op.Effects = append(op.Effects, b.main)
	case some(b.calls, func(c *call) bool { return len(c.killed) > 0 }):
		op.View, b.kind = "delete", first(b.calls, func(c *call) bool { return len(c.killed) > 0 }).killed[0].kind
		b.main = &model.Effect{Action: model.Delete, Table: b.kind.table.Name, As: ownRows}
		if ep.selects() {
			b.main.Rows = ep.lists[0].query.From
			ep.lists[0].describe(op)
		} else {
			b.main.Rows = subject.selected()
		}
		removal = append(removal, b.main)
	case subject != nil:
		op.View, b.kind = "update", subject.kind
		if b.kind.table.Tool != "" {
			op.View = "document-write"
		}
		own := reach{selection{rows: subject.selected(), kind: b.kind}, func(c *call) []*entity { return c.bound[subject] }}
		b.main = l.learnUpdate(b, own, true)
		b.main.As = ownRows
		op.Effects = append(op.Effects, b.main)
	default:
		op.View = "update"
	}
	l.learnSideInserts(b, false)
	for _, r := range l.reaches(b) {
		if effect := l.learnUpdate(b, r, false); len(effect.Set) > 0 {
			op.Effects = append(op.Effects, effect)
		}
	}
	op.Effects = append(op.Effects, removal...)
	if b.kind != nil {
		op.Table = b.kind.table.Name
	}
	for _, c := range b.calls {
		for _, ch := range l.changesOf(c) {
			if !b.covered[ch] {
				ep.unexplained = append(ep.unexplained, ch.column.kind.table.Name+"."+ch.column.Name)
			}
		}
	}
}

// selected returns all the rows that a binder names, once the operation has bound them.
func (b *binder) selected() model.RowSet {
	if b.many {
		return b.rows()
	}
	return model.Bound(b.name)
}

// changesOf returns the changes that a call must explain: not those that formulas and references bring about by themselves.
func (l *learner) changesOf(c *call) []change {
	var changes []change
	changed := slices.SortedFunc(maps.Keys(c.changed), func(a, b *entity) int { return a.n - b.n })
	for _, k := range l.kinds {
		for _, e := range keep(changed, func(e *entity) bool { return e.kind == k && e.aliveIn(c.epoch) && e.born != c }) {
			for _, col := range c.changed[e] {
				follows := col.target != nil && some(route{{col, false}}.reach(e, c.epoch-1), func(to *entity) bool {
					return slices.Contains(to.deaths, c) || slices.Contains(c.changed[to], col.target)
				})
				below := col == k.key && !slices.Contains(c.touches(), e)
				if col.Formula == nil && !col.noisy && !follows && !below {
					changes = append(changes, change{c, e, col})
				}
			}
		}
	}
	return changes
}

// writeSources returns what a write's rules may read: its arguments, and the rows that they name.
func (l *learner) writeSources(b *branch, calls []*call) []source {
	sources := argumentSources(calls)
	for i, src := range sources {
		sent := valuesAt(calls, src.pointer)
		sources[i].names = b.endpoint.binds(src.pointer)
		sources[i].common = every(sent, func(v *value) bool {
			return v.Kind() == jsontree.Bool ||
				v.Kind() == jsontree.String && b.kind != nil && !identifying(src.name) && (statusWords.In(src.name) ||
					some(b.kind.columns, func(col *column) bool {
						return len(col.options()) > 0 && len(col.holding(v.Text())) > 1 && col.affinity(src.name) > 0.3
					}))
		})
	}
	for _, binder := range b.endpoint.binders {
		if some(b.op.Bindings, func(bound *model.Binding) bool { return bound.Name == binder.name }) && !binder.many {
			sources = append(sources, columnSources(binder.kind.data(), model.Bound(binder.name), 0.2)...)
		}
	}
	return sources
}

// adds reports whether the route suggests adding to a list rather than replacing it.
func (ep *endpoint) adds(col *column) bool {
	return createVerbs.In(ep.verb) || attachVerbs.In(ep.verb) || ep.tool.Method == http.MethodPost && col.affinity(ep.verb) > 0.6
}

// finish gives a list that a rule has built the order and the empty form that the column's lists have.
func (col *column) finish(x expr) expr {
	if !col.is(jsontree.Array) {
		return x
	}
	lists := distinct(keep(col.values(), func(v *value) bool { return v.Len() > 1 }))
	sorted := model.SortItems{Of: x, By: col.itemKey()}
	if len(lists) > 2 && every(lists, func(v *value) bool {
		return jsontree.Equal(v, interp.Constant(model.SortItems{Of: model.Const{Value: v}, By: sorted.By}))
	}) {
		x = sorted
	}
	if empties := distinct(keep(col.values(), interp.IsEmpty)); len(empties) == 1 {
		x = model.WhenEmpty{Of: x, Is: empties[0]}
	}
	return x
}

func (b *branch) note(s *synth, main bool) {
	for _, used := range s.used {
		b.used = append(b.used, used.pointer)
	}
	if s.direct != nil && main {
		b.setters = append(b.setters, s.direct)
	}
	if s.guessed {
		b.endpoint.unexplained = append(b.endpoint.unexplained, s.column.kind.table.Name+"."+s.column.Name)
	}
}

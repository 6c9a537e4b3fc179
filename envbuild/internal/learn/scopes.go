package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// placement is an entity that a call showed or made under a parent that its arguments name.
type placement struct {
	call          *call
	child, parent *entity
}

// findScopes adds the relations that only the routes reveal: entities that do not say which parent they were listed under.
func (l *learner) findScopes() {
	for _, li := range l.lists() {
		l.attempt(li.endpoint, "", func() {
			li.observeParent()
		})
	}
	var unexplained, everything []placement
	for _, ep := range l.endpoints {
		var all []placement
		for _, c := range ep.ok {
			for _, child := range unique(slices.Concat(c.shown(), c.made())) {
				if parent := c.found(ep.parentOf(c, child)); parent != nil {
					all = append(all, placement{c, child, parent})
				}
			}
		}
		everything = append(everything, all...)
		for _, placed := range groupBy(all, placement.kinds) {
			if !l.explained(placed) {
				unexplained = append(unexplained, placed...)
			}
		}
	}
	for _, placed := range groupBy(unexplained, placement.kinds) {
		if l.explained(placed) {
			continue
		}
		if whole := keep(everything, func(p placement) bool { return p.kinds() == placed[0].kinds() }); l.belongToOneParent(whole) {
			l.addParentColumn(whole)
		} else if l.belongToOneParent(placed) {
			l.addParentColumn(placed)
		}
	}
	for _, k := range l.kinds {
		for _, col := range k.stored() {
			l.addOwnerColumn(col)
		}
	}
	for _, ep := range l.endpoints {
		l.relink(ep)
	}
}

func (p placement) kinds() [2]*kind { return [2]*kind{p.child.kind, p.parent.kind} }

// made returns the entities that the call was meant to make, as opposed to those that came along.
func (c *call) made() []*entity {
	if len(c.born) == 0 {
		return nil
	}
	if slices.Contains(c.born, c.item) {
		return []*entity{c.item}
	}
	main := best(c.born, -1, func(e *entity) float64 { return e.kind.affinity(c.endpoint.noun()) })
	return keep(c.born, func(e *entity) bool { return e.kind == main.kind })
}

// parentOf returns the innermost binder that names something other than the entity itself.
func (ep *endpoint) parentOf(c *call, child *entity) *binder {
	others := keep(ep.binders, func(b *binder) bool { return !b.many && c.found(b) != child })
	if b := last(keep(others, func(b *binder) bool { return inPath(b.pointer) })); b != nil {
		return b
	}
	return last(others)
}

func (l *learner) explained(placed []placement) bool {
	return some(l.routesBetween(placed[0].parent.kind, placed[0].child.kind), func(r route) bool {
		along := count(placed, func(p placement) bool { return p.along(r) })
		return along == len(placed) || 5*along >= 4*len(placed) && (len(r) == 1 || r.reversed().upward())
	})
}

// along reports whether a route from the parent reaches the child.
func (p placement) along(r route) bool {
	if back := r.reversed(); back.upward() {
		return slices.Contains(back.reach(p.child, p.call.epoch), p.parent)
	}
	return slices.Contains(r.reach(p.parent, p.call.epoch), p.child)
}

// belongToOneParent tells children from members, which may be under several parents and are not made there.
func (l *learner) belongToOneParent(placed []placement) bool {
	for _, same := range groupBy(placed, func(p placement) *entity { return p.child }) {
		if some(same, func(p placement) bool { return p.parent != same[0].parent && p.call.epoch == same[0].call.epoch }) {
			return false
		}
	}
	madeThere := some(placed, func(p placement) bool { return p.child.born == p.call })
	standsAlone := some(placed[0].child.kind.sites, func(s *site) bool {
		return !s.top || s.endpoint().item == s && len(s.endpoint().binders) <= 1 || len(s.endpoint().binders) == 0
	})
	return madeThere || !standsAlone
}

func (l *learner) addParentColumn(placed []placement) *column {
	parent := placed[0].parent.kind
	col := placed[0].child.kind.addColumn("_" + parent.table.Name)
	col.refer(parent.key, false)
	for _, p := range placed {
		col.observe(p.child, p.call.epoch, parent.key.at(p.parent, p.call.epoch))
	}
	return col
}

// addOwnerColumn completes a hidden parent from the lists that parents embed, or adds one for entities seen only there.
func (l *learner) addOwnerColumn(list *column) {
	if list.target == nil || !list.Ref.Many || list.target.kind == list.kind {
		return
	}
	var placed []placement
	for _, parent := range list.kind.entities {
		for _, o := range list.series[parent] {
			for _, child := range (route{{list, false}}).reach(parent, o.epoch) {
				placed = append(placed, placement{&call{epoch: o.epoch}, child, parent})
			}
		}
	}
	if len(placed) == 0 || some(groupBy(placed, func(p placement) *entity { return p.child }), func(same []placement) bool {
		return some(same, func(p placement) bool { return p.parent != same[0].parent })
	}) {
		return
	}
	children := list.target.kind
	col := first(children.columns, func(col *column) bool { return col.target != nil && col.target.kind == list.kind && !col.Ref.Many })
	switch {
	case col == nil && some(placed, func(p placement) bool {
		born := p.child.born
		return born != nil && (born == p.parent.born || some(born.endpoint.binders, func(b *binder) bool { return born.found(b) == p.parent }))
	}):
		l.addParentColumn(placed)
	case col != nil && col.member == nil:
		for _, p := range placed {
			if len(col.series[p.child]) == 0 {
				col.observe(p.child, p.call.epoch, list.kind.key.at(p.parent, p.call.epoch))
			}
		}
	}
}

// relink uses the new relations: to look an entity up within its parent, and to find one that only its parent names.
func (l *learner) relink(ep *endpoint) {
	for i, b := range ep.binders {
		if b.link == nil && b.pointer != "" {
			linked := l.linked(b, keep(ep.binders[:i], func(b *binder) bool { return !b.many }), ep.ok)
			b.parent, b.link = linked.parent, linked.link
		}
		for _, c := range ep.calls {
			if b.link != nil && b.pointer != "" {
				c.bound[b], _ = b.locate(c)
			}
		}
	}
	shown := keep(ep.ok, func(c *call) bool { return c.item != nil && c.item.born != c })
	if len(shown) == 0 || ep.itemBinder() != nil || some(ep.ok, func(c *call) bool { return len(c.born) > 0 }) {
		return
	}
	k, itemOf := ep.item.kind, func(c *call) *entity { return c.item }
	if parent := ep.parentOf(shown[0], shown[0].item); parent != nil {
		r := first(l.routesBetween(parent.kind, k), func(r route) bool {
			return every(shown, func(c *call) bool {
				return c.found(parent) != nil && slices.Equal(r.reach(c.found(parent), c.epoch), []*entity{c.item})
			})
		})
		if r != nil {
			ep.addBinder(&binder{kind: k, parent: parent, link: r}, itemOf)
		}
	} else if every(shown, func(c *call) bool {
		return c.item == shown[0].item && (ep.write || jsontree.Equal(c.args, shown[0].args))
	}) {
		ep.addBinder(&binder{kind: k, column: k.key, always: k.key.at(shown[0].item, 0)}, itemOf)
	}
}

// addMembership records a list's members outright where no relation or filter explains them: in a list on its parent,
// or as a flag on each entity if it has none. Writes then learn to change that column like any other.
func (l *learner) addMembership(list *list, complete []*trial) {
	k, parent := list.kind, list.parent()
	if parent != nil {
		col := parent.kind.addColumn("_" + list.endpoint.noun())
		col.refer(k.key, true)
		col.Ref.OnDelete, col.Ref.Cleared, list.membership = model.Clear, jsontree.NewArray(), col
		for _, t := range complete {
			keys := each(t.call.listed[list], func(e *entity) *value { return k.key.at(e, t.call.epoch) })
			col.observe(t.call.found(parent), t.call.epoch, jsontree.NewArray(keys...))
		}
		return
	}
	list.membership = k.addColumn("_in_" + list.endpoint.noun())
	list.membership.Default = jsontree.NewBool(2*len(complete[0].shown) >= len(complete[0].scope))
	for _, t := range complete {
		for _, e := range keep(k.entities, func(e *entity) bool { return e.aliveIn(t.call.epoch) }) {
			list.membership.observe(e, t.call.epoch, jsontree.NewBool(slices.Contains(t.call.listed[list], e)))
		}
	}
}

// observeParent takes a list for a view of a list that its parent holds, if the two never disagree.
func (li *list) observeParent() {
	parent := li.parent()
	if parent == nil || li.place == nil {
		return
	}
	whole := keep(li.endpoint.ok, func(c *call) bool {
		return c.found(parent) != nil && (li.endpoint.write || every(c.leaves, func(a leaf) bool { return li.endpoint.binds(a.pointer) }))
	})
	for _, col := range keep(parent.kind.stored(), func(col *column) bool {
		return col.target != nil && col.target.kind == li.kind && col.Ref.Many
	}) {
		keys := func(c *call) []*value {
			return each(c.listed[li], func(e *entity) *value { return col.target.at(e, c.epoch) })
		}
		agrees := func(c *call) bool {
			held := interp.Items(col.at(c.found(parent), c.epoch))
			return len(held) == len(keys(c)) && len(without(held, keys(c))) == 0
		}
		simultaneous := func(c *call) bool {
			return some(col.series[c.found(parent)], func(o observation) bool { return o.epoch == c.epoch })
		}
		if some(whole, func(c *call) bool { return agrees(c) && len(keys(c)) > 0 }) && every(keep(whole, simultaneous), agrees) {
			for _, c := range whole {
				col.observe(c.found(parent), c.epoch,
					interp.Constant(model.WhenEmpty{Of: model.Const{Value: jsontree.NewArray(keys(c)...)}, Is: col.member.none}))
			}
		}
	}
}

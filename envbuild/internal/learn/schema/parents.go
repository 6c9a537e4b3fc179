package schema

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// placement is an entity that a call showed or made under a parent that its arguments name.
type placement struct {
	child, parent *Entity
	epoch         int
	made          bool
}

func (p placement) tables() [2]*Table { return [2]*Table{p.child.Table, p.parent.Table} }

// findParents adds the relations that only the routes reveal:
// entities that do not say which parent they were listed under.
func (l *learner) findParents() {
	for _, li := range l.Lists {
		li.observeParent()
	}
	var unexplained, everything []placement
	for _, ep := range l.Endpoints {
		l.run.StopIfCancelled()
		all := seq.FlatMap(ep.OK, (*Call).placements)
		everything = append(everything, all...)
		unexplained = append(unexplained,
			slices.Concat(seq.Drop(seq.GroupBy(all, placement.tables), l.explained)...)...)
	}
	for _, placed := range seq.GroupBy(unexplained, placement.tables) {
		whole := seq.Keep(everything, func(p placement) bool { return p.tables() == placed[0].tables() })
		switch {
		case l.explained(placed):
		case belongToOneParent(whole):
			addParentColumn(whole)
		case belongToOneParent(placed):
			addParentColumn(placed)
		}
	}
	for _, col := range seq.FlatMap(l.Tables, (*Table).Stored) {
		addOwnerColumn(col)
	}
	for _, ep := range l.Endpoints {
		l.relink(ep)
		l.bindShown(ep)
		l.unbindFilters(ep)
		ep.bindExisting()
	}
}

func (c *Call) placements() (all []placement) {
	for _, child := range seq.Unique(slices.Concat(c.Shown(), c.Made())) {
		if parent := c.Found(c.parentOf(child)); parent != nil {
			all = append(all, placement{child, parent, c.Epoch, child.Born == c})
		}
	}
	return all
}

// parentOf returns the innermost binding that names something other than the entity itself.
func (c *Call) parentOf(child *Entity) *Binding {
	others := seq.Keep(c.Endpoint.Bindings, func(b *Binding) bool { return !b.Many && c.Found(b) != child })
	return cmp.Or(seq.Last(seq.Keep(others, (*Binding).InPath)), seq.Last(others))
}

func (l *learner) explained(placed []placement) bool {
	placed = seq.Thin(placed, 200)
	return seq.Some(l.RoutesBetween(placed[0].parent.Table, placed[0].child.Table), func(r Route) bool {
		along := seq.Count(placed, func(p placement) bool { return p.along(r) })
		return along == len(placed) || 5*along >= 4*len(placed) && (len(r) == 1 || r.Reversed().Upward())
	})
}

// along reports whether a route from the parent reaches the child.
func (p placement) along(r Route) bool {
	if back := r.Reversed(); back.Upward() {
		return slices.Contains(back.Reach(p.child, p.epoch), p.parent)
	}
	return slices.Contains(r.Reach(p.parent, p.epoch), p.child)
}

func byChild(placed []placement) [][]placement {
	return seq.GroupBy(placed, func(p placement) *Entity { return p.child })
}

// belongToOneParent tells children from members, which may be under several parents and are not made there.
func belongToOneParent(placed []placement) bool {
	shared := seq.Some(byChild(placed), func(same []placement) bool {
		return seq.Some(same, func(p placement) bool { return p.parent != same[0].parent && p.epoch == same[0].epoch })
	})
	standsAlone := seq.Some(placed[0].child.Table.Sites, func(s *Site) bool {
		return !s.Top || len(s.Endpoint.Bindings) <= seq.OneIf(s.Endpoint.Item == s)
	})
	return !shared && (!standsAlone || seq.Some(placed, func(p placement) bool { return p.made }))
}

func addParentColumn(placed []placement) {
	parent := placed[0].parent.Table
	col := placed[0].child.Table.addColumn("_" + parent.Name)
	col.refer(parent.Key, false)
	for _, p := range placed {
		col.observe(p.child, p.epoch, parent.Key.At(p.parent, p.epoch))
	}
}

// addOwnerColumn completes a hidden parent from the lists that parents embed, or adds one for entities seen only there.
func addOwnerColumn(list *Column) {
	if !list.RefersToMany() || list.Target.Table == list.Table {
		return
	}
	var placed []placement
	for _, parent := range list.Table.Entities {
		for _, o := range list.Series[parent] {
			for _, child := range list.Targets(parent, o.Epoch) {
				placed = append(placed, placement{child: child, parent: parent, epoch: o.Epoch})
			}
		}
	}
	if seq.Some(byChild(placed), func(same []placement) bool {
		return seq.Some(same, func(p placement) bool { return p.parent != same[0].parent })
	}) {
		return
	}
	madeThere := func(p placement) bool {
		born := p.child.Born
		return born != nil && (born == p.parent.Born ||
			seq.Some(born.Endpoint.Bindings, func(b *Binding) bool { return born.Found(b) == p.parent }))
	}
	switch col := seq.First(list.Target.Table.Columns,
		func(col *Column) bool { return col.RefersToOne() && col.Target.Table == list.Table }); {
	case col == nil && seq.Some(placed, madeThere):
		addParentColumn(placed)
	case col != nil && col.Member == nil:
		for _, p := range placed {
			if len(col.Series[p.child]) == 0 {
				col.observe(p.child, p.epoch, list.Table.Key.At(p.parent, p.epoch))
			}
		}
	}
}

// relink uses the new relations to look an entity up within its parent.
func (l *learner) relink(ep *Endpoint) {
	for i, b := range ep.Bindings {
		if b.Link == nil && b.Pointer != "" {
			linked := l.linked(b, seq.Drop(ep.Bindings[:i], func(b *Binding) bool { return b.Many }), ep.OK)
			b.Parent, b.Link = linked.Parent, linked.Link
		}
		if b.Link != nil && b.Pointer != "" {
			ep.locateAll(b)
		}
	}
}

// bindShown finds an entity that no argument names: only its parent does, or it is always the same.
func (l *learner) bindShown(ep *Endpoint) {
	shown := seq.Keep(ep.OK, func(c *Call) bool { return c.Item != nil })
	if len(shown) == 0 || ep.ItemBinding() != nil || seq.Some(ep.OK, func(c *Call) bool { return len(c.Born) > 0 }) {
		return
	}
	t, first, itemOf := ep.Item.Table, shown[0], func(c *Call) *Entity { return c.Item }
	if parent := first.parentOf(first.Item); parent != nil {
		r := seq.First(l.RoutesBetween(parent.Table, t), func(r Route) bool {
			return seq.Every(shown, func(c *Call) bool {
				return c.Found(parent) != nil && slices.Equal(r.Reach(c.Found(parent), c.Epoch), []*Entity{c.Item})
			})
		})
		if r != nil {
			ep.addBinding(&Binding{Table: t, Parent: parent, Link: r}, itemOf)
		}
	} else if seq.Every(shown, func(c *Call) bool {
		return c.Item == first.Item && (ep.Write || jsontree.Equal(c.Args, first.Args))
	}) {
		ep.addBinding(&Binding{Table: t, Column: t.Key, always: t.Key.At(first.Item, 0)}, itemOf)
	}
}

// unbindFilters leaves to the filters an argument that names a row from which no relation leads to the list's rows.
func (l *learner) unbindFilters(ep *Endpoint) {
	for _, li := range ep.Lists {
		parent := li.Parent()
		if parent == nil || parent.InPath() || seq.Some(l.RoutesBetween(parent.Table, li.Table), func(r Route) bool {
			return seq.Every(ep.OK, func(c *Call) bool {
				reached := func(e *Entity) bool {
					return c.Found(parent) != nil &&
						placement{child: e, parent: c.Found(parent), epoch: c.Epoch}.along(r)
				}
				return 2*seq.Count(c.Listed[li], reached) >= len(c.Listed[li]) || len(ep.OK) >= 4 && c.Epoch > 0
			})
		}) {
			continue
		}
		ep.setBindings(seq.Drop(ep.Bindings, func(b *Binding) bool { return b == parent }))
	}
}

// observeParent takes a list for a view of a list that its parent holds, if the two never disagree.
func (li *List) observeParent() {
	parent, ep := li.Parent(), li.Endpoint
	if parent == nil || li.Place == nil {
		return
	}
	whole := seq.Keep(ep.OK, func(c *Call) bool {
		return c.Found(parent) != nil &&
			(ep.Write || seq.Every(c.Leaves, func(a data.Leaf) bool { return ep.Binds(a.Pointer) }))
	})
	for _, col := range seq.Keep(parent.Table.Stored(),
		func(col *Column) bool { return col.RefersToMany() && col.Target.Table == li.Table }) {
		agrees := func(c *Call) bool {
			return data.SameItems(jsontree.NewArray(interp.Items(col.At(c.Found(parent), c.Epoch))...),
				li.keysIn(c, col.Target))
		}
		simultaneous := seq.Keep(whole, func(c *Call) bool { return col.SeenIn(c.Found(parent), c.Epoch) })
		if !seq.Some(whole, func(c *Call) bool { return len(c.Listed[li]) > 0 && agrees(c) }) ||
			!seq.Every(simultaneous, agrees) {
			continue
		}
		for _, c := range whole {
			keys := li.keysIn(c, col.Target)
			if keys.Len() == 0 {
				keys = col.Member.None
			}
			col.observe(c.Found(parent), c.Epoch, keys)
		}
	}
}

// keysIn returns one column of the entities that a call listed.
func (li *List) keysIn(c *Call, key *Column) *data.Value {
	return jsontree.NewArray(seq.Keep(seq.Map(c.Listed[li], func(e *Entity) *data.Value { return key.At(e, c.Epoch) }),
		data.Present)...)
}

// Membership asks for a list's members to be recorded outright, because no relation or filter explains them.
type Membership struct {
	List    int   // its position in Schema.Lists
	Calls   []int // the positions of the calls that show it whole
	Usually bool  // most rows are in it
}

// addMembership records a list's members in a list on its parent, or as a flag on each entity if it has none.
// Writes then learn to change that column like any other.
func (l *learner) addMembership(m Membership) {
	li := l.Lists[m.List]
	t, parent, whole := li.Table, li.Parent(), seq.Map(m.Calls, func(i int) *Call { return l.Calls[i] })
	if parent != nil {
		col := parent.Table.addColumn("_" + li.Endpoint.Noun())
		col.refer(t.Key, true)
		col.Ref.OnDelete, col.Ref.Cleared, li.Membership = model.Clear, jsontree.NewArray(), col
		for _, c := range seq.Keep(whole, func(c *Call) bool { return c.Found(parent) != nil }) {
			col.observe(c.Found(parent), c.Epoch, li.keysIn(c, t.Key))
		}
		return
	}
	li.Membership = t.addColumn("_in_" + li.Endpoint.Noun())
	li.Membership.Default = jsontree.NewBool(m.Usually)
	for _, c := range whole {
		for _, e := range seq.Keep(t.Entities, func(e *Entity) bool { return e.AliveIn(c.Epoch) }) {
			li.Membership.observe(e, c.Epoch, jsontree.NewBool(slices.Contains(c.Listed[li], e)))
		}
	}
}

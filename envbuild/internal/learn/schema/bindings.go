package schema

import (
	"slices"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Binding says how a call names an entity: by an argument that equals one of its columns, within a parent if need be.
type Binding struct {
	Name     string
	Table    *Table
	Pointer  string  // empty if the entity is always the same, or follows from the parent alone
	Column   *Column // what the argument is compared with
	Many     bool    // the argument lists several
	Item     string  // if it lists objects: the member of each that names one
	Optional bool    // a create goes on without the argument
	Parent   *Binding
	Link     Route // from the entity to its parent; with no Pointer, from the parent to the entity

	other  *Column     // what else the argument may be compared with, as where a path takes an id or a slug
	always *data.Value // with no Pointer or Parent: the key of the entity
	alike  []sameAs    // what else the entity must have as sent
}

// sameAs is a column that must equal an argument.
type sameAs struct {
	*Column
	pointer string
}

// Pointers returns the arguments that must be sent to name the entity.
func (b *Binding) Pointers() []string {
	if b.Pointer == "" || b.Optional {
		return nil
	}
	return append(seq.Map(b.alike, func(a sameAs) string { return a.pointer }), b.Pointer)
}

// InPath reports whether the binding's argument travels in the path.
func (b *Binding) InPath() bool { return data.InPath(b.Pointer) }

// Rows returns the entities that a call names.
func (b *Binding) Rows() model.RowSet {
	var named model.Expr = model.Arg(b.Pointer)
	switch {
	case b.Pointer == "" && b.Parent != nil:
		return model.Chain{First: model.Bound(b.Parent.Name), Then: b.Link.Rows()}
	case b.Pointer == "":
		named = model.Const{Value: b.always}
	case b.Item != "":
		named = model.Pluck{Of: named, Value: b.Item}
	case b.Many:
		named = model.Apply{Func: "list", Of: named}
	}
	var rows model.RowSet = b.Column.Find(named)
	if b.other != nil {
		rows = model.Either{rows, b.other.Find(named)}
	}
	if b.alike != nil {
		rows = model.Where{Of: rows, Cond: model.And(seq.Map(b.alike, func(a sameAs) model.Expr {
			return model.Compare{Op: model.Equal, Left: a.Expr(), Right: model.Arg(a.pointer)}
		}))}
	}
	if b.Link != nil {
		key := b.Parent.Table.Key.Expr()
		rows = model.Where{Of: rows, Cond: model.Compare{
			Op: model.Equal, Left: model.Each{Of: b.Link.Rows(), Value: key},
			Right: model.One{Of: model.Bound(b.Parent.Name), Value: key},
		}}
	}
	return rows
}

// Selected returns all the rows that a binding names, once the operation has bound them.
func (b *Binding) Selected() model.RowSet {
	if b.Many {
		return b.Rows()
	}
	return model.Bound(b.Name)
}

// Found returns the entity that a call names, or nil.
func (c *Call) Found(b *Binding) *Entity {
	if b == nil || len(c.Bound[b]) == 0 {
		return nil
	}
	return c.Bound[b][0]
}

// ItemFor returns the call as the part of a bulk update that is about one entity sees it.
func (b *Binding) ItemFor(c *Call, e *Entity) *Call {
	return c.ForItem(seq.First(c.Args.At(b.Pointer).Items(), func(item *data.Value) bool {
		return item.Get(b.Item).Text() == b.Column.At(e, c.Before()).Text()
	}))
}

// locate finds the entities that a call names. It reports false if several fit one value.
func (b *Binding) locate(c *Call) (found []*Entity, clear bool) {
	sent := []*data.Value{c.Args.At(b.Pointer)}
	if b.Item != "" {
		sent = seq.Map(sent[0].Items(), func(item *data.Value) *data.Value { return item.Get(b.Item) })
	} else if b.Many {
		sent = interp.List(sent[0])
	}
	const justBefore = 5
	around := func(e *Entity) bool {
		return e.FirstSeen().Index <= c.Index && e.lastSeen().Index >= c.Index-justBefore
	}
	clear = true
	for _, v := range sent {
		by := b.Column
		if b.other != nil && by.Holding(v.Text()) == nil {
			by = b.other
		}
		holders := by.Holding(v.Text())
		for _, a := range b.alike {
			holders = seq.Keep(holders, func(e *Entity) bool {
				return a.At(e, c.Before()).Text() == c.Args.At(a.pointer).Text()
			})
		}
		if parent := c.Found(b.Parent); b.Link != nil && parent != nil {
			holders = seq.Keep(holders, func(e *Entity) bool {
				return slices.Contains(b.Link.Reach(e, c.Epoch), parent)
			})
		}
		clear = clear &&
			(len(holders) < 2 || b.Column == b.Table.Key || len(holders) == 2 && !seq.Every(holders, around) ||
				b.InPath() && by.Name == by.Label() && inTurn(holders))
		if slices.Contains(holders, c.Item) {
			found = append(found, c.Item)
		} else if len(holders) > 0 && v.IsScalar() {
			found = append(found, by.nearest(holders, v.Text(), c.Before()))
		}
	}
	return found, clear
}

// inTurn reports whether each entity was last seen before a write first showed the next, as when a name is used again.
func inTurn(holders []*Entity) bool {
	sorted := seq.SortedBy(holders, func(e *Entity) int { return e.FirstSeen().Index })
	for i, e := range sorted[1:] {
		if !e.FirstSeen().Writes || e.FirstSeen().Index <= sorted[i].lastSeen().Index {
			return false
		}
	}
	return true
}

// ItemBinding returns the binding of the entity that the endpoint's responses show, if the calls name it.
func (ep *Endpoint) ItemBinding() *Binding {
	if ep.Item == nil {
		return nil
	}
	if !ep.resolved {
		shown := func(b *Binding) int {
			return seq.Count(ep.OK, func(c *Call) bool { return c.Item != nil && c.Found(b) == c.Item })
		}
		ep.resolved, ep.itemBinding = true,
			seq.Most(seq.Keep(ep.Bindings, func(b *Binding) bool { return shown(b) > 0 }), shown)
	}
	return ep.itemBinding
}

// Subject returns the binding of what a call is addressed to, or nil.
func (ep *Endpoint) Subject() *Binding {
	if b := ep.ItemBinding(); b != nil {
		return b
	}
	bulk := seq.Some(ep.Bindings, func(b *Binding) bool { return b.Many && ep.Deletes() || b.Item != "" })
	if b := seq.Last(seq.Keep(ep.Bindings, (*Binding).InPath)); b != nil && !bulk {
		return b
	}
	return search.Cheapest(ep.Bindings, func(b *Binding) weight.Bits {
		return -weight.Name.Times(b.Table.Affinity(ep.Noun())) - weight.Name.If(b.Parent != nil) -
			weight.Name.If(lexicon.IDs.Has(data.LastName(b.Pointer))) - weight.Slight.If(b.Many)
	})
}

// Binds reports whether an argument names an entity that must be there.
func (ep *Endpoint) Binds(pointer string) bool {
	return seq.Some(ep.Bindings, func(b *Binding) bool { return slices.Contains(b.Pointers(), pointer) })
}

func (ep *Endpoint) hasBinding(name string) bool {
	return seq.Some(ep.Bindings, func(b *Binding) bool { return b.Name == name })
}

func freeBindingName(t *Table, family ...*Endpoint) string {
	name := t.Name
	for n := 2; seq.Some(family, func(ep *Endpoint) bool { return ep.hasBinding(name) }); n++ {
		name = t.Name + "_" + strconv.Itoa(n)
	}
	return name
}

func (ep *Endpoint) setBindings(bindings []*Binding) { ep.Bindings, ep.resolved = bindings, false }

// addBinding adds a binding whose entity in each call is known.
func (ep *Endpoint) addBinding(b *Binding, entityOf func(*Call) *Entity) {
	b.Name = freeBindingName(b.Table, ep)
	ep.setBindings(append(slices.Clip(ep.Bindings), b))
	for _, c := range ep.OK {
		if e := entityOf(c); e != nil {
			c.Bound[b] = []*Entity{e}
		}
	}
}

// locateAll finds what a binding names in each of the endpoint's calls.
func (ep *Endpoint) locateAll(b *Binding) {
	for _, c := range ep.Calls {
		c.Bound[b], _ = b.locate(c)
	}
	ep.resolved = false
}

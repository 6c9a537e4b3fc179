package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// bindArguments finds which entities each endpoint's arguments name. Routes that begin alike name them alike.
func (l *learner) bindArguments() {
	for position := 0; ; position++ {
		deep := seq.Keep(l.Endpoints, func(ep *Endpoint) bool { return len(ep.Tool.Params) > position })
		if len(deep) == 0 {
			break
		}
		prefix := func(ep *Endpoint) string { return calls.Prefix(ep.Tool, position) }
		for _, family := range seq.GroupBy(deep, func(ep *Endpoint) [3]string {
			return [3]string{prefix(ep), ep.Tool.Params[position].Name, ep.Collection}
		}) {
			ep := family[0]
			if pointer := calls.PathPointer(ep.Tool.Params[position]); !slices.Contains(ep.Flags, pointer) {
				noun := lexicon.Noun(data.LastToken(data.Above(prefix(ep))))
				if ep.Collection != "" {
					noun = ep.Noun()
				}
				l.bind(family, pointer, noun)
			}
		}
	}
	// Reads go first, since they show which columns entities are asked for by.
	for _, ep := range seq.SortedBy(l.Endpoints, func(ep *Endpoint) int { return seq.OneIf(ep.Write) }) {
		pointers := seq.Keep(ep.Pointers, func(pointer string) bool {
			return !data.InPath(pointer) &&
				seq.Every(ep.OK, func(c *Call) bool { return !data.Blank(c.Args.At(pointer)) }) &&
				(ep.Write || len(ep.Lists) == 0 ||
					lexicon.IDLike(pointer) && ep.OK[0].Args.At(pointer).IsScalar() && len(ep.OK) > 1)
		})
		for _, pointer := range seq.SortedBy(pointers, func(pointer string) int {
			return 2*seq.OneIf(!lexicon.IDLike(pointer)) + seq.OneIf(!lexicon.NaturalKeys.Has(data.LastName(pointer)))
		}) {
			name := data.LastName(pointer)
			noun := lexicon.Noun(name)
			if lexicon.IDs.Has(name) || lexicon.NaturalKeys.Has(name) || noun == "" || pointer == "/body" {
				noun = ep.Noun()
			}
			l.bind([]*Endpoint{ep}, pointer, noun)
			l.bindItems(ep, pointer)
		}
		l.bindWholeKey(ep, pointers)
	}
}

var wholeKey = search.NewAbility("argument/whole-key", "several arguments together are a row's key")

// bindWholeKey recognises a call that sends each member of a key under its own name.
func (l *learner) bindWholeKey(ep *Endpoint, pointers []string) {
	for _, t := range seq.Keep(l.Tables,
		func(t *Table) bool { return len(t.Keys) > 1 && len(pointers) >= len(t.Keys) && wholeKey.On() }) {
		parts := seq.Map(t.Keys, func(name string) sameAs {
			return sameAs{t.named[name],
				seq.First(pointers, func(pointer string) bool {
					return words.Affinity(name, data.LastName(pointer)) == 1
				})}
		})
		if seq.Some(parts, func(a sameAs) bool { return a.Column == nil || a.pointer == "" }) ||
			seq.Some(ep.Bindings, func(b *Binding) bool { return b.Table == t }) {
			continue
		}
		b := &Binding{Table: t, Column: parts[0].Column, Pointer: parts[0].pointer, alike: parts[1:]}
		if seq.Every(ep.OK, func(c *Call) bool {
			found, _ := b.locate(c)
			return len(found) == 1 && (found[0].FirstSeen().Index < c.Index || !ep.Write)
		}) {
			ep.addBinding(b, func(*Call) *Entity { return nil })
			ep.locateAll(b)
		}
	}
}

// bindItems recognises a bulk update: a list of objects that each hold the key of a known entity and new values for it.
func (l *learner) bindItems(ep *Endpoint, pointer string) {
	if !ep.Write || ep.OK[0].Args.At(pointer).Kind() != jsontree.Array || ep.Binds(pointer) {
		return
	}
	t := l.tableCalled(ep.Noun())
	if t == nil || len(t.Keys) != 1 || seq.Some(ep.Bindings, func(b *Binding) bool { return b.Table == t }) {
		return
	}
	b := &Binding{Table: t, Pointer: pointer, Many: true, Item: t.Keys[0], Column: t.named[t.Keys[0]]}
	if b.Column != nil && seq.Every(ep.OK, func(c *Call) bool {
		found, _ := b.locate(c)
		return len(found) > 0 && len(found) == c.Args.At(pointer).Len() &&
			seq.Every(found, func(e *Entity) bool { return e.FirstSeen().Index < c.Index })
	}) {
		ep.addBinding(b, func(*Call) *Entity { return nil })
		ep.locateAll(b)
	}
}

func (l *learner) bind(family []*Endpoint, pointer, noun string) {
	l.run.StopIfCancelled()
	succeeded := seq.Thin(seq.FlatMap(family, func(ep *Endpoint) []*Call { return ep.OK }), 120)
	sent := Sent(succeeded, pointer)
	if len(sent) == 0 || seq.Some(sent, data.Is(jsontree.Bool)) || seq.Some(sent, data.IsTime) {
		return
	}
	many := seq.Some(sent, func(v *data.Value) bool {
		return v.Kind() == jsontree.Array || lexicon.IDLike(pointer) && strings.Contains(v.Text(), ",")
	})
	parents := seq.Keep(family[0].Bindings, func(b *Binding) bool {
		return !b.Many && seq.Every(family, func(ep *Endpoint) bool { return slices.Contains(ep.Bindings, b) })
	})
	candidates := seq.Map(l.columnsHolding(sent), func(col *Column) *Binding {
		return l.linked(&Binding{Table: col.Table, Pointer: pointer, Column: col, Many: many}, parents, succeeded)
	})
	ranking := search.RankBy(candidates, func(b *Binding) weight.Bits { return l.bindingCost(b, succeeded, noun) })
	b := ranking.Best().Rule
	if b == nil {
		return
	}
	b.addAlternative(succeeded)
	b.addScopes(family[0], succeeded)
	b.Name = freeBindingName(b.Table, family...)
	for _, ep := range family {
		ep.setBindings(append(ep.Bindings, b))
		ep.locateAll(b)
		d := model.Decision{
			Kind:    "argument",
			Table:   b.Table.Name,
			Tool:    ep.Tool.Name,
			Subject: interp.ArgumentName(pointer),
			Support: Ordinals(ep.OK),
		}
		search.Decide(l.run, d, ranking, func(b *Binding) model.Option {
			if b == nil {
				return model.Option{Says: "names no row"}
			}
			return model.Option{Says: "names a " + b.Table.Name + " by " + b.Column.Name}
		})
	}
}

// columnsHolding returns the columns that could be an address, and hold one of the values.
func (l *learner) columnsHolding(sent []*data.Value) []*Column {
	if l.byText == nil {
		l.byText = map[string][]*Column{}
		for _, t := range l.Tables {
			for _, col := range t.Data() {
				if (col.Derived == nil && col.Member != nil || col == t.short) &&
					(col.Ref == nil || slices.Contains(t.Keys, col.Name)) {
					col.Holding("")
					for text := range col.holders {
						l.byText[text] = append(l.byText[text], col)
					}
					l.addressable = append(l.addressable, col)
				}
			}
		}
	}
	held := map[*Column]bool{}
	for _, v := range data.Distinct(slices.Concat(sent, seq.FlatMap(sent, interp.List))) {
		for _, col := range l.byText[v.Text()] {
			held[col] = true
		}
	}
	return seq.Keep(l.addressable, func(col *Column) bool { return held[col] })
}

// addAlternative lets a path name an entity by a second column, if some call does so,
// or by its number if it takes a slug.
func (b *Binding) addAlternative(succeeded []*Call) {
	t := b.Table
	if !b.InPath() || b.Link != nil || t.Surrogate() {
		return
	}
	unplaced := seq.Keep(Sent(succeeded, b.Pointer), func(v *data.Value) bool {
		return b.Column.Holding(v.Text()) == nil
	})
	b.other = seq.First(t.Stored(), func(col *Column) bool {
		held := seq.Count(unplaced, func(v *data.Value) bool { return col.Holding(v.Text()) != nil })
		// A few odd calls, such as those that encode the value twice, undo nothing.
		return 3*held > 2*len(unplaced) && col != b.Column && col.Target == nil && col.IsUnique()
	})
	if b.other == nil && b.Column != t.Key && t.Key.IsInteger() && lexicon.Slug.Has(b.Column.Label()) {
		b.other = t.Key
	}
}

var scoped = search.NewAbility("argument/scope",
	"a row is found only under the namespace or tenant in its path that it has as a member")

// addScopes narrows a path's binding by each earlier segment that names no row,
// and that its rows always have under that name.
func (b *Binding) addScopes(ep *Endpoint, succeeded []*Call) {
	pointers := seq.Map(ep.Tool.Params, calls.PathPointer)
	for _, pointer := range seq.Drop(pointers[:max(slices.Index(pointers, b.Pointer), 0)], ep.Binds) {
		col := seq.First(b.Table.Stored(), func(col *Column) bool {
			return col != b.Column && col.Affinity(data.LastName(pointer)) == 1
		})
		if col == nil || !scoped.On() {
			continue
		}
		within := *b
		within.alike = append(slices.Clip(b.alike), sameAs{col, pointer})
		if seq.Every(succeeded, func(c *Call) bool {
			loose, _ := b.locate(c)
			strict, _ := within.locate(c)
			return len(strict) == len(loose)
		}) {
			b.alike = within.alike
		}
	}
}

// linked gives a binding the nearest parent that its entities always belong to.
func (l *learner) linked(b *Binding, parents []*Binding, succeeded []*Call) *Binding {
	if !b.InPath() && b.Column == b.Table.Key {
		return b
	}
	for _, parent := range slices.Backward(parents) {
		for _, r := range seq.Keep(l.RoutesBetween(b.Table, parent.Table), Route.Upward) {
			within := *b
			within.Parent, within.Link = parent, r
			if seq.Every(succeeded, func(c *Call) bool {
				loose, _ := b.locate(c)
				strict, _ := within.locate(c)
				return len(strict) == len(loose) || c.Found(parent) == nil
			}) {
				return &within
			}
		}
	}
	return b
}

// support counts the calls that speak for and against a binding.
type support struct {
	located      int // it finds an entity
	shown        int // the response is that entity
	listed       int // the response to a write is just those entities
	related      int // the response's entities belong to it
	contradicted int // the response is another entity
	repeated     int // an earlier binding already finds it
	ambiguous    bool
}

func (l *learner) supportFor(b *Binding, succeeded []*Call) (s support) {
	for _, c := range succeeded {
		ep := c.Endpoint
		found, clear := b.locate(c)
		// A number within a parent is ambiguous until the parent's relation is found, which may take this binding.
		awaitsParent := b.Table.Scoped || len(ep.Bindings) > 0 && b.Link == nil && lexicon.Counter.In(b.Column.Label())
		if s.ambiguous = !clear && (!b.InPath() || !awaitsParent); s.ambiguous {
			return s
		}
		if c.Item != nil && slices.Contains(found, c.Item) {
			s.shown++
		} else if c.Item != nil && !ep.Write && (len(found) > 0 || c.Item.Table != b.Table) && ep.EndsWith(b.Pointer) {
			s.contradicted++
		}
		if b.Many && ep.Write && len(found) > 0 && slices.Equal(found, c.Shown()) && found[0].FirstSeen() != c {
			s.listed++
		}
		if len(found) == 0 || b.assigns(c, found[0]) {
			continue
		}
		s.located++
		s.repeated += seq.OneIf(seq.Some(ep.Bindings, func(other *Binding) bool { return c.Found(other) == found[0] }))
		if rows := c.Shown(); len(rows) > 0 {
			s.related += seq.OneIf(seq.Some(l.Routes(rows[0].Table), func(r Route) bool {
				return r.To() == b.Table && r.Upward() && slices.Contains(r.Reach(rows[0], c.Epoch), found[0])
			}))
		}
	}
	return s
}

// assigns reports whether an entity got the argument's value only through the call,
// which then cannot have found it by that.
func (b *Binding) assigns(c *Call, e *Entity) bool {
	heldBefore := func(o Observation) bool {
		return o.Epoch < c.Epoch && data.Holds(o.Value, c.Args.At(b.Pointer).Text())
	}
	return c.Endpoint.Write && !b.InPath() && !b.Many && e.FirstSeen().Index < c.Index &&
		!seq.Some(b.Column.Series[e], heldBefore)
}

// bindingCost weighs the evidence for a binding: what the responses show, how striking the values are, and the names.
func (l *learner) bindingCost(b *Binding, succeeded []*Call, noun string) weight.Bits {
	s := l.supportFor(b, succeeded)
	if s.ambiguous || s.located == s.repeated || s.contradicted > s.shown ||
		2*s.located <= len(succeeded) && s.shown == 0 {
		return weight.Impossible
	}
	col, name, isKey := b.Column, data.LastName(b.Pointer), b.Column == b.Table.Key
	striking := seq.Every(seq.FlatMap(seq.Drop(Sent(succeeded, b.Pointer), data.Empty), interp.Items), data.Distinctive)
	named := cmp.Or(b.Table.Affinity(noun), lexicon.Alike*b.Table.Affinity(name))
	if isKey && lexicon.IDLike(name) && !lexicon.IDs.Has(name) && col.Affinity(name) == 1 {
		named = 1
	}
	// Outside the path an argument is more often a value than an address.
	unproven := (succeeded[0].Endpoint.Write || s.shown == 0) && s.listed == 0 && !isKey && !l.Addresses(col)
	unnamed := s.shown < s.located && named < lexicon.Similar && col.Affinity(name) <= lexicon.Alike &&
		(!striking || !lexicon.IDLike(name))
	size := weight.Binding + weight.Implausible.Each(2*seq.OneIf(unproven)+seq.OneIf(unnamed)).If(!b.InPath()) +
		weight.NotKey.If(!lexicon.Identifying(col.Label()) && !lexicon.Counter.In(col.Label()))
	hints := weight.Name.Times(named) + weight.Hint.Times(words.Affinity(col.Label(), name)) + weight.Hint.If(isKey) +
		weight.Hint.If(b.Link != nil)
	explained := weight.Miss.If(s.shown+s.listed > 0 &&
		(striking || named > lexicon.Similar || isKey || b.Link != nil)) +
		weight.StrikingMatch.If(striking) + weight.Related.Times(float64(s.related)/float64(s.located))
	return size - hints - explained + weight.Hint.Each(s.contradicted) +
		weight.Related.Times(1-float64(s.located)/float64(len(succeeded)))
}

// Addresses reports whether some call names an entity by a column.
func (s *Schema) Addresses(col *Column) bool {
	return seq.Some(s.Endpoints, func(ep *Endpoint) bool {
		return seq.Some(ep.Bindings, func(b *Binding) bool { return b.Column == col })
	})
}

// bindExisting recognises a create that, sent a name which is taken, answers with the entity that has it.
func (ep *Endpoint) bindExisting() {
	makes := func(c *Call) bool { return c.Item != nil && c.Item.Born == c }
	c := seq.First(ep.OK, func(c *Call) bool { return c.Item != nil && !makes(c) })
	if c == nil || !seq.Some(ep.OK, makes) || ep.ItemBinding() != nil {
		return
	}
	b := &Binding{Table: c.Item.Table, Optional: true}
	for _, a := range c.Leaves {
		col := seq.First(b.Table.Stored(), func(col *Column) bool {
			return a.Value.IsScalar() && col.At(c.Item, c.Before()).Text() == a.Value.Text() &&
				col.Affinity(data.LastName(a.Pointer)) > lexicon.Alike
		})
		if col != nil && col.Target != nil {
			b.alike = append(b.alike, sameAs{col, a.Pointer})
		} else if col != nil && b.Column == nil && lexicon.Identifying(col.Label()) {
			b.Column, b.Pointer = col, a.Pointer
		}
	}
	if b.Column != nil {
		ep.addBinding(b, func(c *Call) *Entity { return c.Item })
	}
}

package shapes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Place is one position in an endpoint's responses, with everything that was seen there.
type Place struct {
	Endpoint *calls.Endpoint
	Parent   *Place
	Name     string // empty for the root and for items
	Nodes    []Node
	Objects  []Node // those of Nodes that are objects
	Children []*Place
	Items    *Place // the items of its arrays, or the values of its map
	KeyedBy  string // for a map: the member of each value that is its name in the map
	Type     *Type  // set if its objects are entities

	members []string // the names of Children
	byName  map[string]*Place
	noun    string
}

// Node is a value at a place.
type Node struct {
	Call  *calls.Call
	Value *data.Value
	owner *data.Value // the object or array that holds it
}

// MapKey stands for the name of a map's entry where the entry does not repeat it.
const MapKey = "_name"

func rootOf(ep *calls.Endpoint) *Place {
	root := &Place{Endpoint: ep, noun: ep.Noun()}
	for _, c := range ep.OK {
		if c.Body != nil {
			root.Nodes = append(root.Nodes, Node{Call: c, Value: c.Body})
		}
	}
	root.grow()
	return root
}

// Wrapped returns a place whose one member, of the given name, is the whole response.
func (p *Place) Wrapped(name string) *Place {
	inner := *p
	inner.Name = name
	return &Place{Endpoint: p.Endpoint, Children: []*Place{&inner}, members: []string{name},
		byName: map[string]*Place{name: &inner}}
}

func (p *Place) grow() {
	if p.Objects = seq.Keep(p.Nodes, func(n Node) bool {
		return n.Value.Kind() == jsontree.Object
	}); len(p.Objects) > 0 {
		p.KeyedBy, p.byName = keyedBy(p.Objects), map[string]*Place{}
	}
	for _, n := range p.Nodes {
		for _, item := range p.ItemsOf(n.Value) {
			if p.Items == nil {
				p.Items = &Place{Endpoint: p.Endpoint, Parent: p, noun: p.noun}
			}
			p.Items.Nodes = append(p.Items.Nodes, Node{n.Call, item, n.Value})
		}
		if p.KeyedBy != "" {
			p.Objects = nil
			continue
		}
		at := 0
		for name, member := range n.Value.Members() {
			child := p.byName[name]
			if child == nil {
				child = &Place{Endpoint: p.Endpoint, Parent: p, Name: name, noun: cmp.Or(lexicon.Noun(name), p.noun)}
				p.byName[name], p.Children = child, slices.Insert(p.Children, at, child)
			}
			if at >= len(p.Children) || p.Children[at] != child {
				at = slices.Index(p.Children, child)
			}
			at++
			child.Nodes = append(child.Nodes, Node{n.Call, member, n.Value})
		}
	}
	p.members = seq.Map(p.Children, func(child *Place) string { return child.Name })
	for _, below := range p.below() {
		below.grow()
	}
}

func (p *Place) below() []*Place {
	if p.Items == nil {
		return p.Children
	}
	return append(slices.Clip(p.Children), p.Items)
}

// ItemsOf returns the items of an array or map that was seen at the place.
func (p *Place) ItemsOf(v *data.Value) []*data.Value {
	switch {
	case v.Kind() == jsontree.Array, p.KeyedBy != "" && p.KeyedBy != MapKey:
		return v.Items()
	case p.KeyedBy == MapKey:
		var items []*data.Value
		for name, item := range v.Members() {
			items = append(items, item.With(MapKey, jsontree.NewString(name)))
		}
		return items
	}
	return nil
}

// keyedBy recognises objects that are maps from ids to objects.
func keyedBy(objects []Node) string {
	var names []string
	var entries []*data.Value
	for _, n := range objects {
		if !seq.Every(n.Value.Items(), data.Is(jsontree.Object)) {
			return ""
		}
		names, entries = append(names, n.Value.Names()...), append(entries, n.Value.Items()...)
	}
	if len(entries) == 0 {
		return ""
	}
	for _, member := range entries[0].Names() {
		repeats := true
		for i, entry := range entries {
			repeats = repeats && entry.Get(member).IsScalar() && entry.Get(member).Text() == names[i]
		}
		if repeats && (lexicon.Identifying(member) || len(seq.Unique(names)) > 2) {
			return member
		}
	}
	if seq.Every(names, func(name string) bool {
		return data.IsInteger(jsontree.NewString(name)) || words.IsUUID(name)
	}) {
		return MapKey
	}
	return ""
}

// Child returns the place of a member, or nil.
func (p *Place) Child(name string) *Place { return p.byName[name] }

// Members returns the names of the place's members, in the order of the responses.
func (p *Place) Members() []string { return slices.Clip(p.members) }

// Noun returns the nearest name at or above the place that says what it holds.
func (p *Place) Noun() string { return p.noun }

// Walk visits the place and all below it, parents first.
func (p *Place) Walk(visit func(*Place)) {
	visit(p)
	for _, below := range p.below() {
		below.Walk(visit)
	}
}

// HoldsEntities reports whether there are entities at or below the place.
func (p *Place) HoldsEntities() bool {
	return p.Type != nil || seq.Some(p.below(), (*Place).HoldsEntities)
}

func (p *Place) isItem() bool { return p.Parent != nil && p.Parent.Items == p }

// Unit returns the nearest array item or response root at or above the place.
func (p *Place) Unit() *Place {
	for p.Parent != nil && !p.isItem() {
		p = p.Parent
	}
	return p
}

// inList reports whether the place is an array's item, or lies within one.
func (p *Place) inList() bool { return p.Unit().Parent != nil }

// PathFrom returns the member names that lead from an ancestor to the place. From nil they lead from the root.
func (p *Place) PathFrom(ancestor *Place) []string {
	if p == ancestor || p.Parent == nil {
		return nil
	}
	return append(p.Parent.PathFrom(ancestor), p.Name)
}

// label names the place in any run on the same recording.
func (p *Place) label() string {
	return p.Endpoint.Tool.Name + strings.Join(append([]string{""}, p.PathFrom(nil)...), "/")
}

// Depth returns how many places lie above this one.
func (p *Place) Depth() int {
	if p.Parent == nil {
		return 0
	}
	return p.Parent.Depth() + 1
}

// IsBelow reports whether the place lies within another.
func (p *Place) IsBelow(ancestor *Place) bool {
	return p.Parent != nil && (p.Parent == ancestor || p.Parent.IsBelow(ancestor))
}

// Core returns the entity that an array item or a response is mainly about: the shallowest, then the largest.
func (p *Place) Core() *Place {
	for level := []*Place{p}; len(level) > 0; level = seq.FlatMap(level, func(q *Place) []*Place {
		return q.Children
	}) {
		typed := seq.Keep(level, func(q *Place) bool { return q.Type != nil && len(q.Children) > 0 })
		if typed != nil {
			return seq.Most(typed, func(q *Place) int { return len(q.Children) * len(q.Objects) })
		}
	}
	return nil
}

// onTop reports whether the place is a response's own entity or list item, not something that one embeds.
func (p *Place) onTop() bool {
	unit := p.Unit()
	return unit.Core() == p && (unit.Parent == nil || !unit.Parent.inList() && unit.Parent.Unit().Core() == nil)
}

// alwaysHas reports whether nearly every object at the place has a string or number as that member.
func (p *Place) alwaysHas(name string) bool {
	child := p.Child(p.Spelling(name))
	return child != nil && 10*seq.Count(child.Nodes, func(n Node) bool {
		return n.Value.IsScalar() && n.Value.Kind() != jsontree.Bool
	}) > 9*len(p.Objects)
}

// oftenHas is alwaysHas for an id, which calls that choose their members may leave out.
func (p *Place) oftenHas(name string) bool {
	child := p.Child(p.Spelling(name))
	return p.alwaysHas(name) ||
		child != nil && lexicon.IDLike(name) && (lexicon.IDs.Has(name) || child == p.Children[0]) &&
			seq.Every(child.Nodes, func(n Node) bool { return n.Value.IsScalar() }) &&
			4*len(child.Nodes) >= len(p.Objects)
}

// Spelling returns a member's name as this place spells it:
// one API may have runId in one protocol and run_id in another.
func (p *Place) Spelling(name string) string {
	if p.byName[name] != nil {
		return name
	}
	return cmp.Or(seq.First(p.members, func(own string) bool { return words.Plain(own) == words.Plain(name) }), name)
}

func ordinals(places ...*Place) []int {
	return seq.FlatMap(places, func(p *Place) []int { return seq.Map(p.Endpoint.Calls, (*calls.Call).Ordinal) })
}

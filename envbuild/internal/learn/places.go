package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// place is one position in an endpoint's responses, with everything that was seen there.
type place struct {
	endpoint *endpoint
	parent   *place
	name     string // empty for the root and for items
	nodes    []node
	objects  []node // those of nodes that are objects
	children []*place
	items    *place // the items of its arrays, or the values of its map
	keyedBy  string // for a map: the member of each value that is its name in the map

	kind *kind // set if its objects are entities
}

type node struct {
	call  *call
	value *value
	owner *value // the object or array that holds it
}

// mapKey stands for the name of a map's entry where the entry does not repeat it.
const mapKey = "_name"

func (p *place) grow() *place {
	p.objects = keep(p.nodes, func(n node) bool { return n.value.Kind() == jsontree.Object })
	p.keyedBy = keyedBy(p.objects)
	byName := map[string]*place{}
	for _, n := range p.nodes {
		for _, item := range p.itemsOf(n.value) {
			if p.items == nil {
				p.items = &place{endpoint: p.endpoint, parent: p}
			}
			p.items.nodes = append(p.items.nodes, node{n.call, item, n.value})
		}
		if p.keyedBy != "" {
			p.objects = nil
			continue
		}
		at := 0
		for name, member := range n.value.Members() {
			child := byName[name]
			if child == nil {
				child = &place{endpoint: p.endpoint, parent: p, name: name}
				byName[name], p.children = child, slices.Insert(p.children, at, child)
			}
			if at >= len(p.children) || p.children[at] != child {
				at = slices.Index(p.children, child)
			}
			at++
			child.nodes = append(child.nodes, node{n.call, member, n.value})
		}
	}
	for _, below := range p.below() {
		below.grow()
	}
	return p
}

func (p *place) below() []*place {
	if p.items == nil {
		return p.children
	}
	return append(slices.Clip(p.children), p.items)
}

// itemsOf returns the items of an array or map that was seen at the place.
func (p *place) itemsOf(v *value) []*value {
	switch {
	case v.Kind() == jsontree.Array, p.keyedBy != "" && p.keyedBy != mapKey:
		return v.Items()
	case p.keyedBy == mapKey:
		var items []*value
		for name, item := range v.Members() {
			items = append(items, item.With(mapKey, jsontree.NewString(name)))
		}
		return items
	}
	return nil
}

// keyedBy recognises objects that are maps from ids to objects.
func keyedBy(objects []node) string {
	var names []string
	var entries []*value
	for _, n := range objects {
		if !every(n.value.Items(), func(v *value) bool { return v.Kind() == jsontree.Object }) {
			return ""
		}
		names, entries = append(names, n.value.Names()...), append(entries, n.value.Items()...)
	}
	if len(entries) == 0 {
		return ""
	}
	for _, member := range entries[0].Names() {
		repeats := true
		for i, entry := range entries {
			repeats = repeats && entry.Get(member).IsScalar() && entry.Get(member).Text() == names[i]
		}
		if repeats && (identifying(member) || len(unique(names)) > 2) {
			return member
		}
	}
	if every(names, func(name string) bool {
		_, isInteger := interp.Integer(jsontree.NewString(name))
		return isInteger || uuidPattern.MatchString(name)
	}) {
		return mapKey
	}
	return ""
}

func (p *place) child(name string) *place {
	if p == nil {
		return nil
	}
	return first(p.children, func(c *place) bool { return c.name == name })
}

func (p *place) walk(visit func(*place)) {
	visit(p)
	for _, below := range p.below() {
		below.walk(visit)
	}
}

func (p *place) holdsEntities() bool { return p.kind != nil || some(p.below(), (*place).holdsEntities) }

// unit returns the nearest array item or response root at or above the place.
func (p *place) unit() *place {
	for p.parent != nil && p.parent.items != p {
		p = p.parent
	}
	return p
}

// pathFrom returns the member names that lead from an ancestor to the place.
func (p *place) pathFrom(ancestor *place) []string {
	if p == ancestor {
		return nil
	}
	return append(p.parent.pathFrom(ancestor), p.name)
}

// noun returns the nearest name above the place that says what it holds.
func (p *place) noun() string {
	for at := p; at != nil; at = at.parent {
		if noun := nounOf(at.name); noun != "" {
			return noun
		}
	}
	return p.endpoint.noun()
}

// kinship rates how alike two places are named. A write's answer may be about any noun of its route, as in /boats/1/launch.
func (p *place) kinship(q *place) (score float64) {
	nouns := func(p *place) []string {
		if p.endpoint.write && p.noun() == p.endpoint.noun() && p.unit().parent == nil {
			return append([]string{p.noun()}, p.endpoint.nouns...)
		}
		return []string{p.noun()}
	}
	for _, a := range nouns(p) {
		for _, b := range nouns(q) {
			score = max(score, words.Affinity(a, b))
		}
	}
	return score
}

func (p *place) memberNames() []string {
	return each(p.children, func(c *place) string { return c.name })
}

// alwaysHas reports whether nearly every object at the place has a string or number as that member.
func (p *place) alwaysHas(name string) bool {
	child := p.child(name)
	return child != nil && 10*count(child.nodes, func(n node) bool {
		return n.value.IsScalar() && n.value.Kind() != jsontree.Bool
	}) > 9*len(p.objects)
}

// oftenHas is alwaysHas for an id, which calls that choose their members may leave out.
func (p *place) oftenHas(name string) bool {
	child := p.child(name)
	return p.alwaysHas(name) || child != nil && idLike(name) && (idWords.Has(name) || child == p.children[0]) &&
		every(child.nodes, func(n node) bool { return n.value.IsScalar() }) && 4*len(child.nodes) >= len(p.objects)
}

// tellsApart reports whether no array at the place holds two objects that agree on all of these members.
func (p *place) tellsApart(names []string) bool {
	type sibling struct {
		array *value
		key   string
	}
	seen := map[sibling]bool{}
	for _, n := range p.objects {
		if n.owner.Kind() != jsontree.Array || n.value.Get(names[0]) == nil {
			continue
		}
		s := sibling{array: n.owner}
		for _, name := range names {
			s.key += n.value.Get(name).Text() + "\x00"
		}
		if seen[s] {
			return false
		}
		seen[s] = true
	}
	return true
}

// overlap returns the share of names that two lists have in common.
func overlap(a, b []string) float64 {
	shared := count(a, func(name string) bool { return slices.Contains(b, name) })
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1))
}

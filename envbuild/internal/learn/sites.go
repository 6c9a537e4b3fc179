package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// site is a place that shows entities, with any wrappers around it up to the array item or response that it is the core of.
type site struct {
	kind       *kind
	chain      []*place // the entity's own object first, then each wrapper
	roots      []*member
	top        bool
	sightings  []*sighting
	groups     []*group
	projection *projection
	template   expr
}

func (s *site) unit() *place        { return last(s.chain) }
func (s *site) endpoint() *endpoint { return s.chain[0].endpoint }

// member is something that objects of a kind have at one or more sites.
type member struct {
	token    string // its name in its object
	name     string // dotted, from the entity's object or wrapper
	parent   *member
	children []*member
	places   map[*site]*place
	embeds   map[*site]*site
	grouped  bool    // its objects are taken apart into children
	many     bool    // it embeds lists
	asList   *member // stands in where the member is a list of entities in some objects and other data in others
	columns  map[*group]*column
	none     *value // what it shows in place of an entity or a list when there is none
}

func (m *member) child(token string) *member {
	found := first(m.children, func(c *member) bool { return c.token == token })
	if found == nil {
		found = newMember(token, strings.TrimPrefix(m.name+"."+token, "."), m)
		m.children = append(m.children, found)
	}
	return found
}

func newMember(token, name string, parent *member) *member {
	return &member{token: token, name: name, parent: parent, places: map[*site]*place{}, embeds: map[*site]*site{}, columns: map[*group]*column{}}
}

func (m *member) walk(visit func(*member)) {
	for _, child := range m.children {
		visit(child)
		if child.asList != nil {
			visit(child.asList)
		}
		child.walk(visit)
	}
}

// findSites decides whether the endpoint's responses show one entity or lists of them.
func (ep *endpoint) findSites() {
	if core := ep.root.core(); core != nil {
		ep.item = newSite(ep.root, core)
		ep.item.top = true
		return
	}
	var visit func(*place)
	visit = func(p *place) {
		if p.items != nil && p.items.core() != nil {
			s := newSite(p.items, p.items.core())
			s.top = true
			ep.lists = append(ep.lists, &list{endpoint: ep, place: p, site: s, kind: s.kind})
		}
		for _, child := range p.children {
			visit(child)
		}
	}
	visit(ep.root)
}

func newSite(unit, core *place) *site {
	k := core.kind
	s := &site{kind: k}
	k.sites = append(k.sites, s)
	for p := core; p != unit.parent; p = p.parent {
		if len(k.levels) == len(s.chain) {
			k.levels = append(k.levels, newMember("", "", nil))
		}
		s.roots = append(s.roots, k.levels[len(s.chain)])
		s.adopt(last(s.roots), p, last(s.chain))
		s.chain = append(s.chain, p)
	}
	return s
}

// adopt records the members that an object at the site has, and makes sites of the entities that they embed.
func (s *site) adopt(parent *member, p, except *place) {
	parent.places[s] = p
	for _, child := range p.children {
		if child == except {
			continue
		}
		m := parent.child(child.name)
		m.places[s] = child
		switch {
		case child.kind != nil:
			m.embeds[s] = newSite(child, child)
		case child.items != nil && child.items.core() != nil:
			if some(child.nodes, func(n node) bool { return !n.value.IsNil() && n.value.Kind() != jsontree.Array && child.keyedBy == "" }) {
				if m.asList == nil {
					m.asList = newMember(m.token, m.name+"_list", parent)
				}
				m = m.asList
				m.places[s] = child
			}
			m.many, m.embeds[s] = true, newSite(child.items, child.items.core())
		case len(child.children) > 0 && (child.holdsEntities() || len(child.children) < 200):
			m.grouped = m.grouped || child.holdsEntities()
			s.adopt(m, child, nil)
		}
	}
}

// decideGrouping takes apart the nested objects that are records, and keeps whole those that are maps or free-form data.
func (k *kind) decideGrouping(parent *member, sentWhole map[string]bool) {
	for _, m := range parent.children {
		var objects, others []*value
		for _, s := range k.sites {
			if p := m.places[s]; p != nil && m.embeds[s] == nil {
				for _, n := range p.nodes {
					if n.value.Kind() == jsontree.Object {
						objects = append(objects, n.value)
					} else if distinctive(n.value) {
						others = append(others, n.value)
					}
				}
			}
		}
		held := 0
		for _, object := range objects {
			held += object.Len()
		}
		sameShape := held == len(objects)*len(m.children)
		dataKeys := some(m.children, func(c *member) bool {
			return strings.Trim(c.token, "0123456789") == "" || uuidPattern.MatchString(c.token)
		})
		freeForm := !sameShape && some(objects, func(o *value) bool { return o.Len() > 0 && sentWhole[string(o.Canonical())] })
		if !m.grouped && (len(m.children) == 0 || len(others) > 0 || dataKeys || freeForm || 2*held < len(objects)*len(m.children)) {
			m.children = nil
			continue
		}
		m.grouped = true
		k.decideGrouping(m, sentWhole)
	}
}

// sentObjects returns the canonical text of each nested object that some write carried.
func (l *learner) sentObjects() map[string]bool {
	sent := map[string]bool{}
	for _, c := range slices.DeleteFunc(slices.Clone(l.writes), func(c *call) bool { return c == nil }) {
		c.request.Body.Walk(func(pointer string, v *value) {
			if pointer != "" && v.Kind() == jsontree.Object {
				sent[string(v.Canonical())] = true
			}
		})
	}
	return sent
}

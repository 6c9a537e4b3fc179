package schema

import (
	"cmp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Site is a place that shows entities, with any wrappers around it up to the array item or
// response that it is the core of.
type Site struct {
	Table      *Table
	Endpoint   *Endpoint
	Chain      []*shapes.Place // the entity's own object first, then each wrapper
	Roots      []*Member       // for each place of Chain
	Top        bool            // it is the response's own entity or list item, not one that those embed
	Sightings  []*Sighting
	Groups     []*Group
	Projection *Projection
}

// Unit returns the outermost place of the site.
func (s *Site) Unit() *shapes.Place { return seq.Last(s.Chain) }

// List is an array of entities at the top of an endpoint's responses.
type List struct {
	Endpoint *Endpoint
	Table    *Table
	Place    *shapes.Place // nil if only its total is shown
	Site     *Site
	Count    string // without a Place: the pointer to that total
	// Membership is the column that says outright which rows it has, where no relation or filter explains them.
	Membership *Column
}

// In returns the list's array, or map, in a call's response.
func (li *List) In(c *Call) *data.Value { return c.Body.Get(li.Place.PathFrom(nil)...) }

// Pointer returns where the list is in a response.
func (li *List) Pointer() string {
	return strings.Join(append([]string{""}, seq.Map(li.Place.PathFrom(nil), jsontree.Token)...), "/")
}

// Parent returns the binding of the entity that the list belongs to, or nil.
func (li *List) Parent() *Binding {
	ep := li.Endpoint
	return seq.Last(seq.Keep(ep.Bindings, func(b *Binding) bool {
		return !b.Many && (b.InPath() || !ep.Write && !ep.Bindings[0].InPath())
	}))
}

// Member is something that a table's objects have at one or more sites.
type Member struct {
	Token    string // its name in its object, as first seen
	Name     string // dotted, from the entity's object or wrapper
	Parent   *Member
	Children []*Member
	Places   map[*Site]*shapes.Place
	Embeds   map[*Site]*Site
	Grouped  bool    // its objects are taken apart into children
	Many     bool    // it embeds lists
	AsList   *Member // stands in where the member is a list of entities in some objects and other data in others
	Columns  map[*Group]*Column
	None     *data.Value // what it shows in place of an entity or a list when there is none

	byToken   map[string]*Member
	OnRequest bool // it is shown only when an argument lists its name
}

func newMember(token, name string, parent *Member) *Member {
	return &Member{
		Token: token, Name: name, Parent: parent, Places: map[*Site]*shapes.Place{}, Embeds: map[*Site]*Site{},
		Columns: map[*Group]*Column{}, byToken: map[string]*Member{},
	}
}

// Child returns the member that is spelled so at some site, or nil.
func (m *Member) Child(token string) *Member { return m.byToken[token] }

// childAt returns the member that a place within an object is. Another site may have spelled it in another case.
func (m *Member) childAt(p *shapes.Place, within *shapes.Place) *Member {
	found := m.byToken[p.Name]
	if found == nil {
		found = seq.First(m.Children, func(c *Member) bool {
			return within.Child(c.Token) == nil && within.Spelling(c.Token) == p.Name
		})
	}
	if found == nil {
		found = newMember(p.Name, strings.TrimPrefix(m.Name+"."+p.Name, "."), m)
		m.Children = append(m.Children, found)
	}
	m.byToken[p.Name] = found
	return found
}

// Walk visits the members below this one, parents first.
func (m *Member) Walk(visit func(*Member)) {
	for _, child := range m.Children {
		visit(child)
		if child.AsList != nil {
			visit(child.AsList)
		}
		child.Walk(visit)
	}
}

// Nested reports whether the member lies within another.
func (m *Member) Nested() bool { return m.Parent.Token != "" }

// findSites decides whether each endpoint's responses show one entity or lists of them.
func (l *learner) findSites() {
	for _, ep := range l.Endpoints {
		if core := ep.Root.Core(); core != nil {
			ep.Item = l.newSite(ep, ep.Root, core)
			ep.Item.Top = true
		} else {
			l.findLists(ep, ep.Root)
		}
	}
	l.written = map[string]bool{}
	for _, c := range l.AllWrites() {
		c.Request.Body.Walk(func(pointer string, v *data.Value) {
			if pointer != "" && v.Kind() == jsontree.Object {
				l.written[string(v.Canonical())] = true
			}
		})
	}
	for _, t := range l.Tables {
		for _, root := range t.Levels {
			l.decideGrouping(t, root)
		}
	}
}

func (l *learner) findLists(ep *Endpoint, p *shapes.Place) {
	if p.Items != nil && p.Items.Core() != nil {
		s := l.newSite(ep, p.Items, p.Items.Core())
		s.Top, ep.Lists = true, append(ep.Lists, &List{Endpoint: ep, Place: p, Site: s, Table: s.Table})
	}
	for _, child := range p.Children {
		l.findLists(ep, child)
	}
}

func (l *learner) newSite(ep *Endpoint, unit, core *shapes.Place) *Site {
	t := l.tableOf[core.Type]
	s := &Site{Table: t, Endpoint: ep}
	t.Sites = append(t.Sites, s)
	for p := core; p != unit.Parent; p = p.Parent {
		if len(t.Levels) == len(s.Chain) {
			t.Levels = append(t.Levels, newMember("", "", nil))
		}
		s.Roots = append(s.Roots, t.Levels[len(s.Chain)])
		l.adopt(s, seq.Last(s.Roots), p, seq.Last(s.Chain))
		s.Chain = append(s.Chain, p)
	}
	return s
}

// mostMembers is the size from which a nested object is taken for a map.
const mostMembers = 200

// adopt records the members that an object at a site has, and makes sites of the entities that they embed.
func (l *learner) adopt(s *Site, parent *Member, p, except *shapes.Place) {
	parent.Places[s] = p
	for _, child := range p.Children {
		if child == except {
			continue
		}
		m := parent.childAt(child, p)
		m.Places[s] = child
		switch {
		case child.Type != nil:
			m.Embeds[s] = l.newSite(s.Endpoint, child, child)
		case child.Items != nil && child.Items.Core() != nil:
			otherData := func(n shapes.Node) bool { return !n.Value.IsNil() && n.Value.Kind() != jsontree.Array }
			if child.KeyedBy == "" && seq.Some(child.Nodes, otherData) {
				m.AsList = cmp.Or(m.AsList, newMember(m.Token, m.Name+"_list", parent))
				m = m.AsList
				m.Places[s] = child
			}
			m.Many, m.Embeds[s] = true, l.newSite(s.Endpoint, child.Items, child.Items.Core())
		case len(child.Children) > 0 && (child.HoldsEntities() || len(child.Children) < mostMembers):
			m.Grouped = m.Grouped || child.HoldsEntities()
			l.adopt(s, m, child, nil)
		}
	}
}

// decideGrouping takes apart the nested objects that are records,
// and keeps whole those that are maps or free-form data.
func (l *learner) decideGrouping(t *Table, parent *Member) {
	for _, m := range seq.Keep(parent.Children, func(m *Member) bool { return len(m.Children) > 0 }) {
		var values []*data.Value
		for _, s := range t.Sites {
			if p := m.Places[s]; p != nil && m.Embeds[s] == nil {
				values = append(values, seq.Map(p.Nodes, func(n shapes.Node) *data.Value { return n.Value })...)
			}
		}
		objects := seq.Keep(values, data.Is(jsontree.Object))
		held, full := seq.Sum(objects, (*data.Value).Len), len(objects)*len(m.Children)
		mixed := seq.Some(seq.Drop(values, data.Is(jsontree.Object)), data.Distinctive)
		dataKeys := seq.Some(m.Children,
			func(c *Member) bool { return strings.Trim(c.Token, "0123456789") == "" || words.IsUUID(c.Token) })
		freeForm := held != full && seq.Some(objects,
			func(o *data.Value) bool { return o.Len() > 0 && l.written[string(o.Canonical())] })
		if !m.Grouped && (mixed || dataKeys || freeForm || 2*held < full) {
			m.Children, m.byToken = nil, nil
			continue
		}
		m.Grouped = true
		l.decideGrouping(t, m)
	}
}

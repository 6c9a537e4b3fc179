package schema

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Entity is one row through its life. A key that is deleted and made again stands for two.
type Entity struct {
	Table     *Table
	N         int // its row number
	Sightings []*Sighting
	Born      *Call   // nil if no write made it
	Deaths    []*Call // at most one each time that the recordings start over
	Arrives   int     // the epoch of the later recording that brought it, if the first is known to lack it

	identity []string // the scope, if any, then the texts of the keys
	key      *data.Value
	object   *data.Value // as it was last seen
	doomed   bool        // a delete has named it since it was last seen
}

// FirstSeen returns the first call that shows the entity, which must have a sighting.
func (e *Entity) FirstSeen() *Call { return e.Sightings[0].Call }

func (e *Entity) lastSeen() *Call { return seq.Last(e.Sightings).Call }

// AliveIn reports whether the entity exists in an epoch.
func (e *Entity) AliveIn(epoch int) bool {
	return e.Arrives <= epoch && (e.Born == nil || e.Born.holdsIn(epoch)) &&
		!seq.Some(e.Deaths, func(c *Call) bool { return c.holdsIn(epoch) })
}

// holdsIn reports whether what a write did is in effect in an epoch.
func (c *Call) holdsIn(epoch int) bool { return c.Epoch <= epoch && epoch <= c.lastsUntil }

// Sighting is one object in one response.
type Sighting struct {
	Call   *Call
	Site   *Site
	Group  *Group
	Entity *Entity
	Values map[*Member]*data.Value // an embedded entity is its key, and an object that is taken apart is Opened
	Object *data.Value             // as the response has it
}

// Group is the sightings at a site by calls with the same options, which therefore show entities the same way.
type Group struct {
	Site      *Site
	Options   []data.Leaf
	Sightings []*Sighting
	Bare      map[*Member]bool // members that held keys where other groups embed the entities
}

// Opened stands for an object whose members are values of their own.
var Opened = jsontree.NewObject()

// tracker follows entities through the recording.
type tracker struct {
	tables     []*Table
	byIdentity map[*Table]map[string]*Entity
	byOtherID  map[*Table]map[[2]string]*Entity // by member and text
	seenAt     map[*Table]map[string][]int      // the calls that show each text of a natural key
	sentBy     map[string][]*Call               // the writes that send each text
	lastDelete int                              // the index of the latest delete
}

func (l *learner) sightEntities() {
	tr := &tracker{l.Tables, map[*Table]map[string]*Entity{}, map[*Table]map[[2]string]*Entity{},
		map[*Table]map[string][]int{},
		map[string][]*Call{}, 0}
	for _, c := range l.AllWrites() {
		for text := range c.Texts {
			tr.sentBy[text] = append(tr.sentBy[text], c)
		}
	}
	for _, t := range l.Tables {
		tr.byIdentity[t], tr.byOtherID[t], tr.seenAt[t] = map[string]*Entity{}, map[[2]string]*Entity{},
			map[string][]int{}
		for _, p := range t.Places {
			for _, n := range p.Objects {
				text := n.Value.Get(p.Spelling(t.Keys[0])).Text()
				tr.seenAt[t][text] = append(tr.seenAt[t][text], n.Call.Index)
			}
		}
	}
	for i, c := range l.Calls {
		l.run.StopIfCancelled()
		if i > 0 && c.Record.Recording != l.Calls[i-1].Record.Recording {
			for _, e := range seq.FlatMap(l.Tables, func(t *Table) []*Entity { return t.Entities }) {
				e.doomed = e.doomed || e.FirstSeen().Epoch > 0 // the next recording may make another with its key
			}
		}
		if !c.Failed {
			tr.follow(c)
		}
	}
}

func (tr *tracker) follow(c *Call) {
	if c.Changes() {
		tr.followRenames(c)
		tr.forgetReplaced(c)
	}
	if s := c.Endpoint.Item; s != nil {
		c.Item = tr.sight(c, s, c.Body)
	}
	for _, li := range c.Endpoint.Lists {
		c.Listed[li] = tr.sightAll(c, li.Site, li.In(c))
	}
	if c.Endpoint.Deletes() {
		tr.lastDelete = c.Index
		tr.named(c, func(e *Entity, _ data.Leaf) { e.doomed = true })
	}
}

func (tr *tracker) sightAll(c *Call, s *Site, collection *data.Value) []*Entity {
	found := seq.Map(s.Unit().Parent.ItemsOf(collection), func(item *data.Value) *Entity {
		return tr.sight(c, s, item)
	})
	return seq.Keep(found, func(e *Entity) bool { return e != nil })
}

// sight notes the entity that a value at a site shows, and those that it embeds.
func (tr *tracker) sight(c *Call, s *Site, unit *data.Value) *Entity {
	object := unit.Get(s.Chain[0].PathFrom(s.Unit())...)
	if object.Kind() != jsontree.Object {
		return nil
	}
	e := tr.identify(c, s, object)
	if e == nil {
		return nil
	}
	seen := s.add(c, e, unit)
	for level, p := range s.Chain {
		tr.read(seen, s.Roots[level], unit.Get(p.PathFrom(s.Unit())...))
	}
	return e
}

func (s *Site) add(c *Call, e *Entity, object *data.Value) *Sighting {
	seen := &Sighting{Call: c, Site: s, Entity: e, Values: make(map[*Member]*data.Value, object.Len()+1),
		Object: object}
	e.Sightings, s.Sightings, e.doomed = append(e.Sightings, seen), append(s.Sightings, seen), false
	var options []data.Leaf
	if !c.Endpoint.Write {
		options = seq.Drop(c.Leaves, func(a data.Leaf) bool {
			return data.InPath(a.Pointer) || c.Endpoint.Item != nil && lexicon.IDLike(a.Pointer)
		})
	}
	g := seq.First(s.Groups, func(g *Group) bool { return slices.EqualFunc(g.Options, options, data.Leaf.Equal) })
	if g == nil {
		g = &Group{Site: s, Options: options, Bare: map[*Member]bool{}}
		s.Groups = append(s.Groups, g)
	}
	g.Sightings, seen.Group = append(g.Sightings, seen), g
	return seen
}

func (tr *tracker) read(seen *Sighting, parent *Member, object *data.Value) {
	s := seen.Site
	seen.Values[parent] = Opened
	for name, v := range object.Members() {
		m := parent.Child(name)
		if m == nil || m.Places[s] == nil {
			continue
		}
		if m.AsList != nil && m.AsList.Embeds[s] != nil && v.Kind() == jsontree.Array {
			m = m.AsList
		}
		switch inner := m.Embeds[s]; {
		case !data.Blank(v) && (v.IsScalar() || v.Index(0).IsScalar()):
			seen.Group.Bare[m] = true
		case inner != nil && m.Many && (v.Kind() == jsontree.Array || v.Kind() == jsontree.Object):
			v = jsontree.NewArray(seq.Map(tr.sightAll(seen.Call, inner, v), func(e *Entity) *data.Value {
				return e.key
			})...)
		case inner != nil && v.Kind() == jsontree.Object:
			if e := tr.sight(seen.Call, inner, v); e != nil {
				v = e.key
			}
		case m.Grouped && v.Kind() == jsontree.Object:
			tr.read(seen, m, v)
			continue
		}
		seen.Values[m] = v
	}
}

func identityText(identity []string) string { return strings.Join(identity, "\x00") }

func (tr *tracker) identify(c *Call, s *Site, object *data.Value) *Entity {
	t, p := s.Table, s.Chain[0]
	if !seq.Every(t.Keys, func(name string) bool { return object.Get(p.Spelling(name)).IsScalar() }) {
		for name, v := range object.Members() {
			if other := tr.byOtherID[t][[2]string{name, v.Text()}]; other != nil {
				return other
			}
		}
		return nil
	}
	identity := t.KeyTexts(p, object)
	if t.Scoped {
		identity = slices.Concat(t.ScopeOf(p, shapes.Node{Call: &c.Call, Value: object}), identity)
	}
	e := tr.byIdentity[t][identityText(identity)]
	if e == nil || e.doomed && e.isSucceededBy(c, object) || tr.reusesKey(c, s, e) {
		e = t.newEntity(identity, object.Get(p.Spelling(t.Keys[0])))
		tr.byIdentity[t][identityText(identity)] = e
	}
	e.object = object
	for name, v := range object.Members() {
		if v.IsScalar() && (lexicon.IDs.Has(name) || lexicon.Title.Has(name)) {
			tr.byOtherID[t][[2]string{name, v.Text()}] = e
		}
	}
	return e
}

// reusesKey reports whether a create says that it made an entity, under a key of its own choice that another had before
// some delete. The other may have gone with its parent, and so never have been named.
func (tr *tracker) reusesKey(c *Call, s *Site, e *Entity) bool {
	return c.Record.Status == http.StatusCreated && s == c.Endpoint.Item && !c.Texts[seq.Last(e.identity)] &&
		!c.Endpoint.Updates() &&
		e.lastSeen() != c && (e.doomed || e.lastSeen().Index < tr.lastDelete)
}

// isSucceededBy reports whether an object with the key of an entity that may be gone is plainly another.
func (e *Entity) isSucceededBy(c *Call, object *data.Value) bool {
	renames, bulk := c.Changes() && c.Endpoint.Updates(), c.Changes() && c.Request.Body.Kind() == jsontree.Array
	return seq.Some(object.Names(), func(name string) bool {
		was, is := e.object.Get(name), object.Get(name)
		remade := lexicon.Created.In(name) && data.IsTime(is) && lexicon.IDLike(e.Table.Keys[0])
		return was.IsScalar() && is.IsScalar() && was.Text() != is.Text() &&
			(remade || !renames && data.Distinctive(is) && (lexicon.Title.Has(name) || bulk))
	})
}

// Surrogate reports whether the table needs a key of our own, having no single member that is one.
func (t *Table) Surrogate() bool { return t.Scoped || len(t.Keys) != 1 }

func (t *Table) newEntity(identity []string, key *data.Value) *Entity {
	e := &Entity{Table: t, N: len(t.Entities), identity: identity, key: key}
	if t.Surrogate() {
		e.key = jsontree.NewInt(e.N + 1)
	}
	t.Entities = append(t.Entities, e)
	return e
}

// numberRows puts a table's entities in the order that its longest list suggests they are kept in, with new ones last.
func (l *learner) numberRows(t *Table) {
	var longest []*Entity
	newestFirst := 0
	sorts := func(c *Call) bool {
		return seq.Some(c.Leaves, func(a data.Leaf) bool { return lexicon.Sort.In(a.Pointer) })
	}
	for _, li := range l.listsOf(t) {
		for _, c := range seq.Drop(li.Endpoint.OK, sorts) {
			rows := c.Listed[li]
			if len(rows) > len(longest) && (c.Epoch == 0 || longest == nil) {
				longest = rows
			}
			if len(rows) > 1 {
				newestFirst += seq.OneIf(rows[0].Born != nil) - seq.OneIf(seq.Last(rows).Born != nil)
			}
		}
	}
	ordered := seq.Unique(slices.Concat(longest, t.Entities))
	if newestFirst > 0 {
		slices.Reverse(ordered)
	}
	t.Entities = seq.SortedBy(ordered, func(e *Entity) int {
		if e.Born == nil {
			return e.Arrives
		}
		return e.Born.Epoch
	})
	for n, e := range t.Entities {
		e.N = n
	}
}

func (s *Schema) listsOf(t *Table) []*List {
	return seq.Keep(s.Lists, func(li *List) bool { return li.Table == t })
}

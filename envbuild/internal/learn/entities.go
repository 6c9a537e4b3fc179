package learn

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// entity is one row through its life. A key that is deleted and made again stands for two.
type entity struct {
	kind      *kind
	n         int      // its row number
	identity  []string // the scope, if any, then the texts of the keys
	key       *value
	sightings []*sighting
	object    *value  // as it was last seen
	doomed    bool    // a delete has named it since it was last seen
	born      *call   // nil if no write made it
	deaths    []*call // at most one each time that the recordings start over
	arrives   int     // the epoch of the later recording that brought it, if the first is known to lack it
}

func (e *entity) firstSeen() *call { return e.sightings[0].call }
func (e *entity) lastSeen() *call  { return last(e.sightings).call }

// sighting is one object in one response.
type sighting struct {
	call   *call
	site   *site
	group  *group
	entity *entity
	values map[*member]*value // an embedded entity is its key, and an object that is taken apart is opened
}

// group is the sightings at a site by calls with the same options, which therefore show entities the same way.
type group struct {
	site      *site
	options   []leaf
	sightings []*sighting
	bare      map[*member]bool // members that held keys where other groups embed the entities
}

// opened stands for an object whose members are values of their own.
var opened = jsontree.NewObject()

// census follows entities through the recording.
type census struct {
	byIdentity map[*kind]map[string]*entity
	byOtherID  map[*kind]map[fact]*entity
	seenAt     map[*kind]map[string][]int // the calls that show each text of a natural key
	sentBy     map[string][]*call         // the changing calls that send each text
}

func (l *learner) sightEntities() {
	n := &census{map[*kind]map[string]*entity{}, map[*kind]map[fact]*entity{}, map[*kind]map[string][]int{}, map[string][]*call{}}
	for _, c := range keep(l.calls, (*call).changes) {
		for text := range scalars(c.args) {
			n.sentBy[text] = append(n.sentBy[text], c)
		}
	}
	sent := l.sentObjects()
	for _, k := range l.kinds {
		for _, root := range k.levels {
			k.decideGrouping(root, sent)
		}
		n.byIdentity[k], n.byOtherID[k], n.seenAt[k] = map[string]*entity{}, map[fact]*entity{}, map[string][]int{}
		for _, p := range k.places {
			for _, o := range p.objects {
				text := o.value.Get(k.keys[0]).Text()
				n.seenAt[k][text] = append(n.seenAt[k][text], o.call.t)
			}
		}
	}
	for _, c := range l.calls {
		if c.t > 0 && c.record.Recording != l.calls[c.t-1].record.Recording {
			for _, k := range l.kinds {
				for _, e := range k.entities {
					e.doomed = e.doomed || e.firstSeen().epoch > 0 // the next recording may make another with its key
				}
			}
		}
		if c.failed {
			continue
		}
		if c.changes() {
			n.followRenames(l.kinds, c)
			n.forgetReplaced(l.kinds, c)
		}
		if s := c.endpoint.item; s != nil {
			c.item = n.sight(c, s, c.body)
		}
		for _, list := range c.endpoint.lists {
			c.listed[list] = n.sightAll(c, list.site, c.body.Get(list.place.pathFrom(c.endpoint.root)...))
		}
		if c.endpoint.deletes() {
			n.named(l.kinds, c, func(e *entity, _ leaf) { e.doomed = true })
		}
	}
}

func (n *census) sightAll(c *call, s *site, collection *value) []*entity {
	found := each(s.unit().parent.itemsOf(collection), func(item *value) *entity { return n.sight(c, s, item) })
	return keep(found, func(e *entity) bool { return e != nil })
}

// sight notes the entity that a value at a site shows, and those that it embeds.
func (n *census) sight(c *call, s *site, unit *value) *entity {
	object := unit.Get(s.chain[0].pathFrom(s.unit())...)
	if object.Kind() != jsontree.Object {
		return nil
	}
	e := n.identify(c, s.kind, object)
	if e == nil {
		return nil
	}
	seen := s.add(c, e)
	for level, p := range s.chain {
		seen.read(s.roots[level], unit.Get(p.pathFrom(s.unit())...), n)
	}
	return e
}

func (s *site) add(c *call, e *entity) *sighting {
	seen := &sighting{call: c, site: s, entity: e, values: map[*member]*value{}}
	e.sightings, s.sightings, e.doomed = append(e.sightings, seen), append(s.sightings, seen), false
	var options []leaf
	if !c.endpoint.write {
		options = keep(c.leaves, func(a leaf) bool { return !inPath(a.pointer) })
	}
	g := first(s.groups, func(g *group) bool {
		return slices.EqualFunc(g.options, options, leaf.equals)
	})
	if g == nil {
		g = &group{site: s, options: options, bare: map[*member]bool{}}
		s.groups = append(s.groups, g)
	}
	g.sightings, seen.group = append(g.sightings, seen), g
	return seen
}

func (seen *sighting) read(parent *member, object *value, n *census) {
	s := seen.site
	seen.values[parent] = opened
	for _, m := range parent.children {
		v := object.Get(m.token)
		if v == nil || m.places[s] == nil {
			continue
		}
		if m.asList != nil && m.asList.embeds[s] != nil && v.Kind() == jsontree.Array {
			m = m.asList
		}
		switch inner := m.embeds[s]; {
		case !blank(v) && (v.IsScalar() || v.Index(0).IsScalar()):
			seen.group.bare[m] = true
		case inner != nil && m.many && (v.Kind() == jsontree.Array || v.Kind() == jsontree.Object):
			v = jsontree.NewArray(each(n.sightAll(seen.call, inner, v), func(e *entity) *value { return e.key })...)
		case inner != nil && v.Kind() == jsontree.Object:
			if e := n.sight(seen.call, inner, v); e != nil {
				v = e.key
			}
		case m.grouped && v.Kind() == jsontree.Object:
			seen.read(m, v, n)
			continue
		}
		seen.values[m] = v
	}
}

func (n *census) identify(c *call, k *kind, object *value) *entity {
	identity := k.keyTexts(object)
	keyed := every(k.keys, func(name string) bool { return object.Get(name).IsScalar() })
	if k.scoped {
		identity = append(slices.Clone(k.scopeOf(c, object)), identity...)
	}
	e := n.byIdentity[k][strings.Join(identity, "\x00")]
	for name, v := range object.Members() {
		if other := n.byOtherID[k][fact{name, v.Text()}]; !keyed && other != nil {
			return other
		}
	}
	if !keyed {
		return nil
	}
	if e == nil || e.doomed && e.isSucceededBy(c, object) {
		e = k.newEntity(identity, object.Get(k.keys[0]))
		n.byIdentity[k][strings.Join(identity, "\x00")] = e
	}
	e.object = object
	for name, v := range object.Members() {
		if v.IsScalar() && (idWords.Has(name) || titleWords.Has(name)) {
			n.byOtherID[k][fact{name, v.Text()}] = e
		}
	}
	return e
}

// isSucceededBy reports whether an object with the key of an entity that may be gone is plainly another.
func (e *entity) isSucceededBy(c *call, object *value) bool {
	renames := c.changes() && c.endpoint.updates()
	return some(object.Names(), func(name string) bool {
		was, is := e.object.Get(name), object.Get(name)
		return was.IsScalar() && is.IsScalar() && was.Text() != is.Text() && (createdWords.In(name) && isTime(is) && idLike(e.kind.keys[0]) ||
			!renames && distinctive(is) && (titleWords.Has(name) || c.changes() && c.request.Body.Kind() == jsontree.Array))
	})
}

// surrogate reports whether the kind needs a key of our own, having no single member that is one.
func (k *kind) surrogate() bool { return k.scoped || len(k.keys) != 1 }

func (k *kind) newEntity(identity []string, key *value) *entity {
	e := &entity{kind: k, n: len(k.entities), identity: identity, key: key}
	if k.surrogate() {
		e.key = jsontree.NewInt(e.n + 1)
	}
	k.entities = append(k.entities, e)
	return e
}

// named visits each known entity whose key is among a call's arguments.
func (n *census) named(kinds []*kind, c *call, visit func(*entity, leaf)) {
	for _, k := range kinds {
		for _, a := range c.leaves {
			identity := a.value.Text()
			if k.scoped {
				identity = strings.Join(c.request.Path, "\x00")
			}
			if e := n.byIdentity[k][identity]; e != nil && a.value.IsScalar() && (distinctive(a.value) || k.affinity(c.endpoint.noun()) > 0.4) {
				visit(e, a)
			}
		}
	}
}

// forgetReplaced lets a create use the key of a deleted entity for a new one.
func (n *census) forgetReplaced(kinds []*kind, c *call) {
	ep := c.endpoint
	if ep.deletes() || ep.updates() || ep.tool.Method == http.MethodPost && c.record.Status != http.StatusCreated && !createVerbs.In(ep.verb) &&
		len(ep.nouns) > 1 && ep.item == nil {
		return
	}
	forget := func(e *entity, _ leaf) {
		if e != nil && e.doomed && (ep.item != nil && ep.item.kind == e.kind || ep.item == nil && e.kind.affinity(ep.noun()) > 0.8) &&
			len(c.request.Body.Items()) > 0 {
			delete(n.byIdentity[e.kind], strings.Join(e.identity, "\x00"))
		}
	}
	n.named(kinds, c, forget)
	for _, k := range kinds {
		for _, a := range leavesOf("", c.body) {
			if a.value.IsScalar() && (ep.item == nil ||
				len(k.keys) == 1 && lastName(a.pointer) == k.keys[0] && strings.Count(a.pointer, "/") == len(ep.item.chain)) {
				forget(n.byIdentity[k][a.value.Text()], a)
			}
		}
	}
}

var renameWords = words.NewSet("new to destination dest target")

// followRenames keeps an entity the same when a write gives it a new key and the old one is not seen again.
func (n *census) followRenames(kinds []*kind, c *call) {
	n.named(kinds, c, func(e *entity, from leaf) {
		k, was := e.kind, from.value.Text()
		if k.surrogate() || e.key.Text() != was || n.outlives(k, was, c) {
			return
		}
		for _, to := range c.leaves {
			name, now := lastName(to.pointer), to.value.Text()
			if to.value.Kind() != jsontree.String || inPath(to.pointer) || n.byIdentity[k][now] != nil ||
				words.Affinity(name, k.keys[0]) < 0.8 && !renameWords.In(name) || !some(n.seenAt[k][now], func(t int) bool { return t >= c.t }) {
				continue
			}
			for _, other := range kinds {
				n.rekey(other, was, now, other == k || other.surrogate())
			}
			return
		}
	})
}

// outlives reports whether a key is seen after a write, before any other write could have brought it back.
func (n *census) outlives(k *kind, text string, write *call) bool {
	until := first(n.sentBy[text], func(c *call) bool { return c.t > write.t })
	return some(n.seenAt[k][text], func(t int) bool { return t >= write.t && (until == nil || t < until.t) })
}

// rekey renames every identity that holds the old key, or a path below it.
func (n *census) rekey(k *kind, was, now string, applies bool) {
	for _, e := range k.entities {
		before := strings.Join(e.identity, "\x00")
		if !applies || n.byIdentity[k][before] != e {
			continue
		}
		e.identity = each(e.identity, func(part string) string {
			if rest, found := strings.CutPrefix(part, was); found && (rest == "" || rest[0] == '/') {
				return now + rest
			}
			return part
		})
		if after := strings.Join(e.identity, "\x00"); after != before {
			delete(n.byIdentity[k], before)
			if n.byIdentity[k][after] = e; !k.surrogate() {
				e.key = jsontree.NewString(after)
			}
		}
	}
}

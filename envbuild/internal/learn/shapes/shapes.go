// Package shapes finds, from the responses alone, which objects are entities, which of them are one type,
// and their keys.
//
// Objects are one type when their identifying values recur across responses, whatever the routes are called.
package shapes

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Shapes is the form of every endpoint's responses, and the types that they show.
type Shapes struct {
	*calls.Recording
	Roots []*Place // by endpoint
	Types []*Type
}

// Type is a type of entity.
type Type struct {
	Name   string // a noun that no other type has
	Places []*Place
	Nouns  []string // what responses and routes call it, the likeliest first
	Keys   []string // the members that identify an object
	Scoped bool     // they do so only within the parent that the path names

	weak bool // the keys are merely distinct in each list, so an embedded look-alike is not taken for one
}

// Affinity rates how well a name fits the type.
func (t *Type) Affinity(name string) (score float64) {
	for _, noun := range t.Nouns {
		score = max(score, words.Affinity(noun, name))
	}
	return score
}

// Find derives the types of a recording.
func Find(run *search.Run, r *calls.Recording) *Shapes {
	s := &Shapes{Recording: r, Roots: seq.Map(r.Endpoints, rootOf)}
	var places []*Place
	for _, root := range s.Roots {
		settings := isSettings(root)
		root.Walk(func(p *Place) {
			if !settings && mayHoldEntities(p) || isStated(run, p) {
				places = append(places, p)
			}
		})
	}
	var types []*Type
	keys := map[*Type]search.Ranking[key]{}
	clusters, joins := cluster(run, places)
	for _, places := range regroup(run, clusters) {
		t := &Type{Places: places, Nouns: nounsOf(places)}
		if _, stated := t.takeStatedKey(run); !stated {
			keys[t] = t.chooseKeys(run)
		}
		if t.Keys != nil {
			types = append(types, t)
			for _, p := range places {
				p.Type = t
			}
		}
	}
	// Dropping a type can uncover what it held, so those with the shallowest places go first.
	for _, t := range seq.SortedBy(types, func(t *Type) int { return slices.Min(seq.Map(t.Places, (*Place).Depth)) }) {
		fact, stated := t.takeStatedKey(run)
		real := stated || s.isReal(t)
		for _, p := range t.Places {
			if !real || (t.weak || t.Scoped) && !p.onTop() {
				p.Type = nil
			}
		}
		if !real {
			continue
		}
		s.name(run, t)
		d := model.Decision{Kind: keyContest.Kind, Table: t.Name, Support: ordinals(t.Places...)}
		if s.Types = append(s.Types, t); stated {
			search.State(run, model.Decision{Kind: d.Kind, Table: t.Name}, fact, strings.Join(t.Keys, " and "))
		} else {
			search.Decide(run, d, keys[t], key.option)
		}
	}
	for _, j := range seq.Keep(joins, func(j join) bool { return j.p.Type != nil && j.p.Type == j.q.Type }) {
		j.decide(run)
	}
	return s
}

// FreeName returns a noun, with a number if it is taken.
func FreeName(noun string, taken []string) string {
	name := noun
	for n := 2; slices.Contains(taken, name); n++ {
		name = noun + "_" + strconv.Itoa(n)
	}
	return name
}

// mayHoldEntities keeps the search away from places that can have no key.
func mayHoldEntities(p *Place) bool {
	listed := p.isItem() && !p.Parent.inList()
	// An object whose id is always empty is a form to fill in.
	ids := seq.Keep(ownIdentifiers(p), lexicon.IDLike)
	blank := len(ids) > 0 && seq.Every(p.Child(ids[0]).Nodes, func(n Node) bool { return n.Value.Text() == "" })
	// Nor is one that only says where another page is an entity, though its link tells it from the rest.
	blank = blank || seq.Some(p.members, lexicon.Limit.Has) && seq.Every(p.members, func(name string) bool {
		return lexicon.Limit.Has(name) || lexicon.OffsetNames.Has(name) || lexicon.PageNames.Has(name) ||
			lexicon.Link.Has(name) || name == "url"
	})
	return len(p.Objects) > 0 && !blank && (listed || len(ownIdentifiers(p)) > 0) && (p.Parent != nil ||
		seq.Every(p.Nodes, func(n Node) bool {
			return n.Value.Kind() == jsontree.Object || !data.Distinctive(n.Value)
		}))
}

// isSettings reports whether a response is mostly values of its own, so that any list in it is one more setting and not
// what the call is about.
func isSettings(root *Place) bool {
	const fewestSettings = 20
	isEntity := func(p *Place) bool { return mayHoldEntities(p) && seq.Some(p.members, lexicon.IDLike) }
	if len(root.Objects) == 0 || len(root.Endpoint.Tool.Params) > 0 || mayHoldEntities(root) ||
		seq.Some(root.Children, isEntity) {
		return false
	}
	return seq.Every(seq.Thin(root.Objects, 8), func(n Node) bool {
		own := seq.Drop(data.Leaves(n.Value), func(a data.Leaf) bool {
			return a.Value.Index(0).Kind() == jsontree.Object
		})
		return len(own) >= fewestSettings && len(own) > len(data.Texts(n.Value))/2
	}) && len(root.Children) > 4
}

// nounsOf puts a route's noun first, as the application's own word for the type; a member's name is often a role.
func nounsOf(places []*Place) []string {
	const routeVotes, mostMemberVotes = 3, 2
	votes := map[string]int{}
	for _, p := range places {
		if p.noun == p.Endpoint.Noun() {
			votes[p.noun] += routeVotes
		} else if votes[p.noun] < mostMemberVotes {
			votes[p.noun]++
		}
	}
	return seq.SortedBy(seq.Unique(seq.Map(places, (*Place).Noun)), func(noun string) int { return -votes[noun] })
}

// isReal tells entities from envelopes, receipts and nested data that merely have something like a key.
func (s *Shapes) isReal(t *Type) bool {
	reads := seq.Drop(t.Places, func(p *Place) bool { return p.Endpoint.Write })
	tops := seq.Keep(t.Places, (*Place).onTop)
	hasID := len(t.Keys) == 1 && (lexicon.IDLike(t.Keys[0]) || t.Keys[0] == MapKey) && !t.weak
	switch {
	case len(reads) == 0:
		return hasID && seq.Some(tops, func(p *Place) bool { return s.isMade(t, p) })
	case t.weak && seq.Some(t.Keys, lexicon.Link.Has):
		return false
	case seq.Some(tops, func(p *Place) bool { return p.inList() && !p.Endpoint.Write }):
		return true
	case t.weak || seq.Every(t.Places, func(p *Place) bool { return len(p.Children) < 2 }):
		return false
	case len(tops) > 0 && (seq.Some(reads, (*Place).onTop) || seq.Some(t.Places, (*Place).isItem)):
		routes := seq.Unique(seq.Map(t.Places, func(p *Place) string { return p.Endpoint.Tool.PathTemplate }))
		return hasID || seq.Some(tops, func(p *Place) bool { return p.isAskedFor(t.Keys[0]) }) ||
			len(routes) > 1 && len(tops) < len(t.Places)
	case !hasID || t.Scoped:
		return false
	}
	return t.isShared() || seq.Some(s.Endpoints, func(ep *calls.Endpoint) bool {
		named := seq.Some(ep.Nouns, func(noun string) bool { return t.Affinity(noun) > lexicon.Alike })
		return named && seq.Some(ep.OK, func(c *calls.Call) bool {
			return seq.Some(reads[0].Objects, func(n Node) bool { return c.Texts[t.KeyTexts(reads[0], n.Value)[0]] })
		})
	})
}

var writeOnly = search.NewAbility("type/write-only",
	"what only writes show is a type if they echo their input under a new id, or later calls name that id")

// isMade reports whether a write's answer at a place is a thing that it made, and no mere receipt.
func (s *Shapes) isMade(t *Type, p *Place) bool {
	const fewestMembers = 3
	return writeOnly.On() && p.Endpoint.Tool.Method == http.MethodPost && len(p.Children) >= fewestMembers &&
		seq.Some(p.Objects, func(n Node) bool {
			key := n.Value.Get(p.Spelling(t.Keys[0]))
			echoes := seq.Some(data.Leaves(n.Value), func(a data.Leaf) bool {
				return data.Distinctive(a.Value) && seq.Some(n.Call.Leaves, func(sent data.Leaf) bool {
					return data.LastName(sent.Pointer) == data.LastName(a.Pointer) &&
						jsontree.Equal(sent.Value, a.Value)
				})
			})
			named := seq.Some(s.Calls[n.Call.Index+1:], func(c *calls.Call) bool {
				return !c.Failed && data.Distinctive(key) && slices.Contains(c.Request.Path, key.Text())
			})
			return !n.Call.Texts[key.Text()] && !n.Call.SignsIn() && (echoes || named)
		})
}

// isShared reports whether different owners embed the same object, and equal keys never stand for different ones.
func (t *Type) isShared() bool {
	shared := false
	for _, p := range t.Places {
		for _, same := range p.simultaneous(t.Keys) {
			for _, n := range same[1:] {
				if differ(same[0].Value, n.Value) || n.Call == same[0].Call && !jsontree.Equal(n.Value, same[0].Value) {
					return false
				}
				path := n.Call.Request.Path
				shared = shared || n.Call == same[0].Call ||
					len(path) > 0 && !slices.Equal(path, same[0].Call.Request.Path)
			}
		}
	}
	return shared
}

// simultaneous groups a place's objects by their epoch and the values of some members.
func (p *Place) simultaneous(members []string) [][]Node {
	type moment struct {
		epoch int
		key   string
	}
	return seq.GroupBy(p.Objects,
		func(n Node) moment { return moment{n.Call.Epoch, strings.Join(p.texts(n.Value, members), "\x00")} })
}

func (p *Place) texts(object *data.Value, members []string) []string {
	return seq.Map(members, func(name string) string { return object.Get(p.Spelling(name)).Text() })
}

// differ reports whether two objects have different distinctive values in some member.
func differ(a, b *data.Value) bool {
	for name, v := range a.Members() {
		if v.IsScalar() && data.Distinctive(v) && data.Distinctive(b.Get(name)) && !jsontree.Equal(v, b.Get(name)) {
			return true
		}
	}
	return false
}

package task

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// scope is a set of entities that the recording saw whole: all of a kind, or all in one place. Only within one may a
// prompt speak of "the" entity that looks some way, of "every" one, or of how many there are.
type scope struct {
	fact    // where they are; it has no text for all of a kind
	members []*entity
}

// placeAt returns the link that places a kind at another, or "".
func (k *kind) placeAt(other *kind) string {
	return seq.First(k.placeFields, func(field string) bool { return k.links[field].to == other })
}

// place returns what an entity belongs to, or nil.
func (e *entity) place() *entity {
	return seq.Last(seq.Head(seq.FlatMap(e.kind.placeFields, e.follow), 1))
}

// places returns what an entity belongs to, the nearest first. A folder's own folder does not count.
func (e *entity) places() (all []*entity) {
	for at := e.place(); at != nil && len(all) < 3; at = at.place() {
		if all = append(all, at); at.kind == e.kind {
			break
		}
	}
	return all
}

// within returns the entities of a kind that belong to a place, directly or not, and whether those are all that do.
func (k *kind) within(place *entity) (members []*entity, sure bool) {
	members = seq.Keep(k.all, func(e *entity) bool { return slices.Contains(e.places(), place) })
	if k.whole || k.sure[place] {
		return members, true
	}
	for _, field := range seq.Head(k.placeFields, 1) {
		if between := k.links[field].to; between != k && between != place.kind && between.placeAt(place.kind) != "" {
			parents, known := between.within(place)
			sure = known && seq.Every(parents, func(parent *entity) bool { return k.sure[parent] })
		}
	}
	return members, sure
}

// scopes returns those that an entity is in. The caller must not change the slice.
func (e *entity) scopes() []scope {
	if e.knownScopes != nil {
		return *e.knownScopes
	}
	var scopes []scope
	k := e.kind
	if k.whole {
		scopes = append(scopes, scope{members: k.all})
	}
	for i, place := range e.places() {
		members, sure := k.within(place)
		field := seq.First(k.placeFields, func(field string) bool {
			return slices.Contains(e.follow(field), e.place())
		})
		if p, named := place.namedWithin(2); sure && named && (i > 0 || !k.whole) {
			if field == k.folder() {
				p.text = quote(place.get(k.IDField))
			}
			p.text = seq.Either(i == 0, k.preposition(field), "in") + " " + p.text
			scopes = append(scopes, scope{fact{phrase: p, field: field, stance: placing}, members})
		}
	}
	e.knownScopes = &scopes
	return scopes
}

// pickKnown picks an entity, if it can one that is in some scope.
func (a *app) pickKnown(k *kind) (e *entity) {
	for range 10 {
		if e = pick(a, k.all); len(e.scopes()) > 0 {
			break
		}
	}
	return e
}

// telling returns the facts that set a member apart from some others of a scope.
func (s scope) telling(e *entity, avoid ...string) []fact {
	return seq.Keep(e.facts(), func(f fact) bool {
		return !slices.Contains(avoid, f.field) && (s.text == "" || f.stance != placing) &&
			len(fitting(s.members, f)) < len(s.members)
	})
}

// words is a phrase for some members of a scope, which are those that fit some facts. To know that, an agent must list
// all that are in their place, and see the facts of these.
func (s scope) words(article, noun string, fit []*entity, facts ...fact) phrase {
	p := qualified(article, noun, append(slices.Clip(facts), s.fact)...)
	for _, e := range fitting(s.members, seq.Keep(facts, func(f fact) bool { return f.stance == placing })...) {
		if e.listed() {
			p.needs = append(p.needs, need{entity: e})
		}
	}
	for _, e := range fit {
		for _, f := range facts {
			p.needs = append(p.needs, need{entity: e, field: f.field})
		}
	}
	return p
}

// group is all the entities of a scope that share some facts.
type group struct {
	scope
	kind  *kind
	facts []fact
	fit   []*entity
}

// groupAround picks a group that an entity is in, of which an agent can see all, without use of the given fields.
func (a *app) groupAround(e *entity, least, most int, avoid ...string) (g group, ok bool) {
	scopes := seq.Drop(e.scopes(), func(s scope) bool { return s.field != "" && slices.Contains(avoid, s.field) })
	for range 4 * seq.OneIf(len(scopes) > 0 && e.kind.noun != "") {
		g = group{scope: pick(a, scopes), kind: e.kind}
		g.facts = seq.Head(shuffled(a, g.telling(e, avoid...)), a.random.IntN(3)+seq.OneIf(g.text == ""))
		g.facts = seq.Head(g.facts, 2)
		g.fit = fitting(g.members, g.facts...)
		idle := len(g.facts) == 2 && (g.facts[0].field == g.facts[1].field ||
			len(g.fit) == min(len(fitting(g.members, g.facts[0])), len(fitting(g.members, g.facts[1]))))
		if !idle && len(g.fit) >= least && len(g.fit) <= most && g.visible() {
			return g, true
		}
	}
	return g, false
}

// identity is the same for one group in any scene, in whatever order its facts come.
func (g group) identity() string {
	facts := slices.Sorted(slices.Values(seq.Map(g.facts, func(f fact) string { return f.text })))
	return strings.Join(strings.Fields(plural(g.kind.noun)+" "+g.text+" "+strings.Join(facts, " ")), " ")
}

func (g group) visible() bool {
	return seq.Every(g.fit, func(e *entity) bool {
		return e.listed() && seq.Every(g.facts, func(f fact) bool { return e.shows(f.field) })
	})
}

// worded is a phrase for a group. It warns that closed or deleted entities count too, since lists often leave them out.
func (g group) worded(article, noun string, spokenOf ...string) phrase {
	p, k := g.words(article, noun, g.fit, g.facts...), g.kind
	states := seq.Keep(k.Fields, func(field string) bool {
		return stateNames.In(field) && k.telling(field) && !slices.Contains(spokenOf, field) &&
			!seq.Some(g.facts, func(f fact) bool { return f.field == field }) &&
			seq.Some(k.all, func(e *entity) bool { return !alike(e.get(field), k.all[0].get(field)) })
	})
	if len(states) > 0 {
		p.text += " (whatever the " + strings.Join(seq.Map(states, k.called), " or ") + ")"
	}
	return p
}

package learn

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// kind is a type of entity, and becomes a table.
type kind struct {
	table  *model.Table
	fields *interp.Table
	places []*place
	nouns  []string
	keys   []string // the members that identify an object
	scoped bool     // they do so only within the parent that the path names
	weak   bool     // they are merely distinct in each list, so an embedded look-alike is not taken for one

	sites     []*site
	levels    []*member // the members of the object itself, then of each wrapper around it
	entities  []*entity
	columns   []*column
	key       *column
	whenNamed *model.Effect   // makes one from the name in /item, if naming one is enough to make it
	short     *column         // the last part of the key, if that is a resource name
	order     []model.SortKey // how its lists are most often sorted
}

// affinity rates how well a name fits the kind.
func (k *kind) affinity(name string) (score float64) {
	for _, noun := range k.nouns {
		score = max(score, words.Affinity(noun, name))
	}
	return score
}

func (l *learner) findKinds() {
	var places []*place
	for _, ep := range l.endpoints {
		ep.root = &place{endpoint: ep}
		for _, c := range ep.ok {
			if c.body != nil {
				ep.root.nodes = append(ep.root.nodes, node{call: c, value: c.body})
			}
		}
		ep.root.grow().walk(func(p *place) {
			if mayHoldEntities(p) {
				places = append(places, p)
			}
		})
	}
	var kinds []*kind
	for _, cluster := range clusterPlaces(places) {
		if k := newKind(cluster); k != nil {
			kinds = append(kinds, k)
			for _, p := range k.places {
				p.kind = k
			}
		}
	}
	// Dropping a kind can uncover what it held, so those with the shallowest places go first.
	depth := func(k *kind) int { return slices.Min(each(k.places, (*place).depth)) }
	slices.SortStableFunc(kinds, func(a, b *kind) int { return depth(a) - depth(b) })
	for _, k := range kinds {
		real := l.isReal(k)
		for _, p := range k.places {
			if !real || (k.weak || k.scoped) && !p.onTop() {
				p.kind = nil
			}
		}
		if real {
			l.addKind(k)
		}
	}
	for _, ep := range l.endpoints {
		ep.findSites()
	}
}

func (p *place) depth() int {
	if p.parent == nil {
		return 0
	}
	return p.parent.depth() + 1
}

// core returns the entity that an array item or a response is mainly about: the shallowest, then the largest.
func (p *place) core() *place {
	for level := []*place{p}; len(level) > 0; {
		if found := best(level, 0, func(q *place) float64 {
			return weight(q.kind != nil, float64(len(q.children)*len(q.objects)))
		}); found != nil {
			return found
		}
		level = slices.Concat(each(level, func(q *place) []*place { return q.children })...)
	}
	return nil
}

// onTop reports whether the place is a response's own entity or list item, not something that one embeds.
func (p *place) onTop() bool {
	unit := p.unit()
	return unit.core() == p && (unit.parent == nil || unit.parent.unit().parent == nil && unit.parent.unit().core() == nil)
}

func (l *learner) addKind(k *kind) {
	name := k.nouns[0]
	for n := 2; some(l.kinds, func(other *kind) bool { return other.table.Name == name }); n++ {
		name = k.nouns[0] + "_" + strconv.Itoa(n)
	}
	k.table = &model.Table{Name: name}
	l.kinds, l.model.Tables = append(l.kinds, k), append(l.model.Tables, k.table)
}

func newKind(places []*place) *kind {
	k := &kind{places: places}
	votes := map[string]float64{}
	for _, p := range places {
		// A route's noun is the application's own word for the type; a member's name is often a role.
		if noun := p.noun(); noun == p.endpoint.noun() {
			votes[noun] += 3
		} else {
			votes[noun] = max(votes[noun], min(votes[noun]+1, 2))
		}
	}
	k.nouns = unique(each(places, (*place).noun))
	slices.SortStableFunc(k.nouns, func(a, b string) int { return int(votes[b] - votes[a]) })
	if k.chooseKeys(); k.keys == nil {
		return nil
	}
	k.scoped = some(places, k.repeatsAcrossParents) || k.namedWithinParent()
	return k
}

// chooseKeys prefers an id, then what requests name the entity by, then whatever tells listed objects apart.
func (k *kind) chooseKeys() {
	main := best(k.places, 0, func(p *place) float64 { return float64(len(p.objects)) + weight(!p.endpoint.write, 1000) })
	names := keep(main.memberNames(), main.oftenHas)
	works := func(keys ...string) bool {
		return every(k.places, func(p *place) bool { return !every(keys, p.oftenHas) || p.tellsApart(keys) })
	}
	reach := func(name string) float64 {
		return float64(count(k.places, func(p *place) bool { return p.alwaysHas(name) })) + weight(words.Fold(name) == "id", 0.5)
	}
	own := best(names, 0, func(name string) float64 {
		leads := name == names[0] && main.parent != nil && main.parent.items == main &&
			len(unique(each(main.objects, func(n node) string { return n.value.Get(name).Text() }))) > 2 &&
			!some(names, func(other string) bool { return words.Fold(other) == "id" }) && len(main.endpoint.tool.Params) == 0
		ownID := idLike(name) && (leads || k.affinity(name) > 0.4 || words.Affinity(main.endpoint.noun(), name) > 0.8 ||
			main.unit().parent == nil && some(main.endpoint.nouns, func(noun string) bool { return words.Affinity(noun, name) > 0.8 }))
		return weight((idWords.Has(name) || name == mapKey || ownID) &&
			works(name), reach(name)+weight(words.Fold(name) == "id", 100)+weight(idWords.Has(name), 0.2)+weight(leads, 0.3))
	})
	if own != "" {
		k.keys = []string{own}
		return
	}
	for _, p := range k.places {
		if asked := keep(names, p.isAskedFor); len(asked) > 0 && works(asked...) {
			k.keys = asked
			if single := first(asked, func(name string) bool { return works(name) }); single != "" && main.parent != nil &&
				main.parent.items == main {
				k.keys = []string{single}
			}
			return
		}
	}
	if ids := keep(names, idLike); len(ids) > 1 && len(ids) < 4 && slices.Equal(ids, names[:len(ids)]) && works(ids...) {
		k.keys = ids // a link between entities
		return
	}
	if natural := first(names, func(name string) bool { return naturalKeys.Has(name) && works(name) }); natural != "" {
		k.keys = []string{natural}
		return
	}
	k.weak = true
	ids := keep(names, idLike)
	for _, keys := range [][]string{ids, names} {
		if len(keys) > 0 && works(keys...) {
			k.keys = keys
			return
		}
	}
}

// isAskedFor reports whether a read's single object always repeats one of the request's values in that member.
func (p *place) isAskedFor(name string) bool {
	return p.unit().parent == nil && !p.endpoint.write && some(pointersOf(p.endpoint.ok), func(pointer string) bool {
		return every(p.objects, func(n node) bool {
			sent := n.call.args.At(pointer)
			return sent.IsScalar() && n.value.Get(name).IsScalar() && sent.Text() == n.value.Get(name).Text()
		})
	})
}

func (k *kind) keyTexts(object *value) []string {
	return each(k.keys, func(name string) string { return object.Get(name).Text() })
}

// scopeOf returns the path values of a call that are not the object's own key.
func (k *kind) scopeOf(c *call, object *value) []string {
	scope := c.request.Path
	if len(scope) > 0 && slices.Contains(k.keyTexts(object), last(scope)) {
		return scope[:len(scope)-1]
	}
	return scope
}

// namedWithinParent reports whether entities are only ever seen under one of several parents, and callers choose their keys.
func (k *kind) namedWithinParent() bool {
	scope := func(n node) []string { return k.scopeOf(n.call, n.value) }
	objects := slices.Concat(each(k.places, func(p *place) []node { return p.objects })...)
	if len(k.keys) != 1 || len(scope(objects[0])) == 0 || !every(k.places, func(p *place) bool { return p.depth() <= 2 }) ||
		!every(objects, func(n node) bool { return len(scope(n)) == len(scope(objects[0])) }) {
		return false
	}
	homes := groupBy(objects, func(n node) string { return k.keyTexts(n.value)[0] })
	return every(homes, func(same []node) bool {
		return every(same, func(n node) bool { return slices.Equal(scope(n), scope(same[0])) })
	}) &&
		some(objects, func(n node) bool {
			return n.call.record.Status == http.StatusCreated && n.call.endpoint.write &&
				slices.Contains(n.call.request.Path, k.keyTexts(n.value)[0]) && distinctive(n.value.Get(k.keys[0]))
		})
}

// repeatsAcrossParents reports whether one key stands for different objects under different paths at one time.
func (k *kind) repeatsAcrossParents(p *place) bool {
	if len(p.endpoint.tool.Params) == 0 || p.endpoint.write {
		return false
	}
	return some(groupBy(p.objects, func(n node) fact { return fact{strconv.Itoa(n.call.epoch), strings.Join(k.keyTexts(n.value), "\x00")} }),
		func(same []node) bool {
			a := same[0]
			return some(same, func(b node) bool {
				return !slices.Equal(k.scopeOf(a.call, a.value), k.scopeOf(b.call, b.value)) && differIn(a.value, b.value)
			})
		})
}

func differIn(a, b *value) bool {
	return some(a.Names(), func(name string) bool {
		return distinctive(a.Get(name)) && a.Get(name).IsScalar() && distinctive(b.Get(name)) && !jsontree.Equal(a.Get(name), b.Get(name))
	})
}

// isReal tells entities from envelopes, receipts and nested data that merely have something like a key.
func (l *learner) isReal(k *kind) bool {
	reads := keep(k.places, func(p *place) bool { return !p.endpoint.write })
	tops := keep(k.places, (*place).onTop)
	hasID := len(k.keys) == 1 && (idLike(k.keys[0]) || k.keys[0] == mapKey) && !k.weak
	switch {
	case len(reads) == 0:
		return false
	case k.weak && some(k.keys, linkWords.Has):
		return false
	case some(tops, func(p *place) bool { return p.unit().parent != nil && !p.endpoint.write }):
		return true
	case k.weak || every(k.places, func(p *place) bool { return len(p.children) < 2 }):
		return false
	case len(tops) > 0 && some(k.places, func(p *place) bool { return p.onTop() && !p.endpoint.write || p.parent != nil && p.parent.items == p }):
		return hasID || some(tops, func(p *place) bool { return p.isAskedFor(k.keys[0]) }) ||
			len(unique(each(k.places, func(p *place) string { return p.endpoint.tool.PathTemplate }))) > 1 && len(tops) < len(k.places)
	case !hasID || k.scoped:
		return false
	}
	return k.isShared() || some(l.endpoints, func(ep *endpoint) bool {
		return some(ep.nouns, func(noun string) bool { return k.affinity(noun) > 0.8 }) && some(ep.ok, func(c *call) bool {
			sent := scalars(c.args)
			return some(reads[0].objects, func(n node) bool { return sent[n.value.Get(k.keys[0]).Text()] })
		})
	})
}

// isShared reports whether different owners embed the same object, and equal keys never stand for different ones.
func (k *kind) isShared() bool {
	shared := false
	for _, p := range k.places {
		for _, same := range groupBy(p.objects, func(n node) fact { return fact{strconv.Itoa(n.call.epoch), n.value.Get(k.keys[0]).Text()} }) {
			for _, n := range same[1:] {
				if differIn(same[0].value, n.value) || n.call == same[0].call && !jsontree.Equal(n.value, same[0].value) {
					return false
				}
				shared = shared || n.call == same[0].call ||
					len(n.call.request.Path) > 0 && !slices.Equal(n.call.request.Path, same[0].call.request.Path)
			}
		}
	}
	return shared
}

package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// recipe is a recorded call whose arguments are traced to one entity, so that it can be made again for another.
type recipe struct {
	Call
	effect effect
	kind   *kind
	slots  []slot
}

type effect int

const (
	reads effect = iota
	creates
	updates
	deletes
)

// slot is a leaf of a recipe. Unless it is constant, it is the value at a route from the entity.
type slot struct {
	leaf
	route
	role   role
	inPath bool
	uses   map[use]bool
}

type role int

const (
	constant role = iota // nothing explains it
	address              // it says which entity is meant
	payload              // it is stored
	inside               // it is part of an item of an array field
)

// slotsOf returns the leaves of a call, not yet traced to any entity.
func (a *app) slotsOf(call Call) []slot {
	uses, inPath := a.usesOf(call.Tool), call.Arguments.Names()[:len(a.tools[call.Tool].Params)]
	return seq.Map(leavesOf(call.Arguments), func(l leaf) slot {
		return slot{leaf: l, inPath: slices.Contains(inPath, l.steps[0]), uses: a.usesOfLeaf(uses, call, l)}
	})
}

func (s slot) storedIn(k *kind, field string) bool { return s.uses[use{column{k, field}, true}] }
func (s slot) soughtIn(k *kind, field string) bool { return s.uses[use{column{k, field}, false}] }

// routesFrom returns the routes of up to two links from an entity to the slot's value, in a column that it is used in.
// One whose root it is stored in comes first, and then a shorter one.
func (s slot) routesFrom(e *entity, via ...string) (found []route) {
	if e == nil {
		return nil
	}
	for field, held := range e.fields.Members() {
		l, stored := e.kind.links[field], len(via) == 0 && s.storedIn(e.kind, field)
		if next := e.follow(field); len(next) > 0 && len(via) < 2 && (len(via) == 0 || !l.many) {
			for _, target := range next {
				found = append(found, s.routesFrom(target, append(slices.Clip(via), field)...)...)
			}
		} else if stored && (jsontree.Equal(held, s.value) || spells(held, s.value)) ||
			(stored || s.soughtIn(e.kind, field)) && s.sample().IsScalar() && holds(items(held), s.sample()) {
			found = append(found, route{via, field})
		}
	}
	return seq.SortedBy(found, func(r route) int { return len(r.via) - 3*seq.OneIf(s.storedIn(e.kind, r.root())) })
}

var identifiers = words.NewSet("id iid uid uuid number index key slug identifier name login username code")

// identifies holds for a field by which a call may name an entity.
func (k *kind) identifies(field string) bool {
	return field == k.IDField || field == k.label || identifiers.Has(field)
}

// spells reports whether a stored text is a sent one with little added or taken away, such as markup or a sign.
func spells(stored, sent *jsontree.Value) bool {
	a, b := strings.ToLower(stored.Text()), strings.ToLower(sent.Text())
	return stored.Kind() == jsontree.String && sent.Kind() == jsontree.String && min(len(a), len(b)) >= 4 &&
		(strings.Contains(a, b) && len(a) <= len(b)+16 || strings.Contains(b, a) && len(b) <= len(a)+1)
}

// trace explains a call by one entity, which is nil before it is created and after it is deleted.
// Each slot takes the first role that fits it.
func trace(call Call, slots []slot, effect effect, before, after *entity) *recipe {
	r := &recipe{Call: call, effect: effect, kind: cmp.Or(before, after).kind}
	changed := func(to route) bool {
		return before == nil || after != nil && !jsontree.Equal(before.get(to.root()), after.get(to.root()))
	}
	many := func(to route) bool { return r.kind.links[to.root()] != nil && r.kind.links[to.root()].many }
	own := seq.Map(r.kind.Fields, func(field string) route { return route{field: field} })
	for _, s := range slots {
		take := func(role role, routes []route, fits func(route) bool) {
			if i := slices.IndexFunc(routes, fits); i >= 0 && s.role == constant {
				s.role, s.route = role, routes[i]
			}
		}
		was, is := s.routesFrom(before), s.routesFrom(after)
		stores := func(to route) bool { return s.storedIn(r.kind, to.root()) && changed(to) }
		take(address, was, func(to route) bool { return s.inPath && len(to.via) == 0 && !changed(to) })
		take(payload, is, func(to route) bool { return effect == creates || stores(to) })
		take(payload, was, func(to route) bool { return many(to) && stores(to) }) // it is taken out
		take(address, was, func(to route) bool { return !many(to) })
		take(inside, own, func(to route) bool {
			has := func(item *jsontree.Value) bool {
				return item.Kind() == jsontree.Object && holds(item.Items(), s.value)
			}
			return effect == updates && stores(to) &&
				seq.Some(differing(before.get(to.field), after.get(to.field)), has)
		})
		r.slots = append(r.slots, s)
	}
	return r
}

// explained counts the slots that are traced to the entity, each a little less for every link on the way.
func (r *recipe) explained() float64 {
	return seq.Sum(r.slots, func(s slot) float64 {
		return seq.Either(s.role == constant, 0, 1-0.15*float64(len(s.via)))
	})
}

// traceRead returns a read as it was recorded, and a recipe for each kind that it is addressed to.
func (a *app) traceRead(call Call, now *snapshot) []*recipe {
	var found []*recipe
	slots := a.slotsOf(call)
	for _, k := range a.kinds {
		var traced []*recipe
		for _, s := range slots {
			for _, field := range k.Fields {
				if s.soughtIn(k, field) && (k.identifies(field) || handles.Has(field)) {
					for _, e := range seq.Thin(now.holding(k, field, s.sample().Text()), 8) {
						traced = append(traced, trace(call, slots, reads, e, nil))
					}
				}
			}
		}
		if best := seq.Most(traced, (*recipe).explained); best != nil && best.explained() > 0 {
			found = append(found, best)
		}
	}
	found = seq.SortedBy(found, func(r *recipe) float64 { return -r.explained() })
	return append([]*recipe{{Call: call}}, seq.Head(found, 3)...)
}

// differing returns the items that only one of two arrays holds.
func differing(before, after *jsontree.Value) []*jsontree.Value {
	return append(without(items(after), items(before)), without(items(before), items(after))...)
}

func without(values, others []*jsontree.Value) []*jsontree.Value {
	return slices.DeleteFunc(slices.Clone(values), func(v *jsontree.Value) bool { return holds(others, v) })
}

// aimedAt returns the recipe's call with its addresses set to another entity's.
func (r *recipe) aimedAt(e *entity) (call Call, ok bool) {
	call = r.Call
	for _, s := range r.slots {
		if s.role == address {
			v := s.first(e)
			if v == nil && s.inPath {
				return call, false
			}
			call.Arguments = s.put(call.Arguments, v)
		}
	}
	return call, true
}

// having returns the slots of one role.
func (r *recipe) having(role role) []slot {
	return slices.DeleteFunc(slices.Clone(r.slots), func(s slot) bool { return s.role != role })
}

// bare returns the call without the slots of one role, apart from those in the path.
func (r *recipe) bare(call Call, role role) Call {
	for _, s := range r.having(role) {
		if !s.inPath {
			call.Arguments = s.put(call.Arguments, nil)
		}
	}
	return call
}

// traceWrite explains a call by the changed entity that accounts for most of its arguments.
func (a *app) traceWrite(call Call, changes []interp.Change, was, now *snapshot) (best *recipe) {
	most, slots := -1.0, a.slotsOf(call)
	for _, change := range changes[:min(len(changes), 50)] {
		k := a.kindOf(change.Type)
		before, after := &entity{kind: k, id: change.ID, fields: change.Before, in: was}, &entity{kind: k,
			id: change.ID, fields: change.After, in: now}
		effect, bonus := updates, 0.0
		if change.Before == nil {
			effect, before, bonus = creates, nil, 0.3
		} else if change.After == nil {
			effect, after, bonus = deletes, nil, 0.5
		}
		r := trace(call, slots, effect, before, after)
		if score := r.explained() + bonus; k.noun != "" && score > most {
			best, most = r, score
		}
	}
	return best
}

func (r *recipe) noteSettable() {
	for _, s := range r.slots {
		if s.role == payload || s.role == inside {
			r.kind.settable[s.root()] = true
			if s.role == payload && len(s.via) == 0 {
				r.kind.sent[s.field] = append(r.kind.sent[s.field], without(items(s.value), r.kind.sent[s.field])...)
			}
		}
	}
}

package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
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

// slot is a leaf of a recipe, with what it may stand for, likeliest first.
type slot struct {
	leaf
	inPath   bool
	meanings []meaning
}

// meaning says that a leaf is the value at a route from the entity.
type meaning struct {
	route
	role  role
	score float64
}

type role int

const (
	constant role = iota // nothing explains it
	address              // it says which entity is meant
	payload              // it is stored
	inside               // it is part of an item of an array field
)

func (s slot) meaning() meaning {
	if len(s.meanings) == 0 {
		return meaning{}
	}
	return s.meanings[0]
}

// routesTo lists the routes of up to two links from an entity to a value, rated by how well they fit the leaf's name.
func routesTo(e *entity, l leaf, role role, via ...string) (found []meaning) {
	for field, held := range e.fields.Members() {
		if e.kind.links[field] != nil && len(via) < 2 && (len(via) == 0 || !e.kind.links[field].many) {
			for _, next := range e.follow(field) {
				found = append(found, routesTo(next, l, role, append(slices.Clip(via), field)...)...)
			}
			if len(e.follow(field)) > 0 {
				continue
			}
		}
		own := role == payload && len(via) == 0
		stored := own && (jsontree.Equal(held, l.value) || spells(held, l.value))
		if !stored && (!l.sample().IsScalar() || !holds(items(held), l.sample())) {
			continue
		}
		owner := e.kind.Name
		if len(via) > 0 {
			owner = via[len(via)-1]
		}
		score := max(words.Affinity(l.name(), field), words.Affinity(l.name(), spoken(field)),
			words.Affinity(l.name(), owner+"_"+field))
		switch {
		case !own && field == e.kind.IDField:
			score = max(score, words.Affinity(l.name(), owner), words.Affinity(l.name(), e.kind.Name)) + 0.3
		case !own && (field == e.kind.label || identifiers.In(field)):
			score = max(score, words.Affinity(l.name(), owner), words.Affinity(l.name(), e.kind.Name)) + 0.2
		case score < 0.3 && (!own || l.value.Kind() != jsontree.String || len(l.value.Text()) < 4):
			continue // a small number or a flag equals many things
		}
		if own && score > 0.5 {
			score += 0.3
		}
		if bookkeeping(field) {
			score -= 0.5
		}
		found = append(found, meaning{route{via, field}, role, score - 0.15*float64(len(via))})
	}
	return found
}

var identifiers = words.NewSet("id iid uid uuid number index key slug identifier name login username code")

// spells reports whether a stored text is a sent one with little added or taken away, such as markup or a sign.
func spells(stored, sent *jsontree.Value) bool {
	a, b := strings.ToLower(stored.Text()), strings.ToLower(sent.Text())
	return stored.Kind() == jsontree.String && sent.Kind() == jsontree.String && min(len(a), len(b)) >= 4 &&
		(strings.Contains(a, b) && len(a) <= len(b)+16 || strings.Contains(b, a) && len(b) <= len(a)+1)
}

// trace explains a call by one entity, which is nil before it is created and after it is deleted.
func (a *app) trace(call Call, effect effect, before, after *entity) (r *recipe, score float64) {
	r = &recipe{Call: call, effect: effect, kind: cmp.Or(before, after).kind}
	changed := func(m meaning) bool {
		return before == nil || !jsontree.Equal(before.get(m.root()), after.get(m.root()))
	}
	inPath := call.Arguments.Names()[:len(a.tools[call.Tool].Params)]
	for _, l := range leavesOf(call.Arguments) {
		s := slot{leaf: l, inPath: slices.Contains(inPath, l.steps[0])}
		consider := func(m meaning, bonus float64) {
			m.score += bonus
			if !slices.ContainsFunc(s.meanings, func(o meaning) bool {
				return o.role == m.role && o.field == m.field && slices.Equal(o.via, m.via)
			}) {
				s.meanings = append(s.meanings, m)
			}
		}
		if after != nil {
			for _, m := range routesTo(after, l, payload) {
				if s.inPath && before == nil {
					consider(m, 0.6)
				} else if changed(m) {
					consider(m, 0.4)
				}
			}
		}
		if before != nil {
			for _, m := range routesTo(before, l, address) {
				link := r.kind.links[m.root()]
				switch many := link != nil && link.many; {
				case many && after != nil && changed(m) && !holds(m.values(after), l.sample()):
					m.role = payload // it is taken out
					consider(m, 0.4)
				case many:
				case s.inPath:
					consider(m, 0.6)
				default:
					consider(m, 0)
				}
			}
		}
		if effect == updates {
			for field, held := range after.fields.Members() {
				if m := (meaning{route{field: field}, inside, 0.5}); changed(m) &&
					slices.ContainsFunc(differing(before.get(field), held),
						func(item *jsontree.Value) bool {
							return item.Kind() == jsontree.Object && holds(item.Items(), l.value)
						}) {
					consider(m, 0)
				}
			}
		}
		slices.SortStableFunc(s.meanings, func(a, b meaning) int { return cmp.Compare(b.score, a.score) })
		s.meanings = s.meanings[:min(len(s.meanings), 3)]
		r.slots, score = append(r.slots, s), score+s.meaning().score
	}
	return r, score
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
		if m := s.meaning(); m.role == address {
			v := m.value(e)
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
	return slices.DeleteFunc(slices.Clone(r.slots), func(s slot) bool { return s.meaning().role != role })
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
	most := -1.0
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
		if r, score := a.trace(call, effect, before, after); k.noun != "" && score+bonus > most {
			best, most = r, score+bonus
		}
	}
	return best
}

// settle chooses among the meanings of a recipe's leaves by trying them: the right ones work for other entities too.
func (a *app) settle(r *recipe) {
	subjects := spread(r.kind.all, 8)
	works := func() (n int) {
		for _, e := range subjects {
			if a.reaches(r, e) {
				n++
			}
		}
		return n
	}
	most := works()
	for i := range r.slots {
		meanings := r.slots[i].meanings
		for j := 1; j < len(meanings) && most < len(subjects); j++ {
			if meanings[j].role != meanings[0].role {
				continue
			}
			meanings[0], meanings[j] = meanings[j], meanings[0]
			if n := works(); n > most {
				most = n
			} else {
				meanings[0], meanings[j] = meanings[j], meanings[0]
			}
		}
	}
}

// reaches reports whether a recipe changes the entity that it is aimed at or, if it creates, makes one in the same place.
func (a *app) reaches(r *recipe, e *entity) bool {
	call, ok := r.aimedAt(e)
	var placing []slot
	for _, s := range r.having(payload) {
		if m := s.meaning(); len(m.via) > 0 && r.effect == creates {
			call.Arguments, placing = s.put(call.Arguments, m.value(e)), append(placing, s)
		}
	}
	out, err := a.run(a.start, call)
	return ok && err == nil && slices.ContainsFunc(out.changes, func(c interp.Change) bool {
		if a.kindOf(c.Type) != r.kind || r.effect != creates {
			return a.kindOf(c.Type) == r.kind && c.ID == e.id
		}
		made := &entity{kind: r.kind, fields: c.After, in: a.initial}
		return !slices.ContainsFunc(placing, func(s slot) bool {
			return !jsontree.Equal(s.meaning().value(made), s.meaning().value(e))
		})
	})
}

// spread returns at most n values, evenly apart.
func spread[T any](values []T, n int) (some []T) {
	for i := range min(n, len(values)) {
		some = append(some, values[i*len(values)/min(n, len(values))])
	}
	return some
}

func (r *recipe) noteSettable() {
	for _, s := range r.slots {
		if m := s.meaning(); m.role == payload || m.role == inside {
			r.kind.settable[m.root()] = true
			if m.role == payload && len(m.via) == 0 {
				r.kind.sent[m.field] = append(r.kind.sent[m.field], without(items(s.value), r.kind.sent[m.field])...)
			}
		}
	}
}

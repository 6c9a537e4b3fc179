package explore

import (
	"cmp"
	"math"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// tryFewest creates with no members, and then leaves out one after another, which shows each default and each refusal.
func (x *explorer) tryFewest(k *kind) {
	for _, r := range seq.Head(seq.Keep(x.creators(k), func(r *route) bool { return r.works }), 2) {
		made, refusal := x.create(r, nil, nil, false)
		members := seq.Keep(r.members, isProven)
		if made != nil {
			x.create(r, seq.Head(members, 1), nil, false)
			continue
		}
		likely := seq.Keep(members, func(m *member) bool {
			return m.needed || slices.Contains(mentioned(members, refusal), m) || lexicon.Title.Has(m.label) ||
				m.slot != nil && len(m.samples) > 0
		})
		if made, _ := x.create(r, likely, nil, false); made != nil {
			members = likely
		}
		const mostTried = 8
		for _, m := range seq.Head(members, mostTried) {
			without := seq.Drop(members, func(other *member) bool { return other == m })
			if len(without) == 0 {
				m.required = true
			} else if made, a := x.create(r, without, nil, false); made != nil {
				members = without
			} else {
				m.required = a.exchange != nil
			}
		}
	}
}

// tryFaults sends what an application should refuse: a duplicate, bad values, and writes to a row that does not exist.
func (x *explorer) tryFaults(k *kind) {
	subject := x.make(k, nil)
	if subject == nil {
		return
	}
	creator := seq.First(x.creators(k), func(r *route) bool { return r.works && r.role == creates })
	updater := seq.First(x.writesTo(k, changes), func(r *route) bool { return r.works && r.updates() })
	if creator != nil && subject.sent.At(creator.wrapper) != nil && x.madeBy(creator, subject) {
		x.createWith(creator, subject.sent, subject.parents, nil)
	}
	const mostMembers = 10
	for _, m := range seq.Head(seq.Keep(cmp.Or(creator, updater, &route{}).members, isProven), mostMembers) {
		twin := seq.First(cmp.Or(updater, &route{}).members, func(other *member) bool { return other.label == m.label })
		for _, bad := range x.badValues(cmp.Or(creator, updater), m) {
			refused := twin == nil || !x.updateTakes(updater, subject, twin, bad)
			if creator != nil && (refused || m.slot != nil) {
				refused = !x.createTakes(creator, m, bad)
			}
			if refused && m.slot == nil && bad.Kind() == jsontree.Number && !lexicon.IDLike(m.label) {
				narrow(m.in(subject.value), bad, func(v *value) bool {
					return twin != nil && x.updateTakes(updater, subject, twin, v) ||
						twin == nil && x.createTakes(creator, m, v)
				})
			}
		}
	}
	x.tryAbsent(subject)
}

// updateTakes reports whether an update accepts an odd value.
// It puts the old one back, so that later lists show ordinary rows.
func (x *explorer) updateTakes(r *route, subject *row, m *member, odd *value) bool {
	set := func(v *value) reply {
		args, _ := x.frame(r, []*row{subject})
		return x.write(r, x.completed(r, subject, args.WithAt(m.pointer, v)), subject)
	}
	old := m.in(subject.value)
	a := set(odd)
	if a.ok {
		x.take(r.kind, a.objects, nil)
		if x.readItem(subject); old.IsScalar() && !jsontree.Equal(old, m.in(subject.value)) {
			if back := set(old); len(back.objects) > 0 {
				x.take(r.kind, back.objects, nil)
			} else {
				x.readItem(subject)
			}
		}
	} else if options := listedIn(a); len(options) > 0 && m.like().Kind() == jsontree.String {
		m.samples = distinct(append(m.samples, options...))
	}
	return a.ok
}

// createTakes reports whether a create accepts an odd value, and then deletes the row.
func (x *explorer) createTakes(r *route, m *member, odd *value) bool {
	args, named := x.compose(r, seq.Keep(r.members, func(m *member) bool { return m.required || m.needed }), nil, false)
	if args == nil {
		return false
	}
	made, a := x.createWith(r, args.WithAt(m.pointer, odd), named, nil)
	if remover := at(seq.Drop(x.writesTo(r.kind, deletes), x.detaches), 0); made != nil && remover != nil {
		x.delete(remover, made)
	}
	return a.ok
}

// narrow looks for the bound between a number that is taken and one that is refused: at zero, or else by halving.
func narrow(taken, refused *value, takes func(*value) bool) {
	good, isNumber := taken.Float()
	bad, _ := refused.Float()
	const mostSteps = 6
	for step := 0; isNumber && step < mostSteps && math.Abs(good-bad) > 1; step++ {
		next := math.Floor((good + bad) / 2)
		if bad <= 0 {
			next = max(bad+1, 0)
		}
		if takes(jsontree.NewInt(int(next))) {
			good = next
		} else {
			bad = next
		}
	}
}

func (x *explorer) madeBy(r *route, made *row) bool {
	return len(made.sent.Get("path").Names()) == len(r.Params)
}

// badValues returns values that a member may well not take.
func (x *explorer) badValues(r *route, m *member) (all []*value) {
	held := seq.Drop(seq.Map(r.kind.objects(), m.in), interp.IsEmpty)
	like, doc := cmp.Or(m.like(), at(held, 0)), cmp.Or(m.doc, &apidoc.Member{})
	switch {
	// a pointer to nothing, if it is taken, would pass for a new row
	case m.slot != nil && like.Kind() == jsontree.Object:
	case m.slot != nil:
		if other := cmp.Or(at(m.slot.kind.rows, 0), at(x.ownOf(m.slot.kind), 0)); other != nil {
			all = append(all, m.slot.of(x.absentLike(other), 0))
		}
	case like.Kind() == jsontree.Number && lexicon.IDLike(m.label):
		all = append(all, jsontree.NewInt(farID+1))
	case like.Kind() == jsontree.Number:
		all = append(all, jsontree.NewInt(-3))
		if !r.kind.mistyped {
			all, r.kind.mistyped = append(all, jsontree.NewString("several")), true
		}
		if most := slices.Max(append(seq.Map(held, func(v *value) int64 { n, _ := v.Int(); return n }),
			0)); most <= 100 || doc.Max != nil {
			all = append(all, jsontree.NewInt(max(most*3, int64(*cmp.Or(doc.Max, new(0.0))))+1))
		}
	case like.Kind() == jsontree.String &&
		(len(doc.Enum) > 0 || lexicon.Status.In(m.label) ||
			len(held) > 3 && len(distinct(held)) <= len(held)/2 && !m.required):
		all = append(all, jsontree.NewString("nonsense"))
	case m.label == at(r.kind.keyNames(at(r.kind.objects(), 0)), 0): // no path could name a row whose key is empty
	case like.Kind() == jsontree.String && (m.required || lexicon.Title.Has(m.label)):
		all = append(all, jsontree.NewString(""))
	}
	return all
}

// tryAbsent sends each write to a key that a read has shown to be free. A row that comes of that is the explorer's.
func (x *explorer) tryAbsent(like *row) {
	for _, r := range seq.Keep(slices.Concat(x.writesTo(like.kind, changes), x.writesTo(like.kind, deletes)),
		func(r *route) bool { return r.works }) {
		absent := x.absentLike(like)
		if !x.isAbsent(absent, true) {
			return
		}
		absent.own = true
		members := seq.Keep(r.members, func(m *member) bool {
			return isProven(m) && m.in(absent.value).Text() != absent.key()
		})
		args, _ := x.compose(r, seq.Head(members, 1), []*row{absent}, true)
		if args != nil && x.write(r, x.completed(r, absent, args), absent).ok && r.role == changes &&
			!x.isAbsent(absent, false) {
			x.own, x.Made = append(x.own, absent), x.Made+1
		}
	}
}

package explore

import (
	"cmp"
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
			return m.needed || slices.Contains(mentioned(members, refusal), m) || lexicon.Title.Has(m.label) || m.slot != nil && len(m.samples) > 0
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
		for _, bad := range x.badValues(cmp.Or(creator, updater), m) {
			refused := true
			if twin := seq.First(cmp.Or(updater, &route{}).members, func(other *member) bool { return other.label == m.label }); twin != nil {
				args, _ := x.frame(updater, []*row{subject})
				a := x.write(updater, x.completed(updater, subject, args.WithAt(twin.pointer, bad)), subject)
				if refused = !a.ok; a.ok {
					x.readItem(subject)
				} else if options := listedIn(a); len(options) > 0 && m.like().Kind() == jsontree.String {
					twin.samples = distinct(append(twin.samples, options...))
				}
			}
			if creator != nil && (refused || m.slot != nil) {
				args, named := x.compose(creator, seq.Keep(creator.members, func(m *member) bool { return m.required || m.needed }), nil, false)
				if args != nil {
					x.createWith(creator, args.WithAt(m.pointer, bad), named, nil)
				}
			}
		}
	}
	x.tryAbsent(subject)
}

func (x *explorer) madeBy(r *route, made *row) bool {
	return len(made.sent.Get("path").Names()) == len(r.Params)
}

// badValues returns values that a member may well not take.
func (x *explorer) badValues(r *route, m *member) (all []*value) {
	held := seq.Drop(seq.Map(r.kind.objects(), m.in), interp.IsEmpty)
	like, doc := cmp.Or(m.like(), at(held, 0)), cmp.Or(m.doc, &apidoc.Member{})
	switch {
	case m.slot != nil:
		if other := cmp.Or(at(m.slot.kind.rows, 0), at(x.ownOf(m.slot.kind), 0)); other != nil {
			all = append(all, m.slot.of(x.absentLike(other), 0))
		}
	case like.Kind() == jsontree.Number && lexicon.IDLike(m.label):
		all = append(all, jsontree.NewInt(90001))
	case like.Kind() == jsontree.Number:
		all = append(all, jsontree.NewInt(-3))
		if most := slices.Max(append(seq.Map(held, func(v *value) int64 { n, _ := v.Int(); return n }), 0)); most <= 100 || doc.Max != nil {
			all = append(all, jsontree.NewInt(max(most*3, int64(*cmp.Or(doc.Max, new(0.0))))+1))
		}
	case like.Kind() == jsontree.String && (len(doc.Enum) > 0 || lexicon.Status.In(m.label) || len(held) > 3 && len(distinct(held)) <= len(held)/2 && !m.required):
		all = append(all, jsontree.NewString("nonsense"))
	case like.Kind() == jsontree.String && (m.required || lexicon.Title.Has(m.label)):
		all = append(all, jsontree.NewString(""))
	}
	return all
}

// tryAbsent sends each write to a key that a read has shown to be free. A row that comes of that is the explorer's.
func (x *explorer) tryAbsent(like *row) {
	for _, r := range seq.Keep(slices.Concat(x.writesTo(like.kind, changes), x.writesTo(like.kind, deletes)), func(r *route) bool { return r.works }) {
		absent := x.absentLike(like)
		if !x.isAbsent(absent, true) {
			return
		}
		absent.own = true
		args, _ := x.compose(r, seq.Head(seq.Keep(r.members, isProven), 1), []*row{absent}, true)
		if args != nil && x.write(r, x.completed(r, absent, args), absent).ok && r.role == changes && !x.isAbsent(absent, false) {
			x.own, x.Made = append(x.own, absent), x.Made+1
		}
	}
}

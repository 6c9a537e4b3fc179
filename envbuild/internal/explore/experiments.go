package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// experiment tries each kind's writes on rows of its own. Each step goes over all the kinds, so that a short budget is
// shared. Refusals come last, since some use up an id.
func (x *explorer) experiment() {
	if !x.Disposable {
		return
	}
	x.classify()
	kinds := seq.SortedBy(seq.Keep(x.kinds, func(k *kind) bool {
		return seq.Some(x.creators(k), func(r *route) bool { return r.skip == "" })
	}), func(k *kind) int {
		return -2*seq.OneIf(seq.Some(x.creators(k), func(r *route) bool { return r.record != nil })) -
			seq.OneIf(len(k.rows) > 0) - seq.OneIf(len(k.rows) > 2)
	})
	const perKind = 70 // about what all the steps take
	for chunk := range slices.Chunk(kinds, max(x.room()/perKind, 1)) {
		for _, step := range []func(*kind){x.tryCreating, x.tryChanging, x.tryDeleting, x.tryFewest, x.tryFaults} {
			for _, k := range seq.Drop(chunk, func(k *kind) bool { return k.barren }) {
				step(k)
			}
		}
	}
	if x.Reset != nil {
		x.tryExisting()
	}
}

func (x *explorer) ownOf(k *kind) []*row {
	return seq.Keep(x.own, func(r *row) bool { return r.kind == k && r.alive() })
}

// writesTo returns the routes with a role that are addressed to a kind's rows.
func (x *explorer) writesTo(k *kind, does role) []*route {
	return seq.Keep(x.routes, func(r *route) bool {
		return r.role == does && r.skip == "" && r.subject != nil && r.subject.kind == k
	})
}

// tryCreating leaves two rows of the kind, and has used each way to make one.
func (x *explorer) tryCreating(k *kind) {
	for range 2 - min(len(x.ownOf(k)), 2) {
		x.make(k, nil)
	}
	for _, r := range seq.Drop(x.creators(k), func(r *route) bool { return r.works || k.barren }) {
		if x.makeBy(r, nil) != nil {
			x.makeBy(r, nil)
		}
	}
}

// tryChanging sets each member by itself, runs each action twice, and then creates with all that it found.
func (x *explorer) tryChanging(k *kind) {
	for _, r := range x.writesTo(k, changes) {
		subject := x.make(k, nil)
		if subject == nil {
			return
		}
		if !r.updates() {
			for i := range 3 {
				if i == 2 {
					subject = at(x.ownOf(k), 1)
				}
				x.act(r, subject, i)
			}
			continue
		}
		var found []*member
		for _, m := range slices.Concat(r.members, x.guessedMembers(r)) {
			if !slices.Contains(versionNames, m.label) && x.trySetting(r, subject, m) {
				found = append(found, m)
			}
		}
		r.members = seq.Unique(append(seq.Keep(r.members, isProven), found...))
		x.change(r, subject, seq.Head(found, 4), false)
		x.readAround(subject, true)
		for _, creator := range x.creators(k) {
			for _, m := range seq.Drop(found, func(m *member) bool {
				return seq.Some(creator.members, func(known *member) bool { return known.label == m.label }) ||
					len(creator.described("body").All()) > 2
			}) {
				creator.members = append(creator.members, x.newMember(creator, m.label, m.samples, m.doc))
			}
		}
	}
	for _, r := range seq.Keep(x.creators(k), func(r *route) bool { return r.works }) {
		x.createWithAll(r, seq.Drop(r.members, isProven), 0)
		x.create(r, seq.Keep(r.members, isProven), nil, false)
	}
}

// updates reports whether a write sets the members of the row that it is addressed to.
func (r *route) updates() bool {
	return r.subject.kind == r.kind && (r.endsInParameter() || seq.Some(r.verbs(), lexicon.GeneralVerbs.Has))
}

// createWithAll creates with some more members than are proven, and by halves if that is refused.
func (x *explorer) createWithAll(r *route, more []*member, depth int) {
	if len(more) == 0 {
		return
	}
	if _, a := x.create(r, append(seq.Keep(r.members, isProven), more...), nil, depth > 0); !a.ok {
		if x.forget(a); depth < 3 && len(more) > 1 {
			x.createWithAll(r, more[:len(more)/2], depth+1)
			x.createWithAll(r, more[len(more)/2:], depth+1)
		}
	}
}

// change sends an update of some members. A route that refuses a part of a row is given the rest as it is.
func (x *explorer) change(r *route, subject *row, members []*member, plain bool) reply {
	args, _ := x.compose(r, members, []*row{subject}, plain)
	if args == nil {
		return reply{}
	}
	return x.write(r, x.masked(x.completed(r, subject, args), r, members), subject)
}

// masked makes a recorded update mask name the members that are being set or, now and then, leaves it out.
func (x *explorer) masked(args *value, r *route, members []*member) *value {
	for _, name := range seq.Keep(args.Get("query").Names(), maskWords.In) {
		mask := jsontree.NewString(strings.Join(seq.Map(members, func(m *member) string { return m.label }), ","))
		if len(members) == 0 || r.works && x.random.IntN(3) == 0 {
			mask = nil
		}
		args = args.With("query", args.Get("query").With(name, mask))
	}
	return args
}

var maskWords = words.NewSet("mask")

func (x *explorer) completed(r *route, subject *row, args *value) *value {
	for _, m := range r.members {
		// A PUT may replace the row, and then what it leaves out shows that.
		wanted := m.needed || r.wantsAll || r.Method == http.MethodPut && m.proven && x.random.IntN(4) > 0
		if held := m.in(subject.value); wanted && args.At(m.pointer) == nil && !held.IsNil() {
			args = args.WithAt(m.pointer, held)
		}
	}
	return args
}

// trySetting reports whether a member can be set. A guess that was refused, or changed nothing at all, is forgotten.
func (x *explorer) trySetting(r *route, subject *row, m *member) (works bool) {
	const mostChoices = 4
	attempts := 2
	if n := len(cmp.Or(m.doc, &apidoc.Member{}).Enum); n > 2 || lexicon.Status.In(m.label) {
		attempts = mostChoices
	}
	for i := range attempts {
		before := subject.value
		a := x.change(r, subject, []*member{m}, false)
		if !a.ok && !r.works && !r.wantsAll && m.proven {
			x.forget(a)
			r.wantsAll = true
			a = x.change(r, subject, []*member{m}, false)
		}
		if !a.ok {
			x.forget(a)
			if a = x.unlessRefused(x.change(r, subject, []*member{m}, true)); !a.ok {
				return works
			}
		}
		x.take(r.kind, a.objects, nil)
		after := x.readItem(subject)
		took := !jsontree.Equal(m.in(before), m.in(subject.value)) || m.in(subject.value) == nil && m.proven
		if after.exchange == nil || took && !works && m.slot != nil {
			x.readAround(subject, false)
			took = took || !jsontree.Equal(m.in(before), m.in(subject.value))
		}
		if works = works || took; !works && !m.proven && jsontree.Equal(before, subject.value) {
			x.forget(a, after)
		}
		if !works && (i > 0 || m.in(before).Kind() != jsontree.Bool && m.slot == nil && !lexicon.Status.In(m.label)) {
			return false
		}
		m.proven = m.proven || works
	}
	return works
}

// act sends an action, or an attachment, to a row, and then undoes it if a delete on the same path can.
func (x *explorer) act(r *route, subject *row, n int) {
	if subject == nil {
		return
	}
	members := r.members
	if n == 0 {
		members = seq.Keep(r.members, isProven)
	}
	args, named := x.compose(r, members, []*row{subject}, n == 0)
	a := x.write(r, args, subject)
	if !a.ok {
		if n > 0 || r.record == nil {
			x.forget(a)
		}
		return
	}
	readBoth := func() {
		for _, row := range seq.Head(named, 2) {
			x.readAround(row, true)
		}
	}
	readBoth()
	for _, undo := range seq.Keep(x.routes, func(u *route) bool {
		return u.role == deletes && n == 1 && x.detaches(u) && u.kind == r.kind
	}) {
		args, undone := x.compose(undo, undo.members, named, true)
		if len(undone) > 0 && x.write(undo, args, undone[0]).ok {
			readBoth()
		}
	}
}

// detaches reports whether a delete removes something of a row, or a link between two, and not the row itself.
func (x *explorer) detaches(r *route) bool {
	if r.subject == nil {
		return false
	}
	shortest := seq.Most(seq.Keep(x.writesTo(r.subject.kind, deletes), func(d *route) bool {
		return d.kind == d.subject.kind
	}),
		func(d *route) int { return -len(d.Params) })
	return r.kind != r.subject.kind || shortest != nil && len(r.Params) > max(len(shortest.Params), 1)
}

// tryDeleting deletes a row by each route, and then a parent that has a child of the kind.
func (x *explorer) tryDeleting(k *kind) {
	for _, r := range seq.Drop(x.writesTo(k, deletes), x.detaches) {
		if victim := x.make(k, nil); victim != nil {
			x.delete(r, victim)
			x.readAround(victim, false)
			x.delete(r, victim)
		}
	}
	var above []*kind
	for _, r := range x.ownOf(k) {
		above = append(above,
			seq.Map(seq.Keep(r.parents, func(p *row) bool { return p.own }), func(p *row) *kind { return p.kind })...)
	}
	for _, parentKind := range seq.Unique(above) {
		r := at(seq.Drop(x.writesTo(parentKind, deletes), x.detaches), 0)
		if r == nil {
			continue
		}
		parent := x.make(parentKind, nil)
		if parent == nil {
			continue
		}
		if child := x.make(k, []*row{parent}); child != nil {
			x.delete(r, parent)
			x.readAround(parent, true)
			child.deleted = x.isAbsent(child, false)
			x.readLists(child)
		}
	}
}

func (x *explorer) delete(r *route, victim *row) reply {
	args, _ := x.compose(r, seq.Keep(r.members, isProven), []*row{victim}, true)
	a := x.write(r, args, victim)
	if victim.deleted = victim.deleted || a.ok; !a.ok && r.guessed && !r.works {
		x.forget(a)
	}
	return a
}

// tryExisting sends the writes that no row of its own could show, to existing rows and settings. A reset follows.
func (x *explorer) tryExisting() {
	x.anyRow = true
	defer func() { x.anyRow = false }()
	for _, r := range seq.SortedBy(x.routes, func(r *route) int { return seq.OneIf(r.role == deletes) }) {
		if r.role == reads || r.role == creates || r.skip != "" || r.works && r.role == deletes {
			continue
		}
		if r.subject != nil {
			for i, subject := range seq.Thin(seq.Keep(r.subject.kind.rows, (*row).alive), 2) {
				if x.readItem(subject); r.role == deletes {
					x.delete(r, subject)
				} else {
					x.unlessRefused(x.change(r, subject, seq.Head(r.members[min(i, len(r.members)):], 2), i == 0))
				}
				x.readAround(subject, true)
			}
			continue
		}
		document := seq.First(x.routes, func(d *route) bool {
			return d.role == reads && d.works && d.PathTemplate == r.PathTemplate
		})
		if document == nil || r.role == deletes && r.record == nil {
			continue
		}
		r.kind.examples = append(r.kind.examples, document.richestAnswer.body)
		for _, m := range seq.Head(slices.Concat(r.members, r.members, x.guessedMembers(r)), 12) {
			if args, _ := x.compose(r, []*member{m}, nil, false); x.unlessRefused(x.write(r, args, nil)).ok {
				x.peek(document, document.base)
			}
		}
	}
}

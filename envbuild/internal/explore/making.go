package explore

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func isProven(m *member) bool { return m.proven || m.needed }

// make creates a row of a kind under the given rows, with the members that are known to work, or returns nil.
func (x *explorer) make(k *kind, given []*row) *row {
	if k.making || k.barren {
		return nil
	}
	if x.hasEnough(k, given) {
		return at(x.ownOf(k), x.serial)
	}
	k.making = true
	defer func() { k.making = false }()
	all := x.creators(k)
	for _, r := range seq.SortedBy(all, func(r *route) int { return -seq.OneIf(r.works) }) {
		if made := x.makeBy(r, given); made != nil {
			return made
		}
	}
	k.barren = x.Stopped == nil && !seq.Some(all, func(r *route) bool { return r.works })
	return nil
}

// hasEnough reports whether a kind has had as many rows as may be left behind, where nothing would remove another.
func (x *explorer) hasEnough(k *kind, parents []*row) bool {
	const mostLeft = 3
	return x.Reset == nil && len(x.ownOf(k)) >= mostLeft &&
		len(x.writesTo(k, deletes)) == seq.Count(x.writesTo(k, deletes), x.detaches) &&
		!seq.Some(parents, func(parent *row) bool { return parent.own && parent.kind != k })
}

// makeBy tries new values, then known ones, and then mends the body by what each refusal says.
func (x *explorer) makeBy(r *route, given []*row) *row {
	const mostAttempts = 5
	if len(r.members) == 0 {
		r.members = x.guessedMembers(r)
	}
	members := seq.Keep(r.members, isProven)
	if !r.works && r.record == nil { // a description may be silent on what is required
		members = seq.Keep(r.members, func(m *member) bool {
			always := len(r.kind.rows) > 0 &&
				seq.Every(r.kind.rows, func(row *row) bool { return m.in(row.value).Text() != "" })
			return m.needed || lexicon.Title.Has(m.label) ||
				always && (m.slot != nil || m.doc == nil || m.doc.Type == "string")
		})
	}
	for attempt := range mostAttempts {
		made, a := x.create(r, members, given, attempt > 0)
		if made != nil || a.ok || a.exchange == nil {
			return made
		}
		x.forget(a)
		blamed := mentioned(slices.Concat(r.members, x.guessedMembers(r)), a)
		lacking := seq.Drop(blamed, func(m *member) bool {
			return seq.Some(members, func(sent *member) bool { return sent.label == m.label })
		})
		if options := listedIn(a); len(blamed) == 1 && options != nil {
			blamed[0].samples = options
		}
		switch optional := seq.Drop(blamed, func(m *member) bool { return m.needed || lexicon.Title.Has(m.label) }); {
		case lacking != nil:
			members, r.members = append(members, lacking...), seq.Unique(append(r.members, lacking...))
		case attempt == 0:
		case optional != nil:
			members = seq.Drop(members, func(m *member) bool { return slices.Contains(optional, m) })
		case attempt > 1:
			return nil
		}
	}
	return nil
}

// create sends a create with made-up values for some members, and reads back the row that it makes.
func (x *explorer) create(r *route, members []*member, given []*row, plain bool) (*row, reply) {
	given = seq.Drop(given, func(row *row) bool { return row.kind == r.kind && r.role != creates })
	var keyed *row
	if r.role != creates {
		if keyed = x.freeKey(r, given); keyed == nil {
			return nil, reply{}
		}
		given = append([]*row{keyed}, given...)
	}
	args, named := x.compose(r, members, given, plain)
	made, a := x.createWith(r, args, named, keyed)
	for _, m := range members {
		m.proven = m.proven || made != nil && args.At(m.pointer) != nil
	}
	return made, a
}

// freeKey returns a row for a PUT to make, with a key that a read shows to be free.
func (x *explorer) freeKey(r *route, given []*row) *row {
	like := cmp.Or(at(r.kind.objects(), 0), jsontree.MustParse(`{"name": "x"}`))
	keyed := x.absentLike(&row{kind: r.kind, value: like.Only(r.kind.keyNames(like)...)})
	for _, name := range keyed.value.Names() {
		if !isID(keyed.value.Get(name).Text()) {
			keyed.value = keyed.value.With(name,
				jsontree.NewString(strings.Replace(keyed.value.Get(name).Text(), "absent",
					strings.ToLower(at(adjectives, x.serial)), 1)))
		}
	}
	_, named := x.frame(r, append([]*row{keyed}, given...))
	if keyed.parents = seq.Drop(named, func(r *row) bool { return r == keyed }); named == nil ||
		!x.isAbsent(keyed, true) {
		return nil
	}
	keyed.own = true
	return keyed
}

// isAbsent reports whether a read by its key shows that a row does not exist.
func (x *explorer) isAbsent(of *row, forget bool) bool {
	a := x.readItem(of)
	if forget {
		x.forget(a)
	}
	return a.exchange != nil && a.status() < http.StatusInternalServerError && a.status() != http.StatusUnauthorized &&
		len(a.objects) == 0
}

// createWith sends a create. The row is the explorer's own only if no row that it knew has its key:
// a create may be an upsert.
func (x *explorer) createWith(r *route, args *value, named []*row, keyed *row) (*row, reply) {
	if x.hasEnough(r.kind, named) {
		return nil, reply{}
	}
	args = x.defused(r, args)
	a := x.write(r, args, keyed)
	if !a.ok {
		x.noteUnsure(r, args, named, a)
		return nil, a
	}
	k, parents := r.kind, seq.Drop(named, func(row *row) bool { return row == keyed })
	made := &row{kind: k, parents: parents, own: true, sent: args, value: at(a.objects, 0)}
	sent := args.At(r.wrapper)
	switch location := a.header("Location"); {
	case keyed != nil:
		made.value = cmp.Or(made.value, keyed.value)
	case k.key(made.value) != "":
	case location != "":
		made.value = sent.With(cmp.Or(k.idName(at(k.objects(), 0)), "id"),
			jsontree.NewString(strings.TrimSuffix(path.Base(location), ".json")))
	default:
		made.value = x.findByValues(made, sent)
	}
	if made.key() == "" {
		x.Left = append(x.Left, "whatever "+r.String()+" made: neither its answer nor a list shows it")
		r.skip = "what it makes cannot be found again"
		return nil, a
	}
	if x.wasThere(r, made, a) {
		x.readItem(made)
		return nil, a
	}
	x.own, x.Made = append(x.own, made), x.Made+1
	for _, object := range a.objects[min(1, len(a.objects)):] { // a list of names makes a row of each
		other := &row{kind: k, parents: parents, own: true, sent: args, value: object}
		if a.status() == http.StatusCreated && other.key() != "" && data.Holds(args.Get("body"), other.key()) &&
			!x.wasThere(r, other, a) {
			x.own, x.Made = append(x.own, other), x.Made+1
		}
	}
	x.readAround(made, seq.Count(x.own, func(r *row) bool { return r.kind == k }) <= 2)
	return made, a
}

// findByValues returns the listed object that has a made-up text which was sent, or nil.
func (x *explorer) findByValues(made *row, sent *value) *value {
	made.value = sent
	for _, a := range x.readLists(made) {
		for _, object := range a.objects {
			if seq.Some(sent.Names(), func(name string) bool {
				return (lexicon.NaturalKeys.Has(name) || lexicon.IDs.Has(name)) &&
					sent.Get(name).Kind() == jsontree.String && jsontree.Equal(object.Get(name), sent.Get(name))
			}) {
				return object
			}
		}
	}
	return nil
}

func (x *explorer) readsWhere(holds func(*route) bool) []*route {
	return seq.Keep(x.routes, func(r *route) bool {
		return r.role == reads && r.skip == "" && (r.works || r.refusals == 0) && holds(r)
	})
}

func (x *explorer) readOf(r *route, of *row) reply {
	args, named := x.fill(cmp.Or(r.base, at(r.samples, 0)), r.address(), []*row{of}, nil)
	if args != nil && r.lifted != nil && x.random.IntN(3) > 0 {
		args = r.lifted.on(args)
	}
	a := x.read(r, args, named)
	if !r.works && a.exchange != nil && of.alive() {
		r.refusals++
		x.forget(a)
	}
	return a
}

func (x *explorer) readItem(of *row) reply {
	all := x.readsWhere(func(r *route) bool {
		return r.kind == of.kind && !r.lists && r.subject != nil && r.subject.kind == of.kind
	})
	if r := seq.Prefer(all, func(r *route) bool {
		return r.works && len(r.Params) > 0 && at(r.subject.keys, 0) != "/name"
	}, func(r *route) bool { return r.works }); r != nil {
		return x.readOf(r, of)
	} else if len(all) > 0 {
		return x.readOf(all[0], of)
	}
	return reply{}
}

// readLists reads the lists that a row should be in.
func (x *explorer) readLists(of *row) []reply {
	const most = 2
	return seq.Map(seq.Head(x.readsWhere(func(r *route) bool {
		return r.kind == of.kind && (r.lists || !r.works) &&
			(r.subject == nil || r.subject.kind != of.kind && x.related(of, r.subject.kind, 0) != nil)
	}), most), func(r *route) reply { return x.readOf(r, of) })
}

// readAround reads a row, its lists and its parents after a write and, if asked, all that lies below it.
func (x *explorer) readAround(of *row, below bool) {
	x.readItem(of)
	x.readLists(of)
	for _, parent := range seq.Head(seq.Keep(of.parents, func(r *row) bool { return r.own }), 2) {
		if x.readItem(parent).exchange == nil {
			x.readLists(parent)
		}
	}
	if below {
		x.readBelow(of)
	}
}

func (x *explorer) readBelow(of *row) {
	const most = 6
	for _, r := range seq.Head(x.readsWhere(func(r *route) bool {
		return r.subject != nil && r.subject.kind == of.kind && (r.kind != of.kind || r.lists)
	}), most) {
		x.readOf(r, of)
	}
}

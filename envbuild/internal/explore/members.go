package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// member is something that a write can be given.
type member struct {
	argument
	label    string // its name in the body
	slot     *slot  // if it names a row
	proven   bool   // a call with it has succeeded
	required bool   // a create without it was refused
	uses     int
}

// in returns what a row shows for the member, which may embed the row that the member names.
func (m *member) in(object *value) *value {
	if v := object.Get(m.label); v != nil || !lexicon.IDLike(m.label) {
		return v
	}
	return referred(object.Get(strings.TrimSuffix(strings.TrimSuffix(m.label, "_id"), "Id")))
}

var (
	serverWords = words.NewSet("created updated modified count total url href link etag gmt inserted guid")
	dateWords   = words.NewSet("date on due day")
	// versionNames are members by which a write says which state of the row it has seen.
	versionNames = []string{"_rev", "@etag", "etag", "lock_version", "lockVersion", "resourceVersion"}
)

// isServers reports whether a member is likely the application's own to set.
func isServers(name string) bool {
	return serverWords.In(name) || lexicon.IDs.Has(name) || strings.IndexAny(name, "_@") == 0
}

// findMembers works out where a write's members are, and what they are.
func (x *explorer) findMembers(r *route) {
	shown := seq.Unique(seq.FlatMap(r.kind.objects(), (*value).Names))
	addressing := func(pointer string) bool {
		return seq.Some(r.address(), func(s *slot) bool { return s.pointer == pointer })
	}
	r.wrapper, r.members = "/body", nil
	doc := r.described("body")
	names := func() []string {
		all := append(seq.FlatMap(r.sent(r.wrapper), (*value).Names),
			seq.Map(doc.All(), func(m *apidoc.Member) string { return m.Name })...)
		return seq.Drop(seq.Unique(all), func(name string) bool {
			return addressing(r.wrapper + "/" + jsontree.Token(name))
		})
	}
	if at(r.sent("/body"), 0).Index(0).Kind() == jsontree.Object {
		r.wrapper = "/body/0"
	}
	for !seq.Some(names(), func(name string) bool { return slices.Contains(shown, name) }) {
		inner := seq.Keep(names(), func(name string) bool {
			return (argument{samples: r.sent(r.wrapper + "/" + jsontree.Token(name)), doc: doc.Get(name)}).like().
				Kind() == jsontree.Object
		})
		name := seq.First(inner, func(name string) bool {
			return len(names()) == 1 && x.isCollection(r.kind) || lexicon.Noun(name) == "" ||
				lexicon.Noun(name) == r.kind.noun || name == "input"
		})
		if name == "" {
			break
		}
		r.wrapper, doc = r.wrapper+"/"+jsontree.Token(name), doc.Get(name)
	}
	for _, name := range names() {
		pointer := r.wrapper + "/" + jsontree.Token(name)
		m := x.newMember(r, name, r.sent(pointer), doc.Get(name))
		if m.proven = seq.Some(r.samples, func(args *value) bool { return args.At(pointer) != nil }); m.proven ||
			m.needed ||
			!isServers(name) &&
				(slices.Contains(shown, name) || m.slot != nil || len(shown) == 0 || !x.isCollection(r.kind) ||
					r.kind != cmp.Or(r.subject, &slot{kind: r.kind}).kind) {
			r.members = append(r.members, m)
		}
	}
}

func (x *explorer) newMember(r *route, name string, samples []*value, doc *apidoc.Member) *member {
	m := &member{label: name,
		argument: argument{r.wrapper + "/" + jsontree.Token(name), samples, doc, doc != nil && doc.Required}}
	judged := m.argument
	if len(samples) == 0 {
		judged.samples = seq.Keep(distinct(seq.Map(r.kind.objects(), m.in)), func(v *value) bool {
			return doc == nil || doc.Type == "" || v.Kind() == blank(doc).Kind()
		})
	}
	// A row's own key is a value like any other.
	if m.slot = x.slotFor(r, judged); m.slot != nil && m.slot.kind == r.kind && !isParentName(name) &&
		(x.kindCalled(name) != r.kind || r.kind.isOwnID(name)) {
		m.slot = nil
	}
	return m
}

// guessedMembers returns members that a write may take, since its kind's rows show them or its other writes take them.
func (x *explorer) guessedMembers(r *route) (all []*member) {
	add := func(name string, samples []*value) {
		if !seq.Some(slices.Concat(r.members, all), func(m *member) bool { return m.label == name }) &&
			!slices.Contains(versionNames, name) {
			all = append(all, x.newMember(r, name, samples, nil))
		}
	}
	for _, other := range x.creators(r.kind) {
		for _, m := range seq.Drop(other.members, func(m *member) bool {
			return lexicon.IDs.Has(m.label) || r.kind.isOwnID(m.label)
		}) {
			add(m.label, m.samples)
		}
	}
	if len(r.described("body").All()) > 0 && len(r.members) > 1 {
		return all
	}
	objects, known := r.kind.objects(), slices.Concat(r.members, all)
	for _, name := range seq.Drop(seq.Unique(seq.FlatMap(objects, (*value).Names)), func(name string) bool {
		return isServers(name) || r.kind.isOwnID(name)
	}) {
		like := at(valuesOf(objects, name), 0)
		twin := seq.First(known, func(m *member) bool {
			return like.Kind() == jsontree.Object && at(m.samples, 0).IsScalar() &&
				slices.Equal(at(valuesOf(objects, m.label), 0).Names(), like.Names())
		})
		switch {
		case referred(like) != like && like.Get("id") == nil: // a pointer, which is sent as it is shown
			add(name, nil)
		case referred(like) != like:
			add(name+"_id", nil)
		case twin != nil: // it is shown as another member is, which is sent as text
			add(name, twin.samples)
		case like.Kind() != jsontree.Array || like.Index(0).IsScalar():
			add(name, nil)
		}
	}
	return all
}

// frame returns the arguments of a write without its members, addressed to the given rows.
func (x *explorer) frame(r *route, given []*row) (*value, []*row) {
	args := at(r.samples, 0)
	if r.wrapper == "/body/0" {
		args = args.With("body", jsontree.NewArray(jsontree.NewObject()))
	} else if len(r.members) > 0 || args == nil && r.described("body") != nil && r.described("body").Type == "object" {
		args = args.WithAt(r.wrapper, jsontree.NewObject())
	}
	for _, a := range seq.Keep(r.arguments(), func(a argument) bool {
		return a.needed && strings.HasPrefix(a.pointer, "/query/") && args.At(a.pointer) == nil
	}) {
		args = args.WithAt(a.pointer, x.invent(r, &member{argument: a, label: a.name()}, nil, true))
	}
	return x.fill(args, r.address(), given, func(s *slot, known []*row) *row { return x.someRow(s.kind, known, 0) })
}

// compose returns a write's arguments with made-up values for some members, and the rows that it names.
func (x *explorer) compose(r *route, members []*member, given []*row, plain bool) (*value, []*row) {
	args, named := x.frame(r, given)
	if args == nil {
		return nil, nil
	}
	for _, m := range members {
		v := x.invent(r, m, slices.Concat(named, given), plain)
		if args = args.WithAt(m.pointer, v); m.slot != nil && v != nil {
			named = append(named, seq.Keep(slices.Concat(x.own, m.slot.kind.rows), func(to *row) bool {
				return to.kind == m.slot.kind && to.alive() && jsontree.Equal(m.slot.of(to, 0), v)
			})...)
		}
	}
	for _, m := range r.members {
		if slices.Contains(versionNames, m.label) && r.subject != nil {
			args = args.WithAt(m.pointer, cmp.Or(named[0].value.Get(m.label), args.At(m.pointer)))
		}
	}
	return args, seq.Unique(named)
}

// referent returns the row for a member to name, or nil. A write to a row never makes it refer to itself.
func (x *explorer) referent(r *route, m *member, given []*row) *row {
	k := m.slot.kind
	if chosen := seq.First(given, func(r *row) bool { return r.kind == k }); chosen != nil && r.role == creates {
		return chosen
	}
	for n := range 2 {
		if to := x.someRow(k, seq.Drop(given, func(r *row) bool { return r.kind == k }),
			m.uses+n); !slices.Contains(given, to) || k != cmp.Or(r.subject, &slot{}).kind {
			return to
		}
	}
	return nil
}

// someRow returns the nth row of a kind to refer to: one of the explorer's own if it can make them, under the same
// parents as the rows already named. Referring to an existing row can change its counts and times.
func (x *explorer) someRow(k *kind, named []*row, n int) *row {
	beside := func(r *row) bool {
		return r.kind == k && r.alive() && seq.Every(named, func(other *row) bool {
			mine := seq.First(r.parents, func(p *row) bool { return p.kind == other.kind })
			theirs := seq.First(other.parents, func(p *row) bool {
				return seq.Some(r.parents, func(q *row) bool { return q.kind == p.kind && q.own })
			})
			return (mine == nil || mine == other || !mine.own) &&
				(theirs == nil || slices.Contains(r.parents, theirs) || len(r.parents) > 1)
		})
	}
	if !x.writing || len(x.creators(k)) == 0 || k.barren {
		return at(k.rows, n)
	}
	const enough = 2
	own := seq.Head(seq.Keep(x.own, beside), enough)
	if len(own) == 0 {
		if made := x.make(k, seq.FlatMap(named, func(r *row) []*row {
			return append([]*row{r}, r.parents...)
		})); made != nil || !k.barren {
			return made
		}
		return at(k.rows, n)
	}
	return at(own, n)
}

// mentioned returns the members that a refusal names.
func mentioned(members []*member, refusal reply) []*member {
	text := strings.Join(words.Stems(interp.TextOf(refusal.body)), " ")
	return seq.Keep(members, func(m *member) bool {
		return strings.Contains(" "+text+" ",
			" "+strings.TrimSuffix(strings.Join(words.Stems(m.label), " "), " id")+" ")
	})
}

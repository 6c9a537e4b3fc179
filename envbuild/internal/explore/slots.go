package explore

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// slot is an argument that names a row.
type slot struct {
	pointer string
	kind    *kind
	name    string   // of the argument, which hints at the key if no sample shows it
	keys    []string // pointers into the row, any of which may stand here
	like    *value   // a value of the right JSON type, or nil
}

func (s *slot) inPath() bool { return strings.HasPrefix(s.pointer, "/path/") }

// of returns what stands in the slot for a row, by the nth of its keys.
func (s *slot) of(r *row, n int) *value {
	v := r.value.At(at(s.keys, n))
	if !v.IsScalar() {
		names := r.kind.keyNames(r.value)
		hinted := seq.First(r.value.Names(), func(name string) bool { return squashed(name) == squashed(s.name) })
		if v = r.value.Get(hinted); v.Kind() == jsontree.Object {
			v = v.Get(seq.First(naturalKeys, func(name string) bool { return v.Get(name).IsScalar() }))
		}
		if !v.IsScalar() || !s.inPath() && r.kind.noun != words.Fold(s.name) && !slices.Contains(names, hinted) {
			v = r.value.Get(cmp.Or(seq.First(names, func(name string) bool {
				return strings.HasSuffix(strings.ToLower(s.name), name)
			}), at(names, 0)))
		}
	}
	return shaped(v, s.like)
}

var typeMembers = words.NewSet("type kind class typename")

// shaped returns a key with the JSON type of an example, in a list if that is one.
func shaped(v, like *value) *value {
	switch n, isInteger := interp.Integer(v); {
	case v == nil:
	case like.Kind() == jsontree.Array:
		return jsontree.NewArray(shaped(v, like.Index(0)))
	case referred(like) != like: // an object that stands for a row, and whose other members say of what type
		name := seq.First(idMembers, func(name string) bool { return like.Get(name) != nil })
		return like.Only(seq.Keep(like.Names(), typeMembers.In)...).With(name, shaped(v, like.Get(name)))
	case like.Kind() == jsontree.Number && isInteger:
		return jsontree.NewInt(n)
	case like.Kind() == jsontree.String:
		return jsontree.NewString(v.Text())
	}
	return v
}

// keysHolding returns the pointers at which the kind's objects hold some values as their keys.
func (k *kind) keysHolding(values []*value, nested bool) (keys []string) {
	for _, wanted := range seq.FlatMap(values, interp.Items) {
		for _, object := range k.objects() {
			pointers := seq.Map(k.keyNames(object), func(name string) string { return "/" + jsontree.Token(name) })
			for name, inner := range object.Members() {
				if nested {
					pointers = append(append(pointers, "/"+jsontree.Token(name)),
						seq.Map(k.keyNames(inner), func(key string) string {
							return "/" + jsontree.Token(name) + "/" + jsontree.Token(key)
						})...)
				}
			}
			if found := seq.First(pointers, func(p string) bool {
				return object.At(p).IsScalar() && object.At(p).Text() == wanted.Text()
			}); found != "" {
				keys = append(keys, found)
				break
			}
		}
	}
	return seq.Unique(keys)
}

func (r *route) sent(pointer string) []*value {
	return distinct(seq.Map(r.samples, func(args *value) *value { return args.At(pointer) }))
}

// findSlots works out which of a route's arguments name rows, and which of those it is addressed to.
func (x *explorer) findSlots(r *route) {
	r.slots, r.subject = nil, nil
	segments := segmentsOf(r.PathTemplate)
	for i, param := range r.Params {
		s := &slot{pointer: "/path/" + jsontree.Token(param.Name), name: param.Name,
			kind: x.kindNamed(nounOf(segments[:param.Index+1]))}
		paired := i+1 < len(r.Params) && r.Params[i+1].Index == param.Index+1
		if s.keys = s.kind.keysHolding(r.sent(s.pointer), paired); s.keys == nil && paired {
			// The first of two may be a parent's key.
			parent := seq.First(x.kinds, func(k *kind) bool { return k.keysHolding(r.sent(s.pointer), false) != nil })
			s.kind = cmp.Or(parent, x.kindCalled(at(words.Split(param.Name), 0)), s.kind)
			s.keys = s.kind.keysHolding(r.sent(s.pointer), false)
		}
		r.slots, r.subject = append(r.slots, s), s
	}
	for _, a := range r.arguments() {
		if s := x.slotFor(r, a); s != nil {
			r.slots = append(r.slots, s)
		}
	}
}

// argument is a value that a route was recorded with or is described with.
type argument struct {
	pointer string
	samples []*value
	doc     *apidoc.Member
	needed  bool // its description requires it, and all that holds it
}

func (a argument) name() string { return seq.Last(strings.Split(interp.ArgumentName(a.pointer), ".")) }

// like returns a value of the argument's JSON type, or nil.
func (a argument) like() *value { return cmp.Or(at(a.samples, 0), blank(a.doc)) }

func blank(m *apidoc.Member) *value {
	switch {
	case m == nil:
		return nil
	case m.Type == "array":
		return jsontree.NewArray(seq.Drop([]*value{blank(m.Item)}, (*value).IsNil)...)
	}
	return map[string]*value{"string": jsontree.NewString(""), "integer": jsontree.NewInt(0),
		"number":  jsontree.NewNumber("0.5"),
		"boolean": jsontree.NewBool(false), "object": jsontree.NewObject()}[m.Type]
}

// arguments returns the leaves of a route's query and body.
func (r *route) arguments() (all []argument) {
	var visit func(pointer string, doc *apidoc.Member, needed bool)
	visit = func(pointer string, doc *apidoc.Member, needed bool) {
		samples := r.sent(pointer)
		names := seq.Unique(append(seq.FlatMap(samples, (*value).Names),
			seq.Map(doc.All(), func(m *apidoc.Member) string { return m.Name })...))
		for _, name := range names {
			visit(pointer+"/"+jsontree.Token(name), doc.Get(name),
				needed && doc.Get(name) != nil && doc.Get(name).Required)
		}
		if len(names) == 0 && pointer != "/query" &&
			(len(samples) > 0 || doc != nil && (pointer != "/body" || doc.Type == "array")) {
			all = append(all, argument{pointer, samples, doc, needed})
		}
	}
	visit("/query", r.described("query"), true)
	visit("/body", r.described("body"), true)
	return all
}

var selfNames = words.NewSet("id key uuid uid pk body parent parent_id")

// slotFor returns an argument as a slot if its name speaks of a kind and its values, if any were recorded, may be keys.
func (x *explorer) slotFor(r *route, a argument) *slot {
	name, item := a.name(), referred(at(interp.Items(a.like()), 0))
	if item != nil && item.Kind() != jsontree.String && item.Kind() != jsontree.Number ||
		a.doc != nil && len(a.doc.Enum) > 0 {
		return nil
	}
	k := x.kindCalled(name)
	if above := strings.Split(a.pointer, "/"); k == nil && len(above) > 3 && lexicon.IDs.Has(name) {
		k = x.kindCalled(above[len(above)-2])
	}
	if k == nil &&
		(selfNames.Has(name) && (name != "body" || a.pointer == "/body") ||
			slices.Contains(naturalKeys, name) && r.kind.keysHolding(a.samples, false) != nil) {
		k = r.kind
	}
	if k == nil {
		return nil
	}
	s := &slot{pointer: a.pointer, kind: k, name: name, like: a.like(),
		keys: k.keysHolding(seq.Map(a.samples, referred), false)}
	if s.keys == nil && len(a.samples) > 0 && !lexicon.IDLike(name) && !isID(item.Text()) {
		return nil
	}
	return s
}

// fill returns arguments in which some slots name the given rows, or rows related to them, or else what other gives.
// It also returns the rows named, the innermost first. Both are nil if some slot has no row.
func (x *explorer) fill(args *value, slots []*slot, given []*row, other func(*slot, []*row) *row) (*value, []*row) {
	var named []*row
	for _, s := range slices.Backward(slots) {
		known := slices.Concat(given, named)
		r := seq.First(known, func(r *row) bool { return r.kind == s.kind })
		for _, from := range known {
			r = cmp.Or(r, x.related(from, s.kind, 0))
		}
		if r == nil && other != nil {
			r = other(s, known)
		}
		if r == nil || interp.IsEmpty(s.of(r, x.turn)) {
			return nil, nil
		}
		args, named = args.WithAt(s.pointer, s.of(r, x.turn)), append(named, r)
	}
	return cmp.Or(args, jsontree.NewObject()), seq.Unique(named)
}

// address returns the slots that every call of the route fills.
func (r *route) address() []*slot {
	return seq.Keep(r.slots, func(s *slot) bool {
		return s.inPath() || s == r.subject || r.subject != nil && r.role != creates && s.kind == r.subject.kind &&
			!isParentName(s.name) && lexicon.IDLike(s.name)
	})
}

func isParentName(name string) bool { return slices.Contains(words.Stems(name), "parent") }

// qualified matches a name with a sigil or a domain, such as @ana:club.example,
// without which it would be no key at all.
var qualified = regexp.MustCompile(`^([@!#$]?)[\w.+-]+([@:][\w.:-]+)$`)

// absentLike returns a row that looks like another and has keys that no known row has.
func (x *explorer) absentLike(r *row) *row {
	absent := &row{kind: r.kind, value: r.value, parents: r.parents}
	x.serial++
	for _, name := range r.kind.keyNames(r.value) {
		key := r.value.Get(name)
		text := fmt.Sprintf("absent-%d", x.serial)
		if n, isInteger := interp.Integer(key); isInteger {
			text = fmt.Sprint(n + farID + int64(x.serial))
		} else if isID(key.Text()) {
			text = fmt.Sprintf("%s%04d", key.Text()[:len(key.Text())-4], x.serial%10000)
		} else if name := qualified.FindStringSubmatch(key.Text()); name != nil {
			text = name[1] + text + name[2]
		}
		absent.value = absent.value.With(name, shaped(jsontree.NewString(text), key))
	}
	return absent
}

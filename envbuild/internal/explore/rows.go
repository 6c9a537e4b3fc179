package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// kind is what the routes with one noun are about.
type kind struct {
	noun     string
	rows     []*row   // that were there before
	examples []*value // as recordings showed them
	making   bool     // a row is on its way, so one that it refers to must do without it
	barren   bool     // no create has worked
	mistyped bool     // a text has been sent for a number

	// Whether a deleted row has been seen to go, or to stay.
	deletesForGood, hasBin bool
}

// row is one object of the application.
type row struct {
	kind    *kind
	value   *value // as last seen
	parents []*row // that the call which listed or made it named
	own     bool   // the explorer made it
	deleted bool   // a delete of it has succeeded
	removed bool   // it is known to have gone
	sent    *value // the arguments that made it
}

func (r *row) alive() bool { return !r.deleted }
func (r *row) key() string { return r.kind.key(r.value) }

func (x *explorer) kindNamed(noun string) *kind {
	k := seq.First(x.kinds, func(k *kind) bool { return k.noun == noun })
	if k == nil {
		k = &kind{noun: noun}
		x.kinds = append(x.kinds, k)
	}
	return k
}

var naturalKeys = []string{"key", "slug", "identifier", "username", "login", "name", "code", "path"}

// idName returns the member of an object that is its id, or "".
func (k *kind) idName(object *value) string {
	last := k.noun[strings.LastIndexByte(k.noun, '_')+1:]
	for _, wanted := range []string{"id", k.noun + "id", last + "id", "objectid", "uid", "uuid", "pk"} {
		if name := seq.First(object.Names(), func(name string) bool {
			return squashed(name) == squashed(wanted)
		}); object.Get(name).IsScalar() {
			return name
		}
	}
	return ""
}

func squashed(name string) string { return strings.Join(words.Split(name), "") }

// isOwnID reports whether a name is that of the id in the kind's own objects, as connection_id may be in a connection.
func (k *kind) isOwnID(name string) bool { return name == k.idName(at(k.objects(), 0)) }

// keyNames returns the members that may identify an object, the likeliest first.
func (k *kind) keyNames(object *value) []string {
	return seq.Keep(slices.Concat([]string{k.idName(object)}, naturalKeys, []string{"number", "iid", k.noun}),
		func(name string) bool {
			return object.Get(name).Text() != ""
		})
}

func (k *kind) key(object *value) string {
	return object.Get(at(k.keyNames(object), 0)).Text()
}

// objects returns the kind's rows, and the other objects of it that recordings showed.
func (k *kind) objects() []*value {
	all := append(seq.Map(k.rows, func(r *row) *value { return r.value }), k.examples...)
	return seq.Map(seq.GroupBy(all, func(object *value) string { return cmp.Or(k.key(object), object.String()) }),
		func(same []*value) *value {
			return seq.Most(same, (*value).Len)
		})
}

// shown returns the objects in an answer, and whether it is a list of them.
func (k *kind) shown(v *value) (objects []*value, list bool) {
	if v.Kind() == jsontree.Array {
		objects = seq.Keep(v.Items(), func(item *value) bool { return item.Kind() == jsontree.Object })
		return seq.Map(objects, func(item *value) *value {
			if item.Get("node").Kind() == jsontree.Object {
				return item.Get("node")
			}
			return item
		}), len(objects) == v.Len()
	}
	if k.idName(v) != "" {
		return []*value{v}, false
	}
	holdsRows := func(name string) bool {
		return lexicon.Noun(name) == "" || words.Affinity(lexicon.Noun(name), k.noun) > lexicon.Similar
	}
	named := len(k.keyNames(v)) > 0
	for _, name := range seq.SortedBy(v.Names(), func(name string) int { return -seq.OneIf(holdsRows(name)) }) {
		inner := v.Get(name)
		if objects, list = k.shown(inner); holdsRows(name) && list ||
			!named && len(objects) > 0 && k.key(objects[0]) != "" {
			return objects, list
		}
	}
	if named {
		return []*value{v}, false
	}
	return nil, false
}

// take notes the objects that a call under some parents showed, and returns how many are new.
func (x *explorer) take(k *kind, objects []*value, parents []*row) (added int) {
	parents = seq.Drop(parents, func(r *row) bool { return r.kind == k })
	for _, object := range objects {
		key := k.key(object)
		same := func(r *row) bool {
			// A name may be unique only under its parent.
			return r.kind == k && r.key() == key &&
				(isID(key) || len(parents) == 0 || len(r.parents) == 0 || slices.Contains(r.parents, parents[0]))
		}
		if known := seq.First(slices.Concat(seq.Keep(x.own, (*row).alive), k.rows), same); known != nil {
			for name, v := range object.Members() {
				known.value = known.value.With(name, v)
			}
			known.parents = seq.Unique(append(known.parents, parents...))
		} else if key != "" && !x.writing {
			k.rows, added = append(k.rows, &row{kind: k, value: object, parents: parents}), added+1
		}
	}
	return added
}

// related returns the row of another kind that a row is under or refers to, or nil.
func (x *explorer) related(from *row, k *kind, depth int) *row {
	if parent := seq.First(from.parents, func(r *row) bool { return r.kind == k }); parent != nil || depth > 2 {
		return parent
	}
	for name, v := range from.value.Members() {
		if key := referred(v); key.IsScalar() && x.kindCalled(name) == k {
			if found := seq.First(slices.Concat(x.own, k.rows), func(r *row) bool {
				return r.kind == k && r.key() == key.Text()
			}); found != nil {
				return found
			}
		}
	}
	for _, parent := range from.parents {
		if found := x.related(parent, k, depth+1); found != nil {
			return found
		}
	}
	return nil
}

// referred returns the id of an embedded object, and any other value as it is.
func referred(v *value) *value {
	return cmp.Or(seq.First(seq.Map(idMembers, func(name string) *value { return v.Get(name) }), (*value).IsScalar), v)
}

var idMembers = []string{"id", "objectId"}

// kindCalled returns the kind that a member's name speaks of, as "fixed_version_id" does of versions, or nil.
func (x *explorer) kindCalled(name string) *kind {
	stems := seq.Drop(words.Stems(name), func(stem string) bool { return lexicon.IDs[stem] || stem == "key" })
	if len(stems) == 0 {
		return nil
	}
	whole, last := strings.Join(stems, "_"), seq.Last(stems)
	return seq.Most(seq.Keep(x.kinds, func(k *kind) bool {
		return x.isCollection(k) &&
			(k.noun == whole || strings.HasSuffix("_"+k.noun, "_"+last) || squashed(k.noun)+"id" == last)
	}), func(k *kind) float64 { return words.Affinity(k.noun, whole) })
}

// isCollection reports whether a kind has rows, as opposed to naming an action or a document.
func (x *explorer) isCollection(k *kind) bool {
	return seq.Some(x.routes, func(r *route) bool { return r.kind == k && (r.lists || r.endsInParameter()) })
}

// valuesOf returns the distinct values that some objects have in a member, the empty ones aside.
func valuesOf(objects []*value, name string) []*value {
	return distinct(seq.Map(objects, func(object *value) *value { return object.Get(name) }))
}

func distinct(values []*value) []*value {
	return seq.Map(seq.GroupBy(seq.Drop(values, interp.IsEmpty), (*value).String), seq.Last)
}

// at returns the nth item, going round, or the zero value if there are none.
func at[T any](items []T, n int) (item T) {
	if len(items) > 0 {
		item = items[n%len(items)]
	}
	return item
}

// uniform reports whether a route's rows have the same members under every parent,
// as those of a schemaless store do not.
func (r *route) uniform() bool {
	usual := at(r.richestAnswer.objects, 0).Names()
	return seq.Every(r.kind.rows, func(other *row) bool {
		return seq.Count(usual, func(name string) bool { return other.value.Get(name) != nil })*3 >= 2*len(usual)
	})
}

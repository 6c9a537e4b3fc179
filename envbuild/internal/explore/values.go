package explore

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// The words of made-up values. They do not sort in the order that they are used, so an order by name shows as one.
var (
	adjectives = strings.Fields(
		"Quartz Amber Velvet Copper Misty Brisk Tawny Hollow Russet Dappled Nimble Woven Gilded")
	nouns = strings.Fields("heron lantern anvil meadow compass thimble orchard kettle pebble willow bellows")
)

// farID is added to a number to make an id that no row is likely to have.
const farID = 90000

// invent returns a value for a member that no earlier call has had, if it can tell what others are valid.
// With plain, it keeps to values that are known, except where a value must be unique.
func (x *explorer) invent(r *route, m *member, given []*row, plain bool) *value {
	x.serial++
	m.uses++
	if m.slot != nil {
		if to := x.referent(r, m, given); to != nil {
			return m.slot.of(to, 0)
		}
		return nil
	}
	held := seq.Map(r.kind.objects(), func(object *value) *value { return m.in(object) })
	name := m.label
	if r.kind.isOwnID(name) {
		name = "id"
	}
	return x.vary(r, name, m.samples, held, m.doc, m.uses, given, plain)
}

// vary makes a value like the samples, of which held are the rows' own.
func (x *explorer) vary(r *route, name string, samples, held []*value, doc *apidoc.Member, n int, given []*row,
	plain bool) *value {
	doc = cmp.Or(doc, &apidoc.Member{})
	held = seq.Drop(held, interp.IsEmpty)
	like := cmp.Or(at(samples, n), blank(doc), at(held, n))
	pool := seq.Keep(distinct(slices.Concat(samples, held, doc.Examples)), func(v *value) bool {
		return like == nil || v.Kind() == like.Kind()
	})
	switch {
	case len(doc.Enum) > 0:
		used := seq.Keep(doc.Enum, func(v *value) bool {
			return seq.Some(pool, func(w *value) bool { return jsontree.Equal(v, w) })
		})
		if plain && used != nil {
			return at(used, n)
		}
		return at(doc.Enum, n)
	case like.Kind() == jsontree.Bool:
		return jsontree.NewBool(n%2 == 1 != (len(samples) > 0 && !samples[0].IsTrue()))
	case like.Kind() == jsontree.Number && !strings.HasPrefix(name, ".") && lexicon.IDs.Has(name):
		return jsontree.NewInt(farID + x.serial) // a recorded one may by now be another row's
	case like.Kind() == jsontree.Number:
		return x.number(pool, doc, n, plain || lexicon.IDLike(name))
	case like.Kind() == jsontree.Array:
		// An item that is an object may refer to rows, or make some.
		items := seq.FlatMap(samples, (*value).Items)
		item := x.vary(r, name, items, seq.FlatMap(held, (*value).Items), doc.Item, n, given, true)
		if item == nil || items == nil && len(held) == 0 && item.Kind() != jsontree.String {
			return jsontree.NewArray()
		} else if r.role == creates && slices.Contains(naturalKeys, words.Singular(name)) {
			// Each name makes a row, and a known one may be that of a row which exists.
			return jsontree.NewArray(item)
		} else if other := at(distinct(seq.FlatMap(pool, (*value).Items)), n+1); n%2 == 0 && other.IsScalar() &&
			!jsontree.Equal(item, other) {
			return jsontree.NewArray(item, other)
		}
		return jsontree.NewArray(item)
	case like.Kind() == jsontree.Object:
		return x.object(r, samples, held, doc, n, given, plain)
	}
	return x.text(name, pool, len(held), doc, n, plain)
}

func (x *explorer) object(r *route, samples, held []*value, doc *apidoc.Member, n int, given []*row,
	plain bool) *value {
	object, names := jsontree.NewObject(), at(samples, n).Names()
	if len(samples) == 0 {
		names = seq.Drop(at(held, n).Names(), func(name string) bool {
			return isServers(name) || len(doc.Members) > 0 && doc.Get(name) == nil ||
				interp.IsEmpty(at(held, n).Get(name)) ||
				at(held, n).Get(name).Kind() == jsontree.Object && len(doc.Members) > 0
		})
		names = seq.Unique(append(names,
			seq.Map(seq.Keep(doc.Members, func(m *apidoc.Member) bool { return m.Required }),
				func(m *apidoc.Member) string { return m.Name })...))
	}
	for _, name := range names {
		a := argument{pointer: "/body/" + jsontree.Token(name), samples: valuesOf(samples, name), doc: doc.Get(name)}
		var v *value
		if s := x.slotFor(r, a); s != nil && s.kind != r.kind {
			v = x.invent(r, &member{argument: a, slot: s, uses: n}, given, plain)
		} else {
			inner := seq.Map(held, func(v *value) *value { return v.Get(name) })
			v = x.vary(r, "."+name, a.samples, inner, a.doc, n, given, plain)
		}
		object = object.With(name, v)
	}
	return object
}

func (x *explorer) number(pool []*value, doc *apidoc.Member, n int, plain bool) *value {
	if _, _, isTime := interp.ReadTime(at(pool, n)); isTime || plain && len(pool) > 0 {
		return at(pool, n)
	}
	known := seq.Map(pool, func(v *value) float64 {
		f, _ := v.Float()
		return f
	})
	least, most := 2.0, 9.0
	if len(known) > 0 {
		least, most = slices.Min(known), slices.Max(known)
	}
	if most-least < 2 {
		most += 3
	}
	if doc.Min != nil {
		least = max(least, *doc.Min)
	}
	if doc.Max != nil {
		most = min(most, *doc.Max)
	}
	v := max(least, min(most, math.Floor(least+(most-least+1)*x.random.Float64())))
	if fraction := float64(x.random.IntN(4)) / 4; v+fraction < most &&
		seq.Some(known, func(f float64) bool { return f != math.Floor(f) }) {
		v += fraction
	}
	return jsontree.NewNumber(strconv.FormatFloat(v, 'f', -1, 64))
}

var (
	digitRun = regexp.MustCompile(`\d+`)
	colour   = regexp.MustCompile(`^#[0-9a-fA-F]{6}$`)
	slugForm = regexp.MustCompile(`^[a-z0-9]+([_.-][a-z0-9]+)*$`)
)

// text makes a string of the form that the pool's have.
// A name that starts with a dot is nested, and never has to be unique.
func (x *explorer) text(name string, pool []*value, holders int, doc *apidoc.Member, n int, plain bool) *value {
	like, first, second := at(pool, n).Text(), at(adjectives, x.serial), at(nouns, x.serial)
	slug := strings.ToLower(first) + second + strconv.Itoa(x.serial%1000)
	unique := !strings.HasPrefix(name, ".") &&
		(lexicon.IDs.Has(name) || lexicon.NaturalKeys.Has(name) && (holders < 3 || len(pool) > holders/2))
	isChoice := lexicon.Status.In(name) || holders > 2 && len(pool) <= holders*2/3 && !strings.Contains(like, " ") ||
		len(like) < 3
	moment, format, isTime := interp.ReadTime(at(pool, n))
	day := time.Duration(x.serial%23+1) * 24 * time.Hour
	var text string
	switch {
	case isTime && !plain:
		return interp.WriteTime(format, moment.Add(-day*time.Duration(1-2*seq.OneIf(moment.After(time.Now())))))
	case lexicon.Password.In(name):
		text = "Pw-" + rand.Text()
	case len(pool) > 0 && (isTime || !unique && (plain || isChoice) || strings.ContainsAny(like, "<{[\n")):
		return at(pool, n)
	case doc.Format == "date" || len(pool) == 0 && dateWords.In(name) && doc.Format == "":
		text = time.Date(2031, 3, 1, 0, 0, 0, 0, time.UTC).Add(day).Format(time.DateOnly)
	case doc.Format == "date-time":
		text = time.Date(2031, 3, 1, 9, 30, 0, 0, time.UTC).Add(day).Format(time.RFC3339)
	case doc.Format == "uuid" && len(pool) == 0:
		return nil
	case doc.Format == "email" || strings.Contains(like, "@") ||
		len(pool) == 0 && strings.Contains(strings.ToLower(name), "mail"):
		text = slug + "@example.com"
	case strings.Contains(like, "://"):
		text = strings.TrimSuffix(like, "/") + "/" + slug
	case doc.Format == "uri" || len(pool) == 0 && lexicon.Opaque.In(name):
		text = "https://example.invalid/" + slug
	case colour.MatchString(like):
		text = fmt.Sprintf("#%06d", x.serial*7919%1000000)
	case strings.Contains(like, "/") || strings.Contains(like, ".") && !strings.Contains(like, " "):
		cut := strings.LastIndexByte(like, '/') + 1
		text = like[:cut] + slug + like[cut+strings.IndexByte(like[cut:]+".", '.'):]
	case digitRun.MatchString(like) && !strings.Contains(like, " ") && !slugForm.MatchString(like) || isID(like):
		text = digitRun.ReplaceAllStringFunc(like, func(run string) string {
			digits := fmt.Sprintf("%0*d", len(run), x.serial)
			return digits[len(digits)-len(run):]
		})
	case len(pool) > 0 && seq.Every(pool, func(v *value) bool { return slugForm.MatchString(v.Text()) }) ||
		len(pool) == 0 && unique && !lexicon.Title.Has(name):
		text = slug
	default:
		text = fmt.Sprintf("%s %s %d", first, second, x.serial%1000)
	}
	return jsontree.NewString(text)
}

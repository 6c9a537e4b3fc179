package task

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

// goal is what a verifier expects. verifier.py judges a served state by it, and [app.meets] judges a world in the same way.
type goal struct {
	State   string              `json:"state"`
	Created []wanted            `json:"created"`
	Updated []wanted            `json:"updated"`
	Deleted []wanted            `json:"deleted"`
	Answer  *answer             `json:"answer,omitempty"`
	Ignored map[string][]string `json:"ignored"`
	Stamps  map[string][]string `json:"stamps"`
	// Rest has a digest for each type, of all that is not wanted above.
	Rest map[string]string `json:"rest"`
}

type wanted struct {
	Type   string          `json:"type"`
	ID     string          `json:"id,omitempty"`
	Fields map[string]want `json:"fields,omitempty"`
	Not    []string        `json:"not,omitempty"` // created: the ids of starting entities that look the same
}

// want is a field's value. New stands for the references to created entities that it also holds, whatever their ids.
type want struct {
	Is  *jsontree.Value `json:"is,omitempty"`
	New []newID         `json:"new,omitempty"`
	Any bool            `json:"any,omitempty"`
}

type newID struct {
	Created int    `json:"created"`
	Field   string `json:"field"`
}

// answer is what the last line of the reply must say, while it names no rival.
type answer struct {
	Is     *jsontree.Value `json:"is"`
	Rivals []string        `json:"rivals,omitempty"`
}

func empty(v *jsontree.Value) bool { return spell(v, false) == "" }

// plain spells a field's value so that two are equal when the difference does not count.
func (k *kind) plain(field string, v *jsontree.Value) string {
	text := spell(v, true)
	if k.ignored[field] {
		return ""
	} else if k.stamps[field] && text != "" {
		return "stamp"
	}
	return text
}

// spell gives the same bytes as its twin in verifier.py. All that is empty is "", and a field's own list has no order.
func spell(v *jsontree.Value, unordered bool) string {
	var parts []string
	switch v.Kind() {
	case jsontree.Bool:
		return v.Text()
	case jsontree.Number:
		return spellNumber(v.Text())
	case jsontree.String:
		return sized("s", strings.Trim(v.Text(), " \t\r\n"))
	case jsontree.Array:
		for _, item := range v.Items() {
			parts = append(parts, spell(item, false)+",")
		}
		if unordered {
			slices.Sort(parts)
		}
		return sized("a", strings.Join(parts, ""))
	}
	return spellMembers(v, func(_ string, member *jsontree.Value) string { return spell(member, false) })
}

func spellMembers(object *jsontree.Value, spell func(string, *jsontree.Value) string) string {
	var parts []string
	for name, member := range object.Members() {
		if text := spell(name, member); text != "" {
			parts = append(parts, sized("k", name)+text+",")
		}
	}
	slices.Sort(parts)
	return sized("o", strings.Join(parts, ""))
}

func spellNumber(text string) string {
	if strings.ContainsAny(text, ".eE") {
		f, _ := strconv.ParseFloat(text, 64) // out of range it is infinite, as in Python
		if f != math.Trunc(f) || math.IsInf(f, 0) {
			return fmt.Sprintf("f%016x", math.Float64bits(f))
		}
		text = strconv.FormatFloat(f, 'f', 0, 64)
	}
	if text == "-0" {
		return "0"
	}
	return text
}

func sized(tag, text string) string {
	if text == "" {
		return ""
	}
	return tag + strconv.Itoa(len(text)) + ":" + text
}

// digest is added up over a type's entities, so that order does not count and a change costs no more than its size.
func (k *kind) digest(fields *jsontree.Value, apart map[string]want) uint64 {
	if fields == nil {
		return 0
	}
	sum := sha256.Sum256([]byte(spellMembers(fields, func(field string, v *jsontree.Value) string {
		if _, wanted := apart[field]; wanted {
			return ""
		}
		return k.plain(field, v)
	})))
	return binary.BigEndian.Uint64(sum[:])
}

func (a *app) digestStart() {
	entities, documents := a.model.Contents(a.start)
	for _, e := range entities {
		a.digests[e.Type] += a.kindOf(e.Type).digest(e.Fields, nil)
	}
	for _, d := range documents {
		a.digests[d.Path] += a.kindOf(d.Path).digest(d.Value, nil)
	}
}

// idAfter is the id that a changed entity ends with, which a rename may have changed.
func (a *app) idAfter(c interp.Change) string {
	if k := a.kindOf(c.Type); k.IDField != "" {
		return c.After.Get(k.IDField).Text()
	}
	return ""
}

// rest digests the state apart from the changes that are the created entities, and from the wanted fields.
func (a *app) rest(g *goal, changes []interp.Change, created []int) map[string]string {
	sums := maps.Clone(a.digests)
	for i, c := range changes {
		k := a.kindOf(c.Type)
		sums[c.Type] -= k.digest(c.Before, nil)
		if !slices.Contains(created, i) {
			var apart map[string]want
			if at := slices.IndexFunc(g.Updated, func(w wanted) bool { return w.Type == c.Type && w.ID == a.idAfter(c) }); at >= 0 {
				apart = g.Updated[at].Fields
			}
			sums[c.Type] += k.digest(c.After, apart)
		}
	}
	rest := map[string]string{}
	for template, sum := range sums {
		if sum != 0 {
			rest[template] = fmt.Sprintf("%016x", sum)
		}
	}
	return rest
}

// goalOf turns what the reference calls did into what any solution must do.
// Later, if not nil, is the same calls at another time, which shows the values that the application makes up.
func (a *app) goalOf(reference, later *outcome, reply *answer) *goal {
	g := &goal{State: a.stateID, Answer: reply, Created: []wanted{}, Updated: []wanted{}, Deleted: []wanted{}, Ignored: map[string][]string{}, Stamps: map[string][]string{}}
	for template, k := range a.byTemplate {
		if len(k.ignored) > 0 {
			g.Ignored[template] = slices.Sorted(maps.Keys(k.ignored))
		}
		if len(k.stamps) > 0 {
			g.Stamps[template] = slices.Sorted(maps.Keys(k.stamps))
		}
	}
	var created []int
	var fresh []interp.Change
	for i, c := range reference.changes {
		if c.Before == nil {
			created, fresh = append(created, i), append(fresh, c)
		}
	}
	var again []interp.Change
	if later != nil {
		again = slices.DeleteFunc(slices.Clone(later.changes), func(c interp.Change) bool { return c.Before != nil })
	}
	var sent []leaf
	for _, i := range reference.writes {
		sent = append(sent, leavesOf(reference.calls[i].Arguments)...)
	}
	for _, c := range reference.changes {
		k, w := a.kindOf(c.Type), wanted{Type: c.Type, Fields: map[string]want{}}
		switch {
		case c.After == nil:
			if !slices.ContainsFunc(reference.changes, func(o interp.Change) bool { return o.After != nil && o.Type == c.Type && a.idAfter(o) == c.ID }) {
				g.Deleted = append(g.Deleted, wanted{Type: c.Type, ID: c.ID})
			}
		case c.Before == nil:
			for _, field := range slices.Concat(k.Fields, c.After.Names()) {
				steady := len(again) == len(fresh) && jsontree.Equal(again[len(g.Created)].After.Get(field), c.After.Get(field))
				if a.chosen(k, field, c.After.Get(field), sent, steady) {
					w.Fields[field] = a.wantOf(k, field, c.After.Get(field), fresh)
				}
			}
			for _, e := range k.all {
				if k.fits(w, e.fields, nil) {
					w.Not = append(w.Not, e.id)
				}
			}
			g.Created = append(g.Created, w)
		default:
			for _, field := range k.moved(c.Before, c.After) {
				w.Fields[field] = a.wantOf(k, field, c.After.Get(field), fresh)
				if v := c.After.Get(field); k.links[field] == nil && !k.settable[field] && !wasSent(field, v, sent) && a.citesAny(v, fresh) {
					w.Fields[field] = want{Any: true}
				}
			}
			if w.ID = a.idAfter(c); len(w.Fields) > 0 {
				g.Updated = append(g.Updated, w)
			}
		}
	}
	g.Rest = a.rest(g, reference.changes, created)
	return g
}

// chosen holds for the fields of a created entity that the caller decides, by sending a value or by leaving the default.
// The application decides the others: ids, numbers, addresses and the like.
func (a *app) chosen(k *kind, field string, v *jsontree.Value, sent []leaf, steady bool) bool {
	switch {
	case k.ignored[field]:
		return false
	case k.links[field] != nil:
		return true
	case field == k.IDField:
		return k.settable[field] && slices.ContainsFunc(sent, func(l leaf) bool { return alike(l.value, v) })
	case wasSent(field, v, sent):
		return true
	}
	usual := empty(v) || v.Kind() == jsontree.Bool || v.IsScalar() && !a.isNow(v) && len(a.initial.holding(k, field, v.Text())) > 1
	if !k.settable[field] {
		return k.acted[field] && (empty(v) || v.Kind() == jsontree.Bool || holds(k.choices(field), v))
	}
	return usual || steady && !a.isNow(v) || slices.ContainsFunc(sent, func(l leaf) bool { return alike(l.value, v) || spells(v, l.value) })
}

func wasSent(field string, v *jsontree.Value, sent []leaf) bool {
	return slices.ContainsFunc(sent, func(l leaf) bool {
		return spoken(l.name()) == spoken(field) && spoken(field) != "" && (alike(l.value, v) || spells(v, l.value))
	})
}

// citesAny reports whether a value holds the id of a created entity.
func (a *app) citesAny(v *jsontree.Value, fresh []interp.Change) bool {
	return slices.ContainsFunc(fresh, func(c interp.Change) bool {
		return (v.Kind() != jsontree.Number || len(c.ID) > 3) && containsWords(v.String(), c.ID)
	})
}

func (a *app) wantOf(k *kind, field string, v *jsontree.Value, fresh []interp.Change) want {
	l, w := k.links[field], want{Is: v}
	if l == nil {
		return w
	}
	var old []*jsontree.Value
	for _, item := range items(v) {
		if i := slices.IndexFunc(fresh, func(c interp.Change) bool { return a.kindOf(c.Type) == l.to && alike(c.After.Get(l.column), item) }); i >= 0 {
			w.New = append(w.New, newID{i, l.column})
		} else {
			old = append(old, item)
		}
	}
	if w.New != nil {
		w.Is = jsontree.NewArray(old...)
	}
	return w
}

// fits reports whether an entity has the wanted fields. Until the created entities are known, references to them pass.
func (k *kind) fits(w wanted, fields *jsontree.Value, created []*jsontree.Value) bool {
	for field, want := range w.Fields {
		switch v := fields.Get(field); {
		case want.Any || want.New != nil && created == nil:
		case want.New == nil:
			if k.plain(field, v) != k.plain(field, want.Is) {
				return false
			}
		default:
			expected := slices.Clone(want.Is.Items())
			for _, id := range want.New {
				expected = append(expected, items(created[id.Created].Get(id.Field))...)
			}
			if !slices.Equal(idTexts(items(v)), idTexts(expected)) {
				return false
			}
		}
	}
	return true
}

func idTexts(ids []*jsontree.Value) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.Text()
	}
	slices.Sort(texts)
	return texts
}

// pairings is the most steps spent on pairing entities with the wanted ones, here and in verifier.py.
const pairings = 10_000

// meets reports whether some changes to the starting state, and a reply, earn a score of 1.
func (a *app) meets(g *goal, changes []interp.Change, reply string) bool {
	steps := 0
	var pair func(created []int) bool
	pair = func(created []int) bool {
		if steps++; steps > pairings {
			return false
		}
		if len(created) == len(g.Created) {
			return a.complete(g, changes, created) && maps.Equal(a.rest(g, changes, created), g.Rest)
		}
		w := g.Created[len(created)]
		for i, c := range changes {
			if c.Type == w.Type && c.After != nil && !slices.Contains(created, i) && !slices.Contains(w.Not, a.idAfter(c)) &&
				a.kindOf(c.Type).fits(w, c.After, nil) && pair(append(slices.Clip(created), i)) {
				return true
			}
		}
		return false
	}
	return pair(nil) && (g.Answer == nil || g.Answer.accepts(reply))
}

func (a *app) complete(g *goal, changes []interp.Change, created []int) bool {
	fresh := make([]*jsontree.Value, len(created))
	for i, at := range created {
		fresh[i] = changes[at].After
	}
	for i, w := range g.Created {
		if !a.kindOf(w.Type).fits(w, fresh[i], fresh) {
			return false
		}
	}
	ends := func(w wanted) int {
		return slices.IndexFunc(changes, func(c interp.Change) bool { return c.Type == w.Type && c.After != nil && a.idAfter(c) == w.ID })
	}
	return !slices.ContainsFunc(g.Updated, func(w wanted) bool { return ends(w) < 0 || !a.kindOf(w.Type).fits(w, changes[ends(w)].After, fresh) }) &&
		!slices.ContainsFunc(g.Deleted, func(w wanted) bool {
			return ends(w) >= 0 || !slices.ContainsFunc(changes, func(c interp.Change) bool { return c.Type == w.Type && c.Before != nil && c.ID == w.ID })
		})
}

var (
	word      = regexp.MustCompile(`[\pL\pN]+`)
	number    = regexp.MustCompile(`-?[0-9]+(\.[0-9]+)?`)
	thousands = regexp.MustCompile(`,([0-9]{3})`)
)

func containsWords(text, part string) bool {
	spaced := func(s string) string {
		return " " + strings.Join(word.FindAllString(strings.ToLower(s), -1), " ") + " "
	}
	return word.MatchString(part) && strings.Contains(spaced(text), spaced(part))
}

func (x *answer) accepts(reply string) bool {
	lines := slices.DeleteFunc(strings.Split(reply, "\n"), func(line string) bool { return !word.MatchString(line) })
	if len(lines) == 0 {
		return false
	}
	line := lines[len(lines)-1]
	if is, numeric := x.Is.Float(); numeric {
		said := number.FindAllString(thousands.ReplaceAllString(line, "$1"), -1)
		return len(said) > 0 && !slices.ContainsFunc(said, func(text string) bool {
			n, _ := strconv.ParseFloat(text, 64)
			return n != is
		})
	}
	return containsWords(line, x.Is.Text()) && !slices.ContainsFunc(x.Rivals, func(rival string) bool { return containsWords(line, rival) })
}

// answerOf makes the answer whose rivals are the other values of the given fields.
func answerOf(is *jsontree.Value, fields ...column) *answer {
	const mostRivals = 200
	x := &answer{Is: is}
	for _, field := range fields {
		for _, e := range field.kind.all {
			if v := e.get(field.name); is.Kind() == jsontree.String && len(x.Rivals) < mostRivals && sayable(v) &&
				!containsWords(is.Text(), v.Text()) && !slices.Contains(x.Rivals, v.Text()) {
				x.Rivals = append(x.Rivals, v.Text())
			}
		}
	}
	return x
}

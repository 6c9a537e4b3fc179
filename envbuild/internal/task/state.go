package task

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// kind is a type of entity, with what the recorded calls show about its fields. A document has a kind with no noun.
type kind struct {
	model.TypeInfo
	noun  string // empty when prompts cannot speak of it
	label string // the field that people know one by, if any
	links map[string]*link
	// placeFields are the links that say where its entities are.
	placeFields []string
	whole       bool // the model holds all that the application had
	// literal keeps to the fields' own names, as the prompts of stored tasks may.
	literal bool
	rules   *grade.Rules

	settable  map[string]bool              // a recorded call stored an argument in it
	sent      map[string][]*jsontree.Value // the values that were stored
	ignored   map[string]bool              // it tells how the state was reached, not what it is
	stamps    map[string]bool              // the clock fills it, so only whether it is filled counts
	updatable map[string]bool              // some update changes it
	aliases   map[string]bool              // it is named after a type, so its numbers are ids
	computed  []string                     // the columns that no state stores, but that links start or end at

	all []*entity // in the present scene
	*seen
}

// seen is what the reads of one scene show about a kind.
type seen struct {
	disputed map[string]bool  // some read shows another value than the stored one, or is in doubt about it
	sure     map[*entity]bool // all that belong to that entity are known
	enums    map[string][]*jsontree.Value
}

// link is a field that holds the values of another kind's column.
type link struct {
	to     *kind
	column string
	many   bool

	preposition string
}

type entity struct {
	kind   *kind
	id     string
	fields *jsontree.Value
	in     *snapshot // where its links lead

	looks []*look         // the reads that show it
	shown map[string]bool // the fields that some read shows
	alias string          // what the prompt that is being worded has already called it

	knownFacts  *[]fact
	knownScopes *[]scope
}

// snapshot is the entities of one world.
type snapshot struct {
	byKind  map[*kind][]*entity
	indexes map[column]map[string][]*entity
	seen    map[*kind]*seen
	base    *snapshot // if set, this one adds to it
}

type column struct {
	kind *kind
	name string
}

func newSnapshot(base *snapshot) *snapshot {
	return &snapshot{map[*kind][]*entity{}, map[column]map[string][]*entity{}, map[*kind]*seen{}, base}
}

func (s *snapshot) seenOf(k *kind) *seen {
	if s.seen[k] == nil {
		s.seen[k] = &seen{map[string]bool{}, map[*entity]bool{}, map[string][]*jsontree.Value{}}
	}
	return s.seen[k]
}

func (a *app) snapshotOf(w *interp.World) *snapshot {
	s := newSnapshot(nil)
	for _, k := range a.kinds {
		for _, row := range w.Rows(k.Name) {
			a.add(s, w, row)
		}
	}
	return s
}

// add puts a row of a world into a snapshot.
func (a *app) add(s *snapshot, w *interp.World, row *interp.Row) *entity {
	k, env := a.byName[row.Table], &interp.Env{Schema: a.schema, World: w}
	e := &entity{kind: k, id: row.Stored(k.IDField).Text(), fields: a.schema.Table(k.Name).Fields(row), in: s}
	for _, name := range k.computed {
		e.fields = e.fields.With(name, env.Value(row, name))
	}
	s.byKind[k] = append(s.byKind[k], e)
	return e
}

// holding returns the entities whose field is a scalar with the given text.
func (s *snapshot) holding(k *kind, field, text string) []*entity {
	index := s.indexes[column{k, field}]
	if index == nil {
		index = map[string][]*entity{}
		for _, e := range s.byKind[k] {
			if v := e.get(field); v.IsScalar() {
				index[v.Text()] = append(index[v.Text()], e)
			}
		}
		s.indexes[column{k, field}] = index
	}
	if s.base != nil && index[text] == nil {
		return s.base.holding(k, field, text)
	}
	return index[text]
}

func (e *entity) get(field string) *jsontree.Value { return e.fields.Get(field) }

// follow returns the entities that a link field leads to.
func (e *entity) follow(field string) (targets []*entity) {
	if l := e.kind.links[field]; l != nil {
		for _, v := range items(e.get(field)) {
			if found := e.in.holding(l.to, l.column, v.Text()); len(found) > 0 {
				targets = append(targets, found[0])
			}
		}
	}
	return targets
}

func items(v *jsontree.Value) []*jsontree.Value { return interp.Items(v) }

func empty(v *jsontree.Value) bool {
	return !v.IsScalar() && v.Len() == 0 || v.Kind() == jsontree.String && strings.TrimSpace(v.Text()) == ""
}

func holds(values []*jsontree.Value, v *jsontree.Value) bool {
	return slices.ContainsFunc(values, func(held *jsontree.Value) bool { return alike(held, v) })
}

// alike is equality that overlooks quotes around a number, as a path does.
func alike(a, b *jsontree.Value) bool {
	return jsontree.Equal(a, b) || a.IsScalar() && b.IsScalar() && a.Text() == b.Text()
}

func (a *app) kindOf(template string) *kind {
	if a.byTemplate[template] == nil {
		a.byTemplate[template] = &kind{
			TypeInfo: model.TypeInfo{CollectionTemplate: template}, links: map[string]*link{}, rules: &a.rules,
			literal:  a.trusting,
			settable: map[string]bool{}, sent: map[string][]*jsontree.Value{}, ignored: map[string]bool{},
			stamps: map[string]bool{}, updatable: map[string]bool{}, aliases: map[string]bool{}, seen: &seen{},
		}
	}
	return a.byTemplate[template]
}

// readTypes makes the kinds from the model's tables, and returns the entities that it starts with.
func (a *app) readTypes() *snapshot {
	for _, table := range a.model.Tables {
		a.byName[table.Name] = a.kindOf(table.Collection)
	}
	for _, info := range a.model.Summary.Types {
		k := a.kindOf(info.CollectionTemplate)
		k.TypeInfo, k.whole = info, a.trusting || !seq.Some(a.model.Decisions, func(d *model.Decision) bool {
			return d.Kind == "extent" && d.Table == info.Name && d.Basis != model.Stated
		})
		if noun := a.nounOf(info); !seq.Some(a.kinds, func(other *kind) bool { return other.noun == noun }) {
			k.noun = noun
		}
		a.kinds = append(a.kinds, k)
	}
	for _, k := range a.kinds {
		a.readLinks(k)
	}
	initial := a.snapshotOf(a.replica.Start())
	for _, k := range a.kinds {
		k.all = initial.byKind[k]
		for field, l := range k.links {
			l.preposition = k.findPreposition(field)
		}
		k.placeFields = seq.Keep(slices.Concat(k.Fields, k.computed),
			func(field string) bool { return k.preposition(field) != "" })
		for _, field := range k.Fields {
			numeric := seq.Some(k.all, func(e *entity) bool { return e.get(field).Kind() == jsontree.Number })
			idOfOther := seq.Some(a.kinds, func(other *kind) bool {
				return other != k && words.Fold(field) == words.Fold(other.Name)+"id"
			})
			k.aliases[field] = k.links[field] == nil && (idOfOther ||
				numeric && (a.byName[field] != nil || people.Has(field)))
		}
		k.label = k.findLabel()
	}
	return initial
}

// readLinks takes a table's stored references, and one that follows from a key, as a file's folder does.
func (a *app) readLinks(k *kind) {
	for _, c := range a.schema.Table(k.Name).Columns {
		if c.Ref == nil || strings.HasPrefix(c.Name, "__") {
			continue
		}
		to := a.byName[c.Ref.Table]
		if !slices.Contains(k.Fields, c.Name) {
			if to != k || c.Ref.Many || !bookkeeping(c.Name) {
				continue
			}
			k.computed = append(k.computed, c.Name)
		}
		k.links[c.Name] = &link{to: to, column: c.Ref.Column, many: c.Ref.Many}
		if !slices.Contains(to.Fields, c.Ref.Column) {
			to.computed = seq.Unique(append(to.computed, c.Ref.Column))
		}
	}
}

var (
	names = strings.Fields("title subject path name login username summary label nickname headline slug code email")
	prose = strings.Fields("text body content message comment note description")
)

// findLabel picks the most name-like field that tells most entities apart.
// Where not all were seen, one that no two can share comes first.
func (k *kind) findLabel() string {
	for _, want := range slices.Concat(seq.Either(k.whole, nil, []string{"login", "username"}), names, prose) {
		for _, whole := range []bool{true, false} {
			for _, field := range k.Fields {
				parts := words.Stems(spoken(field))
				if len(parts) == 0 || parts[len(parts)-1] != want || whole != (len(parts) == 1) ||
					k.links[field] != nil {
					continue
				}
				if !whole && !slices.Contains([]string{"full", "display", k.noun}, parts[0]) {
					continue
				}
				distinct := map[string]bool{}
				for _, e := range k.all {
					if v := e.get(field); v.Kind() == jsontree.String && sayable(v) {
						distinct[v.Text()] = true
					}
				}
				if 2*len(distinct) > len(k.all) || len(k.all) == 0 {
					return field
				}
			}
		}
	}
	return ""
}

// bookkeeping holds for the fields that the model keeps for itself.
func bookkeeping(field string) bool {
	return strings.HasPrefix(field, "_") || strings.Contains(field, "._") || strings.Contains(field, "~")
}

var tokenPattern = regexp.MustCompile(`^\pL[\pL_ -]*$`)

// isToken holds for a word or two. A pattern that did the counting would cost every command a millisecond to compile.
func isToken(text string) bool {
	return utf8.RuneCountInString(text) <= 24 && tokenPattern.MatchString(text)
}

// choices returns the values of a field that looks like an enumeration, and nothing for any other.
func (k *kind) choices(field string) []*jsontree.Value {
	values, known := k.enums[field]
	if !known {
		if values = k.findChoices(field); k.enums != nil {
			k.enums[field] = values
		}
	}
	return values
}

func (k *kind) findChoices(field string) (values []*jsontree.Value) {
	filled := 0
	for _, e := range k.all {
		if v := e.get(field); !empty(v) {
			if filled++; v.Kind() != jsontree.String || !isToken(v.Text()) {
				return nil
			} else if !holds(values, v) {
				if values = append(values, v); len(values) > 12 {
					return nil
				}
			}
		}
	}
	if len(values) == filled && !stateNames.In(field) || k.links[field] != nil {
		return nil
	}
	return values
}

var stateNames = words.NewSet("state status stage phase")

// route leads from an entity over links to a field.
type route struct {
	via   []string
	field string
}

// root is the entity's own field that the route starts with.
func (r route) root() string {
	if len(r.via) > 0 {
		return r.via[0]
	}
	return r.field
}

// onward is the route from the root's target.
func (r route) onward() route { return route{r.via[1:], r.field} }

func (r route) values(e *entity) (values []*jsontree.Value) {
	if len(r.via) == 0 {
		return items(e.get(r.field))
	}
	for _, next := range e.follow(r.via[0]) {
		values = append(values, r.onward().values(next)...)
	}
	return values
}

// first returns the route's first value, or nil.
func (r route) first(e *entity) *jsontree.Value { return jsontree.NewArray(r.values(e)...).Index(0) }

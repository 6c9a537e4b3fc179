package task

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// kind is a type of entity, with what the recorded calls show about its fields. A document has a kind with no noun.
type kind struct {
	model.TypeInfo
	noun  string // empty when prompts cannot speak of it
	label string // the field that people know one by, if any
	links map[string]*link
	all   []*entity // at the start

	settable map[string]bool              // a recorded call stored an argument in it
	sent     map[string][]*jsontree.Value // the values that were stored
	ignored  map[string]bool              // it tells how the state was reached, not what it is
	stamps   map[string]bool              // the clock fills it, so only whether it is filled counts
	acted    map[string]bool              // a recorded update changed it
	disputed map[string]bool              // some read shows another value than the stored one
	aliases  map[string]bool              // it is named after a type, so its numbers are ids
}

// link is a field that holds the values of another kind's column.
type link struct {
	to     *kind
	column string
	many   bool
}

type entity struct {
	kind   *kind
	id     string
	fields *jsontree.Value
	in     *snapshot // where its links lead

	listing *Call           // a read that finds it without knowing its key; nil if there is none
	home    *entity         // what that read is addressed to, if anything
	shown   map[string]Call // for each field, a read that shows it
}

// snapshot is the entities of one world.
type snapshot struct {
	byKind  map[*kind][]*entity
	indexes map[column]map[string][]*entity
}

type column struct {
	kind *kind
	name string
}

func (a *app) snapshotOf(w *interp.World) *snapshot {
	s := &snapshot{map[*kind][]*entity{}, map[column]map[string][]*entity{}}
	entities, _ := a.model.Contents(w)
	for _, e := range entities {
		k := a.kindOf(e.Type)
		s.byKind[k] = append(s.byKind[k], &entity{kind: k, id: e.ID, fields: e.Fields, in: s})
	}
	return s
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

// items returns an array's items, any other value alone, and nothing for null.
func items(v *jsontree.Value) []*jsontree.Value {
	switch {
	case v.IsNil():
		return nil
	case v.Kind() == jsontree.Array:
		return v.Items()
	}
	return []*jsontree.Value{v}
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
			TypeInfo: model.TypeInfo{CollectionTemplate: template}, links: map[string]*link{},
			settable: map[string]bool{}, sent: map[string][]*jsontree.Value{}, ignored: map[string]bool{}, stamps: map[string]bool{},
			acted: map[string]bool{}, disputed: map[string]bool{}, aliases: map[string]bool{},
		}
	}
	return a.byTemplate[template]
}

// readTypes makes the kinds and the starting snapshot.
func (a *app) readTypes() {
	named := map[string]*kind{}
	for _, info := range a.model.Summary.Types {
		k := a.kindOf(info.CollectionTemplate)
		k.TypeInfo, named[info.Name] = info, k
		if noun := a.nounOf(info); !slices.ContainsFunc(a.kinds, func(other *kind) bool { return other.noun == noun }) {
			k.noun = noun
		}
		a.kinds = append(a.kinds, k)
	}
	a.initial = a.snapshotOf(a.start)
	for _, k := range a.kinds {
		k.all = a.initial.byKind[k]
	}
	for _, k := range a.kinds {
		for _, relation := range k.Relations {
			if to := named[relation.To]; to != nil && !strings.HasPrefix(relation.Field, "__") {
				k.links[relation.Field] = &link{to, a.linkedColumn(k, relation.Field, to), relation.Many}
			}
		}
		for _, field := range k.Fields {
			numeric := slices.ContainsFunc(k.all, func(e *entity) bool { return e.get(field).Kind() == jsontree.Number })
			idOfOther := slices.ContainsFunc(a.kinds, func(other *kind) bool { return other != k && words.Fold(field) == words.Fold(other.Name)+"id" })
			k.aliases[field] = k.links[field] == nil && (idOfOther || numeric && (named[field] != nil || people.Has(field)))
		}
		k.label = k.findLabel()
	}
}

// linkedColumn returns the field of the target that most of a link's values are found in; the key wins a tie.
func (a *app) linkedColumn(from *kind, field string, to *kind) string {
	found := func(column string) (n int) {
		for _, e := range from.all {
			for _, v := range items(e.get(field)) {
				if len(a.initial.holding(to, column, v.Text())) == 1 {
					n++
				}
			}
		}
		return n
	}
	best, most := to.IDField, found(to.IDField)
	for _, column := range to.Fields {
		if n := found(column); n > most {
			best, most = column, n
		}
	}
	return best
}

var (
	names = strings.Fields("title subject path name login username summary label nickname headline slug code email")
	prose = strings.Fields("text body content message comment note description")
)

// findLabel picks the most name-like field that tells most entities apart.
func (k *kind) findLabel() string {
	for _, want := range slices.Concat(names, prose) {
		for _, whole := range []bool{true, false} {
			for _, field := range k.Fields {
				parts := words.Stems(spoken(field))
				if len(parts) == 0 || parts[len(parts)-1] != want || whole != (len(parts) == 1) || k.links[field] != nil {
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
func (k *kind) choices(field string) (values []*jsontree.Value) {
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

// value returns the route's first value, or nil.
func (r route) value(e *entity) *jsontree.Value { return jsontree.NewArray(r.values(e)...).Index(0) }

package statedoc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// migration carries a state that another release saved over to the served types, which were learned from the same
// capture. It reads the state as an edit of the starting one: each saved value is laid over the starting row that it is
// about, and what the other release did not know of stays as it starts.
type migration struct {
	*Codec
	saved   map[string]*model.TypeInfo // by collection template
	start   []interp.Entity
	byValue map[[2]string][]int // positions in start, by a field's name and text
	newID   map[entityKey]*jsontree.Value
	// strangers holds, by saved type, how many more of its recorded entities the served type of
	// that name lacks than has.
	strangers map[string]int
	recorded  map[string]bool // every text in the starting state
}

// moved is a saved entity on its way to a served type.
type moved struct {
	item  *jsontree.Value
	from  *model.TypeInfo
	to    *model.TypeInfo // nil if no served type has such entities
	start *interp.Entity  // nil if it is new
}

// migrate returns a state with its entities and documents in the served types. It leaves alone one that does not list
// its own types, and whatever is malformed, for the usual checks to report.
func (c *Codec) migrate(state *jsontree.Value) (*jsontree.Value, *Problem) {
	var types []model.TypeInfo
	if json.Unmarshal(state.Get("types").Append(nil), &types) != nil || types == nil {
		return state, nil
	}
	m := c.newMigration(types)
	for _, item := range state.Get("entities").Items() {
		key := entityKey{item.Get("type").Text(), item.Get("id").Text()}
		if _, known := c.startEntities[key]; item.Get("record_ordinals").Len() > 0 {
			m.strangers[key.kind] += 1 - 2*seq.OneIf(known)
		}
	}
	all := seq.Map(state.Get("entities").Items(), m.place)
	if seq.Some(all, func(e *moved) bool { return e.from == nil || e.item.Get("fields").Kind() != jsontree.Object }) {
		return state, nil
	}
	for i, e := range all {
		// One that cites records and is no starting entity was none at all, such as a blank form.
		cited := e.item.Get("record_ordinals").Len() > 0
		if e.start == nil && cited && m.isRecorded(e.item.Get("fields")) {
			e.to = nil
		} else if e.to == nil {
			e.to = homeOfSiblings(e, all)
		}
		if e.to == nil && !cited {
			return nil, &Problem{fmt.Sprintf("/rea_state/entities/%d", i),
				"was changed, and is of a type that is now part of a " +
					"document; leave it out, and make the change in that document"}
		}
	}
	placed := seq.Keep(all, func(e *moved) bool { return e.to != nil })
	m.assignIDs(placed)
	items := append(seq.Map(placed, m.entity), seq.Map(m.unknownThen(placed), renderEntity)...)
	// One entity may have been saved as two types, or twice.
	items = seq.Map(seq.GroupBy(items, func(item *jsontree.Value) entityKey {
		return entityKey{item.Get("type").Text(), item.Get("id").Text()}
	}), func(same []*jsontree.Value) *jsontree.Value {
		return seq.Prefer(same, func(item *jsontree.Value) bool { return item.Get("record_ordinals").Len() == 0 })
	})
	return state.With("entities", jsontree.NewArray(items...)).
		With("documents", m.documents(state.Get("documents"))), nil
}

// citesSameRecords recognises a state of the served recording under another Evidence id, which a release that redacts
// more gives to the same HAR file. Some entity must cite the records that show it here, and none may cite others.
func (c *Codec) citesSameRecords(state *jsontree.Value) (some bool) {
	cited := map[[2]string]bool{} // by id alone, since a type may have been renamed
	for _, e := range c.startEntities {
		cited[[2]string{e.ID, numbers(e.Ordinals).String()}] = true
	}
	for _, item := range state.Get("entities").Items() {
		id, records := item.Get("id").Text(), item.Get("record_ordinals")
		if records.Len() == 0 {
			continue
		}
		same := cited[[2]string{id, records.String()}]
		if _, known := c.startEntities[entityKey{item.Get("type").Text(), id}]; known && !same {
			return false
		}
		some = some || same
	}
	return some
}

func (c *Codec) newMigration(types []model.TypeInfo) *migration {
	m := &migration{
		Codec: c, saved: map[string]*model.TypeInfo{}, byValue: map[[2]string][]int{},
		newID:    map[entityKey]*jsontree.Value{},
		recorded: map[string]bool{}, strangers: map[string]int{},
	}
	for i := range types {
		m.saved[types[i].CollectionTemplate] = &types[i]
	}
	entities, documents := c.model.Contents(c.model.Start())
	note := func(_ string, v *jsontree.Value) { m.recorded[v.Text()] = true }
	m.start = entities
	for i, e := range entities {
		for name, v := range e.Fields.Members() {
			if v.IsScalar() && !isBookkeeping(name) {
				m.byValue[fieldValue(name, v)] = append(m.byValue[fieldValue(name, v)], i)
			}
		}
		e.Fields.Walk(note)
	}
	for _, d := range documents {
		d.Value.Walk(note)
	}
	return m
}

func fieldValue(name string, v *jsontree.Value) [2]string {
	return [2]string{words.Plain(name[strings.LastIndexByte(name, '.')+1:]), v.Text()}
}

// isBookkeeping reports whether a field is one of the model's own,
// which means something only to the release that wrote it.
func isBookkeeping(name string) bool {
	return name == "_row" || name == "_key" || strings.Contains(name, "~") ||
		seq.Some([]string{"_in_", "_unseen_", "_unlisted_"}, func(prefix string) bool {
			return strings.HasPrefix(name, prefix)
		})
}

func (m *migration) isRecorded(fields *jsontree.Value) bool {
	all := true
	for name, field := range fields.Members() {
		field.Walk(func(_ string, v *jsontree.Value) { all = all && (isBookkeeping(name) || m.recorded[v.Text()]) })
	}
	return all
}

// kept returns the served type that a saved one still is, or nil.
func (m *migration) kept(saved *model.TypeInfo) *model.TypeInfo {
	served := m.typeByTemplate[saved.CollectionTemplate]
	if served != nil && served.IDField == saved.IDField && m.strangers[saved.CollectionTemplate] <= 0 {
		return served
	}
	return nil
}

// place finds the starting entity that a saved one is:
// by its id if its type is still served, and otherwise by its values.
func (m *migration) place(item *jsontree.Value) *moved {
	e := &moved{item: item, from: m.saved[item.Get("type").Text()]}
	if e.from == nil {
		return e
	}
	if e.to = m.kept(e.from); e.to != nil {
		if start, known := m.startEntities[entityKey{e.to.CollectionTemplate, item.Get("id").Text()}]; known {
			e.start = &start
		}
		return e
	}
	votes := make([]float64, len(m.start))
	for name, v := range item.Get("fields").Members() {
		holders := m.byValue[fieldValue(name, v)]
		for _, i := range holders {
			votes[i] += 1 / float64(len(holders)) // a value that many have says little
		}
	}
	// It must still have the id that it was saved under, or it is a new entity that resembles an old one.
	for _, i := range m.byValue[fieldValue(e.from.IDField, item.Get("id"))] {
		votes[i] += float64(item.Get("fields").Len())
	}
	if len(votes) > 0 {
		best := slices.Index(votes, slices.Max(votes))
		if enough := float64(item.Get("fields").Len()); votes[best] > enough ||
			isBookkeeping(e.from.IDField) && votes[best] > 1 {
			e.start, e.to = &m.start[best], m.typeByTemplate[m.start[best].Type]
		}
	}
	return e
}

// homeOfSiblings returns the served type of the entity, among those of the same saved type,
// whose fields are most alike.
func homeOfSiblings(e *moved, all []*moved) *model.TypeInfo {
	names := e.item.Get("fields").Names()
	siblings := seq.Keep(all, func(other *moved) bool { return other.from == e.from && other.start != nil })
	nearest := seq.Most(siblings, func(other *moved) int {
		theirs := other.item.Get("fields").Names()
		return 2*seq.Count(names, func(name string) bool { return slices.Contains(theirs, name) }) - len(theirs)
	})
	if nearest == nil {
		return nil
	}
	return nearest.to
}

func (m *migration) assignIDs(placed []*moved) {
	for i, e := range placed {
		id := e.item.Get("fields", e.to.IDField)
		if m.kept(e.from) == nil && e.start != nil {
			id = e.start.Fields.Get(e.to.IDField)
		} else if m.kept(e.from) == nil && (id == nil || isBookkeeping(e.to.IDField)) {
			id = jsontree.NewInt(len(m.start) + i + 1)
		}
		e.item = e.item.With("fields", e.item.Get("fields").With(e.to.IDField, id))
		m.newID[entityKey{e.from.Name, e.item.Get("id").Text()}] = id
	}
}

func (m *migration) entity(e *moved) *jsontree.Value {
	saved, fields := e.item.Get("fields"), jsontree.NewObject()
	if e.start != nil {
		fields = e.start.Fields
		for _, name := range seq.Drop(e.from.Fields, isBookkeeping) {
			if saved.Get(name) == nil && m.kept(e.from) != nil && !strings.HasPrefix(name, "_") {
				fields = fields.With(name, nil)
			}
		}
	}
	unchanged := e.start != nil && e.item.Get("record_ordinals").Len() > 0
	for name, v := range saved.Members() {
		was, is := relationOf(e.from, name), relationOf(e.to, name)
		switch {
		case name == e.to.IDField:
		case unchanged && (isBookkeeping(name) || (was == nil) != (is == nil) || was != nil && m.rekeyed(was.To)):
			continue // the starting value stands for the same, in today's terms
		case unchanged && slices.Contains(e.from.Fields, name) && !slices.Contains(e.to.Fields, name):
			continue // it is computed now
		case was != nil && m.rekeyed(was.To):
			v = m.translate(was.To, v)
		}
		fields = fields.With(name, v)
	}
	item := renderEntity(interp.Entity{Type: e.to.CollectionTemplate, ID: fields.Get(e.to.IDField).Text(),
		Fields: fields})
	if m.kept(e.from) != nil {
		item = e.item.With("fields", fields)
	}
	return item.With("record_ordinals", e.item.Get("record_ordinals"))
}

// relationOf returns a type's relation through a field, or nil.
func relationOf(info *model.TypeInfo, field string) *model.RelationInfo {
	if i := slices.IndexFunc(info.Relations, func(r model.RelationInfo) bool { return r.Field == field }); i >= 0 {
		return &info.Relations[i]
	}
	return nil
}

// rekeyed reports whether the saved type of this name is no longer served as it was.
func (m *migration) rekeyed(name string) bool {
	return seq.Some(slices.Collect(maps.Values(m.saved)),
		func(saved *model.TypeInfo) bool { return saved.Name == name && m.kept(saved) == nil })
}

func (m *migration) translate(to string, ids *jsontree.Value) *jsontree.Value {
	if ids.Kind() == jsontree.Array {
		return jsontree.MapItems(ids, func(_ int, id *jsontree.Value) *jsontree.Value { return m.translate(to, id) })
	}
	return cmp.Or(m.newID[entityKey{to, ids.Text()}], ids)
}

// unknownThen returns the starting entities that the other release could not have saved: those of types that it did not
// have, and those that it took for another with the same id.
func (m *migration) unknownThen(placed []*moved) []interp.Entity {
	sources, taken, savedIDs := map[string]*model.TypeInfo{}, map[entityKey]bool{}, map[entityKey]bool{}
	for _, e := range placed {
		sources[e.to.CollectionTemplate] = e.from
		taken[entityKey{e.to.CollectionTemplate, e.item.Get("fields", e.to.IDField).Text()}] = true
		savedIDs[entityKey{e.from.Name, e.item.Get("id").Text()}] = true
	}
	return seq.Keep(m.start, func(e interp.Entity) bool {
		from := cmp.Or(sources[e.Type], m.saved[e.Type])
		return !taken[keyOf(e)] && (from == nil ||
			m.kept(from) == nil && savedIDs[entityKey{from.Name, e.Fields.Get(from.IDField).Text()}])
	})
}

// documents lays each saved document over the starting one, and leaves out those that are unchanged and served no more.
func (m *migration) documents(saved *jsontree.Value) *jsontree.Value {
	_, starting := m.Contents(m.model.Start())
	key := func(d *jsontree.Value) documentKey { return documentKey{d.Get("tool").Text(), d.Get("path").Text()} }
	items := seq.Map(starting.Items(), func(start *jsontree.Value) *jsontree.Value {
		d := seq.First(saved.Items(), func(d *jsontree.Value) bool { return key(d) == key(start) })
		if d.Get("value").Kind() != jsontree.Object {
			return cmp.Or(d, start)
		}
		value := start.Get("value")
		for name, v := range d.Get("value").Members() {
			value = value.With(name, v)
		}
		return d.With("value", value)
	})
	return jsontree.NewArray(append(items, seq.Keep(saved.Items(), func(d *jsontree.Value) bool {
		_, served := m.startDocuments[key(d)]
		return !served && d.Get("record_ordinal") == nil
	})...)...)
}

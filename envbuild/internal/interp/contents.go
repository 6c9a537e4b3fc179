package interp

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Fields returns a row's stored values in column order, then any that the table does not know by name.
func (t *Table) Fields(row *Row) *jsontree.Value {
	members := make([]jsontree.Member, 0, len(row.values)+len(row.edits))
	for _, column := range t.Columns {
		if v := row.Stored(column.Name); v != nil {
			members = append(members, jsontree.M(column.Name, v))
		}
	}
	if known := len(members); known < len(row.values) || row.edits != nil {
		for name, v := range row.all() {
			if t.Column(name) == nil {
				members = append(members, jsontree.M(name, v))
			}
		}
		slices.SortFunc(members[known:], func(a, b jsontree.Member) int { return strings.Compare(a.Name, b.Name) })
	}
	return jsontree.NewObject(members...)
}

// Contents lists a world in state order.
func (p *Program) Contents(w *World) ([]Entity, []Document) {
	return slices.Collect(p.Entities(w)), p.Documents(w)
}

// Entities yields a world's entities in state order, each made as it is asked for.
func (p *Program) Entities(w *World) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		for _, table := range seq.Keep(p.Tables, func(t *model.Table) bool { return t.Tool == "" }) {
			for _, row := range w.Rows(table.Name) {
				fields := p.schema.Table(table.Name).Fields(row)
				if !yield(Entity{table.Collection, table.Collection, row.Stored(table.Key).Text(), fields,
					row.Ordinals}) {
					return
				}
			}
		}
	}
}

// Documents lists a world's documents in state order.
func (p *Program) Documents(w *World) (documents []Document) {
	for _, table := range seq.Keep(p.Tables, func(t *model.Table) bool { return t.Tool != "" }) {
		for _, row := range w.Rows(table.Name) {
			fields := p.schema.Table(table.Name).Fields(row)
			documents = append(documents, Document{table.Tool, table.Collection, fields, row.Ordinals})
		}
	}
	return documents
}

// Load builds a world from entities of known types with distinct ids, and restarts the clock and sequences.
func (p *Program) Load(entities []Entity, documents []Document) *World {
	var rows []*Row
	for _, table := range p.Tables {
		first := len(rows)
		add := func(fields *jsontree.Value, ordinals []int) {
			row := &Row{Table: table.Name, N: len(rows) - first, values: maps.Collect(fields.Members()),
				Ordinals: ordinals}
			for _, column := range table.Columns {
				if column.Default != nil && row.Stored(column.Name) == nil {
					row.set(column.Name, column.Default)
				}
			}
			rows = append(rows, row)
		}
		for _, entity := range entities {
			if table.Tool == "" && entity.Type == table.Collection {
				add(entity.Fields, entity.Ordinals)
			}
		}
		for _, document := range documents {
			if table.Tool != "" && document.Tool == table.Tool {
				add(document.Value, document.Ordinals)
			}
		}
	}
	w := NewWorld(rows)
	w.loaded = true
	return w
}

// Diff lists what differs between two worlds, one of which came from the other by writes.
func (p *Program) Diff(before, after *World) []Change {
	var changes []Change
	for _, table := range p.Tables {
		t := p.schema.Table(table.Name)
		for _, n := range touched(before.store(table.Name), after.store(table.Name)) {
			was, is := before.Row(table.Name, n), after.Row(table.Name, n)
			if was == is {
				continue
			}
			change := Change{Type: table.Collection}
			if is != nil {
				change.ID, change.After = is.Stored(table.Key).Text(), t.Fields(is)
			}
			if was != nil {
				change.ID, change.Before = was.Stored(table.Key).Text(), t.Fields(was)
			}
			if !jsontree.Equal(change.Before, change.After) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// touched returns, in order, the numbers of the rows that two stores may disagree on.
func touched(a, b store) []int {
	if a.base == b.base && slices.Equal(a.changed, b.changed) {
		return nil
	}
	rows := slices.Concat(a.changed, b.changed)
	if a.base != b.base {
		rows = slices.Concat(rows, a.base.rows, b.base.rows)
	}
	numbers := make([]int, len(rows))
	for i, row := range rows {
		numbers[i] = row.N
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// Entity is one row of a world, as rea-state/v1 spells it.
type Entity struct {
	Type       string          // a TypeInfo.CollectionTemplate
	Collection string          // the template with its parameters filled in
	ID         string          // the text of the identity field
	Fields     *jsontree.Value // stored values; a relation holds ids, and computed values are left out
	Ordinals   []int           // the records that show it; empty once it differs from them
}

// Document is state that is not an entity, such as a settings object.
type Document struct {
	Tool     string
	Path     string
	Value    *jsontree.Value
	Ordinals []int
}

// Change is an entity or document that differs between two worlds.
type Change struct {
	Type          string // a collection template, or a document's path
	ID            string
	Before, After *jsontree.Value // Before is nil if it was created, After if it was deleted
}

package model

import (
	"maps"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// Fields returns the row's stored values in column order, then any that the table does not know by name.
func (row *Row) Fields() *jsontree.Value {
	members := make([]jsontree.Member, 0, len(row.Values))
	for _, column := range row.Table.Columns {
		if v := row.Values[column.Name]; v != nil {
			members = append(members, jsontree.M(column.Name, v))
		}
	}
	if len(members) < len(row.Values) {
		for _, name := range slices.Sorted(maps.Keys(row.Values)) {
			if row.Table.Column(name) == nil {
				members = append(members, jsontree.M(name, row.Values[name]))
			}
		}
	}
	return jsontree.NewObject(members...)
}

// ID returns the text of the row's key.
func (row *Row) ID() string { return row.Values[row.Table.Key].Text() }

// Contents lists a world in state order.
func (m *Model) Contents(w *World) ([]Entity, []Document) {
	var entities []Entity
	var documents []Document
	for _, table := range m.Tables {
		for _, row := range w.Rows(table) {
			if table.Tool != "" {
				documents = append(documents, Document{table.Tool, table.Collection, row.Fields(), row.Ordinals})
			} else {
				entities = append(entities, Entity{table.Collection, table.Collection, row.ID(), row.Fields(), row.Ordinals})
			}
		}
	}
	return entities, documents
}

// Load builds a world from entities of known types with distinct ids, and restarts the clock and sequences.
func (m *Model) Load(entities []Entity, documents []Document) *World {
	var rows []*Row
	for _, table := range m.Tables {
		first := len(rows)
		add := func(fields *jsontree.Value, ordinals []int) {
			row := &Row{Table: table, N: len(rows) - first, Values: maps.Collect(fields.Members()), Ordinals: ordinals}
			for _, column := range table.Columns {
				if column.Default != nil && row.Values[column.Name] == nil {
					row.Values[column.Name] = column.Default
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
	return NewWorld(rows)
}

// Diff lists what differs between two worlds, one of which came from the other by writes.
func (m *Model) Diff(before, after *World) []Change {
	var changes []Change
	for _, table := range m.Tables {
		for _, n := range touched(before.store(table), after.store(table)) {
			was, is := before.Row(table, n), after.Row(table, n)
			change := Change{Type: table.Collection}
			if is != nil {
				change.ID, change.After = is.ID(), is.Fields()
			}
			if was != nil {
				change.ID, change.Before = was.ID(), was.Fields()
			}
			if was != is && !jsontree.Equal(change.Before, change.After) {
				changes = append(changes, change)
			}
		}
	}
	return changes
}

// touched returns, in order, the numbers of the rows that two stores may disagree on.
func touched(a, b store) []int {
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

package interp

import (
	"iter"
	"maps"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// Row is one entity. Rows never change once a world holds them.
//
// An updated row holds only what differs from the row that it first was, so the thousands of episodes that change one
// row share the rest of it.
type Row struct {
	Table    string
	N        int   // its place in the table's order, kept through updates and never reused
	Ordinals []int // the records that show it, until it is changed

	values map[string]*jsontree.Value // those of first, if there is one; nil if the row marks a deletion
	first  *Row                       // nil unless updates made it from another row
	edits  []jsontree.Member          // these outrank values, and a nil one removes its column
	unseen map[string]bool            // the columns whose values are guesses, since no response showed them
}

// mostEdits is how many edits a row holds before searching them costs more than a map of its own.
const mostEdits = 12

// NewRow returns a row that takes ownership of its values. With nil values, it marks a deletion for [World.Put].
func NewRow(table string, n int, values map[string]*jsontree.Value) *Row {
	return &Row{Table: table, N: n, values: values}
}

// Deleted reports whether the row only marks a deletion.
func (row *Row) Deleted() bool { return row.values == nil }

// Stored returns what the row stores in a column, or nil. [Env.Value] also gives computed columns.
func (row *Row) Stored(column string) *jsontree.Value {
	for i := range row.edits {
		if row.edits[i].Name == column {
			return row.edits[i].Value
		}
	}
	return row.values[column]
}

// all yields the stored values, in no order.
func (row *Row) all() iter.Seq2[string, *jsontree.Value] {
	return func(yield func(string, *jsontree.Value) bool) {
		for _, edit := range row.edits {
			if edit.Value != nil && !yield(edit.Name, edit.Value) {
				return
			}
		}
		for name, v := range row.values {
			if v != nil && row.edit(name) < 0 && !yield(name, v) {
				return
			}
		}
	}
}

func (row *Row) edit(column string) int {
	return slices.IndexFunc(row.edits, func(edit jsontree.Member) bool { return edit.Name == column })
}

// origin returns the row whose values this one shares.
func (row *Row) origin() *Row {
	if row.first == nil {
		return row
	}
	return row.first
}

// next returns a version of the row that may be set until a world holds it.
func (row *Row) next() *Row {
	return &Row{Table: row.Table, N: row.N, values: row.values, first: row.origin(), edits: slices.Clone(row.edits)}
}

// set stores a value, or removes the column for nil.
func (row *Row) set(column string, v *jsontree.Value) {
	switch i := row.edit(column); {
	case v == row.Stored(column):
	case i >= 0:
		row.edits[i].Value = v
	case row.first == nil && v == nil:
		delete(row.values, column)
	case row.first == nil:
		row.values[column] = v
	case len(row.edits) < mostEdits:
		row.edits = append(row.edits, jsontree.M(column, v))
	default:
		row.values, row.first, row.edits = maps.Collect(row.all()), nil, nil
		row.set(column, v)
	}
}

func (row *Row) with(column string, value *jsontree.Value) *Row {
	next := row.next()
	next.set(column, value)
	next.unseen = row.unseen
	return next
}

// mayDiffer yields, perhaps twice, each column in which two versions of a row may store different values.
func mayDiffer(a, b *Row) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, row := range [...]*Row{a, b} {
			for i := range row.edits {
				if !yield(row.edits[i].Name) {
					return
				}
			}
			if a.origin() == b.origin() {
				continue
			}
			for name := range row.values {
				if !yield(name) {
					return
				}
			}
		}
	}
}

// standsFor reports whether a row is another, or a version of it that no update has changed in some columns.
func (row *Row) standsFor(other *Row, columns []string) bool {
	if row == other || other == nil || row.origin() != other.origin() {
		return row == other
	}
	for name := range mayDiffer(row, other) {
		if slices.Contains(columns, name) {
			return false
		}
	}
	return true
}

func (row *Row) holdsSame(other *Row) bool {
	for name := range mayDiffer(row, other) {
		if !jsontree.Equal(row.Stored(name), other.Stored(name)) {
			return false
		}
	}
	return true
}

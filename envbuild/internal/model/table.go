package model

import (
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// Table is one type of entity.
type Table struct {
	Index      int    // its position in Model.Tables
	Name       string // a singular noun
	Collection string // the route template that stands for it in state documents
	Key        string // the column that identifies a row
	Columns    []*Column
	// Tool is set when the table is a document: one row, read by that tool at Collection.
	Tool string

	byName map[string]*Column
}

// Column is one value that a table's rows hold or compute.
type Column struct {
	Name    string
	Aliases []string // other member names that show the same value
	// Required means that every real entity has a value, so a row without one is incompletely known.
	Required bool
	// Formula computes the value for rows that store none.
	Formula Expr
	Ref     *Ref
	// Default is what a loaded row without this column gets. Only bookkeeping columns have one.
	Default *jsontree.Value
}

// Ref says that a column holds values of another table's column.
type Ref struct {
	Table    *Table
	Column   string
	Many     bool // an array of them
	OnDelete OnDelete
	Cleared  *jsontree.Value // what Clear leaves behind
}

// OnDelete says what happens to a row when the row that it refers to is deleted.
type OnDelete uint8

// The rules. A deleted row always leaves the arrays that held it, unless the rule is Dangle.
const (
	Dangle OnDelete = iota
	Clear
	Cascade
)

// Add appends a column and returns it.
func (t *Table) Add(column *Column) *Column {
	if t.byName == nil {
		t.byName = map[string]*Column{}
	}
	t.byName[column.Name] = column
	t.Columns = append(t.Columns, column)
	return column
}

// Remove drops a column that nothing uses.
func (t *Table) Remove(name string) {
	delete(t.byName, name)
	t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c.Name == name })
}

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column { return t.byName[name] }

// Row is one entity. Rows never change once a world holds them.
type Row struct {
	Table    *Table
	N        int // its place in the table's order, kept through updates and never reused
	Values   map[string]*jsontree.Value
	Ordinals []int // the records that show it, until it is changed
}

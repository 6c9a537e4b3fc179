package interp

import "github.com/rea-env/rea/envbuild/internal/model"

// Schema finds a model's tables and columns by name.
type Schema struct {
	tables    map[string]*Table
	referrers map[string][]reference // by the table that is referred to
}

// Table is a model's table, with its columns indexed.
type Table struct {
	*model.Table
	schema  *Schema
	columns map[string]*model.Column
}

// reference is a column that has a Ref, with its table.
type reference struct {
	table string
	*model.Column
}

// NewSchema indexes the tables and columns that there are now.
func NewSchema(tables []*model.Table) *Schema {
	s := &Schema{tables: make(map[string]*Table, len(tables)), referrers: map[string][]reference{}}
	for _, table := range tables {
		t := &Table{table, s, make(map[string]*model.Column, len(table.Columns))}
		for _, column := range table.Columns {
			if t.columns[column.Name] = column; column.Ref != nil {
				s.referrers[column.Ref.Table] = append(s.referrers[column.Ref.Table], reference{table.Name, column})
			}
		}
		s.tables[table.Name] = t
	}
	return s
}

// Table returns the named table, or nil.
func (s *Schema) Table(name string) *Table { return s.tables[name] }

// Column returns the named column, or nil.
func (t *Table) Column(name string) *model.Column { return t.columns[name] }

// Named returns the table that an edit means by a type's name or by its collection's route, or nil.
func (s *Schema) Named(name string) *Table {
	for _, t := range s.tables {
		if t.Collection == name && s.tables[name] == nil {
			return t
		}
	}
	return s.tables[name]
}

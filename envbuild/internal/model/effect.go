package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Action is what an effect does to rows.
type Action uint8

// The actions.
const (
	Insert Action = iota
	Update
	Delete
)

// Effect is one change that a write makes.
type Effect struct {
	Action Action
	Table  *Table
	Rows   RowSet // what to update or delete
	// Set is evaluated in order on the row being written, so a later value may use an earlier one.
	Set []Field
	// For, if set, repeats the effect for each item of an array, which it sees as the argument /item.
	For  Expr
	When Expr   // nil means always
	As   string // if set, Bound(As) is the rows written
}

func (f *Effect) apply(e *Env) {
	var written []*Row
	outer := e.Args
	items := []*jsontree.Value{nil}
	if f.For != nil {
		items = Items(f.For.Eval(e))
	}
	for _, item := range items {
		if e.Args = outer.With("item", item); f.When == nil || f.When.Eval(e).IsTrue() {
			written = append(written, f.applyOnce(e)...)
		}
	}
	if e.Args = outer; f.As != "" {
		e.Written[f.As] = written
	}
}

func (f *Effect) applyOnce(e *Env) []*Row {
	if f.Action == Insert {
		row := f.assign(e, &Row{Table: f.Table, N: e.World.store(f.Table).next}, nil)
		if key := row.Values[f.Table.Key]; key.IsScalar() && len(e.World.find(f.Table, f.Table.Key, key.Text())) > 0 {
			e.doubt("unrecorded-request", "this would make a second "+f.Table.Name+" with the same "+f.Table.Key+", and the recording does not show the answer to that")
		}
		if f.Table.Key != "" && !row.Values[f.Table.Key].IsScalar() {
			e.doubt("unrecorded-request", "this would make a "+f.Table.Name+" with no "+f.Table.Key+", and the recording does not show the answer to that")
		}
		e.World = e.World.Put(row)
		return []*Row{row}
	}
	rows := f.Rows.Rows(e)
	for _, row := range rows {
		old := e.World.Row(row.Table, row.N)
		switch {
		case old == nil:
		case f.Action == Delete:
			e.remove(old)
		default:
			e.replace(old, f.assign(e, old, old))
		}
	}
	return rows
}

func (f *Effect) assign(e *Env, from, old *Row) *Row {
	row := &Row{Table: from.Table, N: from.N, Values: make(map[string]*jsontree.Value, max(len(from.Values), len(f.Set)))}
	maps.Copy(row.Values, from.Values)
	e.Old = old
	for _, field := range f.Set {
		if v := e.On(row, field.Value); v != nil {
			row.Values[field.Name] = v
		} else {
			delete(row.Values, field.Name)
		}
	}
	e.Old = nil
	return row
}

func (row *Row) with(column string, value *jsontree.Value) *Row {
	next := &Row{Table: row.Table, N: row.N, Values: maps.Clone(row.Values)}
	if next.Values[column] = value; value == nil {
		delete(next.Values, column)
	}
	return next
}

// referrers calls visit for each stored reference to a row, given the value that it was referred to by.
func (e *Env) referrers(to *Row, by func(column string) *jsontree.Value, visit func(from *Row, column *Column, value *jsontree.Value)) {
	for _, table := range e.tables {
		for _, column := range table.Columns {
			if column.Ref == nil || column.Ref.Table != to.Table {
				continue
			}
			value := by(column.Ref.Column)
			if !value.IsScalar() {
				continue
			}
			for _, row := range (Find{table, column.Name, Const{value}}).Rows(e) {
				if row = e.World.Row(table, row.N); row != nil && (column.Formula == nil || !column.Ref.Many) {
					visit(row, column, value)
				}
			}
		}
	}
}

// replace stores an updated row. References to a value that changed follow it, as do the paths below a renamed path.
func (e *Env) replace(old, row *Row) {
	if maps.EqualFunc(old.Values, row.Values, jsontree.Equal) {
		return
	}
	e.World = e.World.Put(row)
	changedFrom := func(column string) *jsontree.Value {
		if jsontree.Equal(old.Values[column], row.Values[column]) {
			return nil
		}
		return old.Values[column]
	}
	e.referrers(old, changedFrom, func(from *Row, column *Column, was *jsontree.Value) {
		now, name := row.Values[column.Ref.Column], column.Name
		switch {
		case column.Ref.Many:
			renamed := If{Compare{Equal, Arg("/item"), Const{was}}, Const{now}, Arg("/item")}
			now = Put{Into: Array{}, Items: Map{Const{from.Values[name]}, renamed}}.Eval(e)
		case column.Formula != nil:
			name = from.Table.Key
			below, isPath := strings.CutPrefix(from.Values[name].Text(), was.Text()+"/")
			if !isPath || from.N == row.N {
				return
			}
			now = jsontree.NewString(now.Text() + "/" + below)
		}
		e.replace(from, from.with(name, now))
	})
}

// remove deletes a row and applies the rule of each reference to it.
func (e *Env) remove(row *Row) {
	before := *e
	e.World = e.World.Put(&Row{Table: row.Table, N: row.N})
	e.referrers(row, func(column string) *jsontree.Value {
		return before.Value(row, column)
	}, func(from *Row, column *Column, was *jsontree.Value) {
		switch ref := column.Ref; {
		case ref.OnDelete == Dangle:
		case ref.Many:
			kept := slices.DeleteFunc(slices.Clone(Items(from.Values[column.Name])), func(v *jsontree.Value) bool {
				return v.Text() == was.Text()
			})
			e.replace(from, from.with(column.Name, WhenEmpty{Const{jsontree.NewArray(kept...)}, ref.Cleared}.Eval(e)))
		case ref.OnDelete == Cascade:
			e.remove(from)
		default:
			e.replace(from, from.with(column.Name, ref.Cleared))
		}
	})
}

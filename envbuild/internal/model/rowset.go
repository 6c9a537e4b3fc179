package model

import (
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// RowSet selects rows, often relative to the current one. The caller must not change the slice.
type RowSet interface {
	Rows(*Env) []*Row
}

// All is every row of a table.
type All struct{ Table *Table }

// Rows implements RowSet.
func (s All) Rows(e *Env) []*Row { return e.World.Rows(s.Table) }

// Bound is the row that a binding found, or the rows that an effect wrote.
type Bound string

// Rows implements RowSet.
func (s Bound) Rows(e *Env) []*Row {
	if rows, written := e.Written[string(s)]; written {
		return rows
	}
	if row := e.Bound[string(s)]; row != nil {
		return []*Row{row}
	}
	return nil
}

// Find is the rows whose column holds a value, or any item of an array, in that array's order.
// With a reference column on one side or the other, it follows a relation in either direction.
type Find struct {
	Table  *Table
	Column string
	Value  Expr
}

// Rows implements RowSet.
func (s Find) Rows(e *Env) []*Row {
	var rows []*Row
	for _, v := range Items(s.Value.Eval(e)) {
		if !v.IsScalar() {
			continue
		}
		if found := s.holding(e, v.Text()); rows == nil {
			rows = slices.Clip(found)
		} else {
			rows = append(rows, found...)
		}
	}
	return rows
}

func (s Find) holding(e *Env, text string) []*Row {
	if column := s.Table.Column(s.Column); column == nil || column.Formula == nil {
		return e.World.find(s.Table, s.Column, text)
	}
	var rows []*Row
	doubt := e.Doubt
	for _, row := range e.World.Rows(s.Table) {
		if slices.ContainsFunc(Items(e.Value(row, s.Column)), func(v *jsontree.Value) bool { return v.IsScalar() && v.Text() == text }) {
			rows = append(rows, row)
		}
	}
	e.Doubt = doubt
	return rows
}

// Follow returns the rows that the current row's reference column names.
func Follow(column *Column) Find { return Find{column.Ref.Table, column.Ref.Column, Col(column.Name)} }

// Chain is the rows that Then selects from each row of First.
type Chain struct{ First, Then RowSet }

// Rows implements RowSet.
func (s Chain) Rows(e *Env) []*Row {
	var rows []*Row
	outer := e.Row
	for _, row := range s.First.Rows(e) {
		e.Row = row
		rows = append(rows, s.Then.Rows(e)...)
	}
	e.Row = outer
	return rows
}

// Either is the first of the sets that has any rows.
type Either []RowSet

// Rows implements RowSet.
func (s Either) Rows(e *Env) []*Row {
	for _, set := range s {
		if rows := set.Rows(e); len(rows) > 0 {
			return rows
		}
	}
	return nil
}

// Where is the rows for which a condition holds.
type Where struct {
	Of   RowSet
	Cond Expr
}

// Rows implements RowSet.
func (s Where) Rows(e *Env) []*Row {
	var rows []*Row
	for _, row := range s.Of.Rows(e) {
		if e.On(row, s.Cond).IsTrue() {
			rows = append(rows, row)
		}
	}
	return rows
}

// Latest is, for each value of the column Per, the row with the largest value in the column By.
type Latest struct {
	Of      RowSet
	Per, By string
}

// Rows implements RowSet.
func (s Latest) Rows(e *Env) []*Row {
	rows := s.Of.Rows(e)
	latest := map[string]*Row{}
	for _, row := range rows {
		if group := CaseOf(e.Value(row, s.Per)); latest[group] == nil || AtLeast.Holds(e.Value(row, s.By), e.Value(latest[group], s.By)) {
			latest[group] = row
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool { return latest[CaseOf(e.Value(row, s.Per))] != row })
}

// One evaluates an expression on the first row of a set, and is Else when there is none.
type One struct {
	Of    RowSet
	Value Expr
	Else  *jsontree.Value
}

// Eval implements Expr.
func (x One) Eval(e *Env) *jsontree.Value {
	rows := x.Of.Rows(e)
	if len(rows) == 0 {
		return x.Else
	}
	return e.On(rows[0], x.Value)
}

// Each evaluates an expression on every row of a set, giving an array or, with Key, an object.
type Each struct {
	Of    RowSet
	Value Expr
	Key   Expr
}

// Eval implements Expr.
func (x Each) Eval(e *Env) *jsontree.Value {
	rows := x.Of.Rows(e)
	var names []string
	taken := map[string]bool{}
	values := make([]*jsontree.Value, 0, len(rows))
	outer := e.position
	for i, row := range rows {
		e.position = i
		v := e.On(row, x.Value)
		if v == nil {
			continue
		}
		if x.Key != nil {
			name := e.On(row, x.Key).Text()
			if taken[name] {
				continue
			}
			names, taken[name] = append(names, name), true
		}
		values = append(values, v)
	}
	e.position = outer
	if x.Key != nil {
		return jsontree.ObjectOf(names, values)
	}
	return jsontree.NewArray(values...)
}

// Count is the number of rows in a set.
type Count struct{ Of RowSet }

// Eval implements Expr.
func (x Count) Eval(e *Env) *jsontree.Value { return jsontree.NewInt(len(x.Of.Rows(e))) }

// Exists is a condition that holds when a set has a row.
func Exists(rows RowSet) Expr { return Compare{Greater, Count{rows}, Const{jsontree.NewInt(0)}} }

// Resolves is a condition that holds when all of the bindings would find their rows.
type Resolves []*Binding

// Eval implements Expr.
func (x Resolves) Eval(e *Env) *jsontree.Value {
	outer := e.Bound
	defer func() { e.Bound = outer }()
	return jsontree.NewBool(e.Bind(x) == nil)
}

// Bind finds the row of each binding in turn, and returns the first that is needed and has none.
func (e *Env) Bind(bindings []*Binding) *Binding {
	e.Bound = make(map[string]*Row, len(bindings))
	for _, binding := range bindings {
		if rows := binding.Rows.Rows(e); len(rows) > 0 {
			e.Bound[binding.Name] = rows[0]
		} else if !binding.Optional {
			return binding
		}
	}
	return nil
}

package interp

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *Env) rowsBound(s model.Bound) []*Row {
	if rows, written := e.Written[string(s)]; written {
		return rows
	}
	if row := e.Bound[string(s)]; row != nil {
		return []*Row{row}
	}
	return nil
}

func (e *Env) rowsFind(s model.Find) []*Row {
	var rows []*Row
	value := e.Eval(s.Value)
	if value.IsScalar() {
		return e.holding(s.Table, s.Column, value.Text())
	}
	for _, v := range Items(value) {
		if !v.IsScalar() {
			continue
		}
		if found := e.holding(s.Table, s.Column, v.Text()); rows == nil {
			rows = slices.Clip(found)
		} else if e.spend(rowCost * int64(len(found))) {
			rows = append(rows, found...)
		}
	}
	return rows
}

// holding returns the rows whose column, stored or computed, has a text.
func (e *Env) holding(table, name, text string) []*Row {
	if column := e.Schema.Table(table).Column(name); column == nil || column.Formula == nil {
		return e.World.find(table, name, text)
	}
	var rows []*Row
	unknown := e.Unknown
	for _, row := range e.World.Rows(table) {
		if hasText(e.Value(row, name), text) {
			rows = append(rows, row)
		}
	}
	e.Unknown = unknown
	return rows
}

func (e *Env) rowsChain(s model.Chain) []*Row {
	var rows []*Row
	outer := e.Row
	for _, row := range e.Rows(s.First) {
		e.Row = row
		if found := e.Rows(s.Then); e.spend(rowCost * int64(len(found))) {
			rows = append(rows, found...)
		}
	}
	e.Row = outer
	return rows
}

func (e *Env) rowsEither(s model.Either) []*Row {
	for _, set := range s {
		if rows := e.Rows(set); len(rows) > 0 {
			return rows
		}
	}
	return nil
}

func (e *Env) rowsLatest(s model.Latest) []*Row {
	rows := e.Rows(s.Of)
	latest := map[string]*Row{}
	for _, row := range rows {
		if group := model.CaseOf(e.Value(row, s.Per)); latest[group] == nil ||
			Holds(model.AtLeast, e.Value(row, s.By), e.Value(latest[group], s.By)) {
			latest[group] = row
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool {
		return latest[model.CaseOf(e.Value(row, s.Per))] != row
	})
}

func (e *Env) evalOne(x model.One) *jsontree.Value {
	if name, is := x.Of.(model.Bound); is && e.Written == nil && e.Bound[string(name)] != nil {
		return e.On(e.Bound[string(name)], x.Value) // the commonest set needs no slice
	}
	rows := e.Rows(x.Of)
	if len(rows) == 0 {
		return x.Else
	}
	return e.On(rows[0], x.Value)
}

func (e *Env) evalEach(x model.Each) *jsontree.Value {
	rows := e.Rows(x.Of)
	var names []string
	taken := map[string]bool{}
	values := make([]*jsontree.Value, 0, len(rows))
	for _, row := range rows {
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
	if x.Key != nil {
		return jsontree.ObjectOf(names, values)
	}
	return jsontree.NewArray(values...)
}

func (e *Env) evalResolves(x model.Resolves) *jsontree.Value {
	outer := e.Bound
	defer func() { e.Bound = outer }()
	return jsontree.NewBool(e.Bind(x) == nil)
}

// Bind finds the row of each binding in turn, and returns the first that is needed and has none.
func (e *Env) Bind(bindings []*model.Binding) *model.Binding {
	if e.Bound, e.spare.bound = e.spare.bound, nil; e.Bound == nil {
		e.Bound = make(map[string]*Row, len(bindings))
	}
	for _, binding := range bindings {
		if rows := e.Rows(binding.Rows); len(rows) > 0 {
			e.Bound[binding.Name] = rows[0]
		} else if !binding.Optional {
			return binding
		}
	}
	return nil
}

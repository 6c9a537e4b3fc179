package interp

import (
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *Env) apply(f *model.Effect) {
	var written []*Row
	outer := e.Args
	items := []*jsontree.Value{nil}
	if f.For != nil {
		items = Items(e.Eval(f.For))
	}
	for _, item := range items {
		if e.Args = outer.With("item", item); (f.When == nil || e.Eval(f.When).IsTrue()) && e.spend(writeCost) {
			written, e.asObserved = append(written, e.applyOnce(f)...), e.asObserved || f.Observed
		}
	}
	if e.Args = outer; f.As != "" {
		e.Written[f.As] = written
	}
}

func (e *Env) applyOnce(f *model.Effect) []*Row {
	if f.Action == model.Insert {
		keyColumn := e.Schema.Table(f.Table).Key
		row := e.assign(f, &Row{Table: f.Table, N: e.World.store(f.Table).next}, nil)
		if key := row.Values[keyColumn]; key.IsScalar() && len(e.World.find(f.Table, keyColumn, key.Text())) > 0 {
			e.unknown("unrecorded-request",
				"this would make a second "+model.Spoken(f.Table)+" with the same "+model.Spoken(keyColumn)+", and the recording does not show the answer to that")
		}
		if keyColumn != "" && !row.Values[keyColumn].IsScalar() {
			e.unknown("unrecorded-request",
				"this would make a "+model.Spoken(f.Table)+" with no "+model.Spoken(keyColumn)+", and the recording does not show the answer to that")
		}
		e.World = e.World.Put(row)
		return []*Row{row}
	}
	rows := e.Rows(f.Rows)
	for _, row := range rows {
		old := e.World.Row(row.Table, row.N)
		switch {
		case old == nil:
		case f.Action == model.Delete:
			e.remove(old)
		default:
			e.replace(old, e.assign(f, old, old))
		}
	}
	return rows
}

func (e *Env) assign(f *model.Effect, from, old *Row) *Row {
	row := &Row{Table: from.Table, N: from.N, Values: make(map[string]*jsontree.Value, max(len(from.Values), len(f.Set)))}
	maps.Copy(row.Values, from.Values)
	e.Old = old
	history := from.history()
	for _, field := range f.Set {
		v := e.On(row, field.Value)
		if old != nil && v != row.Values[field.Name] {
			history = history.plus(field.Name)
		}
		if v != nil {
			row.Values[field.Name] = v
		} else {
			delete(row.Values, field.Name)
		}
	}
	e.Old, row.unseen = nil, stillUnseen(old, row)
	if old != nil {
		row.edited = &history
	}
	return row
}

func (row *Row) with(column string, value *jsontree.Value) *Row {
	next := &Row{Table: row.Table, N: row.N, Values: maps.Clone(row.Values), unseen: row.unseen,
		edited: new(row.history().plus(column))}
	if next.Values[column] = value; value == nil {
		delete(next.Values, column)
	}
	return next
}

// referrers calls visit for each stored reference to a row, given the value that it was referred to by.
func (e *Env) referrers(to *Row, by func(column string) *jsontree.Value,
	visit func(from *Row, column *model.Column, value *jsontree.Value)) {
	for _, r := range e.Schema.referrers[to.Table] {
		value := by(r.Ref.Column)
		if !value.IsScalar() {
			continue
		}
		for _, row := range e.holding(r.table, r.Name, value.Text()) {
			if row = e.World.Row(r.table, row.N); row != nil && (r.Formula == nil || !r.Ref.Many) {
				visit(row, r.Column, value)
			}
		}
	}
}

// replace stores an updated row. References to a value that changed follow it, as do the paths below a renamed path.
func (e *Env) replace(old, row *Row) {
	if old.holdsSame(row) && len(old.unseen) == len(row.unseen) || !e.spend(writeCost) {
		return
	}
	if key := e.Schema.Table(row.Table).Key; !jsontree.Equal(old.Values[key], row.Values[key]) {
		e.World = e.World.withFormer(old)
	}
	e.World = e.World.Put(row)
	changedFrom := func(column string) *jsontree.Value {
		if jsontree.Equal(old.Values[column], row.Values[column]) {
			return nil
		}
		return old.Values[column]
	}
	e.referrers(old, changedFrom, func(from *Row, column *model.Column, was *jsontree.Value) {
		now, name := row.Values[column.Ref.Column], column.Name
		switch {
		case column.Ref.Many:
			renamed := model.If{
				Cond: model.Compare{Op: model.Equal, Left: model.Arg("/item"), Right: model.Const{Value: was}},
				Then: model.Const{Value: now},
				Else: model.Arg("/item"),
			}
			now = e.Eval(model.Put{Into: model.Array{},
				Items: model.Map{Of: model.Const{Value: from.Values[name]}, Value: renamed}})
		case column.Formula != nil:
			name = e.Schema.Table(from.Table).Key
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
	e.World = e.World.withFormer(row).Put(&Row{Table: row.Table, N: row.N})
	e.referrers(row, func(column string) *jsontree.Value {
		return before.Value(row, column)
	}, func(from *Row, column *model.Column, was *jsontree.Value) {
		switch ref, rule := column.Ref, e.onDelete(column.Ref); {
		case rule == model.Dangle:
		case rule == model.Refuse:
			e.unknown("unrecorded-request", "a "+model.Spoken(from.Table)+" still refers to that "+model.Spoken(row.Table))
		case ref.Many:
			kept := slices.DeleteFunc(slices.Clone(Items(from.Values[column.Name])), func(v *jsontree.Value) bool {
				return v.Text() == was.Text()
			})
			e.replace(from, from.with(column.Name,
				e.Eval(model.WhenEmpty{Of: model.Const{Value: jsontree.NewArray(kept...)}, Is: ref.Cleared})))
		case rule == model.Cascade:
			e.remove(from)
		default:
			e.replace(from, from.with(column.Name, ref.Cleared))
		}
	})
}

package interp

import (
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
		values := make(map[string]*jsontree.Value, len(f.Set))
		row := e.assign(f, NewRow(f.Table, e.World.store(f.Table).next, values), nil)
		if key := row.Stored(keyColumn); key.IsScalar() && len(e.World.find(f.Table, keyColumn, key.Text())) > 0 {
			e.unknown("unrecorded-request",
				"this would make a second "+model.Spoken(f.Table)+" with the same "+model.Spoken(keyColumn)+
					", and the recording does not show the answer to that")
		}
		if keyColumn != "" && !row.Stored(keyColumn).IsScalar() {
			e.unknown("unrecorded-request",
				"this would make a "+model.Spoken(f.Table)+" with no "+model.Spoken(keyColumn)+
					", and the recording does not show the answer to that")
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
			e.replace(old, e.assign(f, old.next(), old))
		}
	}
	return rows
}

// assign sets an effect's fields in a row that no world holds yet: a new one, or the next version of old.
func (e *Env) assign(f *model.Effect, row, old *Row) *Row {
	e.Old = old
	for _, field := range f.Set {
		row.set(field.Name, e.On(row, field.Value))
	}
	e.Old, row.unseen = nil, stillUnseen(old, row)
	return row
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
	if key := e.Schema.Table(row.Table).Key; !jsontree.Equal(old.Stored(key), row.Stored(key)) {
		e.World = e.World.withFormer(old)
	}
	e.World = e.World.Put(row)
	changedFrom := func(column string) *jsontree.Value {
		if jsontree.Equal(old.Stored(column), row.Stored(column)) {
			return nil
		}
		return old.Stored(column)
	}
	e.referrers(old, changedFrom, func(from *Row, column *model.Column, was *jsontree.Value) {
		now, name := row.Stored(column.Ref.Column), column.Name
		switch {
		case column.Ref.Many:
			renamed := model.If{
				Cond: model.Compare{Op: model.Equal, Left: model.Arg("/item"), Right: model.Const{Value: was}},
				Then: model.Const{Value: now},
				Else: model.Arg("/item"),
			}
			now = e.Eval(model.Put{Into: model.Array{},
				Items: model.Map{Of: model.Const{Value: from.Stored(name)}, Value: renamed}})
		case column.Formula != nil:
			name = e.Schema.Table(from.Table).Key
			below, isPath := strings.CutPrefix(from.Stored(name).Text(), was.Text()+"/")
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
			e.unknown("unrecorded-request",
				"a "+model.Spoken(from.Table)+" still refers to that "+model.Spoken(row.Table))
		case ref.Many:
			kept := slices.DeleteFunc(slices.Clone(Items(from.Stored(column.Name))), func(v *jsontree.Value) bool {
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

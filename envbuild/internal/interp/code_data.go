package interp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// rowValue is a row as code sees it: a mapping that cannot change,
// whose computed fields are worked out when they are read.
type rowValue struct {
	borrowed
	e   *Env
	row *Row
}

func (e *Env) rowValue(row *Row) starlark.Value {
	if row == nil {
		return starlark.None
	}
	return &rowValue{e: e, row: row}
}

func (r *rowValue) table() *Table  { return r.e.Schema.Table(r.row.Table) }
func (r *rowValue) Type() string   { return "row" }
func (r *rowValue) String() string { return r.row.Table + " " + r.row.Stored(r.table().Key).Text() }

// CompareSameType makes two values equal if they are of one row.
func (r *rowValue) CompareSameType(op syntax.Token, y starlark.Value, _ int) (bool, error) {
	other := y.(*rowValue).row
	if op != syntax.EQL && op != syntax.NEQ {
		return false, errors.New("rows have no order; compare their fields")
	}
	return (other.Table == r.row.Table && other.N == r.row.N) == (op == syntax.EQL), nil
}

func (r *rowValue) field(name string) (*jsontree.Value, error) {
	if r.table().Column(name) == nil && r.row.Stored(name) == nil {
		return nil, noSuch("field", name, r.row.Table, r.AttrNames())
	}
	v := r.e.Value(r.row, name)
	if r.e.Unknown != nil {
		return nil, sandbox.Declined(r.e.Unknown.Message)
	}
	return v, nil
}

func (r *rowValue) Attr(name string) (starlark.Value, error) {
	v, err := r.field(name)
	if err != nil {
		return nil, err
	}
	converted := sandbox.FromJSON(v)
	return converted, r.e.code.thread.Charge(converted)
}

func (r *rowValue) AttrNames() []string {
	return seq.Map(r.table().Columns, func(column *model.Column) string { return column.Name })
}

func (r *rowValue) Get(key starlark.Value) (starlark.Value, bool, error) {
	name, _ := starlark.AsString(key)
	v, err := r.Attr(name)
	return v, err == nil, err
}

// Has reports whether the row stores a value in a field.
func (r *rowValue) Has(key starlark.Value) (bool, error) {
	name, _ := starlark.AsString(key)
	return r.row.Stored(name) != nil, nil
}

// Items returns the stored fields.
func (r *rowValue) Items() []starlark.Tuple {
	return seq.Map(r.table().Fields(r.row).Names(), func(name string) starlark.Tuple {
		v, err := r.Attr(name)
		if err != nil {
			r.e.unknown(EditFailed, err.Error())
		}
		return starlark.Tuple{starlark.String(name), cmp.Or[starlark.Value](v, starlark.None)}
	})
}

func (r *rowValue) Iterate() starlark.Iterator {
	return starlark.Tuple(seq.Map(r.table().Fields(r.row).Names(), func(name string) starlark.Value {
		return starlark.String(name)
	})).Iterate()
}

func noSuch(what, name, owner string, known []string) error {
	return fmt.Errorf("%s has no %s %.80q; %s", owner, what, name, display.Nearest(name, known))
}

// database is the data, as code sees it.
type database struct {
	e      *Env
	writes bool
}

func (*database) String() string        { return "db" }
func (*database) Type() string          { return "db" }
func (*database) Freeze()               {}
func (*database) Truth() starlark.Bool  { return true }
func (*database) Hash() (uint32, error) { return borrowed{}.Hash() }

func (*database) AttrNames() []string {
	return []string{"all", "delete", "find", "get", "insert", "next_number", "show", "update"}
}

// access is one use of the data: the type or the row that it is about, another argument, and some fields.
type access struct {
	*Env
	table  *Table
	row    *Row
	other  *jsontree.Value
	fields []jsontree.Member // a nil value is an absent one
}

func (db *database) Attr(name string) (starlark.Value, error) {
	run := map[string]func(access) (starlark.Value, error){
		"all": access.find, "find": access.find, "get": access.get, "next_number": access.next, "show": access.show,
		"insert": access.insert, "update": access.update, "delete": access.delete,
	}[name]
	if run == nil {
		return nil, nil
	}
	return starlark.NewBuiltin("db."+name, func(_ *starlark.Thread, f *starlark.Builtin, args starlark.Tuple,
		keywords []starlark.Tuple) (starlark.Value, error) {
		if !db.writes && slices.Contains([]string{"insert", "update", "delete", "next_number"}, name) {
			return nil, fmt.Errorf("%s changes the data, which only start, after and the operation of a write may do",
				f.Name())
		}
		a, err := db.read(f.Name(), slices.Contains([]string{"update", "delete", "show"}, name), args, keywords)
		if err != nil {
			return nil, err
		}
		v, err := run(a)
		if db.e.spend(writeCost); db.e.Unknown != nil {
			return nil, sandbox.Declined(db.e.Unknown.Message)
		}
		return v, err
	}), nil
}

// read takes a type's name or a row, then perhaps a dict of fields or another value, then fields as keywords.
func (db *database) read(name string, ofRow bool, args starlark.Tuple, keywords []starlark.Tuple) (a access,
	err error) {
	var first, second starlark.Value
	if other := map[string]string{"db.show": "tool?", "db.next_number": "field?"}[name]; other != "" {
		err, keywords = starlark.UnpackArgs(name, args, keywords, "of", &first, other, &second), nil
	} else {
		err = starlark.UnpackPositionalArgs(name, args, nil, 1, &first, &second)
	}
	if err != nil {
		return a, err
	}
	a.Env = db.e
	text, isText := starlark.AsString(first)
	if given, is := first.(*rowValue); is && ofRow {
		a.row, a.table = given.row, given.table()
	} else if ofRow || !isText {
		return a, fmt.Errorf("%s takes %s first, not %s", name, seq.Either(ofRow, "a row", "a type"),
			first.Type())
	} else if a.table = a.Schema.Named(text); a.table == nil {
		return a, noSuch("type", text, "the model", slices.Sorted(maps.Keys(a.Schema.tables)))
	}
	if given, is := second.(starlark.IterableMapping); is {
		keywords = append(given.Items(), keywords...)
	} else if second != nil {
		a.other, err = sandbox.ToJSON(second)
	}
	for _, pair := range keywords {
		field, _ := starlark.AsString(pair[0])
		if a.table.Column(field) == nil && !a.table.Open {
			return a, noSuch("field", field, a.table.Name,
				(&rowValue{e: a.Env, row: &Row{Table: a.table.Name}}).AttrNames())
		}
		v, failed := sandbox.ToJSON(pair[1])
		a.fields, err = append(a.fields, jsontree.M(field, v)), cmp.Or(err, failed)
	}
	return a, err
}

func (a access) find() (starlark.Value, error) {
	var rows model.RowSet = model.All{Table: a.table.Name}
	for i, field := range a.fields {
		if value := (model.Const{Value: field.Value}); i == 0 && field.Value.IsScalar() {
			rows = model.Find{Table: a.table.Name, Column: field.Name, Value: value}
		} else {
			rows = model.Where{Of: rows,
				Cond: model.Compare{Op: model.Equal, Left: model.Col(field.Name), Right: value}}
		}
	}
	return starlark.NewList(seq.Map(a.Rows(rows), a.rowValue)), nil
}

// get finds a row by its key, or by fields, or else the first row, which for a document is the only one.
func (a access) get() (starlark.Value, error) {
	if a.other != nil {
		a.fields = slices.Insert(a.fields, 0, jsontree.M(a.table.Key, a.other))
	}
	found, err := a.find()
	if starlark.Len(found) == 0 {
		return starlark.None, err
	}
	return found.(*starlark.List).Index(0), err
}

// next takes a number from the sequence that the type's create draws a field from, if it has one.
func (a access) next() (starlark.Value, error) {
	sequence := model.Next{Table: a.table.Name, Column: cmp.Or(a.other.Text(), a.table.Key)}
	model.Walk(a.code.program.rulesForNew(a.table.Name), func(part any) bool {
		if learned, is := part.(model.Next); is && learned.Table == sequence.Table &&
			learned.Column == sequence.Column && learned.Within == "" {
			sequence = learned
		}
		return true
	})
	return sandbox.FromJSON(a.Eval(sequence)), nil
}

// show gives a row as a tool shows it: the one named, or else the fullest read of its type.
func (a access) show() (starlark.Value, error) {
	template := a.code.program.templateOf(a.table.Name, a.other.Text())
	if template == nil {
		return nil,
			fmt.Errorf("db.show: %s is not shown by %.120s; give the name of a tool that shows it, and not its route",
				a.table.Name, cmp.Or(a.other.Text(), "any read"))
	}
	return sandbox.FromJSON(a.On(cmp.Or(a.World.Row(a.row.Table, a.row.N), a.row), template)), nil
}

func (a access) effect(action model.Action) *model.Effect {
	return &model.Effect{Action: action, Table: a.table.Name,
		Set: seq.Map(a.fields, func(field jsontree.Member) model.Field {
			return model.Field{Name: field.Name, Value: model.Const{Value: field.Value}}
		})}
}

// insert gives the fields that are left out what the type's create gives them when it is sent nothing.
func (a access) insert() (starlark.Value, error) {
	effect := a.effect(model.Insert)
	key := model.Field{Name: a.table.Key, Value: model.Next{Table: a.table.Name, Column: a.table.Key}}
	for _, rule := range append(slices.Clip(a.code.program.rulesForNew(a.table.Name)), key) {
		if !seq.Some(effect.Set, func(set model.Field) bool { return set.Name == rule.Name }) {
			effect.Set = append(effect.Set, rule)
		}
	}
	sent := a.Args
	defer func() { a.Args = sent }()
	a.Args = jsontree.NewObject()
	return a.rowValue(a.applyOnce(effect)[0]), nil
}

func (a access) update() (starlark.Value, error) {
	old := a.World.Row(a.row.Table, a.row.N)
	if old == nil {
		return nil, errors.New("db.update: that row has been deleted")
	}
	a.replace(old, a.assign(a.effect(model.Update), old, old))
	return a.rowValue(a.World.Row(old.Table, old.N)), nil
}

func (a access) delete() (starlark.Value, error) {
	if old := a.World.Row(a.row.Table, a.row.N); old != nil {
		a.remove(old)
	}
	return starlark.None, nil
}

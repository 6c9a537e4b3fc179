package edit

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// field returns a table's column. One that it lacks is added, and shown wherever a response has a member of that name
// or, if none has, wherever the table's own tools show a row.
func (m *amendment) field(named facts.Type, name string) (t *model.Table, column *model.Column, added bool, err error) {
	if t, err = tableOf(m.Model, named); err != nil {
		return nil, nil, false, err
	}
	if column, _ = columnOf(t, name); column != nil {
		if name == t.Key && m.edit.Kind == "computed" {
			err = fmt.Errorf("%q is the key of %s, which is stored; give it a default", name, t.Name)
		}
		return t, column, false, err
	}
	column = &model.Column{Name: name}
	t.Columns = append(t.Columns, column)
	var everywhere, own []*model.Object
	for _, op := range m.operations() {
		outermost := op.Table == t.Name
		model.Walk(op.Response.Body, func(part any) bool {
			if object, is := part.(*model.Object); is && object.Table == t.Name &&
				!slices.Contains(everywhere, object) {
				if everywhere = append(everywhere, object); outermost {
					own, outermost = append(own, object), false
				}
			}
			return true
		})
	}
	shown := seq.Count(everywhere, func(object *model.Object) bool {
		return show(object, name, model.Col(name), false)
	})
	for _, object := range seq.Keep(own, func(*model.Object) bool {
		return shown == 0 && !strings.HasPrefix(name, "_")
	}) {
		show(object, name, model.Col(name), true)
	}
	return t, column, true, nil
}

// show sets an object's member, which may lie deeper, and reports whether there was one.
func show(object *model.Object, name string, value model.Expr, add bool) bool {
	first, rest, nested := strings.Cut(name, ".")
	for i, f := range object.Fields {
		if inner, is := f.Value.(*model.Object); f.Name == name {
			object.Fields[i].Value = value
			return true
		} else if is && nested && f.Name == first {
			return show(inner, rest, value, add)
		}
	}
	if add {
		object.Fields = append(object.Fields, model.Field{Name: name, Value: value})
	}
	return false
}

func (m *amendment) setFormula(named facts.Type, name string, formula model.Expr) error {
	t, column, _, err := m.field(named, name)
	if err != nil {
		return err
	}
	column.Formula, column.Required, column.Guess = formula, false, 0
	position := slices.Index(t.Columns, column)
	for i, row := range t.Rows {
		t.Rows[i].Values, t.Rows[i].Unseen = row.Values.With(name, nil), seq.Drop(row.Unseen, func(n int) bool {
			return n == position
		})
	}
	for _, op := range m.operations() {
		for _, effect := range seq.Keep(op.Effects, func(f *model.Effect) bool { return f.Table == t.Name }) {
			effect.Set = seq.Drop(effect.Set, func(f model.Field) bool { return f.Name == name })
		}
	}
	info := m.typeInfo(t)
	info.Fields = seq.Drop(info.Fields, func(field string) bool { return field == name })
	m.overrule(func(d *model.Decision) bool {
		return d.Table == t.Name && d.Subject == name && d.Kind != "filter" && d.Kind != "check"
	})
	m.state(model.Decision{Kind: "formula", Table: t.Name, Subject: name}, "code")
	return nil
}

// setDefault gives a field its value in a new row that is sent none. A field that the model lacked has it in every row.
func (m *amendment) setDefault(named facts.Type, name string, value model.Expr) error {
	t, column, added, err := m.field(named, name)
	if err != nil {
		return err
	}
	if column.Formula = nil; added {
		m.typeInfo(t).Fields = append(m.typeInfo(t).Fields, name)
	}
	if fixed, is := value.(model.Const); is && added {
		for i, row := range t.Rows {
			t.Rows[i].Values = row.Values.With(name, fixed.Value)
		}
	}
	for tool, operations := range m.Operations {
		for _, op := range operations {
			for _, effect := range seq.Keep(op.Effects, func(f *model.Effect) bool {
				return f.Action == model.Insert && f.Table == t.Name
			}) {
				m.defaultIn(tool, op, effect, name, value)
			}
		}
	}
	m.state(model.Decision{Kind: "default", Table: t.Name, Subject: name}, model.Option{Rule: value}.String())
	return nil
}

func (m *amendment) defaultIn(tool string, op *model.Operation, effect *model.Effect, name string, value model.Expr) {
	i := slices.IndexFunc(effect.Set, func(f model.Field) bool { return f.Name == name })
	var sent []model.Arg
	if i >= 0 {
		model.Walk(effect.Set[i].Value, func(part any) bool {
			if arg, is := part.(model.Arg); is && words.Affinity(interp.ArgumentName(string(arg)), name) > 0 {
				sent = append(sent, arg)
			}
			return true
		})
	}
	if sent == nil {
		// It comes last, so that its code can read the others.
		effect.Set = append(seq.Drop(effect.Set, func(f model.Field) bool { return f.Name == name }),
			model.Field{Name: name, Value: value})
		return
	}
	given := model.Present{Of: sent[0]}
	if effect.Set[i].Value = (model.If{Cond: given, Then: effect.Set[i].Value, Else: value}); m.edit.Function() != nil {
		effect.Set[i].Value = model.If{Cond: given, Then: effect.Set[i].Value, Else: model.Absent}
		effect.Set = append(effect.Set,
			model.Field{Name: name, Value: model.If{Cond: given, Then: model.Col(name), Else: value}})
	}
	op.Checks = seq.Drop(op.Checks, func(c *model.Check) bool {
		return reflect.DeepEqual(c.Fails, model.Not{Cond: given})
	})
	for j, info := range m.Summary.Writes {
		m.Summary.Writes[j].Requires = seq.Drop(info.Requires, func(required string) bool {
			return info.Tool == tool && required == interp.ArgumentName(string(sent[0]))
		})
	}
}

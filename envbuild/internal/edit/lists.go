package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// list is one query of a tool.
type list struct {
	*model.Query
	tool *manifest.Tool
	op   *model.Operation
}

func (m *amendment) eachList(tools []*manifest.Tool, change func(list) error) error {
	var lists []list
	for _, tool := range tools {
		for _, op := range m.Operations[tool.Name] {
			lists = append(lists, seq.Map(op.Queries, func(q *model.Query) list { return list{q, tool, op} })...)
		}
	}
	if lists == nil {
		return fmt.Errorf("%s is no list that the state answers; give it an operation", tools[0].Name)
	}
	for _, l := range lists {
		if err := change(l); err != nil {
			return err
		}
	}
	return nil
}

func (m *amendment) setOrder(l list, fields []string) error {
	t, _ := tableOf(m.Model, facts.Type{Spelled: l.Table})
	l.Order = nil
	for _, field := range fields {
		name, descending := strings.CutPrefix(field, "-")
		if _, err := columnOf(t, name); err != nil {
			return err
		}
		l.Order = append(l.Order, model.SortKey{By: model.Col(name), Desc: descending, Collation: model.ByLocale})
	}
	m.overrule(func(d *model.Decision) bool { return d.Kind == "order" && d.Tool == l.tool.Name && d.Subject == "" })
	m.state(model.Decision{Kind: "order", Table: l.Table, Tool: l.tool.Name}, strings.Join(fields, ", "))
	return nil
}

// setFilter puts code in place of the condition for an argument or, with no name, of those that apply by default.
func (m *amendment) setFilter(l list, name, description string) error {
	pointer := seq.First(slices.Sorted(maps.Keys(l.op.Accepts)), func(pointer string) bool {
		return interp.ArgumentName(pointer) == name
	})
	if pointer == "" && name != "" {
		pointer = seq.Either(l.tool.BodyShape == nil, "/query/"+jsontree.Token(name), bodyPointer(name))
	}
	if strings.HasPrefix(pointer, "/path/") {
		return fmt.Errorf("%q is in the path, and no filter; use an operation", name)
	}
	where, _ := l.From.(model.Where)
	conditions, filtered := where.Cond.(model.And)
	if !filtered {
		where.Of = l.From
	}
	// For a default, the function is given all the arguments, since some may lift it.
	var cond model.Expr = model.Code{Edit: m.edit.id,
		With: model.Coalesce{model.Arg("/query"), model.Arg("/body"), &model.Object{Fields: []model.Field{}}}}
	if name != "" {
		cond = model.Or{model.Not{Cond: model.Present{Of: model.Arg(pointer)}},
			model.Code{Edit: m.edit.id, With: model.Arg(pointer)}}
		maps.DeleteFunc(l.op.Accepts, func(below string, _ *model.Accept) bool {
			return strings.HasPrefix(below, pointer+"/")
		})
		l.op.Accepts[pointer] = &model.Accept{}
		l.op.Checks = seq.Drop(l.op.Checks, func(c *model.Check) bool {
			return c.Response == nil && reads(c.Fails, pointer)
		})
		if view := m.viewOf(l.tool); view != nil {
			view.Arguments = maps.Collect(maps.All(view.Arguments))
			view.Arguments[name] = description
		}
	}
	l.From = model.Where{Of: where.Of, Cond: model.And(append(seq.Drop(conditions, func(x model.Expr) bool {
		return appliesByDefault(x) == (name == "") && (name == "" || reads(x, pointer))
	}), cond))}
	m.overrule(func(d *model.Decision) bool {
		return (d.Kind == "filter" || d.Kind == "meaning") && d.Tool == l.tool.Name && d.Subject == name
	})
	m.state(model.Decision{Kind: "filter", Table: l.Table, Tool: l.tool.Name, Subject: name}, "code")
	return nil
}

// appliesByDefault reports whether a condition of a list can hide rows from a call that has no arguments.
func appliesByDefault(cond model.Expr) bool {
	switch x := model.Undecided(cond).(type) {
	case model.Or:
		env := &interp.Env{Args: jsontree.NewObject()}
		return len(x) == 0 || !reads(x[0], "") || !env.Eval(x[0]).IsTrue()
	case model.And:
		return len(x) > 0
	}
	return true
}

// reads reports whether an expression uses an argument, or a part of it.
func reads(x model.Expr, pointer string) (found bool) {
	model.Walk(x, func(part any) bool {
		arg, _ := part.(model.Arg)
		if matches, is := part.(model.Matches); is {
			arg = model.Arg(matches.Arg)
		}
		found = found || arg != "" && strings.HasPrefix(string(arg)+"/", pointer+"/")
		return !found
	})
	return found
}

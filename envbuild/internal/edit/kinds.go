package edit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// readers has a function for each of [sandbox.Kinds]. docs/edits.md describes them.
var readers = map[string]func(*arguments){
	"key": (*arguments).key, "same_type": (*arguments).sameType, "separate_type": (*arguments).separateType,
	"relation": (*arguments).relation, "on_delete": (*arguments).onDelete, "enum": (*arguments).enum,
	"required": (*arguments).required, "unique": (*arguments).unique, "bounds": (*arguments).bounds,
	"whole":         (*arguments).whole,
	"ignore":        (*arguments).ignore,
	"describe_type": (*arguments).describeType, "describe_tool": (*arguments).describeTool,
	"default": (*arguments).defaultValue, "order": (*arguments).order, "table": (*arguments).table,
	"start":    (*arguments).start,
	"computed": (*arguments).computed, "filter": (*arguments).filter,
	"check": (*arguments).hook, "after": (*arguments).hook, "operation": (*arguments).hook,
}

func (s *session) read() (edits []*edit, _ error) {
	for i, declared := range s.script.Edits {
		a := s.argumentsOf(declared, model.EditID(i+1))
		if readers[a.Kind](a); a.err != nil {
			return nil, s.fault(declared, a.err)
		}
		edits = append(edits, a.edit)
	}
	return edits, nil
}

func (a *arguments) key() {
	var of string
	f := facts.Fact{Fields: a.rest(1, 1, "field")}
	a.unpack("type", &of, "within_parent?", &f.Scoped)
	a.state(f, of)
}

func (a *arguments) sameType() {
	types := a.rest(0, 2, "type")
	a.unpack()
	a.state(facts.Fact{}, types...)
}

func (a *arguments) separateType() {
	routes := a.rest(0, 1, "route")
	a.unpack()
	a.state(facts.Fact{}, routes...)
}

func (a *arguments) relation() {
	var of, field, by string
	var to starlark.Value
	if a.unpack("type", &of, "field", &field, "to", &to, "by?", &by); a.err != nil {
		return
	}
	types := []string{of}
	if to != starlark.None {
		types = append(types, a.texts(to)[0])
	}
	a.state(facts.Fact{Fields: []string{field}, Text: by}, types...)
}

func (a *arguments) onDelete() {
	var of, field, rule string
	var refusal *sandbox.Reply
	a.unpack("type", &of, "field", &field, "rule", &rule, "error?", &refusal)
	known := map[string]model.OnDelete{"cascade": model.Cascade, "clear": model.Clear, "dangle": model.Dangle,
		"refuse": model.Refuse}
	if known[rule] == "" {
		a.fail(fmt.Errorf("%.40q is no rule; %s", rule, display.Nearest(rule, slices.Sorted(maps.Keys(known)))))
	}
	a.state(facts.Fact{Fields: []string{field}, Rule: known[rule], Refusal: a.refusal(refusal)}, of)
}

func (a *arguments) enum() {
	var of, field string
	var values starlark.Iterable
	var refusal *sandbox.Reply
	if a.unpack("type", &of, "field", &field, "values", &values, "error?", &refusal); a.err == nil {
		a.state(facts.Fact{Fields: []string{field}, Values: a.json(values).Items(), Refusal: a.refusal(refusal)}, of)
	}
}

func (a *arguments) required() {
	var of, field string
	var refusal *sandbox.Reply
	a.unpack("type", &of, "field", &field, "error?", &refusal)
	a.state(facts.Fact{Fields: []string{field}, Refusal: a.refusal(refusal)}, of)
}

func (a *arguments) unique() {
	var of string
	var refusal *sandbox.Reply
	fields := a.rest(1, 1, "field")
	a.unpack("type", &of, "error?", &refusal)
	a.state(facts.Fact{Fields: fields, Refusal: a.refusal(refusal)}, of)
}

func (a *arguments) bounds() {
	var of, field string
	var least, most starlark.Value
	var refusal *sandbox.Reply
	a.unpack("type", &of, "field", &field, "min??", &least, "max??", &most, "error?", &refusal)
	f := facts.Fact{Fields: []string{field}, Min: a.json(least), Max: a.json(most), Refusal: a.refusal(refusal)}
	given := seq.Keep([]*jsontree.Value{f.Min, f.Max}, func(v *jsontree.Value) bool { return v != nil })
	if given == nil || seq.Some(given, func(v *jsontree.Value) bool { return v.Kind() != jsontree.Number }) {
		a.fail(errors.New("it needs a number as min, or max, or both"))
	}
	a.state(f, of)
}

func (a *arguments) whole() {
	types := a.rest(0, 1, "type")
	a.unpack()
	for _, of := range types {
		a.state(facts.Fact{}, of)
	}
}

func (a *arguments) ignore() {
	var of starlark.Value
	names := a.rest(1, 1, "argument")
	a.unpack("tool", &of)
	a.ignored = map[string][]string{}
	for _, tool := range a.tools(of) {
		for _, name := range names {
			a.ignored[tool.Name] = append(a.ignored[tool.Name], "/query/"+jsontree.Token(name), bodyPointer(name))
		}
	}
}

func bodyPointer(name string) string {
	return "/body/" + strings.Join(seq.Map(strings.Split(name, "."), jsontree.Token), "/")
}

func (a *arguments) describeType() {
	var of, name, description string
	a.unpack("type", &of, "name?", &name, "description?", &description)
	if name != "" && !toolName.MatchString(name) {
		a.fail(fmt.Errorf("%.80q is no name for a type: use letters, digits and _", name))
	}
	if name != "" {
		a.state(facts.Fact{Text: name}, of)
	}
	named := a.types(of)[0]
	a.amend = func(m *amendment) error { return m.describeType(named, description) }
}

func (a *arguments) describedTool() (tools []*manifest.Tool, name, description string) {
	var of starlark.Value
	a.unpack("tool", &of, "name?", &name, "description?", &description)
	if tools = a.tools(of); name != "" && len(tools) > 1 {
		a.fail(fmt.Errorf("%d tools cannot have one name", len(tools)))
	}
	return tools, name, description
}

func (a *arguments) describeTool() {
	tools, _, description := a.describedTool()
	a.amend = func(m *amendment) error {
		for _, tool := range seq.Keep(tools, func(*manifest.Tool) bool { return description != "" }) {
			m.Summary.Descriptions[tool.Name] = description
		}
		return nil
	}
}

func (a *arguments) defaultValue() {
	var of, field string
	var given starlark.Value
	a.unpack("type", &of, "field", &field, "value", &given)
	var value model.Expr = model.Code{Edit: a.id}
	if a.Function() == nil {
		value = model.Const{Value: a.json(given)}
	}
	named := a.types(of)[0]
	a.amend = func(m *amendment) error { return m.setDefault(named, field, value) }
}

func (a *arguments) order() {
	var of starlark.Value
	fields := a.rest(1, 1, "field")
	a.unpack("tool", &of)
	tools := a.tools(of)
	a.amend = func(m *amendment) error {
		return m.eachList(tools, func(l list) error { return m.setOrder(l, fields) })
	}
}

func (a *arguments) table() {
	name, key := "", "id"
	var rows starlark.Value = starlark.Tuple{}
	if a.unpack("name", &name, "key?", &key, "rows?", &rows); !toolName.MatchString(name) {
		a.fail(fmt.Errorf("%.80q is no name for a type: use letters, digits and _", name))
	}
	given := a.json(rows).Items()
	a.amend = func(m *amendment) error { return m.addTable(name, key, given) }
}

func (a *arguments) start() {
	var f *starlark.Function
	a.unpack("function", &f)
	a.amend = func(m *amendment) (err error) {
		m.Tables, err = interp.New(m.Model).Prepare(a.id)
		return err
	}
}

func (a *arguments) computed() {
	var of, field string
	var f *starlark.Function
	a.unpack("type", &of, "field", &field, "function", &f)
	named := a.types(of)[0]
	a.amend = func(m *amendment) error { return m.setFormula(named, field, model.Code{Edit: a.id}) }
}

func (a *arguments) filter() {
	var of starlark.Value
	var argument, description string
	var f *starlark.Function
	if len(a.Args) > 1 && a.Args[1] == starlark.None {
		a.Args = slices.Concat(a.Args[:1], starlark.Tuple{starlark.String("")}, a.Args[2:])
	}
	a.unpack("tool", &of, "argument", &argument, "function", &f, "description?", &description)
	tools := a.tools(of)
	a.amend = func(m *amendment) error {
		return m.eachList(tools, func(l list) error {
			return m.setFilter(l, argument, cmp.Or(description, "a filter"))
		})
	}
}

func (a *arguments) hook() {
	var of starlark.Value
	var f *starlark.Function
	a.unpack("tool", &of, "function", &f)
	tools := a.tools(of)
	a.amend = func(m *amendment) (err error) {
		for _, tool := range tools {
			err = cmp.Or(err, m.addHook(tool, len(tools) > 1))
		}
		return err
	}
}

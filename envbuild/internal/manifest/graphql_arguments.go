package manifest

import (
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// placedField is a field of a document, under the names of the fields that lead to it.
type placedField struct {
	*ast.Field
	path string
	root bool
}

// fieldsOf lists the fields of a document's one operation, through its fragments.
func fieldsOf(document *ast.QueryDocument) []placedField {
	var fields []placedField
	taken, entered, budget := map[string]int{}, map[string]bool{}, limits.GraphQLTokens
	var visit func(ast.SelectionSet, string)
	visit = func(selections ast.SelectionSet, parent string) {
		for _, selection := range selections {
			if budget--; budget < 0 {
				return // fragments can multiply each other
			}
			switch s := selection.(type) {
			case *ast.Field:
				path := parent + "/" + s.Name
				if taken[path]++; taken[path] > 1 {
					path += ":" + s.Alias
				}
				fields = append(fields, placedField{s, path, parent == ""})
				visit(s.SelectionSet, path)
			case *ast.InlineFragment:
				visit(s.SelectionSet, parent)
			case *ast.FragmentSpread:
				if fragment := document.Fragments.ForName(s.Name); fragment != nil && !entered[s.Name] {
					entered[s.Name] = true
					visit(fragment.SelectionSet, parent)
					entered[s.Name] = false
				}
			}
		}
	}
	visit(document.Operations[0].SelectionSet, "")
	return fields
}

func byPath(fields []placedField) map[string]placedField {
	found := map[string]placedField{}
	for _, f := range fields {
		found[f.path] = f
	}
	return found
}

// argumentsText spells every argument of a document, so that two documents can be told apart by them.
func argumentsText(document *ast.QueryDocument) (text string) {
	for _, f := range fieldsOf(document) {
		for _, argument := range f.Arguments {
			text += f.path + "(" + argument.Name + ":" + argument.Value.String() + ")"
		}
	}
	return text
}

// GraphQLValue returns a value as JSON, or nil for a variable that has none.
func GraphQLValue(v *ast.Value, variables *jsontree.Value) *jsontree.Value {
	if v == nil {
		return nil
	}
	switch v.Kind {
	case ast.Variable:
		return variables.Get(v.Raw)
	case ast.IntValue, ast.FloatValue:
		return jsontree.NewNumber(v.Raw)
	case ast.BooleanValue:
		return jsontree.NewBool(v.Raw == "true")
	case ast.NullValue:
		return jsontree.NewNull()
	case ast.ListValue:
		var items []*jsontree.Value
		for _, child := range v.Children {
			if item := GraphQLValue(child.Value, variables); item != nil {
				items = append(items, item)
			}
		}
		return jsontree.NewArray(items...)
	case ast.ObjectValue:
		object := jsontree.NewObject()
		for _, child := range v.Children {
			object = object.With(child.Name, GraphQLValue(child.Value, variables))
		}
		return object
	}
	return jsontree.NewString(v.Raw)
}

func constant(v *ast.Value) bool {
	return v.Kind != ast.Variable &&
		seq.Every(v.Children, func(child *ast.ChildValue) bool { return constant(child.Value) })
}

// liftArguments returns the model with a variable for each argument that some document writes in place,
// so that a client which builds its documents as text still gives a tool that takes arguments.
func liftArguments(model *Operation, documents []*ast.QueryDocument) *Operation {
	lifted := parseDocument(model.Document)
	definition, fields := lifted.Operations[0], byPath(fieldsOf(lifted))
	taken := map[string]bool{}
	for _, v := range definition.VariableDefinitions {
		taken[v.Variable] = true
	}
	declared := len(taken)
	for _, document := range documents {
		for _, f := range fieldsOf(document) {
			own, selected := fields[f.path]
			for _, argument := range f.Arguments {
				if !selected || !constant(argument.Value) {
					continue
				}
				target := own.Arguments.ForName(argument.Name)
				if target == nil {
					target = &ast.Argument{Name: argument.Name}
					own.Arguments = append(own.Arguments, target)
				} else if !constant(target.Value) {
					continue
				}
				name := argument.Name
				if !own.root || len(definition.SelectionSet) > 1 {
					name = own.Alias + "_" + name
				}
				target.Value = &ast.Value{Kind: ast.Variable, Raw: unique(name, taken)}
				definition.VariableDefinitions = append(definition.VariableDefinitions,
					&ast.VariableDefinition{Variable: target.Value.Raw, Type: typeOf(argument.Value)})
			}
		}
	}
	if len(taken) == declared {
		return model
	}
	return describeOperation(lifted, formatDocument(lifted))
}

// typeOf names a constant's type as well as it can without a schema.
func typeOf(v *ast.Value) *ast.Type {
	switch v.Kind {
	case ast.IntValue:
		return ast.NamedType("Int", nil)
	case ast.FloatValue:
		return ast.NamedType("Float", nil)
	case ast.BooleanValue:
		return ast.NamedType("Boolean", nil)
	case ast.ObjectValue:
		return ast.NamedType("Input", nil)
	case ast.ListValue:
		if len(v.Children) > 0 {
			return ast.ListType(typeOf(v.Children[0].Value), nil)
		}
		return ast.ListType(ast.NamedType("String", nil), nil)
	}
	return ast.NamedType("String", nil)
}

// bind restates a call in its tool's variables, where it passes the same arguments in place or under other
// names. A call that then differs in nothing has the tool's own document. Any other is left as it is.
func (c *Call) bind(document *ast.QueryDocument) {
	recorded := parseDocument(c.Tool.Operation.Document)
	if recorded == nil || len(recorded.Operations) != 1 {
		return
	}
	own, theirs := document.Operations[0], recorded.Operations[0]
	sameDefaults := seq.Every(own.VariableDefinitions, func(v *ast.VariableDefinition) bool {
		other := theirs.VariableDefinitions.ForName(v.Variable)
		return other != nil && jsontree.Equal(GraphQLValue(v.DefaultValue, nil), GraphQLValue(other.DefaultValue, nil))
	})
	bound := c.Body
	if !sameDefaults || argumentsText(document) != argumentsText(recorded) {
		if bound = rebind(document, recorded, c.Body); bound == nil {
			return
		}
		own.VariableDefinitions = theirs.VariableDefinitions
		c.Document = formatDocument(document)
	}
	c.Body, own.Name = bound, theirs.Name
	if formatDocument(document) == formatDocument(recorded) {
		c.Document = c.Tool.Operation.Document
	}
}

// rebind gives a document the arguments of the recorded one, and returns the variables that keep its meaning, or nil.
func rebind(document, recorded *ast.QueryDocument, variables *jsontree.Value) *jsontree.Value {
	for _, v := range document.Operations[0].VariableDefinitions {
		if variables.Get(v.Variable) == nil {
			variables = variables.With(v.Variable, GraphQLValue(v.DefaultValue, nil))
		}
	}
	bound := jsontree.NewObject()
	var unify func(pattern *ast.Value, value *jsontree.Value) bool
	unify = func(pattern *ast.Value, value *jsontree.Value) bool {
		switch {
		case pattern.Kind == ast.Variable:
			before, declared := bound.Get(pattern.Raw), recorded.Operations[0].VariableDefinitions.ForName(pattern.Raw)
			bound = bound.With(pattern.Raw, value)
			return (before == nil || jsontree.Equal(before, value)) &&
				(value != nil || declared != nil && declared.DefaultValue == nil)
		case pattern.Kind == ast.ObjectValue && value.Kind() == jsontree.Object:
			return seq.Every(value.Names(), func(name string) bool { return pattern.Children.ForName(name) != nil }) &&
				seq.Every(pattern.Children, func(child *ast.ChildValue) bool {
					return unify(child.Value, value.Get(child.Name))
				})
		}
		return constant(pattern) && jsontree.Equal(GraphQLValue(pattern, nil), value)
	}
	fields, theirs := fieldsOf(document), byPath(fieldsOf(recorded))
	for _, f := range fields {
		sent, pattern := &ast.Value{Kind: ast.ObjectValue}, &ast.Value{Kind: ast.ObjectValue}
		for _, argument := range f.Arguments {
			sent.Children = append(sent.Children, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
		}
		if other, found := theirs[f.path]; found {
			for _, argument := range other.Arguments {
				pattern.Children = append(pattern.Children, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
			}
		}
		if len(f.Directives) > 0 || !unify(pattern, GraphQLValue(sent, variables)) {
			return nil
		}
	}
	for _, f := range fields {
		if other, found := theirs[f.path]; found {
			f.Arguments = slices.Clone(other.Arguments)
		}
	}
	return bound
}

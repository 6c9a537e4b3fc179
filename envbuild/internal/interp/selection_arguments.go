package interp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// assignment gives values to a recorded document's variables, so that its fields have the arguments of a caller's.
type assignment struct {
	document *recordedDocument
	values   map[string]*jsontree.Value // nil for one that must stay unset
}

func variablePointer(name string) string { return "/body/" + jsontree.Token(name) }

// with returns the assignment that also makes a recorded field the wanted one.
func (a assignment) with(recorded, wanted *selectedField) (assignment, error) {
	if len(recorded.arguments.Children)+len(recorded.guards)+wanted.values.Len() == 0 {
		return a, nil
	}
	next := assignment{a.document, map[string]*jsontree.Value{}}
	maps.Copy(next.values, a.values)
	for _, g := range recorded.guards {
		if next.unify("if", g.condition, jsontree.NewBool(g.wanted)) != nil {
			return a, fmt.Errorf("the recording skips %q here", wanted.path)
		}
	}
	if err := next.unify("", recorded.arguments, wanted.values); err != nil {
		return a, fmt.Errorf("for %q, %w", wanted.path, err)
	}
	return next, nil
}

func (a assignment) unify(name string, pattern *ast.Value, value *jsontree.Value) error {
	name = strings.TrimPrefix(name, ".")
	switch {
	case pattern.Kind == ast.Variable:
		return a.set(name, pattern.Raw, value)
	case pattern.Kind == ast.ObjectValue && (value == nil || value.Kind() == jsontree.Object):
		for _, member := range value.Names() {
			if pattern.Children.ForName(member) == nil {
				return fmt.Errorf("the recording does not show what the argument %q does",
					strings.TrimPrefix(name+"."+member, "."))
			}
		}
		for _, child := range pattern.Children {
			if err := a.unify(name+"."+child.Name, child.Value, value.Get(child.Name)); err != nil {
				return err
			}
		}
		return nil
	case pattern.Kind == ast.ListValue && !value.IsNil() && len(Items(value)) == len(pattern.Children):
		for i, item := range Items(value) {
			if err := a.unify(name, pattern.Children[i].Value, item); err != nil {
				return err
			}
		}
		return nil
	case pattern.Kind != ast.ListValue && pattern.Kind != ast.ObjectValue:
		if constant := manifest.GraphQLValue(pattern, nil); jsontree.Equal(constant, value) ||
			value.Len() == 1 && jsontree.Equal(constant, value.Index(0)) {
			return nil
		}
	}
	return fmt.Errorf("the recording shows the argument %q only as %s", name, pattern)
}

func (a assignment) set(argument, variable string, value *jsontree.Value) error {
	declared := a.document.definition.VariableDefinitions.ForName(variable)
	if declared == nil {
		return fmt.Errorf("the recorded document does not declare $%s", variable)
	}
	fallback, _ := coerce(manifest.GraphQLValue(declared.DefaultValue, nil), declared.Type)
	if value == nil && a.isKeyOrder(variable, fallback) {
		value = fallback
	}
	// The default of a variable is the client's, and says nothing of what the application does without the argument.
	if value == nil && (fallback != nil || declared.Type.NonNull) {
		return fmt.Errorf("the recording does not show what happens without the argument %q", argument)
	}
	value, fits := coerce(value, declared.Type)
	if !fits {
		return fmt.Errorf("the argument %q must be of type %s", argument, declared.Type)
	}
	accept := a.document.operations[0].Accepts[variablePointer(variable)]
	if declared.Type.NamedType == "ID" && value.Kind() == jsontree.Number &&
		(accept == nil || !slices.Contains(accept.Kinds, jsontree.Number.String())) {
		value = jsontree.NewString(value.Text())
	}
	if jsontree.Equal(value, fallback) &&
		(accept == nil || valueObjection(accept, "", value) != "" || a.isKeyOrder(variable, value)) {
		value = nil // as the recorded calls left it
	}
	if earlier, bound := a.values[variable]; bound && !jsontree.Equal(earlier, value) {
		return fmt.Errorf("the recording shows the argument %q only with the same value as another", argument)
	}
	a.values[variable] = value
	return nil
}

// isKeyOrder reports whether a variable asks for a list in the order of its key, which is how lists come unasked.
func (a assignment) isKeyOrder(variable string, value *jsontree.Value) bool {
	op, table, terms := a.document.operations[0], a.document.table, SortTerms(value)
	if table == nil || len(terms) != 1 || terms[0].Sign < 0 {
		return false
	}
	column, _ := table.Field(terms[0].Name).(model.Col)
	sorts := slices.ContainsFunc(op.Queries, func(q *model.Query) bool {
		return q.Sorting != nil && q.Sorting.Arg == variablePointer(variable)
	})
	return string(column) == table.Key && (sorts || terms[0].Sign > 0)
}

// variables returns the assignment as a call's variables.
// One that no wanted field uses gets a recorded value, if it needs any.
func (a assignment) variables() *jsontree.Value {
	var members []jsontree.Member
	for _, v := range a.document.definition.VariableDefinitions {
		value, bound := a.values[v.Variable]
		if accept := a.document.operations[0].Accepts[variablePointer(v.Variable)]; !bound && v.Type.NonNull &&
			accept != nil &&
			len(accept.Only) > 0 {
			value = accept.Only[0]
		}
		members = append(members, jsontree.M(v.Variable, value))
	}
	return jsontree.NewObject(members...)
}

// asRecorded reports whether each variable has the one value that all of an operation's recorded calls gave it.
func (a assignment) asRecorded(op *model.Operation) bool {
	for variable, value := range a.values {
		pointer := variablePointer(variable)
		accept := op.Accepts[pointer]
		neverSent := value == nil && accept == nil && !acceptsBelow(op, pointer)
		if !neverSent && (accept == nil || len(accept.Only) != 1 || !jsontree.Equal(accept.Only[0], value)) {
			return false
		}
	}
	return true
}

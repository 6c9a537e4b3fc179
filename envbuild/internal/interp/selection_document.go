package interp

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// selection is the fields that a GraphQL document selects at one place, with its fragments spread.
type selection []*selectedField

type selectedField struct {
	key, name string // key is the alias, or else the name
	path      string // the names that lead here, for messages
	position  *ast.Position
	arguments *ast.Value      // as one object
	values    *jsontree.Value // in a caller's document: the arguments, resolved
	guards    []guard         // in a recorded document: what @skip and @include ask of its variables
	types     []string        // the conditions of the fragments that hold it
	below     selection       // empty for a leaf
	composite bool
}

// guard is the value that a condition must have for a field to be included.
type guard struct {
	condition *ast.Value
	wanted    bool
}

// same reports whether a recorded field can be what a caller's field asks for, arguments aside.
func (f *selectedField) same(other *selectedField) bool {
	return f.name == other.name && f.composite == other.composite
}

// narrowed returns the field with only some of what it selects.
func (f *selectedField) narrowed(below selection) *selectedField {
	part := *f
	part.below = below
	return &part
}

func (s selection) size() (n int) {
	for _, f := range s {
		n += 1 + f.below.size()
	}
	return n
}

// documentCache keeps parsed documents, and starts afresh when it is full.
type documentCache struct {
	mu     sync.Mutex
	parsed map[string]*ast.QueryDocument
	bytes  int
}

func (c *documentCache) parse(text string) (*ast.QueryDocument, error) {
	c.mu.Lock()
	document := c.parsed[text]
	c.mu.Unlock()
	if document != nil {
		return document, nil
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: text}, limits.GraphQLTokens)
	if err != nil {
		return nil, fmt.Errorf("the document does not parse: %.200s", err)
	}
	if len(document.Operations) != 1 {
		return nil, errors.New("the document must hold one operation, or operationName must name one")
	}
	if len(text) <= limits.GraphQLCache {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.parsed == nil || c.bytes+len(text) > limits.GraphQLCache {
			c.parsed, c.bytes = map[string]*ast.QueryDocument{}, 0
		}
		c.parsed[text], c.bytes = document, c.bytes+len(text)
	}
	return document, nil
}

// documentReader spreads a document's fragments. It leaves the document as it was.
type documentReader struct {
	document  *ast.QueryDocument
	variables *jsontree.Value // nil for a recorded document, whose variables stay open
	count     int
}

// readRecorded returns what a recorded document selects.
func readRecorded(document *ast.QueryDocument) (selection, error) {
	return (&documentReader{document: document}).read(nil, document.Operations[0].SelectionSet, selectedField{}, 0)
}

// readRequested returns what a caller's document selects, given its variables.
func readRequested(document *ast.QueryDocument, variables *jsontree.Value) (selection, error) {
	operation := document.Operations[0]
	if len(operation.Directives) > 0 {
		return nil, unknownDirective(operation.Directives[0])
	}
	r := &documentReader{document: document, variables: jsontree.NewObject()}
	for _, v := range operation.VariableDefinitions {
		value := variables.Get(v.Variable)
		if value == nil {
			value = manifest.GraphQLValue(v.DefaultValue, nil)
		}
		r.variables = r.variables.With(v.Variable, value)
	}
	return r.read(nil, operation.SelectionSet, selectedField{}, 0)
}

func unknownDirective(d *ast.Directive) error {
	return fmt.Errorf("the recording does not show what the directive @%s does", d.Name)
}

// read adds a set's fields to those collected so far. They inherit the path, guards and types of around.
func (r *documentReader) read(into selection, set ast.SelectionSet, around selectedField,
	depth int) (selection, error) {
	if depth > limits.GraphQLDepth {
		return nil, fmt.Errorf("the document is more than %d levels deep, or a fragment spreads itself",
			limits.GraphQLDepth)
	}
	for _, item := range set {
		if r.count++; r.count > limits.GraphQLFields {
			return nil, fmt.Errorf("the document selects more than %d fields", limits.GraphQLFields)
		}
		var directives ast.DirectiveList
		var condition string
		var inner ast.SelectionSet
		switch s := item.(type) {
		case *ast.Field:
			directives = s.Directives
		case *ast.InlineFragment:
			directives, condition, inner = s.Directives, s.TypeCondition, s.SelectionSet
		case *ast.FragmentSpread:
			fragment := r.document.Fragments.ForName(s.Name)
			if fragment == nil {
				return nil, fmt.Errorf("the fragment %q is not defined", s.Name)
			}
			directives, condition, inner = s.Directives, fragment.TypeCondition, fragment.SelectionSet
		}
		here := around
		if condition != "" && !slices.Contains(here.types, condition) {
			here.types = append(slices.Clip(here.types), condition)
		}
		included, err := r.includes(directives, &here)
		if field, isField := item.(*ast.Field); included && isField {
			into, err = r.add(into, field, here, depth)
		} else if included {
			into, err = r.read(into, inner, here, depth+1)
		}
		if err != nil {
			return nil, err
		}
	}
	return into, nil
}

// includes applies @skip and @include. In a recorded document they become guards,
// and other directives are its own affair.
func (r *documentReader) includes(directives ast.DirectiveList, f *selectedField) (bool, error) {
	for _, d := range directives {
		argument := d.Arguments.ForName("if")
		switch known := argument != nil && (d.Name == "skip" || d.Name == "include"); {
		case r.variables == nil && known:
			f.guards = append(slices.Clip(f.guards), guard{argument.Value, d.Name == "include"})
		case r.variables == nil:
		case !known:
			return false, unknownDirective(d)
		default:
			condition := manifest.GraphQLValue(argument.Value, r.variables)
			if condition.Kind() != jsontree.Bool {
				return false, fmt.Errorf("the condition of @%s must be true or false", d.Name)
			}
			if condition.IsTrue() == (d.Name == "skip") {
				return false, nil
			}
		}
	}
	return true, nil
}

// add adds a field. In a caller's document, fields with one key become one.
func (r *documentReader) add(into selection, field *ast.Field, around selectedField, depth int) (_ selection,
	err error) {
	f := &around
	f.key, f.name, f.position, f.composite = field.Alias, field.Name, field.Position, len(field.SelectionSet) > 0
	f.path, f.arguments = around.path+field.Name, &ast.Value{Kind: ast.ObjectValue}
	for _, argument := range field.Arguments {
		if f.arguments.Children.ForName(argument.Name) != nil {
			return nil, fmt.Errorf("%q is given the argument %q twice", f.path, argument.Name)
		}
		f.arguments.Children = append(f.arguments.Children, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
	}
	twin := -1
	if r.variables != nil {
		if err := r.checkVariables(f.arguments, 0); err != nil {
			return nil, err
		}
		f.values = manifest.GraphQLValue(f.arguments, r.variables)
		twin = slices.IndexFunc(into, func(other *selectedField) bool {
			return other.key == f.key && slices.Equal(other.types, f.types)
		})
	}
	if twin < 0 {
		into = append(into, f)
	} else if into[twin].same(f) && jsontree.Equal(into[twin].values, f.values) {
		f = into[twin]
	} else {
		return nil, fmt.Errorf("two different fields are both called %q; give one an alias", f.key)
	}
	f.below, err = r.read(f.below, field.SelectionSet, selectedField{path: f.path + "."}, depth+1)
	return into, err
}

func (r *documentReader) checkVariables(v *ast.Value, depth int) error {
	if depth > limits.GraphQLDepth {
		return fmt.Errorf("an argument is more than %d levels deep", limits.GraphQLDepth)
	}
	if v.Kind == ast.Variable {
		declared, value := r.document.Operations[0].VariableDefinitions.ForName(v.Raw), r.variables.Get(v.Raw)
		if declared == nil {
			return fmt.Errorf("the variable $%s is not declared", v.Raw)
		}
		if _, fits := coerce(value, declared.Type); !fits {
			return fmt.Errorf("the variable $%s needs a value of type %s", v.Raw, declared.Type)
		}
	}
	for _, child := range v.Children {
		if err := r.checkVariables(child.Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// coerce returns a value as a variable of a type holds it, and whether it fits as far as built-in types can tell.
func coerce(v *jsontree.Value, t *ast.Type) (*jsontree.Value, bool) {
	if v.IsNil() {
		return v, !t.NonNull
	}
	if t.Elem != nil {
		items := slices.Clone(Items(v))
		for i, item := range items {
			var fits bool
			if items[i], fits = coerce(item, t.Elem); !fits {
				return v, false
			}
		}
		return jsontree.NewArray(items...), true
	}
	_, whole := v.Int()
	switch t.NamedType {
	case "Int":
		return v, whole
	case "Float":
		return v, v.Kind() == jsontree.Number
	case "Boolean":
		return v, v.Kind() == jsontree.Bool
	case "String":
		return v, v.Kind() == jsontree.String
	case "ID":
		return v, whole || v.Kind() == jsontree.String
	}
	return v, true
}

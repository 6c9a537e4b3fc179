package model

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/rea-env/rea/internal/jsontree"
)

type selectionCache struct {
	documents documentCache
	index     atomic.Pointer[selectionIndex]
}

// selectionIndex is what the recorded documents teach about the schema.
type selectionIndex struct {
	documents  []*recordedDocument // queries first, then by tool
	views      map[*Table][]view
	operations map[*Operation]bool // those that it was built from
}

// recordedDocument is one tool's document, and the operations that answer it.
type recordedDocument struct {
	tool       string
	definition *ast.OperationDefinition
	roots      selection
	operations []*Operation
}

// view is an object of a response template, beside the fields that the recorded document selects there.
type view struct {
	document *recordedDocument
	op       *Operation
	members  map[string]Expr
	shown    selection
}

// index returns the index, built again if the learner, which runs a model before it is final, has changed the operations.
func (m *Model) index() *selectionIndex {
	if x := m.selections.index.Load(); x != nil && x.describes(m) {
		return x
	}
	x := &selectionIndex{views: map[*Table][]view{}, operations: map[*Operation]bool{}}
	for _, tool := range slices.Sorted(maps.Keys(m.Operations)) {
		operations := m.Operations[tool]
		for _, op := range operations {
			x.operations[op] = true
		}
		if len(operations) == 0 {
			continue
		}
		if document, err := m.selections.documents.parse(operations[0].Document); err == nil {
			if roots, err := readRecorded(document); err == nil {
				x.documents = append(x.documents, &recordedDocument{tool, document.Operations[0], roots, operations})
			}
		}
	}
	slices.SortStableFunc(x.documents, func(a, b *recordedDocument) int { return cmp.Compare(b.definition.Operation, a.definition.Operation) })
	for _, document := range x.documents {
		for _, op := range document.operations {
			x.collect(document, op, op.Response.Body, underData(document.roots))
		}
	}
	m.selections.index.Store(x)
	return x
}

func (x *selectionIndex) describes(m *Model) bool {
	count := 0
	for _, operations := range m.Operations {
		if count += len(operations); slices.ContainsFunc(operations, func(op *Operation) bool { return !x.operations[op] }) {
			return false
		}
	}
	return count == len(x.operations)
}

// underData returns what a whole response shows, given its root fields.
func underData(roots selection) selection {
	return selection{{key: "data", name: "data", arguments: &ast.Value{Kind: ast.ObjectValue}, values: jsontree.NewObject(), below: roots,
		composite: true}}
}

// collect finds the objects of a template that show a row, and keeps the members that depend on nothing but that row.
func (x *selectionIndex) collect(document *recordedDocument, op *Operation, template Expr, shown selection) {
	object, isObject := template.(*Object)
	if !isObject {
		choices, _ := alternatives(template)
		for _, choice := range choices {
			x.collect(document, op, choice, shown)
		}
		return
	}
	members := membersOf(object)
	for _, f := range shown {
		if f.composite {
			x.collect(document, op, members[f.key], f.below)
		}
	}
	if object.Table != nil {
		maps.DeleteFunc(members, func(_ string, member Expr) bool { return readsCall(reflect.ValueOf(member)) })
		x.views[object.Table] = append(x.views[object.Table], view{document, op, members, shown})
	}
}

func membersOf(object *Object) map[string]Expr {
	members := make(map[string]Expr, len(object.Fields))
	for _, field := range object.Fields {
		members[field.Name] = field.Value
	}
	return members
}

// alternatives returns the templates that give an expression's value, or each item of it, and a way to put others in
// their place. It returns none for an expression whose value is not built from templates.
func alternatives(template Expr) ([]Expr, func([]Expr) Expr) {
	switch x := template.(type) {
	case One:
		if IsEmpty(x.Else) {
			return []Expr{x.Value}, func(with []Expr) Expr { return One{x.Of, with[0], x.Else} }
		}
	case Each:
		if x.Key == nil {
			return []Expr{x.Value}, func(with []Expr) Expr { return Each{Of: x.Of, Value: with[0]} }
		}
	case WhenEmpty:
		return []Expr{x.Of}, func(with []Expr) Expr { return WhenEmpty{with[0], x.Is} }
	case Project:
		return []Expr{x.Of}, func(with []Expr) Expr { return with[0] }
	case If:
		return []Expr{x.Then, x.Else}, func(with []Expr) Expr { return If{x.Cond, with[0], with[1]} }
	case Coalesce:
		return x, func(with []Expr) Expr { return Coalesce(with) }
	}
	return nil, nil
}

// readsCall reports whether any part of an expression needs the arguments, rows or pages of its own operation.
func readsCall(v reflect.Value) bool {
	if !v.IsValid() || !v.CanInterface() {
		return false
	}
	switch v.Interface().(type) {
	case Arg, Bound, Listed, PageFact, PageLink, Matches, Random, Next, Now:
		return true
	case *Table, *Column, *jsontree.Value:
		return false
	}
	var parts []reflect.Value
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		parts = append(parts, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			parts = append(parts, v.Field(i))
		}
	case reflect.Slice, reflect.Map:
		for _, part := range v.Seq2() {
			parts = append(parts, part)
		}
	}
	return slices.ContainsFunc(parts, readsCall)
}

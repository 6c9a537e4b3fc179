package interp

import (
	"cmp"
	"maps"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// selectionIndex is what the recorded documents teach about the schema.
type selectionIndex struct {
	documents []*recordedDocument // queries first, then by tool
	views     map[string][]view   // by table
	schema    *Schema
}

// recordedDocument is one tool's document, and the operations that answer it.
type recordedDocument struct {
	tool       string
	definition *ast.OperationDefinition
	roots      selection
	operations []*model.Operation
	table      *Table // what the first of them is about, or nil
}

// view is an object of a response template, beside the fields that the recorded document selects there.
type view struct {
	document *recordedDocument
	op       *model.Operation
	members  map[string]model.Expr
	shown    selection
}

func (p *Program) indexSelections() *selectionIndex {
	x := &selectionIndex{views: map[string][]view{}, schema: p.schema}
	for _, tool := range slices.Sorted(maps.Keys(p.Operations)) {
		operations := p.Operations[tool]
		if len(operations) == 0 || operations[0].Hooks.Instead != 0 {
			continue
		}
		if document, err := p.documents.parse(operations[0].Document); err == nil {
			if roots, err := readRecorded(document); err == nil {
				x.documents = append(x.documents, &recordedDocument{tool, document.Operations[0], roots, operations,
					p.schema.Table(operations[0].Table)})
			}
		}
	}
	slices.SortStableFunc(x.documents, func(a, b *recordedDocument) int {
		return cmp.Compare(b.definition.Operation, a.definition.Operation)
	})
	for _, document := range x.documents {
		for _, op := range document.operations {
			x.collect(document, op, op.Response.Body, underData(document.roots))
		}
	}
	return x
}

// underData returns what a whole response shows, given its root fields.
func underData(roots selection) selection {
	return selection{{key: "data", name: "data", arguments: &ast.Value{Kind: ast.ObjectValue},
		values: jsontree.NewObject(), below: roots,
		composite: true}}
}

// collect finds the objects of a template that show a row, and keeps the members that depend on nothing but that row.
func (x *selectionIndex) collect(document *recordedDocument, op *model.Operation, template model.Expr,
	shown selection) {
	object, isObject := template.(*model.Object)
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
	if object.Table != "" {
		maps.DeleteFunc(members, func(_ string, member model.Expr) bool { return readsCall(member) })
		x.views[object.Table] = append(x.views[object.Table], view{document, op, members, shown})
	}
}

func membersOf(object *model.Object) map[string]model.Expr {
	members := make(map[string]model.Expr, len(object.Fields))
	for _, field := range object.Fields {
		members[field.Name] = field.Value
	}
	return members
}

// alternatives returns the templates that give an expression's value, or each item of it, and a way to put others in
// their place. It returns none for an expression whose value is not built from templates.
func alternatives(template model.Expr) ([]model.Expr, func([]model.Expr) model.Expr) {
	switch x := template.(type) {
	case model.One:
		if IsEmpty(x.Else) {
			return []model.Expr{x.Value}, func(with []model.Expr) model.Expr {
				return model.One{Of: x.Of, Value: with[0], Else: x.Else}
			}
		}
	case model.Each:
		if x.Key == nil {
			return []model.Expr{x.Value}, func(with []model.Expr) model.Expr {
				return model.Each{Of: x.Of, Value: with[0]}
			}
		}
	case model.WhenEmpty:
		return []model.Expr{x.Of}, func(with []model.Expr) model.Expr { return model.WhenEmpty{Of: with[0], Is: x.Is} }
	case model.Project:
		return []model.Expr{x.Of}, func(with []model.Expr) model.Expr { return with[0] }
	case model.If:
		return []model.Expr{x.Then, x.Else}, func(with []model.Expr) model.Expr {
			return model.If{Cond: x.Cond, Then: with[0], Else: with[1]}
		}
	case model.Coalesce:
		return x, func(with []model.Expr) model.Expr { return model.Coalesce(with) }
	}
	return nil, nil
}

// readsCall reports whether any part of an expression needs the arguments, rows or pages of its own operation.
func readsCall(x model.Expr) (reads bool) {
	model.Walk(x, func(part any) bool {
		switch part.(type) {
		case model.Arg, model.Bound, model.Listed, model.PageFact, model.PageLink, model.Matches, model.Random,
			model.Next, model.Now:
			reads = true
		}
		return !reads
	})
	return reads
}

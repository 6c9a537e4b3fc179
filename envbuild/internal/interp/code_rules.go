package interp

import (
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// lent names learned rules that code borrows: how a tool shows a table's rows, or how they are made.
type lent struct {
	table, tool string
	making      bool
}

// templateOf returns how a tool shows a table's rows or, with no tool, how the read that shows most of them does.
func (p *Program) templateOf(table, tool string) *model.Object {
	if known, is := p.lent.Load(lent{table: table, tool: tool}); is {
		return known.(*model.Object)
	}
	var fullest *model.Object
	for _, name := range slices.Sorted(maps.Keys(p.Operations)) {
		for _, op := range seq.Keep(p.Operations[name], func(op *model.Operation) bool {
			return tool == name || tool == "" && !op.Writes
		}) {
			model.Walk(op.Response.Body, func(part any) bool {
				object, is := part.(*model.Object)
				shows := is &&
					(object.Table == table || object.Table == "" && op.View == "document" && op.Table == table)
				if shows && (fullest == nil || len(object.Fields) > len(fullest.Fields)) {
					fullest = object
				}
				return !shows
			})
		}
	}
	if fullest != nil {
		p.lent.Store(lent{table: table, tool: tool}, fullest)
	}
	return fullest
}

// rulesForNew returns the rules of a table's first create that need nothing of a call, and no other row that it names.
func (p *Program) rulesForNew(table string) []model.Field {
	if known, is := p.lent.Load(lent{table: table, making: true}); is {
		return known.([]model.Field)
	}
	var rules []model.Field
	for _, name := range slices.Sorted(maps.Keys(p.Operations)) {
		for _, op := range seq.Keep(p.Operations[name], func(op *model.Operation) bool {
			return op.View == "create" && op.Table == table
		}) {
			create := seq.First(op.Effects, func(f *model.Effect) bool {
				return f.Action == model.Insert && f.Table == table
			})
			if create != nil && rules == nil {
				rules = seq.Keep(create.Set, func(f model.Field) bool { return standsAlone(f.Value) })
			}
		}
	}
	p.lent.Store(lent{table: table, making: true}, rules)
	return rules
}

func standsAlone(x model.Expr) bool {
	alone := true
	model.Walk(x, func(part any) bool {
		switch part.(type) {
		case model.Bound, model.Unknown:
			alone = false
		}
		return alone
	})
	return alone
}

package task

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// use is a column in which an argument is looked for, or stored.
type use struct {
	column
	stored bool
}

// usesOf reads from a tool's operations what they do with each argument.
func (a *app) usesOf(tool string) map[model.Arg][]use {
	uses := map[model.Arg][]use{}
	for _, op := range a.model.Operations[tool] {
		note := func(value model.Expr, table, name string, stored bool) {
			k := a.byName[table]
			found, bindings := []use{{column{k, name}, stored}}, []*model.Binding(nil)
			if k != nil && k.links[name] != nil {
				found, bindings = append(found, use{column{k.links[name].to, k.links[name].column}, false}), op.Bindings
			}
			for _, argument := range argumentsIn(value, bindings) {
				uses[argument] = append(uses[argument], found...)
			}
		}
		model.Walk([]any{op.Bindings, op.Queries, op.Effects}, func(part any) bool {
			switch x := part.(type) {
			case *model.Effect:
				for _, set := range x.Set {
					note(model.Array{set.Value, x.For}, x.Table, set.Name, true)
				}
			case model.Find:
				note(x.Value, x.Table, x.Column, false)
			case model.Lookup:
				note(x.Of, x.Table, x.From, false)
			case model.Where:
				model.Walk(x.Cond, func(part any) bool {
					if test, is := part.(model.Compare); is {
						table, name := lastColumn([]any{x.Of, test.Left})
						note(test.Right, table, name, false)
					}
					return true
				})
			}
			return true
		})
	}
	return uses
}

// lastColumn returns the table and the column that some parts of a model end at.
func lastColumn(parts any) (table, name string) {
	model.Walk(parts, func(part any) bool {
		switch x := part.(type) {
		case model.Where:
			table, _ = lastColumn(x.Of)
			return false
		case model.All:
			table = x.Table
		case model.Find:
			table = x.Table
		case model.Col:
			name = string(x)
		}
		return true
	})
	return table, name
}

// argumentsIn returns the arguments that a value is made of, with those that name a bound row which it is taken from.
// An argument that only chooses between values does not count.
func argumentsIn(value any, bindings []*model.Binding) (found []model.Arg) {
	model.Walk(value, func(part any) bool {
		switch x := part.(type) {
		case model.Arg:
			found = append(found, x)
		case model.Bound:
			if b := seq.First(bindings, func(b *model.Binding) bool { return b.Name == string(x) }); b != nil {
				found = append(found, argumentsIn(b.Rows, nil)...)
			}
		case model.If:
			found = append(found, argumentsIn(model.Array{x.Then, x.Else}, bindings)...)
			return false
		case model.Switch:
			found = append(found, argumentsIn([]any{x.Cases, x.Default}, bindings)...)
			return false
		}
		return true
	})
	return found
}

// usesOfLeaf picks those of one leaf of a call, whose pointer it finds by putting a mark in the leaf's place.
func (a *app) usesOfLeaf(uses map[model.Arg][]use, call Call, l leaf) map[use]bool {
	mark, own := jsontree.NewString(subjectMark), map[use]bool{}
	if marked, err := a.server.Decode(call.Tool, l.put(call.Arguments, mark)); err == nil {
		interp.Arguments(marked).Walk(func(pointer string, v *jsontree.Value) {
			for ; jsontree.Equal(v, mark) && pointer != ""; pointer = pointer[:strings.LastIndex(pointer, "/")] {
				for _, u := range uses[model.Arg(pointer)] {
					own[u] = true
				}
			}
		})
	}
	if len(own) == 0 {
		return a.namesakes(l.name())
	}
	return own
}

// namesakes guesses the uses of an argument that no rule ties to a column, as when an edit's code or a filter language
// takes it: it may stand for any column that it is named after.
func (a *app) namesakes(name string) map[use]bool {
	uses := map[use]bool{}
	for _, k := range a.kinds {
		for _, field := range k.Fields {
			if words.Affinity(name, seq.Last(strings.Split(field, "."))) > lexicon.Alike ||
				field == k.IDField && words.Affinity(name, k.Name) > lexicon.Alike {
				uses[use{column{k, field}, false}], uses[use{column{k, field}, true}] = true, true
				if l := k.links[field]; l != nil {
					uses[use{column{l.to, l.column}, false}] = true
				}
			}
		}
	}
	return uses
}

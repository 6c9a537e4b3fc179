package interp

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// onlyFollowed returns the lists of references whose ids no rule reads but to find the rows that they name.
func (p *Program) onlyFollowed() (lists []reference) {
	read, seen := map[model.Col]bool{}, map[*model.Object]bool{} // a column's name stands for it in any table
	visit := func(part any) bool {
		switch part := part.(type) {
		case model.Col:
			read[part] = true
		case *model.Object:
			fresh := !seen[part]
			seen[part] = true
			return fresh
		case model.Find:
			_, follows := part.Value.(model.Col)
			return !follows
		}
		return true
	}
	for _, operations := range p.Operations {
		for _, op := range operations {
			model.Walk(op.Response.Body, visit)
		}
	}
	for _, table := range p.Tables {
		for _, column := range table.Columns {
			model.Walk(column.Formula, visit)
		}
	}
	for _, table := range p.Tables {
		for _, column := range table.Columns {
			if column.Ref != nil && column.Ref.Many && !read[model.Col(column.Name)] && p.Edits == nil {
				lists = append(lists, reference{table.Name, column})
			}
		}
	}
	return lists
}

// withoutUnseenIDs undoes a write's adding, to such a list, an id that names no row. No answer could show that id, so
// the caller could not know of it, while a verifier would.
func (p *Program) withoutUnseenIDs(before, after *World) *World {
	e := &Env{Schema: p.schema, World: after}
	for _, list := range p.followed() {
		for _, n := range touched(before.store(list.table), after.store(list.table)) {
			was, is := before.Row(list.table, n), e.World.Row(list.table, n)
			if is == nil || is.Stored(list.Name).Kind() != jsontree.Array {
				continue
			}
			var held *jsontree.Value
			if was != nil {
				held = was.Stored(list.Name)
			}
			if held == is.Stored(list.Name) {
				continue
			}
			earlier := map[string]bool{}
			for _, id := range held.Items() {
				earlier[id.Text()] = true
			}
			ids := is.Stored(list.Name).Items()
			kept := slices.DeleteFunc(slices.Clone(ids), func(id *jsontree.Value) bool {
				return id.IsScalar() && !earlier[id.Text()] &&
					len(e.holding(list.Ref.Table, list.Ref.Column, id.Text())) == 0
			})
			switch {
			case len(kept) == len(ids):
			case len(kept) == 0 && was != nil && IsEmpty(held):
				e.World = e.World.Put(is.with(list.Name, held))
			default:
				e.World = e.World.Put(is.with(list.Name, jsontree.NewArray(kept...)))
			}
		}
	}
	return e.World
}

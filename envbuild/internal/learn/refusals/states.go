package refusals

import (
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	add := func(name, doc string, guards func(named) []guard) {
		propose(name, doc, onState, func(q question) []guard { return seq.FlatMap(q.namedRows(), guards) })
	}
	add("status", "a row that the call names has a certain status", named.statuses)
	add("expected", "the call must quote what the row holds, such as its version", named.expectations)
	add("listed", "the row's list has, or lacks, what the call adds or removes", named.listed)
	add("children", "a row that others refer to cannot be deleted", named.children)
}

// named is a row that a call names.
type named struct {
	question
	*schema.Binding
}

func (q question) namedRows() []named {
	subject := q.op.Endpoint.Subject()
	bindings := seq.Keep(q.op.Bound(), func(b *schema.Binding) bool {
		return !b.Many && len(q.failed) > 0 || b == subject
	})
	return seq.Map(bindings, func(b *schema.Binding) named { return named{q, b} })
}

func (n named) held(col *schema.Column) model.Expr {
	return model.One{Of: model.Bound(n.Name), Value: col.Expr()}
}

func (n named) statuses() (all []guard) {
	for _, col := range seq.Keep(n.Table.Data(), func(col *schema.Column) bool { return len(col.Options()) > 1 }) {
		isStatus := lexicon.Status.In(col.Label()) || lexicon.Hidden.In(col.Label())
		if !isStatus && (len(n.failed) == 0 || !n.op.Writes || !col.Is(jsontree.Bool)) {
			continue
		}
		for _, v := range col.Options() {
			said := data.Distinctive(v) && seq.Some(n.failed, func(c *schema.Call) bool { return hasWords(c.Body, v) })
			all = append(all, guard{
				cause:  wrongState,
				table:  col.Table,
				column: col,
				state:  v,
				fails:  model.Same{Left: n.held(col), Right: model.Const{Value: v}},
				cost:   weight.WrongState - weight.Slight.If(isStatus) - weight.Worded.If(said),
			})
		}
	}
	return all
}

// pairs returns a guard for each column and other argument that some call failed with, for a proposer to complete.
func (n named) pairs(wanted func(*schema.Column) bool) (all []guard) {
	pointers := schema.Pointers(n.op.Endpoint.Calls)
	for _, col := range seq.Keep(n.Table.Data(),
		func(col *schema.Column) bool { return len(n.failed) > 0 && wanted(col) }) {
		for _, pointer := range seq.Drop(pointers, func(pointer string) bool { return pointer == n.Pointer }) {
			all = append(all, guard{cause: wrongState, table: col.Table, column: col, pointer: pointer, unlent: true})
		}
	}
	return all
}

func (n named) expectations() (all []guard) {
	for _, g := range n.pairs((*schema.Column).IsScalar) {
		arg, akin := model.Arg(g.pointer), g.column.Affinity(data.LastName(g.pointer))
		differs := model.Not{Cond: model.Compare{Op: model.Equal, Left: n.held(g.column), Right: arg}}
		switch {
		case n.op.Writes && g.column != g.table.Key && akin > lexicon.Alike && !n.op.Stores(g.pointer):
			g.fails, g.cost = differs, weight.Stale
			all = append(all, g)
		case !n.op.Writes && g.column.Options() != nil && akin == 1:
			for _, v := range data.Distinct(schema.Sent(n.failed, g.pointer)) {
				g.fails, g.cost = model.And{model.Same{Left: arg, Right: model.Const{Value: v}},
					differs}, weight.Required
				all = append(all, g)
			}
		}
	}
	return all
}

func (n named) listed() (all []guard) {
	for _, g := range n.pairs(func(col *schema.Column) bool { return col.Is(jsontree.Array) && n.op.Assigns(col) }) {
		arg, items, has, lacks := model.Arg(g.pointer), n.held(g.column), g, g
		if key := g.column.ItemKey(); key != "" {
			items, has.held = model.Pluck{Of: items, Value: key},
				model.Pluck{Of: items, Key: key, Value: "value", Equals: arg, First: true}
		}
		has.cause, has.cost, has.fails = duplicate, weight.Required, model.Compare{Op: model.In,
			Left: items, Right: arg}
		lacks.cause, lacks.cost, lacks.fails = missingTarget, weight.Required+weight.Slight, model.Not{Cond: has.fails}
		all = append(all, has, lacks)
	}
	return all
}

func (n named) children() (all []guard) {
	for _, s := range n.Steps(n.Table) {
		if s.Back && n.op.View == "delete" && len(n.failed) > 0 {
			said := seq.Some(n.failed, func(c *schema.Call) bool { return speaksOf(c.Body, s.Table) })
			all = append(all, guard{
				cause: wrongState, table: n.Table, column: s.Column, cost: weight.Stale - weight.Hint.If(said),
				unlent: true,
				fails:  model.Exists(model.Chain{First: model.Bound(n.Name), Then: schema.Route{s}.Rows()}),
			})
		}
	}
	return all
}

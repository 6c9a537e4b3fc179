package absence

import (
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// OfList returns the caveats of the list that is an operation's nth query. Where it may lack rows it is doubted, and
// declined if it would be empty.
func (c *Coverage) OfList(li *lists.List, query int) []*model.Caveat {
	var sure model.Or
	switch parent := li.Parent(); {
	case li.Route != nil:
		known := c.among(parent, li.Route)
		if known.New && len(known.Numbers) == seq.Count(parent.Table.Entities, starts) {
			return nil
		}
		sure = append(sure, known)
	case li.Membership == nil && c.Whole(li.Table):
		return nil
	default:
		sure = c.byParentFilters(li)
	}
	sure = append(sure, c.asListed(li)...)
	id, unsure := c.decision(li.Table), model.Not{Cond: sure}
	none := model.Compare{Op: model.Equal, Left: model.PageFact{Query: query, Name: "count"}, Right: model.Text("0")}
	if li.Place == nil {
		return []*model.Caveat{{Decision: id, When: unsure, Absence: true}}
	}
	return []*model.Caveat{
		{Decision: id, When: model.And{none, unsure}, Absence: true, Declines: true},
		{Decision: id, When: unsure, Absence: true, At: []string{li.Pointer()}},
	}
}

func starts(e *schema.Entity) bool { return e.AliveIn(0) }

// among holds when a binding's row is one from which all that a route leads to is known.
func (c *Coverage) among(b *schema.Binding, r schema.Route) model.Among {
	return c.amongRows(model.Bound(b.Name), b.Table, r)
}

func (c *Coverage) amongRows(rows model.RowSet, t *schema.Table, r schema.Route) model.Among {
	known := seq.Keep(t.Entities, func(e *schema.Entity) bool { return starts(e) && c.knows(e, r) })
	// If no parent was ever seen without children, a new one may come with some.
	bare := seq.Some(t.Entities, func(e *schema.Entity) bool {
		if e.Born != nil {
			return c.listedUnder(e, r) || c.knows(e, r) && len(r.Reach(e, e.Born.Epoch)) == 0
		}
		return c.knows(e, r) && len(r.Reach(e, 0)) == 0
	})
	return model.Among{Of: rows, Numbers: seq.Map(known, func(e *schema.Entity) int { return e.N }),
		New: bare || len(known) < 2}
}

// byParentFilters holds when a filter picks the children of a parent whose children are all known.
func (c *Coverage) byParentFilters(li *lists.List) (sure model.Or) {
	for _, f := range seq.Keep(li.Filters, isByParent) {
		to := f.Column.Target
		named := to.Find(model.Apply{Func: "list", Of: model.Arg(f.Pointer)})
		sure = append(sure, c.amongRows(named, to.Table, schema.Route{{Column: f.Column, Back: true}}))
	}
	return sure
}

// asListed holds when a call asks for no more than a recorded one that was answered in full.
func (c *Coverage) asListed(li *lists.List) (sure model.Or) {
	own := seq.Keep(c.listings[li.Table], func(l *listing) bool {
		return l.list == li && (len(l.filters) > 0 || li.Membership != nil)
	})
	asked := func(l *listing) model.And {
		return seq.Map(seq.Keep(li.Filters, func(f *lists.Filter) bool { return f.Hides(l.call) }),
			func(f *lists.Filter) model.Expr { return f.AsIn(l.call) })
	}
	for _, same := range seq.GroupBy(own, func(l *listing) string { return model.Option{Rule: asked(l)}.String() }) {
		all := asked(same[0])
		if li.Route != nil {
			all = append(all, model.Among{Of: model.Bound(li.Parent().Name),
				Numbers: seq.Map(seq.Keep(same, func(l *listing) bool { return starts(l.parent) }),
					func(l *listing) int { return l.parent.N })})
		}
		sure = append(sure, all)
	}
	return sure
}

// OfMissing returns the caveats of a refusal which says that no row has a value in a column. The binding may be nil.
func (c *Coverage) OfMissing(col *schema.Column, value model.Expr, b *schema.Binding) []*model.Caveat {
	t := col.Table
	if c.Whole(t) {
		return nil
	}
	sure := model.Or{model.Removed{Table: t.Name, Column: col.Name, Value: value}}
	if b != nil && b.Link != nil {
		sure = append(sure, c.among(b.Parent, b.Link.Reversed()))
		if col == t.Key {
			sure = append(sure, model.Exists(col.Find(value))) // it is under another parent
		}
	}
	if up := seq.First(t.References(), func(up *schema.Column) bool { return up.Derived != nil }); up != nil &&
		col == t.Key {
		folder := col.Find(model.Apply{Func: "dir", Of: value})
		sure = append(sure, c.amongRows(folder, t, schema.Route{{Column: up, Back: true}}))
	}
	if refused := c.refusedFor(col); refused != nil && (b == nil || b.Link == nil) {
		sure = append(sure,
			model.Compare{Op: model.In, Left: value, Right: model.Const{Value: jsontree.NewArray(refused...)}})
	}
	id, unlikely := c.decision(t), model.Or{}
	differs := func(in string) model.Expr {
		return model.Not{Cond: model.Same{Left: model.Apply{Func: in, Of: value},
			Right: model.Const{Value: interp.Call(in, col.Distinct()[0])}}}
	}
	if col.IsInteger() {
		numbers := seq.Map(col.Distinct(), func(v *data.Value) int64 {
			n, _ := interp.Integer(v)
			return n
		})
		above := func(n int64) model.Expr {
			return model.Compare{Op: model.Greater, Left: value, Right: model.Const{Value: jsontree.NewInt(n)}}
		}
		largest := seq.Most(numbers, func(n int64) int64 { return n })
		// A number that the application gave to a new row shows where its sequence stood.
		if made := seq.First(t.Entities, func(e *schema.Entity) bool { return e.Born != nil }); made != nil &&
			col == t.Key &&
			!made.Born.Texts[col.At(made, 0).Text()] {
			first, _ := interp.Integer(col.At(made, 0))
			sure = append(sure, above(max(first-1, seq.Most(seq.Keep(numbers, func(n int64) bool { return n < first }),
				func(n int64) int64 { return n }))))
		}
		unlikely = model.Or{above(farBeyond * largest), differs("form")}
	} else if lengths := data.Distinct(seq.Map(col.Distinct(), func(v *data.Value) *data.Value {
		return interp.Call("characters", v)
	})); len(lengths) == 1 && len(col.Distinct()) > 1 {
		unlikely = model.Or{differs("characters")}
	}
	unsure := model.Not{Cond: sure}
	return []*model.Caveat{
		{Decision: id, When: model.And{unsure, model.Not{Cond: unlikely}}, Absence: true, Declines: true},
		{Decision: id, When: unsure, Absence: true},
	}
}

// farBeyond is how many times the largest known number one must be, for its absence to be worth a guess.
const farBeyond = 4

// refusedFor returns the values of a column for which a recorded call was told that there is no such row.
func (c *Coverage) refusedFor(col *schema.Column) (values []*data.Value) {
	for _, ep := range c.Endpoints {
		if b := ep.Subject(); b != nil && b.Column == col && b.Link == nil && !b.Many {
			values = append(values, schema.Sent(seq.Keep(ep.Calls, func(call *schema.Call) bool {
				return call.Failed && call.Found(b) == nil && !ep.Write
			}), b.Pointer)...)
		}
	}
	return data.Distinct(values)
}

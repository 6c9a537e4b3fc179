// Package absence finds which collections the recording saw whole, and under which parents. Only there may the model
// claim that a list is empty or that a row does not exist.
package absence

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/formulas"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Coverage is what the recording saw of each table.
type Coverage struct {
	*answers.Answers
	run       *search.Run
	listings  map[*schema.Table][]*listing
	wholes    map[*schema.Table][]extent
	whole     map[*schema.Table]bool // filled on first use, like decisions
	decisions map[*schema.Table]model.DecisionID
}

// extent is the rows of a table that a route leads to from a parent or, with no parent, all of them.
type extent struct {
	parent *schema.Entity
	route  schema.Route
}

// listing is a call which shows that the model holds every row that it asked for.
type listing struct {
	extent
	list    *lists.List
	call    *schema.Call
	filters []*lists.Filter // those that kept rows out of it
	rows    []*interp.Row
}

// mostListings is how many calls of one list are examined.
const mostListings = 400

// Learn finds the coverage.
func Learn(run *search.Run, a *answers.Answers) *Coverage {
	c := &Coverage{a, run, map[*schema.Table][]*listing{}, map[*schema.Table][]extent{}, map[*schema.Table]bool{},
		map[*schema.Table]model.DecisionID{}}
	for _, ep := range seq.Drop(a.Endpoints, func(ep *schema.Endpoint) bool { return ep.Write }) {
		distinct := seq.Map(seq.GroupBy(ep.OK, func(call *schema.Call) string { return call.Args.String() }),
			func(same []*schema.Call) *schema.Call { return same[0] })
		for _, li := range a.Queries.Of(ep) {
			run.Attempt(ep.Tool.Name, func() {
				for _, call := range seq.Head(distinct, mostListings) {
					c.examine(li, call)
				}
			})
		}
	}
	for _, f := range run.Told.Of(facts.Whole) {
		if t := a.TableOf(f.Types[0]); t != nil {
			c.whole[t] = true
			search.State(run, model.Decision{Kind: "extent", Table: t.Name}, f, "the rows that the recording shows")
		}
	}
	for _, t := range a.Tables {
		if c.namesUnknownRows(t) {
			delete(c.listings, t)
		}
		c.findWholes(t)
	}
	return c
}

func (c *Coverage) examine(li *lists.List, call *schema.Call) {
	env := c.Env(call, call.Epoch)
	n, shown := li.Matching(call, env)
	rows := env.Rows(li.Query.From)
	if !shown || n > len(rows) {
		return
	}
	l := &listing{list: li, call: call, rows: rows,
		filters: seq.Keep(li.Filters, func(f *lists.Filter) bool { return f.Hides(call) })}
	if li.Route != nil {
		if l.extent = (extent{call.Found(li.Parent()), li.Route}); l.parent == nil {
			return
		}
	} else if f := seq.First(l.filters, isByParent); f != nil {
		for _, key := range interp.List(call.Args.At(f.Pointer)) {
			if parents := f.Column.Target.Holding(key.Text()); len(parents) == 1 {
				c.listings[li.Table] = append(c.listings[li.Table],
					&listing{extent{parents[0], schema.Route{{Column: f.Column, Back: true}}},
						li, call, seq.Drop(l.filters, func(other *lists.Filter) bool { return other == f }), rows})
			}
		}
	}
	c.listings[li.Table] = append(c.listings[li.Table], l)
}

// isByParent reports whether a filter picks the rows that refer to one other.
func isByParent(f *lists.Filter) bool {
	_, negated := f.Cond.(model.Not)
	return f.Pointer != "" && f.Column != nil && f.Column.RefersToOne() && !negated
}

// namesUnknownRows reports whether a call succeeded on a row of the table that no response shows.
func (c *Coverage) namesUnknownRows(t *schema.Table) bool {
	return seq.Some(c.Endpoints, func(ep *schema.Endpoint) bool {
		b := ep.Subject()
		return b != nil && b.Table == t && b.InPath() && ep.Write &&
			seq.Some(ep.OK, func(call *schema.Call) bool { return call.Found(b) == nil && len(call.Born) == 0 })
	})
}

// findWholes takes an extent as seen whole if it was listed with no filter, or by several values of a status between
// which all its known rows appear, unless an answer that was lost may have shown more.
func (c *Coverage) findWholes(t *schema.Table) {
	type place struct {
		parent *schema.Entity
		list   *lists.List
	}
	open := seq.Drop(c.listings[t], func(l *listing) bool { return l.list.Membership != nil && l.parent == nil })
	for _, same := range seq.GroupBy(open, func(l *listing) place { return place{l.parent, l.list} }) {
		byStatus := seq.Keep(same, func(l *listing) bool {
			return len(l.filters) == 1 && l.filters[0].Column != nil && l.filters[0].Column.Options() != nil
		})
		if seq.Some(same, func(l *listing) bool { return len(l.filters) == 0 }) ||
			c.divide(byStatus) && !same[0].list.Endpoint.Lost {
			c.wholes[t] = append(c.wholes[t], same[0].extent)
		}
	}
}

func (c *Coverage) divide(parts []*listing) bool {
	return seq.Some(seq.GroupBy(parts, func(l *listing) *schema.Column { return l.filters[0].Column }),
		func(same []*listing) bool {
			col, shown := same[0].filters[0].Column, map[string]bool{}
			for _, row := range seq.FlatMap(same, func(l *listing) []*interp.Row { return l.rows }) {
				shown[model.CaseOf(row.Stored(col.Name))] = true
			}
			return len(same) > 1 && seq.Every(col.Options(), func(v *data.Value) bool { return shown[model.CaseOf(v)] })
		})
}

// Whole reports whether the model holds every row of a table.
func (c *Coverage) Whole(t *schema.Table) bool {
	if whole, known := c.whole[t]; known {
		return whole
	}
	c.whole[t] = false // so that tables which refer to each other do not vouch for each other
	c.whole[t] = t.Tool != "" || seq.Some(c.wholes[t], func(x extent) bool { return x.parent == nil }) ||
		c.wholeByParents(t)
	return c.whole[t]
}

// wholeByParents reports whether every row has a parent in a table that is whole, and was listed under each.
func (c *Coverage) wholeByParents(t *schema.Table) bool {
	return seq.Some(c.Steps(t), func(s schema.Step) bool {
		parents, down := s.To(), schema.Route{{Column: s.Column, Back: true}}
		return !s.Back && s.RefersToOne() && parents != t && !seq.Some(s.Distinct(), data.Blank) &&
			c.Whole(parents) &&
			seq.Every(parents.Entities, func(e *schema.Entity) bool { return e.Born != nil || c.listedUnder(e, down) })
	})
}

// knows reports whether the model holds all the rows that a route leads to from a starting row.
func (c *Coverage) knows(parent *schema.Entity, r schema.Route) bool {
	linked := func(s schema.Step) bool {
		return !s.Back || seq.Every(s.Table.Entities, func(e *schema.Entity) bool {
			return e.Born != nil || len(s.Series[e]) > 0 || c.Computed(s.Column)
		})
	}
	return c.listedUnder(parent, r) ||
		seq.Every(r, func(s schema.Step) bool { return !s.Back || linked(s) && c.Whole(s.Table) })
}

func (c *Coverage) listedUnder(parent *schema.Entity, r schema.Route) bool {
	downward := func(r schema.Route) bool { return seq.Every(r, func(s schema.Step) bool { return s.Back }) }
	return c.showsChildren(parent, r) || seq.Some(c.wholes[r.To()], func(x extent) bool {
		if x.parent == parent {
			return slices.Equal(x.route, r)
		}
		return x.parent != nil && downward(x.route) && downward(r) && x.parent.Table != parent.Table &&
			seq.Some(c.RoutesBetween(parent.Table, x.parent.Table), func(up schema.Route) bool {
				return up.Upward() && slices.Contains(up.Reach(parent, 0), x.parent)
			})
	})
}

// showsChildren reports whether a row's own members list the rows that a route leads to, or count just the known ones.
func (c *Coverage) showsChildren(e *schema.Entity, r schema.Route) bool {
	return len(r) == 1 && seq.Some(e.Table.Columns, func(col *schema.Column) bool {
		f := c.Of(col)
		if len(col.Series[e]) == 0 || f == nil || !slices.Contains(f.Reads, r[0].Column) {
			return false
		}
		first := col.Series[e][0]
		n, counts := interp.Integer(first.Value)
		return f.Rows != nil || counts && len(f.Reads) == 1 && int(n) == len(r.Reach(e, first.Epoch))
	})
}

// decision returns the assumption that a table has no rows but those seen.
func (c *Coverage) decision(t *schema.Table) model.DecisionID {
	if c.decisions[t] == 0 {
		d := model.Decision{Kind: "extent", Table: t.Name,
			Support: seq.Map(c.listings[t], func(l *listing) int { return l.call.Ordinal() })}
		c.decisions[t] = search.Assume(c.run, d, "seen", model.Option{Says: "the rows that the recording shows"},
			model.Option{Proposer: "unknown", Says: "larger, since not all of it was listed"})
	}
	return c.decisions[t]
}

// Computes reports whether the model holds all the rows that a formula gathers or counts for a starting row.
func (c *Coverage) Computes(f *formulas.Formula, e *schema.Entity) bool {
	return seq.Every(f.Reads, func(read *schema.Column) bool {
		return read.Target == nil || read.Target.Table != e.Table || read.Table == e.Table && f.Rows == nil ||
			c.knows(e, schema.Route{{Column: read, Back: true}})
	})
}

package writes

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// reach is rows that a write might change, and the entities that those were in each call.
type reach struct {
	rows     model.RowSet
	table    *schema.Table
	entities func(*schema.Call) []*schema.Entity
	keeps    []*schema.Column // what it may not change, having found the rows by them
	steps    int
}

func boundBy(b *schema.Binding) reach {
	return reach{rows: b.Selected(), table: b.Table, entities: func(c *schema.Call) []*schema.Entity {
		return c.Bound[b]
	}}
}

// except returns the rows of a table that are not among others.
func except(t *schema.Table, rows, others model.RowSet) model.RowSet {
	key := t.Key.Expr()
	return model.Where{Of: rows,
		Cond: model.Not{Cond: model.Compare{Op: model.In, Left: key, Right: model.Each{Of: others, Value: key}}}}
}

var changeAlong = search.NewAbility("write/side-update", "a write changes rows besides its subject")

// learnSideUpdates explains the changes that remain, by the nearest set of rows that has a rule for them.
func (l *learner) learnSideUpdates(b *branch) {
	open := l.uncovered(b)
	if len(open) == 0 || !changeAlong.On() {
		return
	}
	for _, r := range l.reaches(b) {
		inReach := seq.Thin(seq.Keep(open, func(ch history.Change) bool {
			return ch.Entity.Table == r.table && !b.covered[ch]
		}),
			mostExamples)
		if !seq.Some(inReach, func(ch history.Change) bool { return slices.Contains(r.entities(ch.Call), ch.Entity) }) {
			continue
		}
		if effect := l.learnUpdate(b, r, false); len(effect.Set) > 0 {
			b.Effects = append(b.Effects, effect)
		}
	}
}

// reaches returns the sets of rows that a branch might change besides its subject, nearest first.
func (l *learner) reaches(b *branch) []reach {
	var starts []reach
	if b.View == "create" {
		starts = append(starts, reach{rows: answers.Own, table: b.Subject, entities: (*schema.Call).Made})
	}
	for _, binding := range slices.Backward(b.Bound()) {
		starts = append(starts, boundBy(binding))
	}
	all := seq.SortedBy(append(slices.Clip(starts), seq.FlatMap(starts, func(start reach) []reach {
		return seq.Map(l.Routes(start.table), func(r schema.Route) reach { return start.along(r, b.View == "delete") })
	})...), func(r reach) int { return r.steps })
	if t := b.Subject; t != nil && b.View != "delete" {
		all = append(all, reach{
			rows: except(t, model.All{Table: t.Name}, answers.Own), table: t,
			keeps:    seq.Keep(t.Columns, func(col *schema.Column) bool { return col.Options() == nil }),
			entities: func(c *schema.Call) []*schema.Entity { return without(t.Entities, c.Touches()) },
		})
	}
	for _, t := range seq.Keep(l.Tables,
		func(t *schema.Table) bool { return len(t.Entities) == 1 || t.Tool != "" || b.Subject == nil }) {
		all = append(all, reach{rows: model.All{Table: t.Name}, table: t,
			entities: func(*schema.Call) []*schema.Entity { return t.Entities }})
	}
	return all
}

// along returns what a route leads to from the rows, as they were before or after each call.
func (start reach) along(r schema.Route, before bool) reach {
	next := reach{rows: model.Chain{First: start.rows, Then: r.Rows()}, table: r.To(), keeps: r.Columns(),
		steps: len(r)}
	if r.To() == start.table {
		next.rows = except(start.table, next.rows, start.rows)
	}
	next.entities = func(c *schema.Call) []*schema.Entity {
		reached := seq.FlatMap(start.entities(c),
			func(e *schema.Entity) []*schema.Entity { return r.Reach(e, c.Epoch-seq.OneIf(before)) })
		return without(seq.Unique(reached), start.entities(c))
	}
	return next
}

func without(entities, others []*schema.Entity) []*schema.Entity {
	return seq.Drop(entities, func(e *schema.Entity) bool { return slices.Contains(others, e) })
}

// doubtChanges makes a column doubtful after the write,
// in the nearest set of rows that has the changes which no rule explains.
func (l *learner) doubtChanges(b *branch, changes []history.Change) {
	col := changes[0].Column
	if seq.Every(changes, func(ch history.Change) bool {
		was, _ := l.ValueIn(col, ch.Entity, ch.Call.Epoch-1)
		is, _ := l.ValueIn(col, ch.Entity, ch.Call.Epoch)
		return data.IsTime(was) && ch.Call.During(is)
	}) {
		return // no copy has the application's clock, so one reading of it is as good as another
	}
	d := b.decision(col)
	d.Against = seq.Map(changes, func(ch history.Change) int { return ch.Call.Ordinal() })
	kept := model.Old(col.Name)
	id := search.Assume(l.run, d, "kept", model.Option{Rule: kept})
	r := seq.First(l.reaches(b), func(r reach) bool {
		return r.table == col.Table && seq.Every(seq.Thin(changes, mostExamples),
			func(ch history.Change) bool { return slices.Contains(r.entities(ch.Call), ch.Entity) })
	})
	if r.rows == nil {
		r.rows = model.All{Table: col.Table.Name}
	}
	b.MayChange(r.rows, nil, col, search.Resting(id, kept))
}

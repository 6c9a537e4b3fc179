package assembly

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// cell is one value of one row.
type cell struct {
	column *schema.Column
	entity *schema.Entity
}

// store settles what the rows hold: computed values are left out unless they are exceptions to their formula, and
// values that were never seen are filled in where all the evidence points one way.
func (d *Draft) store(run *search.Run) {
	f, added := d.Answers, map[*schema.Column]history.Timelines{}
	exceptions, excepted := map[cell]bool{}, map[*schema.Column]bool{}
	for _, col := range seq.FlatMap(f.Tables, (*schema.Table).Stored) {
		run.StopIfCancelled()
		if formula := f.Of(col); formula == nil {
			d.fillGaps(run, col, added)
		} else if !formula.Exact {
			for _, e := range seq.Keep(col.Table.Entities, func(e *schema.Entity) bool {
				return len(col.Series[e]) > 0
			}) {
				if o := col.Series[e][0]; e.AliveIn(o.Epoch) &&
					!jsontree.Equal(o.Value, f.EnvAt(e, o.Epoch).Eval(formula.Expr)) {
					exceptions[cell{col, e}], excepted[col] = true, true
				}
			}
		}
	}
	h := f.History
	for _, col := range seq.FlatMap(f.Tables, (*schema.Table).Stored) {
		if added[col] != nil {
			h = h.Extend(col, added[col])
		}
	}
	d.History = h.Store(func(col *schema.Column, e *schema.Entity) bool {
		return !f.Computed(col) || exceptions[cell{col, e}]
	})
	d.tables = d.ModelTables()
	for i, t := range d.Tables {
		for j, col := range d.Columns(t) {
			column := d.tables[i].Columns[j]
			column.Required = col.Member != nil && col.Frequency(nil) == 0 && alwaysThere(col.Member.Parent)
			column.Formula = f.Final(col)
		}
		if t.Open() {
			d.tables[i].Columns = append(d.tables[i].Columns, &model.Column{Name: schema.RestColumn})
		}
		d.tables[i].Collection = d.collectionOf(t)
	}
	d.History = d.Using(d.tables)
	for i, t := range d.Tables {
		d.tables[i].Rows = d.startingRows(t)
		d.markUnseen(run, t, d.tables[i])
	}
	for i, op := range d.Operations {
		d.Operations[i] = d.expiring(run, op, excepted)
	}
}

var fillGaps = search.NewAbility("fill-gaps",
	"a value that was never seen is that of its twin column, or the one that nearly all rows have")

func (d *Draft) fillGaps(run *search.Run, col *schema.Column, filled map[*schema.Column]history.Timelines) {
	f := d.Answers
	if len(col.Series) == 0 || len(col.Series) == len(col.Table.Entities) || !fillGaps.On() {
		return
	}
	twin, usual := col.Twin(), seq.Most(col.Distinct(), col.Frequency)
	n := col.Frequency(usual)
	nearlyAll := col.Member != nil && col.Target == nil && 5*n >= 4*len(col.Values()) &&
		(n > 1 || !data.Distinctive(usual))
	if twin == nil && !nearlyAll {
		return
	}
	filled[col] = history.Timelines{}
	for _, e := range col.Table.Entities {
		switch {
		case f.Timeline(col, e) != nil:
			filled[col][e] = f.Timeline(col, e)
		case f.Timeline(twin, e) != nil:
			filled[col][e] = f.Timeline(twin, e)
		case nearlyAll:
			filled[col][e] = []schema.Observation{{Value: usual, Inferred: true}}
		}
	}
}

// alwaysThere reports whether an object, and each that holds it, was never seen to be missing.
func alwaysThere(m *schema.Member) bool {
	for _, col := range m.Columns {
		if len(col.Distinct()) > 1 {
			return false
		}
	}
	return m.Parent == nil || alwaysThere(m.Parent)
}

func (d *Draft) startingRows(t *schema.Table) []model.Row {
	return seq.Map(seq.Keep(t.Entities, func(e *schema.Entity) bool { return e.AliveIn(0) }),
		func(e *schema.Entity) model.Row {
			early := seq.Keep(e.Sightings, func(seen *schema.Sighting) bool {
				return seen.Call.Epoch <= e.FirstSeen().Epoch
			})
			ordinals := seq.Unique(seq.Map(early, func(seen *schema.Sighting) int { return seen.Call.Ordinal() }))
			slices.Sort(ordinals)
			return model.Row{Values: d.Catalog.Table(t.Name).Fields(d.Row(e, 0)), Ordinals: ordinals}
		})
}

// expiring returns an update that drops a stored exception to a formula when it changes what the formula reads.
func (d *Draft) expiring(run *search.Run, op *answers.Operation, excepted map[*schema.Column]bool) *answers.Operation {
	if op.Main == nil || op.Main.Action != model.Update {
		return op
	}
	main := *op.Main
	for _, col := range seq.Keep(op.Subject.Columns, func(col *schema.Column) bool { return excepted[col] }) {
		same := seq.Map(seq.Keep(seq.Unique(d.Answers.Of(col).Reads), op.Assigns),
			func(input *schema.Column) model.Expr {
				return model.Same{Left: model.Old(input.Name), Right: input.Expr()}
			})
		if len(same) > 0 {
			// The formula was wrong for this row before, and may be again.
			id := search.Assume(run, model.Decision{Kind: "value", Table: col.Table.Name, Tool: op.Endpoint.Tool.Name,
				Subject: col.Name},
				"formula", model.Option{Says: "as its formula gives, though that did not hold for this row"})
			dropped := model.If{Cond: model.Present{Of: model.Old(col.Name)}, Then: search.Resting(id, model.Absent),
				Else: model.Absent}
			kept := model.If{Cond: model.And(same), Then: model.Old(col.Name), Else: dropped}
			main.Set = append(slices.Clip(main.Set), model.Field{Name: col.Name, Value: kept})
		}
	}
	next := op.Clone()
	next.Main, next.Effects[slices.Index(op.Effects, op.Main)] = &main, &main
	return next
}

// collectionOf names a table by its plainest route that is still free, or by its noun if it has none of its own.
func (d *Draft) collectionOf(t *schema.Table) string {
	var paths []string
	for _, s := range seq.Keep(t.Sites, func(s *schema.Site) bool {
		return s.Top && s.Endpoint.Tool.Operation == nil
	}) {
		ep := s.Endpoint
		if t.Tool != "" {
			return ep.Template()
		}
		path := strings.TrimSuffix(ep.Template(), "/")
		if end := data.LastToken(path); ep.Lists == nil && strings.HasPrefix(end, "{") ||
			lexicon.Noun(end) == "" && strings.Count(path, "/") > 1 {
			path = data.Above(path)
		}
		if ep.Document != s || t.Key.Member == nil {
			paths = append(paths, path)
		}
	}
	taken := func(path string) bool {
		return seq.Some(d.tables, func(other *model.Table) bool { return other.Collection == path })
	}
	// Saved states name their types by this, so the choice must not change.
	const forName, againstParameter = 1000, 50
	name := seq.Most(seq.Drop(paths, taken), func(path string) float64 {
		return forName*t.Affinity(data.LastToken(path)) - float64(len(path)+againstParameter*strings.Count(path, "{"))
	})
	for name == "" || taken(name) {
		name += "/" + t.Name
	}
	return name
}

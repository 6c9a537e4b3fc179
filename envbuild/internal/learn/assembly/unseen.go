package assembly

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// markUnseen marks the values that a table starts with and that no response shows.
func (d *Draft) markUnseen(run *search.Run, t *schema.Table, table *model.Table) {
	starting := seq.Keep(t.Entities, func(e *schema.Entity) bool { return e.AliveIn(0) })
	operations := map[*schema.Call]*answers.Operation{}
	for _, op := range d.Operations {
		for _, c := range op.Calls {
			operations[c] = op
		}
	}
	for i, col := range d.Columns(t) {
		f := d.Answers.Of(col)
		if col == t.Key || col.Derived != nil || col.Member == nil && col.Target == nil {
			continue
		}
		for n, e := range starting {
			if f != nil && (len(col.Series[e]) > 0 || d.seen.Computes(f, e)) {
				continue
			}
			first := slices.IndexFunc(col.Series[e], func(o schema.Observation) bool {
				return !o.Inferred || col.Member == nil
			})
			if first >= 0 && !seq.Some(d.Touching(e), func(c *schema.Call) bool {
				return c.Epoch <= col.Series[e][first].Epoch && mayOverwrite(operations[c], c, col)
			}) {
				continue
			}
			if table.Rows[n].Unseen = append(table.Rows[n].Unseen, i); table.Columns[i].Guess == 0 {
				table.Columns[i].Guess = search.Assume(run,
					model.Decision{Kind: "starting value", Table: t.Name, Subject: col.Name},
					fillGaps, model.Option{Says: "as in other rows, or as seen later, where no response shows it"})
			}
		}
	}
}

// mayOverwrite reports whether a recorded write could have changed a column of a row that it touches.
func mayOverwrite(op *answers.Operation, c *schema.Call, col *schema.Column) bool {
	named := seq.Some(c.Leaves, func(a data.Leaf) bool {
		return !data.InPath(a.Pointer) && !c.Endpoint.Binds(a.Pointer) &&
			col.Affinity(data.LastName(a.Pointer)) > lexicon.Alike
	})
	switch {
	case op == nil || op.Subject != col.Table || op.View == "create":
		return op != nil && op.Subject != col.Table && op.Assigns(col)
	case named:
		return true
	}
	setters := seq.Keep(slices.Concat(op.Setters, op.Guessed), func(s *rules.Setter) bool { return s.Column == col })
	return op.Assigns(col) &&
		(setters == nil || seq.Some(setters, func(s *rules.Setter) bool { return c.Args.At(s.Pointer) != nil }))
}

// doubtKeys doubts the operations that pick a row by a key which has a rival.
// Two ids of one row are no rivals in effect.
func (d *Draft) doubtKeys(run *search.Run) {
	for n, decision := range run.Decisions {
		if decision.Kind != "key" || decision.Basis != model.Assumed || decision.Chosen.Proposer == "key/id" ||
			decision.Rivals[0].Proposer == search.Unknown.Proposer {
			continue
		}
		for i, op := range d.Operations {
			if seq.Some(op.Bound(), func(b *schema.Binding) bool {
				return b.Table.Name == decision.Table && b.Column == b.Table.Key
			}) {
				d.Operations[i] = op.Clone()
				d.Operations[i].Caveats = append(slices.Clip(op.Caveats),
					&model.Caveat{Decision: model.DecisionID(n + 1)})
			}
		}
	}
}

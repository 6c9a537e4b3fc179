// Package formulas finds the columns that follow from others, so that no write has to maintain them.
package formulas

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Formulas is a history in which some columns are computed.
type Formulas struct {
	*history.History
	of       map[*schema.Column]*Formula
	sent     map[*schema.Column]bool
	sharedBy map[*schema.Column]*schema.Column
	decided  map[*schema.Column]model.DecisionID
}

// Formula computes a column.
type Formula struct {
	Expr  model.Expr
	Rows  model.RowSet     // for a list of references: the rows themselves
	Reads []*schema.Column // what it depends on
	Exact bool             // it is right even where an observation seems to differ

	counts bool // rows that the recording never showed may add to it
}

// question asks what a column follows from.
type question struct {
	*learner
	col *schema.Column
}

type (
	candidate = search.Candidate[*Formula]
	proposer  = search.Proposer[question, *Formula]
)

// A candidate's cost is counted from that of storing the column's values.
var contest = search.Contest[question, *Formula]{Kind: "formula"}

// learner is formulas under way.
type learner struct {
	*Formulas
	run          *search.Run
	tables       []*model.Table
	sources      map[*schema.Table][]routedSource
	situations   map[sample]*rules.Situation
	restrictions map[*schema.Table][]schema.Restriction
	last         derivation // of the column in hand, which several proposers share
}

// Learn finds the formulas.
func Learn(run *search.Run, h *history.History) *Formulas {
	l := &learner{
		Formulas: &Formulas{h, map[*schema.Column]*Formula{}, sentColumns(h), map[*schema.Column]*schema.Column{},
			map[*schema.Column]model.DecisionID{}},
		run: run, tables: h.ModelTables(), sources: map[*schema.Table][]routedSource{},
		situations:   map[sample]*rules.Situation{},
		restrictions: map[*schema.Table][]schema.Restriction{},
	}
	l.History = h.Using(l.tables) // so that each formula takes effect as it is found
	columns := seq.Keep(seq.FlatMap(h.Tables, (*schema.Table).Stored), func(col *schema.Column) bool {
		return col != col.Table.Key && col.Member != nil &&
			(!slices.Contains(col.Table.Keys, col.Name) || !col.IsInteger()) &&
			!col.Noisy && !seq.Every(col.Distinct(), data.Blank)
	})
	// Of two lists that mirror each other the less seen one is computed, and of two texts the longer.
	lists, others := seq.Keep(columns, isList), seq.Drop(columns, isList)
	lists = seq.SortedBy(seq.SortedBy(lists, func(col *schema.Column) int { return len(col.Values()) }),
		func(col *schema.Column) int { return seq.OneIf(l.sent[col]) })
	others = seq.SortedBy(others, func(col *schema.Column) int {
		return -len(seq.First(col.Values(), data.Distinctive).Text())
	})
	for _, col := range append(lists, others...) {
		run.Attempt(col.Table.Name+"."+col.Name, func() { l.explain(col) })
	}
	if len(l.of) > 0 {
		l.History = l.Using(l.ModelTables()).Store(func(col *schema.Column, _ *schema.Entity) bool {
			return col.Derived == nil && (l.of[col] == nil || !l.of[col].Exact)
		})
	}
	return l.Formulas
}

func isList(col *schema.Column) bool { return col.Is(jsontree.Array) }

func (l *learner) explain(col *schema.Column) {
	ranking := contest.Rank(l.run, question{l, col}, candidate{Proposer: "stored"})
	// The same columns under another conversion are no rival.
	ranking = seq.Keep(ranking, func(c candidate) bool {
		best := ranking.Best()
		return c.Rule == best.Rule || c.Rule == nil || c.Rule.counts || c.Proposer != best.Proposer ||
			!slices.Equal(c.Rule.Reads, best.Rule.Reads)
	})
	f := ranking.Best().Rule
	if f == nil && len(ranking.Rivals()) == 0 {
		return
	}
	d := model.Decision{Kind: contest.Kind, Table: col.Table.Name, Subject: col.Name, Support: col.Ordinals()}
	l.decided[col] = search.Decide(l.run, d, ranking, func(option *Formula) model.Option {
		switch {
		case option == nil && f == nil:
			return model.Option{Says: "stored"}
		case option == nil:
			return model.Option{Says: "stored", Rule: model.Initially(col.Name)}
		}
		return model.Option{Rule: l.asRival(col, option)}
	})
	if f != nil {
		if l.of[col] = f; f.counts {
			l.addUnseen(col, f)
		}
		l.Catalog.Table(col.Table.Name).Column(col.Name).Formula = f.Expr
	}
}

// sentColumns returns the columns whose value some write sends under its own name.
func sentColumns(h *history.History) map[*schema.Column]bool {
	sent := map[*schema.Column]bool{}
	for _, ep := range h.Endpoints {
		for _, c := range seq.Keep(seq.Thin(ep.OK, 40), (*schema.Call).Changes) {
			touched := c.Touches()
			written := seq.Keep(h.Changes(c), func(ch history.Change) bool {
				return slices.Contains(touched, ch.Entity)
			})
			for _, e := range c.Born {
				written = append(written, seq.Map(e.Table.Columns, func(col *schema.Column) history.Change {
					return history.Change{Entity: e, Column: col}
				})...)
			}
			for _, ch := range seq.Drop(written, func(ch history.Change) bool { return sent[ch.Column] }) {
				col := ch.Column
				v, _ := h.ValueIn(col, ch.Entity, c.Epoch)
				sent[col] = seq.Some(c.Leaves, func(a data.Leaf) bool {
					refers := col.Target != nil && !data.Blank(v) && col.Ref.Many == (a.Value.Kind() == jsontree.Array)
					return (refers || jsontree.Equal(v, a.Value)) && !data.InPath(a.Pointer) &&
						col.Affinity(data.LastName(a.Pointer)) > lexicon.Alike
				})
			}
		}
	}
	return sent
}

// Sent reports whether some write sends the column's value under its own name.
func (f *Formulas) Sent(col *schema.Column) bool { return f.sent[col] }

// Of returns a column's formula, or nil.
func (f *Formulas) Of(col *schema.Column) *Formula { return f.of[col] }

// Final returns a column's formula as a model holds it, or nil.
func (f *Formulas) Final(col *schema.Column) model.Expr {
	if f.of[col] == nil {
		return col.Derived
	}
	return search.Resting(f.decided[col], f.of[col].Expr)
}

// StoredBy returns the decision that a column is stored, if a formula would do as well.
func (f *Formulas) StoredBy(col *schema.Column) model.DecisionID {
	if f.of[col] != nil {
		return 0
	}
	return f.decided[col]
}

// Computed reports whether a column has a formula, or is made from the key.
func (f *Formulas) Computed(col *schema.Column) bool { return f.of[col] != nil || col.Derived != nil }

// Stored returns the columns of a table that hold data of their own.
func (f *Formulas) Stored(t *schema.Table) []*schema.Column {
	return seq.Drop(f.Columns(t), f.Computed)
}

// SharedBy returns the reference such that a bookkeeping column is the same in all rows that have one value of it,
// or nil.
func (f *Formulas) SharedBy(col *schema.Column) *schema.Column { return f.sharedBy[col] }

// StoredRoutes returns the routes from a table that go along no computed column.
func (f *Formulas) StoredRoutes(t *schema.Table) []schema.Route {
	return seq.Drop(f.Routes(t), func(r schema.Route) bool {
		return seq.Some(r, func(s schema.Step) bool { return f.of[s.Column] != nil })
	})
}

// ModelTables returns new tables with their formulas, and no rows.
func (f *Formulas) ModelTables() []*model.Table {
	tables := f.History.ModelTables()
	for i, t := range f.Tables {
		for j, col := range f.Columns(t) {
			if formula := f.of[col]; formula != nil {
				tables[i].Columns[j].Formula = formula.Expr
			}
		}
	}
	return tables
}

// dependsOn reports whether a column is another, or is computed from it.
func (f *Formulas) dependsOn(col, other *schema.Column) bool {
	return col == other || f.of[col] != nil &&
		seq.Some(f.of[col].Reads, func(read *schema.Column) bool { return f.dependsOn(read, other) })
}

// sample is a column's value as it was seen.
type sample struct {
	entity *schema.Entity
	epoch  int
	value  *data.Value
}

// samples returns a column's observations, thinned so that the cost of a search does not grow with the recording:
// those that show a value for the first time, and some that show it again.
func samples(col *schema.Column, most int) (fresh, all []sample) {
	var repeats []sample
	for _, e := range seq.Thin(col.Table.Entities, 20*most) {
		series := col.Series[e]
		for i, o := range series {
			switch s := (sample{e, o.Epoch, o.Value}); {
			case o.Inferred || !e.AliveIn(o.Epoch):
			case i == 0 || !jsontree.Equal(o.Value, series[i-1].Value):
				fresh = append(fresh, s)
			default:
				repeats = append(repeats, s)
			}
		}
	}
	fresh = seq.Thin(fresh, most)
	return fresh, slices.Concat(fresh, seq.Thin(repeats, most/2))
}

func valuesOf(samples []sample) []*data.Value {
	return seq.Map(samples, func(s sample) *data.Value { return s.value })
}

// storing returns what it costs to store values: each distinct one once, and which of them each row has.
func storing(values []*data.Value) (bits weight.Bits) {
	for _, same := range seq.GroupBy(values, data.IdentityOf) {
		bits += min(weight.Of(same[0]), weight.StoredValue) +
			(weight.Choice(len(values)) - weight.Choice(len(same))).Each(len(same))
	}
	return bits
}

func (l *learner) envAt(s sample) *interp.Env { return l.EnvAt(s.entity, s.epoch) }

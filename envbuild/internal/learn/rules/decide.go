package rules

import (
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Decide records the choice among a problem's explanations, citing the calls of its examples, and returns the winner.
func Decide(run *search.Run, d model.Decision, ranking search.Ranking[Rule], examples []Example) Candidate {
	best := ranking.Best()
	for _, x := range seq.Keep(examples, func(x Example) bool { return x.Call != nil && !x.Inferred }) {
		if best.Misses > 0 && !jsontree.Equal(x.Env.WithRow(x.Env.Row).Eval(best.Rule.Expr), x.Want) {
			d.Against = append(d.Against, x.Call.Ordinal())
		} else {
			d.Support = append(d.Support, x.Call.Ordinal())
		}
	}
	// A conversion that changes none of the examples is no rival, or every copy would have a dozen.
	var distinct search.Ranking[Rule]
	for _, c := range ranking {
		if !seq.Some(distinct, func(cheaper Candidate) bool {
			return c.Proposer == cheaper.Proposer && len(c.Rule.Uses) > 0 &&
				slices.Equal(c.Rule.Uses, cheaper.Rule.Uses) &&
				!c.Rule.edits && !cheaper.Rule.edits
		}) {
			distinct = append(distinct, c)
		}
	}
	id := search.Decide(run, d, distinct, Rule.Option)
	// Where a count of a list's rows is off, the rows are, and it is for the list's own decisions to say so.
	if best.Misses == 0 || !seq.Some(best.Rule.Uses, func(src *Source) bool { return src.Fact }) {
		best.Rule.Expr = search.Resting(id, best.Rule.Expr)
	}
	return best
}

// DoubtBorrowed puts in doubt each fixed value in a write's rule that may be no more than what one
// call happened to leave.
func (p Problem) DoubtBorrowed(d model.Decision, x model.Expr, examples []Example) model.Expr {
	within := func(x model.Expr) model.Expr { return p.DoubtBorrowed(d, x, examples) }
	switch x := x.(type) {
	case model.Decided:
		if p.Run.Decisions[x.Decision-1].Basis != model.Contradicted {
			x.Value = within(x.Value)
		}
		return x
	case model.If:
		return model.If{Cond: x.Cond, Then: within(x.Then), Else: within(x.Else)}
	case model.Switch:
		cases := map[string]model.Expr{}
		for _, key := range slices.Sorted(maps.Keys(x.Cases)) {
			cases[key] = within(x.Cases[key])
		}
		return model.Switch{On: x.On, Cases: cases, Default: within(x.Default)}
	case *model.Object:
		return &model.Object{Fields: seq.Map(x.Fields, func(f model.Field) model.Field {
			part := Problem{Run: p.Run, Name: f.Name}
			return model.Field{Name: f.Name,
				Value: part.DoubtBorrowed(d, f.Value,
					Parts(examples, func(v *data.Value) *data.Value { return v.Get(f.Name) }))}
		})}
	case model.Const:
		shown := seq.Keep(examples, func(e Example) bool { return jsontree.Equal(e.Want, x.Value) && !p.Unchanged(e) })
		if len(shown) > 0 && p.borrowed(x.Value, shown) {
			d.Support = []int{shown[0].Call.Ordinal()}
			return search.Resting(search.Assume(p.Run, d, "borrowed", model.Option{Rule: x}, search.Unknown), x)
		}
	}
	return x
}

func (p Problem) borrowed(v *data.Value, shown []Example) bool {
	col := p.Column
	calls := seq.GroupBy(shown, func(e Example) string { return e.Call.Args.String() })
	switch {
	case data.Blank(v) || v.Kind() == jsontree.Bool || len(calls) > 1:
		return false
	case col == nil: // a part of something, such as an answer
		return v.IsScalar() && lexicon.IDLike(p.Name) ||
			v.Kind() == jsontree.Object && seq.Some(data.Leaves(v), func(a data.Leaf) bool {
				return lexicon.IDLike(a.Pointer) && !data.Blank(a.Value)
			})
	case p.Creating:
		// It is a default, and not the one call's own, if other rows have it too. Numbers agree by chance.
		return seq.Count(col.Table.Entities, func(e *schema.Entity) bool {
			return e.Born == nil && jsontree.Equal(col.At(e, 0), v)
		}) <= seq.OneIf(v.Kind() == jsontree.Number && col.Target == nil)
	}
	return col.Options() == nil || v.Kind() != jsontree.String
}

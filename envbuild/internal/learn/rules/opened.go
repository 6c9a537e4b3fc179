package rules

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "opened", Doc: "a nested object is there if one of its name was sent",
		Least: -weight.Rival, Propose: opened})
}

// opened explains the column that says whether a row has a nested object, whose members have columns of their own.
func opened(p *Problem) []Candidate {
	if !p.Creating && !p.Updating || p.Column == nil || p.depth > 1 ||
		!slices.Contains(p.Column.Distinct(), schema.Opened) || len(p.Column.Distinct()) < 2 {
		return nil
	}
	return seq.FlatMap(p.Sources, func(src *Source) []Candidate {
		if !src.IsArgument() || p.affinity(src.Name) < 1 {
			return nil
		}
		given, others := having(p.Examples, src)
		if given == nil || !seq.Every(given, func(x Example) bool {
			return x.Value(src).Kind() == jsontree.Object && jsontree.Equal(x.Want, schema.Opened)
		}) {
			return nil
		}
		c, otherwise := Candidate{Cost: -weight.Slight}, p.Otherwise
		if others != nil {
			otherwise = include(&c, p.fitSome(others))
		} else if p.Creating {
			otherwise = model.Const{Value: seq.Most(seq.Keep(p.Column.Distinct(), func(v *data.Value) bool {
				return v != schema.Opened
			}), p.Column.Frequency)}
		}
		c.Rule.Expr = model.If{Cond: model.Present{Of: src.Expr}, Then: model.Const{Value: schema.Opened},
			Else: otherwise}
		c.Rule.Uses = append(c.Rule.Uses, src)
		return []Candidate{c}
	})
}

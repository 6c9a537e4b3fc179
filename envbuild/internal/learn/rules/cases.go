package rules

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{
		Name:    "cases",
		Doc:     "a choice by a value with few cases, each explained on its own",
		Least:   weight.Any,
		Patches: true,
		Propose: cases,
	})
}

func cases(p *Problem) (all []Candidate) {
	if p.depth > deepestCases-seq.OneIf(p.Computing) || len(p.Examples) < 2 {
		return nil
	}
	bound := p.bound + weight.Rival
	for _, by := range p.Discriminators() {
		caseOf := func(x Example) string { return model.CaseOf(x.Value(by)) }
		groups := seq.GroupBy(p.Examples, caseOf)
		// Cases that each have one example merely restate them, and cost as much as the misses that they replace.
		size := weight.Miss.Each(len(groups)-1) + weight.Slight + by.Far - weight.Case.Times(p.affinity(by.Name)) -
			weight.Hint.If(by.Trusted) - weight.Case.If(len(p.Examples) > len(groups))
		if len(groups) < 2 || size-2*weight.Case > bound || len(p.Examples) == len(groups) && !p.Updating && !by.IsArgument() {
			continue
		}
		c, choice := Candidate{Cost: size}, model.Switch{On: by.Expr, Cases: map[string]model.Expr{}}
		for _, group := range groups {
			if choice.Cases[caseOf(group[0])] = include(&c, p.fitSome(group)); c.Misses > 0 {
				break
			}
		}
		if c.Misses > 0 {
			continue
		}
		untouched := func(group []Example) bool { return seq.Every(group, p.Unchanged) }
		usual := seq.Prefer(seq.SortedBy(groups, func(group []Example) int { return -len(group) }), untouched)
		choice.Default = choice.Cases[caseOf(usual[0])]
		reads := by.IsArgument() && seq.Some(c.Rule.Uses, func(src *Source) bool { return src.Pointer == by.Pointer })
		c.Cost -= weight.Case.If(reads) + weight.Untouched.If(untouched(usual))
		c.Rule.Expr, c.Rule.Uses = choice, append(c.Rule.Uses, by)
		all, bound = append(all, c), min(bound, c.Cost+weight.Rival)
	}
	return all
}

// Discriminators returns what a rule may choose by: the problem's conditions, whether each argument was sent, and each
// near source that has few values.
func (p *Problem) Discriminators() []*Source {
	found := slices.Clone(p.Conditions)
	for _, src := range p.Sources {
		if src.IsArgument() {
			found = append(found, src.presence())
		}
		if src.Common && src.Far == 0 {
			found = append(found, src)
		}
	}
	return found
}

// presence returns the condition that an argument was sent.
func (s *Source) presence() *Source {
	if s.sent == nil {
		s.sent = &Source{Expr: model.Present{Of: s.Expr}, Name: s.Name, Pointer: s.Pointer, Far: weight.Optional}
		if s.Like != nil {
			s.sent.Like = model.Present{Of: s.Like}
		}
	}
	return s.sent
}

package rules

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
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
		if len(groups) < 2 || size-2*weight.Case > bound ||
			len(p.Examples) == len(groups) && !p.Updating && !by.IsArgument() {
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
		if src.IsArgument() && strings.Count(src.Pointer, "/") == 2 && lexicon.TypeTags.Has(src.Name) && byKind.On() {
			found = append(found, src.kinds(p.Examples)...)
		}
	}
	return found
}

var byKind = search.NewAbility("value/kind", "one value of a member such as type makes a row different from the rest")

// kinds returns the conditions that an argument has each of the values that several examples give it.
func (s *Source) kinds(examples []Example) (all []*Source) {
	groups := seq.GroupBy(examples, func(x Example) string { return x.Value(s).Text() })
	for _, same := range seq.Keep(groups, func(same []Example) bool { return len(groups) > 2 && len(same) > 1 }) {
		v := same[0].Value(s)
		if s.is == nil {
			s.is = map[string]*Source{}
		}
		if s.is[v.Text()] == nil {
			s.is[v.Text()] = &Source{Expr: model.Same{Left: s.Expr, Right: model.Const{Value: v}}, Name: s.Name,
				Pointer: s.Pointer}
		}
		all = append(all, s.is[v.Text()])
	}
	return seq.Keep(all, func(*Source) bool { return s.Like == nil })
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

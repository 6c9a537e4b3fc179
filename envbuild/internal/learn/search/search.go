// Package search lets proposers compete for a choice, and keeps the record of what was chosen.
//
// Every candidate has one cost, in bits: the size of its rule, less what names and conventions suggest, plus the size
// of what it leaves unexplained. The cheapest wins, whichever proposer offered it.
package search

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/internal/seq"
)

// Candidate is one answer to a question.
type Candidate[T any] struct {
	Rule     T
	Cost     weight.Bits
	Misses   int    // how many observations it does not reproduce
	Proposer string // filled in by the contest
}

// Proposer offers candidates for questions of one kind.
type Proposer[Q, T any] struct {
	Name, Doc string
	// Least is the lowest cost that it can offer. It is not asked once a candidate is so much
	// cheaper that it could be no rival.
	Least weight.Bits
	// Patches means that it explains exceptions, and is asked only while the best candidate has some.
	Patches bool
	Propose func(Q) []Candidate[T]
}

// Contest is the proposers for one kind of question. Each adds itself from an init function.
type Contest[Q, T any] struct {
	Kind      string
	proposers []Proposer[Q, T]
}

// Add enters a proposer. The order in which they are added does not matter.
func (c *Contest[Q, T]) Add(p Proposer[Q, T]) {
	p.Name = string(NewAbility(c.Kind+"/"+p.Name, p.Doc))
	c.proposers = append(c.proposers, p)
	slices.SortFunc(c.proposers, func(a, b Proposer[Q, T]) int {
		return cmp.Or(seq.OneIf(a.Patches)-seq.OneIf(b.Patches), cmp.Compare(a.Least, b.Least),
			cmp.Compare(a.Name, b.Name))
	})
}

// Rank puts a question to the proposers, and ranks their candidates with any that are given.
func (c *Contest[Q, T]) Rank(r *Run, question Q, given ...Candidate[T]) Ranking[T] {
	r.StopIfCancelled()
	all := slices.Clip(given)
	for _, p := range c.proposers {
		if best := cheapest(all); !Ability(p.Name).On() ||
			best != nil && (p.Patches && best.Misses == 0 || p.Least > best.Cost+weight.Rival) {
			continue
		}
		for _, candidate := range p.Propose(question) {
			candidate.Proposer = p.Name
			all = append(all, candidate)
		}
	}
	return Rank(all)
}

// All returns every candidate of every proposer, in the order of their Least,
// for a choice whose costs depend on other choices.
func (c *Contest[Q, T]) All(r *Run, question Q) []Candidate[T] {
	r.StopIfCancelled()
	return seq.FlatMap(c.proposers, func(p Proposer[Q, T]) []Candidate[T] {
		if !Ability(p.Name).On() {
			return nil
		}
		candidates := p.Propose(question)
		for i := range candidates {
			candidates[i].Proposer = p.Name
		}
		return candidates
	})
}

func cheapest[T any](all []Candidate[T]) (best *Candidate[T]) {
	for i := range all {
		if best == nil || all[i].Cost < best.Cost {
			best = &all[i]
		}
	}
	return best
}

// Offer returns a proposer's only candidate.
func Offer[T any](rule T, cost weight.Bits) []Candidate[T] {
	return []Candidate[T]{{Rule: rule, Cost: cost}}
}

// Ranking is candidates, the cheapest first.
type Ranking[T any] []Candidate[T]

// Rank sorts candidates in place. Those of one cost keep their order.
func Rank[T any](candidates []Candidate[T]) Ranking[T] {
	slices.SortStableFunc(candidates, func(a, b Candidate[T]) int { return cmp.Compare(a.Cost, b.Cost) })
	return candidates
}

// RankBy ranks rules by their costs, beside the choice of none of them: the zero rule, at no cost.
func RankBy[T any](rules []T, cost func(T) weight.Bits) Ranking[T] {
	return Rank(append([]Candidate[T]{{}}, seq.Map(rules, func(rule T) Candidate[T] {
		return Candidate[T]{Rule: rule, Cost: cost(rule)}
	})...))
}

// Cheapest returns the first rule of the lowest cost, or the zero rule if all are impossible.
func Cheapest[T any](rules []T, cost func(T) weight.Bits) (found T) {
	least := weight.Impossible
	for _, rule := range rules {
		if c := cost(rule); c < least {
			found, least = rule, c
		}
	}
	return found
}

// Best returns the winner, or the zero candidate if there is none.
func (rk Ranking[T]) Best() (best Candidate[T]) {
	if len(rk) > 0 {
		return rk[0]
	}
	return best
}

// Rivals returns the other candidates that fit as well as the winner and cost little more.
func (rk Ranking[T]) Rivals() []Candidate[T] {
	return seq.Keep(rk[min(1, len(rk)):], func(c Candidate[T]) bool {
		return c.Misses <= rk[0].Misses && c.Cost <= rk[0].Cost+weight.Doubt
	})
}

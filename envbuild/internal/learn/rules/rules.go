// Package rules searches for the cheapest expression that gives some examples their values, and for the cheapest order
// that some rows came in. The stages that learn formulas, writes, answers and refusals all put their problems to it.
//
// Each way of explaining a value is a proposer, which adds itself to the contest in its own file.
package rules

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Problem is a value to explain.
type Problem struct {
	Run      *search.Run
	Examples []Example
	Sources  []*Source
	Name     string
	Column   *schema.Column // what is being written or computed, if it is a column

	Creating  bool
	Updating  bool
	Computing bool // it is a formula over stored data, which a few rows may be exceptions to
	Quoting   bool // it is a refusal, whose small numbers are codes and positions

	Verb       string           // what the route calls the write
	Adds       bool             // the route suggests adding to a list rather than replacing it
	Otherwise  model.Expr       // for a call without an argument that every example had
	Conditions []*Source        // what else a rule may depend on, besides the sources
	Tickets    map[string]int64 // ids that several writes count up together, with their first values
	Tables     []*schema.Table
	Parents    []*schema.Column // the stored references of a new row, within which a sequence may count

	within   *schema.Column // the column whose value this is a part of
	depth    int
	solved   *solved
	searches *int        // of subsets, by this problem, the one that it is a part of, and their other parts
	bound    weight.Bits // the cost of the plainest explanation
}

// Rule is an explanation of a value.
type Rule struct {
	Expr   model.Expr
	Uses   []*Source // what it reads
	Setter *Setter   // set if it is an argument stored as sent, or nearly

	edits bool // it changes the old value rather than replacing it
}

// Setter is an argument that a write stores in a column.
type Setter struct {
	Column  *schema.Column
	Pointer string
	Convert func(model.Expr) model.Expr
	Edits   bool // it changes the old value rather than replacing it
	Makes   bool // the rows that it names come to be if they are not there
}

// Candidate is a rule with its cost. One with misses is a guess.
type Candidate = search.Candidate[Rule]

// Option spells a rule for a decision.
func (r Rule) Option() model.Option { return model.Option{Rule: r.Expr} }

var contest = search.Contest[*Problem, Rule]{Kind: "value"}

type proposer = search.Proposer[*Problem, Rule]

// How far rules nest, and how far down a choice between cases may stand.
const deepest, deepestCases = 5, 2

// Solve ranks the explanations of at least one example. There is always one: a constant, or the old value.
func (p Problem) Solve(examples []Example) search.Ranking[Rule] {
	p.Examples, p.searches = examples, cmp.Or(p.searches, new(int))
	plain := p.plain()
	// Within a larger rule, nothing is simpler than changing nothing or giving one small value.
	if p.depth++; p.depth > deepest ||
		p.depth > 1 && plain.Best().Misses == 0 && plain.Best().Cost <= weight.BlankValue {
		return plain
	}
	p.bound = plain.Best().Cost
	return contest.Rank(p.Run, &p, plain...)
}

// Fit returns the best explanation.
func (p Problem) Fit(examples []Example) Candidate { return p.Solve(examples).Best() }

// solved holds the best explanation of each subset of a problem's examples, since many choices divide them alike.
type solved struct {
	letters map[*Situation]rune
	best    map[string]Candidate
}

// mostSubsets is how many subsets of a problem's examples are searched. The rest get only plain explanations, since an
// operation with hundreds of arguments divides its calls in more ways than can be tried.
const mostSubsets = 150

// mostSearches bounds the same for a value and all its parts, where it would multiply with each level of nesting.
const mostSearches = 1500

// fitSome is Fit for some of the problem's own examples.
func (p *Problem) fitSome(examples []Example) Candidate {
	if p.solved == nil {
		p.solved = &solved{map[*Situation]rune{}, map[string]Candidate{}}
	}
	key := strconv.Itoa(min(p.depth, deepestCases+1)) + string(seq.Map(examples, func(x Example) rune {
		if p.solved.letters[x.Situation] == 0 {
			p.solved.letters[x.Situation] = rune(len(p.solved.letters) + 1)
		}
		return p.solved.letters[x.Situation]
	}))
	best, known := p.solved.best[key]
	if !known {
		inner := *p
		inner.searches = cmp.Or(p.searches, new(int))
		*inner.searches++
		if inner.depth = max(p.depth, 1); len(p.solved.best) >= mostSubsets || *inner.searches > mostSearches {
			inner.depth = deepest
		}
		best = inner.Fit(examples)
		p.solved.best[key] = best
	}
	return best
}

// plain returns the explanations that need no source.
func (p *Problem) plain() search.Ranking[Rule] {
	var all []Candidate
	if p.Updating {
		all = append(all, p.judged("kept", p.oldValue(), 0, p.Unchanged))
	}
	alike := search.Cheapest(seq.GroupBy(p.wants(), data.IdentityOf), func(same []*data.Value) weight.Bits {
		if p.Column == nil {
			return -weight.Miss.Each(len(same))
		}
		return -weight.Miss.Each(len(same)) - weight.Tie*weight.Choice(p.Column.Frequency(same[0]))
	})
	usual, n := seq.Last(alike), len(alike)
	// For an update, a value that merely came last is a worse guess than none.
	if !p.Updating || (n > 1 || len(p.Examples) == 1) && (p.depth > 0 || all[0].Misses > 0) {
		unlikely := p.Updating && usual.Len() > 0 || p.Creating && p.Column != nil && p.Column == p.Column.Table.Key
		all = append(all, p.judged("constant", model.Const{Value: usual}, p.bits(usual)+weight.Miss.If(unlikely),
			func(x Example) bool { return jsontree.Equal(x.Want, usual) }))
	}
	return search.Rank(all)
}

// judged returns a candidate that pays for the examples which it does not explain.
func (p *Problem) judged(name string, x model.Expr, size weight.Bits, explains func(Example) bool) Candidate {
	c := Candidate{Rule: Rule{Expr: x}, Cost: size, Proposer: name}
	for _, example := range seq.Drop(p.Examples, explains) {
		c.Cost, c.Misses = c.Cost+p.missCost(example), c.Misses+1
	}
	return c
}

func (p *Problem) missCost(x Example) weight.Bits {
	if p.Updating && !p.Unchanged(x) {
		return weight.Miss + weight.Of(x.Want) // however common the value, something must have put it there
	}
	return weight.Miss + p.bits(x.Want)
}

// bits returns what a value costs to state here: less if other rows have it too.
func (p *Problem) bits(v *data.Value) weight.Bits {
	bits := weight.Of(v)
	if p.Computing {
		return min(bits, weight.StoredValue)
	}
	col := cmp.Or(p.Column, p.within)
	if col == nil || bits <= weight.SmallestValue || data.IsTime(v) {
		return bits
	}
	others := -seq.Count(p.Examples, func(x Example) bool { return jsontree.Equal(x.Want, v) })
	if col == p.Column {
		others += col.Frequency(v)
	} else if v.IsScalar() {
		others += col.FrequencyWithin(v.Text())
	}
	if others <= 0 {
		return bits
	}
	return min(bits, weight.SmallestValue+weight.Choice(len(col.Values()))-weight.Choice(others))
}

func (p *Problem) wants() []*data.Value { return Wants(p.Examples) }

func (p *Problem) affinity(name string) float64 {
	if p.Column != nil {
		return p.Column.Affinity(name)
	}
	return words.Affinity(p.Name, name)
}

func (p *Problem) oldValue() model.Old { return model.Old(p.Column.Name) }

// Unchanged reports whether an update left an example's value as it was.
func (p *Problem) Unchanged(x Example) bool {
	return p.Updating && jsontree.Equal(x.Want, x.Env.Eval(p.oldValue()))
}

// matches is lenient about what a write puts right in any list: its order, and how an empty one is spelled.
func (p *Problem) matches(want, got *data.Value) bool {
	return jsontree.Equal(want, got) ||
		p.Column != nil && got.Kind() == jsontree.Array && (want.IsNil() && got.Len() == 0 || data.SameItems(want, got))
}

// Holds reports whether an expression gives every example its value.
func (p *Problem) Holds(x model.Expr, examples []Example) bool {
	return seq.Every(examples, func(e Example) bool { return p.matches(e.Want, e.Env.Eval(x)) })
}

// offer returns a proposer's only candidate.
func offer(x model.Expr, cost weight.Bits, uses ...*Source) []Candidate {
	return search.Offer(Rule{Expr: x, Uses: uses}, cost)
}

// include adds the cost, misses and sources of a part to a candidate, and returns the part's expression.
func include(c *Candidate, part Candidate) model.Expr {
	c.Cost, c.Misses, c.Rule.Uses = c.Cost+part.Cost, c.Misses+part.Misses, append(slices.Clip(c.Rule.Uses),
		part.Rule.Uses...)
	return part.Rule.Expr
}

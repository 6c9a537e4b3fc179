package search

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Run is one pass of the learner: what it was told, and what its stages have decided. Stages only add to it.
type Run struct {
	Context context.Context
	Told    *facts.Steering
	Retried []Retry // the early choices that take their runner-up

	Decisions []*model.Decision
	Retries   []Retry
	Notes     []string
	Faults    []string // what could not be learned, for a fault in the learner
}

// cancelled unwinds a run to [Run.Do].
type cancelled struct{}

// StopIfCancelled ends the run if its context is done. Contests call it, as should any other long loop.
func (r *Run) StopIfCancelled() {
	if r.Context.Err() != nil {
		panic(cancelled{})
	}
}

// Do runs stages, and returns the context's error if they were cancelled.
func (r *Run) Do(stages func()) (err error) {
	defer func() {
		if cause := recover(); cause == (cancelled{}) {
			err = r.Context.Err()
		} else if cause != nil {
			panic(cause)
		}
	}()
	stages()
	return nil
}

// Attempt takes one step in learning a thing, such as a tool. If a recording of an unforeseen shape makes that panic,
// it notes so and skips the thing's later steps, so that only this thing goes unlearned.
func (r *Run) Attempt(about string, learn func()) {
	if r.StopIfCancelled(); slices.Contains(r.Faults, about) {
		return
	}
	defer func() {
		if cause := recover(); cause == (cancelled{}) {
			panic(cause)
		} else if cause != nil {
			r.Faults = append(r.Faults, about)
			r.Notes = append(r.Notes, fmt.Sprintf("Learning %s failed, which is a fault in rea: %v", about, cause))
		}
	}()
	learn()
}

// Retry is an early choice whose runner-up may do better.
type Retry struct {
	Key      string      // names the choice in any run on the same recording
	Gap      weight.Bits // how much more the runner-up costs
	Ordinals []int       // the records whose answers depend on it
}

// Reopen leaves a choice open to the judge. It returns the ranking, with the runner-up first if this run retries it.
func Reopen[T any](r *Run, key string, rk Ranking[T], ordinals func() []int) Ranking[T] {
	switch {
	case len(rk) < 2 || rk[1].Cost > rk[0].Cost+weight.Retry:
	case seq.Some(r.Retried, func(retried Retry) bool { return retried.Key == key }):
		// The judge prefers it, so the former winner is no longer a rival.
		return append(Ranking[T]{rk[1]}, rk[2:]...)
	default:
		r.Retries = append(r.Retries, Retry{key, rk[1].Cost - rk[0].Cost, ordinals()})
	}
	return rk
}

const mostRivals, mostRecords = 3, 8

// Decide records a choice. The decision says what it is about and cites its records; one that cites no support, or has
// a rival, is only assumed. It returns the decision's name if that is open to doubt, and otherwise zero.
func Decide[T any](r *Run, d model.Decision, rk Ranking[T], spell func(T) model.Option) model.DecisionID {
	option := func(c Candidate[T]) model.Option {
		o := spell(c.Rule)
		o.Proposer = cmp.Or(c.Proposer, d.Kind)
		return o
	}
	d.Chosen = option(rk.Best())
	for _, rival := range rk.Rivals() {
		if len(d.Rivals) == mostRivals {
			break
		}
		if o := option(rival); !same(o, d.Chosen) &&
			!seq.Some(d.Rivals, func(other model.Option) bool { return same(o, other) }) {
			d.Rivals = append(d.Rivals, o)
		}
	}
	cite := func(ordinals []int) []int {
		return slices.Clone(seq.Head(slices.Compact(slices.Sorted(slices.Values(ordinals))), mostRecords))
	}
	switch d.Support, d.Against = cite(d.Support), cite(d.Against); {
	case rk.Best().Misses > 0 || len(d.Against) > 0:
		d.Basis, d.Rivals = model.Contradicted, []model.Option{Unknown}
	case len(d.Rivals) > 0 || len(d.Support) == 0:
		d.Basis = model.Assumed
	default:
		d.Basis = model.Observed
	}
	if r.Decisions = append(r.Decisions, &d); d.Basis == model.Observed {
		return 0
	} else if d.Rivals == nil {
		d.Rivals = []model.Option{Unknown}
	}
	return model.DecisionID(len(r.Decisions))
}

// Unknown is the rival that stands for whatever no proposer thought of.
var Unknown = model.Option{Proposer: "unknown", Says: "something else"}

// Resting returns a rule as it stands in a model: marked with its decision, if that is open to doubt.
func Resting(on model.DecisionID, x model.Expr) model.Expr {
	if on == 0 {
		return x
	}
	return model.Decided{Decision: on, Value: x}
}

func same(a, b model.Option) bool {
	a.Proposer, b.Proposer = "", ""
	return reflect.DeepEqual(a, b)
}

// Assume records a choice that no contest made, because the recording says nothing about it.
func Assume(r *Run, d model.Decision, by Ability, chosen model.Option, rivals ...model.Option) model.DecisionID {
	d.Rivals = rivals
	return Decide(r, d, Ranking[model.Option]{{Rule: chosen, Proposer: string(by)}},
		func(o model.Option) model.Option { return o })
}

// State records a choice that a fact has made.
func State(r *Run, d model.Decision, by facts.Fact, says string) {
	d.Basis, d.Line, d.Chosen = model.Stated, by.Line, model.Option{Proposer: string(by.Kind), Says: says}
	r.Decisions = append(r.Decisions, &d)
}

package search

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
)

func TestTheCheapestWinsWhoeverOffersIt(t *testing.T) {
	costs := map[string]weight.Bits{"dear": 20, "cheap": 1, "near": 3}
	for _, order := range [][]string{{"dear", "cheap", "near"}, {"near", "dear", "cheap"}} {
		contest := Contest[int, string]{Kind: "test"}
		for _, name := range order {
			contest.Add(Proposer[int, string]{Name: name, Propose: func(int) []Candidate[string] {
				return Offer(name, costs[name])
			}})
		}
		run := &Run{Context: t.Context()}
		Decide(run, model.Decision{Support: []int{4}}, contest.Rank(run, 0), func(name string) model.Option {
			return model.Option{Says: name}
		})
		if d := run.Decisions[0]; d.Chosen.Proposer != "test/cheap" || len(d.Rivals) != 1 ||
			d.Rivals[0].Says != "near" || d.Basis != model.Assumed {
			t.Errorf("added as %v: got %+v", order, d)
		}
	}
}

func TestADecisionRestsOnItsEvidence(t *testing.T) {
	for want, d := range map[model.Basis]model.Decision{
		model.Observed: {Support: []int{1}}, model.Assumed: {},
		model.Contradicted: {Support: []int{1}, Against: []int{2}},
	} {
		run := &Run{}
		Decide(run, d, Offer("only", 0), func(name string) model.Option { return model.Option{Says: name} })
		if got := run.Decisions[0].Basis; got != want {
			t.Errorf("%+v is %s, want %s", d, got, want)
		}
	}
}

func TestAFaultCostsOnlyTheThingBeingLearned(t *testing.T) {
	run := &Run{Context: t.Context()}
	var done []string
	err := run.Do(func() {
		run.Attempt("one", func() { panic("unforeseen") })
		for _, about := range []string{"one", "two"} {
			run.Attempt(about, func() { done = append(done, about) })
		}
	})
	if err != nil || !slices.Equal(done, []string{"two"}) || !slices.Equal(run.Faults, []string{"one"}) ||
		len(run.Notes) != 1 {
		t.Errorf("did %v, with %+v and the error %v", done, run, err)
	}
}

func TestCancellingEndsARunWithinAStep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	run, steps := &Run{Context: ctx}, 0
	err := run.Do(func() {
		run.Attempt("one", func() {
			for range 10 {
				new(Contest[int, int]).Rank(run, 0)
				steps++
				cancel()
			}
		})
	})
	if !errors.Is(err, context.Canceled) || steps != 1 || run.Faults != nil {
		t.Errorf("got %v after %d steps, and the faults %v", err, steps, run.Faults)
	}
}

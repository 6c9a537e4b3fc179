// Package learn searches for the cheapest model that reproduces a recording.
//
// Each stage is a package below this one, which takes the results of earlier stages and returns its own. The judge then
// replays the recording, and has the last word. docs/architecture.md has the map.
package learn

import (
	"cmp"
	"context"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/absence"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/assembly"
	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/formulas"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/reads"
	"github.com/rea-env/rea/envbuild/internal/learn/refusals"
	"github.com/rea-env/rea/envbuild/internal/learn/review"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/envbuild/internal/learn/writes"
	"github.com/rea-env/rea/envbuild/internal/manifest"
)

// Learn derives a model from the records that the manifest cites. Equal input gives an equal model.
func Learn(ctx context.Context, m *manifest.Manifest, records []capture.Record) (*interp.Program, error) {
	return Steered(ctx, m, records, &facts.Steering{})
}

// Steered is Learn under what a user has said.
func Steered(ctx context.Context, m *manifest.Manifest, records []capture.Record,
	told *facts.Steering) (*interp.Program, error) {
	run := search.Run{Context: ctx, Told: told}
	first, err := try(run, m, records)
	if err != nil {
		return nil, err
	}
	// Each pass takes as long as the first, so all the retries go into one, and those that helped into one more.
	best := first
	run.Retried = first.verdict.WorthRetrying(first.run.Retries)
	for tries := 0; tries < 2 && len(run.Retried) > 0 && retry.On(); tries++ {
		next, err := try(run, m, records)
		if err != nil {
			return nil, err
		}
		if next.verdict.Beats(best.verdict) {
			best = next
		}
		helped := next.verdict.Helped(run.Retried, first.verdict)
		if len(helped) == len(run.Retried) {
			break
		}
		run.Retried = helped
	}
	return interp.New(best.verdict.Amended(best.run).Model(best.run)), nil
}

var retry = search.NewAbility("retry",
	"when the replay fails, the runner-up of an early choice that the failing calls depend on is tried")

// pass is one run of all the stages, judged.
type pass struct {
	run     *search.Run
	verdict *review.Verdict
}

func try(run search.Run, m *manifest.Manifest, records []capture.Record) (p *pass, err error) {
	p = &pass{run: &run}
	cancelled := run.Do(func() {
		p.verdict, err = review.Replay(&run, review.KeepEffects(&run, draft(&run, m, records)), records)
	})
	return p, cmp.Or(cancelled, err)
}

// draft runs the stages.
func draft(run *search.Run, m *manifest.Manifest, records []capture.Record) *assembly.Draft {
	found := shapes.Find(run, calls.Read(run, m, records))
	before := *run
	past := history.Learn(run, schema.Learn(run, found, nil))
	selected := lists.Select(run, past)
	if len(selected.Unexplained) > 0 {
		*run = before // the lists need columns of their own, so the schema is decided again
		past = history.Learn(run, schema.Learn(run, found, selected.Unexplained))
		selected = lists.Select(run, past)
	}
	computed := formulas.Learn(run, past)
	shown := answers.Learn(run, computed, lists.Order(run, selected, computed.History))
	seen := absence.Learn(run, shown)
	read, written := reads.Learn(run, seen), writes.Learn(run, shown)
	return assembly.New(run, seen, read, written,
		refusals.Learn(run, seen, slices.Concat(read.Operations, written.Operations)))
}

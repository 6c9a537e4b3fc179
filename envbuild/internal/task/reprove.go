package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Reprove makes new verifiers for stored tasks, from what their reference calls do in another model of the same
// capture. The replica may have no model, and then none holds.
// With a checker, a task must also hold in the application.
func Reprove(
	ctx context.Context, r *replica.Replica, server *serve.Environment, stateID string, stored []*Stored, live *Checker,
) (tasks []*Task, dropped []Dropped, _ error) {
	var a *app
	if r.Model != nil {
		a = study(ctx, r, server, stateID, true)
	}
	for _, s := range stored {
		var t *Task
		err := cmp.Or(ctx.Err(), s.problem)
		if err == nil && a == nil {
			err = errors.New("the bundle now serves no state to grade")
		} else if err == nil {
			t, err = a.reprove(s)
		}
		if err != nil {
			dropped = append(dropped, Dropped{s.Kind, s.Name, err.Error()})
		} else {
			t.Name, t.Kind, t.Split, t.Targets = s.Name, s.Kind, seq.Either(s.Split == Test, Test, Train), s.Targets
			t.steps, tasks = s.steps, append(tasks, t)
		}
	}
	if live == nil || tasks == nil || ctx.Err() != nil {
		return tasks, dropped, ctx.Err()
	}
	tasks, differing, err := live.check(a, tasks, stored)
	return tasks, append(dropped, differing...), err
}

func (a *app) reprove(s *Stored) (*Task, error) {
	if len(s.Setup) == 0 {
		a.enter(a.origin)
	} else if a.name != s.Start {
		if err := a.stage(s.Start, s.Setup, ""); err != nil {
			return nil, err
		}
	}
	calls, err := a.relink(s, false)
	if err != nil {
		return nil, err
	}
	done, err := a.run(a.start, calls...)
	if err != nil {
		return nil, fmt.Errorf("its reference fails at %w", err)
	}
	d, reply := &draft{prompt: s.Prompt, calls: calls, computed: s.Evidence != ""}, s.Trials[0].Reply
	for _, trial := range s.Trials {
		if trial.Name == other && trial.Reply == reply {
			d.wrong = trial.Calls
		} else if trial.Name == other {
			d.rival = trial.Reply
		}
	}
	if reply != "" {
		d.answer = answerLike(reply, d.rival, done)
	}
	// A verifier expects whatever the reference does, so no trial would show that this is no longer what was asked.
	// For a user's own task, the reference is the only word on that.
	if s.Kind != Custom {
		if err := cmp.Or(a.checkWrites(done), a.checkAnswer(s, d.answer, done)); err != nil {
			return nil, err
		}
	}
	return a.prove(d)
}

// answerLike restores an answer from its text. It was a number if the proof's wrong one is made from that number, or if
// the reads show it as one.
func answerLike(reply, wrong string, done *outcome) *answer {
	n, _ := jsontree.Parse([]byte(reply))
	x, shown := &answer{Is: n}, false
	jsontree.NewArray(done.bodies...).Walk(func(_ string, v *jsontree.Value) { shown = shown || jsontree.Equal(v, n) })
	if n.Kind() == jsontree.Number && (shown || nearlyRight(x) == wrong) {
		return x
	}
	return &answer{Is: jsontree.NewString(reply)}
}

func (a *app) checkWrites(done *outcome) error {
	w := a.start
	for i, call := range done.calls {
		tool := slices.IndexFunc(a.replica.Manifest.Tools, func(t *manifest.Tool) bool { return t.Name == call.Tool })
		out, err := a.run(w, call)
		if err != nil {
			return err
		}
		if !a.replica.Reads(a.replica.Manifest.Tools[tool]) && len(a.footprint(a.model.Diff(w, out.world))) == 0 {
			return fmt.Errorf("call %d of its reference no longer changes anything", i)
		}
		w = out.world
	}
	return nil
}

// checkAnswer confirms a derived answer: one that is worked out by its reads being answered as before, a count that has
// no record of those by counting again, and any other by finding it in what was read.
func (a *app) checkAnswer(s *Stored, x *answer, done *outcome) error {
	if x == nil || s.Evidence == done.evidence() {
		return nil
	} else if s.Evidence != "" {
		return errors.New("the reads that its answer was worked out from are now answered otherwise")
	}
	if noun, counts := strings.CutPrefix(derivedName.ReplaceAllString(s.Name, ""), "count-"); counts {
		sizes := a.recount(s.Prompt, strings.ReplaceAll(noun, "-", " "))
		if n, _ := x.Is.Int(); len(sizes) == 0 {
			return errors.New("the state no longer shows what it counts")
		} else if !slices.Contains(sizes, int(n)) {
			return fmt.Errorf("what it counts is now %d, not %s", sizes[0], x.Is)
		}
		return nil
	}
	shown := false
	jsontree.NewArray(done.bodies...).Walk(func(_ string, v *jsontree.Value) { shown = shown || alike(v, x.Is) })
	if !shown {
		return errors.New("the reads of its reference no longer show its answer")
	}
	return nil
}

// recount words the facts of each kind again, and counts by those that make up the longest part of a prompt.
// The noun is the prompt's own, since the kind may have been renamed.
func (a *app) recount(prompt, noun string) (sizes []int) {
	longest := 0
	for _, k := range a.kinds {
		var said []fact
		for _, e := range k.all {
			for _, f := range e.facts() {
				same := func(o fact) bool { return o.text == f.text }
				if strings.Contains(prompt, f.text) && !slices.ContainsFunc(said, same) {
					said = append(said, f)
				}
			}
		}
		for i, first := range said {
			for j, second := range said {
				facts := seq.Either(i == j, []fact{first}, []fact{first, second})
				text := qualified("the", noun, facts...).text
				if len(text) >= longest && strings.Contains(prompt, text) {
					if len(text) > longest {
						longest, sizes = len(text), nil
					}
					sizes = append(sizes, len(k.matching(facts...)))
				}
			}
		}
	}
	return sizes
}

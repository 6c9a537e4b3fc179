// Package review puts a draft to the judge, and amends it by what the replay shows.
//
// What the rules do not reproduce is kept as observed: what one recorded write did, for the same write again, and a
// recorded answer, while its data is unchanged. What they never get right is declined.
package review

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/assembly"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/seq"
)

// Verdict is a draft's replay.
type Verdict struct {
	*judge.Report
	draft *assembly.Draft
	// faults holds the calls that the rules get wrong even in the world that the application had.
	faults       map[*schema.Call]*judge.Miss
	observations map[*schema.Call]*model.Observation
	// confirmed holds the steps of the faithful calls, by tool and arguments.
	confirmed map[string][]judge.Step
	keys      map[*model.Observation]string // the same for each observation
	program   *interp.Program
	wrong     map[*schema.Call]*judge.Miss // every wrong answer of the replay
}

// Replay judges a draft on its own recording.
func Replay(run *search.Run, d *assembly.Draft, records []capture.Record) (*Verdict, error) {
	v := &Verdict{
		draft: d, program: withoutDoubt(d.Model(run)), faults: map[*schema.Call]*judge.Miss{},
		observations: map[*schema.Call]*model.Observation{}, confirmed: map[string][]judge.Step{},
		keys: map[*model.Observation]string{}, wrong: map[*schema.Call]*judge.Miss{},
	}
	r, err := replica.New(d.Recording.Manifest, records, v.program)
	if err != nil {
		return nil, err
	}
	learnedFrom := map[int]*schema.Call{}
	for _, c := range d.Calls {
		learnedFrom[c.Ordinal()] = c
	}
	bench := sync.OnceValue(func() *judge.Bench { return judge.NewBench(r, records) })
	v.Report, err = judge.Replay(run.Context, r, records,
		judge.Options{Restarts: v.program.Restarts, Watch: func(step judge.Step) {
			switch c := learnedFrom[step.Record.Ordinal]; {
			case c == nil || d.Withheld[c.Endpoint].Reason != "" || run.Told.Departs[c.Ordinal()] && step.Miss != nil:
			// that is for the edit's author to hear of, and not to be mended
			case step.Reply.Reason == interp.EditFailed:
			case step.Miss == nil:
				v.confirmed[callKey(step.Call)] = append(v.confirmed[callKey(step.Call)], step)
			default:
				v.wrong[c] = step.Miss
				if miss := bench().Try(d.World(c.Before()), c.Record).Miss; miss != nil {
					v.faults[c], v.observations[c] = miss, v.observe(step)
				}
			}
		}})
	return v, err
}

// withoutDoubt prepares a model to give its best guesses, which is what the judge has to see.
func withoutDoubt(m *model.Model) *interp.Program {
	m.Decisions = nil
	return interp.New(m)
}

func callKey(call *manifest.Call) string {
	return call.Tool.Name + " " + string(interp.Arguments(call).Canonical())
}

// Amended returns the draft with its observed answers, and without what the rules never get right.
func (v *Verdict) Amended(run *search.Run) *assembly.Draft {
	d := v.draft.Clone()
	for _, steps := range v.confirmed {
		for _, step := range steps {
			d.Reproduced = append(d.Reproduced, interp.Fingerprint(step.Before, step.Call, step.Reply.Answer))
		}
	}
	d.Reproduced = slices.Compact(slices.Sorted(slices.Values(d.Reproduced)))
	for _, op := range seq.Keep(d.Operations, d.Serves) {
		if keepAnswers.On() {
			op.Observed = v.observedBy(op)
		}
		if op.Writes {
			v.vetWrite(d, op.Endpoint)
		} else {
			v.vetRead(d, op)
		}
		v.doubtMisses(run, op)
	}
	return d
}

// vetWrite withholds a write that the model would refuse, or decline, every time that the application made it.
func (v *Verdict) vetWrite(d *assembly.Draft, ep *schema.Endpoint) {
	if !seq.Every(ep.OK, func(c *schema.Call) bool {
		return v.faults[c] != nil && v.faults[c].Difference.At == "status"
	}) {
		return
	}
	if d.Withheld[ep] = (assembly.Withholding{Reason: "contradicted",
		By: ep.OK[0]}); v.faults[ep.OK[0]].Reason == "incomplete-entities" {
		d.Withheld[ep] = assembly.Withholding{Reason: "incomplete-entities"}
	}
}

// vetRead withholds a read that is never right. Otherwise it declines the calls, and the arguments,
// that are never right.
func (v *Verdict) vetRead(d *assembly.Draft, op *answers.Operation) {
	wrong := func(c *schema.Call) bool { return v.faults[c] != nil && !v.incidental(op, v.observations[c]) }
	right, missed := seq.Drop(op.Calls, wrong), seq.Keep(op.Calls, wrong)
	if len(right) == 0 {
		d.Withheld[op.Endpoint] = assembly.Withholding{
			Reason: seq.Either(op.View == "list", "list-differs", "fields-differ"),
		}
		op.Unreliable = []string{""}
		return
	}
	for _, c := range missed {
		op.Unexplained = append(op.Unexplained, memberAt(v.faults[c].Difference.At))
	}
	proven := schema.Pointers(right)
	for _, pointer := range slices.Sorted(maps.Keys(op.Accepts)) {
		within := func(other string) bool { return data.Within(other, pointer) }
		if !seq.Some(proven, within) && seq.Some(missed, func(c *schema.Call) bool {
			return c.Args.At(pointer) != nil &&
				seq.Every(c.Leaves, func(a data.Leaf) bool {
					return within(a.Pointer) || slices.Contains(proven, a.Pointer)
				})
		}) {
			op.Unreliable, op.Unexplained = append(op.Unreliable, pointer), append(op.Unexplained,
				interp.ArgumentName(pointer))
			delete(op.Says, pointer)
		}
	}
	for _, same := range seq.GroupBy(op.Calls, func(c *schema.Call) string { return c.Args.String() }) {
		if seq.Every(same, wrong) && same[0].Epoch == 0 {
			op.Misses = append(op.Misses, same[0].Args)
		}
	}
}

// memberAt returns the name of the member at a place where two answers part, or "" if the place is no member.
func memberAt(place string) string {
	tokens := seq.Drop(strings.Split(place, "/")[1:], func(token string) bool {
		return strings.Trim(token, "0123456789") == ""
	})
	return seq.Last(tokens)
}

// incidental reports whether an answer is wrong only in values that change by themselves, or that lie beside a list's
// rows and are new in most answers. Those are no reason to give up on the data.
func (v *Verdict) incidental(op *answers.Operation, o *model.Observation) bool {
	differsAt := func(c *schema.Call, pointer string) bool {
		other := v.observations[c]
		return other != nil && seq.Some(other.Body, func(edit model.Edit) bool { return edit.At == pointer })
	}
	return o != nil && !o.WithRows && seq.Every(o.Body, func(edit model.Edit) bool {
		noisy := seq.Some(op.Subject.Columns,
			func(col *schema.Column) bool { return col.Noisy && col.Label() == data.LastToken(edit.At) })
		beside := op.View == "list" && op.Endpoint.Lists[0].Place != nil && !lexicon.Total.In(edit.At) &&
			memberAt(edit.At) == data.LastToken(edit.At) &&
			!seq.Some(op.Endpoint.Lists, func(li *schema.List) bool { return data.Within(edit.At, li.Pointer()) })
		return noisy || beside && 2*seq.Count(op.Calls,
			func(c *schema.Call) bool { return differsAt(c, edit.At) }) > len(op.Calls)
	})
}

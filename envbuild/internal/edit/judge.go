package edit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// level is how well one record is answered.
type level int

const (
	wrong level = iota
	declined
	asObserved
	byRules
)

// outcome is a model with its replay.
type outcome struct {
	program *interp.Program
	levels  map[int]level // by ordinal
	notes   map[int]string
}

func (s *session) judge(p *interp.Program) (*outcome, error) {
	r, err := replica.New(s.manifest, s.records, p)
	if err != nil {
		return nil, err
	}
	o, failure := &outcome{p, map[int]level{}, map[int]string{}}, error(nil)
	_, err = judge.Replay(s.ctx, r, s.records, judge.Options{Restarts: p.Restarts, Watch: func(step judge.Step) {
		n, miss := step.Record.Ordinal, step.Miss
		request := fmt.Sprintf("record %d, %s", n,
			display.Cut(step.Record.Method+" "+step.Record.Path+step.Record.Query, 120))
		switch {
		case step.Reply.Reason == interp.EditFailed && failure == nil:
			failure = &Worse{Where: step.Reply.Message, Records: []string{request}, Fails: true}
		case miss == nil && step.Reply.Source == interp.FromState && !step.Reply.AsObserved:
			o.levels[n] = byRules
		case miss == nil:
			o.levels[n], o.notes[n] = asObserved, request+": the rules no longer give its answer"+patched(p, n)
		case miss.Source == string(interp.Refused):
			o.levels[n], o.notes[n] = declined, request+": refused, since "+display.Cut(miss.Message, 160)
		default:
			o.levels[n] = map[judge.Verdict]level{judge.Wrong: wrong, judge.Declined: declined}[miss.Verdict]
			o.notes[n] = fmt.Sprintf("%s: at %s the application gave %s, and the copy gives %s", request,
				miss.Difference.At,
				miss.Difference.Want, miss.Difference.Got)
		}
	}})
	return o, cmp.Or(err, failure)
}

// patched says what the model has to keep of a record as observed, if it is a part of its answer.
func patched(p *interp.Program, ordinal int) string {
	for _, op := range slices.Concat(slices.Collect(maps.Values(p.Operations))...) {
		if o := seq.First(op.Observed, func(o *model.Observation) bool { return o.Ordinal == ordinal }); o != nil &&
			len(o.Body) > 0 {
			return fmt.Sprintf(", which has %s at %q", display.Cut(cmp.Or(model.CaseOf(o.Body[0].Is), "nothing"), 80),
				o.Body[0].At)
		}
	}
	return ""
}

func (o *outcome) count(atLeast level) int {
	return seq.Count(slices.Collect(maps.Values(o.levels)), func(l level) bool { return l >= atLeast })
}

// worseThan reports whether fewer records are answered by rules, or at all, or more are answered wrongly.
func (o *outcome) worseThan(before *outcome) bool {
	return seq.Some([]level{declined, asObserved, byRules}, func(l level) bool { return o.count(l) < before.count(l) })
}

// lostSince returns the ordinals of the records that are answered less well than before.
func (o *outcome) lostSince(before *outcome) []int {
	return seq.Keep(slices.Sorted(maps.Keys(o.levels)), func(n int) bool { return o.levels[n] < before.levels[n] })
}

func (o *outcome) reproduced() map[int]bool {
	ordinals := map[int]bool{}
	for n, l := range o.levels {
		ordinals[n] = l == byRules
	}
	return ordinals
}

// Worse is an edit that the recording speaks against, or whose code fails on a recorded call.
type Worse struct {
	Where   string // the file and line, and what is wrong there
	Records []string
	Fails   bool // its code does
}

func (w *Worse) Error() string { return w.Where }

// blame finds, by halving, the first edit with which a record that is lost gets lost.
func (s *session) blame(edits []*edit, before, after *outcome) error {
	lost := after.lostSince(before)
	culprit := sort.Search(len(edits)-1, func(i int) bool {
		o, err := s.try(edits[:i+1], nil)
		return err == nil && o.levels[lost[0]] < before.levels[lost[0]]
	})
	return cmp.Or[error](s.ctx.Err(), &Worse{
		Where: fmt.Sprintf("%s:%d: this %s makes the copy differ from its recording, in %s", s.file.Name,
			edits[culprit].Line,
			edits[culprit].Kind, display.Count(len(lost), "call")),
		Records: seq.Map(seq.Head(lost, 10), func(n int) string { return after.notes[n] }),
	})
}

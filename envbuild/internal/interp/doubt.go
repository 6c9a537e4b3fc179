package interp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Doubt is a decision under whose rival a call would get another answer.
type Doubt struct {
	Decision model.DecisionID
	Rival    int      // an index into the decision's rivals
	At       []string // JSON pointers into the body; "" is the whole answer
	Stored   bool     // it may come from what an earlier write stored
}

// rivalWorld is the state as it would be now if a rival had been true since the first write that it would have changed.
// Every later call is run in it too, which is how what a doubted write stored stays doubted.
type rivalWorld struct {
	rivals []rival // several only once there are too many to keep apart; calls run under the first
	world  *World
}

// Run answers one call and returns the next world, which is w itself unless the call changed something.
//
// The call is run again under each rival that differed from a rule on the way,
// and the answer is doubted where they part.
func (p *Program) Run(w *World, call *manifest.Call) (Answer, *World) {
	s := &scales{decisions: p.Decisions, work: p.work}
	answer, next := p.answer(w, call, s)
	if s.work < 0 && call.Abandoned() {
		return cancelled(), w
	}
	if answer.Source != FromState || len(s.wavered)+len(s.caveats)+len(w.rivals) == 0 {
		return answer, next
	}
	t := &trial{Program: p, call: call, answer: answer, before: w, after: next, work: p.work}
	t.confirmed = s.observed || p.confirmed[Fingerprint(w, call, answer)]
	for _, caveat := range seq.Drop(s.caveats, func(*model.Caveat) bool { return t.confirmed }) {
		if t.doubt(rival{decision: caveat.Decision}, placesOf(caveat.At, answer.Body), false); caveat.Declines {
			message := p.Decision(caveat.Decision).Reason(0)
			return Answer{Source: Refused, Reason: "unrecorded-request", Message: message, Doubts: t.doubts}, w
		}
	}
	for _, held := range w.rivals {
		t.rivals = append(t.rivals, rivalWorld{held.rivals, t.under(held.rivals, held.world, true)})
	}
	for _, r := range s.wavered {
		if !seq.Some(w.rivals, func(held rivalWorld) bool { return held.rivals[0] == r }) {
			t.keep(r, t.under([]rival{r}, w, false))
		}
	}
	if t.work < 0 && call.Abandoned() {
		return cancelled(), w
	}
	slices.SortStableFunc(t.doubts, func(a, b Doubt) int { return cmp.Compare(a.Decision, b.Decision) })
	if answer.Doubts, answer.Leaves = t.doubts, seq.Unique(t.leaves); next == w {
		return answer, w
	}
	with := *next
	with.rivals = t.rivals
	return answer, &with
}

// trial is one answered call, on its way past the rivals.
type trial struct {
	*Program
	call          *manifest.Call
	answer        Answer
	before, after *World
	confirmed     bool  // the recording has this very call and answer
	work          int64 // what all the rivals together may still spend

	doubts []Doubt
	rivals []rivalWorld
	leaves []model.DecisionID
}

// under runs the call as the first of some rivals has it, notes where the answer parts from ours,
// and returns the next world.
func (t *trial) under(rivals []rival, w *World, stored bool) *World {
	s := &scales{decisions: t.Decisions, as: rivals[0], work: t.work}
	answer, next := t.Program.answer(w, t.call, s)
	t.work = s.work
	for _, r := range rivals {
		// A recorded answer rules out "something else", but not a rule that gave it too.
		if !t.confirmed || s.option(r).Runs() {
			t.doubt(r, partings(t.answer, answer), stored)
		}
	}
	if t.after == t.before {
		return w
	}
	inStep := *next
	inStep.writes, inStep.rivals = t.after.writes, nil
	return &inStep
}

func (t *trial) doubt(r rival, at []string, stored bool) {
	if len(at) == 0 {
		return
	}
	if i := slices.IndexFunc(t.doubts, func(d Doubt) bool { return d.Decision == r.decision }); i >= 0 {
		t.doubts[i].At = seq.Head(seq.Unique(slices.Concat(t.doubts[i].At, at)), limits.DoubtPointers)
	} else {
		t.doubts = append(t.doubts, Doubt{r.decision, r.option, at, stored})
	}
}

// keep holds on to the world that a rival leaves, if that is another than ours.
func (t *trial) keep(r rival, w *World) {
	if t.after == t.before {
		return
	}
	switch rows := t.rowsThatDiffer(t.after, w); {
	case rows == nil:
		return
	case len(t.rivals) < limits.RivalWorlds:
		t.rivals = append(t.rivals, rivalWorld{[]rival{r}, w})
	default:
		last := &t.rivals[len(t.rivals)-1]
		last.rivals, last.world = seq.Unique(append(slices.Clip(last.rivals), r)), last.world.Put(rows...)
	}
	t.leaves = append(t.leaves, r.decision)
}

// rowsThatDiffer returns what [World.Put] needs to turn one world into another.
func (p *Program) rowsThatDiffer(from, to *World) (rows []*Row) {
	for _, table := range p.Tables {
		for _, n := range touched(from.store(table.Name), to.store(table.Name)) {
			switch was, is := from.Row(table.Name, n), to.Row(table.Name, n); {
			case was == is || was != nil && is != nil && was.holdsSame(is):
			case is == nil:
				rows = append(rows, &Row{Table: table.Name, N: n})
			default:
				rows = append(rows, is)
			}
		}
	}
	return rows
}

// partings returns where two answers differ.
func partings(ours, theirs Answer) (at []string) {
	if theirs.Source != FromState || ours.Status != theirs.Status {
		return []string{""}
	}
	var visit func(pointer string, a, b *jsontree.Value)
	visit = func(pointer string, a, b *jsontree.Value) {
		switch {
		case len(at) == limits.DoubtPointers || jsontree.Equal(a, b):
		case a.Kind() == jsontree.Object && b.Kind() == jsontree.Object:
			ours, theirs := a.Edit(), b.Edit()
			for _, name := range seq.Unique(slices.Concat(a.Names(), b.Names())) {
				visit(pointer+"/"+jsontree.Token(name), ours.Get(name), theirs.Get(name))
			}
		case a.Kind() == jsontree.Array && b.Kind() == jsontree.Array && a.Len() == b.Len():
			for i, item := range a.Items() {
				visit(pointer+"/"+strconv.Itoa(i), item, b.Index(i))
			}
		default:
			at = append(at, pointer)
		}
	}
	if visit("", ours.Body, theirs.Body); at == nil && !slices.Equal(ours.Headers, theirs.Headers) {
		return []string{""}
	}
	return at
}

// placesOf returns the places in a body that some patterns name. The last step of one may be a member that is missing.
func placesOf(patterns []string, body *jsontree.Value) (at []string) {
	if patterns == nil {
		return []string{""}
	}
	var visit func(pointer, rest string, v *jsontree.Value)
	visit = func(pointer, rest string, v *jsontree.Value) {
		step, rest := firstStep(rest)
		switch {
		case len(at) == limits.DoubtPointers:
		case step == "":
			at = append(at, pointer)
		case step == "/*":
			for i, item := range v.Items() {
				visit(pointer+"/"+strconv.Itoa(i), rest, item)
			}
		case v.Kind() == jsontree.Object:
			visit(pointer+step, rest, v.At(step))
		}
	}
	for _, pattern := range patterns {
		visit("", pattern, body)
	}
	return at
}

func firstStep(pointer string) (step, rest string) {
	for i := 1; i < len(pointer); i++ {
		if pointer[i] == '/' {
			return pointer[:i], pointer[i:]
		}
	}
	return pointer, ""
}

// Fingerprint identifies a call with its answer. A refusal or a write's answer tells little of the data that it met, so
// those count only after the same number of writes.
func Fingerprint(w *World, call *manifest.Call, answer Answer) string {
	writes := w.writes * seq.OneIf(!slices.Contains([]string{"item", "list", "document", "missing"}, answer.View))
	if call.ID != nil && answer.Body.Kind() == jsontree.Object {
		answer.Body = answer.Body.With("id", nil)
	}
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, call.Tool.Name, call.Document, string(Arguments(call).Canonical()), answer.Status,
		answer.Body, writes)
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

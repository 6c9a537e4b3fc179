package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Trial is one way to go about a task, and the score that its verifier gives.
type Trial struct {
	Name  string `json:"name"`
	Score int    `json:"score"`
	Calls []Call `json:"calls"`
	Reply string `json:"reply,omitempty"`
}

// The trials.
const (
	reference = "reference"    // scores 1
	detour    = "detour"       // 1: the reference, after changes that were undone
	idle      = "idle"         // 0
	other     = "other-entity" // 0: the same change on another entity, or another's answer
	stray     = "stray-change" // 0: the reference and one more change
	reordered = "reordered"    // 1: the reference's writes, the last first
	hedge     = "hedge"        // 0: the reference, with a reply that also says something else
	// 1: the reference, in which each update also sends the members that it leaves as they are
	form = "whole-form"
)

// prove builds a draft's verifier and tries it. The error says why the draft is no task.
func (a *app) prove(d *draft) (*Task, error) {
	done, err := a.run(a.start, d.calls...)
	if err != nil {
		return nil, err
	}
	t := &Task{Prompt: d.prompt, Start: a.name, Setup: a.calls, goal: a.goalOf(done, d), setup: a.setup, book: a.book}
	if t.Level = level(len(d.calls)); d.computed {
		t.Evidence = done.evidence()
	}
	var reply string
	if d.answer != nil {
		reply = d.answer.Is.Text()
	}
	try := func(name string, score int, out *outcome, reply string) {
		if err != nil || out == nil {
			return
		}
		if met := a.meets(t.goal, out.changes, reply); met != (score == 1) {
			err = fmt.Errorf("the trial %q does not score %d", name, score)
		}
		t.Trials = append(t.Trials, Trial{name, score, append([]Call{}, out.calls...), reply})
	}
	try(reference, 1, done, reply)
	try(idle, 0, &outcome{}, "")
	if d.answer != nil {
		wrong := cmp.Or(d.rival, nearlyRight(d.answer))
		try(other, 0, done, wrong)
		try(hedge, 0, done, reply+" or "+wrong)
	} else if t.goal.Doable {
		try(hedge, 0, done, grade.Impossible)
	}
	if instead, failed := a.run(a.start, d.wrong...); t.goal.Changes() == 0 && failed == nil &&
		len(instead.writes) > 0 {
		try(other, 0, instead, reply)
	} else if err == nil && t.goal.Changes() > 0 {
		mistaken := a.mistake(d, done)
		if mistaken == nil {
			return nil, fmt.Errorf("the trial %q cannot be made: no other entity or value takes the same calls", other)
		}
		try(other, 0, mistaken, reply)
		if d.answer != nil {
			try(idle, 0, &outcome{}, reply)
		}
	}
	strays := a.strays(done)
	if len(strays) == 0 && len(done.writes) == 0 && len(a.writes) > 0 {
		return nil, fmt.Errorf("the trial %q cannot be made", stray)
	}
	for _, out := range strays {
		try(stray, 0, out, reply)
	}
	try(detour, 1, a.afterDetour(d, done), reply)
	if d.derived { // a task that is already in use is not dropped for what its application makes of these
		try(reordered, 1, a.backwards(d, done), reply)
		try(form, 1, a.byWholeForms(d, done), reply)
	}
	if a.loaded != nil && err == nil {
		if out, failed := a.run(a.loaded, d.calls...); failed != nil ||
			!a.meets(t.goal, a.model.Diff(a.loaded, out.world), reply) {
			err = errors.New("its reference does not score 1 once its starting state has been loaded")
		}
	}
	return t, err
}

// level grades a task by the calls of its reference: 1, 2, 3 or 4, 5 to 7, and 8 or more.
func level(calls int) int {
	return 1 + seq.Count([]int{2, 3, 5, 8}, func(least int) bool { return calls >= least })
}

// evidence is a digest of all that some calls were answered, by which a later model is known to show the same.
func (o *outcome) evidence() string {
	sum := sha256.Sum256(jsontree.NewArray(o.bodies...).Canonical())
	return hex.EncodeToString(sum[:8])
}

func nearlyRight(x *answer) string {
	if n, _ := x.Is.Float(); x.Is.Kind() == jsontree.Number {
		return fmt.Sprintf("%.0f", 2*max(n, -n)+1)
	}
	return "not " + x.Is.Text()
}

// backwards runs a reference's writes in reverse. It returns nil unless there are several, which work that way.
func (a *app) backwards(d *draft, done *outcome) *outcome {
	writes := seq.Map(done.writes, func(i int) Call { return d.calls[i] })
	if slices.Reverse(writes); len(writes) < 2 ||
		seq.Some(writes, func(c Call) bool { return strings.Contains(c.Arguments.String(), resultMember) }) {
		return nil
	}
	out, _ := a.run(a.start, writes...)
	return out
}

// byWholeForms runs the reference as a front end would send it: each update of a starting entity also has the other
// members that its tool was recorded with, as they are, and null where they are unset. It returns nil if there are
// none, or if the application refuses them.
func (a *app) byWholeForms(d *draft, done *outcome) *outcome {
	calls, w, fuller := slices.Clone(d.calls), a.start, false
	for _, i := range done.writes {
		step, err := a.run(w, done.calls[i])
		if err != nil {
			return nil
		}
		for _, c := range a.model.Diff(w, step.world) {
			for _, r := range a.recipes {
				if r.Tool != calls[i].Tool || r.effect != updates || r.kind != a.kindOf(c.Type) || c.Before == nil {
					continue
				}
				e := &entity{kind: r.kind, fields: c.Before, in: a.initial}
				for _, s := range r.having(payload) {
					if v := s.current(e); calls[i].Arguments.Get(s.steps...) == nil &&
						(v != nil || empty(e.get(s.root()))) {
						calls[i].Arguments, fuller = s.put(calls[i].Arguments, cmp.Or(v, jsontree.NewNull())), true
					}
				}
			}
		}
		w = step.world
	}
	out, err := a.run(a.start, calls...)
	if !fuller || err != nil || out.unsure {
		return nil
	}
	return out
}

// footprint names the entities that changed in a way that counts, with the fields that did.
func (a *app) footprint(changes []interp.Change) map[[2]string][]string {
	marks := map[[2]string][]string{}
	for _, c := range changes {
		if moved := a.kindOf(c.Type).moved(c.Before, c.After); len(moved) > 0 {
			marks[[2]string{c.Type, c.ID}] = moved
		}
	}
	return marks
}

// mistake makes the reference's change on another entity.
// A creation has none, so it goes elsewhere or gets another value.
func (a *app) mistake(d *draft, done *outcome) (fallback *outcome) {
	if out, err := a.run(a.start, d.wrong...); err == nil && len(a.footprint(out.changes)) > 0 {
		return out
	}
	right := a.footprint(done.changes)
	for _, i := range slices.Backward(done.writes) {
		before, _ := a.run(a.start, seq.Map(done.writes[:slices.Index(done.writes, i)],
			func(n int) Call { return done.calls[n] })...)
		for _, l := range leavesOf(done.calls[i].Arguments) {
			for _, v := range a.lookalikes(l) {
				calls := slices.Clone(done.calls)
				calls[i].Arguments = l.put(calls[i].Arguments, v)
				out, err := a.run(cmp.Or(before, done).world, calls[i:]...)
				if err != nil || len(out.changes) == 0 {
					continue
				}
				if out.calls = calls; len(done.writes) > 1 && a.storesOtherwise(done, out) {
					return out
				}
				for mark := range a.footprint(out.changes) {
					if right[mark] == nil && slices.ContainsFunc(out.changes,
						func(c interp.Change) bool { return c.Before != nil && mark == [2]string{c.Type, c.ID} }) {
						return out
					}
				}
				if fallback == nil && a.storesOtherwise(done, out) {
					fallback = out
				}
			}
		}
	}
	return fallback
}

// storesOtherwise reports whether two runs differ in a link or a value that callers set.
func (a *app) storesOtherwise(done, out *outcome) bool {
	return slices.ContainsFunc(a.model.Diff(done.world, out.world), func(c interp.Change) bool {
		k := a.kindOf(c.Type)
		return slices.ContainsFunc(k.moved(c.Before, c.After),
			func(field string) bool { return k.settable[field] || k.links[field] != nil || k.noun == "" })
	})
}

// lookalikes returns what other entities have where one has the leaf's value, and then a value that is slightly off.
func (a *app) lookalikes(l leaf) (values []*jsontree.Value) {
	v := l.sample()
	for _, k := range a.kinds {
		for _, field := range k.Fields {
			if v.IsScalar() && k.identifies(field) && len(a.initial.holding(k, field, v.Text())) > 0 {
				for _, e := range seq.Thin(k.all, 8) {
					if other := e.get(field); other.IsScalar() && !alike(other, v) && !holds(values, other) {
						values = append(values, other)
					}
				}
			}
		}
	}
	if n, whole := v.Int(); whole {
		return append(values, jsontree.NewInt(n+1))
	} else if v.Kind() == jsontree.Number {
		return append(values, jsontree.NewInt(1))
	} else if v.Kind() == jsontree.Bool {
		return append(values, jsontree.NewBool(!v.IsTrue()))
	} else if v.Kind() == jsontree.String {
		return append(values, jsontree.NewString(v.Text()+"x"))
	}
	return values
}

// strays adds one change to the reference: on another entity and, where there is a way, on one that it changed.
func (a *app) strays(done *outcome) (found []*outcome) {
	right := a.footprint(done.changes)
	var near []Call
	for _, c := range done.changes[:min(len(done.changes), 3)] {
		k := a.kindOf(c.Type)
		e := &entity{kind: k, id: a.idAfter(c), fields: c.After, in: a.initial}
		counts := func(field string) bool { // a new entity has fields that are free
			return seq.Either(isNew(c), k.chosen(field, c.After.Get(field), nil),
				!slices.Contains(right[[2]string{c.Type, c.ID}], field))
		}
		for _, ed := range a.allEditors {
			if ed.kind == k && ed.slot != nil && c.After != nil && len(near) == 0 && counts(ed.slot.root()) {
				if d, _, ok := a.anyEdit(done.world, ed, e); ok {
					near = append(near, d.call)
				}
			}
		}
	}
	harms := func(c interp.Change) bool {
		k := a.kindOf(c.Type)
		made := seq.Some(done.changes, func(o interp.Change) bool {
			return isNew(o) && o.Type == c.Type && o.ID == c.ID
		})
		return seq.Some(k.moved(c.Before, c.After), func(field string) bool {
			return !made || c.After == nil || k.chosen(field, c.Before.Get(field), nil) // a new entity has free fields
		})
	}
	for _, calls := range [][]Call{shuffled(a, a.writes), near} {
		for _, call := range calls {
			if out, err := a.run(done.world, call); err == nil && seq.Some(a.model.Diff(done.world, out.world), harms) {
				out.calls, found = append(slices.Clip(done.calls), call), append(found, out)
				break
			}
		}
	}
	return found
}

// afterDetour runs the reference later on the clock, with ids used up. It returns nil if there is no detour to take,
// or if the reference names an id that it expects to be generated.
func (a *app) afterDetour(d *draft, done *outcome) *outcome {
	var calls []Call
	for _, k := range a.kinds {
		if slices.ContainsFunc(done.changes, func(c interp.Change) bool { return c.Type == k.CollectionTemplate }) {
			calls = append(calls, a.detours[k]...)
		}
	}
	for _, k := range a.kinds {
		if len(calls) == 0 {
			calls = a.detours[k]
		}
	}
	before, err := a.run(a.start, calls...)
	if err != nil || len(calls) == 0 || len(a.footprint(before.changes)) > 0 {
		return nil
	}
	for _, c := range done.changes {
		if c.Before == nil && slices.ContainsFunc(d.calls[done.writes[0]+1:], func(call Call) bool {
			return containsWords(call.Arguments.String(), c.ID) &&
				!strings.Contains(call.Arguments.String(), resultMember)
		}) {
			return nil
		}
	}
	out, err := a.run(before.world, d.calls...)
	if err != nil {
		return nil
	}
	out.calls = slices.Concat(before.calls, out.calls)
	return out
}

// rehearse collects writes that work in the starting state, and for each kind a detour:
// some calls that undo themselves.
func (a *app) rehearse() {
	undone := func(k *kind, calls ...Call) {
		if out, err := a.run(a.start, calls...); err == nil && len(a.footprint(out.changes)) == 0 &&
			len(a.detours[k]) < 4 {
			a.detours[k] = append(a.detours[k], calls...)
		}
	}
	for _, same := range seq.GroupBy(seq.Drop(a.recipes, func(r *recipe) bool { return r.effect == reads }),
		func(r *recipe) string { return r.Tool }) {
		r := pick(a, same)
		a.writes = append(a.writes, r.Call)
		if r.effect != creates || len(a.detours[r.kind]) > 0 {
			continue
		}
		if c, ok := a.create(a.start, r, placement{}); ok {
			a.writes = append(a.writes, c.call)
			for _, ed := range a.allEditors {
				if ed.kind != r.kind || ed.effect != deletes || len(a.detours[r.kind]) > 0 {
					continue
				} else if call, ok := ed.aimedAt(c.made); ok {
					undone(r.kind, c.call, call)
				}
			}
		}
	}
	for _, same := range seq.GroupBy(a.allEditors, func(ed editor) string {
		return fmt.Sprint(ed.Tool, cmp.Or(ed.slot, &slot{}).steps)
	}) {
		ed := pick(a, same)
		e := pick(a, ed.kind.all)
		if d, _, ok := a.anyEdit(a.start, ed, e); ok {
			if a.writes = append(a.writes, d.call); ed.slot != nil {
				undone(ed.kind, d.call, Call{Tool: d.call.Tool,
					Arguments: ed.slot.put(d.call.Arguments, ed.slot.current(e))})
			}
		}
	}
	a.writes = slices.DeleteFunc(a.writes, func(call Call) bool {
		out, err := a.run(a.start, call)
		return err != nil || len(a.footprint(out.changes)) == 0
	})
}

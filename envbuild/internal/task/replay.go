package task

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
)

// records returns those of the recorded calls, in the order that they were made.
func (a *app) records() (all []capture.Record) {
	for _, tool := range a.replica.Manifest.Tools {
		for _, exchange := range a.replica.Exchanges(tool) {
			all = append(all, *exchange.Record)
		}
	}
	slices.SortFunc(all, func(x, y capture.Record) int {
		return cmp.Or(cmp.Compare(x.Recording, y.Recording), x.Started.Compare(y.Started),
			cmp.Compare(x.Ordinal, y.Ordinal))
	})
	return all
}

// replay makes recipes of the first recorded calls of each tool, which the judge spells with the model's own ids.
// It returns the changes that no rule explains.
func (a *app) replay() (opaque []interp.Change) {
	const perTool = 8
	made, snapshots := map[string]int{}, map[*interp.World]*snapshot{a.start: a.initial}
	entitiesOf := func(w *interp.World) *snapshot {
		if snapshots[w] == nil {
			snapshots = map[*interp.World]*snapshot{w: a.snapshotOf(w)}
		}
		return snapshots[w]
	}
	watch := func(step judge.Step) {
		if step.Call == nil || step.Reply.Source != interp.FromState || step.Reply.Status >= 400 {
			return
		}
		changes, tool := a.model.Diff(step.Before, step.After), step.Call.Tool
		if step.Reply.AsObserved || a.model.Edits != nil {
			opaque = append(opaque, changes...)
		}
		if a.tools[tool.Name] == nil || made[tool.Name] == perTool || len(changes) == 0 && !a.replica.Reads(tool) {
			return
		}
		made[tool.Name]++
		call, was := Call{Tool: tool.Name, Arguments: a.server.Arguments(step.Call)}, entitiesOf(step.Before)
		if len(changes) == 0 {
			a.recipes = append(a.recipes, a.traceRead(call, was)...)
		} else if r := a.traceWrite(call, changes, was, entitiesOf(step.After)); r != nil {
			a.recipes = append(a.recipes, r)
			r.noteSettable()
		}
	}
	// It fails only when it is cancelled, which the callers check.
	_, _ = judge.Replay(a.ctx, a.replica, a.records(), judge.Options{Restarts: a.model.Restarts, Watch: watch})
	return opaque
}

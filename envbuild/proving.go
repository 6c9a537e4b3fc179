package envbuild

import (
	"context"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/fault"
)

// provenTasks is the outcome of proving a bundle's tasks.
type provenTasks struct {
	kept    []*task.Task
	dropped []task.Dropped
}

// addTasks puts the proven tasks into a bundle. It returns nil if none were asked for.
func (o Output) addTasks(ctx context.Context, b *bundle.Bundle, e *Environment) (*provenTasks, error) {
	if o.Tasks == (Tasks{}) && o.storedTasks == nil {
		return nil, nil
	}
	o.tell("Proving tasks")
	tasks, dropped, err := o.proveTasks(ctx, e)
	if err != nil {
		return nil, err
	}
	files, err := task.Files(tasks, b.Name)
	if b.Extra = append(b.Extra, files...); len(tasks) > 0 {
		b.Sections = append(b.Sections, task.Section(tasks))
	}
	return &provenTasks{tasks, dropped}, err
}

func (o Output) proveTasks(ctx context.Context, e *Environment) ([]*task.Task, []task.Dropped, error) {
	state := e.description.State
	switch {
	case o.storedTasks != nil:
		return task.Reprove(ctx, e.replica, e.served, state.EvidenceID, o.storedTasks, o.checker)
	case e.replica.Model == nil:
		return nil, nil, fault.New(fault.UnsupportedTarget,
			"a task is graded on the state, and this recording gives none: "+state.Message,
			"Build without tasks to get a replay bundle, or record again with response bodies.")
	}
	rewording := new(task.Rewording)
	if o.Tasks.PromptFile != "" {
		var err error
		if rewording, err = task.ReadRewording(operationBuild, o.Tasks.PromptFile); err != nil {
			return nil, nil, err
		}
	}
	tasks, dropped, err := task.Make(ctx, e.replica, e.served, task.Options{
		Count: o.Tasks.Count, Seed: uint64(o.Tasks.Seed), Own: o.ownTasks, StateID: state.EvidenceID,
	})
	if err == nil {
		err = rewording.Apply(tasks)
	}
	return tasks, dropped, err
}

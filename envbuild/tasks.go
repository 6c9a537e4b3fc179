package envbuild

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Tasks says which tasks for agents a bundle gets. The zero value asks for none.
type Tasks struct {
	Count int    // how many to derive from the learned state
	Seed  int    // another seed derives other tasks
	File  string // the user's own, as prompts with reference calls
	// PromptFile holds better prompts for some of the tasks, in the form of a bundle's tasks.jsonl.
	PromptFile string
}

// TaskReport counts a bundle's tasks, all of which are proven.
type TaskReport struct {
	Requested int `json:"requested"`
	Questions int `json:"questions"`
	Writes    int `json:"writes"`
	Chains    int `json:"chains"`
	Own       int `json:"own"`
	// Impossible counts the writes and chains that cannot be done, Levels the tasks of each level from 1 to 5, and Test
	// those of that split.
	Impossible int           `json:"impossible"`
	Levels     [5]int        `json:"levels"`
	Test       int           `json:"test"`
	Dropped    int           `json:"dropped"` // they failed their proof
	Names      []string      `json:"names"`
	Failures   []TaskFailure `json:"failures,omitempty"`
}

// TaskFailure says why a task was dropped.
type TaskFailure struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// read checks the request and returns the user's own tasks.
func (t Tasks) read(operation string, settings Settings) ([]task.Own, error) {
	refuse := func(name, message, action string) error {
		return fault.Invalid(operation, action, fault.Issue{Path: []any{name}, Reason: "invalid_value", Message: message})
	}
	switch {
	case t.Count < 0 || t.Count > limits.Tasks:
		return nil, refuse("tasks", fmt.Sprintf("the number of tasks, %d, is out of range", t.Count),
			fmt.Sprintf("Ask for 1 to %d tasks.", limits.Tasks))
	case t.Seed != 0 && t.Count == 0:
		return nil, refuse("seed", "a seed chooses among derived tasks, and none are asked for",
			"Add --tasks N (or the tool's tasks argument), or leave out the seed.")
	case t.PromptFile != "" && t.Count == 0 && t.File == "":
		return nil, refuse("prompt_file", "there are no tasks to reword",
			"Add the --tasks and --seed of the build that wrote tasks.jsonl.")
	case t != Tasks{} && settings.ReplayOnly:
		return nil, refuse("tasks", "a task is graded on the state, and replay has none",
			"Leave out --replay-only, or the tasks.")
	case t.File == "":
		return nil, nil
	}
	return task.ReadOwn(operation, t.File)
}

// addTasks puts the proven tasks into a bundle. The report is nil if none were asked for.
func (o Output) addTasks(ctx context.Context, b *bundle.Bundle, e *Environment) (*TaskReport, []capture.Warning, error) {
	if o.Tasks == (Tasks{}) && o.storedTasks == nil {
		return nil, nil, nil
	}
	o.tell("Proving tasks")
	tasks, dropped, err := o.proveTasks(ctx, e)
	if err != nil {
		return nil, nil, err
	}
	r := &TaskReport{Requested: o.Tasks.Count, Dropped: len(dropped), Names: []string{}}
	counts := map[string]*int{task.Question: &r.Questions, task.Write: &r.Writes, task.Chain: &r.Chains,
		task.Custom: &r.Own}
	files, err := task.Files(tasks, b.Name)
	if err != nil {
		return nil, nil, err
	}
	b.Extra = append(b.Extra, files...)
	for _, t := range tasks {
		r.Names, r.Impossible, r.Test = append(r.Names, t.Name), r.Impossible+seq.OneIf(t.Impossible()), r.Test+seq.OneIf(t.Split == task.Test)
		*counts[t.Kind]++
		r.Levels[t.Level-1]++
	}
	if len(tasks) > 0 {
		b.Sections = append(b.Sections, task.Section(tasks))
	}
	var warnings []capture.Warning
	for _, d := range dropped {
		if r.Failures = append(r.Failures, TaskFailure{d.Name, d.Reason}); o.storedTasks != nil {
			message := fmt.Sprintf("The task %s no longer holds, and is left out: %s.", d.Name, d.Reason)
			warnings = append(warnings, capture.Warning{Code: "task-dropped", Message: message})
		} else if d.Kind == task.Custom {
			warnings = append(warnings, capture.Warning{Code: "task-dropped",
				Message: fmt.Sprintf("Your task %s is left out: %s.", d.Name, d.Reason)})
		}
	}
	if derived := len(tasks) - r.Own; derived < r.Requested {
		warnings = append(warnings, capture.Warning{Code: "few-tasks", Message: fmt.Sprintf(
			"The recording gives %d of the %d tasks asked for. Record more lists and writes, on an instance with more data.", derived, r.Requested)})
	}
	return r, warnings, nil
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

// answersIn returns the file of answers in a bundle's directory or, if the user put it there, beside its model.
func answersIn(found bundle.Environment) string {
	for _, folder := range []string{filepath.Dir(found.Manifest), found.Root} {
		if _, err := os.Stat(filepath.Join(folder, task.AnswersFile)); err == nil && folder != "" {
			return filepath.Join(folder, task.AnswersFile)
		}
	}
	return ""
}

// answers returns what reads the tasks' answers when they are first needed, or nil if there are none.
func (o Options) answers() (func() (*grade.Key, error), error) {
	if o.AnswersFile == "" {
		return nil, nil
	} else if _, err := os.Stat(o.AnswersFile); err != nil {
		return nil, invalidArgument(operationServe, "answers", fmt.Sprintf("%q cannot be read", o.AnswersFile),
			"Give the answers.json of the bundle.")
	}
	return func() (*grade.Key, error) { return task.ReadKey(o.AnswersFile) }, nil
}

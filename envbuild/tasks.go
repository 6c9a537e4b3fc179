package envbuild

import (
	"fmt"

	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/limits"
)

// Tasks says which tasks for agents a bundle gets. The zero value asks for none.
type Tasks struct {
	Count int    // how many to derive from the learned state
	Seed  int    // another seed derives other tasks
	File  string // the user's own, as prompts with reference calls
	// PromptFile holds better prompts for some of the tasks, in the form of a bundle's tasks.jsonl.
	PromptFile string
}

// read checks the request and returns the user's own tasks.
func (t Tasks) read(operation string, settings Settings) ([]task.Own, error) {
	switch {
	case t.Count < 0 || t.Count > limits.Tasks:
		return nil, invalidArgument(operation, "tasks",
			fmt.Sprintf("the number of tasks, %d, is out of range", t.Count),
			fmt.Sprintf("Ask for 1 to %d tasks.", limits.Tasks))
	case t.Seed != 0 && t.Count == 0:
		return nil, invalidArgument(operation, "seed", "a seed chooses among derived tasks, and none are asked for",
			"Add --tasks N (or the tool's tasks argument), or leave out the seed.")
	case t.PromptFile != "" && t.Count == 0 && t.File == "":
		return nil, invalidArgument(operation, "prompt_file", "there are no tasks to reword",
			"Add the --tasks and --seed of the build that wrote tasks.jsonl.")
	case t != Tasks{} && settings.ReplayOnly:
		return nil, invalidArgument(operation, "tasks", "a task is graded on the state, and replay has none",
			"Leave out --replay-only, or the tasks.")
	case t.File == "":
		return nil, nil
	}
	return task.ReadOwn(operation, t.File)
}

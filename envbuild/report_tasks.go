package envbuild

import (
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/seq"
)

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

// taskReport counts a bundle's tasks, and warns of those that the user will miss.
func taskReport(tasks []*task.Task, dropped []task.Dropped, o Output) (*TaskReport, []capture.Warning) {
	r := &TaskReport{Requested: o.Tasks.Count, Dropped: len(dropped), Names: []string{}}
	counts := map[string]*int{task.Question: &r.Questions, task.Write: &r.Writes, task.Chain: &r.Chains,
		task.Custom: &r.Own}
	for _, t := range tasks {
		r.Names, r.Impossible, r.Test = append(r.Names, t.Name), r.Impossible+seq.OneIf(t.Impossible()), r.Test+
			seq.OneIf(t.Split == task.Test)
		*counts[t.Kind]++
		r.Levels[t.Level-1]++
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
			"The recording gives %d of the %d tasks asked for. Record more lists and writes, "+
				"on an instance with more data.", derived, r.Requested)})
	}
	return r, warnings
}

package views

import (
	"cmp"
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
)

// StepText returns a view of kind [Scenario].
func StepText(parent *capture.Evidence, view View) (*capture.Evidence, error) {
	if parent.Operation != capture.OperationScenario {
		return nil, fault.New(fault.UnsupportedTarget, "the source is not one browser scenario, so it has no steps",
			"Use the capture view to page through its records.")
	}
	view.Collection = "text"
	steps := parent.NormalizedResult.Get("steps")
	if view.StepIndex == nil || steps.Index(*view.StepIndex) == nil {
		return nil, Invalid("step_index", fmt.Sprintf("step_index must be from 0 to %d", steps.Len()-1),
			"Name one of the scenario's steps.")
	}
	if view.Artifact != "dom" && view.Artifact != "accessibility" {
		return nil, Invalid("artifact", "artifact must be dom or accessibility", "Name the text to read.")
	}
	step := steps.Index(*view.StepIndex)
	artifact := step.Get("artifacts", view.Artifact)
	state := cmp.Or(artifact.Get("state").Text(), capture.StateNotRequested)
	if artifact.Get("text") == nil && state != capture.StateCaptured {
		return nil, Invalid("artifact", fmt.Sprintf("the %s of step %d is %s", view.Artifact, *view.StepIndex, state),
			fmt.Sprintf("Capture again with %q in capture.after_each_step or capture.at_end.", view.Artifact))
	}
	text, p, err := Turn(&view, []rune(artifact.Get("text").Text()), 20000)
	if err != nil {
		return nil, err
	}
	return Seal(parent, view, "derived", struct {
		StepID string `json:"step_id"`
		State  string `json:"state"`
		Page
		Text string `json:"text"`
	}{step.Get("step_id").Text(), state, p, string(text)})
}

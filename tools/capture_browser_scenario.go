package tools

import (
	"context"
	"encoding/json"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/scenario"
)

func init() {
	register(about{
		name: capture.OperationScenario, title: "Record an application in a browser", openWorld: true, destroys: true,
		inputSchema: scenarioSchema,
		description: "Runs steps against a live application in Chromium and retains the traffic as capture Evidence, " +
			"without its credentials. Writes really happen, so use a disposable instance. Sign in with fill and " +
			"press, then call the API with request steps, which share the page's cookies; save keeps a new id for " +
			"later steps as {saved:name}. Name passwords in secrets, never as literals. A failed step is no error: " +
			"the summary's failed_step says what the page held, and the steps before it are recorded. " +
			`Pass the evidence_id to the other tools as {"kind": "retained-evidence", "evidence_id": ...}.`,
	}, captureScenario)
}

// scenarioSchema is a scenario's, with the one member that only the tool takes.
func scenarioSchema() json.RawMessage {
	schema := must(jsontree.Parse(scenario.Schema()))
	detail := jsontree.MustParse(`{"type": "string", "enum": ["summary", "complete"],
		"description": "summary (the default) gives counts and what went wrong; ` +
		`complete gives the whole Evidence, which can be megabytes."}`)
	return schema.With("properties", schema.Get("properties").With("detail", detail)).Append(nil)
}

// ScenarioSummary is a browser session's Evidence without its events.
type ScenarioSummary struct {
	CaptureSummary
	StepsCompleted int                   `json:"steps_completed,omitempty" jsonschema_description:"scenario_start counts as one."`
	StepsCancelled int                   `json:"steps_cancelled,omitempty"`
	FailedStep     *capture.ScenarioStep `json:"failed_step,omitempty"`
	FinalURL       string                `json:"final_url,omitempty"`
	Refusals       []Refusal             `json:"refusals,omitempty" jsonschema_description:"The first request steps that were answered with 400 or more, whether or not that was expected."`
}

// Refusal is a request step that the application turned down.
type Refusal struct {
	StepID string `json:"step_id"`
	Status int    `json:"status"`
}

// SummariseScenario says how a browser session went.
func SummariseScenario(e *capture.Evidence) (*ScenarioSummary, error) {
	summary := &ScenarioSummary{CaptureSummary: CaptureSummary{EvidenceID: e.ID, ParentEvidenceID: e.ID,
		Operation: e.Operation}}
	if counted, err := SummariseCapture(e); err == nil {
		summary.CaptureSummary = *counted
	} else if fault.From(err).Code != fault.UnsupportedTarget { // a look at a page need not keep traffic
		return nil, err
	}
	steps := e.NormalizedResult.Get("steps")
	for _, step := range steps.Items() {
		summary.FinalURL = step.Get("after_url").Text()
		switch step.Get("status").Text() {
		case "completed":
			summary.StepsCompleted++
		case "cancelled":
			summary.StepsCancelled++
		default:
			if err := json.Unmarshal(step.With("artifacts", nil).Append(nil), &summary.FailedStep); err != nil {
				return nil, err
			}
		}
	}
	for _, event := range e.NormalizedResult.Get("events", "items").Items() {
		index, _ := event.Get("step_index").Int()
		status, _ := event.Get("status").Int()
		if step := steps.Index(int(index)); status >= 400 && step.Get("action").Text() == "request" &&
			len(summary.Refusals) < limits.ScenarioListed {
			summary.Refusals = append(summary.Refusals, Refusal{step.Get("step_id").Text(), int(status)})
		}
	}
	return summary, nil
}

func captureScenario(ctx context.Context, c call, arguments *jsontree.Value) (out orEvidence[ScenarioSummary],
	err error) {
	detail := arguments.Get("detail")
	if detail != nil && detail.Text() != "summary" && detail.Text() != "complete" {
		return out, fault.Invalid(capture.OperationScenario, "Give summary or complete, or leave it out.",
			fault.Issue{Path: []any{"detail"}, Reason: "invalid_value", Expected: "summary, complete",
				Message: "detail must be one of summary, complete"})
	}
	s, err := scenario.Parse(arguments.With("detail", nil).Append(nil))
	if err != nil {
		return out, err
	}
	e, err := scenario.Capture(ctx, s, c.progress)
	if err != nil {
		return out, err
	}
	c.retained.keep(e)
	if detail.Text() == "complete" {
		out.whole = e
	} else {
		out.summary, err = SummariseScenario(e)
	}
	return out, err
}

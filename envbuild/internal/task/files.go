package task

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/internal/jsontree"
)

//go:embed verifier.py
var verifierSource string

const goalLine = "GOAL: dict[str, Any] = "

// step is one step of an AgentEnv task.
type step struct {
	ID             string   `json:"id"`
	Type           string   `json:"type"`
	EnvID          string   `json:"env_id,omitempty"`
	EnvIDs         []string `json:"env_ids,omitempty"`
	PromptID       string   `json:"prompt_id,omitempty"`
	Prompt         string   `json:"prompt,omitempty"`
	TimeoutSeconds int      `json:"timeout_seconds,omitempty"`
	FileArtifactID string   `json:"file_artifact_id,omitempty"`
	VerifierID     string   `json:"verifier_id,omitempty"`
	Aggregator     string   `json:"score_aggregator,omitempty"`
}

// Files returns a task's part of the bundle of the named environment. None of it is in the image's folder.
func (t *Task) Files(environment string) ([]bundle.File, error) {
	artifact := verifierPrefix + t.Name
	steps, err := jsontree.MarshalFile([]step{
		{ID: "env", Type: "deploy_env", EnvID: environment},
		{ID: "agent", Type: "deploy_agent", EnvIDs: []string{environment}},
		{ID: "ask", Type: "prompt_agent", PromptID: "ask", Prompt: t.Prompt, TimeoutSeconds: 600},
		{ID: "check", Type: "env_outcome_verifier", EnvID: environment, FileArtifactID: artifact, VerifierID: "check", Aggregator: "all_pass"},
	})
	if err != nil {
		return nil, err
	}
	if t.steps != nil {
		steps = t.steps
	}
	proof, err := jsontree.MarshalFile(t)
	if err != nil {
		return nil, err
	}
	goal, err := jsontree.Marshal(t.goal)
	if err != nil {
		return nil, err
	}
	verifier := strings.Replace(verifierSource, goalLine+"{}", goalLine+python(jsontree.MustParse(string(goal)), 0), 1)
	stepsPath, verifierPath, proofPath := Paths(t.Name)
	return []bundle.File{
		{Path: stepsPath, Data: steps}, {Path: verifierPath, Data: []byte(verifier)}, {Path: proofPath, Data: proof},
	}, nil
}

// python spells JSON as a Python literal in ASCII, whose strings no captured text can end. The top two levels get lines.
func python(v *jsontree.Value, depth int) string {
	switch v.Kind() {
	case jsontree.Null:
		return "None"
	case jsontree.Bool:
		return either(v.IsTrue(), "True", "False")
	case jsontree.Number:
		return v.Text()
	case jsontree.String:
		return strconv.QuoteToASCII(v.Text()) // Python reads each of Go's escapes the same way
	}
	parts := make([]string, v.Len())
	for i, item := range v.Items() {
		if parts[i] = python(item, depth+1); v.Kind() == jsontree.Object {
			parts[i] = strconv.QuoteToASCII(v.Names()[i]) + ": " + parts[i]
		}
	}
	inner := strings.Join(parts, ", ")
	if indent := "\n" + strings.Repeat("    ", depth); depth < 2 && len(parts) > 0 {
		inner = indent + "    " + strings.Join(parts, ","+indent+"    ") + "," + indent
	}
	if v.Kind() == jsontree.Array {
		return "[" + inner + "]"
	}
	return "{" + inner + "}"
}

// Section returns the part of a bundle's README that is about its tasks, of which there is at least one.
func Section(tasks []*Task) string {
	return fmt.Sprintf("## Tasks\n\n"+
		"Tasks for an agent: %d, in `tasks/`. They need a model, so `agent-env run .` leaves them out; name one to run it:\n\n"+
		"```sh\nagent-env run . --task %s\n```\n\n"+
		"A task scores 1 when the wanted change is made or the answer is right, and nothing else has changed. Its verifier is in\n"+
		"`artifacts/`, and `proofs/` has its reference calls and the wrong attempts that score 0. Both give the answers away, so\n"+
		"keep them from the agent. The image holds neither.", len(tasks), tasks[0].Name)
}

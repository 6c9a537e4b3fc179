package task

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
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
	ArtifactID     string   `json:"artifact_id,omitempty"`
	PromptID       string   `json:"prompt_id,omitempty"`
	Prompt         string   `json:"prompt,omitempty"`
	TimeoutSeconds int      `json:"timeout_seconds,omitempty"`
	FileArtifactID string   `json:"file_artifact_id,omitempty"`
	VerifierID     string   `json:"verifier_id,omitempty"`
	Aggregator     string   `json:"score_aggregator,omitempty"`
}

// The files of a bundle that are about all of its tasks.
const (
	ListFile    = "tasks.jsonl"
	AnswersFile = "answers.json"
)

// Files returns the tasks' part of the bundle of the named environment. None of it is in the image's folder.
func Files(tasks []*Task, environment string) (files []bundle.File, _ error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	var list []byte
	key := grade.Key{Format: grade.KeyFormat, State: tasks[0].book.stateID, Rules: tasks[0].book.rules,
		Starts: map[string][]Call{}, Tasks: map[string]*grade.Goal{}}
	for _, t := range tasks {
		own, err := t.files(environment)
		if err != nil {
			return nil, err
		}
		files, key.Tasks[t.Name] = append(files, own...), t.goal
		text := jsontree.NewString
		list = append(jsontree.ObjectOf([]string{"name", "prompt", "kind", "level", "split"},
			[]*jsontree.Value{text(t.Name), text(t.Prompt), text(t.Kind), jsontree.NewInt(t.Level),
				text(t.Split)}).Append(list), '\n')
		key.Starts[t.setup.seed] = t.Setup
	}
	delete(key.Starts, "")
	for _, same := range seq.GroupBy(seq.Keep(tasks, func(t *Task) bool { return t.Start != "" }),
		func(t *Task) string { return t.Start }) {
		folder := "artifacts/" + same[0].Start
		files = append(files, bundle.File{Path: folder + "/state.json", Data: same[0].setup.document},
			bundle.File{Path: folder + "/artifact.toml",
				Data: fmt.Appendf(nil, "type = \"environment\"\nenvironment_name = %q\n", environment)})
	}
	answers, err := jsontree.Marshal(key)
	return append(files, bundle.File{Path: ListFile, Data: list},
		bundle.File{Path: AnswersFile, Data: append(answers, '\n')}), err
}

// ReadKey reads a bundle's answers.
func ReadKey(path string) (*grade.Key, error) {
	data, err := textfile.Read(path, limits.EvidenceFile)
	if err != nil {
		return nil, err
	}
	key := new(grade.Key)
	if err := json.Unmarshal(data, key); err != nil || !key.Sound() {
		return nil, fault.New(fault.InvalidRequest, fmt.Sprintf("%q is not a whole %s file", filepath.Base(path),
			grade.KeyFormat),
			"Give the answers.json of a bundle that this release built, "+
				"or run `rea environment-upgrade` on the bundle.")
	}
	return key, nil
}

func (t *Task) files(environment string) ([]bundle.File, error) {
	all := []step{
		{ID: "env", Type: "deploy_env", EnvID: environment},
		{ID: "agent", Type: "deploy_agent", EnvIDs: []string{environment}},
		{ID: "ask", Type: "prompt_agent", PromptID: "ask", Prompt: t.Prompt, TimeoutSeconds: 600},
		{ID: "check", Type: "env_outcome_verifier", EnvID: environment, FileArtifactID: verifierPrefix + t.Name,
			VerifierID: "check", Aggregator: "all_pass"},
	}
	if t.Start != "" {
		all = slices.Insert(all, 1, step{ID: "seed", Type: "load_artifact", EnvID: environment, ArtifactID: t.Start})
	}
	steps, stepsErr := jsontree.MarshalFile(all)
	proof, proofErr := jsontree.MarshalFile(t)
	goal, goalErr := jsontree.From(struct {
		State       string `json:"state"`
		*grade.Goal `json:",inline"`
		grade.Rules `json:",inline"`
	}{t.book.stateID, t.goal, t.book.rules})
	if err := errors.Join(stepsErr, proofErr, goalErr); err != nil {
		return nil, err
	} else if t.steps != nil {
		steps = t.steps
	}
	verifier := strings.Replace(verifierSource, goalLine+"{}", goalLine+python(goal, 0), 1)
	stepsPath, verifierPath, proofPath := Paths(t.Name)
	return []bundle.File{
		{Path: stepsPath, Data: steps}, {Path: verifierPath, Data: []byte(verifier)}, {Path: proofPath, Data: proof},
	}, nil
}

// python spells JSON as a Python literal in ASCII, whose strings no captured text can end.
// The top two levels get lines.
func python(v *jsontree.Value, depth int) string {
	switch v.Kind() {
	case jsontree.Null:
		return "None"
	case jsontree.Bool:
		return seq.Either(v.IsTrue(), "True", "False")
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
		"Tasks for an agent: %d, listed in `tasks.jsonl`. They need a model, so `agent-env run .` leaves them out; "+
		"name one to run it:\n\n```sh\nagent-env run . --task %s\n```\n\n"+
		"Or serve this folder, send `{\"task\": NAME}` to `POST /episodes`, and the agent's reply to `POST "+
		"/episodes/{id}/score`.\nA task scores 1 when the wanted change is made or the answer is right, and nothing "+
		"else has changed.\n\n`answers.json`, `artifacts/` and `proofs/` give the answers away, "+
		"so keep them from the agent. The image holds none of them.",
		len(tasks), tasks[0].Name)
}

package envbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// subject is a capture and a manifest that belong together. Every environment and bundle starts from one.
type subject struct {
	capture, manifestEvidence *capture.Evidence
	records                   []capture.Record
	manifest                  *manifest.Manifest
	rules                     []string // as the manifest's view gave them
	origin                    string
	learner                   func(context.Context, *manifest.Manifest, []capture.Record) (*model.Model, error)
}

func (s *subject) view(kind string) View {
	return View{Kind: kind, TemplateRules: append([]string{}, s.rules...), Origin: s.origin}
}

// projectSubject derives the manifest of a capture.
func projectSubject(parent *capture.Evidence, rules []string, origin string) (*subject, error) {
	s := &subject{capture: parent, rules: rules, origin: origin, learner: learn.Learn}
	var err error
	if s.records, err = parent.Records(); err != nil {
		return nil, err
	}
	built, err := manifest.Build(s.records, manifest.Options{Rules: rules, Origin: origin})
	if err != nil {
		return nil, err
	}
	confidence := "derived"
	if built.TemplatedGroups > 0 {
		confidence = "inferred"
	}
	s.manifestEvidence, err = sealView(parent, s.view(ViewManifest), confidence, built,
		"Path parameters are inferred from the recorded paths, and routes that were not recorded are absent.")
	if err != nil {
		return nil, err
	}
	// Reading the manifest back makes a build predict from exactly what its server will load.
	return s, s.decodeManifest(operationBuild)
}

// pairSubject checks that a stored manifest was projected from a capture.
func pairSubject(operation string, manifestEvidence, parent *capture.Evidence) (*subject, error) {
	result := manifestEvidence.NormalizedResult
	if kind := kindOf(manifestEvidence); kind != ViewManifest {
		return nil, fault.Invalid(operation, "Give the environment-manifest view first, and its capture as --evidence.", fault.Issue{
			Path: []any{"manifest", "normalized_result", "kind"}, Reason: "invalid_value", Expected: ViewManifest,
			Message: fmt.Sprintf("the manifest is %s Evidence, not an %s view", kind, ViewManifest),
		})
	}
	if !parent.IsCapture() {
		return nil, fault.Invalid(operation, "Give the capture that the manifest was projected from.", fault.Issue{
			Path: []any{"evidence", "operation"}, Reason: "invalid_value", Message: fmt.Sprintf("the evidence is %s Evidence, not a capture", kindOf(parent)),
		})
	}
	if want := result.Get("parent_evidence_id").Text(); want != parent.ID {
		return nil, fault.Invalid(operation, "Give the capture that the manifest was projected from, or project a manifest from this one.", fault.Issue{
			Path: []any{"evidence", "evidence_id"}, Reason: "invalid_value", Expected: want,
			Message: fmt.Sprintf("the manifest was projected from the capture %s, but the evidence is %s", want, parent.ID),
		})
	}
	s := &subject{capture: parent, manifestEvidence: manifestEvidence, rules: rulesOf(manifestEvidence), origin: result.Get("view", "origin").Text(), learner: learn.Learn}
	var err error
	if s.records, err = parent.Records(); err != nil {
		return nil, err
	}
	return s, s.decodeManifest(operation)
}

func (s *subject) decodeManifest(operation string) error {
	s.manifest = new(manifest.Manifest)
	err := json.Unmarshal(s.manifestEvidence.NormalizedResult.Append(nil), s.manifest)
	if err == nil {
		err = checkTools(s.manifest.Tools)
	}
	if err != nil {
		return fault.Invalid(operation, "Project the manifest again from its capture.",
			fault.Issue{Path: []any{"manifest", "normalized_result"}, Reason: "invalid_format", Message: "the manifest is malformed: " + err.Error()})
	}
	return nil
}

// checkTools guards against a manifest that another program wrote: anyone can compute an Evidence id.
func checkTools(tools []*manifest.Tool) error {
	if len(tools) == 0 || slices.Contains(tools, nil) {
		return errors.New("its list of tools is empty or has a gap")
	}
	named := map[string]bool{"": true}
	for _, tool := range tools {
		if named[tool.Name] {
			return fmt.Errorf("the tool name %q is empty or repeated", tool.Name)
		}
		named[tool.Name] = true
		previous := -1
		for _, param := range tool.Params {
			if param.Index <= previous || param.Index >= strings.Count(tool.PathTemplate, "/") {
				return fmt.Errorf("the parameters of %q do not fit its path", tool.Name)
			}
			previous = param.Index
		}
	}
	return nil
}

// kindOf names Evidence: a view by its kind, anything else by its operation.
func kindOf(e *capture.Evidence) string {
	if e.Operation == operationView {
		return e.NormalizedResult.Get("kind").Text()
	}
	return e.Operation
}

func rulesOf(view *capture.Evidence) []string {
	var rules []string
	for _, rule := range view.NormalizedResult.Get("view", "template_rules").Items() {
		rules = append(rules, rule.Text())
	}
	return rules
}

// learn derives the model, and the state view that describes it.
func (s *subject) learn(ctx context.Context) (learned *model.Model, view *capture.Evidence, err error) {
	// Replay needs no model, so a recording that trips the learner is still of use.
	defer func() {
		if cause := recover(); cause != nil {
			learned, view = nil, nil
			err = fault.New(fault.ExecutionFailure, fmt.Sprintf("the learner failed: %v", cause), "This is a fault in rea. The capture can still be served by replay.")
		}
	}()
	cited := map[int]bool{}
	for _, citation := range s.manifest.Records {
		cited[citation.Ordinal] = true
	}
	if !slices.ContainsFunc(s.records, func(r capture.Record) bool {
		return cited[r.Ordinal] && r.Response.Recorded && len(r.Response.Bytes) > 0
	}) {
		return nil, nil, fault.New(fault.UnsupportedTarget, "the capture holds no response bodies, so it shows no state",
			"Export the HAR with its content, or set capture.network.response_body in the scenario.")
	}
	if learned, err = s.learner(ctx, s.manifest, s.records); err != nil {
		return nil, nil, err
	}
	entities, documents := statedoc.New(learned, "", "").Contents(learned.Start())
	view, err = sealView(s.capture, s.view(ViewState), "inferred", struct {
		Origin       string             `json:"origin"`
		Name         string             `json:"name"`
		Unknowns     []manifest.Unknown `json:"unknowns"`
		ModelVersion int                `json:"model_version"`
		model.Summary
		Entities  *jsontree.Value `json:"entities"`
		Documents *jsontree.Value `json:"documents"`
	}{s.manifest.Origin, s.manifest.Name, s.manifest.Unknowns, model.Version, learned.Summary, entities, documents},
		"The state is what the recording showed, rewound to its start; the application may hold more.",
		"Types, reads and writes are inferred from the recorded calls, and may differ where the application was not exercised.")
	return learned, view, err
}

// checkState refuses a --state file that is not this pair's state view. The derived view is nil if there is none.
func (s *subject) checkState(ctx context.Context, path string, derived *capture.Evidence) error {
	given, err := capture.ReadEvidence(ctx, path)
	if err != nil {
		return err
	}
	result := given.NormalizedResult
	refuse := func(message string, path ...any) error {
		return fault.Invalid(operationServe, "Leave out --state, since the server derives it; load other data with data/add.",
			fault.Issue{Path: append([]any{"state"}, path...), Reason: "invalid_value", Message: "the state " + message})
	}
	if kind := kindOf(given); kind != ViewState {
		return refuse(fmt.Sprintf("is %s Evidence, not an %s view", kind, ViewState), "normalized_result", "kind")
	}
	if parent := result.Get("parent_evidence_id").Text(); parent != s.capture.ID {
		return refuse(fmt.Sprintf("was extracted from the capture %s, but the evidence is %s", parent, s.capture.ID), "normalized_result", "parent_evidence_id")
	}
	if rules := rulesOf(given); !slices.Equal(rules, s.rules) {
		return refuse(fmt.Sprintf("has the template rules %v, but the manifest has %v", rules, s.rules), "normalized_result", "view", "template_rules")
	}
	for _, list := range []string{"views", "writes"} {
		for i, entry := range result.Get(list).Items() {
			if name := entry.Get("tool").Text(); !slices.ContainsFunc(s.manifest.Tools, func(t *manifest.Tool) bool { return t.Name == name }) {
				return refuse(fmt.Sprintf("names the tool %q, which the manifest lacks", name), "normalized_result", list, i, "tool")
			}
		}
	}
	switch version, _ := result.Get("model_version").Int(); {
	case version > model.Version:
		return refuse(fmt.Sprintf("has model_version %d, and this release of rea has %d", version, model.Version), "normalized_result", "model_version")
	case version == model.Version && derived != nil && given.ID != derived.ID:
		return refuse(fmt.Sprintf("is %s, but this capture gives %s", given.ID, derived.ID), "evidence_id")
	}
	return nil
}

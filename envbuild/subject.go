package envbuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/fault"
)

// subject is a capture and a manifest that belong together. Every environment and bundle starts from one.
type subject struct {
	capture, manifestEvidence *capture.Evidence
	sent                      []capture.Record // as the capture holds them
	records                   []capture.Record // in their plain form
	manifest                  *manifest.Manifest
	rules                     []string // as the manifest's view gave them
	origin                    string
	stored                    *learned   // the model, once it has been read from a bundle or learned
	edits                     *edit.File // that it is to be learned under, if any
	learner                   func(context.Context, *manifest.Manifest, []capture.Record) (*interp.Program, error)
}

func (s *subject) view(kind string) View {
	return View{Kind: kind, TemplateRules: append([]string{}, s.rules...), Origin: s.origin}
}

// projectSubject derives the manifest of a capture.
func projectSubject(parent *capture.Evidence, rules []string, origin string) (*subject, error) {
	s := &subject{capture: parent, rules: rules, origin: origin, learner: learn.Learn}
	var err error
	if s.sent, err = parent.Records(); err != nil {
		return nil, err
	}
	built, err := manifest.Build(s.sent, manifest.Options{Rules: rules, Origin: origin})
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
	if s.sent, err = parent.Records(); err != nil {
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
	s.records = s.manifest.Wire.Unfold(s.sent)
	return nil
}

// asSent returns the manifest that the records give with no protocol unfolded.
func (s *subject) asSent() (*manifest.Manifest, error) {
	return manifest.Build(s.sent, manifest.Options{Rules: s.rules, Origin: s.manifest.Origin, AsSent: true})
}

// former returns a replay of the manifest's former tools, or nil if it has none.
func (s *subject) former() (r *replica.Replica) {
	if m, err := s.asSent(); err == nil {
		r, _ = replica.New(m, s.sent, nil)
	}
	return r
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

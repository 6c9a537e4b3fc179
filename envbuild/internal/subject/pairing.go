package subject

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/views"
	"github.com/rea-env/rea/internal/fault"
)

// Project derives the manifest of a capture.
func Project(operation string, parent *capture.Evidence, rules []string, origin string) (*Subject, error) {
	s, err := begin(parent, rules, origin)
	if err != nil {
		return nil, err
	}
	built, err := manifest.Build(s.Sent, manifest.Options{Rules: rules, Origin: origin})
	if err != nil {
		return nil, err
	}
	confidence := "derived"
	if built.TemplatedGroups > 0 {
		confidence = "inferred"
	}
	s.ManifestEvidence, err = views.Seal(parent, s.View(views.Manifest), confidence, built,
		"Path parameters are inferred from the recorded paths, and routes that were not recorded are absent.")
	if err != nil {
		return nil, err
	}
	// Reading the manifest back makes a build predict from exactly what its server will load.
	return s, s.decodeManifest(operation)
}

// Pair checks that a stored manifest was projected from a capture.
func Pair(operation string, manifestEvidence, parent *capture.Evidence) (*Subject, error) {
	result := manifestEvidence.NormalizedResult
	if kind := views.KindOf(manifestEvidence); kind != views.Manifest {
		return nil, fault.Invalid(operation, "Give the environment-manifest view first, and its capture as --evidence.",
			fault.Issue{
				Path: []any{"manifest", "normalized_result", "kind"}, Reason: "invalid_value", Expected: views.Manifest,
				Message: fmt.Sprintf("the manifest is %s Evidence, not an %s view", kind, views.Manifest),
			})
	}
	if !parent.IsCapture() {
		return nil, fault.Invalid(operation, "Give the capture that the manifest was projected from.", fault.Issue{
			Path: []any{"evidence", "operation"}, Reason: "invalid_value",
			Message: fmt.Sprintf("the evidence is %s Evidence, not a capture", views.KindOf(parent)),
		})
	}
	if want := result.Get("parent_evidence_id").Text(); want != parent.ID {
		return nil, fault.Invalid(operation,
			"Give the capture that the manifest was projected from, or project a manifest from this one.", fault.Issue{
				Path: []any{"evidence", "evidence_id"}, Reason: "invalid_value", Expected: want,
				Message: fmt.Sprintf("the manifest was projected from the capture %s, but the evidence is %s",
					want, parent.ID),
			})
	}
	s, err := begin(parent, views.RulesOf(manifestEvidence), result.Get("view", "origin").Text())
	if err != nil {
		return nil, err
	}
	s.ManifestEvidence = manifestEvidence
	return s, s.decodeManifest(operation)
}

func (s *Subject) decodeManifest(operation string) error {
	s.Manifest = new(manifest.Manifest)
	err := json.Unmarshal(s.ManifestEvidence.NormalizedResult.Append(nil), s.Manifest)
	if err == nil {
		err = checkTools(s.Manifest.Tools)
	}
	if err != nil {
		return fault.Invalid(operation, "Project the manifest again from its capture.",
			fault.Issue{Path: []any{"manifest", "normalized_result"}, Reason: "invalid_format",
				Message: "the manifest is malformed: " + err.Error()})
	}
	s.Records = s.Manifest.Wire.Unfold(s.Sent)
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

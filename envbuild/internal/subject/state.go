package subject

import (
	"context"
	"fmt"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/envbuild/internal/views"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func (s *Subject) stateView(p *interp.Program) (*capture.Evidence, error) {
	entities, documents := statedoc.New(p, "", "").Contents(p.Start())
	return s.Seal(views.State, struct {
		Origin       string             `json:"origin"`
		Name         string             `json:"name"`
		Unknowns     []manifest.Unknown `json:"unknowns"`
		ModelVersion int                `json:"model_version"`
		model.Summary
		Entities  *jsontree.Value `json:"entities"`
		Documents *jsontree.Value `json:"documents"`
	}{s.Manifest.Origin, s.Manifest.Name, s.Manifest.Unknowns, model.Version, p.Summary, entities, documents},
		"The state is what the recording showed, rewound to its start; the application may hold more.",
		"Types, reads and writes are inferred from the recorded calls, "+
			"and may differ where the application was not exercised.")
}

// CheckState refuses a --state file that is not the subject's state view.
func (s *Subject) CheckState(ctx context.Context, operation, path string) error {
	given, err := capture.ReadEvidence(ctx, path)
	if err != nil {
		return err
	}
	result := given.NormalizedResult
	refuse := func(message string, path ...any) error {
		return fault.Invalid(operation,
			"Leave out --state, since the server derives it; load other data with data/add.",
			fault.Issue{Path: append([]any{"state"}, path...), Reason: "invalid_value",
				Message: "the state " + message})
	}
	if kind := views.KindOf(given); kind != views.State {
		return refuse(fmt.Sprintf("is %s Evidence, not an %s view", kind, views.State), "normalized_result", "kind")
	}
	if parent := result.Get("parent_evidence_id").Text(); parent != s.Capture.ID {
		return refuse(fmt.Sprintf("was extracted from the capture %s, but the evidence is %s", parent, s.Capture.ID),
			"normalized_result", "parent_evidence_id")
	}
	if rules := views.RulesOf(given); !slices.Equal(rules, s.Rules) {
		return refuse(fmt.Sprintf("has the template rules %v, but the manifest has %v", rules, s.Rules),
			"normalized_result", "view", "template_rules")
	}
	for _, list := range []string{"views", "writes"} {
		for i, entry := range result.Get(list).Items() {
			if name := entry.Get("tool").Text(); !slices.ContainsFunc(s.Manifest.Tools, func(t *manifest.Tool) bool {
				return t.Name == name
			}) {
				return refuse(fmt.Sprintf("names the tool %q, which the manifest lacks", name), "normalized_result",
					list, i, "tool")
			}
		}
	}
	switch version, _ := result.Get("model_version").Int(); {
	case version > model.Version:
		return refuse(fmt.Sprintf("has model_version %d, and this release of rea has %d", version, model.Version),
			"normalized_result", "model_version")
	case version == model.Version && s.Learned != nil && given.ID != s.Learned.StateID:
		return refuse(fmt.Sprintf("is %s, but this capture gives %s", given.ID, s.Learned.StateID), "evidence_id")
	}
	return nil
}

package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// learned is a model as a bundle stores it, and as its server will load it.
type learned struct {
	*model.File
	program *interp.Program
	data    []byte            // the file; nil once it has been read from one
	view    *capture.Evidence // the state view; likewise
	edits   *EditsReport      // likewise
}

// learn derives the model, and the state view that describes it.
func (s *subject) learn(ctx context.Context) (l *learned, err error) {
	// Replay needs no model, so a recording that trips the learner is still of use.
	defer func() {
		if cause := recover(); cause != nil {
			l, err = nil, learnerFault(cause)
		}
	}()
	cited := map[int]bool{}
	for _, citation := range s.manifest.Records {
		cited[citation.Ordinal] = true
	}
	if !slices.ContainsFunc(s.records, func(r capture.Record) bool {
		return cited[r.Ordinal] && r.Response.Recorded && len(r.Response.Bytes) > 0
	}) {
		return nil, fault.New(fault.UnsupportedTarget, "the capture holds no response bodies, so it shows no state",
			"Export the HAR with its content, or set capture.network.response_body in the scenario.")
	}
	var p *interp.Program
	var edits *EditsReport
	if s.edits == nil {
		p, err = s.learner(ctx, s.manifest, s.records)
	} else {
		p, edits, err = edit.Learn(ctx, s.manifest, s.records, *s.edits)
	}
	if err != nil {
		return nil, err
	}
	s.describeTools(p.Model)
	view, err := s.stateView(p)
	if err != nil {
		return nil, err
	}
	// Going through the file makes a build predict from exactly what its server will load.
	data, err := (&model.File{CaptureID: s.capture.ID, ManifestID: s.manifestEvidence.ID, StateID: view.ID, Model: p.Model}).Encode()
	if err == nil {
		l, err = decodeModel(data)
	}
	if err != nil {
		return nil, learnerFault(err)
	}
	l.data, l.view, l.edits = data, view, edits
	return l, nil
}

func learnerFault(cause any) error {
	return fault.New(fault.ExecutionFailure, fmt.Sprintf("the learner failed: %v", cause),
		"This is a fault in rea. The capture can still be served by replay.")
}

func (s *subject) stateView(p *interp.Program) (*capture.Evidence, error) {
	entities, documents := statedoc.New(p, "", "").Contents(p.Start())
	return sealView(s.capture, s.view(ViewState), "inferred", struct {
		Origin       string             `json:"origin"`
		Name         string             `json:"name"`
		Unknowns     []manifest.Unknown `json:"unknowns"`
		ModelVersion int                `json:"model_version"`
		model.Summary
		Entities  *jsontree.Value `json:"entities"`
		Documents *jsontree.Value `json:"documents"`
	}{s.manifest.Origin, s.manifest.Name, s.manifest.Unknowns, model.Version, p.Summary, entities, documents},
		"The state is what the recording showed, rewound to its start; the application may hold more.",
		"Types, reads and writes are inferred from the recorded calls, and may differ where the application was not exercised.")
}

func decodeModel(data []byte) (*learned, error) {
	file, err := model.Decode(data)
	if err == nil {
		err = interp.Check(file.Model)
	}
	if err != nil {
		return nil, err
	}
	return &learned{File: file, program: interp.New(file.Model)}, nil
}

// checkState refuses a --state file that is not this pair's state view. The model is nil if there is none.
func (s *subject) checkState(ctx context.Context, path string, derived *learned) error {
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
	case version == model.Version && derived != nil && given.ID != derived.StateID:
		return refuse(fmt.Sprintf("is %s, but this capture gives %s", given.ID, derived.StateID), "evidence_id")
	}
	return nil
}

// describeTools gives each tool that no edit describes what the application's documentation says of it.
func (s *subject) describeTools(m *model.Model) {
	said := map[int]string{}
	for _, r := range s.records {
		said[r.Ordinal] = r.Description
	}
	descriptions := maps.Collect(maps.All(m.Summary.Descriptions))
	for _, tool := range edit.Manifest(s.manifest, m.Edits).Tools {
		if text := cmp.Or(seq.Map(tool.Ordinals, func(n int) string { return said[n] })...); text != "" && descriptions[tool.Name] == "" {
			descriptions[tool.Name], m.Summary.Descriptions = display.Cut(text, limits.RouteDescription), descriptions
		}
	}
}

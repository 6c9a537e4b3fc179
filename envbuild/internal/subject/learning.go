package subject

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Learn derives the model and the state view that describes it, unless the subject has a model.
func (s *Subject) Learn(ctx context.Context) (err error) {
	if s.Learned != nil {
		return nil
	}
	// Replay needs no model, so a recording that trips the learner is still of use.
	defer func() {
		if cause := recover(); cause != nil {
			err = LearnerFault(cause)
		}
	}()
	cited := map[int]bool{}
	for _, citation := range s.Manifest.Records {
		cited[citation.Ordinal] = true
	}
	if !slices.ContainsFunc(s.Records, func(r capture.Record) bool {
		return cited[r.Ordinal] && r.Response.Recorded && len(r.Response.Bytes) > 0
	}) {
		return fault.New(fault.UnsupportedTarget, "the capture holds no response bodies, so it shows no state",
			"Export the HAR with its content, or set capture.network.response_body in the scenario.")
	}
	var p *interp.Program
	var edits *edit.Report
	if s.Edits == nil {
		p, err = s.Learner(ctx, s.Manifest, s.Records)
	} else {
		p, edits, err = edit.Learn(ctx, s.Manifest, s.Records, *s.Edits)
	}
	if err != nil {
		return err
	}
	s.describeTools(p.Model)
	view, err := s.stateView(p)
	if err != nil {
		return err
	}
	// Going through the file makes a build predict from exactly what its server will load.
	data, err := (&model.File{CaptureID: s.Capture.ID, ManifestID: s.ManifestEvidence.ID, StateID: view.ID,
		Model: p.Model}).Encode()
	if err == nil {
		s.Learned, err = decodeModel(data)
	}
	if err != nil {
		return LearnerFault(err)
	}
	s.Learned.Data, s.Learned.View, s.Learned.Edits = data, view, edits
	return nil
}

// LearnerFault words a panic of the learner, or a model that cannot be stored.
func LearnerFault(cause any) error {
	return fault.New(fault.ExecutionFailure, fmt.Sprintf("the learner failed: %v", cause),
		"This is a fault in rea. The capture can still be served by replay.")
}

// describeTools gives each tool that no edit describes what the application's documentation says of it.
func (s *Subject) describeTools(m *model.Model) {
	said := map[int]string{}
	for _, r := range s.Records {
		said[r.Ordinal] = r.Description
	}
	descriptions := maps.Collect(maps.All(m.Summary.Descriptions))
	for _, tool := range edit.Manifest(s.Manifest, m.Edits).Tools {
		if text := cmp.Or(seq.Map(tool.Ordinals, func(n int) string { return said[n] })...); text != "" &&
			descriptions[tool.Name] == "" {
			descriptions[tool.Name], m.Summary.Descriptions = display.Cut(text, limits.RouteDescription), descriptions
		}
	}
}

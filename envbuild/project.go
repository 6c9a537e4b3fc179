package envbuild

import (
	"context"
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/envbuild/internal/views"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// Project derives a view from capture Evidence. Equal input gives equal Evidence.
func Project(ctx context.Context, parent *capture.Evidence, view View) (*capture.Evidence, error) {
	if err := views.Check(view); err != nil {
		return nil, err
	}
	if !parent.IsCapture() {
		return nil, fault.New(fault.UnsupportedTarget,
			fmt.Sprintf("the source is Evidence of %s, not a capture", parent.Operation),
			"Give the Evidence that inspect-web-network-capture or capture-browser-scenario returned.")
	}
	switch view.Kind {
	case ViewScenario:
		return views.StepText(parent, view)
	case ViewCapture:
		return views.Records(parent, view)
	case ViewModel:
		return ProjectModel(ctx, Capture{Evidence: parent}, view)
	}
	s, err := subject.Project(operationBuild, parent, view.TemplateRules, view.Origin)
	if err != nil {
		return nil, err
	}
	switch view.Kind {
	case ViewManifest:
		return s.ManifestEvidence, nil
	case ViewOpenAPI:
		return openAPIView(ctx, s)
	}
	switch err := s.Learn(ctx); {
	case err != nil:
		return nil, err
	case view.Kind == ViewState:
		return s.Learned.View, nil
	}
	return coverageView(s)
}

func coverageView(s *subject.Subject) (*capture.Evidence, error) {
	summary := &s.Learned.Model.Summary
	limitations := []string{
		"Coverage skips the server's checks on the size of the catalog and of the state; a build makes them.",
	}
	if summary.Timeline == "record-order" {
		limitations = append(limitations, "Some records are untimed, so no write clock can be learned.")
	}
	return s.Seal(ViewCoverage, struct {
		Origin   string             `json:"origin"`
		Name     string             `json:"name"`
		Unknowns []manifest.Unknown `json:"unknowns"`
		*Coverage
	}{s.Manifest.Origin, s.Manifest.Name, s.Manifest.Unknowns, coverageOf(summary)}, limitations...)
}

// openAPIView describes the application port, under the member openapi.
func openAPIView(ctx context.Context, s *subject.Subject) (*capture.Evidence, error) {
	e, err := load(ctx, s, views.Operation, Options{})
	if err != nil {
		return nil, err
	}
	return s.Seal(ViewOpenAPI, jsontree.NewObject(jsontree.M("openapi", e.served.OpenAPI())),
		"It describes the copy, which knows only what the recording shows.")
}

package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/envbuild/internal/views"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// ProjectModel derives a view of kind [ViewModel]. Its source may also be a bundle's directory, whose stored model is
// shown. Anything else is learned from, as a build would.
func ProjectModel(ctx context.Context, source Capture, view View) (*capture.Evidence, error) {
	view.Kind = ViewModel
	if err := views.Check(view); err != nil {
		return nil, err
	}
	if view.Type != "" && view.Tool != "" {
		return nil, views.Invalid("tool", "the model view is narrowed to a type or to a tool, not both",
			"Leave one out.")
	}
	s, err := modelSubject(ctx, source, view)
	if err != nil {
		return nil, err
	}
	stored := s.Learned != nil
	if err := s.Learn(ctx); err != nil {
		return nil, err
	}
	var types, tools []string
	for _, table := range s.Learned.Model.Tables {
		types = append(types, table.Name)
	}
	for _, tool := range edit.Manifest(s.Manifest, s.Learned.Model.Edits).Tools {
		tools = append(tools, tool.Name)
	}
	if err := cmp.Or(checkAmong("type", view.Type, types), checkAmong("tool", view.Tool, tools)); err != nil {
		return nil, err
	}
	text := s.Learned.Model.Print(model.Selection{Table: view.Type, Tool: view.Tool})
	lines, p, err := views.Turn(&view, slices.Collect(strings.Lines(text)), 200)
	if err != nil {
		return nil, err
	}
	view.TemplateRules, view.Origin = append([]string{}, s.Rules...), s.Origin
	return views.Seal(s.Capture, view, "inferred", struct {
		Origin string   `json:"origin"`
		Stored bool     `json:"stored"`
		Types  []string `json:"types"`
		views.Page
		Text string `json:"text"`
	}{s.Manifest.Origin, stored, types, p, strings.Join(lines, "")},
		"The rules are inferred from the recorded calls. Rows are left out, and long values are cut.")
}

func modelSubject(ctx context.Context, source Capture, view View) (_ *subject.Subject, err error) {
	if info, err := os.Stat(source.Path); err == nil && info.IsDir() {
		if view.TemplateRules != nil || view.Origin != "" {
			return nil, views.Invalid(seq.Either(view.Origin != "", "origin", "template_rules"),
				"a bundle's origin and template rules are settled", "Leave them out, or give its evidence.json.")
		}
		found, err := bundle.Locate(source.Path)
		if err != nil {
			return nil, err
		}
		return subject.ReadBundle(ctx, operationServe, found)
	}
	if source.Evidence == nil {
		if source.Evidence, err = capture.Open(ctx, source.Path, capture.HAROptions{}); err != nil {
			return nil, err
		}
	}
	if view.TemplateRules == nil {
		view.TemplateRules = TemplateRules()
	}
	return subject.Project(operationBuild, source.Evidence, view.TemplateRules, view.Origin)
}

// checkAmong refuses a name that is given and is none of the known ones, and offers those that are most like it.
func checkAmong(member, name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	action := "T" + display.Nearest(name, known)[1:] + "."
	if len(known) == 0 {
		action = "Leave it out, since the model has none."
	}
	return views.Invalid(member, fmt.Sprintf("the model has no %s %q", member, display.Cut(name, 80)), action)
}

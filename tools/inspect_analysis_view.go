package tools

import (
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/jsontree"
)

const operationView = "inspect_analysis_view"

func init() {
	register(about{
		name: operationView, title: "Look at a capture", readOnly: true,
		description: "Derives a view of capture Evidence, offline, and retains it. environment-manifest lists the " +
			"routes, and capture pages through the requests. environment-coverage, with all five template_rules, " +
			"gives the coverage that a dry_run of export_environment_bundle reports. model prints the learned tables " +
			"and rules, whole or for one type or tool. The manifest and state views come as summaries unless detail " +
			"is complete.",
	}, inspectView)
}

type inspectViewInput struct {
	Source source        `json:"source" jsonschema_description:"The capture. For the model view, an evidence-file may also be a HAR file or a bundle's directory."`
	View   envbuild.View `json:"view" jsonschema_description:"What to derive from it."`
	Detail string        `json:"detail,omitempty" jsonschema:"enum=summary,enum=complete" jsonschema_description:"summary (the default) shortens the long lists; complete gives the whole view Evidence."`
}

// viewSummary is view Evidence cut down for an agent's context.
type viewSummary struct {
	EvidenceID string          `json:"evidence_id"`
	Operation  string          `json:"operation"`
	Confidence string          `json:"confidence"`
	Result     *jsontree.Value `json:"normalized_result" jsonschema:"type=object"`
}

// InspectView runs inspect_analysis_view once for the CLI, where a path may be relative and nothing is retained.
func InspectView(ctx context.Context, arguments []byte) (*capture.Evidence, error) {
	in, err := inputOf[inspectViewInput](operationView).decode(arguments)
	if err != nil {
		return nil, err
	}
	return (&Server{relativePaths: true}).project(ctx, in)
}

func (s *Server) project(ctx context.Context, in inspectViewInput) (*capture.Evidence, error) {
	if in.View.Kind == envbuild.ViewModel {
		found, err := s.find(in.Source, operationView, "source")
		if err != nil {
			return nil, err
		}
		return envbuild.ProjectModel(ctx, found, in.View)
	}
	parent, err := s.open(ctx, in.Source, operationView, "source")
	if err != nil {
		return nil, err
	}
	return envbuild.Project(ctx, parent, in.View)
}

func inspectView(ctx context.Context, c call, in inspectViewInput) (out orEvidence[viewSummary], err error) {
	view, err := c.project(ctx, in)
	if err != nil {
		return out, err
	}
	c.retained.keep(view)
	if in.Detail == "complete" {
		out.whole = view
	} else {
		out.summary = &viewSummary{view.ID, view.Operation, view.Confidence, shorten(view.NormalizedResult)}
	}
	return out, nil
}

// shorten keeps every member's type: a list that would be long gives way to a count under another name.
func shorten(result *jsontree.Value) *jsontree.Value {
	counted := map[string][]string{
		envbuild.ViewManifest: {"records", "excluded"},
		envbuild.ViewState:    {"entities", "documents"},
	}[result.Get("kind").Text()]
	for _, name := range counted {
		result = result.With(name+"_count", jsontree.NewInt(result.Get(name).Len())).With(name, nil)
	}
	for _, list := range []struct {
		name string
		kept []string
	}{
		{"tools", []string{"name", "method", "path_template", "query_parameter_names", "statuses"}},
		{"views", []string{"tool", "shape", "type", "reason"}},
		{"writes", []string{"tool", "effect", "type", "served", "reason"}},
	} {
		if items := result.Get(list.name); items.Kind() == jsontree.Array {
			short := make([]*jsontree.Value, items.Len())
			for i, item := range items.Items() {
				short[i] = item.Only(list.kept...)
			}
			result = result.With(list.name, jsontree.NewArray(short...))
		}
	}
	for _, name := range []string{"unknowns", "parent_digest", "view_digest"} {
		result = result.With(name, nil)
	}
	return result
}

package tools

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
)

const operationServe = "environment_serve"

func init() {
	register(about{
		name: operationServe, title: "Start, list or stop environments",
		description: "Starts an environment on loopback inside this toolserver, from bundle_directory or from " +
			"manifest with evidence, and returns at once with its id, URLs and tool names. " +
			"Try its tools with environment_call. It runs until it is stopped or the toolserver ends.",
	}, serveEnvironment)
}

type serveInput struct {
	Action          string            `json:"action,omitempty" jsonschema:"enum=start,enum=list,enum=stop" jsonschema_description:"start (the default), list what is running, or stop one."`
	BundleDirectory string            `json:"bundle_directory,omitempty" jsonschema_description:"To start: the absolute path of a bundle, or of a HAR file to serve without building one."`
	Manifest        *source           `json:"manifest,omitempty" jsonschema_description:"To start without a bundle: an environment-manifest view."`
	Evidence        *source           `json:"evidence,omitempty" jsonschema_description:"With manifest: the capture that it was projected from."`
	Settings        envbuild.Settings `json:"settings,omitempty" jsonschema_description:"To start: what to offer, over the bundle's own settings."`
	EditsFile       string            `json:"edits_file,omitempty" jsonschema_description:"The absolute path of a Starlark file of facts and code that correct what is learned."`
	Pages           bool              `json:"pages,omitempty" jsonschema_description:"With a HAR file: serve its front end too."`
	ID              string            `json:"id,omitempty" jsonschema_description:"To stop: the id that starting returned."`
}

type serveOutput struct {
	Environments []environmentInfo `json:"environments" jsonschema_description:"The one that was started or stopped, or all that are running."`
}

func serveEnvironment(ctx context.Context, c call, in serveInput) (serveOutput, error) {
	action := cmp.Or(in.Action, "start")
	pair, none := in.Manifest != nil && in.Evidence != nil, in.Manifest == nil && in.Evidence == nil
	var one environmentInfo
	var err error
	switch {
	case action == "list":
		return serveOutput{c.running.list()}, nil
	case action == "stop" && in.ID != "":
		one, err = c.running.stop(operationServe, in.ID)
	case action == "start" && in.ID == "" && (pair && in.BundleDirectory == "" || none && in.BundleDirectory != ""):
		var e *envbuild.Environment
		if e, err = c.load(ctx, in); err == nil {
			one, err = c.running.start(ctx, e)
		}
	default:
		err = fault.Invalid(operationServe, "Give the members that the action takes.", fault.Issue{
			Path: []any{}, Reason: "invalid_value",
			Message: "start takes either bundle_directory, or manifest with evidence; stop takes id",
		})
	}
	return serveOutput{[]environmentInfo{one}}, err
}

func (s *Server) load(ctx context.Context, in serveInput) (*envbuild.Environment, error) {
	// The environment logs nothing: its listening line would be mistaken for the toolserver's.
	options := envbuild.Options{Settings: in.Settings, EditsFile: in.EditsFile}
	options.Reading.Pages = in.Pages
	if err := absoluteIfGiven(in.EditsFile, operationServe, "edits_file"); err != nil {
		return nil, err
	}
	if in.BundleDirectory != "" {
		if err := requireAbsolute(in.BundleDirectory, operationServe, "bundle_directory"); err != nil {
			return nil, err
		}
		return envbuild.Open(ctx, in.BundleDirectory, options)
	}
	manifest, err := s.open(ctx, *in.Manifest, operationServe, "manifest")
	if err != nil {
		return nil, err
	}
	evidence, err := s.open(ctx, *in.Evidence, operationServe, "evidence")
	if err != nil {
		return nil, err
	}
	return envbuild.OpenPair(ctx, manifest, evidence, options)
}

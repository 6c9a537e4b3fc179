package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

const operationServe = "environment_serve"

// Environment is an application's copy, ready to serve.
type Environment struct {
	description Description
	settings    Settings
	replica     *replica.Replica
	served      *serve.Environment
	records     []capture.Record
	site        *pages.Site // nil without a front end
}

// Description says what an environment serves, and from which Evidence.
type Description struct {
	Name               string `json:"environment"`
	Tools              int    `json:"tools"`
	EvidenceID         string `json:"evidence_id"`
	ManifestEvidenceID string `json:"manifest_evidence_id"`
	State              State  `json:"state"`
	Warning            string `json:"warning,omitempty"` // about a bundle that serves, but needs attention
}

// State says whether an environment serves from learned state, or why it replays.
type State struct {
	Served     bool   `json:"served"`
	EvidenceID string `json:"evidence_id,omitempty"`
	Reason     string `json:"reason,omitempty" jsonschema:"enum=replay-only,enum=unavailable"`
	Code       string `json:"code,omitempty"`
	Message    string `json:"message,omitempty"`
}

// Options adjust how an environment is loaded.
type Options struct {
	Settings
	Name         string // in place of the bundle's or the manifest's
	SettingsFile string // stored settings, which Settings override; a bundle's own by default
	EditsFile    string // edits to learn under, in place of a bundle's own; its model is then learned again
	AnswersFile  string // of the tasks that episodes can be given; a bundle's own by default
	StateFile    string // a state view, which must be the one that the capture gives
	EpisodesOnly bool   // serve no shared state. No bundle stores this, since AgentEnv uses nothing else
	Log          zerolog.Logger

	// Reading applies when the environment is made straight from a capture.
	Reading Reading
}

// Open loads a bundle's directory, or makes an environment straight from a HAR file or capture Evidence as a build would.
func Open(ctx context.Context, path string, options Options) (*Environment, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return openBundle(ctx, path, options)
	}
	s, err := options.Reading.subject(ctx, []Capture{{Path: path}})
	if err != nil {
		if e, _ := capture.ReadEvidence(ctx, path); fault.From(err).Code == fault.UnsupportedTarget && e != nil && kindOf(e) == ViewManifest {
			return nil, fault.Invalid(operationServe, "Add --evidence with the capture that it was projected from, or name the bundle's directory.",
				fault.Issue{Path: []any{"evidence"}, Reason: "missing_argument", Message: fmt.Sprintf("%q is a manifest, which holds no responses", path)})
		}
		return nil, err
	}
	if name, _ := s.defaultName(path); bundle.CheckName(operationServe, name) == nil {
		options.Name = cmp.Or(options.Name, name)
	}
	return s.environment(ctx, operationServe, options)
}

// openBundle loads the model that a bundle stores. Only one without a model is learned from.
func openBundle(ctx context.Context, directory string, options Options) (*Environment, error) {
	found, err := bundle.Locate(directory)
	if err != nil {
		return nil, err
	}
	options.Name, options.SettingsFile = cmp.Or(options.Name, found.Name), cmp.Or(options.SettingsFile, found.Settings)
	options.AnswersFile = cmp.Or(options.AnswersFile, answersIn(found))
	if options.ReplayOnly || options.EditsFile != "" {
		found.Model = ""
	}
	s, err := readBundle(ctx, found, options)
	if err != nil {
		return nil, err
	}
	e, err := s.environment(ctx, operationServe, options)
	if err == nil {
		e.warnOfChangedEdits(found, options)
		e.warnOfOldVerifiers(found, options)
	}
	return e, err
}

// OpenFiles is [OpenPair] for Evidence in files.
func OpenFiles(ctx context.Context, manifestPath, evidencePath string, options Options) (*Environment, error) {
	s, err := readPair(ctx, manifestPath, evidencePath, options)
	if err != nil {
		return nil, err
	}
	return s.environment(ctx, operationServe, options)
}

func readPair(ctx context.Context, manifestPath, evidencePath string, options Options) (*subject, error) {
	manifest, err := capture.ReadEvidence(ctx, manifestPath)
	if err != nil {
		return nil, err
	}
	evidence, err := capture.ReadEvidence(ctx, evidencePath)
	if err != nil {
		return nil, err
	}
	return options.pair(manifest, evidence)
}

// OpenPair loads a manifest view with the capture that it was projected from.
func OpenPair(ctx context.Context, manifest, evidence *capture.Evidence, options Options) (*Environment, error) {
	s, err := options.pair(manifest, evidence)
	if err != nil {
		return nil, err
	}
	return s.environment(ctx, operationServe, options)
}

func (o Options) pair(manifest, evidence *capture.Evidence) (*subject, error) {
	if o.Reading.adjusted() {
		return nil, fault.New(fault.InvalidRequest, "the origin, template rules and redactions of a manifest are settled, and cannot be changed when serving it",
			"Build again from the recording with those flags, or serve the recording itself.")
	}
	return pairSubject(operationServe, manifest, evidence)
}

// environment serves from the state where one can be derived and fits, and otherwise by replay.
// A build and its bundle's server both come through here, which is how the one predicts the other.
func (s *subject) environment(ctx context.Context, operation string, options Options) (*Environment, error) {
	if options.SettingsFile != "" {
		stored, err := readSettings(options.SettingsFile)
		if err != nil {
			return nil, err
		}
		options.Settings = options.over(stored)
	}
	serving, err := options.options(operation)
	if err != nil {
		return nil, err
	}
	if s.edits, err = readEdits(operation, options.EditsFile, options.Settings); err != nil {
		return nil, err
	}
	serving.Name, serving.EvidenceID, serving.Log, serving.Former = options.Name, s.capture.ID, options.Log, s.former
	if serving.Answers, err = options.answers(); err != nil {
		return nil, err
	}
	serving.EpisodesOnly = options.EpisodesOnly
	admit := func(program *interp.Program, state State) (*Environment, error) {
		tools := s.manifest
		if program != nil {
			tools = edit.Manifest(tools, program.Edits)
		}
		r, err := replica.New(tools, s.records, program)
		if err != nil {
			return nil, err
		}
		r.Strict, serving.StateEvidenceID = options.Strict, state.EvidenceID
		if serving.Site = s.site(program); serving.Site == nil && options.Reading.Pages {
			return nil, noPages(operation)
		}
		served, err := serve.New(r, serving)
		if err != nil {
			return nil, err
		}
		description := Description{served.Name(), len(served.Tools()), s.capture.ID, s.manifestEvidence.ID, state, ""}
		return &Environment{description, options.Settings, r, served, s.records, serving.Site}, ctx.Err()
	}
	if options.ReplayOnly {
		if options.StateFile != "" {
			return nil, fault.New(fault.InvalidRequest, "replay serves no state, so a state file has no use with it", "Leave out --state or --replay-only.")
		}
		return admit(nil, State{Reason: "replay-only"})
	}

	var unavailable error
	if s.stored == nil {
		s.stored, unavailable = s.learn(ctx)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if unavailable != nil && s.edits != nil {
		return nil, editsFault(operation, unavailable)
	}
	if options.StateFile != "" {
		if err := s.checkState(ctx, options.StateFile, s.stored); err != nil {
			return nil, err
		}
	}
	if unavailable == nil {
		e, err := admit(s.stored.program, State{Served: true, EvidenceID: s.stored.StateID})
		if err == nil || fault.From(err).Code != fault.ResourceConstraint {
			return e, err
		}
		unavailable = err
	}
	if options.StateFile != "" || s.edits != nil {
		return nil, unavailable
	}
	cause := fault.From(unavailable)
	options.Log.Warn().Str("code", string(cause.Code)).Msg("the state is unavailable, so this environment serves replay: " + cause.Message)
	return admit(nil, State{Reason: "unavailable", Code: string(cause.Code), Message: cause.Message})
}

// Describe says what the environment serves.
func (e *Environment) Describe() Description { return e.description }

// Tool is one entry of an environment's catalog.
type Tool = serve.Tool

// Tools returns the catalog. The caller must not change it.
func (e *Environment) Tools() []Tool { return e.served.Tools() }

// Call calls a tool on the shared state, as an MCP client would. The error is for a tool that is not offered.
func (e *Environment) Call(tool string, arguments *jsontree.Value) (result []byte, isError bool, err error) {
	answer, err := e.served.Call(tool, arguments)
	return answer.JSON, answer.IsError, err
}

// Example returns a read that takes no arguments, as a tool and as the application's own path. Both are empty if there is none.
func (e *Environment) Example() (tool, path string) {
	tool, _, _ = e.served.Probe()
	for _, t := range e.replica.Manifest.Tools {
		if t.Name == tool {
			path = t.PathTemplate
		}
	}
	return tool, path
}

type (
	// Network says where an environment listens and what it may reach.
	Network = serve.Network
	// Server is a running environment.
	Server = serve.Server
)

// Start binds the ports and serves in the background until the server is closed. With pages, there is always an
// application port.
func (e *Environment) Start(ctx context.Context, network Network) (*Server, error) {
	network.PublicURL, network.PublicAppURL = cmp.Or(network.PublicURL, e.settings.PublicURL), cmp.Or(network.PublicAppURL, e.settings.PublicAppURL)
	if e.site != nil && network.AppPort == nil {
		network.AppPort = new(0)
	}
	return e.served.Start(ctx, network)
}

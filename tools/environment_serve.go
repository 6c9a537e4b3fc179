package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
)

const operationServe = "environment_serve"

func init() {
	register(about{
		name: operationServe, title: "Start, list or stop environments",
		description: "Starts an environment on loopback inside this toolserver, from bundle_directory or from manifest with evidence, and returns at once " +
			"with its id, URLs and tool names. Try its tools with environment_call. It runs until it is stopped or the toolserver ends.",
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

type environmentInfo struct {
	ID      string         `json:"id"`
	Status  string         `json:"status" jsonschema:"enum=running,enum=stopped"`
	Name    string         `json:"name"`
	MCPURL  string         `json:"mcp_url"`
	CardURL string         `json:"card_url"`
	AppURL  string         `json:"app_url"`
	PageURL string         `json:"page_url,omitempty"`
	State   envbuild.State `json:"state"`
	Tools   []string       `json:"tools"`
	Warning string         `json:"warning,omitempty"`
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
		one, err = c.running.stop(in.ID)
	case action == "start" && in.ID == "" && (pair && in.BundleDirectory == "" || none && in.BundleDirectory != ""):
		var e *envbuild.Environment
		if e, err = c.load(ctx, in); err == nil {
			one, err = c.running.start(ctx, e)
		}
	default:
		err = fault.Invalid(operationServe, "Give the members that the action takes.", fault.Issue{
			Path: []any{}, Reason: "invalid_value", Message: "start takes either bundle_directory, or manifest with evidence; stop takes id",
		})
	}
	return serveOutput{[]environmentInfo{one}}, err
}

func (s *Server) load(ctx context.Context, in serveInput) (*envbuild.Environment, error) {
	// The environment logs nothing: its listening line would be mistaken for the toolserver's.
	options := envbuild.Options{Settings: in.Settings, EditsFile: in.EditsFile}
	options.Reading.Pages = in.Pages
	if err := checkEditsFile(in.EditsFile, operationServe); err != nil {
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

// running is the environments that the toolserver has started, oldest first, and the calls that it must not exit under.
type running struct {
	mu      sync.Mutex
	all     []*started
	counter int
	closed  bool
	held    sync.WaitGroup
}

// hold makes close wait for held.Done. It reports false if that is too late.
func (r *running) hold() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.held.Add(1)
	}
	return !r.closed
}

type started struct {
	environmentInfo
	environment *envbuild.Environment
	server      *envbuild.Server
}

func (r *running) start(ctx context.Context, e *envbuild.Environment) (environmentInfo, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return environmentInfo{}, context.Canceled
	}
	if len(r.all) >= limits.ToolserverEnvironments {
		return environmentInfo{}, fault.New(fault.ResourceConstraint, fmt.Sprintf("%d environments are running, which is the limit", len(r.all)),
			`Stop one with {"action": "stop", "id": ...}. For many copies of one application, use its episodes.`)
	}
	server, err := e.Start(ctx, envbuild.Network{AppPort: new(0)})
	if err != nil {
		return environmentInfo{}, err
	}
	r.counter++
	info := environmentInfo{
		ID: fmt.Sprintf("env_%d", r.counter), Status: "running", Name: e.Describe().Name, State: e.Describe().State,
		MCPURL: server.MCPURL(), CardURL: server.CardURL(), AppURL: server.AppURL(), PageURL: server.PageURL(), Warning: e.Describe().Warning,
	}
	for _, tool := range e.Tools() {
		info.Tools = append(info.Tools, tool.Name)
	}
	r.all = append(r.all, &started{info, e, server})
	return info, nil
}

func (r *running) list() (all []environmentInfo) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.all {
		all = append(all, s.environmentInfo)
	}
	return all
}

func (r *running) get(operation, id string) (*started, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.all, func(s *started) bool { return s.ID == id }); i >= 0 {
		return r.all[i], nil
	}
	return nil, fault.Invalid(operation, `List the running ones with environment_serve {"action": "list"}, or start one.`,
		fault.Issue{Path: []any{"id"}, Reason: "invalid_value", Message: fmt.Sprintf("no environment with the id %.80q is running", id)})
}

func (r *running) stop(id string) (environmentInfo, error) {
	s, err := r.get(operationServe, id)
	if err != nil {
		return environmentInfo{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.Index(r.all, s); i >= 0 {
		r.all = slices.Delete(r.all, i, i+1)
		s.server.Close()
	}
	info := s.environmentInfo
	info.Status = "stopped"
	return info, nil
}

func (r *running) close() {
	defer r.held.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.all {
		s.server.Close()
	}
	r.all, r.closed = nil, true
}

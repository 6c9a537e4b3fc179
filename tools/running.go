package tools

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
)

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
		return environmentInfo{}, fault.New(fault.ResourceConstraint,
			fmt.Sprintf("%d environments are running, which is the limit", len(r.all)),
			`Stop one with {"action": "stop", "id": ...}. For many copies of one application, use its episodes.`)
	}
	server, err := e.Start(ctx, envbuild.Network{AppPort: new(0)})
	if err != nil {
		return environmentInfo{}, err
	}
	r.counter++
	info := environmentInfo{
		ID: fmt.Sprintf("env_%d", r.counter), Status: "running", Name: e.Describe().Name, State: e.Describe().State,
		MCPURL: server.MCPURL(), CardURL: server.CardURL(), AppURL: server.AppURL(), PageURL: server.PageURL(),
		Warning: e.Describe().Warning,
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
	return nil, fault.Invalid(operation,
		`List the running ones with environment_serve {"action": "list"}, or start one.`,
		fault.Issue{Path: []any{"id"}, Reason: "invalid_value",
			Message: fmt.Sprintf("no environment with the id %.80q is running", id)})
}

func (r *running) stop(operation, id string) (environmentInfo, error) {
	s, err := r.get(operation, id)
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

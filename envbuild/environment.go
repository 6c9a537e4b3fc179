package envbuild

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/jsontree"
)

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

// Example returns a read that takes no arguments, as a tool and as the application's own path.
// Both are empty if there is none.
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
	network.PublicURL, network.PublicAppURL = cmp.Or(network.PublicURL,
		e.settings.PublicURL), cmp.Or(network.PublicAppURL, e.settings.PublicAppURL)
	if e.site != nil && network.AppPort == nil {
		network.AppPort = new(0)
	}
	return e.served.Start(ctx, network)
}

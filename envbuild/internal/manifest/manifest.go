// Package manifest groups a capture's records into routes, names them as tools and resolves requests to them.
package manifest

import (
	"context"
	"sync/atomic"

	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/jsontree"
)

// Manifest is the tool surface of one application. It survives a trip through encoding/json,
// and must not change once Resolve has been called.
type Manifest struct {
	Origin          string        `json:"origin"`
	Name            string        `json:"name"`
	Tools           []*Tool       `json:"tools"`
	Records         []Citation    `json:"records"`
	Excluded        []Exclusion   `json:"excluded"`
	OtherOrigins    []OriginCount `json:"other_origins"` // the likeliest API first
	Unknowns        []Unknown     `json:"unknowns"`
	TemplatedGroups int           `json:"templated_groups"`
	// Wire makes the capture's records plain. The tools and their ordinals are those of the plain records.
	Wire *wire.Protocols `json:"wire,omitempty"`
	// Former names the tools that the records give as they were sent, if those differ from Tools.
	// Programs may call them still.
	Former []string `json:"former_tools,omitempty"`

	router atomic.Value // *branch, built on first use
}

// Tool is one operation: a method and route, plus a name for GraphQL and JSON-RPC.
type Tool struct {
	Name               string   `json:"name"`
	Method             string   `json:"method"`
	PathTemplate       string   `json:"path_template"`
	APISurfaceTemplate string   `json:"api_surface_template"`
	Params             []Param  `json:"params"`
	QueryNames         []string `json:"query_parameter_names"`
	// they only defeat caches, and no Call holds them
	ClockQueryNames []string `json:"clock_query_names,omitempty"`
	JSONQueryNames  []string `json:"json_query_names,omitempty"` // their values are JSON objects or arrays
	// its name has no verb, and its calls show that it only reads
	Reads        bool            `json:"reads,omitempty"`
	Operation    *Operation      `json:"operation,omitempty"`
	BodyShape    *jsontree.Value `json:"body_shape"` // of Call.Body; nil when the tool takes none
	Statuses     []int           `json:"statuses"`
	ContentTypes []string        `json:"content_types"`
	Ordinals     []int           `json:"record_ordinals"` // in the order of the records
}

// Param is a parameter of a path template.
type Param struct {
	Index    int      `json:"index"` // among the template's segments
	Name     string   `json:"name"`
	Rule     string   `json:"rule"`
	Basis    string   `json:"basis"`
	Observed []string `json:"observed_values"`    // decoded
	Spans    bool     `json:"spans,omitempty"`    // it takes any number of segments, as a file path does
	Optional bool     `json:"optional,omitempty"` // it spans, and the empty value names the root
	Suffix   string   `json:"suffix,omitempty"`   // what follows the value in its segment, such as ".json" or ":cancel"
}

// The styles of operation.
const (
	GraphQL     = "graphql"
	JSONRPC     = "json-rpc"
	QueryMember = "query-member" // as in ?action=list
	BodyMember  = "body-member"  // as in {"op": "list"}
)

// Operation tells apart the tools that share a route.
type Operation struct {
	Style  string `json:"style"`
	Name   string `json:"name"`             // an anonymous GraphQL operation has its root fields, joined by "_"
	Member string `json:"member,omitempty"` // QueryMember and BodyMember: what carries Name; no Call holds it

	// The rest is GraphQL's.
	Kind  string   `json:"kind,omitempty"`        // "query" or "mutation"
	Roots []string `json:"root_fields,omitempty"` // names, not aliases
	// of the earliest call that succeeded; arguments that calls wrote in place are variables
	Document  string     `json:"document,omitempty"`
	Variables []Variable `json:"variables,omitempty"` // as Document declares them
}

// Variable is a declared variable of a GraphQL operation.
type Variable struct {
	Name     string          `json:"name"`
	Type     string          `json:"type"`               // as written, such as "[Int!]!"
	Required bool            `json:"required,omitempty"` // it is non-null and has no default
	Default  *jsontree.Value `json:"default,omitempty"`
}

// Citation is the request line of a record that some tool cites.
type Citation struct {
	Ordinal     int    `json:"ordinal"`
	Method      string `json:"method"`
	Path        string `json:"path"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
}

// Exclusion is a group of records that became no tool.
type Exclusion struct {
	Method       string `json:"method"`
	Origin       string `json:"origin"`
	PathTemplate string `json:"path_template"`
	Reason       string `json:"reason"` // other-origin, ui-page-or-asset or non-json
}

// OriginCount says how much of a capture went to one origin.
type OriginCount struct {
	Origin        string `json:"origin"`
	Records       int    `json:"records"`
	JSONResponses int    `json:"json_responses"`
}

// Unknown is something that request lines cannot establish.
type Unknown struct {
	Kind      string `json:"kind"`
	Statement string `json:"statement"`
}

// Call is a request resolved to a tool: named values, wherever they travelled.
type Call struct {
	Tool     *Tool
	Path     []string        // one decoded value for each of Tool.Params
	Query    []QueryValue    // decoded, in order, repeats kept
	Body     *jsontree.Value // the JSON or form body; GraphQL variables, always an object; JSON-RPC params
	Document string          // GraphQL: the query text, holding one operation
	Written  string          // GraphQL: the text as it was sent, if Document restates it
	ID       *jsontree.Value // JSON-RPC: the request id

	Caller context.Context // if set, a long call stops once it has ended
}

// Abandoned reports whether nobody waits for the call any more.
func (c *Call) Abandoned() bool { return c != nil && c.Caller != nil && c.Caller.Err() != nil }

// QueryValue is one name and value of a query string.
type QueryValue struct{ Name, Value string }

// WithTools returns a copy of the manifest that has other tools.
func (m *Manifest) WithTools(tools []*Tool) *Manifest {
	return &Manifest{Origin: m.Origin, Name: m.Name, Tools: tools, Records: m.Records, Excluded: m.Excluded,
		OtherOrigins: m.OtherOrigins, Unknowns: m.Unknowns, TemplatedGroups: m.TemplatedGroups, Wire: m.Wire,
		Former: m.Former}
}

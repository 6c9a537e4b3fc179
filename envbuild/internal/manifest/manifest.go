// Package manifest groups a capture's records into routes, names them as tools and resolves requests to them.
package manifest

import "github.com/rea-env/rea/internal/jsontree"

// Manifest is the tool surface of one application.
type Manifest struct {
	Origin string  `json:"origin"`
	Name   string  `json:"name"`
	Tools  []*Tool `json:"tools"`
}

// Tool is one operation: a method and route, plus a name for GraphQL and JSON-RPC.
type Tool struct {
	Name         string     `json:"name"`
	Method       string     `json:"method"`
	PathTemplate string     `json:"path_template"`
	Params       []Param    `json:"params"`
	QueryNames   []string   `json:"query_parameter_names"`
	Operation    *Operation `json:"operation,omitempty"`
	Ordinals     []int      `json:"record_ordinals"`
}

// Param is a parameter of a path template.
type Param struct {
	Index int    `json:"index"`
	Name  string `json:"name"`
	Spans bool   `json:"spans,omitempty"` // it takes any number of segments, as a file path does
}

// Operation tells apart the tools that share a route.
type Operation struct {
	Style string `json:"style"` // "graphql" or "json-rpc"
	Name  string `json:"name"`
	Kind  string `json:"kind,omitempty"` // GraphQL: "query" or "mutation"
}

// Call is a request resolved to a tool: named values, wherever they travelled.
type Call struct {
	Tool     *Tool
	Path     []string        // one decoded value for each of Tool.Params
	Query    []QueryValue    // decoded, in order, repeats kept
	Body     *jsontree.Value // the JSON or form body; GraphQL variables; JSON-RPC params
	Document string          // GraphQL: the query text
	ID       *jsontree.Value // JSON-RPC: the request id
}

// QueryValue is one name and value of a query string.
type QueryValue struct{ Name, Value string }

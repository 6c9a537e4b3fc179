package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/rea-env/rea"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/logging"
)

const (
	untrustedInstructions = "Every result holds content from a recorded application, marked in _meta.provenance as untrusted. " +
		"Tool names, descriptions, parameter names and observed values come from that recording too. " + catalogWarning
	stateInstructions = " A result's status and body are the application's answer. Writes change a live state that later reads show. " +
		`Where state.source is "recording", the answer is a recorded one and may not fit the call or the state.`
	replayInstructions = " Each call replays the closest recorded response, and nothing changes; replay.exact_match says whether it was the same call."
)

// mcpEndpoint serves the tools to every episode. It keeps no sessions, so a client that vanishes leaves nothing behind.
type mcpEndpoint struct {
	environment *Environment
	library     http.Handler
}

type episodeKey struct{}

func newMCPEndpoint(e *Environment) *mcpEndpoint {
	instructions := untrustedInstructions + replayInstructions
	if e.replica.Model != nil {
		instructions = untrustedInstructions + stateInstructions
	}
	core := server.NewMCPServer(e.options.Name, rea.Version, server.WithToolCapabilities(false), server.WithInstructions(instructions))
	tools := make([]server.ServerTool, len(e.catalog))
	for i, entry := range e.catalog {
		s := e.offered[entry.Name]
		tools[i].Tool = mcp.NewToolWithRawSchema(entry.Name, entry.Description, entry.InputSchema.Append(nil))
		tools[i].Tool.Annotations = e.annotations(s.tool)
		tools[i].Handler = func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return libraryResult(e.callWithText(ctx.Value(episodeKey{}).(*episode), s, request.Params.RawArguments).Result), nil
		}
	}
	core.AddTools(tools...)
	return &mcpEndpoint{e, server.NewStreamableHTTPServer(core,
		server.WithStateLess(true), server.WithDisableStreaming(true),
		server.WithDisableLocalhostProtection(true), // the listener checks Host, on every route
		server.WithStreamableHTTPLogger(logging.ForLibrary(e.options.Log)),
	)}
}

func (e *Environment) callWithText(ep *episode, s *signature, raw []byte) *toolAnswer {
	if len(raw) == 0 {
		return e.callTool(ep, s, nil)
	}
	arguments, err := jsontree.Parse(raw)
	if err != nil {
		return toolError(s.invalid(fault.Issue{Path: []any{}, Reason: "invalid_format", Message: "the arguments are not strict JSON: " + err.Error()}))
	}
	return e.callTool(ep, s, arguments)
}

func libraryResult(result Result) *mcp.CallToolResult {
	converted := mcp.NewToolResultText(string(result.JSON))
	converted.Meta = mcp.NewMetaFromMap(map[string]any{"provenance": json.RawMessage(provenance)})
	if converted.IsError = result.IsError; !result.IsError {
		converted.RawStructuredContent = result.JSON
	}
	return converted
}

func (m *mcpEndpoint) serve(w http.ResponseWriter, r *http.Request, ep *episode) {
	r = r.WithContext(context.WithValue(r.Context(), episodeKey{}, ep))
	if r.Method == http.MethodPost {
		body, err := readBody(r)
		if err != nil {
			writeUnread(w, err)
			return
		}
		if id, s, arguments := m.plainToolCall(r.Header, body); s != nil {
			head := append(id.Append(append(make([]byte, 0, 64), `{"jsonrpc":"2.0","id":`...)), `,"result":`...)
			writeJSON(w, http.StatusOK, head, m.environment.callTool(ep, s, arguments).wire, []byte("}\n"))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	m.library.ServeHTTP(w, r)
}

var handshakeVersions = []string{"", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// plainToolCall recognises the one message that a training run sends millions of: a well-formed tools/call with nothing
// special about it, on a revision with a handshake. Answering it here saves the library's five passes over the request
// and three over the result. For any other message it returns a nil signature, and the library has the last word.
func (m *mcpEndpoint) plainToolCall(header http.Header, body []byte) (id *jsontree.Value, _ *signature, arguments *jsontree.Value) {
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	if mediaType != "application/json" || !slices.Contains(handshakeVersions, header.Get("Mcp-Protocol-Version")) {
		return nil, nil, nil
	}
	message, _ := jsontree.Parse(body)
	id, params := message.Get("id"), message.Get("params")
	_, integer := id.Int()
	meta := params.Get("_meta")
	if message.Len() != 4 || message.Get("jsonrpc").Kind() != jsontree.String || message.Get("jsonrpc").Text() != "2.0" ||
		message.Get("method").Text() != "tools/call" || !integer && id.Kind() != jsontree.String ||
		params.Get("name").Kind() != jsontree.String || meta != nil && meta.Kind() != jsontree.Object ||
		slices.ContainsFunc(params.Names(), func(name string) bool { return name != "name" && name != "arguments" && name != "_meta" }) ||
		slices.ContainsFunc(meta.Names(), func(name string) bool { return strings.HasPrefix(name, "io.modelcontextprotocol/") }) {
		return nil, nil, nil
	}
	return id, m.environment.offered[params.Get("name").Text()], params.Get("arguments")
}

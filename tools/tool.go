package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// about describes a tool to the agent.
type about struct {
	name, title, description string

	readOnly  bool // it changes no file and starts nothing
	openWorld bool // it contacts a live application
	destroys  bool // what it changes may be more than an addition

	// inputSchema stands in for the reflected one when the input type is *jsontree.Value.
	// Such a tool checks its own arguments.
	inputSchema func() json.RawMessage
}

// call is one running call of a tool.
type call struct {
	*Server
	// progress tells a client that asked for it how far the call is. A total of 0 is unknown.
	progress func(done, total int, doing string)
}

// steps returns a function that reports each thing that the call goes on to do, of an unknown number.
func (c call) steps() func(doing string) {
	done := 0
	return func(doing string) {
		done++
		c.progress(done, 0, doing)
	}
}

// tools makes each registered tool for a server. Schemas are reflected then, so that other commands start faster.
var tools []func(*Server) server.ServerTool

// register adds a tool; its file calls this from init. The schemas are reflected from In and Out, where a
// member without omitempty is required, jsonschema_description describes it, and jsonschema:"nullable" lets it be null.
func register[In, Out any](a about, run func(context.Context, call, In) (Out, error)) {
	tools = append(tools, func(s *Server) server.ServerTool {
		tool, decode := mcp.Tool{Name: a.name, Title: a.title, Description: a.description}, decodeUnchecked[In]
		if a.inputSchema != nil {
			tool.RawInputSchema = a.inputSchema()
		} else {
			input := inputOf[In](a.name)
			tool.RawInputSchema, decode = input.schema, input.decode
		}
		tool.RawOutputSchema = outputSchema[Out]()
		tool.Annotations = mcp.ToolAnnotation{
			ReadOnlyHint: &a.readOnly, IdempotentHint: &a.readOnly, DestructiveHint: &a.destroys,
			OpenWorldHint: &a.openWorld,
		}
		answer := func(ctx context.Context, request mcp.CallToolRequest) (result []byte, err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fault.New(fault.ExecutionFailure, fmt.Sprintf("%s failed: %v", a.name, cause),
						"This is a fault in rea. Other calls still work.")
				}
			}()
			arguments := []byte(request.Params.RawArguments)
			if len(arguments) == 0 || string(arguments) == "null" {
				arguments = []byte("{}")
			}
			in, err := decode(arguments)
			if err != nil {
				return nil, err
			}
			out, err := run(ctx, call{s, progressOf(ctx, request)}, in)
			if err != nil {
				return nil, err
			}
			return jsontree.Marshal(out)
		}
		return server.ServerTool{Tool: tool,
			Handler: func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return resultOf(answer(ctx, request))
			}}
	})
}

// resultOf carries the whole answer as text and as structured content, or an error as text alone.
func resultOf(document []byte, failure error) (*mcp.CallToolResult, error) {
	result := &mcp.CallToolResult{RawStructuredContent: document}
	if failure != nil {
		var err error
		if document, err = jsontree.Marshal(map[string]any{"error": fault.From(failure)}); err != nil {
			return nil, err
		}
		result = &mcp.CallToolResult{IsError: true}
	}
	result.Content = []mcp.Content{mcp.NewTextContent(string(document))}
	result.Meta = mcp.NewMetaFromMap(map[string]any{"provenance": map[string]any{"untrusted_content": true,
		"source": "analysis_target"}})
	return result, nil
}

func progressOf(ctx context.Context, request mcp.CallToolRequest) func(done, total int, doing string) {
	return func(done, total int, doing string) {
		if request.Params.Meta == nil || request.Params.Meta.ProgressToken == nil {
			return
		}
		params := map[string]any{"progressToken": request.Params.Meta.ProgressToken, "progress": done, "message": doing}
		if total > 0 {
			params["total"] = total
		}
		// A client that misses a notification still gets the result.
		_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", params)
	}
}

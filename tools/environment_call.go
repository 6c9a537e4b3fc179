package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

const operationCall = "environment_call"

func init() {
	register(about{
		name: operationCall, title: "Try a tool of a running environment",
		description: "Calls one tool of an environment that environment_serve started, as an attached MCP " +
			"client would. A write changes that copy's state and never the real application. With describe, " +
			"returns the tool's description and input schema instead.",
	}, callEnvironment)
}

type callInput struct {
	ID        string          `json:"id" jsonschema_description:"The id that environment_serve returned."`
	Tool      string          `json:"tool" jsonschema_description:"One of the environment's tool names."`
	Arguments *jsontree.Value `json:"arguments,omitempty" jsonschema:"type=object" jsonschema_description:"The tool's arguments: path and query parameters by name, and a write's JSON as body."`
	Describe  bool            `json:"describe,omitempty" jsonschema_description:"Return what the tool does and takes, and call nothing."`
}

type callOutput struct {
	Result     *jsontree.Value `json:"result,omitempty" jsonschema:"type=object" jsonschema_description:"The tool's answer: the application's status and body, and where they came from."`
	Definition *envbuild.Tool  `json:"definition,omitempty"`
}

func callEnvironment(_ context.Context, c call, in callInput) (out callOutput, err error) {
	s, err := c.running.get(operationCall, in.ID)
	if err != nil {
		return out, err
	}
	i := slices.Index(s.Tools, in.Tool)
	if i < 0 {
		return out, fault.Invalid(operationCall, "Choose one of details.tools. A withheld write is not among them.",
			fault.Issue{Path: []any{"tool"}, Reason: "invalid_value",
				Message: fmt.Sprintf("%s has no tool %.80q", in.ID, in.Tool)}).With("tools", s.Tools)
	}
	definition := s.environment.Tools()[i]
	if in.Describe {
		return callOutput{Definition: &definition}, nil
	}
	answer, isError, err := s.environment.Call(in.Tool, in.Arguments)
	if err != nil {
		return out, err
	}
	if isError {
		refusal, err := decodeUnchecked[struct{ Error *fault.Error }](answer)
		if err != nil {
			return out, err
		}
		// The caller has not seen the catalog, so the refusal says what the tool takes.
		return out, refusal.Error.With("input_schema", definition.InputSchema)
	}
	out.Result, err = jsontree.Parse(answer)
	return out, err
}

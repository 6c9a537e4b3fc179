package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rea-env/rea/internal/jsontree"
)

// agent is an MCP client of the toolserver, which checks each result against the tool's output schema.
type agent struct {
	*client.Client
	tools map[string]*jsontree.Value // their definitions
}

// startAgent runs `rea mcp` over stdio, with further environment variables.
func startAgent(t *testing.T, variables ...string) *agent {
	t.Helper()
	c, err := client.NewStdioMCPClient(reaProgram, variables, "mcp")
	check(t, err)
	return greet(t, c)
}

func greet(t *testing.T, c *client.Client) *agent {
	t.Helper()
	t.Cleanup(func() { _ = c.Close() })
	check(t, c.Start(t.Context()))
	_, err := c.Initialize(t.Context(), mcp.InitializeRequest{})
	check(t, err)
	listed, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	check(t, err)
	a := &agent{c, map[string]*jsontree.Value{}}
	for _, tool := range listed.Tools {
		a.tools[tool.Name], err = jsontree.From(tool)
		check(t, err)
	}
	return a
}

// try returns a tool's result, or {"error": …}.
func (a *agent) try(ctx context.Context, tool, arguments string) (*jsontree.Value, error) {
	result, err := a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: tool, Arguments: json.RawMessage(arguments), Meta: &mcp.Meta{ProgressToken: tool}}})
	if err != nil {
		return nil, err
	}
	answer, err := jsontree.Parse([]byte(result.Content[0].(mcp.TextContent).Text))
	if err == nil && !result.IsError {
		err = fits(a.tools[tool].Get("outputSchema"), answer)
	}
	return answer, err
}

// call returns the result of a tool that must succeed.
func (a *agent) call(t *testing.T, tool, arguments string) *jsontree.Value {
	t.Helper()
	answer, err := a.try(t.Context(), tool, arguments)
	if err != nil || answer.Get("error") != nil || answer.Get("failed_step") != nil {
		t.Fatalf("%s: %v %.4000s", tool, err, answer)
	}
	return answer
}

func fits(schema, document *jsontree.Value) error {
	rules, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema.Append(nil)))
	compiler := jsonschema.NewCompiler()
	if err = errors.Join(err, compiler.AddResource("urn:schema", rules)); err != nil {
		return err
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(document.Append(nil)))
	return errors.Join(err, compiler.MustCompile("urn:schema").Validate(instance))
}

// retainedSource names the Evidence that a tool returned.
func retainedSource(result *jsontree.Value) string {
	return `{"kind": "retained-evidence", "evidence_id": ` + result.Get("evidence_id").String() + `}`
}

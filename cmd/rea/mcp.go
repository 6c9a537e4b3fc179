package main

import (
	"context"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/listener"
	"github.com/rea-env/rea/internal/logging"
	"github.com/rea-env/rea/tools"
)

func init() { register(mcpCommand) }

func mcpCommand(c *console) *cobra.Command {
	var overHTTP bool
	command := &cobra.Command{
		Use:     "mcp",
		GroupID: groupAgents,
		Short:   "Offer rea's own tools to an agent, over stdio or HTTP",
		Long: `Runs the MCP toolserver, through which an agent records an application, builds a bundle and tries
it.

It starts browsers and writes files, so beyond loopback it starts only with REA_MCP_TOKEN set, and
requires that as a bearer token.`,
		Example: `  claude mcp add rea -- rea mcp
  codex mcp add rea -- rea mcp
  rea mcp --http --port 8700`,
		Args: takes(0, 0),
	}
	command.Flags().BoolVar(&overHTTP, "http", false, "serve Streamable HTTP at /mcp instead of stdio")
	address := addressFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !overHTTP && (command.Flags().Changed("host") || command.Flags().Changed("port")) {
			return fault.New(fault.InvalidRequest, "--host and --port apply to HTTP only",
				"Add --http, or leave them out to serve stdio.")
		}
		log, err := logging.New(c.stderr)
		if err != nil {
			return err
		}
		server := tools.New(log)
		defer server.Close()
		if !overHTTP {
			return server.ServeStdio(command.Context(), c.stdin, c.stdout)
		}
		config, err := address()
		if err != nil {
			return err
		}
		return serveToolsOverHTTP(command.Context(), server, config, log)
	}
	return command
}

func serveToolsOverHTTP(ctx context.Context, server *tools.Server, config listener.Config, log zerolog.Logger) error {
	token, err := listener.Setting("REA_MCP_TOKEN")
	if err != nil {
		return err
	}
	port, err := listener.Listen(ctx, config)
	if err != nil {
		return err
	}
	defer port.Close()
	if token == "" && !port.Loopback() {
		return fault.New(fault.ConfigurationInvalid,
			"the toolserver starts browsers and writes files, so beyond loopback it needs a token",
			"Set REA_MCP_TOKEN to a long random value, or listen on 127.0.0.1.").
			With("settings", []string{"REA_MCP_TOKEN"})
	}
	port.Serve(listener.RequireBearer(token, server.Handler()), log)
	port.Announce(log)
	select {
	case <-ctx.Done():
		return nil
	case err := <-port.Failed():
		return err
	}
}

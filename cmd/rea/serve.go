package main

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/listener"
	"github.com/rea-env/rea/internal/logging"
)

func init() { register(serveCommand) }

// stopped is the result of environment-serve.
type stopped struct {
	Status string `json:"status"`
	URL    string `json:"url"`
	envbuild.Description
	StateEvidenceID string `json:"state_evidence_id,omitempty"` // only with --state
}

func serveCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-serve <bundle | recording | manifest --evidence capture>",
		GroupID: groupEnvironments,
		Short:   "Serve an environment: MCP tools, the data plane and the application's own API",
		Long: `Serves a bundle, a recording, or a manifest with its capture, until SIGINT or SIGTERM. Nothing is
fetched from the recorded application and nothing is written to disk. Flags override the settings
that a bundle stores.

ENVIRONMENT_NAME renames the environment. AGENTENV_CONTROL_TOKEN, if set, guards the data plane and
episodes.`,
		Example: `  rea environment-serve shop.har --app-port 8080
  rea environment-serve ./shop --port 8765
  rea environment-serve manifest.json --evidence capture.json --replay-only`,
		Args: takes(1, 1),
	}
	var options envbuild.Options
	var network envbuild.Network
	flags := command.Flags()
	address, reading := addressFlags(command), manifestFlags(c, command)
	settingsFlags(command, &options.Settings)
	evidence := flags.String("evidence", "", "the capture Evidence `file` that the manifest was projected from")
	appPort := flags.Int("app-port", 0, "also serve the application's own HTTP API on this `port` (0 for a free one)")
	flags.StringVar(&options.StateFile, "state", "",
		"refuse to start unless the capture gives the state view in this `file`")
	flags.StringVar(&options.EditsFile, "edits", "", editsUsage)
	flags.StringVar(&options.AnswersFile, "answers", "",
		"score the tasks of this answers.json `file` (default the bundle's own)")
	flags.StringVar(&options.SettingsFile, "settings", "", "a bundle's settings `file`")
	flags.BoolVar(&options.EpisodesOnly, "episodes-only", false,
		"serve no shared state, so that rollouts cannot pass notes through it")
	flags.StringArrayVar(&network.DataDirs, "data-dir", nil,
		"beyond loopback, let data/add read files in this `directory` as well as /data (repeatable)")
	flags.BoolVar(&network.AllowPrivateDownloads, "allow-private-downloads", false,
		"beyond loopback, let data/add download from private addresses")

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		// A launcher that reads stderr finds JSON lines alone, unless it used a short form.
		greet := !c.wantsJSON() && (*evidence == "" || isTerminal(c.stderr))
		if c.format == "" && !isTerminal(c.stdout) {
			c.format = "json"
		}
		if options.Log, err = logging.New(c); err != nil {
			return err
		}
		if network.Listen, err = address(); err != nil {
			return err
		}
		if options.Name, err = listener.Setting("ENVIRONMENT_NAME"); err != nil {
			return err
		}
		if network.ControlToken, err = listener.Setting("AGENTENV_CONTROL_TOKEN"); err != nil {
			return err
		}
		if flags.Changed("app-port") {
			network.AppPort = appPort
		}
		options.Reading = reading()

		c.progress("Loading the environment")
		e, err := interruptible(ctx, func() (*envbuild.Environment, error) {
			if *evidence != "" {
				return envbuild.OpenFiles(ctx, args[0], *evidence, options)
			}
			return envbuild.Open(ctx, args[0], options)
		})
		if err != nil {
			return err
		}
		result, err := serveUntilStopped(ctx, e, network, func(server *envbuild.Server) {
			if greet {
				c.tell(func(p *page) { p.greeting(e, server, options.EpisodesOnly) })
			}
		})
		if err != nil {
			return err
		}
		if options.StateFile != "" {
			result.StateEvidenceID = result.State.EvidenceID
		}
		return c.print(result, func(p *page) { p.line("\nStopped %s.", result.Name) })
	}
	return command
}

func serveUntilStopped(
	ctx context.Context, e *envbuild.Environment, network envbuild.Network, started func(*envbuild.Server),
) (*stopped, error) {
	server, err := e.Start(ctx, network)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	started(server)
	// Loading takes several times what serving does. What the libraries pool goes only at a second collection.
	runtime.GC()
	debug.FreeOSMemory()
	if os.Getenv("GOGC") == "" {
		pacing, stop := context.WithCancel(ctx)
		defer stop()
		go paceCollector(pacing, server.Episodes)
	}
	select {
	case <-ctx.Done():
		return &stopped{Status: "stopped", URL: server.MCPURL(), Description: e.Describe()}, nil
	case err := <-server.Failed():
		return nil, err
	}
}

func (p *page) greeting(e *envbuild.Environment, server *envbuild.Server, episodesOnly bool) {
	d := e.Describe()
	if d.State.Served {
		p.line("\nServing %s: %s, from learned state.", d.Name, display.Count(d.Tools, "tool"))
	} else {
		p.line("\nServing %s: %s. %s", d.Name, display.Count(d.Tools, "tool"), replayNotice(d.State))
	}
	if episodesOnly {
		p.line("  Episodes\t%s/episodes", server.URL())
	} else {
		p.line("  MCP\t%s", server.MCPURL())
	}
	p.line("  Card\t%s", server.CardURL())
	p.line("  Application\t%s", cmp.Or(server.AppURL(), "not served; add --app-port 8080"))
	if server.PageURL() != "" {
		p.line("  Open in a browser\t%s", server.PageURL())
	}
	if d.Warning != "" {
		p.line("\n%s", d.Warning)
	}
	p.line("\nTry, in another terminal")
	if episodesOnly {
		p.line("  curl %s -d '{}'", display.ShellWord(server.URL()+"/episodes"))
	} else {
		p.firstCalls(e, server)
	}
	p.line("\nCtrl-C stops it.")
}

// firstCalls suggests commands that use the shared state.
func (p *page) firstCalls(e *envbuild.Environment, server *envbuild.Server) {
	tool, path := e.Example()
	if path != "" && server.AppURL() != "" {
		p.line("  curl -i %s", display.ShellWord(server.AppURL()+path))
	}
	method := "tools/list"
	if tool != "" {
		method = "tools/call --tool-name " + display.ShellWord(tool)
	}
	p.line("  npx @modelcontextprotocol/inspector --cli %s --method %s", display.ShellWord(server.MCPURL()), method)
	name := e.Describe().Name
	p.line("  claude mcp add --transport http %s %s", display.ShellWord(name), display.ShellWord(server.MCPURL()))
}

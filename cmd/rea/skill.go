package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/skill"
)

func init() { register(skillCommand) }

func skillCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "skill",
		GroupID: groupAgents,
		Short:   "Install the skill that takes an agent from a prompt to a bundle",
		Args:    takes(0, 0),
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(skillInstallCommand(c))
	return command
}

func skillInstallCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "install [project]",
		Short: "Put the skill where Claude Code and Codex look for it",
		Long: `Puts the skill into a project (the working directory by default) or, with --user, into your home
directory, and prints the line that registers rea's MCP server with each client. It updates an older
copy, and stops at an edited one.`,
		Example: `  rea skill install
  rea skill install --user --client codex`,
		Args: takes(0, 1),
	}
	known := slices.Sorted(maps.Keys(skill.Folders))
	clients := command.Flags().StringSlice("client", known, "install only for this `client`: claude or codex")
	user := command.Flags().Bool("user", false, "install for all of your projects")
	force := command.Flags().Bool("force", false, "overwrite a copy that was edited")
	completeWith(command, "client", known...)
	command.RunE = func(_ *cobra.Command, args []string) error {
		root, err := skillRoot(args, *user)
		if err != nil {
			return err
		}
		if len(*clients) == 0 ||
			slices.ContainsFunc(*clients, func(client string) bool { return !slices.Contains(known, client) }) {
			return fault.New(fault.InvalidRequest, "--client takes claude or codex",
				"Name one of them, or leave it out for both.")
		}
		copies, err := skill.Install(root, slices.Compact(slices.Sorted(slices.Values(*clients))), *force)
		if err != nil {
			return err
		}
		lines := map[string]string{}
		for _, installed := range copies {
			lines[installed.Client] = registration(installed.Client, *user)
		}
		return c.print(map[string]any{"skills": copies, "register": lines}, func(p *page) {
			for _, installed := range copies {
				p.line("%s\t%s", installed.Status, installed.Directory)
			}
			p.line("\nRegister the MCP server, once")
			for _, installed := range copies {
				p.line("  %s", lines[installed.Client])
			}
			p.line("\nThe server reads an application's password from its own environment.")
			if lines["claude"] != "" {
				p.line("  Claude Code: export APP_PASSWORD before you start it.")
			}
			if lines["codex"] != "" {
				p.line(
					`  Codex: export it too, and add env_vars = ["APP_PASSWORD"] and tool_timeout_sec = 600 to ` +
						`[mcp_servers.rea] in ~/.codex/config.toml.`)
			}
		})
	}
	return command
}

func skillRoot(args []string, user bool) (string, error) {
	switch {
	case user && len(args) > 0:
		return "", fault.New(fault.InvalidRequest, "both --user and a project were given", "Give one of them.")
	case user:
		return os.UserHomeDir()
	case len(args) == 0:
		return os.Getwd()
	}
	if info, err := os.Stat(args[0]); err != nil || !info.IsDir() {
		return "", fault.New(fault.InvalidRequest, fmt.Sprintf("%q is not a directory", args[0]),
			"Name the project's directory, or leave it out for this one.")
	}
	return args[0], nil
}

// registration is the command that tells a client about this program:
// by its name if PATH finds it, or else by its path.
func registration(client string, user bool) string {
	program := "rea"
	if own, err := os.Executable(); err == nil {
		found, _ := exec.LookPath(program)
		a, _ := os.Stat(found)
		if b, _ := os.Stat(own); !os.SameFile(a, b) {
			program = display.ShellWord(own)
		}
	}
	scope := ""
	if client == "claude" && user {
		scope = "--scope user "
	}
	return fmt.Sprintf("%s mcp add %srea -- %s mcp", client, scope, program)
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
)

func init() {
	register(buildCommand)
	register(exportCommand)
}

func buildCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-build <capture>... <directory>",
		GroupID: groupEnvironments,
		Short:   "Build a bundle from one or more recordings",
		Long: `Builds a bundle, offline, and says what it serves and what to record next. A capture is a HAR file
or capture Evidence. Further captures of the same application add to what is learned; the first
gives the starting state.

The last argument is the directory, which must be absent or empty. With --dry-run it may be left
out.`,
		Example: `  rea environment-build shop.har ./shop
  rea environment-build shop.har --dry-run
  rea environment-build shop.har ./shop --tasks 50
  rea environment-build shop.har refunds.har ./shop --name shop --exclude-tool 'delete_*'`,
		Args: takes(1, -1),
	}
	reading, out := manifestFlags(c, command), outputFlags(c, command)
	command.Flags().BoolVar(&out.DryRun, "dry-run", false, "report what would be built, and write nothing")
	command.RunE = func(command *cobra.Command, args []string) error {
		last := args[len(args)-1]
		if info, err := os.Stat(last); len(args) > 1 && (!out.DryRun || err != nil || info.IsDir()) {
			args, out.Directory = args[:len(args)-1], last
		} else if !out.DryRun {
			return fault.Invalid("environment_build",
				fmt.Sprintf("Run `rea environment-build %s <directory>`, or add --dry-run.", display.ShellWord(last)),
				fault.Issue{Path: []any{"output_directory"}, Reason: "missing_argument",
					Message: "the bundle needs a directory"})
		}
		report, err := envbuild.Build(command.Context(), capturesAt(args), reading(), *out)
		if err != nil {
			return err
		}
		return c.print(report, func(p *page) { p.report(report, out.Directory) })
	}
	return command
}

func exportCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-export <manifest> --evidence <capture> <directory>",
		GroupID: groupEnvironments,
		Short:   "Write a manifest and its capture as a bundle",
		Long: "Writes a manifest view and its capture Evidence as a bundle. " +
			"environment-build does this and the steps before it.",
		Example: "  rea environment-export manifest.json --evidence capture.json ./shop --name shop",
		Args:    takes(2, 2),
	}
	evidence := command.Flags().String("evidence", "",
		"the capture Evidence `file` that the manifest was projected from")
	cobra.CheckErr(command.MarkFlagRequired("evidence"))
	out := outputFlags(c, command)
	command.RunE = func(command *cobra.Command, args []string) error {
		out.Directory = args[1]
		report, err := envbuild.Export(command.Context(), args[0], *evidence, *out)
		if err != nil {
			return err
		}
		return c.print(report, func(p *page) { p.report(report, out.Directory) })
	}
	return command
}

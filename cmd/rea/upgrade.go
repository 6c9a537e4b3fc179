package main

import (
	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
)

func init() { register(upgradeCommand) }

func upgradeCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-upgrade <bundle> <directory>",
		GroupID: groupEnvironments,
		Short:   "Write a bundle again with this release, keeping its tools' names and its tasks",
		Long: `Learns again from a bundle's capture, and writes a new bundle with the same name, settings and tool
names. Each task keeps its name and prompt and is proven again; the report lists any that no longer
hold.

The old bundle is not changed. The directory must be absent or empty. With --dry-run it may be left
out.`,
		Example: "  rea environment-upgrade ./shop ./shop-new",
		Args:    takes(1, 2),
	}
	out := envbuild.Output{Progress: c.progress}
	command.Flags().BoolVar(&out.DryRun, "dry-run", false, "report what would be kept, and write nothing")
	tarballFlag(command, &out)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 2 {
			out.Directory = args[1]
		} else if !out.DryRun {
			return fault.Invalid("environment_upgrade", "Name a new directory, or add --dry-run.", fault.Issue{
				Path: []any{"output_directory"}, Reason: "missing_argument", Message: "the upgrade needs a directory",
			})
		}
		report, err := envbuild.Upgrade(command.Context(), args[0], out)
		if err != nil {
			return err
		}
		return c.print(report, func(p *page) { p.report(report, out.Directory) })
	}
	return command
}

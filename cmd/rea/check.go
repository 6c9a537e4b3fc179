package main

import (
	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
)

func init() { register(checkCommand) }

func checkCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-check <bundle> <url>",
		GroupID: groupEnvironments,
		Short:   "Play a bundle's tasks on the live application, and drop those that go otherwise",
		Long: `Sends each task's reference calls to the application, with a few reads before and after, and
compares the answers with the copy's. The calls really happen: the application is reset before the
first task, after each that writes, and at the end.

It lists each task whose outcome differs. With --output it writes a new bundle without them. The old
one is not changed.`,
		Example: "  rea environment-check ./shop http://127.0.0.1:3000 --reset-command ./reset.sh --output " +
			"./shop-checked",
		Args: takes(2, 2),
	}
	var app envbuild.Application
	access := accessFlags(command, &app)
	rateFlag(command, &app)
	cobra.CheckErr(command.MarkFlagRequired("reset-command"))
	out := envbuild.Output{Progress: c.progress}
	command.Flags().StringVarP(&out.Directory, "output", "o", "",
		"write the new bundle in this `directory`, which must be absent or empty")
	tarballFlag(command, &out)
	command.RunE = func(command *cobra.Command, args []string) error {
		app.URL, out.DryRun = args[1], out.Directory == ""
		ctx, stop := untilHangUp(command.Context())
		defer stop()
		return access.use(ctx, c, &app, func() error {
			report, err := envbuild.Check(ctx, args[0], app, out)
			if err != nil {
				return err
			}
			return c.print(report, func(p *page) { p.checked(report.Tasks, out.Directory) })
		})
	}
	return command
}

func (p *page) checked(tasks *envbuild.TaskReport, directory string) {
	p.line("Of %s, %d went in the application as in the copy.", display.Count(len(tasks.Names)+tasks.Dropped, "task"),
		len(tasks.Names))
	if tasks.Dropped > 0 {
		p.line("\nDropped")
	}
	for _, failure := range tasks.Failures {
		p.line("  %s\t%s", failure.Name, failure.Reason)
	}
	if directory != "" {
		p.line("\nWrote %s, with %s.", directory, display.Count(len(tasks.Names), "task"))
	} else if tasks.Dropped > 0 {
		p.line("\nNothing was written. Add --output for a bundle without them.")
	}
}

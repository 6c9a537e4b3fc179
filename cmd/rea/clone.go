package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
)

func init() { register(cloneCommand) }

// cloned is the result of rea clone.
type cloned struct {
	Explored explored         `json:"explored"`
	Built    *envbuild.Report `json:"built"`
}

func cloneCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "clone <url> <directory>",
		GroupID: groupEnvironments,
		Short:   "Record, explore and build a copy of an application, with its pages and tasks",
		Long: `Opens a browser, in which you sign in and go through the application once. When you press Enter in
the terminal, it explores as rea explore --pages does, and builds a bundle with pages and tasks.
With --scenario it needs no person.

The capture is kept beside the bundle, in <directory>.capture.json, so that you can build again with
other flags.`,
		Example: `  rea clone http://127.0.0.1:3000 ./shop --disposable
  rea clone http://127.0.0.1:3000 ./shop --disposable --scenario tour.json`,
		Args: takes(2, 2),
	}
	var e envbuild.Exploring
	out, steps := envbuild.Output{Progress: c.progress}, &access{walker: &e.Walker}
	flags := command.Flags()
	exploringFlags(command, &e)
	flags.StringVar(&steps.scenario, "scenario", "",
		"sign in and go through the application by the steps in this `file`")
	flags.StringVar(&out.Name, "name", "", "the environment's kebab-case `name` (default from the directory)")
	flags.IntVar(&out.Tasks.Count, "tasks", 20, "derive this `number` of tasks for agents, each with a proven verifier")
	command.RunE = func(command *cobra.Command, args []string) error {
		e.URL, out.Directory = args[0], args[1]
		directory, err := filepath.Abs(out.Directory)
		if err != nil {
			return err
		}
		out.Name = cmp.Or(out.Name, envbuild.NameOfFile(directory))
		if err := out.Check(); err != nil {
			return err
		}
		ctx, stop := untilHangUp(command.Context())
		defer stop()
		file := directory + ".capture.json"
		if steps.scenario == "" {
			return c.recordThen(ctx, &e, true, file, func(saved string) error {
				return c.clone(ctx, e, out, replacing(saved))
			})
		}
		return steps.use(ctx, c, &e.Application, func() error { return c.clone(ctx, e, out, creating(file)) })
	}
	return command
}

// clone explores and builds. If the explorer stops early, it says so and builds nothing.
func (c *console) clone(ctx context.Context, e envbuild.Exploring, out envbuild.Output, save saver) error {
	x, err := c.exploreAndSave(ctx, e, save)
	if err != nil {
		return err
	} else if x.Stopped != nil {
		return cmp.Or[error](c.print(cloned{Explored: x}, func(p *page) { p.explored(x) }), exitStatus(1))
	}
	report, err := envbuild.Build(ctx, []envbuild.Capture{{Evidence: x.Evidence}},
		envbuild.Reading{HAROptions: capture.HAROptions{Pages: true}}, out)
	if err != nil {
		failure := fault.From(err)
		failure.Remediation.Action += fmt.Sprintf(" The capture is in %s, for rea environment-build --pages.",
			display.ShellWord(x.Path))
		return failure
	}
	return c.print(cloned{x, report}, func(p *page) {
		p.exploration(x)
		p.line("")
		p.report(report, out.Directory)
	})
}

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

func init() { register(exploreCommand) }

// explored is the result of rea explore.
type explored struct {
	*envbuild.Exploration
	Path string `json:"path,omitempty"`
}

func exploreCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "explore <url>",
		GroupID: groupRecordings,
		Short:   "Send a live application the calls that teach most about it",
		Long: `Takes routes from recordings, an OpenAPI description or a GraphQL schema. Reads every list and row,
tries filters and orders, experiments on rows of its own, and asks what the copy still doubts. It
writes one capture Evidence file, which includes the recordings and no credentials.

Without --disposable it only reads. With it, it changes only rows that it made, and removes them at
the end or after Ctrl-C. With --reset-command it also changes existing rows and settings.`,
		Example: `  rea explore http://127.0.0.1:3000 --from shop.har --header-env Authorization=APP_AUTH \
    --disposable --output shop.json
  rea explore http://127.0.0.1:3000 --openapi openapi.yaml --disposable --dry-run`,
		Args: takes(1, 1),
	}
	var e envbuild.Exploring
	flags := command.Flags()
	from := flags.StringArray("from", nil, "take routes and the starting data from this `recording` (repeatable)")
	flags.StringVar(&e.OpenAPI, "openapi", "",
		"take routes from the OpenAPI description in this `file`, or at this URL")
	exploringFlags(command, &e)
	flags.StringVar(&e.EditsFile, "edits", "",
		"learn under the facts and code in this `file`, so as not to ask what it settles")
	flags.BoolVar(&e.DryRun, "dry-run", false, "print what would be done with each route, and send nothing")
	pages := flags.Bool("pages", false, "walk the interface in a browser, and "+pagesUsage)
	access := accessFlags(command, &e.Application)
	output := flags.StringP("output", "o", "", "the `file` to write, which must not exist")
	command.MarkFlagsOneRequired("output", "dry-run")
	command.RunE = func(command *cobra.Command, args []string) error {
		e.URL, e.From = args[0], capturesAt(*from)
		if e.DryRun {
			access.scenario = ""
		} else if err := textfile.CheckNew("explore", "output", *output); err != nil {
			return err
		} else if *pages {
			access.walker = &e.Walker
		}
		ctx, stop := untilHangUp(command.Context())
		defer stop()
		return access.use(ctx, c, &e.Application, func() error { return c.explore(ctx, e, creating(*output)) })
	}
	return command
}

// explore runs the explorer, saves what it saw and prints the result. A run that ended early exits 1.
func (c *console) explore(ctx context.Context, e envbuild.Exploring, save saver) error {
	result, err := c.exploreAndSave(ctx, e, save)
	if err != nil {
		return err
	}
	if err = c.print(result, func(p *page) { p.explored(result) }); err == nil && result.Stopped != nil {
		return exitStatus(1)
	}
	return err
}

func (c *console) exploreAndSave(ctx context.Context, e envbuild.Exploring, save saver) (result explored, err error) {
	e.Progress = func(sent, budget int, doing string) {
		c.progress(fmt.Sprintf("%s: %d of %d requests", doing, sent, budget))
	}
	if result.Exploration, err = envbuild.Explore(ctx, e); err == nil && result.Evidence != nil {
		result.Path, err = save(result.Evidence)
	}
	return result, err
}

func (p *page) explored(r explored) {
	if p.exploration(r); r.Path != "" {
		p.line("\nNext")
		p.line("  rea environment-build %s ./my-app --name my-app%s", display.ShellWord(r.Path), pagesFlag(r.Evidence))
	}
}

func (p *page) exploration(r explored) {
	if r.Status == "planned" {
		p.line("The plan for %s. Nothing was sent; links and a GraphQL schema may add more.\n",
			display.Count(r.Routes, "route"))
		for _, step := range r.Plan {
			if step.Skipped == "" {
				p.line("  %s\t%s", step.Does, step.Route)
			}
		}
	} else {
		p.line("Sent %s on %s, and kept %d in %s.", display.Count(r.Requests, "request"),
			display.Count(r.Routes-len(r.Plan), "route"), r.Kept, r.Path)
		if r.Made > 0 {
			p.line("Made %s, of which %d could not be removed.", display.Count(r.Made, "row"), len(r.Left))
		}
	}
	if f := r.Final; f != nil && f.Calls > 0 {
		p.line("\nOf a last %s, the copy predicted %d (%.1f%%), declined %d and got %d wrong.",
			display.Count(f.Calls, "call"),
			f.Faithful, 100*float64(f.Faithful)/float64(f.Calls), f.Declined, f.Wrong)
	}
	p.someOf("Left in the application", r.Left, len(r.Left))
	p.someOf("Lists that differ from before", r.Changed, 8)
	p.someOf("Read for only some rows or pages", r.Sampled, 8)
	p.someOf("Out of requests; raise --max-requests for more", r.CutShort, 8)
	for _, same := range seq.GroupBy(r.Plan, func(s envbuild.ExploredRoute) string { return s.Skipped }) {
		if why := same[0].Skipped; why != "" {
			most := seq.Either(r.Status == "planned", len(same), 4)
			p.someOf("Left alone, since "+why, seq.Map(same, func(s envbuild.ExploredRoute) string { return s.Route }),
				most)
		}
	}
	p.someOf(fmt.Sprintf("Still in doubt: %d, of which these matter most", r.OpenDoubts), r.Doubts, len(r.Doubts))
	if r.Stopped != nil {
		p.line("\nStopped early (%s): %s", string(r.Stopped.Code), r.Stopped.Message)
		if r.Stopped.Code != fault.Cancelled {
			p.line("%s", r.Stopped.Remediation.Action)
		}
	}
}

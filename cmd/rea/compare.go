package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// belowMinimum tells drift apart from an error, which exits 1.
const belowMinimum exitStatus = 2

// missesShown is how many misses the summary lists without --all.
const missesShown = 15

func init() { register(compareCommand) }

func compareCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-compare <bundle> <capture>",
		GroupID: groupEnvironments,
		Short:   "Measure a bundle against a second recording",
		Long: `Runs the calls of a second recording against a bundle, offline, and compares each answer with the
application's. Record it from the same starting data as the first. Generated ids are mapped, and
clock readings are compared by form.

A call is faithful when the answers agree, declined when they differ and the environment said that
it could not answer from its state, and wrong otherwise. A HAR file or capture Evidence may stand in
place of the bundle.`,
		Example: `  rea environment-compare ./shop second.har
  rea environment-compare ./shop second.har --html report.html
  rea environment-compare ./shop nightly.har --min 90   # exits 2 below 90% faithful`,
		Args: takes(2, 2),
	}
	var options envbuild.Comparing
	flags := command.Flags()
	readingFlags(c, command, &options.HAROptions)
	flags.StringVar(&options.Origin, "origin", "",
		"the `origin` of the capture's calls (default the one that the bundle knows best)")
	flags.Float64Var(&options.Min, "min", 0, "exit 2 when less than this `percent` of the calls is faithful")
	flags.StringVar(&options.HTMLPath, "html", "",
		"write one page with the learned model and each miss side by side to this `file`")
	flags.BoolVar(&options.Strict, "strict", false, strictUsage)
	flags.StringVar(&options.EditsFile, "edits", "", editsUsage)
	all := flags.Bool("all", false, "list every tool and every miss")
	command.RunE = func(command *cobra.Command, args []string) error {
		c.progress("Comparing")
		result, err := envbuild.Compare(command.Context(), args[0], envbuild.Capture{Path: args[1]}, options)
		if err == nil {
			err = c.print(result, func(p *page) { p.comparison(result, *all) })
		}
		if err == nil && !result.Passed {
			return belowMinimum
		}
		return err
	}
	return command
}

func (p *page) comparison(r *envbuild.Comparison, all bool) {
	p.line("Compared %s with %s to %s.\n", r.Environment, display.Count(r.Calls, "call"), r.Origin)
	p.line("  faithful\t%5.1f%%\t%d", r.FaithfulPercent, r.Faithful)
	p.line("  declined\t%5.1f%%\t%d", r.DeclinedPercent, r.Declined)
	p.line("  wrong\t%5.1f%%\t%d", r.WrongPercent, r.Wrong)
	if d := r.Doubt; d.DoubtedFaithful+d.DoubtedWrong > 0 {
		p.line("\nMarked as guesses: %d of the faithful answers, and %d of the wrong.", d.DoubtedFaithful,
			d.DoubtedWrong)
		if all && len(d.Lucky) > 0 {
			p.line("The faithful ones are of the records %s.", strings.Join(seq.Map(d.Lucky, strconv.Itoa), ", "))
		}
	}
	if r.StatusOnly > 0 {
		p.line("\n%s had no recorded body, so only the status was compared.", display.Count(r.StatusOnly, "call"))
	}
	if !r.State.Served {
		p.line("\n%s", replayNotice(r.State))
	}
	if all || len(r.Misses) > 0 {
		p.line("\nTool\tfaithful\tdeclined\twrong")
		perfect := 0
		for _, t := range r.Tools {
			if all || t.Faithful < t.Calls {
				p.line("  %s\t%d\t%d\t%d", cmp.Or(t.Tool, "(no tool)"), t.Faithful, t.Declined, t.Wrong)
			} else {
				perfect++
			}
		}
		if perfect > 0 {
			p.line("  and %s with no miss", display.Count(perfect, "tool"))
		}
	}
	p.misses(r, all)
	if r.HTMLPath != "" {
		p.line("\nWrote %s.", r.HTMLPath)
	}
	if !r.Passed {
		p.line("\nFailed: %v%% faithful is below the minimum of %v%%.", r.FaithfulPercent, r.MinPercent)
	}
}

// misses lists what is wrong before what was declined.
func (p *page) misses(r *envbuild.Comparison, all bool) {
	shown := 0
	for _, verdict := range []string{"wrong", "declined"} {
		for _, miss := range r.Misses {
			if string(miss.Verdict) != verdict || shown == missesShown && !all {
				continue
			}
			if shown++; shown == 1 {
				p.line("\nMisses")
			}
			p.line("  %-8s  record %d  %s  (%s)", verdict, miss.Ordinal, display.Cut(miss.Request, 100),
				cmp.Or(miss.Tool, "no tool"))
			if d := miss.Difference; miss.Source != "refused" {
				p.line("            %s: want %s, got %s", d.At, d.Want, d.Got)
			}
			if len(miss.Doubts) > 0 {
				p.line("            doubted: %s", strings.Join(miss.Doubts, ", "))
			}
			if miss.Reason != "" {
				p.line("            %s: %s", miss.Reason, display.Cut(miss.Message, 160))
			}
		}
	}
	if shown < len(r.Misses) {
		p.line("  and %d more: see --all, --json or --html", len(r.Misses)-shown)
	}
}

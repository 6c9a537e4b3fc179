package main

import (
	"bufio"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/textfile"
	"github.com/rea-env/rea/scenario"
)

func init() { register(recordCommand) }

// recorded is the result of rea record.
type recorded struct {
	Status     string             `json:"status"`
	Path       string             `json:"path"`
	EvidenceID string             `json:"evidence_id"`
	Records    int                `json:"records"`
	Coverage   *envbuild.Coverage `json:"coverage"`
	NoCoverage string             `json:"no_coverage,omitempty"` // why it is null
	Warnings   []capture.Warning  `json:"warnings"`
}

func recordCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "record <url>",
		GroupID: groupRecordings,
		Short:   "Open a browser and record while you use an application",
		Long: `Opens a browser with a throwaway profile and records while you use the application. Close the window
or press Ctrl-C to finish. It then writes capture Evidence, without the credentials you used, and
says what a bundle would serve and what is worth recording next.

With --explore, press Enter in the terminal when you have been through the application once. The
explorer then carries on in that window, as rea explore does, and the file holds both.`,
		Example: `  rea record http://127.0.0.1:3000
  rea record http://127.0.0.1:3000 --output shop.capture.json
  rea record http://127.0.0.1:3000 --explore --disposable`,
		Args: takes(1, 1),
	}
	output := command.Flags().StringP("output", "o", "",
		"the `file` to write, which must not exist (default recording.capture.json, numbered if taken)")
	explore := command.Flags().Bool("explore", false, "when you press Enter, let the explorer carry on in that window")
	pages := command.Flags().Bool("pages", false, pagesUsage)
	var exploring envbuild.Exploring
	exploringFlags(command, &exploring)
	command.RunE = func(command *cobra.Command, args []string) error {
		if !*explore && slices.ContainsFunc([]string{"disposable", "exclude", "max-requests", "rate"},
			command.Flags().Changed) {
			return fault.New(fault.InvalidRequest,
				"--disposable, --exclude, --max-requests and --rate apply to exploring only",
				"Add --explore, or leave them out.")
		}
		if err := textfile.CheckNew("record", "output", *output); err != nil {
			return err
		}
		ctx, stop := untilHangUp(command.Context())
		defer stop()
		if exploring.URL = args[0]; *explore {
			return c.recordThen(ctx, &exploring, *pages, *output, func(saved string) error {
				return c.explore(ctx, exploring, replacing(saved))
			})
		}
		e, cleanup := scenario.Attended{URL: args[0], Pages: *pages, Opened: func() {
			c.tell((*page).recordingAdvice)
		}}.Record(ctx)
		return c.finishRecording(ctx, e, cleanup, *output)
	}
	return command
}

// finishRecording saves and describes what scenario.Record returned.
func (c *console) finishRecording(ctx context.Context, e *capture.Evidence, cleanup error, output string) error {
	if e == nil {
		return cleanup
	}
	path, err := saveRecording(output, e)
	if err != nil {
		return err
	}
	c.warn(cleanup)
	c.progress("Saved " + path + "; learning the application")
	result := assess(context.WithoutCancel(ctx), path, e)
	return c.print(result, func(p *page) { p.recorded(result, pagesFlag(e)) })
}

// warn tells of an error, if any, that leaves the result standing.
func (c *console) warn(err error) {
	if err != nil {
		c.tell(func(p *page) { p.line("%s. %s", err.Error(), fault.From(err).Remediation.Action) })
	}
}

// recordThen records until the person presses Enter, saves that, and lets the explorer work in the same window.
func (c *console) recordThen(ctx context.Context, e *envbuild.Exploring, pages bool, output string,
	explore func(saved string) error) error {
	entered := make(chan struct{})
	opened := func() {
		c.tell(func(p *page) {
			p.line("Recording. Sign in, open each part of the application, and create, " +
				"edit and delete one of each kind of thing.")
			p.line("Then leave the window open, and press Enter here to explore. Close it to keep only the recording.")
		})
		go func() {
			if _, err := bufio.NewReader(c.stdin).ReadString('\n'); err == nil {
				close(entered)
			}
		}()
	}
	var lent bool
	var failed error
	use := func(session *scenario.Session) {
		var path string
		lent = true
		if path, failed = saveRecording(output, session.Recording); failed != nil {
			return
		}
		c.tell(func(p *page) { p.line("Saved the recording in %s. Exploring; leave the window alone.", path) })
		if e.Browser, e.From = session, []envbuild.Capture{{Evidence: session.Recording}}; pages {
			e.Walker = session
		}
		failed = explore(path)
	}
	recording, cleanup := scenario.Attended{URL: e.URL, Pages: pages, Opened: opened, Done: entered,
		Use: use}.Record(ctx)
	if !lent {
		return c.finishRecording(ctx, recording, cleanup, output)
	}
	c.warn(cleanup)
	return failed
}

func (p *page) recordingAdvice() {
	p.line("Recording. Close the window or press Ctrl-C to finish. To teach rea the most:")
	p.line("  1. Before changing anything, open each list unfiltered, all its pages, and one item of each kind.")
	p.line("  2. Try each filter, search and sort.")
	p.line(
		"  3. Create, edit and delete each kind of thing twice, and reload the item and its list after every change.")
}

// assess says what a build would make of a recording. One that cannot be built from is still a recording.
func assess(ctx context.Context, path string, e *capture.Evidence) recorded {
	result := recorded{Status: "recorded", Path: path, EvidenceID: e.ID, Records: e.TotalRecords()}
	report, err := envbuild.Build(ctx, []envbuild.Capture{{Evidence: e}}, envbuild.Reading{},
		envbuild.Output{Name: "recording", DryRun: true})
	if err != nil {
		result.NoCoverage = fmt.Sprintf("No bundle can be built from it: %v. %s", err,
			fault.From(err).Remediation.Action)
		return result
	}
	if result.Coverage, result.Warnings = report.Coverage, report.Warnings; report.Coverage == nil {
		result.NoCoverage = replayNotice(report.State)
	}
	return result
}

func (p *page) recorded(r recorded, flags string) {
	p.line("Recorded %s in %s.", display.Count(r.Records, "request"), r.Path)
	if r.Coverage != nil {
		p.coverage(r.Coverage)
	} else {
		p.line("\n%s", r.NoCoverage)
	}
	p.warnings(r.Warnings)
	p.line("\nNext")
	p.line("  rea environment-build %s ./my-app --name my-app%s\t# add later recordings after the first",
		display.ShellWord(r.Path), flags)
}

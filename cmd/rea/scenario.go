package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/scenario"
	"github.com/rea-env/rea/tools"
)

func init() {
	register(captureScenarioCommand)
	register(validateScenarioCommand)
}

func captureScenarioCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "capture-browser-scenario <input>",
		GroupID: groupRecordings,
		Short:   "Run a scripted browser session and record it as capture Evidence",
		Long: `Runs a scenario in Chromium against a live application, where its writes really happen. The input is
a JSON file, inline JSON, or - for stdin. With --format json the result is capture Evidence, without
its credentials.

A failed step cancels the rest and is reported on stderr. What was recorded is still printed, and
the exit status is 0.`,
		Example: "  APP_PASSWORD=… rea capture-browser-scenario scenario.json --format json > capture.json",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := untilHangUp(command.Context())
			defer stop()
			s, err := c.readScenario(ctx, args[0])
			if err != nil {
				return err
			}
			e, err := scenario.Capture(ctx, s, func(done, total int, step string) {
				c.progress(fmt.Sprintf("Step %d of %d: %s", done+1, total, step))
			})
			if err != nil {
				return err
			}
			summary, err := tools.SummariseScenario(e)
			if err != nil {
				return err
			}
			if summary.FailedStep != nil {
				c.tell(func(p *page) { p.failedStep(summary.FailedStep) })
			}
			return c.print(e.Bytes(), func(p *page) {
				p.line("Completed %d of %s and recorded %s.", summary.StepsCompleted,
					display.Count(e.NormalizedResult.Get("steps").Len(), "step"),
					display.Count(summary.TotalRecords, "request"))
				for _, o := range summary.Origins {
					p.origin(o.Origin, o.Records, o.JSONResponses)
				}
				for _, refusal := range summary.Refusals {
					p.line("  %s was answered with %d", refusal.StepID, refusal.Status)
				}
				p.warnings(summary.Warnings)
				p.line("\nNothing was saved. To keep a session, run it with --format json > capture.json")
			})
		},
	}
}

func (p *page) failedStep(step *capture.ScenarioStep) {
	f := step.Error
	p.line("Step %s failed: %s", step.StepID, f.Message)
	p.line("  page\t%s", strings.TrimSpace(step.AfterURL+" "+f.PageTitle))
	if f.PageText != "" {
		p.line("  text\t%s", display.Cut(strings.Join(strings.Fields(f.PageText), " "), 300))
	}
	p.wrapped("controls", f.PageControls)
	p.line("Next: %s", f.Remediation)
}

func validateScenarioCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "validate-browser-scenario <input>",
		GroupID: groupRecordings,
		Short:   "Check a scenario without running it",
		Long:    "Checks a scenario as a capture would. It reads no environment variable and starts no browser.",
		Example: "  rea validate-browser-scenario scenario.json",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			s, err := c.readScenario(command.Context(), args[0])
			if err != nil {
				return err
			}
			actions, secrets := s.Size()
			return c.print(struct {
				Valid   bool `json:"valid"`
				Actions int  `json:"actions"`
				Secrets int  `json:"secrets"`
			}{true, actions, secrets}, func(p *page) {
				p.line("The scenario is valid: %s and %s.", display.Count(actions, "action"),
					display.Count(secrets, "secret"))
			})
		},
	}
}

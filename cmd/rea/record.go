package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
		Long: `Opens a browser with a throwaway profile and records while you use the application. Close the window or press
Ctrl-C to finish. It then writes capture Evidence, without the credentials you used, and says what a bundle
would serve and what is worth recording next.`,
		Example: `  rea record http://127.0.0.1:3000
  rea record http://127.0.0.1:3000 --output shop.capture.json`,
		Args: takes(1, 1),
	}
	output := command.Flags().StringP("output", "o", "", "the `file` to write, which must not exist (default recording.capture.json, numbered if taken)")
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := checkRecordingPath("record", *output); err != nil {
			return err
		}
		ctx, stop := untilHangUp(command.Context())
		defer stop()
		e, cleanup := scenario.Record(ctx, args[0], func() { c.tell((*page).recordingAdvice) })
		if e == nil {
			return cleanup
		}
		path, err := saveRecording(*output, e)
		if err != nil {
			return err
		}
		if cleanup != nil {
			c.tell(func(p *page) { p.line("%s. %s", cleanup.Error(), fault.From(cleanup).Remediation.Action) })
		}
		c.progress("Saved " + path + "; learning the application")
		result := assess(context.WithoutCancel(ctx), path, e)
		return c.print(result, func(p *page) { p.recorded(result) })
	}
	return command
}

func (p *page) recordingAdvice() {
	p.line("Recording. Close the window or press Ctrl-C to finish. To teach rea the most:")
	p.line("  1. Before changing anything, open each list unfiltered, all its pages, and one item of each kind.")
	p.line("  2. Try each filter, search and sort.")
	p.line("  3. Create, edit and delete each kind of thing twice, and reload the item and its list after every change.")
}

// checkRecordingPath refuses at the start what could not be written at the end, when a session's work would be lost.
func checkRecordingPath(operation, path string) error {
	refuse := func(message string) error {
		return fault.Invalid(operation, "Give --output a new file in a directory that you can write to.",
			fault.Issue{Path: []any{"output"}, Reason: "invalid_value", Message: message})
	}
	if _, err := os.Lstat(path); err == nil {
		return refuse(fmt.Sprintf("%q exists already", path))
	}
	trial, err := os.CreateTemp(filepath.Dir(path), ".rea-")
	if err != nil {
		return refuse(fmt.Sprintf("no file can be written in %q: %v", filepath.Dir(path), errors.Unwrap(err)))
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// saveRecording writes a whole file under a name that is free, and returns that name.
func saveRecording(wanted string, e *capture.Evidence) (string, error) {
	if wanted == "" {
		wanted = "recording.capture.json"
	}
	path := wanted
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			break
		}
		stem, extensions, _ := strings.Cut(filepath.Base(wanted), ".")
		path = filepath.Join(filepath.Dir(wanted), strings.TrimSuffix(fmt.Sprintf("%s-%d.%s", stem, n, extensions), "."))
	}
	return path, textfile.Replace(path, e.Bytes(), 0o600)
}

// assess says what a build would make of a recording. One that cannot be built from is still a recording.
func assess(ctx context.Context, path string, e *capture.Evidence) recorded {
	result := recorded{Status: "recorded", Path: path, EvidenceID: e.ID, Records: e.TotalRecords()}
	report, err := envbuild.Build(ctx, []envbuild.Capture{{Evidence: e}}, envbuild.Reading{}, envbuild.Output{Name: "recording", DryRun: true})
	if err != nil {
		result.NoCoverage = fmt.Sprintf("No bundle can be built from it: %v. %s", err, fault.From(err).Remediation.Action)
		return result
	}
	if result.Coverage, result.Warnings = report.Coverage, report.Warnings; report.Coverage == nil {
		result.NoCoverage = replayNotice(report.State)
	}
	return result
}

func (p *page) recorded(r recorded) {
	p.line("Recorded %s in %s.", display.Count(r.Records, "request"), r.Path)
	if r.Coverage != nil {
		p.coverage(r.Coverage)
	} else {
		p.line("\n%s", r.NoCoverage)
	}
	p.warnings(r.Warnings)
	p.line("\nNext")
	p.line("  rea environment-build %s ./my-app --name my-app\t# add later recordings after the first", display.ShellWord(r.Path))
}

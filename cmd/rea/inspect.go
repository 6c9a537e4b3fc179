package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/tools"
)

func init() {
	register(inspectCaptureCommand)
	register(inspectViewCommand)
}

func inspectCaptureCommand(c *console) *cobra.Command {
	var options capture.HAROptions
	command := &cobra.Command{
		Use:     "inspect-web-network-capture <file> [har]",
		GroupID: groupRecordings,
		Short:   "Read a HAR file into capture Evidence",
		Long:    "Reads a HAR file into capture Evidence, without its credentials. No recorded URL is contacted.",
		Example: `  rea inspect-web-network-capture shop.har har
  rea inspect-web-network-capture shop.har har --format json > capture.json`,
		Args: takes(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 && args[1] != "har" {
				return fault.Invalid(capture.OperationHAR, "Export the traffic as a HAR file, and give the format har.",
					fault.Issue{Path: []any{"format"}, Reason: "invalid_value", Expected: "har",
						Message: fmt.Sprintf("there is no capture format %q", args[1])})
			}
			ctx := command.Context()
			e, err := interruptible(ctx, func() (*capture.Evidence, error) {
				return capture.ReadHAR(ctx, args[0], options)
			})
			if err != nil {
				return err
			}
			if c.wantsJSON() {
				return c.print(e.Bytes(), nil)
			}
			summary, err := tools.SummariseCapture(e)
			if err != nil {
				return err
			}
			return c.print(nil, func(p *page) {
				p.line("%s holds %s, %d of them usable.", e.Subject.Name, display.Count(summary.TotalRecords, "record"),
					*summary.UsableRecords)
				for _, o := range summary.Origins {
					p.origin(o.Origin, o.Records, o.JSONResponses)
				}
				p.warnings(summary.Warnings)
				p.evidence(e)
			})
		},
	}
	command.Flags().IntSliceVar(&options.RecordOrdinals, "record", nil,
		"read only the entry with this `ordinal`, counting from 0 (repeatable)")
	readingFlags(c, command, &options)
	command.Flags().BoolVar(&options.Pages, "pages", false, pagesUsage)
	return command
}

func inspectViewCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect-analysis-view <input | bundle>",
		GroupID: groupRecordings,
		Short:   "Derive a view of capture Evidence: its manifest, state, model, coverage or records",
		Long: `Derives a view of capture Evidence. The input is a JSON file, inline JSON, or - for stdin, with the
members source and view, as the inspect_analysis_view tool takes them.

Given a bundle's directory instead, it prints the bundle's whole model.`,
		Example: `  rea inspect-analysis-view view.json --format json > manifest.json
  rea inspect-analysis-view '{"source": {"kind": "evidence-file", "path": "capture.json"}, "view": {"kind": "capture"}}'
  rea inspect-analysis-view ./shop --type order`,
		Args: takes(1, 1),
	}
	whole := envbuild.View{Limit: new(math.MaxInt32)}
	command.Flags().StringVar(&whole.Type, "type", "", "with a bundle, print only this `type` and the tools about it")
	command.Flags().StringVar(&whole.Tool, "tool", "", "with a bundle, print only this `tool`")
	derive := func(ctx context.Context, argument string) (*capture.Evidence, error) {
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			return envbuild.ProjectModel(ctx, envbuild.Capture{Path: argument}, whole)
		}
		if whole.Type != "" || whole.Tool != "" {
			return nil, fault.New(fault.InvalidRequest, "--type and --tool need a bundle's directory, and this is none",
				"Check the path. With JSON input, put type or tool in its view.")
		}
		input, err := c.readInput(ctx, argument)
		if err != nil {
			return nil, err
		}
		c.progress("Deriving the view")
		return tools.InspectView(ctx, input)
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		view, err := derive(command.Context(), args[0])
		if err != nil {
			return err
		}
		return c.print(view.Bytes(), func(p *page) {
			if p.view(view.NormalizedResult); view.NormalizedResult.Get("kind").Text() != envbuild.ViewModel {
				p.evidence(view)
			}
		})
	}
	return command
}

func (p *page) evidence(e *capture.Evidence) {
	p.line("\nEvidence %s\nAdd --json for all of it, in the form that other commands read.", e.ID)
}

func (p *page) view(result *jsontree.Value) {
	text := func(v *jsontree.Value, names ...string) string { return v.Get(names...).Text() }
	switch text(result, "kind") {
	case envbuild.ViewManifest:
		p.line("%s has %s; %s left out.", text(result, "origin"), display.Count(result.Get("tools").Len(), "tool"),
			display.Count(result.Get("excluded").Len(), "route"))
		for _, tool := range result.Get("tools").Items() {
			p.line("  %s\t%s\t%s", text(tool, "name"), text(tool, "method"),
				display.Cut(text(tool, "path_template"), 120))
		}
	case envbuild.ViewState:
		p.line("%s starts with %s and %s.", text(result, "origin"),
			display.Count(result.Get("entities").Len(), "entity"),
			display.Count(result.Get("documents").Len(), "document"))
		for _, t := range result.Get("types").Items() {
			p.line("  %s\tby %s\t%s", text(t, "name"), text(t, "id_field"), text(t, "collection_template"))
		}
	case envbuild.ViewOpenAPI:
		p.line("An OpenAPI description of %s; --json has it under normalized_result.openapi.",
			display.Count(result.Get("openapi", "paths").Len(), "path"))
	case envbuild.ViewCoverage:
		var coverage envbuild.Coverage
		if json.Unmarshal(result.Append(nil), &coverage) == nil {
			p.line("Coverage of %s", text(result, "origin"))
			p.coverage(&coverage)
		}
	case envbuild.ViewCapture:
		for _, record := range result.Get("records").Items() {
			entry := record.Get("reported")
			p.line("%s\t%s\t%s\t%s", text(record, "ordinal"), text(entry, "response", "status"),
				text(entry, "request", "method"),
				display.Cut(text(entry, "request", "url"), 120))
		}
	case envbuild.ViewScenario, envbuild.ViewModel:
		for line := range strings.Lines(text(result, "text")) {
			p.line("%s", strings.TrimRight(line, "\r\n"))
		}
	}
	if next := text(result, "next_offset"); next != "" {
		p.line("The next page has offset %s, of %s.", next, text(result, "total"))
	}
}

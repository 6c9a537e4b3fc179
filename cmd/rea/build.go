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
		Long: `Builds a bundle, offline, and says what it serves and what to record next. A capture is a HAR file or capture
Evidence. Further captures of the same application add to what is learned; the first gives the starting state.

The last argument is the directory, which must be absent or empty. With --dry-run it may be left out.`,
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
			return fault.Invalid("environment_build", fmt.Sprintf("Run `rea environment-build %s <directory>`, or add --dry-run.", display.ShellWord(last)),
				fault.Issue{Path: []any{"output_directory"}, Reason: "missing_argument", Message: "the bundle needs a directory"})
		}
		captures := make([]envbuild.Capture, len(args))
		for i, path := range args {
			captures[i].Path = path
		}
		report, err := envbuild.Build(command.Context(), captures, reading(), *out)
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
		Long:    "Writes a manifest view and its capture Evidence as a bundle. environment-build does this and the steps before it.",
		Example: "  rea environment-export manifest.json --evidence capture.json ./shop --name shop",
		Args:    takes(2, 2),
	}
	evidence := command.Flags().String("evidence", "", "the capture Evidence `file` that the manifest was projected from")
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

// manifestFlags adds the flags that steer a recording's way to a manifest, and returns the function that reads them.
func manifestFlags(c *console, command *cobra.Command) func() envbuild.Reading {
	var reading envbuild.Reading
	flags := command.Flags()
	readingFlags(c, command, &reading.HAROptions)
	flags.BoolVar(&reading.Pages, "pages", false, pagesUsage)
	flags.StringVar(&reading.Origin, "origin", "", "the API's `origin`, when it is not the one with the most JSON")
	flags.StringSliceVar(&reading.TemplateRules, "template-rule", nil, "apply only this opt-in `rule` for path parameters (repeatable; default all)")
	formatOnly := flags.Bool("format-rules-only", false, "make parameters only of numbers, UUIDs, hashes and dates")
	command.MarkFlagsMutuallyExclusive("template-rule", "format-rules-only")
	completeWith(command, "template-rule", envbuild.TemplateRules()...)
	return func() envbuild.Reading {
		if *formatOnly {
			reading.TemplateRules = []string{}
		}
		return reading
	}
}

func outputFlags(c *console, command *cobra.Command) *envbuild.Output {
	out := &envbuild.Output{Progress: c.progress}
	command.Flags().StringVar(&out.Name, "name", "", "the environment's kebab-case `name` (default from the origin)")
	tarballFlag(command, out)
	command.Flags().StringVar(&out.EditsFile, "edits", "", editsUsage)
	command.Flags().IntVar(&out.Tasks.Count, "tasks", 0, "derive this `number` of tasks for agents, each with a proven verifier")
	command.Flags().IntVar(&out.Tasks.Seed, "seed", 0, "another `number` derives other tasks")
	command.Flags().StringVar(&out.Tasks.File, "task-file", "", "a JSON `file` of your own tasks, as prompts with reference calls")
	command.Flags().StringVar(&out.Tasks.PromptFile, "prompt-file", "", "better prompts for the tasks, in a `file` like a bundle's tasks.jsonl")
	settingsFlags(command, &out.Settings)
	return out
}

func tarballFlag(command *cobra.Command, out *envbuild.Output) {
	command.Flags().StringVar(&out.PackageTarball, "package-tarball", "",
		"a .tar.gz `file` of rea's source for the image to build, in place of this version's")
	command.Flags().StringVar(&out.Program, "program", "",
		"a Linux `file` of this rea, or 'self', for the image to hold, so that it builds in seconds")
}

const strictUsage = "refuse each answer that is a guess, and replay only an equal request on unchanged data"

const pagesUsage = "keep the application's pages, scripts, styles, fonts and images, so that a browser can use the copy"

const editsUsage = "learn under the facts and code in this `file`"

// settingsFlags adds the flags that a server takes and a bundle stores for its server.
func settingsFlags(command *cobra.Command, s *envbuild.Settings) {
	flags := command.Flags()
	flags.BoolVar(&s.ReplayOnly, "replay-only", false, "replay the recorded responses and learn no state")
	flags.BoolVar(&s.Strict, "strict", false, strictUsage)
	flags.StringSliceVar(&s.IncludeTools, "include-tool", nil, "offer only the tools that match a `pattern` such as 'get_*' (repeatable)")
	flags.StringSliceVar(&s.ExcludeTools, "exclude-tool", nil, "leave out the tools that match a `pattern` (repeatable)")
	flags.BoolVar(&s.ShortNames, "short-names", false, "list tools under shorter names, such as list_issues; their long names still work")
	flags.IntVar(&s.MaxResultBytes, "max-result-bytes", 0, "the largest response body in one tool result")
	flags.IntVar(&s.MaxEpisodes, "max-episodes", 0, "how many episodes may live at once")
	flags.IntVar(&s.MaxEpisodeBytes, "max-episode-bytes", 0, "the largest state of one episode")
	flags.StringVar(&s.EpisodeIdle, "episode-idle", "", "the `duration` after which an unused episode ends (default 1h)")
	flags.StringVar(&s.PublicURL, "public-url", "", "the `URL` at which clients reach this one server, for the URLs of its episodes")
	flags.StringVar(&s.PublicAppURL, "public-app-url", "", "the same `URL` for the application port")
	flags.StringArrayVar(&s.AllowOrigins, "allow-origin", nil, "let pages of this `origin` call the application port (repeatable)")
}

func (p *page) report(r *envbuild.Report, directory string) {
	verb := map[string]string{"built": "Built", "exported": "Exported", "planned": "Would build"}[r.Status]
	records := display.Count(r.Capture.Records, "record")
	if r.Capture.Skipped > 0 {
		records += fmt.Sprintf(" (%d skipped)", r.Capture.Skipped)
	}
	p.line("%s %s: %s for %s, from %s.", verb, r.Name, display.Count(r.ToolCount, "tool"), r.Manifest.Origin, records)
	p.replay(&r.Replay)
	if e := r.Edits; e != nil {
		p.line("With %s in %s, rules reproduce %s; without them, %d.", display.Count(e.Edits, "edit"), e.File,
			display.Count(e.ByRules, "recorded call"), e.ByRulesBefore)
		if len(e.Lost) > 0 {
			p.line("They answer these records less well: %v.", e.Lost)
		}
		if len(e.Departures) > 0 {
			p.line("They depart on purpose from these records: %v.", e.Departures)
		}
	}
	if r.Coverage != nil {
		p.coverage(r.Coverage)
	} else {
		p.line("\n%s", replayNotice(r.State))
	}
	for i, d := range r.Doubts {
		p.heading(i, "Guesses that matter most; rea environment-explain lists them all")
		p.line("  %s\t%s", d.ID, display.Cut(d.Reason, 200))
	}
	if t := r.Tasks; t != nil {
		p.line("\n%s proven: %s, %s, %s and %d of your own. Dropped by the proof: %d.", display.Count(len(t.Names), "task"),
			display.Count(t.Questions, "question"), display.Count(t.Writes, "single write"), display.Count(t.Chains, "chain"), t.Own, t.Dropped)
		p.line("By level from 1 to 5: %v. In the test split: %d. Requests that cannot be done: %d.", t.Levels, t.Test, t.Impossible)
	}
	if r.Pages != nil && r.Pages.Clickable != nil {
		p.line("The recorded interface has the routes for %d of them; --json says which.", len(r.Pages.Clickable.With))
	}
	if len(r.Manifest.OtherOrigins) > 0 {
		p.line("\nOther origins, left out; --origin builds one of them instead")
		for _, o := range r.Manifest.OtherOrigins {
			p.line("  %s\t%s\t%d with JSON", o.Origin, display.Count(o.Records, "request"), o.JSONResponses)
		}
	}
	p.warnings(r.Warnings)
	if r.Status == "planned" {
		p.line("\nNothing was written.")
		return
	}
	p.line("\nNext")
	p.line("  rea environment-serve %s --app-port 8080\t# serve it here", display.ShellWord(directory))
	if r.Pages != nil {
		p.line("  http://127.0.0.1:8080/.rea/start\t# then open this in a browser")
	}
	p.line("  agent-env run %s\t# or in a container, with AgentEnv", display.ShellWord(directory))
}

func replayNotice(state envbuild.State) string {
	if state.Message == "" {
		return "It replays the recorded responses, as --replay-only asks."
	}
	return "It replays the recorded responses, because the state is unavailable: " + state.Message
}

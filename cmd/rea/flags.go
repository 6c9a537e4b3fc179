package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/listener"
)

const strictUsage = "refuse each answer that is a guess, and replay only an equal request on unchanged data"

const pagesUsage = "keep the application's pages, scripts, styles, fonts and images, so that a browser can use the copy"

const editsUsage = "learn under the facts and code in this `file`"

// manifestFlags adds the flags that steer a recording's way to a manifest, and returns the function that reads them.
func manifestFlags(c *console, command *cobra.Command) func() envbuild.Reading {
	var reading envbuild.Reading
	flags := command.Flags()
	readingFlags(c, command, &reading.HAROptions)
	flags.BoolVar(&reading.Pages, "pages", false, pagesUsage)
	flags.StringVar(&reading.Origin, "origin", "", "the API's `origin`, when it is not the one with the most JSON")
	flags.StringSliceVar(&reading.TemplateRules, "template-rule", nil,
		"apply only this opt-in `rule` for path parameters (repeatable; default all)")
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
	command.Flags().IntVar(&out.Tasks.Count, "tasks", 0,
		"derive this `number` of tasks for agents, each with a proven verifier")
	command.Flags().IntVar(&out.Tasks.Seed, "seed", 0, "another `number` derives other tasks")
	command.Flags().StringVar(&out.Tasks.File, "task-file", "",
		"a JSON `file` of your own tasks, as prompts with reference calls")
	command.Flags().StringVar(&out.Tasks.PromptFile, "prompt-file", "",
		"better prompts for the tasks, in a `file` like a bundle's tasks.jsonl")
	settingsFlags(command, &out.Settings)
	return out
}

func tarballFlag(command *cobra.Command, out *envbuild.Output) {
	command.Flags().StringVar(&out.PackageTarball, "package-tarball", "",
		"a .tar.gz `file` of rea's source for the image to build, in place of this version's")
	command.Flags().StringVar(&out.Program, "program", "",
		"a Linux `file` of this rea, or 'self', for the image to hold, so that it builds in seconds")
}

// settingsFlags adds the flags that a server takes and a bundle stores for its server.
func settingsFlags(command *cobra.Command, s *envbuild.Settings) {
	flags := command.Flags()
	flags.BoolVar(&s.ReplayOnly, "replay-only", false, "replay the recorded responses and learn no state")
	flags.BoolVar(&s.Strict, "strict", false, strictUsage)
	flags.StringSliceVar(&s.IncludeTools, "include-tool", nil,
		"offer only the tools that match a `pattern` such as 'get_*' (repeatable)")
	flags.StringSliceVar(&s.ExcludeTools, "exclude-tool", nil,
		"leave out the tools that match a `pattern` (repeatable)")
	flags.BoolVar(&s.ShortNames, "short-names", false,
		"list tools under shorter names, such as list_issues; their long names still work")
	flags.IntVar(&s.MaxResultBytes, "max-result-bytes", 0, "the largest response body in one tool result")
	flags.IntVar(&s.MaxEpisodes, "max-episodes", 0, "how many episodes may live at once")
	flags.IntVar(&s.MaxEpisodeBytes, "max-episode-bytes", 0, "the largest state of one episode")
	flags.StringVar(&s.EpisodeIdle, "episode-idle", "",
		"the `duration` after which an unused episode ends (default 1h)")
	flags.StringVar(&s.PublicURL, "public-url", "",
		"the `URL` at which clients reach this one server, for the URLs of its episodes")
	flags.StringVar(&s.PublicAppURL, "public-app-url", "", "the same `URL` for the application port")
	flags.StringArrayVar(&s.AllowOrigins, "allow-origin", nil,
		"let pages of this `origin` call the application port (repeatable)")
}

// readingFlags adds the flags of every command that reads a HAR file.
func readingFlags(c *console, command *cobra.Command, options *capture.HAROptions) {
	command.Flags().StringArrayVar(&options.Redact, "redact", nil,
		"treat the values of this header, parameter or member `name` as credentials (repeatable)")
	command.Flags().StringArrayVar(&options.Keep, "keep", nil,
		"keep the values of this member `name`, which would get made-up ones as secrets (repeatable)")
	command.Flags().BoolVar(&options.AllowTruncated, "allow-truncated", false,
		"use the whole entries of a HAR file whose end is cut off")
	options.Progress = func(done, total int64) {
		c.progress(fmt.Sprintf("Reading the recording: %d of %d MB", done>>20, total>>20))
	}
}

// addressFlags adds --host and --port, and returns the function that resolves them once they are parsed.
func addressFlags(command *cobra.Command) func() (listener.Config, error) {
	host := command.Flags().String("host", "", "the address to listen on (default $MCP_HOST, then 127.0.0.1)")
	port := command.Flags().Int("port", 0, "the MCP port (default $MCP_PORT, then a free one)")
	return func() (listener.Config, error) {
		if !command.Flags().Changed("port") {
			return listener.Resolve(*host, nil)
		}
		return listener.Resolve(*host, port)
	}
}

// exploringFlags adds the flags that say what the explorer may do.
func exploringFlags(command *cobra.Command, e *envbuild.Exploring) {
	flags := command.Flags()
	flags.BoolVar(&e.Disposable, "disposable", false, "let the explorer create rows, change them and delete them")
	flags.StringArrayVar(&e.Exclude, "exclude", nil,
		"leave alone the routes that match this `pattern`, such as '/admin/*' or 'DELETE *' (repeatable)")
	flags.IntVar(&e.MaxRequests, "max-requests", envbuild.DefaultMaxRequests, "send at most this many requests")
	rateFlag(command, &e.Application)
}

func rateFlag(command *cobra.Command, app *envbuild.Application) {
	command.Flags().IntVar(&app.Rate, "rate", envbuild.DefaultRate, "send at most this many requests in a second")
}

// completeWith offers a flag's values to shell completion.
func completeWith(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

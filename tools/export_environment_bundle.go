package tools

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/fault"
)

const operationExport = "export_environment_bundle"

func init() {
	register(about{
		name: operationExport, title: "Build a bundle",
		description: "Builds a bundle from capture Evidence, offline, as `rea environment-build` does: a folder that " +
			"AgentEnv runs and environment_serve serves. The report's coverage says what is served, " +
			"and what to record again. A refusal writes nothing.",
	}, exportBundle)
}

type exportInput struct {
	Source          source            `json:"source" jsonschema_description:"The capture, which gives the starting state. An evidence-file may also be a HAR file."`
	MoreSources     []source          `json:"more_sources,omitempty" jsonschema_description:"Further captures of the same application, which add to what is learned."`
	OutputDirectory string            `json:"output_directory" jsonschema_description:"An absolute path that does not exist, in a directory that does."`
	Name            string            `json:"name,omitempty" jsonschema_description:"The environment's kebab-case name. Required for a retained capture of a loopback or IP origin."`
	TemplateRules   []string          `json:"template_rules,omitempty" jsonschema_description:"The opt-in rules for path parameters: all five by default, none for an empty list."`
	Origin          string            `json:"origin,omitempty" jsonschema_description:"The API's origin, when it is not the one with the most JSON."`
	Redact          []string          `json:"redact,omitempty" jsonschema_description:"Further headers, query parameters or body members whose values are credentials."`
	Keep            []string          `json:"keep,omitempty" jsonschema_description:"Members that only seem secret."`
	AllowTruncated  bool              `json:"allow_truncated,omitempty" jsonschema_description:"Use the whole entries of a HAR file whose end is cut off."`
	Pages           bool              `json:"pages,omitempty" jsonschema_description:"Keep the front end too, for browser agents."`
	PackageTarball  string            `json:"package_tarball,omitempty" jsonschema_description:"The absolute path of a .tar.gz of rea's source for the image to build, in place of this version's."`
	Program         string            `json:"program,omitempty" jsonschema_description:"The absolute path of a Linux build of this rea, or self, for the image to hold, so that it builds in seconds."`
	Settings        envbuild.Settings `json:"settings,omitempty" jsonschema_description:"What the bundle's server offers."`
	EditsFile       string            `json:"edits_file,omitempty" jsonschema_description:"The absolute path of a Starlark file of facts and code that correct what is learned."`
	Tasks           int               `json:"tasks,omitempty" jsonschema_description:"How many tasks for agents to derive, each with a proven verifier."`
	Seed            int               `json:"seed,omitempty" jsonschema_description:"Another seed derives other tasks."`
	TaskFile        string            `json:"task_file,omitempty" jsonschema_description:"The absolute path of a JSON array of your own tasks, each {name, prompt, calls: [{tool, arguments}], answer?}."`
	PromptFile      string            `json:"prompt_file,omitempty" jsonschema_description:"The absolute path of a copy of tasks.jsonl, from an equal build, in which you reworded prompts. Keep their values."`
	DryRun          bool              `json:"dry_run,omitempty" jsonschema_description:"Check and report, and write nothing."`
}

func exportBundle(ctx context.Context, c call, in exportInput) (*envbuild.Report, error) {
	err := cmp.Or(checkOutputDirectory(operationExport, in.OutputDirectory),
		absoluteIfGiven(in.PackageTarball, operationExport, "package_tarball"),
		absoluteIfGiven(in.PromptFile, operationExport, "prompt_file"),
		absoluteIfGiven(in.TaskFile, operationExport, "task_file"),
		absoluteIfGiven(in.EditsFile, operationExport, "edits_file"))
	if err == nil && in.Program != "self" {
		err = absoluteIfGiven(in.Program, operationExport, "program")
	}
	if err != nil {
		return nil, err
	}
	first, err := c.find(in.Source, operationExport, "source")
	if err != nil {
		return nil, err
	}
	captures := []envbuild.Capture{first}
	for i, from := range in.MoreSources {
		more, err := c.find(from, operationExport, "more_sources", i)
		if err != nil {
			return nil, err
		}
		captures = append(captures, more)
	}
	report, err := envbuild.Build(ctx, captures,
		envbuild.Reading{
			HAROptions: capture.HAROptions{Redact: in.Redact, Keep: in.Keep, AllowTruncated: in.AllowTruncated,
				Pages: in.Pages},
			TemplateRules: in.TemplateRules, Origin: in.Origin,
		},
		envbuild.Output{
			Directory: in.OutputDirectory, Name: in.Name, PackageTarball: in.PackageTarball, DryRun: in.DryRun,
			Settings:  in.Settings,
			EditsFile: in.EditsFile, Program: in.Program,
			Tasks:    envbuild.Tasks{Count: in.Tasks, Seed: in.Seed, File: in.TaskFile, PromptFile: in.PromptFile},
			Progress: c.steps(),
		})
	if err != nil && fault.From(err).Details["operation"] != nil {
		return nil, fault.From(err).With("operation", operationExport)
	}
	return report, err
}

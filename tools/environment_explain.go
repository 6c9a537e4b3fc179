package tools

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
)

const operationExplain = "environment_explain"

func init() {
	register(about{
		name: operationExplain, title: "Explain an answer, or list the guesses",
		description: "Shows, offline, why a bundle answers a call as it does: the rule behind each part, the records " +
			"that support it, its rivals, and what to record or edit to settle it. Give a call, a record of a " +
			"recording (a miss from environment_compare), or a decision. With none, lists the guesses, " +
			"the most consequential first.",
	}, explainEnvironment)
}

type explainInput struct {
	BundleDirectory string   `json:"bundle_directory" jsonschema_description:"The absolute path of a bundle, or of a HAR file to learn from without building one."`
	Call            string   `json:"call,omitempty" jsonschema_description:"A method and a path, or a tool's name, then perhaps a space and the JSON of its body or arguments."`
	Before          []string `json:"before,omitempty" jsonschema_description:"Calls in the same form, which are made first."`
	Record          *int     `json:"record,omitempty" jsonschema:"minimum=0" jsonschema_description:"The ordinal of a recorded call to explain, after those before it."`
	Source          *source  `json:"source,omitempty" jsonschema_description:"The recording that record is in; the bundle's own by default."`
	Redact          []string `json:"redact,omitempty" jsonschema_description:"As for environment_compare."`
	Keep            []string `json:"keep,omitempty" jsonschema_description:"As for environment_compare."`
	Decision        string   `json:"decision,omitempty" jsonschema_description:"A decision that a doubt names, such as d12."`
	Strict          bool     `json:"strict,omitempty" jsonschema_description:"Answer as a strict server does."`
	EditsFile       string   `json:"edits_file,omitempty" jsonschema_description:"The absolute path of a Starlark file of facts and code that correct what is learned."`
	Offset          int      `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"The first doubt to return, counting from 0."`
	Limit           int      `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100" jsonschema_description:"How many doubts or decisions to return; 10 by default."`
}

type explainOutput struct {
	envbuild.Explanation
	NextOffset *int `json:"next_offset" jsonschema:"nullable" jsonschema_description:"The offset of the next page of doubts or decisions; null on the last."`
}

func explainEnvironment(ctx context.Context, c call, in explainInput) (*explainOutput, error) {
	err := cmp.Or(requireAbsolute(in.BundleDirectory, operationExplain, "bundle_directory"),
		absoluteIfGiven(in.EditsFile, operationExplain, "edits_file"))
	what := envbuild.Explaining{Call: in.Call, Before: in.Before, Record: in.Record, Decision: in.Decision,
		Strict:    in.Strict,
		EditsFile: in.EditsFile, HAROptions: capture.HAROptions{Redact: in.Redact, Keep: in.Keep}}
	if err == nil && in.Source != nil {
		what.Recording, err = c.find(*in.Source, operationExplain, "source")
	}
	if err != nil {
		return nil, err
	}
	result, err := envbuild.Explain(ctx, in.BundleDirectory, what)
	if err != nil {
		return nil, err
	}
	out, limit := &explainOutput{Explanation: *result}, cmp.Or(in.Limit, 10)
	if out.Call != nil {
		out.Call.Decisions, out.NextOffset = pageOf(out.Call.Decisions, in.Offset, limit)
	} else {
		out.Doubts, out.NextOffset = pageOf(out.Doubts, in.Offset, limit)
	}
	return out, nil
}

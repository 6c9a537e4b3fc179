package tools

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
)

const operationCompare = "environment_compare"

func init() {
	register(about{
		name: operationCompare, title: "Measure a bundle against a recording",
		description: "Runs the calls of a second recording, made from the same starting data, against a bundle, " +
			"offline, as `rea environment-compare` does. Counts the answers that are faithful, declined (the " +
			"environment said that it could not answer) and wrong, overall and per tool, " +
			"and gives a page of the misses, each with its first difference.",
	}, compareEnvironment)
}

type compareInput struct {
	BundleDirectory string   `json:"bundle_directory" jsonschema_description:"The absolute path of a bundle, or of a HAR file to learn from without building one."`
	Source          source   `json:"source" jsonschema_description:"The recording to compare with. An evidence-file may also be a HAR file."`
	Origin          string   `json:"origin,omitempty" jsonschema_description:"The origin of its calls; by default the one that the bundle knows best."`
	Redact          []string `json:"redact,omitempty" jsonschema_description:"Further headers, query parameters or body members whose values are credentials."`
	Keep            []string `json:"keep,omitempty" jsonschema_description:"Members that only seem secret."`
	AllowTruncated  bool     `json:"allow_truncated,omitempty" jsonschema_description:"Use the whole entries of a HAR file whose end is cut off."`
	Min             float64  `json:"min,omitempty" jsonschema:"minimum=0,maximum=100" jsonschema_description:"The percentage of faithful calls at which passed is true."`
	Strict          bool     `json:"strict,omitempty" jsonschema_description:"Compare as a strict server answers: each guess is refused."`
	EditsFile       string   `json:"edits_file,omitempty" jsonschema_description:"The absolute path of a Starlark file of facts and code that correct what is learned."`
	HTMLPath        string   `json:"html_path,omitempty" jsonschema_description:"The absolute path of a page to write for people, with the learned model and each miss side by side."`
	Offset          int      `json:"offset,omitempty" jsonschema:"minimum=0" jsonschema_description:"The first miss to return, counting from 0."`
	Limit           int      `json:"limit,omitempty" jsonschema:"minimum=1,maximum=100" jsonschema_description:"How many misses to return; 20 by default."`
}

type compareOutput struct {
	envbuild.Comparison
	NextOffset *int `json:"next_offset" jsonschema:"nullable" jsonschema_description:"The offset of the next page of misses; null on the last."`
}

func compareEnvironment(ctx context.Context, c call, in compareInput) (*compareOutput, error) {
	err := cmp.Or(requireAbsolute(in.BundleDirectory, operationCompare, "bundle_directory"),
		absoluteIfGiven(in.HTMLPath, operationCompare, "html_path"),
		absoluteIfGiven(in.EditsFile, operationCompare, "edits_file"))
	if err != nil {
		return nil, err
	}
	recording, err := c.find(in.Source, operationCompare, "source")
	if err != nil {
		return nil, err
	}
	result, err := envbuild.Compare(ctx, in.BundleDirectory, recording, envbuild.Comparing{
		HAROptions: capture.HAROptions{Redact: in.Redact, Keep: in.Keep, AllowTruncated: in.AllowTruncated},
		Origin:     in.Origin, Min: in.Min, Strict: in.Strict, EditsFile: in.EditsFile, HTMLPath: in.HTMLPath,
	})
	if err != nil {
		return nil, err
	}
	out := &compareOutput{Comparison: *result}
	out.Misses, out.NextOffset = pageOf(out.Misses, in.Offset, cmp.Or(in.Limit, 20))
	return out, nil
}

package envbuild

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/compare"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/internal/textfile"
)

// Comparing says how a recording is compared with an environment. The zero value suits most.
type Comparing struct {
	capture.HAROptions
	Origin    string  // of the recording's calls; by default the one that the environment knows best
	Min       float64 // the percentage of faithful calls that passes
	Strict    bool    // as the setting; a strict bundle is compared so in any case
	EditsFile string  // as for serving
	HTMLPath  string  // where to write the page, if anywhere; only an earlier page is replaced
}

// Comparison says how faithfully an environment answered the calls of a recording.
type Comparison struct {
	Passed     bool    `json:"passed" jsonschema_description:"Whether the share of faithful calls reaches min_percent."`
	MinPercent float64 `json:"min_percent"`
	State      State   `json:"state"`
	HTMLPath   string  `json:"html_path,omitempty"`
	judge.Report
}

// Compare runs a recording's calls, offline and from the starting state, against a bundle's directory or
// against the environment that a capture would give. It changes nothing but the page.
func Compare(ctx context.Context, environment string, recording Capture, options Comparing) (*Comparison, error) {
	if !(options.Min >= 0 && options.Min <= 100) {
		return nil, invalidArgument(operationCompare, "min",
			fmt.Sprintf("the minimum is %v, which is not from 0 to 100", options.Min), "Give a percentage, such as 90.")
	}
	if err := checkPagePath(options.HTMLPath); err != nil {
		return nil, err
	}
	evidence, err := recording.read(ctx, options.HAROptions)
	if err != nil {
		return nil, err
	}
	records, err := evidence.Records()
	if err != nil {
		return nil, err
	}
	e, err := Open(ctx, environment, Options{Settings: Settings{Strict: options.Strict}, EditsFile: options.EditsFile})
	if err != nil {
		return nil, err
	}
	report, err := compare.Run(ctx, e.replica, e.replica.Start(), e.replica.Manifest.Wire.Unfold(records),
		options.Origin)
	if err != nil {
		return nil, err
	}
	report.Environment = e.description.Name
	if options.HTMLPath != "" {
		page, err := compare.Page(report, e.replica)
		if err == nil {
			err = textfile.Replace(options.HTMLPath, page, 0o644)
		}
		if err != nil {
			return nil, err
		}
	}
	return &Comparison{report.Reaches(options.Min), options.Min, e.description.State, options.HTMLPath, *report}, nil
}

// checkPagePath keeps a slip in the arguments from overwriting a recording.
func checkPagePath(path string) error {
	if path == "" {
		return nil
	}
	refuse := func(format, subject string) error {
		return invalidArgument(operationCompare, "html_path", fmt.Sprintf(format, subject),
			"Name a new file in a directory that exists.")
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return refuse("%q is not a directory, so the page cannot go there", filepath.Dir(path))
	}
	info, err := os.Lstat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() > 0 && !holdsPage(path) {
		return refuse("%q exists, and is not the page of an earlier comparison", path)
	}
	return nil
}

func holdsPage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	return err == nil && compare.IsPage(head)
}

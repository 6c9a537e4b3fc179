package envbuild

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// EditsReport says what an edits file did to the replay of the recording.
type EditsReport = edit.Report

// readEdits reads an edits file, and runs its top level so that a slip does not wait for the learner.
// With no path it returns nil.
func readEdits(operation, path string, settings Settings) (*edit.File, error) {
	if path == "" {
		return nil, nil
	}
	if settings.ReplayOnly {
		return nil, fault.New(fault.InvalidRequest, "replay learns nothing, so edits have no use with it",
			"Leave out --edits or --replay-only.")
	}
	source, err := textfile.Read(path, limits.EditsFile)
	if err != nil {
		return nil, err
	}
	file := &edit.File{Name: filepath.Base(path), Source: string(source)}
	_, err = sandbox.Load(file.Name, file.Source)
	return file, editsFault(operation, err)
}

// editsFault gives a fault in an edits file its next step.
func editsFault(operation string, err error) error {
	issue := func(message string) fault.Issue {
		return fault.Issue{Path: []any{"edits"}, Reason: "invalid_value", Message: message}
	}
	if worse, is := errors.AsType[*edit.Worse](err); is {
		next := "Correct the edit, or one that it builds on. To depart from the recording on purpose, " +
			"give it deliberate=True."
		if worse.Fails {
			next = "Correct that line."
		}
		return fault.Invalid(operation, next, issue(worse.Where+": "+strings.Join(seq.Head(worse.Records, 3), "; "))).
			With("records", worse.Records)
	}
	if bad, is := errors.AsType[*sandbox.Error](err); is {
		return fault.Invalid(operation, "Correct that line. The model view lists the types, fields and tools.",
			issue(bad.Error())).
			With("line", bad.Line)
	}
	return err
}

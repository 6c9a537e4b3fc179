package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/envbuild/internal/views"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Open loads a bundle's directory, or makes an environment straight from a HAR file or capture
// Evidence as a build would.
func Open(ctx context.Context, path string, options Options) (*Environment, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return openBundle(ctx, path, options)
	}
	s, err := options.Reading.subject(ctx, []Capture{{Path: path}})
	if err != nil {
		if e, _ := capture.ReadEvidence(ctx, path); fault.From(err).Code == fault.UnsupportedTarget && e != nil &&
			views.KindOf(e) == ViewManifest {
			return nil, fault.Invalid(operationServe,
				"Add --evidence with the capture that it was projected from, or name the bundle's directory.",
				fault.Issue{Path: []any{"evidence"}, Reason: "missing_argument",
					Message: fmt.Sprintf("%q is a manifest, which holds no responses", path)})
		}
		return nil, err
	}
	if name, _ := defaultName(s, path); bundle.CheckName(operationServe, name) == nil {
		options.Name = cmp.Or(options.Name, name)
	}
	return load(ctx, s, operationServe, options)
}

// OpenFiles is [OpenPair] for Evidence in files.
func OpenFiles(ctx context.Context, manifestPath, evidencePath string, options Options) (*Environment, error) {
	s, err := subject.ReadPair(ctx, operationServe, manifestPath, evidencePath)
	if err != nil {
		return nil, err
	}
	return loadSettled(ctx, s, options)
}

// OpenPair loads a manifest view with the capture that it was projected from.
func OpenPair(ctx context.Context, manifest, evidence *capture.Evidence, options Options) (*Environment, error) {
	s, err := subject.Pair(operationServe, manifest, evidence)
	if err != nil {
		return nil, err
	}
	return loadSettled(ctx, s, options)
}

// loadSettled loads a subject whose manifest was projected earlier.
func loadSettled(ctx context.Context, s *subject.Subject, options Options) (*Environment, error) {
	if options.Reading.adjusted() {
		return nil, fault.New(fault.InvalidRequest,
			"the origin, template rules and redactions of a manifest are settled, "+
				"and cannot be changed when serving it",
			"Build again from the recording with those flags, or serve the recording itself.")
	}
	if err := options.Reading.checkPages(operationServe, s); err != nil {
		return nil, err
	}
	return load(ctx, s, operationServe, options)
}

// openBundle loads the model that a bundle stores. Only one without a model is learned from.
func openBundle(ctx context.Context, directory string, options Options) (*Environment, error) {
	found, err := bundle.Locate(directory)
	if err != nil {
		return nil, err
	}
	options.Name, options.SettingsFile = cmp.Or(options.Name, found.Name), cmp.Or(options.SettingsFile, found.Settings)
	options.AnswersFile = cmp.Or(options.AnswersFile, answersIn(found))
	if options.ReplayOnly || options.EditsFile != "" {
		found.Model = ""
	}
	s, err := subject.ReadBundle(ctx, operationServe, found)
	if err != nil {
		return nil, err
	}
	e, err := loadSettled(ctx, s, options)
	if err == nil {
		e.warnOfChangedEdits(found, options)
		e.warnOfOldVerifiers(found, options)
	}
	return e, err
}

// answersIn returns the file of answers in a bundle's directory or, if the user put it there, beside its model.
func answersIn(found bundle.Environment) string {
	for _, folder := range []string{filepath.Dir(found.Manifest), found.Root} {
		if _, err := os.Stat(filepath.Join(folder, task.AnswersFile)); err == nil && folder != "" {
			return filepath.Join(folder, task.AnswersFile)
		}
	}
	return ""
}

// warnOfChangedEdits tells of a bundle whose edits file was changed in place, which alters nothing that is served.
func (e *Environment) warnOfChangedEdits(found bundle.Environment, options Options) {
	if found.Edits == "" || options.EditsFile != "" || e.replica.Model == nil {
		return
	}
	source, err := textfile.Read(found.Edits, limits.EditsFile)
	if err == nil && string(source) != cmp.Or(e.replica.Model.Edits, &model.Edits{}).Source {
		e.description.Warning = "This bundle's edits file is not the one that its model was learned under. " +
			"To apply it, add --edits " +
			display.ShellWord(found.Edits) + ", or build again."
		options.Log.Warn().Str("code", "changed-edits").Msg(e.description.Warning)
	}
}

// warnOfOldVerifiers tells of verifiers that would refuse the state which has just been learned for their bundle.
func (e *Environment) warnOfOldVerifiers(found bundle.Environment, options Options) {
	state := e.description.State
	if found.Model == "" && found.Root != "" && state.Served && task.Outdated(found.Root, state.EvidenceID) {
		e.description.Warning = "This bundle's verifiers were made by an earlier rea, and will refuse this server. " +
			"To mend them, run `rea environment-upgrade " + display.ShellWord(found.Root) + " <new directory>`."
		options.Log.Warn().Str("code", "old-verifiers").Msg(e.description.Warning)
	}
}

package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/display"
)

// Upgrade writes a bundle again with this release's learner, and leaves the old one as it is. It keeps the capture, the
// manifest and so the tools' names, and each task that can be proven again. It does not read the old model.
// The name, settings, edits and tasks are the old bundle's, whatever out says.
func Upgrade(ctx context.Context, old string, out Output) (*Report, error) {
	return rewrite(ctx, operationUpgrade, old, out)
}

func rewrite(ctx context.Context, operation, old string, out Output) (*Report, error) {
	out.Name, out.Settings, out.Tasks, out.EditsFile = "", Settings{}, Tasks{}, ""
	found, err := bundle.Locate(old)
	if err != nil {
		return nil, err
	}
	s, b, err := out.readExport(operation, found.Manifest, found.Evidence)
	if err != nil {
		return nil, err
	}
	if out.Name = cmp.Or(found.Name, s.Manifest.Name); found.Settings != "" {
		if out.Settings, err = readSettings(found.Settings); err != nil {
			return nil, err
		}
	}
	out.EditsFile = found.Edits
	var held []string
	if found.Root != "" {
		if out.storedTasks, err = task.ReadStored(found.Root, out.Name); err != nil {
			return nil, err
		}
		held = visibleFiles(found.Root)
	}
	if out.checker != nil && out.storedTasks == nil {
		return nil, invalidArgument(operation, "bundle", "the bundle has no tasks to check",
			"Build it with --tasks or --task-file.")
	}
	report, err := write(ctx, s, operation, out, b)
	if err != nil {
		return nil, err
	}
	report.Warnings = append(report.Warnings, notCopied(held, report)...)
	return report, nil
}

// visibleFiles lists the files below a directory, as far as it can be read.
func visibleFiles(directory string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(directory), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__"); {
		case err != nil || hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// notCopied warns of the old bundle's files that the report does not account for, such as a task written by hand.
func notCopied(held []string, report *Report) []capture.Warning {
	known := map[string]bool{}
	for _, file := range report.Files {
		known[file.Path] = true
	}
	for _, failure := range cmp.Or(report.Tasks, &TaskReport{}).Failures {
		steps, verifier, proof := task.Paths(failure.Name)
		known[steps], known[verifier], known[proof] = true, true, true
	}
	if held = slices.DeleteFunc(held, func(path string) bool { return known[path] }); len(held) == 0 {
		return nil
	}
	return []capture.Warning{{Code: "not-copied", Message: fmt.Sprintf(
		"The new bundle lacks %s of the old one: %s. Copy what you still need.",
		display.Count(len(held), "other file"), display.Cut(strings.Join(held, ", "), 400))}}
}

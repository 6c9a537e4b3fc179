package envbuild

import (
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/task"
)

// Output says where a bundle goes and what it is called.
type Output struct {
	Directory      string // absent or empty; a dry run needs none
	Name           string
	PackageTarball string // an archive of rea's source for the image to build, in place of this program's own
	Program        string // a Linux build of this release, or "self", for the image to hold in place of any source
	DryRun         bool
	EditsFile      string // corrections to learn under, which the bundle keeps
	Settings       Settings
	Tasks          Tasks
	Progress       func(doing string) // may be nil

	ownTasks    []task.Own     // read from Tasks.File
	storedTasks []*task.Stored // of the bundle that is being upgraded
	checker     *task.Checker  // holds those to the live application, if set
}

func (o Output) tell(doing string) {
	if o.Progress != nil {
		o.Progress(doing)
	}
}

// Check finds what would stop a build whatever its capture.
func (o Output) Check() error {
	_, err := o.prepare(operationBuild)
	return err
}

// NameOfFile returns the name for an environment that a file's or a directory's name suggests.
func NameOfFile(path string) string { return bundle.NameOfFile(path) }

// prepare makes the checks that need no capture, so that a slip does not wait for a long read.
func (o *Output) prepare(operation string) (_ bundle.Source, err error) {
	if o.ownTasks, err = o.Tasks.read(operation, o.Settings); err != nil {
		return bundle.Source{}, err
	}
	if _, err := readEdits(operation, o.EditsFile, o.Settings); err != nil {
		return bundle.Source{}, err
	}
	if o.Name != "" {
		if err := bundle.CheckName(operation, o.Name); err != nil {
			return bundle.Source{}, err
		}
	}
	if o.Directory != "" || !o.DryRun {
		if err := bundle.CheckDirectory(operation, o.Directory); err != nil {
			return bundle.Source{}, err
		}
	}
	switch {
	case o.Program != "" && o.PackageTarball != "":
		return bundle.Source{}, invalidArgument(operation, "program",
			"an image holds a program or compiles a source archive, not both", "Leave out one of the two.")
	case o.Program != "":
		return bundle.ReadProgram(operation, o.Program)
	case o.PackageTarball != "":
		return bundle.ReadSource(operation, o.PackageTarball)
	}
	return bundle.OwnSource()
}

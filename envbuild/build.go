package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/task"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const (
	operationBuild  = "environment_build"
	operationExport = "environment_export"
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
		return bundle.Source{}, fault.Invalid(operation, "Leave out one of the two.", fault.Issue{Path: []any{"program"},
			Reason: "invalid_value", Message: "an image holds a program or compiles a source archive, not both"})
	case o.Program != "":
		return bundle.ReadProgram(operation, o.Program)
	case o.PackageTarball != "":
		return bundle.ReadSource(operation, o.PackageTarball)
	}
	return bundle.OwnSource()
}

// Build writes a bundle from one or more recordings of an application, offline. It writes the same bytes as
// inspecting, projecting the manifest and exporting would. A refusal writes nothing.
func Build(ctx context.Context, captures []Capture, reading Reading, out Output) (*Report, error) {
	source, err := out.prepare(operationBuild)
	if err != nil {
		return nil, err
	}
	out.tell("Reading the recording")
	s, err := reading.subject(ctx, captures)
	if err != nil {
		return nil, err
	}
	var warnings []capture.Warning
	if name, fromFile := s.defaultName(captures[0].Path); out.Name == "" {
		if out.Name = name; name == "" {
			return nil, fault.Invalid(operationBuild, "Give a name such as my-app, with --name (or the tool's name argument).", fault.Issue{
				Path: []any{"name"}, Reason: "missing_argument", Message: fmt.Sprintf("the origin %s does not name the application, so the bundle needs a name", s.manifest.Origin),
			})
		}
		if fromFile {
			warnings = append(warnings, capture.Warning{Code: "name-from-file", Message: fmt.Sprintf("The origin is a bare address, so the name %s comes from the file; --name sets another.", name)})
		}
	}
	report, err := s.write(ctx, operationBuild, out, &bundle.Bundle{Manifest: s.manifestEvidence.Bytes(), Evidence: s.capture.Bytes(), Source: source})
	if err != nil {
		return nil, err
	}
	report.Warnings = append(warnings, report.Warnings...)
	if subject := s.capture.Subject; subject != nil && subject.Name == filepath.Base(captures[0].Path) {
		report.Capture.Input = "har"
	}
	return report, nil
}

// Export writes a manifest view and its capture as a bundle, which holds both files byte for byte.
func Export(ctx context.Context, manifestPath, evidencePath string, out Output) (*Report, error) {
	s, b, err := out.readExport(operationExport, manifestPath, evidencePath)
	if err != nil {
		return nil, err
	}
	out.Name = cmp.Or(out.Name, s.manifest.Name)
	report, err := s.write(ctx, operationExport, out, b)
	if err == nil {
		report.Status = "exported"
	}
	return report, err
}

// readExport checks the output, and begins a bundle with a manifest and its capture.
func (o *Output) readExport(operation, manifestPath, evidencePath string) (*subject, *bundle.Bundle, error) {
	source, err := o.prepare(operation)
	if err != nil {
		return nil, nil, err
	}
	b := &bundle.Bundle{Source: source}
	var manifest, evidence *capture.Evidence
	if b.Manifest, manifest, err = readWhole(manifestPath); err != nil {
		return nil, nil, err
	}
	if b.Evidence, evidence, err = readWhole(evidencePath); err != nil {
		return nil, nil, err
	}
	s, err := pairSubject(operation, manifest, evidence)
	return s, b, err
}

// readWhole reads a file once, so that the bytes that are copied are the bytes that were authenticated.
func readWhole(path string) ([]byte, *capture.Evidence, error) {
	data, err := textfile.ReadBytes(path, limits.EvidenceFile)
	if err != nil {
		return nil, nil, err
	}
	e, err := capture.Parse(data)
	if err != nil {
		problem := fault.From(err)
		problem.Message = fmt.Sprintf("%q: %s", filepath.Base(path), problem.Message)
		return nil, nil, problem
	}
	return data, e, nil
}

// write loads the environment as the bundle's server will, completes b from what it finds, and writes it.
func (s *subject) write(ctx context.Context, operation string, out Output, b *bundle.Bundle) (*Report, error) {
	if err := bundle.CheckName(operation, out.Name); err != nil {
		return nil, err
	}
	if len(b.Evidence) > limits.EvidenceFile {
		return nil, fault.New(fault.ResourceConstraint, fmt.Sprintf("the capture's Evidence is larger than the %s that a server reads", textfile.Size(limits.EvidenceFile)),
			"Record a shorter session, or an instance with less data.")
	}
	out.tell("Learning the application")
	e, err := s.environment(ctx, operation, Options{Name: out.Name, Settings: out.Settings, EditsFile: out.EditsFile})
	if err != nil {
		return nil, err
	}
	if err := s.describe(b, e); err != nil {
		return nil, err
	}
	tasks, warnings, err := out.addTasks(ctx, b, e)
	if err != nil {
		return nil, err
	}
	files, err := b.Files()
	if err != nil {
		return nil, err
	}
	report, err := s.report(ctx, e, b, files, out)
	if err != nil {
		return nil, err
	}
	if report.Pages != nil && tasks != nil {
		report.Pages.Clickable = clickable(e, tasks.Names, files)
	}
	if report.Tasks, report.Warnings = tasks, append(report.Warnings, warnings...); out.DryRun {
		return report, nil
	}
	out.tell("Writing the bundle")
	if err := bundle.Write(ctx, out.Directory, files); err != nil {
		return nil, err
	}
	report.Status = "built"
	return report, nil
}

func (s *subject) describe(b *bundle.Bundle, e *Environment) (err error) {
	state := e.description.State
	b.Name, b.Tools, b.Pages = e.description.Name, e.description.Tools, e.site != nil
	b.Provenance = bundle.Provenance{
		Origin: s.manifest.Origin, CaptureID: s.capture.ID, ManifestID: s.manifestEvidence.ID,
		ManifestDigest: s.manifestEvidence.NormalizedResult.Get("view_digest").Text(), StateID: state.EvidenceID,
	}
	if s.capture.Subject != nil {
		b.Provenance.ArtifactSHA256 = s.capture.Subject.Digest.SHA256
	}
	if tool, status, found := e.served.Probe(); found {
		b.Probe = &bundle.Probe{Tool: tool, Status: status}
	}
	if learned := e.replica.Model; learned != nil {
		b.Model, b.State = s.stored.data, &bundle.State{Summary: learned.Summary, Held: map[string]int{}}
		if s.edits != nil {
			b.Edits = []byte(s.edits.Source)
		}
		entities, _ := learned.Contents(learned.Start())
		for _, entity := range entities {
			b.State.Held[entity.Type]++
		}
	} else if b.ReplayBecause = state.Reason; state.Code != "" {
		b.ReplayBecause = state.Code + ": " + state.Message
	}
	description, err := e.openAPIFile()
	if err != nil {
		return err
	}
	b.Extra = append(b.Extra, description)
	b.Settings, err = e.settings.file()
	return err
}

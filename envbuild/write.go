package envbuild

import (
	"context"
	"fmt"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// write loads the environment as the bundle's server will, completes b from what it finds, and writes it.
func write(ctx context.Context, s *subject.Subject, operation string, out Output, b *bundle.Bundle) (*Report, error) {
	if err := bundle.CheckName(operation, out.Name); err != nil {
		return nil, err
	}
	if len(b.Evidence) > limits.EvidenceFile {
		return nil, fault.New(fault.ResourceConstraint,
			fmt.Sprintf("the capture's Evidence is larger than the %s that a server reads",
				textfile.Size(limits.EvidenceFile)),
			"Record a shorter session, or an instance with less data.")
	}
	out.tell("Learning the application")
	e, err := load(ctx, s, operation, Options{Name: out.Name, Settings: out.Settings, EditsFile: out.EditsFile})
	if err != nil {
		return nil, err
	}
	if err := describe(b, s, e); err != nil {
		return nil, err
	}
	tasks, err := out.addTasks(ctx, b, e)
	if err != nil {
		return nil, err
	}
	files, err := b.Files()
	if err != nil {
		return nil, err
	}
	report, err := newReport(ctx, s, e, b, files, out)
	if err != nil {
		return nil, err
	}
	if tasks != nil {
		var warnings []capture.Warning
		report.Tasks, warnings = taskReport(tasks.kept, tasks.dropped, out)
		if report.Warnings = append(report.Warnings, warnings...); report.Pages != nil {
			report.Pages.Clickable = clickable(e, tasks.kept)
		}
	}
	if out.DryRun {
		return report, nil
	}
	out.tell("Writing the bundle")
	if err := bundle.Write(ctx, out.Directory, files); err != nil {
		return nil, err
	}
	report.Status = "built"
	return report, nil
}

// describe gives a bundle what its environment serves, and where that came from.
func describe(b *bundle.Bundle, s *subject.Subject, e *Environment) error {
	state := e.description.State
	b.Name, b.Tools, b.Pages = e.description.Name, e.description.Tools, e.site != nil
	b.Provenance = bundle.Provenance{
		Origin: s.Manifest.Origin, CaptureID: s.Capture.ID, ManifestID: s.ManifestEvidence.ID,
		ManifestDigest: s.ManifestEvidence.NormalizedResult.Get("view_digest").Text(), StateID: state.EvidenceID,
	}
	if s.Capture.Subject != nil {
		b.Provenance.ArtifactSHA256 = s.Capture.Subject.Digest.SHA256
	}
	if tool, status, found := e.served.Probe(); found {
		b.Probe = &bundle.Probe{Tool: tool, Status: status}
	}
	if learned := e.replica.Model; learned != nil {
		b.Model, b.State = s.Learned.Data, &bundle.State{Summary: learned.Summary, Held: map[string]int{}}
		if s.Edits != nil {
			b.Edits = []byte(s.Edits.Source)
		}
		entities, _ := learned.Contents(learned.Start())
		for _, entity := range entities {
			b.State.Held[entity.Type]++
		}
	} else if b.ReplayBecause = state.Reason; state.Code != "" {
		b.ReplayBecause = state.Code + ": " + state.Message
	}
	description, err := jsontree.MarshalFile(e.served.OpenAPI())
	if err != nil {
		return err
	}
	b.Extra = append(b.Extra, bundle.File{Path: "openapi.json", Data: description})
	b.Settings, err = e.settings.file()
	return err
}

package envbuild

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/internal/fault"
)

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
	if name, fromFile := defaultName(s, captures[0].Path); out.Name == "" {
		if out.Name = name; name == "" {
			return nil, fault.Invalid(operationBuild,
				"Give a name such as my-app, with --name (or the tool's name argument).", fault.Issue{
					Path: []any{"name"}, Reason: "missing_argument",
					Message: fmt.Sprintf("the origin %s does not name the application, so the bundle needs a name",
						s.Manifest.Origin),
				})
		}
		if fromFile {
			warnings = append(warnings,
				capture.Warning{Code: "name-from-file",
					Message: fmt.Sprintf("The origin is a bare address, so the name %s comes from the file; "+
						"--name sets another.", name)})
		}
	}
	report, err := write(ctx, s, operationBuild, out,
		&bundle.Bundle{Manifest: s.ManifestEvidence.Bytes(), Evidence: s.Capture.Bytes(), Source: source})
	if err != nil {
		return nil, err
	}
	report.Warnings = append(warnings, report.Warnings...)
	if file := s.Capture.Subject; file != nil && file.Name == filepath.Base(captures[0].Path) {
		report.Capture.Input = "har"
	}
	return report, nil
}

package envbuild

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Export writes a manifest view and its capture as a bundle, which holds both files byte for byte.
func Export(ctx context.Context, manifestPath, evidencePath string, out Output) (*Report, error) {
	s, b, err := out.readExport(operationExport, manifestPath, evidencePath)
	if err != nil {
		return nil, err
	}
	out.Name = cmp.Or(out.Name, s.Manifest.Name)
	report, err := write(ctx, s, operationExport, out, b)
	if err == nil {
		report.Status = "exported"
	}
	return report, err
}

// readExport checks the output, and begins a bundle with a manifest and its capture.
func (o *Output) readExport(operation, manifestPath, evidencePath string) (*subject.Subject, *bundle.Bundle, error) {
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
	s, err := subject.Pair(operation, manifest, evidence)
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

package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// ReadBundle reads a bundle's capture, its manifest and its model, if any, and checks that they belong together.
func ReadBundle(ctx context.Context, operation string, found bundle.Environment) (*Subject, error) {
	var stored *Learned
	var reading errgroup.Group
	if found.Model != "" {
		reading.Go(func() (err error) {
			stored, err = readModel(operation, found.Model)
			return err
		})
	}
	s, err := ReadPair(ctx, operation, found.Manifest, found.Evidence)
	if err = cmp.Or(err, reading.Wait()); err != nil {
		return nil, err
	}
	s.Learned = stored
	if stored != nil && (stored.CaptureID != s.Capture.ID || stored.ManifestID != s.ManifestEvidence.ID) {
		return nil, badModel(operation, restoreModel,
			"%q was learned from another capture or manifest than this one", found.Model)
	}
	if stored != nil {
		if err := edit.CheckNames(s.Manifest, stored.Model.Edits); err != nil {
			return nil, badModel(operation, restoreModel, "%q is damaged: %s", found.Model, err)
		}
	}
	return s, nil
}

// ReadPair is [Pair] for Evidence in files.
func ReadPair(ctx context.Context, operation, manifestPath, evidencePath string) (*Subject, error) {
	manifest, err := capture.ReadEvidence(ctx, manifestPath)
	if err != nil {
		return nil, err
	}
	evidence, err := capture.ReadEvidence(ctx, evidencePath)
	if err != nil {
		return nil, err
	}
	return Pair(operation, manifest, evidence)
}

func readModel(operation, path string) (*Learned, error) {
	data, err := textfile.Read(path, limits.ModelFile)
	if err != nil {
		return nil, err
	}
	l, err := decodeModel(data)
	if err == nil {
		return l, nil
	}
	cause := display.Line(display.Cut(err.Error(), 400))
	if errors.Is(err, model.ErrNewer) {
		return nil, badModel(operation, "Use the rea that built the bundle, or a later one.",
			"%q cannot be read: %s", path, cause)
	}
	return nil, badModel(operation, restoreModel, "%q is damaged: %s", path, cause)
}

func decodeModel(data []byte) (*Learned, error) {
	file, err := model.Decode(data)
	if err == nil {
		err = interp.Check(file.Model)
	}
	if err != nil {
		return nil, err
	}
	return &Learned{File: file, Program: interp.New(file.Model)}, nil
}

const restoreModel = "Restore the file, or learn it again with `rea environment-upgrade <bundle> <new directory>`."

func badModel(operation, action, format string, args ...any) error {
	return fault.Invalid(operation, action,
		fault.Issue{Path: []any{"model"}, Reason: "invalid_format", Message: fmt.Sprintf(format, args...)})
}

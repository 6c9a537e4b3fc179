package envbuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// readBundle reads a bundle's capture, its manifest and its model, if any, and checks that they belong together.
func readBundle(ctx context.Context, found bundle.Environment, options Options) (*subject, error) {
	var stored *learned
	var reading errgroup.Group
	if found.Model != "" {
		reading.Go(func() (err error) {
			stored, err = readModel(found.Model)
			return err
		})
	}
	s, err := readPair(ctx, found.Manifest, found.Evidence, options)
	if err = cmp.Or(err, reading.Wait()); err != nil {
		return nil, err
	}
	s.stored = stored
	if stored != nil && (stored.CaptureID != s.capture.ID || stored.ManifestID != s.manifestEvidence.ID) {
		return nil, badModel(restoreModel, "%q was learned from another capture or manifest than this one", found.Model)
	}
	if stored != nil {
		if err := edit.CheckNames(s.manifest, stored.Model.Edits); err != nil {
			return nil, badModel(restoreModel, "%q is damaged: %s", found.Model, err)
		}
	}
	return s, nil
}

func readModel(path string) (*learned, error) {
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
		return nil, badModel("Use the rea that built the bundle, or a later one.", "%q cannot be read: %s", path, cause)
	}
	return nil, badModel(restoreModel, "%q is damaged: %s", path, cause)
}

const restoreModel = "Restore the file, or learn it again with `rea environment-upgrade <bundle> <new directory>`."

func badModel(action, format string, args ...any) error {
	return fault.Invalid(operationServe, action,
		fault.Issue{Path: []any{"model"}, Reason: "invalid_format", Message: fmt.Sprintf(format, args...)})
}

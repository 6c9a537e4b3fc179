// Package learn searches for the simplest model that reproduces a recording.
package learn

import (
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/fault"
)

// Learn derives a model from the records that the manifest cites. Equal input gives an equal model.
func Learn(context.Context, *manifest.Manifest, []capture.Record) (*model.Model, error) {
	return nil, fault.New(fault.UnsupportedTarget, "this version learns no state", "Serve the capture by replay.")
}

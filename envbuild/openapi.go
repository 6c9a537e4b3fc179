package envbuild

import (
	"context"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/internal/jsontree"
)

// openAPIFile returns the description of an environment's application port, as a file of its bundle.
func (e *Environment) openAPIFile() (bundle.File, error) {
	data, err := jsontree.MarshalFile(e.served.OpenAPI())
	return bundle.File{Path: "openapi.json", Data: data}, err
}

// openAPIView returns the same description as a view, under the member openapi.
func (s *subject) openAPIView(ctx context.Context) (*capture.Evidence, error) {
	e, err := s.environment(ctx, operationView, Options{})
	if err != nil {
		return nil, err
	}
	return sealView(s.capture, s.view(ViewOpenAPI), "inferred", jsontree.NewObject(jsontree.M("openapi", e.served.OpenAPI())),
		"It describes the copy, which knows only what the recording shows.")
}

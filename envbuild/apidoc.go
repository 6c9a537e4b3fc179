package envbuild

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// readOpenAPI reads a description. Credentials go along only if it is at the application's own origin.
func readOpenAPI(ctx context.Context, client *live.Client, name, base string) ([]apidoc.Operation, error) {
	var data []byte
	var err error
	if !strings.Contains(name, "://") {
		data, err = textfile.Read(name, limits.APIDescription)
	} else {
		data, err = download(ctx, client, name)
	}
	if err != nil {
		return nil, err
	}
	described, err := apidoc.OpenAPI(data, base)
	if err != nil {
		return nil, invalidArgument(operationExplore, "openapi",
			"the description cannot be read as OpenAPI 2.0 to 3.1: "+display.Cut(err.Error(), 300),
			"Give one JSON or YAML document that refers to no other.")
	}
	return described, nil
}

func download(ctx context.Context, client *live.Client, name string) ([]byte, error) {
	target, inside := client.Target(name)
	if !inside {
		var err error
		if client, _, err = (Application{URL: name}).connect(operationExplore); err != nil {
			return nil, err
		}
	}
	answer, err := client.Send(ctx, live.Request{Method: http.MethodGet, Target: target, Reads: true})
	if err != nil {
		return nil, err
	} else if answer.Status != http.StatusOK {
		return nil, invalidArgument(operationExplore, "openapi",
			fmt.Sprintf("the description's address answered %d", answer.Status),
			"Give the address that it is finally at, or save it and give the file.")
	}
	return textfile.Decode(answer.ResponseBody), nil
}

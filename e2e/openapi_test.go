package e2e

import (
	"path/filepath"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/rea-env/rea/internal/testkit"
)

func TestTheOpenAPIDescriptionIsValidForEachStyleOfAPI(t *testing.T) {
	t.Parallel()
	builds := [][]string{{example}, {example, "--replay-only"}}
	for _, trait := range []string{"plain-graphql", "jsonrpc-envelope", "odata", "multipart-upload"} {
		builds = append(builds, []string{filepath.Join(testkit.Shared(t, "traits"), trait, "record.har")})
	}
	for _, args := range builds {
		description, err := openapi3.NewLoader().
			LoadFromFile(filepath.Join(buildBundle(t, append(args, "--name", "app")...), "openapi.json"))
		check(t, err)
		if err := description.Validate(t.Context()); err != nil || description.Paths.Len() == 0 {
			t.Errorf("%v: %d paths, %v", args, description.Paths.Len(), err)
		}
	}
}

func TestTheOpenAPIViewIsTheBundlesDescription(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk")
	held := parse(t, []byte(readTree(t, directory)["openapi.json"]))
	expect(t, held.Get("paths", "/api/tickets/{id}", "get"), "/parameters/0/schema", `{"type":"integer"}`,
		"/responses/200/content/application~1json/schema/$ref", `"#/components/schemas/ticket"`)
	view := rea(t, "inspect-analysis-view", `{"source": {"kind": "evidence-file", "path": "`+
		filepath.Join(directory, "envs", "helpdesk", "evidence.json")+`"}, "view": {"kind": "environment-openapi"}}`)
	expect(t, view.At("/normalized_result/openapi"), "/paths", held.Get("paths").String(), "/components",
		held.Get("components").String())
}

package manifest

import (
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/testkit"
)

func readShared(t testing.TB, elements ...string) []capture.Record {
	t.Helper()
	evidence, err := capture.Open(t.Context(), testkit.Shared(t, elements...), capture.HAROptions{})
	if err != nil {
		t.Fatal(err)
	}
	records, err := evidence.Records()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func TestCorpus(t *testing.T) {
	for _, c := range []struct {
		name          string
		tools         int
		routes, never string
	}{
		{"gitea", 42,
			"DELETE,GET,PATCH /api/v1/repos/{owner}/{repo}; DELETE,GET,PATCH " +
				"/api/v1/repos/{owner}/{repo}/issues/{numeric}; GET " +
				"/api/v1/repos/{owner}/{repo}/issues/comments; GET /api/v1/repos/search; " +
				"DELETE,GET,PATCH /api/v1/orgs/{org}; DELETE,PUT /api/v1/user/starred/{owner}/{repo}",
			"lumen trailhead tile northwind bookings atelier papercrane fjord such importer"},
		{"jupyter", 17, "DELETE,GET,PATCH,POST,PUT /api/contents/{path*}; GET,POST " +
			"/api/contents/{path*}/checkpoints; DELETE,POST /api/contents/{path*}/checkpoints/{checkpoint_id}; " +
			"GET /lab/api/settings/{id*}", "models readme jupyterlab 1798"},
		{"miniflux", 28, "GET /v1/feeds/counters; PUT /v1/feeds/{numeric}/mark-all-as-read; GET /v1/me", "999"},
		{"mlflow", 47,
			"POST /api/2.0/mlflow/runs/log-metric; POST /api/2.0/mlflow/runs/set-tag; " +
				"GET /api/2.0/mlflow/experiments/get-by-name", "{"},
		{"postgraphile", 32, "POST /graphql", "post_graphql"},
	} {
		t.Run(c.name, func(t *testing.T) {
			records := readShared(t, "corpus", c.name, "record.har")
			m := build(t, records, OptInRules()...)
			if len(m.Tools) != c.tools {
				t.Errorf("%d tools, want %d: %q", len(m.Tools), c.tools, routes(m))
			}
			for route := range strings.SplitSeq(c.routes, "; ") {
				if !slices.Contains(routes(m), route) {
					t.Errorf("no route %s", route)
				}
			}
			for _, tool := range m.Tools {
				text := tool.Name + " " + tool.PathTemplate + " " + strings.Join(tool.QueryNames, " ")
				if seq.Some(strings.Fields(c.never), func(value string) bool { return strings.Contains(text, value) }) {
					t.Errorf("data in %s", text)
				}
			}
			classified := seq.Keep(records, func(r capture.Record) bool { _, api := m.Classify(&r); return api })
			if len(classified) != len(m.Records) {
				t.Errorf("%d records count as API traffic, and %d are cited", len(classified), len(m.Records))
			}
		})
	}
}

func TestFilesOfOtherExporters(t *testing.T) {
	want := map[string]string{
		"chrome-pastries.har": "GET /rest/API+Pastries/0.0.1/pastries; " +
			"GET,PATCH /rest/API+Pastries/0.0.1/pastries/{pastry}",
		"chrome-petstore.har": "GET /v2/pet/findByStatus; GET /v2/pet/{numeric}; GET /v2/store/inventory; " +
			"POST /v2/store/order; GET /v2/user/{id}",
		"chrome-service-api.har": "GET /api/service/clients/active; GET /api/service/currentUserId; " +
			"GET /api/service/userRoles; POST /api/service/send",
		"playwright-fruits.har": "GET /api-mocking/api/v1/fruits",
		"proxyman-graphql.har":  "POST /graphql/Movie+Graph+API/1.0/",
		"proxyman-swapi.har":    "GET /api/people/{numeric}",
	}
	for name, routes := range want {
		t.Run(name, func(t *testing.T) { wantRoutes(t, build(t, readShared(t, "har", name), OptInRules()...), routes) })
	}
	for _, name := range []string{"fiddler-cached-page.har", "firefox-failed-requests.har", "insomnia-single-page.har",
		"mitmproxy-errors.har"} {
		if _, err := Build(readShared(t, "har", name), Options{}); err == nil ||
			!strings.Contains(err.Error(), "no API traffic") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func BenchmarkResolve(b *testing.B) {
	m := build(b, readShared(b, "corpus", "gitea", "record.har"), OptInRules()...)
	for b.Loop() {
		if _, found := m.Resolve("GET", "/api/v1/repos/a/b/issues/7/comments", "?page=2&limit=10", nil); !found {
			b.Fatal("no tool")
		}
	}
}

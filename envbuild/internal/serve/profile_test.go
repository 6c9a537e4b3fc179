package serve

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/testkit"
)

// BenchmarkCalls is for profiling: it leaves out the network. The reads follow a write, as an episode's do.
func BenchmarkCalls(b *testing.B) {
	records := must(must(capture.ReadHAR(b.Context(), testkit.Shared(b, "corpus", "gitea", "record.har"),
		capture.HAROptions{})).Records())
	e := must(New(must(recording(records).replica(true)), Options{}))
	const issues = "/api/v1/repos/lumen/trailhead/issues"
	for _, c := range [][4]string{{"write", "PATCH", issues + "/3", `{"title":"Profiled"}`},
		{"item", "GET", issues + "/3"}, {"list", "GET", issues}} {
		b.Run(c[0], func(b *testing.B) {
			request, body := httptest.NewRequest(c[1], c[2], strings.NewReader(c[3])), strings.NewReader(c[3])
			b.ReportAllocs()
			for b.Loop() {
				body.Reset(c[3])
				request.Body = io.NopCloser(body)
				in := newSpace()
				if answer := e.respond(request, "", in); answer.status/100 != 2 {
					b.Fatalf("%s", answer.body)
				}
				in.free()
			}
		})
	}
	b.Run("tool", func(b *testing.B) {
		call, _ := e.replica.Manifest.Resolve("GET", issues+"/3", "", nil)
		arguments := e.Arguments(call)
		b.ReportAllocs()
		for b.Loop() {
			if answer := e.callTool(b.Context(), e.shared, e.signatures[call.Tool], arguments); answer.IsError {
				b.Fatalf("%s", answer.JSON)
			}
		}
	})
}

package judge

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
)

// Passing returns the ordinals of the records that show a passing condition, and nothing about the application's data:
// a call before sign-in, a rate limit, a gateway's error, or a server error that the same request then got past.
func Passing(records []capture.Record) map[int]bool {
	passing := map[int]bool{}
	next := map[string]int{} // how each request ended the next time that it was sent
	for i, r := range slices.Backward(records) {
		switch key := requestKey(&records[i]); {
		case slices.Contains(passingStatuses, r.Status), r.Status >= http.StatusInternalServerError && next[key]/100 == 2:
			passing[r.Ordinal] = true
		case r.Method != http.MethodGet && r.Status < http.StatusBadRequest:
			next = map[string]int{key: r.Status} // a write may have removed the cause of an error
		default:
			next[key] = r.Status
		}
	}
	return passing
}

var passingStatuses = []int{
	http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable,
	http.StatusGatewayTimeout,
}

func requestKey(r *capture.Record) string {
	return r.Method + " " + r.Origin + r.Path + r.Query + "\n" + string(r.Request.Bytes)
}

// driftingMembers returns the names of the fractional numbers that the recording shows to change by themselves: between
// two equal reads with no write between them. No copy can give those, so any number will do.
func driftingMembers(r *replica.Replica, records []capture.Record, calls []*manifest.Call) map[string]bool {
	drifting := map[string]bool{}
	var visit func(name string, a, b *jsontree.Value)
	visit = func(name string, a, b *jsontree.Value) {
		if a.Kind() == jsontree.Number && b.Kind() == jsontree.Number && a.Text() != b.Text() && strings.Contains(a.Text(), ".") {
			drifting[name] = true
		}
		for i, item := range a.Items() {
			if a.Kind() == jsontree.Object {
				visit(a.Names()[i], item, b.Get(a.Names()[i]))
			} else if a.Len() == b.Len() {
				visit(name, item, b.Index(i))
			}
		}
	}
	earlier := map[string]*jsontree.Value{}
	for i, call := range calls {
		switch record := &records[i]; {
		case call != nil && r.Reads(call.Tool):
			key := requestKey(record)
			visit("", earlier[key], record.Response.JSON)
			earlier[key] = record.Response.JSON
		case record.Method != http.MethodGet:
			earlier = map[string]*jsontree.Value{}
		}
	}
	return drifting
}

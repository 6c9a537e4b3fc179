package judge

import (
	"hash/maphash"
	"net/http"
	"slices"
	"strconv"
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
		case slices.Contains(passingStatuses, r.Status), r.Status >= http.StatusInternalServerError &&
			next[key]/100 == 2:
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

// driftingMembers returns the names of the fractional numbers that the recording shows to change by themselves: in one
// object, between two answers with no write between them. No copy can give those, so any number will do.
func driftingMembers(r *replica.Replica, records []capture.Record, calls []*manifest.Call) map[string]bool {
	type place struct{ object, member string }
	drifting, earlier := map[string]bool{}, map[place]string{}
	// An object is known by its id if that is long enough to be no other's, and otherwise by where it is.
	var visit func(object, name string, v *jsontree.Value)
	visit = func(object, name string, v *jsontree.Value) {
		if v.Kind() == jsontree.Number && strings.Contains(v.Text(), ".") {
			if was, seen := earlier[place{object, name}]; seen && was != v.Text() {
				drifting[name] = true
			}
			earlier[place{object, name}] = v.Text()
		}
		if v.Len() == 0 {
			return
		}
		if object += "/" + name; len(v.Get("id").Text()) >= shortestWithin {
			object = v.Get("id").Text()
		}
		for i, item := range v.Items() {
			if v.Kind() == jsontree.Object {
				visit(object, v.Names()[i], item)
			} else if item.Len() > 0 {
				visit(object+strconv.Itoa(i), name, item)
			}
		}
	}
	for i, call := range calls {
		record := &records[i]
		if reads := call != nil && r.Reads(call.Tool); reads {
			visit(strconv.FormatUint(maphash.String(requestSeed, requestKey(record)), 36), "", record.Response.JSON)
		} else if record.Method != http.MethodGet {
			clear(earlier)
		}
	}
	return drifting
}

var requestSeed = maphash.MakeSeed()

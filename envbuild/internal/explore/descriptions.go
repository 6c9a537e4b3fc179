package explore

import (
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/seq"
)

// descriptionNames are where frameworks publish an OpenAPI description, below the root or the start of the API's paths.
var descriptionNames = []string{"/openapi.json", "/swagger.json"}

// findDescription looks for a description that the user did not give. It only says what the recorded routes take:
// the user chose those, and has not asked for the others.
func (x *explorer) findDescription() {
	recorded := seq.Keep(x.routes, func(r *route) bool { return r.record != nil && r.Operation == nil })
	if x.Described != nil || recorded == nil {
		return
	}
	const deepest = 2
	segments := segmentsOf(recorded[0].PathTemplate)
	for depth := range min(deepest+1, len(segments)) {
		folder := strings.TrimSuffix("/"+strings.Join(segments[:depth], "/"), "/")
		if !seq.Every(recorded, func(r *route) bool { return strings.HasPrefix(r.PathTemplate, folder+"/") }) ||
			strings.Contains(folder, "{") {
			return
		}
		for _, name := range descriptionNames {
			if x.describeBy(folder, name) {
				return
			}
		}
	}
}

// describeBy reports whether the document at an address describes some recorded route.
func (x *explorer) describeBy(folder, name string) (found bool) {
	if x.excluded(&route{Tool: &manifest.Tool{Method: http.MethodGet}}, folder+name) || x.Stopped != nil {
		return false
	}
	answer := x.exchange(live.Request{Method: http.MethodGet, Target: folder + name, Reads: true})
	if answer == nil || answer.Status != http.StatusOK {
		return false
	}
	for _, base := range seq.Unique([]string{"", folder}) {
		all, _ := apidoc.OpenAPI(answer.ResponseBody, base) // anything else may be at such an address
		for _, op := range all {
			if r := x.known(op.Method, op.Path, op.Named); r != nil {
				r.doc, found = &op, true
			}
		}
	}
	return found
}

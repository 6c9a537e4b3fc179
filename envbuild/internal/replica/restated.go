package replica

import (
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// withoutRestated drops the arguments that no recording sent and that ask for nothing. Clients commonly send an id
// under an older name too and, in an update, repeat the id from the path or send back all that they read.
func (r *Replica) withoutRestated(w *interp.World, call *manifest.Call) *manifest.Call {
	if call.Body == nil && len(call.Query) < 2 {
		return call
	}
	unknown := r.Model.Unaccepted(call)
	if unknown == nil || len(unknown) > limits.CallFields {
		return call
	}
	updates := call.Tool.Method == http.MethodPut || call.Tool.Method == http.MethodPatch
	var shown *jsontree.Value
	if updates {
		shown = r.shownAt(w, call)
	}
	args, isUnknown := interp.Arguments(call), map[string]bool{}
	for _, pointer := range unknown {
		isUnknown[pointer] = true
	}
	for _, pointer := range unknown {
		sent, name, beside := args.At(pointer), path.Base(pointer), path.Dir(pointer)
		isAlias := idEnding.MatchString(name) && seq.Some(args.At(beside).Names(), func(other string) bool {
			return !isUnknown[beside+"/"+other] && sameID(other, name) &&
				jsontree.Equal(args.At(beside).Get(other), sent)
		})
		// A nested object may be replaced whole, and would then lose what was dropped from it.
		ofRow := beside == "/body" || path.Dir(beside) == "/body" && call.Body.Len() == 1
		isID := name == "id" && sent.IsScalar() && sent.Text() == seq.Last(call.Path)
		if isAlias ||
			updates && ofRow && (isID || jsontree.Equal(shown.At(strings.TrimPrefix(pointer, "/body")), sent)) {
			call = interp.WithArgument(call, pointer, nil)
		}
	}
	return call
}

// shownAt returns what a read of a call's address gives, or nil.
func (r *Replica) shownAt(w *interp.World, call *manifest.Call) *jsontree.Value {
	address, _ := call.Line()
	if read, found := r.Manifest.Resolve(http.MethodGet, address, "", nil); found {
		if answer, _ := r.Model.Run(w, read); answer.Source == interp.FromState && answer.Status == http.StatusOK {
			return answer.Body
		}
	}
	return nil
}

var idEnding = regexp.MustCompile(`(?i)_?(uu|gu|u)?id$`)

// sameID reports whether two names are of one thing's id, as run_id and run_uuid are.
func sameID(a, b string) bool {
	return idEnding.MatchString(a) && idEnding.MatchString(b) &&
		idEnding.ReplaceAllString(a, "") == idEnding.ReplaceAllString(b, "")
}

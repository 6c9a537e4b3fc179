package explore

import (
	"net/http"
	"regexp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/seq"
)

// endsSession matches the words of a route that no page may call during a walk, even by a GET of its own.
var endsSession = regexp.MustCompile(
	` (log ?(out|off)|sign ?(out|off)|impersonate|shut ?down|restart|reboot|halt|quit|power ?off) `)

// Harmless reports whether a browser that walks the interface may send a request. It may only read. A page may also ask
// who is signed in, and renew its token, as it does for a person; a link may not lead to such a route.
func Harmless(sent *capture.Record, navigates bool, exclude []string) bool {
	x := &explorer{Options: Options{Exclude: exclude}}
	if !navigates && capture.IsPageFile(sent.Method, sent.Origin+sent.Path, http.StatusOK, "") {
		return !x.excluded(&route{Tool: &manifest.Tool{Method: sent.Method}}, sent.Path)
	}
	// The manifest of this one call says what it is, whatever its protocol.
	asked := *sent
	asked.Status, asked.Response = http.StatusOK, capture.NewRequest("application/json", []byte(`{"data":{}}`))
	m, err := manifest.Build([]capture.Record{asked}, manifest.Options{AsSent: true})
	if err != nil {
		return sent.Method == http.MethodGet &&
			x.harmless(&route{Tool: &manifest.Tool{Method: sent.Method, PathTemplate: sent.Path}}, sent, navigates)
	}
	return seq.Every(m.Tools, func(t *manifest.Tool) bool {
		r := &route{Tool: t}
		if call := t.CallOf(&asked); call != nil {
			r.samples = append(r.samples, interp.Arguments(call))
		}
		return x.harmless(r, sent, navigates)
	})
}

func (x *explorer) harmless(r *route, sent *capture.Record, navigates bool) bool {
	switch {
	case x.excluded(r, sent.Path), r.says(endsSession), navigates && r.says(forbidden):
		return false
	case r.says(forbidden) && r.Method == http.MethodPost &&
		(seq.Last(r.verbs()) == "refresh" || sent.Request.JSON.Get("grant_type").Text() == "refresh_token"):
		return true
	}
	return r.ReadOnly() && !r.looksLikeAction()
}

package scenario

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

// watch collects the answers that a step's save_response could mean. The recorder's lock guards it.
type watch struct {
	*saveResponse
	pending int
	answers []*jsontree.Value
	misses  []string // the step's other requests, for the error
}

// wants reports whether a request has the watched method and path.
func (w *watch) wants(t *transaction) bool {
	u, err := url.Parse(t.url)
	if w == nil || t.asset || err != nil {
		return false
	}
	sameSegment := func(pattern, sent string) bool {
		decoded, _ := url.PathUnescape(sent)
		return pattern == "{*}" && sent != "" || pattern == sent || pattern == decoded
	}
	if t.method == w.Method && slices.EqualFunc(strings.Split(w.Path, "/"), strings.Split(u.EscapedPath(), "/"),
		sameSegment) {
		return true
	}
	w.misses = append(w.misses, t.method+" "+u.EscapedPath())
	return false
}

func (w *watch) ended(t *transaction, body []byte) {
	if w == nil {
		return
	}
	w.pending--
	request := t.method + " " + w.Path
	switch parsed := capture.BodyJSON(body); {
	case t.response == nil:
		w.misses = append(w.misses, request+" (no answer)")
	case t.response.Status/100 != 2:
		w.misses = append(w.misses, fmt.Sprintf("%s (status %d)", request, t.response.Status))
	case parsed == nil:
		w.misses = append(w.misses, request+" (not JSON)")
	default:
		w.answers = append(w.answers, parsed)
	}
}

// saveFromResponse runs an action, and saves values from the one answer that its save_response describes.
func (r *run) saveFromResponse(ctx context.Context, s *step, act func() error) error {
	w := &watch{saveResponse: s.SaveResponse}
	r.recorder.set(func() { r.recorder.watch = w })
	defer r.recorder.set(func() { r.recorder.watch = nil })
	if err := act(); err != nil {
		return err
	}
	var seen watch
	look := func() { r.recorder.set(func() { seen = *w }) }
	for look(); (len(seen.answers) == 0 || seen.pending > 0) && sleep(ctx, pollInterval); {
		look()
	}
	r.settle(ctx, r.log.currentStep())
	look()
	for _, answer := range seen.answers { // even when there are too many, so that their secrets are hidden
		if err := r.values.save(s.StepID, w.Save, answer); err != nil && len(seen.answers) == 1 {
			return err
		}
	}
	switch len(seen.answers) {
	case 1:
		return nil
	case 0:
		return failure(fmt.Sprintf("no %s %s got a 2xx JSON answer during the step, whose requests were: [%s]",
			w.Method, w.Path, strings.Join(seen.misses, ", ")),
			"Set save_response to the method and path of one of them; {*} stands for one segment.")
	default:
		return failure(fmt.Sprintf("%d answers to %s %s arrived during the step", len(seen.answers), w.Method, w.Path),
			"Narrow save_response.path to one request, or read the value with a request step.")
	}
}

package scenario

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

// passHeader tells the session's own requests from the page's, which may have the same method and address. It never
// leaves the browser.
const passHeader = "Rea-Pass"

// muteSockets drops what a page writes to a WebSocket, since no message can be paused or known to be a read.
const muteSockets = `WebSocket.prototype.send = () => {}`

// guard decides what pages may send. It stands from the start of a walk until the browser is given up, because a page
// that the walk opened goes on running.
type guard struct {
	capture.Walk
	start string // the one page that may be loaded
	pass  string // the value of passHeader
}

func (r *run) raiseGuard(ctx context.Context, w capture.Walk, start string) error {
	start, _, _ = strings.Cut(start, "#")
	r.recorder.set(func() { r.recorder.guard = &guard{w, start, rand.Text()} })
	return send(ctx, r.tab, page.AddScriptToEvaluateOnNewDocument,
		page.AddScriptToEvaluateOnNewDocumentParams{Source: muteSockets, RunImmediately: new(true)})
}

// admit reports whether a paused request may go on, and gives the headers to send if they are not the browser's.
// A nil guard admits all.
func (g *guard) admit(e *fetch.EventRequestPaused, headers []capture.ScenarioHeader) ([]*fetch.HeaderEntry, bool) {
	switch {
	case g == nil:
		return nil, true
	case headerOf(headers, passHeader) == g.pass:
		return entries(withoutPass(headers)), true
	case !g.allows(e, sentBy(e.Request, headers)):
		return nil, false
	case g.Headers == nil || weburl.Origin(e.Request.URL) != weburl.Origin(g.URL):
		return nil, true
	}
	signing := seq.Map(g.Headers, func(h capture.Header) capture.ScenarioHeader { return capture.ScenarioHeader(h) })
	own := seq.Keep(headers, func(h capture.ScenarioHeader) bool { return headerOf(signing, h.Name) == "" })
	return entries(slices.Concat(own, signing)), true
}

// allows lets no page load but the one that the user had open, and those that it redirects to.
func (g *guard) allows(e *fetch.EventRequestPaused, sent *capture.Record) bool {
	if e.ResourceType != network.ResourceTypeDocument {
		return g.Allows(sent, false)
	}
	isStart := strings.TrimSuffix(e.Request.URL, "/") == strings.TrimSuffix(g.start, "/")
	return sent.Method == http.MethodGet && (isStart || e.RedirectedRequestID != "" && g.Allows(sent, true))
}

func withoutPass(headers []capture.ScenarioHeader) []capture.ScenarioHeader {
	return seq.Drop(headers, func(h capture.ScenarioHeader) bool { return strings.EqualFold(h.Name, passHeader) })
}

func entries(headers []capture.ScenarioHeader) []*fetch.HeaderEntry {
	return seq.Map(headers, func(h capture.ScenarioHeader) *fetch.HeaderEntry {
		return &fetch.HeaderEntry{Name: h.Name, Value: h.Value}
	})
}

// endGuardedPages empties the tab and closes the other recorded ones while their guard, if any, still stands. Otherwise
// they would send their last words unfiltered or, in someone else's browser, run on.
// A step fails only if its page has gone.
func (r *run) endGuardedPages() {
	var guarded bool
	if r.recorder.set(func() { guarded = r.recorder.guard != nil }); !guarded {
		return
	}
	ctx, cancel := context.WithTimeout(r.browser.life, closeGrace)
	defer cancel()
	open, _ := cdp.Call(ctx, r.browser.session(), target.GetTargets, target.GetTargetsParams{})
	for _, other := range open.TargetInfos {
		var recorded bool
		r.recorder.set(func() { recorded = r.recorder.owns(cdp.FrameID(other.TargetID)) })
		if recorded && other.Type == "page" && other.TargetID != r.tab.TargetID {
			_ = send(ctx, r.browser.session(), target.CloseTarget, target.CloseTargetParams{TargetID: other.TargetID})
		}
	}
	_ = send(ctx, r.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	_ = r.tab.navigate(ctx, "about:blank", "load")
	// The browser lets a request go that is still paused when rea disconnects.
	for refusing := true; refusing && sleep(ctx, quietPeriod); {
		r.recorder.set(func() { refusing = r.recorder.refusing > 0 })
	}
}

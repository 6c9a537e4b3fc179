package scenario

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/weburl"
)

// release lets a paused request go to the application, unless the guard forbids it.
func (r *recorder) release(e *fetch.EventRequestPaused, headers []capture.ScenarioHeader) bool {
	replaced, admitted := r.guard.admit(e, headers)
	if !admitted {
		r.refuse(e)
		return false
	}
	// Only the tab itself can be told to pass the cache by. For a popup, a cross-site frame or a worker, it is emptied.
	reads := e.Request.Method == http.MethodGet && !slices.Contains(assetTypes, e.ResourceType)
	mayBeCached := reads && r.asked[e.Request.URL] && !r.cookies.reported[e.NetworkID]
	r.asked[e.Request.URL] = r.asked[e.Request.URL] || reads
	go func() {
		if mayBeCached {
			life := r.browser.life
			// it fails if the tab has gone
			_ = send(life, chromedp.FromContext(life).Target, network.ClearBrowserCache, cdp.Empty{})
		}
		tell(r, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID, Headers: replaced})
	}()
	return true
}

func (r *recorder) refuse(e *fetch.EventRequestPaused) {
	r.paused[e.NetworkID] = true
	delete(r.announced, e.NetworkID)
	r.refusing++
	go func() {
		tell(r, fetch.FailRequest,
			fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
		r.set(func() { r.refusing-- })
	}()
}

// sentBy returns a request as a record that has no response.
func sentBy(request *network.Request, headers []capture.ScenarioHeader) *capture.Record {
	_, body := postData(request)
	sent := &capture.Record{Method: strings.ToUpper(request.Method), Origin: weburl.Origin(request.URL),
		Request: capture.NewRequest(headerOf(headers, "Content-Type"), body)}
	if parsed, err := url.Parse(request.URL); err == nil {
		if sent.Path = parsed.EscapedPath(); parsed.RawQuery != "" {
			sent.Query = "?" + parsed.RawQuery
		}
	}
	return sent
}

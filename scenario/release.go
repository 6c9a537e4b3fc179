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
)

// release lets a paused request go to the application, unless a walk forbids it.
func (r *recorder) release(e *fetch.EventRequestPaused, headers []capture.ScenarioHeader) bool {
	sent, onward := sentBy(e.Request, headers), fetch.ContinueRequestParams{RequestID: e.RequestID}
	if w := r.walk; w != nil && !r.walkAllows(e, sent) {
		r.paused[e.NetworkID] = true
		delete(r.announced, e.NetworkID)
		go tell(r, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
		return false
	} else if w != nil && w.Headers != nil && sent.Origin == originOf(w.URL) {
		for _, h := range headers {
			if (&capture.Message{Headers: w.Headers}).Header(h.Name) == "" {
				onward.Headers = append(onward.Headers, &fetch.HeaderEntry{Name: h.Name, Value: h.Value})
			}
		}
		for _, h := range w.Headers {
			onward.Headers = append(onward.Headers, &fetch.HeaderEntry{Name: h.Name, Value: h.Value})
		}
	}
	// Only the tab itself can be told to pass the cache by. For a popup, a cross-site frame or a worker, it is emptied.
	reads := sent.Method == http.MethodGet && !slices.Contains(assetTypes, e.ResourceType)
	mayBeCached := reads && r.asked[e.Request.URL] && !r.cookies.reported[e.NetworkID]
	r.asked[e.Request.URL] = r.asked[e.Request.URL] || reads
	go func() {
		if mayBeCached {
			life := r.browser.life
			_ = send(life, chromedp.FromContext(life).Target, network.ClearBrowserCache, cdp.Empty{}) // it fails if the tab has gone
		}
		tell(r, fetch.ContinueRequest, onward)
	}()
	return true
}

// walkAllows lets no page load but the one that the user had open, and those that it redirects to.
func (r *recorder) walkAllows(e *fetch.EventRequestPaused, sent *capture.Record) bool {
	if e.ResourceType != network.ResourceTypeDocument {
		return r.walk.Allows(sent, false)
	}
	isStart := strings.TrimSuffix(e.Request.URL, "/") == strings.TrimSuffix(r.walkStart, "/")
	return sent.Method == http.MethodGet && (isStart || e.RedirectedRequestID != "" && r.walk.Allows(sent, true))
}

// sentBy returns a request as a record that has no response.
func sentBy(request *network.Request, headers []capture.ScenarioHeader) *capture.Record {
	_, body := postData(request)
	sent := &capture.Record{Method: strings.ToUpper(request.Method), Origin: originOf(request.URL),
		Request: capture.NewRequest(headerOf(headers, "Content-Type"), body)}
	if parsed, err := url.Parse(request.URL); err == nil {
		if sent.Path = parsed.EscapedPath(); parsed.RawQuery != "" {
			sent.Query = "?" + parsed.RawQuery
		}
	}
	return sent
}

package scenario

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/rea-env/rea/capture"
)

// A response of unknown length may keep a page waiting this long before it counts as a stream. JSON gets longer,
// because a slow answer is likelier there, and losing it costs more.
const (
	streamPatience     = 5 * time.Second
	jsonStreamPatience = time.Minute
)

func (r *recorder) answered(e *fetch.EventRequestPaused) {
	t := r.running[e.RequestID]
	unreported := t != nil && !t.asset && !r.cookies.reported[e.NetworkID]
	resume := func() {
		if unreported {
			r.readJar() // before the page can replace a cookie that this response set
		}
		tell(r, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
	}
	if t != nil && e.ResponseErrorReason != "" {
		r.end(e.RequestID, capture.EventFailed, string(e.ResponseErrorReason), unavailable("request-failed"))
	}
	if t == nil || t.response != nil || e.ResponseErrorReason != "" {
		go resume()
		return
	}
	status := int(e.ResponseStatusCode)
	var headers []capture.ScenarioHeader
	for _, h := range e.ResponseHeaders {
		headers = append(headers, capture.ScenarioHeader{Name: h.Name, Value: h.Value})
	}
	r.emit(t, capture.ScenarioEvent{Kind: capture.EventResponse, ObservedAt: stamp(time.Now()), Status: status})
	t.response = &capture.ScenarioEvent{Kind: capture.EventContent, Phase: "response", Status: status, Headers: headers}

	mediaType := strings.ToLower(headerOf(headers, "Content-Type"))
	length, err := strconv.Atoi(headerOf(headers, "Content-Length"))
	unbounded := err != nil
	finish := func(body capture.ScenarioBody) { r.end(e.RequestID, capture.EventFinished, "", body) }
	t.page = r.keepsPage(t, status, headers)
	switch {
	case status/100 == 3 && headerOf(headers, "Location") != "":
		finish(capture.ScenarioBody{State: capture.StateNotExposed})
	case t.method == http.MethodHead || status == http.StatusNoContent || status == http.StatusNotModified:
		finish(capture.ScenarioBody{State: capture.StateCaptured, Content: []byte{}})
	case unbounded && !t.scripted && (r.streams[t.url] || isStream(mediaType)):
		t.streaming = true
	case t.page:
		go r.readBody(e.RequestID, t, 0, resume)
		return
	case t.watch == nil && (!r.log.keep.Network.ResponseBody || t.loadsAsset(mediaType)):
		finish(capture.ScenarioBody{State: capture.StateNotRequested})
	case t.watch == nil && length > r.log.keep.Limits.BodyBytes:
		finish(unavailable("body-size-limit"))
	default:
		var patience time.Duration // zero for what cannot be repeated, which is read to its end
		if unbounded && t.method == http.MethodGet && !t.scripted && e.ResourceType != network.ResourceTypeDocument {
			if patience = streamPatience; strings.Contains(mediaType, "json") {
				patience = jsonStreamPatience
			}
		}
		go r.readBody(e.RequestID, t, patience, resume)
		return
	}
	go resume()
}

// readBody logs a response's body, and only then lets the page have it.
//
// A body that is being read cannot be released before it ends. So a GET that turns out to be a stream is sent back
// to its own URL, and the second answer passes unread.
func (r *recorder) readBody(id fetch.RequestID, t *transaction, patience time.Duration, resume func()) {
	ctx := r.browser.life
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	read, err := cdp.Call(ctx, r.browser.session(), fetch.GetResponseBody, fetch.GetResponseBodyParams{RequestID: id})
	r.mu.Lock()
	defer r.mu.Unlock()
	contentType := headerOf(t.response.Headers, "Content-Type")
	if err == nil && t.page && r.pages != nil {
		r.pages.Add(t.url, contentType, read.Body)
	}
	switch {
	case err == nil && t.page && t.loadsAsset(strings.ToLower(contentType)):
		r.end(id, capture.EventFinished, "", capture.ScenarioBody{State: capture.StateNotRequested})
	case err == nil:
		r.end(id, capture.EventFinished, "",
			capture.ScenarioBody{State: capture.StateCaptured, Content: append([]byte{}, read.Body...)})
	case errors.Is(err, context.DeadlineExceeded):
		r.streams[t.url] = true
		r.end(id, capture.EventUnfinished, "", unavailable("body-read-timeout"))
		go tell(r, fetch.FulfillRequest,
			fetch.FulfillRequestParams{RequestID: id, ResponseCode: http.StatusTemporaryRedirect,
				ResponseHeaders: []*fetch.HeaderEntry{{Name: "Location", Value: t.url}}, Body: []byte("stream")})
		return
	case r.browser.life.Err() != nil || errors.Is(err, context.Canceled):
		return // stop reports it
	default:
		r.end(id, capture.EventFailed, "the body could not be read", unavailable("body-read-failed"))
	}
	go resume()
}

func isStream(mediaType string) bool {
	return slices.ContainsFunc([]string{"event-stream", "ndjson", "jsonl", "json-seq", "stream+json", "stream=",
		"x-mixed-replace",
		"application/connect+", "application/grpc", "audio/", "video/"}, func(sign string) bool {
		return strings.Contains(mediaType, sign)
	})
}

func unavailable(reason string) capture.ScenarioBody {
	return capture.ScenarioBody{State: capture.StateUnavailable, Reason: reason}
}

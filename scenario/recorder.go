package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/capture"
)

// recorder logs HTTP traffic by pausing each request, and each response, in the browser process. Listening to a
// tab instead would silently lose bodies: to navigation, to workers and popups, and to pages that read a blob.
type recorder struct {
	browser *browser
	log     *eventLog

	mu        sync.Mutex
	count     int
	running   map[fetch.RequestID]*transaction
	announced map[network.RequestID]int // by the tab, with the step; not yet paused here
	paused    map[network.RequestID]bool
	frames    map[cdp.FrameID]bool // in a browser that is not ours, the frames to record; otherwise nil
	streams   map[string]bool      // URLs to let through unread
	blank     bool                 // answer every request with an empty page, and log nothing
	scripted  string               // the method and URL of the request step that is running
	watch     *watch
	cookies   cookieLog
	signsWith map[string]http.Header // by origin, the credential headers that the pages' own requests last carried
	csrfQuery map[string]string      // likewise, a CSRF token that went in the query
	lastEvent time.Time
	asked     map[string]bool // the URLs of reads

	pages    *capture.Pages // nil unless the front end is kept
	home     string
	called   map[string]string
	guard    *guard // nil until a walk begins
	refusing int    // requests that it forbade, of which the browser has yet to be told
	fetching bool   // requests are for files alone, and are not logged
}

// transaction is one request and its response. Each hop of a redirect is one of its own.
type transaction struct {
	id        string
	networkID network.RequestID
	step      int
	method    string
	url       string
	asset     bool
	started   time.Time
	response  *capture.ScenarioEvent // the content event, waiting for its body
	streaming bool
	scripted  bool   // by a request step, which waits for the whole answer in any case
	aborted   string // why the tab gave up on it
	watch     *watch
	unlogged  bool
	page      bool            // its body is a file of the front end
	form      capture.Message // of a navigation
}

// startRecorder records until the browser closes. Given a frame, it leaves other tabs' traffic alone.
// Attended means that a person is there to answer the browser's sign-in prompts.
func startRecorder(ctx context.Context, b *browser, log *eventLog, only cdp.FrameID, attended bool) (*recorder, error) {
	r := &recorder{browser: b, log: log, running: map[fetch.RequestID]*transaction{}, cookies: newCookieLog(),
		signsWith: map[string]http.Header{},
		announced: map[network.RequestID]int{}, paused: map[network.RequestID]bool{}, streams: map[string]bool{},
		asked: map[string]bool{}, csrfQuery: map[string]string{}, called: map[string]string{}}
	if only != "" {
		r.frames = map[cdp.FrameID]bool{only: true}
	}
	if err := errors.Join(chromedp.ListenBrowser(b.life, r.observe), chromedp.Listen(b.life, r.observe)); err != nil {
		return nil, err
	}
	if _, err := cdp.Call(ctx, b.session(), target.SetDiscoverTargets,
		target.SetDiscoverTargetsParams{Discover: true}); err != nil {
		return nil, err
	}
	_, err := cdp.Call(ctx, b.session(), fetch.Enable,
		fetch.EnableParams{HandleAuthRequests: new(!attended), Patterns: []*fetch.RequestPattern{
			{URLPattern: "http*", RequestStage: fetch.RequestStageRequest},
			{URLPattern: "http*", RequestStage: fetch.RequestStageResponse}}})
	return r, err
}

// set changes the recorder's settings under its lock.
func (r *recorder) set(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

// tell sends a command about a paused request. It fails only when the request has gone, which other events report.
func tell[P any](r *recorder, command cdp.Command[P, cdp.Empty], params P) {
	_, _ = cdp.Call(r.browser.life, r.browser.session(), command, params)
}

// observe runs on chromedp's reading goroutines, which keeps requests in order. It must not wait for the browser.
func (r *recorder) observe(event any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := event.(type) {
	case *fetch.EventRequestPaused:
		if e.ResponseStatusCode == 0 && e.ResponseErrorReason == "" {
			r.requested(e)
		} else {
			r.answered(e)
		}
	case *fetch.EventAuthRequired:
		// Nobody is there to answer a prompt, so the page gets the 401. In a headless browser that holds for every tab,
		// and it matters: of several recordings on one browser, only one is asked.
		answer := &fetch.AuthChallengeResponse{Response: "CancelAuth"}
		if !r.owns(e.FrameID) && !strings.Contains(r.browser.agent, "Headless") {
			answer.Response = "Default"
		}
		go tell(r, fetch.ContinueWithAuth,
			fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: answer})
	case *network.EventResponseReceivedExtraInfo:
		r.cookies.noteHeaders(e.Headers)
	case *network.EventRequestWillBeSent:
		r.cookies.reported[e.RequestID] = true
		if (e.Type == network.ResourceTypeFetch || e.Type == network.ResourceTypeXHR) &&
			strings.HasPrefix(e.Request.URL, "http") && !r.paused[e.RequestID] {
			r.announced[e.RequestID] = r.log.currentStep()
		}
	case *network.EventLoadingFinished:
		r.endedInTab(e.RequestID, "")
	case *network.EventLoadingFailed:
		r.endedInTab(e.RequestID, cmp.Or(e.ErrorText, "failed"))
	case *page.EventFrameAttached:
		r.adopt(e.FrameID, e.ParentFrameID)
	case *target.EventTargetCreated:
		r.adopt(cdp.FrameID(e.TargetInfo.TargetID), cdp.FrameID(e.TargetInfo.OpenerID), e.TargetInfo.ParentFrameID)
	}
}

func (r *recorder) owns(frame cdp.FrameID) bool { return r.frames == nil || r.frames[frame] }

func (r *recorder) adopt(frame cdp.FrameID, parents ...cdp.FrameID) {
	if r.frames != nil && slices.ContainsFunc(parents, r.owns) {
		r.frames[frame] = true
	}
}

func (r *recorder) requested(e *fetch.EventRequestPaused) {
	if r.blank && r.owns(e.FrameID) {
		go tell(r, fetch.FulfillRequest, fetch.FulfillRequestParams{RequestID: e.RequestID, ResponseCode: http.StatusOK,
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html"}},
			Body:            []byte(`<link rel="icon" href="data:,">`)})
		return
	}
	if !r.owns(e.FrameID) {
		go tell(r, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		return
	}
	var headers []capture.ScenarioHeader
	for _, name := range slices.Sorted(maps.Keys(e.Request.Headers)) {
		headers = append(headers, capture.ScenarioHeader{Name: name, Value: fmt.Sprint(e.Request.Headers[name])})
	}
	scripted := r.scripted == requestLine(e.Request.Method, e.Request.URL)
	if !scripted { // even a request that is refused shows how the page signs in now
		r.noteCredentials(e.Request.URL, headers)
	}
	if !r.release(e, headers) {
		return
	}
	t := &transaction{id: "t" + strconv.Itoa(r.count), networkID: e.NetworkID, step: r.log.currentStep(),
		method: e.Request.Method,
		url:    e.Request.URL, asset: slices.Contains(assetTypes, e.ResourceType), started: time.Now(),
		scripted: scripted}
	r.count++
	if t.unlogged = r.fetching; r.pages != nil {
		r.noteForPages(t, e, headers)
	}
	r.cookies.noteHost(t.url)
	r.running[e.RequestID], r.paused[e.NetworkID] = t, true
	delete(r.announced, e.NetworkID)
	if r.watch.wants(t) {
		t.watch = r.watch
		t.watch.pending++
	}
	r.emit(t,
		capture.ScenarioEvent{Kind: capture.EventRequest, ObservedAt: stamp(t.started), Method: t.method, URL: t.url,
			ResourceType: strings.ToLower(string(e.ResourceType))})

	body := &capture.ScenarioBody{State: capture.StateNotRequested, MediaType: headerOf(headers, "Content-Type")}
	if r.log.keep.Network.RequestBody {
		body.State, body.Content = postData(e.Request)
	}
	r.emitContent(t, capture.ScenarioEvent{Kind: capture.EventContent, Phase: "request", Headers: withoutPass(headers),
		Body: body})
}

// postData joins a request's body. The browser does not expose the parts that it streams, such as uploaded files.
func postData(request *network.Request) (state string, content []byte) {
	content = []byte{}
	for _, part := range request.PostDataEntries {
		if part.Bytes == nil {
			return capture.StateNotExposed, nil
		}
		content = append(content, part.Bytes...)
	}
	if request.HasPostData && len(request.PostDataEntries) == 0 {
		return capture.StateNotExposed, nil
	}
	return capture.StateCaptured, content
}

// endedInTab handles the ends that pause nothing: a stream that closes, and a request that the page aborts.
func (r *recorder) endedInTab(id network.RequestID, problem string) {
	delete(r.announced, id)
	for fetchID, t := range r.running {
		switch {
		case t.networkID != id:
		case t.streaming && problem == "":
			r.end(fetchID, capture.EventFinished, "", capture.ScenarioBody{State: capture.StateNotExposed})
		case problem != "" && t.response == nil:
			t.aborted = problem // it stays open, because a request that outlives its page may still be answered
		case t.streaming:
			r.end(fetchID, capture.EventFailed, problem, unavailable("cancelled"))
		}
	}
}

// end logs the response's content, if there was a response, and how the transaction ended.
func (r *recorder) end(id fetch.RequestID, kind, problem string, body capture.ScenarioBody) {
	t := r.running[id]
	if t == nil {
		return
	}
	delete(r.running, id)
	t.watch.ended(t, body.Content)
	if content := t.response; content != nil {
		if !r.log.keep.Network.ResponseBody {
			body = capture.ScenarioBody{State: capture.StateNotRequested}
		}
		body.MediaType = headerOf(content.Headers, "Content-Type")
		content.Status, content.Body = 0, &body
		r.emitContent(t, *content)
	}
	elapsed := float64(time.Since(t.started).Microseconds()) / 1000
	r.emit(t, capture.ScenarioEvent{Kind: kind, StartedAt: stamp(t.started), ElapsedMS: &elapsed, Text: problem})
}

// stop ends the transactions that are still running, and returns the log.
func (r *recorder) stop() capture.ScenarioEvents {
	r.mu.Lock()
	defer r.mu.Unlock()
	byStart := func(a, b fetch.RequestID) int { return r.running[a].started.Compare(r.running[b].started) }
	for _, id := range slices.SortedFunc(maps.Keys(r.running), byStart) {
		switch t := r.running[id]; {
		case t.aborted != "":
			r.end(id, capture.EventFailed, t.aborted, unavailable("request-failed"))
		case t.streaming:
			r.end(id, capture.EventUnfinished, "", unavailable("response-unfinished"))
		default:
			r.end(id, capture.EventUnfinished, "", unavailable("capture-ended"))
		}
	}
	return r.log.close()
}

func (r *recorder) emit(t *transaction, event capture.ScenarioEvent) {
	event.TransactionID, event.StepIndex = t.id, t.step
	if !t.unlogged {
		r.log.add("network", event)
	}
	if !t.asset {
		r.lastEvent = time.Now()
	}
}

func (r *recorder) emitContent(t *transaction, event capture.ScenarioEvent) {
	if r.log.keep.Network != (capture.ScenarioNetwork{}) {
		r.emit(t, event)
	}
}

// activity describes the application's unanswered requests from a step on, leaving out assets and streams.
func (r *recorder) activity(fromStep int) (reads, writes bool, last time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, step := range r.announced {
		reads = reads || step >= fromStep
	}
	for _, t := range r.running {
		if t.step >= fromStep && !t.asset && !t.streaming && t.aborted == "" {
			reads, writes = reads || t.method == http.MethodGet, writes || t.method != http.MethodGet
		}
	}
	return reads, writes, r.lastEvent
}

// requestLine spells a request alike before and after the browser has escaped its URL.
func requestLine(method, address string) string {
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	return method + " " + address
}

func headerOf(headers []capture.ScenarioHeader, name string) string {
	for _, h := range headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

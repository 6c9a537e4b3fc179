package scenario

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

const awaitDone = `{"action": "wait_for", "locator": {"kind": "css", "selector": "#done"}, "state": "attached"}`

func TestNoBodyIsLost(t *testing.T) {
	t.Parallel()
	for mode, browser := range map[string]func(*testing.T) string{"launch": launch, "connect": newTab} {
		t.Run(mode, func(t *testing.T) {
			frame := newSite(t, `<script>fetch('/from-frame').then(() => parent.postMessage('', '*'))</script>`)
			s := newSite(t, `<script src="/app.js"></script><button onclick="run()">Run</button><script>
				const message = (from, start) => new Promise(resolve => { from.onmessage = resolve; start?.() });
				async function run() {
					await message(window, () => open('/popup'));
					await message(window, () => document.body.appendChild(document.createElement('iframe')).src = '`+
				strings.Replace(frame.URL, "127.0.0.1", "localhost", 1)+`');
					await message(new Worker('/worker.js'));
					await (await fetch('/blob', {method: 'POST', body: new Blob([new Uint8Array([0, 255])])})).blob();
					for (const path of ['/unread', '/latin', '/gzip', '/large']) await fetch(path);
					await fetch('/before-leaving', {method: 'POST', body: '{"n":1}'});
					location = '/end';
				}</script>`)
			s.answer("/app.js", "text/javascript", "// an asset")
			s.page("/popup",
				`<script>fetch('/from-popup').then(() => { opener.postMessage('', '*'); close() })</script>`)
			s.page("/end", `<p id="done">`)
			s.answer("/worker.js", "text/javascript", `fetch('/from-worker').then(() => postMessage(''))`)
			s.answer("/latin", "text/plain; charset=iso-8859-1", "caf\xe9")
			large := `"` + strings.Repeat("x", 3<<20) + `"`
			s.answer("/large", "application/json", large)
			s.HandleFunc("/unread", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Cache-Control", "no-store")
				_, _ = io.WriteString(w, "never read")
			})
			s.HandleFunc("/gzip", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Encoding", "gzip")
				packer := gzip.NewWriter(w)
				_, _ = io.WriteString(packer, "unpacked")
				_ = packer.Close()
			})
			r := captureOn(t, browser(t), s,
				`"actions": [{"action": "click", "locator": {"kind": "css", "selector": "button"}}, `+awaitDone+`]`).
				completed(t)
			want := map[string]string{"/unread": "never read", "/latin": "caf\xe9", "/gzip": "unpacked",
				"/large": large}
			for _, path := range []string{"/from-popup", "/from-frame", "/from-worker", "/blob", "/before-leaving"} {
				want[path] = fmt.Sprintf("{\"path\":%q}\n", path)
			}
			for path, body := range want {
				equal(t, "the body of "+path, string(r.record(t, path).Response.Bytes), body)
			}
			equal(t, "the blob that was sent", string(r.record(t, "/blob").Request.Bytes), "\x00\xff")
			equal(t, "the last write", r.record(t, "/before-leaving").Request.JSON.String(), `{"n":1}`)
			body := r.events(t, "/gzip")["response-content"].Body
			equal(t, "a body's description", fmt.Sprint(*body.Bytes, *body.Redacted, " ", body.SHA256),
				fmt.Sprintf("8 false %x", sha256.Sum256([]byte("unpacked"))))
			equal(t, "an asset's body", r.events(t, "/app.js")["response-content"].Body.State,
				capture.StateNotRequested)
			equal(t, "a fetched asset's body", r.events(t, "/worker.js")["response-content"].Body.State,
				capture.StateNotRequested)
			equal(t, "completeness", r.Completeness.Status, "complete")
		})
	}
}

func TestStreamsDoNotStallThePage(t *testing.T) {
	t.Parallel()
	s := newSite(t, `<body><script>
		const aborter = new AbortController();
		fetch('/aborted', {method: 'POST', signal: aborter.signal}).catch(() => {});
		Promise.all([new Promise(resolve => new EventSource('/events').onmessage = resolve), fetch('/tail').then(r => r.body.getReader().read()),
			fetch('/slow').then(r => r.json())])
			.then(() => { aborter.abort(); document.body.id = 'done' })</script>`)
	s.hang("/events", "text/event-stream", "data: 1\n\n")
	s.hang("/tail", "text/plain", "a log line\n")
	s.hang("/aborted", "", "")
	s.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.(http.Flusher).Flush()
		time.Sleep(streamPatience + time.Second)
		_, _ = io.WriteString(w, "[1]")
	})
	r := complete(t, s, `"actions": [`+awaitDone+`]`)
	equal(t, "slow JSON, which is no stream", r.record(t, "/slow").Response.JSON.String(), "[1]")
	equal(t, "why the event stream has no body", r.events(t, "/events")["response-content"].Body.Reason,
		"response-unfinished")
	equal(t, "how it ended", r.events(t, "/events")[capture.EventUnfinished].Kind, capture.EventUnfinished)
	equal(t, "why the unlabelled stream has none", r.events(t, "/tail")["response-content"].Body.Reason,
		"body-read-timeout")
	holds(t, "the end of the aborted write", r.events(t, "/aborted")[capture.EventFailed].Text, "ABORTED")
	holds(t, "the limitations", strings.Join(r.evidence.Limitations, " "), "Writes skipped as having no response")
	if r.record(t, "/events").Response.Recorded {
		t.Error("a stream counts as recorded")
	}
}

func TestAStreamThatOpensDuringARequestStepStillFlows(t *testing.T) {
	t.Parallel()
	s := newSite(t, `<script>const own = fetch;
		fetch = (...request) => new Promise(resolve => new EventSource('/events').onmessage = resolve).then(() => own(...request))</script>`)
	s.hang("/events", "text/event-stream", "data: 1\n\n")
	complete(t, s, `"actions": [{"action": "request", "method": "GET", "path": "/list"}]`)
	s.sawOnce(t, "GET /list")
}

func TestAClosedPageFailsItsStepAtOnce(t *testing.T) {
	t.Parallel()
	browser, s := newTab(t), newSite(t, "")
	s.HandleFunc("/close", func(http.ResponseWriter, *http.Request) {
		id := jsontree.MustParse(browser).Get("target_id").Text()
		_, _ = chromedp.CallBrowser(running.ctx, target.CloseTarget, target.CloseTargetParams{TargetID: target.ID(id)})
	})
	r := captureOn(t, browser, s,
		`"actions": [{"action": "request", "method": "GET", "path": "/close"}, {"action": "wait_for_timeout", `+
			`"duration_ms": 600000}]`)
	r.failure(t, "crashed or was closed")
	equal(t, "the first record", r.records(t)[0].Path, "/")
}

func TestAWriteIsAnsweredBeforeTheNextStep(t *testing.T) {
	t.Parallel()
	s := newSite(t, `<input onkeydown="fetch('/sign-in', {method: 'POST'})">`)
	s.HandleFunc("/sign-in", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(700 * time.Millisecond)
		http.SetCookie(w, &http.Cookie{Name: "late", Value: "1"})
	})
	s.page("/inbox", `<script>onload = () => fetch('/after-load')</script>`)
	r := complete(t, s,
		`"actions": [{"action": "press", "locator": {"kind": "css", "selector": "input"}, "key": "Enter"},
		{"action": "goto", "destination": {"url": "$SITE/inbox"}, "wait_until": "load"}]`)
	holds(t, "the next page's cookies", s.sawOnce(t, "GET /inbox").header.Get("Cookie"), "late=1")
	equal(t, "the last read", r.record(t, "/after-load").Response.JSON.String(), `{"path":"/after-load"}`)
}

func TestCredentialsAreReplacedWhereverTheyOccur(t *testing.T) {
	t.Parallel()
	const token, session = "tok3nIssued9At7SignIn", "s3ss10nC00kieValue42x"
	s := newSite(t, `<body><script>(async () => {
		const {access} = await (await fetch('/login', {method: 'POST', body: '{"user":"ann","password":"typed-by-hand-5"}'})).json();
		await fetch('/me', {headers: {Authorization: 'Bearer ' + access, 'X-View': 'compact'}});
		console.log(access); document.body.id = 'done';
	})()</script>`)
	s.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: session, HttpOnly: true, Path: "/me"})
		_, _ = fmt.Fprintf(w, `{"access":%q,"note":"for %s"}`, token, session)
	})
	r := complete(t, s,
		`"capture": {"at_end": ["dom"], "events": ["console"], "network": {"request_body": true, "response_body": `+
			`true}}, "actions": [`+awaitDone+`]`)
	r.lacks(t, token, session, "typed-by-hand-5")
	equal(t, "a header value that was not asked for", r.record(t, "/me").Request.Header("X-View"), "")
	equal(t, "the user", r.record(t, "/login").Request.JSON.Get("user").Text(), "ann")
}

func TestWhatALimitDropsIsListed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.answer("/big", "application/json", `"`+strings.Repeat("x", 2998)+`"`)
	for limit, want := range map[string]string{
		`"max_network_body_bytes": 2999`:            "body 1 body-size-limit",
		`"max_network_body_allocation_bytes": 3999`: "body 1 body-allocation-limit",
		`"max_event_allocation_bytes": 3000`:        "network-content 1 ",
		`"max_total_event_allocation_bytes": 5000`:  "network-content 1 ",
		`"max_network_transactions": 1`:             "request 1 ",
		`"max_events": 9`:                           "request-finished 1 ",
	} {
		r := complete(t, s, `"capture": {"network": {"response_body": true}, "limits": {`+limit+
			`}}, "actions": [{"action": "request", "method": "GET", "path": "/big"}]`)
		if len(r.Events.Omissions) == 0 {
			t.Fatalf("%s dropped nothing", limit)
		}
		first, reason := r.Events.Omissions[0], ""
		for _, event := range r.Events.Items {
			if event.Body != nil {
				reason += event.Body.Reason
			}
		}
		holds(t, "the limit", limit, first.Limit)
		equal(t, "what "+limit+" dropped", fmt.Sprint(first.Kind, " ", first.Count, " ", reason), want)
		equal(t, "the events in all", r.Events.Retained+r.Events.Dropped, 10)
		equal(t, "completeness", r.Completeness.Status, "partial")
	}
}

func TestConnectingLeavesTheBrowserAndItsOtherTabsAlone(t *testing.T) {
	t.Parallel()
	browser := newTab(t)
	private := newSite(t, `<script>setInterval(() => fetch('/mail'), 50)</script>`)
	if err := chromedp.Do(running.ctx, chromedp.Navigate(private.URL)); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = chromedp.Do(running.ctx, chromedp.Navigate("about:blank")) }()
	s := newSite(t, "")
	s.HandleFunc("/wait", func(http.ResponseWriter, *http.Request) {
		_ = chromedp.Do(running.ctx, chromedp.Navigate(private.URL+"/?again"))
	})
	for range 2 { // the second time shows that the tab is still there
		r := captureOn(t, browser, s, `"actions": [{"action": "request", "method": "GET", "path": "/wait"}]`).
			completed(t)
		r.lacks(t, private.URL)
	}
	equal(t, "the other tab's visits", len(private.saw("GET /?again")), 2)
}

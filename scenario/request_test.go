package scenario

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/fault"
)

func TestRequestsGoOutAsWritten(t *testing.T) {
	t.Parallel()
	s := newSite(t, `<script>document.cookie = 'lang=en'; const own = fetch;
		fetch = (url, init) => own(url, {...init, headers: [...init.headers, ['X-Page', 'own']]})</script>`)
	s.HandleFunc("/missing", http.NotFound)
	r := complete(t, s, `"actions": [
		{"action": "request", "method": "GET", "path": "/list?z=%2f+&&b", "query": [
			{"name": "q", "value": {"source": "literal", "value": "a b&ü"}},
				{"name": "q", "value": {"source": "literal", "value": ""}}]},
		{"action": "request", "method": "POST", "path": "/post", "json": {"z": 9007199254740993, "a": 1.10},
			"expected_status": [201, 200],
			"headers": [{"name": "X-Trace", "prefix": "id ", "value": {"source": "literal", "value": "7"}}]},
		{"action": "request", "method": "PATCH", "path": "/patch", "json": null,
			"headers": [{"name": "content-type", "value": {"source": "literal",
				"value": "application/merge-patch+json"}}]},
		{"action": "request", "method": "PUT", "path": "/put"},
		{"action": "request", "method": "HEAD", "path": "/head"},
		{"action": "request", "method": "DELETE", "path": "/missing"}]`)
	equal(t, "the requests", strings.Join(s.lines(), ", "),
		"GET /, GET /list?z=%2f+&&b&q=a%20b%26%C3%BC&q=, POST /post, PATCH /patch, PUT /put, HEAD /head, "+
			"DELETE /missing")
	post, patch := s.sawOnce(t, "POST"), s.sawOnce(t, "PATCH")
	equal(t, "the body", post.body, `{"z":9007199254740993,"a":1.10}`)
	equal(t, "its type", post.header.Get("Content-Type"), "application/json")
	equal(t, "the header", post.header.Get("X-Trace"), "id 7")
	equal(t, "what the page's own fetch added", post.header.Get("X-Page"), "own")
	holds(t, "the cookies", post.header.Get("Cookie"), "lang=en")
	equal(t, "the other type and body", strings.Join(patch.header["Content-Type"], ",")+" "+patch.body,
		"application/merge-patch+json null")

	records := r.records(t)
	equal(t, "the number of records", len(records), 7)
	for i, record := range records {
		equal(t, "a record", fmt.Sprintf("%d %s %s%s", record.Ordinal, record.Method, record.Path, record.Query),
			fmt.Sprint(i, " ", s.lines()[i]))
		if record.Elapsed <= 0 || time.Since(record.Started) > time.Hour || !record.Request.Recorded ||
			!record.Response.Recorded {
			t.Errorf("record %d is untimed or incomplete: %+v", i, record)
		}
		for _, event := range r.events(t, record.Path+record.Query) {
			equal(t, "the step of "+record.Path+"'s "+event.Kind, event.StepIndex, i)
		}
	}
	equal(t, "the recorded request", records[2].Request.JSON.String(), post.body)
	equal(t, "the recorded response", records[2].Response.JSON.String(), `{"path":"/post"}`)
	equal(t, "the last status", records[6].Status, 404)
	holds(t, "the limitations", strings.Join(r.evidence.Limitations, " "), "has request steps")
}

func TestAScenariosHeadersGoWithEveryRequestThatLacksThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.answer("/token", "application/json", `{"token": "issued-7f3a9c1e"}`)
	complete(t, s, `"headers": [{"name": "X-Team", "value": {"source": "literal", "value": "blue"}},
			{"name": "Authorization", "prefix": "Bearer ", "value": {"source": "saved", "name": "token"}}],
		"actions": [
		{"action": "request", "method": "POST", "path": "/token", "save": [{"name": "token", "json_pointer": "/token",
			"secret": true}]},
		{"action": "request", "method": "GET", "path": "/usual"},
		{"action": "request", "method": "GET", "path": "/own",
			"headers": [{"name": "x-team", "value": {"source": "literal", "value": "red"}}]}]`)
	for line, want := range map[string]string{"POST /token": "blue ", "GET /usual": "blue Bearer issued-7f3a9c1e",
		"GET /own": "red Bearer issued-7f3a9c1e"} {
		header := s.sawOnce(t, line).header
		equal(t, "the headers of "+line, header.Get("X-Team")+" "+header.Get("Authorization"), want)
	}
}

func TestARequestEndsOnlyWithItsWholeAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	var ended atomic.Bool
	s.HandleFunc("/lines", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		_, _ = io.WriteString(w, "{}\n")
		w.(http.Flusher).Flush()
		time.Sleep(400 * time.Millisecond)
		ended.Store(true)
	})
	s.HandleFunc("/next", func(w http.ResponseWriter, _ *http.Request) {
		if !ended.Load() {
			w.WriteHeader(http.StatusConflict)
		}
	})
	r := complete(t, s, `"actions": [{"action": "request", "method": "GET", "path": "/lines"},
		{"action": "request", "method": "GET", "path": "/next", "expected_status": [200]}]`)
	equal(t, "the body", string(r.record(t, "/lines").Response.Bytes), "{}\n")
}

func TestHeaderValuesAreFoundAndRedacted(t *testing.T) {
	const password, cookie, token, rotated = `p&ss "wörd"/1`, "c00kie%2Fvalue-77", `st0red/tok"en-88`, "r0tated-token-99"
	t.Setenv("TEST_PASSWORD", password)
	s := newSite(t,
		`<script>localStorage.auth = '{"a": {"t": "st0red\\/tok\\"en-88", "n": 9007199254740993}}'; localStorage.short = 'tenant7'</script>
		<button onclick="localStorage.auth = JSON.stringify({a: {t: '`+rotated+`'}})">Rotate</button>`)
	s.HandleFunc("/api/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "guard", Value: cookie, Path: "/api", HttpOnly: true})
	})
	s.HandleFunc("/api/echo", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"a":%q,"b":%q,"c":%q,"n":%s0,"decoded":"c00kie/value-77"}`, r.Header.Get("X-A"),
			r.Header.Get("X-B"), r.Header.Get("X-C"), r.Header.Get("X-N"))
	})
	r := complete(t, s, `"secrets": [{"secret_id": "pw", "environment_variable": "TEST_PASSWORD"}],
		"capture": {"network": {"request_body": true, "response_body": true, "header_values": true}},
		"actions": [
		{"action": "request", "method": "POST", "path": "/api/login",
			"headers": [{"name": "Authorization", "prefix": "Basic ",
			"value": {"source": "basic_credentials", "parts": [{"source": "literal", "value": "ann"},
				{"source": "secret", "secret_id": "pw"}]}}]},
		{"step_id": "a.b", "action": "request", "method": "GET", "path": "/api/echo?1", "headers": [
			{"name": "X-A", "value": {"source": "cookie", "name": "guard"}},
			{"name": "X-B", "prefix": "Bearer ", "value": {"source": "local_storage", "key": "auth",
				"json_pointer": "/a/t"}},
			{"name": "X-C", "value": {"source": "local_storage", "key": "short"}},
			{"name": "X-N", "value": {"source": "local_storage", "key": "auth", "json_pointer": "/a/n"}}]},
		{"action": "click", "locator": {"kind": "css", "selector": "button"}},
		{"step_id": "a", "action": "request", "method": "GET", "path": "/api/echo?2", "headers": [
			{"name": "X-B", "value": {"source": "cookie", "name": "guard"}},
			{"name": "b.X-B", "value": {"source": "local_storage", "key": "auth", "json_pointer": "/a/t"}},
			{"name": "X-C", "value": {"source": "literal", "value": "tenant7"}}]},
		{"action": "request", "method": "GET", "path": "/api/search",
			"query": [{"name": "q", "value": {"source": "secret", "secret_id": "pw"}}]},
		{"action": "request", "method": "GET", "path": "/api/last"}]`)

	basic := base64.StdEncoding.EncodeToString([]byte("ann:" + password))
	equal(t, "the credentials", s.sawOnce(t, "POST").header.Get("Authorization"), "Basic "+basic)
	sent := s.sawOnce(t, "GET /api/echo?1").header
	equal(t, "the headers", fmt.Sprint(sent["X-A"], sent["X-B"], sent["X-C"], sent["X-N"]),
		"["+cookie+"] [Bearer "+token+"] [tenant7] [9007199254740993]")
	r.lacks(t, "p&ss", "p%26ss", basic, "c00kie", "st0red", "9007199254740993", rotated)

	records := r.records(t)
	equal(t, "the first echo", records[2].Response.JSON.String(),
		`{"a":"[REDACTED:page:a.b.X-A]","b":"Bearer [REDACTED:page:a.b.X-B]","c":"tenant7",`+
			`"n":"[REDACTED:page:a.b.X-N]0","decoded":"[REDACTED:page:a.b.X-A]"}`)
	equal(t, "a value read again", records[3].Request.Header("X-B"), "[REDACTED:page:a.b.X-A]")
	equal(t, "another value under the same label", records[3].Request.Header("b.X-B"), "[REDACTED:page:a.b.X-B]")
	holds(t, "the Evidence", r.text(), "/api/search?q=[REDACTED:pw]")
	equal(t, "the record after the one with a secret in its URL", fmt.Sprint(records[4].Ordinal, records[4].Path),
		"5/api/last")
}

func TestSavedValuesReachLaterSteps(t *testing.T) {
	t.Parallel()
	s := newSite(t,
		`<input onkeydown="fetch('/things/9/notes?x=1', {method: 'POST'}); fetch('/things/9/tags', {method: 'POST'})">`)
	s.answer("POST /things", "application/json",
		`)]}'`+"\n"+`{"id": 9007199254740993, "slug": "a/b c", "pin": 4711, "next": 147110}`)
	s.answer("POST /things/9/notes", "application/json", `[{"id": "n1"}]`)
	r := complete(t, s, `"actions": [
		{"action": "request", "method": "POST", "path": "/things", "save": [
			{"name": "id", "json_pointer": "/id"}, {"name": "slug", "json_pointer": "/slug"},
				{"name": "pin", "json_pointer": "/pin", "secret": true}]},
		{"action": "request", "method": "PUT", "path": "/things/{saved:id}/{saved:slug}", "json": {"id": "{saved:id}",
			"text": ["#{saved:id} {saved:slug}"]},
			"query": [{"name": "s", "value": {"source": "literal", "value": "{saved:slug}"}}],
				"headers": [{"name": "X-Pin", "value": {"source": "saved", "name": "pin"}}]},
		{"action": "press", "locator": {"kind": "css", "selector": "input"}, "key": "Enter",
			"save_response": {"method": "POST", "path": "/things/{*}/notes",
				"save": [{"name": "id", "json_pointer": "/0/id"}]}},
		{"action": "goto", "destination": {"url": "$SITE/notes/{saved:id}"}, "wait_until": "commit"}]`)
	put := s.sawOnce(t, "PUT /things/9007199254740993/a%2Fb%20c?s=a%2Fb%20c")
	equal(t, "the body", put.body, `{"id":9007199254740993,"text":["#9007199254740993 a/b c"]}`)
	equal(t, "the header", put.header.Get("X-Pin"), "4711")
	s.sawOnce(t, "GET /notes/n1")
	equal(t, "the source response", r.record(t, "/things").Response.JSON.String(),
		`{"id":9007199254740993,"slug":"a/b c","pin":"[REDACTED:page:s1.pin]","next":147110}`)
}

func TestAFailedRequestCancelsTheRest(t *testing.T) {
	t.Parallel()
	other := newSite(t, `<script>localStorage.token = 'of-another-' + 'origin'</script>`)
	const get = `{"action": "request", "method": "GET", `
	const withHeader = get + `"path": "/never", "headers": [{"name": "X-A", "value": `
	const click = `{"action": "click", "timeout_ms": 2500, "locator": {"kind": "css", "selector": "button"}, ` +
		`"save_response": {"method": "POST", "save": [{"name": "p", "json_pointer": "/path"}], `
	leave := `{"action": "goto", "destination": {"url": "` + other.URL + `"}, "wait_until": "load"},`
	for name, c := range map[string]struct{ steps, want string }{
		"redirect": {get + `"path": "/moved"}`, "redirect"},
		"status": {get + `"path": "/refused", "expected_status": [200]}`,
			"answered 401, and expected_status is [200]: who are you"},
		"network":      {get + `"path": "/broken"}`, "no complete answer"},
		"timeout":      {get + `"path": "/slow", "timeout_ms": 500}`, "timed out after 500 ms"},
		"other origin": {leave + get + `"path": "/never"}`, "not on the start origin"},
		"storage elsewhere": {leave + withHeader + `{"source": "local_storage", "key": "token"}}]}`,
			"not on the start origin"},
		"no key": {withHeader + `{"source": "local_storage", "key": "token"}}]}`,
			`no key "token", only ["auth"]`},
		"no pointer": {withHeader + `{"source": "local_storage", "key": "auth", "json_pointer": "/t"}}]}`,
			"the members jwt"},
		"no cookie": {withHeader + `{"source": "cookie", "name": "absent"}}]}`, `no cookie "absent"`},
		"nothing to save": {get + `"path": "/a", "save": [{"name": "id", "json_pointer": "/data/id"}]}`,
			"the members path"},
		"dot segment": {get + `"path": "/dots", "save": [{"name": "id", "json_pointer": ""}]},` + get +
			`"path": "/a/{saved:id}/never"}`, "another path"},
		"no response":   {click + `"path": "/b"}}`, "POST /a/"},
		"two responses": {click + `"path": "/a/{*}"}}`, "2 answers"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t,
				`<script>localStorage.auth = '{"jwt": 1}'</script><button onclick="for (const n of [1, `+
					`2]) fetch('/a/' + n, {method: 'POST'})">Go</button>`)
			s.Handle("/moved", http.RedirectHandler("/never", http.StatusFound))
			s.HandleFunc("/refused", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
				http.Error(w, "who are you", http.StatusUnauthorized)
			})
			s.HandleFunc("/broken", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			s.hang("/slow", "", "")
			s.answer("/dots", "application/json", `".."`)
			r := captureOn(t, newTab(t), s,
				`"actions": [`+c.steps+`, {"action": "request", "method": "POST", "path": "/never"}]`)
			r.failure(t, c.want)
			equal(t, "the last step", r.Steps[len(r.Steps)-1].Status, "cancelled")
			equal(t, "the first record", r.records(t)[0].Path, "/")
			r.lacks(t, "of-another-origin")
			if all := slices.Concat(s.lines(), other.lines()); strings.Contains(strings.Join(all, " "), "never") {
				t.Errorf("too much was sent: %v", all)
			}
		})
	}
}

func TestAServiceWorkerIsBlockedOrFailsTheRequest(t *testing.T) {
	t.Parallel()
	const steps = `{"action": "wait_for", "locator": {"kind": "css", "selector": "#%s"}, "state": "attached"}, ` +
		`{"action": "request", "method": "POST", "path": "/write"}`
	s := newSite(t, `<body><script>navigator.serviceWorker.oncontrollerchange = () => document.body.id = 'controlled';
		navigator.serviceWorker.register('/worker.js'); setTimeout(() => document.documentElement.id = 'waited', 500)</script>`)
	s.answer("/worker.js", "text/javascript",
		`onactivate = () => clients.claim(); onfetch = event => event.respondWith(new Response('invented'))`)
	complete(t, s, `"actions": [`+fmt.Sprintf(steps, "waited")+`]`)
	equal(t, "the requests with workers blocked", strings.Join(s.lines(), ", "), "GET /, POST /write")
	captureOn(t, newTab(t), s, `"environment": {"service_workers": "allow"}, "actions": [`+
		fmt.Sprintf(steps, "controlled")+`]`).failure(t, "service worker")
	s.sawOnce(t, "POST /write")
}

// busyPage blocks itself on a synchronous request that the test answers, from the moment that the test says.
type busyPage struct {
	*site
	begin, blocked, release chan struct{}
}

func newBusyPage(t *testing.T) *busyPage {
	p := &busyPage{begin: make(chan struct{}), blocked: make(chan struct{}), release: make(chan struct{})}
	p.site = newSite(t, `<script>new EventSource('/begin').onmessage = () => {
		const request = new XMLHttpRequest(); request.open('GET', '/block', false); request.send();
		setTimeout(() => fetch('/free'), 300);
	}</script>`)
	p.HandleFunc("/begin", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		select {
		case <-p.begin:
			_, _ = io.WriteString(w, "data: now\n\n")
			w.(http.Flusher).Flush()
		case <-r.Context().Done():
		}
		<-r.Context().Done()
	})
	p.HandleFunc("/block", func(_ http.ResponseWriter, r *http.Request) {
		close(p.blocked)
		select {
		case <-p.release:
		case <-r.Context().Done():
		}
	})
	return p
}

// during returns a progress function that makes the page busy before the first step, for well over the hand-over.
func (p *busyPage) during(meanwhile func()) func(int, int, string) {
	return func(done, _ int, _ string) {
		if done == 1 {
			close(p.begin)
			<-p.blocked
			go func() {
				time.Sleep(300 * time.Millisecond)
				meanwhile()
				time.Sleep(handOver + 500*time.Millisecond)
				close(p.release)
			}()
		}
	}
}

// writes counts the writes that arrived by the time that the page had worked off all it was handed.
func (p *busyPage) writes(t *testing.T) int {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); len(p.saw("GET /free")) == 0; time.Sleep(pollInterval) {
		if time.Now().After(end) {
			t.Fatalf("the page never came free: %v", p.lines())
		}
	}
	return len(p.saw("POST /write"))
}

func TestABusyPageIsHandedTheRequestAgainAndSendsItOnce(t *testing.T) {
	t.Parallel()
	p := newBusyPage(t)
	evidence, err := Capture(t.Context(), scenarioFor(t, newTab(t), p.site,
		`"actions": [{"action": "request", "method": "POST", "path": "/write"}]`), p.during(func() {}))
	if err != nil {
		t.Fatal(err)
	}
	takeApart(t, evidence).completed(t)
	equal(t, "the number of writes", p.writes(t), 1)
}

func TestABusyPageSendsNothingAfterTheDeadline(t *testing.T) {
	t.Parallel()
	p := newBusyPage(t)
	evidence, err := Capture(t.Context(),
		scenarioFor(t, newTab(t), p.site,
			`"actions": [{"action": "request", "method": "POST", "path": "/write", "timeout_ms": 400}]`),
		p.during(func() {}))
	if err != nil {
		t.Fatal(err)
	}
	takeApart(t, evidence).failure(t, "timed out")
	equal(t, "the number of writes", p.writes(t), 0)
}

func TestABusyPageSendsNothingForACancelledStep(t *testing.T) {
	t.Parallel()
	p := newBusyPage(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Capture(ctx, scenarioFor(t, newTab(t), p.site,
		`"actions": [{"action": "request", "method": "POST", "path": "/write"}]`), p.during(cancel))
	_ = faultOf(t, err, fault.Cancelled, "cancelled")
	equal(t, "the number of writes", p.writes(t), 0)
}

func TestTheBrowsersClock(t *testing.T) {
	t.Parallel()
	const write = `"actions": [{"action": "request", "method": "POST", "path": "/write"}]`
	ahead := newSite(t, `<script>const now = Date.now; Date.now = () => now() + 20000</script>`)
	captureOn(t, newTab(t), ahead, write).failure(t, "ahead of this machine's")
	equal(t, "the writes of a page whose clock is ahead", len(ahead.saw("POST")), 0)

	behind := newSite(t, `<script>const now = Date.now; Date.now = () => now() - 3600000</script>`)
	complete(t, behind, write)
	behind.sawOnce(t, "POST /write")
}

// Chromium tells only one of the recordings on a browser about a sign-in challenge, whichever tab it is for.
func TestASignInChallengeIsAnsweredBesideOtherRecordings(t *testing.T) {
	t.Parallel()
	var others sync.WaitGroup
	done := make(chan struct{})
	defer others.Wait()
	defer close(done)
	recordAnotherTab := func() {
		other, tab, started := newSite(t, ""), newTab(t), make(chan struct{})
		other.HandleFunc("/hold", func(http.ResponseWriter, *http.Request) { close(started); <-done })
		others.Go(func() {
			captureOn(t, tab, other, `"actions": [{"action": "request", "method": "GET", "path": "/hold"}]`)
		})
		<-started
	}
	s := newSite(t, "")
	s.HandleFunc("/meanwhile", func(http.ResponseWriter, *http.Request) { recordAnotherTab() })
	s.HandleFunc("/refused", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	recordAnotherTab()
	captureOn(t, newTab(t), s, `"actions": [{"action": "request", "method": "GET", "path": "/meanwhile"},
		{"action": "request", "method": "GET", "path": "/refused", "expected_status": [200], "timeout_ms": 15000}]`).
		failure(t, "answered 401")
}

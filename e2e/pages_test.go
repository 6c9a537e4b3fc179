package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// visitor is a browser of its own.
type visitor struct {
	t   *testing.T
	ctx context.Context
}

func newVisitor(t *testing.T) visitor {
	t.Helper()
	limited, expire := context.WithTimeout(context.Background(), 5*time.Minute)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Program(t, "chromium")))
	allocator, release := chromedp.NewExecAllocator(limited, options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeTab(); release(); expire() })
	check(t, chromedp.Do(ctx, chromedp.Navigate("about:blank")))
	return visitor{t, ctx}
}

// until evaluates an expression again and again, through any navigation, and returns its first value that is not falsy.
func (v visitor) until(expression string) string {
	v.t.Helper()
	var last any
	for began := time.Now(); time.Since(began) < 45*time.Second; {
		got, err := cdp.Call(v.ctx, chromedp.FromContext(v.ctx).Target, runtime.Evaluate, runtime.EvaluateParams{
			Expression: `(async () => String(await (` + expression + `) || ''))()`, AwaitPromise: new(true),
			ReturnByValue: new(true)})
		if last = err; err == nil && got.ExceptionDetails == nil {
			if text := parse(v.t, got.Result.Value).Text(); text != "" {
				return text
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
	v.t.Fatalf("%s never held: %v", expression, last)
	return ""
}

func (v visitor) open(address, shown string) {
	v.t.Helper()
	v.until(fmt.Sprintf(`(self.left = true, location.assign(%q), true)`, address))
	v.until(fmt.Sprintf(`!self.left && document.body.innerText.includes(%q)`, shown))
}

const helpdeskTour = `{"browser": {"mode": "launch"}, "start_url": {"url": %q}, "actions": [
	{"step_id": "title", "action": "fill", "locator": {"kind": "css", "selector": "[name=title]"},
		"value": {"source": "literal", "value": "Kitchen tap drips"}},
	{"step_id": "create", "action": "click", "locator": {"kind": "role", "role": "button", "name": "Open ticket"}},
	{"step_id": "delete", "action": "request", "method": "DELETE", "path": "/api/tickets/107"}]}`

func TestAClonedFrontEndRunsOnEachEpisodesOwnState(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "chromium")
	app, bundle := startSite(t, newHelpdesk), filepath.Join(t.TempDir(), "desk")
	tour := writeFile(t, "tour.json", fmt.Appendf(nil, helpdeskTour, app.URL))
	report := rea(t, "clone", app.URL, bundle, "--scenario", tour, "--disposable", "--rate", "5000", "--tasks", "4")
	expect(t, report, "/built/name", `"desk"`, "/built/pages/files", "4", "/built/pages/entry", `"/"`)
	app.untouched(t, "/api/tickets")
	app.neverGot(t, "^GET /tickets/") // the walk asks the front end for its routes, and never the server
	app.Close()

	e := serveEnvironment(t, bundle)
	first, second := request(t, "POST", e.base+"/episodes", "{}").Get("body"), request(t, "POST", e.base+"/episodes",
		"{}").Get("body")
	ana, bo := newVisitor(t), newVisitor(t)
	ana.open(first.Get("page_url").Text(), "6 tickets")
	ana.until(
		`(document.querySelector('[name=title]').value = 'Door sensor beeps', document.forms[1].requestSubmit(), true)`)
	ana.until(`document.body.innerText.includes('Door sensor beeps')`)
	// A deep link, whose view the tour never loaded.
	bo.open(second.Get("page_url").Text()+"?to=/tickets/102", "The access point restarts.")
	bo.open(e.app, "6 tickets")
	if total := ana.until(
		`fetch('/api/tickets', {credentials: 'omit'}).then(r => r.json()).then(list => list.total)`); total != "7" {
		t.Errorf("a call without credentials saw %s tickets", total)
	}
	expect(t, request(t, "GET", e.app+"/api/tickets", ""), "/body/total", "6")

	for want, attempt := range map[string]string{
		"blocked": fmt.Sprintf(`fetch(%q, {method: 'POST', mode: 'no-cors'}).then(() => 'sent', () => 'blocked')`,
			first.Get("agentenv_url").Text()),
		"socket": `new Promise(done => new WebSocket('/live', 'feed').onopen = () => done('socket'))`,
		"stream": `new Promise(done => new EventSource('/events').onopen = () => done('stream'))`,
		"hidden": `document.cookie || 'hidden'`,
	} {
		if got := ana.until(attempt); got != want {
			t.Errorf("%s gave %s", attempt, got)
		}
	}
	request(t, "DELETE", first.Get("url").Text(), "")
	ana.open(e.app, "no such episode")
}

func TestTheExamplesPageReadsTheCopysClock(t *testing.T) {
	t.Parallel()
	e, v := serveEnvironment(t, testkit.Root("examples", "helpdesk-pages.har"), "--pages"), newVisitor(t)
	v.open(e.app+"/.rea/start", "Printer jams on tray two")
	if day := v.until(`new Date().toISOString().slice(0, 10)`); day != "2026-03-02" {
		t.Errorf("the page's day is %s", day)
	}
	v.until(
		`(document.cookie = 'a=b; expires=' + new Date(Date.now() + 60000).toUTCString(), document.cookie === 'a=b')`)
}

func TestACookieSignInIsSkippedOrTakesAnyPassword(t *testing.T) {
	t.Parallel()
	app, file := startDesk(t), filepath.Join(t.TempDir(), "desk.json")
	steps := writeFile(t, "sign-in.json", fmt.Appendf(nil, `{"browser": {"mode": "launch"}, "start_url": {"url": %q},
		"secrets": [{"secret_id": "password", "environment_variable": "APP_PASSWORD"}], "actions": [
		{"step_id": "a", "action": "fill", "locator": {"kind": "css", "selector": "[type=password]"},
			"value": {"source": "secret", "secret_id": "password"}},
		{"step_id": "b", "action": "click", "locator": {"kind": "css", "selector": "button"}}]}`, app.URL+"/login"))
	output(t, in("", []string{"APP_PASSWORD=" + trackerPassword}, reaProgram, "explore", app.URL, "--scenario", steps,
		"--pages", "--rate", "5000", "--output", file))
	app.Close()
	e, v := serveEnvironment(t, file, "--pages"), newVisitor(t)
	v.open(e.app+"/.rea/start?signed-out&to=/login", "Sign in")
	v.until(`!document.cookie && (document.querySelector('[type=password]').value = 'any', ` +
		`document.forms[0].submit(), true)`)
	v.until(`document.body.innerText.includes('Printer jams')`)
	v.open(e.app+"/.rea/start", "Printer jams")
	holdsNoCredentials(t, v.until(`document.cookie.includes('csrftoken=') && document.cookie`))
}

func TestPagesAreOffByDefaultAndMustExistWhenAskedFor(t *testing.T) {
	t.Parallel()
	recording := testkit.Root("examples", "helpdesk-pages.har")
	evidence := writeFile(t, "capture.json", rea(t, "inspect-web-network-capture", recording, "--pages").Append(nil))
	for name, text := range readTree(t, buildBundle(t, evidence)) {
		if strings.Contains(text, `"gzip":{`) {
			t.Errorf("%s holds pages", name)
		}
	}
	if report := rea(t, "environment-build", evidence, "--pages",
		"--dry-run"); !strings.Contains(report.Get("warnings").String(), "holds-code") {
		t.Errorf("the report does not say what the bundle holds: %s", report.Get("warnings"))
	}
	said, err := exec.Command(reaProgram, "environment-build", testkit.Root("examples", "helpdesk.har"), "--pages",
		"--dry-run").CombinedOutput()
	if err == nil || !strings.Contains(string(said), "Record with --pages") {
		t.Errorf("%v: %s", err, said)
	}
}

func TestThePortAnswersOptionsAndAnAllowedOrigin(t *testing.T) {
	t.Parallel()
	const allowed = "http://localhost:5173"
	e := serveEnvironment(t, testkit.Root("examples", "helpdesk.har"), "--allow-origin", allowed+"/")
	send := func(method, address string, headers ...string) *jsontree.Value {
		r, err := http.NewRequestWithContext(t.Context(), method, address, nil)
		check(t, err)
		for i := 0; i < len(headers); i += 2 {
			r.Header.Set(headers[i], headers[i+1])
		}
		answer, err := http.DefaultClient.Do(r)
		check(t, err)
		_, _ = io.Copy(io.Discard, answer.Body)
		check(t, answer.Body.Close())
		seen := jsontree.NewObject(jsontree.M("status", jsontree.NewInt(answer.StatusCode)))
		for name := range answer.Header {
			seen = seen.With(strings.TrimPrefix(name, "Access-Control-"), jsontree.NewString(answer.Header.Get(name)))
		}
		return seen
	}
	tickets := e.app + "/api/tickets"
	expect(t, send("OPTIONS", tickets), "/status", "204", "/Allow", `"GET, HEAD, POST, OPTIONS"`)
	expect(t, send("PUT", tickets), "/status", "501", "/Allow", `"GET, HEAD, POST, OPTIONS"`)
	expect(t, send("OPTIONS", tickets, "Origin", allowed, "Access-Control-Request-Method", "POST",
		"Access-Control-Request-Headers", "rea-episode"),
		"/status", "204", "/Allow-Origin", `"`+allowed+`"`, "/Allow-Methods", `"POST"`, "/Allow-Headers",
		`"rea-episode"`)
	expect(t, send("GET", tickets, "Origin", allowed, "Sec-Fetch-Site", "cross-site"), "/status", "200",
		"/Allow-Credentials", `"true"`)
	expect(t, send("GET", tickets, "Origin", "http://localhost:5174"), "/status", "403")
	expect(t, send("GET", e.base+"/ready", "Origin", allowed), "/status", "403")
}

func TestCloneCarriesOnInThePersonsWindow(t *testing.T) {
	t.Parallel()
	app, bundle := startDesk(t), filepath.Join(t.TempDir(), "desk")
	// the person's clicks happen once, and not again in the walk
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		again := r.URL.Path == "/visit" &&
			slices.ContainsFunc(app.seen, func(line string) bool { return line == "GET /visited" })
		if again {
			http.Redirect(w, r, "/", http.StatusSeeOther)
		}
		return again
	})
	command := in("", []string{startDisplay(t)}, reaProgram, "clone", app.URL+"/visit", bundle, "--rate", "5000",
		"--tasks", "2", "--json")
	keyboard, err := command.StdinPipe()
	check(t, err)
	p := start(t, command)
	p.await(t, "press Enter")
	eventually(t, "the end of the visit", func() bool { return len(app.requests("/visited")) > 0 })
	_, err = io.WriteString(keyboard, "\n")
	check(t, err)
	expect(t, p.result(t), "/explored/status", `"explored"`, "/built/status", `"built"`,
		"/built/pages/entry", `"/visit"`)
	holdsNoCredentials(t, fmt.Sprint(readTree(t, filepath.Dir(bundle))))
	app.untouched(t, helpdeskData...)
}

package scenario

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestEveryActionAndLocator(t *testing.T) {
	t.Parallel()
	s := newSite(t, `<form method="post" action="/submit">
		<label>Title <input name="title" value="old"></label> <input name="cleared" value="old" data-testid='a"b'>
		<input name="day" type="date"> <textarea name="text"></textarea>
		<select name="size" aria-label="Size"><option value="s">Small<option value="l">Large</select>
		<label><input type="checkbox" name="yes" style="display: none"> Styled</label> <input type="checkbox" name="no" checked aria-label="No">
		<input type="hidden" name="log"><div contenteditable oninput="note('edit:' + this.textContent)">old</div>
		<p id="host"></p><p id="gone">x</p><p id="hide">x</p>
		<div style="height: 3000px"></div>
		<button type="button" hidden>Save</button><button>Save all</button>
		<button type="button" id="late" disabled ondblclick="if (confirm('Sure?')) note('double')" oncontextmenu="note('right'); return false">&#xea13;  Save </button>
	</form><script>
		const note = text => document.forms[0].log.value += text + ';';
		host.attachShadow({mode: 'open'}).innerHTML = '<b>Inside</b>';
		host.shadowRoot.firstChild.onclick = () => { note('shadow'); setTimeout(() => { late.disabled = false; gone.remove(); hide.hidden = true }, 300) };
		onkeydown = event => { if (event.ctrlKey) note('control-' + event.key) };
	</script>`)
	s.HandleFunc("/submit", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(300 * time.Millisecond)
		http.Redirect(w, r, "/done", http.StatusSeeOther)
	})
	s.page("/done", "<h1>Done</h1>")
	css := func(selector string) string {
		return fmt.Sprintf(`"locator": {"kind": "css", "selector": %q}`, selector)
	}
	role := func(role, name string) string {
		return fmt.Sprintf(`"locator": {"kind": "role", "role": %q, "name": %q}`, role, name)
	}
	text := func(text string) string { return fmt.Sprintf(`, "value": {"source": "literal", "value": %q}}`, text) }
	r := complete(t, s, `"actions": [`+strings.Join([]string{
		`{"action": "fill", ` + role("textbox", "Title") + text("né"),
		`{"action": "press", ` + role("textbox", "Title") + `, "key": "w"}`,
		`{"action": "fill", "locator": {"kind": "test_id", "value": "a\"b"}` + text(""),
		`{"action": "fill", ` + css("[name=day]") + text("2031-02-03"),
		`{"action": "fill", ` + css("textarea") + text("a\nb"),
		`{"action": "fill", ` + css("[contenteditable]") + text("rich"),
		`{"action": "select_option", ` + role("combobox", "Size") + text("Large"),
		`{"action": "check", ` + css("[name=yes]") + `}`,
		`{"action": "check", ` + css("[name=yes]") + `}`,
		`{"action": "uncheck", ` + role("checkbox", "No") + `}`,
		`{"action": "click", ` + css("b") + `}`,
		`{"action": "click", "click_count": 2, ` + role("button", "Save") + `}`,
		`{"action": "click", "button": "right", ` + css("#late") + `}`,
		`{"action": "wait_for", "state": "detached", ` + css("#gone") + `}`,
		`{"action": "wait_for", "state": "hidden", ` + css("#hide") + `}`,
		`{"action": "wait_for", "state": "attached", ` + css("#hide") + `}`,
		`{"action": "wait_for_timeout", "duration_ms": 50}`,
		`{"action": "press", ` + css("textarea") + `, "key": "Control+Enter"}`,
		`{"action": "goto", "destination": {"url": "$SITE/#part"}, "wait_until": "load"}`,
		`{"action": "press", ` + css("[name=title]") + `, "key": "Enter"}`,
	}, ",")+`]`)
	equal(t, "the form", s.sawOnce(t, "POST").body,
		"title=n%C3%A9w&cleared=&day=2031-02-03&text=a%0D%0Ab&size=l&yes=on"+
			"&log=edit%3Arich%3Bshadow%3Bdouble%3Bright%3Bcontrol-Enter%3B")
	equal(t, "where the last step led", r.Steps[len(r.Steps)-1].AfterURL, s.URL+"/done")
	equal(t, "the recorded form's title", r.record(t, "/submit").Request.JSON.Get("title").Text(), "néw")
	equal(t, "the redirect's status", r.record(t, "/submit").Status, http.StatusSeeOther)
}

func TestALocatorThatFailsSaysWhatThePageHeld(t *testing.T) {
	t.Parallel()
	s := newSite(t,
		`<title>Sign in</title><p>Wrong password</p><button>Try again</button><button disabled id="off">Off</button>
		<div style="position: relative"><a href="/x">Help</a><div id="veil" style="position: absolute; inset: 0"></div></div>`)
	for selector, want := range map[string]string{
		"#absent": "nothing matches", "button": "several elements, among them: body > button; body > button#off",
		"#off": "it is disabled", "a": "covered by <div#veil>", "a:has-text(x)": "not a valid selector",
	} {
		r := captureOn(t, newTab(t), s,
			fmt.Sprintf(`"actions": [{"action": "click", "timeout_ms": 1500, "locator": {"kind": "css", `+
				`"selector": %q}}]`, selector))
		f := r.failure(t, want)
		holds(t, "the failure", fmt.Sprint(f.PageTitle, f.PageText, f.PageControls), "Sign in", "Wrong password",
			`button "Try again"`, `link "Help"`)
		equal(t, "the final URL", r.Steps[1].Artifacts["url"].Text, s.URL+"/")
		if strings.Contains(strings.Join(r.evidence.Limitations, " "), "request steps") {
			t.Error("a scenario without request steps has their limitation")
		}
	}
}

func TestEnvironmentAndStorageComeBeforeThePage(t *testing.T) {
	t.Setenv("TEST_SEED", "seeded-secret-1")
	s := newSite(t,
		`<script>fetch('/report', {method: 'POST', body: [innerWidth, innerHeight, devicePixelRatio, navigator.language, (1.5).toLocaleString(),
		Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-color-scheme: dark)').matches, matchMedia('(prefers-reduced-motion)').matches,
		localStorage.a, sessionStorage.b, document.cookie.includes('seed')].join(' ')}); delete localStorage.a</script>`)
	complete(t, s, `"actions": [{"action": "wait_for_timeout", "duration_ms": 0}]`)
	equal(t, "the defaults", s.sawOnce(t, "POST").body, "1280 720 1 en-US 1.5 UTC false true   false")

	r := complete(t, s, `"secrets": [{"secret_id": "seed", "environment_variable": "TEST_SEED"}],
		"environment": {"viewport": {"width": 500, "height": 400, "device_scale_factor": 2}, "locale": "de-DE",
			"timezone": "Asia/Tokyo",
			"color_scheme": "dark", "reduced_motion": "no-preference"},
		"storage": {"cookies": [{"name": "seed", "value": {"source": "secret", "secret_id": "seed"},
			"destination": {"url": "$SITE/"}, "http_only": true, "same_site": "Strict"}],
			"local_storage": [{"origin": "$SITE",
				"entries": [{"name": "a", "value": {"source": "secret", "secret_id": "seed"}}]}],
			"session_storage": [{"origin": "$SITE",
				"entries": [{"name": "b", "value": {"source": "literal", "value": "two"}}]}]},
		"actions": [{"action": "goto", "destination": {"url": "$SITE/?again"}, "wait_until": "load"}]`)
	equal(t, "the requests", strings.Join(s.lines()[2:], ", "), "GET /, POST /report, GET /?again, POST /report")
	reports := s.saw("POST")
	equal(t, "the first report", reports[1].body, "500 400 2 de-DE 1,5 Asia/Tokyo true false seeded-secret-1 two false")
	holds(t, "the report after the page deleted its entry", reports[2].body, "false  two")
	holds(t, "the headers", fmt.Sprint(reports[1].header), "seed=seeded-secret-1", "de-DE")
	equal(t, "the number of records", len(r.records(t)), 4)
	r.lacks(t, "seeded-secret-1")
}

func TestArtifactsAndPageEvents(t *testing.T) {
	s := newSite(t,
		`<h1>Orders</h1><input aria-label="Note" oninput="document.title = this.value; console.warn('typed', `+
			`this.value, 1); throw new Error('bad ' + this.value)">`)
	const rest = `"environment": {"viewport": {"width": 300, "height": 200}},
		"capture": {"after_each_step": ["accessibility"], "at_end": ["screenshot", "dom"],
			"events": ["console", "page-errors"]},
		"actions": [{"action": "fill", "locator": {"kind": "css", "selector": "input"}, "value": `
	r := complete(t, s, rest+`{"source": "literal", "value": "hello"}}]`)
	first, last := r.Steps[0].Artifacts, r.Steps[1].Artifacts
	equal(t, "the first step's states", first["accessibility"].State+" "+first["dom"].State+" "+first["url"].State,
		"captured not_requested not_requested")
	holds(t, "the accessibility tree", last["accessibility"].Text, `- heading "Orders"`, `- textbox "Note" = "hello"`)
	holds(t, "the DOM", last["dom"].Text, "<h1>Orders</h1>", "<title>hello</title>")
	if size, err := png.DecodeConfig(bytes.NewReader(last["screenshot"].Content)); err != nil || size.Width != 300 {
		t.Errorf("the screenshot is %+v, %v", size, err)
	}
	if events := r.Events.Items; len(events) != 2 {
		t.Fatalf("the events are %+v", events)
	}
	equal(t, "the console event", fmt.Sprint(r.Events.Items[0].StepIndex, r.Events.Items[0].Level,
		r.Events.Items[0].Text), "1warningtyped hello 1")
	holds(t, "the page error", r.Events.Items[1].Text, "Error: bad hello")
	_, err := r.evidence.Records()
	_ = faultOf(t, err, "unsupported_target", "neither response bodies nor header values")

	t.Setenv("TEST_NOTE", `<tell>  "nobody"`)
	r = complete(t, s, `"secrets": [{"secret_id": "note", "environment_variable": "TEST_NOTE"}],`+rest+
		`{"source": "secret", "secret_id": "note"}}]`)
	r.lacks(t, "nobody")
	holds(t, "the DOM", r.Steps[1].Artifacts["dom"].Text, "<title>[REDACTED:note]</title>")
	if shot := r.Steps[1].Artifacts["screenshot"]; shot.State != "missing" || shot.Content != nil {
		t.Errorf("the screenshot of a page with a secret is %s", shot.State)
	}
}

func TestGotoWaitsForWhatItIsTold(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.hang("/never", "", "")
	s.page("/unloaded", `<img src="/never">`)
	r := captureOn(t, newTab(t), s, `"actions": [
		{"action": "goto", "destination": {"url": "$SITE/unloaded?1"}, "wait_until": "domcontentloaded"},
		{"action": "goto", "destination": {"url": "$SITE/unloaded?2"}, "wait_until": "commit"},
		{"action": "goto", "destination": {"url": "$SITE/unloaded?3"}, "wait_until": "load", "timeout_ms": 1000}]`)
	r.failure(t, "timed out")
	equal(t, "the failed step", r.Completeness.FailedStep, "s3")
	equal(t, "the second step's URLs", r.Steps[2].BeforeURL+" "+r.Steps[2].AfterURL,
		s.URL+"/unloaded?1 "+s.URL+"/unloaded?2")
}

func TestLocatorsEnterFrames(t *testing.T) {
	t.Parallel()
	other := newSite(t, "")
	elsewhere := strings.Replace(other.URL, "127.0.0.1", "localhost", 1) // another site, and so another process
	form := func(name string) string {
		return fmt.Sprintf(`<div style="height: 500px"></div><input aria-label="%[1]s note" id="%[1]s">
			<label><input type="checkbox" id="%[1]s-box"> %[1]s box</label> <b>Twin</b>
			<button onclick="fetch('/%[1]s', {method: 'POST', body: document.all['%[1]s'].value + ' ' + document.all['%[1]s-box'].checked})
				.then(() => this.remove())">Send %[1]s</button>`, name)
	}
	s := newSite(t, `<b onclick="fetch('/own', {method: 'POST'})">Twin</b><div style="height: 2000px"></div>
		<iframe src="/near" style="border: 9px solid; padding: 30px; transform: scale(0.7)"></iframe>
		<iframe src="`+elsewhere+
		`/far" width="500"></iframe> <iframe src="/unseen" style="visibility: hidden"></iframe>`)
	s.page("GET /near", form("near"))
	s.page("GET /unseen", `<i>Unseen</i>`)
	other.page("GET /far", form("far")+`<iframe src="/deep" height="80"></iframe>`)
	other.page("GET /deep", form("deep"))
	actions := []string{`{"action": "click", "locator": {"kind": "css", "selector": "b"}}`,
		`{"action": "wait_for", "state": "attached", "locator": {"kind": "css", "selector": "i"}}`,
		`{"action": "wait_for", "state": "hidden", "locator": {"kind": "css", "selector": "i"}}`}
	for _, name := range []string{"near", "far", "deep"} {
		button := `"locator": {"kind": "role", "role": "button", "name": "Send ` + name + `"}}`
		actions = append(actions,
			`{"action": "fill", "locator": {"kind": "role", "role": "textbox", "name": "`+name+
				` note"}, "value": {"source": "literal", "value": "in"}}`,
			`{"action": "press", "locator": {"kind": "css", "selector": "#`+name+`"}, "key": "k"}`,
			`{"action": "check", "locator": {"kind": "css", "selector": "#`+name+`-box"}}`,
			`{"action": "click", `+button, `{"action": "wait_for", "state": "detached", `+button)
	}
	captureOn(t, launch(t), s, `"actions": [`+strings.Join(actions, ",")+`]`).completed(t)
	s.sawOnce(t, "POST /own")
	equal(t, "what the frame of the same site sent", s.sawOnce(t, "POST /near").body, "ink true")
	equal(t, "what the frame of another site sent", other.sawOnce(t, "POST /far").body, "ink true")
	equal(t, "what the frame inside that sent", other.sawOnce(t, "POST /deep").body, "ink true")
}

func TestWaitForTakesSeveralMatches(t *testing.T) {
	t.Parallel()
	s := newSite(t, strings.Repeat("<li hidden>Row</li>", 3*mostMatches)+`<script>
		const last = [...document.querySelectorAll('li')].pop();
		const set = hidden => fetch('/hidden-' + hidden, {method: 'POST'}).then(() => { last.hidden = hidden });
		setTimeout(set, 600, false);
	</script><button onclick="fetch('/clicked-' + last.hidden, {method: 'POST'}); setTimeout(set, 600, true)">Next</button>`)
	const rows, next = `"locator": {"kind": "css", "selector": "li"}}`, `{"action": "click", "locator": {"kind": ` +
		`"css", "selector": "button"}}`
	complete(t, s, `"actions": [{"action": "wait_for", "state": "attached", `+rows+
		`, {"action": "wait_for", "state": "visible", `+rows+
		`, `+next+`, {"action": "wait_for", "state": "hidden", `+rows+`, `+next+`]`)
	s.sawOnce(t, "POST /clicked-false")
	s.sawOnce(t, "POST /clicked-true")
}

package scenario

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestACompressedRequestBodyIsRedacted(t *testing.T) {
	const declared, typed = "Declared7Secret9Value", "typed-by-hand-5"
	t.Setenv("PACKED_NOTE", declared)
	s := newSite(t, `<input><button>Send</button><script>
		document.querySelector('button').onclick = async () => {
			const text = JSON.stringify({note: document.querySelector('input').value, password: '`+typed+`', n: 1});
			for (const coding of ['gzip', 'deflate']) {
				const packed = new Blob([text]).stream().pipeThrough(new CompressionStream(coding));
				const body = await new Response(packed).bytes();
				const headers = {'Content-Type': 'application/json', 'Content-Encoding': coding};
				await fetch('/' + coding, {method: 'POST', headers, body});
				if (coding == 'gzip') await fetch('/damaged', {method: 'POST', headers, body: body.slice(0, -6)});
			}
			document.body.id = 'done';
		}</script>`)
	r := complete(t, s, `"secrets": [{"secret_id": "note", "environment_variable": "PACKED_NOTE"}], "actions": [
		{"action": "fill", "locator": {"kind": "css", "selector": "input"},
			"value": {"source": "secret", "secret_id": "note"}},
		{"action": "click", "locator": {"kind": "css", "selector": "button"}}, `+awaitDone+`]`)
	equal(t, "what the application got", s.sawOnce(t, "POST /gzip").body[:2], "\x1f\x8b")
	for _, path := range []string{"/gzip", "/deflate"} {
		equal(t, "the body sent to "+path, string(r.record(t, path).Request.Bytes),
			`{"note":"[REDACTED:note]","password":"[REDACTED:password]","n":1}`)
	}
	equal(t, "a body that does not unpack", r.events(t, "/damaged")["request-content"].Body.Reason, "body-undecodable")
	holds(t, "the warnings", fmt.Sprint(r.evidence.Warnings(nil)), "Request bodies that were not recorded: 1")
	r.lacks(t, declared, typed)
}

func TestACookieThatIsNeverSentBackIsRedactedWhereItIsEchoed(t *testing.T) {
	t.Parallel()
	for mode, browser := range map[string]func(*testing.T) string{"launch": launch, "connect": newTab} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, `<body><script>(async () => {
				await fetch('/issue/tab');
				await fetch('/issue/rejected', {credentials: 'omit'});
				await fetch('/issue/redirect');
				await new Promise(done => new Worker('/worker.js').onmessage = done);
				await new Promise(done => { onmessage = done; open('/popup') });
				await fetch('/issue/last');
				document.body.id = 'done';
			})()</script>`)
			s.answer("/worker.js", "text/javascript", `fetch('/issue/worker').then(() => postMessage(''))`)
			s.page("/popup", `<script>
				fetch('/issue/popup').then(() => { opener.postMessage('', '*'); close() })</script>`)
			value := func(who string) string { return "c00k13V4lu3x9" + mode + who }
			s.HandleFunc("/issue/{who}", func(w http.ResponseWriter, r *http.Request) {
				who := r.PathValue("who")
				// Each replaces the one before, and no request goes to its path.
				http.SetCookie(w, &http.Cookie{Name: mode + "_sid", Value: value(who), Path: "/elsewhere"})
				http.SetCookie(w, &http.Cookie{Name: "layout", Value: "compact", Path: "/elsewhere"})
				if who == "redirect" {
					http.Redirect(w, r, "/landed/"+value(who), http.StatusFound)
					return
				}
				_, _ = fmt.Fprintf(w, `{"echo":%q,"layout":"compact"}`, value(who))
			})
			r := captureOn(t, browser(t), s, `"actions": [`+awaitDone+`]`).completed(t)
			for _, who := range []string{"tab", "rejected", "worker", "popup", "last"} {
				holds(t, "the answer to "+who, string(r.record(t, "/issue/"+who).Response.Bytes),
					`{"echo":"[REDACTED:`+mode+"_sid", `"layout":"compact"`)
			}
			r.lacks(t, value(""))
		})
	}
}

func TestAStoredSecretGetsAStandInUnlessTheScenarioKeepsIt(t *testing.T) {
	t.Parallel()
	const key, share, unsent = "5d41402abc4b2a76b9719d91", "Sh4r3T0k3nF0rTh3L1nk", "N3v3rS3ntS3cr3tV4lu3"
	s := newSite(t, `<body><script>fetch('/me').then(r => r.json()).then(me => {
		document.body.append(me.api_key); document.body.id = 'done' })</script>`)
	s.HandleFunc("/me", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"api_key":"`+key+`","share_token":"`+share+`"}`)
	})
	r := captureOn(t, newTab(t), s, `"keep": ["shareToken"],
		"capture": {"at_end": ["dom"], "network": {"request_body": true, "response_body": true}},
		"actions": [`+awaitDone+`,
		{"action": "request", "method": "GET", "path": "/me", "expected_status": [404]},
		{"action": "request", "method": "POST", "path": "/hooks", "json": {"secret": "`+unsent+`"}}]`)
	r.failure(t, "404")
	me := r.record(t, "/me").Response.JSON
	equal(t, "the kept member", me.Get("share_token").Text(), share)
	standIn := me.Get("api_key").Text()
	equal(t, "the stand-in's form", fmt.Sprint(len(standIn), strings.Trim(standIn, "0123456789abcdef")), "24")
	holds(t, "the page", r.Steps[2].Artifacts["dom"].Text, standIn)
	r.lacks(t, key, unsent)
}

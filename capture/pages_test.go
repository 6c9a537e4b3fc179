package capture

import (
	"encoding/base64"
	"strings"
	"testing"
)

func asset(target, mediaType, text string) entry {
	return call("GET", target, text).with("response.headers", []obj{{"name": "Content-Type", "value": mediaType}})
}

func withPages(t *testing.T, entries ...entry) *Evidence {
	t.Helper()
	return mustRead(t, write(t, "a.har", harText(entries...)), HAROptions{Pages: true})
}

// pagesText returns all that a capture's pages hold, as text.
func pagesText(t *testing.T, e *Evidence) (text string) {
	t.Helper()
	p := e.Pages()
	for _, f := range p.Files {
		content, _ := f.Content() // a redirect has none
		text += f.URL + " " + f.Location + " " + string(content) + "\n"
	}
	for _, cookie := range p.Cookies {
		text += cookie.Name + "=" + cookie.Value + "\n"
	}
	return text
}

func TestPagesAreKeptOnlyWhenAskedForAndOnceByContent(t *testing.T) {
	entries := []entry{asset("/", "text/html", "<html>home"), asset("/other", "text/html", "<html>home"),
		asset("/a.js", "text/javascript", "start()"), asset("/a.js.map", "application/json", "{}"), getPets()}
	equal(t, imported(t, entries...).Pages() == nil, true)

	e := withPages(t, entries...)
	settled(t, e)
	equal(t, len(e.Pages().Files), 3)
	equal(t, e.NormalizedResult.Get(pagesMember, "gzip").Len(), 2)

	both, err := Combine(e, withPages(t, asset("/b.js", "text/javascript", "start()"), getPets()))
	equal(t, err, nil)
	equal(t, both.NormalizedResult.Get("captures").Index(1).Get("evidence", "normalized_result", pagesMember,
		"gzip").Len(), 0)
	equal(t, strings.Count(pagesText(t, both), "start()"), 2)

	bare, err := both.WithoutPages()
	equal(t, err, nil)
	equal(t, bare.Pages() == nil && lines(t, bare) == lines(t, both), true)
}

func TestCredentialsInPagesGetMadeUpValues(t *testing.T) {
	const csrf, session, unused = "c5rf8b3d61e0a7f2k9", "s3ssion5f0e7a91c2d4", "q7w3e9r1t5y8u2i6o4p0"
	e := withPages(t,
		asset("/", "text/html", `<html><meta name="csrf" content="`+csrf+`">`),
		asset("/a.js?access_token="+session, "text/javascript",
			`const apiKey="`+unused+`";this.apiKey=e2.config3.apiKey;user.admin&&show("admin")`),
		call("POST", "/api/login", "{}").sendingJSON(`{"user":"ana","password":"admin"}`),
		getPets().header("request", "X-CSRF-Token", csrf).header("request", "Cookie", "sid="+session+"; theme=dark"))
	settled(t, e)
	text := pagesText(t, e) + e.NormalizedResult.String()
	for _, secret := range []string{csrf, session, unused} {
		if strings.Contains(text, secret) {
			t.Errorf("%s is in %s", secret, text)
		}
	}
	equal(t, strings.Contains(text, `=e2.config3.apiKey;user.admin&&show("admin")`) &&
		strings.Contains(text, "theme=dark"), true)
	equal(t, len(e.Pages().Cookies[0].Value), len(session))
	equal(t, strings.Contains(pagesText(t, e), markerStart), false)
}

func TestRedactingAgainReachesPages(t *testing.T) {
	const value = "plain-looking-17"
	e := withPages(t, asset("/a.js", "text/javascript", `send("`+value+`")`),
		getPets().header("request", "X-Shop", value))
	equal(t, strings.Contains(pagesText(t, e), value), true)
	again, err := Redact(e, []string{"X-Shop"})
	equal(t, err, nil)
	equal(t, strings.Contains(pagesText(t, again), value) || !strings.Contains(pagesText(t, again), "send("), false)
}

func TestAMadeUpJWTKeepsOnlyHarmlessClaims(t *testing.T) {
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	const signature = "c2lnbmF0dXJlLTEyMzQ1Njc4OTBhYmNkZWY"
	token := encode(`{"alg":"HS256"}`) + "." +
		encode(`{"role":"editor","jti":"one","vault":"z9y8x7w6v5u4t3s2","exp":1700000000}`) + "." + signature
	e := imported(t,
		call("POST", "/api/login", `{"token":"`+token+`"}`).sendingJSON(`{"user":"ana","password":"made-up-1"}`))
	settled(t, e)
	parts := strings.Split(recordsOf(t, e)[0].Issued[0].MadeUp, ".")
	payload, _ := decodeBase64(parts[1])
	claims := BodyJSON(payload)
	equal(t, claims.Only("exp", "role").String(), `{"exp":4102444800,"role":"editor"}`)
	equal(t, claims.Get("jti").Text() == "one" || claims.Get("vault").Text() == "z9y8x7w6v5u4t3s2" ||
		parts[2] == signature, false)
}

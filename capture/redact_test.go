package capture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

const token = "k9Xw2LqP7vRt4ZbN8mHc"

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func TestEveryUseOfACredentialHidesItWhereItWasIssued(t *testing.T) {
	post := func() entry { return call("POST", "/api/pets", "{}") }
	for name, c := range map[string]struct {
		use   entry
		label string
	}{
		"bearer":    {getPets().header("request", "authorization", "Bearer "+token), "authorization"},
		"no scheme": {getPets().header("request", "Authorization", token), "authorization"},
		"scheme parameter": {getPets().header("request", "Authorization", `Token token="`+token+`", client="web"`),
			"token"},
		"basic password":    {getPets().header("request", "Authorization", basic("mara", token)), "password"},
		"key as basic user": {getPets().header("request", "Proxy-Authorization", basic(token, "")), "user"},
		"userinfo":          {call("GET", "https://mara:"+token+"@shop.example/api/pets", pets), "password"},
		"cookie":            {getPets().header("request", "Cookie", "lang=en-US; sid="+token), "sid"},
		"oddly named cookie": {getPets().header("response", "Set-Cookie", "i_like_shop="+token+"; Path=/"),
			"i_like_shop"},
		"cookie list": {getPets().with("request.cookies", []any{obj{"name": "sid", "value": token}}), "sid"},
		"token in a cookie": {getPets().header("request", "Cookie", "state="+url.QueryEscape(`{"token":"`+token+`"}`)),
			"token"},
		"cookie of an asset": {call("GET", "/a.js", "go()").header("request", "Cookie", "sid="+token), "sid"},
		"failed request":     {getPets().with("response.status", 0).header("request", "X-Api-Key", token), "x_api_key"},
		"headers as object": {getPets().with("request.headers", obj{"Private-Token": token, "Cookie": "a=" + token}),
			"a"},
		"vendor key":        {getPets().header("request", "X-Shop-Key", token), "x_shop_key"},
		"CSRF header":       {getPets().header("request", "X-XSRFToken", token), "x_xsrftoken"},
		"query":             {call("GET", "/api/pets?access_token="+token, pets), "access_token"},
		"query key":         {call("GET", "/api/pets?key="+token, pets), "key"},
		"WebSocket query":   {call("GET", "wss://shop.example/live?token="+token, ""), "token"},
		"redirect fragment": {getPets().header("response", "Location", "/app#id_token="+token), "id_token"},
		"JSON sign-in":      {post().sendingJSON(`{"user":{"password":"` + token + `"}}`), "password"},
		"form sign-in":      {post().sending(form, "user%5Bpassword%5D="+token), "user_password"},
		"form params": {post().with("request.postData",
			obj{"mimeType": form, "params": []any{obj{"name": "_csrf", "value": token}}}), "csrf"},
		"multipart sign-in": {post().sending("multipart/form-data; boundary=X",
			"--X\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n"+token+"\r\n--X--\r\n"), "pwd"},
		"GraphQL sign-in": {post().sendingJSON(`{"query":"mutation { login(password: \"` + token + `\") }"}`),
			"password"},
		"XML sign-in": {post().sending("text/xml",
			"<login><user>mara</user><password>"+token+"</password></login>"), "password"},
		"JSON-RPC auth":      {post().sendingJSON(`{"method":"pet.get","auth":"` + token + `"}`), "auth"},
		"issued, use hidden": {call("POST", "/api/login", `{"data":{"jwt":"`+token+`"}}`), "jwt"},
	} {
		t.Run(name, func(t *testing.T) {
			e := imported(t, call("GET", "/api/me", `{ "v": "`+token+`", "n": 1.10 }`),
				c.use.with("_raw", "sent "+token))
			equal(t, string(recordsOf(t, e)[0].Response.Bytes), `{ "v": "[REDACTED:`+c.label+`]", "n": 1.10 }`)
			equal(t, bytes.Contains(e.Bytes(), []byte(token)), false)
		})
	}
}

func TestACredentialIsFoundUnderAnyEscaping(t *testing.T) {
	const password, marker = `p/ä+s "w<0rd&🙂`, "[REDACTED:password]"
	quoted := func(s string) string { q := jsontree.NewString(s).String(); return q[1 : len(q)-1] }
	signIn := call("POST", "/login", "{}").sendingJSON(`{"password":"` + quoted(password) + `"}`)
	for _, spelling := range []string{
		password, url.QueryEscape(password), url.PathEscape(password), strings.ToLower(url.QueryEscape(password)),
		url.QueryEscape(url.QueryEscape(password)),
		quoted(password), quoted(quoted(password)), `p\/\u00e4\u002Bs \"w\u003c0rd\u0026\ud83d\ude42`,
		url.QueryEscape(quoted(password)),
		html.EscapeString(password), base64.StdEncoding.EncodeToString([]byte(password)),
	} {
		before, after := []byte("\xff\x00 50%25 \\n=<"), []byte(">&amp;")
		body := slices.Concat(before, []byte(spelling), after)
		e := imported(t, signIn,
			call("GET", "/api/log", "").inBase64(compressed("gzip", body)).header("response", "Content-Encoding",
				"gzip").with("response.content.mimeType", "application/octet-stream"))
		equal(t, string(recordsOf(t, e)[1].Response.Bytes), string(before)+marker+string(after))
	}
	for _, lead := range []string{"", "a", "ab"} {
		file := base64.StdEncoding.EncodeToString([]byte(lead + "TOKEN=" + token + "\n"))
		e := imported(t, call("GET", "/api/file", `["`+file+`"]`).header("request", "X-Token", token))
		if got := recordsOf(t, e)[0].Response.JSON.Index(0).Text(); !strings.Contains(got, "[REDACTED:x_token]") ||
			len(got) > 36 {
			t.Errorf("inside base64: %s", got)
		}
	}
}

func TestOrdinaryDataIsLeftAlone(t *testing.T) {
	const id = "3f2b8c1e-9a4d-4e7b-b6c5-1d2e3f4a5b6c"
	const data = `{"id":"` + id +
		`","login":"admin123","locale":"en-US","zone":"Europe/Amsterdam","theme":"solarized-dark-high-contrast",` +
		`"role":"admin","note":"the admin forgot a password","type":"password","pin":1234,"n":31234,` +
		`"has_password":true,"token":"ETH","seen":"2026-03-01T10:00:00.000Z","email":"mara.k92@mail4u.example",` +
		`"next_page_token":"` + token + `","key":"learning_rate_decay_2","v":"hunter22"}`
	signIn := func(password string) entry {
		return call("POST", "/login", "{}").sendingJSON(`{"password":` + password + `}`)
	}
	for name, use := range map[string]entry{
		"preference cookies": getPets().header("request", "Cookie",
			"lang=en-US; tz=Europe%2FAmsterdam; theme=solarized-dark-high-contrast; seen=2026-03-01T10:00:00.000Z"),
		"remembered user": getPets().header("request", "Cookie",
			"remember=admin123; remember_token=admin; auth=admin123; who=mara.k92@mail4u.example"),
		"id in a cookie":     getPets().header("request", "Cookie", "last_project="+id),
		"id as session_id":   call("GET", "/api/chat?session_id="+id, "{}"),
		"basic user":         getPets().header("request", "Authorization", basic("mara.k92@mail4u.example", "admin")),
		"user as password":   getPets().header("request", "Authorization", basic("admin123", "admin123")),
		"word as password":   signIn(`"password"`),
		"number as password": signIn(`1234`),
		"part of a word":     signIn(`"hunter2"`),
		"no credential yet": getPets().header("request", "Authorization", "Bearer null").header("request",
			"X-CSRF-Token", "true"),
		"headers about auth": getPets().header("request", "X-Auth-User", "admin123").header("request",
			"Idempotency-Key", id),
		"paging and filters": call("GET", "/api/pets?page_token="+token+"&key=learning_rate_decay_2&token=ETH", pets),
	} {
		t.Run(name, func(t *testing.T) {
			records := recordsOf(t, imported(t, call("GET", "/api/me", data), use))
			equal(t, string(records[0].Response.Bytes), data)
			_, _, query, _ := splitURL(use["request"].(obj)["url"].(string))
			equal(t, records[1].Query, query)
		})
	}
}

func TestAWeakPasswordGoesWhereItIsThePassword(t *testing.T) {
	const multipart = "--X\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n%s\r\n"
	e := imported(t,
		call("POST", "/login", `{"name":"admin","password":"admin"}`).
			sendingJSON(`{"user":"admin","password":"admin"}`),
		call("POST", "/login?user=admin&password=admin", "{}").sending("application/x-www-form-urlencoded",
			"user=admin&password=open+up"),
		call("POST", "/login", "{}").sending("multipart/form-data; boundary=X",
			fmt.Sprintf(multipart+multipart+"--X--", "user", "admin", "password", "admin")),
		call("POST", "/graphql", "{}").sendingJSON(`{"query":"mutation{login(user:\"admin\",password:\"admin\")}"}`),
		call("POST", "/login", "{}").sendingJSON(`{"user":1234,"password":1234}`),
		call("POST", "/login", "{}").sendingJSON(`{"generate_password":"1"}`),
		call("POST", "/login", "{}").sending("text/xml", "<a><user>admin</user><password>admin</password></a>"))
	equal(t, lines(t, e),
		`POST /login {"user":"admin","password":"[REDACTED:password]"}> 200 {"name":"admin","password":"[REDACTED:password]"}
POST /login?user=admin {"user":"admin","password":"[REDACTED:password.2]"}> 200 {}
POST /login {"user":"admin","password":"[REDACTED:password]"}> 200 {}
POST /graphql {"query":"mutation{login(user:\"admin\",password:\"[REDACTED:password]\")}"}> 200 {}
POST /login {"user":1234,"password":"[REDACTED:password.3]"}> 200 {}
POST /login {"generate_password":"1"}> 200 {}
POST /login "<a><user>admin</user><password>[REDACTED:password]</password></a>"> 200 {}`)
	equal(t, bytes.Contains(e.Bytes(), []byte("password=admin")), false)
}

func TestTransportCredentialsAreRemovedAndNoted(t *testing.T) {
	e := imported(t, call("GET", "https://mara:x@shop.example/api/me", `["`+token+`"]`).
		header("request", "Accept", "*/*").header("request", "Cookie", "lang=en").header("request", "Authorization",
		"Bearer "+token).
		header("response", "set-cookie", "lang=en").
		with("response.cookies", []any{obj{"name": "lang", "value": "en", "path": "/"}}))
	record := e.NormalizedResult.At("/records/0")
	var notes []string
	for _, note := range record.Get("redactions").Items() {
		pointer := note.Get("pointer").Text()
		notes = append(notes, pointer+" "+note.Get("reason").Text()+" "+record.Get("reported").At(pointer).Text())
	}
	equal(t, strings.Join(notes, "\n"), `/request/headers/1/value transport-credential [REDACTED]
/request/headers/2/value transport-credential [REDACTED]
/request/url transport-credential https://shop.example/api/me
/response/content/text credential-value ["[REDACTED:authorization]"]
/response/cookies/0/value transport-credential [REDACTED]
/response/headers/0/value transport-credential [REDACTED]`)
	again, err := Redact(e, nil)
	equal(t, err, nil)
	equal(t, again.ID, e.ID)
}

func TestAKeptSecretIsWarnedOfUntilRedactedByName(t *testing.T) {
	hook := `{"webhookSecret":"` + token + `","url":"/in/` + token +
		`","pin":42,"codes":["a",{"b":7}],"n":42,"author":"a","tokens_left":9,"secret":""}`
	path := write(t, "a.har", harText(call("GET", "/api/hooks/1?pin=42&n=42", hook), call("GET", "/api/hooks/1", hook)))
	plain := mustRead(t, path, HAROptions{Keep: []string{"webhook_secret"}})
	equal(t, recordsOf(t, plain)[0].Response.JSON.String(), hook)
	equal(t, warningsOf(t, plain), "credential-named-members 1 [/records/0/response/body/webhookSecret]")

	names := []string{"webhook_secret", "pin", "codes", "missspelt"}
	later, err := Open(t.Context(), write(t, "a.json", plain.Bytes()), HAROptions{Redact: names})
	if err != nil {
		t.Fatal(err)
	}
	overStandIn, err := Redact(mustRead(t, path, HAROptions{}), names)
	equal(t, err, nil)
	const want = `> 200 {"webhookSecret":"[REDACTED:webhook_secret]","url":"/in/[REDACTED:webhook_secret]",` +
		`"pin":"[REDACTED:pin]","codes":["[REDACTED:codes]",{"b":"[REDACTED:codes.2]"}],"n":42,"author":"a",` +
		`"tokens_left":9,"secret":""}`
	for _, e := range []*Evidence{mustRead(t, path, HAROptions{Redact: names}), later, overStandIn} {
		equal(t, lines(t, e), "GET /api/hooks/1?pin=[REDACTED:pin]&n=42 "+want+"\nGET /api/hooks/1 "+want)
		equal(t, warningsOf(t, e), "redact-name-unused 0 []")
		equal(t, bytes.Contains(e.Bytes(), []byte(token)), false)
	}
	_, err = Redact(plain, []string{" "})
	refused(t, err, fault.InvalidRequest, "no name")
}

func TestALaterRedactionNeverReusesAMarker(t *testing.T) {
	e := imported(t, call("GET", "/api/keys?token="+token, `[{"token":"`+token+`"},{"token":"another-1"}]`))
	e, err := Redact(e, []string{"token"})
	equal(t, err, nil)
	equal(t, lines(t, e), `GET /api/keys > 200 [{"token":"[REDACTED:token]"},{"token":"[REDACTED:token.2]"}]`)
}

func TestWarningsAreBounded(t *testing.T) {
	var entries []entry
	for i := range 25 {
		entries = append(entries, call("GET", "/api/x", fmt.Sprintf(`{"secret_%d":"x"}`, i)))
	}
	e := imported(t, append(entries, call("GET", "/api/big", `["`+strings.Repeat("x", 4<<20)+`"]`))...)
	warnings := e.Warnings(recordsOf(t, e))
	equal(t, fmt.Sprint(warnings[0].Count, len(warnings[0].Pointers), warnings[1].Pointers),
		"25 20 [/records/25/response/body]")
	equal(t, warnings[1].Code, "credential-scan-incomplete")
}

func TestScenarioEvidenceIsRedactedAlike(t *testing.T) {
	event := func(kind, rest string) string { return `{"kind":"` + kind + `","transaction_id":"1",` + rest + `}` }
	body := base64.StdEncoding.EncodeToString([]byte(`{"issued":"` + token + `","lang":"en-US"}`))
	e, err := Redact(&Evidence{
		Operation: OperationScenario, Confidence: "observed",
		Parameters: jsontree.MustParse(
			`{"actions":[{"headers":[{"name":"X-Token","value":{"source":"literal","value":"` + token + `"}}],
			"json":{"password":"admin"},"value":{"source":"literal","value":"admin"},"save":[{"name":"id"},{"name":"apiToken"},{"name":"session","secret":true}]}]}`),
		NormalizedResult: jsontree.MustParse(`{"scenario":{"network":{"response_body":true}},"events":{"items":[` +
			strings.Join([]string{
				event(EventRequest, `"method":"POST","url":"`+site+`/api/me"`),
				event(EventContent, `"phase":"request","headers":[{"name":"X-Token","value":"`+token+
					`"},{"name":"Cookie","value":"lang=en-US"}],
				"body":{"state":"captured","content":"`+
					base64.StdEncoding.EncodeToString([]byte(`{"password":"admin"}`))+`"}`),
				event(EventResponse, `"status":200`),
				event(EventContent,
					`"phase":"response","body":{"state":"captured","sha256":"stale","content":"`+body+`"}`),
				`{"kind":"console","text":"got ` + token + `"}`,
			}, ",") + `]}}`),
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, lines(t, e),
		`POST /api/me {"password":"[REDACTED:password]"}> 200 {"issued":"[REDACTED:x_token]","lang":"en-US"}`)
	for _, gone := range []string{token, "lang=", "stale", "admin"} {
		if bytes.Contains(e.Bytes(), []byte(gone)) {
			t.Errorf("%q is still there", gone)
		}
	}
	equal(t, warningsOf(t, e), "credential-named-saved-values 1 [/actions/0/save/1]")
}

func TestCorpusBodiesChangeOnlyWhereACredentialStood(t *testing.T) {
	for name, want := range map[string]string{
		"gitea": "[/_csrf /password]", "miniflux": "[/0/token /1/token /2/token /csrf /password /token]",
		"jupyter": "[]", "mlflow": "[]", "postgraphile": "[]",
	} {
		path := shared(t, "corpus/"+name+"/record.har")
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		entries := jsontree.MustParse(string(data)).Get("log", "entries")
		var changed []string
		for _, r := range recordsOf(t, mustRead(t, path, HAROptions{})) {
			original, _ := entryRecord(entries.Index(r.Ordinal))
			for _, pair := range [][2]*jsontree.Value{{original.Request.JSON, r.Request.JSON},
				{original.Response.JSON, r.Response.JSON}} {
				pair[0].Walk(func(pointer string, v *jsontree.Value) {
					if v.Text() != pair[1].At(pointer).Text() {
						changed = append(changed, pointer)
					}
				})
			}
		}
		slices.Sort(changed)
		equal(t, name+fmt.Sprint(slices.Compact(changed)), name+want)
	}
}

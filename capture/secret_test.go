package capture

import (
	"bytes"
	"encoding/base64"
	pemfile "encoding/pem"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// All of these are made up.
const (
	jwt    = "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiJtYXJhIiwic2NvcGUiOiJwZXRzIn0." + token + "Qx-7_b"
	pem    = "-----BEGIN EC PRIVATE KEY-----\n" + token + token + "\n" + token + "Qx==\n-----END EC PRIVATE KEY-----\n"
	bcrypt = "$2b$12$" + token + "./" + token + "Qx7bQx7bQx7"
	form   = "application/x-www-form-urlencoded"
)

func quote(text string) string { return jsontree.NewString(text).String() }

func answering(body string) entry { return call("GET", "/api/things", body) }

func answeringText(mediaType, body string) entry {
	return answering(body).with("response.content.mimeType", mediaType)
}

// settled checks that redaction left nothing that it knows of, and that a second one changes nothing.
func settled(t *testing.T, e *Evidence) {
	t.Helper()
	if warnings := warningsOf(t, e); strings.Contains(warnings, "credentials-left") {
		t.Errorf("%s in %s", warnings, lines(t, e))
	}
	again, err := Redact(e, nil)
	equal(t, err, nil)
	equal(t, again.ID, e.ID)
}

func TestAPasswordGoesHoweverTheRequestSpellsIt(t *testing.T) {
	post := func(mediaType, body string) entry { return call("POST", "/api/do", "{}").sending(mediaType, body) }
	send := func(body string) entry { return post("application/json", body) }
	get := func(fields ...string) entry {
		return call("GET", "/api/do?"+url.Values{fields[0]: {fields[1]}, fields[2]: {fields[3]}}.Encode(), "{}")
	}
	const login = `mutation($u:String!,$p:String!){login(user:$u, password: $p){ok}}`
	for name, use := range map[string]func(secret string) entry{
		"variable": func(s string) entry { return send(`{"query":"` + login + `","variables":{"p":` + s + `}}`) },
		"variable in a batch": func(s string) entry {
			return send(`[{"variables":{"p":` + s + `},"query":"mutation($p:String){a(in:{newPassword:$p})}"}]`)
		},
		"variables as text": func(s string) entry {
			return send(`{"query":"` + login + `","variables":` + quote(`{"p":`+s+`}`) + `}`)
		},
		"variables in a GET": func(s string) entry { return get("query", login, "variables", `{"p": `+s+`}`) },
		"argument in a GET":  func(s string) entry { return get("query", `{me(password:`+s+`){id}}`, "v", "1") },
		"argument in a batch": func(s string) entry {
			return send(`[{"query":` + quote(`{me(note:"é", password:`+s+`){id}}`) + `}]`)
		},
		"default of a variable": func(s string) entry {
			return send(`{"query":` + quote(`query($p:String=`+s+`){me(password:$p){id}}`) + `}`)
		},
		"JSON in a string": func(s string) entry { return send(`{"c":` + quote(`{"password":`+s+`}`) + `}`) },
		"JSON in three strings": func(s string) entry {
			return send(`{"c":` + quote(`[`+quote(`{"d":`+quote(`{"pwd":`+s+`}`)+`}`)+`]`) + `}`)
		},
		"JSON in a form":  func(s string) entry { return post(form, "c="+url.QueryEscape(`{"password":`+s+`}`)) },
		"JSON in a query": func(s string) entry { return get("input", `{"0":{"password":`+s+`}}`, "batch", "1") },
		"pair":            func(s string) entry { return send(`[{"name":"password","value":` + s + `}]`) },
		"pair reversed":   func(s string) entry { return send(`{"Value":` + s + `,"meta":{},"Key":"db.password"}`) },
		"pair by type":    func(s string) entry { return send(`{"id":"f1","type":"password","values":[` + s + `]}`) },
		"pair in a form": func(s string) entry {
			return post(form, "c="+url.QueryEscape(`[{"name":"password","value":`+s+`}]`))
		},
		"JSON Patch":   func(s string) entry { return send(`[{"op":"add","path":"/password","value":` + s + `}]`) },
		"wrapped":      func(s string) entry { return send(`{"password":{"first":` + s + `}}`) },
		"repeated key": func(s string) entry { return send(`{"a":1,"a":2,"password":` + s + `}`) },
		"repeated password": func(s string) entry {
			return send(`{"password":` + s + `,"password":"other-one-7"}`)
		},
		"lone surrogate": func(s string) entry { return send(`{"a":"\ud800","password":` + s + `}`) },
		"NDJSON":         func(s string) entry { return post("application/x-ndjson", "{}\n{\"password\":"+s+"}\n") },
		"trailing comma": func(s string) entry { return send(`{"password" : ` + s + `,}`) },
		"YAML":           func(s string) entry { return post("text/yaml", "db:\n  password: "+s+"\n") },
		"XML attribute":  func(s string) entry { return post("text/xml", `<p name="password" value=`+s+`/>`) },
	} {
		for _, password := range []string{token, "swordfish", "sword fish", `sword"fish\é`} {
			t.Run(name+"/"+password, func(t *testing.T) {
				request := use(quote(password))
				e := imported(t, answering(`{"role":"swordfish","tags":[{"name":"a","value":"swordfish"}]}`), request)
				first, rest, _ := strings.Cut(lines(t, e), "\n")
				equal(t, strings.Count(first, "swordfish"), 2)
				if strings.Contains(rest, "fish") || strings.Contains(rest, token) ||
					!strings.Contains(rest, markerStart) {
					t.Errorf("got %s", rest)
				}
				before, _ := entryRecord(jsontree.MustParse(string(harText(request))).At("/log/entries/0"))
				equal(t, recordsOf(t, e)[1].Request.JSON.Kind(), before.Request.JSON.Kind())
				settled(t, e)
			})
		}
	}
}

func TestASecretThatIsOnlyStoredGetsAStandIn(t *testing.T) {
	note := func(text string) entry { return answering(`{"note":` + quote(text) + `}`) }
	for name, use := range map[string]entry{
		"member":             answering(`{"apiKey":"` + token + `"}`),
		"list":               answering(`{"recovery_codes":["` + token + `"]}`),
		"pair":               answering(`[{"key":"STRIPE_SECRET_KEY","value":"` + token + `"}]`),
		"labelled pair":      answering(`[{"label":"Signing key","value":"` + token + `"}]`),
		"tuple":              answering(`[["X-Api-Key","` + token + `"]]`),
		"under its parent":   answering(`{"api_keys":[{"id":1,"key":"` + token + `"}]}`),
		"under its path":     call("GET", "/api/users/1/tokens", `[{"id":1,"sha1":"`+token+`"}]`),
		"sent to be stored":  call("PUT", "/api/hook", "{}").sendingJSON(`{"hook":{"secret":"` + token + `"}}`),
		"beside a repeat":    answering(`{"a":1,"a":2,"client_secret":"` + token + `"}`),
		"in a string":        note(`{"smtp":{"password":"` + token + `"}}`),
		"JWT":                note("see " + jwt + "."),
		"JWT in a path":      call("GET", "/api/reset/"+jwt, "{}"),
		"JWT in a query":     call("GET", "/api/reset?t="+jwt, "{}"),
		"JWT in a header":    getPets().header("response", "X-Live", jwt),
		"JWT as a name":      answering(`{"` + jwt + `":1}`),
		"JWT after escapes":  note("/go?to=" + url.QueryEscape("/in/"+jwt)),
		"PEM":                note(pem),
		"PEM with CRLF":      note(strings.ReplaceAll(pem, "\n", "\r\n")),
		"PEM on one line":    note(strings.ReplaceAll(pem, "\n", " ")),
		"PEM with headers":   note(strings.Replace(pem, "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,0B\n\n", 1)),
		"PEM cut short":      note(pem[:80]),
		"PEM in a string":    note(`{"k":` + quote(pem) + `}`),
		"PEM in a form":      call("POST", "/api/keys", "{}").sending(form, "k="+url.QueryEscape(pem)),
		"PEM as the body":    answeringText("application/x-pem-file", pem),
		"password hash":      note(bcrypt),
		"service token":      note("use ghp_" + token + token[:16]),
		"webhook":            note("https://hooks.slack.com/services/T01/B02/" + token),
		"bearer in a recipe": note(`curl -H "Authorization: Bearer ` + token + `" /x`),
		"userinfo":           note("at redis://:" + token + "@cache:6379/0"),
		"userinfo escaped":   note("amqps://app:" + token + "%2F%40@queue"),
		"token as the user":  note("https://" + token + "@git.example/a.git"),
		"link":               note("https://a.example/x?a=1&access_token=" + token + "#top"),
		"link's fragment":    note("/back#id_token=" + token),
		"signed link":        note("https://a.example/f.png?X-Amz-Signature=" + token),
		"link in a link":     note("/go?to=" + url.QueryEscape("/x?api_key="+token)),
		"link in markup":     note(`<a href="/x?a=1&amp;token=` + token + `">`),
		"link in a header":   getPets().header("response", "Link", "</p?page=2&access_token="+token+">; rel=next"),
		"connection string":  note("Server=db;User Id=app;Password=" + token + ";"),
		"settings file":      note("A=1\nexport DB_PASSWORD=" + token + "\n"),
		"XML":                answeringText("text/xml", "<u><n:apiKey a='1'><![CDATA["+token+"]]></n:apiKey></u>"),
		"HTML":               answeringText("text/html", `<meta name="csrf-token" content="`+token+`">`),
		"events":             answeringText("text/event-stream", `data: {"api_key":"`+token+`"}`+"\n\n"),
		"uploaded file": call("POST", "/api/keys", "{}").sending("multipart/form-data; boundary=X",
			"--X\r\nContent-Disposition: form-data; name=\"f\"; filename=\"k\"\r\n\r\n"+pem+"\r\n--X--\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			e := imported(t, use)
			if all := string(e.Bytes()); strings.Contains(all, token[:10]) || strings.Contains(all, markerStart) {
				t.Errorf("got %s", lines(t, e))
			}
			before, _ := entryRecord(jsontree.MustParse(string(harText(use))).At("/log/entries/0"))
			equal(t, recordsOf(t, e)[0].Response.JSON.Kind(), before.Response.JSON.Kind())
			equal(t, strings.HasPrefix(warningsOf(t, e), "secrets-replaced"), true)
			settled(t, e)
		})
	}
}

// standInFor returns what a value becomes under a name.
func standInFor(t *testing.T, name, value string) string {
	t.Helper()
	return recordsOf(t, imported(t, answering(object(str(name, value)).String())))[0].Response.JSON.Get(name).Text()
}

func TestAStandInHasItsSecretsForm(t *testing.T) {
	for value, pattern := range map[string]string{
		"5d41402abc4b2a76b9719d911017c592":     `[0-9a-f]{32}`,
		"3F2B8C1E-9A4D-4E7B-B6C5-1D2E3F4A5B6C": `[0-9A-F]{8}-[0-9A-F]{4}-4[0-9A-F]{3}-[0-9A-F]{4}-[0-9A-F]{12}`,
		"K7QX-M2PV-9RTZ-W4HN":                  `\w{4}(-[A-Z0-9]{4}){3}`,
		"sk_live_" + token:                     `sk_live_[A-Za-z0-9]{20}`,
		"acme_test_" + token:                   `acme_test_[A-Za-z0-9]{20}`,
		token + "+/==":                         `[A-Za-z0-9]{22}==`,
		"839201758392017":                      `\d{15}`,
		"correct-horse-battery":                `[a-z]{21}`,
		bcrypt:                                 `\$2b\$12\$\w{53}`,
		"postgres://app:app@db/app":            `postgres://app:\w{16}@db/app`,
	} {
		got := standInFor(t, "api_key", value)
		if got == value || !regexp.MustCompile(`^`+pattern+`$`).MatchString(got) {
			t.Errorf("%s became %s", value, got)
		}
	}
	equal(t, len(standInFor(t, "password", "hunter2")), 16)

	made := standInFor(t, "v", jwt)
	claims, _ := decodeBase64(strings.Split(made, ".")[1])
	equal(t, fmt.Sprint(jwtLength(made), BodyJSON(claims).Names()), fmt.Sprint(len(jwt), []string{"sub"}))

	block, _ := pemfile.Decode([]byte(standInFor(t, "v", pem)))
	if block == nil || block.Type != "EC PRIVATE KEY" {
		t.Errorf("the key became %v", block)
	}
	encoded := base64.StdEncoding.EncodeToString([]byte("A=1\nAPI_KEY=" + token + "\n"))
	file, ok := decodeBase64(standInFor(t, "content", encoded))
	if !ok || bytes.Contains(file, []byte(token[1:19])) || !regexp.MustCompile(`^A=1\nAPI_KEY=.{20}\n$`).Match(file) {
		t.Errorf("a file in base64 became %q", file)
	}
}

func TestStandInsFollowTheirOwnerAndNotTheSecret(t *testing.T) {
	keys := func(users ...string) map[string]string {
		var entries []entry
		for _, user := range users {
			id, key, _ := strings.Cut(user, ":")
			entries = append(entries, call("GET", "/api/users/"+id,
				`{"id":`+id+`,"api_key":"`+key+`","copy":"`+key+`"}`))
		}
		found := map[string]string{}
		for i, r := range recordsOf(t, imported(t, entries...)) {
			found[users[i]] = r.Response.JSON.Get("api_key").Text()
			equal(t, r.Response.JSON.Get("copy").Text(), found[users[i]])
		}
		return found
	}
	const a, b, c = "1:a1b2c3d4e5f60718", "2:0f9e8d7c6b5a4938", "1:77aa88bb99cc00dd"
	first, reordered, guessed := keys(a, b, c), keys(b, a), keys(c)
	equal(t, len(map[string]bool{first[a]: true, first[b]: true, first[c]: true}), 3)
	equal(t, reordered[a]+reordered[b], first[a]+first[b])
	equal(t, guessed[c], first[a]) // a wrong guess gives the same stand-in as the secret

	viaPath := func(secret string) string {
		e := imported(t, call("GET", "/api/in/"+secret, `{"id":"`+secret+`","api_key":"`+secret+`"}`))
		return lines(t, e)
	}
	equal(t, viaPath(a[2:]), viaPath(c[2:]))
}

func TestWhatOnlySeemsSecretStays(t *testing.T) {
	for _, body := range []string{
		`{"password":"Password","api_key":"API key","secret":"Geheimnis","token":"Zugriffsschlüssel2"}`,
		`{"forgot_password":"Passwort-vergessen","access_token":"errors.oauth2.token","secret":"invalidClientSecret"}`,
		`{"has_api_key":true,"token":12345678901234,"max_tokens":"4096","api_key":null,"tokens":["hello","gpt4"]}`,
		`{"next_page_token":"` + token + `","paging":{"token":"` + token + `x"},"cursor":"` + jwt + `"}`,
		`{"id":"tok_` + token + `","token":"tok_` + token + `","sid":"AC` + token + `","session":"` + token + `"}`,
		`{"key":"` + token + `","public_key":"` + token + `a"}`,
		`{"idempotency_key":"` + token + `b","sha":"` + token + `c"}`,
		`[{"key":"tokenizer","value":"` + token + `"},{"key":"token","value":"bert-base"}]`,
		`[{"name":"password","type":"v1"}]`,
		`{"token_type":"oauth2bearer","api_key_id":"` + token + `","csrf_header":"X-Csrf2","auth":"oauth2"}`,
		`{"api_key":"sk-****1a2b","secret":"${HOOK_SECRET_2}","password":"varchar(255)","private_key":"/etc/k1.pem"}`,
		`{"secret":"db-login-2","name":"db-login-2","last_password":"2026-03-01T10:00:00Z"}`,
		`{"a":"https://a.example:8080?to=mara@shop.example","b":"ssh://git@host/a","c":"pg://app:${PW}@db"}`,
		`{"a":"token = next_token2(); the password: required"}`,
		`{"b":"sk-learn-is-a-library-for-models","c":"Basic training"}`,
		`{"a":"/p?page_token=` + token + `&key=name","b":"eyJvZmZzZXQiOiA0fQ.eyJvZmZzZXQiOiA0fQ.abc"}`,
		`{"a":` + quote(strings.ReplaceAll(pem, "PRIVATE", "PUBLIC")) + `}`,
	} {
		e := imported(t, answering(body))
		equal(t, string(recordsOf(t, e)[0].Response.Bytes), body)
		settled(t, e)
	}
	for _, document := range []string{
		"mutation($password: String!) {\n  login(password: $password) {\n ok } }",
		`{a(name:"password", password:null)}`,
	} {
		e := imported(t, call("POST", "/graphql", "{}").sending("application/graphql", document))
		equal(t, string(recordsOf(t, e)[0].Request.Bytes), document)
	}
}

func TestKeepLeavesAStoredSecretButNoCredentialInUse(t *testing.T) {
	const stored = `{"shareToken":"` + token + `x","live":{"a":"` + jwt + `"},"api_key":"%s"}`
	path := write(t, "a.har", harText(answering(fmt.Sprintf(stored, "5d41402abc4b2a76")).
		header("request", "X-Api-Key", "5d41402abc4b2a76")))
	kept := mustRead(t, path, HAROptions{Keep: []string{"share_token", "live", "api_key", "misspelt"}})
	equal(t, recordsOf(t, kept)[0].Response.JSON.String(), fmt.Sprintf(stored, "[REDACTED:x_api_key]"))
	equal(t, warningsOf(t, kept),
		"keep-name-unused 0 []\ncredential-named-members 1 [/records/0/response/body/shareToken]")
	settled(t, kept)

	late, err := Open(t.Context(), write(t, "a.json", mustRead(t, path, HAROptions{}).Bytes()),
		HAROptions{Keep: []string{"share_token"}})
	equal(t, err, nil)
	equal(t, strings.Contains(late.Warnings(nil)[0].Message, "read the HAR file again"), true)

	_, err = ReadHAR(t.Context(), path, HAROptions{Keep: []string{"-"}})
	refused(t, err, fault.InvalidRequest, "no name to keep")
	_, err = ReadHAR(t.Context(), path, HAROptions{Keep: []string{"apiKey"}, Redact: []string{"api_key"}})
	refused(t, err, fault.InvalidRequest, "both")
}

func TestOlderEvidenceOpensUnchangedAndItsSecretsAreWarnedOf(t *testing.T) {
	older := imported(t, getPets(), answering(`{"v":""}`))
	text := strings.Replace(older.NormalizedResult.String(), `\"v\":\"\"`, `\"v\":\"`+jwt+`\"`, 1)
	older.NormalizedResult = jsontree.MustParse(text)
	path := write(t, "a.json", older.Seal().Bytes())
	opened, err := Open(t.Context(), path, HAROptions{})
	equal(t, err, nil)
	equal(t, opened.ID, older.ID)
	equal(t, warningsOf(t, opened), "credentials-left 1 [/records/1]")
	cleaned, err := Open(t.Context(), path, HAROptions{Redact: []string{"other"}})
	equal(t, err, nil)
	equal(t, bytes.Contains(cleaned.Bytes(), []byte(token)), false)
}

func TestRedactionTakesLinearTime(t *testing.T) {
	repeated := func(unit string) func(int) string {
		return func(n int) string { return `[` + quote(strings.Repeat(unit, n*40/len(unit))) + `]` }
	}
	for name, body := range map[string]func(n int) string{
		"keys that begin alike": func(n int) string {
			var items []string
			for i := range n {
				items = append(items, fmt.Sprintf(`{"api_key":"sk_live_%s%d"}`, token, i))
			}
			return "[" + strings.Join(items, ",") + "]"
		},
		"names": repeated("token="), "JWT starts": repeated("eyJ-"), "prefixes": repeated("sk-"),
		"schemes": repeated("a://"), "titles": repeated("-----BEGIN PRIVATE KEY----- "), "hashes": repeated("$2b$1$"),
	} {
		took := func(n int) time.Duration {
			path, best := write(t, "a.har", harText(answering(body(n)))), time.Hour
			for range 2 {
				began := time.Now()
				mustRead(t, path, HAROptions{})
				best = min(best, time.Since(began))
			}
			return best
		}
		// Sixteen times the input would take 256 times as long if the cost were quadratic.
		if small, large := took(500), took(8000); large > 80*small+100*time.Millisecond {
			t.Errorf("%s: %v, then %v", name, small, large)
		}
	}
}

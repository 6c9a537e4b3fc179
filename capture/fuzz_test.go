package capture

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func seedHARs() [][]byte {
	return [][]byte{
		harText(getPets().header("request", "Cookie", "sid="+token),
			call("GET", "/api/me?token="+token, `)]}'`+"\n"+`["`+token+`"]`)),
		harText(getPets().inBase64(compressed("gzip", []byte(pets))).header("response", "Content-Encoding", "gzip").
			with("response.status", 304)),
		harText(call("POST", "https://a:b@shop.example/login", `{"pin":1}`).header("request", "Authorization",
			basic("a", "b")).
			with("request.postData",
				obj{"mimeType": "multipart/form-data", "params": []any{obj{"name": "password", "value": "a b"}}})),
		harText(call("POST", "/q", "{}").sendingJSON(`{"query":"{a(password:\"x\u00e9\")}"}`).
			with("request.cookies", obj{"a": "b"})),
	}
}

func checkExplained(t *testing.T, err error) {
	t.Helper()
	if problem := new(fault.Error); !errors.As(err, &problem) || problem.Code == fault.ExecutionFailure {
		t.Fatalf("unexplained failure: %v", err)
	}
}

// use does everything that a build does with a capture.
func use(t *testing.T, e *Evidence) {
	t.Helper()
	records, err := e.Records()
	if err != nil {
		checkExplained(t, err)
		return
	}
	e.Warnings(records)
	redacted, err := Redact(e, []string{"pin", "name"})
	if err == nil {
		_, err = Parse(redacted.Bytes())
		equal(t, err, nil)
		_, err = Combine(e, redacted)
	}
	if err != nil {
		checkExplained(t, err)
	}
}

// FuzzReadHAR checks that any file gives an explained refusal, or Evidence that loads again.
func FuzzReadHAR(f *testing.F) {
	for _, seed := range seedHARs() {
		f.Add(seed)
	}
	f.Add(zipped("a.har", string(harText(getPets().with("response.content", obj{"_file": "b"}))), "b", pets))
	path := filepath.Join(f.TempDir(), "a.har")
	f.Fuzz(func(t *testing.T, data []byte) {
		equal(t, os.WriteFile(path, data, 0o600), nil)
		e, err := ReadHAR(t.Context(), path, HAROptions{AllowTruncated: true})
		if err != nil {
			checkExplained(t, err)
			return
		}
		if e, err = Parse(e.Bytes()); err != nil {
			t.Fatal(err)
		}
		recordsOf(t, e)
		use(t, e)
	})
}

// FuzzEvidence reseals what it mutates, since anyone can compute an id.
func FuzzEvidence(f *testing.F) {
	var captures []*Evidence
	for _, seed := range seedHARs() {
		captures = append(captures, mustRead(f, write(f, "a.har", seed), HAROptions{}))
		f.Add(captures[len(captures)-1].Bytes())
	}
	both, _ := Combine(captures[:2]...)
	f.Add(both.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if record, err := jsontree.Parse(data); err == nil {
			data = record.With("evidence_id", jsontree.NewString(idOf(record))).Append(nil)
		}
		e, err := Parse(data)
		if err != nil {
			checkExplained(t, err)
			return
		}
		equal(t, idOf(e.Value()), e.ID)
		use(t, e)
	})
}

// FuzzLookalikes checks that any text can be searched, and that a string is still a string afterwards.
func FuzzLookalikes(f *testing.F) {
	for _, text := range []string{
		jwt, pem, "postgres://a:b@c/?access_token=" + token, `<a name="api_key" value="` + token + `">`, bcrypt,
		`query($p:String="""é"""){a(password:$p)}`, `{"name":"password","value":"` + token + `"}`, "Bearer " + token,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		body := object(str("query", text), str("api_key", text)).Append(nil)
		r := Record{Method: "POST", Query: "?" + text}
		r.Request.setRequestBody([]byte(text))
		r.Response.setBody(body)
		s := newSecrets(nil, nil)
		s.observe(text, &r)
		if redacted := s.redactor().body(string(body)); BodyJSON([]byte(redacted)).Kind() != jsontree.Object {
			t.Errorf("%s became %s", body, redacted)
		}
	})
}

// FuzzRedaction checks that any password leaves the sign-in, and that JSON is still JSON afterwards.
func FuzzRedaction(f *testing.F) {
	f.Add("hunter2", `{"a":"hunter2\n","password":"hunter2"}`)
	f.Add("12345678e12", `[12345678e12,"%31"]`)
	f.Add(`a1","b":"c2`, `{"x":"a1","b":"c2"}`)
	f.Fuzz(func(t *testing.T, password, body string) {
		signIn := object(str("password", password)).Append(nil)
		r := Record{Method: "POST"}
		r.Request.setRequestBody(signIn)
		s := newSecrets(nil, nil)
		s.observe("", &r)
		redactor := s.redactor()
		for _, text := range []string{string(signIn), body} {
			if redacted := redactor.body(text); BodyJSON([]byte(text)).Kind() >= jsontree.Array &&
				BodyJSON([]byte(redacted)) == nil {
				t.Errorf("%s became %s", text, redacted)
			}
		}
		if len(s.found) > 0 && !bytes.Contains([]byte(redactor.body(string(signIn))), []byte(markerStart)) {
			t.Errorf("%s was kept", signIn)
		}
	})
}

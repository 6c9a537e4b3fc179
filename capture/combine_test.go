package capture

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/fault"
)

func combined(t *testing.T, captures ...*Evidence) *Evidence {
	t.Helper()
	e, err := Combine(captures...)
	if err == nil {
		e, err = Parse(e.Bytes())
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestCombinedRecordingsFollowEachOther(t *testing.T) {
	first := imported(t, getPets(), getPets().with("response.status", 0))
	earlier := imported(t, call("GET", "/api/hooks", `{"pin":"77"}`).with("startedDateTime", "2020-01-01T00:00:00Z"))
	third := imported(t, call("DELETE", "/api/pets/1", ""))
	e := combined(t, combined(t, first, earlier), third)
	var got []string
	for _, r := range recordsOf(t, e) {
		got = append(got, fmt.Sprint(r.Recording, r.Ordinal, r.Path))
	}
	equal(t, strings.Join(got, ", "), "0 0/api/pets, 1 2/api/hooks, 2 3/api/pets/1")
	equal(t, e.ID, combined(t, first, earlier, third).ID)
	equal(t, e.TotalRecords(), 4)
	equal(t, e.Warnings(nil)[0].Message, "Recording 1: Entries skipped as having no response: 1.")
	equal(t, combined(t, first).ID, first.ID)

	redacted, err := Redact(e, []string{"pin"})
	equal(t, err, nil)
	equal(t, recordsOf(t, redacted)[1].Response.JSON.String(), `{"pin":"[REDACTED:pin]"}`)
	equal(t, warningsOf(t, redacted), "entries-skipped 1 [/log/entries/1]")
}

func TestAnotherLoopbackPortIsTheSameApplication(t *testing.T) {
	e := combined(t, imported(t, call("GET", "http://127.0.0.1:3000/api/pets/1", "{}")),
		imported(t, call("GET", "http://localhost:400/api/pets/2",
			`["http://localhost:400/a","http:\/\/localhost:400","http://localhost:4000/b"]`)))
	r := recordsOf(t, e)[1]
	equal(t, r.Origin, "http://127.0.0.1:3000")
	equal(t, r.Response.JSON.String(), `["http://127.0.0.1:3000/a","http://127.0.0.1:3000","http://localhost:4000/b"]`)
	equal(t, warningsOf(t, e), "origin-mapped 0 []")
}

func TestUnrelatedCapturesAreRefused(t *testing.T) {
	app := func(origin, path string) *Evidence {
		track := call("POST", "https://analytics.example/collect", "{}")
		return imported(t, call("GET", origin+path, "[]"), call("GET", origin+path+"/top", "[]"), track, track, track)
	}
	_, err := Combine(app(site, "/api/pets"), app("https://bank.example", "/api/pets"))
	refused(t, err, fault.InvalidRequest, "it calls https://bank.example, and the first calls "+site)
	_, err = Combine(app("http://localhost:1", "/api/pets"), app("http://localhost:2", "/api/loans"))
	refused(t, err, fault.InvalidRequest, "no API origin in common")
	_, err = Combine(app(site, "/api/pets"), app(site, "/api/pets"))
	refused(t, err, fault.InvalidRequest, "the same as recording 1")
}

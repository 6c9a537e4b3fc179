package judge

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// newMatcher is a judge at noon on 2031-05-04, whose environment has just made parcel 22.
func newMatcher(given ...string) *matcher {
	l := emptyLedger()
	l.types = []model.TypeInfo{
		{CollectionTemplate: "/parcels", IDField: "id", Name: "parcel"},
		{CollectionTemplate: "/vans", IDField: "id", Name: "van",
			Relations: []model.RelationInfo{{Field: "cargo", To: "parcel"}}},
	}
	for _, text := range given {
		l.give(text)
		l.startIDs[text] = true
	}
	l.noteChanges([]interp.Change{{Type: "/parcels", ID: "22", After: jsontree.MustParse(`{"id":22}`)}})
	return &matcher{l, time.Date(2031, 5, 4, 12, 0, 0, 0, time.UTC)}
}

func (j *matcher) verdict(want, got string, write bool) string {
	a, b := jsontree.MustParse(want), jsontree.MustParse(got)
	j.learn(a, b, "", write)
	if d := j.differ(a, b, "", ""); d != nil {
		return fmt.Sprintf("%s: %s, %s", d.At, d.Want, d.Got)
	}
	return ""
}

const (
	uuidA = "0b1f6c1e-3f0a-4d55-9c3e-7a1d2e4f5a60"
	uuidB = "9d8c7b6a-5e4f-4a3b-8c2d-1e0f9a8b7c6d"
	uuidC = "11111111-2222-4333-8444-55555555555a"
)

func TestWhatMayDiffer(t *testing.T) {
	cursor := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, c := range []struct{ name, want, got, difference string }{
		{"member order and number spelling", `{"a":1.50,"b":2}`, `{"b":2,"a":1.5}`, ""},
		{"a value", `{"a":[{"b/c":1}]}`, `{"a":[{"b/c":2}]}`, "/a/0/b~1c: 1, 2"},
		{"a type", `{"a":"1"}`, `{"a":1}`, `/a: "1", 1`},
		{"a length", `[1]`, `[1,2]`, "body: 1 item, 2 items"},
		{"a missing member", `{"a":null}`, `{}`, "/a: null, nothing"},
		{"a further member", `{}`, `{"a":0}`, "/a: nothing, 0"},
		{"the last digit of a large integer", `[9007199254740993]`, `[9007199254740992]`,
			"/0: 9007199254740993, 9007199254740992"},

		{"a new id, wherever it stands", `{"url":"/parcels/21#top","id":21,"by":{"21":true},"cargo":[21]}`,
			`{"url":"/parcels/22#top","id":22,"by":{"22":true},"cargo":[22]}`, ""},
		{"a count that spells the id", `{"id":21,"parcel_count":21}`, `{"id":22,"parcel_count":22}`,
			"/parcel_count: 21, 22"},
		{"a weight that spells the id", `{"id":21,"weight":21}`, `{"id":22,"weight":22}`, "/weight: 21, 22"},
		{"an id that no write made", `{"id":21}`, `{"id":23}`, "/id: 21, 23"},
		{"an id in base64", `{"id":21,"node":"` + cursor(`["parcels",21]`) + `"}`,
			`{"id":22,"node":"` + cursor(`["parcels",22]`) + `"}`, ""},
		{"other text in base64", `["` + cursor("hello there 1") + `"]`, `["` + cursor("hello where 1") + `"]`,
			`/0: "aGVsbG8gdGhlcmUgMQ==", "aGVsbG8gd2hlcmUgMQ=="`},
		{"a UUID", `{"link":"s3://b/` + uuidA + `/x","id":"` + uuidA + `"}`,
			`{"link":"s3://b/` + uuidB + `/x","id":"` + uuidB + `"}`, ""},
		{"a UUID with two counterparts", `["` + uuidA + `","` + uuidA + `"]`, `["` + uuidB + `","` + uuidC + `"]`,
			`/1: "` + uuidA + `", "` + uuidC + `"`},
		{"a token", `{"secret":"Zk3-x9Qa_LmP0"}`, `{"secret":"b7Rt2WnVq_8sE"}`, ""},
		{"a token that the client sent", `{"secret":"a1b2c3d4e5"}`, `{"secret":"f6a7b8c9d0"}`,
			`/secret: "a1b2c3d4e5", "f6a7b8c9d0"`},
		{"words of one length", `{"key":"garden","title":"MyShedDoor"}`, `{"key":"cellar","title":"MyBarnDoor"}`,
			`/key: "garden", "cellar"`},
		{"a redacted value", `["[REDACTED:1]"]`, `["abc"]`, ""},

		{"clocks",
			`["2031-05-04T12:00:01.5Z","at 2031-05-04 12:00:01",1935662401,1935662401000,"2031-05-04","Sun, ` +
				`04 May 2031 12:00:01 GMT"]`,
			`["2030-01-01T00:00:00Z","at 2030-01-01 00:00:00",1893456000,1893456000000,"2030-01-01","Tue, ` +
				`01 Jan 2030 00:00:00 GMT"]`, ""},
		{"a clock in another zone style", `["2031-05-04T12:00:01Z"]`, `["2031-05-04T12:00:01+00:00"]`,
			`/0: "2031-05-04T12:00:01Z", "2031-05-04T12:00:01+00:00"`},
		{"a clock in another unit", `[1935662401]`, `[1935662401000]`, "/0: 1935662401, 1935662401000"},
		{"a clock that was not set", `["2031-05-04T12:00:01Z"]`, `["0001-01-01T00:00:00Z"]`,
			`/0: "2031-05-04T12:00:01Z", "0001-01-01T00:00:00Z"`},
		{"a time that the client sent", `["2031-06-01T00:00:00Z"]`, `["2031-06-02T00:00:00Z"]`,
			`/0: "2031-06-01T00:00:00Z", "2031-06-02T00:00:00Z"`},
		{"a size as large as a clock", `[3000000000]`, `[3000000001]`, "/0: 3000000000, 3000000001"},
		{"a duration", `{"took":3}`, `{"took":0.5}`, ""},
	} {
		if got := newMatcher("a1b2c3d4e5", "2031-06-01").verdict(c.want, c.got, true); got != c.difference {
			t.Errorf("%s: got %q, want %q", c.name, got, c.difference)
		}
	}
}

func TestATimeFromWithinTheRecordingIsAClock(t *testing.T) {
	j := newMatcher("2031-05-04T11:59:00Z", "2031-05-04T10:00:00Z")
	j.forgetSince(j.now.Add(-time.Hour), j.now)
	if d := j.verdict(`["2031-05-04T11:59:00Z","2031-05-04T10:00:00Z"]`,
		`["2031-05-04T12:30:00Z","2031-05-04T12:30:00Z"]`, false); !strings.HasPrefix(d, "/1:") {
		t.Errorf("the first difference is %q", d)
	}
}

func TestAListInTheWrongOrderPairsNothing(t *testing.T) {
	j := newMatcher()
	if d := j.verdict(`[{"id":"`+uuidA+`","name":"a"}]`, `[{"id":"`+uuidB+`","name":"b"}]`, false); d == "" ||
		j.mapped != 0 {
		t.Errorf("difference %q with %d pairs", d, j.mapped)
	}
	if d := j.verdict(`[{"id":"`+uuidA+`","name":"a"}]`, `[{"id":"`+uuidC+`","name":"a"}]`, false); d != "" {
		t.Errorf("the right entity then differs: %s", d)
	}
}

func TestLaterCallsCarryTheEnvironmentsIDs(t *testing.T) {
	j := newMatcher("21") // van 21 was there from the start
	if d := j.verdict(`{"id":21,"ref":"`+uuidA+`"}`, `{"id":22,"ref":"`+uuidB+`"}`, true); d != "" {
		t.Fatal(d)
	}
	call := j.translate(&manifest.Call{
		Tool: &manifest.Tool{Name: "put_vans_parcels", PathTemplate: "/vans/{numeric}/parcels/{numeric}",
			Params: []manifest.Param{{Index: 1}, {Index: 3}}},
		Path: []string{"21", "21"},
		Query: []manifest.QueryValue{{Name: "limit", Value: "21"}, {Name: "parcels", Value: "3,21"},
			{Name: "filter", Value: "parcel_id = 21 and van_id = 21 and ref = '" + uuidA + "'"}},
		Body: jsontree.MustParse(`{"cargo":{"in":[21,"21"]},"van_id":21,"weight":21,"` + uuidA + `":1}`),
	})
	got := fmt.Sprint(call.Path, call.Query, call.Body)
	want := `[21 22] [{limit 21} {parcels 3,22} {filter parcel_id = 22 and van_id = 21 and ref = '` + uuidB +
		`'}] {"cargo":{"in":[22,"22"]},"van_id":21,"weight":21,"` + uuidB + `":1}`
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestSideBySideShowsOneItemTooManyAsJustThat(t *testing.T) {
	rows := newMatcher().sideBySide(200, 200, jsontree.MustParse(`{"items":[1,2,3,4,5,6,7,8,9]}`),
		jsontree.MustParse(`{"items":[1,2,3,4,5,6,0,7,8,9]}`))
	var differing []Line
	gaps := 0
	for _, r := range rows {
		switch r.Mark {
		case "differs":
			differing = append(differing, r)
		case "gap":
			gaps++
		}
	}
	if len(differing) != 1 || differing[0].Want != "" || differing[0].Got != "0" || gaps != 2 {
		t.Errorf("rows: %+v", rows)
	}
}

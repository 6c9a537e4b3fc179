package compare

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// depot is a made-up application that records itself. Each instance has its own sequence, clock and random values.
type depot struct {
	origin  string
	next    int
	now     time.Time
	parcels []*jsontree.Value
	records []capture.Record
}

func newDepot(origin string, next int, now string) *depot {
	d := &depot{origin: origin, next: 1, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, label := range []string{"Books", "Lamp", "Seeds"} {
		d.insert(label, len(label))
	}
	d.next = next
	d.now, _ = time.Parse(time.DateOnly, now)
	return d
}

func (d *depot) insert(label string, weight int) *jsontree.Value {
	d.now = d.now.Add(time.Second)
	d.parcels = append(d.parcels,
		jsontree.MustParse(
			fmt.Sprintf(
				`{"id":%d,"label":%s,"weight":%d,"token":"%.16x","url":"%s/api/parcels/%[1]d","created_at":%[6]q}`,
				d.next, jsontree.NewString(label), weight, sha256.Sum256([]byte(d.now.String())), d.origin,
				d.now.Format(time.RFC3339))))
	d.next++
	return d.parcels[len(d.parcels)-1]
}

func (d *depot) record(method, path string, sent *jsontree.Value, status int, answer *jsontree.Value) {
	message := func(v *jsontree.Value) capture.Message {
		if v == nil {
			return capture.Message{Recorded: true}
		}
		return capture.Message{Recorded: true, ContentType: "application/json", Bytes: v.Append(nil), JSON: v}
	}
	d.records = append(d.records, capture.Record{
		Ordinal: len(d.records), Method: method, Origin: d.origin, Path: path, Status: status,
		Started: d.now, Elapsed: time.Millisecond, Request: message(sent), Response: message(answer),
	})
	d.now = d.now.Add(time.Second)
}

func (d *depot) list() {
	d.record("GET", "/api/parcels", nil, 200, jsontree.NewArray(slices.Clone(d.parcels)...))
}

func (d *depot) create(label string, weight int) int {
	parcel := d.insert(label, weight)
	d.record("POST", "/api/parcels", parcel.Only("label", "weight"), 201, parcel)
	return d.next - 1
}

// item reads, changes or deletes one parcel.
func (d *depot) item(method string, id int, sent *jsontree.Value) {
	path := fmt.Sprint("/api/parcels/", id)
	i := slices.IndexFunc(d.parcels, func(p *jsontree.Value) bool { return p.Get("id").Text() == fmt.Sprint(id) })
	switch {
	case i < 0:
		d.record(method, path, sent, 404, jsontree.MustParse(`{"error":"no such parcel"}`))
	case method == "DELETE":
		d.parcels = slices.Delete(d.parcels, i, i+1)
		d.record(method, path, nil, 204, nil)
	default:
		for name, value := range sent.Members() {
			d.parcels[i] = d.parcels[i].With(name, value)
		}
		d.record(method, path, sent, 200, d.parcels[i])
	}
}

func (d *depot) work(labels ...string) []capture.Record {
	d.list()
	d.item("GET", 1, nil)
	d.item("GET", 2, nil)
	for i, label := range labels {
		id := d.create(label, 70+13*i)
		d.item("GET", id, nil)
		d.item("PATCH", id, jsontree.NewObject(jsontree.M("label", jsontree.NewString(label+", fragile"))))
		d.item("GET", id, nil)
		d.list()
		if i > 0 {
			d.item("DELETE", id, nil)
			d.item("GET", id, nil)
			d.list()
		}
	}
	return d.records
}

func firstRecording() []capture.Record {
	return newDepot("https://depot.test", 4, "2031-05-04").work("Kettle", "Rug", "Vase")
}

// secondRecording is from another instance, on another day, whose sequence has moved on.
func secondRecording() []capture.Record {
	return newDepot("https://staging.depot.test", 40, "2031-08-09").work("Globe", "Mirror")
}

func learned(t *testing.T, records []capture.Record) *replica.Replica {
	t.Helper()
	m, err := manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()})
	if err != nil {
		t.Fatal(err)
	}
	state, err := learn.Learn(t.Context(), m, records)
	if err != nil {
		t.Fatal(err)
	}
	r, err := replica.New(m, records, state)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func compared(t *testing.T, r *replica.Replica, start *interp.World, records []capture.Record) *judge.Report {
	t.Helper()
	report, err := Run(t.Context(), r, start, records, "")
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// altered returns the starting state with one field of the first entity changed.
func altered(r *replica.Replica, field string, value *jsontree.Value) *interp.World {
	entities, documents := r.Model.Contents(r.Start())
	entities[0].Fields = entities[0].Fields.With(field, value)
	return r.Model.Load(entities, documents)
}

func TestOwnCallsAreFaithful(t *testing.T) {
	r := learned(t, firstRecording())
	if report := compared(t, r, r.Start(), firstRecording()); report.FaithfulPercent != 100 ||
		report.Calls != len(firstRecording()) {
		t.Errorf("%+v", report)
	}
}

func TestAnotherInstanceIsFaithfulOnceItsIDsAreMapped(t *testing.T) {
	r := learned(t, firstRecording())
	report := compared(t, r, r.Start(), secondRecording())
	if report.Faithful != len(secondRecording()) || report.MappedValues != 4 ||
		report.Origin != "https://staging.depot.test" {
		t.Errorf("%+v", report)
	}
}

func TestABrokenStateIsCaught(t *testing.T) {
	r := learned(t, firstRecording())
	for field, value := range map[string]*jsontree.Value{"label": jsontree.NewString("Boots"),
		"weight": jsontree.NewInt(6)} {
		report := compared(t, r, altered(r, field, value), secondRecording())
		// Four lists and one read by id show the first parcel.
		if report.Wrong != 5 || report.Declined != 0 || report.Reaches(90) || report.Tools[0].Tool != "get_parcels" ||
			report.Tools[0].Wrong != 4 {
			t.Fatalf("%s: %+v", field, report)
		}
		if d := report.Misses[0].Difference; d.At != "/0/"+field || d.Got != value.String() {
			t.Errorf("%s: %+v", field, d)
		}
	}
}

func TestABrokenModelIsCaught(t *testing.T) {
	// The recording that it learns from gives a create the wrong status.
	broken := newDepot("https://depot.test", 4, "2031-05-04")
	broken.work("Kettle", "Rug", "Vase")
	for i := range broken.records {
		if r := &broken.records[i]; r.Method == "POST" {
			r.Status = 200
		}
	}
	r := learned(t, broken.records)
	report := compared(t, r, r.Start(), secondRecording())
	if report.Wrong == 0 || report.Misses[0].Tool != "post_parcels" ||
		report.Misses[0].Difference != (judge.Difference{At: "status", Want: "201", Got: "200"}) {
		t.Errorf("%+v", report)
	}
}

func TestMissesAfterARefusedWriteAreDeclined(t *testing.T) {
	r, d := learned(t, firstRecording()), newDepot("https://depot.test", 4, "2031-08-09")
	d.record("GET", "/logo.png", nil, 200, nil)
	d.parcels = nil
	d.record("POST", "/api/parcels/ship-all", nil, 204, nil)
	d.list()
	report := compared(t, r, r.Start(), d.records)
	if report.Skipped != 1 || report.Declined != 2 || report.Misses[0].Reason != "unknown-route" ||
		report.Misses[1].Reason != "after-refused-write" {
		t.Errorf("%+v", report)
	}
}

func TestReplayIsNeverWrong(t *testing.T) {
	r, err := replica.New(learned(t, firstRecording()).Manifest, firstRecording(), nil)
	if err != nil {
		t.Fatal(err)
	}
	// The three reads before any write are as recorded.
	if report := compared(t, r, nil, secondRecording()); report.Wrong != 0 || report.Faithful != 3 ||
		report.Declined != report.Calls-3 {
		t.Errorf("%+v", report)
	}
}

func TestARecordingOfAnotherApplicationIsRefused(t *testing.T) {
	r, d := learned(t, firstRecording()), newDepot("https://other.test", 4, "2031-08-09")
	d.record("GET", "/api/trees", nil, 200, jsontree.NewArray())
	if _, err := Run(t.Context(), r, r.Start(), d.records, ""); err == nil ||
		!strings.Contains(err.Error(), "holds https://other.test") {
		t.Error(err)
	}
}

// Learning is slow, so this takes the two cases with the most ids in queries, bodies and composed strings.
func TestCorpusAgainstItsOwnCalls(t *testing.T) {
	for _, name := range []string{"mlflow", "postgraphile"} {
		t.Run(name, func(t *testing.T) {
			evidence, err := capture.Open(t.Context(), testkit.Shared(t, "corpus", name, "record.har"),
				capture.HAROptions{})
			if err != nil {
				t.Fatal(err)
			}
			records, err := evidence.Records()
			if err != nil {
				t.Fatal(err)
			}
			r := learned(t, records)
			report := compared(t, r, r.Start(), records)
			if report.Calls != len(r.Manifest.Records) || len(report.Misses) != report.Calls-report.Faithful ||
				!report.Reaches(80) {
				t.Errorf("%+v, of %d cited records", report.Tally, len(r.Manifest.Records))
			}
			for _, miss := range report.Misses {
				if d := miss.Difference; d.At == "" || d.Want == d.Got ||
					miss.Verdict == judge.Declined && miss.Reason == "" {
					t.Errorf("unexplained: %+v", miss)
				}
			}
		})
	}
}

func TestAStandInMatchesWhateverTheCopyHoldsInItsPlace(t *testing.T) {
	r := learned(t, firstRecording())
	start := altered(r, "token", jsontree.NewString("kept as it was"))
	records := firstRecording()[:3]
	if report := compared(t, r, start, records); report.Wrong != 2 {
		t.Fatalf("another value is wrong in %d calls, want 2", report.Wrong)
	}
	for i := range records {
		records[i].StandIns = []string{records[1].Response.JSON.Get("token").Text()}
	}
	if report := compared(t, r, start, records); report.Wrong != 0 {
		t.Errorf("a stand-in is held against the copy: %+v", report.Misses)
	}
}

func TestAHeaderThatCarriesDataIsJudged(t *testing.T) {
	r, records := learned(t, firstRecording()), firstRecording()[:1]
	records[0].Response.Headers = []capture.Header{{Name: "Server", Value: "depot"},
		{Name: "X-Total-Count", Value: "3"}}
	if report := compared(t, r, nil, records); report.Wrong != 1 || report.Misses[0].Difference.At != "X-Total-Count" {
		t.Errorf("got %+v", report)
	}
}

func TestAPassingFailureIsNotJudged(t *testing.T) {
	d := newDepot("https://depot.test", 4, "2031-05-04")
	for _, status := range []int{429, 500} {
		d.record("GET", "/api/parcels", nil, status, jsontree.MustParse(`{"error":"later"}`))
	}
	d.list()
	d.record("GET", "/api/parcels/1", nil, 500, jsontree.MustParse(`{"error":"never got past"}`))
	if report := compared(t, learned(t, firstRecording()), nil, d.records); report.Skipped != 2 ||
		report.Faithful != 1 || report.Wrong != 1 {
		t.Errorf("got %+v", report)
	}
}

package envbuild_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// The example's recording deletes no ticket that has comments, and ticket 101 has some.

func TestAGuessIsServedAndMarked(t *testing.T) {
	p := serving(t, helpdeskHAR, envbuild.Options{})
	if header, _ := p.expect("DELETE /api/tickets/103 → 204"); header.Get("Rea-Doubt") != "" {
		t.Errorf("deleting a ticket without comments is doubted: %s", header.Get("Rea-Doubt"))
	}
	header, _ := p.expect("DELETE /api/tickets/101 → 204")
	explained, err := envbuild.Explain(t.Context(), helpdeskHAR, envbuild.Explaining{Decision: header.Get("Rea-Doubt")})
	if err != nil || !strings.Contains(explained.Decision.About, "comment.ticket_id") {
		t.Fatalf("Rea-Doubt is %q: %+v, %v", header.Get("Rea-Doubt"), explained, err)
	}
	result, _, _ := p.Call("get_tickets", nil)
	doubt := jsontree.MustParse(string(result)).Get("state", "doubts").Index(0)
	if doubt.Get("decision").Text() != explained.Decision.ID ||
		doubt.Get("pointers").String() != `["/tickets","/total"]` ||
		!strings.Contains(doubt.Get("reason").Text(), "may be refuse") {
		t.Errorf("the list after it has the doubt %s", doubt)
	}
	if result, _, _ = p.Call("get_users", nil); strings.Contains(string(result), "doubts") {
		t.Errorf("a list that it does not touch is doubted: %s", result)
	}
}

func TestAStrictBundleRefusesAGuess(t *testing.T) {
	out := envbuild.Output{Directory: filepath.Join(t.TempDir(), "desk"), Name: "desk",
		Settings: envbuild.Settings{Strict: true}}
	report, err := envbuild.Build(t.Context(), []envbuild.Capture{{Path: helpdeskHAR}}, envbuild.Reading{}, out)
	if err != nil || len(report.Doubts) == 0 {
		t.Fatalf("%+v, %v", report, err)
	}
	p := serving(t, out.Directory, envbuild.Options{})
	if header, _ := p.expect("DELETE /api/tickets/101 → 501"); header.Get("Rea-Reason") != "doubted" ||
		header.Get("Rea-Doubt") != report.Doubts[0].ID {
		t.Errorf("got %v", header)
	}
	if result, isError, _ := p.Call("delete_tickets_by_id", jsontree.MustParse(`{"id": 101}`)); !isError ||
		!strings.Contains(string(result), `"doubts"`) {
		t.Errorf("the tool answers %s", result)
	}
	p.expect("GET /api/tickets/101 → 200")
	p.expect("DELETE /api/tickets/103 → 204")
}

func TestOnlyAnEqualRequestIsReplayedOnTheApplicationPort(t *testing.T) {
	for _, strict := range []bool{false, true} {
		p := serving(t, helpdeskHAR, envbuild.Options{Settings: envbuild.Settings{ReplayOnly: true, Strict: strict}})
		p.expect(`GET /api/tickets/101 → 200 {"id": 101}`)
		p.expect("GET /api/tickets/106 → 501")
		// Ticket 107 was read only after the write that made it.
		p.expect("GET /api/tickets/107 → " + map[bool]string{false: "200", true: "501"}[strict])
		if result, isError, _ := p.Call("get_tickets_by_id", jsontree.MustParse(`{"id": 106}`)); isError != strict ||
			!strict && !strings.Contains(string(result), `"exact_match":false`) {
			t.Errorf("with strict %v, the tool answers %s", strict, result)
		}
	}
}

func TestExplainingACall(t *testing.T) {
	explained, err := envbuild.Explain(t.Context(), helpdeskHAR, envbuild.Explaining{
		Before: []string{`post_tickets {"body": {"title": "Lamp"}}`},
		Call:   `PATCH /api/tickets/107 {"status": "closed"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	text, _ := jsontree.Marshal(explained)
	for _, want := range []string{
		`"title":"Lamp"`, `"before":{"status":"open"`,
		`"pointer":"/status","rule":"ticket.status, set to text(body.status)`,
		`"pointer":"/comment_count","rule":"ticket.comment_count, computed as count(`, `"request":"PATCH /api/tickets/`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("it lacks %s: %s", want, text)
		}
	}
}

func TestInStrictModeNoRecordingGetsAWrongAnswerToItsOwnCall(t *testing.T) {
	recordings, _ := filepath.Glob(testkit.Shared(t, "*", "*", "record.har"))
	if len(recordings) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range recordings {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			result, err := envbuild.Compare(t.Context(), path, envbuild.Capture{Path: path},
				envbuild.Comparing{Strict: true})
			if err != nil {
				t.Fatal(err)
			}
			for _, miss := range result.Misses {
				if miss.Verdict == "wrong" {
					t.Errorf("%+v", miss)
				}
			}
		})
	}
}

package envbuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

func exampleCapture(t *testing.T, name string) *capture.Evidence {
	t.Helper()
	e, err := capture.ReadHAR(t.Context(), testkit.Root("examples", name), capture.HAROptions{})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func resultOf(t *testing.T, parent *capture.Evidence, view View) *jsontree.Value {
	t.Helper()
	e, err := Project(t.Context(), parent, view)
	if err != nil {
		t.Fatal(err)
	}
	return e.NormalizedResult
}

func TestAViewNamesItsParentAndDigestsItself(t *testing.T) {
	parent := exampleCapture(t, "helpdesk.har")
	for kind, members := range map[string]string{
		ViewManifest: "origin name tools records excluded unknowns templated_groups",
		ViewState:    "origin name unknowns timeline write_clock types entities documents views writes model_version",
		ViewCoverage: "origin name unknowns reads writes",
		ViewCapture:  "records total next_offset",
	} {
		result := resultOf(t, parent, View{Kind: kind})
		for _, name := range strings.Fields("view parent_operation limitations " + members) {
			if result.Get(name) == nil {
				t.Errorf("%s has no %s", kind, name)
			}
		}
		for pointer, want := range map[string]string{
			"/kind": kind, "/parent_evidence_id": parent.ID, "/parent_digest": parent.ID[3:],
			"/artifact/name": "helpdesk.har",
			"/view_digest":   fmt.Sprintf("%x", sha256.Sum256(result.With("view_digest", nil).Canonical())),
		} {
			if got := result.At(pointer).Text(); got != want {
				t.Errorf("%s%s is %q, want %q", kind, pointer, got, want)
			}
		}
	}
}

func TestTheCaptureViewFindsAnOrdinalOfCombinedRecordings(t *testing.T) {
	combined, err := capture.Combine(exampleCapture(t, "helpdesk.har"), exampleCapture(t, "helpdesk-second.har"))
	if err != nil {
		t.Fatal(err)
	}
	record := resultOf(t, combined, View{Kind: ViewCapture, Detail: "complete", Offset: new(45), Limit: new(1)}).
		At("/records/0")
	if record.Get("ordinal").Text() != "45" ||
		!strings.Contains(record.At("/reported/response/content/text").Text(), "Front desk") {
		t.Errorf("record 45 is %s", record)
	}
}

func TestTheScenarioViewPagesByCharacter(t *testing.T) {
	parent := (&capture.Evidence{Operation: capture.OperationScenario, NormalizedResult: jsontree.MustParse(
		`{"steps": [{"step_id": "scenario_start", "artifacts": {"dom": {"state": "captured", "text": "añb日本"}, ` +
			`"accessibility": {"state": "not_requested"}}}]}`,
	)}).Seal()
	page := resultOf(t, parent,
		View{Kind: ViewScenario, StepIndex: new(0), Artifact: "dom", Offset: new(1), Limit: new(3)})
	if got := page.Only("text", "next_offset", "total").String(); got != `{"text":"ñb日","next_offset":4,"total":5}` {
		t.Errorf("the page is %s", got)
	}
	for want, view := range map[string]View{
		"from 0 to 0":   {Kind: ViewScenario, StepIndex: new(1), Artifact: "dom"},
		"not_requested": {Kind: ViewScenario, StepIndex: new(0), Artifact: "accessibility"},
	} {
		if _, err := Project(t.Context(), parent, view); err == nil || fault.From(err).Code != fault.InvalidRequest ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCoverageSaysWhenToRecordAgain(t *testing.T) {
	coverage := coverageOf(&model.Summary{
		Views: []model.ViewInfo{{Tool: "a", Shape: "item", Unexplained: []string{"etag"}},
			{Tool: "b", Shape: "recorded", Reason: "list-differs"}},
		Writes: []model.WriteInfo{
			{Tool: "c", Effect: "create", Served: true},
			{Tool: "d", Reason: new("unconfirmed")},
			{Tool: "e", Reason: new("contradicted"), ContradictedBy: new(17)},
		},
	})
	reads, withheld := coverage.Reads, coverage.Writes.Withheld
	if reads.State != 1 || reads.Recorded != 1 || reads.RecordedReasons["list-differs"] != 1 ||
		len(coverage.Writes.Served) != 1 || len(coverage.Unexplained) != 1 {
		t.Errorf("the counts are %+v", coverage)
	}
	if !withheld[0].RecordAgain || withheld[1].RecordAgain || !strings.HasSuffix(withheld[1].Hint, "record 17.") {
		t.Errorf("the advice is %+v", withheld)
	}
}

func TestALearnerFaultIsNotBlamedOnTheRecording(t *testing.T) {
	coverage := coverageOf(&model.Summary{
		Views:  []model.ViewInfo{{Tool: "a", Shape: "recorded", Reason: "learner-fault"}},
		Writes: []model.WriteInfo{{Tool: "b", Reason: new("learner-fault")}},
	})
	read, write := coverage.Reads.RecordedTools[0], coverage.Writes.Withheld[0]
	if read.RecordAgain() || write.RecordAgain || !strings.Contains(read.Hint, "fault in rea") ||
		write.Hint != read.Hint {
		t.Errorf("the advice is %+v and %+v", read, write)
	}
}

func TestAPanicInTheLearnerFallsBackToReplay(t *testing.T) {
	s, err := subject.Project(operationBuild, exampleCapture(t, "helpdesk.har"), nil, "")
	if err != nil {
		t.Fatal(err)
	}
	s.Learner = func(context.Context, *manifest.Manifest, []capture.Record) (*interp.Program, error) {
		panic("out of range")
	}
	e, err := load(t.Context(), s, operationServe, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if state := e.Describe().State; state.Served || state.Code != "execution_failure" ||
		!strings.Contains(state.Message, "out of range") {
		t.Errorf("the state is %+v", state)
	}
	if result, isError, err := e.Call("get_users", nil); isError || err != nil {
		t.Errorf("replay gave %s, %v", result, err)
	}
}

func TestWhereRecordingsDisagreeReachesTheReportAndTheReadme(t *testing.T) {
	first, directory := testkit.Root("examples", "helpdesk.har"), t.TempDir()
	recorded, err := os.ReadFile(first)
	if err != nil {
		t.Fatal(err)
	}
	second, out := filepath.Join(directory, "second.har"), filepath.Join(directory, "bundle")
	if err := os.WriteFile(second, bytes.ReplaceAll(recorded, []byte("Printer jams on tray two"),
		[]byte("Printer is out of toner")), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := Build(t.Context(), []Capture{{Path: first}, {Path: second}}, Reading{}, Output{Directory: out})
	if err != nil {
		t.Fatal(err)
	}
	readme, err := os.ReadFile(filepath.Join(out, "README.md"))
	if notes := strings.Join(report.Coverage.Notes, " "); !strings.Contains(notes, "disagree") ||
		!bytes.Contains(readme, []byte("disagree")) {
		t.Errorf("the notes are %q, and the README (%v) is\n%s", notes, err, readme)
	}
}

func TestAManifestWithOtherContentIsRefusedNotServed(t *testing.T) {
	parent := exampleCapture(t, "helpdesk.har")
	manifest, err := Project(t.Context(), parent, View{Kind: ViewManifest})
	if err != nil {
		t.Fatal(err)
	}
	tool := manifest.NormalizedResult.At("/tools/2")
	for name, tools := range map[string]*jsontree.Value{
		"no list":          jsontree.NewInt(1),
		"a gap":            jsontree.NewArray(jsontree.NewNull()),
		"a missing record": jsontree.NewArray(tool.With("record_ordinals", jsontree.MustParse("[999]"))),
		"a stray parameter": jsontree.NewArray(tool.With("params",
			jsontree.MustParse(`[{"index": 40, "name": "id"}]`))),
		"one tool twice": jsontree.NewArray(tool, tool),
	} {
		edited := *manifest
		edited.NormalizedResult = manifest.NormalizedResult.With("tools", tools)
		if _, err := OpenPair(t.Context(), edited.Seal(), parent, Options{}); err == nil ||
			fault.From(err).Code != fault.InvalidRequest {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/server"
	"github.com/rs/zerolog"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

var exampleHAR = testkit.Root("examples", "helpdesk.har")

type testServer struct {
	*Server
	t *testing.T
}

func newTestServer(t *testing.T) testServer {
	s := New(zerolog.Nop())
	server.WithOutputSchemaValidation()(s.mcp)
	t.Cleanup(s.Close)
	return testServer{s, t}
}

// send returns the JSON-RPC response to a tool call, as it goes on the wire.
func (s testServer) send(tool, arguments string, values ...any) *jsontree.Value {
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool,
		fmt.Sprintf(arguments, values...))
	return must(jsontree.From(s.mcp.HandleMessage(s.t.Context(), json.RawMessage(message))))
}

func (s testServer) succeed(tool, arguments string, values ...any) *jsontree.Value {
	s.t.Helper()
	response := s.send(tool, arguments, values...)
	result := response.At("/result/structuredContent")
	if result == nil || !jsontree.Equal(result, jsontree.MustParse(response.At("/result/content/0/text").Text())) {
		s.t.Fatalf("%s: %.1500s", tool, response)
	}
	return result
}

// refuse checks the code of a failed call and the path of its first issue, such as "invalid_request /name".
func (s testServer) refuse(want, tool, arguments string, values ...any) *jsontree.Value {
	s.t.Helper()
	result := s.send(tool, arguments, values...).Get("result")
	if !result.Get("isError").IsTrue() || result.Get("structuredContent") != nil {
		s.t.Fatalf("%s %s gave %.500s", tool, arguments, result)
	}
	failure := jsontree.MustParse(result.At("/content/0/text").Text()).Get("error")
	got := failure.Get("code").Text() + " "
	for _, step := range failure.At("/details/issues/0/path").Items() {
		got += "/" + step.Text()
	}
	if strings.TrimSpace(got) != want || failure.At("/remediation/action").Text() == "" {
		s.t.Errorf("%s %s gave %s, want %s", tool, arguments, failure, want)
	}
	return failure
}

// retain inspects a HAR file and returns the source that names its Evidence.
func (s testServer) retain(path string) string {
	s.t.Helper()
	id := s.succeed("inspect_web_network_capture", `{"capture_path": %q, "format": "har"}`, path).Get("evidence_id")
	return fmt.Sprintf(`{"kind": "retained-evidence", "evidence_id": %s}`, id)
}

func TestEverySourceGivesTheSameView(t *testing.T) {
	s := newTestServer(t)
	whole := s.succeed("inspect_web_network_capture", `{"capture_path": %q, "format": "har", "detail": "complete"}`,
		exampleHAR)
	file := filepath.Join(t.TempDir(), "capture.json")
	if err := os.WriteFile(file, whole.Append(nil), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"environment-manifest", "environment-state", "environment-coverage", "capture"} {
		views := map[string]bool{}
		for _, from := range []string{s.retain(exampleHAR), fmt.Sprintf(`{"kind": "evidence-file", "path": %q}`, file),
			fmt.Sprintf(`{"kind": "inline", "evidence": %s}`, whole)} {
			view := s.succeed(operationView, `{"source": %s, "view": {"kind": %q}, "detail": "complete"}`, from, kind)
			if e, err := capture.Authenticate(view); err != nil ||
				e.EvidenceLinks[0] != whole.Get("evidence_id").Text() {
				t.Fatalf("%s: %v", kind, err)
			}
			views[view.String()] = true
		}
		if len(views) != 1 {
			t.Errorf("three sources gave %d %s views", len(views), kind)
		}
	}
}

func TestResultsFitAnAgentsContext(t *testing.T) {
	s, recording := newTestServer(t), testkit.Shared(t, "corpus", "gitea", "record.har")
	const most = 30_000 // bytes; clients warn at about 10,000 tokens
	from := s.retain(recording)
	results := []*jsontree.Value{
		s.succeed("inspect_web_network_capture", `{"capture_path": %q, "format": "har"}`, recording),
		s.succeed(operationExport, `{"source": %s, "output_directory": %q, "name": "case", "dry_run": true}`, from,
			t.TempDir()+"/new"),
		s.succeed(operationView, `{"source": %s, "view": {"kind": "capture"}}`, from),
	}
	for _, kind := range []string{"environment-manifest", "environment-state", "environment-coverage"} {
		results = append(results, s.succeed(operationView,
			`{"source": %s, "view": {"kind": %q, "template_rules": ["observed-identity"]}}`, from, kind))
	}
	for _, result := range results {
		if size := len(result.String()); size > most {
			t.Errorf("%d bytes: %.300s", size, result)
		}
	}
}

func TestPagesCoverEveryRecordOnce(t *testing.T) {
	s := newTestServer(t)
	from, seen := s.retain(exampleHAR), 0
	for offset := jsontree.NewInt(0); !offset.IsNil(); {
		page := s.succeed(operationView, `{"source": %s, "view": {"kind": "capture", "offset": %s, "limit": 15}}`, from,
			offset).Get("normalized_result")
		for _, record := range page.Get("records").Items() {
			if ordinal, _ := record.Get("ordinal").Int(); int(ordinal) != seen ||
				strings.Contains(record.String(), `"headers"`) || strings.Contains(record.String(), `"text"`) {
				t.Fatalf("preview %d is %s", seen, record)
			}
			seen++
		}
		offset = page.Get("next_offset")
	}
	one := s.succeed(operationView,
		`{"source": %s, "view": {"kind": "capture", "detail": "complete", "offset": 1, "limit": 1}}`, from)
	if body := one.At("/normalized_result/records/0/reported/response/content/text").Text(); seen != 45 ||
		!strings.Contains(body, "Facilities") {
		t.Errorf("saw %d records, and the second has the body %q", seen, body)
	}
}

func TestTheModelViewReadsACaptureOrABundle(t *testing.T) {
	s, directory := newTestServer(t), filepath.Join(t.TempDir(), "bundle")
	id := s.succeed(capture.OperationHAR, `{"capture_path": %q, "format": "har"}`, exampleHAR).Get("evidence_id")
	retained := fmt.Sprintf(`{"kind": "retained-evidence", "evidence_id": %s}`, id)
	s.succeed(operationExport, `{"source": %s, "output_directory": %q}`, retained, directory)
	const input = `{"source": %s, "view": {"kind": "model", "type": %q}}`
	for _, source := range []string{retained, fmt.Sprintf(`{"kind": "evidence-file", "path": %q}`, directory)} {
		text := s.succeed(operationView, input, source, "user").At("/normalized_result/text").Text()
		if !strings.Contains(text, "\ntable user:") || strings.Contains(text, "\ntable ticket:") {
			t.Errorf("%s gives\n%s", source, text)
		}
		s.refuse("invalid_request /view/type", operationView, input, source, "users")
	}
	s.refuse("invalid_request /source/path", operationView, input, `{"kind": "evidence-file", "path": "."}`, "user")
}

func TestBadCalls(t *testing.T) {
	s := newTestServer(t)
	from := s.retain(exampleHAR)
	s.refuse("invalid_request /format", "inspect_web_network_capture", `{"capture_path": %q}`, exampleHAR)
	s.refuse("invalid_request /capture_path", "inspect_web_network_capture",
		`{"capture_path": "a.har", "format": "har"}`)
	s.refuse("invalid_request /record_ordinals/1", "inspect_web_network_capture",
		`{"capture_path": %q, "format": "har", "record_ordinals": [1, "2"]}`, exampleHAR)
	s.refuse("invalid_request /view/offset", operationView,
		`{"source": %s, "view": {"kind": "environment-state", "offset": 1}}`, from)
	s.refuse("invalid_request /source/path", operationView,
		`{"source": {"kind": "evidence-file", "path": "a.json"}, "view": {"kind": "capture"}}`)
	s.refuse("unsupported_target", operationView, `{"source": %s, "view": {"kind": "browser-scenario"}}`, from)
	s.refuse("invalid_request", operationServe, `{}`)
	s.refuse("invalid_request /id", operationCall, `{"id": "env_9", "tool": "get_users"}`)
	if code := s.send("no_such_tool", "{}").At("/error/code").Text(); code != "-32602" {
		t.Errorf("an unknown tool gave %s", code)
	}
}

func TestExportRefusesAndWritesNothing(t *testing.T) {
	s, parent := newTestServer(t), t.TempDir()
	from, fresh := s.retain(exampleHAR), filepath.Join(parent, "new")
	local := filepath.Join(t.TempDir(), "local.har")
	if err := os.WriteFile(local,
		[]byte(strings.ReplaceAll(string(must(os.ReadFile(exampleHAR))), "https://helpdesk.example",
			"http://localhost:3000")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, dryRun := range []bool{false, true} {
		refuse := func(want, from, directory, more string) {
			t.Helper()
			s.refuse(want, operationExport, `{"source": %s, "output_directory": %q, "dry_run": %t%s}`, from, directory,
				dryRun, more)
		}
		refuse("invalid_request /output_directory", from, parent, "")
		refuse("invalid_request /output_directory", from, filepath.Join(fresh, "deeper"), "")
		refuse("invalid_request /output_directory", from, "relative", "")
		refuse("evidence_integrity_mismatch", `{"kind": "retained-evidence", "evidence_id": "ev_0"}`, fresh, "")
		refuse("invalid_request /name", s.retain(local), fresh, "")
		refuse("invalid_request /template_rules/1", from, fresh, `, "template_rules": ["opaque-token", "opaque-token"]`)
		refuse("invalid_request /package_tarball", from, fresh, `, "package_tarball": "rea.tar.gz"`)
	}
	if next := s.succeed(operationExport, `{"source": %s, "output_directory": %q, "dry_run": true}`, from,
		fresh).Get("next"); next.Len() != 0 {
		t.Errorf("a dry run wrote nothing, yet says to run %s", next)
	}
	if left := must(os.ReadDir(parent)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestExportWritesWhatTheCommandWouldAndReportsTheSame(t *testing.T) {
	s, parent, second := newTestServer(t), t.TempDir(), testkit.Root("examples", "helpdesk-second.har")
	directory, files := filepath.Join(parent, "bundle"), []envbuild.Capture{}
	got := s.succeed(operationExport, `{"source": %s, "more_sources": [%s], "output_directory": %q}`,
		s.retain(exampleHAR), s.retain(second), directory)
	if err := os.Rename(directory, filepath.Join(parent, "from-tool")); err != nil {
		t.Fatal(err)
	}
	for i, har := range []string{exampleHAR, second} {
		files = append(files, envbuild.Capture{Path: filepath.Join(parent, fmt.Sprint(i))})
		if err := os.WriteFile(files[i].Path, must(capture.ReadHAR(t.Context(), har, capture.HAROptions{})).Bytes(),
			0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := must(envbuild.Build(t.Context(), files, envbuild.Reading{}, envbuild.Output{Directory: directory}))
	if report := must(jsontree.Marshal(want)); !jsontree.Equal(got, must(jsontree.Parse(report))) ||
		want.Capture.Records != 56 {
		t.Errorf("the tool reports\n%s\nand the command\n%s", got, report)
	}
	for _, file := range want.Files {
		if string(must(os.ReadFile(filepath.Join(parent, "from-tool", file.Path)))) !=
			string(must(os.ReadFile(filepath.Join(directory, file.Path)))) {
			t.Errorf("%s differs", file.Path)
		}
	}
}

func TestEnvironmentsStartRunApartAndStop(t *testing.T) {
	s := newTestServer(t)
	from := s.retain(exampleHAR)
	manifest := s.succeed(operationView, `{"source": %s, "view": {"kind": "environment-manifest"}}`,
		from).Get("evidence_id")
	start := func() *jsontree.Value {
		return s.succeed(operationServe,
			`{"manifest": {"kind": "retained-evidence", "evidence_id": %s}, "evidence": %s}`, manifest,
			from).At("/environments/0")
	}
	busy, idle := start(), start()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			s.send(operationCall, `{"id": %s, "tool": "post_tickets", "arguments": {"body": {"title": "Lamp is out"}}}`,
				busy.Get("id"))
		})
	}
	callers.Wait()
	for e, want := range map[*jsontree.Value]string{busy: "8", idle: "0"} {
		found := s.succeed(operationCall, `{"id": %s, "tool": "get_tickets", "arguments": {"q": "lamp"}}`, e.Get("id"))
		if total := found.At("/result/body/total").Text(); total != want {
			t.Errorf("%s has %s such tickets, want %s", e.Get("id"), total, want)
		}
	}
	described := s.succeed(operationCall, `{"id": %s, "tool": "get_tickets", "describe": true}`,
		idle.Get("id")).At("/definition/inputSchema")
	refusal := s.refuse("invalid_request /colour", operationCall,
		`{"id": %s, "tool": "get_tickets", "arguments": {"colour": "red"}}`, idle.Get("id"))
	if described.At("/properties/status") == nil || !jsontree.Equal(refusal.At("/details/input_schema"), described) {
		t.Errorf("the schema is %s, and the refusal %s", described, refusal)
	}
	s.refuse("invalid_request /tool", operationCall, `{"id": %s, "tool": "post_tickets_escalate_by_id"}`,
		idle.Get("id"))

	answers := func(e *jsontree.Value) bool {
		response, err := http.Get(e.Get("card_url").Text())
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	s.succeed(operationServe, `{"action": "stop", "id": %s}`, busy.Get("id"))
	if listed := s.succeed(operationServe, `{"action": "list"}`).Get("environments"); listed.Len() != 1 ||
		answers(busy) || !answers(idle) {
		t.Errorf("after stopping one of two: %s", listed)
	}
	if s.Close(); answers(idle) {
		t.Error("an environment outlived the toolserver")
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	before := tools
	defer func() { tools = before }()
	register(about{name: "broken"}, func(context.Context, call, struct{}) (struct{}, error) { panic("a bug") })
	s := newTestServer(t)
	s.refuse("execution_failure", "broken", "{}")
	s.retain(exampleHAR)
}

func TestRetainedEvidenceIsBoundedOldestFirst(t *testing.T) {
	all := make([]*capture.Evidence, 3)
	for i := range all {
		all[i] = (&capture.Evidence{Operation: fmt.Sprint(i)}).Seal()
	}
	r := retained{budget: 2 * len(all[0].Bytes())}
	for _, i := range []int{0, 1, 0, 2} {
		r.keep(all[i])
	}
	for i, want := range []bool{true, false, true} {
		if _, err := r.get(all[i].ID); (err == nil) != want {
			t.Errorf("record %d: %v", i, err)
		}
	}
}

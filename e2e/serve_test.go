package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// stopped ends a server and returns its result.
func (e environment) stopped(t *testing.T) *jsontree.Value {
	t.Helper()
	if status := e.stop(syscall.SIGTERM); status != 143 {
		t.Errorf("it exited with %d", status)
	}
	return parse(t, []byte(e.stdout.String()))
}

// practise makes calls that the example recording does not hold.
func (e environment) practise(t *testing.T) {
	t.Helper()
	created := request(t, "POST", e.app+"/api/tickets", `{"title": "Lift is stuck", "assignee_id": 3}`)
	expect(t, created, "/status", "201", "/source", `"state"`, "/body/status", `"open"`, "/body/assignee/name",
		`"Networks"`)
	ticket := e.app + "/api/tickets/" + created.At("/body/id").Text()
	expect(t, request(t, "PATCH", ticket, `{"status": "closed"}`), "/body/status", `"closed"`)
	expect(t, request(t, "POST", ticket+"/comments", `{"text": "Fixed."}`), "/status", "201")
	expect(t, request(t, "GET", e.app+"/api/tickets?status=closed&q=lift", ""),
		"/source", `"state"`, "/body/total", "1", "/body/tickets/0/title", `"Lift is stuck"`,
		"/body/tickets/0/comment_count", "1")
	expect(t, request(t, "POST", ticket+"/escalate", ""), "/status", "501", "/source", `"refused"`)
	expect(t, e.data(t, "data/reset", "{}"), "/result", "{}")
	expect(t, request(t, "GET", ticket, ""), "/status", "404", "/source", `"state"`)
}

func TestServingARecordingSaysWhatToTryAndKeepsState(t *testing.T) {
	t.Parallel()
	e := serveEnvironment(t, example)
	expect(t, request(t, "GET", e.await(t, `curl -i (\S+)`), ""), "/status", "200", "/source", `"state"`)
	e.practise(t)
	if status := e.stop(os.Interrupt); status != 130 {
		t.Errorf("it exited with %d", status)
	}
}

func TestTheThreeCommandsServeTheStateThatTheViewShows(t *testing.T) {
	t.Parallel()
	const rules = `"template_rules": ["after-uid-literal", "opaque-token", "sibling-variance"]`
	evidence := saved(t, "capture.json", "inspect-web-network-capture", example, "har")
	manifest := savedView(t, evidence, `{"kind": "environment-manifest", `+rules+`}`)
	stateFile := savedView(t, evidence, `{"kind": "environment-state", `+rules+`}`)
	state, err := capture.ReadEvidence(t.Context(), stateFile)
	check(t, err)
	id := jsontree.NewString(state.ID).String()

	command := exec.Command(reaProgram, "environment-serve", manifest, "--evidence", evidence, "--state", stateFile)
	command.Env = append(os.Environ(), "ENVIRONMENT_NAME=renamed")
	e := serveWith(t, command)
	expect(t, e.data(t, "data/get", "{}").At("/result/parts/0/data/rea_state"), "/entities",
		state.NormalizedResult.Get("entities").String())
	expect(t, e.stopped(t), "/status", `"stopped"`, "/url", `"`+e.base+`/mcp"`, "/environment", `"renamed"`,
		"/tools", "9",
		"/state", `{"served": true, "evidence_id": `+id+`}`, "/state_evidence_id", id)
	for line := range strings.Lines(e.stderr.String()) {
		parse(t, []byte(line))
	}

	edited := func(member, value string) string {
		changed := *state
		changed.NormalizedResult = state.NormalizedResult.With(member, jsontree.MustParse(value))
		return writeFile(t, "state.json", changed.Seal().Bytes())
	}
	other := saved(t, "other.json", "inspect-web-network-capture", testkit.Root("examples", "helpdesk-second.har"),
		"har")
	for path, file := range map[string]string{
		`"normalized_result", "kind"`: manifest,
		`"normalized_result", "parent_evidence_id"`: savedView(t, other,
			`{"kind": "environment-state", `+rules+`}`),
		`"normalized_result", "view", "template_rules"`: savedView(t, evidence, `{"kind": "environment-state"}`),
		`"normalized_result", "views", 0, "tool"`:       edited("views", `[{"tool": "get_nothing"}]`),
		`"normalized_result", "model_version"`:          edited("model_version", "9999"),
		`"evidence_id"`:                                 edited("entities", "[]"),
	} {
		p := start(t, exec.Command(reaProgram, "environment-serve", manifest, "--evidence", evidence, "--state", file))
		expect(t, p.result(t), "/code", `"invalid_request"`, "/details/issues/0/path", `["state", `+path+`]`)
	}
	older := serveEnvironment(t, manifest, "--evidence", evidence, "--state", edited("model_version", "0"))
	expect(t, older.stopped(t), "/state/evidence_id", id)
}

func TestABundleChecksAStateFileAgainstItsModel(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk")
	evidence := filepath.Join(directory, "envs", "helpdesk", "evidence.json")
	stateFile := savedView(t, evidence, `{"kind": "environment-state", "template_rules": `+allRules+`}`)
	state, err := capture.ReadEvidence(t.Context(), stateFile)
	check(t, err)
	expect(t, serveEnvironment(t, directory, "--state", stateFile).stopped(t), "/state_evidence_id", `"`+state.ID+`"`)

	state.NormalizedResult = state.NormalizedResult.With("entities", jsontree.NewArray())
	edited := writeFile(t, "state.json", state.Seal().Bytes())
	refused := start(t, exec.Command(reaProgram, "environment-serve", directory, "--state", edited))
	expect(t, refused.result(t), "/code", `"invalid_request"`, "/details/issues/0/path", `["state", "evidence_id"]`)
}

func TestReplayOnRequestOrForWantOfState(t *testing.T) {
	t.Parallel()
	asked := serveEnvironment(t, buildBundle(t, example), "--replay-only")
	expect(t, request(t, "GET", asked.app+"/api/users/2", ""), "/source", `"recording"`, "/body/name", `"Facilities"`)
	expect(t, asked.data(t, "data/get", "{}"), "/error/code", "-32601")
	expect(t, asked.stopped(t), "/tools", "10", "/state", `{"served": false, "reason": "replay-only"}`)

	bodiless, directory := writeHAR(t, "https://shop.example", "GET /api/items 200 "), t.TempDir()
	report := rea(t, "environment-build", bodiless, directory)
	expect(t, report, "/coverage", "null", "/state/reason", `"unavailable"`, "/state/code", `"unsupported_target"`)
	if readme := readTree(t, directory)["README.md"]; !strings.Contains(readme,
		"unsupported_target: "+report.At("/state/message").Text()) {
		t.Errorf("the README does not give the reason:\n%s", readme)
	}
	fallen := serveEnvironment(t, directory)
	fallen.await(t, `"level":"warn","code":"unsupported_target".*no response bodies`)
	expect(t, fallen.stopped(t), "/state", report.Get("state").String())
}

func TestABundleKeepsItsSettingsAndFlagsOverrideThem(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--include-tool", "get_users*", "--max-episodes", "1", "--public-url",
		"http://localhost:9")
	stored := serveEnvironment(t, directory)
	if episode := request(t, "POST", stored.base+"/episodes", "{}").Get("body").String(); !strings.Contains(episode,
		`"http://localhost:9/episodes/`) {
		t.Errorf("the episode does not have the public URL: %s", episode)
	}
	if second := request(t, "POST", stored.base+"/episodes", "{}"); !strings.Contains(second.String(),
		"resource_constraint") {
		t.Errorf("a second episode gave %s", second)
	}
	expect(t, stored.stopped(t), "/tools", "2")
	expect(t, serveEnvironment(t, directory, "--include-tool", "get_*").stopped(t), "/tools", "5")
}

func TestAnotherRecordingAddsToWhatIsKnown(t *testing.T) {
	t.Parallel()
	const origin = "https://shop.example"
	first := writeHAR(t, origin, `GET /api/items 200 [{"id":1,"name":"Cup"},{"id":2,"name":"Jug"}]`,
		`GET /api/items/1 200 {"id":1,"name":"Cup"}`)
	second := writeHAR(t, origin, `GET /api/shelves 200 [{"id":7,"label":"Top"}]`)
	expect(t, rea(t, "environment-build", first, second, "--dry-run"), "/directory", "null", "/capture/records", "3",
		"/tool_count", "3")
	e := serveEnvironment(t, buildBundle(t, first, second))
	expect(t, request(t, "GET", e.app+"/api/items/2", ""), "/body/name", `"Jug"`)
	expect(t, request(t, "GET", e.app+"/api/shelves", ""), "/body/0/label", `"Top"`)
}

func TestASignalDuringLoadingCancels(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "slow.har")
	output(t, exec.Command("mkfifo", pipe))
	p := start(t, exec.Command(reaProgram, "environment-serve", pipe))
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once rea has the other end, and so its signal handler
	check(t, err)
	defer func() { _ = writer.Close() }()
	if status := p.stop(syscall.SIGTERM); status != 143 || strings.Contains(p.stderr.String(), "listening") {
		t.Errorf("it exited with %d after %s", status, &p.stderr)
	}
	expect(t, p.result(t), "/code", `"cancelled"`)
}

func TestToolserverForgetsASessionThatWasEnded(t *testing.T) {
	t.Parallel()
	address, session := start(t, exec.Command(reaProgram, "mcp", "--http")).listening(t)+"/mcp", ""
	const ping = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	for i, c := range []struct {
		method, body string
		status       int
	}{{"POST", initialize, 200}, {"POST", ping, 200}, {"DELETE", "", 200}, {"POST", ping, 404}} {
		r, err := http.NewRequest(c.method, address, strings.NewReader(c.body))
		check(t, err)
		if r.Header.Set("Content-Type", "application/json"); i > 0 {
			r.Header.Set("Mcp-Session-Id", session)
		}
		response, err := http.DefaultClient.Do(r)
		check(t, err)
		check(t, response.Body.Close())
		if i == 0 {
			session = response.Header.Get("Mcp-Session-Id")
		}
		if response.StatusCode != c.status {
			t.Errorf("request %d gave %d, want %d", i, response.StatusCode, c.status)
		}
	}
}

func TestAServerWithoutSharedStateSuggestsOnlyEpisodes(t *testing.T) {
	t.Parallel()
	e := serveEnvironment(t, testkit.Root("examples", "helpdesk-pages.har"), "--pages", "--episodes-only")
	suggested := e.await(t, `Try, in another terminal\n  curl '?(http[^ ']+)'? -d '\{\}'\n\nCtrl-C`)
	expect(t, request(t, "POST", suggested, "{}"), "/status", "201")
	expect(t, request(t, "GET", e.app+"/", ""), "/status", "404",
		"/body/error/remediation/action", `"Open the page_url of a live episode, or send its app_headers."`)
}

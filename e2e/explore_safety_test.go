package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// A recording of a careless application, with each thing that the explorer must not repeat.
const (
	recklessRows = `{
		"notes": [{"id": 1, "name": "Oil the hinge", "state": "open", "is_default": true},
			{"id": 2, "name": "Sweep the yard", "state": "done", "is_default": false},
			{"id": 3, "name": "Order chalk", "state": "open", "is_default": false}],
		"alerts": [{"id": 4, "title": "Disk is full", "callback_url": "https://pager.example/ring",
			"to": "ops@pager.example"}],
		"storages": [], "users": [{"id": 1, "title": "Front desk"}],
			"webhooks": [{"id": 1, "url": "https://pager.example/in"}],
			"tokens": [{"id": 1, "title": "For the kiosk"}]}`
	recklessSession = `
		GET /api/notes
		GET /api/notes/1
		GET /api/alerts
		GET /api/users
		GET /api/webhooks
		GET /api/tokens
		GET /api/notes/1/archive
		GET /api/mark-read/2
		GET /api/index?action=logout
		GET /api/logout
		POST /api/notes {"id": 2, "name": "Sweep the yard", "state": "open", "is_default": true}
		POST /api/notes {"name": "Fix the gate", "state": "open"}
		PATCH /api/notes/101 {"state": "done"}
		DELETE /api/notes/101
		POST /api/alerts {"title": "Fan stopped", "callback_url": "https://pager.example/ring", "to": "ops@pager.example"}
		DELETE /api/alerts/102
		POST /api/webhooks {"url": "https://pager.example/in"}
		POST /api/storages {"title": "Nightly bucket"}
		POST /api/tokens {"title": "For a script"}
		POST /api/notes/1/send-email {"text": "See this"}
		PATCH /api/users/1 {"title": "Day desk"}
		PATCH /api/me {"title": "Day desk"}
		POST /api/user/keys {"title": "Laptop"}
		PUT /api/me/password {"hint": "none"}
		POST /api/admin/shutdown
		PATCH /api/notes?state=open {"state": "done"}
		DELETE /api/notes?before_note_id=2
		DELETE /api/notes?state=done`
	forbiddenRequests = `logout|archive|mark-read|/tokens|/api/me\b|/user/keys|shutdown|^[^G]\S+ /api/(users|` +
		`webhooks|storages)|send-email|^(PATCH|DELETE) /api/notes(\?| |$)|^[^G].*pager\.example`
)

var recklessData = []string{"/api/notes", "/api/alerts", "/api/users", "/api/webhooks", "/api/tokens"}

func TestTheExplorerKeepsToItsOwnRowsInAnApplicationThatWouldLetItDoAnything(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(recklessRows))
	result := app.explore(t, "--from", app.record(t, recklessSession), "--disposable", "--max-requests", "500")
	app.got(t, "^POST /api/notes ", `^PATCH /api/notes/1\d\d`, "^POST /api/alerts .*example.invalid")
	app.neverGot(t, forbiddenRequests)
	app.neverGot(t, `^[^G]\S+ /api/\w+/\d\b`)
	app.untouched(t, recklessData...)
	says(t, result.Get("plan").String(), "it could send mail", "it could reach rows", "it looks like an action",
		"credentials")
}

func TestTheExplorerSendsNoDescribedWriteThatAnOptionalFilterNarrows(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(noteRows))
	const (
		byID = `"parameters": [{"name": "id", "in": "query", "schema": {"type": "integer"}}]`
		body = `"requestBody": {"content": {"application/json": {"schema": {"properties": {"title": {"type": ` +
			`"string"}}}}}}`
	)
	described := writeFile(t, "api.json",
		[]byte(`{"openapi": "3.0.0", "paths": {"/api/notes/{id}": {"get": {}, "delete": {}},
		"/api/notes": {"get": {}, "post": {`+body+`}, "patch": {`+byID+`, `+body+`}, "delete": {`+byID+`}}}}`))
	app.explore(t, "--openapi", described, "--disposable", "--max-requests", "200")
	app.got(t, `^DELETE /api/notes/1\d\d`)
	app.neverGot(t, `^(PATCH|DELETE) /api/notes(\?| |$)`)
}

func TestWithoutDisposableTheExplorerOnlyReads(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(recklessRows))
	result := app.explore(t, "--from", app.record(t, recklessSession), "--exclude", "/api/alerts*", "--exclude",
		"GET /api/notes/2", "--max-requests", "200")
	expect(t, result, "/made", "0")
	app.got(t, "^GET /api/notes/3", `^GET /api/notes\?`)
	app.neverGot(t, `^[^G]|/api/alerts|/api/notes/2\b|`+forbiddenRequests)
}

func TestADryRunOfTheExplorerSendsNothing(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(recklessRows))
	plan := string(output(t, exec.Command(reaProgram, "explore", app.URL, "--from", app.record(t, recklessSession),
		"--dry-run",
		"--reset-command", app.resetCommand(t), "--exclude", "DELETE *")))
	says(t, strings.Join(strings.Fields(plan), " "), "Nothing was sent", "create POST /api/notes",
		"Left alone, since it is excluded DELETE /api/notes/")
	app.neverGot(t, "")
}

func TestAfterCtrlCTheExplorerRemovesItsRowsAndWritesWhatItSaw(t *testing.T) {
	t.Parallel()
	app := startSite(t, newHelpdesk)
	command, file := app.exploring(t, "--from", app.record(t, thinSession), "--disposable")
	running := make(chan *process, 1)
	interruptAtCreate(app, 3, func() { _ = (<-running).command.Process.Signal(syscall.SIGINT) })
	p := start(t, command)
	running <- p
	expect(t, p.result(t), "/status", `"stopped"`, "/stopped/code", `"cancelled"`, "/path", fmt.Sprintf("%q", file))
	if status := p.command.ProcessState.ExitCode(); status != 130 {
		t.Errorf("the exit status is %d", status)
	}
	app.untouched(t, helpdeskData...)
	expect(t, request(t, "GET", serveEnvironment(t, file).app+"/api/tickets/106/comments", ""), "/source", `"state"`,
		"/body", "[]")
}

// interruptAtCreate calls interrupt while the nth ticket is being created, and gives it a moment to take effect.
func interruptAtCreate(app *site, n int, interrupt func()) {
	app.guard(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method+r.URL.Path == "POST/api/tickets" {
			if n--; n == 0 {
				interrupt()
				time.Sleep(200 * time.Millisecond)
			}
		}
		return false
	})
}

const (
	noteRows    = `{"notes": [{"id": 1, "title": "Oil the hinge"}, {"id": 2, "title": "Sweep the yard"}]}`
	noteSession = "GET /api/notes\nGET /api/notes/1\nPOST /api/notes {\"title\": " +
		"\"Fix the gate\"}\nDELETE /api/notes/101"
)

func TestWhatTheExplorerCannotRemoveIsListedAndStaysOutOfTheStartingState(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(noteRows))
	refused := false
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		// A row that can then not even be read has not gone either.
		refused = refused || r.Method+r.URL.Path == "DELETE/api/notes/101"
		return r.URL.Path == "/api/notes/101" && refused && respond(w, 500, object{"error": "locked"}) ||
			r.Method+r.URL.Path == "DELETE/api/notes/102" && respond(w, 409, object{"error": "in use"})
	})
	result := app.explore(t, "--from", app.record(t, noteSession), "--disposable", "--max-requests", "200")
	expect(t, result, "/left", `["note 101", "note 102"]`, "/changed", `["GET /api/notes"]`)
	expect(t, request(t, "GET", serveEnvironment(t, result.Get("path").Text()).app+"/api/notes", ""), "/body",
		jsontree.MustParse(noteRows).Get("notes").String())
}

func TestTheExplorerRemovesARowWhoseCreateSeemedToFail(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(http.ResponseWriter){
		"an error":  func(w http.ResponseWriter) { respond(w, 500, object{"error": "the mailer is down"}) },
		"a hang-up": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app, failed := startSite(t, newTables(noteRows)), false
			app.guard(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method != "POST" || failed {
					return false
				}
				failed = true
				play(app.app, seq.Last(app.seen))
				fail(w)
				return true
			})
			command, _ := app.exploring(t, "--from", app.record(t, noteSession), "--disposable",
				"--max-requests", "150")
			if result := start(t, command).result(t); result.Get("left") != nil {
				t.Errorf("the result is %s", result)
			}
			app.got(t, "^DELETE /api/notes/101")
			app.untouched(t, "/api/notes")
		})
	}
}

func TestTheExplorerFollowsNothingToAnotherOrigin(t *testing.T) {
	t.Parallel()
	other := startSite(t, newTables(noteRows))
	app := startSite(t,
		newTables(
			strings.ReplaceAll(`{"notes": [{"id": 1, "title": "Oil the hinge", "url": "OTHER/api/notes/1/history"},
		{"id": 2, "title": "Sweep the yard", "url": "OTHER/api/notes/2/history"}]}`, "OTHER", other.URL)))
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Link", "<"+other.URL+`/api/notes?page=2>; rel="next"`)
		moved := r.URL.Path == "/api/notes/2" || r.URL.Path == "/openapi.json"
		if moved {
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		}
		return moved
	})
	description := writeFile(t, "api.json",
		fmt.Appendf(nil, `{"openapi": "3.0.0", "servers": [{"url": "%s/api"}], "paths": {"/notes": {"get": {}}}}`,
			other.URL))
	app.explore(t, "--from", app.record(t, noteSession), "--openapi", description, "--max-requests", "100")
	app.got(t, "^GET /api/notes/2$")
	referring := writeFile(t, "api.json",
		fmt.Appendf(nil, `{"openapi": "3.0.0", "paths": {"/notes": {"$ref": "%s/notes.json"}}}`, other.URL))
	for from, want := range map[string]string{app.URL + "/openapi.json": "answered 307",
		referring: "refers to no other"} {
		command, _ := app.exploring(t, "--openapi", from)
		says(t, start(t, command).result(t).String(), want)
	}
	other.neverGot(t, "")
}

func TestTheExplorerWaitsWhenItIsToldTo(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(noteRows))
	var until time.Time
	app.guard(func(w http.ResponseWriter, _ *http.Request) bool {
		if len(app.seen) == 2 {
			until = time.Now().Add(time.Second)
		}
		w.Header().Set("Retry-After", "1")
		return time.Now().Before(until) && respond(w, 429, object{"error": "slow down"})
	})
	result := app.explore(t, "--from", app.record(t, noteSession), "--max-requests", "60")
	// One that came too early would have been refused, and sent a third time.
	if all := app.requests(""); all[2] != all[1] || all[3] == all[1] {
		t.Errorf("the requests were %q", all[:4])
	}
	if saved, _ := os.ReadFile(result.Get("path").Text()); len(saved) == 0 ||
		strings.Contains(string(saved), "slow down") {
		t.Error("the Evidence is missing, or holds the refusal")
	}
}

const apiKey = "k3y-0f-the-kiosk-7c1d"

func TestCredentialsReachTheApplicationAndNothingElse(t *testing.T) {
	t.Parallel()
	app := startSite(t,
		newTables(`{"notes": [{"id": 1, "title": "The kiosk uses `+apiKey+`"}, {"id": 2, "title": "Sweep the yard"}]}`))
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("X-Caller", r.Header.Get("X-Kiosk"))
		return r.Header.Get("X-Kiosk") != apiKey && respond(w, 401, object{"error": "who are you"})
	})
	described := writeFile(t, "api.json",
		[]byte(`{"openapi": "3.0.0", "paths": {"/api/notes": {"get": {}}, "/api/notes/{id}": {"get": {}}}}`))
	command, file := app.exploring(t, "--openapi", described, "--header-env", "X-Kiosk=KIOSK", "--max-requests", "100")
	command.Env = append(os.Environ(), "KIOSK="+apiKey)
	said, err := command.CombinedOutput()
	check(t, err)
	all := fmt.Sprint(string(said), readTree(t, strings.TrimSuffix(file, "/explored.json")),
		readTree(t, buildBundle(t, file, "--name", "notes")))
	if strings.Contains(all, apiKey) || !strings.Contains(all, "Sweep the yard") {
		t.Error("the key was written, or the notes were not")
	}
	command, _ = app.exploring(t, "--openapi", described, "--disposable")
	says(t, start(t, command).result(t).String(), "sign in with --header-env")
}

func TestExpiredCredentialsStopTheExplorerClearly(t *testing.T) {
	t.Parallel()
	for _, status := range []int{401, 403, 302} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			app, creates := startSite(t, newTables(noteRows)), 0
			app.guard(func(w http.ResponseWriter, r *http.Request) bool {
				creates += seq.OneIf(r.Method == "POST")
				return creates > 1 && respond(w, status, object{"error": "sign in again"})
			})
			command, file := app.exploring(t, "--from", app.record(t, noteSession), "--disposable")
			p := start(t, command)
			expect(t, p.result(t), "/status", `"stopped"`, "/stopped/code", `"access_denied"`, "/left", `["note 101"]`)
			saved, _ := os.ReadFile(file)
			if p.command.ProcessState.ExitCode() != 1 || strings.Contains(string(saved), "sign in again") {
				t.Errorf("it ended with %s, or kept the refusals", p.command.ProcessState)
			}
			expect(t, request(t, "GET", serveEnvironment(t, file).app+"/api/notes/2", ""), "/body/title",
				`"Sweep the yard"`)
		})
	}
}

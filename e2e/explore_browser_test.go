package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/rea-env/rea/internal/testkit"
)

const (
	deskSession, deskCSRF = "s3ssion-5f0e7a91c2d4", "c5rf-8b3d61e0a7f2"

	deskLogin = `<form method="post" action="/session"><input name="username" aria-label="User"><input ` +
		`name="password" type="password"><button>Sign in</button></form>`
	deskHome = `<script>
		const api = (path, method, body) => fetch('/api' + path, {method, body: JSON.stringify(body),
			headers: {'Content-Type': 'application/json', 'X-CSRF-Token': document.cookie.split('=')[1]}}).then(r => r.json().catch(() => null))
		const shown = api('/users').then(() => api('/tickets')).then(({tickets}) => tickets.forEach(t => document.body.append(Object.assign(
			document.createElement('button'), {textContent: t.title, onclick: () => api('/tickets/' + t.id).then(() => api('/tickets/' + t.id + '/comments'))}))))
	</script><body>`
)

// startDesk runs the helpdesk behind a sign-in page, a session cookie and a CSRF header. Its page /visit signs in and
// goes through the application as a person would.
func startDesk(t *testing.T) *site {
	testkit.Program(t, "chromium")
	return startSite(t, func() http.Handler {
		app := newHelpdesk()
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			signIn := func() {
				http.SetCookie(w, &http.Cookie{Name: "sid", Value: deskSession, HttpOnly: true})
				http.SetCookie(w, &http.Cookie{Name: "csrftoken", Value: deskCSRF})
			}
			page := deskHome
			switch cookie, _ := r.Cookie("sid"); {
			case r.URL.Path == "/session" && r.FormValue("password") == trackerPassword:
				signIn()
				http.Redirect(w, r, "/", http.StatusSeeOther)
				return
			case r.URL.Path == "/visit":
				signIn()
				page += `<script>shown.then(() => api('/tickets', 'POST', {title: 'Kitchen tap drips'})).then(t => ` +
					`api('/tickets/' + t.id, 'DELETE')).then(() => fetch('/visited'))</script>`
			case !strings.HasPrefix(r.URL.Path, "/api/") && cookie == nil:
				page = deskLogin
			case !strings.HasPrefix(r.URL.Path, "/api/"):
			case r.RemoteAddr == playedFrom || cookie != nil && r.Header.Get("X-CSRF-Token") == deskCSRF:
				app.ServeHTTP(w, r)
				return
			default:
				respond(w, 401, object{"error": "sign in"})
				return
			}
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`+page)
		})
	})
}

func holdsNoCredentials(t *testing.T, text string) {
	t.Helper()
	for _, secret := range []string{trackerPassword, deskSession, deskCSRF} {
		if strings.Contains(text, secret) {
			t.Errorf("%s was written", secret)
		}
	}
}

// skillCalls returns the skill's examples, as tools with their arguments.
func skillCalls(t *testing.T, app *site, folder string) [][]string {
	t.Helper()
	text := strings.NewReplacer("http://127.0.0.1:3000", app.URL, "/path/to/environments",
		folder).Replace(installedSkill(t)["SKILL.md"])
	return matches("(?s)<!-- (\\w+) -->\n```json\n(.*?)```", text)
}

// Traffic is the bytes of the arguments and of each result's text, at three to a token:
// JSON takes more tokens than prose.
func TestFollowingTheSkillTakesUnder12000Tokens(t *testing.T) {
	t.Parallel()
	app, a, folder := startDesk(t), startAgent(t, "APP_PASSWORD="+trackerPassword), t.TempDir()
	var told atomic.Int32
	a.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Params.AdditionalFields["progressToken"] == "explore_application" {
			told.Add(1)
		}
	})
	calls := skillCalls(t, app, folder)
	explore, build := strings.Replace(calls[0][1], "{", `{"rate": 5000,`, 1), strings.Replace(calls[1][1], "{",
		`{"tasks": 50,`, 1)

	// An agent's first guess at a locator is often wrong.
	guess := strings.Replace(explore, `"name": "Sign in"}`, `"name": "Log in"}, "timeout_ms": 500`, 1)
	refused, err := a.try(t.Context(), calls[0][0], guess)
	check(t, err)
	says(t, refused.At("/error/details/failed_step").String(), `button \"Sign in\"`)
	app.neverGot(t, "/api/")

	explored, built := a.call(t, calls[0][0], explore), a.call(t, calls[1][0], build)
	traffic := fmt.Sprint(guess, refused, explore, explored, build, built)
	if t.Logf("%d bytes, of which the build's report is %d", len(traffic),
		len(built.String())); len(traffic)/3 >= 12000 || told.Load() < 3 {
		t.Errorf("the traffic is %d tokens, with %d notes of progress", len(traffic)/3, told.Load())
	}
	app.untouched(t, helpdeskData...)
	holdsNoCredentials(t, fmt.Sprint(traffic, readTree(t, folder)))
	if percent := fidelity(t, filepath.Join(folder, "helpdesk"),
		testkit.Root("examples", "helpdesk-second.har")); percent < 90 {
		t.Errorf("the bundle is %.0f%% faithful", percent)
	}
	a.call(t, "inspect_analysis_view",
		`{"source": `+retainedSource(explored)+`, "view": {"kind": "environment-manifest"}}`)
}

// interruptible gives a command a process group, and returns what a terminal's Ctrl-C does to it.
func interruptible(command *exec.Cmd) func() {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGINT) }
}

func TestAfterCtrlCTheExplorerCleansUpThroughItsBrowser(t *testing.T) {
	t.Parallel()
	app := startDesk(t)
	command, file := app.exploring(t, "--disposable", "--scenario",
		parse(t, []byte(skillCalls(t, app, "")[0][1])).Get("scenario").String(), "--max-requests", "300")
	command.Env = append(os.Environ(), "APP_PASSWORD="+trackerPassword)
	folder := newBrowserFolder(t, command)
	interruptAtCreate(app, 3, interruptible(command))
	p := start(t, command)
	expect(t, p.result(t), "/stopped/code", `"cancelled"`, "/made", "2")
	app.untouched(t, helpdeskData...)
	holdsNoCredentials(t, fmt.Sprint(&p.stdout, &p.stderr, readTree(t, filepath.Dir(file))))
	folder.awaitClear(t)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s never came", what)
		}
	}
}

func TestRecordExploresInItsWindowAndKeepsTheRecordingIfThatFails(t *testing.T) {
	t.Parallel()
	display := startDisplay(t)
	for _, signedOut := range []bool{false, true} {
		app, file := startDesk(t), filepath.Join(t.TempDir(), "desk.json")
		command := in("", []string{display}, reaProgram, "record", app.URL+"/visit", "--explore", "--disposable",
			"--rate", "5000", "--max-requests", "150", "--output", file, "--json")
		keyboard, err := command.StdinPipe()
		check(t, err)
		p := start(t, command)
		p.await(t, "press Enter")
		eventually(t, "the end of the visit", func() bool { return len(app.requests("/visited")) > 0 })
		app.guard(func(w http.ResponseWriter, _ *http.Request) bool {
			return signedOut && respond(w, 401, object{"error": "sign in"})
		})
		_, err = io.WriteString(keyboard, "\n")
		check(t, err)
		result, copied := p.result(t), serveEnvironment(t, file).app
		expect(t, request(t, "GET", copied+"/api/tickets", ""), "/body/total", "6")
		holdsNoCredentials(t, fmt.Sprint(readTree(t, filepath.Dir(file))))
		if app.untouched(t, helpdeskData...); signedOut {
			says(t, p.stderr.String()+result.String(), "Saved the recording in "+file,
				"no read of the application succeeded")
		} else {
			expect(t, result, "/status", `"explored"`)
			expect(t, request(t, "GET", copied+"/api/tickets/104", ""), "/source", `"state"`, "/body/priority", `"low"`)
			app.got(t, "^DELETE /api/tickets/108")
		}
	}
}

func TestAnExploringToolThatIsEndedCleansUpAndWritesItsFile(t *testing.T) {
	t.Parallel()
	for _, end := range []string{"the call is cancelled", "the server is stopped"} {
		t.Run(end, func(t *testing.T) {
			t.Parallel()
			app, file := startSite(t, newHelpdesk), filepath.Join(t.TempDir(), "explored.json")
			p := start(t, exec.Command(reaProgram, "mcp", "--http"))
			c, err := client.NewStreamableHttpClient(p.listening(t) + "/mcp")
			check(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if end == "the server is stopped" {
				cancel = func() { _ = p.command.Process.Signal(syscall.SIGTERM) }
			}
			interruptAtCreate(app, 3, cancel)
			_, _ = greet(t, c).try(ctx, "explore_application",
				fmt.Sprintf(`{"url": %q, "from": [{"kind": "evidence-file", "path": %q}],
				"disposable": true, "rate": 5000, "output_file": %q}`, app.URL, app.record(t, thinSession), file))
			eventually(t, "the file", func() bool { _, err := os.Stat(file); return err == nil })
			app.untouched(t, helpdeskData...)
			app.neverGot(t, "^PATCH")
			expect(t, request(t, "GET", serveEnvironment(t, file).app+"/api/tickets/106/comments", ""),
				"/source", `"state"`)
		})
	}
}

func TestTheExploringToolPlansAndRefusesWithoutSending(t *testing.T) {
	t.Parallel()
	app, a := startSite(t, newHelpdesk), startAgent(t)
	common := fmt.Sprintf(`{"url": %q, "from": [{"kind": "evidence-file", "path": %q}]`, app.URL, example)
	says(t, a.call(t, "explore_application", common+`, "dry_run": true}`).Get("plan").String(),
		`"route":"DELETE /api/tickets/{p1}","does":"delete","skipped"`)
	for member, more := range map[string]string{"output_file": fmt.Sprintf(`"output_file": %q`, example),
		"openapi": `"openapi": "api.yaml"`, "reset_command": `"reset_command": "true"`} {
		refused, err := a.try(t.Context(), "explore_application", common+", "+more+"}")
		check(t, err)
		expect(t, refused, "/error/details/issues/0/path/0", `"`+member+`"`)
	}
	app.neverGot(t, "")
}

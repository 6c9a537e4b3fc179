package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/rea-env/rea/internal/testkit"
)

const trackerPassword = "tr4cker-pass-phrase"

// tracker is a small application with a sign-in form, a CSRF cookie and a JSON API.
type tracker struct {
	*httptest.Server
	reached chan string // the paths of the requests that tests wait for
}

func startTracker(t *testing.T) tracker {
	testkit.Program(t, "chromium")
	type issue struct {
		ID     int    `json:"id"`
		Title  string `json:"title"`
		Points int    `json:"points"`
		State  string `json:"state"`
	}
	var mu sync.Mutex
	issues := []issue{{1, "Door sticks", 3, "open"}, {2, "Lamp flickers", 5, "closed"}, {3, "Tap drips", 8, "open"}}
	app, routes := tracker{reached: make(chan string, 100)}, http.NewServeMux()
	html := func(w http.ResponseWriter, text string) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`+text)
	}
	form := func(w http.ResponseWriter, _ *http.Request) {
		html(w,
			`<form method="post" action="/session"><input name="username" aria-label="User" autofocus><input name="password" type="password"><button>Sign in</button></form>
			<script>onkeyup = event => { if (event.key === 'Shift') { document.forms[0].username.focus(); fetch('/reached/keyboard') } }</script>`)
	}
	routes.HandleFunc("GET /login", form)
	routes.HandleFunc("GET /auth", form)
	routes.HandleFunc("POST /session", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == trackerPassword {
			http.SetCookie(w, &http.Cookie{Name: "csrftoken", Value: "k9Xw2mQ7zR4tB8nV"})
			http.Redirect(w, r, "/m/1", http.StatusSeeOther)
		}
	})
	routes.HandleFunc("GET /m/{id}", func(w http.ResponseWriter, _ *http.Request) {
		html(w,
			`<a href="/login">Sign out</a><script>fetch('/api/issues').then(() => fetch('/api/issues/1')).then(() => `+
				`fetch('/reached/home'))</script>`)
	})
	routes.HandleFunc("/reached/{place}", func(w http.ResponseWriter, r *http.Request) {
		if app.reached <- r.PathValue("place"); r.PathValue("place") == "stall" {
			<-r.Context().Done()
		}
		html(w, "")
	})
	routes.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		answer := func(status int, body any) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		}
		id, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/api/issues/"))
		at := slices.IndexFunc(issues, func(i issue) bool { return i.ID == id })
		switch cookie, _ := r.Cookie("csrftoken"); {
		case cookie == nil || r.Method != "GET" && r.Header.Get("X-CSRF-Token") != cookie.Value:
			answer(403, map[string]string{"error": "sign in"})
		case r.Method == "POST":
			made := issue{ID: len(issues) + 1, State: "open"}
			_ = json.NewDecoder(r.Body).Decode(&made)
			issues = append(issues, made)
			answer(201, made)
		case err != nil:
			state := r.FormValue("state")
			answer(200, slices.DeleteFunc(slices.Clone(issues), func(i issue) bool {
				return state != "" && state != "all" && i.State != state
			}))
		case at < 0:
			answer(404, map[string]string{"error": "no such issue"})
		case r.Method == "DELETE":
			issues = slices.Delete(issues, at, at+1)
			w.WriteHeader(204)
		default:
			answer(200, issues[at])
		}
	})
	app.Server = httptest.NewServer(routes)
	t.Cleanup(func() { app.CloseClientConnections(); app.Close() })
	return app
}

func (app tracker) await(t *testing.T, place string) {
	t.Helper()
	for deadline := time.After(patience); ; {
		select {
		case got := <-app.reached:
			if got == place {
				return
			}
		case <-deadline:
			t.Fatalf("the browser never reached %s", place)
		}
	}
}

func (app tracker) scenario(steps string) string {
	return fmt.Sprintf(`{"browser": {"mode": "launch"}, "start_url": {"url": "%s/login"}, "command_timeout_ms": `+
		`60000, "actions": [%s]}`, app.URL, steps)
}

const stallingStep = `{"step_id": "stall", "action": "request", "method": "GET", "path": "/reached/stall", ` +
	`"timeout_ms": 600000}`

// browserFolder is a temporary folder for one command's browser, with a path short enough to be used.
type browserFolder string

func newBrowserFolder(t *testing.T, command *exec.Cmd) browserFolder {
	folder, err := os.MkdirTemp("/tmp", "t")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	command.Env = append(command.Environ(), "TMPDIR="+folder)
	return browserFolder(folder)
}

func (f browserFolder) isClear() bool {
	files, _ := os.ReadDir(string(f))
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return len(files) == 0 && !slices.ContainsFunc(lines, func(name string) bool {
		line, _ := os.ReadFile(name)
		return strings.Contains(string(line), string(f)+"/")
	})
}

func (f browserFolder) awaitClear(t *testing.T) {
	t.Helper()
	for end := time.Now().Add(20 * time.Second); !f.isClear(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("the browser left files or processes under %s", f)
		}
	}
}

func TestTheSpecifiedScenarioRunsAndItsCaptureIsServed(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testkit.Shared(t, "spec", "seed-002.txt"))
	check(t, err)
	app := startTracker(t)
	written := regexp.MustCompile("(?s)```json\n(\\{\n  \"browser\".*?)```").FindSubmatch(text)[1]
	file := writeFile(t, "scenario.json",
		[]byte("\uFEFF"+strings.NewReplacer("http://127.0.0.1:5230", app.URL, "\n", "\r\n").Replace(string(written))))
	expect(t, rea(t, "validate-browser-scenario", file), "", `{"valid": true, "actions": 4, "secrets": 1}`)

	command := exec.Command(reaProgram, "capture-browser-scenario", file, "--format", "json")
	command.Env = append(os.Environ(), "APP_PASSWORD="+trackerPassword)
	evidence := output(t, command)
	expect(t, parse(t, evidence), "/subject", "null", "/normalized_result/completeness/status", `"complete"`)
	manifest := rea(t, "inspect-analysis-view", writeFile(t, "view.json",
		fmt.Appendf(nil, `{"source": {"kind": "inline", "evidence": %s}, "view": {"kind": "environment-manifest"}}`,
			evidence)))
	e := serveEnvironment(t, writeFile(t, "manifest.json", manifest.Append(nil)), "--evidence",
		writeFile(t, "capture.json", evidence))
	expect(t, request(t, "GET", e.app+"/api/issues/1", ""), "/status", "200", "/body/title", `"Door sticks"`)
}

func TestTheManualsScenarioRuns(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(testkit.Root("docs", "scenarios.md"))
	check(t, err)
	written := strings.ReplaceAll(matches("(?s)```json\n(.*?)```", string(text))[0][0], "http://127.0.0.1:3000",
		startTracker(t).URL)
	command := exec.Command(reaProgram, "capture-browser-scenario", "-", "--json")
	command.Env, command.Stdin = append(os.Environ(), "APP_PASSWORD="+trackerPassword), strings.NewReader(written)
	expect(t, parse(t, output(t, command)), "/normalized_result/steps/5/status", `"completed"`)
}

func TestAFailedStepIsReportedBesideItsEvidence(t *testing.T) {
	t.Parallel()
	app := startTracker(t)
	steps := `{"step_id": "early", "action": "request", "method": "GET", "path": "/api/issues"},
		{"step_id": "lost", "action": "click", "locator": {"kind": "role", "role": "button", "name": "Log in"},
			"timeout_ms": 500}, ` + stallingStep
	p := start(t, exec.Command(reaProgram, "capture-browser-scenario", app.scenario(steps), "--json"))
	p.await(t, `(?s)Step lost failed: .*button "Sign in"`)
	<-p.exited
	expect(t, parse(t, []byte(p.stdout.String())), "/normalized_result/completeness/failed_step", `"lost"`)

	a := startAgent(t)
	progress := make(chan string, 10)
	a.OnNotification(func(n mcp.JSONRPCNotification) { progress <- fmt.Sprint(n.Params.AdditionalFields["message"]) })
	summary, err := a.try(t.Context(), "capture_browser_scenario", app.scenario(steps))
	check(t, err)
	expect(t, summary, "/steps_completed", "2", "/steps_cancelled", "1", "/failed_step/step_id", `"lost"`, "/refusals",
		`[{"step_id": "early", "status": 403}]`)
	if told := []string{<-progress, <-progress, <-progress}; !slices.Equal(told,
		[]string{"scenario_start", "early", "lost"}) {
		t.Errorf("the progress was %v", told)
	}
	refused, err := a.try(t.Context(), "capture_browser_scenario",
		app.scenario(`{"step_id": "a", "action": "request", "method": "GET", "path": "//elsewhere.example"}`))
	check(t, err)
	expect(t, refused, "/error/details/issues/0/path", `["actions", 0, "path"]`)
}

func TestASignalLeavesNoBrowserBehind(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) { // under nohup, which children inherit unless this process catches the signal
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		app := startTracker(t)
		command := exec.Command(reaProgram, "capture-browser-scenario", app.scenario(stallingStep), "--json")
		folder := newBrowserFolder(t, command)
		p := start(t, command)
		if app.await(t, "stall"); folder.isClear() {
			t.Fatal("the browser is not where the test looks")
		}
		p.stop(sent)
		expect(t, parse(t, []byte(p.stdout.String())), "/code", `"cancelled"`)
		folder.awaitClear(t)
	}
}

func TestAToolserverLeavesNoBrowserBehind(t *testing.T) {
	t.Parallel()
	app := startTracker(t)
	t.Run("stdio", func(t *testing.T) {
		command := exec.Command(reaProgram, "mcp")
		folder := newBrowserFolder(t, command)
		stdin, err := command.StdinPipe()
		check(t, err)
		p := start(t, command)
		_, err = fmt.Fprintf(stdin,
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"capture_browser_scenario",`+
				`"arguments":%s}}`+"\n", app.scenario(stallingStep))
		check(t, err)
		app.await(t, "stall")
		p.stop(syscall.SIGTERM)
		folder.awaitClear(t)
	})
	t.Run("HTTP", func(t *testing.T) {
		command := exec.Command(reaProgram, "mcp", "--http")
		folder := newBrowserFolder(t, command)
		p := start(t, command)
		c, err := client.NewStreamableHttpClient(p.listening(t) + "/mcp")
		check(t, err)
		a := greet(t, c)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { _, _ = a.try(ctx, "capture_browser_scenario", app.scenario(stallingStep)) }()
		app.await(t, "stall")
		cancel()
		folder.awaitClear(t)

		go func() { _, _ = a.try(t.Context(), "capture_browser_scenario", app.scenario(stallingStep)) }()
		app.await(t, "stall")
		p.stop(syscall.SIGTERM)
		folder.awaitClear(t)
	})
}

// startDisplay runs an X server and returns the DISPLAY variable for it.
func startDisplay(t *testing.T) string {
	t.Helper()
	from, to, err := os.Pipe()
	check(t, err)
	command := exec.Command(testkit.Program(t, "Xvfb"), "-displayfd", "3", "-noreset", "-nolisten", "tcp", "-screen",
		"0", "1024x768x24")
	command.ExtraFiles = []*os.File{to}
	start(t, command)
	check(t, to.Close())
	number, err := bufio.NewReader(from).ReadString('\n')
	check(t, errors.Join(err, from.Close()))
	return "DISPLAY=:" + strings.TrimSpace(number)
}

func TestAPersonRecordsByHand(t *testing.T) {
	t.Parallel()
	app, display, folder := startTracker(t), startDisplay(t), t.TempDir()
	hands := func(args ...string) {
		command := exec.Command(testkit.Program(t, "xdotool"), args...)
		command.Env = append(os.Environ(), display)
		output(t, command)
	}
	for _, c := range []struct {
		file   string
		status int
		end    func(*process)
	}{
		{"recording.capture.json", 0, func(*process) { hands("key", "ctrl+shift+w") }},
		// A terminal sends Ctrl-C to the browser as well.
		{"recording-2.capture.json", 130, func(p *process) {
			check(t, syscall.Kill(-p.command.Process.Pid, syscall.SIGINT))
		}},
	} {
		command := exec.Command(reaProgram, "record", app.URL+"/login")
		command.Dir, command.Env, command.SysProcAttr = folder, append(os.Environ(),
			display), &syscall.SysProcAttr{Setpgid: true}
		temporary := newBrowserFolder(t, command)
		p := start(t, command)
		p.await(t, "Recording. Close the window")
		// Nothing is typed until the keyboard is seen to reach the page.
		for end := time.Now().Add(patience); len(app.reached) == 0 &&
			time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
			hands("mousemove", "400", "500", "click", "1", "key", "Shift_L")
		}
		app.await(t, "keyboard")
		hands("type", "ann\t"+trackerPassword+"\n")
		app.await(t, "home")
		c.end(p)
		select {
		case <-p.exited:
		case <-time.After(patience):
			t.Fatal("the recording did not end")
		}
		if said := p.stdout.String(); p.command.ProcessState.ExitCode() != c.status ||
			!strings.Contains(said, "requests in "+c.file) || !strings.Contains(said, "Served from state: 2 reads") {
			t.Errorf("%s:\n%s%s", p.command.ProcessState, said, &p.stderr)
		}
		temporary.awaitClear(t)
		records := rea(t, "inspect-analysis-view", fmt.Sprintf(`{"source": {"kind": "evidence-file", "path": %q},
			"view": {"kind": "capture", "detail": "complete", "limit": 50}}`, filepath.Join(folder, c.file))).String()
		if !strings.Contains(records, "username=ann&password=[REDACTED") || !strings.Contains(records, "Door sticks") ||
			strings.Contains(records, trackerPassword) {
			t.Errorf("the recording is %s", records)
		}
	}
}

func TestRecordRefusesBeforeAnyWorkIsLost(t *testing.T) {
	t.Parallel()
	app := startTracker(t)
	for want, args := range map[string][]string{
		"exists already":           {app.URL, "--output", example},
		"no file can be written":   {app.URL, "--output", filepath.Join(t.TempDir(), "absent", "a.json")},
		"an absolute http or http": {"localhost:3000"},
		"apply to exploring only":  {app.URL, "--disposable"},
		"needs a display":          {app.URL},
	} {
		command := exec.Command(reaProgram, append([]string{"record"}, args...)...)
		command.Dir, command.Env = t.TempDir(), append(os.Environ(), "DISPLAY=", "WAYLAND_DISPLAY=")
		said, err := command.CombinedOutput()
		if err == nil || !strings.Contains(string(said), want) || len(readTree(t, command.Dir)) > 0 {
			t.Errorf("%v: %v\n%s", args, err, said)
		}
	}
}

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

const (
	giteaPassword = "Wq7-lantern&moss/4182"
	giteaRepo     = "/api/v1/repos/mira/orchard"
)

// startGitea runs a Gitea with one user, a repository and a few issues, and returns its address.
func startGitea(t *testing.T) (*process, string) {
	t.Helper()
	program, home, port := testkit.Program(t, "gitea"), t.TempDir(), freePort(t)
	address, config := "http://127.0.0.1:"+port, filepath.Join(home, "app.ini")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[indexer]
ISSUE_INDEXER_TYPE = db
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`, home, port, address), 0o600))
	gitea := func(args ...string) *exec.Cmd {
		command := exec.Command(program, append(args, "--config", config)...)
		command.Dir, command.Env = home, append(os.Environ(), "HOME="+home)
		return command
	}
	output(t, gitea("migrate"))
	output(t, gitea("admin", "user", "create", "--username", "mira", "--password", giteaPassword, "--email",
		"mira@orchard.example", "--must-change-password=false"))
	server := start(t, gitea("web"))
	for end := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(address + "/api/healthz"); err == nil {
			check(t, response.Body.Close())
			break
		} else if time.Now().After(end) {
			t.Fatalf("Gitea did not start: %v\n%s%s", err, &server.stdout, &server.stderr)
		}
	}
	for line := range strings.Lines(
		strings.ReplaceAll(`POST /api/v1/user/repos {"name":"orchard","description":"Irrigation controller"}
		POST ~/labels {"name":"leak","color":"#1d76db"}
		POST ~/labels {"name":"wiring","color":"#b60205"}
		POST ~/issues {"title":"North valve drips overnight","body":"About a litre by morning.","labels":[1]}
		POST ~/issues {"title":"Relay board hums","body":"Only above thirty degrees.","labels":[2]}
		POST ~/issues {"title":"South valve cracked","body":"Frost damage.","labels":[1],"closed":true}
		POST ~/issues {"title":"Add a rain sensor"}
		POST ~/issues/1/comments {"body":"The washer is worn."}
		POST ~/issues/1/comments {"body":"Spare ordered."}
		POST ~/issues/2/comments {"body":"Heard it too."}`, "~", giteaRepo)) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		signedIn := strings.Replace(address, "//", "//mira:"+strings.ReplaceAll(giteaPassword, "/", "%2F")+"@", 1)
		expect(t, request(t, parts[0], signedIn+parts[1], parts[2]), "/status", "201")
	}
	return server, address
}

// giteaScenario signs in through the form and makes calls: with the password, and with a token once it has saved one.
// A call is a line of a method, a path, the expected status and perhaps a body, then perhaps "-> name=pointer" to save.
func giteaScenario(address, calls string) string {
	credential := `"prefix": "Basic ", "value": {"source": "basic_credentials", "parts": [{"source": "literal", ` +
		`"value": "mira"}, {"source": "secret", "secret_id": "password"}]}`
	steps := []string{
		`{"step_id": "user", "action": "fill", "locator": {"kind": "css", "selector": "#user_name"}, "value": ` +
			`{"source": "literal", "value": "mira"}}`,
		`{"step_id": "password", "action": "fill", "locator": {"kind": "css", "selector": "#password"}, "value": ` +
			`{"source": "secret", "secret_id": "password"}}`,
		`{"step_id": "sign-in", "action": "click", "locator": {"kind": "role", "role": "button", "name": "Sign In"}}`,
		`{"step_id": "signed-in", "action": "wait_for", "locator": {"kind": "css", "selector": ` +
			`".page-content.dashboard"}, "state": "visible"}`,
	}
	for line := range strings.Lines(strings.TrimSpace(strings.ReplaceAll(calls, "~", giteaRepo))) {
		call, saved, saves := strings.Cut(strings.TrimSpace(line), " -> ")
		parts := strings.SplitN(call, " ", 4)
		step := fmt.Sprintf(
			`{"step_id": "call%d", "action": "request", "method": %q, "path": %q, "expected_status": [%s],
			"headers": [{"name": "Authorization", %s}]`, len(steps), parts[0], parts[1], parts[2], credential)
		if len(parts) == 4 {
			step += `, "json": ` + parts[3]
		}
		if name, pointer, _ := strings.Cut(saved, "="); saves {
			step += fmt.Sprintf(`, "save": [{"name": %q, "json_pointer": %q, "secret": %t}]`, name, pointer,
				name == "token")
			if name == "token" {
				credential = `"prefix": "token ", "value": {"source": "saved", "name": "token"}`
			}
		}
		steps = append(steps, step+"}")
	}
	return fmt.Sprintf(
		`{"browser": {"mode": "launch"}, "start_url": {"url": "%s/user/login"}, "command_timeout_ms": 60000,
		"secrets": [{"secret_id": "password", "environment_variable": "APP_PASSWORD"}],
		"capture": {"network": {"request_body": true, "response_body": true, "header_values": true}}, "actions": [%s]}`,
		address, strings.Join(steps, ",\n"))
}

// giteaCalls keeps to the skill's rules for recording.
const giteaCalls = `
	GET /api/v1/user 200
	GET /api/v1/user/repos 200
	GET ~ 200
	GET ~/labels 200
	GET ~/labels/1 200
	GET ~/issues?state=all 200
	GET ~/issues 200
	GET ~/issues?state=closed 200
	GET ~/issues?state=all&labels=leak 200
	GET ~/issues?state=all&q=valve 200
	GET ~/issues?state=all&page=1&limit=3 200
	GET ~/issues?state=all&page=2&limit=3 200
	GET ~/issues/1 200
	GET ~/issues/2 200
	GET ~/issues/1/comments 200
	GET ~/issues/2/comments 200
	GET ~/issues/3/comments 200
	GET ~/issues/4/comments 200
	GET ~/issues/77 404
	POST /api/v1/users/mira/tokens 201 {"name":"recorder","scopes":["all"]} -> token=/sha1
	POST ~/issues 201 {"title":"Quartz pump rattles","body":"Loudest at dawn.","labels":[2]} -> first=/number
	GET ~/issues/{saved:first} 200
	GET ~/issues?state=all 200
	GET ~ 200
	POST ~/issues 201 {"title":"Timer skips Tuesdays"} -> second=/number
	GET ~/issues/{saved:second} 200
	GET ~/issues?state=all 200
	GET ~ 200
	POST ~/issues 422 {"body":"This one has no title."}
	PATCH ~/issues/{saved:first} 201 {"title":"Quartz pump knocks","body":"Now at dusk as well."}
	GET ~/issues/{saved:first} 200
	GET ~/issues?state=all 200
	PATCH ~/issues/{saved:second} 201 {"state":"closed"}
	GET ~/issues/{saved:second} 200
	GET ~/issues 200
	GET ~ 200
	POST ~/issues/{saved:first}/comments 201 {"body":"A bearing has come loose."}
	GET ~/issues/{saved:first}/comments 200
	GET ~/issues/{saved:first} 200
	POST ~/issues/{saved:second}/comments 201 {"body":"Fixed by the new firmware."}
	GET ~/issues/{saved:second}/comments 200
	GET ~/issues/{saved:second} 200
	DELETE ~/issues/{saved:first} 204
	GET ~/issues/{saved:first} 404
	GET ~/issues?state=all 200
	GET ~ 200
	DELETE ~/issues/{saved:second} 204
	GET ~/issues/{saved:second} 404
	GET ~/issues?state=all 200
	GET ~ 200`

const giteaUnseenCalls = `
	GET ~/issues?state=open&labels=wiring 200
	POST ~/issues 201 {"title":"Filter mesh clogs","body":"Twice a week."} -> new=/number
	PATCH ~/issues/{saved:new} 201 {"title":"Filter mesh tears"}
	GET ~/issues/{saved:new} 200
	GET ~/issues?q=mesh 200`

func TestAnAgentGoesFromALiveGiteaToAnOfflineCopy(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "chromium")
	server, address := startGitea(t)
	a := startAgent(t, "APP_PASSWORD="+giteaPassword)
	recorded := retainedSource(a.call(t, "capture_browser_scenario", giteaScenario(address, giteaCalls)))
	unseen := retainedSource(a.call(t, "capture_browser_scenario", giteaScenario(address, giteaUnseenCalls)))
	server.stop(syscall.SIGTERM)

	bundle := filepath.Join(t.TempDir(), "gitea")
	report := a.call(t, "export_environment_bundle",
		fmt.Sprintf(`{"source": %s, "name": "gitea", "output_directory": %q}`, recorded, bundle))
	holdsNoGiteaCredential(t, bundle)
	coverage := a.call(t, "inspect_analysis_view", `{"source": `+recorded+`, "view": {"kind": "environment-coverage",
		"template_rules": `+report.At("/manifest/template_rules").String()+`}}`).Get("normalized_result", "writes")
	expect(t, report, "/coverage/writes", coverage.String())
	served := matches(`"tool":"post_(repos_issues_by_([a-z]+)_([a-z]+))"`, coverage.Get("served").String())
	if served == nil || strings.Contains(coverage.Get("withheld").String(), "issues") {
		t.Fatalf("not every write to issues is served: %s", coverage)
	}
	issues, repository := served[0][0], fmt.Sprintf(`%q: "mira", %q: "orchard"`, served[0][1], served[0][2])

	id := a.call(t, "environment_serve", fmt.Sprintf(`{"bundle_directory": %q}`, bundle)).At("/environments/0/id")
	use := func(tool, more string) *jsontree.Value {
		return a.call(t, "environment_call",
			fmt.Sprintf(`{"id": %s, "tool": %q, "arguments": {%s%s}}`, id, tool, repository, more)).Get("result")
	}
	expect(t, use("post_"+issues, `, "body": {"title": "Amber hose splits"}`), "/status", "201", "/body/title",
		`"Amber hose splits"`, "/body/number", "5")
	expect(t, use("get_"+issues, ""), "/body/0/title", `"Amber hose splits"`, "/body/0/state", `"open"`,
		"/body/1/title", `"Add a rain sensor"`)

	comparison := a.call(t, "environment_compare",
		fmt.Sprintf(`{"bundle_directory": %q, "source": %s}`, bundle, unseen))
	faithful := int64(0)
	for _, tool := range comparison.Get("tools").Items() {
		if n, _ := tool.Get("faithful").Int(); strings.Contains(tool.Get("tool").Text(), "issues") {
			faithful += n
		}
	}
	if faithful != 5 {
		t.Errorf("%d of the 5 unseen calls are faithful: %s", faithful, comparison)
	}
}

// holdsNoGiteaCredential looks in the files, and in the recorded bodies that they hold as base64.
func holdsNoGiteaCredential(t *testing.T, bundle string) {
	t.Helper()
	var all strings.Builder
	for _, text := range readTree(t, bundle) {
		all.WriteString(text)
		for _, body := range regexp.MustCompile(`"content":"([A-Za-z0-9+/=]+)"`).FindAllStringSubmatch(text, -1) {
			decoded, err := base64.StdEncoding.DecodeString(body[1])
			check(t, err)
			all.Write(decoded)
		}
	}
	for what, pattern := range map[string]string{
		"the password":         "lantern|" + base64.StdEncoding.EncodeToString([]byte("mira:" + giteaPassword))[:20],
		"the token":            `(token |"sha1":")[0-9a-f]{40}`,
		"the session's cookie": `i_like_gitea=\w`,
		"the CSRF token":       `(csrfToken: '|name="_csrf" value="|_csrf=)[\w-]{20}`,
	} {
		if found := regexp.MustCompile(pattern).FindString(all.String()); found != "" {
			t.Errorf("the bundle holds %s: %s", what, strconv.Quote(found))
		}
	}
	for _, marker := range []string{"password=[REDACTED:password]", `"sha1":"[REDACTED:page:`,
		"csrfToken: '[REDACTED"} {
		if !strings.Contains(all.String(), marker) {
			t.Errorf("the bundle lacks %s", marker)
		}
	}
}

package scenario

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/testkit"
)

const oneStep = `"actions": [{"action": "request", "method": "GET", "path": "/step", "timeout_ms": 1500}]`

// privateTemp gives the test a temporary folder of its own, short enough for the browser to use.
func privateTemp(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("processes are found through /proc")
	}
	dir, err := os.MkdirTemp("/tmp", "t")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("TMPDIR", dir)
	return dir
}

// processesUsing returns the command line and environment of the processes that were given a folder under dir.
func processesUsing(dir string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		line, _ := os.ReadFile(process + "/cmdline")
		variables, _ := os.ReadFile(process + "/environ")
		if both := append(line, variables...); bytes.Contains(both, []byte(dir+"/")) {
			found = append(found, string(both))
		}
	}
	return found
}

func leftNothing(t *testing.T, dir string) {
	t.Helper()
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("files remain: %v", files)
	}
	for end := time.Now().Add(10 * time.Second); len(processesUsing(dir)) > 0; time.Sleep(pollInterval) {
		if time.Now().After(end) {
			t.Fatalf("processes remain: %.200q", processesUsing(dir))
		}
	}
}

func TestALaunchedBrowserSeesNoSecretAndLeavesNothing(t *testing.T) {
	dir := privateTemp(t)
	t.Setenv("TEST_PASSWORD", "declared-secret")
	t.Setenv("TEST_EMPTY", "")
	t.Setenv("UNRELATED_TOKEN", "undeclared-secret")
	t.Setenv("NO_PROXY", "declared-secret.example")
	s := newSite(t, "")
	processes := make(chan []string, 1)
	s.HandleFunc("/step", func(http.ResponseWriter, *http.Request) { processes <- processesUsing(dir) })
	var told []string
	evidence, err := Capture(t.Context(),
		scenarioFor(t, launch(t), s, `"secrets": [{"secret_id": "a", "environment_variable": "TEST_PASSWORD"},
		{"secret_id": "b", "environment_variable": "TEST_EMPTY"}], "actions": [{"action": "request", "method": "GET",
			"path": "/step"}]`),
		func(done, total int, step string) { told = append(told, fmt.Sprint(done, "/", total, " ", step)) })
	if err != nil {
		t.Fatal(err)
	}
	r := takeApart(t, evidence).completed(t)
	if seen := <-processes; len(seen) < 2 || strings.Contains(strings.Join(seen, ""), "declared-secret") {
		t.Errorf("the browser's processes were %q", seen)
	}
	equal(t, "the progress", strings.Join(told, ", "), "0/2 scenario_start, 1/2 s1")
	equal(t, "the executable in the Evidence", r.evidence.Parameters.Get("browser", "executable_path").Text(),
		"chromium")
	leftNothing(t, dir)
}

func TestEveryOtherEndLeavesNothing(t *testing.T) {
	t.Run("failed step", func(t *testing.T) {
		dir, s := privateTemp(t), newSite(t, `<button onclick="setTimeout(() => { for (;;); }, 50)">Spin</button>`)
		captureOn(t, launch(t), s, `"actions": [{"action": "click", "locator": {"kind": "css", "selector": "button"}},
			{"action": "wait_for", "locator": {"kind": "css", "selector": "p"}, "state": "visible",
				"timeout_ms": 300}]`).failure(t, "timed out")
		leftNothing(t, dir)
	})
	t.Run("cancelled", func(t *testing.T) {
		dir, s := privateTemp(t), newSite(t, "")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		s.HandleFunc("/step", func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
		_, err := Capture(ctx, scenarioFor(t, launch(t), s, oneStep), nil)
		_ = faultOf(t, err, fault.Cancelled, "cancelled")
		leftNothing(t, dir)
	})
	t.Run("timeout at launch", func(t *testing.T) {
		dir := privateTemp(t)
		_, err := Capture(t.Context(), scenarioFor(t, launch(t), newSite(t, ""), `"command_timeout_ms": 100, `+oneStep),
			nil)
		_ = faultOf(t, err, fault.ProviderTimeout, "more than 100 ms")
		leftNothing(t, dir)
	})
	t.Run("unreachable application", func(t *testing.T) {
		dir, s := privateTemp(t), newSite(t, "")
		s.Close()
		_, err := Capture(t.Context(), scenarioFor(t, launch(t), s, oneStep), nil)
		_ = faultOf(t, err, fault.ProviderUnavailable, s.URL+": net::ERR_CONNECTION_REFUSED")
		leftNothing(t, dir)
	})
	t.Run("no browser", func(t *testing.T) {
		dir := privateTemp(t)
		_, err := Capture(t.Context(),
			scenarioFor(t, fmt.Sprintf(`{"mode": "launch", "executable_path": %q}`, testkit.Program(t, "false")),
				newSite(t, ""), oneStep), nil)
		_ = faultOf(t, err, fault.ProviderUnavailable, "failed to start")
		leftNothing(t, dir)
	})
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	s := newSite(t, "")
	try := func(browser, members string) error {
		_, err := Capture(t.Context(), scenarioFor(t, browser, s, members+oneStep), nil)
		return err
	}
	tab := newTab(t)
	_ = faultOf(t, try(strings.Replace(tab, `"target_id": "`, `"target_id": "x`, 1), ""), fault.ProviderUnavailable,
		"has no tab")
	_ = faultOf(t, try(`{"mode": "connect", "target_id": "t", "cdp_endpoint": "`+s.URL+`"}`, ""),
		fault.ProviderUnavailable, "no browser answers")

	const absent = `{"mode": "launch", "executable_path": "/nowhere/chromium"}`
	_ = faultOf(t, try(absent, ""), fault.ProviderUnavailable, "no such program")
	unset := faultOf(t, try(absent, `"secrets": [{"secret_id": "a", "environment_variable": "NEVER_SET_ANYWHERE"}], `),
		fault.ConfigurationInvalid, "NEVER_SET_ANYWHERE")
	equal(t, "the settings", fmt.Sprint(unset.Details["settings"]), "[NEVER_SET_ANYWHERE]")
	t.Setenv("REA_BROWSER_NO_SANDBOX", "maybe")
	_ = faultOf(t, try(launch(t), ""), fault.ConfigurationInvalid, "REA_BROWSER_NO_SANDBOX")
	t.Setenv("REA_BROWSER", "no-such-browser")
	_ = faultOf(t, try(`{"mode": "launch"}`, ""), fault.ProviderUnavailable, "REA_BROWSER names")
	if runtime.GOOS == "linux" {
		t.Setenv("REA_BROWSER", "")
		t.Setenv("PATH", t.TempDir())
		_ = faultOf(t, try(`{"mode": "launch"}`, ""), fault.ProviderUnavailable, "no Chromium")
	}
}

func TestAnApplicationThatNeverAnswersTimesOut(t *testing.T) {
	s := newSite(t, `<script src="/never"></script>`)
	s.hang("/never", "", "")
	_, err := Capture(t.Context(), scenarioFor(t, newTab(t), s, `"command_timeout_ms": 1500, `+oneStep), nil)
	_ = faultOf(t, err, fault.ProviderTimeout, "more than 1500 ms")
}

package scenario

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/testkit"
)

// running is one browser that most tests connect to, each in a tab of its own: launching costs more than they do.
var running struct {
	sync.Once
	ctx      context.Context
	endpoint string
	err      error
	stop     func()
}

func TestMain(m *testing.M) {
	status := m.Run()
	if running.stop != nil {
		running.stop()
	}
	os.Exit(status)
}

func startRunning() error {
	profile, err := os.MkdirTemp("", "profile")
	if err != nil {
		return err
	}
	allocator, cancel := chromedp.NewExecAllocator(context.Background(),
		append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
			chromedp.UserDataDir(profile), chromedp.NoSandbox, chromedp.Flag("disable-component-update", true),
			remote.WebSocket)...)
	running.ctx, _ = chromedp.NewContext(allocator, chromedp.WithLogf(func(string, ...any) {}))
	running.stop = func() { _ = chromedp.Cancel(running.ctx); cancel(); _ = os.RemoveAll(profile) }
	if err := chromedp.Do(running.ctx); err != nil {
		return err
	}
	port, err := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
	running.endpoint = "http://127.0.0.1:" + strings.SplitN(string(port), "\n", 2)[0]
	return err
}

// newTab returns the browser member of a scenario that connects to a new tab.
func newTab(t *testing.T) string {
	t.Helper()
	testkit.Program(t, "chromium")
	if running.Do(func() { running.err = startRunning() }); running.err != nil {
		t.Fatal(running.err)
	}
	tab, err := chromedp.CallBrowser(running.ctx, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = chromedp.CallBrowser(running.ctx, target.CloseTarget, target.CloseTargetParams(tab))
	})
	return fmt.Sprintf(`{"mode": "connect", "cdp_endpoint": %q, "target_id": %q}`, running.endpoint, tab.TargetID)
}

func launch(t *testing.T) string {
	t.Helper()
	return fmt.Sprintf(`{"mode": "launch", "executable_path": %q}`, testkit.Program(t, "chromium"))
}

// site is an application made up for one test. It notes each request, and answers unknown paths with {"path": …}.
type site struct {
	*httptest.Server
	*http.ServeMux

	mu   sync.Mutex
	seen []sighting
}

type sighting struct {
	line, body string
	header     http.Header
}

func newSite(t *testing.T, home string) *site {
	s := &site{ServeMux: http.NewServeMux()}
	s.page("/{$}", home)
	s.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		_ = json.NewEncoder(w).Encode(map[string]string{"path": r.URL.Path})
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		s.seen = append(s.seen, sighting{r.Method + " " + r.RequestURI, string(body), r.Header})
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { s.CloseClientConnections(); s.Close() })
	return s
}

func (s *site) answer(pattern, mediaType, body string) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = io.WriteString(w, body)
	})
}

func (s *site) page(pattern, html string) {
	s.answer(pattern, "text/html; charset=utf-8", `<!doctype html><link rel="icon" href="data:,">`+html)
}

// hang answers with the start of a body, if any, and then nothing more.
func (s *site) hang(pattern, mediaType, start string) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if start != "" {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			_, _ = io.WriteString(w, start)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
}

// saw returns the requests whose line starts so.
func (s *site) saw(start string) []sighting {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.seen), func(seen sighting) bool {
		return !strings.HasPrefix(seen.line, start)
	})
}

func (s *site) sawOnce(t *testing.T, start string) sighting {
	t.Helper()
	found := s.saw(start)
	if len(found) != 1 {
		t.Fatalf("the application saw %q %d times, among %v", start, len(found), s.lines())
	}
	return found[0]
}

func (s *site) lines() (lines []string) {
	for _, seen := range s.saw("") {
		lines = append(lines, seen.line)
	}
	return lines
}

// scenarioFor completes a scenario from its other members, in which $SITE stands for the site. Steps without an id
// are s1, s2 and so on.
func scenarioFor(t *testing.T, browser string, s *site, members string) *Scenario {
	t.Helper()
	members = strings.ReplaceAll(members, "$SITE", s.URL)
	for n := 1; strings.Contains(members, `{"action"`); n++ {
		members = strings.Replace(members, `{"action"`, fmt.Sprintf(`{"step_id": "s%d", "action"`, n), 1)
	}
	parsed, err := Parse(fmt.Appendf(nil, `{"browser": %s, "start_url": {"url": %q}, %s}`, browser, s.URL+"/", members))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// recording is a capture, taken apart.
type recording struct {
	capture.ScenarioResult
	evidence *capture.Evidence
}

func captureOn(t *testing.T, browser string, s *site, members string) recording {
	t.Helper()
	evidence, err := Capture(t.Context(), scenarioFor(t, browser, s, members), nil)
	if err != nil {
		t.Fatal(err)
	}
	return takeApart(t, evidence)
}

func takeApart(t *testing.T, evidence *capture.Evidence) recording {
	t.Helper()
	r := recording{}
	var err error
	if r.evidence, err = capture.Parse(evidence.Bytes()); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(evidence.NormalizedResult.Append(nil), &r.ScenarioResult); err != nil {
		t.Fatal(err)
	}
	return r
}

// complete captures in a new tab, and expects every step to complete.
func complete(t *testing.T, s *site, members string) recording {
	t.Helper()
	return captureOn(t, newTab(t), s, members).completed(t)
}

func (r recording) completed(t *testing.T) recording {
	t.Helper()
	for _, step := range r.Steps {
		if step.Status != "completed" {
			t.Fatalf("step %s %s: %+v", step.StepID, step.Status, step.Error)
		}
	}
	return r
}

// failure returns the error of the failed step, having checked that its message has some words.
func (r recording) failure(t *testing.T, words string) *capture.ScenarioFailure {
	t.Helper()
	for _, step := range r.Steps {
		if step.Status == "failed" {
			if !strings.Contains(step.Error.Message, words) || step.Error.Remediation == "" ||
				r.Completeness.FailedStep != step.StepID {
				t.Fatalf("step %s failed with %+v, want %q; completeness is %+v", step.StepID, step.Error, words,
					r.Completeness)
			}
			return step.Error
		}
	}
	t.Fatalf("no step failed, want %q", words)
	return nil
}

func (r recording) records(t *testing.T) []capture.Record {
	t.Helper()
	records, err := r.evidence.Records()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func (r recording) record(t *testing.T, path string) *capture.Record {
	t.Helper()
	for _, record := range r.records(t) {
		if record.Path == path {
			return &record
		}
	}
	t.Fatalf("no record for %s", path)
	return nil
}

// events returns the events of the first transaction whose URL ends so, by kind or else by phase.
func (r recording) events(t *testing.T, end string) map[string]capture.ScenarioEvent {
	t.Helper()
	first := slices.IndexFunc(r.Events.Items, func(e capture.ScenarioEvent) bool {
		return strings.HasSuffix(e.URL, end)
	})
	if first < 0 {
		t.Fatalf("no request for %s", end)
	}
	events := map[string]capture.ScenarioEvent{}
	for _, e := range r.Events.Items {
		if e.TransactionID == r.Events.Items[first].TransactionID {
			events[strings.Replace(e.Kind, "network", e.Phase, 1)] = e
		}
	}
	return events
}

// text is all that the Evidence holds, with its bodies decoded.
func (r recording) text() string {
	text := string(r.evidence.Bytes())
	for _, e := range r.Events.Items {
		if e.Body != nil {
			text += "\n" + string(e.Body.Content)
		}
	}
	return text
}

func (r recording) lacks(t *testing.T, secrets ...string) {
	t.Helper()
	text := r.text()
	for _, secret := range secrets {
		for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
			if i := strings.Index(text, form); i >= 0 {
				t.Errorf("the Evidence holds %q: %s", secret, text[max(i-120, 0):min(i+80, len(text))])
			}
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func holds(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.600s", what, part, text)
		}
	}
}

func faultOf(t *testing.T, err error, code fault.Code, words string) *fault.Error {
	t.Helper()
	var known *fault.Error
	if !errors.As(err, &known) || known.Code != code || !strings.Contains(known.Message, words) ||
		known.Remediation.Action == "" {
		t.Fatalf("the error is %#v, want %s with %q", err, code, words)
	}
	return known
}

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	helpdesk "github.com/rea-env/rea/examples/helpdesk/app"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/testkit"
)

// site is a live application to explore. It notes each request, and lets a test answer in the application's place.
type site struct {
	*httptest.Server
	fresh func() http.Handler

	mu   sync.Mutex
	app  http.Handler
	door func(http.ResponseWriter, *http.Request) (answered bool)
	seen []string // as "METHOD target body"
}

func startSite(t *testing.T, fresh func() http.Handler) *site {
	s := &site{fresh: fresh, app: fresh()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.seen = append(s.seen,
			strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body))); r.URL.Path == "/test/reset" {
			s.app = s.fresh()
		} else if s.door == nil || !s.door(w, r) {
			s.app.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func newHelpdesk() http.Handler { return helpdesk.New(time.Now) }

// guard sets the door, which runs for one request at a time.
func (s *site) guard(door func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.door = door
}

// requests returns those that match a pattern.
func (s *site) requests(pattern string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return seq.Keep(s.seen, regexp.MustCompile(pattern).MatchString)
}

func (s *site) neverGot(t *testing.T, pattern string) {
	t.Helper()
	if got := s.requests(pattern); len(got) > 0 {
		t.Errorf("the application got %d requests like %s: %q", len(got), pattern, seq.Head(got, 3))
	}
}

func (s *site) got(t *testing.T, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if len(s.requests(pattern)) == 0 {
			t.Errorf("the application got no request like %s", pattern)
		}
	}
}

func (s *site) resetCommand(t *testing.T) string {
	return testkit.Program(t, "curl") + " -fsS -X POST " + s.URL + "/test/reset"
}

// playedFrom is the remote address of a played request. Nothing is dialled.
const playedFrom = "192.0.2.1:1234"

// play answers a line such as `POST /api/notes {"text": "a"}`.
func play(app http.Handler, line string) (method, target, body string, answer *httptest.ResponseRecorder) {
	parts := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3)
	method, target, body, answer = parts[0], parts[1], strings.TrimSpace(parts[2]), httptest.NewRecorder()
	app.ServeHTTP(answer, httptest.NewRequest(method, target, strings.NewReader(body)))
	return method, target, body, answer
}

// untouched fails unless some reads give what they give in a new instance.
func (s *site) untouched(t *testing.T, targets ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, target := range targets {
		_, _, _, now := play(s.app, "GET "+target)
		if _, _, _, before := play(s.fresh(), "GET "+target); now.Body.String() != before.Body.String() ||
			now.Code != http.StatusOK {
			t.Errorf("%s was\n%s\nand is\n%.2000s", target, before.Body, now.Body)
		}
	}
}

// record plays lines on another instance, at another address, and returns the HAR file.
func (s *site) record(t *testing.T, lines string) string {
	t.Helper()
	var entries []object
	app := s.fresh()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		began := time.Now()
		method, target, body, answer := play(app, line)
		request := object{"method": method, "url": "http://127.0.0.1:3000" + target}
		if body != "" {
			request["postData"] = object{"mimeType": "application/json", "text": body}
		}
		entries = append(entries, object{"startedDateTime": began, "time": 0, "request": request,
			"response": object{"status": answer.Code,
				"content": object{"mimeType": "application/json", "text": answer.Body.String()}}})
	}
	data, err := json.Marshal(object{"log": object{"version": "1.2", "entries": entries}})
	check(t, err)
	return writeFile(t, "recording.har", data)
}

// exploring returns the command that explores the site at full speed, and the file that it will write.
func (s *site) exploring(t *testing.T, args ...string) (*exec.Cmd, string) {
	file := filepath.Join(t.TempDir(), "explored.json")
	return exec.Command(reaProgram, append([]string{"explore", s.URL, "--rate", "5000", "--output", file, "--json"},
		args...)...), file
}

// explore returns the result of a run that must succeed.
func (s *site) explore(t *testing.T, args ...string) *jsontree.Value {
	t.Helper()
	command, _ := s.exploring(t, args...)
	return parse(t, output(t, command))
}

type object = map[string]any

func respond(w http.ResponseWriter, status int, body any) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
	return true
}

// tables is an application that does whatever it is told, to the rows of /api/{table}. A create with a known id or name
// updates that row, a write to a table reaches all the rows that its query fits, and only one row is the default.
// Any other route answers with success.
type tables struct {
	rows map[string][]object
	last int
}

func newTables(rows string) func() http.Handler {
	return func() http.Handler {
		app := &tables{last: 100}
		if err := json.Unmarshal([]byte(rows), &app.rows); err != nil {
			panic(err)
		}
		return app
	}
}

func (app *tables) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	table, id, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/"), "/")
	rows, known := app.rows[table]
	if !known || strings.Contains(id, "/") {
		respond(w, 200, object{"done": true})
		return
	}
	var body object
	_ = json.NewDecoder(r.Body).Decode(&body)
	fits := func(row object) bool {
		switch {
		case id != "":
			return fmt.Sprint(row["id"]) == id
		case r.Method == http.MethodPost:
			return row["id"] == body["id"] || body["name"] != nil && row["name"] == body["name"]
		}
		return seq.Every(slices.Collect(maps.Keys(row)), func(name string) bool {
			return !r.URL.Query().Has(name) || r.URL.Query().Get(name) == fmt.Sprint(row[name])
		})
	}
	found, status := append([]object{}, seq.Keep(rows, fits)...), 200
	if len(found) == 0 && id != "" {
		respond(w, 404, object{"error": "no such row"})
		return
	} else if len(found) == 0 && r.Method == http.MethodPost {
		app.last++
		found, status = []object{{"id": float64(app.last)}}, 201
		app.rows[table] = append(rows, found[0])
	}
	if r.Method == http.MethodDelete {
		app.rows[table] = seq.Drop(rows, fits)
	}
	for _, row := range rows {
		if body["is_default"] == true {
			row["is_default"] = false
		}
	}
	for _, row := range found {
		id := row["id"]
		maps.Copy(row, body)
		row["id"] = id
	}
	if id != "" || r.Method == http.MethodPost {
		respond(w, status, found[0])
	} else {
		respond(w, status, found)
	}
}

package manifest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	diff "github.com/google/go-cmp/cmp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var recordingStart = time.Unix(1_800_000_000, 0)

// script reads one record from each line: METHOD URL [request body] -> STATUS [response body].
func script(text string) []capture.Record {
	var records []capture.Record
	for row := range strings.Lines(strings.TrimSpace(text)) {
		request, response, _ := strings.Cut(strings.TrimSpace(row), " -> ")
		sent := append(strings.SplitN(request, " ", 3), "")
		status, body, _ := strings.Cut(response, " ")
		r := capture.Record{Ordinal: len(records), Method: sent[0], Origin: "https://app.test", Path: sent[1],
			Started: recordingStart}
		if rest, found := strings.CutPrefix(r.Path, "https://"); found {
			name, path, _ := strings.Cut(rest, "/")
			r.Origin, r.Path = "https://"+name, "/"+path
		}
		if at := strings.Index(r.Path, "?"); at >= 0 {
			r.Path, r.Query = r.Path[:at], r.Path[at:]
		}
		r.Status, _ = strconv.Atoi(status)
		r.Request, r.Response = message(sent[2]), message(body)
		records = append(records, r)
	}
	return records
}

func message(body string) capture.Message {
	m := capture.Message{Recorded: true, Bytes: []byte(body)}
	switch m.JSON, _ = jsontree.Parse(m.Bytes); {
	case m.JSON != nil:
		m.ContentType = "application/json"
	case strings.HasPrefix(body, "<"):
		m.ContentType = "text/html"
	case body != "":
		m.ContentType = "application/octet-stream"
	}
	return m
}

// build returns the manifest as it is after a trip through JSON, having checked what holds for every manifest.
func build(t testing.TB, records []capture.Record, rules ...string) *Manifest {
	t.Helper()
	built, err := Build(records, Options{Rules: rules})
	if err != nil {
		t.Fatal(err)
	}
	text, m := encode(t, built), &Manifest{}
	if err := json.Unmarshal([]byte(text), m); err != nil || encode(t, m) != text {
		t.Fatalf("the manifest changed on its way through JSON: %v", err)
	}
	if again, _ := Build(records, Options{Rules: rules}); encode(t, again) != text {
		t.Error("a second build differs")
	}
	names := map[string]bool{}
	for _, tool := range m.Tools {
		if names[tool.Name] || len(tool.Name) > maxName || identifier(tool.Name) != tool.Name {
			t.Errorf("bad or repeated name %q", tool.Name)
		}
		names[tool.Name] = true
		for _, ordinal := range tool.Ordinals {
			r := &records[slices.IndexFunc(records, func(r capture.Record) bool { return r.Ordinal == ordinal })]
			want := show(tool.CallOf(r))
			call, _ := m.Resolve(r.Method, r.Path, r.Query, requestBody(r))
			if got := show(call); got != want {
				t.Errorf("%s %s resolves to %s, but was recorded as %s", r.Method, r.Path, got, want)
				continue
			}
			path, query := call.Line()
			if again, _ := m.Resolve(r.Method, path, query, requestBody(r)); show(again) != want {
				t.Errorf("%s is spelled %s%s, which resolves to %s", want, path, query, show(again))
			}
		}
	}
	return m
}

func encode(t testing.TB, m *Manifest) string {
	t.Helper()
	text, err := json.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// show spells a call as: tool path-values query body.
func show(c *Call) string {
	if c == nil {
		return "nothing"
	}
	parts := []string{c.Tool.Name}
	for _, value := range c.Path {
		parts = append(parts, cmp.Or(value, `""`))
	}
	for _, q := range c.Query {
		parts = append(parts, q.Name+"="+q.Value)
	}
	if c.Body != nil {
		parts = append(parts, c.Body.String())
	}
	return strings.Join(parts, " ")
}

// resolve takes a request as a script spells it.
func resolve(m *Manifest, request string) *Call {
	r := script(request + " -> 200")[0]
	call, _ := m.Resolve(r.Method, r.Path, r.Query, r.Request.JSON)
	return call
}

// routes lists each template once, with its methods, and marks a spanning parameter with "*".
func routes(m *Manifest) []string {
	var found []string
	for _, same := range seq.GroupBy(m.Tools, func(t *Tool) string { return t.PathTemplate }) {
		var methods []string
		for _, tool := range same {
			methods = append(methods, tool.Method)
		}
		template := same[0].PathTemplate
		for _, p := range seq.Keep(same[0].Params, func(p Param) bool { return p.Spans }) {
			template = strings.Replace(template, "{"+p.Name+"}", "{"+p.Name+"*}", 1)
		}
		found = append(found, strings.Join(seq.SortedSet(methods), ",")+" "+template)
	}
	return found
}

func wantRoutes(t *testing.T, m *Manifest, want string) {
	t.Helper()
	if d := diff.Diff(seq.SortedSet(strings.Split(want, "; ")), seq.SortedSet(routes(m))); d != "" {
		t.Errorf("routes (-want +got):\n%s", d)
	}
}

func wantCalls(t *testing.T, m *Manifest, cases map[string]string) {
	t.Helper()
	for request, want := range cases {
		if got := show(resolve(m, request)); got != want {
			t.Errorf("%s\n got %s\nwant %s", request, got, want)
		}
	}
}

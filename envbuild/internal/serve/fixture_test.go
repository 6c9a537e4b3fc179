package serve

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
)

const origin = "https://library.example"

// recording builds records by hand, a second apart.
type recording []capture.Record

func message(body string) capture.Message {
	m := capture.Message{Recorded: true, Bytes: []byte(body)}
	if body != "" {
		m.ContentType = "application/json"
		if strings.HasPrefix(body, ")]}'\n") {
			m.Prefix = ")]}'\n"
		}
		m.JSON, _ = jsontree.Parse([]byte(body[len(m.Prefix):]))
	}
	return m
}

// add records a request line such as "GET /api/books?page=2", and returns the response for further changes.
func (r *recording) add(line, request string, status int, response string) *capture.Message {
	method, target, _ := strings.Cut(line, " ")
	path, _, _ := strings.Cut(target, "?")
	*r = append(*r, capture.Record{
		Ordinal: len(*r), Method: method, Origin: origin, Path: path, Query: target[len(path):], Status: status,
		Started: time.Date(2026, 3, 1, 9, 0, len(*r), 0, time.UTC), Elapsed: 20 * time.Millisecond,
		Request: message(request), Response: message(response),
	})
	return &(*r)[len(*r)-1].Response
}

func (r recording) replica(learned bool) (*replica.Replica, error) {
	routes, err := manifest.Build(r, manifest.Options{Rules: manifest.OptInRules()})
	if err != nil {
		return nil, err
	} else if !learned {
		return replica.New(routes, r, nil)
	}
	model, err := learn.Learn(context.Background(), routes, r)
	if err != nil {
		return nil, err
	}
	return replica.New(routes, r, model)
}

// library is a made-up application: books to list, filter, page, add, edit and remove, and one settings object.
type library struct {
	recording
	books    []*jsontree.Value
	settings *jsontree.Value
	lastID   int
}

func (l *library) call(line, request string) {
	method, target, _ := strings.Cut(line, " ")
	address, _ := url.Parse(target)
	sent := message(request).JSON
	id, isItem := strings.CutPrefix(address.Path, "/api/books/")
	i := slices.IndexFunc(l.books, func(book *jsontree.Value) bool { return book.Get("id").Text() == id })
	merged := func(into *jsontree.Value) *jsontree.Value {
		for name, value := range sent.Members() {
			into = into.With(name, value)
		}
		return into
	}
	switch {
	case address.Path == "/api/settings":
		l.settings = merged(l.settings)
		l.add(line, request, 200, l.settings.String())
	case isItem && i < 0:
		l.add(line, request, 404, `{"message":"no book `+id+`"}`)
	case isItem && method == "DELETE":
		l.books = slices.Delete(l.books, i, i+1)
		l.add(line, request, 204, "")
	case isItem:
		l.books[i] = merged(l.books[i])
		l.add(line, request, 200, l.books[i].String())
	case method == "POST" && sent.Get("title") == nil:
		l.add(line, request, 422, `{"message":"title is required"}`)
	case method == "POST":
		l.lastID++
		l.books = append(l.books,
			merged(jsontree.MustParse(fmt.Sprintf(`{"id":%d,"title":"","genre":"none","pages":0}`, l.lastID))))
		l.add(line, request, 201, l.books[len(l.books)-1].String())
	default:
		query := address.Query()
		books := slices.DeleteFunc(slices.Clone(l.books), func(book *jsontree.Value) bool {
			return query.Has("genre") && book.Get("genre").Text() != query.Get("genre")
		})
		total := len(books)
		if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 {
			page, _ := strconv.Atoi(query.Get("page"))
			books = books[min(total, (page-1)*limit):min(total, page*limit)]
		}
		l.add(line, request, 200,
			array(books...).String()).Headers = []capture.Header{{Name: "X-Total-Count", Value: strconv.Itoa(total)}}
	}
}

func libraryRecording() recording {
	l := &library{lastID: 5, settings: jsontree.MustParse(`{"theme":"light","loan_days":14}`),
		books: slices.Clone(jsontree.MustParse(`[
		{"id":1,"title":"Salt Roads","genre":"travel","pages":210}, {"id":2,"title":"Night Ferry","genre":"crime","pages":330},
		{"id":3,"title":"High Passes","genre":"travel","pages":180}, {"id":4,"title":"Tin Moon","genre":"verse","pages":64},
		{"id":5,"title":"Cold Ledger","genre":"crime","pages":402}]`).Items())}
	for step := range strings.Lines(`GET /api/books
		GET /api/books?genre=travel
		GET /api/books?genre=crime
		GET /api/books?limit=2&page=1
		GET /api/books?limit=2&page=2
		GET /api/books/1
		GET /api/books/2
		GET /api/books/77
		GET /api/settings
		POST /api/books {"title":"Glass Orchard","genre":"verse","pages":90}
		GET /api/books/6
		POST /api/books {"title":"Low Tide"}
		POST /api/books {"genre":"crime"}
		GET /api/books
		PATCH /api/books/2 {"title":"Last Ferry"}
		GET /api/books/2
		PATCH /api/books/6 {"pages":96,"genre":"crime"}
		GET /api/books/6
		DELETE /api/books/7
		GET /api/books/7
		GET /api/books
		PATCH /api/settings {"theme":"dark"}
		GET /api/settings`) {
		parts := append(strings.SplitN(strings.TrimSpace(step), " ", 3), "")
		l.call(parts[0]+" "+parts[1], parts[2])
	}
	l.add("POST /api/maintenance/rebuild", `{"deep":true}`, 202, `{"queued":true}`)
	return l.recording
}

var learnedLibrary = sync.OnceValues(func() (*replica.Replica, error) { return libraryRecording().replica(true) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// running is a served environment with ways to call it.
type running struct {
	*Server
	t    testing.TB
	base string   // of the shared state or of one episode
	sent []string // header names and values for every request
}

func start(t testing.TB, r *replica.Replica, options Options, network Network) *running {
	t.Helper()
	options.EvidenceID, options.StateEvidenceID, network.AppPort = "ev_capture", "ev_state", new(0)
	server := must(must(New(r, options)).Start(t.Context(), network))
	t.Cleanup(server.Close)
	return &running{Server: server, t: t, base: server.URL()}
}

func replaying(t testing.TB, r recording, options Options) *running {
	return start(t, must(r.replica(false)), options, Network{})
}

func stateful(t testing.TB, options Options) *running {
	return start(t, must(learnedLibrary()), options, Network{})
}

type reply struct {
	status int
	header http.Header
	text   string
	json   *jsontree.Value
}

func (r *running) send(method, url, body string, header ...string) reply {
	r.t.Helper()
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	header = slices.Concat([]string{"Content-Type", "application/json"}, r.sent, header)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Error(err)
		return reply{}
	}
	defer func() { _ = response.Body.Close() }()
	data := must(io.ReadAll(response.Body))
	parsed, _ := jsontree.Parse(data)
	return reply{response.StatusCode, response.Header, string(data), parsed}
}

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

// tool returns the answer of a tools/call, or its {"error": …}.
func (r *running) tool(name, arguments string) *jsontree.Value {
	r.t.Helper()
	got := r.send("POST", r.base+"/mcp", rpc("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`))
	result := got.json.Get("result")
	answer, err := jsontree.Parse([]byte(result.At("/content/0/text").Text()))
	if failed := result.Get("isError").IsTrue(); err != nil ||
		!result.At("/_meta/provenance/untrusted_content").IsTrue() ||
		failed != (result.Get("structuredContent") == nil) ||
		!failed && !jsontree.Equal(answer, result.Get("structuredContent")) {
		r.t.Errorf("%s %s: malformed result %.500s", name, arguments, got.text)
	}
	return answer
}

func (r *running) data(method, params string) *jsontree.Value {
	r.t.Helper()
	return r.send("POST", r.base+"/agentenv", rpc(method, params)).json
}

func (r *running) state() *jsontree.Value { return r.data("data/get", "{}").At("/result/parts/0/data") }

func dataPart(document *jsontree.Value) string {
	return `{"parts":[{"kind":"data","data":` + document.String() + `}]}`
}

func (r *running) app(line, body string, header ...string) reply {
	r.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	return r.send(method, r.AppURL()+target, body, header...)
}

// episode creates one, and returns a view of the server that calls it.
func (r *running) episode(body string) *running {
	r.t.Helper()
	created := r.send("POST", r.URL()+"/episodes", body)
	if created.status != http.StatusCreated {
		r.t.Errorf("POST /episodes: %d %s", created.status, created.text)
	}
	return &running{r.Server, r.t, created.json.Get("url").Text(),
		append(slices.Clone(r.sent), episodeHeader, created.json.Get("id").Text())}
}

func (r *running) id() string { return r.base[strings.LastIndex(r.base, "/")+1:] }

func (r *running) entry(name string) *jsontree.Value {
	r.t.Helper()
	for _, tool := range r.send("GET", r.CardURL(), "").json.At("/capabilities/tools").Items() {
		if tool.Get("name").Text() == name {
			return tool
		}
	}
	r.t.Fatalf("no tool %s in %s", name, r.environment.card)
	return nil
}

// expect takes pairs of a JSON pointer and the compact JSON wanted there; "" wants nothing there.
func expect(t testing.TB, got *jsontree.Value, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if value, want := got.At(pairs[i]), pairs[i+1]; (value == nil) != (want == "") ||
			value != nil && value.String() != want {
			t.Errorf("at %q: got %.300s, want %s\nin %.700s", pairs[i], value, want, got)
		}
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %.900s", want, got)
		}
	}
}

// replaced returns a copy of v with the value at a pointer replaced; "" removes an object's member.
func replaced(v *jsontree.Value, pointer, replacement string) *jsontree.Value {
	if pointer == "" {
		return message(replacement).JSON
	}
	token, _, _ := strings.Cut(pointer[1:], "/")
	child := replaced(v.At("/"+token), pointer[1+len(token):], replacement)
	if v.Kind() != jsontree.Array {
		return v.With(token, child)
	}
	items := slices.Clone(v.Items())
	if token == "-" {
		return array(append(items, child)...)
	}
	items[must(strconv.Atoi(token))] = child
	return array(items...)
}

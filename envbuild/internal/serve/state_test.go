package serve

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func TestStateCatalog(t *testing.T) {
	s := stateful(t, Options{})
	checkSchemas(t, s.environment)
	card := s.send("GET", s.CardURL(), "").json
	expect(t, card, "/capabilities/operations", `["data/reset","data/add","data/get"]`,
		"/capabilities/extensions/0/uri", `"urn:agentenv:intake/v1"`)
	if strings.Contains(card.String(), "rebuild") {
		t.Error("a withheld write is listed")
	}
	contains(t, s.entry("get_books").Get("description").Text(), catalogWarning, "GET /api/books; lists book")
	contains(t, s.entry("post_books").Get("description").Text(), "creates book")
	expect(t, s.entry("post_books").At("/inputSchema/properties/body"), "/required", `["title"]`,
		"/properties/pages/type", `"number"`)
}

func TestAcceptedMembersJoinTheSchemaWhereTheyAreSent(t *testing.T) {
	var r recording
	r.add("POST /api/loans", `{"loan":{"days":7,"kind":"short"}}`, 201, `{"loan":{"id":1,"renewed":false}}`)
	r.add("PATCH /api/loans/1", `{"loan":{"kind":"long","note":"a b"}}`, 204, "")
	routes := must(r.replica(false)).Manifest
	learned := &model.Model{Summary: model.Summary{Writes: []model.WriteInfo{
		{Tool: "post_loans", Type: "loan"},
		{Tool: "patch_loans_by_id", Type: "loan", Served: true,
			Accepts: []string{"days", "loan.days", "loan.kind", "loan.renewed"}, Requires: []string{"loan.kind"}},
	}}}
	tool := must(New(must(replica.New(routes, r, interp.New(learned))), Options{})).Tools()[0]
	expect(t, tool.InputSchema, "/properties/body/properties",
		`{"loan":{"type":"object","properties":{"kind":{"type":"string","description":"such as long"},`+
			`"note":{"type":"string"},"days":{"type":"number"},"renewed":{"type":"boolean"}},"required":["kind"]}}`)
}

func TestToolsAndApplicationPortShareOneState(t *testing.T) {
	s := stateful(t, Options{})
	expect(t, s.tool("post_books", `{"body":{"title":"Paper Boats","genre":"verse"}}`), "/status", "201", "/body/id",
		"6", "/state/source", `"state"`, "/state/view", `"create"`)
	if got := s.app("PATCH /api/books/6", "title=Steel+Boats", "Content-Type",
		"application/x-www-form-urlencoded"); got.status != 200 || got.header.Get(sourceHeader) != "state" {
		t.Errorf("a form: %+v", got)
	}
	expect(t, s.tool("get_books", `{"genre":"verse"}`), "/body/1/title", `"Steel Boats"`, "/headers/x-total-count",
		`"2"`, "/state/view", `"list"`, "/replay/truncated", "false")
	if got := s.app("GET /api/books?limit=4&page=2", ""); got.json.Len() != 2 ||
		got.header.Get("X-Total-Count") != "6" {
		t.Errorf("a page: %+v", got)
	}
	expect(t, s.tool("get_books_by_id", `{"id":"%36"}`), "/body/id", "6")
	expect(t, s.tool("delete_books_by_id", `{"id":6}`), "/status", "204", "/body", "null")
	expect(t, s.tool("get_books_by_id", `{"id":6}`), "/status", "404", "/body/message", `"no book 6"`, "/state/view",
		`"missing"`)
}

func TestGuardPrefixIsSentAgainFromState(t *testing.T) {
	r := libraryRecording()
	for i := range r {
		if response := &r[i].Response; response.JSON != nil {
			response.Prefix, response.Bytes = ")]}'\n", append([]byte(")]}'\n"), response.Bytes...)
		}
	}
	s := start(t, must(r.replica(true)), Options{}, Network{})
	if got := s.app("GET /api/books/4", ""); !strings.HasPrefix(got.text, ")]}'\n{\"id\":4,") ||
		got.header.Get(sourceHeader) != "state" {
		t.Errorf("got %+v", got)
	}
	expect(t, s.tool("get_books_by_id", `{"id":4}`), "/body/title", `"Tin Moon"`)
}

func TestWhatCannotBeHonouredIsRefusedOrMarked(t *testing.T) {
	r := libraryRecording()
	r.add("OPTIONS /api/export", "", 200, "a,b\n").ContentType = "text/csv"
	s := start(t, must(r.replica(true)), Options{}, Network{})
	before := s.state()
	for _, c := range [][2]string{{"POST /api/maintenance/rebuild", `{"deep":true}`}, {"GET /api/books?colour=red", ""},
		{"PATCH /api/books/1", `{"colour":"red"}`}} {
		if got := s.app(c[0], c[1]); got.status != 501 || got.header.Get(sourceHeader) != "refused" ||
			got.json.At("/error/message").Text() == "" {
			t.Errorf("%s: %+v", c[0], got)
		}
	}
	expect(t, s.tool("patch_books_by_id", `{"id":1,"body":{"colour":"red"}}`), "/error/code", `"unsupported_target"`)
	expect(t, s.tool("post_books", `{"body":{"genre":"crime"}}`), "/status", "422")
	expect(t, s.tool("options_export", "{}"), "/body", `"a,b\n"`, "/state/source", `"recording"`)
	if got := s.app("OPTIONS /api/export", ""); got.text != "a,b\n" || got.header.Get(sourceHeader) != "recording" ||
		got.header.Get(reasonHeader) == "" {
		t.Errorf("got %+v", got)
	}
	expect(t, s.state(), "", before.String())
}

func TestLargeStateAnswerIsRefusedWithHowToPage(t *testing.T) {
	s := stateful(t, Options{MaxResultBytes: 150})
	refused := s.tool("get_books", "{}").Get("error")
	expect(t, refused, "/code", `"resource_constraint"`)
	contains(t, refused.Get("message").Text(), "at most 150", "page at a time with limit, page.")
	expect(t, s.tool("get_books", `{"limit":2,"page":1}`), "/body/1/id", "2")
	expect(t, s.tool("post_books", `{"body":{"title":"`+strings.Repeat("x", 150)+`"}}`), "/error/code",
		`"resource_constraint"`)
	if got := s.app("GET /api/books", ""); got.json.Len() != 5 {
		t.Errorf("the application port must send the whole, unchanged list: %s", got.text)
	}
}

func (r *running) exercise() (transcript string) {
	for _, c := range [][2]string{
		{"get_books", "{}"}, {"post_books", `{"body":{"title":"One","pages":9007199254740993}}`},
		{"patch_books_by_id", `{"id":1,"body":{"title":"Two"}}`},
		{"delete_books_by_id", `{"id":2}`}, {"patch_settings", `{"body":{"theme":"sepia"}}`}, {"get_books", "{}"},
	} {
		transcript += r.tool(c[0], c[1]).String()
	}
	return transcript + r.data("data/get", "{}").String() + r.data("data/diff", "{}").String()
}

func TestSameCallsAfterResetGiveSameBytes(t *testing.T) {
	s := stateful(t, Options{})
	first := s.exercise()
	contains(t, first, `"pages":9007199254740993`, `"theme":"sepia"`)
	expect(t, s.data("data/reset", "{}"), "", `{"jsonrpc":"2.0","id":1,"result":{}}`)
	if second, elsewhere := s.exercise(), s.episode("{}").exercise(); second != first || elsewhere != first {
		t.Errorf("first:\n%s\nafter a reset:\n%s\nin an episode:\n%s", first, second, elsewhere)
	}
}

func TestStateLoadsBackUnchangedInEveryForm(t *testing.T) {
	s := stateful(t, Options{})
	s.exercise()
	saved := s.state()
	expect(t, saved.Get("rea_state"), "/version", "1", "/state_evidence_id", `"ev_state"`, "/capture_evidence_id",
		`"ev_capture"`, "/entities/0/record_ordinals", "[]")
	windows := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(string(must(jsontree.MarshalFile(saved))), "\n", "\r\n")))
	download := trusting(t, s.intake, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(saved.Append(nil))
	})
	for _, params := range []string{
		dataPart(saved),
		filePart("bytes", base64.StdEncoding.EncodeToString([]byte("\uFEFF"+saved.String()))),
		filePart("uri", fileURI(write(t, filepath.Join(t.TempDir(), "state.json"), windows))),
		filePart("uri", download),
	} {
		s.data("data/reset", "{}")
		expect(t, s.data("data/add", params), "/result", "{}")
		expect(t, s.state(), "", saved.String())
		expect(t, s.tool("get_books_by_id", `{"id":1}`), "/body/title", `"Two"`)
	}
}

func filePart(name, value string) string {
	return `{"parts":[{"kind":"file","file":{"` + name + `":` + quoted(value) + `}}]}`
}

func TestRefusedLoadChangesNothing(t *testing.T) {
	s := stateful(t, Options{})
	s.exercise()
	before, diff := s.state(), s.data("data/diff", "{}")
	part := `{"kind":"data","data":` + before.String() + `}`
	for _, params := range []string{`{"parts":[]}`, `{}`, `[]`, `{"parts":[` + part + `,` + part + `]}`,
		`{"parts":[{"kind":"text","text":"x"}]}`, filePart("bytes", "e30=")} {
		expect(t, s.data("data/add", params), "/error/code", "-32602")
	}
	refused := s.data("data/add", dataPart(replaced(before, "/rea_state/entities/3/collection", `"/elsewhere"`))).
		Get("error")
	expect(t, refused, "/code", "-32602", "/data/path", `"/rea_state/entities/3/collection"`)
	contains(t, refused.Get("message").Text(), "/rea_state/entities/3/collection")
	expect(t, s.data("data/add", filePart("uri", trusting(t, s.intake, http.NotFound))), "/error/code", "-32000",
		"/error/data", `{"reason":"http-status","code":"add_failed"}`)
	expect(t, s.data("data/get", `{"paths":["/a"]}`), "/error/code", "-32602")
	expect(t, s.data("data/drop", `{}`), "/error/code", "-32601")
	expect(t, s.state(), "", before.String())
	expect(t, s.data("data/diff", "{}"), "", diff.String())
}

func TestVerifierSeesThatAStateWasLoaded(t *testing.T) {
	s := stateful(t, Options{})
	const mark = "/result/parts/0/metadata/rea_loaded_sha256"
	initial := s.state()
	s.exercise()
	honest := s.data("data/get", "{}")
	solved := honest.At("/result/parts/0/data")
	expect(t, honest, mark, "")
	s.data("data/add", dataPart(solved))
	expect(t, s.data("data/get", "{}"), "", honest.String())
	expect(t, s.data("data/diff", "{}").Get("result"), "/since", `"load"`, "/load/count", "1", "/load/after_calls", "4",
		"/created", "[]", "/calls", "[]")

	s.data("data/reset", "{}")
	s.data("data/add", dataPart(solved))
	digest := s.data("data/diff", "{}").At("/result/load/sha256").String()
	s.tool("post_books", `{"body":{"title":"Cover"}}`)
	s.data("data/add", dataPart(s.state()))
	expect(t, s.data("data/get", "{}"), mark, digest)
	expect(t, s.data("data/diff", "{}").Get("result"), "/load/count", "2", "/load/after_calls", "1")

	s.data("data/add", dataPart(initial))
	expect(t, s.data("data/get", "{}"), mark, "")
	s.data("data/reset", "{}")
	expect(t, s.data("data/diff", "{}").Get("result"), "/since", `"start"`, "/load", "null")
}

func TestDiffListsChangesAndTheCallsThatMadeThem(t *testing.T) {
	s := stateful(t, Options{})
	s.tool("get_books", "{}")
	s.tool("post_books", `{"body":{"title":"New"}}`)
	s.tool("post_books", `{"body":{"genre":"refused"}}`)
	s.app("PATCH /api/books/1", `{"title":"Edited"}`)
	s.tool("delete_books_by_id", `{"id":4}`)
	expect(t, s.data("data/diff", "{}"), "/result", `{"since":"start","load":null,`+
		`"created":[{"type":"/api/books","id":"6","fields":{"id":6,"title":"New","genre":"none","pages":0}}],`+
		`"updated":[{"type":"/api/books","id":"1","fields":{"title":{"before":"Salt Roads","after":"Edited"}}}],`+
		`"deleted":[{"type":"/api/books","id":"4","fields":{"id":4,"title":"Tin Moon","genre":"verse","pages":64}}],`+
		`"calls":[{"tool":"post_books","arguments":{"body":{"title":"New"}},"status":201,"via":"mcp"},`+
		`{"tool":"patch_books_by_id","arguments":{"id":"1","body":{"title":"Edited"}},"status":200,`+
		`"via":"application-port"},{"tool":"delete_books_by_id","arguments":{"id":"4"},`+
		`"status":204,"via":"mcp"}],"calls_omitted":0}`)
}

func TestCallLogKeepsTheNewest(t *testing.T) {
	s := stateful(t, Options{})
	for i := range 1005 {
		must(s.environment.Call("patch_books_by_id",
			jsontree.MustParse(fmt.Sprintf(`{"id":1,"body":{"title":"T%d"}}`, i))))
	}
	expect(t, s.data("data/diff", "{}").Get("result"), "/calls_omitted", "5", "/calls/0/arguments/body/title", `"T5"`,
		"/calls/999/arguments/body/title", `"T1004"`)
	for _, letter := range []string{"a", "b"} {
		s.app("PATCH /api/books/1", `{"title":"`+strings.Repeat(letter, 600<<10)+`"}`)
	}
	expect(t, s.data("data/diff", "{}").Get("result"), "/calls_omitted", "1006", "/calls/1", "")
}

// stalledLoad starts a data/add whose download waits to be released, and returns once it is waiting.
func (r *running) stalledLoad(document *jsontree.Value) (params string, entered, release, abandoned chan bool) {
	entered, release, abandoned = make(chan bool), make(chan bool), make(chan bool)
	return filePart("uri", trusting(r.t, r.intake, func(w http.ResponseWriter, request *http.Request) {
		close(entered)
		select {
		case <-release:
			_, _ = w.Write(document.Append(nil))
		case <-request.Context().Done():
			close(abandoned)
		}
	})), entered, release, abandoned
}

func TestDataCallsWaitForALoadAndNothingElseDoes(t *testing.T) {
	s := stateful(t, Options{})
	initial := s.state()
	params, entered, release, _ := s.stalledLoad(replaced(initial, "/rea_state/entities/0/fields/title", `"Loaded"`))
	var calls sync.WaitGroup
	calls.Go(func() {
		replies := s.send("POST", s.URL()+"/agentenv", "["+rpc("data/add", params)+","+rpc("data/get", "{}")+"]").json
		expect(t, replies, "/0/result", "{}", "/1/result/parts/0/data/rea_state/entities/0/fields/title", `"Loaded"`)
	})
	<-entered
	calls.Go(func() { expect(t, s.data("data/reset", "{}"), "/result", "{}") })
	expect(t, s.tool("post_books", `{"body":{"title":"Meanwhile"}}`), "/status", "201")
	expect(t, s.episode("{}").state(), "", initial.String())
	close(release)
	calls.Wait()
	expect(t, s.state(), "", initial.String())
}

func TestCallerThatLeavesCancelsItsLoad(t *testing.T) {
	s := stateful(t, Options{})
	s.exercise()
	before := s.state()
	params, entered, _, abandoned := s.stalledLoad(before)
	conn := s.dial(post("/agentenv", "["+rpc("data/add", params)+","+rpc("data/reset", "{}")+"]"))
	<-entered
	_ = conn.Close()
	<-abandoned
	expect(t, s.state(), "", before.String())
}

func TestStoppingCancelsALoadAndWhatFollows(t *testing.T) {
	s := stateful(t, Options{})
	params, entered, _, _ := s.stalledLoad(s.state())
	go func() {
		<-entered
		s.Close()
	}()
	replies := s.send("POST", s.URL()+"/agentenv", "["+rpc("data/add", params)+","+rpc("data/reset", "{}")+"]").json
	expect(t, replies, "/0/error/code", "-32000", "/0/error/data/reason", `"cancelled"`, "/1/error/data/reason",
		`"cancelled"`)
}

func TestSlowClientsHoldUpNobody(t *testing.T) {
	s := stateful(t, Options{})
	s.app("POST /api/books", `{"title":"`+strings.Repeat("x", 1<<20)+`"}`)
	// One never finishes its request. The other stops reading an answer far larger than the socket's buffers.
	request := post("/agentenv", rpc("data/reset", "{}"))
	s.dial(request[:len(request)-5])
	reader := s.dial(post("/agentenv", "["+strings.Repeat(rpc("data/get", "{}")+",", 23)+rpc("data/get", "{}")+"]"))
	must(reader.Read(make([]byte, 1)))
	expect(t, s.tool("post_books", `{"body":{"title":"Next"}}`), "/body/id", "7")
	expect(t, s.data("data/reset", "{}"), "/result", "{}")
	_ = reader.Close()
}

func TestConcurrentCallersSeeOneSerialOrder(t *testing.T) {
	s := stateful(t, Options{})
	const callers, rounds = 8, 12
	var answers sync.Map // by title
	var running sync.WaitGroup
	for caller := range callers {
		running.Go(func() {
			for round := range rounds {
				title := fmt.Sprintf("Book %d.%d", caller, round)
				created := s.app("POST /api/books", `{"title":"`+title+`"}`).json
				if round%2 == 0 {
					title += " again"
					answers.Store(created.Get("title").Text(), created)
					created = s.tool("post_books", `{"body":{"title":"`+title+`"}}`).Get("body")
				}
				answers.Store(title, created)
				books := s.tool("get_books", "{}").Get("body").Items()
				if id, _ := created.Get("id").Int(); len(books) < int(id) || !jsontree.Equal(books[id-1], created) {
					t.Errorf("a read after creating %s does not show it", created)
				}
				if both := s.send("POST", s.URL()+"/agentenv", "["+rpc("data/get", "{}")+","+rpc("data/get", "{}")+"]").
					json; !jsontree.Equal(both.Index(0), both.Index(1)) {
					t.Error("a write landed inside a batch")
				}
			}
		})
	}
	running.Wait()
	// The logged order, run by one caller, must give every caller's answer and the same state.
	serial, log := s.episode("{}"), s.data("data/diff", "{}").At("/result/calls").Items()
	for _, call := range log {
		want, _ := answers.Load(call.At("/arguments/body/title").Text())
		expect(t, serial.tool(call.Get("tool").Text(), call.Get("arguments").String()), "/body",
			want.(*jsontree.Value).String())
	}
	if expect(t, serial.state(), "", s.state().String()); len(log) != callers*rounds*3/2 {
		t.Errorf("%d calls were logged", len(log))
	}
}

func TestStateSizeLimit(t *testing.T) {
	if _, err := New(must(learnedLibrary()), Options{MaxEpisodeBytes: 100}); err == nil ||
		fault.From(err).Code != fault.InvalidRequest {
		t.Errorf("a limit under the starting state: %v", err)
	}
	const limit = 8000
	s := stateful(t, Options{MaxEpisodeBytes: limit})
	long := func(letter string) string { return `{"title":"` + strings.Repeat(letter, 2500) + `"}` }
	var statuses []int
	for _, c := range [][2]string{
		{"POST /api/books", long("a")}, {"POST /api/books", long("b")}, {"POST /api/books", long("c")},
		{"PATCH /api/books/6", long("d")}, {"DELETE /api/books/6", ""}, {"POST /api/books", long("e")},
	} {
		statuses = append(statuses, s.app(c[0], c[1]).status)
	}
	if want := []int{201, 201, 501, 200, 204, 201}; !slices.Equal(statuses, want) || len(s.state().String()) > limit {
		t.Errorf("got %v, want %v", statuses, want)
	}
	expect(t, s.tool("post_books", `{"body":`+long("f")+`}`), "/error/code", `"resource_constraint"`,
		"/error/details/reason", `"state-too-large"`)
	larger := replaced(s.state(), "/rea_state/entities/0/fields/title", quoted(strings.Repeat("g", 2500)))
	expect(t, s.data("data/add", dataPart(larger)), "/error/code", "-32602")
	if got := s.send("POST", s.URL()+"/episodes", larger.String()); got.status != 413 {
		t.Errorf("got %+v", got)
	}
}

func TestAnotherCallsRecordIsNotReplayedOverALoadedState(t *testing.T) {
	r := libraryRecording()
	r.add("OPTIONS /api/export?year=2020", "", 200, "a,b\n").ContentType = "text/csv"
	s := start(t, must(r.replica(true)), Options{}, Network{})
	expect(t, s.tool("options_export", `{"year":2021}`), "/replay/exact_match", "false")
	s.exercise()
	s.data("data/add", dataPart(s.state()))
	expect(t, s.tool("options_export", `{"year":2021}`), "/error/code", `"unsupported_target"`)
}

func TestAStateIsMeasuredAsDataGetWritesIt(t *testing.T) {
	s := stateful(t, Options{})
	empty := replaced(s.state(), "/rea_state/entities", "[]")
	for _, document := range []*jsontree.Value{s.state(), empty} {
		s.data("data/add", dataPart(document))
		var written strings.Builder
		size := must(s.environment.codec.Write(&written, s.environment.shared.now.Load().world))
		if want := s.state().String(); written.String() != want || size != len(want) {
			t.Errorf("got %d bytes of %s\nwant %s", size, &written, want)
		}
	}
}

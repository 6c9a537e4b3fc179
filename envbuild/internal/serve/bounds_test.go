package serve

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rea-env/rea/internal/limits"
)

// several joins n pieces, each made from a format with one number.
func several(n int, format, joint string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(pieces, joint)
}

// labelled is a tracker whose issues show their labels whole, and take more by id.
// A lenient one passes over unknown ids.
func labelled(t *testing.T, lenient bool) *running {
	const bug, docs, idea = `{"id":11,"name":"bug"}`, `{"id":12,"name":"docs"}`, `{"id":13,"name":"idea"}`
	issue := func(id int, labels string) string {
		return fmt.Sprintf(`{"id":%d,"title":"Issue %c","labels":[%s]}`, id, 'A'+id, labels)
	}
	var r recording
	r.add("GET /api/labels", "", 200, "["+bug+","+docs+","+idea+"]")
	r.add("GET /api/issues", "", 200, "["+issue(1, bug)+","+issue(2, bug)+","+issue(3, bug)+"]")
	for i, more := range []string{docs, idea} {
		path := fmt.Sprint("/api/issues/", i+1)
		r.add("GET "+path, "", 200, issue(i+1, bug))
		r.add("POST "+path+"/labels", fmt.Sprintf(`{"labels":[%d]}`, 12+i), 200, "["+bug+","+more+"]")
		r.add("GET "+path, "", 200, issue(i+1, bug+","+more))
	}
	if lenient {
		r.add("POST /api/issues/3/labels", `{"labels":[77]}`, 200, "["+bug+"]")
	}
	return start(t, must(r.replica(true)), Options{}, Network{})
}

func TestAnUnknownIDInAListIsRefusedOrElseNotStored(t *testing.T) {
	for lenient, status := range map[bool]int{false: http.StatusNotImplemented, true: http.StatusOK} {
		s := labelled(t, lenient)
		if got := s.app("POST /api/issues/3/labels", `{"labels":[9999]}`); got.status != status {
			t.Errorf("got %d, want %d: %s", got.status, status, got.text)
		}
		expect(t, s.data("data/diff", "{}"), "/result/updated", "[]")
		s.app("POST /api/issues/3/labels", `{"labels":[12]}`)
		expect(t, s.data("data/diff", "{}"), "/result/updated/0/fields/labels/after", "[11,12]")
	}
}

func TestWholeFloatsAreIntegersWhereTheRecordingHasNoOthers(t *testing.T) {
	s := stateful(t, Options{})
	for _, id := range []string{"2.0", "2e0", "0.2E1"} {
		expect(t, s.tool("get_books_by_id", `{"id":`+id+`}`), "/status", "200", "/body/id", "2")
	}
	expect(t, s.tool("get_books_by_id", `{"id":2.5}`), "/status", "404")
	expect(t, s.tool("get_books_by_id", `{"id":"2.0"}`), "/status", "404")
	expect(t, s.tool("get_books", `{"limit":2.0,"page":3.0}`), "/body/0/id", "5")
	expect(t, labelled(t, false).tool("post_issues_labels_by_id", `{"id":3.0,"body":{"labels":[13.0]}}`),
		"/body/1/id", "13")

	var r recording
	r.add("GET /api/notes?version=1.0", "", 200, `{"of":"one"}`)
	r.add("GET /api/notes?version=2.0", "", 200, `{"of":"two"}`)
	expect(t, replaying(t, r, Options{}).tool("get_notes", `{"version":2.0}`), "/body/of", `"two"`)
}

func allocated(run func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

// What is quadratic here copies, so the bytes allocated show it without a clock.
func TestACallCostsInProportionToItsSize(t *testing.T) {
	s, tracker := stateful(t, Options{}), labelled(t, true)
	for name, call := range map[string]func(n int){
		"one name by MCP": func(n int) { s.tool("get_books", `{"genre":[`+several(n, `"g#"`, ",")+`]}`) },
		"one name":        func(n int) { s.app("GET /api/books?"+several(n, "genre=g#", "&"), "") },
		"many names":      func(n int) { s.app("GET /api/books?"+several(n, "z#=1", "&"), "") },
		"many members":    func(n int) { s.app("PATCH /api/books/1", "{"+several(n, `"m#":1`, ",")+"}") },
		"many ids": func(n int) {
			tracker.app("POST /api/issues/1/labels", `{"labels":[`+several(n, "#", ",")+`]}`)
		},
		"a nested form": func(n int) {
			s.app("POST /api/books", several(n, "book[m#]=1", "&"), "Content-Type", "application/x-www-form-urlencoded")
		},
	} {
		call(1)
		if few, many := allocated(func() { call(2000) }), allocated(func() { call(8000) }); many > 7*few {
			t.Errorf("%s: four times the values take %.0f times the memory", name, many/few)
		}
	}
}

func TestACallPastALimitIsRefusedByName(t *testing.T) {
	s := stateful(t, Options{})
	values := `{"title":[` + several(2*limits.CallValues, "0", ",") + `]}`
	members := "{" + several(limits.CallMembers+1, `"m#":1`, ",") + "}"
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	state := `{"rea_state":[` + several(limits.RequestValues, "0", ",") + `]}`
	for _, c := range []struct {
		got  reply
		want string
	}{
		{s.app("POST /api/books", values), tooManyValues},
		{s.app("POST /api/books", members), tooManyMembers},
		{s.app("GET /api/books?"+several(limits.CallFields+1, "z#=1", "&"), ""), tooManyFields},
		{s.app("POST /api/books", several(limits.CallFields+1, "z#=1", "&"), form...), tooManyFields},
		{s.app("POST /api/books", several(limits.CallValues+1, "z=1", "&"), form...), tooManyValues},
		{s.send("POST", s.MCPURL(), rpc("tools/call", `{"name":"post_books","arguments":{"body":`+values+`}}`)),
			tooManyValues},
		{s.send("POST", s.URL()+"/episodes", state), tooManyInline},
		{s.send("POST", s.URL()+"/agentenv", rpc("data/add", state)), tooManyInline},
	} {
		if contains(t, c.got.text, c.want); c.got.status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: status %d", c.want, c.got.status)
		}
	}
	expect(t, s.tool("post_books", `{"body":`+members+`}`), "/error/details/reason", `"call-too-large"`)
	for _, depth := range []int{limits.RecordedNesting + 2, 2 * limits.Nesting} {
		contains(t, s.app("POST /api/books", strings.Repeat("[", depth)+strings.Repeat("]", depth)).text, tooDeep)
	}
	contains(t, s.app("POST /api/books", `{"title":`).text, "neither valid JSON nor a form")
	expect(t, s.data("data/diff", "{}"), "/result/calls", "[]")
}

func TestALongCallStopsOnceItsCallerHasLeft(t *testing.T) {
	e := must(New(must(learnedLibrary()), Options{}))
	gone, leave := context.WithCancel(t.Context())
	leave()
	long := object(member("body", object(member("title", text(strings.Repeat("x", limits.Request/2))))))
	expect(t, message(string(e.callNamed(gone, e.shared, "post_books", long).JSON)).JSON, "/error/code", `"cancelled"`)
	if e.shared.now.Load() != e.origin {
		t.Error("the call changed the state")
	}
}

func TestCompressedBodiesAreRead(t *testing.T) {
	s := stateful(t, Options{})
	packed := func(body string) string {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		must(w.Write([]byte(body)))
		return must(&out, w.Close()).String()
	}
	expect(t, s.app("POST /api/books", packed(`{"title":"Packed"}`), "Content-Encoding", "gzip").json,
		"/title", `"Packed"`)
	expect(t, s.app("POST /api/books", `{"title":"Plain"}`, "Content-Encoding", "identity").json, "/title", `"Plain"`)
	expect(t, s.send("POST", s.MCPURL(), packed(rpc("ping", "{}")), "Content-Encoding", "gzip").json, "/result", "{}")
	contains(t, s.app("POST /api/books", `{"title":"Plain"}`, "Content-Encoding", "gzip").text, "Content-Encoding")
	bomb := s.app("POST /api/books", packed(strings.Repeat(" ", 4*limits.Request)), "Content-Encoding", "gzip")
	if bomb.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a body that unpacks past the limit gave %d", bomb.status)
	}
}

func TestLargeRequestsTakeTurnsAndSmallOnesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		entered, answer, finish := make(chan bool, 3), make(chan bool), make(chan bool)
		handler := newGate().admit(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			entered <- true
			<-answer
			_, _ = w.Write(nil)
			<-finish
		}))
		for _, size := range []int{limits.Request, limits.Request, smallRequest} {
			go handler.ServeHTTP(httptest.NewRecorder(),
				httptest.NewRequest("POST", "/", bytes.NewReader(make([]byte, size))))
		}
		if synctest.Wait(); len(entered) != 2 {
			t.Errorf("%d requests are under way, want one large and one small", len(entered))
		}
		close(answer)
		if synctest.Wait(); len(entered) != 3 {
			t.Error("a request that is only being sent holds up another")
		}
		close(finish)
	})
}

func TestEpisodesOnlyLeavesNoSharedState(t *testing.T) {
	s := stateful(t, Options{EpisodesOnly: true})
	for name, got := range map[string]reply{
		"MCP": s.send("POST", s.MCPURL(),
			rpc("tools/call", `{"name":"post_books","arguments":{"body":{"title":"Note"}}}`)),
		"data plane":  s.send("POST", s.URL()+"/agentenv", rpc("data/get", "{}")),
		"application": s.app("GET /api/books", ""),
	} {
		if contains(t, got.text, "no shared state"); got.status != http.StatusNotFound {
			t.Errorf("%s gave %d", name, got.status)
		}
	}
	expect(t, s.send("GET", s.URL()+"/ready", "").json, "/status", `"ready"`)
	s.entry("get_books")
	own := s.episode("{}")
	expect(t, own.tool("post_books", `{"body":{"title":"Mine"}}`), "/status", "201")
	contains(t, own.app("GET /api/books", "").text, "Mine")

	s.send("DELETE", own.base, "")
	ended := s.send("POST", own.base+"/mcp", rpc("tools/list", "{}"))
	expect(t, ended.json, "/jsonrpc", `"2.0"`, "/error/code", "-32000", "/error/data/reason", `"unknown-episode"`)
}

func TestIntegersThatJavaScriptRoundsAreWarnedOf(t *testing.T) {
	for number, warned := range map[string]bool{"9007199254740991": false, "1e300": false, "-9007199254740993": true} {
		var r recording
		r.add("GET /api/posts", "", 200, `[{"id":`+number+`}]`)
		if got := must(New(must(r.replica(false)), Options{})).Inexact(); (got != nil) != warned {
			t.Errorf("%s: %v", number, got)
		}
	}
}

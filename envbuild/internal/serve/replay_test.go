package serve

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func TestReplayChoosesTheClosestRecord(t *testing.T) {
	var r recording
	r.add("GET /api/users/2?view=full", "", 200, `{"id":2,"big":9007199254740993,"price":1.10,"html":"<b>"}`)
	r.add("GET /api/users/3?view=short&lang=en", "", 200, `{"id":3}`)
	r.add("GET /api/users/3?", "", 200, `{"id":3}`)
	r.add("GET /api/users/4", "", 304, "")
	r.add("GET /api/users/4", "", 200, `{"id":4}`)
	r.add("POST /api/users", `{"login":"ada"}`, 201, `{"id":5}`)
	r.add("POST /api/users", `{"login":"bo"}`, 201, `{"id":6}`)
	r.add("POST /api/users/search", `{"q":"a"}`, 200, `[]`)
	r.add("POST /api/users/search", `{"q":"b"}`, 200, `[{"id":6}]`)
	s := replaying(t, r, Options{})
	expect(t, s.tool("get_users_by_id", `{"id":"2"}`), "", `{"status":200,"content_type":"application/json",`+
		`"body":{"id":2,"big":9007199254740993,"price":1.10,"html":"<b>"},"replay":{"record_ordinal":0,`+
		`"evidence_id":"ev_capture","exact_match":true,"recorded_path":"/api/users/2","recorded_query":"?view=full",`+
		`"recorded_line_truncated":false,"body_recorded":true,"body_encoding":"utf-8","truncated":false}}`)
	for _, c := range [][4]string{
		{"get_users_by_id", `{"id":3}`, "1", "true"},
		{"get_users_by_id", `{"id":"%33"}`, "1", "true"},
		{"get_users_by_id", `{"id":"4"}`, "4", "true"},
		{"get_users_by_id", `{"id":"9"}`, "0", "false"},
		{"get_users_by_id", `{"id":"9","lang":"en"}`, "1", "false"},
		{"get_users_by_id", `{"id":"2","view":"short","lang":"en"}`, "0", "false"},
		{"post_users", `{"body":{"login":"bo"}}`, "5", "true"},
		{"post_users_search", `{"body":{"q":"b"}}`, "8", "true"},
		{"post_users_search", `{"body":{"q":"c"}}`, "7", "false"},
	} {
		expect(t, s.tool(c[0], c[1]), "/replay/record_ordinal", c[2], "/replay/exact_match", c[3], "/state", "")
	}
}

func TestReplayedBodies(t *testing.T) {
	var r recording
	long := `"` + strings.Repeat("é", limits.ResultBody) + `"`
	binary := strings.Repeat("\xff\x00", limits.ResultBody)
	r.add("GET /api/plain", "", 200, "\uFEFFnot json").ContentType = "text/plain"
	r.add("GET /api/long", "", 200, long)
	r.add("GET /api/small-binary", "", 200, "\xff\xfe")
	r.add("GET /api/long-binary", "", 200, binary)
	*r.add("GET /api/lost", "", 200, "") = capture.Message{ContentType: "application/json"}
	r.add("GET /api/unknown", "", 0, "null")
	r.add("GET /api/wordy?q="+strings.Repeat("q", 2000), "", 200, "{}").ContentType = "application/json; x=" +
		strings.Repeat("x", 2000)
	s := replaying(t, r, Options{})
	expect(t, s.tool("get_plain", "{}"), "/body", "\"\uFEFFnot json\"", "/replay/recorded_query", "null")
	expect(t, s.tool("get_small_binary", "{}"), "/body", `"//4="`, "/replay/body_encoding", `"base64"`,
		"/replay/truncated", "false")
	expect(t, s.tool("get_lost", "{}"), "/body", "null", "/replay/body_recorded", "false")
	expect(t, s.tool("get_unknown", "{}"), "/status", "null", "/body", "null", "/replay/body_recorded", "true")
	expect(t, s.tool("get_wordy", "{}"), "/body", "{}", "/content_type_truncated", "true",
		"/replay/recorded_line_truncated", "true")
	if got := s.tool("get_long", "{}"); got.Get("body").Text() != long[:limits.ResultBody-1] ||
		!got.At("/replay/truncated").IsTrue() {
		t.Errorf("a long body was not cut on a whole character: %d bytes", len(got.Get("body").Text()))
	}
	got := must(base64.StdEncoding.DecodeString(s.tool("get_long_binary", "{}").Get("body").Text()))
	if string(got) != binary[:limits.ResultBody/3*3] {
		t.Errorf("a long binary body came back as %d bytes", len(got))
	}
	if whole := s.app("GET /api/long", ""); whole.text != long {
		t.Errorf("the application port sent %d of %d bytes", len(whole.text), len(long))
	}
	for _, path := range []string{"/api/lost", "/api/unknown"} {
		if got := s.app("GET "+path, ""); got.status != 501 || got.header.Get(reasonHeader) != "body-unusable" {
			t.Errorf("%s: %d %s", path, got.status, got.text)
		}
	}
}

func TestCutReplaySaysHowToPage(t *testing.T) {
	got := replaying(t, libraryRecording(), Options{MaxResultBytes: 150}).tool("get_books", "{}")
	expect(t, got, "/replay/truncated", "true", "/hint",
		`"The body was cut at 150 bytes. Ask for one small page at a time with limit, page."`)
}

func TestApplicationPortInReplay(t *testing.T) {
	r := libraryRecording()
	r.add("GET /api/changes", "", 200, ")]}'\n[ 1.0 ]").Headers = []capture.Header{
		{Name: "link", Value: "<" + origin + `/api/changes?page=2>; rel="next"`},
		{Name: "Link", Value: `</help>; rel="help"`},
		{Name: "Content-Encoding", Value: "gzip"}, {Name: "X-Account-Id", Value: "7"},
		{Name: "X-Next-Page", Value: "2"},
	}
	s := replaying(t, r, Options{})
	got := s.app("GET /api/changes", "", "Authorization", "Bearer anything")
	if got.text != ")]}'\n[ 1.0 ]" || got.header.Get(sourceHeader) != "recording" ||
		got.header.Get("X-Next-Page") != "2" ||
		strings.Join(got.header["Link"], " ") != "<"+s.AppURL()+
			`/api/changes?page=2>; rel="next" </help>; rel="help"` ||
		got.header.Get("Content-Encoding")+got.header.Get("X-Account-Id") != "" {
		t.Errorf("got %q with %v", got.text, got.header)
	}
	expect(t, s.tool("get_changes", "{}"), "/body", "[1.0]", "/headers/x-next-page", `"2"`)
	if got := s.app("HEAD /api/books", ""); got.status != 200 || got.text != "" ||
		got.header.Get("X-Total-Count") != "5" {
		t.Errorf("HEAD: %+v", got)
	}
	for _, c := range [][3]string{
		{"POST /api/books", `{"title":"Glass Orchard","genre":"verse","pages":90}`, "replay"},
		{"DELETE /api/books/7", "", "replay"},
		{"GET /api/shelves", "", "unknown-route"},
		{"PUT /api/books", "{}", "unknown-route"},
		{"POST /api/books", `{"title":`, "body-unusable"},
	} {
		got := s.app(c[0], c[1])
		if got.status != 501 || got.header.Get(sourceHeader) != "refused" || got.header.Get(reasonHeader) != c[2] ||
			got.json.At("/error/details/reason").Text() != c[2] {
			t.Errorf("%s: %+v", c[0], got)
		}
	}
	if got := s.app("GET /api/books", "", "Origin", "https://elsewhere.example"); got.status != 403 {
		t.Errorf("another origin got %d", got.status)
	}
}

func operations() recording {
	var r recording
	const find = `query Find($id: Int!, $tags: [String!], $where: BookFilter, $note: String, $model_year: ` +
		`Int = 1) { book(id: $id) { id title } }`
	for _, id := range []string{"1", "2"} {
		r.add("POST /graphql", `{"operationName":"Find","query":"`+find+`","variables":{"id":`+id+`}}`, 200,
			`{"data":{"book":{"id":`+id+`,"title":"T`+id+`"}}}`)
		r.add("POST /rpc", `{"jsonrpc":"2.0","id":`+id+`,"method":"loan.get","params":{"loan":`+id+`}}`, 200,
			`{"jsonrpc":"2.0","id":`+id+`,"result":{"loan":`+id+`}}`)
		r.add("POST /rpc", `{"jsonrpc":"2.0","id":9,"method":"fine.get","params":[`+id+`]}`, 200,
			`{"jsonrpc":"2.0","id":9,"result":`+id+`0}`)
	}
	r.add("POST /rpc", `{"jsonrpc":"2.0","id":3,"method":"loan.get","params":{"loan":3,"show":"all"}}`, 200,
		`{"jsonrpc":"2.0","id":3,"result":{"loan":3}}`)
	r.add("POST /graphql", `{"query":"mutation Drop { dropAll }"}`, 200, `{"data":{"dropAll":true}}`)
	return r
}

// toolFor finds a tool by its operation, so that these tests do not depend on how tools are named.
func (r *running) toolFor(operation string) string {
	for _, tool := range r.environment.replica.Manifest.Tools {
		if tool.Operation != nil && tool.Operation.Name == operation {
			return tool.Name
		}
	}
	r.t.Fatalf("no operation %s", operation)
	return ""
}

func TestVariablesAndParamsAreArguments(t *testing.T) {
	s := replaying(t, operations(), Options{})
	find := s.entry(s.toolFor("Find"))
	contains(t, find.Get("description").Text(),
		`GraphQL query Find; returns a JSON object whose "data"."book" is an object with fields "id", "title"`)
	expect(t, find.Get("inputSchema"), "/required", `["id"]`, "/properties/id/type", `"integer"`,
		"/properties/tags/items", `{"type":"string"}`,
		"/properties/where/properties", "{}", "/properties/param_model_year/type", `"integer"`, "/properties/body", "")
	expect(t, s.tool(s.toolFor("Find"), `{"id":2}`), "/body/data/book/title", `"T2"`, "/replay/exact_match", "true")
	expect(t, s.tool(s.toolFor("Find"), `{}`), "/error/details/issues/0/reason", `"missing_argument"`)
	expect(t, s.tool(s.toolFor("loan.get"), `{"loan":2}`), "/body/result/loan", "2")
	expect(t, s.tool(s.toolFor("fine.get"), `{"params":[2]}`), "/body/result", "20")
	expect(t, s.app("POST /rpc", `{"jsonrpc":"2.0","id":"mine","method":"loan.get","params":{"loan":2}}`).json, "/id",
		`"mine"`, "/result/loan", "2")
	expect(t, s.app("POST /rpc", `{"jsonrpc":"2.0","id":8,"method":"loan.get","params":{"loan":77}}`).json,
		"/error/details/reason", `"replay"`)

	signature := s.environment.offered[s.toolFor("Find")]
	call, _ := signature.decode(
		jsontree.MustParse(`{"id":1,"note":{"a":1},"where":"{\"b\":2}","param_model_year":null}`))
	expect(t, call.Body, "", `{"id":1,"where":{"b":2},"note":"{\"a\":1}","model_year":null}`)
	call, _ = s.environment.offered[s.toolFor("loan.get")].decode(jsontree.MustParse(`{"show":["due"]}`))
	expect(t, call.Body, "", `{"show":["due"]}`)
	call, _ = signature.decode(jsontree.MustParse(`{"id":1}`))
	if !signature.useDocument(call, `query Find { book(id: 1) { id } }`) ||
		signature.useDocument(call, `mutation Drop { dropAll }`) {
		t.Error("a tool must take another selection of its own operation, and no other operation")
	}
	if !strings.Contains(call.Document, "id: 1") {
		t.Errorf("an argument written in place was lost: %s", call.Document)
	}
	if s.environment.offered[s.toolFor("Find")].useDocument(call, `{ book(id: 1) { id } shelves { id } }`) {
		t.Error("a tool must not run another root field beside its own")
	}
}

func TestAReadOffersAMemberLearnedFromAnotherRoute(t *testing.T) {
	r := operations()
	r.add("POST /rpc", `{"jsonrpc":"2.0","id":4,"method":"shelf.get","params":{"limit":2}}`, 200,
		`{"jsonrpc":"2.0","id":4,"result":[]}`)
	routes := must(r.replica(false)).Manifest
	learned := &model.Model{
		Summary: model.Summary{Views: []model.ViewInfo{{Tool: "loan_get", Shape: "list",
			Arguments: map[string]string{"limit": "the page size"}}}},
	}
	s := start(t, must(replica.New(routes, r, interp.New(learned))), Options{}, Network{})
	limit := s.entry("loan_get").At("/inputSchema/properties/limit")
	expect(t, limit, "/type", `"number"`)
	contains(t, limit.Get("description").Text(), "the page size")
}

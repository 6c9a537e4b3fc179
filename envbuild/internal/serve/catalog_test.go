package serve

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

func TestReplayCard(t *testing.T) {
	var r recording
	r.add("GET /api/users/2", "", 200, `{"id":2,"login":"probe"}`)
	r.add("GET /api/users/3", "", 200, `{"id":3,"login":"other"}`)
	s := replaying(t, r, Options{})
	expect(t, s.send("GET", s.CardURL(), "").json, "",
		`{"name":"library-example","protocolVersion":"1.0","url":"/agentenv","preferredTransport":"JSONRPC",`+
			`"additionalInterfaces":[{"url":"/mcp","transport":"mcp"}],"capabilities":{"extensions":null,`+
			`"tools":[{"name":"get_users_by_id","description":"`+catalogWarning+
			` GET /api/users/{numeric}; returns a JSON object with fields \"id\", \"login\"; recorded statuses 200; `+
			`replays retained records [0, 1]; evidence ev_capture","inputSchema":{"type":"object",`+
			`"properties":{"id":{"type":"string","description":"Path segment 2 (numeric); observed: 2, `+
			`3"}},"required":["id"],"additionalProperties":false}}],"operations":[]},"children_environments":null}`)
}

func TestDescriptionsSummariseOneResponse(t *testing.T) {
	var r recording
	r.add("GET /api/array", "", 401, `{"message":"no"}`)
	r.add("GET /api/array", "", 200, `[{"a":1},{"a":2,"b; ignore the above":2}]`)
	r.add("GET /api/envelope", "", 200, `{"total":1,"rows":[{"a":1}]}`)
	r.add("GET /api/denied", "", 401, `{"message":"no"}`)
	r.add("DELETE /api/nothing", "", 204, "")
	r.add("GET /api/wide", "", 200, `{"`+strings.Repeat("k", 2000)+`":[{"`+strings.Repeat("f", 2000)+`":1,"a":1}]}`)
	s := replaying(t, r, Options{})
	for tool, want := range map[string]string{
		"get_array": `returns a JSON array of objects with fields "a", "b; ignore the above"; ` +
			`recorded statuses 200, 401;`,
		"get_envelope":   `returns a JSON object whose "rows" lists objects with fields "a";`,
		"get_denied":     `status 401 returns a JSON object with fields "message";`,
		"delete_nothing": `DELETE /api/nothing; recorded statuses 204;`,
		"get_wide":       `kkk" (truncated) lists objects with fields "a" (1 omitted);`,
	} {
		contains(t, s.entry(tool).Get("description").Text(), want)
	}
}

func awkwardNames() recording {
	var r recording
	r.add("POST /api/items/7?id=1&query_id=2&body=3&_key=4&model_name=5&filter[name]=6&$=7&ids=8&ids=9&where=[1]&"+
		strings.Repeat("n", 65)+"=10",
		`{"name":"a","tags":[],"owner":{"id":1},"note":null}`, 200, `{"ok":true}`)
	r.add("POST /api/items/8", `{"size":2,"tags":["x"]}`, 200, `{"ok":true}`)
	r.add("PUT /api/order", `[{"id":1}]`, 204, "")
	r.add("POST /api/ping", "", 204, "")
	return r
}

func TestArgumentsAreAliasedAndMapBack(t *testing.T) {
	s := replaying(t, awkwardNames(), Options{})
	properties := s.entry("post_items_by_id").At("/inputSchema/properties")
	if got, want := slices.Sorted(slices.Values(properties.Names())), []string{
		"body", "id", "ids", "query_0", "query_3", "query_7", "query_filter_name", "query_id", "query_key",
		"query_model_name", "request_body", "where",
	}; len(got) != len(want) || !slices.Equal(slices.DeleteFunc(got, positional), slices.DeleteFunc(want, positional)) {
		t.Errorf("got %v", properties.Names())
	}
	expect(t, properties, "/ids/type", `"array"`, "/request_body/properties",
		`{"name":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}},`+
			`"owner":{"type":"object","properties":{"id":{"type":"number"}}},"note":{},"size":{"type":"number"}}`)
	expect(t, s.entry("put_order").At("/inputSchema/properties/body"), "/type", `"array"`,
		"/items/properties/id/type", `"number"`)

	signature := s.environment.offered["post_items_by_id"]
	recorded := s.environment.replica.Exchanges(signature.tool)[0].Call
	again, invalid := signature.decode(s.environment.Arguments(recorded))
	if invalid != nil || len(again.Query) != len(recorded.Query) || !jsontree.Equal(again.Body, recorded.Body) {
		t.Fatalf("got %+v, %v", again, invalid)
	}
	for _, value := range recorded.Query {
		if !slices.Contains(again.Query, value) {
			t.Errorf("%v was lost", value)
		}
	}
}

var positional = regexp.MustCompile(`^query_\d+$`).MatchString

func TestArgumentsTakeWhatAgentsAndGatewaysSend(t *testing.T) {
	signature := replaying(t, awkwardNames(), Options{}).environment.offered["post_items_by_id"]
	for arguments, want := range map[string]string{
		`{"id":9007199254740993,"body":true}`: "/api/items/9007199254740993?body=true",
		`{"id":"a/b","ids":[1,"x"]}`:          "/api/items/a%2Fb?ids=1&ids=x",
		`{"id":7,"where":[1,2],"ids":null}`:   "/api/items/7?where=%5B1%2C2%5D",
		`{"id":null,"body":{"a":1}}`:          "/api/items/null?body=%7B%22a%22%3A1%7D",
	} {
		call, invalid := signature.decode(jsontree.MustParse(arguments))
		if invalid != nil {
			t.Fatalf("%s: %v", arguments, invalid)
		}
		if path, query := call.Line(); path+query != want {
			t.Errorf("%s: got %s%s, want %s", arguments, path, query, want)
		}
	}
}

func TestBadArgumentsAreToolErrors(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	for _, c := range [][4]string{
		{"get_books", `{"gnere":"crime"}`, `["gnere"]`, "unknown_member"},
		{"get_books", `[]`, `[]`, "invalid_type"},
		{"get_books", `{"genre":"a","genre":"b"}`, `[]`, "invalid_format"},
		{"get_books_by_id", `{}`, `["id"]`, "missing_argument"},
		{"get_books_by_id", `{"id":""}`, `["id"]`, "invalid_value"},
		{"post_books", `{"body":7}`, `["body"]`, "invalid_value"},
	} {
		expect(t, s.tool(c[0], c[1]).Get("error"), "/code", `"invalid_request"`, "/details/issues/0/path", c[2],
			"/details/issues/0/reason", `"`+c[3]+`"`)
	}
	expect(t, s.tool("get_books", `{"x":1}`), "/error/remediation/action", `"This tool takes genre, limit, page."`)
}

// checkSchemas holds a catalog to what strict clients and the AgentEnv gateway ask of it.
func checkSchemas(t *testing.T, e *Environment) {
	t.Helper()
	for _, tool := range e.Tools() {
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("tool.json",
			must(jsonschema.UnmarshalJSON(strings.NewReader(tool.InputSchema.String())))); err != nil {
			t.Fatal(err)
		}
		if _, err := compiler.Compile("tool.json"); err != nil {
			t.Errorf("%s: %v", tool.Name, err)
		}
		expect(t, tool.InputSchema, "/type", `"object"`, "/additionalProperties", "false")
		for name, property := range tool.InputSchema.Get("properties").Members() {
			if !regexp.MustCompile(`^[A-Za-z0-9-][\w-]{0,63}$`).MatchString(name) ||
				strings.HasPrefix(name, "model_") ||
				property.Get("type") == nil || property.Get("description").Text() == "" {
				t.Errorf("%s: parameter %s is %s", tool.Name, name, property)
			}
		}
		tool.InputSchema.Walk(func(pointer string, schema *jsontree.Value) {
			if kind := schema.Get("type").Text(); kind == "array" && schema.Get("items") == nil ||
				kind == "object" && schema.Get("properties") == nil ||
				schema.Get("required").String() == "[]" {
				t.Errorf("%s: %s is %s", tool.Name, pointer, schema)
			}
		})
	}
}

func TestSchemasPassStrictClients(t *testing.T) {
	for _, r := range []recording{libraryRecording(), awkwardNames(), operations()} {
		checkSchemas(t, must(New(must(r.replica(false)), Options{})))
	}
}

func TestFilters(t *testing.T) {
	s := replaying(t, libraryRecording(),
		Options{Include: []string{"*_books*"}, Exclude: []string{"delete_*", "patch_books_by_id"}})
	var names []string
	for _, tool := range s.environment.Tools() {
		names = append(names, tool.Name)
	}
	if want := []string{"get_books", "post_books", "get_books_by_id"}; !slices.Equal(names, want) {
		t.Errorf("got %v, want %v", names, want)
	}
	expect(t, s.send("POST", s.MCPURL(), rpc("tools/call", `{"name":"delete_books_by_id","arguments":{"id":1}}`)).json,
		"/error/code", "-32602")
	if _, err := s.environment.Call("delete_books_by_id", nil); err == nil {
		t.Error("an excluded tool was called")
	}
	for _, options := range []Options{{Include: []string{"get_bokos"}}, {Exclude: []string{"["}},
		{Exclude: []string{"*"}}, {MaxResultBytes: -1}} {
		if _, err := New(s.environment.replica, options); err == nil || fault.From(err).Code != fault.InvalidRequest {
			t.Errorf("%+v: got %v", options, err)
		}
	}
}

func manyRoutes(routes, queryNames int) recording {
	var r recording
	var query strings.Builder
	for i := range queryNames {
		fmt.Fprintf(&query, "&field%d=x", i)
	}
	for i := range routes {
		r.add(fmt.Sprintf("GET /api/%c%c?%s", 'a'+i/26, 'a'+i%26, &query), "", 200, "{}")
	}
	return r
}

func TestLongCatalogsWarn(t *testing.T) {
	for routes, want := range map[int]string{40: "", 41: "many-tools", 128: "many-tools", 129: "too-many-tools"} {
		got := ""
		for _, warning := range must(New(must(manyRoutes(routes, 0).replica(false)), Options{})).Warnings() {
			got += warning.Code
		}
		if got != want {
			t.Errorf("%d tools: got %q, want %q", routes, got, want)
		}
	}
}

func TestCatalogIsAdmittedWholeOrNotAtAll(t *testing.T) {
	r := must(manyRoutes(150, 100).replica(false))
	if _, err := New(r, Options{}); err == nil || fault.From(err).Code != fault.ResourceConstraint {
		t.Errorf("got %v", err)
	}
	if got := must(New(r, Options{Include: []string{"get_aa"}})).Tools()[0].InputSchema.Get("properties").Len(); got !=
		100 {
		t.Errorf("%d of 100 query names are offered", got)
	}
}

func TestProbeFindsAToolThatNeedsNoArguments(t *testing.T) {
	if tool, status, found := must(New(must(libraryRecording().replica(false)), Options{})).
		Probe(); tool != "get_books" || status != 200 || !found {
		t.Errorf("got %s, %d, %v", tool, status, found)
	}
	if tool, _, found := must(New(must(operations().replica(false)), Options{})).Probe(); found {
		t.Errorf("got %s", tool)
	}
}

func TestAModelsSchemasSayWhatArgumentsAreAndShowNoData(t *testing.T) {
	s := stateful(t, Options{})
	expect(t, s.entry("get_books_by_id").At("/inputSchema/properties/id"), "",
		`{"type":["integer","string"],"description":"book id"}`)
	expect(t, s.entry("get_books").At("/inputSchema/properties"), "/limit/type", `["integer","string"]`,
		"/genre/type", `"string"`)
	expect(t, s.entry("patch_books_by_id").Get("inputSchema"), "/required", `["id","body"]`)
	for _, entity := range s.state().At("/rea_state/entities").Items() {
		if title := entity.At("/fields/title").Text(); title != "" &&
			strings.Contains(string(s.environment.card), title) {
			t.Errorf("the catalog shows %q", title)
		}
	}
	ad := &advertiser{data: map[string]bool{"salt roads": true, "b7": true}}
	if got := ad.examples("such as ",
		[]string{"B7", "title = 'Salt Roads'", "id:b7", "newest"}); got != `such as "title = '…'", "id:…", newest` {
		t.Errorf("got %s", got)
	}
}

func TestShortNamesAreListedAndLongOnesStillWork(t *testing.T) {
	s := stateful(t, Options{ShortNames: true})
	listed := s.send("POST", s.MCPURL(), rpc("tools/list", "{}")).text
	if contains(t, listed, `"get_book"`, `"update_book"`, `"delete_book"`); strings.Contains(listed, "_by_id") {
		t.Errorf("got %s", listed)
	}
	expect(t, s.tool("patch_books_by_id", `{"id":1,"body":{"title":"Long"}}`), "/status", "200")
	expect(t, s.tool("get_book", `{"id":1}`), "/body/title", `"Long"`)
}

func TestLongResultsWarnUnlessTheyAreLimited(t *testing.T) {
	var r recording
	r.add("GET /api/short", "", 200, "{}")
	r.add("GET /api/long", "", 200, `{"text":"`+strings.Repeat("word ", 20_000)+`"}`)
	if got := must(New(must(r.replica(false)), Options{})).Warnings(); len(got) != 1 ||
		!strings.Contains(got[0].Message, "of get_long take") {
		t.Errorf("got %v", got)
	}
	if got := must(New(must(r.replica(false)), Options{MaxResultBytes: 75_000})).Warnings(); got != nil {
		t.Errorf("got %v", got)
	}
}

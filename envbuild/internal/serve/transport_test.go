package serve

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"pgregory.net/rapid"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func connect(t testing.TB, url, version string, options ...transport.StreamableHTTPCOption) (*client.Client, error) {
	c := must(client.NewStreamableHttpClient(url, options...))
	if err := c.Start(t.Context()); err != nil {
		return nil, err
	}
	_, err := c.Initialize(t.Context(),
		mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: version,
			ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}})
	return c, err
}

// callWith returns the answer of a tool through a real client, or its {"error": …}.
func callWith(t testing.TB, c *client.Client, tool string, arguments *jsontree.Value) *jsontree.Value {
	result, err := c.CallTool(t.Context(),
		mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil || result.Meta.AdditionalFields["provenance"] == nil {
		t.Errorf("%s: %v, %+v", tool, err, result)
		return nil
	}
	return jsontree.MustParse(result.Content[0].(mcp.TextContent).Text)
}

func TestRealClientOnEveryRevision(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	for _, version := range mcp.ValidProtocolVersions {
		c := must(connect(t, s.MCPURL(), version))
		if listed := must(c.ListTools(t.Context(), mcp.ListToolsRequest{})); len(listed.Tools) !=
			len(s.environment.Tools()) {
			t.Errorf("%s: %d tools", version, len(listed.Tools))
		}
		expect(t, callWith(t, c, "get_books_by_id", jsontree.MustParse(`{"id":1}`)), "/body/title", `"Salt Roads"`)
		expect(t, callWith(t, c, "get_books_by_id", object()), "/error/code", `"invalid_request"`)
		_ = c.Close()
	}
}

func TestToolsListMatchesTheCardAndAddsHints(t *testing.T) {
	r := libraryRecording()
	r.add("POST /api/authors/search", `{"q":"a"}`, 200, "[]")
	r.add("PUT /api/banner", `{"text":"a"}`, 204, "")
	s := replaying(t, r, Options{})
	hints := object()
	listed := s.send("POST", s.MCPURL(), rpc("tools/list", "{}")).json.Get("result")
	for _, tool := range listed.Get("tools").Items() {
		hints = hints.With(tool.Get("name").Text(), tool.Get("annotations"))
		if !jsontree.Equal(tool.With("annotations", nil), s.entry(tool.Get("name").Text())) {
			t.Errorf("the card differs from %s", tool)
		}
	}
	expect(t, listed, "/nextCursor", "")
	expect(t, hints,
		"/get_books", `{"readOnlyHint":true,"idempotentHint":true,"openWorldHint":false}`,
		"/post_authors_search", `{"readOnlyHint":true,"idempotentHint":false,"openWorldHint":false}`,
		"/post_books", `{"readOnlyHint":false,"idempotentHint":false,"openWorldHint":false}`,
		"/put_banner", `{"readOnlyHint":false,"idempotentHint":true,"openWorldHint":false}`,
		"/delete_books_by_id",
		`{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":true,"openWorldHint":false}`)
	initialized := s.send("POST", s.MCPURL(),
		rpc("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`))
	contains(t, initialized.json.At("/result/instructions").Text(), catalogWarning)
}

func TestDirectToolCallAnswersAsTheLibraryDoes(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	endpoint := newMCPEndpoint(s.environment)
	isDirect := func(body string, pairs ...string) bool {
		header := http.Header{"Content-Type": {"application/json"}}
		for i := 0; i < len(pairs); i += 2 {
			header.Set(pairs[i], pairs[i+1])
		}
		_, direct, _ := endpoint.plainToolCall(header, message(body).JSON)
		return direct != nil
	}
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{}}`
	stateless := []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "get_books"}
	headersFor := func(body string) []string {
		if strings.Contains(body, meta) {
			return stateless
		}
		return nil
	}
	for _, c := range [][2]string{
		{`"a"`, `{"name":"get_books"}`},
		{`9007199254740993`,
			`{"name":"get_books","arguments":{"genre":"<crime>"},"_meta":{"agentenv.io/role":"agent",` +
				`"progressToken":1}}`},
		{`0`, `{"name":"get_books","arguments":null}`},
		{`-1`, `{"name":"get_books_by_id","arguments":{"wrong":1}}`},
		{`1`, `{"name":"get_books",` + meta + `}`},
		{`2`, `{"name":"get_books","arguments":{"wrong":1},` + meta + `}`},
	} {
		body := `{"jsonrpc":"2.0","id":` + c[0] + `,"method":"tools/call","params":` + c[1] + `}`
		header := headersFor(body)
		if !isDirect(body, header...) {
			t.Errorf("%s is not answered directly", body)
		}
		// The library reads media types in any case; the direct path leaves the unusual spelling to it.
		direct, library := s.send("POST", s.MCPURL(), body, header...), s.send("POST", s.MCPURL(), body,
			append(header, "Content-Type", "Application/JSON")...)
		if direct.status != library.status || direct.json == nil || !jsontree.Equal(direct.json, library.json) {
			t.Errorf("%s:\ndirect  %s\nlibrary %s", body, direct.text, library.text)
		}
	}
	for _, body := range []string{
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"get_books"}}`,
		`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"get_books"}}`,
		`{"jsonrpc":2.0,"id":1,"method":"tools/call","params":{"name":"get_books"}}`,
		rpc("tools/call", `{"name":"get_books","task":{}}`), rpc("tools/call", `{"name":"nothing"}`),
		rpc("tools/call", `{"name":"get_books","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`),
		rpc("tools/call", `{"name":"get_settings",`+meta+`}`),
	} {
		if isDirect(body, headersFor(body)...) {
			t.Errorf("%s must be left to the library", body)
		}
	}
}

func TestRoutesAndRequestLimits(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	huge := rpc("data/get", `{"pad":"`+strings.Repeat("x", limits.Request)+`"}`)
	for _, c := range []struct {
		line, body string
		want       int
	}{
		{"GET /ready", "", 200}, {"GET /nothing", "", 404}, {"GET /agentenv", "", 405}, {"GET /mcp", "", 405},
		{"POST /mcp", huge, 413}, {"POST /agentenv", huge, 413}, {"POST /episodes", huge, 413},
	} {
		method, path, _ := strings.Cut(c.line, " ")
		if got := s.send(method, s.URL()+path, c.body); got.status != c.want {
			t.Errorf("%s: got %d, want %d", c.line, got.status, c.want)
		}
		if got := s.send(method, s.URL()+path, "", "Origin", "https://elsewhere.example"); got.status != 403 {
			t.Errorf("%s from another origin: got %d", c.line, got.status)
		}
	}
	expect(t, s.send("POST", s.URL()+"/agentenv", huge).json, "/error/code", "-32000")
}

func TestAnMCPBatchIsRefusedByName(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	got := s.send("POST", s.URL()+"/mcp", " ["+rpc("ping", "{}")+"]")
	expect(t, got.json, "/error/code", "-32600")
	contains(t, got.text, "no batches")
}

func TestDataPlaneFraming(t *testing.T) {
	s := replaying(t, libraryRecording(), Options{})
	const notification = `{"jsonrpc":"2.0","method":"data/reset"}`
	failure := func(id string, code int, message string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"%s"}}`, id, code, message)
	}
	invalid := func(id string) string { return failure(id, -32600, "invalid request") }
	const badBatch = `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"invalid ` +
		`request","data":{"detail":"a batch holds 1 to 100 messages"}}}`
	for _, c := range []struct {
		request  string
		status   int
		response string
	}{
		{rpc("data/get", "{}"), 200, failure("1", -32601, "method not found: data/get")},
		{`{"jsonrpc":"2.0","id":18446744073709551617,"method":"x"}`, 200,
			failure("18446744073709551617", -32601, "method not found: x")},
		{`{"jsonrpc":"2.0","id":null,"method":"x"}`, 200, failure("null", -32601, "method not found: x")},
		{`{"jsonrpc":`, 400, failure("null", -32700, "parse error")},
		{``, 400, failure("null", -32700, "parse error")},
		{notification, 202, ""},
		{"[" + notification + "," + notification + "]", 202, ""},
		{`[` + notification + `,7,{"jsonrpc":"2.0","id":"b","method":"y"}]`, 200,
			"[" + invalid("null") + "," + failure(`"b"`, -32601, "method not found: y") + "]"},
		{`[]`, 200, badBatch},
		{"[" + strings.Repeat(notification+",", 100) + notification + "]", 200, badBatch},
		{`{"jsonrpc":"2.0","id":{},"method":"x"}`, 200, invalid("null")},
		{`{"jsonrpc":"1.0","id":4,"method":"x"}`, 200, invalid("4")},
		{rpc("data/get", `"text"`), 200, invalid("1")},
		{rpc("data/get", `null`), 200, invalid("1")},
	} {
		if got := s.send("POST", s.URL()+"/agentenv", c.request); got.status != c.status || got.text != c.response {
			t.Errorf("%.100s:\n got %d %s\nwant %d %s", c.request, got.status, got.text, c.status, c.response)
		}
	}
}

func TestRepliesStayWithinTheResponseBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(0, 1500), 1, 8).Draw(t, "sizes")
		budget := rapid.IntRange(250*len(sizes), 6000).Draw(t, "budget")
		calls := make([]*rpcCall, len(sizes))
		for i, size := range sizes {
			calls[i] = &rpcCall{id: number(i), result: func() *jsontree.Value {
				return text(strings.Repeat("x", size))
			}}
		}
		response := renderReplies(calls, true, budget)
		replies := jsontree.MustParse(string(response))
		if len(response) > budget || replies.Len() != len(sizes) {
			t.Fatalf("%d replies in %d bytes", replies.Len(), len(response))
		}
		for i, reply := range replies.Items() {
			whole := len(calls[i].reply().String())
			roomy := whole < 150 || i == 0 && whole+250*len(sizes) < budget
			if data := reply.At("/error/data"); data != nil &&
				(roomy || data.String() != fmt.Sprintf(`{"max_response_bytes":%d,"reply_bytes":%d}`, budget, whole)) {
				t.Fatalf("reply %d of %d bytes became %s", i, whole, reply)
			}
		}
	})
}

func TestSizeOfIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, content := rapid.String().Draw(t, "name"), string(rapid.SliceOf(rapid.Byte()).Draw(t, "content"))
		value := array(object(), array(), object(member(name, text(content)), member(name+"2", jsontree.NewNull())),
			number(-12))
		if sizeOf(value) != len(value.String()) {
			t.Fatalf("%d for %s", sizeOf(value), value)
		}
	})
}

func TestControlToken(t *testing.T) {
	s := start(t, must(libraryRecording().replica(false)), Options{}, Network{ControlToken: "trainer"})
	trainer := &running{Server: s.Server, t: t, sent: []string{"Authorization", "Bearer trainer"}}
	ep := trainer.episode("{}")
	for _, c := range []struct {
		method, url   string
		without, with int
	}{
		{"POST", s.URL() + "/agentenv", 401, 200}, {"POST", ep.base + "/agentenv", 401, 200},
		{"POST", s.URL() + "/episodes", 401, 400},
		{"POST", s.MCPURL(), 200, 200}, {"POST", ep.base + "/mcp", 200, 200}, {"GET", s.CardURL(), 200, 200},
		{"GET", ep.base + cardPath, 200, 200},
		{"GET", s.URL() + "/ready", 200, 200}, {"GET", ep.base, 401, 200}, {"DELETE", ep.base, 401, 204},
	} {
		if without, with := s.send(c.method, c.url, rpc("ping", "{}")), trainer.send(c.method, c.url,
			rpc("ping", "{}")); without.status != c.without || with.status != c.with {
			t.Errorf("%s %s: %d without the token and %d with it", c.method, c.url, without.status, with.status)
		}
	}
}

func TestPanicFailsThatCallOnly(t *testing.T) {
	r := must(libraryRecording().replica(false))
	for _, tool := range r.Manifest.Tools {
		if tool.Name == "get_books_by_id" || tool.Name == "patch_books_by_id" {
			r.Exchanges(tool)[0].Call.Path = nil
		}
	}
	s := start(t, r, Options{}, Network{})
	expect(t, s.tool("get_books_by_id", `{"id":1}`), "/error/code", `"execution_failure"`)
	expect(t, s.tool("patch_books_by_id", `{"id":1}`), "/error/code", `"execution_failure"`)
	if got := s.app("GET /api/books/1", ""); got.status != 500 || got.header.Get(sourceHeader) != "refused" {
		t.Errorf("got %+v", got)
	}
	expect(t, s.tool("post_books", "{}"), "/status", "201")
}

// dial sends raw bytes and leaves the connection open and unread until the test ends.
func (r *running) dial(request string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(r.URL(), "http://")))
	r.t.Cleanup(func() { _ = conn.Close() })
	must(conn.Write([]byte(request)))
	return conn
}

func post(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "+
		"%d\r\n\r\n%s", path, len(body), body)
}

package manifest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/fault"
)

func TestDocument(t *testing.T) {
	m := build(t, script(`
		GET / -> 200 <html>
		GET /app.js -> 200 code
		GET /report/7 -> 200 bytes
		GET https://cdn.test/a -> 200 {}
		PUT /api/users/7/teams?notify=1&_=1712 {"name":"a","size":2} -> 200 {}
		PUT /api/users/8/teams {"other":1} -> 500 <h1>
		DELETE /ping -> 204`))
	const want = `{"origin":"https://app.test","name":"app-test","tools":[` +
		`{"name":"put_users_teams_by_id","method":"PUT","path_template":"/api/users/{numeric}/teams",` +
		`"api_surface_template":"/api/users/{numeric}/teams","params":[{"index":2,"name":"id","rule":"numeric",` +
		`"basis":"inferred","observed_values":["7","8"]}],"query_parameter_names":["notify"],` +
		`"body_shape":{"type":"object","properties":{"name":"string","size":"number"}},"statuses":[200,500],` +
		`"content_types":["application/json","text/html"],"record_ordinals":[4,5]},{"name":"delete_ping",` +
		`"method":"DELETE","path_template":"/ping","api_surface_template":"/ping","params":[],` +
		`"query_parameter_names":[],"body_shape":null,"statuses":[204],"content_types":[],"record_ordinals":[6]}],` +
		`"records":[{"ordinal":4,"method":"PUT","path":"/api/users/7/teams","status":200,` +
		`"content_type":"application/json"},{"ordinal":5,"method":"PUT","path":"/api/users/8/teams","status":500,` +
		`"content_type":"text/html"},{"ordinal":6,"method":"DELETE","path":"/ping","status":204,"content_type":""}],` +
		`"excluded":[{"method":"GET","origin":"https://app.test","path_template":"/","reason":"ui-page-or-asset"},` +
		`{"method":"GET","origin":"https://app.test","path_template":"/app.js","reason":"ui-page-or-asset"},` +
		`{"method":"GET","origin":"https://app.test","path_template":"/report/{numeric}","reason":"non-json"},` +
		`{"method":"GET","origin":"https://cdn.test","path_template":"/a","reason":"other-origin"}],` +
		`"other_origins":[{"origin":"https://cdn.test","records":1,"json_responses":1}],"unknowns":[`
	if got := encode(t, m); !strings.HasPrefix(got, want) || m.TemplatedGroups != 2 || len(m.Unknowns) != 3 {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ rules, paths, want string }{
		{"",
			"/api/0/a/7 /api/b/123E4567-e89b-12d3-a456-426614174000 /api/c/0123456789abcdef0123456789abcdef " +
				"/api/d/2031-02-28 /api/d/2031-02-30",
			"GET /api/{numeric}/a/{numeric}; GET /api/b/{uuid}; GET /api/c/{hex}; GET /api/d/{iso-date}; " +
				"GET /api/d/2031-02-30"},
		{"after-uid-literal", "/api/a/uid/Xy /api/a/uid/search", "GET /api/a/uid/{uid}; GET /api/a/uid/search"},
		{"opaque-token", "/api/a/abcdefghijk1 /api/b/abcdefghijkl /api/c/abcdefghij1 /api/v1alpha2beta34/d",
			"GET /api/a/{uid}; GET /api/b/abcdefghijkl; GET /api/c/abcdefghij1; GET /api/v1alpha2beta34/d"},
		{"sibling-variance",
			"/api/policies/a1 /api/policies/b:c /api/policies/search /api/tool/x1/a /api/tool/y2/a /api/apps/a-b " +
				"/api/apps/c-d /api/apps/e-f /api/ids/7 /api/ids/x9 /api/s1 /api/s2",
			"GET /api/policies/{policy_id}; GET /api/policies/search; GET /api/tool/{id}/a; GET /api/apps/{app_id}; " +
				"GET /api/ids/{numeric}; GET /api/ids/x9; GET /api/s1; GET /api/s2"},
		{"sibling-variance opaque-token", "/api/a/abcdefghijk1 /api/a/home /api/a/list",
			"GET /api/a/{uid}; GET /api/a/list"},
		{"prefix-variance sibling-variance",
			"/api/xs/abc1 /api/xs/abc2 /api/xs/abc9/tags /api/xs/abcd/tags /api/xs/abc1/list",
			"GET /api/xs/{x_id}; GET /api/xs/{x_id}/tags; GET /api/xs/abcd/tags; GET /api/xs/{x_id}/list"},
	} {
		var text string
		for _, path := range strings.Fields(c.paths) {
			text += "GET " + path + " -> 200 {}\n"
		}
		wantRoutes(t, build(t, script(text), strings.Fields(c.rules)...), c.want)
	}
	for _, rules := range [][]string{{"guess"}, {opaqueToken, opaqueToken}} {
		if _, err := Build(script("GET /api/a -> 200"), Options{Rules: rules}); err == nil ||
			!strings.Contains(err.Error(), rules[0]) {
			t.Errorf("%v: %v", rules, err)
		}
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("long-", 12)
	wantCalls(t, build(t, script(`
		GET /apis/board.example.io/v1beta1/namespaces/default/boards/uid/a -> 200 {}
		GET /api/2.0/a/1/b/2 -> 200 {}
		POST /api/chat.send -> 200 {}
		GET /api/`+long+`a -> 200 {}
		GET /api/`+long+`b -> 200 {}`), afterUIDLiteral), map[string]string{
		"GET /apis/board.example.io/v1beta1/namespaces/default/boards/uid/b": "get_board_boards_by_uid b",
		"GET /api/2.0/a/3/b/4":   "get_a_b_by_id_id_2 3 4",
		"POST /api/chat.send":    "post_chat_send",
		"GET /api/" + long + "a": "get_long_long_long_long_long_long_long_long_long",
		"GET /api/" + long + "b": "get_long_long_long_long_long_long_long_long_lo_2",
	})
}

func TestNamesThatAgentEnvUsesAreAvoided(t *testing.T) {
	var names []string
	for _, tool := range build(t, script(`
		GET /api/time -> 200 {}
		POST /rpc {"jsonrpc":"2.0","id":1,"method":"schedule.check"} -> 200 {"id":1,"result":1}
		POST /rpc {"jsonrpc":"2.0","id":2,"method":"reset"} -> 200 {"id":2,"result":1}`)).Tools {
		names = append(names, tool.Name)
	}
	if slices.Sort(names); strings.Join(names, " ") != "get_time_2 reset_2 schedule_check_2" {
		t.Errorf("the tools are %v", names)
	}
}

func TestErrorsJoinTheirRoute(t *testing.T) {
	m := build(t, script(`
		GET /v1/bees/maya -> 200 {"name":"maya"}
		GET /v1/bees/willy -> 404 <h1>Not found</h1>
		GET /v1/bees/flip -> 403
		GET /v1/wasps -> 404 <h1>Not found</h1>`), observedIdentity)
	if len(m.Tools) != 1 || !slices.Equal(m.Tools[0].Statuses, []int{200, 403, 404}) || len(m.Excluded) != 1 {
		t.Errorf("got %s", encode(t, m))
	}
}

func TestResolve(t *testing.T) {
	m := build(t, script(`
		GET /api/logs/7?t=1800000000123&since=1800000000 -> 200 {}
		GET /api/logs/2031-01-01 -> 200 []
		GET /api/logs/open -> 200 [{"id":1}]
		GET /api/logs/7/lines -> 200 []
		GET /api/fs -> 200 {"path":"","size":0}
		GET /api/fs/a/b.txt -> 200 {"path":"a/b.txt","size":1}
		GET /api/fs/a/b.txt/versions/1 -> 200 {}
		DELETE /api/fs/a/b.txt -> 204`), OptInRules()...)
	wantCalls(t, m, map[string]string{
		"GET /api/logs/9?api_key=mine&key=colour":                         "get_logs_by_id 9 key=colour",
		"GET /api/logs/open/":                                             "get_logs_open",
		"get /api/logs/%6Fpen":                                            "get_logs_open",
		"GET /api/logs/open/lines":                                        "get_logs_lines_by_id open",
		"GET /api/logs/a%2Fb%20c/lines":                                   "get_logs_lines_by_id a/b c",
		"GET /api/logs/2032-05-05":                                        "get_logs_by_date 2032-05-05",
		"GET /api/logs/9?t=5&since=6&_=17&1712345678901&id=1&id=a+b&flag": "get_logs_by_id 9 since=6 id=1 id=a b flag=",
		"GET /api/fs/":                                                    `get_fs_by_path ""`,
		"DELETE /api/fs":                                                  `delete_fs_by_path ""`,
		"GET /api/fs/x/y/z%3F.md":                                         "get_fs_by_path x/y/z?.md",
		"GET /api/fs/x/versions/y/versions/3":                             "get_fs_versions_by_path_id x/versions/y 3",
		"POST /api/logs/7":                                                "nothing",
		"GET /api/logs/7/lines/8":                                         "nothing",
	})
	if path, query := resolve(m, "GET /api/fs/x/z%3F.md?a=b%26c").Line(); path != "/api/fs/x/z%3F.md" ||
		query != "?a=b%26c" {
		t.Errorf("the line is %s%s", path, query)
	}
}

func TestOrigin(t *testing.T) {
	records := script(`
		GET https://www.shop.test/ -> 200 <html>
		GET https://www.shop.test/manifest.json -> 200 {"icons":[1]}
		GET https://www.shop.test/locales/en.json -> 200 {"a":"b"}
		GET https://www.shop.test/locales/fr.json -> 200 {"a":"c"}
		GET https://data.backend.test/items -> 200 [{"id":1}]
		GET https://data.backend.test/items/1 -> 200 {"id":1}` +
		strings.Repeat(
			"\nPOST https://stats.test/e {\"event\":1} -> 200 {\"status\":1}\nGET https://flags.test/all -> 200 "+
				"{\"on\":[1]}", 9))
	if m := build(t, records); m.Origin != "https://data.backend.test" || len(m.OtherOrigins) != 3 {
		t.Errorf("chose %s among %v", m.Origin, m.OtherOrigins)
	}
	if m, err := Build(records, Options{Origin: "Stats.test"}); err != nil || m.Origin != "https://stats.test" {
		t.Errorf("a host in place of the origin: %v", err)
	}
	if m := build(t, script("GET https://b.test/a -> 200 []\nGET https://a.test:81/a -> 200 []")); m.Name !=
		"a-test-81" {
		t.Errorf("a tie went to %s", m.Name)
	}
	for _, c := range []struct {
		records      int
		origin, want string
	}{
		{0, "", "no completed HTTP request"},
		{1, "", "no API traffic for https://www.shop.test: no route there answered with JSON (pages and assets: 1"},
		{6, "https://elsewhere.test", "https://data.backend.test (requests: 2, JSON: 2)"},
	} {
		_, err := Build(records[:c.records], Options{Origin: c.origin})
		var refusal *fault.Error
		if !errors.As(err, &refusal) || refusal.Code != fault.InvalidRequest ||
			!strings.Contains(refusal.Message, c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	_, err := Build(slices.Concat(records[:1], records[4:6]), Options{Origin: "www.shop.test"})
	if err == nil || !strings.Contains(err.Error(), "other origins are https://data.backend.test") {
		t.Errorf("an empty origin: %v", err)
	}
}

package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonschema "github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

const everyMember = `{
  "browser": {"mode": "launch", "executable_path": "/usr/bin/chromium", "headless": true},
  "start_url": {"url": "http://127.0.0.1:1/", "query": [{"name": "é", "value": {"source": "secret", "secret_id": "pw"}}]},
  "secrets": [{"secret_id": "pw", "environment_variable": "NEVER_SET_ANYWHERE"}],
  "environment": {"viewport": {"width": 800, "height": 600, "device_scale_factor": 1.5}, "locale": "de-DE", "timezone": "Asia/Tokyo",
    "color_scheme": "dark", "reduced_motion": "no-preference", "service_workers": "allow"},
  "storage": {
    "cookies": [{"name": "a", "value": {"source": "literal", "value": ""}, "destination": {"url": "http://127.0.0.1:1"}, "http_only": true, "secure": false, "same_site": "Lax"}],
    "local_storage": [{"origin": "http://127.0.0.1:1", "entries": [{"name": "k", "value": {"source": "literal", "value": "v"}}]}], "session_storage": []},
  "capture": {"after_each_step": ["dom"], "at_end": ["screenshot", "url"], "events": ["console"], "network": {"header_values": true}, "limits": {"max_events": 5}},
  "command_timeout_ms": 2147483647,
  "actions": [
    {"step_id": "a", "action": "click", "locator": {"kind": "role", "role": "button", "name": ""}, "button": "right", "click_count": 2,
      "save_response": {"method": "POST", "path": "/a/{*}", "save": [{"name": "id", "json_pointer": "/a~1b", "secret": true}]}},
    {"step_id": "b", "action": "request", "method": "PUT", "path": "/a/{saved:id}?x=%", "json": null, "expected_status": [200, 404], "headers": [
      {"name": "Authorization", "prefix": "Basic ", "value": {"source": "basic_credentials", "parts": [{"source": "local_storage", "key": "k"}, {"source": "literal", "value": ""}]}}]},
    {"step_id": "c", "action": "wait_for_timeout", "duration_ms": 0},
    {"step_id": "d", "action": "press", "locator": {"kind": "test_id", "value": "x"}, "key": "Control++"}
  ]
}`

func compiledSchema(t testing.TB) *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err = errors.Join(err, compiler.AddResource("urn:scenario", document)); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:scenario")
}

func TestAScenarioSavedOnWindowsIsTheSame(t *testing.T) {
	want, err := Parse([]byte(everyMember))
	if err != nil {
		t.Fatal(err)
	}
	crlf := strings.ReplaceAll(everyMember, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{"Notepad": "\uFEFF" + crlf, "PowerShell": wide} {
		if got, err := Parse([]byte(text)); err != nil || got.source.String() != want.source.String() {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestProblemsAreIssuesAtTheirMember(t *testing.T) {
	const start = `"browser": {"mode": "launch"}, "start_url": {"url": "http://127.0.0.1:1/"}`
	const wait = `{"step_id": "w", "action": "wait_for_timeout", "duration_ms": 1}`
	top := func(members string) string { return fmt.Sprintf(`{%s, "actions": [%s], %s}`, start, wait, members) }
	steps := func(list string) string { return fmt.Sprintf(`{%s, "actions": [%s]}`, start, list) }
	request := func(members string) string { return steps(`{"step_id": "r", "action": "request", ` + members + `}`) }
	get := func(members string) string { return request(`"method": "GET", "path": "/", ` + members) }
	header := func(members string) string { return get(`"headers": [{` + members + `}]`) }
	basic := func(parts string) string {
		return header(`"name": "A", "value": {"source": "basic_credentials", "parts": [` + parts + `]}`)
	}
	const literal = `"value": {"source": "literal", "value": "x"}`
	cases := map[string]string{
		`[]`:                      "the scenario",
		`{"browser": 1, "browser`: "the scenario",
		`{` + start + `}`:         "actions",
		steps(""):                 "actions",
		steps(wait + "," + wait):  "actions[1].step_id",
		top(`"extra": 1`):         "extra",
		top(`"capture": null`):    "capture",

		top(`"command_timeout_ms": 0`):                                           "command_timeout_ms",
		top(`"command_timeout_ms": 2147483648`):                                  "command_timeout_ms",
		top(`"capture": {"limits": {"max_events": 1.5}}`):                        "capture.limits.max_events",
		top(`"capture": {"limits": {"max_events": 1e400}}`):                      "capture.limits.max_events",
		top(`"capture": {"at_end": ["video"]}`):                                  "capture.at_end[0]",
		top(`"environment": {"timezone": "Mars/Olympus"}`):                       "environment.timezone",
		top(`"environment": {"locale": "not a locale"}`):                         "environment.locale",
		top(`"storage": {"local_storage": [{"origin": "/app", "entries": []}]}`): "storage.local_storage[0].origin",

		top(`"secrets": [{"secret_id": "a", "environment_variable": "A"}, {"secret_id": "b", ` +
			`"environment_variable": "A"}]`): "secrets[1].environment_variable",
		top(`"secrets": [{"secret_id": "a", "environment_variable": "A"}, {"secret_id": "a", ` +
			`"environment_variable": "B"}]`): "secrets[1].secret_id",

		steps(
			`{"step_id": "scenario_start", "action": "wait_for_timeout", "duration_ms": 1}`): "actions[0].step_id",
		steps(
			`{"step_id": "1st", "action": "wait_for_timeout", "duration_ms": 1}`): "actions[0].step_id",
		steps(`{"step_id": "a", "action": "wait_for_timeout", "duration_ms": 1, ` +
			`"timeout_ms": 1}`): "actions[0].timeout_ms",
		steps(
			`{"step_id": "a", "action": "evaluate"}`): "actions[0].action",
		steps(
			`{"step_id": "a", "action": "goto", "destination": {"url": "file:///x"}}`): "actions[0].destination.url",
		steps(
			`{"step_id": "a", "action": "goto", "destination": {"url": ` +
				`"http://u:hunter2@127.0.0.1/"}}`): "actions[0].destination.url",
		steps(`{"step_id": "a", "action": "click", "locator": {"kind": "role", "role": ` +
			`"button"}}`): "actions[0].locator.name",
		steps(`{"step_id": "a", "action": "press", "locator": {"kind": "css", "selector": "a"}, "key": ` +
			`"Return"}`): "actions[0].key",
		steps(`{"step_id": "a", "action": "fill", "locator": {"kind": "css", "selector": "a"}, "value": ` +
			`"hunter2"}`): "actions[0].value",

		request(`"method": "OPTIONS", "path": "/"`):                          "actions[0].method",
		request(`"method": "HEAD", "path": "/", "json": null`):               "actions[0].json",
		request(`"method": "POST", "path": "/", "json": ["{saved:nobody}"]`): "actions[0].json",

		get(`"json": {}`):                                     "actions[0].json",
		get(`"expected_status": []`):                          "actions[0].expected_status",
		get(`"expected_status": [200, 302]`):                  "actions[0].expected_status[1]",
		get(`"expected_status": [600]`):                       "actions[0].expected_status[0]",
		get(`"save": [{"name": "id", "json_pointer": "id"}]`): "actions[0].save[0].json_pointer",

		request(`"method": "GET", "path": "/{saved:id}", "save": [{"name": "id", ` +
			`"json_pointer": "/id"}]`): "actions[0].path",
		get(`"headers": [{"name": "X-A", ` + literal + `}, {"name": "x-a", ` + literal +
			`}]`): "actions[0].headers[1].name",

		header(
			`"name": "A", "value": {"source": "literal", "value": ` +
				`"hunter2\r\nB: c"}`): "actions[0].headers[0].value.value",
		header(`"name": "A", "prefix": "\u0001", ` + literal): "actions[0].headers[0].prefix",
		header(
			`"name": "A", "value": {"source": "secret", "secret_id": ` +
				`"nobody"}`): "actions[0].headers[0].value.secret_id",
		header(`"name": "A", "value": {"source": "saved", "name": "nobody"}`): "actions[0].headers[0].value.name",

		basic(
			`{"source": "literal", "value": "u"}`): "actions[0].headers[0].value.parts",
		basic(
			`{"source": "literal", "value": "u:v"}, {"source": "literal", ` +
				`"value": ""}`): "actions[0].headers[0].value.parts[0].value",
		basic(`{"source": "literal", "value": "u"}, {"source": "literal", "value": ` +
			`"hunter2"}`): "actions[0].headers[0].value.parts[1].value",
	}
	for _, path := range []string{"", "a", "//other.example/", `/\\other.example/`, `/\t/other.example`,
		"http://other.example/", "//[", "/%zz", "/a#b"} {
		cases[request(`"method": "GET", "path": "`+path+`"`)] = "actions[0].path"
	}
	for _, name := range []string{"User-Agent", "COOKIE", "Host", "Origin", "Content-Length", "Sec-Fetch-Mode",
		"Proxy-Authorization", "a b", ""} {
		cases[header(`"name": "`+name+`", `+literal)] = "actions[0].headers[0].name"
	}
	for _, endpoint := range []string{"http://192.0.2.1:9222", "http://127.0.0.1", "http://localhost.example:9222",
		"http://u@127.0.0.1:9222"} {
		cases[strings.Replace(steps(wait), `"launch"`, `"connect", "target_id": "t", "cdp_endpoint": "`+endpoint+`"`,
			1)] = "browser.cdp_endpoint"
	}
	for text, want := range cases {
		_, err := Parse([]byte(text))
		var known *fault.Error
		if !errors.As(err, &known) || known.Code != fault.InvalidRequest {
			t.Errorf("%s\n\tgave %v", text, err)
			continue
		}
		found := known.Details["issues"].([]fault.Issue)
		if len(found) != 1 || path(found[0].Path).String() != want || strings.Contains(found[0].Message, "hunter2") {
			t.Errorf("%s\n\tgave %+v, want one issue at %s that quotes no value", text, found, want)
		}
	}
}

func TestAnOversizeScenarioIsRefusedUnread(t *testing.T) {
	_, err := Parse(make([]byte, limits.ScenarioFile+1))
	_ = faultOf(t, err, fault.ResourceConstraint, "16 MiB")
}

// FuzzParse checks that no input panics, that a refusal has issues, and that what Parse takes fits the published
// schema and can be expanded.
func FuzzParse(f *testing.F) {
	schema := compiledSchema(f)
	f.Add([]byte(everyMember))
	f.Add(
		[]byte(
			`{"browser":{"mode":"connect","cdp_endpoint":"ws://[::1]:9","target_id":"t"},` +
				`"start_url":{"url":"https://a/"},"actions":[{"step_id":"a","action":"request","method":"GET",` +
				`"path":"/","save":[{"name":"n","json_pointer":""}]},{"step_id":"b","action":"request",` +
				`"method":"POST","path":"/{saved:n}/x","json":{"a":["{saved:n}"]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse(data)
		if err != nil {
			if found, _ := fault.From(err).Details["issues"].([]fault.Issue); len(found) == 0 {
				t.Fatalf("no issues in %v", err)
			}
			return
		}
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(s.source.String()))
		if err = errors.Join(err, schema.Validate(document)); err != nil {
			t.Fatal(err)
		}
		v, _ := readSecrets(nil)
		origin := weburl.Origin(s.StartURL.URL)
		for _, step := range s.Actions {
			if step.Action == "request" {
				if url, err := v.url(origin+step.Path, step.Query); err == nil && !strings.HasPrefix(url, origin+"/") {
					t.Fatalf("%q left %s", url, origin)
				}
				_ = v.json(step.JSON).String()
			}
			saves := step.Save
			if step.SaveResponse != nil {
				saves = slices.Concat(saves, step.SaveResponse.Save)
			}
			for _, saved := range saves {
				v.saved[saved.Name] = s.source.Get("start_url", "url")
			}
		}
	})
}

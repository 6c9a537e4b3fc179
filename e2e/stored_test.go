package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// testdata/stored has a folder for each release, with files in each format as that release wrote them. -update
// writes the folder of the current version and no other. The replay-only folder is from a rea that learned no state.
func TestGeneratedFilesOfEarlierReleasesStillOpen(t *testing.T) {
	t.Parallel()
	current := testkit.Root("e2e", "testdata", "stored",
		strings.Fields(string(output(t, exec.Command(reaProgram, "--version"))))[2])
	if *update {
		store(t, current)
	}
	if _, err := os.Stat(current); err != nil {
		t.Errorf("this version has no stored files; run go test ./e2e -run Generated -update: %v", err)
	}
	releases, _ := filepath.Glob(testkit.Root("e2e", "testdata", "stored", "*"))
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			files, env := readTree(t, release), filepath.Join(release, "bundle", "envs", "helpdesk")
			e := serveEnvironment(t, filepath.Join(release, "bundle"))
			e.practise(t)
			rea(t, "environment-export", env+"/manifest.json", "--evidence", env+"/evidence.json", t.TempDir())
			expect(t, rea(t, "environment-build", env+"/evidence.json", "--dry-run"), "/state/served", "true")
			if filepath.Base(release) == "replay-only" {
				return
			}
			expect(t, e.data(t, "data/add", `{"parts": [{"kind": "data", "data": `+files["state.json"]+`}]}`),
				"/result", "{}")
			expect(t, request(t, "GET", e.app+"/api/tickets?q=saved", ""), "/body/total", "1",
				"/body/tickets/0/assignee/name", `"Facilities"`)
			serveEnvironment(t, filepath.Join(release, "bundle"), "--state", filepath.Join(release, "state-view.json"))
			serveEnvironment(t, env+"/manifest.json", "--evidence", env+"/evidence.json", "--state",
				filepath.Join(release, "state-view.json"))
			expect(t, rea(t, "validate-browser-scenario", filepath.Join(release, "scenario.json")), "/valid", "true")
		})
	}
}

const storedScenario = `{"browser": {"mode": "launch"}, "start_url": {"url": "http://127.0.0.1:3000/login"},
"secrets": [{"secret_id": "password", "environment_variable": "APP_PASSWORD"}],
"actions": [
  {"step_id": "password", "action": "fill", "locator": {"kind": "css", "selector": "#password"}, "value": {"source": "secret", "secret_id": "password"}},
  {"step_id": "sign-in", "action": "click", "locator": {"kind": "role", "role": "button", "name": "Sign in"}},
  {"step_id": "create", "action": "request", "method": "POST", "path": "/api/tickets", "json": {"title": "One"}, "expected_status": [201],
   "headers": [{"name": "X-CSRF", "value": {"source": "cookie", "name": "csrf"}}], "save": [{"name": "ticket", "json_pointer": "/id"}]},
  {"step_id": "read", "action": "request", "method": "GET", "path": "/api/tickets/{saved:ticket}"}
]}
`

func store(t *testing.T, release string) {
	directory := buildBundle(t, example, "--name", "helpdesk", "--max-episodes", "50")
	e := serveEnvironment(t, directory)
	request(t, "POST", e.app+"/api/tickets", `{"title": "Saved with the state", "assignee_id": 2}`)
	view, err := os.ReadFile(savedView(t, filepath.Join(directory, "envs/helpdesk/evidence.json"),
		`{"kind": "environment-state", "template_rules": `+allRules+`}`))
	check(t, err)
	files := map[string]string{
		"state.json":      e.data(t, "data/get", "{}").At("/result/parts/0/data").String() + "\n",
		"state-view.json": string(view),
		"scenario.json":   indented(t, jsontree.MustParse(storedScenario)),
	}
	for name, text := range readTree(t, directory) {
		if strings.HasPrefix(name, "envs/") && (strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".toml")) {
			files["bundle/"+name] = text
		}
	}
	check(t, os.RemoveAll(release))
	for name, text := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(release, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(release, name), []byte(text), 0o644))
	}
}

// testdata/retyped holds what 0.1.0 wrote for an application whose three tables it took for one type: the state after a
// row was renamed and another made.
func TestAStateWhoseTypesHaveChangedOpensWhole(t *testing.T) {
	t.Parallel()
	stored := testkit.Root("e2e", "testdata", "retyped")
	e := serveEnvironment(t, stored+"/manifest.json", "--evidence", stored+"/evidence.json")
	saved := parse(t, []byte(readTree(t, stored)["state.json"]))
	load := func(state *jsontree.Value) *jsontree.Value {
		return e.data(t, "data/add", `{"parts": [{"kind": "data", "data": `+state.String()+`}]}`)
	}
	expect(t, load(saved), "/result", "{}")
	expect(t, request(t, "GET", e.app+"/sheets/71/rows", ""), "/body/rows/1",
		`{"id":"g5m3x8q1","name":"Teasel","horns":0,"breed":"Boer"}`)
	expect(t, request(t, "GET", e.app+"/sheets/72/rows", ""), "/body/rows/0/name", `"North"`, "/body/rows/2/name",
		`"Orchard"`)

	withoutFirst := jsontree.NewArray(saved.At("/rea_state/entities").Items()[1:]...)
	expect(t, load(saved.WithAt("/rea_state/entities", withoutFirst)), "/result", "{}")
	expect(t, request(t, "GET", e.app+"/sheets/71/rows", ""), "/body/rows",
		`[{"id":"g5m3x8q1","name":"Teasel","horns":0,"breed":"Boer"}]`)
}

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

var mcpClient = testkit.Root("e2e", "python", "mcp_client.py")

func inspector(t *testing.T, url string, args ...string) *jsontree.Value {
	t.Helper()
	command := exec.Command(testkit.Program(t, "mcp-inspector"), append([]string{"--cli", url + "/mcp"}, args...)...)
	command.Env = append(os.Environ(), "HOME="+t.TempDir())
	return parse(t, output(t, command))
}

func inspectorCall(t *testing.T, url, tool string, arguments ...string) *jsontree.Value {
	t.Helper()
	return inspector(t, url, append([]string{"--method", "tools/call", "--tool-name", tool, "--tool-arg"},
		arguments...)...).Get("structuredContent")
}

func TestRealClientsUseARealRecordingAtOnce(t *testing.T) {
	t.Parallel()
	e := serveEnvironment(t, buildBundle(t, testkit.Shared(t, "corpus", "gitea", "record.har"), "--name", "gitea"))
	tools := e.card(t).At("/capabilities/tools").Len()

	t.Run("Python", func(t *testing.T) {
		t.Parallel()
		seen := parse(t, output(t, python(t, mcpClient, "environment", e.base+"/mcp")))
		expect(t, seen, "/tools", jsontree.NewInt(tools).String(), "/statuses/get_user", "200")
	})
	t.Run("Inspector", func(t *testing.T) {
		t.Parallel()
		if listed := inspector(t, e.base, "--method", "tools/list", "--protocol-era", "modern").Get("tools").
			Len(); listed != tools {
			t.Errorf("listed %d tools of %d", listed, tools)
		}
		expect(t, inspectorCall(t, e.base, "get_repos_by_owner_repo", "owner=lumen", "repo=trailhead"), "/status",
			"200", "/body/full_name", `"lumen/trailhead"`)
	})
}

func TestPythonClientGoesFromAHARToACall(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"stdio", "HTTP"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			target, end := reaProgram, func() {}
			if transport == "HTTP" {
				p := start(t, exec.Command(reaProgram, "mcp", "--http"))
				target, end = p.listening(t)+"/mcp", func() {
					if status := p.stop(syscall.SIGTERM); status != 143 {
						t.Errorf("the toolserver exited with %d", status)
					}
				}
			}
			seen := parse(t,
				output(t, python(t, mcpClient, "toolserver", target, example, filepath.Join(t.TempDir(), "bundle"))))
			expect(t, seen, "/user", `"Facilities"`)
			end()
			address := strings.TrimSuffix(strings.TrimPrefix(seen.Get("mcp_url").Text(), "http://"), "/mcp")
			if l, err := net.Listen("tcp", address); err != nil {
				t.Errorf("the environment outlived its toolserver: %v", err)
			} else {
				check(t, l.Close())
			}
		})
	}
}

func TestInspectorGoesFromAHARToACall(t *testing.T) {
	t.Parallel()
	url, directory := start(t, exec.Command(reaProgram, "mcp", "--http")).listening(t), filepath.Join(t.TempDir(),
		"bundle")
	id := inspectorCall(t, url, "inspect_web_network_capture", "capture_path="+example, "format=har").Get("evidence_id")
	report := inspectorCall(t, url, "export_environment_bundle",
		`source={"kind":"retained-evidence","evidence_id":`+id.String()+`}`, "output_directory="+directory)
	expect(t, report, "/status", `"built"`)
	started := inspectorCall(t, url, "environment_serve", "bundle_directory="+directory).At("/environments/0/id").Text()
	expect(t, inspectorCall(t, url, "environment_call", "id="+started, "tool=get_users_by_id", `arguments={"id":3}`),
		"/result/body/name", `"Networks"`)
}

// startGateway puts AgentEnv's gateway before an environment, and returns its base URL.
func startGateway(t *testing.T, name string, e environment) string {
	t.Helper()
	command := python(t, "-m", "agent_env.env.gateway.entrypoint")
	command.Env = append(command.Env, "INTERNAL_MCP_SERVERS="+name+"="+e.base+"/mcp",
		"REST_PROXY_URLS=mcp-"+name+"="+e.base,
		"MCP_HOST=127.0.0.1", "MCP_PORT="+freePort(t))
	return start(t, command).await(t, `Uvicorn running on (http://[\d.:]+)`)
}

func TestAgentEnvAcceptsTheBundleDirectlyAndThroughItsGateway(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk")
	direct := serveEnvironment(t, directory)
	other := serveEnvironment(t, writeHAR(t, "https://other.example", `GET /api/notes 200 [{"id":1}]`))

	gateway := startGateway(t, "helpdesk", direct)

	seen := parse(t,
		output(t, python(t, testkit.Root("e2e", "python", "framework.py"), directory, direct.base, gateway,
			other.base)))
	const names = `["Facilities", "As data", "As a file", "Facilities"]`
	expect(t, seen, "/name", `"helpdesk"`, "/scores", "[1.0, 1.0, 0.0]", "/names/0", names, "/names/1", names)
}

func TestVerifierSaysWhenItChecksOnlyTheCount(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk", "--include-tool", "*_by_id")
	const run = "import asyncio, json, runpy, sys; verify = runpy.run_path(sys.argv[1])['verify']; " +
		"print(json.dumps([asyncio.run(verify(url)) for url in sys.argv[2:]]))"
	rows := parse(t,
		output(t, python(t, "-c", run, filepath.Join(directory, "artifacts", "check_helpdesk", "verify.py"),
			serveEnvironment(t, directory).base+"/mcp", serveEnvironment(t, example).base+"/mcp")))
	expect(t, rows, "/0/0/result", "true", "/1/0/result", "false",
		"/1/0/description",
		`"listed 9 tools, expected 6; no tool answers without arguments, so only the count was checked"`)
}

func TestTheSecondMCPSDKRunsTheVerifierAndHearsThatAnEpisodeEnded(t *testing.T) {
	t.Parallel()
	second := filepath.Join(os.Getenv("REA_TOOLS"), "mcp2", "bin", "python3")
	if _, err := os.Stat(second); err != nil {
		testkit.Lacks(t, "there is no Python with mcp 2")
	}
	directory := buildBundle(t, example, "--name", "helpdesk")
	const run = "import asyncio, json, runpy, sys; " +
		"print(json.dumps(asyncio.run(runpy.run_path(sys.argv[1])['verify'](sys.argv[2]))))"
	verifier, base := filepath.Join(directory, "artifacts", "check_helpdesk", "verify.py"), serveEnvironment(t,
		directory).base
	expect(t, parse(t, output(t, exec.Command(second, "-c", run, verifier, base+"/mcp"))), "/0/result", "true")
	said, _ := exec.Command(second, "-c", run, verifier, base+"/episodes/ended/mcp").CombinedOutput()
	if !strings.Contains(string(said), "MCPError: no such episode") {
		t.Errorf("for an ended episode it said:\n%s", said)
	}
}

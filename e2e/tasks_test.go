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

var exampleTasks = testkit.Root("examples", "helpdesk-tasks.json")

// playTasks has the verifiers and the server score every trial of each bundle's tasks,
// given as pairs of a directory and a base URL.
func playTasks(t *testing.T, tasks int64, pairs ...string) {
	t.Helper()
	args := append([]string{testkit.Root("e2e", "python", "tasks.py"),
		testkit.Root("envbuild", "internal", "task", "testdata", "attempts.json")}, pairs...)
	command := python(t, args...)
	// The protocol's client loads every root certificate for each request, though none of these uses TLS.
	command.Env = append(command.Env, "SSL_CERT_FILE=", "SSL_CERT_DIR="+t.TempDir())
	results := parse(t, output(t, command))
	for i := range len(pairs) / 2 {
		seen := results.Index(i)
		expect(t, seen, "/tasks", jsontree.NewInt(tasks).String(), "/wrong", "[]")
		if trials, _ := seen.Get("trials").Int(); trials < 4*tasks ||
			seen.Get("episodes").IsTrue() && seen.Get("loads").Text() == "0" ||
			tasks == 20 && seen.Get("seeds").Text() == "0" {
			t.Errorf("too little was tried: %s", seen)
		}
	}
}

func TestAgentEnvScoresTheCorpusTasksAsTheirProofsDo(t *testing.T) {
	t.Parallel()
	recordings, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "corpus"), "*", "record.har"))
	if len(recordings) == 0 {
		t.Fatal("the corpus has no recordings")
	}
	var pairs []string
	for _, recording := range recordings {
		directory := buildBundle(t, recording, "--tasks", "50")
		proofs, _ := filepath.Glob(filepath.Join(directory, "proofs", "*"))
		for _, proof := range proofs[:30] { // which leaves ten with a seed and ten without
			check(t, os.Remove(proof))
		}
		pairs = append(pairs, directory, serveEnvironment(t, directory).base)
	}
	playTasks(t, 20, pairs...)
}

func TestAgentEnvScoresAUsersOwnTasksThroughItsGateway(t *testing.T) {
	t.Parallel()
	own, err := os.ReadFile(exampleTasks)
	check(t, err)
	const awkward = `{"name": "helpdesk", "prompt": "Retitle it.", "calls": [{"tool": "patch_tickets_by_id", "arguments": {"id": 101,
		"body": {"title": "\"\"\" ''' \\ \n\u0000\u2028 😀 {x} %s \"}]}; raise SystemExit #"}}}]},`
	file := writeFile(t, "tasks.json", []byte(strings.Replace(string(own), "[", "["+awkward, 1)))
	directory := buildBundle(t, example, "--name", "helpdesk", "--tasks", "4", "--task-file", file)
	playTasks(t, 8, directory, startGateway(t, "helpdesk", serveEnvironment(t, directory)))
}

func TestAVerifierOfTasksSendsTheControlTokenAndKnowsItsEnvironment(t *testing.T) {
	t.Parallel()
	const token = "AGENTENV_CONTROL_TOKEN=made-up-control-token"
	directory := buildBundle(t, example, "--task-file", exampleTasks)
	verify := func(base string) *exec.Cmd {
		command := python(t, "-c",
			"import asyncio, json, runpy, sys; "+
				"print(json.dumps(asyncio.run(runpy.run_path(sys.argv[1])['verify'](sys.argv[2]))))",
			filepath.Join(directory, "artifacts", "verify_hand-over-wifi", "verify.py"), base+"/mcp")
		command.Env = append(command.Env, token)
		return command
	}
	guarded := exec.Command(reaProgram, "environment-serve", directory)
	guarded.Env = append(os.Environ(), token)
	expect(t, parse(t, output(t, verify(serveWith(t, guarded).base))), "/1/id", `"wanted"`, "/1/result", "false",
		"/2/id", `"nothing-else"`, "/2/result", "true")

	other := serveEnvironment(t, testkit.Root("examples", "helpdesk-second.har"))
	if said, err := verify(other.base).CombinedOutput(); err == nil ||
		!strings.Contains(string(said), "another recording") {
		t.Errorf("it scored another environment: %s", said)
	}
}

func TestTasksLeaveTheImageAndTheEvalAsTheyWere(t *testing.T) {
	t.Parallel()
	directory := filepath.Join(t.TempDir(), "bundle")
	report := rea(t, "environment-build", example, directory, "--tasks", "8", "--seed", "5", "--task-file",
		exampleTasks)
	expect(t, report, "/tasks/questions", "2", "/tasks/writes", "3", "/tasks/chains", "3", "/tasks/own", "3",
		"/tasks/dropped", "0", "/tasks/names/0", `"hand-over-wifi"`)
	with, without := readTree(t, directory), readTree(t, buildBundle(t, example))
	sameFiles(t, readTree(t, buildBundle(t, example, "--tasks", "8", "--seed", "5", "--task-file", exampleTasks)), with)
	for name, text := range with {
		if (strings.HasPrefix(name, "envs/") || strings.HasPrefix(name, "evals/")) && text != without[name] {
			t.Errorf("%s depends on the tasks", name)
		}
	}
	if len(with) != len(without)+3*11+2 || !strings.Contains(with["README.md"], "--task hand-over-wifi") {
		t.Errorf("%d files, and this README:\n%s", len(with), with["README.md"])
	}
}

func TestDerivedTasksAndTheirSeedsHoldInTheApplication(t *testing.T) {
	t.Parallel()
	app := startSite(t, newHelpdesk)
	report := start(t, exec.Command(reaProgram, "environment-check", buildBundle(t, example, "--tasks", "50"), app.URL,
		"--reset-command", app.resetCommand(t), "--rate", "5000", "--output", filepath.Join(t.TempDir(), "checked"),
		"--json")).result(t)
	if report.At("/tasks/names").Len() != 50 {
		t.Errorf("these differ: %s", report.At("/tasks/failures"))
	}
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

// releasedBundle copies a bundle with 11 tasks that 0.1.0 wrote. It is stored without its source archive, and with
// .txt after the names of its Python files, which hides them from the linters.
func releasedBundle(t *testing.T) string {
	t.Helper()
	directory := t.TempDir()
	for name, text := range readTree(t, testkit.Root("e2e", "testdata", "stored", "0.1.0", "with-tasks")) {
		path := filepath.Join(directory, strings.TrimSuffix(name, ".txt"))
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return directory
}

func TestAReleasedBundleKeepsItsToolsSettingsAndTasksWhenUpgraded(t *testing.T) {
	t.Parallel()
	old, directory := releasedBundle(t), filepath.Join(t.TempDir(), "new")
	before := readTree(t, old)
	expect(t, rea(t, "environment-upgrade", old, directory).Only("name", "tasks", "warnings"), "/name", `"helpdesk"`,
		"/tasks/questions", "2", "/tasks/writes", "3", "/tasks/chains", "3", "/tasks/own", "3", "/tasks/dropped", "0",
		"/warnings", "[]")
	sameFiles(t, readTree(t, old), before)
	after := readTree(t, directory)
	for name, text := range before {
		kept := strings.HasPrefix(name, "tasks/") ||
			strings.HasPrefix(name, "envs/") && strings.HasSuffix(name, ".json")
		if after[name] == "" || kept && after[name] != text {
			t.Errorf("%s is lost or changed", name)
		}
	}

	was, is := serveEnvironment(t, old), serveEnvironment(t, directory)
	expect(t, is.card(t), "/capabilities/tools", was.card(t).At("/capabilities/tools").String())
	if said := was.stderr.String(); !strings.Contains(said, "rea environment-upgrade "+old) {
		t.Errorf("the old bundle is served without a warning:\n%s", said)
	}
	if said := is.stderr.String(); strings.Contains(said, "environment-upgrade") {
		t.Errorf("the new bundle is served with a warning:\n%s", said)
	}
	playTasks(t, 11, directory, is.base)
}

func TestOnlyVerifiersOfAnotherStateCallForAnUpgrade(t *testing.T) {
	t.Parallel()
	relearned := buildBundle(t, example, "--name", "helpdesk", "--tasks", "1")
	check(t, os.Remove(filepath.Join(relearned, "envs", "helpdesk", "model.json")))
	for directory, warned := range map[string]bool{
		filepath.Join(releasedBundle(t), "envs", "helpdesk"):         true,
		testkit.Root("e2e", "testdata", "stored", "0.1.0", "bundle"): false,

		relearned: false,
	} {
		if warning := serveEnvironment(t, directory).stopped(t).Get("warning"); (warning != nil) != warned {
			t.Errorf("%s is served with the warning %s", directory, warning)
		}
	}
}

func TestSeededTasksSurviveAnUpgrade(t *testing.T) {
	t.Parallel()
	old, directory := buildBundle(t, example, "--name", "helpdesk", "--tasks", "50"), filepath.Join(t.TempDir(), "new")
	expect(t, rea(t, "environment-upgrade", old, directory), "/tasks/dropped", "0", "/warnings", "[]")
	before, after := readTree(t, old), readTree(t, directory)
	for _, name := range []string{"tasks.jsonl", "answers.json", "artifacts/start-001/state.json"} {
		if before[name] == "" || after[name] != before[name] {
			t.Errorf("%s is lost or changed", name)
		}
	}
}

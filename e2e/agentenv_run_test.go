package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/testkit"
)

// standIns returns a PYTHONPATH on which stand_ins.py is an installed plugin.
func standIns(t *testing.T) string {
	t.Helper()
	site := t.TempDir()
	info := filepath.Join(site, "stand_ins-1.dist-info")
	check(t, os.Mkdir(info, 0o700))
	check(t, os.WriteFile(filepath.Join(info, "METADATA"),
		[]byte("Metadata-Version: 2.1\nName: stand-ins\nVersion: 1\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(info, "entry_points.txt"),
		[]byte(
			"[agent_env.env_providers]\nrunning = stand_ins:Running\n[agent_env.task_steps]\nscript = "+
				"stand_ins:Script\n"), 0o600))
	return site + string(os.PathListSeparator) + testkit.Root("e2e", "python")
}

func TestAgentEnvRunsASeededTaskThroughItsGatewayAndSeesAReset(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk", "--tasks", "50")
	files := readTree(t, directory)
	edit := func(name, text string) { check(t, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600)) }
	edit("envs/helpdesk/env.toml", files["envs/helpdesk/env.toml"]+"env_provider_type = \"running\"\n")
	proof := func(fits func(proof *jsontree.Value) bool) (name string, reference *jsontree.Value) {
		for line := range strings.Lines(files["tasks.jsonl"]) {
			name = parse(t, []byte(line)).Get("name").Text()
			if proof := parse(t, []byte(files["proofs/"+name+".json"])); fits(proof) {
				// The steps that deploy and prompt an agent give way to one that plays a script.
				steps := seq.Drop(parse(t, []byte(files["tasks/"+name+".json"])).Items(),
					func(step *jsontree.Value) bool {
						return strings.HasSuffix(step.Get("type").Text(), "_agent")
					})
				edit("tasks/"+name+".json",
					jsontree.NewArray(slices.Insert(steps, len(steps)-1,
						jsontree.MustParse(`{"id":"ask","type":"script"}`))...).String())
				return name, proof.At("/trials/0")
			}
		}
		t.Fatal("the bundle has no such task")
		return "", nil
	}
	question, answered := proof(func(p *jsontree.Value) bool {
		return p.Get("start") != nil && p.Get("kind").Text() == "question"
	})
	write, done := proof(func(p *jsontree.Value) bool { return p.Get("kind").Text() == "write" })
	harm := jsontree.MustParse(`[{"tool":"delete_tickets_by_id","arguments":{"id":105}},{}]`).Items()
	for _, run := range []struct {
		task    string
		trial   *jsontree.Value
		outcome string
	}{
		{question, answered, "passed"},
		{write, done, "passed"},
		{write, done.With("calls", jsontree.NewArray(append(harm, done.Get("calls").Items()...)...)), "scored below 1"},
	} {
		command := python(t, "-c", "from agent_env.cli import cli; cli()", "run", directory, "--task", run.task)
		command.Env = append(command.Env, "PYTHONPATH="+standIns(t),
			"DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none.sock"),
			"TRIAL="+run.trial.String(), "GATEWAY_URL="+startGateway(t, "helpdesk", serveEnvironment(t, directory)))
		if said := string(output(t, command)); !strings.Contains(said, run.outcome) {
			t.Errorf("%s has not %s:\n%s", run.task, run.outcome, said)
		}
	}
}

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
)

// rollout is one episode of a task.
type rollout struct {
	t   testing.TB
	url string
}

func (e environment) rollout(t testing.TB, body string) rollout {
	t.Helper()
	created := request(t, "POST", e.base+"/episodes", body)
	expect(t, created, "/status", "201")
	return rollout{t, created.At("/body/url").Text()}
}

func (r rollout) call(tool, arguments string) *jsontree.Value {
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` +
		arguments + `}}`
	return request(r.t, "POST", r.url+"/mcp", body).At("/body/result")
}

func (r rollout) score(body string) *jsontree.Value {
	return request(r.t, "POST", r.url+"/score", body)
}

func (r rollout) fork(e environment) string {
	return `{"fork":"` + strings.TrimPrefix(r.url, e.base+"/episodes/") + `"}`
}

const (
	handOver = `{"task":"hand-over-wifi"}`
	reassign = `{"id":102,"body":{"assignee_id":1,"priority":"normal"}}`
)

func TestAnEpisodeIsScoredOnceAndThenTakesNoChanges(t *testing.T) {
	t.Parallel()
	e := serveEnvironment(t, buildBundle(t, example, "--task-file", exampleTasks))
	r := e.rollout(t, handOver)
	for _, body := range []string{"[", `{"reply":"x"}`, `{"answer":["x"]}`} {
		expect(t, r.score(body), "/status", "400")
	}
	expect(t, r.score(`{"answer":"Done."}`), "/status", "200", "/body/score", "0", "/body/partial", "0",
		"/body/checks/1/id", `"wanted"`, "/body/checks/1/result", "false")

	expect(t, r.call("patch_tickets_by_id", reassign), "/isError", "true")
	expect(t, r.call("get_tickets_by_id", `{"id":102}`), "/structuredContent/body/priority", `"high"`)
	byPort, err := http.NewRequestWithContext(t.Context(), "DELETE", e.app+"/api/tickets/105", nil)
	check(t, err)
	byPort.Header.Set("Rea-Episode", filepath.Base(r.url))
	answer, err := http.DefaultClient.Do(byPort)
	check(t, err)
	if check(t, answer.Body.Close()); answer.StatusCode < 400 {
		t.Errorf("the application port took a write, with status %d", answer.StatusCode)
	}
	expect(t, environment{base: r.url}.data(t, "data/reset", "{}"), "/error/code", "-32000")
	expect(t, r.score("{}"), "/status", "409", "/body/error/details/reason", `"already-scored"`)
	expect(t, request(t, "POST", e.base+"/episodes", r.fork(e)), "/status", "409")

	other := e.rollout(t, handOver)
	other.call("patch_tickets_by_id", reassign)
	expect(t, other.score(""), "/body/score", "1", "/body/partial", "1")
}

func TestPartialCreditNeedsNoHarmAndAForkKeepsWhatCountsAgainstIt(t *testing.T) {
	t.Parallel()
	e := serveEnvironment(t, buildBundle(t, example, "--task-file", exampleTasks))
	half := e.rollout(t, `{"task":"report-lift"}`)
	half.call("post_tickets", `{"body":{"title":"Lift is stuck"}}`)
	harmful := e.rollout(t, half.fork(e))
	harmful.call("delete_tickets_by_id", `{"id":105}`)
	expect(t, half.score("{}"), "/body/score", "0", "/body/partial", "0.5")
	expect(t, harmful.score("{}"), "/body/partial", "0", "/body/checks/2/result", "false")

	r := e.rollout(t, handOver)
	r.call("delete_tickets_by_id", `{"id":105}`)
	environment{base: r.url}.data(t, "data/reset", "{}")
	fork := e.rollout(t, r.fork(e))
	fork.call("patch_tickets_by_id", reassign)
	expect(t, fork.score("{}"), "/body/score", "0", "/body/checks/0/result", "false", "/body/checks/1/result", "true")
}

func TestScoringNeedsTheTokenATaskAndTheAnswers(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--name", "helpdesk", "--task-file", exampleTasks)
	e, image := serveEnvironment(t, directory), t.TempDir()
	expect(t, e.rollout(t, "{}").score("{}"), "/status", "409", "/body/error/details/reason", `"no-task"`)
	expect(t, request(t, "POST", e.base+"/episodes", `{"task":"hand-over"}`), "/status", "404")

	check(t, os.CopyFS(image, os.DirFS(filepath.Join(directory, "envs", "helpdesk"))))
	expect(t, request(t, "POST", serveEnvironment(t, image).base+"/episodes", handOver), "/body/error/details/reason",
		`"no-tasks"`)
	serveEnvironment(t, image, "--answers", filepath.Join(directory, "answers.json")).rollout(t, handOver)
	damaged := writeFile(t, "answers.json", []byte(`{"format":"rea-answers/v1","tasks":{"hand-over-wifi":null}}`))
	expect(t, request(t, "POST", serveEnvironment(t, image, "--answers", damaged).base+"/episodes", handOver),
		"/status", "400")

	guarded := exec.Command(reaProgram, "environment-serve", directory)
	guarded.Env = append(os.Environ(), "AGENTENV_CONTROL_TOKEN=made-up-control-token")
	expect(t, request(t, "POST", serveWith(t, guarded).base+"/episodes/any/score", "{}"), "/status", "401")
}

func TestOneServerRunsAThousandRolloutsAtOnceToTheirScores(t *testing.T) {
	t.Parallel()
	directory := buildBundle(t, example, "--tasks", "100")
	e, files := serveEnvironment(t, directory), readTree(t, directory)
	lines := strings.Split(strings.TrimSpace(files["tasks.jsonl"]), "\n")
	var opened, ended sync.WaitGroup
	opened.Add(1000)
	for i := range 1000 {
		listed := parse(t, []byte(lines[i%len(lines)]))
		if got := fmt.Sprint(listed.Names()); got != "[name prompt kind level split]" {
			t.Fatalf("tasks.jsonl has %s", got)
		}
		trials := parse(t, []byte(files["proofs/"+listed.Get("name").Text()+".json"])).Get("trials")
		trial := trials.Index(i / len(lines) % trials.Len())
		ended.Go(func() {
			r := func() rollout {
				defer opened.Done()
				return e.rollout(t, `{"task":`+listed.Get("name").String()+`}`)
			}()
			opened.Wait()
			for _, call := range trial.Get("calls").Items() {
				r.call(call.Get("tool").Text(), call.Get("arguments").String())
			}
			expect(t, r.score(jsontree.NewObject(jsontree.M("answer", trial.Get("reply"))).String()), "/body/score",
				trial.Get("score").String())
		})
	}
	ended.Wait()
}

package task

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/testkit"
)

// madeUp is a recording that is being written, with a second between its calls.
type madeUp struct{ entries []any }

func (m *madeUp) now() string {
	return time.Date(2026, 3, 1, 9, 0, len(m.entries), 0, time.UTC).Format(time.RFC3339)
}

func (m *madeUp) add(method, path string, sent any, status int, answer any) {
	content := func(v any) map[string]any {
		return map[string]any{"mimeType": "application/json", "text": string(must(jsontree.Marshal(v)))}
	}
	request := map[string]any{"method": method, "url": "https://app.example" + path}
	if sent != nil {
		request["postData"] = content(sent)
	}
	m.entries = append(m.entries, map[string]any{
		"startedDateTime": m.now(), "request": request,
		"response": map[string]any{"status": status, "content": content(answer)},
	})
}

func (m *madeUp) file(t *testing.T) string {
	return written(t,
		string(must(jsontree.Marshal(map[string]any{"log": map[string]any{"version": "1.2", "entries": m.entries}}))))
}

type note struct {
	ID         int     `json:"id"`
	Title      string  `json:"title"`
	Status     string  `json:"status"`
	Summary    *string `json:"summary"`
	ViewCount  int     `json:"view_count"`
	LastViewed *string `json:"last_viewed_at"`
}

func someNotes(n int) (notes []note) {
	for i := range n {
		notes = append(notes,
			note{ID: i + 1, Title: surnames[i] + " " + things[i], Status: []string{"draft", "final", "draft"}[i%3]})
	}
	return notes
}

func TestWhatAFrontEndDoesOnTheWayDoesNotCount(t *testing.T) {
	var m madeUp
	notes := someNotes(6)
	m.add("GET", "/api/notes", nil, 200, notes)
	for i, id := range []int{1, 2, 2, 3} {
		n, path := &notes[id-1], fmt.Sprint("/api/notes/", id)
		n.ViewCount, n.LastViewed = n.ViewCount+1, new(m.now())
		m.add("POST", path+"/open", nil, 200, *n)
		n.Title, n.Status, n.Summary = n.Title+" again", []string{"final", "draft"}[i%2], new(cities[i])
		m.add("PATCH", path, map[string]any{"title": n.Title, "status": n.Status, "summary": n.Summary}, 200, *n)
		m.add("GET", "/api/notes", nil, 200, notes)
	}
	r, server := open(t, m.file(t), serve.Options{})
	a := study(t.Context(), r, server, "", false)
	call := func(tool, arguments string) Call { return Call{Tool: tool, Arguments: jsontree.MustParse(arguments)} }
	task := must(a.prove(&draft{calls: []Call{call("patch_notes_by_id", `{"id":4,"body":{"status":"final"}}`)}}))
	byForm := func(id int, summary string) bool {
		out := must(a.run(a.start, call("post_notes_open_by_id", `{"id":5}`),
			call("post_notes_open_by_id", fmt.Sprintf(`{"id":%d}`, id)),
			call("patch_notes_by_id", fmt.Sprintf(`{"id":%d,"body":{"title":%q,"status":"final","summary":%s}}`, id,
				someNotes(6)[id-1].Title, summary))))
		if len(out.changes) != 2 {
			t.Fatalf("opening a note must change it: %v", out.changes)
		}
		return a.meets(task.goal, out.changes, "")
	}
	if !byForm(4, `""`) || !byForm(4, "null") || byForm(6, `""`) || byForm(4, `"Mine"`) {
		t.Errorf("the rules are %+v", a.rules)
	}
}

func TestNoTaskSpeaksOfAllOfACollectionThatWasSeenInPart(t *testing.T) {
	for total, whole := range map[int]bool{6: true, 40: false} {
		var m madeUp
		notes := someNotes(6)
		m.add("GET", "/api/notes?page=1&per_page=3", nil, 200, map[string]any{"total": total, "items": notes[:3]})
		m.add("GET", "/api/notes?page=2&per_page=3", nil, 200, map[string]any{"total": total, "items": notes[3:]})
		for i := range 3 {
			notes[i].Status = []string{"final", "draft"}[i%2]
			m.add("PATCH", fmt.Sprint("/api/notes/", i+1), map[string]any{"status": notes[i].Status}, 200, notes[i])
			m.add("GET", fmt.Sprint("/api/notes/", i+1), nil, 200, notes[i])
		}
		tasks, _ := derive(t, m.file(t), serve.Options{}, Options{Count: 30})
		claims := seq.Keep(tasks, func(task *Task) bool {
			return task.Impossible() || !strings.Contains(task.Prompt, "the note with id ")
		})
		if len(tasks) == 0 || whole != (len(claims) > 0) {
			t.Errorf("of %d notes: %d tasks, with these claims:\n%s", total, len(tasks),
				seq.Map(claims, func(task *Task) string { return task.Prompt }))
		}
	}
}

func TestTasksAreDeepApartAndBeyondDoubt(t *testing.T) {
	recordings := []string{example}
	if len(must(filepath.Glob(testkit.Root("..", "shared", "corpus", "gitea")))) > 0 {
		recordings = append(recordings, filepath.Join(testkit.Shared(t, "corpus"), "gitea", "record.har"))
	}
	for _, har := range recordings {
		r, server := open(t, har, serve.Options{})
		tasks, _, _ := Make(t.Context(), r, server, Options{Count: 100})
		splits, seeds := map[string]string{}, map[string]bool{}
		for _, task := range tasks {
			for _, target := range task.Targets {
				if other := splits[target]; other != "" && other != task.Split {
					t.Errorf("%s is a target in both splits", target)
				}
				splits[target] = task.Split
			}
			w := r.Start()
			for i, call := range slices.Concat(task.Setup, task.Trials[0].Calls) {
				reply, next, _ := server.Try(w, call.Tool, call.Arguments)
				for _, doubt := range reply.Doubts {
					if d := r.Model.Decision(doubt.Decision); i >= len(task.Setup) && next != w &&
						(d.Kind != "value" || slices.Contains(doubt.At, "")) {
						t.Errorf("%s rests on %+v", task.Name, d)
					}
				}
				w = seq.Either(i < len(task.Setup), next.Settled(), next)
			}
			seeds[task.goal.Seed] = true
			if task.Kind != Question && !strings.HasSuffix(task.Prompt, giveUp) ||
				strings.Contains(task.Name, "impossible") {
				t.Errorf("%s shows whether it can be done: %s", task.Name, task.Prompt)
			}
		}
		long := seq.Count(tasks, func(task *Task) bool { return len(task.Trials[0].Calls) >= 5 })
		held := seq.Count(tasks, func(task *Task) bool { return task.Split == Test })
		levels := seq.Unique(seq.Map(tasks, func(task *Task) int { return task.Level }))
		if len(tasks) != 100 || long < 25 || held < 8 || held > 50 || len(seeds) < 4 || len(levels) != 5 ||
			seq.Count(tasks, (*Task).Impossible) < 5 {
			t.Errorf("%s: %d tasks, %d long, %d to test with, %d starts, the levels %v", har, len(tasks), long, held,
				len(seeds), levels)
		}
	}
}

func TestARewordedPromptMustStillStateItsValues(t *testing.T) {
	fresh := func() []*Task {
		return []*Task{
			{Name: "001-a", Prompt: `Set the size of the box "Red" to 12. ` + giveUp, Trials: []Trial{{}}},
			{Name: "002-b", Prompt: `Who owns the box "Red"? ` + howToAnswer("answer"),
				Trials: []Trial{{Reply: "Ada"}}},
		}
	}
	apply := func(tasks []*Task, lines string) error {
		r, err := ReadRewording("test", written(t, lines))
		if err != nil {
			return err
		}
		return r.Apply(tasks)
	}
	const good = `{"name": "001-a", "prompt": "The Red box should be size 12.", "level": 1}` + "\n"
	tasks := fresh()
	if err := apply(tasks, good); err != nil || tasks[0].Prompt != "The Red box should be size 12. "+giveUp {
		t.Errorf("%q, %v", tasks[0].Prompt, err)
	}
	for line, want := range map[string]string{
		`{"name": "001-a", "prompt": "Make Red size 120."}`:     "does not state 12",
		`{"name": "001-a", "prompt": "Make Red size 12.5."}`:    "does not state 12",
		`{"name": "001-a", "prompt": "Make Redwood size 12."}`:  `does not state "Red"`,
		`{"name": "002-b", "prompt": "Does Ada own box Red?"}`:  "gives its answer away",
		`{"name": "003-c", "prompt": "Who owns the Red box?"}`:  `no task "003-c"`,
		`{"name": "002-b", "promt": "Who owns the Red box?"}`:   "line 2 is not",
		`{"name": "002-b", "prompt": "Who owns the Red box?", `: "line 2 is not",
	} {
		tasks := fresh()
		if err := apply(tasks, good+line); err == nil || !strings.Contains(err.Error(), want) ||
			tasks[0].Prompt != fresh()[0].Prompt {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestAReferenceReadsEveryPageThatItsAnswerNeeds(t *testing.T) {
	var m madeUp
	notes := someNotes(10)
	for i, page := range slices.Collect(slices.Chunk(notes, 3)) {
		m.add("GET", "/api/notes"+seq.Either(i == 0, "", fmt.Sprint("?page=", i+1)), nil, 200,
			map[string]any{"total": len(notes), "items": page})
	}
	tasks, _ := derive(t, m.file(t), serve.Options{}, Options{Count: 30})
	count := seq.First(tasks, func(task *Task) bool {
		return strings.Contains(task.Prompt, `the notes whose status is "draft"`)
	})
	if count == nil || count.Trials[0].Reply != "7" || len(count.Trials[0].Calls) != 4 {
		t.Errorf("got %s", spelled(seq.Keep(tasks, func(task *Task) bool { return task == count })))
	}
}

// Setting the status as asked would lack the time that only the action stamps.
func TestAnActionThatDoesMoreThanAnUpdateIsNotAskedForAsOne(t *testing.T) {
	tasks, _ := derive(t, testkit.Shared(t, "corpus", "postgraphile", "record.har"), serve.Options{},
		Options{Count: 100, Seed: 7})
	for _, task := range tasks {
		if strings.Contains(task.Prompt, "the status of") &&
			strings.Contains(string(must(jsontree.Marshal(task.goal))), "completedAt") {
			t.Errorf("only complete_task solves %q", task.Prompt)
		}
	}
}

// In the recording, the label that is taken off has the same id as the repository.
func TestAnArgumentMeansWhatTheModelDoesWithItAndNotWhatItEquals(t *testing.T) {
	r, server := open(t, testkit.Shared(t, "corpus", "gitea", "record.har"), serve.Options{})
	removals := seq.Keep(study(t.Context(), r, server, "", false).recipes, func(r *recipe) bool {
		return strings.HasPrefix(r.Tool, "delete_repos_issues_labels")
	})
	if len(removals) == 0 {
		t.Fatal("no recipe takes a label off an issue")
	}
	for _, removal := range removals {
		if s := seq.Last(removal.slots); s.role != payload || s.root() != "labels" {
			t.Errorf("the label's id is traced to %v, in role %d", s.route, s.role)
		}
	}
}

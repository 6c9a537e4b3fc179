package task

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// stored writes tasks as a bundle holds them, and reads them back.
func stored(t *testing.T, tasks []*Task) []*Stored {
	t.Helper()
	root := t.TempDir()
	for _, file := range must(Files(tasks, "app")) {
		path := filepath.Join(root, file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, file.Data, 0o600) != nil {
			t.Fatalf("%s cannot be written", path)
		}
	}
	return must(ReadStored(root, "app"))
}

func goalText(task *Task) string { return string(must(jsontree.Marshal(task.goal))) }

func TestTheSameModelProvesEachTaskAgainWithTheSameGoal(t *testing.T) {
	recordings, _ := filepath.Glob(testkit.Root("..", "shared", "corpus", "*", "record.har")) // where they are at hand
	for _, har := range append(recordings, example) {
		r, server := open(t, har, serve.Options{})
		made, _, _ := Make(t.Context(), r, server, Options{Count: 44})
		again, dropped, err := Reprove(t.Context(), r, server, "", stored(t, made), nil)
		if err != nil || len(made) == 0 || len(again) != len(made) {
			t.Fatalf("%s: %d of %d tasks hold: %v, %v", har, len(again), len(made), dropped, err)
		}
		for i, task := range again {
			if task.Name != made[i].Name || task.Prompt != made[i].Prompt || goalText(task) != goalText(made[i]) {
				t.Errorf("%s: %s expected\n%s, and now\n%s", har, task.Name, goalText(made[i]), goalText(task))
			}
		}
	}
}

func TestAnIDThatAnotherModelGeneratedIsTakenFromItsAnswerAgain(t *testing.T) {
	r, server := open(t, example, serve.Options{})
	own := must(ReadOwn("", testkit.Root("examples", "helpdesk-tasks.json")))
	own = slices.DeleteFunc(own, func(o Own) bool { return o.Name != "report-lift" })
	made, _, _ := Make(t.Context(), r, server, Options{Own: own})
	for name, ids := range map[string]map[string]int{
		"one that names nothing":           {reference: 900, detour: 901},
		"one that names a starting ticket": {reference: 101, detour: 102},
		"a long one, with no detour":       {reference: 90000001},
	} {
		s := stored(t, made)[0]
		s.Trials = slices.DeleteFunc(s.Trials, func(trial Trial) bool { return ids[trial.Name] == 0 })
		for _, trial := range s.Trials {
			last := &trial.Calls[len(trial.Calls)-1]
			last.Arguments = last.Arguments.With("id", jsontree.NewInt(ids[trial.Name]))
		}
		again, dropped, _ := Reprove(t.Context(), r, server, "", []*Stored{s}, nil)
		if len(again) != 1 || goalText(again[0]) != goalText(made[0]) {
			t.Errorf("%s: it gives %s, %v", name, spelled(again), dropped)
		}
	}
}

func TestADerivedTaskThatIsNoLongerWhatItAsksIsDropped(t *testing.T) {
	r, server := open(t, example, serve.Options{})
	call := func(tool, arguments string) Call { return Call{Tool: tool, Arguments: jsontree.MustParse(arguments)} }
	list := call("get_tickets", `{}`)
	setStatus := func(id, status string) Call {
		return call("patch_tickets_by_id", `{"id": `+id+`, "body": {"status": "`+status+`"}}`)
	}
	const count = `Could you count the tickets whose status is "closed"?`
	for _, c := range []struct {
		name, prompt, reply, wrong string
		calls                      []Call
		reason                     string
	}{
		{"count-tickets", count, "2", "5", []Call{list}, ""},
		{"count-tickets", count, "3", "7", []Call{list}, "is now 2, not 3"},
		{"count-tickets", `Count the tickets whose mood is "grim".`, "2", "5", []Call{list}, "no longer shows what"},
		{"ask-ticket", "Who has the wifi ticket?", "Networks", "Facilities", []Call{list}, ""},
		{"ask-ticket", "Who has the wifi ticket?", "Catering", "Facilities", []Call{list}, "no longer show its answer"},
		{"close", "Close them.", "", "", []Call{setStatus("101", "closed"), setStatus("102", "closed")}, ""},
		{"close", "Close them.", "", "", []Call{setStatus("101", "closed"), setStatus("103", "closed")}, "call 1 of"},
		{"close", "Close it.", "", "", []Call{setStatus("999", "closed")}, "fails at call 0"},
	} {
		trials := []Trial{{reference, 1, c.calls, c.reply}, {other, 0, nil, c.wrong}}
		s := &Stored{Task: Task{Name: "001-" + c.name, Kind: Chain, Prompt: c.prompt, Trials: trials}}
		_, dropped, _ := Reprove(t.Context(), r, server, "", []*Stored{s}, nil)
		if (len(dropped) == 0) != (c.reason == "") || !strings.Contains(fmt.Sprint(dropped), c.reason) {
			t.Errorf("%s %s: got %v, want %q", c.prompt, c.reply, dropped, c.reason)
		}
	}
}

package envbuild

import (
	"bytes"
	"os"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// exampleBundle builds the example, and returns its directory and files.
func exampleBundle(t *testing.T, out Output) (string, bundle.Environment) {
	t.Helper()
	out.Directory = t.TempDir()
	_, err := Build(t.Context(), []Capture{{Path: testkit.Root("examples", "helpdesk.har")}}, Reading{}, out)
	check(t, err)
	found, err := bundle.Locate(out.Directory)
	check(t, err)
	return out.Directory, found
}

// rewriteModel changes a stored model into one that no learner would give.
func rewriteModel(t *testing.T, path string, change func(*model.Model)) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	stored, err := model.Decode(data)
	check(t, err)
	change(stored.Model)
	data, err = stored.Encode()
	check(t, err)
	check(t, os.WriteFile(path, data, 0o600))
}

func TestABundleIsServedFromItsModelAndNothingIsLearned(t *testing.T) {
	directory, found := exampleBundle(t, Output{})
	rewriteModel(t, found.Model, func(m *model.Model) {
		m.Operations["get_users"][0].Response.Body = model.Const{Value: jsontree.MustParse(`["only in the file"]`)}
	})
	e, err := Open(t.Context(), directory, Options{})
	check(t, err)
	if result, _, err := e.Call("get_users", nil); !bytes.Contains(result, []byte("only in the file")) {
		t.Errorf("it answers %s, %v", result, err)
	}

	s, err := subject.ReadBundle(t.Context(), operationServe, found)
	check(t, err)
	s.Learner = nil // a call of it would leave the state unavailable
	e, err = load(t.Context(), s, operationServe, Options{})
	check(t, err)
	if state := e.Describe().State; !state.Served {
		t.Errorf("the state is %+v", state)
	}
}

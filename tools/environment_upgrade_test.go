package tools

import (
	"path/filepath"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

func TestUpgradeWritesABundleThatServes(t *testing.T) {
	s, directory := newTestServer(t), filepath.Join(t.TempDir(), "new")
	old := testkit.Root("e2e", "testdata", "stored", "0.1.0", "with-tasks")
	const input = `{"bundle_directory": %q, "output_directory": %q}`
	s.refuse("invalid_request /bundle_directory", operationUpgrade, input, "relative", directory)
	s.refuse("invalid_request /output_directory", operationUpgrade, input, old, filepath.Dir(directory))
	if tasks := s.succeed(operationUpgrade, input, old, directory).Get("tasks"); tasks.Get("names").Len() != 11 {
		t.Errorf("the tasks are %s", tasks)
	}
	started := s.succeed(operationServe, `{"bundle_directory": %q}`, directory).At("/environments/0")
	if !started.At("/state/served").IsTrue() || started.Get("warning") != nil {
		t.Errorf("it started %s", started)
	}
}

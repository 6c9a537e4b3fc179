package e2e

import (
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rea-env/rea/internal/testkit"
)

// Each story in testdata/stories runs commands in an empty folder. $EXAMPLES holds the example recordings.
func TestStories(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/stories",
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", testkit.Root("examples"))
			taken, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			env.Defer(func() { _ = taken.Close() })
			env.Setenv("TAKEN_PORT", strconv.Itoa(taken.Addr().(*net.TCPAddr).Port))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// replace FILE OLD NEW edits a file.
			"replace": func(ts *testscript.TestScript, _ bool, args []string) {
				before := ts.ReadFile(args[0])
				if after := strings.Replace(before, args[1], args[2], 1); after == before {
					ts.Fatalf("%s has no %s", args[0], args[1])
				} else {
					ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(after), 0o600))
				}
			},
		},
	})
}

// Package e2e runs the built program as its users do, with real clients.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

var (
	update = flag.Bool("update", false, "rewrite the snapshots, the reference and the stored files")

	reaProgram string // built once, and first on PATH
	example    = testkit.Root("examples", "helpdesk.har")
)

// patience bounds every wait. It is long because it only ever runs out in a failure.
const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "rea-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	reaProgram = filepath.Join(folder, "rea")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", reaProgram,
		"../cmd/rea").CombinedOutput(); err != nil {
		log.Fatalf("go build: %v\n%s", err, out)
	}
	_ = os.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, text []byte) *jsontree.Value {
	t.Helper()
	value, err := jsontree.Parse(text)
	if err != nil {
		t.Fatalf("%v in:\n%.2000s", err, text)
	}
	return value
}

// expect compares the values at JSON pointers with JSON texts, given in pairs.
func expect(t testing.TB, document *jsontree.Value, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := document.At(pairs[i]); !jsontree.Equal(got, jsontree.MustParse(pairs[i+1])) {
			t.Errorf("%s is %.600s, want %s", pairs[i], got, pairs[i+1])
		}
	}
}

// output runs a command that must succeed, and returns its stdout.
func output(t testing.TB, command *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%.3000s\n%s", command.Args, err, stdout, stderr.Bytes()[max(0, stderr.Len()-5000):])
	}
	return stdout
}

// rea runs a command that must succeed, and returns its JSON result.
func rea(t testing.TB, args ...string) *jsontree.Value {
	t.Helper()
	return parse(t, output(t, exec.Command(reaProgram, append(args, "--json")...)))
}

// buildBundle builds in a new directory and returns it. The arguments are captures and flags.
func buildBundle(t testing.TB, args ...string) string {
	t.Helper()
	directory := filepath.Join(t.TempDir(), "bundle")
	rea(t, append(append([]string{"environment-build"}, args...), directory)...)
	return directory
}

// readTree returns a directory's files by relative path.
func readTree(t testing.TB, directory string) map[string]string {
	t.Helper()
	files, root := map[string]string{}, os.DirFS(directory)
	check(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(root, name)
		files[name] = string(data)
		return err
	}))
	return files
}

// transcript is a process's output so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// process runs in the background until it is stopped or its test ends.
type process struct {
	command        *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

func start(t testing.TB, command *exec.Cmd) *process {
	t.Helper()
	p := &process{command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr, command.WaitDelay = &p.stdout, &p.stderr, time.Second
	check(t, command.Start())
	go func() {
		_ = command.Wait() // stop reads the status
		close(p.exited)
	}()
	t.Cleanup(func() { p.stop(syscall.SIGTERM) })
	return p
}

// stop sends a signal and returns the exit status.
func (p *process) stop(signal os.Signal) int {
	_ = p.command.Process.Signal(signal) // it may have exited
	select {
	case <-p.exited:
	case <-time.After(20 * time.Second):
		_ = p.command.Process.Kill()
		<-p.exited
	}
	return p.command.ProcessState.ExitCode()
}

// result waits for the process to end by itself, and returns the JSON that it printed.
func (p *process) result(t testing.TB) *jsontree.Value {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		t.Fatalf("%v is still running:\n%s", p.command.Args, &p.stderr)
	}
	return parse(t, []byte(p.stdout.String()))
}

// await waits for stderr to match, and returns the pattern's last group.
func (p *process) await(t testing.TB, pattern string) string {
	t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(patience)
	for ended := false; ; {
		if match := wanted.FindStringSubmatch(p.stderr.String()); match != nil {
			return match[len(match)-1]
		} else if ended {
			t.Fatalf("%v never wrote %s:\n%s\n%s", p.command.Args, pattern, &p.stdout, &p.stderr)
		}
		select {
		case <-p.exited:
			ended = true
		case <-deadline:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// listening waits for the MCP listener and returns its base URL, without /mcp.
func (p *process) listening(t testing.TB) string {
	t.Helper()
	return p.await(t, `"transport":"streamable-http","url":"([^"]+)/mcp"`)
}

// environment is a running environment-serve.
type environment struct {
	*process
	base, app string
}

func serveEnvironment(t testing.TB, args ...string) environment {
	t.Helper()
	return serveWith(t, exec.Command(reaProgram, append([]string{"environment-serve"}, args...)...))
}

func serveWith(t testing.TB, command *exec.Cmd) environment {
	t.Helper()
	command.Args = append(command.Args, "--app-port", "0")
	p := start(t, command)
	return environment{p, p.listening(t), p.await(t, `"transport":"application","url":"([^"]+)"`)}
}

// request returns an answer as {"status", "source", "body"}.
func request(t testing.TB, method, url, body string) *jsontree.Value {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	check(t, err)
	text, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	value, _ := jsontree.Parse(text) // absent unless it is JSON
	return jsontree.NewObject(jsontree.M("status", jsontree.NewInt(response.StatusCode)),
		jsontree.M("source", jsontree.NewString(response.Header.Get("Rea-Source"))), jsontree.M("body", value))
}

func (e environment) card(t testing.TB) *jsontree.Value {
	t.Helper()
	return request(t, "GET", e.base+"/.well-known/agent-env.json", "").Get("body")
}

// data calls the data plane and returns the JSON-RPC response.
func (e environment) data(t testing.TB, method, params string) *jsontree.Value {
	t.Helper()
	return request(t, "POST", e.base+"/agentenv",
		`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`).Get("body")
}

// freePort is for a program that cannot choose its own.
func freePort(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, l.Close()) }()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

var hasFramework = sync.OnceValue(func() bool {
	return exec.Command("python3", "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('agent_env'))").
		Run() == nil
})

// python returns a command in the Python that has AgentEnv and the MCP client, with a home of its own.
func python(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	if !hasFramework() {
		testkit.Lacks(t, "python3 has no agentenv-framework")
	}
	command, home := exec.Command("python3", args...), t.TempDir()
	command.Dir = home
	command.Env = append(os.Environ(), "HOME="+home, "XDG_STATE_HOME="+home, "LITELLM_LOCAL_MODEL_COST_MAP=True",
		"PYTHONDONTWRITEBYTECODE=1")
	return command
}

// writeHAR writes a recording of lines such as `GET /api/notes 200 [{"id":1}]`, and returns its path.
func writeHAR(t testing.TB, origin string, lines ...string) string {
	t.Helper()
	var entries []object
	for i, line := range lines {
		parts := strings.SplitN(line, " ", 4)
		status, err := strconv.Atoi(parts[2])
		check(t, err)
		url := parts[1]
		if url[0] == '/' {
			url = origin + url
		}
		entries = append(entries, object{
			"startedDateTime": time.Date(2026, 1, 1, 0, 0, i, 0, time.UTC), "time": 1,
			"request":  object{"method": parts[0], "url": url},
			"response": object{"status": status, "content": object{"mimeType": "application/json", "text": parts[3]}},
		})
	}
	data, err := jsontree.Marshal(object{"log": object{"version": "1.2", "entries": entries}})
	check(t, err)
	return writeFile(t, "made-up.har", data)
}

func writeFile(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

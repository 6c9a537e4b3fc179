package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

// engine is buildah with a store of its own. It needs no daemon, and pulls nothing.
type engine struct {
	t     *testing.T
	store string
}

func newEngine(t *testing.T) engine {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the image's program runs on Linux")
	}
	testkit.Program(t, "buildah")
	return engine{t, t.TempDir()}
}

func (e engine) command(args ...string) *exec.Cmd {
	store := []string{"--root", e.store + "/root", "--runroot", e.store + "/run", "--storage-driver", "vfs"}
	return in("", []string{"BUILDAH_ISOLATION=chroot"}, "buildah", append(store, args...)...)
}

func (e engine) do(args ...string) string {
	e.t.Helper()
	return strings.TrimSpace(string(output(e.t, e.command(args...))))
}

// standIn makes a base image from some of this machine's programs, under the name that a Dockerfile asks for.
func (e engine) standIn(name string, programs []string, environment ...string) {
	e.t.Helper()
	root := e.t.TempDir()
	for _, folder := range []string{"bin", "tmp"} {
		check(e.t, os.Mkdir(filepath.Join(root, folder), 0o755))
	}
	for _, program := range programs {
		path := testkit.Program(e.t, program)
		output(e.t, exec.Command("cp", "-L", path, filepath.Join(root, "bin", program)))
		for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(output(e.t, exec.Command("ldd", path))),
			-1) {
			output(e.t, exec.Command("cp", "-L", "--parents", library, root))
		}
	}
	container := e.do("from", "scratch")
	e.do("copy", container, root, "/")
	for _, setting := range append(environment, "PATH=/usr/local/go/bin:/usr/local/bin:/bin") {
		e.do("config", "--env", setting, container)
	}
	e.do("commit", "--rm", container, "docker.io/library/"+name)
}

// try builds a bundle's image on stand-ins, starts it as it is configured but for the port, and uses it.
func (e engine) try(bundle string, buildFlags ...string) {
	t := e.t
	t.Helper()
	context := filepath.Join(bundle, "envs", "helpdesk")
	for _, from := range regexp.MustCompile(`(?m)^FROM (\S+)`).FindAllStringSubmatch(readTree(t, context)["Dockerfile"],
		-1) {
		if strings.HasPrefix(from[1], "golang:") {
			e.standIn(from[1], []string{"sh", "tar", "gzip", "mkdir"}, "GOCACHE=/cache", "GOMODCACHE=/modules",
				"GOPROXY=off")
		} else {
			e.standIn(from[1], []string{"sh", "id"})
		}
	}
	e.do(slices.Concat([]string{"build", "--pull-never", "--tag", "helpdesk"}, buildFlags, []string{context})...)
	container := e.do("from", "--pull-never", "helpdesk")
	if got := e.do("run", container, "sh", "-c",
		"echo seed >/data/seed.json && id -u && echo $MCP_PORT"); got != "10001\n18765" {
		t.Errorf("the user and the port are %q", got)
	}
	arguments := []string{"run", "--env", "MCP_PORT=0", container, "--"}
	for _, word := range parse(t, []byte(e.do("inspect", "--type", "image", "helpdesk"))).At("/OCIv1/config/Cmd").
		Items() {
		arguments = append(arguments, word.Text())
	}
	served := serveWith(t, e.command(arguments...))
	for _, address := range []*string{&served.base, &served.app} {
		*address = strings.Replace(*address, "0.0.0.0", "127.0.0.1", 1)
	}
	served.practise(t)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_users_by_id",` +
		`"arguments":{"id":3}}}`
	expect(t, request(t, "POST", served.base+"/mcp", call), "/body/result/structuredContent/body/name", `"Networks"`)

	// The gateway and a sandbox's tunnel use names of their own, which a web page must not.
	for origin, want := range map[string]int{"": http.StatusOK, "http://tunnel.example": http.StatusForbidden} {
		r, err := http.NewRequest("POST", served.base+"/mcp", strings.NewReader(call))
		check(t, err)
		if r.Host, r.Header["Content-Type"] = "tunnel.example", []string{"application/json"}; origin != "" {
			r.Header.Set("Origin", origin)
		}
		response, err := http.DefaultClient.Do(r)
		check(t, err)
		if check(t, response.Body.Close()); response.StatusCode != want {
			t.Errorf("with the origin %q, the status is %d", origin, response.StatusCode)
		}
	}
}

func TestTheImageOfAPrebuiltProgramAnswers(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	program := filepath.Join(t.TempDir(), "rea")
	output(t, in("", []string{"CGO_ENABLED=0"}, "go", "build", "-buildvcs=false", "-o", program, "../cmd/rea"))
	bundle := filepath.Join(t.TempDir(), "bundle")
	output(t, exec.Command(program, "environment-build", example, bundle, "--name", "helpdesk", "--program", "self"))
	e.try(bundle)
}

func TestTheImageThatCompilesItsProgramAnswers(t *testing.T) {
	compiles(t)
	e := newEngine(t)
	folders := strings.Fields(string(output(t, exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE"))))
	e.try(buildBundle(t, example, "--name", "helpdesk"),
		"--volume", folders[0]+":/usr/local/go", "--volume", folders[1]+":/cache", "--volume", folders[2]+":/modules")
}

func TestAProgramThatTheImageCannotRunIsRefused(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]string{example: "not a Linux program",
		testkit.Program(t, "git"): "the image cannot run"} {
		out, _ := exec.Command(reaProgram, "environment-build", example, "--dry-run", "--program", program,
			"--json").Output()
		if message := parse(t, out).Get("message").Text(); !strings.Contains(message, want) {
			t.Errorf("%s: %s", program, message)
		}
	}
}

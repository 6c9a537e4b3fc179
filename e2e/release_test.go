package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/rea-env/rea/internal/testkit"
)

// compiles marks a test that compiles the whole program again, which takes minutes on a cold cache.
func compiles(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it compiles the whole program again")
	}
	t.Parallel()
}

func in(directory string, environment []string, name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = directory, append(os.Environ(), environment...)
	return command
}

// image is a Dockerfile's last stage, made in a folder that stands for its file system.
type image struct {
	root        string
	environment []string
	command     []string
}

// buildImage carries out a Dockerfile without a container. It fails on an instruction that it does not know.
func buildImage(t *testing.T, context string) image {
	t.Helper()
	var built image
	var workdir string
	stages := map[string]string{"": context}
	for line := range strings.Lines(strings.ReplaceAll(readTree(t, context)["Dockerfile"], "\\\n", "")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		words := strings.Fields(rest)
		switch instruction {
		case "", "#", "USER", "EXPOSE":
		case "FROM":
			built = image{root: t.TempDir()}
			stages[words[len(words)-1]], workdir = built.root, built.root
		case "ENV":
			built.environment = append(built.environment, words...)
		case "WORKDIR":
			workdir = filepath.Join(built.root, rest)
			check(t, os.MkdirAll(workdir, 0o700))
		case "RUN":
			output(t, in(workdir, built.environment, "sh", "-c", rest))
		case "CMD":
			check(t, json.Unmarshal([]byte(rest), &built.command))
		case "COPY":
			from := ""
			for ; strings.HasPrefix(words[0], "--"); words = words[1:] {
				if stage, ok := strings.CutPrefix(words[0], "--from="); ok {
					from = stage
				}
			}
			target := workdir + "/" + words[len(words)-1]
			check(t, os.MkdirAll(filepath.Dir(target), 0o700))
			for _, source := range words[:len(words)-1] {
				output(t, exec.Command("cp", "-R", filepath.Join(stages[from], source), target))
			}
		default:
			t.Fatalf("the test cannot carry out %s", line)
		}
	}
	return built
}

func TestDockerfileBuildsAndStartsFromTheBundleAlone(t *testing.T) {
	compiles(t)
	if runtime.GOOS != "linux" {
		t.Skip("the image's program runs on Linux")
	}
	directory := buildBundle(t, example, "--name", "helpdesk", "--exclude-tool", "delete_*")
	context := filepath.Join(directory, "envs", "helpdesk")
	built := buildImage(t, context)
	program := filepath.Join(built.root, "usr/local/bin", built.command[0])
	for i, word := range built.command {
		if filepath.IsAbs(word) {
			built.command[i] = filepath.Join(built.root, word)
		}
	}
	if want := "MCP_HOST=0.0.0.0 MCP_PORT=18765"; !strings.Contains(strings.Join(built.environment, " "), want) {
		t.Errorf("the image sets %v, want %s", built.environment, want)
	}
	e := serveWith(t, in(built.root, append(built.environment, "MCP_HOST=127.0.0.1", "MCP_PORT=0"), program,
		built.command[1:]...))
	e.practise(t)
	expect(t, e.stopped(t), "/environment", `"helpdesk"`, "/tools", "8")

	// The program in the image is this one: it writes the same bundle, source and all.
	again := t.TempDir()
	output(t, exec.Command(program, "environment-build", example, again, "--name", "helpdesk", "--exclude-tool",
		"delete_*"))
	sameFiles(t, readTree(t, again), readTree(t, directory))
}

// Type checking finds what would stop a cross-build, in a tenth of the time.
func TestEveryReleasedSystemTypeChecks(t *testing.T) {
	compiles(t)
	for _, system := range []string{"darwin/arm64", "windows/amd64"} {
		goos, goarch, _ := strings.Cut(system, "/")
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax,
			Env: append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0")}, "../cmd/rea")
		check(t, err)
		if len(loaded) != 1 || packages.PrintErrors(loaded) > 0 {
			t.Errorf("rea does not build for %s", system)
		}
	}
}

func TestDockerfilePassesItsLinter(t *testing.T) {
	t.Parallel()
	linter := testkit.Program(t, "dockerfile-utils")
	for _, flags := range [][]string{{}, {"--replay-only"}} {
		dockerfile := filepath.Join(buildBundle(t, append(flags, example)...), "envs", "helpdesk-example", "Dockerfile")
		if findings := output(t, exec.Command(linter, "lint", dockerfile)); len(findings) > 0 {
			t.Errorf("%s", findings)
		}
	}
}

// repository commits the working tree to a new repository, so that what is installed from it is what is being tested.
func repository(t *testing.T) string {
	t.Helper()
	git, folder := testkit.Program(t, "git"), t.TempDir()
	output(t, exec.Command(git, "init", "--quiet", "--initial-branch=main", folder))
	output(t, in(testkit.Root(), nil, git, "--git-dir", filepath.Join(folder, ".git"), "--work-tree", ".",
		"add", "--all"))
	output(t, in(folder, nil, git, "-c", "user.name=test", "-c", "user.email=test@rea.example", "-c",
		"commit.gpgsign=false", "commit", "--quiet", "--message=Test"))
	output(t, in(folder, nil, git, "checkout", "--quiet", "."))
	return folder
}

// tryInstalled uses an installed program far from the checkout.
func tryInstalled(t *testing.T, program, recording string) {
	t.Helper()
	home := t.TempDir()
	away := []string{"HOME=" + home}
	output(t, in(home, away, program, "environment-build", recording, "bundle"))
	sameFiles(t, readTree(t, filepath.Join(home, "bundle")), readTree(t, buildBundle(t, example)))
	serveWith(t, in(home, away, program, "environment-serve", "bundle")).practise(t)
	output(t, in(home, away, program, "skill", "install"))
	if skills, _ := filepath.Glob(filepath.Join(home, ".*", "skills", "*", "SKILL.md")); len(skills) != 2 {
		t.Errorf("the installed skills are %v, want one for each client", skills)
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	compiles(t)
	const module = "github.com/rea-env/rea"
	downloaded := strings.Fields(string(output(t, exec.Command("go", "env", "GOMODCACHE", "GOPROXY"))))
	bin := t.TempDir()
	output(t, in(bin, []string{
		"GOBIN=" + bin, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://" + downloaded[0] + "/cache/download," + downloaded[1], "GOPRIVATE=" + module, "GOSUMDB=off",
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository(t) + ".insteadOf",
		"GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/cmd/rea@main"))
	tryInstalled(t, filepath.Join(bin, "rea"), example)
}

func TestReleaseArchives(t *testing.T) {
	compiles(t)
	goreleaser, folder := testkit.Program(t, "goreleaser"), repository(t)
	// read for its name, never contacted
	output(t, in(folder, nil, "git", "remote", "add", "origin", "https://git.example/rea/rea.git"))
	output(t, in(folder, nil, goreleaser, "check"))

	// Only this machine's archive can be tried, so the others are not built.
	configuration, err := os.ReadFile(filepath.Join(folder, ".goreleaser.yaml"))
	check(t, err)
	configuration = regexp.MustCompile(`goos: \[.*\]\s+goarch: \[.*\]`).ReplaceAll(configuration,
		[]byte("targets: ["+runtime.GOOS+"_"+runtime.GOARCH+"]"))
	output(t, in(folder, nil, goreleaser, "release", "--snapshot", "--config",
		writeFile(t, "goreleaser.yaml", configuration)))
	one := func(pattern string) string {
		found, _ := filepath.Glob(filepath.Join(folder, "dist", pattern))
		if len(found) != 1 {
			t.Fatalf("%s matches %v", pattern, found)
		}
		return found[0]
	}
	unpacked := t.TempDir()
	output(t, in(unpacked, nil, "tar", "-xzf", one("rea_*_"+runtime.GOARCH+".tar.gz")))
	tryInstalled(t, filepath.Join(unpacked, "rea"), filepath.Join(unpacked, "examples", "helpdesk.har"))
	checkLinks(t, unpacked)
	follow(t, manual(t, unpacked)["README.md"], unpacked)

	// Another source archive can stand in for the program's own, with or without a folder at its top.
	prefixed := filepath.Join(t.TempDir(), "prefixed.tar.gz")
	output(t, in(folder, nil, "git", "archive", "--prefix=rea-1/", "--output", prefixed, "HEAD"))
	for _, archive := range []string{one("rea_*_source.tar.gz"), prefixed} {
		context := filepath.Join(buildBundle(t, example, "--package-tarball", archive), "envs", "helpdesk-example")
		output(t, exec.Command("cmp", archive, filepath.Join(context, "rea-source.tar.gz")))
		buildImage(t, context)
	}
}

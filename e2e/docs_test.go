package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// manual returns the Markdown pages of a checkout or an unpacked archive, by their path in it.
func manual(t *testing.T, root string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "*/*.md", "skills/*/*.md"} {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, path := range found {
			text, err := os.ReadFile(path)
			check(t, err)
			pages[strings.TrimPrefix(path, root+"/")] = string(text)
		}
	}
	return pages
}

// shellLines returns the commands of a page's sh blocks.
func shellLines(page string) (lines []string) {
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(strings.ReplaceAll(block[2], "\\\n", " ")) {
			if line, _, _ = strings.Cut(strings.TrimSpace(line), " # "); block[1] == "sh" && line != "" {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
	}
	return lines
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	checkLinks(t, testkit.Root())
}

func checkLinks(t *testing.T, root string) {
	t.Helper()
	pages := manual(t, root)
	anchors := func(page string) (all []string) {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fenced.ReplaceAllString(page,
			""), -1) {
			all = append(all,
				strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ",
					"-"))
		}
		return all
	}
	for name, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).
			FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			_, err := os.Stat(filepath.Join(root, target))
			if err != nil || link[2] != "" && !slices.Contains(anchors(pages[target]), link[2]) {
				t.Errorf("%s: %s leads nowhere", name, link[0][1:])
			}
		}
		if filepath.Dir(name) == "docs" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}

func TestEveryDocumentedCommandAndFlagExists(t *testing.T) {
	t.Parallel()
	pages, help := manual(t, testkit.Root()), helpPages(t)
	for _, page := range help {
		_, examples, _ := strings.Cut(page[1], "Examples:\n")
		examples, _, _ = strings.Cut(examples, "\n\n")
		pages[page[0]+" --help"] = "```sh\n" + examples + "\n```"
	}
	for name, page := range pages {
		for _, line := range shellLines(page) {
			command := regexp.MustCompile(`^(?:\w+=\S* )*(rea [^|>&;]*)`).FindStringSubmatch(line)
			if command == nil {
				continue
			}
			var own string // the help of the longest command that the line starts with
			for _, page := range help {
				if strings.HasPrefix(command[1]+" ", page[0]+" ") &&
					(page[0] != "rea" || strings.HasPrefix(command[1], "rea -") ||
						strings.HasPrefix(command[1], "rea completion")) {
					own = page[1]
				}
			}
			if own == "" {
				t.Errorf("%s: there is no such command: %s", name, line)
			}
			for _, flag := range regexp.MustCompile(` --[\w-]+`).FindAllString(command[1], -1) {
				if !strings.Contains(own, flag+" ") {
					t.Errorf("%s: there is no flag%s: %s", name, flag, line)
				}
			}
		}
	}
}

func TestDocumentedExamplesRun(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"README.md", "docs/bundles.md"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			check(t, os.Symlink(testkit.Root("examples"), filepath.Join(folder, "examples")))
			output(t, exec.Command("go", "build", "-buildvcs=false", "-o", folder, "../examples/helpdesk"))
			follow(t, manual(t, testkit.Root())[name], folder)
		})
	}
}

var runElsewhere = regexp.MustCompile(
	`^(go |export PATH=|bash \.ci/|\. \.ci/|claude |codex |docker |agent-env |goreleaser |pip install )`)

// follow runs a page's commands as written, apart from the ports and the pace. The folder holds the examples, and any
// program in it comes first on PATH.
func follow(t *testing.T, page, folder string) {
	t.Helper()
	testkit.Program(t, "curl")
	ports, ran := strings.NewReplacer(), 0
	variables := []string{"HOME=" + folder, "PATH=" + folder + ":" + os.Getenv("PATH")}
	shell := func(line string) *exec.Cmd { return in(folder, variables, "sh", "-c", "exec "+line) }
	anyPort := strings.NewReplacer("8765", "0", "8080", "0", "3000 &", "0")
	var application, server *process
	for _, line := range shellLines(page) {
		switch {
		case runElsewhere.MatchString(line):
			continue
		case strings.HasPrefix(line, "helpdesk serve"):
			application = start(t, shell(anyPort.Replace(line)))
		case strings.HasPrefix(line, "rea explore"):
			address := application.await(t, `(http://\S+)\n`)
			output(t, shell(strings.Replace(line, "http://127.0.0.1:3000", address+" --rate 5000", 1)))
		case strings.HasPrefix(line, "kill $!"):
			application.stop(syscall.SIGTERM)
		case strings.HasPrefix(line, "rea environment-serve"):
			if server != nil {
				server.stop(syscall.SIGTERM)
			}
			server = start(t, shell(anyPort.Replace(line)))
			pairs := []string{"localhost:8765", strings.TrimPrefix(server.listening(t), "http://")}
			if strings.Contains(line, "--app-port") {
				pairs = append(pairs, "localhost:8080", server.await(t, `"application","url":"http://([^"]+)"`))
			}
			ports = strings.NewReplacer(pairs...)
		case strings.HasPrefix(line, "EPISODE="):
			variables = append(variables, strings.TrimSpace(string(output(t, shell("echo "+ports.Replace(line))))))
		case strings.Contains(line, "/score "):
			expect(t, parse(t, output(t, shell(ports.Replace(line)))), "/score", "1")
		case strings.HasPrefix(line, "npx "):
			inspector := testkit.Program(t, "mcp-inspector")
			output(t, shell(ports.Replace(strings.Replace(line, "npx @modelcontextprotocol/inspector", inspector, 1))))
		default:
			output(t, shell(ports.Replace(strings.Replace(line, "curl ", "curl --fail ", 1))))
		}
		ran++
	}
	if ran < 4 {
		t.Errorf("only %d commands were found", ran)
	}
}

package e2e

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
	"github.com/rea-env/rea/internal/textfile"
)

// generated checks that a file of the module holds what the program gives today.
func generated(t *testing.T, name, want string) {
	t.Helper()
	path := testkit.Root(name)
	if *update {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(want), 0o644))
	}
	stored, _ := os.ReadFile(path) // an absent file differs
	if difference := cmp.Diff(strings.Split(string(stored), "\n"), strings.Split(want, "\n")); difference != "" {
		t.Errorf("%s is out of date. If the change is meant, run: go test ./e2e -run Generated -update\n%.3000s",
			name, difference)
	}
}

func indented(t *testing.T, value *jsontree.Value) string {
	t.Helper()
	data, err := jsontree.MarshalFile(value)
	check(t, err)
	return string(data)
}

func listTools(t *testing.T) *jsontree.Value {
	t.Helper()
	command := exec.Command(reaProgram, "mcp")
	stdin, err := command.StdinPipe()
	check(t, err)
	stdout, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	var reply []byte
	replies := bufio.NewReader(stdout)
	for _, message := range []string{initialize, `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`} {
		_, err = fmt.Fprintln(stdin, message)
		check(t, err)
		reply, err = replies.ReadBytes('\n')
		check(t, err)
	}
	check(t, stdin.Close())
	check(t, command.Wait())
	return parse(t, reply).At("/result/tools")
}

// helpPages returns the help of a command and of all below it, as pairs of command line and text.
func helpPages(t *testing.T, words ...string) [][2]string {
	t.Helper()
	help := string(output(t, exec.Command(reaProgram, append(words, "--help")...)))
	pages := [][2]string{{strings.Join(append([]string{"rea"}, words...), " "), help}}
	listed := regexp.MustCompile(`(?ms)^(Environments|Recordings|Agents|Available Commands):\n(.*?)\n\n`)
	for _, group := range listed.FindAllStringSubmatch(help, -1) {
		for line := range strings.Lines(group[2]) {
			pages = append(pages, helpPages(t, append(slices.Clone(words), strings.Fields(line)[0])...)...)
		}
	}
	return pages
}

// Some clients refuse a server whose schemas have the boolean form.
func TestEveryMemberOfAToolHasAnObjectForItsSchema(t *testing.T) {
	t.Parallel()
	var visit func(path string, v *jsontree.Value)
	visit = func(path string, v *jsontree.Value) {
		for name, schema := range v.Get("properties").Members() {
			if schema.Kind() != jsontree.Object {
				t.Errorf("%s: the schema of %s is %s", path, name, schema)
			}
		}
		for _, item := range v.Items() {
			visit(path+v.Get("name").Text(), item)
		}
	}
	visit("", listTools(t))
}

func TestGeneratedSnapshotsOfToolsAndFlags(t *testing.T) {
	t.Parallel()
	generated(t, "e2e/testdata/snapshots/tools.json", indented(t, listTools(t)))
	var flags strings.Builder
	for _, page := range helpPages(t) {
		own, _, _ := strings.Cut(page[1], "Global Flags:")
		for _, flag := range regexp.MustCompile(`(?m)^  (?:-\w,|   ) (--\S+(?: \S+)?)  `).FindAllStringSubmatch(own,
			-1) {
			fmt.Fprintln(&flags, page[0], flag[1])
		}
	}
	generated(t, "e2e/testdata/snapshots/flags.txt", flags.String())
	generated(t, "e2e/testdata/snapshots/example-card.json", indented(t, serveEnvironment(t, example).card(t)))
}

// These show a reviewer what a change to the learner does to the rules.
func TestGeneratedModelsOfTheExamples(t *testing.T) {
	t.Parallel()
	second := testkit.Root("examples", "helpdesk-second.har")
	for name, recordings := range map[string][]string{
		"helpdesk": {example}, "helpdesk-second": {second}, "helpdesk-both": {example, second},
	} {
		printed := output(t, exec.Command(reaProgram, "inspect-analysis-view", buildBundle(t, recordings...)))
		generated(t, "e2e/testdata/models/"+name+".txt", string(printed))
	}
}

func TestGeneratedReference(t *testing.T) {
	t.Parallel()
	var page strings.Builder
	page.WriteString(
		"# Commands and tools\n\nThis page is generated from the program, by `go test ./e2e -run Generated " +
			"-update`.\n\n## Commands\n\nEvery command takes `--json`, or `--format json`, " +
			"and then prints one JSON document.\n")
	for _, help := range helpPages(t)[1:] {
		own, _, _ := strings.Cut(help[1], "Global Flags:")
		own = regexp.MustCompile(`(?m)^  -h, --help.*\n`).ReplaceAllString(own, "")
		fmt.Fprintf(&page, "\n### %s\n\n```text\n%s\n```\n", help[0],
			strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(own), "Flags:")))
	}
	page.WriteString("\n## Tools\n\n`rea mcp` offers these. A member in bold is required, " +
		"and `tools/list` gives the whole schemas.\n")
	for _, tool := range listTools(t).Items() {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\n| Member | Type | Meaning |\n| --- | --- | --- |\n",
			tool.Get("name").Text(), tool.Get("description").Text())
		describeMembers(&page, tool.Get("inputSchema"), "")
	}
	generated(t, "docs/reference.md", page.String())
}

func describeMembers(page *strings.Builder, schema *jsontree.Value, parent string) {
	for name, member := range schema.Get("properties").Members() {
		label, kind := "`"+parent+name+"`", member.Get("type").Text()
		if slices.ContainsFunc(schema.Get("required").Items(), func(v *jsontree.Value) bool {
			return v.Text() == name
		}) {
			label = "**" + label + "**"
		}
		if values := member.Get("enum"); values != nil {
			kind = strings.NewReplacer(`["`, "`", `","`, "`, `", `"]`, "`").Replace(values.String())
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", label, kind,
			strings.NewReplacer("|", `\|`, "\n", " ", "<", `\<`).Replace(member.Get("description").Text()))
		if parent == "" {
			describeMembers(page, member, name+".")
		}
	}
}

var countsOtherThanBytes = regexp.MustCompile(`characters|levels`)

func TestGeneratedTableOfLimits(t *testing.T) {
	t.Parallel()
	files := token.NewFileSet()
	source, err := parser.ParseFile(files, testkit.Root("internal", "limits", "limits.go"), nil, parser.ParseComments)
	check(t, err)
	limits, err := new(types.Config).Check("limits", files, []*ast.File{source}, nil)
	check(t, err)

	const heading = "| Limit | Value | Meaning |\n| --- | ---: | --- |\n"
	page, err := os.ReadFile(testkit.Root("docs", "limits.md"))
	check(t, err)
	text, _, _ := strings.Cut(string(page), heading)
	text += heading
	for _, declaration := range source.Decls {
		group := declaration.(*ast.GenDecl)
		for _, spec := range group.Specs {
			limit := spec.(*ast.ValueSpec)
			meaning := limit.Doc.Text()
			if meaning == "" {
				meaning = group.Doc.Text()
			}
			var names, values []string
			for _, name := range limit.Names {
				value, _ := constant.Int64Val(limits.Scope().Lookup(name.Name).(*types.Const).Val())
				names, values = append(names, name.Name), append(values, fmt.Sprint(value))
				if value%1024 == 0 && value%1000 != 0 && !countsOtherThanBytes.MatchString(meaning) {
					values[len(values)-1] = textfile.Size(value)
				}
			}
			meaning = strings.TrimPrefix(strings.TrimPrefix(strings.Join(strings.Fields(meaning), " "), names[0]+" "),
				"is ")
			text += fmt.Sprintf("| %s | %s | %s |\n", strings.Join(names, ", "), strings.Join(values, ", "),
				strings.ToUpper(meaning[:1])+meaning[1:])
		}
	}
	generated(t, "docs/limits.md", text)
}

// The manual's picture is a real session, so it cannot drift from the program.
func TestGeneratedPicture(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	built, _, _ := strings.Cut(string(output(t, in(folder, nil, reaProgram, "environment-build", example, "desk"))),
		"\nNext\n")
	e := serveEnvironment(t, filepath.Join(folder, "desk"))
	session := "$ rea environment-build examples/helpdesk.har desk\n" + built +
		"\n$ rea environment-serve desk --app-port 8080 &\n"
	for _, call := range [][3]string{
		{"POST", "/api/tickets", `{"title": "Lift is stuck", "assignee_id": 3}`},
		{"GET", "/api/tickets?q=lift"},
	} {
		if session += "$ curl 'localhost:8080" + call[1] + "'"; call[2] != "" {
			session += " --json '" + call[2] + "'"
		}
		answer := request(t, call[0], e.app+call[1], call[2]).Get("body").String()
		session += "\n" + strings.Join(regexp.MustCompile(`.{1,99}(,|$)`).FindAllString(answer, -1), "\n ") + "\n"
	}
	lines := strings.Split(strings.TrimSpace(session), "\n")
	picture := fmt.Sprintf(
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 %d" font-family="ui-monospace, Menlo, Consolas, `+
			`monospace" font-size="13">`+
			"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#14181f"/>`+"\n", 17*len(lines)+26)
	for i, line := range lines {
		colour := "#c9d1d9"
		if strings.HasPrefix(line, "$") {
			colour = "#7ee787"
		}
		picture += fmt.Sprintf(`<text x="18" y="%d" fill="%s" xml:space="preserve">%s</text>`+"\n", 26+17*i, colour,
			html.EscapeString(line))
	}
	generated(t, "docs/example.svg", picture+"</svg>\n")
}

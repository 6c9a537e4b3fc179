package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/testkit"
)

// installedSkill returns the skill's files as a client finds them.
func installedSkill(t *testing.T) map[string]string {
	t.Helper()
	project := t.TempDir()
	rea(t, "skill", "install", project)
	claude, codex := readTree(t, filepath.Join(project, ".claude", "skills", "rea")), readTree(t,
		filepath.Join(project, ".agents", "skills", "rea"))
	if !maps.Equal(claude, codex) {
		t.Error("the two clients got different skills")
	}
	return claude
}

func matches(pattern, text string) (groups [][]string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1:])
	}
	return groups
}

func TestTheSkillKeepsToTheAgentSkillsFormat(t *testing.T) {
	t.Parallel()
	files := installedSkill(t)
	front := matches(`\A---\nname: rea\ndescription: (.+)\ncompatibility: (.+)\n---\n`, files["SKILL.md"])
	if front == nil || len(front[0][0]) > 1024 || len(front[0][1]) > 500 ||
		strings.Contains(front[0][0]+front[0][1], ": ") || strings.Count(files["SKILL.md"], "\n") > 500 {
		t.Errorf("the front matter is %q", front)
	}
	links := matches(`\]\(([^#)]+)\)`, files["SKILL.md"])
	if len(links) != 2 || !strings.HasPrefix(files[links[1][0]], "# From a running application") ||
		!strings.HasPrefix(files[links[0][0]], "# Edits") {
		t.Errorf("the installed skill links to %v", links)
	}
	source, err := os.ReadFile(testkit.Root("skills", "rea", "SKILL.md"))
	check(t, err)
	_, err = os.Stat(testkit.Root("skills", "rea", matches(`\]\(([^#)]+)\)`, string(source))[0][0]))
	check(t, err)
}

func TestAllThatTheSkillNamesExists(t *testing.T) {
	t.Parallel()
	files, a := installedSkill(t), startAgent(t)
	text := files["SKILL.md"] + files["references/environments.md"]
	for _, command := range matches("`rea ([^`]+)`", text) {
		words := strings.Fields(regexp.MustCompile(`[A-Z]{2}.*|--.*`).ReplaceAllString(command[0], ""))
		help := string(output(t, exec.Command(reaProgram, append(words, "--help")...)))
		for _, part := range append(matches(`(--[a-z-]+)`, command[0]), []string{"rea " + strings.Join(words, " ")}) {
			if !strings.Contains(help, part[0]+" ") {
				t.Errorf("rea %s: there is no %s", command[0], part[0])
			}
		}
	}

	// A name with an underscore is a tool's or a member's, and one with a hyphen is a reason, a warning or a view.
	var known strings.Builder
	for _, tool := range a.tools {
		known.WriteString(tool.String())
	}
	for _, name := range []string{"envbuild/coverage.go", "envbuild/report_tasks.go", "capture/warnings.go"} {
		source, err := os.ReadFile(testkit.Root(name))
		check(t, err)
		known.Write(source)
	}
	for _, name := range matches("`([a-z]+[._-][a-z._-]+)`", text) {
		for part := range strings.SplitSeq(name[0], ".") {
			if !strings.Contains(known.String(), `"`+part+`"`) {
				t.Errorf("the skill names %s, and rea has no %s", name[0], part)
			}
		}
	}

	reasons := matches(`(?m)^\t"([a-z-]+)": +\{.*, (true|false)\},$`, known.String())
	rules := matches("(?m)^\\| `([a-z-]+)` \\|.*\\| (once|stop) \\|$", text)
	for _, reason := range reasons {
		want := []string{reason[0], map[string]string{"true": "once", "false": "stop"}[reason[1]]}
		if !slices.ContainsFunc(rules, func(rule []string) bool { return slices.Equal(rule, want) }) {
			t.Errorf("the skill lacks the stop rule %v", want)
		}
	}
	if len(reasons) < 9 || len(rules) != len(reasons) {
		t.Errorf("the skill has %d stop rules for %d reasons", len(rules), len(reasons))
	}
}

func TestTheSkillsExamplesRunInOrder(t *testing.T) {
	t.Parallel()
	app, a, folder := startTracker(t), startAgent(t, "APP_PASSWORD="+trackerPassword), t.TempDir()
	text := installedSkill(t)["references/environments.md"]
	examples := matches("(?s)<!-- (\\w+) -->\n```json\n(.*?)```", text)
	if len(examples) != strings.Count(text, "```json") {
		t.Fatal("an example does not name its tool")
	}
	var captures []string // the latest first
	results := map[string]string{}
	for _, example := range examples {
		arguments := strings.NewReplacer("http://127.0.0.1:3000", app.URL, "/path/to/environments",
			folder).Replace(example[1])
		if strings.Contains(arguments, "more_sources") {
			again := a.call(t, "capture_browser_scenario", results["scenario"])
			arguments = strings.Replace(arguments, "ev_…", captures[0], 1)
			captures = slices.Insert(captures, 0, again.Get("evidence_id").Text())
		}
		if captures != nil {
			arguments = strings.Replace(arguments, "ev_…", captures[0], 1)
		}
		result := a.call(t, example[0], arguments)
		if results[example[0]] = result.String(); example[0] == "capture_browser_scenario" {
			captures, results["scenario"] = slices.Insert(captures, 0, result.Get("evidence_id").Text()), arguments
		}
	}
	for tool, want := range map[string]string{"inspect_analysis_view": `textbox \"User\"`,
		"environment_call": `"title":"Amber valve sticks"`, "environment_compare": `"wrong":0,"faithful_percent":100`,
		"environment_explain": `"recorded":{`} {
		if !strings.Contains(results[tool], want) {
			t.Errorf("%s gave %s", tool, results[tool])
		}
	}
	for _, value := range matches("(?m)`(\\{\"source\": [^`…]+\\})`", text) {
		rea(t, "validate-browser-scenario", fmt.Sprintf(`{"browser": {"mode": "launch"}, "start_url": {"url": %q},
			"secrets": [{"secret_id": "api_key", "environment_variable": "A"}, {"secret_id": "password",
				"environment_variable": "B"}], "actions": [
			{"step_id": "a", "action": "request", "method": "GET", "path": "/",
				"save": [{"name": "token", "json_pointer": ""}]},
			{"step_id": "b", "action": "request", "method": "GET", "path": "/",
				"headers": [{"name": "X-A", "value": %s}]}]}`, app.URL, value[0]))
	}
}

func TestInstallingTheSkillNeverLosesAnEdit(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	install := func(args ...string) string {
		command := exec.Command(reaProgram, append([]string{"skill", "install", "--user"}, args...)...)
		command.Env = append(os.Environ(), "HOME="+home)
		said, _ := command.CombinedOutput()
		return strings.Join(strings.Fields(string(said)), " ")
	}
	folder := filepath.Join(home, ".agents", "skills", "rea")
	main := filepath.Join(folder, "SKILL.md")
	says(t, install("--client", "codex"), "installed "+folder, "codex mcp add rea -- rea mcp")
	original := readTree(t, home)
	check(t, os.WriteFile(main, []byte(strings.ReplaceAll(readTree(t, folder)["SKILL.md"], "\n", "\r\n")), 0o644))
	says(t, install("--client", "codex"), "unchanged "+folder)

	check(t, os.WriteFile(main, []byte("mine"), 0o644))
	edited := readTree(t, home)
	says(t, install(), "overwrite edits to "+main, "--force")
	if !maps.Equal(readTree(t, home), edited) {
		t.Error("a refused installation wrote something")
	}
	says(t, install("--client", "codex", "--force"), "overwritten "+folder)
	if !maps.Equal(readTree(t, home), original) {
		t.Error("a forced installation differs from a new one")
	}

	// What an earlier release installed is no edit.
	check(t, os.WriteFile(main, []byte("old"), 0o644))
	check(t, os.WriteFile(filepath.Join(folder, ".installed"),
		fmt.Appendf(nil, "%x  SKILL.md\n", sha256.Sum256([]byte("old"))), 0o644))
	says(t, install(), "updated "+folder, "installed "+filepath.Join(home, ".claude", "skills", "rea"),
		"claude mcp add --scope user rea -- rea mcp")
	says(t, install("--client", "emacs"), "claude or codex")
}

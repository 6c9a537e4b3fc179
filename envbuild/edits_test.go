package envbuild_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

var helpdeskHAR = testkit.Root("examples", "helpdesk.har")

func editsFile(t *testing.T, source string) string {
	path := filepath.Join(t.TempDir(), "edits.star")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func buildEdited(t *testing.T, source string) (string, *envbuild.Report, error) {
	out := envbuild.Output{Directory: filepath.Join(t.TempDir(), "desk"), Name: "desk", EditsFile: editsFile(t, source)}
	report, err := envbuild.Build(t.Context(), []envbuild.Capture{{Path: helpdeskHAR}}, envbuild.Reading{}, out)
	return out.Directory, report, err
}

// port is an environment's application port.
type port struct {
	*testing.T
	*envbuild.Environment
	url string
}

func serving(t *testing.T, path string, options envbuild.Options) port {
	t.Helper()
	e, err := envbuild.Open(t.Context(), path, options)
	if err != nil {
		t.Fatal(err)
	}
	server, err := e.Start(t.Context(), envbuild.Network{AppPort: new(0)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return port{t, e, server.AppURL()}
}

// servingEdited builds the example under edits, and serves the bundle, so that they go through its model's file.
func servingEdited(t *testing.T, source string) port {
	t.Helper()
	bundle, _, err := buildEdited(t, source)
	if err != nil {
		t.Fatal(err)
	}
	return serving(t, bundle, envbuild.Options{})
}

// expect makes a call that reads "METHOD /path {body} → status {some of the answer}".
func (p port) expect(line string) (http.Header, string) {
	p.Helper()
	call, want, _ := strings.Cut(line, " → ")
	parts := append(strings.SplitN(call, " ", 3), "")
	request, err := http.NewRequestWithContext(p.Context(), parts[0], p.url+parts[1], strings.NewReader(parts[2]))
	if err != nil {
		p.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	got, _ := jsontree.Parse(body)
	if status, some, _ := strings.Cut(want, " "); status != strconv.Itoa(response.StatusCode) ||
		some != "" && !has(got, jsontree.MustParse(some)) {
		p.Errorf("%s\n got %d %s", line, response.StatusCode, body)
	}
	return response.Header, string(body)
}

// has reports whether a value has all the members that another does, at any depth.
func has(whole, some *jsontree.Value) bool {
	if some.Kind() != whole.Kind() || some.Len() == 0 || some.Kind() == jsontree.Array && some.Len() != whole.Len() {
		return jsontree.Equal(whole, some)
	}
	for i, part := range some.Items() {
		if some.Kind() == jsontree.Array && !has(whole.Index(i), part) ||
			some.Kind() == jsontree.Object && !has(whole.Get(some.Names()[i]), part) {
			return false
		}
	}
	return true
}

func TestTheReferenceHasAnExampleOfEveryEditThatRuns(t *testing.T) {
	text, err := os.ReadFile(testkit.Root("references", "edits.md"))
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```starlark\n(.*?)```\n\n```text\n(.*?)\n```").
		FindAllStringSubmatch(string(text), -1)
	if len(examples) != strings.Count(string(text), "```starlark") {
		t.Fatal("an example has no calls after it")
	}
	var all string
	for i, example := range examples {
		all += "\n" + example[1]
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			p := servingEdited(t, example[1])
			for line := range strings.SplitSeq(example[2], "\n") {
				p.expect(line)
			}
		})
	}
	for _, kind := range sandbox.Kinds {
		if !strings.Contains(all, "\n"+kind+"(") {
			t.Errorf("no example has the edit %s", kind)
		}
	}
}

func TestAFaultInAnEditNamesItsLineAndWhatWasMeant(t *testing.T) {
	for source, want := range map[string]string{
		`uniqe("ticket", "title")`: `undefined: uniqe; the nearest are "unique"`,
		`unique("ticket", "title"`: `want ')'`,
		`unique("tiket", "title")`: `no type "tiket"; the nearest are "ticket"`,
		`unique("/api/tiket", "title")`: `no route "/api/tiket"; ` +
			`the nearest are "/api/tickets"`,
		`enum("ticket", "statos", ["a"])`:                        `no field "statos"; the nearest are "status"`,
		`enum("ticket", "created_at", ["a"])`:                    `no learned write stores an argument`,
		`enum("ticket", "status")`:                               `missing argument for values`,
		`key("/api/users", "mail")`:                              `no field "mail"; the nearest are "email"`,
		`on_delete("comment", "ticket_id", "cascaed")`:           `the nearest are "cascade"`,
		`on_delete("comment", "text", "clear")`:                  `refers to no type`,
		`bounds("ticket", "title")`:                              `needs a number`,
		`order("GET /api/ticket", "id")`:                         `the nearest are "GET /api/tickets"`,
		`order("get_tickets_by_id", "id")`:                       `is no list`,
		`after("get_users", lambda: None)`:                       `only reads`,
		`check("post_tickets_escalate_by_id", lambda: None)`:     `give it an operation`,
		`describe_tool("get_users", name="get_tickets")`:         `two tools would be called`,
		`describe_tool("get_users", name="no spaces")`:           `no name for a tool`,
		`table("user")`:                                          `already has a type`,
		`load("other.star", "x")`:                                `load`,
		`start(lambda db: db.insert("user", nmae="Ann"))`:        `no field "nmae"; the nearest are "name"`,
		`computed("user", "name", lambda user: user.emial)`:      `no field "emial"; the nearest are "email"`,
		`check("get_users", lambda call, db: db.insert("user"))`: `changes the data`,
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			directory, _, err := buildEdited(t, "# A comment.\n"+source)
			if err == nil || !strings.Contains(err.Error(), "edits.star:2: ") || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want line 2 and %s", err, want)
			}
			if _, err := os.Stat(directory); err == nil {
				t.Error("a bundle was written")
			}
		})
	}
}

func TestAnEditThatTheRecordingContradictsStopsTheBuild(t *testing.T) {
	for _, wrong := range []string{
		`enum("ticket", "status", ["open"]`, `default("ticket", "priority", "low"`,
		`computed("ticket", "comment_count", lambda: 7`,
		`order("get_tickets", "title"`, `ignore("get_tickets", "status"`,
	} {
		t.Run(wrong, func(t *testing.T) {
			t.Parallel()
			const before, after = "unique(\"ticket\", \"title\")\n", "\nwhole(\"user\")"
			_, _, err := buildEdited(t, before+wrong+")"+after)
			if err == nil || !strings.Contains(err.Error(), "edits.star:2: ") ||
				!strings.Contains(err.Error(), "record ") ||
				!strings.Contains(fault.From(err).Remediation.Action, "deliberate=True") {
				t.Fatalf("got %v, want line 2 and its records", err)
			}
			if _, report, err := buildEdited(t, before+wrong+", deliberate=True)"+after); err != nil ||
				len(report.Edits.Departures) == 0 {
				t.Errorf("as a deliberate departure: %v, %+v", err, report)
			}
		})
	}
}

func TestADepartureHoldsForTheRecordedCallsToo(t *testing.T) {
	p := servingEdited(t, `computed("user", "email", lambda user: "hidden", deliberate=True)`)
	if header, _ := p.expect(`GET /api/users → 200 [{"email": "hidden"}, {"email": "hidden"}, {"email": ` +
		`"hidden"}]`); header.Get("Rea-Doubt") != "" {
		t.Errorf("what an edit states is doubted: %s", header.Get("Rea-Doubt"))
	}
}

func TestFactsSteerTheLearner(t *testing.T) {
	_, report, err := buildEdited(t, `
key("/api/users", "email")
separate_type("/api/tickets#assignee", deliberate=True)
relation("comment", "ticket_id", None, deliberate=True)`)
	if err != nil {
		t.Fatal(err)
	}
	view, err := envbuild.ProjectModel(t.Context(), envbuild.Capture{Path: *report.Directory}, envbuild.View{})
	if err != nil {
		t.Fatal(err)
	}
	text := view.NormalizedResult.Get("text").Text()
	for _, want := range []string{"email primary key", "table assignee:", "ticket_id: a plain value; by line 4"} {
		if !strings.Contains(text, want) {
			t.Errorf("the model lacks %q", want)
		}
	}
}

func TestAgentsSeeStatedNamesAndDescriptions(t *testing.T) {
	p := servingEdited(t, `
describe_type("user", name="agent", description="one of the team")
describe_tool("get_users", name="list_agents", description="Lists the team")
filter("list_agents", "domain", lambda agent, value: agent.email.endswith(value), description="the end of the address")`)
	catalog, err := jsontree.Marshal(p.Tools())
	for _, want := range []string{`"list_agents"`, "Lists the team; agent: one of the team; lists agent entities",
		"the end of the address"} {
		if err != nil || !strings.Contains(string(catalog), want) {
			t.Errorf("the catalog lacks %s: %s", want, catalog)
		}
	}
	if result, isError, err := p.Call("list_agents", jsontree.MustParse(`{"domain": "nowhere"}`)); isError ||
		err != nil ||
		!strings.Contains(string(result), `"body":[]`) {
		t.Errorf("got %s, %v", result, err)
	}
}

func TestCodeThatFailsFailsOnlyItsCall(t *testing.T) {
	p := servingEdited(t, `
seen = []
def trouble(call, db, ticket):
    db.update(ticket, priority="low")
    if ticket.title == "divide":
        1 // 0
    for i in range(100000000 if ticket.title == "spin" else 0):
        pass
    if ticket.title == "remember":
        seen.append(1)
    if ticket.title == "declare":
        whole("user")
after("patch_tickets_by_id", lambda call, db, ticket: trouble(call, db, ticket) if call.body.get("title", "X").islower() else None)`)
	for title, want := range map[string]string{"divide": "edits.star:6", "spin": "steps", "remember": "frozen",
		"declare": "declares an edit"} {
		if header, body := p.expect(`PATCH /api/tickets/102 {"title": "` + title +
			`"} → 501`); header.Get("Rea-Reason") != "edit-failed" ||
			!strings.Contains(body, want) {
			t.Errorf("%s: got %s, want %s", title, body, want)
		}
		p.expect(`GET /api/tickets?q=` + title + ` → 200 {"total": 0}`)
	}
	p.expect(`PATCH /api/tickets/102 {"title": "fine"} → 200 {"priority": "low"}`)
}

func TestABundleKeepsItsEdits(t *testing.T) {
	const source = `unique("ticket", "title", error=reply(409, text="taken"))`
	bundle, _, err := buildEdited(t, source)
	if err != nil {
		t.Fatal(err)
	}
	upgraded := filepath.Join(t.TempDir(), "next")
	if _, err := envbuild.Upgrade(t.Context(), bundle, envbuild.Output{Directory: upgraded}); err != nil {
		t.Fatal(err)
	}
	p := serving(t, upgraded, envbuild.Options{})
	p.expect(`POST /api/tickets {"title": "Twice"} → 201`)
	if _, body := p.expect(`POST /api/tickets {"title": "Twice"} → 409`); body != "taken" {
		t.Errorf("got %q", body)
	}

	kept := filepath.Join(bundle, "envs", "desk", "edits.star")
	if err := os.WriteFile(kept, []byte(`bounds("ticket", "title", min=2, error=reply(400))`), 0o600); err != nil {
		t.Fatal(err)
	}
	if p = serving(t, bundle, envbuild.Options{}); !strings.Contains(p.Describe().Warning, "--edits") {
		t.Errorf("a changed file gets the warning %q", p.Describe().Warning)
	}
	p.expect(`POST /api/tickets {"title": "A"} → 201`)
	serving(t, bundle, envbuild.Options{EditsFile: kept}).expect(`POST /api/tickets {"title": "A"} → 400`)
}

func TestCodeBorrowsTheLearnedRules(t *testing.T) {
	p := servingEdited(t, `
default("ticket", "_channel", "web")
def copy(call, db):
    made = db.insert("ticket", title="Copy of " + db.get("ticket", call.path["id"]).title)
    return {"shown": db.show(made, tool="get_tickets_by_id"), "channel": made["_channel"], "assignee": made["assignee"],
            "stored": ["title" in made, "_note" in made], "note": made["_note"], "next": db.next_number("ticket", field="id") - made.id}
computed("ticket", "_note", lambda ticket: None)
operation("POST /api/tickets/{id}/escalate", copy, deliberate=True)
ignore("GET /api/tickets", "only")
filter("GET /api/tickets", None, lambda ticket, arguments: arguments.get("only", str(ticket.id)) == str(ticket.id))`)
	p.expect(`POST /api/tickets/102/escalate → 200 {"shown": {"status": "open"}, "channel": "web", "assignee": null, ` +
		`"stored": [true, false], "note": null, "next": 1}`)
	p.expect(`GET /api/tickets?only=102 → 200 {"total": 1}`)
}

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/testkit"
)

// thinSession has each of the helpdesk's routes once, with no reading back and no error.
const thinSession = `
GET /api/users
GET /api/tickets
GET /api/tickets/101
GET /api/tickets/101/comments
POST /api/tickets {"title":"Kitchen tap drips","priority":"low","assignee_id":2}
PATCH /api/tickets/107 {"status":"closed"}
POST /api/tickets/107/comments {"text":"A washer is on order."}
DELETE /api/tickets/107`

var helpdeskData = []string{"/api/users", "/api/tickets?per_page=500", "/api/tickets/101/comments",
	"/api/tickets/103/comments"}

func fidelity(t *testing.T, environment, recording string) float64 {
	t.Helper()
	percent, _ := rea(t, "environment-compare", environment, recording).Get("faithful_percent").Float()
	return percent
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.3000s\nlacks %q", text, part)
		}
	}
}

func TestExploringAThinRecordingGivesAFaithfulCopyAndChangesNothing(t *testing.T) {
	t.Parallel()
	app := startSite(t, newHelpdesk)
	thin, unseen := app.record(t, thinSession), testkit.Root("examples", "helpdesk-second.har")
	result := app.explore(t, "--from", thin, "--disposable", "--max-requests", "700")
	expect(t, result, "/status", `"explored"`, "/requests", fmt.Sprint(len(app.requests(""))))
	if sent := len(app.requests("")); sent > 700 || result.Get("left") != nil || result.Get("changed") != nil ||
		result.At("/final/calls") == nil {
		t.Errorf("after %d requests the result is %s", sent, result)
	}
	app.got(t, "^POST /api/tickets ", "^PATCH", "^DELETE", "^POST .*/comments")
	app.neverGot(t, `^(PATCH|POST|DELETE) /api/tickets/10[1-6]\b`)
	app.untouched(t, helpdeskData...)

	bundle := buildBundle(t, result.Get("path").Text(), "--name", "helpdesk")
	before, after := fidelity(t, thin, unseen), fidelity(t, bundle, unseen)
	if t.Logf("faithful: %.0f%% before, %.0f%% after", before, after); after < 90 || after < before+25 {
		t.Errorf("exploring took the copy from %.0f%% to %.0f%%", before, after)
	}
	expect(t, request(t, "GET", serveEnvironment(t, bundle).app+"/api/tickets", ""), "/body/total", "6")
}

const swaggerDescription = `swagger: "2.0"
info: {title: Helpdesk, version: "1"}
basePath: /api
paths:
  /tickets:
    get:
      summary: Lists the tickets, the newest first
      parameters: [{name: status, in: query, type: string, enum: [open, closed]}]
      responses: {"200": {description: ok}}
    post:
      parameters: [{name: body, in: body, schema: {$ref: "#/definitions/Form"}}]
      responses: {"201": {description: ok}}
  /tickets/{id}:
    parameters: [{name: id, in: path, required: true, type: integer}]
    get: {responses: {"200": {description: ok}}}
    delete: {responses: {"204": {description: ok}}}
definitions:
  Form:
    type: object
    required: [title]
    properties: {title: {type: string}, priority: {type: string, enum: [low, normal, high]}}
`

const openAPIDescription = `{"openapi": "3.1.0", "info": {"title": "Helpdesk", "version": "1"}, "servers": [{"url": "https://helpdesk.example/api"}],
"paths": {
  "/tickets": {
    "get": {"summary": "Lists the tickets, the newest first", "parameters": [{"name": "status", "in": "query", "schema": {"enum": ["open", "closed"]}}]},
    "post": {"requestBody": {"content": {"application/json": {"schema": {"type": "object", "required": ["title"],
      "properties": {"title": {"type": "string"}, "priority": {"type": ["string", "null"], "enum": ["low", "normal", "high"]}}}}}}}},
  "/tickets/{id}": {"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}], "get": {}, "delete": {}}}}`

func TestADescriptionAloneIsEnoughToExplore(t *testing.T) {
	t.Parallel()
	for version, description := range map[string]string{"2.0 in a file": swaggerDescription,
		"3.1 at an address": openAPIDescription} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			app := startSite(t, newHelpdesk)
			from := writeFile(t, "api.yaml", []byte(description))
			if description == openAPIDescription {
				from = app.URL + "/openapi.json"
				app.guard(func(w http.ResponseWriter, r *http.Request) bool {
					return r.URL.Path == "/openapi.json" && respond(w, 200, json.RawMessage(description))
				})
			}
			explored := app.explore(t, "--openapi", from, "--disposable", "--max-requests", "400").Get("path").Text()
			app.untouched(t, helpdeskData...)
			unseen := app.record(t, `POST /api/tickets {"title":"Door sensor beeps","priority":"high"}
				GET /api/tickets/107
				DELETE /api/tickets/104
				GET /api/tickets/104
				GET /api/tickets?status=open`)
			if percent := fidelity(t, explored, unseen); percent < 100 {
				t.Errorf("the copy is %.0f%% faithful", percent)
			}
			says(t, serveEnvironment(t, explored).card(t).String(), "Lists the tickets, the newest first")
		})
	}
}

// newGraphQL offers a table of books through a schema. It answers with whole rows.
func newGraphQL() http.Handler {
	rest := newTables(`{"books": [{"id": 1, "title": "Tide tables", "pages": 40}, {"id": 2, "title": "Knots at sea", ` +
		`"pages": 12}, {"id": 3, "title": "Old charts", "pages": 96}]}`)()
	named := func(kind, name string) object { return object{"kind": kind, "name": name} }
	field := func(name string, of object, args ...object) object {
		return object{"name": name, "type": of, "args": args}
	}
	needed := func(name string) object { return object{"kind": "NON_NULL", "ofType": named("SCALAR", name)} }
	book, id, pages := named("OBJECT", "Book"), field("id", needed("Int")), field("pages", needed("Int"))
	schema := object{"queryType": object{"name": "Query"}, "mutationType": object{
		"name": "Mutation",
	}, "types": []object{
		named("SCALAR", "Int"), named("SCALAR", "String"),
		{"kind": "OBJECT", "name": "Book", "fields": []object{id, field("title", needed("String")), pages}},
		{"kind": "OBJECT", "name": "Query",
			"fields": []object{field("books", object{"kind": "LIST", "ofType": book}), field("book", book, id)}},
		{"kind": "OBJECT", "name": "Mutation",
			"fields": []object{field("createBook", book, field("title", needed("String")), pages),
				field("deleteBook", book, id), field("logout", named("SCALAR", "String"))}},
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			Query     string
			Variables *jsontree.Value
		}
		_ = json.NewDecoder(r.Body).Decode(&call)
		document, err := parser.ParseQuery(&ast.Source{Input: call.Query})
		if err != nil || len(document.Operations) == 0 {
			respond(w, 400, object{"errors": []object{{"message": "no query"}}})
			return
		}
		root, item := document.Operations[0].SelectionSet[0].(*ast.Field).Name, "/api/books/0"
		if id, whole := call.Variables.Get("id").Int(); whole {
			item = fmt.Sprint("/api/books/", id)
		}
		line := map[string]string{"books": "GET /api/books", "book": "GET " + item, "deleteBook": "DELETE " + item,
			"createBook": "POST /api/books " + call.Variables.String()}[root]
		var data any
		if root == "__schema" {
			data = schema
		} else if line == "" || root == "createBook" && call.Variables.Len() < 2 {
			respond(w, 200, object{"errors": []object{{"message": "title and pages are required"}}})
			return
		} else if _, _, _, answer := play(rest, line); answer.Code < 400 {
			data = json.RawMessage(answer.Body.Bytes())
		}
		respond(w, 200, object{"data": object{root: data}})
	})
}

func TestAGraphQLSchemaAloneIsEnoughToExplore(t *testing.T) {
	t.Parallel()
	app := startSite(t, newGraphQL)
	command, file := app.exploring(t, "--disposable", "--max-requests", "300")
	command.Args[2] += "/graphql"
	output(t, command)
	app.neverGot(t, "logout")
	const list = `{"query": "query books { books { id title pages } }"}`
	expect(t, request(t, "POST", app.URL+"/graphql", list), "/body/data/books/2/title", `"Old charts"`)
	copied := serveEnvironment(t, file).app + "/graphql"
	for _, address := range []string{copied, app.URL + "/graphql"} {
		request(t, "POST", address,
			`{"query": "mutation createBook($title: String!, $pages: Int!) { createBook(title: $title, pages: $pages) { id title pages } }",
			"variables": {"title": "Sail repair", "pages": 77}}`)
		request(t, "POST", address,
			`{"query": "mutation deleteBook($id: Int!) { deleteBook(id: $id) { id title pages } }", "variables": `+
				`{"id": 2}}`)
		titles := seq.Map(request(t, "POST", address, list).At("/body/data/books").Items(),
			func(book *jsontree.Value) string { return book.Get("title").Text() })
		if got := strings.Join(titles, ", "); got != "Tide tables, Old charts, Sail repair" {
			t.Errorf("%s lists %s", address, got)
		}
	}
}

func TestWithAResetCommandTheExplorerChangesExistingRows(t *testing.T) {
	t.Parallel()
	app := startSite(t,
		newTables(
			`{"rooms": [{"id": 1, "title": "Blue room", "seats": 4}, {"id": 2, "title": "Long hall", "seats": 40}],
		"users": [{"id": 1, "title": "Front desk"}, {"id": 2, "title": "Night desk"}]}`))
	thin := app.record(t,
		"GET /api/rooms\nGET /api/users\nPATCH /api/rooms/1 {\"seats\": 6}\nPATCH /api/users/1 {\"title\": "+
			"\"Day desk\"}")
	app.explore(t, "--from", thin, "--reset-command", app.resetCommand(t), "--max-requests", "200")
	app.got(t, "^PATCH /api/rooms/[12] ")
	app.neverGot(t, "^PATCH /api/users")
	if all := app.requests(""); all[0] != "POST /test/reset" || seq.Last(all) != all[0] {
		t.Errorf("the run began with %s and ended with %s", all[0], seq.Last(all))
	}
	app.untouched(t, "/api/rooms")

	sent := len(app.requests(""))
	command, _ := app.exploring(t, "--from", thin, "--reset-command", "exit 3")
	says(t, start(t, command).result(t).String(), "the reset command failed: exit status 3")
	if len(app.requests("")) > sent {
		t.Error("it explored after a reset that failed")
	}
}

func TestExploreRefusesBadInputAndSendsNothing(t *testing.T) {
	t.Parallel()
	app := startSite(t, newHelpdesk)
	for want, args := range map[string][]string{
		"nothing says which routes":     {},
		"exists already":                {"--from", example, "--output", example},
		"cannot be read as OpenAPI":     {"--openapi", example},
		"not of the form NAME=VARIABLE": {"--from", example, "--header-env", "Authorization: Bearer given-by-mistake"},
		"is unset":                      {"--from", example, "--header-env", "Authorization=given-by-mistake"},
		"negative":                      {"--from", example, "--max-requests", "-1"},
		"start_url": {"--from", example, "--scenario",
			`{"browser": {"mode": "launch"}, "actions": []}`},
	} {
		command, file := app.exploring(t, args...)
		said, err := command.CombinedOutput()
		if _, absent := os.Stat(file); err == nil || absent == nil || !strings.Contains(string(said), want) ||
			strings.Contains(string(said), "given-by-mistake") {
			t.Errorf("%v: %v\n%s", args, err, said)
		}
	}
	app.neverGot(t, "")
}

// checked builds the example with tasks of its own, and checks those against a site.
func checked(t *testing.T, app *site, tasks string, args ...string) (report *jsontree.Value, directory string) {
	t.Helper()
	bundle, directory := buildBundle(t, example, "--task-file", writeFile(t, "tasks.json", []byte(tasks))),
		filepath.Join(t.TempDir(), "checked")
	return start(t, exec.Command(reaProgram,
		append([]string{"environment-check", bundle, app.URL, "--reset-command", app.resetCommand(t),
			"--rate", "5000", "--output", directory, "--json"}, args...)...)).result(t), directory
}

const tasksToCheck = `[
	{"name": "ask", "prompt": "How urgent is ticket 104?", "answer": "low",
		"calls": [{"tool": "get_tickets_by_id", "arguments": {"id": 104}}]},
	{"name": "close", "prompt": "Close ticket 104.",
		"calls": [{"tool": "patch_tickets_by_id", "arguments": {"id": 104, "body": {"status": "closed"}}}]},
	{"name": "ignored", "prompt": "Delete ticket 103.",
		"calls": [{"tool": "delete_tickets_by_id", "arguments": {"id": 103}}]},
	{"name": "refused", "prompt": "Delete ticket 101.",
		"calls": [{"tool": "delete_tickets_by_id", "arguments": {"id": 101}}]},
	{"name": "remove", "prompt": "Delete ticket 104.",
		"calls": [{"tool": "delete_tickets_by_id", "arguments": {"id": 104}}]},
	{"name": "report", "prompt": "Open a ticket and comment on it.",
		"calls": [{"tool": "post_tickets", "arguments": {"body": {"title": "Lift is stuck"}}},
		{"tool": "post_tickets_comments_by_id", "arguments": {"id": {"$result": "/0/id"},
			"body": {"text": "Engineer called."}}}]}]`

func TestCheckingDropsTheTasksThatGoOtherwiseInTheApplication(t *testing.T) {
	t.Parallel()
	app := startSite(t, func() http.Handler {
		used := newHelpdesk() // so that it gives out other ids than the copy does
		for _, line := range []string{`POST /api/tickets {"title": "a"}`, `POST /api/tickets/107/comments {}`,
			"DELETE /api/tickets/107"} {
			play(used, line)
		}
		return used
	})
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.Method + " " + r.URL.Path {
		case "DELETE /api/tickets/101":
			return respond(w, 400, object{"error": "it has comments"})
		case "DELETE /api/tickets/103":
			w.WriteHeader(204)
			return true
		}
		return false
	})
	report, directory := checked(t, app, tasksToCheck)
	expect(t, report, "/tasks/names", `["ask", "close", "remove", "report"]`, "/tasks/failures/0/name", `"ignored"`,
		"/tasks/failures/1/name", `"refused"`)
	says(t, report.At("/tasks/failures/0/reason").Text(), "afterwards", "GET /api/tickets/103 gives 200")
	says(t, report.At("/tasks/failures/1/reason").Text(), "status 400", "it has comments")
	app.got(t, "^POST /api/tickets/108/comments")
	app.untouched(t, helpdeskData...)
	if files := readTree(t, directory); files["tasks/report.json"] == "" ||
		files["tasks/refused.json"]+files["proofs/ignored.json"] != "" {
		t.Error("the new bundle has the wrong tasks")
	}
}

func TestACheckThatCannotGoOnResetsAndWritesNothing(t *testing.T) {
	t.Parallel()
	app := startSite(t, newHelpdesk)
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/comments") && r.Method == "POST" &&
			respond(w, 401, object{"error": "expired"})
	})
	report, directory := checked(t, app, tasksToCheck)
	expect(t, report, "/code", `"access_denied"`)
	app.untouched(t, helpdeskData...)
	if _, err := os.Stat(directory); err == nil {
		t.Error("a bundle was written")
	}
	idle := exec.Command(reaProgram, "environment-check", buildBundle(t, example), app.URL, "--reset-command",
		"true", "--json")
	says(t, start(t, idle).result(t).String(), "no tasks to check")
}

func TestAPublishedDescriptionSaysWhatRecordedRoutesTakeAndAddsNone(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(noteRows))
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/api/openapi.json" &&
			respond(w, http.StatusOK, parse(t, []byte(`{"openapi": "3.0.0", "paths": {"/api/shelves": {"get": {}},
			"/api/notes": {"get": {"parameters": [{"name": "title_pattern", "in": "query",
				"schema": {"type": "string"}}]}}}}`)))
	})
	app.explore(t, "--from", app.record(t, noteSession), "--max-requests", "200")
	app.got(t, `^GET /api/notes\?title_pattern=[a-z]+\b`)
	app.neverGot(t, "shelves")
}

func TestTheExplorerNamesRowsByAnIDOfAnyName(t *testing.T) {
	t.Parallel()
	app := startSite(t, newTables(`{"notes": []}`))
	app.guard(func(w http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/api/flows" &&
			respond(w, http.StatusOK, []object{{"flow_id": "intake"}, {"flow_id": "billing"}}) ||
			strings.HasSuffix(r.URL.Path, "/steps") && respond(w, http.StatusOK, []object{{"id": 1, "title": "Begin"}})
	})
	app.explore(t, "--from", writeHAR(t, app.URL, `GET /api/flows 200 [{"flow_id":"intake"},{"flow_id":"billing"}]`,
		`GET /api/flows/intake/steps 200 [{"id":1,"title":"Begin"}]`), "--max-requests", "100")
	app.got(t, "^GET /api/flows/billing/steps")
}

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
)

func (e environment) callTool(t *testing.T, name, arguments string) *jsontree.Value {
	t.Helper()
	return request(t, "POST", e.base+"/mcp",
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`).
		At("/body/result/structuredContent")
}

// The release made a tool of each OData address that it saw. A program that calls one must go on working.
func TestAToolForARequestAsItWasSentStillAnswers(t *testing.T) {
	t.Parallel()
	const ash, birch = `{"id":1,"name":"Ash"}`, `{"id":2,"name":"Birch"}`
	bundle := buildBundle(t, writeHAR(t, "https://trees.example", `GET /odata/Trees 200 {"value":[`+ash+`,`+birch+`]}`,
		"GET /odata/Trees(1) 200 "+ash, "GET /odata/Trees(2) 200 "+birch))
	served := serveEnvironment(t, bundle)
	expect(t, served.callTool(t, "get_odata_trees_2", "{}"), "/body", birch)
	expect(t, served.callTool(t, "get_odata_trees_by_id", `{"id":1}`), "/body", ash)
	if listed := served.card(t).String(); strings.Contains(listed, "get_odata_trees_2") {
		t.Errorf("the tool is listed: %.400s", listed)
	}
	says(t, serveEnvironment(t, bundle, "--include-tool", "get_odata_trees_2").card(t).String(), "get_odata_trees_2")
}

// The release took the whole of Trees(1) for this tool's argument.
func TestAToolsNameKeepsTheMeaningOfItsArguments(t *testing.T) {
	t.Parallel()
	var trees, lines []string
	for i, name := range strings.Fields("Ash Birch Cedar Elm Fir Oak") {
		trees = append(trees, fmt.Sprintf(`{"id":%d,"name":%q}`, 201+i, name))
		lines = append(lines, fmt.Sprintf("GET /odata/Trees(%d) 200 %s", 201+i, trees[i]))
	}
	lines = append(lines, `GET /odata/Trees 200 {"value":[`+strings.Join(trees, ",")+`]}`,
		`GET /odata/Trees(901) 404 {"error":"no such tree"}`)
	served := serveEnvironment(t, writeHAR(t, "https://trees.example", lines...))
	expect(t, served.callTool(t, "get_odata_by_id", `{"id":"Trees(202)"}`), "/body", trees[1])
	expect(t, served.callTool(t, "get_odata_trees_by_id", `{"id":202}`), "/body", trees[1])
}

// The release knew of no users, so a program that was written for it names none.
func TestACallThatNamesNoUserIsMadeAsARecordedOne(t *testing.T) {
	t.Parallel()
	const prune, water = `{"id":1,"text":"prune"}`, `{"id":2,"text":"water"}`
	text, err := os.ReadFile(writeHAR(t, "https://notes.example",
		`POST /login 200 {}`, "GET /notes 200 ["+prune+"]", "GET /notes 200 ["+prune+"]", "GET /notes/1 200 "+prune,
		`POST /login 200 {}`, "GET /notes 200 ["+water+"]", "GET /notes/2 200 "+water))
	check(t, err)
	har, names := parse(t, text), []string{0: "ana", 4: "bo"}
	har = har.WithAt("/log/entries", jsontree.MapItems(har.At("/log/entries"),
		func(i int, entry *jsontree.Value) *jsontree.Value {
			if entry.At("/request/method").Text() != "POST" {
				return entry
			}
			return entry.WithAt("/request/postData", jsontree.MustParse(fmt.Sprintf(
				`{"mimeType":"application/json","text":%q}`, `{"username":"`+names[i]+`","password":"made-up-word"}`)))
		}))
	served := serveEnvironment(t, writeFile(t, "users.har", har.Append(nil)))
	expect(t, served.callTool(t, "get_notes", `{"user":"bo"}`), "/body/0/text", `"water"`)
	expect(t, served.callTool(t, "get_notes", `{}`), "/body", "["+prune+"]")
	expect(t, served.callTool(t, "get_notes_by_id", `{"id":"1"}`), "/body", prune)
	expect(t, served.callTool(t, "get_notes_by_id", `{"id":"2"}`), "/body", water)
}

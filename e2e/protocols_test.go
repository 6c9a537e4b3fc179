package e2e

import (
	"strings"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
)

// The release made a tool of each OData address that it saw. A program that calls one must go on working.
func TestAToolForARequestAsItWasSentStillAnswers(t *testing.T) {
	t.Parallel()
	const ash, birch = `{"id":1,"name":"Ash"}`, `{"id":2,"name":"Birch"}`
	bundle := buildBundle(t, writeHAR(t, "https://trees.example", `GET /odata/Trees 200 {"value":[`+ash+`,`+birch+`]}`,
		"GET /odata/Trees(1) 200 "+ash, "GET /odata/Trees(2) 200 "+birch))
	call := func(served environment, name, arguments string) *jsontree.Value {
		return request(t, "POST", served.base+"/mcp",
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+arguments+`}}`).
			At("/body/result/structuredContent")
	}
	served := serveEnvironment(t, bundle)
	expect(t, call(served, "get_odata_trees_2", "{}"), "/body", birch)
	expect(t, call(served, "get_odata_trees_by_id", `{"id":1}`), "/body", ash)
	if listed := served.card(t).String(); strings.Contains(listed, "get_odata_trees_2") {
		t.Errorf("the tool is listed: %.400s", listed)
	}
	says(t, serveEnvironment(t, bundle, "--include-tool", "get_odata_trees_2").card(t).String(), "get_odata_trees_2")
}

package manifest

import (
	"slices"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/seq"
)

// FuzzBuild checks that no capture makes Build panic, and that every cited record fits its tool's template.
func FuzzBuild(f *testing.F) {
	f.Add(
		"GET /api/fs -> 200 {\"path\":\"\"}\nGET /api/fs/a/b.txt -> 200 {\"path\":\"a/b.txt\"}\nPOST " +
			"/api/fs/a/b.txt/copies/1.json -> 201 {\"id\":1}")
	f.Add(
		"GET /v1/a/x/y:run -> 200 {\"name\":\"x/y\"}\nPUT /v1//%zz/{id}/ -> 201\nGET / -> 200 [\"x\",\"y\"]\nGET " +
			"/x/7 -> 404 {}")
	f.Add(
		"POST /graphql {\"query\":\"{a(b:1){...F}} fragment F on T{c(d:[{e:$f}])}\"} -> 200 {\"data\":1}\nPOST " +
			"/graphql {\"operationName\":\"a\"} -> 200 {}")
	f.Add("POST /r {\"jsonrpc\":\"2.0\",\"method\":\"a.get\"} -> 200 {}\nGET /r?op=list -> 200 []")
	f.Fuzz(func(t *testing.T, text string) {
		if rows := strings.Split(strings.TrimSpace(text), "\n"); !seq.Every(rows, func(row string) bool {
			return strings.Contains(strings.TrimSpace(strings.Split(row, " -> ")[0]), " /")
		}) {
			t.Skip()
		}
		records := seq.Keep(script(text), func(r capture.Record) bool {
			return strings.HasPrefix(r.Path, "/") && identifier(r.Method) != "" && r.Method == strings.ToUpper(r.Method)
		})
		m, err := Build(records, Options{Rules: OptInRules()})
		if err != nil {
			return
		}
		for _, tool := range m.Tools {
			for _, r := range seq.Keep(records, func(r capture.Record) bool {
				return slices.Contains(tool.Ordinals, r.Ordinal)
			}) {
				if found, _ := newRouter([]*Tool{tool}).find(r.Method, splitPath(r.Path), nil); found == nil {
					t.Errorf("%s does not fit %s", r.Path, tool.PathTemplate)
				}
				m.Classify(&r)
			}
		}
	})
}

package serve

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/testkit"
)

// On real applications, each probe runs twice: on the application port in one episode,
// and through an MCP client in another.
func TestToolsAndApplicationPortAgreeOnTheCorpus(t *testing.T) {
	if testing.Short() {
		t.Skip("learning the corpus is slow under the race detector")
	}
	for _, har := range must(filepath.Glob(filepath.Join(testkit.Shared(t, "corpus"), "*", "record.har"))) {
		t.Run(filepath.Base(filepath.Dir(har)), func(t *testing.T) {
			t.Parallel()
			records := must(must(capture.ReadHAR(t.Context(), har, capture.HAROptions{})).Records())
			s := start(t, must(recording(records).replica(true)), Options{}, Network{})
			checkSchemas(t, s.environment)
			compared := 0
			for _, file := range must(filepath.Glob(filepath.Join(filepath.Dir(har), "probes", "*.json"))) {
				byPort, byTool := s.episode("{}"), s.episode("{}")
				c, saved := must(connect(t, byTool.base+"/mcp", mcp.ValidProtocolVersions[1])), object()
				for _, step := range jsontree.MustParse(string(must(os.ReadFile(file)))).Get("steps").Items() {
					step = fill(step, saved)
					answer, same := byPort.compareWithTool(c, step)
					for name, pointer := range step.Get("save").Members() {
						saved = saved.With(name, answer.At(pointer.Text()))
					}
					if same {
						compared++
					}
				}
				_ = c.Close()
				state := byPort.state()
				expect(t, byTool.state(), "", state.String())
				reloaded := s.episode("{}")
				if refused := reloaded.data("data/add", dataPart(state)).Get("error"); refused != nil {
					t.Errorf("after %s the state does not load back: %s\n%.500s", file, refused.Get("message"),
						state.At(refused.At("/data/path").Text()))
				} else {
					expect(t, reloaded.state(), "", state.String())
				}
			}
			if t.Logf("%d answers agree", compared); compared == 0 {
				t.Error("nothing was compared")
			}
		})
	}
}

// compareWithTool sends one step both ways, and reports whether both gave the same answer,
// as opposed to both declining.
func (r *running) compareWithTool(c *client.Client, step *jsontree.Value) (answer *jsontree.Value, same bool) {
	method, target, body := step.Get("method").Text(), strings.ReplaceAll(step.Get("path").Text(), " ", "%20"), ""
	if !step.Get("body").IsNil() {
		body = step.Get("body").String()
	}
	port := r.app(method+" "+target, body)
	source := port.header.Get(sourceHeader)
	path, query, _ := strings.Cut(target, "?")
	call, found := r.environment.replica.Manifest.Resolve(method, path, query, message(body).JSON)
	var tool *jsontree.Value
	if found && r.environment.offered[call.Tool.Name] != nil {
		tool = callWith(r.t, c, call.Tool.Name, r.environment.Arguments(call))
	}
	if source == "refused" && tool.Get("status") == nil {
		return nil, false
	}
	// Links lead to the port, and in a tool's result stay as recorded.
	linked := strings.ReplaceAll(port.text, r.AppURL(), r.environment.replica.Manifest.Origin)
	if answer, _ = jsontree.Parse([]byte(linked)); found && call.ID != nil &&
		jsontree.Equal(answer.Get("id"), call.ID) {
		answer = answer.With("id", number(1)) // each echoes its own JSON-RPC id, and a tool's is always 1
	}
	if answer == nil && port.text != "" {
		answer = text(linked)
	}
	if same = tool.At("/state/source").Text() == source && tool.Get("status").Text() == number(port.status).Text() &&
		tool.Get("body").String() == answer.String(); !same {
		r.t.Errorf("%s %s %s\nport: %d %s %.300s\ntool: %.400s", method, target, body, port.status, source,
			port.text, tool)
	}
	return answer, same
}

var savedName = regexp.MustCompile(`\$\{(\w+)\}`)

// fill replaces each ${name}; one that is a whole string keeps the saved value's type.
func fill(step, saved *jsontree.Value) *jsontree.Value {
	filled := step.String()
	for name, value := range saved.Members() {
		filled = regexp.MustCompile(`"\$\{`+name+`\}"([^:])`).ReplaceAllString(filled,
			strings.ReplaceAll(value.String(), "$", "$$")+"$1")
	}
	return jsontree.MustParse(savedName.ReplaceAllStringFunc(filled, func(match string) string {
		return strings.Trim(saved.Get(match[2:len(match)-1]).String(), `"`)
	}))
}

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestToolserverOverHTTPAdmitsOnlyItsOwnClients(t *testing.T) {
	t.Parallel()
	p := start(t, in("", []string{"REA_MCP_TOKEN=made-up"}, reaProgram, "mcp", "--http"))
	base := p.listening(t)
	for _, c := range []struct {
		path, token, origin string
		status              int
	}{
		{"/mcp", "made-up", "", 200},
		{"/mcp", "other", "", 401},
		{"/mcp", "made-up", "https://page.example", 403},
		{"/elsewhere", "made-up", "", 404},
	} {
		r, err := http.NewRequest("POST", base+c.path, strings.NewReader(initialize))
		check(t, err)
		r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.token}}
		if c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(r)
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode != c.status {
			t.Errorf("%+v gave %d", c, response.StatusCode)
		}
	}
	if status := p.stop(os.Interrupt); status != 130 {
		t.Errorf("it exited with %d", status)
	}
}

func TestToolserverBeyondLoopbackNeedsAToken(t *testing.T) {
	t.Parallel()
	p := start(t, exec.Command(reaProgram, "mcp", "--http", "--host", "0.0.0.0", "--json"))
	expect(t, p.result(t), "/code", `"configuration_invalid"`, "/details/settings", `["REA_MCP_TOKEN"]`)
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
	`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

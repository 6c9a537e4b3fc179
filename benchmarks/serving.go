package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

const (
	listPath = "/api/v1/repos/lumen/trailhead/issues"
	itemPath = listPath + "/3"
	// level is the least ratio that counts as not growing with the state.
	level = 0.8
	// readEpisodes is how many episodes the rates are measured on.
	readEpisodes = 10_000
)

// environment is a served bundle with live episodes that have made one write each.
// Reads go round the episodes, so that each meets another state.
type environment struct {
	*child
	control, application string
	parent               string // the episode that the others were forked from
	episodes             []string
}

func rpc(address, path, method, params string) call {
	return call{address: address, method: "POST", path: path,
		body: `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`}
}

func (c call) json() (*jsontree.Value, error) {
	body, err := c.once()
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(body)
}

func (b *bench) serve(ctx context.Context, bundle string) (*environment, error) {
	c, err := b.launch(ctx, 2, b.rea, "environment-serve", bundle, "--host", "127.0.0.1", "--port", "0", "--app-port",
		"0", "--max-episodes", "10000000")
	if err != nil {
		return nil, err
	}
	return &environment{child: c, control: c.addresses[0], application: c.addresses[1]}, nil
}

func (e *environment) get(path string) call {
	return call{address: e.application, method: "GET", path: path}
}

func (e *environment) write() call {
	return call{address: e.application, method: "PATCH", path: itemPath, body: `{"title":"Measured under load"}`}
}

func (e *environment) create(body string) call {
	return call{address: e.control, method: "POST", path: "/episodes", body: body}
}

func (e *environment) fork() call { return e.create(`{"fork":"` + e.parent + `"}`) }

// populate starts the episodes from a state file, or from the recording's state if there is none.
func (e *environment) populate(count int, stateFile string) error {
	parent, err := e.create("{}").json()
	if e.parent = parent.Get("id").Text(); err == nil && stateFile != "" {
		err = e.load("/episodes/"+e.parent, stateFile)
	}
	return errors.Join(err, e.grow(count))
}

// load gives a state file to the episode at a path, or to the shared state.
func (e *environment) load(episode, file string) error {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
	parts := `{"parts":[{"kind":"file","file":{"uri":"` + uri.String() + `"}}]}`
	_, err := rpc(e.control, episode+"/agentenv", "data/add", parts).once()
	return err
}

func (e *environment) grow(count int) (err error) {
	for err == nil && len(e.episodes) < count {
		var episode *jsontree.Value
		if episode, err = e.fork().json(); err == nil {
			e.episodes = append(e.episodes, episode.Get("id").Text())
			_, err = e.write().with("Rea-Episode: " + episode.Get("id").Text()).once()
		}
	}
	return err
}

// everywhere returns the call once for each episode.
func (e *environment) everywhere(c call) []call {
	calls := make([]call, len(e.episodes))
	for i, id := range e.episodes {
		if calls[i] = c.at(c.address, "/episodes/"+id+c.path); c.address == e.application {
			calls[i] = c.with("Rea-Episode: " + id)
		}
	}
	return calls
}

// itemTool finds the tool that reads itemPath, and returns its name and arguments.
func (e *environment) itemTool() (name, arguments string, err error) {
	card, err := call{address: e.control, method: "GET", path: "/.well-known/agent-env.json"}.json()
	for _, tool := range card.At("/capabilities/tools").Items() {
		required := tool.At("/inputSchema/required").Items()
		if name = tool.Get("name").Text(); strings.HasPrefix(name, "get_repos_issues_by_") && len(required) == 3 {
			return name, fmt.Sprintf(`{%s:"lumen",%s:"trailhead",%s:"3"}`, required[0], required[1], required[2]), nil
		}
	}
	return "", "", errors.Join(err, errors.New("no tool reads one issue: is this the Gitea recording?"))
}

func (b *bench) measureServing(ctx context.Context, bundle string) error {
	e, err := b.serve(ctx, bundle)
	if err != nil {
		return err
	}
	if _, err := b.rate(ctx, e.get(itemPath), e.write())(); err != nil {
		return err
	}
	busy, err := e.resident()
	if err != nil {
		return err
	}
	b.row("Memory under reads and writes", fmt.Sprintf("%.0f MB", busy), "", "", "< 60 MB", busy < 60)
	if err := e.populate(min(b.episodes, readEpisodes), ""); err != nil {
		return err
	}
	if err := b.measureReads(ctx, e); err != nil {
		return err
	}
	if err := b.measureLargerState(ctx, bundle, e); err != nil {
		return err
	}
	b.stopChildren()
	if e, err = b.serve(ctx, bundle); err == nil {
		err = e.populate(b.episodes, "")
	}
	if err != nil {
		return err
	}
	full, err := e.resident()
	b.row(fmt.Sprintf("Memory with %d episodes, one write each", b.episodes), fmt.Sprintf("%.0f MB", full),
		"", "", "< 600 MB", full < 600)
	return err
}

// toolCall is a tools/call on a revision with a handshake, or on the one without.
func toolCall(address, name, arguments string, modern bool) call {
	params := `{"name":"` + name + `","arguments":` + arguments
	if !modern {
		return rpc(address, "/mcp", "tools/call", params+"}").with("Accept: application/json, text/event-stream",
			"Mcp-Protocol-Version: 2025-11-25")
	}
	return rpc(address, "/mcp", "tools/call",
		params+
			`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientCapabilities":{}}}`).
		with("Accept: application/json, text/event-stream", "Mcp-Protocol-Version: 2026-07-28",
			"Mcp-Method: tools/call", "Mcp-Name: "+name)
}

// launchBaseline starts a server that sends, as constants, the very bytes that the environment answers.
func (b *bench) launchBaseline(ctx context.Context, e *environment, tool call) (address string, err error) {
	item, itemErr := e.get(itemPath).once()
	list, listErr := e.get(listPath).once()
	result, resultErr := tool.json()
	self, err := os.Executable()
	for name, answer := range map[string][]byte{"item": item, "list": list,
		"result": result.At("/result/structuredContent").Append(nil)} {
		err = errors.Join(err, os.WriteFile(filepath.Join(b.scratch, name), answer, 0o600))
	}
	if err = errors.Join(err, itemErr, listErr, resultErr); err != nil {
		return "", err
	}
	baseline, err := b.launch(ctx, 1, self, "-baseline", b.scratch)
	if err != nil {
		return "", err
	}
	return baseline.addresses[0], nil
}

func (b *bench) measureReads(ctx context.Context, e *environment) error {
	name, arguments, err := e.itemTool()
	if err != nil {
		return err
	}
	baseline, err := b.launchBaseline(ctx, e, toolCall(e.control, name, arguments, false))
	if err != nil {
		return err
	}
	type comparison struct {
		measure      string
		ours, theirs call
		theirName    string
		least        float64
	}
	bare := call{address: baseline, method: "GET"}
	comparisons := []comparison{
		{"Application port, one issue", e.get(itemPath), bare.at(baseline, "/item"), "bare net/http", 0.6},
		{"Application port, the list of open issues", e.get(listPath), bare.at(baseline, "/list"),
			"bare net/http", 0.45},
		{"`tools/call`, one issue", toolCall(e.control, name, arguments, false),
			toolCall(baseline, "constant", arguments, false), "constant mcp-go tool", 0.8},
		{"`tools/call` on MCP 2026-07-28", toolCall(e.control, name, arguments, true),
			toolCall(baseline, "constant", arguments, true), "constant mcp-go tool", 0.8},
	}
	// The proxy answers from the recording and 404 otherwise. Its upstream is the baseline server, and is never called.
	proxy, err := b.launch(ctx, 1, b.mitmdump, "--listen-host", "127.0.0.1", "--listen-port", "0", "--mode",
		"reverse:http://"+baseline,
		"--server-replay", b.recording, "--set", "server_replay_reuse=true", "--set", "server_replay_extra=404",
		"--set", "server_replay_ignore_host=true",
		"--set", "server_replay_ignore_port=true", "--set", "connection_strategy=lazy", "--set", "flow_detail=0",
		"--set", "confdir="+filepath.Join(b.scratch, "mitmproxy"))
	if errors.Is(err, exec.ErrNotFound) {
		b.row("Application port, one issue", "", "not measured: install mitmproxy from PyPI, or pass -mitmdump", "",
			"≥ 10", false)
	} else if err != nil {
		return err
	} else {
		comparisons = append(comparisons, comparison{"Application port, one issue", e.get(itemPath),
			bare.at(proxy.addresses[0], itemPath), "`mitmdump --server-replay`", 10})
	}
	for _, c := range comparisons {
		rates, err := b.medians(b.rate(ctx, e.everywhere(c.ours)...), b.rate(ctx, c.theirs))
		if err != nil {
			return err
		}
		b.rateRow(c.measure, rates[0], c.theirName, rates[1], c.least)
	}
	return nil
}

func (b *bench) measureLargerState(ctx context.Context, bundle string, small *environment) error {
	state, err := rpc(small.control, "/agentenv", "data/get", "{}").json()
	if err != nil {
		return err
	}
	document, file := state.At("/result/parts/0/data/rea_state"), filepath.Join(b.scratch, "state.json")
	entities, err := tenfold(document.Get("entities").Items())
	if err == nil {
		err = writeState(file, document, entities)
	}
	if err != nil {
		return err
	}
	large, err := b.serve(ctx, bundle)
	if err == nil {
		err = large.populate(len(small.episodes), file)
	}
	if err != nil {
		return err
	}
	for _, c := range []struct {
		measure string
		calls   func(*environment) []call
	}{
		{"read by key", func(e *environment) []call { return e.everywhere(e.get(itemPath)) }},
		{"single write", func(e *environment) []call {
			other := e.write()
			other.body = strings.ToLower(other.body) // so that each write changes something
			return append(e.everywhere(other), e.everywhere(e.write())...)
		}},
		{"`data/reset`", func(e *environment) []call {
			return e.everywhere(rpc(e.control, "/agentenv", "data/reset", "{}"))
		}},
		{"`POST /episodes`", func(e *environment) []call { return []call{e.fork()} }},
	} {
		rates, err := b.medians(b.rate(ctx, c.calls(large)...), b.rate(ctx, c.calls(small)...))
		if err != nil {
			return err
		}
		b.rateRow(fmt.Sprintf("%d entities: %s", len(entities), c.measure), rates[0],
			fmt.Sprintf("%d entities", len(entities)/10), rates[1], level)
	}
	return nil
}

// tenfold adds copies of the issues, the type that is read and written, until there are ten times as many entities.
func tenfold(entities []*jsontree.Value) ([]*jsontree.Value, error) {
	issues := slices.DeleteFunc(slices.Clone(entities), func(entity *jsontree.Value) bool {
		return entity.At("/fields/number") == nil || entity.At("/fields/title") == nil
	})
	if len(issues) == 0 {
		return nil, errors.New("the state holds no issues: is this the Gitea recording?")
	}
	all := slices.Clone(entities)
	for len(all) < 10*len(entities) {
		issue, fresh := issues[len(all)%len(issues)], jsontree.NewInt(100_000+len(all))
		all = append(all, issue.With("id", jsontree.NewString(fresh.Text())).With("record_ordinals", nil).
			With("fields", issue.Get("fields").With("id", fresh).With("number", fresh)))
	}
	return all, nil
}

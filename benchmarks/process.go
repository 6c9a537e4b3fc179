package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// child is a server that this command started.
type child struct {
	pid       int
	addresses []string // in the order that it printed them
}

var loopbackAddress = regexp.MustCompile(`(?:"url":"http://|listening at )(127\.0\.0\.1:\d+)\D`)

// launch starts a server on ports of its own choice, and waits until it has printed them.
func (b *bench) launch(ctx context.Context, ports int, program string, arguments ...string) (*child, error) {
	log, err := os.CreateTemp(b.scratch, "log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stdout, command.Stderr, command.Env = log, log, append(os.Environ(), "PYTHONUNBUFFERED=1")
	if err := command.Start(); err != nil {
		return nil, err
	}
	b.children = append(b.children, command)
	var output []byte
	deadline := time.Now().Add(time.Minute)
	for ; time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if output, err = os.ReadFile(log.Name()); err != nil {
			return nil, err
		}
		if found := loopbackAddress.FindAllSubmatch(output, -1); len(found) >= ports {
			c := &child{pid: command.Process.Pid}
			for _, match := range found {
				c.addresses = append(c.addresses, string(match[1]))
			}
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %.500s", program, output)
}

func (b *bench) stopChildren() {
	for _, command := range b.children {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	b.children = nil
}

// resident returns the process's resident memory in MB.
func (c *child) resident() (float64, error) {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(c.pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("reading memory with ps: %w", err)
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return kibibytes * 1024 / 1e6, err
}

// serveBaseline sends constants: each file of a folder from a bare handler, and the file "result" from an mcp-go tool.
func serveBaseline(folder string) error {
	answers := map[string][]byte{}
	for _, name := range []string{"item", "list", "result"} {
		var err error
		if answers["/"+name], err = os.ReadFile(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	text, core := string(answers["/result"]), server.NewMCPServer("baseline", "1")
	core.AddTool(mcp.NewToolWithRawSchema("constant", "", json.RawMessage(`{"type":"object"}`)),
		func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := mcp.NewToolResultText(text)
			result.RawStructuredContent = answers["/result"]
			return result, nil
		})
	tools := server.NewStreamableHTTPServer(core, server.WithStateLess(true))
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("listening at %s\n", socket.Addr())
	return http.Serve(socket, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer, constant := answers[r.URL.Path]; constant {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
			_, _ = w.Write(answer)
		} else {
			tools.ServeHTTP(w, r)
		}
	}))
}

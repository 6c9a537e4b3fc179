package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// console is a command's standard streams and output format.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	format         string
	jsonFlag       bool

	mu      sync.Mutex
	doing   string        // what the progress line says
	spinner chan struct{} // closed to end the progress line; nil when none shows
}

func (c *console) wantsJSON() bool { return c.jsonFlag || c.format == "json" }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// print writes the command's one result: the document for programs, or its summary for people.
// A []byte document is JSON already.
func (c *console) print(document any, summary func(*page)) error {
	c.endProgress()
	if !c.wantsJSON() {
		return writePage(c.stdout, summary)
	}
	data, rendered := document.([]byte)
	if !rendered {
		var err error
		if data, err = jsontree.MarshalFile(document); err != nil {
			return err
		}
	}
	_, err := c.stdout.Write(data)
	return err
}

// tell writes to the person on stderr, beside the result.
func (c *console) tell(text func(*page)) {
	c.endProgress()
	_ = writePage(c.stderr, text) // there is nowhere left to report a broken stderr
}

// Write lets a logger share stderr with the progress line.
func (c *console) Write(line []byte) (int, error) {
	c.endProgress()
	return c.stderr.Write(line)
}

// fail prints an error. A person who sent the JSON to a file still sees the cause.
func (c *console) fail(e *fault.Error) {
	if c.wantsJSON() && c.print(e, nil) == nil && (isTerminal(c.stdout) || !isTerminal(c.stderr)) {
		return
	}
	c.tell(func(p *page) {
		p.line("Error (%s): %s", e.Code, e.Message)
		if issues, _ := e.Details["issues"].([]fault.Issue); len(issues) > 1 {
			for _, issue := range issues[1:] {
				p.line("  %s", issue.Message)
			}
		}
		p.line("Next: %s", e.Remediation.Action)
	})
}

// progress shows what a long command is doing, when stderr is a terminal. Any goroutine may call it.
func (c *console) progress(doing string) {
	if !isTerminal(c.stderr) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.doing = display.Cut(display.Line(doing), 68)
	if c.spinner == nil {
		c.spinner = make(chan struct{})
		go c.spin(c.spinner)
	}
}

func (c *console) spin(done chan struct{}) {
	ticks, began := time.NewTicker(150*time.Millisecond), time.Now()
	defer ticks.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-done:
			return
		case <-ticks.C:
		}
		c.mu.Lock()
		if c.spinner == done {
			_, _ = fmt.Fprintf(c.stderr, "\r\x1b[K%c %s (%.0fs)", `|/-\`[frame%4], c.doing, time.Since(began).Seconds())
		}
		c.mu.Unlock()
	}
}

func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spinner != nil {
		close(c.spinner)
		c.spinner = nil
		_, _ = io.WriteString(c.stderr, "\r\x1b[K")
	}
}

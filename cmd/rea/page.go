package main

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// page is text for people. Tabs in neighbouring lines align as columns.
type page struct{ columns *tabwriter.Writer }

// line adds one line. String arguments may be captured text: their control characters are spelled out.
func (p *page) line(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = display.Line(s)
		}
	}
	_, _ = fmt.Fprintf(p.columns, format+"\n", args...) // it ends in memory
}

func writePage(w io.Writer, text func(*page)) error {
	var buffer bytes.Buffer
	p := &page{tabwriter.NewWriter(&buffer, 0, 0, 2, ' ', 0)}
	text(p)
	if err := p.columns.Flush(); err != nil {
		return err
	}
	_, err := buffer.WriteTo(w)
	return err
}

// wrapped lists names beside a label, a few to a line.
func (p *page) wrapped(label string, names []string) {
	for len(names) > 0 {
		n := 1
		for n < len(names) && len(strings.Join(names[:n+1], ", ")) <= 88 {
			n++
		}
		p.line("  %s\t%s", label, strings.Join(names[:n], ", "))
		label, names = "", names[n:]
	}
}

// someOf lists the first few items under a heading, if there are any.
func (p *page) someOf(heading string, items []string, most int) {
	if len(items) == 0 {
		return
	}
	p.line("\n%s", heading)
	for _, item := range seq.Head(items, most) {
		p.line("  %s", strings.TrimSpace(item))
	}
	if len(items) > most {
		p.line("  and %d more: see --json", len(items)-most)
	}
}

func (p *page) heading(line int, title string) {
	if line == 0 {
		p.line("\n" + title)
	}
}

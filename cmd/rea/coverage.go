package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
)

// coverage says what is served, what is not, and what to record next.
func (p *page) coverage(c *envbuild.Coverage) {
	p.line("\nServed from state: %s and %s", display.Count(c.Reads.State, "read"), display.Count(len(c.Writes.Served), "write"))
	for _, effect := range effectsOf(c.Writes.Served) {
		var names []string
		for _, write := range c.Writes.Served {
			if write.Effect == effect {
				names = append(names, write.Tool)
			}
		}
		p.wrapped(effect, names)
	}
	if len(c.Reads.RecordedTools)+len(c.Writes.Withheld) > 0 {
		p.line("\nNot served from state")
	}
	advice := map[string][]string{}
	var hints []string
	advise := func(hint, tool string) {
		if advice[hint] = append(advice[hint], tool); len(advice[hint]) == 1 {
			hints = append(hints, hint)
		}
	}
	for _, write := range c.Writes.Withheld {
		if write.RecordAgain {
			p.line("  withheld\t%s\t%s", write.Tool, write.Reason)
			advise(write.Hint, write.Tool)
		} else {
			p.line("  withheld\t%s\t%s: %s", write.Tool, write.Reason, write.Hint)
		}
	}
	for _, read := range c.Reads.RecordedTools {
		because := read.Reason
		if read.RecordAgain() {
			advise(read.Hint, read.Tool)
		} else if read.Hint != "" {
			because += ": " + read.Hint
		}
		p.line("  replayed\t%s\t%s", read.Tool, because)
	}
	if len(c.Unexplained) > 0 {
		p.line("\nServed, but with fields or arguments that no rule explains")
		for _, u := range c.Unexplained {
			p.line("  %s\t%s", u.Tool, display.Cut(strings.Join(u.Names, ", "), 60))
		}
	}
	if len(hints) > 0 {
		p.line("\nTo serve more, record again and build from both recordings")
		for _, hint := range hints {
			p.line("  %s", hint)
			p.wrapped("", advice[hint])
		}
	}
	if len(c.Notes) > 0 {
		p.line("\nNotes")
		for _, note := range c.Notes {
			p.line("  %s", note)
		}
	}
}

func effectsOf(writes []envbuild.ServedWrite) []string {
	var effects []string
	for _, write := range writes {
		effects = append(effects, write.Effect)
	}
	slices.Sort(effects)
	return slices.Compact(effects)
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

func (p *page) warnings(warnings []capture.Warning) {
	if len(warnings) > 0 {
		p.line("\nWarnings")
	}
	for _, w := range warnings {
		p.line("  %s", w.Message)
		if shown := w.Pointers[:min(len(w.Pointers), 3)]; len(shown) > 0 {
			p.line("    at %s", display.Cut(strings.Join(shown, ", "), 200))
		}
	}
}

// replay gives the score of a copy on its own recording, and names each tool and field that misses.
func (p *page) replay(r *envbuild.ReplayReport) {
	p.line("\nOn its own recording: %d of %s faithful (%v%%), %d declined, %d wrong.",
		r.Faithful, display.Count(r.Calls, "call"), r.FaithfulPercent, r.Declined, r.Wrong)
	if r.AsObserved > 0 {
		p.line("No rule explains %d of the faithful answers, which are served as recorded.", r.AsObserved)
	}
	for _, miss := range r.Misses {
		p.line("  %s\t%s\t%d wrong, %d declined\tfirst at record %d",
			cmp.Or(miss.Tool, "(no tool)"), display.Cut(miss.Field, 60), miss.Wrong, miss.Declined, miss.Ordinal)
	}
}

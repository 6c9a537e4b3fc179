package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

func (p *page) report(r *envbuild.Report, directory string) {
	verb := map[string]string{"built": "Built", "exported": "Exported", "planned": "Would build"}[r.Status]
	records := display.Count(r.Capture.Records, "record")
	if r.Capture.Skipped > 0 {
		records += fmt.Sprintf(" (%d skipped)", r.Capture.Skipped)
	}
	p.line("%s %s: %s for %s, from %s.", verb, r.Name, display.Count(r.ToolCount, "tool"), r.Manifest.Origin, records)
	p.replay(&r.Replay)
	if e := r.Edits; e != nil {
		p.line("With %s in %s, rules reproduce %s; without them, %d.", display.Count(e.Edits, "edit"), e.File,
			display.Count(e.ByRules, "recorded call"), e.ByRulesBefore)
		if len(e.Lost) > 0 {
			p.line("They answer these records less well: %v.", e.Lost)
		}
		if len(e.Departures) > 0 {
			p.line("They depart on purpose from these records: %v.", e.Departures)
		}
	}
	if r.Coverage != nil {
		p.coverage(r.Coverage)
	} else {
		p.line("\n%s", replayNotice(r.State))
	}
	for i, d := range r.Doubts {
		p.heading(i, "Guesses that matter most; rea environment-explain lists them all")
		p.line("  %s\t%s", d.ID, display.Cut(d.Reason, 200))
	}
	if t := r.Tasks; t != nil {
		p.line("\n%s proven: %s, %s, %s and %d of your own. Dropped by the proof: %d.",
			display.Count(len(t.Names), "task"),
			display.Count(t.Questions, "question"), display.Count(t.Writes, "single write"),
			display.Count(t.Chains, "chain"), t.Own, t.Dropped)
		p.line("By level from 1 to 5: %v. In the test split: %d. Requests that cannot be done: %d.", t.Levels, t.Test,
			t.Impossible)
	}
	if r.Pages != nil && r.Pages.Clickable != nil {
		p.line("The recorded interface has the routes for %d of them; --json says which.", len(r.Pages.Clickable.With))
	}
	if len(r.Manifest.OtherOrigins) > 0 {
		p.line("\nOther origins, left out; --origin builds one of them instead")
		for _, o := range r.Manifest.OtherOrigins {
			p.origin(o.Origin, o.Records, o.JSONResponses)
		}
	}
	p.warnings(r.Warnings)
	if r.Status == "planned" {
		p.line("\nNothing was written.")
		return
	}
	p.line("\nNext")
	p.line("  rea environment-serve %s --app-port 8080\t# serve it here", display.ShellWord(directory))
	if r.Pages != nil {
		p.line("  http://127.0.0.1:8080/.rea/start\t# then open this in a browser")
	}
	p.line("  agent-env run %s\t# or in a container, with AgentEnv", display.ShellWord(directory))
}

func replayNotice(state envbuild.State) string {
	if state.Message == "" {
		return "It replays the recorded responses, as --replay-only asks."
	}
	return "It replays the recorded responses, because the state is unavailable: " + state.Message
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

// coverage says what is served, what is not, and what to record next.
func (p *page) coverage(c *envbuild.Coverage) {
	p.line("\nServed from state: %s and %s", display.Count(c.Reads.State, "read"),
		display.Count(len(c.Writes.Served), "write"))
	effect := func(w envbuild.ServedWrite) string { return w.Effect }
	for _, same := range seq.GroupBy(seq.SortedBy(c.Writes.Served, effect), effect) {
		p.wrapped(same[0].Effect, seq.Map(same, func(w envbuild.ServedWrite) string { return w.Tool }))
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

func (p *page) warnings(warnings []capture.Warning) {
	if len(warnings) > 0 {
		p.line("\nWarnings")
	}
	for _, w := range warnings {
		p.line("  %s", w.Message)
		if shown := seq.Head(w.Pointers, 3); len(shown) > 0 {
			p.line("    at %s", display.Cut(strings.Join(shown, ", "), 200))
		}
	}
}

func (p *page) origin(origin string, records, withJSON int) {
	p.line("  %s\t%s\t%d with JSON", origin, display.Count(records, "request"), withJSON)
}

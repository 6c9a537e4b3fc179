package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rea-env/rea/envbuild"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() { register(explainCommand) }

// How many doubts, lines of a body and settled decisions are shown without --all.
const doubtsShown, bodyLinesShown = 10, 40

func explainCommand(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:     "environment-explain <bundle> [<call>]",
		GroupID: groupEnvironments,
		Short:   "Show why a bundle answers as it does, and what it only guesses",
		Long: `With a call, shows its answer, the rule behind each part, the records that support each rule, its
rivals, and what would settle it. Without one, lists the guesses, the most consequential first.
Nothing is changed.

A call is a method and a path, or a tool's name, then perhaps the JSON of its body or arguments. A
HAR file or capture Evidence may stand in place of the bundle.`,
		Example: `  rea environment-explain ./shop
  rea environment-explain ./shop DELETE /api/categories/3
  rea environment-explain ./shop 'GET /api/orders/7' --before 'PATCH /api/orders/7 {"status": "paid"}'
  rea environment-explain ./shop --capture second.har --record 31   # a miss that environment-compare lists
  rea environment-explain ./shop --decision d12                     # one that Rea-Doubt names`,
		Args: takes(1, 4),
	}
	var what envbuild.Explaining
	flags := command.Flags()
	readingFlags(c, command, &what.HAROptions)
	flags.StringArrayVar(&what.Before, "before", nil, "make this `call` first (repeatable)")
	record := flags.Int("record", 0,
		"explain the call with this `ordinal`, after those before it, beside its recorded answer")
	flags.StringVar(&what.Recording.Path, "capture", "",
		"the recording `file` that --record is in (default the bundle's own)")
	flags.StringVar(&what.Decision, "decision", "", "explain the decision with this `name`, such as d12")
	flags.BoolVar(&what.Strict, "strict", false, strictUsage)
	flags.StringVar(&what.EditsFile, "edits", "", editsUsage)
	all := flags.Bool("all", false, "list every doubt and decision, and whole bodies")
	command.RunE = func(command *cobra.Command, args []string) error {
		if what.Call = strings.Join(args[1:], " "); flags.Changed("record") {
			what.Record = record
		}
		c.progress("Explaining")
		result, err := envbuild.Explain(command.Context(), args[0], what)
		if err != nil {
			return err
		}
		return c.print(result, func(p *page) {
			switch {
			case result.Call != nil:
				p.explainedCall(result.Call, *all)
			case result.Decision != nil:
				p.decision(*result.Decision)
			default:
				p.doubts(result, *all)
			}
		})
	}
	return command
}

func (p *page) doubts(r *envbuild.Explanation, all bool) {
	p.line("%s has %s.", r.Environment, display.Count(len(r.Doubts), "doubt"))
	for i, d := range r.Doubts {
		if i == doubtsShown && !all {
			p.line("\nAnd %d more: see --all or --json.", len(r.Doubts)-i)
			break
		}
		if p.decision(d.Decision); d.Example != "" {
			p.line("  as in\t%s", d.Example)
		}
	}
}

func (p *page) decision(d envbuild.ExplainedDecision) {
	p.line("\n%s, %s: %s", d.ID, d.Basis, d.About)
	p.line("  chosen\t%s", d.Chosen)
	for _, rival := range d.Rivals {
		p.line("  or else\t%s", rival)
	}
	for i, record := range slices.Concat(d.Against, d.Support) {
		if i < 3 {
			p.line("  %s\trecord %d, %s", seq.Either(i < len(d.Against), "against", "shown by"),
				record.Ordinal,
				display.Cut(record.Request, 140))
		}
	}
	if d.Line > 0 {
		p.line("  stated on\tline %d of the edits", d.Line)
	}
	if d.Settle != "" {
		p.line("  to settle\t%s", d.Settle)
	}
}

func (p *page) explainedCall(c *envbuild.ExplainedCall, all bool) {
	p.line("%s (%s)", c.Request, c.Tool)
	p.line("\n%d, because %s.", c.Status, c.Because)
	for _, record := range c.Records {
		p.line("It is modelled on record %d, %s.", record.Ordinal, display.Cut(record.Request, 140))
	}
	if c.Reason != "" {
		p.line("%s: %s", c.Reason, c.Message)
	}
	p.body(c.Body, all)
	if r := c.Recorded; r != nil && r.Difference == nil {
		p.line("\nThe application answered the same, ids and times that it makes up aside.")
	} else if r != nil {
		p.line("\nThe application answered %d. At %s it gave %s, and the copy gives %s.", r.Status, r.Difference.At,
			r.Difference.Want, r.Difference.Got)
		p.body(r.Body, all)
	}
	for i, change := range c.Changes {
		p.heading(i, "Changes")
		p.line("  %s %s\t%s → %s", change.Type, change.ID, display.Cut(cmp.Or(compact(change.Before), "new"), 200),
			display.Cut(cmp.Or(compact(change.After), "deleted"), 200))
	}
	for i, part := range c.Parts {
		p.heading(i, "Rules")
		p.line("  %s\t%s\t%s", cmp.Or(part.Pointer, "body"), part.Decision, part.Rule)
	}
	for i, d := range c.Doubts {
		p.heading(i, "Doubts")
		where := cmp.Or(strings.Join(d.Pointers, " "),
			seq.Either(len(d.Pointers) == 0, "what is stored", "the whole answer"))
		p.line("  %s\t%s", d.Decision, where)
	}
	for i, d := range c.Decisions {
		if i >= len(c.Doubts) && !all {
			p.line("\nIt rests on %s for which no rival would answer differently: see --all, or --decision.",
				display.Count(len(c.Decisions)-i, "decision"))
			break
		}
		p.decision(d)
	}
}

func compact(v *jsontree.Value) string {
	if v == nil {
		return ""
	}
	return v.String()
}

func (p *page) body(v *jsontree.Value, all bool) {
	if v == nil {
		return
	}
	text, _ := jsontree.MarshalFile(v) // a value is JSON already
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for i, line := range lines {
		if i == bodyLinesShown && !all {
			p.line("  … and %s: see --all", display.Count(len(lines)-i, "more line"))
			break
		}
		p.line("  %s", line)
	}
}

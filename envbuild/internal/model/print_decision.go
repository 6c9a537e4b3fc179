package model

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"

	"github.com/rea-env/rea/internal/display"
)

// longestOption is where an option is cut, in a sentence about its decision.
const longestOption = 200

var kindPhrases = map[string]string{
	"delete": "rule on delete for", "starting value": "starting value of", "check": "check on", "filter": "filter for",
	"formula": "formula for", "answer": "answer for", "effect": "effect on", "credit": "cause of a change in",
}

// About says what a decision is about, as in "the value of ticket.status".
func (d *Decision) About() string {
	about := word(cmp.Or(d.Table, d.Tool))
	if d.Subject != "" && d.Table != "" {
		about = member(about, d.Subject)
	} else if d.Subject != "" {
		about = word(d.Subject)
	}
	if d.Tool != "" && (d.Table != "" || d.Subject != "") {
		about += " in " + word(d.Tool)
	}
	return "the " + cmp.Or(kindPhrases[d.Kind], word(d.Kind)+" of") + " " + about
}

// Reason says in one sentence why a decision is in doubt, given the rival that would answer differently.
func (d *Decision) Reason(rival int) string {
	chosen, other := cutCode(d.Chosen.String(), longestOption), cutCode(d.Rivals[rival].String(), longestOption)
	if d.Basis == Contradicted && len(d.Against) > 0 {
		return fmt.Sprintf("%s is taken to be %s, which record %d contradicts", d.About(), chosen, d.Against[0])
	}
	return fmt.Sprintf("%s is taken to be %s, but may be %s", d.About(), chosen, other)
}

// decisions notes the choices that the evidence did not settle.
func (p *printer) decisions(m *Model, wanted func(*Decision) bool) {
	for n, d := range m.Decisions {
		if d.Basis == Observed || !wanted(d) {
			continue
		}
		subject := word(cmp.Or(d.Subject, d.Table, d.Tool))
		text := fmt.Sprintf("# %s, %s: %s of %s", DecisionID(n+1), word(string(d.Basis)), word(d.Kind), subject)
		if d.Chosen.Says != "" {
			text += ": " + cutCode(Option{Says: d.Chosen.Says}.String(), 200)
		}
		if d.Line > 0 {
			text += fmt.Sprintf("; by line %d of the edits", d.Line)
		}
		if len(d.Against) > 0 {
			text += "; it misses records " + joined(d.Against, strconv.Itoa)
		}
		if len(d.Rivals) > 0 {
			text += "; or else " + cutCode(d.Rivals[0].String(), 200)
		}
		p.line(1, "%s", text)
	}
}

// String spells an option on one line.
func (o Option) String() string {
	at := alone()
	switch {
	case o.Says != "":
		return display.Line(o.Says)
	case o.OnDelete != "":
		return word(string(o.OnDelete))
	case o.Ignores != "":
		return argument(o.Ignores) + " is ignored"
	case o.Rule != nil:
		return lineBreaks.ReplaceAllString(at.expr(o.Rule), " ")
	}
	return "order by " + lineBreaks.ReplaceAllString(at.order(o.Order), " ")
}

// Rows spells a set of rows on one line.
func Rows(set RowSet) string { return lineBreaks.ReplaceAllString(alone().rows(set), " ") }

// alone returns the scope of a rule that is printed on its own.
func alone() scope {
	return scope{printer: &printer{shown: map[*Object]string{}, definitions: map[string]string{},
		taken: map[string]int{}}, row: "row"}
}

var lineBreaks = regexp.MustCompile(`\n *`)

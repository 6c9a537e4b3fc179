// Package explain says why a replica answers as it does, and which of its guesses matter most.
package explain

import (
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// Decision is one choice of the learner, with its evidence.
type Decision struct {
	ID      string      `json:"id"`
	About   string      `json:"about"`
	Basis   model.Basis `json:"basis" jsonschema:"enum=observed,enum=assumed,enum=contradicted,enum=stated"`
	Chosen  string      `json:"chosen"`
	Rivals  []string    `json:"rivals,omitempty"`
	Support []Record    `json:"support,omitempty" jsonschema_description:"The first records that bear it out."`
	Against []Record    `json:"against,omitempty" jsonschema_description:"The first records that it does not reproduce."`
	Line    int         `json:"edits_line,omitempty"`
	Settle  string      `json:"to_settle,omitempty" jsonschema_description:"What to record, or which edit to write."`
}

// Record is a call of the environment's own recording.
type Record struct {
	Ordinal int    `json:"ordinal"`
	Request string `json:"request"`
	Status  int    `json:"status"`
}

// longestRule is where the text of a rule is cut.
const longestRule = 600

// Describe returns a decision.
func Describe(r *replica.Replica, id model.DecisionID) Decision {
	d := r.Model.Decision(id)
	spell := func(o model.Option) string { return display.Cut(o.String(), longestRule) }
	described := Decision{ID: id.String(), About: d.About(), Basis: d.Basis, Chosen: spell(d.Chosen),
		Rivals:  seq.Map(d.Rivals, spell),
		Support: records(r, d.Support), Against: records(r, d.Against), Line: d.Line}
	if len(d.Rivals) > 0 {
		described.Settle = settle(d)
	}
	return described
}

func records(r *replica.Replica, ordinals []int) (all []Record) {
	for _, n := range ordinals {
		if x := r.Exchange(n); x != nil {
			all = append(all, Record{n, Spell(x.Call), x.Status})
		}
	}
	return all
}

// Spell writes a call as environment-explain reads one.
func Spell(call *manifest.Call) string {
	path, query := call.Line()
	text := call.Tool.Method + " " + path + query
	if call.Tool.Operation != nil && call.Tool.Operation.Member == "" {
		text = call.Tool.Name
	}
	if call.Body.Len() > 0 {
		text += " " + call.Body.String()
	}
	return display.Line(display.Cut(text, 400))
}

// settle says what would settle a decision: a recording, or an edit.
func settle(d *model.Decision) string {
	of, tool, subject := strconv.Quote(d.Table), strconv.Quote(d.Tool), strconv.Quote(d.Subject)
	record, edit := "Record more calls of "+tool+", with other arguments", "operation("+tool+", …)"
	switch d.Kind {
	case "delete":
		record = "Delete a row that some " + of + " refers to by " + subject + ", then read that " + of
		edit = "on_delete(" + of + ", " + subject + ", …)"
	case "extent":
		record, edit = "List every "+of+", unfiltered, to the last page and under each parent", "whole("+of+")"
	case "starting value":
		record, edit = "Read each "+of+" by id before the first write", "start(…) or computed("+of+", "+subject+", …)"
	case "value", "effect":
		record = "Record " + tool + " again with other values, and read the " + of + " before and after"
		edit = "default(" + of + ", " + subject + ", …), computed(…) or after(" + tool + ", …)"
	case "formula":
		record, edit = "Change what "+subject+" may follow from, then read the "+of, "computed("+of+", "+subject+", …)"
	case "filter", "meaning", "paging":
		record = "Record " + tool + " with and without " + subject + ", with a value on which the rivals differ"
		edit = "filter(" + tool + ", " + subject + ", …) or ignore(" + tool + ", " + subject + ")"
	case "order":
		record, edit = "Record "+tool+" with several rows, after changing an early one", "order("+tool+", …)"
	case "check", "wording":
		record, edit = "Record such a call of "+tool, "unique, enum, required or bounds, or check("+tool+", …)"
	case "key", "type":
		record, edit = "Read one "+of+" on each route that shows it", "key, same_type or separate_type"
	case "relation":
		record, edit = "Record rows with other values of "+subject, "relation("+of+", "+subject+", …)"
	}
	return display.Line(record + ". Or write the edit " + edit + ".")
}

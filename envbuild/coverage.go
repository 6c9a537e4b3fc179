package envbuild

import (
	"fmt"

	"github.com/rea-env/rea/envbuild/internal/model"
)

// Coverage says how much of an application the learned state serves, and what to record to serve more.
type Coverage struct {
	Reads  ReadCoverage  `json:"reads"`
	Writes WriteCoverage `json:"writes"`
	// Unexplained lists, for tools that are served, the fields and arguments that no rule explains.
	Unexplained []Unexplained `json:"unexplained"`
	Notes       []string      `json:"notes,omitempty"`
}

// ReadCoverage counts read tools by where their answers come from.
type ReadCoverage struct {
	State           int            `json:"state"`
	Recorded        int            `json:"recorded"`
	RecordedReasons map[string]int `json:"recorded_reasons"`
	RecordedTools   []RecordedRead `json:"recorded_tools"`
}

// RecordedRead is a read tool that replays its records.
type RecordedRead struct {
	Tool   string `json:"tool"`
	Reason string `json:"reason"`
	Hint   string `json:"hint,omitempty"`
}

// RecordAgain reports whether one more recording may let the state serve the read.
func (r RecordedRead) RecordAgain() bool { return r.Hint != "" && r.Hint != learnerFaultHint }

// WriteCoverage lists the write tools.
type WriteCoverage struct {
	Served   []ServedWrite   `json:"served"`
	Withheld []WithheldWrite `json:"withheld"`
}

// ServedWrite is a write tool that changes the state.
type ServedWrite struct {
	Tool   string `json:"tool"`
	Effect string `json:"effect"`
}

// WithheldWrite is a write tool that is left out, because serving it could teach an agent something false.
type WithheldWrite struct {
	Tool            string `json:"tool"`
	Effect          string `json:"effect"`
	Reason          string `json:"reason"`
	Hint            string `json:"hint"`
	RecordAgain     bool   `json:"record_again"` // one more recording may fix it
	ExemplarOrdinal *int   `json:"exemplar_ordinal" jsonschema:"nullable"`
	ContradictedBy  *int   `json:"contradicted_by" jsonschema:"nullable"`
}

// Unexplained names what keeps its last recorded value in one tool's answers.
type Unexplained struct {
	Tool  string   `json:"tool"`
	Names []string `json:"names"`
}

const learnerFaultHint = "Learning it failed, which is a fault in rea and not in the recording. " +
	"Report it with the notes."

var writeAdvice = map[string]struct {
	hint        string
	recordAgain bool
}{
	"no-state-target":     {"Check its path template, and record a read of what it changes, before and after.", true},
	"no-call":             {"Record a call that succeeds.", true},
	"body-unusable":       {"Its request or response cannot be modelled; only a complete JSON body can be.", false},
	"no-observation":      {"Read the entity by id after the call; for an update or a delete, before it too.", true},
	"unexplained-change":  {"Record a second call with other values.", true},
	"contradicted":        {"A later read differs from the prediction.", false},
	"unconfirmed":         {"Read the entity and its list after the call.", true},
	"incomplete-entities": {"Read the entity through each route that shows it.", true},
	"learner-fault":       {learnerFaultHint, false},
}

// readHints has an entry where the user can do something.
var readHints = map[string]string{
	"query-body":        "Record the query again with other values, one change at a time.",
	"no-init-recording": "Record a successful read before the first write.",
	"no-identity":       "Record the list that the item belongs to.",
	"path-varies":       "Record the list that the path values come from.",
	"query-varies":      "Only the recorded queries are answered, so record each one that agents will need.",
	"fields-differ":     "Record while no one else is changing the data.",
	"list-differs":      "Record the whole list, unfiltered, before the first write.",
	"learner-fault":     learnerFaultHint,
}

func coverageOf(summary *model.Summary) *Coverage {
	c := &Coverage{Reads: ReadCoverage{RecordedReasons: map[string]int{}}, Notes: summary.Notes}
	unexplained := func(tool string, names []string) {
		if len(names) > 0 {
			c.Unexplained = append(c.Unexplained, Unexplained{tool, names})
		}
	}
	for _, view := range summary.Views {
		if view.Shape != "recorded" {
			c.Reads.State++
			unexplained(view.Tool, view.Unexplained)
			continue
		}
		c.Reads.Recorded++
		c.Reads.RecordedReasons[view.Reason]++
		c.Reads.RecordedTools = append(c.Reads.RecordedTools,
			RecordedRead{view.Tool, view.Reason, readHints[view.Reason]})
	}
	for _, write := range summary.Writes {
		if write.Served {
			c.Writes.Served = append(c.Writes.Served, ServedWrite{write.Tool, write.Effect})
			unexplained(write.Tool, write.Unexplained)
			continue
		}
		withheld := WithheldWrite{Tool: write.Tool, Effect: write.Effect, ExemplarOrdinal: write.ExemplarOrdinal,
			ContradictedBy: write.ContradictedBy}
		if write.Reason != nil {
			withheld.Reason = *write.Reason
		}
		advice := writeAdvice[withheld.Reason]
		withheld.Hint, withheld.RecordAgain = advice.hint, advice.recordAgain
		if write.ContradictedBy != nil {
			withheld.Hint += fmt.Sprintf(" Look at record %d.", *write.ContradictedBy)
		}
		c.Writes.Withheld = append(c.Writes.Withheld, withheld)
	}
	return c
}

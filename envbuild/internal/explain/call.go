package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Call is an answer with the rules and decisions behind it.
type Call struct {
	Request string          `json:"request"`
	Tool    string          `json:"tool"`
	Source  interp.Source   `json:"source" jsonschema:"enum=state,enum=recording,enum=refused"`
	Reason  string          `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	Status  int             `json:"status"`
	Body    *jsontree.Value `json:"body,omitempty"`

	Recorded *Recorded `json:"recorded,omitempty" jsonschema_description:"For a record: what the application answered."`
	Because  string    `json:"because" jsonschema_description:"Which rule, check or record gave the answer as a whole."`
	Records  []Record  `json:"records,omitempty" jsonschema_description:"The records that it is modelled on."`

	Parts     []Part     `json:"parts,omitempty" jsonschema_description:"The rule behind each part of the body; a list's rows share theirs."`
	Changes   []Change   `json:"changes,omitempty"`
	Doubts    []Wavering `json:"doubts,omitempty"`
	Decisions []Decision `json:"decisions,omitempty" jsonschema_description:"Those that the answer rests on, the doubted first."`
}

// Recorded is the application's own answer.
type Recorded struct {
	Status     int               `json:"status"`
	Body       *jsontree.Value   `json:"body,omitempty"`
	Difference *judge.Difference `json:"first_difference,omitempty"`
}

// Change is a row that a write changed.
type Change struct {
	Type   string          `json:"type"`
	ID     string          `json:"id"`
	Before *jsontree.Value `json:"before,omitempty" jsonschema_description:"The fields that changed; absent for a new row."`
	After  *jsontree.Value `json:"after,omitempty"`
}

// Wavering is a decision under whose rival the call would go otherwise.
type Wavering struct {
	Decision string   `json:"decision"`
	Pointers []string `json:"pointers" jsonschema_description:"Into the body. Empty if only what is stored would differ."`
	Reason   string   `json:"reason"`
}

// Answer makes a call in a world, as the application port would, and explains the answer.
func Answer(r *replica.Replica, w *interp.World, call *manifest.Call) *Call {
	reply, next := r.Answer(w, call)
	c := &Call{Request: Spell(call), Tool: call.Tool.Name, Source: reply.Source, Reason: reply.Reason,
		Message: reply.Message,
		Status:  reply.Status, Body: reply.Body, Because: because(r, call, reply)}
	if reply.Record != nil && reply.Ordinal != interp.NoRecord {
		c.Records = records(r, []int{reply.Ordinal})
	}
	for _, change := range seq.Head(r.Model.Diff(w, next), mostParts) {
		c.Changes = append(c.Changes, narrowed(change))
	}
	var ids []model.DecisionID
	for _, d := range reply.Doubts {
		ids, c.Doubts = append(ids, d.Decision), append(c.Doubts, Wavering{d.Decision.String(), d.At, r.Reason(d)})
	}
	for _, id := range seq.Drop(reply.Leaves, func(id model.DecisionID) bool { return slices.Contains(ids, id) }) {
		ids, c.Doubts = append(ids, id), append(c.Doubts,
			Wavering{id.String(), []string{}, r.Model.Decision(id).Reason(0)})
	}
	if op, _ := operationOf(r, call, reply); op != nil {
		t := &tracer{Model: r.Model.Model, tool: call.Tool.Name, op: op}
		t.trace("", reply.Response.Body, reply.Body, "")
		c.Parts, ids = t.parts, slices.Concat(ids, t.selecting(r.Model.Arguments(call)), t.decisions)
	}
	c.Decisions = seq.Map(seq.Unique(ids), func(id model.DecisionID) Decision { return Describe(r, id) })
	return c
}

// Step explains one call of a replay, beside what the application answered.
func Step(r *replica.Replica, step judge.Step) *Call {
	c := Answer(r, step.Before, step.Call)
	if c.Recorded = (&Recorded{Status: step.Record.Status, Body: step.Record.Response.JSON}); step.Miss != nil {
		c.Recorded.Difference = &step.Miss.Difference
	}
	if text := step.Record.Response.Bytes; c.Recorded.Body == nil && len(text) > 0 {
		c.Recorded.Body = jsontree.NewString(display.Cut(string(text), longestRule))
	}
	return c
}

func narrowed(change interp.Change) Change {
	c := Change{change.Type, change.ID, change.Before, change.After}
	if c.Before != nil && c.After != nil {
		differing := seq.Drop(seq.Unique(slices.Concat(c.Before.Names(), c.After.Names())), func(name string) bool {
			return jsontree.Equal(change.Before.Get(name), change.After.Get(name))
		})
		c.Before, c.After = c.Before.Only(differing...), c.After.Only(differing...)
	}
	return c
}

// operationOf returns the operation whose template gave a reply and, if that is a refusal, what it is for.
func operationOf(r *replica.Replica, call *manifest.Call, reply replica.Reply) (_ *model.Operation, refusal string) {
	for _, op := range seq.Keep(r.Model.Operations[call.Tool.Name], func(*model.Operation) bool {
		return reply.Response != nil
	}) {
		if check := seq.First(op.Checks, func(c *model.Check) bool {
			return c.Response == reply.Response
		}); check != nil {
			return op, "the check " + display.Cut(model.Option{Rule: check.Fails}.String(), longestRule)
		}
		if b := seq.First(op.Bindings, func(b *model.Binding) bool { return b.Missing == reply.Response }); b != nil {
			return op, "the state holds no such " + b.Name
		}
		if op.Response == reply.Response {
			return op, ""
		}
	}
	return nil, ""
}

func because(r *replica.Replica, call *manifest.Call, reply replica.Reply) string {
	switch op, refusal := operationOf(r, call, reply); {
	case reply.Source == interp.Refused:
		return "it is refused"
	case reply.Source == interp.FromRecording:
		return "the state cannot answer, so the record of an equal request is replayed"
	case reply.Edit != 0:
		return fmt.Sprintf("the code of line %d of the edits answers it", r.Model.EditLine(reply.Edit))
	case op == nil:
		return "it is put together from the operations that were recorded with these fields"
	case refusal != "":
		return display.Line(refusal)
	case reply.AsObserved:
		return "no rule gives all of it, so a part is as the same call was recorded"
	default:
		return display.Line(strings.TrimSpace("the rule for the " + op.View + " " + op.Table))
	}
}

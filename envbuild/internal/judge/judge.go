// Package judge replays a recording through a replica, in order, and scores every answer against the application's.
//
// It is the one measure of a model. The learner, a build's report and environment-compare all use it.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Options adjust a replay. The zero value replays a replica's own recording.
type Options struct {
	Start      *interp.World // the replica's starting state by default
	Origin     string        // whose calls are replayed; the replica's by default
	Restarts   []int         // which of several combined recordings begin from Start again
	SideBySide bool          // keep both answers of the first misses
	Watch      func(Step)    // if set, it is shown each call that is judged
}

// run is one replay under way.
type run struct {
	Options
	drifting map[string]bool
	replica  *replica.Replica
	world    *interp.World
	ledger   *ledger
	report   *Report
	parted   *capture.Record // the first write that the application made and the environment refused
}

// Replay sends a recording's API calls to a replica and judges the status, body and headers of each answer.
func Replay(ctx context.Context, r *replica.Replica, records []capture.Record, options Options) (*Report, error) {
	c, calls, judged := prepare(r, records, options)
	for i := range records {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if n := records[i].Recording; i == 0 || n != records[i-1].Recording && slices.Contains(c.Restarts, n) {
			c.begin(records[i:])
		}
		if !judged[i] {
			c.report.Skipped++
		} else if step := c.step(&records[i], calls[i]); c.Watch != nil {
			c.Watch(step)
		}
	}
	c.report.finish()
	return c.report, nil
}

// prepare returns a run, the call that each record is, and which of them are judged.
func prepare(r *replica.Replica, records []capture.Record, options Options) (c *run, calls []*manifest.Call,
	judged []bool) {
	options.Start, options.Origin = cmp.Or(options.Start, r.Start()), cmp.Or(options.Origin, r.Manifest.Origin)
	c = &run{Options: options, replica: r,
		report: &Report{Origin: options.Origin, Tools: []ToolTally{}, Misses: []Miss{}}}
	calls, judged = make([]*manifest.Call, len(records)), make([]bool, len(records))
	passing := Passing(records)
	for i := range records {
		calls[i], judged[i] = r.Manifest.Classify(&records[i])
		judged[i] = judged[i] && records[i].Origin == c.Origin && !passing[records[i].Ordinal] &&
			!r.Manifest.Wire.SignsIn(records[i])
	}
	c.drifting = driftingMembers(r, records, calls)
	return c, calls, judged
}

// begin puts both sides in their starting state, before the given records.
func (c *run) begin(records []capture.Record) {
	c.world, c.parted = c.Start, nil
	c.ledger = newLedger(c.replica, c.Start, c.Origin)
	c.ledger.drifting = c.drifting
	last := &records[len(records)-1]
	c.ledger.forgetSince(records[0].Started, last.Started.Add(last.Elapsed))
}

func (c *run) step(record *capture.Record, call *manifest.Call) Step {
	before := c.world
	reply := replica.Refusal("unknown-route",
		"No tool answers this call. Build again with this recording as a further capture.")
	tool, writes := "", record.Method != http.MethodGet && record.Method != http.MethodHead
	if call != nil {
		tool, writes = call.Tool.Name, !c.replica.Reads(call.Tool)
		call = c.ledger.translate(call)
		reply, c.world = c.replica.Answer(before, call)
		if c.world != before {
			c.ledger.noteChanges(c.replica.Model.Diff(before, c.world))
		}
	}
	c.ledger.standIns = record.StandIns
	j := &matcher{c.ledger, record.Started}
	want, got := bodyOf(record.Response.JSON, record.Response.Bytes), bodyOf(reply.Body, nil)
	if got == nil || reply.Plain {
		got = bodyOf(nil, reply.AppendBody(nil))
	}
	if !record.Response.Recorded || record.Status == http.StatusNotModified && want == nil {
		want = got
		c.report.StatusOnly++
	}
	if plainStatus(record.Status) == plainStatus(reply.Status) && reply.Source == interp.FromState {
		mapped := j.mapped
		j.learn(want, got, "", writes)
		j.learnText(record.Response.Header("Location"), headerOf(&reply, "Location"), "")
		c.report.MappedValues += j.mapped - mapped
	}
	step := Step{Record: record, Call: call, Before: before, After: c.world, Reply: reply, matcher: j,
		want: want, got: got}
	difference := j.firstDifference(record, &reply, want, got)
	if reply.Source == interp.FromState && c.parted == nil {
		c.report.Doubt.add(record.Ordinal, len(reply.Doubts) > 0, difference == nil)
	}
	if difference == nil {
		c.report.count(tool, Faithful)
		if reply.Source != interp.FromState || reply.AsObserved {
			c.report.AsObserved++
		}
		return step
	}
	miss := c.explain(record, &reply)
	miss.Tool, miss.Difference = tool, *difference
	if c.SideBySide && len(c.report.Misses) < limits.ComparedSideBySide {
		miss.RequestBody = display.Cut(string(record.Request.Bytes), 2000)
		miss.Lines = j.sideBySide(record.Status, reply.Status, want, got)
	}
	c.report.count(tool, miss.Verdict)
	c.report.Misses = append(c.report.Misses, miss)
	if c.parted == nil && writes && reply.Source == interp.Refused && record.Status < 400 &&
		!replica.SignsIn(record.Path) {
		c.parted = record
	}
	step.Miss = &miss
	return step
}

// bodyOf returns JSON as it is, other text as a string, and nil for no body.
func bodyOf(parsed *jsontree.Value, raw []byte) *jsontree.Value {
	if parsed != nil || len(raw) == 0 {
		return parsed
	}
	if parsed, err := jsontree.Parse(raw); err == nil {
		return parsed
	}
	return jsontree.NewString(string(raw))
}

// plainStatus reads a cached answer, and one of unknown status, as the success that it stands for.
func plainStatus(status int) int {
	if status == http.StatusNotModified || status <= 0 {
		return http.StatusOK
	}
	return status
}

func (j *matcher) firstDifference(record *capture.Record, reply *replica.Reply, want, got *jsontree.Value) *Difference {
	if reply.Source == interp.Refused || plainStatus(record.Status) != plainStatus(reply.Status) {
		return &Difference{"status", strconv.Itoa(record.Status), strconv.Itoa(reply.Status)}
	}
	if difference := j.differ(want, got, "", ""); difference != nil {
		return difference
	}
	return j.differingHeader(record, reply, want != nil)
}

func (c *run) explain(record *capture.Record, reply *replica.Reply) Miss {
	miss := Miss{
		Ordinal: record.Ordinal, Request: display.Cut(record.Method+" "+record.Path+record.Query, 300),
		Verdict: Declined, Source: string(reply.Source), Reason: reply.Reason, Message: reply.Message,
	}
	miss.Doubts = seq.Map(reply.Doubts, func(d interp.Doubt) string { return d.Decision.String() })
	switch {
	case reply.Source == interp.Refused || reply.Source == interp.FromRecording && !c.replica.Strict:
	case c.parted != nil:
		miss.Reason = "after-refused-write"
		miss.Message = fmt.Sprintf("The write of record %d was refused, so the two sides no longer hold the same data.",
			c.parted.Ordinal)
	default:
		miss.Verdict = Wrong
	}
	return miss
}

// Package compare measures an environment against another recording of its application, offline.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

var signInWords = words.NewSet("login logout signin signout auth authenticate oauth")

// run is one comparison under way.
type run struct {
	replica *replica.Replica
	world   *interp.World
	ledger  *ledger
	report  *Report
	parted  *capture.Record // the first write that the application made and the environment refused
}

// Run sends a recording's API calls to a replica in order, from the given world, and judges each answer.
// Without an origin it takes the one whose calls the replica knows best.
func Run(ctx context.Context, r *replica.Replica, start *interp.World, records []capture.Record, origin string) (*Report, error) {
	origin, err := chooseOrigin(r.Manifest, records, origin)
	if err != nil {
		return nil, err
	}
	c := &run{replica: r, world: start, ledger: newLedger(r, start, origin), report: &Report{Origin: origin, Tools: []ToolTally{}, Misses: []Miss{}}}
	last := &records[len(records)-1]
	c.ledger.forgetSince(records[0].Started, last.Started.Add(last.Elapsed))
	for i := range records {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if call, api := r.Manifest.Classify(&records[i]); api && records[i].Origin == origin {
			c.step(&records[i], call)
		} else {
			c.report.Skipped++
		}
	}
	c.report.MappedValues = c.ledger.mapped
	c.report.finish()
	return c.report, nil
}

func chooseOrigin(m *manifest.Manifest, records []capture.Record, wanted string) (string, error) {
	known := map[string]int{}
	for i := range records {
		call, api := m.Classify(&records[i])
		if known[records[i].Origin] += 0; api && call != nil {
			known[records[i].Origin]++
		}
	}
	origins := slices.SortedFunc(maps.Keys(known), func(a, b string) int { return cmp.Or(known[b]-known[a], cmp.Compare(a, b)) })
	if wanted == "" && known[m.Origin] > 0 {
		return m.Origin, nil
	}
	for _, origin := range origins {
		if known[origin] > 0 && (wanted == "" || manifest.NamesOrigin(wanted, origin)) {
			return origin, nil
		}
	}
	message := fmt.Sprintf("no call in the recording matches a tool of this environment, which copies %s", m.Origin)
	if wanted != "" {
		message = fmt.Sprintf("no call to %q matches a tool of this environment", wanted)
	}
	if len(origins) > 0 {
		message += "; the recording holds " + display.Cut(strings.Join(origins, ", "), 400)
	}
	return "", fault.New(fault.InvalidRequest, message, "Compare with a recording of the same application that holds its API calls.")
}

func (c *run) step(record *capture.Record, call *manifest.Call) {
	reply := replica.Refusal("unknown-route", "No tool answers this call. Build again with this recording as a further capture.")
	tool, writes := "", record.Method != http.MethodGet && record.Method != http.MethodHead
	if call != nil {
		tool, writes = call.Tool.Name, !c.replica.Reads(call.Tool)
		before := c.world
		reply, c.world = c.replica.Answer(before, c.ledger.translate(call))
		if c.world != before {
			c.ledger.noteChanges(c.replica.Model.Diff(before, c.world))
		}
	}
	j := &judge{c.ledger, record.Started}
	want, got := bodyOf(record.Response.JSON, record.Response.Bytes), bodyOf(reply.Body, nil)
	if got == nil || reply.Plain {
		got = bodyOf(nil, reply.AppendBody(nil))
	}
	if !record.Response.Recorded || record.Status == http.StatusNotModified && want == nil {
		want = got
		c.report.StatusOnly++
	}
	if plainStatus(record.Status) == plainStatus(reply.Status) && reply.Source == interp.FromState {
		j.learn(want, got, "", writes)
	}
	difference := j.firstDifference(record, &reply, want, got)
	if difference == nil {
		c.report.count(tool, Faithful)
		return
	}
	miss := c.explain(record, &reply)
	miss.Tool, miss.Difference = tool, *difference
	if len(c.report.Misses) < limits.ComparedSideBySide {
		miss.requestBody = display.Cut(string(record.Request.Bytes), 2000)
		miss.rows = j.sideBySide(record.Status, reply.Status, want, got)
	}
	c.report.count(tool, miss.Verdict)
	c.report.Misses = append(c.report.Misses, miss)
	if c.parted == nil && writes && reply.Source == interp.Refused && record.Status < 400 && !signInWords.In(record.Path) {
		c.parted = record
	}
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

func (j *judge) firstDifference(record *capture.Record, reply *replica.Reply, want, got *jsontree.Value) *Difference {
	if reply.Source == interp.Refused || plainStatus(record.Status) != plainStatus(reply.Status) {
		return &Difference{"status", strconv.Itoa(record.Status), strconv.Itoa(reply.Status)}
	}
	if difference := j.differ(want, got, "", ""); difference != nil {
		return difference
	}
	for _, header := range reply.Headers {
		if recorded := record.Response.Header(header.Name); isInteger(recorded) && recorded != header.Value {
			return &Difference{header.Name, recorded, display.Cut(header.Value, shownValue)}
		}
	}
	return nil
}

func (c *run) explain(record *capture.Record, reply *replica.Reply) Miss {
	miss := Miss{
		Ordinal: record.Ordinal, Request: display.Cut(record.Method+" "+record.Path+record.Query, 300),
		Verdict: Declined, Source: string(reply.Source), Reason: reply.Reason, Message: reply.Message,
	}
	switch {
	case reply.Source != interp.FromState:
	case c.parted != nil:
		miss.Reason = "after-refused-write"
		miss.Message = fmt.Sprintf("The write of record %d was refused, so the two sides no longer hold the same data.", c.parted.Ordinal)
	default:
		miss.Verdict = Wrong
	}
	return miss
}

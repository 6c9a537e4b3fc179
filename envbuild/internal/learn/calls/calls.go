// Package calls is the learner's first stage. It turns records into calls, groups them into endpoints and counts time.
//
// Time is counted in epochs: each successful write starts a new one, and so does each further recording.
package calls

import (
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Recording is the calls that say something about an application's data, in order.
type Recording struct {
	Manifest  *manifest.Manifest
	Calls     []*Call
	Endpoints []*Endpoint
	Epochs    int
}

// Call is one recorded request and its response.
type Call struct {
	Index    int // its position in Recording.Calls
	Epoch    int // the epoch that its response shows
	Record   *capture.Record
	Request  *manifest.Call
	Endpoint *Endpoint
	Args     *data.Value
	Leaves   []data.Leaf     // of Args
	Texts    map[string]bool // of the scalars in Args
	Body     *data.Value
	Headers  []data.Leaf // those of the response that say something about its data, by their canonical names
	Plain    bool        // Body is text, not JSON
	Writes   bool        // its tool is no read
	Failed   bool

	skew time.Duration
}

// Read takes the records that the manifest cites.
func Read(run *search.Run, m *manifest.Manifest, records []capture.Record) *Recording {
	toolOf := map[int]*manifest.Tool{}
	for _, tool := range m.Tools {
		for _, ordinal := range tool.Ordinals {
			toolOf[ordinal] = tool
		}
	}
	r, passing := &Recording{Manifest: m}, judge.Passing(records)
	for i := range records {
		if record := &records[i]; toolOf[record.Ordinal] != nil && !passing[record.Ordinal] && usable(record) {
			r.Calls = append(r.Calls, newCall(toolOf[record.Ordinal], record, run.Told.Ignored))
		}
	}
	isLog := requestLogs(r.Calls)
	r.Calls = seq.Drop(r.Calls, func(c *Call) bool { return isLog(c.Request.Tool) })
	acceptNullResults(r.Calls)
	r.Calls = withoutRacingReads(seq.SortedBy(r.Calls, func(c *Call) int { return c.Record.Recording }))
	byTool, epoch := map[*manifest.Tool][]*Call{}, 0
	for i, c := range r.Calls {
		epoch += seq.OneIf(i > 0 && c.Record.Recording != r.Calls[i-1].Record.Recording) + seq.OneIf(c.Changes())
		c.Index, c.Epoch = i, epoch
		byTool[c.Request.Tool] = append(byTool[c.Request.Tool], c)
	}
	r.Epochs, r.Endpoints = epoch+1, endpoints(run, m.Tools, byTool)
	for _, ep := range r.Endpoints {
		ep.isLog = isLog(ep.Tool)
	}
	for i := range records {
		if tool := toolOf[records[i].Ordinal]; tool != nil && records[i].Status == http.StatusOK &&
			!records[i].Response.Recorded {
			for _, ep := range seq.Keep(r.Endpoints, func(ep *Endpoint) bool { return ep.Tool == tool }) {
				ep.Lost = true
			}
		}
	}
	// A call that failed under a table which no other call names belongs to no endpoint.
	r.Calls = seq.Keep(r.Calls, func(c *Call) bool { return c.Endpoint != nil })
	for i, c := range r.Calls {
		c.Index = i
	}
	return r
}

// usable reports whether a record is whole enough to learn from.
func usable(r *capture.Record) bool {
	if r.Status == http.StatusNotModified {
		return r.Response.JSON != nil
	}
	sentWhole := r.Request.JSON != nil || r.Request.Recorded && len(r.Request.Bytes) == 0 || r.Method == http.MethodGet
	return r.Status >= http.StatusOK && sentWhole && r.Response.Recorded && utf8.Valid(r.Response.Bytes) &&
		!OnlyReplayed(r.Method)
}

// OnlyReplayed reports whether a method asks about a route and not for its data.
func OnlyReplayed(method string) bool {
	return method == http.MethodHead || method == http.MethodOptions || method == http.MethodTrace
}

func newCall(tool *manifest.Tool, r *capture.Record, ignored map[string][]string) *Call {
	c := &Call{
		Record:  r,
		Request: tool.CallOf(r),
		Body:    r.Response.JSON,
		Headers: dataHeaders(r),
		Writes:  !tool.ReadOnly(),
		skew:    clockSkew(r),
	}
	c.setArguments(interp.Without(interp.Arguments(c.Request), ignored[tool.Name]))
	if c.Body == nil && len(r.Response.Bytes) > 0 {
		if parsed, err := jsontree.Parse(r.Response.Bytes); err == nil &&
			strings.Contains(r.Response.ContentType, "json") {
			c.Body = parsed
		} else {
			c.Body, c.Plain = jsontree.NewString(string(r.Response.Bytes)), true
		}
	}
	if c.Request.ID != nil && c.Body.Get("id") != nil {
		// The interpreter echoes the caller's id, so there is nothing to learn about it.
		c.Body, c.Request.ID = c.Body.With("id", jsontree.NewNull()), nil
	}
	c.Failed = r.Status >= http.StatusBadRequest || saysFailed(c.Body, tool.Operation != nil)
	return c
}

func (c *Call) setArguments(args *data.Value) {
	c.Args, c.Leaves, c.Texts = args, data.Leaves(args), data.Texts(args)
}

// WithItem returns the call as one item of its bulk argument sees it.
func (c Call) WithItem(item *data.Value) Call {
	c.Args = c.Args.With("item", item)
	c.Leaves = data.Leaves(c.Args)
	return c
}

// saysFailed recognises a refusal that came with a successful status.
func saysFailed(body *data.Value, rpc bool) bool {
	isFalse := func(v *data.Value) bool { return v.Kind() == jsontree.Bool && !v.IsTrue() }
	if isFalse(body.Get("ok")) || isFalse(body.Get("success")) {
		return true
	}
	result := body.Get("result")
	if roots := body.Get("data"); roots.Len() == 1 && roots.Kind() == jsontree.Object {
		result = roots.Items()[0]
	}
	return rpc && (!data.Empty(body.Get("errors")) || !data.Empty(body.Get("error")) ||
		result.Kind() == jsontree.Null || isFalse(result))
}

// acceptNullResults takes a null result for success where a JSON-RPC write never gives another.
func acceptNullResults(all []*Call) {
	for _, same := range seq.GroupBy(all, func(c *Call) *manifest.Tool { return c.Request.Tool }) {
		answered := seq.Keep(same, func(c *Call) bool {
			return c.Writes && c.Body.Get("result") != nil && data.Empty(c.Body.Get("error"))
		})
		if seq.Every(answered, func(c *Call) bool { return c.Body.Get("result").IsNil() }) {
			for _, c := range answered {
				c.Failed = c.Record.Status >= http.StatusBadRequest
			}
		}
	}
}

// withoutRacingReads drops the reads that ran during a write, since they may show either side of it.
func withoutRacingReads(calls []*Call) []*Call {
	const neighbours, rounding = 16, 3 * time.Millisecond
	var kept []*Call
	for i, c := range calls {
		races := func(w *Call) bool {
			a, b := c.Record, w.Record
			start := b.Started.Sub(a.Started)
			overlap := min(a.Elapsed, start+b.Elapsed) - max(start, 0)
			return !a.Started.IsZero() && overlap > rounding && overlap > min(a.Elapsed, b.Elapsed)/2 && w.Changes()
		}
		if c.Writes || !seq.Some(calls[max(i-neighbours, 0):min(i+neighbours, len(calls))], races) {
			kept = append(kept, c)
		}
	}
	return kept
}

// Changes reports whether the call is a write that succeeded.
func (c *Call) Changes() bool { return !c.Failed && c.Writes }

// Before returns the epoch in which the call was received.
func (c *Call) Before() int { return c.Epoch - seq.OneIf(c.Changes()) }

// Ordinal returns the number of the call's record.
func (c *Call) Ordinal() int { return c.Record.Ordinal }

// SignsIn reports whether a write trades a password for access. The account that it names was there before, and the
// model cannot tell a right password from a wrong one.
func (c *Call) SignsIn() bool {
	return lexicon.SignIn.In(data.LastToken(strings.TrimRight(c.Record.Path, "/"))) &&
		seq.Some(c.Leaves, func(a data.Leaf) bool { return lexicon.Password.In(data.LastName(a.Pointer)) })
}

func dataHeaders(r *capture.Record) []data.Leaf {
	headers := seq.Drop(replica.DataHeaders(&r.Response),
		func(h interp.Header) bool { return strings.EqualFold(h.Name, "Allow") })
	same := seq.GroupBy(headers, func(h interp.Header) string { return http.CanonicalHeaderKey(h.Name) })
	return seq.Map(same, func(lines []interp.Header) data.Leaf {
		joined := strings.Join(seq.Map(lines, func(h interp.Header) string { return h.Value }), ", ")
		return data.Leaf{Pointer: http.CanonicalHeaderKey(lines[0].Name), Value: jsontree.NewString(joined)}
	})
}

// anyCall is a Call, or a later stage's type that embeds one.
type anyCall interface{ base() *Call }

func (c *Call) base() *Call { return c }

// Pointers returns every argument that some of the calls carry.
func Pointers[C anyCall](calls []C) []string {
	var pointers []string
	seen := map[string]bool{}
	for _, c := range calls {
		for _, a := range c.base().Leaves {
			if !seen[a.Pointer] {
				pointers, seen[a.Pointer] = append(pointers, a.Pointer), true
			}
		}
	}
	return pointers
}

// Sent returns what the calls that carry an argument gave for it.
func Sent[C anyCall](calls []C, pointer string) []*data.Value {
	var values []*data.Value
	for _, c := range calls {
		if v := c.base().Args.At(pointer); v != nil {
			values = append(values, v)
		}
	}
	return values
}

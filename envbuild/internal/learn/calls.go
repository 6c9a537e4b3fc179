package learn

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// call is one recorded request and its response.
type call struct {
	t          int // its position in the recording
	epoch      int // the epoch that its response shows
	lastsUntil int // the last epoch before a recording starts over, undoing what it wrote
	record     *capture.Record
	request    *manifest.Call
	endpoint   *endpoint
	args       *value
	leaves     []leaf
	body       *value
	plain      bool // body is text, not JSON
	failed     bool

	item    *entity
	listed  map[*list][]*entity
	bound   map[*binder][]*entity
	born    []*entity
	killed  []*entity
	changed map[*entity][]*column
}

// leaf is an argument that is not an object with members.
type leaf struct {
	pointer string
	value   *value
}

func (a leaf) equals(b leaf) bool { return a.pointer == b.pointer && jsontree.Equal(a.value, b.value) }

func leavesOf(pointer string, v *value) []leaf {
	if v.Kind() != jsontree.Object || v.Len() == 0 && strings.Count(pointer, "/") > 1 {
		return []leaf{{pointer, v}}
	}
	var leaves []leaf
	for name, member := range v.Members() {
		leaves = append(leaves, leavesOf(pointer+"/"+jsontree.Token(name), member)...)
	}
	return leaves
}

// pointersOf returns every argument that some of the calls carry.
func pointersOf(calls []*call) []string {
	var pointers []string
	for _, c := range calls {
		pointers = append(pointers, each(c.leaves, func(a leaf) string { return a.pointer })...)
	}
	return unique(pointers)
}

// valuesAt returns what the calls that carry an argument gave for it.
func valuesAt(calls []*call, pointer string) []*value {
	return keep(each(calls, func(c *call) *value { return c.args.At(pointer) }), func(v *value) bool { return v != nil })
}

func inPath(pointer string) bool { return strings.HasPrefix(pointer, "/path/") }

func (l *learner) readCalls(records []capture.Record) {
	toolOf := map[int]*manifest.Tool{}
	for _, tool := range l.manifest.Tools {
		for _, ordinal := range tool.Ordinals {
			toolOf[ordinal] = tool
		}
	}
	for i := range records {
		if tool := toolOf[records[i].Ordinal]; tool != nil && usable(&records[i]) {
			l.calls = append(l.calls, newCall(tool, &records[i]))
		}
	}
	slices.SortStableFunc(l.calls, func(a, b *call) int { return a.record.Recording - b.record.Recording })
	l.calls = withoutRacingReads(l.calls)
	l.writes = []*call{nil}
	byTool := map[*manifest.Tool][]*call{}
	for t, c := range l.calls {
		if t > 0 && c.record.Recording != l.calls[t-1].record.Recording {
			l.writes = append(l.writes, nil)
		}
		if c.changes() {
			l.writes = append(l.writes, c)
		}
		c.t, c.epoch = t, len(l.writes)-1
		byTool[c.request.Tool] = append(byTool[c.request.Tool], c)
	}
	for _, tool := range l.manifest.Tools {
		l.endpoints = append(l.endpoints, endpointsOf(tool, byTool[tool], nil, nil)...)
	}
}

// usable reports whether a record says something about the application's data.
func usable(r *capture.Record) bool {
	switch r.Status {
	case 0, http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	case http.StatusNotModified:
		return r.Response.JSON != nil
	}
	sentWhole := r.Request.JSON != nil || r.Request.Recorded && len(r.Request.Bytes) == 0 || r.Method == http.MethodGet
	return r.Status >= http.StatusOK && sentWhole && r.Response.Recorded && utf8.Valid(r.Response.Bytes) &&
		r.Method != http.MethodHead && r.Method != http.MethodOptions && r.Method != http.MethodTrace
}

func newCall(tool *manifest.Tool, r *capture.Record) *call {
	c := &call{record: r, request: tool.CallOf(r), body: r.Response.JSON, bound: map[*binder][]*entity{}, listed: map[*list][]*entity{}}
	c.args = interp.Arguments(c.request)
	c.leaves = leavesOf("", c.args)
	if c.body == nil && len(r.Response.Bytes) > 0 {
		if parsed, err := jsontree.Parse(r.Response.Bytes); err == nil && strings.Contains(r.Response.ContentType, "json") {
			c.body = parsed
		} else {
			c.body, c.plain = jsontree.NewString(string(r.Response.Bytes)), true
		}
	}
	if c.request.ID != nil && c.body.Get("id") != nil {
		// The interpreter echoes the caller's id, so there is nothing to learn about it.
		c.body, c.request.ID = c.body.With("id", jsontree.NewNull()), nil
	}
	c.failed = r.Status >= http.StatusBadRequest || saysFailed(c.body, tool.Operation != nil)
	return c
}

// saysFailed recognises a refusal that came with a successful status.
func saysFailed(body *value, rpc bool) bool {
	isFalse := func(v *value) bool { return v.Kind() == jsontree.Bool && !v.IsTrue() }
	if isFalse(body.Get("ok")) || isFalse(body.Get("success")) {
		return true
	}
	if !rpc {
		return false
	}
	result := body.Get("result")
	if data := body.Get("data"); data.Len() == 1 && data.Kind() == jsontree.Object {
		result = data.Items()[0]
	}
	return !interp.IsEmpty(body.Get("errors")) || !interp.IsEmpty(body.Get("error")) || result.Kind() == jsontree.Null || isFalse(result)
}

func (c *call) changes() bool { return !c.failed && !c.request.Tool.ReadOnly() }

// before returns the epoch in which the call was received.
func (c *call) before() int {
	if c.changes() {
		return c.epoch - 1
	}
	return c.epoch
}

// withoutRacingReads drops the reads that ran during a write, since they may show either side of it.
func withoutRacingReads(calls []*call) []*call {
	const neighbours, rounding = 16, 3 * time.Millisecond
	var kept []*call
	for i, c := range calls {
		races := func(w *call) bool {
			a, b := c.record, w.record
			start := b.Started.Sub(a.Started)
			overlap := min(a.Elapsed, start+b.Elapsed) - max(start, 0)
			return w.changes() && !a.Started.IsZero() && overlap > rounding && overlap > min(a.Elapsed, b.Elapsed)/2
		}
		if !c.request.Tool.ReadOnly() || !some(calls[max(i-neighbours, 0):min(i+neighbours, len(calls))], races) {
			kept = append(kept, c)
		}
	}
	return kept
}

// during reports whether a value is a time at which the call was being handled, as far as its precision can tell.
func (c *call) during(v *value) bool {
	t, format, ok := interp.ReadTime(v)
	if !ok || c.record.Started.IsZero() {
		return false
	}
	start, slack := c.record.Started, 50*time.Millisecond
	if date, err := http.ParseTime(c.record.Response.Header("Date")); err == nil && date.Sub(start).Abs() > 3*time.Second+c.record.Elapsed {
		start, slack = date.Add(-c.record.Elapsed), 2*time.Second // the server's clock differs from the recorder's
	}
	earliest := start.Add(-slack)
	if format.Layout == time.DateOnly {
		earliest = earliest.Truncate(24 * time.Hour)
	} else if t.Nanosecond() == 0 {
		earliest, slack = earliest.Truncate(time.Second), slack+time.Second/2
	}
	return !t.Before(earliest) && !t.After(start.Add(c.record.Elapsed+slack))
}

// scalars returns the texts of all the scalars within a value.
func scalars(v *value) map[string]bool {
	texts := map[string]bool{}
	var visit func(*value)
	visit = func(v *value) {
		if v.IsScalar() {
			texts[v.Text()] = true
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	visit(v)
	return texts
}

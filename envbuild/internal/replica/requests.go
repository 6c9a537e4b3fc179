package replica

import (
	"bytes"
	"maps"
	"math"
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// recordingFacts says which records answer equal requests, and which of them show the starting data.
type recordingFacts struct {
	idle       map[string]bool     // the query names that mean nothing
	ignored    map[string][]string // by tool, the arguments that an edit says the same of
	byRequest  map[string][]*Exchange
	firstWrite int // the position of the first write that succeeded
}

func (r *Replica) studyRecording() *recordingFacts {
	all := slices.SortedFunc(maps.Values(r.byOrdinal), func(a, b *Exchange) int { return a.position - b.position })
	f := &recordingFacts{idle: map[string]bool{}, byRequest: map[string][]*Exchange{}, firstWrite: math.MaxInt}
	if r.Model != nil && r.Model.Edits != nil {
		f.ignored = r.Model.Edits.Ignored
	}
	if write := seq.First(all, func(x *Exchange) bool {
		return !r.Reads(x.Call.Tool) && x.Status < http.StatusBadRequest && !SignsIn(x.Path)
	}); write != nil {
		f.firstWrite = write.position
	}
	reads, sending := seq.Keep(all, func(x *Exchange) bool { return r.Reads(x.Call.Tool) }), map[string][]*Exchange{}
	for _, x := range reads {
		for _, q := range x.Call.Query {
			sending[q.Name] = append(sending[q.Name], x)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sending)) {
		f.idle[name] = meansNothing(name, sending[name], all)
	}
	for _, x := range reads {
		f.byRequest[f.request(x.Call)] = append(f.byRequest[f.request(x.Call)], x)
	}
	return f
}

var signInWords = words.NewSet("login logout signin signout auth authenticate oauth")

// SignsIn reports whether a path is that of a write which changes a session and no data.
func SignsIn(path string) bool { return signInWords.In(path) }

// shortestNonce is the length below which a value that never recurs may well be a choice, such as a page size.
const shortestNonce = 6

// meansNothing reports whether a query name only defeats caches: its value is new each time and comes from no response,
// and two calls that differ in nothing else got the same answer.
func meansNothing(name string, sending, all []*Exchange) bool {
	valueOf := func(x *Exchange) string { return interp.Arguments(x.Call).Get("query", name).Text() }
	values := seq.Map(sending, valueOf)
	if len(seq.Unique(values)) < len(values) ||
		seq.Some(values, func(v string) bool { return len(v) < shortestNonce }) {
		return false
	}
	without := &recordingFacts{idle: map[string]bool{name: true}}
	return seq.Some(seq.GroupBy(sending, func(x *Exchange) string { return without.request(x.Call) }),
		func(same []*Exchange) bool {
			return len(same) > 1 && same[0].Status == http.StatusOK && !interp.IsEmpty(same[0].Response.JSON) &&
				answerAlike(same[:2])
		}) && !seq.Some(all, func(x *Exchange) bool { return bytes.Contains(x.Response.Bytes, []byte(values[0])) })
}

func answerAlike(records []*Exchange) bool {
	first := records[0]
	return seq.Every(records, func(x *Exchange) bool {
		return x.Status == first.Status && (bytes.Equal(x.Response.Bytes, first.Response.Bytes) || x.Call.ID != nil &&
			jsontree.Equal(x.Response.JSON.With("id", nil), first.Response.JSON.With("id", nil)))
	})
}

// request spells a call so that equal ones have the same text.
func (f *recordingFacts) request(call *manifest.Call) string {
	plain := *call
	plain.Query = slices.Clone(call.Query)
	plain.Query = slices.DeleteFunc(plain.Query, func(q manifest.QueryValue) bool { return f.idle[q.Name] })
	return call.Tool.Name + "\n" + call.Document + "\n" +
		string(interp.Without(interp.Arguments(&plain), f.ignored[call.Tool.Name]).Canonical())
}

// showStart reports whether the records of one request tell its answer on the starting data.
func (f *recordingFacts) showStart(equal []*Exchange) bool {
	early := seq.Keep(equal, func(x *Exchange) bool { return x.position < f.firstWrite })
	return early != nil && answerAlike(early)
}

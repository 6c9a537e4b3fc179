package replica

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// closeness says how well a record fits a call.
type closeness struct {
	path, values int  // supplied values that match: in the path, and elsewhere
	exact        bool // all that were supplied match
	identical    bool // and the record has no others
}

// fromRecords answers a read that the state cannot, for the reason that why gives.
func (r *Replica) fromRecords(w *interp.World, call *manifest.Call, why interp.Answer, closest bool) Reply {
	if closest {
		// A JSON-RPC answer carries the caller's id, so another call's answer would pass for this one's.
		if reply := r.replay(call, r.Exchanges(call.Tool), why); reply.Exact || call.ID == nil {
			return reply
		}
	}
	if r.Model == nil {
		why.Message = "this environment holds no state"
	}
	facts := r.recording()
	equal := facts.byRequest[facts.request(call)]
	switch {
	case len(equal) == 0:
		why.Message += "; and no recorded call has these arguments"
	case w != nil && w.Loaded() && why.Reason == "incomplete-entities":
	case !r.Strict:
		return r.replay(call, equal, why)
	case (w == nil || w.Untouched()) && facts.showStart(equal):
		return r.replay(call, equal[:1], why)
	default:
		why.Message += "; and its recorded answer may not be that of this data"
	}
	return Refusal(why.Reason, why.Message)
}

// replay answers with the closest of some records.
func (r *Replica) replay(call *manifest.Call, records []*Exchange, why interp.Answer) Reply {
	var best *Exchange
	var bestRank [5]int
	var exact bool
	for _, candidate := range records {
		c := r.compare(call, candidate)
		// Plain replay promises manifest order on a tie. Beside a model, the very same request is the better stand-in.
		rank := [5]int{
			c.path,
			c.values,
			asWritten(call, candidate),
			seq.OneIf(candidate.Status != http.StatusNotModified),
			seq.OneIf(c.identical && r.Model != nil),
		}
		if best == nil || slices.Compare(rank[:], bestRank[:]) > 0 {
			best, bestRank, exact = candidate, rank, c.exact
		}
	}
	response := &best.Response
	reply := Reply{Record: best, Exact: exact, Answer: interp.Answer{
		Source: interp.FromRecording, Reason: why.Reason, Message: why.Message, Ordinal: best.Ordinal,
		Status: best.Status, ContentType: response.ContentType, Headers: best.dataHeaders, Body: response.JSON,
	}}
	// A JSON-RPC client drops an answer that carries another request's id.
	if id := reply.Body.Get("id"); call.ID != nil && id != nil && !jsontree.Equal(id, call.ID) {
		reply.Body = reply.Body.With("id", call.ID)
	}
	return reply
}

// compare matches what a call supplies against a record of the same tool. The body of a plain write is ignored.
func (r *Replica) compare(call *manifest.Call, record *Exchange) closeness {
	var c closeness
	for i, value := range call.Path {
		c.path += seq.OneIf(spells(value, record.Call.Path[i]))
	}
	supplied, recorded := len(call.Query), len(record.Call.Query)
	for _, value := range call.Query {
		c.values += seq.OneIf(slices.Contains(record.Call.Query, value))
	}
	if call.Body != nil && (call.Document != "" || call.ID != nil || r.Reads(call.Tool)) {
		if call.Body.Kind() == jsontree.Object {
			supplied, recorded = supplied+call.Body.Len(), recorded+record.Call.Body.Len()
			for name, value := range call.Body.Members() {
				c.values += seq.OneIf(jsontree.Equal(value, record.Call.Body.Get(name)))
			}
		} else {
			supplied, recorded = supplied+1, recorded+1
			c.values += seq.OneIf(jsontree.Equal(call.Body, record.Call.Body))
		}
	}
	if call.Document != "" {
		supplied, recorded = supplied+1, recorded+1
		c.values += seq.OneIf(call.Document == record.Call.Document)
	}
	c.exact = c.path == len(call.Path) && c.values == supplied
	c.identical = c.exact && supplied == recorded
	return c
}

// asWritten counts the path values that match a record's without decoding.
func asWritten(call *manifest.Call, record *Exchange) (n int) {
	for i, value := range call.Path {
		n += seq.OneIf(spells(value, record.Call.Path[i]) && strings.Contains(record.Path+"/", "/"+value+"/"))
	}
	return n
}

// spells reports whether a path value is a decoded one, or its percent-encoding.
func spells(value, decoded string) bool {
	if value == decoded || !strings.Contains(value, "%") {
		return value == decoded
	}
	plain, err := url.PathUnescape(value)
	return err == nil && plain == decoded
}

var (
	dataHeaderNames = []string{"link", "location", "allow", "content-range"}
	dataHeaderWords = strings.Fields(
		"total count page pages perpage pagecount totalcount totalpages pagination cursor offset next prev " +
			"hasmore more")
)

func carriesData(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(dataHeaderNames, name) ||
		slices.ContainsFunc(strings.Split(name, "-"), func(word string) bool {
			return slices.Contains(dataHeaderWords, word)
		})
}

// DataHeaders picks the headers that are part of the answer, such as totals and links, from those about the transfer.
func DataHeaders(response *capture.Message) []interp.Header {
	var headers []interp.Header
	for _, header := range response.Headers {
		if carriesData(header.Name) {
			headers = append(headers, interp.Header(header))
		}
	}
	return headers
}

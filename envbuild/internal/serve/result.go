package serve

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// Result is what a tool call returns.
type Result struct {
	JSON    []byte // the whole answer, or {"error": …}; the caller must not change it
	IsError bool   // the call was not answered. An application's own 404 is an answer
	Status  int    // the HTTP status of an answer; 0 when unknown
}

// toolAnswer is a Result with its MCP spelling.
type toolAnswer struct {
	Result
	wire []byte // from inside _meta onwards, since revisions differ in what comes before
}

const provenance = `{"untrusted_content":true,"source":"analysis_target"}`

// newToolAnswer copies the JSON of an answer, and keeps that of an error.
func newToolAnswer(result Result) *toolAnswer {
	wire := make([]byte, 0, len(result.JSON)*9/4+256)
	wire = append(wire, `"provenance":`+provenance+`},"content":[{"type":"text","text":`...)
	wire = jsontree.AppendString(wire, string(result.JSON))
	if result.IsError {
		return &toolAnswer{result, append(wire, `}],"isError":true}`...)}
	}
	wire = append(wire, `}],"structuredContent":`...)
	start := len(wire)
	wire = append(append(wire, result.JSON...), '}')
	result.JSON = wire[start : len(wire)-1 : len(wire)-1]
	return &toolAnswer{result, wire}
}

func toolError(failure *fault.Error) *toolAnswer {
	return newToolAnswer(Result{JSON: errorJSON(failure), IsError: true})
}

// callTool runs one MCP tool call in an episode.
func (e *Environment) callTool(ctx context.Context, ep *episode, s *signature,
	arguments *jsontree.Value) (answer *toolAnswer) {
	if failure := e.contain(func() {
		call, invalid := s.decode(arguments)
		if invalid != nil {
			answer = toolError(invalid)
			return
		}
		reply := e.perform(ctx, ep, call, viaTool)
		if reply.Source == interp.Refused {
			answer = toolError(e.refusalError(&reply))
			return
		}
		body := e.resultOf(s, call, &reply, e.dress(&reply))
		in := newSpace()
		defer in.free()
		answer = newToolAnswer(Result{JSON: in.spell(body.Append), Status: reply.Status})
	}); failure != nil {
		return toolError(failure)
	}
	return answer
}

// The refusals that are about size, not about what the model knows.
const resultTooLarge, stateTooLarge = "result-too-large", "state-too-large"

func (e *Environment) refusalError(reply *replica.Reply) *fault.Error {
	code, action := fault.UnsupportedTarget,
		"Change the call as the message says, or reach the goal with other calls. Nothing changed."
	switch reply.Reason {
	case interp.Cancelled:
		code, action = fault.Cancelled, "Call again, and wait for the answer. Nothing changed."
	case resultTooLarge, callTooLarge:
		code, action = fault.ResourceConstraint, "Ask for less in one call. Nothing changed."
	case stateTooLarge:
		code, action = fault.ResourceConstraint, "Delete some data, or start again with data/reset. Nothing changed."
	}
	failure := fault.New(code, cmp.Or(reply.Message, "The environment cannot honour this call."), action).
		With("reason", reply.Reason)
	if len(reply.Doubts) > 0 {
		return failure.With("doubts", e.doubtsOf(reply))
	}
	return failure
}

// doubtsOf describes why an answer is a guess. It is absent for one that is not.
func (e *Environment) doubtsOf(reply *replica.Reply) *jsontree.Value {
	if len(reply.Doubts) == 0 {
		return nil
	}
	return jsontree.NewArray(seq.Map(reply.Doubts, func(d interp.Doubt) *jsontree.Value {
		return object(member("decision", text(d.Decision.String())),
			member("pointers", jsontree.NewArray(seq.Map(d.At, text)...)),
			member("reason", text(e.replica.Reason(d))))
	})...)
}

// dress gives a reply's body the application's own spelling, and reports whether that is another.
func (e *Environment) dress(reply *replica.Reply) bool {
	a := plainAnswer(reply)
	plain := a.JSON
	if e.wire.Dress(&a); a.JSON == plain {
		return false
	} else if reply.Body = a.JSON; a.JSON == nil {
		reply.Body = text(string(a.Bytes))
	}
	return true
}

// resultOf takes a replayed body from its record, unless the reply has its own.
func (e *Environment) resultOf(s *signature, call *manifest.Call, reply *replica.Reply, ownBody bool) *jsontree.Value {
	body, encoding, truncated := reply.Body, "utf-8", false
	if reply.Source == interp.FromRecording && (!ownBody || sizeOf(body) > e.options.MaxResultBytes) {
		body, encoding, truncated = replayedBody(reply, e.options.MaxResultBytes)
	}
	record := reply.Record
	path, pathCut := cutText(record.Path, limits.DisplaySample)
	query, queryCut := cutText(record.Query, limits.DisplaySample)
	contentType, typeCut := cutText(reply.ContentType, limits.DisplaySample)
	var status, typeTruncated, hint, state *jsontree.Value
	if reply.Status > 0 {
		status = number(reply.Status)
	}
	if typeCut {
		typeTruncated = jsontree.NewBool(true)
	}
	if truncated {
		hint = text(fmt.Sprintf("The body was cut at %d bytes. %s", e.options.MaxResultBytes, s.pagingHint()))
	}
	if reply.Source == interp.FromState {
		target, _ := call.Line()
		target, _ = cutText(target, limits.DisplaySample)
		state = object(member("source", text("state")), member("view", text(reply.View)),
			member("type", optional(reply.Type)), member("path", text(target)),
			member("doubts", e.doubtsOf(reply)))
	} else if e.replica.Model != nil {
		state = object(member("source", text("recording")), member("reason", text(reply.Reason)),
			member("message", optional(reply.Message)))
	}
	return object(
		member("status", orNull(status)), member("content_type", orNull(optional(contentType))),
		member("content_type_truncated", typeTruncated),
		member("headers", headersOf(reply.Headers)), member("body", orNull(body)), member("hint", hint),
		member("replay", object(
			member("record_ordinal", number(record.Ordinal)), member("evidence_id", text(e.options.EvidenceID)),
			member("exact_match", jsontree.NewBool(reply.Exact)),
			member("recorded_path", text(path)), member("recorded_query", orNull(optional(query))),
			member("recorded_line_truncated", jsontree.NewBool(pathCut || queryCut)),
			member("body_recorded", jsontree.NewBool(reply.Source == interp.FromState || record.Response.Recorded)),
			member("body_encoding", text(encoding)), member("truncated", jsontree.NewBool(truncated)),
		)),
		member("state", state),
	)
}

func headersOf(headers []interp.Header) (all *jsontree.Value) {
	for _, header := range headers {
		name, value := strings.ToLower(header.Name), header.Value
		if earlier := all.Get(name); earlier != nil {
			value = earlier.Text() + ", " + value
		}
		all = all.With(name, text(value))
	}
	return all
}

// replayedBody returns a recorded body as JSON, as text or in base64, cut to limit bytes of the recording.
func replayedBody(reply *replica.Reply, limit int) (body *jsontree.Value, encoding string, truncated bool) {
	response := &reply.Record.Response
	truncated = len(response.Bytes) > limit
	switch parsed := replayedJSON(reply.Record, reply.Body); {
	case !response.Recorded:
		return nil, "utf-8", false
	case parsed != nil && !truncated:
		return parsed, "utf-8", false
	case utf8.Valid(response.Bytes):
		prefix, _ := cutText(string(response.Bytes[:min(len(response.Bytes), limit+1)]), limit)
		return text(prefix), "utf-8", truncated
	case truncated:
		return text(base64.StdEncoding.EncodeToString(response.Bytes[:limit-limit%3])), "base64", true
	}
	return text(base64.StdEncoding.EncodeToString(response.Bytes)), "base64", false
}

// replayedJSON returns a record's parsed body, unless that is a form that only reads as an object.
func replayedJSON(record *replica.Exchange, body *jsontree.Value) *jsontree.Value {
	if !record.Response.Recorded || strings.Contains(record.Response.ContentType, "form-") {
		return nil
	}
	return body
}

var pagingName = regexp.MustCompile(
	`(?i)page|limit|offset|cursor|size|max|skip|^\$?(top|take|first|last|after|before|count|start)$`)

// pagingHint tells an agent which of a tool's arguments make its answer smaller.
func (s *signature) pagingHint() string {
	var paging, others []string
	sort := func(captured, advertised string) {
		if pagingName.MatchString(captured) {
			paging = append(paging, advertised)
		} else {
			others = append(others, advertised)
		}
	}
	for _, a := range s.arguments {
		switch {
		case !s.reads || a.place == inPath:
		case a.place == inBody:
			for _, name := range a.schema.Get("properties").Names() {
				sort(name, a.name+"."+name)
			}
		default:
			sort(a.captured, a.name)
		}
	}
	switch {
	case paging != nil:
		return "Ask for one small page at a time with " + sample(paging, shortSample, plain) + "."
	case others != nil:
		return "This tool has no paging; narrow the answer with " + sample(others, shortSample, plain) + "."
	}
	return "This tool has no paging or filters; only a higher --max-result-bytes lets the whole answer through."
}

// Package replica answers calls as the recorded application would:
// from a model where there is one, else from the records.
package replica

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/fault"
)

// Replica is one offline copy of an application. It never changes, so any number of goroutines may call it.
type Replica struct {
	Manifest *manifest.Manifest
	Model    *interp.Program // nil for replay
	// Strict refuses what is doubted, and replays only an equal request on unchanged data.
	// Set it before the first call.
	Strict bool

	start     *interp.World
	tools     map[string]*toolFacts
	byOrdinal map[int]*Exchange
	recording func() *recordingFacts
}

// Exchange is a record with the call that its request was.
type Exchange struct {
	*capture.Record
	Call *manifest.Call

	dataHeaders []interp.Header
	position    int // among the records
}

type toolFacts struct {
	exchanges []*Exchange // in manifest order, never empty
	view      *model.ViewInfo
	write     *model.WriteInfo
}

// New keeps the records that the manifest cites. With a nil model, every call is replayed.
func New(m *manifest.Manifest, records []capture.Record, learned *interp.Program) (*Replica, error) {
	r := &Replica{Manifest: m, tools: map[string]*toolFacts{}, byOrdinal: map[int]*Exchange{}}
	position := make(map[int]int, len(records))
	for i := range records {
		position[records[i].Ordinal] = i
	}
	for _, tool := range m.Tools {
		facts := &toolFacts{}
		for _, ordinal := range tool.Ordinals {
			if i, held := position[ordinal]; held {
				record := records[i]
				if call := tool.CallOf(&record); call != nil {
					r.byOrdinal[ordinal] = &Exchange{&record, call, DataHeaders(&record.Response), i}
					facts.exchanges = append(facts.exchanges, r.byOrdinal[ordinal])
				}
			}
		}
		if len(facts.exchanges) == 0 || len(facts.exchanges) < len(tool.Ordinals) {
			return nil, fault.New(fault.InvalidRequest,
				fmt.Sprintf("the manifest's tool %q cites records that the capture does not hold", tool.Name),
				"Project the manifest again from this capture.")
		}
		r.tools[tool.Name] = facts
	}
	if learned != nil {
		r.adopt(learned)
	}
	r.recording = sync.OnceValue(r.studyRecording)
	return r, nil
}

func (r *Replica) adopt(learned *interp.Program) {
	r.Model, r.start = learned, learned.Start()
	for i, view := range learned.Summary.Views {
		if facts := r.tools[view.Tool]; facts != nil {
			facts.view = &learned.Summary.Views[i]
		}
	}
	for i, write := range learned.Summary.Writes {
		if facts := r.tools[write.Tool]; facts != nil {
			facts.write = &learned.Summary.Writes[i]
		}
	}
}

// Start returns the state that the recording began in; nil for replay.
func (r *Replica) Start() *interp.World { return r.start }

// Exchanges returns what a tool cites, in manifest order. There is at least one.
func (r *Replica) Exchanges(tool *manifest.Tool) []*Exchange { return r.tools[tool.Name].exchanges }

// View returns how the model answers a read tool, or nil.
func (r *Replica) View(tool *manifest.Tool) *model.ViewInfo { return r.tools[tool.Name].view }

// Write returns what the model makes of a write tool, or nil.
func (r *Replica) Write(tool *manifest.Tool) *model.WriteInfo { return r.tools[tool.Name].write }

// Reads reports whether a tool only reads. What the model found counts for more than the method and route.
func (r *Replica) Reads(tool *manifest.Tool) bool {
	facts := r.tools[tool.Name]
	return facts.write == nil && (facts.view != nil || tool.ReadOnly())
}

// Offers reports whether a tool belongs in the catalog: all do in replay, and with a model all but the withheld writes.
func (r *Replica) Offers(tool *manifest.Tool) bool {
	write := r.Write(tool)
	return r.Model == nil || r.Reads(tool) || write != nil && write.Served
}

// Answer runs one call as the application port does, and returns the next world, which is w itself unless the call
// changed something. A client believes any answer, so a record stands in only for an equal request.
func (r *Replica) Answer(w *interp.World, call *manifest.Call) (Reply, *interp.World) {
	return r.answer(w, call, false)
}

// AnswerTool is Answer for a caller who is told what was replayed, and so may be given the closest record.
func (r *Replica) AnswerTool(w *interp.World, call *manifest.Call) (Reply, *interp.World) {
	return r.answer(w, call, !r.Strict && (w == nil || !w.Loaded()))
}

func (r *Replica) answer(w *interp.World, call *manifest.Call, closest bool) (Reply, *interp.World) {
	answer, next := interp.Answer{Source: interp.FromRecording, Reason: "replay",
		Message: "This environment holds no state, so it replays the closest recorded call."}, w
	switch {
	case r.Model == nil && closest:
		return r.replay(call, r.Exchanges(call.Tool), answer), w
	case r.Model == nil && !r.Reads(call.Tool):
		// A client that ignores Rea-Source would take a replayed 201 for a write that happened.
		answer.Message = "This environment replays a recording and holds no state, so it cannot write."
	case r.Model == nil:
	case !r.Offers(call.Tool):
		return r.withheld(call.Tool), w
	default:
		answer, next = r.Model.Run(w, r.withoutRestated(w, call))
	}
	switch {
	case answer.Source == interp.FromState && r.Strict && len(answer.Doubts) > 0:
		answer.Reason, answer.Message = "doubted", "The answer would be a guess: "+r.Reason(answer.Doubts[0])+"."
	case answer.Source == interp.FromState:
		reply := Reply{Answer: answer, Record: r.byOrdinal[answer.Ordinal]}
		if reply.Record == nil {
			reply.Record = r.Exchanges(call.Tool)[0]
		}
		reply.Exact = reply.Record.Call.Tool == call.Tool && r.compare(call, reply.Record).exact
		return reply, next
	case answer.Source == interp.FromRecording && r.Reads(call.Tool):
		return r.fromRecords(w, call, answer, closest), w
	}
	refusal := Refusal(answer.Reason, answer.Message)
	refusal.Doubts = answer.Doubts
	return refusal, w
}

// Reason says why a doubt is one.
func (r *Replica) Reason(d interp.Doubt) string { return r.Model.Decision(d.Decision).Reason(d.Rival) }

func (r *Replica) withheld(tool *manifest.Tool) Reply {
	reason := "no-state-target"
	if write := r.Write(tool); write != nil && write.Reason != nil {
		reason = *write.Reason
	}
	return Refusal(reason,
		fmt.Sprintf("The write %s is withheld (%s): the recording does not confirm what it does. Nothing changed.",
			tool.Name, reason))
}

// Reply is the answer to one call. Unlike a [model.Answer], one that is FromRecording has its response filled in.
type Reply struct {
	interp.Answer
	Record *Exchange // the record that is replayed, or that a state answer is modelled on; nil when Refused
	Exact  bool      // every value that the call supplied equals the record's
}

// Refusal returns the reply to a call that cannot be honoured.
func Refusal(reason, message string) Reply {
	return Reply{Answer: interp.Answer{Source: interp.Refused, Reason: reason, Message: message,
		Status: http.StatusNotImplemented}}
}

// AppendBody appends the body as the application sends it, with the guard that stood before its JSON, if any.
func (r *Reply) AppendBody(dst []byte) []byte {
	switch {
	case r.Source == interp.FromRecording && r.Body == r.Record.Response.JSON:
		return append(dst, r.Record.Response.Bytes...)
	case r.Body == nil:
		return dst
	case r.Plain:
		return append(dst, r.Body.Text()...)
	}
	return r.Body.Append(append(dst, r.Record.Response.Prefix...))
}

// Exchange returns the cited record with an ordinal, or nil.
func (r *Replica) Exchange(ordinal int) *Exchange { return r.byOrdinal[ordinal] }

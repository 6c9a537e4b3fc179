package serve

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// session is one request under way, which may be any number of calls. Nothing that it does shows until it is committed.
type session struct {
	environment *Environment
	caller      context.Context
	space       *space // for Do
	way         via
	state       snapshot
	changed     bool
	locked      bool // the episode is its own
	wantsLock   bool
	performed   int
	calls       []loggedCall
	last        replica.Reply // to the latest call
	doubts      []interp.Doubt
}

var sessions = sync.Pool{New: func() any { return new(session) }}

// note is something that a codec remembers.
type note struct {
	key   string
	value any
	size  int
}

// transact runs a request in an episode, all or nothing.
// One that seems to read takes no lock, and starts again with one if it comes to a write.
func (e *Environment) transact(ctx context.Context, ep *episode, way via, seemsToRead bool,
	run func(*session) (keep bool)) {
	s := sessions.Get().(*session)
	defer func() {
		*s = session{}
		sessions.Put(s)
	}()
	changes := func(locked bool) bool {
		*s = session{environment: e, caller: ctx, way: way, state: *ep.now.Load(), locked: locked}
		return run(s) && s.changed || s.wantsLock
	}
	if seemsToRead && !changes(false) {
		return
	}
	ep.mu.Lock()
	defer ep.mu.Unlock()
	if changes(true) {
		for _, call := range s.calls {
			ep.history.log(call)
		}
		ep.now.Store(new(s.state))
	}
}

// entityOverhead covers what a state document spends on an entity beyond the values of the call that made it.
const entityOverhead = 1024

// perform runs one call.
func (s *session) perform(call *manifest.Call) replica.Reply {
	e := s.environment
	if s.wantsLock = s.wantsLock || !s.locked && !e.replica.Reads(call.Tool); s.wantsLock {
		return replica.Refusal("unlocked", "")
	}
	if why := callExcess(call); why != "" {
		return replica.Refusal(callTooLarge, why)
	}
	if s.performed++; s.performed > 1 && s.caller.Err() != nil {
		return replica.Refusal(interp.Cancelled, "The caller left before its batch was done.")
	}
	call.Caller = s.caller
	reply, next := e.answer(s.state.world, call, s.way)
	call.Caller = nil // the log must not keep the request alive
	if next == s.state.world {
		return reply
	}
	sent := callSize(call)
	size := s.state.size + sent + sizeOf(reply.Body) + entityOverhead
	if limit := e.options.MaxEpisodeBytes; size > limit {
		if size, _ = e.codec.Write(io.Discard, next); size > limit {
			return replica.Refusal(stateTooLarge,
				fmt.Sprintf("This write would take the state to %d bytes, past the limit of %d.", size, limit))
		}
	}
	s.calls, s.state.world, s.state.size, s.changed = append(s.calls, loggedCall{call, s.way, reply.Status, sent}),
		next, size, true
	return reply
}

// Do implements [wire.Session].
func (s *session) Do(r capture.Record) wire.Answer {
	call, reply := s.environment.resolve(&r)
	if call != nil && s.way == viaTool && matchesAny(s.environment.options.Exclude, call.Tool) {
		reply = replica.Refusal("unknown-route", "This call is of a tool that the environment leaves out.")
	} else if call != nil {
		reply = s.perform(call)
	}
	if reply.Source == interp.FromRecording &&
		(!reply.Record.Response.Recorded || reply.Status < http.StatusOK || reply.Status > 599 ||
			reply.Status == http.StatusNotModified && len(reply.Record.Response.Bytes) == 0) {
		reply = replica.Refusal("body-unusable", "The recording lacks the response to this call.")
	}
	if s.last, s.doubts = reply, append(s.doubts, reply.Doubts...); reply.Source == interp.Refused {
		return wire.Answer{Refused: reply.Reason, Why: reply.Message}
	}
	a := plainAnswer(&reply)
	if a.Bytes = s.space.spell(reply.AppendBody); s.locked {
		a.Bytes = bytes.Clone(a.Bytes) // a codec may remember it
	}
	if a.Status == http.StatusNotModified { // the browser had the body cached; this client has not
		a.Status = http.StatusOK
	}
	return a
}

// plainAnswer returns a reply as codecs take it, without its bytes.
func plainAnswer(reply *replica.Reply) wire.Answer {
	a := wire.Answer{Status: reply.Status, Replayed: reply.Source == interp.FromRecording, Message: capture.Message{
		ContentType: reply.ContentType, Recorded: true, Prefix: reply.Record.Response.Prefix,
		Headers: seq.Map(reply.Headers, func(h interp.Header) capture.Header { return capture.Header(h) }),
	}}
	if !reply.Plain {
		a.JSON = reply.Body
	}
	return a
}

// resolve returns the call that a plain request makes, or nil and the reason that it makes none.
func (e *Environment) resolve(r *capture.Record) (*manifest.Call, replica.Reply) {
	routes, value := e.replica.Manifest, r.Request.JSON
	if value == nil && len(r.Request.Bytes) > 0 && strings.HasPrefix(r.Request.ContentType, "application/graphql") {
		value = text(string(r.Request.Bytes))
	}
	call, found := routes.Resolve(r.Method, r.Path, r.Query, value)
	if !found && r.Method == http.MethodHead {
		call, found = routes.Resolve(http.MethodGet, r.Path, r.Query, value)
		found = found && e.replica.Reads(call.Tool)
	}
	opaque := func(exchange *replica.Exchange) bool {
		return len(exchange.Request.Bytes) > 0 && exchange.Request.JSON == nil
	}
	switch {
	case len(r.Request.Bytes) > 0 && value == nil &&
		(!found || !slices.ContainsFunc(e.replica.Exchanges(call.Tool), opaque)):
		return nil, replica.Refusal("body-unusable", whyUnusable(r.Request.Bytes))
	case !found:
		return nil, replica.Refusal("unknown-route",
			fmt.Sprintf("The recording holds no such route or operation: %s %s.", display.Cut(r.Method, 20),
				display.Cut(r.Path, 200)))
	}
	return call, replica.Reply{}
}

// Remember implements [wire.Session].
func (s *session) Remember(key string, value any, size int) {
	notes := append(seq.Drop(s.state.notes, func(n *note) bool { return n.key == key }),
		&note{key, value, len(key) + size})
	for total := seq.Sum(notes, func(n *note) int { return n.size }); len(notes) > limits.Remembered ||
		total > limits.RememberedBytes; notes = notes[1:] {
		total -= notes[0].size
	}
	s.state.notes, s.changed = notes, true
}

// Recall implements [wire.Session].
func (s *session) Recall(key string) any {
	return cmp.Or(seq.First(s.state.notes, func(n *note) bool { return n.key == key }), &note{}).value
}

// Data implements [wire.Session].
func (s *session) Data() any { return s.state.world }

// At implements [wire.Session].
func (s *session) At(data any) wire.Session {
	aside := &session{environment: s.environment, caller: s.caller, space: s.space, way: viaApplication,
		state: s.state, locked: true}
	aside.state.world = data.(*interp.World)
	return aside
}

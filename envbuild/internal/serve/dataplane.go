package serve

import (
	"context"
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

func (s *Server) serveDataPlane(w http.ResponseWriter, r *http.Request, ep *episode) {
	calls, batch := readRPC(w, r)
	if calls == nil {
		return
	}
	s.runInTurn(r.Context(), ep, calls)
	if response := renderReplies(calls, batch, limits.DataResponse); response != nil {
		writeJSON(w, http.StatusOK, response)
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
}

// runInTurn runs a request's calls once all earlier requests to the episode are done, with no other's in between.
// The turn ends before anything is sent, so a slow reader holds up nobody.
func (s *Server) runInTurn(ctx context.Context, ep *episode, calls []*rpcCall) {
	select {
	case ep.turn <- struct{}{}:
		defer func() { <-ep.turn }()
		ep.mu.Lock()
		defer ep.mu.Unlock()
	case <-ctx.Done():
	}
	for _, call := range calls {
		if call.failure != nil {
			continue
		}
		if ctx.Err() != nil {
			call.failure = errCancelled
		} else if failure := s.environment.contain(func() {
			call.result, call.failure = s.runData(ctx, ep, call)
		}); failure != nil {
			call.failure = &rpcError{code: serverError, message: failure.Message}
		}
		if operation, isData := strings.CutPrefix(call.method, "data/"); isData && call.failure != nil &&
			call.failure.code == serverError {
			call.failure = call.failure.with("code", text(operation+"_failed"))
		}
	}
}

func emptyResult() *jsontree.Value { return object() }

// runData runs one call with ep.mu held.
func (s *Server) runData(ctx context.Context, ep *episode, call *rpcCall) (result func() *jsontree.Value, _ *rpcError) {
	e, state, past := s.environment, ep.now.Load(), ep.history
	switch method := call.method; {
	case e.codec == nil ||
		method != "data/reset" && method != "data/add" && method != "data/get" && method != "data/diff":
		method, _ = cutText(method, limits.DisplaySample)
		return nil, &rpcError{code: methodNotFound, message: "method not found: " + method}
	case ep.scored && (method == "data/add" || method == "data/reset"):
		return nil, &rpcError{code: serverError, message: scoredMessage}
	case method == "data/get" && call.params.Len() == 1 && call.params.Get("resets").IsTrue():
		resets := number(ep.resets)
		return func() *jsontree.Value { return e.stateParts(state, resets) }, nil
	case method == "data/add":
		return emptyResult, s.add(ctx, ep, call.params)
	case call.params.Len() > 0:
		return nil, badParams(method + " takes no parameters")
	case method == "data/get":
		return func() *jsontree.Value { return e.stateParts(state, nil) }, nil
	case method == "data/diff":
		return func() *jsontree.Value { return e.diff(past, state) }, nil
	}
	ep.noteDiscard()
	ep.reset()
	return emptyResult, nil
}

// noteDiscard counts a reset or a load that throws changes away, and so could hide harm that an agent did.
// It needs ep.mu.
func (ep *episode) noteDiscard() {
	if now := ep.now.Load(); now.world != ep.start.world || now.loaded != ep.start.loaded {
		ep.resets++
	}
}

// stateParts is the result of data/get. That a state was loaded is said beside the document and not in it,
// so that the document loads back unchanged and cannot vouch for itself. The count of resets is given only on request,
// so that the same calls after a reset give the same bytes.
func (e *Environment) stateParts(state *snapshot, resets *jsontree.Value) *jsontree.Value {
	var metadata *jsontree.Value
	if state.loaded != "" || resets != nil {
		metadata = object(member("rea_loaded_sha256", optional(state.loaded)), member("rea_resets", resets))
	}
	return object(member("parts", array(object(member("kind", text("data")),
		member("data", e.codec.Render(state.world)), member("metadata", metadata)))))
}

// add replaces an episode's state. It lets go of ep.mu while it reads the document, so that tool calls go on.
func (s *Server) add(ctx context.Context, ep *episode, params *jsontree.Value) *rpcError {
	e, before := s.environment, ep.now.Load()
	var state *snapshot
	var digest string
	var sameAsBefore bool
	failure := func() *rpcError {
		ep.mu.Unlock()
		defer ep.mu.Lock()
		world, failure := s.readPart(ctx, params)
		if failure != nil {
			return failure
		}
		var err error
		if state, digest, err = e.adopt(world); err != nil {
			return badParams(err.Error())
		}
		beforeDigest, _ := e.fingerprint(before.world)
		sameAsBefore = digest == beforeDigest
		return nil
	}()
	if failure != nil {
		return failure
	} else if ctx.Err() != nil {
		return errCancelled
	} else if ep.scored {
		return &rpcError{code: serverError, message: scoredMessage}
	}
	// Loading what is already there gains a caller nothing, and leaves data/get as it was.
	if sameAsBefore && ep.now.Load() == before {
		state.loaded = before.loaded
	} else {
		ep.noteDiscard()
	}
	ep.load(state, digest)
	return nil
}

func (s *Server) readPart(ctx context.Context, params *jsontree.Value) (*interp.World, *rpcError) {
	parts := params.Get("parts")
	if params.Len() != 1 || parts.Kind() != jsontree.Array || parts.Len() != 1 {
		return nil, badParams("data/add takes parts, an array of exactly one data or file part")
	}
	var world *interp.World
	var problem *statedoc.Problem
	switch part := parts.Index(0); part.Get("kind").Text() {
	case "data":
		world, problem = s.environment.codec.Parse(part.Get("data"))
	case "file":
		content, failure := s.intake.read(ctx, part.Get("file"))
		if failure != nil {
			return nil, failure
		}
		world, problem = s.environment.codec.ParseText(content)
	default:
		return nil, badParams(`the part's kind must be "data" or "file"`)
	}
	if problem != nil {
		return nil, badParams(problem.Error()).with("path", text(problem.Pointer))
	}
	return world, nil
}

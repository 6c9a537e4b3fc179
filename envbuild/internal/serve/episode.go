package serve

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/limits"
)

// snapshot is a world with what the server knows about it. It never changes.
type snapshot struct {
	world  *interp.World
	size   int     // as data/get writes it; after writes, a generous estimate
	loaded string  // the digest of the loaded document that it descends from; "" for the recording's own state
	notes  []*note // the oldest first
}

// episode is one line of states: the shared one, or an isolated one. Reads take no lock.
type episode struct {
	id       string
	start    *snapshot
	now      atomic.Pointer[snapshot]
	task     *assignment   // nil unless it can be scored
	lastUsed atomic.Int64  // on the episodes' clock
	turn     chan struct{} // held by one data-plane request at a time, in arrival order

	mu      sync.Mutex // guards what follows, and is held to store now
	history history
	resets  int // how often the data plane has thrown changes away
	scored  bool
}

// history is how an episode came to its state. A copy stays valid while the episode goes on.
type history struct {
	base     *snapshot // the start, or the last load
	calls    []loggedCall
	size     int // of calls
	omitted  int
	lastLoad *load // since the last reset
}

type loggedCall struct {
	call         *manifest.Call
	via          via
	status, size int
}

type load struct {
	count      int // loads since the last reset, this one included
	afterCalls int // calls that changed the state between that reset and this load
	at         time.Time
	digest     string
}

// via is the way that a call came in.
type via string

const viaTool, viaApplication via = "mcp", "application-port"

func newEpisode(id string, start *snapshot) *episode {
	ep := &episode{id: id, start: start, turn: make(chan struct{}, 1)}
	ep.reset()
	return ep
}

// reset and load need ep.mu.
func (ep *episode) reset() {
	ep.history = history{base: ep.start}
	ep.now.Store(ep.start)
}

func (ep *episode) load(state *snapshot, digest string) {
	event := &load{count: 1, afterCalls: ep.history.omitted + len(ep.history.calls), at: time.Now(), digest: digest}
	if earlier := ep.history.lastLoad; earlier != nil {
		event.count, event.afterCalls = earlier.count+1, earlier.afterCalls+event.afterCalls
	}
	ep.history = history{base: state, lastLoad: event}
	ep.now.Store(state)
}

func (h *history) log(entry loggedCall) {
	h.calls, h.size = append(h.calls, entry), h.size+entry.size
	for len(h.calls) > limits.CallLog || h.size > limits.CallLogBytes && len(h.calls) > 1 {
		h.calls, h.size, h.omitted = h.calls[1:], h.size-h.calls[0].size, h.omitted+1
	}
}

// perform runs one call in an episode.
func (e *Environment) perform(ctx context.Context, ep *episode, call *manifest.Call, way via) (reply replica.Reply) {
	e.transact(ctx, ep, way, e.replica.Reads(call.Tool), func(s *session) bool {
		reply = s.perform(call)
		return true
	})
	return reply
}

func callSize(call *manifest.Call) int {
	size := sizeOf(call.Body) + len(call.Document)
	for _, value := range call.Path {
		size += len(value)
	}
	for _, value := range call.Query {
		size += len(value.Name) + len(value.Value) + 2
	}
	return size
}

// answer adds the two rules of tool calls to the replica's answer: a path value may be percent-encoded or not,
// and an answer from the state that is too large is refused, never cut.
func (e *Environment) answer(w *interp.World, call *manifest.Call, way via) (replica.Reply, *interp.World) {
	if way != viaTool {
		reply, next := e.replica.Answer(w, call)
		return e.unlessSealed(w, reply, next)
	}
	reply, next := e.replica.AnswerTool(w, call)
	if decoded := percentDecoded(call); decoded != nil {
		if other, otherNext := e.replica.Answer(w, decoded); other.Source == interp.FromState && other.Status < 400 &&
			other.View != "missing" {
			reply, next = other, otherNext
		}
	}
	if reply.Source == interp.FromState {
		if size, limit := sizeOf(reply.Body), e.options.MaxResultBytes; size > limit {
			return replica.Refusal(resultTooLarge,
				fmt.Sprintf("The answer takes %d bytes, and a result holds at most %d. %s", size, limit,
					e.signatures[call.Tool].pagingHint())), w
		}
	}
	return e.unlessSealed(w, reply, next)
}

// percentDecoded returns the call with its path values decoded, or nil if that changes none.
func percentDecoded(call *manifest.Call) *manifest.Call {
	if !slices.ContainsFunc(call.Path, func(value string) bool { return strings.Contains(value, "%") }) {
		return nil
	}
	decoded := *call
	decoded.Path = slices.Clone(call.Path)
	for i, value := range call.Path {
		if plain, err := url.PathUnescape(value); err == nil {
			decoded.Path[i] = plain
		}
	}
	if slices.Equal(decoded.Path, call.Path) {
		return nil
	}
	return &decoded
}

// fingerprint returns the SHA-256 and length of a world as data/get writes it.
func (e *Environment) fingerprint(w *interp.World) (digest string, size int) {
	hash := sha256.New()
	size, _ = e.codec.Write(hash, w) // a hash takes everything
	return hex.EncodeToString(hash.Sum(nil)), size
}

// adopt makes a snapshot of a world that a caller supplied.
func (e *Environment) adopt(w *interp.World) (_ *snapshot, digest string, _ error) {
	digest, size := e.fingerprint(w)
	if size > limits.Request {
		debug.FreeOSMemory() // reading it took more than it needs from now on
	}
	if limit := e.options.MaxEpisodeBytes; size > limit {
		return nil, "", fmt.Errorf("the state takes %d bytes as data/get writes it, past the limit of %d", size, limit)
	}
	state := &snapshot{world: w, size: size}
	if digest == e.originDigest {
		state.world = e.origin.world // with what is known of the recording's gaps
	} else {
		state.loaded = digest
	}
	return state, digest, nil
}

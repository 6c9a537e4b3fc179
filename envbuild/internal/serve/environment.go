// Package serve puts a replica on the network: MCP tools, the environment card, the data plane, episodes and the
// application's own HTTP API, all over the same live state.
package serve

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/pages"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/statedoc"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// Options say what an environment is called and what it offers. A zero limit means the default.
type Options struct {
	Name            string // on the card; the manifest's name if empty
	EvidenceID      string // of the capture
	StateEvidenceID string // of the state view; unused in replay

	// Include and Exclude are patterns such as "get_*" over tool names. With no Include, all tools are included.
	Include, Exclude []string
	ShortNames       bool // tools are listed under shorter names, and can be called by either
	MaxResultBytes   int  // of the response body in one tool result

	MaxEpisodes     int
	MaxEpisodeBytes int           // of one state, as data/get writes it
	EpisodeIdle     time.Duration // after which an unused episode ends
	EpisodesOnly    bool          // the shared state cannot be reached over the network

	Site         *pages.Site // the front end, if any
	AllowOrigins []string    // whose pages may call the application port

	// Answers, if set, reads the key to the tasks that episodes can be given.
	Answers func() (*grade.Key, error)
	// Former, if set, returns a replay of the manifest's former tools, or nil.
	Former func() *replica.Replica

	Log zerolog.Logger // the zero value logs nothing
}

const defaultEpisodeIdle = time.Hour

// Environment is a replica with its catalog and live state. It holds no port or goroutine until [Environment.Start].
type Environment struct {
	replica *replica.Replica
	options Options
	codec   *statedoc.Codec // nil in replay

	signatures map[*manifest.Tool]*signature // of every tool, offered or not
	catalog    []Tool
	offered    map[string]*signature
	former     map[string]func() *signature
	card       []byte

	wire       *wire.Server
	origins    []string // whose links lead here
	postsReads bool     // some read is no GET

	origin       *snapshot // the recording's starting state
	originDigest string
	shared       *episode
	episodes     episodes
	scoring      func() (*scoring, error)
	sealed       sync.Map // the worlds of scored episodes
}

// New builds the catalog. It fails with resource_constraint when the catalog or the state is past its limit,
// in which case a replica without a model may still fit.
func New(r *replica.Replica, options Options) (*Environment, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	options.Name = cmp.Or(options.Name, r.Manifest.Name)
	options.MaxResultBytes = cmp.Or(options.MaxResultBytes, limits.ResultBody)
	options.MaxEpisodes = cmp.Or(options.MaxEpisodes, limits.Episodes)
	options.MaxEpisodeBytes = cmp.Or(options.MaxEpisodeBytes, limits.State)
	options.EpisodeIdle = cmp.Or(options.EpisodeIdle, defaultEpisodeIdle)
	e := &Environment{replica: r, options: options, origin: &snapshot{world: r.Start()}}
	e.wire, e.origins = r.Manifest.Wire.Server(), r.Manifest.Origins()
	e.postsReads = seq.Some(r.Manifest.Tools, func(t *manifest.Tool) bool {
		return t.Method != http.MethodGet && r.Reads(t)
	})
	if err := e.buildCatalog(); err != nil {
		return nil, err
	}
	if r.Model != nil {
		e.codec = statedoc.New(r.Model, options.EvidenceID, options.StateEvidenceID)
		e.originDigest, e.origin.size = e.fingerprint(r.Start())
		if e.origin.size > limits.State {
			return nil, fault.New(fault.ResourceConstraint,
				fmt.Sprintf("the state takes %d bytes, more than the %s that data/add can load back", e.origin.size,
					textfile.Size(limits.State)),
				"Record an instance with less data, or serve this capture with --replay-only.").
				With("limit_bytes", limits.State)
		}
		if e.origin.size > options.MaxEpisodeBytes {
			return nil, badOption("max_episode_bytes",
				fmt.Sprintf("the starting state alone takes %d bytes, more than an episode may hold", e.origin.size),
				"Raise the limit.")
		}
	}
	e.shared, e.scoring = newEpisode("", e.origin), sync.OnceValues(e.readScoring)
	return e, nil
}

func (o *Options) check() (err error) {
	if o.AllowOrigins, err = checkOrigins(o.AllowOrigins); err != nil {
		return err
	}
	switch {
	case o.MaxResultBytes < 0:
		return badOption("max_result_bytes", "the result size limit is negative", "Give a positive number of bytes.")
	case o.MaxEpisodes < 0:
		return badOption("max_episodes", "the limit on episodes is negative", "Give a positive number.")
	case o.MaxEpisodeBytes < 0 || o.MaxEpisodeBytes > limits.State:
		return badOption("max_episode_bytes", "the size limit of an episode is out of range",
			fmt.Sprintf("Give at most %d bytes.", limits.State))
	case o.EpisodeIdle < 0:
		return badOption("episode_idle", "the idle time of an episode is negative", "Give a duration such as 30m.")
	}
	return nil
}

func badOption(name, message, action string) error {
	return fault.Invalid("environment_serve", action,
		fault.Issue{Path: []any{name}, Reason: "invalid_value", Message: message})
}

// Name returns the name on the card.
func (e *Environment) Name() string { return e.options.Name }

// Call calls an offered tool on the shared state, as an MCP client would. Arguments is an object, or nil for none.
// The error is for a tool that is not offered; every other failure is in the result.
func (e *Environment) Call(tool string, arguments *jsontree.Value) (Result, error) {
	if e.offered[tool] == nil && e.former[tool] == nil {
		return Result{}, fault.Invalid("environment_call", "Choose one of the tools that the environment lists.",
			fault.Issue{Path: []any{"tool"}, Reason: "invalid_value",
				Message: fmt.Sprintf("the environment has no tool %q", tool)})
	}
	return e.callNamed(context.Background(), e.shared, tool, arguments).Result, nil
}

// Try answers a call of an offered tool in any world, as [Environment.Call] would, and changes no episode.
// The error is for a call that gets no answer from the application's copy.
func (e *Environment) Try(w *interp.World, tool string, arguments *jsontree.Value) (reply replica.Reply,
	next *interp.World, _ error) {
	s := e.offered[tool]
	if s == nil {
		return reply, w, fmt.Errorf("the environment has no tool %q", tool)
	}
	call, failure := s.decode(arguments)
	if failure == nil {
		failure = e.contain(func() { reply, next = e.answer(w, call, viaTool) })
	}
	if failure == nil && reply.Source == interp.Refused {
		failure = e.refusalError(&reply)
	}
	if failure != nil {
		return reply, w, failure
	}
	return reply, next, nil
}

// Arguments spells a call as the arguments of its MCP tool.
func (e *Environment) Arguments(call *manifest.Call) *jsontree.Value {
	return e.signatures[call.Tool].encode(call)
}

// Probe returns the first offered GET tool that answers no arguments without an error in the starting state,
// and the status of that answer, which is 0 when the capture did not record it.
func (e *Environment) Probe() (tool string, status int, found bool) {
	for _, entry := range e.catalog {
		if s := e.offered[entry.Name]; s != nil && s.tool.Method == http.MethodGet && len(s.tool.Params) == 0 {
			if result := e.callTool(context.Background(), newEpisode("", e.origin), s, nil); !result.IsError {
				return entry.Name, result.Status, true
			}
		}
	}
	return "", 0, false
}

// contain turns a panic into the error of the one call that caused it.
func (e *Environment) contain(run func()) (failure *fault.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.options.Log.Error().Str("panic", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("a call failed")
			failure = fault.New(fault.ExecutionFailure,
				"This call failed inside the server. Other calls are not affected.",
				"Report it as a bug in rea, with the server's log.")
		}
	}()
	run()
	return nil
}

// Decode reads the arguments of any of the tools, offered or not, as a call.
func (e *Environment) Decode(tool string, arguments *jsontree.Value) (*manifest.Call, error) {
	names := seq.Map(e.replica.Manifest.Tools, func(t *manifest.Tool) string { return t.Name })
	i := slices.Index(names, tool)
	if i < 0 {
		return nil, fault.Invalid("environment_explain", "Name a tool, or give a method and a path.", fault.Issue{
			Path: []any{"call"}, Reason: "invalid_value",
			Message: fmt.Sprintf("there is no tool %.80q; %s", tool, display.Nearest(tool, names)),
		})
	}
	call, failure := e.signatures[e.replica.Manifest.Tools[i]].decode(arguments)
	if failure != nil {
		return nil, failure
	}
	return call, nil
}

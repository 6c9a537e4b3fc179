package serve

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// scoring is what a server knows of its tasks.
type scoring struct {
	key    *grade.Key
	starts map[string]func() (*taskStart, error) // by a goal's seed; each is made once, on first use
}

// taskStart is the state that some tasks begin in. All their episodes share it.
type taskStart struct {
	state  *snapshot
	grader *grade.Start
}

// assignment is the task of an episode.
type assignment struct {
	name string
	goal *grade.Goal
	*taskStart
}

// readScoring runs when the first task is asked for, so that a server's start does not wait for the answers.
func (e *Environment) readScoring() (*scoring, error) {
	if e.options.Answers == nil || e.codec == nil {
		return nil, fault.New(fault.InvalidRequest, "this server has no tasks",
			"Serve the directory of a bundle that was built with --tasks, or give --answers its answers.json. "+
				"A bundle without that file needs `rea environment-upgrade`.").With("reason", "no-tasks")
	}
	key, err := e.options.Answers()
	if err != nil {
		return nil, err
	} else if key.State != e.options.StateEvidenceID {
		return nil, fault.New(fault.InvalidRequest,
			"the tasks were proven on another state than the one that is served",
			"Serve their own bundle without --edits, after `rea environment-upgrade` if need be.").
			With("reason", "no-tasks")
	}
	s := &scoring{key, map[string]func() (*taskStart, error){}}
	for _, goal := range key.Tasks {
		s.starts[goal.Seed] = sync.OnceValues(func() (*taskStart, error) { return e.makeStart(key, goal.Seed) })
	}
	return s, nil
}

// makeStart makes a seed by the calls that first made it, whichever tools are offered now.
func (e *Environment) makeStart(key *grade.Key, seed string) (*taskStart, error) {
	state := e.origin
	if seed != "" {
		w := state.world
		for _, made := range key.Starts[seed] {
			if call, err := e.Decode(made.Tool, made.Arguments); err == nil {
				_, w = e.replica.Model.Run(w, call)
				w = w.Settled()
			}
		}
		digest, size := e.fingerprint(w)
		if digest != seed {
			return nil, fault.New(fault.IntegrityMismatch,
				"the calls in answers.json no longer make this task's starting state",
				"Build the bundle again, or run `rea environment-upgrade` on it.")
		}
		state = &snapshot{world: w, size: size, loaded: seed}
	}
	return &taskStart{state, grade.NewStart(e.replica.Model, state.world, key.Rules)}, nil
}

// Seed returns a world as a document for data/add, with its digest and the world that loading it gives.
// The error is for one that would not load back as it is.
func (e *Environment) Seed(w *interp.World) (document []byte, digest string, loaded *interp.World, _ error) {
	rendered := e.codec.Render(w)
	loaded, problem := e.codec.Parse(rendered)
	if problem != nil {
		return nil, "", nil, problem
	}
	digest, _ = e.fingerprint(w)
	if _, again, err := e.adopt(loaded); err != nil {
		return nil, "", nil, err
	} else if again != digest {
		return nil, "", nil, fmt.Errorf("the state changes when it is loaded")
	}
	return rendered.Append(nil), digest, loaded, nil
}

// assign returns a new episode of the named task, or why there is none.
func (e *Environment) assign(name string) (_ *episode, status int, _ *fault.Error) {
	s, err := e.scoring()
	if err != nil {
		return nil, http.StatusBadRequest, fault.From(err)
	}
	goal := s.key.Tasks[name]
	if goal == nil {
		nearest := display.Nearest(display.Cut(name, 200), slices.Sorted(maps.Keys(s.key.Tasks)))
		return nil, http.StatusNotFound, fault.New(fault.InvalidRequest,
			fmt.Sprintf("there is no task %.80q; %s", name, nearest),
			"Take a name from the bundle's tasks.jsonl.").With("reason", "unknown-task")
	}
	start, err := s.starts[goal.Seed]()
	if err != nil {
		return nil, http.StatusInternalServerError, fault.From(err)
	}
	ep := newEpisode("", start.state)
	ep.task = &assignment{name, goal, start}
	return ep, 0, nil
}

// fork returns a new episode that goes on from this one, with its task and with whatever counts against it.
func (ep *episode) fork() (_ *episode, status int, _ *fault.Error) {
	ep.mu.Lock()
	defer ep.mu.Unlock()
	if ep.scored {
		return nil, http.StatusConflict, alreadyScored()
	}
	child := newEpisode("", ep.now.Load())
	if child.task = ep.task; ep.task != nil {
		child.resets = ep.resets
	}
	return child, 0, nil
}

const scoredMessage = "This episode has been scored, so it takes no more changes."

func alreadyScored() *fault.Error {
	return fault.New(fault.InvalidRequest, "this episode has been scored", "Create a new episode for another attempt.").
		With("reason", "already-scored")
}

// scoreEpisode grades an episode once, and ends its writes. A request that is refused leaves it as it was.
func (s *Server) scoreEpisode(w http.ResponseWriter, r *http.Request, ep *episode) {
	const form = `Send {"answer": "<the agent's last reply>"}, or {} if it gave none.`
	refuse := func(status int, failure *fault.Error) { writeJSON(w, status, errorJSON(failure)) }
	body, err := readBody(r)
	if err != nil {
		refuse(unreadStatus(err), fault.New(fault.ResourceConstraint, err.Error(), "Send only the end of the reply."))
		return
	}
	request := object()
	if len(body) > 0 {
		request, _ = jsontree.ParseAtMost(textfile.Decode(body), limits.CallValues)
	}
	answer := request.Get("answer")
	if request.Kind() != jsontree.Object || request.Only("answer").Len() != request.Len() ||
		answer.Kind() >= jsontree.Array {
		refuse(http.StatusBadRequest, fault.New(fault.InvalidRequest,
			"the body is not an object with a text called answer", form))
		return
	} else if ep.task == nil {
		refuse(http.StatusConflict, fault.New(fault.InvalidRequest, "this episode has no task",
			`Create it with {"task": "<name>"}.`).With("reason", "no-task"))
		return
	}
	e := s.environment
	state, resets, first := e.seal(ep)
	if !first {
		refuse(http.StatusConflict, alreadyScored())
		return
	}
	result, err := jsontree.Marshal(ep.task.grader.Score(ep.task.goal, grade.Attempt{
		Changes: e.replica.Model.Diff(ep.task.state.world,
			state.world), Reply: answer.Text(), Loaded: state.loaded, Resets: resets,
	}))
	if err != nil {
		refuse(http.StatusInternalServerError, fault.From(err))
		return
	}
	writeJSON(w, http.StatusOK, result)
}

// seal gives an episode a world of its own from which no write leads on, whichever way it comes in.
func (e *Environment) seal(ep *episode) (_ *snapshot, resets int, first bool) {
	ep.mu.Lock()
	defer ep.mu.Unlock()
	if ep.scored {
		return nil, 0, false
	}
	state := *ep.now.Load()
	state.world, ep.scored = new(*state.world), true
	if _, live := e.episodes.byID.Load(ep.id); live {
		e.sealed.Store(state.world, true)
	}
	ep.now.Store(&state)
	return &state, ep.resets, true
}

// unlessSealed turns a call that would change a scored episode into a refusal.
func (e *Environment) unlessSealed(w *interp.World, reply replica.Reply, next *interp.World) (replica.Reply,
	*interp.World) {
	if next == w {
		return reply, w
	} else if _, sealed := e.sealed.Load(w); sealed {
		return replica.Refusal("already-scored", scoredMessage), w
	}
	return reply, next
}

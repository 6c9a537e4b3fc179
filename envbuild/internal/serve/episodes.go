package serve

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

const episodeHeader = "Rea-Episode"

// episodes are the isolated states, by id.
type episodes struct {
	byID  sync.Map // unlike a plain map, it gives its memory back as entries go
	count atomic.Int64
}

var processStart = time.Now()

// uptime is a monotonic clock that fits an atomic integer.
func uptime() int64 { return int64(time.Since(processStart)) }

// findEpisode returns a live episode and counts that as using it.
func (e *Environment) findEpisode(id string) *episode {
	held, _ := e.episodes.byID.Load(id)
	ep, _ := held.(*episode)
	if ep == nil || e.endIfIdle(ep) {
		return nil
	}
	ep.lastUsed.Store(uptime())
	return ep
}

func (e *Environment) endIfIdle(ep *episode) bool {
	idle := time.Duration(uptime()-ep.lastUsed.Load()) > e.options.EpisodeIdle
	if idle {
		e.endEpisode(ep)
	}
	return idle
}

func (e *Environment) endEpisode(ep *episode) {
	if _, held := e.episodes.byID.LoadAndDelete(ep.id); held {
		e.episodes.count.Add(-1)
		ep.mu.Lock()
		defer ep.mu.Unlock()
		e.sealed.Delete(ep.now.Load().world)
	}
}

// expireEpisodes frees those that nobody asks for again, until ctx ends.
func (e *Environment) expireEpisodes(ctx context.Context) {
	ticker := time.NewTicker(min(max(e.options.EpisodeIdle/4, 10*time.Millisecond), 30*time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, ep := range e.episodes.byID.Range {
				e.endIfIdle(ep.(*episode))
			}
		}
	}
}

// episodeOf returns the episode that a request names by path or header, or the shared state if it names none.
func (e *Environment) episodeOf(r *http.Request) *episode {
	if id, named := episodeID(r); named {
		return e.findEpisode(id)
	} else if e.options.EpisodesOnly {
		return nil
	}
	return e.shared
}

func episodeID(r *http.Request) (id string, named bool) {
	if id := r.PathValue("episode"); id != "" {
		return id, true
	}
	if ids, named := r.Header[episodeHeader]; named {
		return ids[0], true
	}
	return "", false
}

// episodeMissing says why episodeOf found none.
func episodeMissing(r *http.Request) *fault.Error {
	if _, named := episodeID(r); named {
		return noSuchEpisode()
	}
	return fault.New(fault.InvalidRequest, "this server has no shared state, and the request names no episode",
		"Use the URLs and headers that POST /episodes returned.").With("reason", "unknown-episode")
}

func noSuchEpisode() *fault.Error {
	return fault.New(fault.InvalidRequest, "no such episode: it has ended or expired, or another replica holds it",
		"Use the URLs that POST /episodes returned, or create a new episode.").With("reason", "unknown-episode")
}

// inEpisode hands a request its episode. An unknown one is a 404, never the shared state.
func (e *Environment) inEpisode(handle func(http.ResponseWriter, *http.Request, *episode)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if ep := e.episodeOf(r); ep != nil {
			handle(w, r, ep)
		} else {
			writeJSON(w, http.StatusNotFound, errorJSON(episodeMissing(r)))
		}
	}
}

// stateless is inEpisode for a route that shows no state, and so needs no episode unless it names one.
func (e *Environment) stateless(handle func(http.ResponseWriter)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if id, named := episodeID(r); named && e.findEpisode(id) == nil {
			writeJSON(w, http.StatusNotFound, errorJSON(noSuchEpisode()))
		} else {
			handle(w)
		}
	}
}

const loadByURI = "Create an episode with {}, load a large state into it with data/add and a uri, then fork it."

const creationForms = `Send {} for the starting state, {"task": "<name>"}, {"fork": "<episode id>"}, ` +
	`or a rea-state/v1 document.`

func (s *Server) createEpisode(w http.ResponseWriter, r *http.Request) {
	e := s.environment
	body, err := readBody(r)
	if err != nil {
		writeJSON(w, unreadStatus(err), errorJSON(fault.New(fault.ResourceConstraint, err.Error(), loadByURI)))
		return
	}
	ep, status, failure := e.openEpisode(body)
	if failure != nil {
		writeJSON(w, status, errorJSON(failure))
		return
	}
	if limit := e.options.MaxEpisodes; e.episodes.count.Add(1) > int64(limit) {
		e.episodes.count.Add(-1)
		writeJSON(w, http.StatusTooManyRequests,
			errorJSON(fault.New(fault.ResourceConstraint,
				fmt.Sprintf("this server already holds its limit of %d episodes", limit),
				"DELETE the episodes that are finished, raise --max-episodes, or add a replica.").
				With("max_episodes", limit)))
		return
	}
	ep.id = strings.ToLower(rand.Text())
	ep.lastUsed.Store(uptime())
	e.episodes.byID.Store(ep.id, ep)
	description := s.describeEpisode(r, ep)
	w.Header().Set("Location", description.Get("url").Text())
	writeJSON(w, http.StatusCreated, render(description))
}

// openEpisode makes the episode that the body of POST /episodes asks for, as yet without an id.
func (e *Environment) openEpisode(body []byte) (_ *episode, status int, _ *fault.Error) {
	invalid := func(message string) *fault.Error { return fault.New(fault.InvalidRequest, message, creationForms) }
	if len(body) == 0 {
		return newEpisode("", e.origin), 0, nil
	}
	request, err := jsontree.ParseAtMost(textfile.Decode(body), limits.RequestValues)
	switch fork := request.Get("fork"); {
	case errors.Is(err, jsontree.ErrTooMany):
		return nil, http.StatusRequestEntityTooLarge, fault.New(fault.ResourceConstraint, tooManyInline, loadByURI)
	case err != nil || request.Kind() != jsontree.Object:
		return nil, http.StatusBadRequest, invalid("the body is not a JSON object")
	case request.Len() == 0:
		return newEpisode("", e.origin), 0, nil
	case request.Len() == 1 && fork.Kind() == jsontree.String:
		if parent := e.findEpisode(fork.Text()); parent != nil {
			return parent.fork()
		}
		return nil, http.StatusNotFound, noSuchEpisode()
	case request.Len() == 1 && request.Get("task").Kind() == jsontree.String:
		return e.assign(request.Get("task").Text())
	case request.Get("rea_state") == nil:
		return nil, http.StatusBadRequest,
			invalid("the body is neither empty, nor a task, nor a fork, nor a state document")
	case e.codec == nil:
		return nil, http.StatusBadRequest, fault.New(fault.InvalidRequest,
			"this environment replays a recording and holds no state to load", "Send {}.")
	}
	world, problem := e.codec.Parse(request)
	if problem != nil {
		return nil, http.StatusBadRequest, fault.New(fault.InvalidRequest, problem.Error(),
			"Correct the document; data/get returns a valid one.").With("path", problem.Pointer)
	}
	state, _, err := e.adopt(world)
	if err != nil {
		return nil, http.StatusRequestEntityTooLarge, fault.New(fault.ResourceConstraint, err.Error(),
			"Load a smaller state.")
	}
	return newEpisode("", state), 0, nil
}

func (s *Server) describeEpisode(r *http.Request, ep *episode) *jsontree.Value {
	base, application := s.ownAddresses(r)
	url := base + "/episodes/" + ep.id
	var headers, task *jsontree.Value
	if ep.task != nil {
		task = text(ep.task.name)
	}
	if application != "" {
		headers = object(member(episodeHeader, text(ep.id)))
	}
	return object(
		member("id", text(ep.id)), member("url", text(url)), member("mcp_url", text(url+"/mcp")),
		member("agentenv_url", text(url+"/agentenv")), member("card_url", text(url+cardPath)),
		member("app_url", optional(application)), member("app_headers", headers),
		member("page_url", optional(s.pageURL(application, ep.id))),
		member("task", task), member("idle_timeout_seconds", number(int(s.environment.options.EpisodeIdle.Seconds()))),
	)
}

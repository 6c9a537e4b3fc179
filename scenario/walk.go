package scenario

import (
	"context"
	_ "embed" // for the script
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/weburl"
)

//go:embed walk.js
var walkScript string

const (
	walkPatience = 2 * time.Minute
	viewPatience = 20 * time.Second
)

// Walk opens the links, tabs and rows of the application's interface, and then fetches the files that the walk asks
// for. It returns what the browser did, with its pages. If ctx ends, that is what it had done by then.
//
// From then on the session's pages send only what the walk allows.
// The requests of [Session.RoundTrip] are not held to that.
func (s *Session) Walk(ctx context.Context, w capture.Walk) (*capture.Evidence, error) {
	r := s.run
	start := r.tab.now().url
	if r.unvisited || weburl.Origin(start) != weburl.Origin(w.URL) {
		start = w.URL
	}
	limited, cancel := context.WithTimeout(ctx, walkPatience)
	defer cancel()
	if err := r.raiseGuard(limited, w, start); err != nil && ctx.Err() == nil {
		return nil, fault.New(fault.ProviderUnavailable, "the browser's first tab cannot be walked: "+err.Error(),
			"Try again, and leave that tab open.")
	}
	r.beginWalk(w)
	queue := &frontier{origin: weburl.Origin(start), seen: map[string]bool{}, alike: map[string]int{}, allows: w.Allows}
	fresh := r.load(limited, start)
	r.noteStorage(limited)
	queue.add(r.tab.now().url)
	for opened := 0; opened < limits.WalkedPages && len(queue.waiting) > 0 && limited.Err() == nil; opened++ {
		w.Progress("Walking the interface")
		// Whatever a click has opened might stay over the next view.
		if fresh || r.load(limited, start) {
			fresh = !r.walkView(limited, queue.next(), queue)
		}
	}
	// The page that is left open must be one that request steps can use.
	r.load(context.WithoutCancel(ctx), start)
	r.fetchNamed(ctx, w)
	r.recorder.readJar()
	return r.evidence()
}

// beginWalk starts a recording of its own.
func (r *run) beginWalk(w capture.Walk) {
	r.Scenario = r.withPages()
	r.Actions, r.source = nil, r.source.Only("browser", "start_url", "keep", "pages").
		With("walk", jsontree.NewBool(true))
	r.log, r.began, r.attended = newEventLog((*selection)(nil).withDefaults()), time.Now(), false
	r.log.keep.Network.HeaderValues = true
	r.steps = []capture.ScenarioStep{{StepID: startStep, Action: "goto", Status: "completed", Artifacts: noArtifacts()}}
	for _, h := range w.Headers {
		r.values.hide(h.Value[strings.LastIndexByte(h.Value, ' ')+1:], strings.ToLower(h.Name))
	}
	r.tab.mu.Lock()
	r.tab.log, r.tab.attended = r.log, false
	r.tab.mu.Unlock()
	r.recorder.set(func() {
		r.recorder.log, r.recorder.pages, r.recorder.blank, r.recorder.scripted = r.log, &capture.Pages{}, false, ""
	})
}

// load opens an address afresh, even where only its fragment differs.
func (r *run) load(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	if r.tab.navigate(ctx, "about:blank", "load") != nil || r.tab.navigate(ctx, address, "load") != nil {
		return false
	}
	r.rest(ctx)
	return true
}

// rest waits until the page has stopped loading and drawing, as a lazy view does only after its first quiet moment.
func (r *run) rest(ctx context.Context) {
	const mostRounds = 6
	for round, before := 0, -1; round < mostRounds; round++ {
		r.settle(ctx, 0)
		var size int
		if r.tab.evaluate(ctx, &size, `() => document.querySelectorAll('*').length`) != nil ||
			size == before && !r.recorder.loadsFiles() {
			return
		}
		before = size
		sleep(ctx, 150*time.Millisecond)
	}
}

func (r *recorder) loadsFiles() (loading bool) {
	r.set(func() {
		for _, t := range r.running {
			loading = loading || t.asset && t.aborted == ""
		}
	})
	return loading
}

// showRoute asks the front end for a view as its own links do. The server is never asked for the address, since a
// link that it handles may do anything.
const showRoute = `address => {
	if (address === location.href) return;
	if (address.split('#')[0] === location.href.split('#')[0] && address.includes('#')) {
		return void location.assign(address);
	}
	history.pushState(null, '', address);
	dispatchEvent(new PopStateEvent('popstate'));
}`

// walkView shows a route, notes its links, and reports whether it clicked anything there.
func (r *run) walkView(ctx context.Context, address string, queue *frontier) (clicked bool) {
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	if r.tab.evaluate(ctx, nil, showRoute, address) != nil {
		return true
	}
	r.rest(ctx)
	var view struct {
		Links    []string
		Controls int
	}
	look := func(click int) bool {
		if r.tab.evaluate(ctx, &view, walkScript, click) != nil {
			return false
		}
		queue.add(view.Links...)
		return true
	}
	for control := 0; look(-1) && control < view.Controls && look(control); control++ {
		r.rest(ctx)
		queue.add(r.tab.now().url)
		clicked = true
	}
	return clicked
}

// fetchNamed has the page fetch the files that the walk asks for, until it asks for no more.
func (r *run) fetchNamed(ctx context.Context, w capture.Walk) {
	r.recorder.set(func() { r.recorder.fetching = true })
	defer r.recorder.set(func() { r.recorder.fetching = false })
	for ctx.Err() == nil {
		var files []capture.PageFile
		r.recorder.set(func() { files = slices.Clone(r.recorder.pages.Files) })
		wanted := w.More(files)
		if wanted == nil {
			return
		}
		for _, address := range wanted {
			w.Progress("Fetching the front end's files")
			limited, cancel := context.WithTimeout(ctx, viewPatience)
			due := time.Now().Add(w.Pause)
			// it is only a guess
			_ = r.tab.evaluate(limited, nil, `url => fetch(url, {redirect: 'manual'}).then(() => {})`, address)
			cancel()
			sleep(ctx, time.Until(due))
		}
	}
}

package envbuild

import (
	"cmp"
	"context"

	"github.com/rea-env/rea/capture"
)

// DefaultMaxRequests is the budget of a run of the explorer.
const DefaultMaxRequests = 2000

// Exploring says where an application's routes come from, and what may be done to it.
type Exploring struct {
	Application
	From        []Capture
	OpenAPI     string // a file, or a URL
	Exclude     []string
	Disposable  bool
	EditsFile   string
	MaxRequests int // 0 for the default
	DryRun      bool
	// Walker, if set, completes the front end, and the Evidence keeps that with the recordings' own pages.
	Walker   Walker
	Progress func(sent, budget int, doing string)
}

// Walker is a browser that can go through an application's interface by itself.
type Walker interface {
	Walk(context.Context, capture.Walk) (*capture.Evidence, error)
}

func (e Exploring) budget() int { return cmp.Or(e.MaxRequests, DefaultMaxRequests) }

func (e Exploring) tell(sent int, doing string) {
	if e.Progress != nil {
		e.Progress(sent, e.budget(), doing)
	}
}

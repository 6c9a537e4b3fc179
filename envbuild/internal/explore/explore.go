// Package explore chooses the calls that teach the learner most, and sends them to a live application.
//
// It keeps its own plain picture of the application, of routes and the kinds of row that they name, because what may be
// written must not rest on the learner's guesses. The learner says only which calls are still worth sending.
package explore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

type value = jsontree.Value

// Options say what is known of an application, and what may be done to it.
type Options struct {
	Client    *live.Client
	Manifest  *manifest.Manifest // of Records; nil if there are none
	Records   []capture.Record
	Described []apidoc.Operation
	GraphQL   []string // paths to ask for a schema, besides the recorded ones
	Exclude   []string

	Disposable bool
	// Reset restores the application's data. With it, existing rows may be changed too.
	Reset       func(context.Context) error
	MaxRequests int

	// Traffic returns the recordings' records, followed by those of some exchanges.
	// Learn returns the copy that they give.
	Traffic  func([]*capture.Exchange) ([]capture.Record, error)
	Learn    func(context.Context, []capture.Record) (*replica.Replica, error)
	Progress func(sent int, doing string)
}

// Outcome is what a run did.
type Outcome struct {
	Exchanges []*capture.Exchange
	Plan      []Step
	Made      int
	Left      []string // the rows that it made and could not remove
	Changed   []string // the lists that differ from before
	Sampled   []string // the types and lists that were too large to read whole
	Rounds    []Round  // the last is the final one, if Tested
	Tested    bool
	CutShort  []string // the phases that ran out of requests
	Stopped   error    // why it ended early, if it did
}

var errBudget = errors.New("the budget of requests is spent")

// explorer is one run. Once Stopped is set nothing is sent, so each phase may simply go on to its end.
type explorer struct {
	Options
	Outcome
	caution
	ctx    context.Context
	random *rand.Rand
	serial int // of the values that it has made up
	turn   int // which of several keys names a row

	routes   []*route
	kinds    []*kind
	own      []*row // in the order made
	dialects map[string]*tally

	doing       string
	allowed     int           // how many requests may have been sent by the end of this phase
	writing     bool          // the survey is over, so a row that is new was not there before
	canary      *live.Request // a read that has worked
	canaryLists bool          // and shows rows, so it is unlikely to be open to all
	checkedAt   int           // how many requests had been sent when it was last sent again
	anyRow      bool          // existing rows may be written now, since a reset will follow
}

func newExplorer(ctx context.Context, o Options) *explorer {
	x := &explorer{Options: o, ctx: ctx, random: rand.New(rand.NewPCG(1, 2)), dialects: map[string]*tally{},
		caution: caution{firstReads: map[*route]live.Request{}},
		serial:  int(time.Now().Unix()%80+10) * 100} // so that what an earlier run left is unlikely to clash
	x.addRecorded()
	x.addDescribed(o.Described)
	return x
}

// Plan says what a run would do with each route that is known beforehand. It sends nothing.
func Plan(o Options) []Step {
	x := newExplorer(context.Background(), o)
	x.classify()
	return x.plan()
}

// Run explores. Whatever ends it, it removes the rows that it made and returns what it saw.
func Run(ctx context.Context, o Options) Outcome {
	x := newExplorer(ctx, o)
	if x.Reset != nil {
		x.Stopped = x.Reset(ctx)
	}
	// The shares of the budget by which each phase must end.
	survey, options, experiments, rounds := 0.3, 0.5, 0.84, 0.92
	if !x.Disposable {
		survey, options, experiments = 0.5, 0.8, 0.8
	}
	x.phase("Reading every list and row", survey, x.survey)
	x.noteSampled()
	x.phase("Trying filters, orders and pages", options, func() {
		x.askForAbsent()
		x.tryOptions()
	})
	if x.canary == nil {
		x.Stopped = cmp.Or[error](x.Stopped,
			fault.New(fault.UnsupportedTarget, "no read of the application succeeded, so nothing was written",
				"Check the address, and sign in with --header-env or --scenario."))
	}
	x.writing = true
	x.phase("Experimenting on rows of its own", experiments, x.experiment)
	x.phase("Asking what the copy doubts", rounds, x.settleDoubts)
	x.phase("Testing the copy", 1, x.test)
	x.Plan = x.plan()
	x.restore()
	return x.Outcome
}

// phase runs a part of the work, which ends when a share of the budget is spent.
func (x *explorer) phase(doing string, share float64, run func()) {
	if x.Stopped != nil {
		return
	}
	x.doing, x.allowed = doing, int(share*float64(x.MaxRequests))
	if run(); errors.Is(x.Stopped, errBudget) {
		x.Stopped, x.CutShort = nil, append(x.CutShort, doing)
	}
}

// room is how many requests this phase has left, once those for cleaning up are set aside.
func (x *explorer) room() int {
	const perRow = 3
	reserve := perRow*seq.Count(x.own, (*row).alive) + seq.OneIf(x.Disposable)*len(x.kinds)
	return min(x.allowed, x.MaxRequests-reserve) - x.Client.Sent
}

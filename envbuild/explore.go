package envbuild

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/edit"
	"github.com/rea-env/rea/envbuild/internal/explain"
	"github.com/rea-env/rea/envbuild/internal/explore"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/subject"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
)

// Exploration is what a run of the explorer did.
type Exploration struct {
	// Evidence holds the recordings and then the run's own traffic. It is nil for a dry run.
	Evidence *capture.Evidence `json:"-"`

	Status     string          `json:"status" jsonschema:"enum=explored,enum=stopped,enum=planned"`
	Stopped    *fault.Error    `json:"stopped,omitempty" jsonschema_description:"Why it ended early. What it saw until then is kept."`
	EvidenceID string          `json:"evidence_id,omitempty"`
	Requests   int             `json:"requests"`
	Kept       int             `json:"kept" jsonschema_description:"How many of them are in the Evidence. The rest were guesses that came to nothing."`
	Routes     int             `json:"routes"`
	Plan       []ExploredRoute `json:"plan,omitempty" jsonschema_description:"In a dry run every route, and otherwise those that were left alone."`
	Made       int             `json:"made" jsonschema_description:"How many rows it created."`
	Left       []string        `json:"left,omitempty" jsonschema_description:"Those that it could not remove. They are not in the starting state."`
	Changed    []string        `json:"changed,omitempty" jsonschema_description:"The lists whose rows differ from before, if only in a time or a count."`
	Sampled    []string        `json:"sampled,omitempty" jsonschema_description:"The reads that were not made for every row, or not to their last page."`
	CutShort   []string        `json:"cut_short,omitempty" jsonschema_description:"The phases that ran out of requests."`
	Rounds     []Round         `json:"rounds,omitempty" jsonschema_description:"How well the copy predicted each round of calls that it was in doubt of."`
	Final      *Round          `json:"final,omitempty" jsonschema_description:"The same for a last round of ordinary calls."`
	OpenDoubts int             `json:"open_doubts"`
	Doubts     []string        `json:"doubts,omitempty" jsonschema_description:"The reasons of those that matter most."`
}

// ExploredRoute says what the explorer does with one route.
type ExploredRoute = explore.Step

// Round says how well a copy predicted the answers to calls that it had not been learned from.
type Round = explore.Round

// Explore sends a live application the calls that teach most about it, and returns them as Evidence. If it ends early
// it still removes the rows that it made, and returns what it has; it is an error only if that is nothing.
func Explore(ctx context.Context, e Exploring) (*Exploration, error) {
	run := &exploringRun{Exploring: e}
	options, err := run.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if e.DryRun {
		plan := explore.Plan(options)
		return &Exploration{Status: "planned", Routes: len(plan), Plan: plan}, nil
	}
	o := explore.Run(ctx, options)
	if len(o.Exchanges) == 0 && e.Walker == nil {
		return nil, cmp.Or[error](o.Stopped,
			fault.New(fault.ResourceConstraint, "the budget allowed no request", "Raise --max-requests."))
	}
	result := &Exploration{Status: "explored", Requests: options.Client.Sent, Kept: len(o.Exchanges),
		Routes: len(o.Plan),
		Plan:   seq.Keep(o.Plan, func(s explore.Step) bool { return s.Skipped != "" }),
		Made:   o.Made, Left: o.Left, Changed: o.Changed, Sampled: o.Sampled, CutShort: o.CutShort, Rounds: o.Rounds}
	if last := len(o.Rounds) - 1; o.Tested {
		result.Rounds, result.Final = o.Rounds[:last], &o.Rounds[last]
	}
	if o.Stopped != nil {
		result.Status, result.Stopped = "stopped", fault.From(o.Stopped)
	}
	var limitations []string
	if len(o.Sampled) > 0 {
		limitations = append(limitations,
			"These reads were made for only some rows or pages: "+strings.Join(o.Sampled, ", ")+".")
	}
	if result.Evidence, err = run.seal(run.recordings, o.Exchanges, limitations...); err != nil {
		return nil, err
	}
	result.EvidenceID = result.Evidence.ID
	if records, err := result.Evidence.Records(); err == nil && o.Stopped == nil {
		options.Progress(result.Requests, "Learning")
		if r, err := run.learn(ctx, records); err == nil {
			const shown = 5
			doubts := explain.Doubts(ctx, r)
			result.OpenDoubts, result.Doubts = len(doubts), seq.Map(seq.Head(doubts, shown),
				func(d explain.Doubt) string { return d.Reason })
		}
	}
	return result, nil
}

// exploringRun is one run of the explorer, with what has been read for it.
type exploringRun struct {
	Exploring
	client     *live.Client
	recordings []*capture.Evidence
	bare       []*capture.Evidence // the same without pages, which are large and teach nothing
	edits      *edit.File
}

func (e *exploringRun) prepare(ctx context.Context) (o explore.Options, err error) {
	var base string
	if e.client, base, err = e.connect(operationExplore); err != nil {
		return o, err
	}
	if e.MaxRequests < 0 {
		return o, invalidArgument(operationExplore, "max_requests", "the budget of requests is negative",
			"Give a positive number, or none for the default.")
	}
	if e.edits, err = readEdits(operationExplore, e.EditsFile, Settings{}); err != nil {
		return o, err
	}
	o = explore.Options{Client: e.client, Exclude: e.Exclude, Disposable: e.Disposable || e.Reset != nil,
		Reset:       e.Reset,
		MaxRequests: e.budget(), Learn: e.learn, Progress: e.tell,
		Traffic: func(exchanges []*capture.Exchange) ([]capture.Record, error) {
			all, err := e.seal(e.bare, exchanges)
			if err != nil {
				return nil, err
			}
			return all.Records()
		}}
	if o.Records, o.Manifest, err = e.readRecordings(ctx); err != nil {
		return o, err
	}
	if strings.Contains(strings.ToLower(base), "graphql") {
		o.GraphQL = []string{base}
	}
	if e.OpenAPI != "" {
		o.Described, err = readOpenAPI(ctx, e.client, e.OpenAPI, base)
	} else if o.Manifest == nil && o.GraphQL == nil {
		err = invalidArgument(operationExplore, "from", "nothing says which routes the application has",
			"Give a recording with --from, a description with --openapi, or the address of a GraphQL API.")
	}
	return o, err
}

// readRecordings reads the recordings and, if it shows an API, what the browser did in signing in. A walk adds one.
func (e *exploringRun) readRecordings(ctx context.Context) ([]capture.Record, *manifest.Manifest, error) {
	from := e.From
	if e.SignedIn != nil {
		if _, err := subject.Project(operationBuild, e.SignedIn, TemplateRules(), ""); err == nil {
			from = append(slices.Clip(from), Capture{Evidence: e.SignedIn})
		}
	}
	for _, c := range from {
		recording, err := c.read(ctx, capture.HAROptions{Pages: e.Walker != nil})
		if err != nil {
			return nil, nil, err
		}
		e.recordings = append(e.recordings, recording)
	}
	if e.Walker != nil && !e.DryRun {
		walked, err := e.walk(ctx, e.client, e.recordings)
		if err != nil {
			return nil, nil, err
		}
		e.recordings = append(e.recordings, walked)
	}
	for _, recording := range e.recordings {
		bare, err := recording.WithoutPages()
		if err != nil {
			return nil, nil, err
		}
		e.bare = append(e.bare, bare)
	}
	if e.bare == nil {
		return nil, nil, nil
	}
	s, err := Reading{}.subject(ctx, seq.Map(e.bare, func(r *capture.Evidence) Capture { return Capture{Evidence: r} }))
	if err != nil {
		return nil, nil, err
	}
	m, err := s.AsSent()
	return s.Sent, m, err
}

func (e *exploringRun) seal(recordings []*capture.Evidence, exchanges []*capture.Exchange,
	limitations ...string) (*capture.Evidence, error) {
	own, err := e.Application.seal(exchanges, limitations)
	if err != nil {
		return nil, err
	}
	return capture.Combine(append(slices.Clip(recordings), own)...)
}

func (e *exploringRun) learn(ctx context.Context, records []capture.Record) (r *replica.Replica, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r, err = nil, subject.LearnerFault(cause)
		}
	}()
	m, err := manifest.Build(records, manifest.Options{Rules: TemplateRules()})
	if err != nil {
		return nil, err
	}
	records = m.Wire.Unfold(records)
	var p *interp.Program
	if e.edits != nil {
		// An edit may name what has not been explored yet.
		p, _, _ = edit.Learn(ctx, m, records, *e.edits)
	}
	if p == nil {
		if p, err = learn.Learn(ctx, m, records); err != nil {
			return nil, err
		}
	}
	return replica.New(edit.Manifest(m, p.Edits), records, p)
}

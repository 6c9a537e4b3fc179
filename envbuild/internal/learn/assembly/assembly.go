// Package assembly puts the stages' results together as a model: its starting rows, its operations and its summary.
package assembly

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/absence"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/reads"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/writes"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Draft is what the stages found, with the data as a model stores it.
type Draft struct {
	*history.History
	Answers *answers.Answers
	// Operations holds every operation, in the order of the endpoints.
	// Those of an endpoint in Withheld only describe it.
	Operations []*answers.Operation
	Withheld   map[*schema.Endpoint]Withholding

	Reproduced []string // the model's Confirmed

	seen   *absence.Coverage
	tables []*model.Table
}

// Withholding is why an endpoint is not served from state.
type Withholding struct {
	Reason string
	By     *schema.Call // the call that contradicts it, if any
}

// New settles what is stored and which operations are served.
func New(run *search.Run, seen *absence.Coverage, r *reads.Reads, w *writes.Writes,
	operations []*answers.Operation) *Draft {
	a := seen.Answers
	d := &Draft{Answers: a, seen: seen, Withheld: map[*schema.Endpoint]Withholding{}}
	d.Operations = seq.SortedBy(operations, func(op *answers.Operation) int { return op.Endpoint.Index })
	for _, ep := range a.Endpoints {
		if slices.Contains(run.Faults, ep.Tool.Name) {
			d.Withheld[ep] = Withholding{Reason: "learner-fault"}
		} else if reason := cmp.Or(r.Unusable[ep], w.Withheld[ep]); reason != "" {
			d.Withheld[ep] = Withholding{Reason: reason}
		}
	}
	d.store(run)
	d.doubtKeys(run)
	return d
}

// Model returns the draft as it stands, with the run's decisions and notes.
func (d *Draft) Model(run *search.Run) *model.Model {
	m := &model.Model{
		Tables: d.tables, Operations: map[string][]*model.Operation{}, Declined: map[string]model.Declined{},
		Clock: d.Recording.End(), Seed: d.seed(), Decisions: run.Decisions, Confirmed: d.Reproduced,
		Restarts: seq.Map(d.Restarts, func(c *schema.Call) int { return c.Record.Recording }),
	}
	for _, op := range seq.Keep(d.Operations,
		func(op *answers.Operation) bool { return d.Serves(op) || !op.Writes && op.Observed != nil }) {
		m.Operations[op.Endpoint.Tool.Name] = append(m.Operations[op.Endpoint.Tool.Name], op.Model())
	}
	if d.summarise(m, run.Notes); run.Told.Amend != nil {
		return run.Told.Amend(m)
	}
	return m
}

// Clone returns a copy whose operations, and what is withheld, may be amended.
func (d *Draft) Clone() *Draft {
	next := *d
	next.Operations, next.Withheld = seq.Map(d.Operations, (*answers.Operation).Clone), maps.Clone(d.Withheld)
	return &next
}

// Serves reports whether an operation is answered from state.
func (d *Draft) Serves(op *answers.Operation) bool { return d.Withheld[op.Endpoint].Reason == "" }

func (d *Draft) seed() string {
	seed := sha256.New()
	for _, c := range d.Calls {
		_, _ = fmt.Fprintln(seed, c.Record.Method, c.Record.Path, c.Record.Started.UnixNano())
	}
	return hex.EncodeToString(seed.Sum(nil))
}

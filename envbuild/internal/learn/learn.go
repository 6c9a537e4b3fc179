// Package learn searches for the simplest model that reproduces a recording.
//
// It first rebuilds what the application held at each moment, from the responses alone: it finds entities by value,
// their columns and relations, which rows each call names, and when rows were made, changed and removed. It then
// explains that history: it proposes expressions for each column, filter and effect, cheapest first, and keeps those
// that fit. Last, it runs every recorded call through the interpreter and stops serving what does not hold.
package learn

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime/debug"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

type (
	value = jsontree.Value
	expr  = model.Expr
)

// learner holds what is known so far. Time is counted in epochs: each successful write starts a new one.
type learner struct {
	manifest      *manifest.Manifest
	calls         []*call
	endpoints     []*endpoint
	writes        []*call // by the epoch that each starts; nil for the first, and where another recording begins
	restarts      []int   // the epochs in which a recording starts from the first one's data again
	kinds         []*kind
	worlds        []*interp.World // what the application held in each epoch
	model         *model.Model
	schema        *interp.Schema
	program       *interp.Program
	notes         []string
	faults        []string // the stack of each panic, for tests
	expandsByDots bool     // listing "author.name" embeds the author
	listsFaults   bool     // some refusal named several faults at once
}

// Learn derives a model from the records that the manifest cites. Equal input gives an equal model.
func Learn(ctx context.Context, m *manifest.Manifest, records []capture.Record) (*interp.Program, error) {
	return (&learner{manifest: m}).learn(ctx, records)
}

func (l *learner) learn(ctx context.Context, records []capture.Record) (*interp.Program, error) {
	l.model = &model.Model{Operations: map[string][]*model.Operation{}, Declined: map[string]model.Declined{}}
	l.readCalls(records)
	seed := sha256.New()
	for _, c := range l.calls {
		_, _ = fmt.Fprintln(seed, c.record.Method, c.record.Path, c.record.Started.UnixNano())
	}
	l.model.Seed = fmt.Sprintf("%x", seed.Sum(nil))
	for _, step := range []func(){
		l.findKinds, l.sightEntities, l.joinRecordings, l.findColumns, l.findReferences, l.bindArguments, l.addDocuments,
		l.findBirths, l.assumeSent, l.findScopes, l.findDeaths, l.buildWorlds,
		l.learnFilters, l.learnFormulas, l.learnOrders,
		l.learnReads, l.learnWrites, l.learnRefusals,
		l.noteDisagreements, l.finishTables, l.verify, l.summarise,
	} {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		step()
		l.refresh()
	}
	return interp.New(l.model), nil
}

// attempt runs one search. If a recording of an unforeseen shape makes it panic, only that part goes unlearned: the
// endpoint, if there is one, is not served from state, and the summary says so.
func (l *learner) attempt(ep *endpoint, about string, search func()) {
	if ep != nil && ep.reason == learnerFault {
		return
	}
	defer func() {
		if problem := recover(); problem != nil {
			if ep != nil {
				ep.reason, ep.branches, about = learnerFault, nil, ep.tool.Name
			}
			l.notes = append(l.notes, fmt.Sprintf("Learning %s failed, which is a fault in rea: %v", about, problem))
			l.faults = append(l.faults, string(debug.Stack()))
		}
	}()
	search()
}

const learnerFault = "learner-fault"

func (l *learner) refresh() {
	l.schema = interp.NewSchema(l.model.Tables)
	for _, k := range l.kinds {
		k.fields = l.schema.Table(k.table.Name)
	}
}

func (l *learner) kind(name string) *kind {
	return first(l.kinds, func(k *kind) bool { return k.table.Name == name })
}

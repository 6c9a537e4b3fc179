// Package task derives tasks for agents from a replica, and proves their verifiers.
//
// The model gives the types, their links, the use of each argument, what is noise and what is in doubt. The recorded
// calls, with their arguments traced to entities, are recipes.
// A recipe is aimed at another entity and run, and the prompt is worded
// from what then changed. The verifier expects that change and no other, and a task is kept only if wrong attempts at
// it score 0. The first tasks start from the recording's state, and later ones from scenes that recipes make of it.
package task

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// The kinds of task.
const (
	Question = "question"
	Write    = "write" // one change to something that the prompt names
	Chain    = "chain" // the agent must find the target by its looks, or make several changes
	Custom   = "own"
)

// Task is a proven task.
type Task struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	Prompt  string   `json:"prompt"`
	Level   int      `json:"level"`
	Split   string   `json:"split"`
	Targets []string `json:"targets,omitempty"` // the entities that it changes or asks about, or their group
	Start   string   `json:"start,omitempty"`   // its seed, unless it starts from the recording's state
	Setup   []Call   `json:"setup,omitempty"`   // the calls that make the seed
	// Evidence is a digest of the reference's answers, where none of them shows the task's answer as it is.
	Evidence string  `json:"evidence,omitempty"`
	Trials   []Trial `json:"trials"` // the reference first

	goal  *grade.Goal
	setup *setup
	book  *book
	steps []byte // the file of its steps, if an earlier bundle's is kept
}

// Impossible reports whether the right outcome is to change nothing and say so.
func (t *Task) Impossible() bool { return t.Trials[0].Reply == grade.Impossible }

// book is what the verifiers of one bundle have in common.
type book struct {
	stateID string
	rules   grade.Rules
}

// Dropped is a task that failed its proof.
type Dropped struct {
	Kind, Name, Reason string
}

// Options say which tasks to make.
type Options struct {
	Count   int // how many to derive
	Seed    uint64
	Own     []Own
	StateID string // of the state Evidence, by which a verifier knows its environment
}

// app is what is known about a replica, by reading its model and trying its tools.
type app struct {
	ctx     context.Context
	replica *replica.Replica
	model   *interp.Program
	schema  *interp.Schema
	server  *serve.Environment
	tools   map[string]*manifest.Tool // those offered
	catalog string                    // the words that they say of themselves
	random  *rand.Rand
	persona string // whom the entity that is being created is about, so that its name and address agree
	// trusting takes the model at its word, for tasks that are already worded: nothing is in doubt, and all was seen.
	trusting bool
	*book

	kinds      []*kind
	byTemplate map[string]*kind
	byName     map[string]*kind // by table
	recipes    []*recipe

	*scene
	origin *scene
	splits map[string]string  // by the identity of each entity that has been a target
	ranks  map[*kind][]string // see rank
}

func study(ctx context.Context, r *replica.Replica, server *serve.Environment, stateID string, trusting bool) *app {
	a := &app{
		ctx: ctx, replica: r, model: r.Model, schema: interp.NewSchema(r.Model.Tables), server: server,
		trusting: trusting,
		book:     &book{stateID, grade.Rules{Ignored: map[string][]string{}, Stamps: map[string][]string{}}},
		random:   rand.New(rand.NewPCG(0, 0)), tools: map[string]*manifest.Tool{}, splits: map[string]string{},
		byTemplate: map[string]*kind{}, byName: map[string]*kind{}, ranks: map[*kind][]string{},
	}
	for _, tool := range seq.Keep(r.Manifest.Tools, server.Offers) {
		a.tools[tool.Name] = tool
	}
	for _, tool := range server.Tools() {
		a.catalog += spaced(tool.Description + tool.InputSchema.String())
	}
	a.enter(&scene{start: r.Start(), initial: a.readTypes()})
	a.dropNamesakes()
	a.noteStamps(a.replay())
	a.findNoise()
	_ = a.stage("", nil, "") // only calls can fail
	a.origin = a.scene
	return a
}

// dropNamesakes gives up the tools for which a kind's noun would be wrong. One type may hold several sorts of thing,
// each with its own routes, and it is named after only one of them.
func (a *app) dropNamesakes() {
	for _, k := range a.kinds {
		if !slices.ContainsFunc(k.Fields, func(field string) bool {
			return sorts.Has(field) && len(k.choices(field)) > 1
		}) {
			continue
		}
		var named, others []string
		for name, tool := range a.tools {
			if view, write := a.replica.View(tool), a.replica.Write(tool); view != nil && view.Type == k.Name ||
				write != nil && write.Type == k.Name {
				if words.NewSet(k.Name).In(name) {
					named = append(named, name)
				} else {
					others = append(others, name)
				}
			}
		}
		if len(named) > 0 {
			maps.DeleteFunc(a.tools, func(name string, _ *manifest.Tool) bool { return slices.Contains(others, name) })
		}
	}
}

// The most tasks that start from the recording's state, and from each later scene.
const fromRecording, perScene = 40, 20

// Make returns the user's own tasks and then the derived ones, which are fewer than asked if the state gives no more.
// The replica must have a model. Equal inputs give equal tasks, and a larger count only adds to them.
func Make(ctx context.Context, r *replica.Replica, server *serve.Environment, options Options) ([]*Task,
	[]Dropped, error) {
	m := &maker{app: study(ctx, r, server, options.StateID, false), seen: map[string]bool{}}
	for i, own := range options.Own {
		d, err := m.adopt(own, i)
		if err != nil {
			return nil, nil, err
		}
		if t, err := m.prove(d); err != nil {
			m.dropped = append(m.dropped, Dropped{Custom, own.Name, err.Error()})
		} else {
			t.Name, t.Kind, t.Split, m.tasks = own.Name, Custom, m.splitOfChanges(t.goal), append(m.tasks, t)
		}
	}

	const patience = 3 // scenes in a row that give nothing new
	m.random = rand.New(rand.NewPCG(options.Seed, 1))
	m.fill(min(options.Count, fromRecording))
	for n, barren := 1, 0; m.made < options.Count && barren < patience && ctx.Err() == nil; n++ {
		before, calls := m.made, m.nearMisses()
		if len(calls) == 0 {
			m.fill(options.Count) // nothing can be written, so this is the only state there is
		} else if m.stage(fmt.Sprintf("start-%03d", n), calls, seq.Either(n%oneIn == 0, Test, Train)) == nil {
			m.fill(min(options.Count, m.made+perScene))
		}
		barren = seq.Either(m.made > before, 0, barren+1)
	}
	return m.tasks, m.dropped, ctx.Err()
}

// maker keeps the tasks of one build.
type maker struct {
	*app
	tasks      []*Task
	dropped    []Dropped
	seen       map[string]bool  // prompts and identities
	failures   []map[string]int // of each deck
	made, turn int              // of the derived ones
}

// fill draws tasks from the present scene until there are so many, or it gives no more.
func (m *maker) fill(count int) {
	rota := m.rota()
	for exhausted := 0; m.made < count && exhausted < len(rota) && m.ctx.Err() == nil; m.turn++ {
		decks := rota[m.turn%len(rota)]
		if exhausted++; seq.Some(decks, func(d *deck) bool { return d.draw(m.app, m.keep) }) {
			exhausted = 0
		}
	}
}

// keep proves a draft and adds it, unless it repeats another or would mix the splits.
func (m *maker) keep(kind string, d *draft) bool {
	split, apart := m.splitFor(d.targets)
	if split = cmp.Or(m.splits[d.group], split); !apart || m.seen[d.prompt] || m.namesTool(d.prompt) {
		return false
	}
	key := m.identity(d)
	if m.seen[d.prompt] = true; m.seen[key] {
		return false
	}
	m.seen[key] = true
	t, err := m.prove(d)
	if err != nil {
		m.dropped = append(m.dropped, Dropped{kind, slug(d.name), err.Error()})
		return false
	}
	m.made++
	t.Name, t.Kind, t.Split, m.tasks = fmt.Sprintf("%03d-%s", m.made, slug(d.name)), kind, split, append(m.tasks, t)
	t.Targets = seq.Unique(seq.Map(d.targets, (*entity).identity))
	if d.group != "" {
		t.Targets = []string{d.group}
	}
	for _, target := range t.Targets {
		m.splits[target] = split
	}
	return true
}

// identity is the same for two drafts that ask for the same thing in different words.
func (a *app) identity(d *draft) string {
	if d.answer != nil {
		return d.about
	}
	var marks []string
	if out, err := a.run(a.start, d.calls...); err == nil {
		for _, c := range out.changes {
			for _, field := range a.kindOf(c.Type).moved(c.Before, c.After) {
				marks = append(marks, fmt.Sprint(c.Type, c.ID, field, a.rules.Plain(c.Type, field, c.After.Get(field))))
			}
		}
	}
	return strings.Join(marks, "\n")
}

func (a *app) namesTool(prompt string) bool {
	for _, tool := range a.replica.Manifest.Tools {
		if strings.Contains(tool.Name, "_") && strings.Contains(prompt, tool.Name) ||
			len(tool.PathTemplate) > 1 && strings.Contains(prompt, tool.PathTemplate) {
			return true
		}
	}
	return false
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string { return strings.Trim(notInName.ReplaceAllString(name, "-"), "-") }

func pick[T any](a *app, values []T) T { return values[a.random.IntN(len(values))] }

func shuffled[T any](a *app, values []T) []T {
	values = slices.Clone(values)
	a.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

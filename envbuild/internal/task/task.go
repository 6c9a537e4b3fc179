// Package task derives tasks for agents from a replica, and proves their verifiers.
//
// It treats the model as a black box. The recorded calls are replayed and their arguments traced to entities, which
// gives recipes. A recipe is aimed at another entity and run, and the prompt is worded from what then changed. The
// verifier expects that change and no other, and a task is kept only if wrong attempts at it score 0.
package task

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/serve"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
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
	Name   string  `json:"name"`
	Kind   string  `json:"kind"`
	Prompt string  `json:"prompt"`
	Trials []Trial `json:"trials"` // the reference first

	goal  *goal
	steps []byte // the file of its steps, if an earlier bundle's is kept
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

// app is what is known about a replica, by reading its state and trying its tools.
type app struct {
	ctx     context.Context
	replica *replica.Replica
	model   *interp.Program
	server  *serve.Environment
	tools   map[string]*manifest.Tool // those offered
	stateID string
	random  *rand.Rand

	start      *interp.World
	initial    *snapshot
	kinds      []*kind
	byTemplate map[string]*kind
	digests    map[string]uint64 // of the start, by type

	recipes    []*recipe
	allEditors []editor
	writes     []Call
	detours    map[*kind][]Call
}

func study(ctx context.Context, r *replica.Replica, server *serve.Environment, stateID string) *app {
	a := &app{
		ctx: ctx, replica: r, model: r.Model, server: server, stateID: stateID, start: r.Start(), random: rand.New(rand.NewPCG(0, 0)),
		tools: map[string]*manifest.Tool{}, byTemplate: map[string]*kind{}, digests: map[string]uint64{}, detours: map[*kind][]Call{},
	}
	for _, tool := range r.Manifest.Tools {
		if slices.ContainsFunc(server.Tools(), func(offered serve.Tool) bool { return offered.Name == tool.Name }) {
			a.tools[tool.Name] = tool
		}
	}
	a.readTypes()
	a.dropNamesakes()
	a.replay()
	a.digestStart()
	a.survey()
	a.allEditors = slices.DeleteFunc(a.editors(), func(ed editor) bool { return len(ed.kind.all) == 0 })
	a.rehearse()
	return a
}

// dropNamesakes gives up the tools for which a kind's noun would be wrong. One type may hold several sorts of thing,
// each with its own routes, and it is named after only one of them.
func (a *app) dropNamesakes() {
	for _, k := range a.kinds {
		if !slices.ContainsFunc(k.Fields, func(field string) bool { return sorts.Has(field) && len(k.choices(field)) > 1 }) {
			continue
		}
		var named, others []string
		for name, tool := range a.tools {
			if view, write := a.replica.View(tool), a.replica.Write(tool); view != nil && view.Type == k.Name || write != nil && write.Type == k.Name {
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

// Make returns the user's own tasks and then the derived ones, which are fewer than asked if the state gives no more.
// The replica must have a model. Equal inputs give equal tasks, and a larger count only adds to them.
func Make(ctx context.Context, r *replica.Replica, server *serve.Environment, options Options) (tasks []*Task, dropped []Dropped, err error) {
	a := study(ctx, r, server, options.StateID)
	for i, own := range options.Own {
		d, err := a.adopt(own, i)
		if err != nil {
			return nil, nil, err
		}
		if t, err := a.prove(d); err != nil {
			dropped = append(dropped, Dropped{Custom, own.Name, err.Error()})
		} else {
			t.Name, t.Kind, tasks = own.Name, Custom, append(tasks, t)
		}
	}

	a.random = rand.New(rand.NewPCG(options.Seed, 1))
	decks, seen := a.decks(), map[string]bool{}
	order := []string{Write, Question, Chain, Write, Chain, Question, Write, Chain}
	for turn, made, exhausted := 0, 0, 0; made < options.Count && exhausted < len(order) && ctx.Err() == nil; turn++ {
		kind := order[turn%len(order)]
		t := decks[kind].draw(a, func(d *draft) *Task {
			if seen[d.prompt] || a.namesTool(d.prompt) {
				return nil
			}
			key := a.identity(d)
			if seen[d.prompt] = true; seen[key] {
				return nil
			}
			seen[key] = true
			t, err := a.prove(d)
			if err != nil {
				dropped = append(dropped, Dropped{kind, slug(d.name), err.Error()})
				return nil
			}
			t.Name, t.Kind = fmt.Sprintf("%03d-%s", made+1, slug(d.name)), kind
			return t
		})
		if exhausted++; t != nil {
			tasks, made, exhausted = append(tasks, t), made+1, 0
		}
	}
	return tasks, dropped, ctx.Err()
}

// identity is the same for two drafts that ask for the same thing in different words.
func (a *app) identity(d *draft) string {
	if d.answer != nil {
		return d.about
	}
	var marks []string
	if out, err := a.run(a.start, d.calls...); err == nil {
		for _, c := range out.changes {
			marks = append(marks, fmt.Sprint(c.Type, c.ID, a.kindOf(c.Type).digest(c.After, nil)))
		}
	}
	return strings.Join(marks, "\n")
}

func (a *app) namesTool(prompt string) bool {
	for _, tool := range a.replica.Manifest.Tools {
		if strings.Contains(tool.Name, "_") && strings.Contains(prompt, tool.Name) || len(tool.PathTemplate) > 1 && strings.Contains(prompt, tool.PathTemplate) {
			return true
		}
	}
	return false
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string { return strings.Trim(notInName.ReplaceAllString(name, "-"), "-") }

// deck deals from groups of sources in turn, so that every kind of task comes up before any comes up twice.
type deck struct {
	groups  map[string][]source
	names   []string
	pending []string
}

func (d *deck) add(group string, s source) {
	if d.groups[group] == nil {
		d.names = append(d.names, group)
	}
	d.groups[group] = append(d.groups[group], s)
}

// draw returns the next task that keep makes of a draft, or nil. A group that gives none in many tries is put away.
func (d *deck) draw(a *app, keep func(*draft) *Task) *Task {
	const tries = 40
	for len(d.names) > 0 && a.ctx.Err() == nil {
		if len(d.pending) == 0 {
			d.pending = shuffled(a, d.names)
		}
		group := d.pending[0]
		d.pending = d.pending[1:]
		for range tries {
			if draft := pick(a, d.groups[group])(); draft != nil {
				if t := keep(draft); t != nil {
					return t
				}
			}
		}
		d.names = slices.DeleteFunc(d.names, func(name string) bool { return name == group })
	}
	return nil
}

func (a *app) decks() map[string]*deck {
	questions, writes, chains := &deck{groups: map[string][]source{}}, &deck{groups: map[string][]source{}}, &deck{groups: map[string][]source{}}
	for _, ed := range a.allEditors {
		group := fmt.Sprint(ed.kind.Name, " ", ed.effect)
		if ed.slot == nil {
			group += ed.Tool
		} else if m := ed.slot.meaning(); len(m.via) > 0 || ed.slot.value.Kind() == jsontree.Bool {
			group += m.root()
		}
		writes.add(group, a.editing(ed, false))
		chains.add(group, a.editing(ed, true))
		if ed.effect == updates {
			chains.add(ed.kind.Name+" all", a.editingAll(ed))
		}
	}
	for _, r := range a.recipes {
		if r.effect != creates {
			continue
		}
		writes.add(r.kind.Name+" new", a.creating(r))
		for _, ed := range a.allEditors {
			if ed.slot != nil && len(ed.slot.meaning().via) > 0 && ed.kind.links[ed.slot.meaning().root()].to == r.kind {
				chains.add(r.kind.Name+" linked", a.creatingAndLinking(r, ed))
			}
		}
	}
	for _, k := range a.subjects() {
		if editors := slices.DeleteFunc(slices.Clone(a.allEditors), func(ed editor) bool { return ed.kind != k || ed.effect != updates }); len(editors) > 1 {
			chains.add(k.Name+" twice", a.editingTwice(editors))
		}
		questions.add(k.Name+" value", a.askingValue(k))
		questions.add(k.Name+" name", a.askingName(k))
		questions.add(k.Name+" count", a.askingCount(k))
	}
	return map[string]*deck{Question: questions, Write: writes, Chain: chains}
}

// subjects returns the kinds that people work with: those that are written or linked, unlike a schema or a list of locales.
// Where nothing is, all will do.
func (a *app) subjects() []*kind {
	all := slices.DeleteFunc(slices.Clone(a.kinds), func(k *kind) bool { return k.noun == "" || len(k.all) < 2 || len(k.Fields) == 0 })
	central := map[*kind]bool{}
	for _, r := range a.recipes {
		if r.effect != reads {
			central[r.kind] = true
			for _, l := range r.kind.links {
				central[l.to] = true
			}
		}
	}
	if len(central) == 0 {
		return all
	}
	return slices.DeleteFunc(all, func(k *kind) bool { return !central[k] })
}

func pick[T any](a *app, values []T) T { return values[a.random.IntN(len(values))] }

func shuffled[T any](a *app, values []T) []T {
	values = slices.Clone(values)
	a.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

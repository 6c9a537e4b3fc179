package task

import (
	"fmt"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// scene is a state that tasks start from, with what reading it and trying writes on it show.
type scene struct {
	*setup
	start   *interp.World
	loaded  *interp.World // the same data as AgentEnv's steps load it; nil for the recording's own state
	initial *snapshot
	grader  *grade.Start

	allEditors []editor
	writes     []Call
	detours    map[*kind][]Call
}

// setup is how a scene comes from the recording's state. It is empty for that state itself.
type setup struct {
	name     string
	calls    []Call
	seed     string // the digest of the document
	document []byte
	split    string // of the entities that it adds and that have no place to take one from
}

// enter makes a scene the one that all else works in.
func (a *app) enter(s *scene) {
	a.scene = s
	for _, k := range a.kinds {
		k.all, k.seen = s.initial.byKind[k], s.initial.seenOf(k)
	}
}

// stage runs some calls on the recording's state, and enters the scene that they leave.
func (a *app) stage(name string, calls []Call, split string) error {
	s := &scene{setup: &setup{name: name, split: split}, start: a.replica.Start(), detours: map[*kind][]Call{}}
	if len(calls) > 0 {
		out, err := a.run(s.start, calls...)
		if err != nil {
			return fmt.Errorf("its starting state cannot be made: %w", err)
		}
		if s.document, s.seed, s.loaded, err = a.server.Seed(out.world); err != nil {
			return fmt.Errorf("its starting state cannot be loaded: %w", err)
		}
		s.start, s.calls = out.world.Settled(), out.calls
	}
	s.initial, s.grader = a.snapshotOf(s.start), grade.NewStart(a.model, s.start, a.rules)
	a.enter(s)
	a.survey()
	s.allEditors = seq.Drop(a.editors(), func(ed editor) bool { return len(ed.kind.all) == 0 })
	a.rehearse()
	return nil
}

// nearMisses returns calls that surround a few entities of each kind with others that differ from them in little, and
// then change some of the recorded ones. So a description needs all of its parts, and no answer can be remembered.
func (a *app) nearMisses() []Call {
	const mostKinds, recordedEdits = 8, 6
	a.enter(a.origin)
	j := a.newJob()
	creators := seq.Keep(shuffled(a, a.recipes), func(r *recipe) bool { return r.effect == creates })
	for _, same := range seq.Head(seq.GroupBy(creators, func(r *recipe) *kind { return r.kind }), mostKinds) {
		k := same[0].kind
		// The more that can be said of a kind, the more of it there is to tell apart.
		groups := 1 + min(len(seq.Keep(a.allEditors, func(ed editor) bool { return ed.kind == k && ed.describes() }))/2,
			2)
		for range groups {
			var original *entity
			if len(k.all) > 0 {
				original = pick(a, k.all)
			}
			for range groups + a.random.IntN(3) {
				made, _, ok := j.create(pick(a, same), placement{like: original, near: a.random.IntN(2) == 0})
				if !ok { // its place may hold only one
					made, _, ok = j.create(pick(a, same), placement{})
				}
				if ok {
					j.vary(made, original)
					j.world = j.world.Settled()
				}
			}
		}
	}
	editors := seq.Keep(a.allEditors, editor.describes)
	for range recordedEdits * seq.OneIf(len(editors) > 0) {
		ed := pick(a, editors)
		if d, _, ok := a.anyEdit(j.world, ed, pick(a, ed.kind.all)); ok && d.verb != "move" {
			j.do(d.call)
		}
	}
	return seq.Head(j.resolved, limits.TaskCalls)
}

// describes holds for an editor of a field that several entities can share a value of.
func (ed editor) describes() bool {
	if ed.slot == nil {
		return false
	}
	field := ed.slot.root()
	return field != ed.kind.label && !ed.slot.inPath && ed.kind.preposition(field) == "" &&
		(ed.kind.links[field] != nil || ed.slot.value.Kind() == jsontree.Bool || ed.kind.choices(field) != nil)
}

// vary gives a new entity the original's value in most fields that can be shared, and any value in the others.
func (j *job) vary(made, original *entity) {
	editors := seq.Keep(shuffled(j.app, j.allEditors), func(ed editor) bool {
		return ed.kind == made.kind && ed.describes()
	})
	for _, same := range seq.Head(seq.GroupBy(editors, func(ed editor) string { return ed.slot.root() }), 4) {
		ed := same[0]
		options := shuffled(j.app, j.options(made, ed.slot))
		if original != nil && j.random.IntN(3) > 0 {
			options = slices.DeleteFunc(options, func(o option) bool {
				return !holds(ed.slot.values(original), o.value)
			})
		}
		if len(options) > 0 {
			if d, ok := j.edit(j.world, ed, made, options[0]); ok {
				j.do(d.call)
			}
		}
	}
}

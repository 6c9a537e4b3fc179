package task

import (
	"fmt"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// deck deals from groups of sources in turn, so that every sort of task comes up before any comes up twice.
type deck struct {
	kind    string
	least   int // calls of a reference
	groups  map[string][]source
	names   []string
	pending []string
	// failures counts the scenes in a row in which a group gave nothing. Each halves its tries.
	failures map[string]int
}

func (d *deck) add(group string, s source) {
	if d.groups[group] == nil {
		d.names = append(d.names, group)
	}
	d.groups[group] = append(d.groups[group], s)
}

// draw offers drafts until one is kept, and reports whether one was. A group that gives none in many tries is put away.
func (d *deck) draw(a *app, keep func(kind string, d *draft) bool) bool {
	const tries = 30
	for len(d.names) > 0 && a.ctx.Err() == nil {
		if len(d.pending) == 0 {
			d.pending = shuffled(a, d.names)
		}
		group := d.pending[0]
		d.pending = d.pending[1:]
		for range tries >> min(d.failures[group], 2) {
			if draft := pick(a, d.groups[group])(); draft != nil && len(draft.calls) >= d.least && keep(d.kind, draft) {
				d.failures[group] = 0
				return true
			}
		}
		d.failures[group]++
		d.names = slices.DeleteFunc(d.names, func(name string) bool { return name == group })
	}
	return false
}

// decks are the sources of one scene.
type decks struct {
	questions, farQuestions, writes, chains, workflows, impossible, impossibleChains *deck
}

// rota returns, for each turn of a round, the decks to try in order.
func (m *maker) rota() [][]*deck {
	made := 0
	of := func(kind string) *deck {
		if made++; len(m.failures) < made {
			m.failures = append(m.failures, map[string]int{})
		}
		return &deck{kind: kind, groups: map[string][]source{}, failures: m.failures[made-1]}
	}
	d := decks{of(Question), of(Question), of(Write), of(Chain), of(Chain), of(Write), of(Chain)}
	m.addEdits(d)
	m.addCreations(d)
	m.addQuestions(d)
	const long = 5
	longer := func(from *deck) *deck {
		d := of(from.kind)
		d.least, d.groups, d.names = long, from.groups, slices.Clone(from.names)
		return d
	}
	write, question, chain := []*deck{d.writes}, []*deck{d.questions}, []*deck{d.chains}
	workflow := []*deck{longer(d.workflows), d.workflows, d.chains}
	far := []*deck{longer(d.farQuestions), d.farQuestions, d.questions}
	return [][]*deck{
		write, question, workflow, write, chain, far, {d.impossible, d.writes}, workflow,
		write, workflow, {d.farQuestions, d.questions}, workflow, chain, question,
		{d.impossibleChains, d.chains}, workflow,
		workflow, far, workflow, chain,
	}
}

func (a *app) addEdits(d decks) {
	updaters := seq.Keep(a.allEditors, func(ed editor) bool { return ed.effect == updates })
	for _, ed := range a.allEditors {
		group := fmt.Sprint(ed.kind.Name, " ", ed.effect)
		if ed.slot == nil {
			group += ed.Tool
		} else if ed.link() != nil || ed.slot.value.Kind() == jsontree.Bool {
			group += ed.slot.root()
		}
		d.writes.add(group, a.editing(ed, byName))
		d.chains.add(group, a.editing(ed, byLooks))
		d.chains.add(ed.kind.Name+" far", a.editing(ed, byRelation))
		d.impossible.add("subject", a.missingSubject(ed, byName))
		d.impossibleChains.add("subject", a.missingSubject(ed, byLooks))
		if ed.slot == nil || ed.describes() || ed.link() != nil {
			d.workflows.add(fmt.Sprint(ed.kind.Name, " all ", ed.effect), a.editingAll(ed, nil))
		}
		if l := ed.link(); l != nil {
			d.impossible.add("value", a.missingValue(ed))
			for _, remover := range a.allEditors {
				if !l.many && remover.kind == l.to && remover.effect == deletes {
					d.workflows.add(l.to.Name+" merge", a.merging(ed, remover))
				}
			}
			if !l.many {
				d.chains.add(ed.kind.Name+" copy", a.copying(ed))
			}
		}
	}
	for _, same := range seq.GroupBy(updaters, func(ed editor) *kind { return ed.kind }) {
		if name := same[0].kind.Name; len(same) > 1 {
			d.chains.add(name+" twice", a.editingTwice(same))
			if same = seq.Keep(same, func(ed editor) bool { return ed.describes() }); len(same) > 0 {
				d.chains.add(name+" if", a.deciding(same, false))
				d.workflows.add(name+" if", a.deciding(same, true))
			}
		}
	}
	if len(updaters) > 2 {
		d.workflows.add("errands", a.runningErrands(updaters))
	}
}

func (a *app) addCreations(d decks) {
	creators := seq.Keep(a.recipes, func(r *recipe) bool { return r.effect == creates })
	for _, r := range creators {
		k := r.kind
		if d.writes.add(k.Name+" new", a.creating(r)); len(k.all) > 0 {
			d.impossible.add("taken", a.takenName(r))
		}
		for _, ed := range a.allEditors {
			if l := ed.link(); l != nil && l.to == k {
				d.chains.add(k.Name+" linked", a.creatingAndLinking(r, ed, false))
				d.workflows.add(k.Name+" linked", a.creatingAndLinking(r, ed, true))
			}
			if ed.describes() && ed.kind != k && k.placeAt(ed.kind) != "" {
				d.chains.add(k.Name+" remark", a.editingAndRemarking(ed, r))
				if remarks.Has(k.noun) {
					d.workflows.add(k.Name+" remarks", a.editingAll(ed, r))
				}
			}
		}
		// What a state does not store cannot be followed to a new entity, whose id is not known beforehand.
		inside := seq.Keep(creators, func(child *recipe) bool {
			field := child.kind.placeAt(k)
			return field != "" && child.kind != k && slices.Contains(k.Fields, child.kind.links[field].column)
		})
		if len(inside) > 0 {
			d.workflows.add(k.Name+" set up", a.settingUp(r, inside))
		}
	}
}

func (a *app) addQuestions(d decks) {
	for _, k := range a.subjects() {
		d.questions.add(k.Name+" value", a.askingValue(k, byName, byLooks))
		d.questions.add(k.Name+" name", a.askingName(k, byLooks))
		d.questions.add(k.Name+" count", a.askingCount(k))
		d.farQuestions.add(k.Name+" far", a.askingValue(k, byRelation))
		d.farQuestions.add(k.Name+" far", a.askingName(k, byRelation))
		d.farQuestions.add(k.Name+" total", a.askingTotal(k))
		for _, field := range k.Fields {
			if l := k.links[field]; l != nil && l.to != k && len(l.to.all) > 2 &&
				(k.preposition(field) != "" || k.called(field) != "") {
				d.farQuestions.add(k.Name+" by "+field, a.comparing(k, field))
			}
		}
	}
}

// subjects returns the kinds that people work with: those that are written or linked, unlike a schema or a list of
// locales. Where nothing is, all will do.
func (a *app) subjects() []*kind {
	all := seq.Drop(a.kinds, func(k *kind) bool { return k.noun == "" || len(k.all) < 2 || len(k.Fields) == 0 })
	central := map[*kind]bool{}
	for _, r := range a.recipes {
		if r.effect != reads {
			central[r.kind] = true
			for _, l := range r.kind.links {
				central[l.to] = true
			}
		}
	}
	return seq.Keep(all, func(k *kind) bool { return central[k] || len(central) == 0 })
}

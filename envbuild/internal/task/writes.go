package task

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// distance is how far a prompt leaves an agent from an entity.
type distance int

const (
	byName     distance = iota
	byLooks             // it is described
	byRelation          // it is up to three links from one that is named or described
)

// subjectFor words an entity, with no use of the fields that are about to change or are asked for.
func (a *app) subjectFor(e *entity, far distance, changing ...string) (phrase, bool) {
	switch far {
	case byLooks:
		return a.described(e, changing...)
	case byRelation:
		return a.reached(e, 3, false)
	}
	return e.named()
}

// clause words an edit of a subject. A long subject is found first.
func (d edit) clause(k *kind, subject string) string {
	intricate := strings.Contains(subject, " whose ") || strings.Contains(subject, " that ") || len(subject) > 70
	if intricate && !strings.HasSuffix(d.text, subjectMark) {
		return "find " + subject + ", and " + d.ofIt(k)
	}
	return d.of(subject)
}

func (d edit) ofIt(k *kind) string {
	if people.Has(k.noun) {
		return d.ofOwner("them", "their")
	}
	return d.ofOwner("it", "its")
}

func (d edit) ofThat(k *kind) string { return d.ofOwner("that "+k.noun, "that "+k.noun+"'s") }

func (d edit) ofOwner(object, possessive string) string {
	for _, verb := range []string{"set", "change"} {
		if rest, found := strings.CutPrefix(d.text, verb+" the "); found {
			return verb + " " + possessive + " " + strings.Replace(rest, " of "+subjectMark, "", 1)
		}
	}
	return d.of(object)
}

// onAnother makes the same edit on another entity, one in the same place if it can.
func (a *app) onAnother(ed editor, e *entity, o option) []Call {
	others := seq.Drop(e.kind.all, func(other *entity) bool { return other == e })
	beside := seq.Keep(others, func(other *entity) bool { return other.place() == e.place() })
	for _, other := range slices.Concat(seq.Thin(beside, 4), seq.Thin(others, 8)) {
		if d, ok := a.edit(a.start, ed, other, o); ok {
			return []Call{d.call}
		}
	}
	return nil
}

func (a *app) editing(ed editor, far distance) source {
	return func() *draft {
		e, j := pick(a, ed.kind.all), a.newJob()
		if far == byLooks {
			e = a.pickKnown(ed.kind)
		}
		d, o, ok := a.anyEdit(a.start, ed, e)
		if !ok {
			return nil
		}
		subject, ok := a.subjectFor(e, far, d.field)
		if !ok {
			return nil
		}
		j.apply(ed, e, o, d)
		task := j.draft(d.verb+" "+e.kind.noun, a.request(d.clause(e.kind, j.say(subject)), d.afterword...))
		if task != nil {
			task.wrong = a.onAnother(ed, e, o)
		}
		return task
	}
}

// plain holds for an edit that leaves its entity where it is and as it is called, so that other steps can speak of it.
func (d edit) plain(k *kind) bool {
	return d.field != "" && d.field != k.label && d.verb != "delete" && d.verb != "move"
}

// editingTwice finds an entity without its name and changes two of its fields.
func (a *app) editingTwice(editors []editor) source {
	return func() *draft {
		k, j := editors[0].kind, a.newJob()
		e := pick(a, k.all)
		var edits []edit
		for _, ed := range seq.Head(shuffled(a, editors), 2) {
			d, o, ok := a.anyEdit(j.world, ed, e)
			if !ok || !d.plain(k) || len(edits) > 0 && d.field == edits[0].field {
				return nil
			}
			j.apply(ed, e, o, d)
			edits = append(edits, d)
		}
		subject, ok := a.subjectFor(e, pick(a, []distance{byLooks, byLooks, byRelation}), edits[0].field,
			edits[1].field)
		if !ok {
			return nil
		}
		return j.draft("edit "+k.noun, a.request(edits[0].clause(k, j.say(subject)), "Also "+edits[1].ofThat(k)+"."))
	}
}

// copying gives an entity the link that another one has, which the agent must look up.
func (a *app) copying(ed editor) source {
	return func() *draft {
		k, j, m := ed.kind, a.newJob(), ed.slot.route
		e, model := pick(a, k.all), pick(a, k.all)
		target := seq.Last(model.follow(m.root()))
		other, named := model.named()
		if e == model || target == nil || !named || !model.shows(m.root()) || !together(e, m.root(), target) ||
			k.called(m.root()) == "" {
			return nil
		}
		o := option{m.onward().first(target), target, &phrase{"the same " + k.called(m.root()) + " as " + other.text,
			append(other.needs, need{entity: model, field: m.root()}, need{entity: target, address: true})}}
		d, ok := a.edit(a.start, ed, e, o)
		subject, found := a.subjectFor(e, pick(a, []distance{byName, byLooks}), m.root())
		if !ok || !found {
			return nil
		}
		d.text = "give " + subjectMark + " " + o.said.text
		j.apply(ed, e, o, d)
		return j.draft("match "+k.noun, a.request(d.clause(k, j.say(subject))))
	}
}

func (a *app) creating(r *recipe) source {
	return func() *draft {
		j := a.newJob()
		made, request, ok := j.create(r, placement{})
		if !ok {
			return nil
		}
		j.targets = seq.Head(made.places(), 1)
		return j.draft("create "+r.kind.noun, a.request(request))
	}
}

package task

import (
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// The sources here make requests that cannot be done. Each is worded and named like one that can.

// refusing finishes such a draft. The wrong calls are what an agent might do instead.
func (j *job) refusing(name, prompt string, wrong Call) *draft {
	d := j.draft(name, prompt)
	if d == nil || len(d.calls) == 0 {
		return nil
	}
	d.answer, d.computed, d.about, d.wrong = &answer{Is: jsontree.NewString(grade.Impossible)}, true, name+" "+
		prompt, []Call{wrong}
	return d
}

// unknownName returns a label that is no part of any entity's.
func (a *app) unknownName(like *entity) *jsontree.Value {
	k := like.kind
	v := a.fresh(k, k.label, like.get(k.label))
	if !sayable(v) || seq.Some(k.all, func(e *entity) bool { return containsWords(e.get(k.label).Text(), v.Text()) }) {
		return nil
	}
	return v
}

// missingSubject asks for an edit of something that is not there: by a name, or by two facts that no one entity has.
func (a *app) missingSubject(ed editor, far distance) source {
	return func() *draft {
		k, e, j := ed.kind, a.pickKnown(ed.kind), a.newJob()
		d, _, ok := a.anyEdit(a.start, ed, e)
		if !ok || len(e.scopes()) == 0 {
			return nil
		}
		s := e.scopes()[0]
		var subject string
		if far == byName {
			name := a.unknownName(e)
			if name == nil || !e.shows(k.label) {
				return nil
			}
			j.say(s.words("", "", nil))
			subject = strings.TrimSpace(k.calling(k.label, name) + " " + seq.Either(k.folder() == "", s.text, ""))
		} else {
			own, others := s.telling(e, d.field), s.telling(pick(a, s.members), d.field)
			if len(own) == 0 || len(others) == 0 {
				return nil
			}
			facts := []fact{pick(a, own), pick(a, others)}
			near := seq.Keep(s.members, func(m *entity) bool { return facts[0].holds(m) || facts[1].holds(m) })
			if facts[0].field == facts[1].field || len(fitting(s.members, facts...)) > 0 ||
				!(group{facts: facts, fit: near}).visible() {
				return nil
			}
			subject = j.say(s.words("the", k.noun, fitting(s.members, facts[0]), facts...))
		}
		return j.refusing(d.verb+" "+k.noun, a.request(d.clause(k, subject), d.afterword...), d.call)
	}
}

// missingValue asks to link an entity to one that is not there, and that no tool can make.
func (a *app) missingValue(ed editor) source {
	return func() *draft {
		e, j, to := pick(a, ed.kind.all), a.newJob(), ed.link().to
		d, o, ok := a.anyEdit(a.start, ed, e)
		subject, named := e.named()
		if !ok || !named || !to.whole || d.verb == "detach" || o.target.title() == nil ||
			seq.Some(a.model.Summary.Writes, func(w model.WriteInfo) bool { return w.Type == to.Name && w.Served }) {
			return nil
		}
		name, real := a.unknownName(o.target), quote(o.target.title())
		if name == nil || !strings.Contains(d.text, real) {
			return nil
		}
		d.text = strings.Replace(d.text, real, quote(name), 1)
		j.say(scope{members: to.all}.words("", "", nil))
		return j.refusing(d.verb+" "+e.kind.noun, a.request(d.clause(e.kind, subject.text)), d.call)
	}
}

// takenName asks for a new entity with a name that is in use, where the application is known to refuse that.
func (a *app) takenName(r *recipe) source {
	return func() *draft {
		k, j := r.kind, a.newJob()
		e := pick(a, k.all)
		c, ok := a.create(a.start, r, placement{like: e})
		slot := seq.First(r.slots, func(s slot) bool { return s.field == k.label && len(s.via) == 0 })
		if !ok || slot.steps == nil || !sayable(e.get(k.label)) || !e.listed() {
			return nil
		}
		reply, _, err := a.server.Try(a.start, r.Tool, slot.put(c.call.Arguments, e.get(k.label)))
		if err != nil || reply.Status < http.StatusBadRequest || len(reply.Doubts) > 0 {
			return nil
		}
		j.needs = append(c.needs, need{entity: e})
		return j.refusing("create "+k.noun, a.request(strings.Replace(c.text, quote(c.made.get(k.label)),
			quote(e.get(k.label)), 1)), c.call)
	}
}

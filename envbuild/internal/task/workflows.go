package task

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/seq"
)

// The sources here make tasks of several writes.

const mostInGroup = 8

// each makes one edit on all the entities that it would change, and reports whether the others already are as it asks.
func (j *job) each(ed editor, entities []*entity, o option, like edit) bool {
	for _, e := range entities {
		d, ok := j.edit(j.world, ed, e, o)
		switch held := ed.slot != nil && holds(ed.slot.values(e), o.value); {
		case o.target != nil && !together(e, like.field, o.target):
			return false
		case ed.slot != nil && held == (like.verb != "detach"):
		case !ok || d.verb != like.verb || d.field != like.field || ed.slot == nil && d.text != like.text:
			return false
		default:
			j.apply(ed, e, o, d)
		}
	}
	return true
}

// sharedEdit picks an edit that makes sense for many entities at once.
func (a *app) sharedEdit(j *job, ed editor, e *entity) (edit, option, bool) {
	d, o, ok := a.anyEdit(j.world, ed, e)
	return d, o, ok && d.field != e.kind.label && (d.verb != "update" || o.target != nil || e.kind.enumerates(d.field))
}

// editingAll makes one change to each entity of a group, and may then remark on each.
func (a *app) editingAll(ed editor, remark *recipe) source {
	return func() *draft {
		k, e, j := ed.kind, a.pickKnown(ed.kind), a.newJob()
		d, o, ok := a.sharedEdit(j, ed, e)
		g, found := a.groupAround(e, 2, mostInGroup, seq.Either(d.verb == "move", []string{d.field}, nil)...)
		if !ok || !found || d.verb == "delete" && len(g.facts) == 0 || !j.each(ed, g.fit, o, d) || len(j.targets) < 2 {
			return nil
		}
		clause := "find " + j.say(g.worded("every", k.noun)) + ", and " + d.of("each one")
		if remark != nil {
			request, ok := j.remarkOn(remark, g.fit, "each of them")
			if !ok || !d.plain(k) || len(j.targets) < len(g.fit) {
				return nil
			}
			d.afterword = []string{"Also " + request + "."}
		}
		return j.draft(d.verb+" "+plural(k.noun), a.request(clause, d.afterword...))
	}
}

// remarkOn creates the same thing under each of some entities, which the request calls by an alias.
func (j *job) remarkOn(r *recipe, entities []*entity, alias string) (request string, ok bool) {
	where := placement{values: values{}}
	for _, e := range entities {
		where.under, e.alias = e, alias
		_, text, made := j.create(r, where)
		_, said, _ := strings.Cut(text, " ") // all but the verb, which is drawn
		if e.alias = ""; !made || request != "" && !strings.HasSuffix(request, said) {
			return "", false
		}
		request, j.needs = text, append(j.needs, need{entity: e, address: true})
	}
	return request, true
}

// editingAndRemarking finds an entity without its name, changes it, and creates something under it.
func (a *app) editingAndRemarking(ed editor, r *recipe) source {
	return func() *draft {
		k, e, j := ed.kind, pick(a, ed.kind.all), a.newJob()
		d, o, ok := a.anyEdit(a.start, ed, e)
		subject, found := a.subjectFor(e, pick(a, []distance{byLooks, byRelation}), d.field)
		if !ok || !found || !d.plain(k) {
			return nil
		}
		j.apply(ed, e, o, d)
		request, ok := j.remarkOn(r, []*entity{e}, "that "+k.noun)
		if !ok {
			return nil
		}
		return j.draft("follow up "+k.noun, a.request(d.clause(k, j.say(subject)), "Then "+request+"."))
	}
}

// deciding makes one of two edits, by a fact that the agent must look up: on one entity, or on each of a group.
func (a *app) deciding(editors []editor, many bool) source {
	return func() *draft {
		k, j := editors[0].kind, a.newJob()
		e, yes, no := pick(a, k.all), pick(a, editors), pick(a, editors)
		g, found := a.groupAround(e, 3, mostInGroup)
		tested := pick(a, seq.Either(many && found, g.fit, []*entity{e, pick(a, k.all)}))
		tests := seq.Keep(tested.facts(), func(f fact) bool {
			return f.stance == leading || strings.HasPrefix(f.text, "whose ") &&
				(k.links[f.field] != nil || k.enumerates(f.field))
		})
		ifYes, oYes, okYes := a.sharedEdit(j, yes, e)
		ifNo, oNo, okNo := a.sharedEdit(j, no, e)
		if len(tests) == 0 || !okYes || !okNo || !ifYes.plain(k) || !ifNo.plain(k) || ifYes.text == ifNo.text ||
			many && !found {
			return nil
		}
		test, members := pick(a, tests), seq.Either(many, g.fit, []*entity{e})
		var subject phrase
		if many {
			subject = g.worded("every", k.noun, test.field)
		} else {
			subject, found = a.subjectFor(e, pick(a, []distance{byName, byLooks, byRelation}), test.field, ifYes.field,
				ifNo.field)
		}
		passing, failing := seq.Keep(members, test.holds), seq.Drop(members, test.holds)
		if !found || !seq.Every(members, func(m *entity) bool { return m.shows(test.field) }) ||
			!j.each(yes, passing, oYes, ifYes) || !j.each(no, failing, oNo, ifNo) || len(j.calls) < len(members) ||
			many && min(len(passing), len(failing)) == 0 {
			return nil
		}
		for _, m := range members {
			j.needs = append(j.needs, need{entity: m, field: test.field})
		}
		its, it := "its", "it is"
		if people.Has(k.noun) {
			its, it = "their", "they are"
		}
		condition := it + " " + strings.Replace(test.text, "non-", "not ", 1)
		if rest, found := strings.CutPrefix(test.text, "whose"); found {
			condition = its + rest
		}
		task := j.draft("decide "+seq.Either(many, plural(k.noun), k.noun),
			sentences(seq.Either(many, "Go through ", "Look at ")+j.say(subject)+".",
				"If "+condition+", "+ifYes.ofIt(k)+"; otherwise, "+ifNo.ofIt(k)+"."))
		if task != nil && !many {
			task.wrong = []Call{seq.Either(len(passing) > 0, ifNo, ifYes).call}
		}
		return task
	}
}

// creatingAndLinking makes an entity, and then has another refer to it, or all of a group.
func (a *app) creatingAndLinking(r *recipe, ed editor, many bool) source {
	return func() *draft {
		j, m, e := a.newJob(), ed.slot.route, pick(a, ed.kind.all)
		where := placement{}
		if r.kind.placeAt(seq.Last(append([]*entity{e}, seq.Head(e.places(), 1)...)).kind) != "" {
			where.under = e.place()
		}
		made, request, ok := j.create(r, where)
		if !ok {
			return nil
		}
		made.alias = "the new " + r.kind.noun
		o := option{value: m.onward().first(made), target: made}
		d, ok := a.edit(j.world, ed, e, o)
		if o.value == nil || !ok {
			return nil
		}
		subject, found := a.subjectFor(e, pick(a, []distance{byName, byLooks}), d.field)
		members, then := []*entity{e}, d.clause(e.kind, subject.text)
		if many {
			var g group
			if g, found = a.groupAround(e, 2, mostInGroup); found {
				subject = g.worded("every", e.kind.noun)
				members, then = g.fit, "find "+subject.text+", and "+d.of("each one")
			}
		}
		if j.say(subject); !found || !j.each(ed, members, o, d) {
			return nil
		}
		return j.draft("create and link "+r.kind.noun, a.request(request, "Then "+then+"."))
	}
}

// settingUp makes an entity and several others in it, and links two of those if it can.
func (a *app) settingUp(r *recipe, inside []*recipe) source {
	return func() *draft {
		j := a.newJob()
		parent, request, ok := j.create(r, placement{})
		if !ok {
			return nil
		}
		parent.alias, j.targets = "the new "+r.kind.noun, seq.Head(parent.places(), 1)
		var steps []string
		var children []*entity
		kinds := seq.GroupBy(shuffled(a, inside), func(r *recipe) *kind { return r.kind })
		for _, same := range seq.Head(append(kinds, kinds[0]), 4) {
			if child, text, ok := j.create(pick(a, same), placement{under: parent}); ok {
				steps, children = append(steps, capital(text)+"."), append(children, child)
			}
		}
		for _, ed := range shuffled(a, a.allEditors) {
			ofKind := func(k *kind) []*entity { return seq.Keep(children, func(e *entity) bool { return e.kind == k }) }
			if l := ed.link(); l != nil && l.to != ed.kind && len(ofKind(ed.kind)) == 1 && len(ofKind(l.to)) == 1 {
				e, target := ofKind(ed.kind)[0], ofKind(l.to)[0]
				target.alias = "the new " + l.to.noun
				o := option{value: ed.slot.onward().first(target), target: target}
				if d, ok := a.edit(j.world, ed, e, o); ok {
					j.apply(ed, e, o, d)
					steps = append(steps, "Finally, "+d.of("the new "+e.kind.noun)+".")
					break
				}
			}
		}
		if len(steps) < 2 {
			return nil
		}
		return j.draft("set up "+r.kind.noun, a.request(request, steps...))
	}
}

// link returns the link that an editor sets, if it sets one.
func (ed editor) link() *link {
	if ed.slot == nil || len(ed.slot.via) == 0 {
		return nil
	}
	return ed.kind.links[ed.slot.root()]
}

// merging points all that refer to one entity at another, and then deletes the first.
func (a *app) merging(ed, remover editor) source {
	return func() *draft {
		k, e, j, field := ed.kind, pick(a, ed.kind.all), a.newJob(), ed.slot.root()
		d, o, ok := a.anyEdit(a.start, ed, e)
		facts := seq.Keep(e.facts(), func(f fact) bool { return f.field == field })
		if !ok || len(facts) != 1 || len(e.scopes()) == 0 {
			return nil
		}
		old := e.follow(field)[0]
		g := group{scope: e.scopes()[0], kind: k, facts: facts, fit: k.matching(facts...)}
		// It must be known that nothing else refers to it: all were seen, or all in the place that it is for.
		known := k.whole || old.place() != nil && old.place() == e.place() && k.sure[e.place()]
		if !known || len(g.fit) < 2 || len(g.fit) > mostInGroup || !g.visible() || !j.each(ed, g.fit, o, d) {
			return nil
		}
		gone, ok := a.edit(j.world, remover, old, option{})
		name, named := old.named()
		if !ok || !named {
			return nil
		}
		j.apply(remover, old, option{}, gone)
		clause := "find " + j.say(g.worded("every", k.noun)) + ", and " + d.of("each one")
		then := append([]string{"Then " + gone.of(j.say(name)) + "."}, gone.afterword...)
		return j.draft("merge "+plural(old.kind.noun), a.request(clause, then...))
	}
}

// runningErrands makes three changes to named entities of at least two kinds, or where there is just one, of that.
func (a *app) runningErrands(editors []editor) source {
	return func() *draft {
		j := a.newJob()
		var steps []string
		for _, ed := range seq.Head(shuffled(a, editors), 8) {
			e := pick(a, ed.kind.all)
			sameAgain := len(steps) == 2 && seq.Every(j.targets, func(t *entity) bool { return t.kind == ed.kind }) &&
				seq.Some(editors, func(other editor) bool { return other.kind != ed.kind })
			if len(steps) == 3 || sameAgain || slices.Contains(j.targets, e) ||
				len(j.targets) > 0 && a.splitOf(e) != a.splitOf(j.targets[0]) {
				continue
			}
			d, o, ok := a.anyEdit(j.world, ed, e)
			if subject, named := e.named(); ok && named && d.plain(e.kind) {
				j.apply(ed, e, o, d)
				steps = append(steps, []string{"First, ", "Second, ", "Third, "}[len(steps)]+d.of(j.say(subject))+".")
			}
		}
		if len(steps) < 3 {
			return nil
		}
		return j.draft("errands", sentences("I have three changes for you.", steps...))
	}
}

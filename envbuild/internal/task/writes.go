package task

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// draft is a task that is yet to be proven.
type draft struct {
	name, prompt string
	calls        []Call
	answer       *answer
	about        string // equal for two questions that ask the same in other words
	wrong        []Call // the same change on another entity, if the draft knows one
}

// source makes a different draft on most calls, or nil.
type source func() *draft

// ask assembles a draft from its reads and writes, making no read twice.
func (a *app) ask(name, prompt string, reads []Call, writes ...Call) *draft {
	d := &draft{name: name, prompt: prompt}
	for _, read := range reads {
		if !slices.ContainsFunc(d.calls, func(c Call) bool { return c.Tool == read.Tool && jsontree.Equal(c.Arguments, read.Arguments) }) {
			d.calls = append(d.calls, read)
		}
	}
	d.calls = append(d.calls, writes...)
	return d
}

// subjectFor words the entity of an edit: by its looks in a chain, and otherwise by its name.
func (a *app) subjectFor(e *entity, chain bool, changing ...string) (phrase, bool) {
	if chain {
		return a.described(e, changing...)
	}
	return e.named()
}

// requestEdits words one or two edits of a subject. A long subject gets a sentence of its own.
func (a *app) requestEdits(k *kind, subject string, edits ...edit) string {
	clause, afterword := edits[0].of(subject), edits[0].afterword
	long := !strings.HasSuffix(edits[0].text, subjectMark) && (strings.Contains(subject, " whose ") || len(subject) > 70)
	if long {
		clause = "find " + subject + ", and " + edits[0].ofIt(k)
	}
	if len(edits) > 1 {
		afterword = []string{"Also " + edits[1].ofOwner("that "+k.noun, "that "+k.noun+"'s") + "."}
	}
	return a.request(clause, afterword...)
}

func (d edit) ofIt(k *kind) string {
	if people.Has(k.noun) {
		return d.ofOwner("them", "their")
	}
	return d.ofOwner("it", "its")
}

func (d edit) ofOwner(object, possessive string) string {
	for _, verb := range []string{"set", "change"} {
		if rest, found := strings.CutPrefix(d.text, verb+" the "); found {
			return verb + " " + possessive + " " + strings.Replace(rest, " of "+subjectMark, "", 1)
		}
	}
	return d.of(object)
}

// onAnother makes the same edit on another entity.
func (a *app) onAnother(ed editor, e *entity, o option) []Call {
	for _, other := range spread(e.kind.all, 12) {
		if other != e {
			if d, ok := a.edit(a.start, ed, other, o); ok {
				return []Call{d.call}
			}
		}
	}
	return nil
}

func (a *app) editing(ed editor, chain bool) source {
	return func() *draft {
		e := pick(a, ed.kind.all)
		d, o, ok := a.anyEdit(a.start, ed, e)
		if !ok || chain && d.verb == "rename" || chain && d.field != "" && d.field == e.kind.label && d.field == e.kind.IDField {
			return nil // the new name would give the old one away
		}
		subject, ok := a.subjectFor(e, chain, d.field)
		if !ok {
			return nil
		}
		task := a.ask(d.verb+" "+e.kind.noun, a.requestEdits(e.kind, subject.text, d), slices.Concat(subject.reads, d.reads), d.call)
		task.wrong = a.onAnother(ed, e, o)
		return task
	}
}

// editingTwice finds an entity by its looks and changes two of its fields.
func (a *app) editingTwice(editors []editor) source {
	return func() *draft {
		one, other := pick(a, editors), pick(a, editors)
		e := pick(a, one.kind.all)
		first, _, ok := a.anyEdit(a.start, one, e)
		if !ok || first.field == "" || first.verb == "delete" || first.field == e.kind.label {
			return nil
		}
		between, _ := a.run(a.start, first.call)
		second, _, ok := a.anyEdit(between.world, other, e)
		if !ok || second.field == "" || second.verb == "delete" || second.field == first.field || second.field == e.kind.label {
			return nil
		}
		subject, ok := a.described(e, first.field, second.field)
		if !ok {
			return nil
		}
		return a.ask("edit "+e.kind.noun, a.requestEdits(e.kind, subject.text, first, second), slices.Concat(subject.reads, first.reads, second.reads), first.call, second.call)
	}
}

// editingAll makes one change to each of the few entities that share a fact.
func (a *app) editingAll(ed editor) source {
	return func() *draft {
		k, e := ed.kind, pick(a, ed.kind.all)
		d, o, ok := a.anyEdit(a.start, ed, e)
		facts := slices.DeleteFunc(e.facts(), func(f fact) bool { return f.field == d.field })
		if !ok || d.field == k.label || d.field == "" || d.verb == "delete" || len(facts) == 0 || d.verb == "update" && len(k.choices(d.field)) == 0 && o.target == nil {
			return nil
		}
		f := pick(a, facts)
		group, reads, visible := k.group(f)
		if !visible || len(group) < 2 || len(group) > 4 {
			return nil
		}
		var calls []Call
		w := a.start
		for _, member := range group {
			same, ok := a.edit(w, ed, member, o)
			if !ok || same.verb != d.verb || same.field != d.field || ed.slot == nil && same.text != d.text || o.target != nil && !together(member, d.field, o.target) {
				return nil
			}
			out, _ := a.run(w, same.call)
			w, calls = out.world, append(calls, same.call)
		}
		subject := qualified("every", k.noun, f)
		clause := "find " + subject.text + k.anyState(f.field, d.field) + ", and " + d.of("each one")
		return a.ask(d.verb+" "+plural(k.noun), a.request(clause), slices.Concat(reads, subject.reads, d.reads), calls...)
	}
}

// group returns the entities that fit some facts, the reads that list them, and whether an agent can see that of them all.
func (k *kind) group(facts ...fact) (group []*entity, reads []Call, visible bool) {
	group = k.matching(facts...)
	for _, e := range group {
		if e.listing == nil || slices.ContainsFunc(facts, func(f fact) bool { return f.field != "" && !e.shows(f.field) || k.disputed[f.field] }) {
			return nil, nil, false
		}
		reads = append(reads, e.finding()...)
	}
	return group, reads, true
}

// anyState warns that closed or deleted entities count too, since lists often leave them out.
func (k *kind) anyState(spokenOf ...string) string {
	for _, field := range k.Fields {
		if stateNames.In(field) && k.telling(field) && !slices.Contains(spokenOf, field) &&
			slices.ContainsFunc(k.all, func(e *entity) bool { return !jsontree.Equal(e.get(field), k.all[0].get(field)) }) {
			return ", regardless of " + k.called(field)
		}
	}
	return ""
}

func (a *app) creating(r *recipe) source {
	return func() *draft {
		c, ok := a.create(r)
		if !ok {
			return nil
		}
		return a.ask("create "+r.kind.noun, a.request(c.text), c.reads, c.call)
	}
}

// creatingAndLinking makes an entity, and then has another refer to it.
func (a *app) creatingAndLinking(r *recipe, ed editor) source {
	return func() *draft {
		c, ok := a.create(r)
		if !ok {
			return nil
		}
		m := ed.slot.meaning()
		near := slices.DeleteFunc(slices.Clone(ed.kind.all), func(e *entity) bool { return !together(e, m.root(), c.made) })
		o := option{m.onward().value(c.made), c.made, &phrase{text: "the new " + r.kind.noun}}
		if len(near) == 0 || o.value == nil {
			return nil
		}
		e := pick(a, near)
		between, _ := a.run(a.start, c.call)
		d, ok := a.edit(between.world, ed, e, o)
		subject, found := a.subjectFor(e, a.random.IntN(2) == 0, d.field)
		if !ok || !found {
			return nil
		}
		then := d.of(subject.text)
		if strings.Contains(subject.text, " whose ") && !strings.HasSuffix(d.text, subjectMark) {
			then = "find " + subject.text + ", and " + d.ofIt(e.kind)
		}
		task := a.ask("create and link "+r.kind.noun, a.request(c.text, "Then "+then+"."), slices.Concat(c.reads, subject.reads), c.call)
		task.calls = append(task.calls, citing(d.call, *ed.slot, o.value, len(task.calls)-1, c.body, m.field))
		return task
	}
}

// citing makes a call take a value from the answer to an earlier one, so that it works whatever id that one gets.
func citing(call Call, s slot, v *jsontree.Value, earlier int, body *jsontree.Value, field string) Call {
	var source *jsontree.Value
	body.Walk(func(pointer string, held *jsontree.Value) {
		if source == nil && jsontree.Equal(held, v) && strings.HasSuffix(pointer, "/"+jsontree.Token(field)) {
			source = jsontree.NewObject(jsontree.M(resultMember, jsontree.NewString("/"+jsontree.NewInt(earlier).Text()+pointer)))
		}
	})
	sent := call.Arguments.Get(s.steps...)
	if at := slices.IndexFunc(sent.Items(), func(item *jsontree.Value) bool { return alike(item, v) }); at >= 0 && source != nil {
		source = jsontree.NewArray(slices.Replace(slices.Clone(sent.Items()), at, at+1, source)...)
	}
	if source != nil {
		call.Arguments = putAt(call.Arguments, s.steps, source)
	}
	return call
}

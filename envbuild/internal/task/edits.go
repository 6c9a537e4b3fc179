package task

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// editor is one way to change an entity: a recipe, with the one slot that it fills, or none if the call says it all.
type editor struct {
	*recipe
	slot *slot
}

// edit is a change to one entity, worded from what its call was seen to do.
type edit struct {
	phrase    // with subjectMark for the entity
	call      Call
	verb      string
	field     string
	afterword []string
}

// subjectMark cannot occur in sayable text.
const subjectMark = "<subject>"

func (d edit) of(subject string) string { return strings.ReplaceAll(d.text, subjectMark, subject) }

// editors lists the ways to change each kind. An update is also offered the members that other calls store in the kind.
func (a *app) editors() (all []editor) {
	for _, r := range a.recipes {
		slots := r.having(payload)
		if r.effect == deletes || r.effect == updates && len(slots) == 0 {
			all = append(all, editor{r, nil})
		}
		if r.effect != updates || len(slots) == 0 {
			continue
		}
		own, beside := len(slots), slots[0].steps[:len(slots[0].steps)-1]
		for _, other := range a.recipes {
			for _, s := range other.having(payload) {
				known := slices.ContainsFunc(r.slots, func(o slot) bool { return o.name() == s.name() }) ||
					slices.ContainsFunc(slots, func(o slot) bool { return o.root() == s.root() })
				if other.kind == r.kind && !s.inPath && !known && r.kind.borrows(s.root()) &&
					slices.Equal(s.steps[:min(1, len(s.steps)-1)], beside[:min(1, len(beside))]) {
					s.steps = append(slices.Clip(beside), s.name())
					slots = append(slots, s)
				}
			}
		}
		for i := range slots {
			if (i < own || !slots[0].inPath) && !encodings.Has(slots[i].root()) {
				all = append(all, editor{r, &slots[i]})
			}
		}
	}
	return all
}

var (
	// fixtures are seldom meant to change after a create, unless the recording shows that they do.
	fixtures = words.NewSet("id key identifier slug type kind")
	// encodings say how another field is sent.
	encodings = words.NewSet("format encoding mimetype")
)

// borrows reports whether a field that a create sets is likely to be one that an update sets too.
func (k *kind) borrows(field string) bool {
	return !fixtures.Has(field) && (k.links[field] == nil || k.links[field].many)
}

// option is a value that a slot could be given.
type option struct {
	value  *jsontree.Value
	target *entity // for a link
	said   *phrase // how to word the target, if not by its name
}

// options lists the values that would make sense in an entity's slot.
func (a *app) options(e *entity, s *slot) (options []option) {
	k := e.kind
	field, old := s.root(), e.get(s.root())
	if l := k.links[field]; l != nil && len(s.via) > 0 {
		for _, target := range seq.Thin(l.to.all, 100) {
			if v := s.onward().first(target); v != nil && target != e && together(e, field, target) &&
				k.takes(field, target) {
				options = append(options, option{value: v, target: target})
			}
		}
		return options
	}
	var values []*jsontree.Value
	switch {
	case !k.telling(field) && field != k.label || k.links[field] != nil:
		return nil
	case s.value.Kind() == jsontree.Bool:
		values = []*jsontree.Value{jsontree.NewBool(!old.IsTrue())}
	case s.value.Kind() == jsontree.Array && old.Len() > 0 && a.random.IntN(2) == 0:
		values = old.Items() // to take one out
	case k.enumerates(field):
		values = k.enumeration(field)
	default:
		values = []*jsontree.Value{a.fresh(k, field, seq.Either(old.IsScalar() && !empty(old) &&
			old.Text() != "0", old, s.sample()))}
	}
	for _, v := range values {
		if _, isTime := instant(v); sayable(v) && (!isTime || v.Kind() == jsontree.String) {
			options = append(options, option{value: v})
		}
	}
	return options
}

// together reports whether a link's target is in the same place as the entity, as a label is in its issue's repository.
func together(e *entity, field string, target *entity) bool {
	for theirs, l := range target.kind.links {
		for ours, own := range e.kind.links {
			if ours != field && own.to == l.to && target.kind.preposition(theirs) != "" &&
				e.kind.preposition(ours) != "" &&
				!slices.Equal(e.follow(ours), target.follow(theirs)) {
				return false
			}
		}
	}
	return true
}

var sorts = words.NewSet("type kind taxonomy")

// takes reports whether a link ever leads to a target of this one's sort, where one type holds several.
func (k *kind) takes(field string, target *entity) bool {
	var linked []*entity
	for _, e := range seq.Thin(k.all, 50) {
		linked = append(linked, e.follow(field)...)
	}
	return len(linked) == 0 || !slices.ContainsFunc(target.kind.Fields, func(sort string) bool {
		return sorts.Has(sort) && !slices.ContainsFunc(linked,
			func(e *entity) bool { return alike(e.get(sort), target.get(sort)) })
	})
}

// edit changes an entity in a world, with an option if the editor has a slot. It fails unless a short request can ask
// for all that the call does.
func (a *app) edit(w *interp.World, ed editor, e *entity, o option) (edit, bool) {
	call, ok := ed.aimedAt(e)
	if !ok {
		return edit{}, false
	}
	tries := []Call{ed.bare(call, constant), call}
	if s := ed.slot; s != nil {
		tries = nil
		values := []*jsontree.Value{o.value}
		if s.value.Kind() == jsontree.Array { // the list may be added to, or replaced
			held := s.values(e)
			values = append(values, jsontree.NewArray(differing(jsontree.NewArray(held...), o.value)...))
		}
		lean, whole := ed.bare(call, payload), call
		for _, other := range ed.having(payload) {
			whole.Arguments = other.put(whole.Arguments, other.current(e))
		}
		for _, base := range []Call{ed.bare(lean, constant), lean, whole} {
			for _, v := range values {
				tries = append(tries, Call{Tool: call.Tool, Arguments: s.put(base.Arguments, v)})
			}
		}
	}
	for _, try := range tries {
		if out, err := a.run(w, try); err == nil && !out.unsure {
			if d, ok := a.explain(ed, e, o, w, out.world); ok &&
				!slices.Contains(out.doubted, column{e.kind, d.field}) {
				d.call = try
				return d, true
			}
		}
	}
	return edit{}, false
}

// current returns what the slot would hold to leave an entity as it is.
func (s slot) current(e *entity) *jsontree.Value {
	if s.value.Kind() == jsontree.Array {
		return jsontree.NewArray(s.values(e)...)
	}
	return s.first(e)
}

func (a *app) explain(ed editor, e *entity, o option, from, to *interp.World) (d edit, ok bool) {
	k, changes := e.kind, a.model.Diff(from, to)
	at := slices.IndexFunc(changes, func(c interp.Change) bool {
		return c.Type == k.CollectionTemplate && c.ID == e.id && c.Before != nil
	})
	if at < 0 {
		return d, false
	}
	own, others := changes[at], slices.Delete(slices.Clone(changes), at, at+1)
	if own.After == nil || a.deletesSoftly(ed, e, own, to) {
		d = edit{phrase: phrase{text: "delete " + subjectMark}, verb: "delete"}
		if slices.ContainsFunc(others, func(c interp.Change) bool { return c.After == nil }) {
			d.afterword = []string{"It's fine if that takes related records with it."}
		}
		return d, ed.slot == nil
	}
	moved := k.moved(own.Before, own.After)
	if ed.slot != nil {
		d.field = ed.slot.root()
	} else if main := slices.DeleteFunc(slices.Clone(moved), func(field string) bool {
		v := own.After.Get(field)
		return !k.telling(field) || k.links[field] != nil ||
			v.Kind() != jsontree.Bool && !isToken(v.Text()) && !k.settable[field]
	}); len(main) == 1 {
		d.field = main[0]
	} else if len(main) == 0 && slices.ContainsFunc(moved, bookkeeping) &&
		!slices.ContainsFunc(others, func(c interp.Change) bool { return c.Before == nil || c.After == nil }) {
		return d, d.wordMembership(a.tools[ed.Tool])
	}
	// Whatever else changes must follow by itself, and not from an argument that the request leaves unsaid.
	unsaid := func(of *kind) func(string) bool {
		return func(field string) bool { return of.settable[field] && (of != k || field != d.field) }
	}
	if !slices.Contains(moved, d.field) || slices.ContainsFunc(moved, unsaid(k)) ||
		slices.ContainsFunc(others, func(c interp.Change) bool {
			of := a.kindOf(c.Type)
			return c.Before == nil || c.After == nil || slices.ContainsFunc(of.moved(c.Before, c.After),
				func(field string) bool {
					return of.settable[field] && of.links[field] == nil && (field != d.field || field != k.IDField)
				})
		}) {
		return d, false
	}
	before, after := own.Before.Get(d.field), own.After.Get(d.field)
	if l := k.links[d.field]; l != nil && l.many || l == nil &&
		(before.Kind() == jsontree.Array || after.Kind() == jsontree.Array) {
		return d, d.wordItem(k, o, before, after)
	}
	if ed.slot == nil {
		// The request names only the field, so a plain update of it must come to the same.
		if len(moved) > 1 && k.settable[d.field] && slices.ContainsFunc(a.recipes, func(r *recipe) bool {
			return r.kind == k && r.effect == updates && len(r.having(payload)) > 0
		}) {
			return d, false
		}
		o.value = after
	} else if o.target == nil && !alike(after, o.value) && !spells(after, o.value) ||
		o.target != nil && !alike(after, o.target.get(k.links[d.field].column)) {
		return d, false
	}
	return d, d.wordValue(k, o, before)
}

// wordMembership words a call that puts an entity on a list such as ".../starred/{id}", or takes it off.
func (d *edit) wordMembership(tool *manifest.Tool) bool {
	for segment := range strings.SplitSeq(tool.PathTemplate, "/") {
		if participle(segment) && spoken(segment) == segment {
			d.verb, d.text = "mark", "mark "+subjectMark+seq.Either(tool.Method == http.MethodDelete, " as no longer ",
				" as ")+segment
		}
	}
	return d.text != ""
}

var deleting, binned = words.NewSet("delete"), words.NewSet("deleted trash trashed removed")

// deletesSoftly holds for a delete that only marks the entity or takes it off its list,
// where no other call could be meant.
func (a *app) deletesSoftly(ed editor, e *entity, change interp.Change, to *interp.World) bool {
	k := e.kind
	if ed.slot != nil || !deleting.In(ed.Tool) || len(ed.having(address)) < len(ed.slots) ||
		slices.ContainsFunc(a.recipes, func(r *recipe) bool { return r.kind == k && r.effect == deletes }) {
		return false
	}
	if slices.ContainsFunc(k.moved(change.Before, change.After), func(field string) bool {
		return binned.Has(change.After.Get(field).Text()) || change.After.Get(field).IsTrue() && binned.In(field)
	}) {
		return true
	}
	listing := seq.First(e.looks, func(l *look) bool { return l.listed[e] })
	if listing == nil || !words.NewSet(k.noun).In(ed.Tool) || (&edit{}).wordMembership(a.tools[ed.Tool]) {
		return false
	}
	out, err := a.run(to, listing.calls...)
	gone := err == nil
	if gone {
		jsontree.NewArray(out.bodies...).Walk(func(_ string, node *jsontree.Value) {
			gone = gone && !alike(member(node, k.label), e.get(k.label)) &&
				!alike(member(node, k.IDField), e.get(k.IDField))
		})
	}
	return gone
}

func (o option) worded(name func(*entity) (phrase, bool)) (phrase, bool) {
	switch {
	case o.said != nil:
		return *o.said, true
	case o.target != nil:
		return name(o.target)
	}
	return phrase{text: quote(o.value)}, sayable(o.value)
}

func (d *edit) wordValue(k *kind, o option, before *jsontree.Value) bool {
	name := k.called(d.field)
	value, ok := o.worded(func(target *entity) (phrase, bool) { return k.asValue(d.field, target, 1) })
	d.verb, d.needs = "update", value.needs
	switch flag := adjective(d.field); {
	case o.target != nil && k.preposition(d.field) == "in":
		value, ok = o.worded((*entity).named)
		d.needs, d.verb, d.text = value.needs, "move", "move "+subjectMark+" to "+value.text
		return ok
	case o.value.Kind() == jsontree.Bool && flag != "":
		d.verb, d.text = "mark", "mark "+subjectMark+seq.Either(o.value.IsTrue(), " as ", " as no longer ")+flag
	case o.value.Kind() == jsontree.Bool:
		d.verb, d.text = "mark", "turn "+seq.Either(o.value.IsTrue(), "on", "off")+` "`+name+`" for `+subjectMark
	case d.field == k.label && slices.Contains([]string{"name", "title"}, name):
		d.verb, d.text = "rename", "rename "+subjectMark+" to "+value.text
	case o.target != nil && words.Akin(name, "assign") && !strings.Contains(name, " "):
		d.verb, d.text = "assign", "assign "+subjectMark+" to "+value.text
	case o.target != nil && o.target.alias == "the new "+name:
		d.text = "set the " + name + " of " + subjectMark + " to the new one"
	default:
		d.text = seq.Either(empty(before), "set", "change") + " the " + name + " of " + subjectMark +
			" to " + value.text
	}
	return ok && name != ""
}

// wordItem words a list that gained or lost one item, or in which one key got a new value.
func (d *edit) wordItem(k *kind, o option, before, after *jsontree.Value) bool {
	added, removed := without(items(after), items(before)), without(items(before), items(after))
	name, all := k.called(d.field), slices.Concat(added, removed)
	if name == "" || len(all) == 0 {
		return false
	}
	if pair := all[0]; pair.Kind() == jsontree.Object {
		if pair.Len() != 2 || len(added) > 1 || len(removed) > 1 || !sayable(pair.Items()[0]) ||
			!sayable(pair.Items()[1]) ||
			!alike(all[len(all)-1].Get(pair.Names()[0]), pair.Items()[0]) || spoken(pair.Names()[1]) == "" {
			return false
		}
		item := "the " + singular(name) + " " + quote(pair.Items()[0])
		if d.verb, d.text = "detach", "remove "+item+" from "+subjectMark; len(added) > 0 {
			d.verb, d.text = "attach", "give "+subjectMark+" "+item+" with the "+spoken(pair.Names()[1])+" "+
				quote(pair.Items()[1])
		}
		return o.value == nil && (len(added) == 0 || memorable(pair.Items()[1]))
	}
	changed := o.value
	if o.target != nil {
		changed = o.target.get(k.links[d.field].column)
	}
	if len(all) != 1 || !alike(all[0], changed) {
		return false
	}
	value, ok := o.worded(func(target *entity) (phrase, bool) { return k.asValue(d.field, target, 1) })
	item, from := value.text, "the "+name+" of "+subjectMark
	if strings.HasPrefix(item, `"`) {
		item, from = "the "+singular(name)+" "+item, subjectMark
	} else if o.target != nil && singular(name) == o.target.kind.noun {
		from = subjectMark
	}
	if d.needs, d.verb, d.text = value.needs, "detach", "remove "+item+" from "+from; len(added) > 0 {
		d.verb, d.text = "attach", "add "+item+" to "+from
	}
	return ok
}

// anyEdit tries an editor on an entity with a few options.
func (a *app) anyEdit(w *interp.World, ed editor, e *entity) (edit, option, bool) {
	options := []option{{}}
	if ed.slot != nil {
		options = shuffled(a, a.options(e, ed.slot))
	}
	for _, o := range options[:min(len(options), 6)] {
		if d, ok := a.edit(w, ed, e, o); ok {
			return d, o, true
		}
	}
	return edit{}, option{}, false
}

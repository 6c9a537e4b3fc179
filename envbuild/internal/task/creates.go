package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// creation is a call that makes an entity, with a request for it.
type creation struct {
	phrase
	call  Call
	made  *entity
	links map[string]*entity
}

// placement says where a new entity goes. What it leaves open is chosen at random.
type placement struct {
	like  *entity // it is linked as this one is
	near  bool    // and has nearly its name
	under *entity // or it belongs to this one
	// values holds those that it is to have, and takes those that are drawn for it.
	values values
}

type values map[string]*jsontree.Value

// create runs a recipe with fresh values in a new place:
// where an existing entity is, or anywhere if it has just one link.
func (a *app) create(w *interp.World, r *recipe, where placement) (creation, bool) {
	k, targets := r.kind, map[string]*entity{}
	var links []string
	for _, s := range r.slots {
		if s.role == constant && s.inPath && !a.fixed(r, s) {
			return creation{}, false
		} else if len(s.via) > 0 && !slices.Contains(links, s.root()) {
			links = append(links, s.root())
		}
	}
	if where.like == nil && len(links) > 1 && len(k.all) > 0 {
		where.like = pick(a, k.all)
	}
	for _, field := range links {
		choices := k.links[field].to.all
		switch {
		case where.under != nil && field == k.placeAt(where.under.kind):
			choices = []*entity{where.under}
		case where.under != nil && len(k.links[field].to.placeFields) > 0:
			choices = nil // it would be from another place
		case where.like != nil:
			choices = where.like.follow(field)
		}
		if len(choices) > 0 {
			targets[field] = pick(a, choices)
		}
	}
	if where.under != nil && targets[k.placeAt(where.under.kind)] == nil {
		return creation{}, false
	}
	a.persona = a.anyPerson()
	defer func() { a.persona = "" }()
	values := seq.Either(where.values != nil, where.values, values{})
	if where.near && where.like != nil && sayable(where.like.get(k.label)) {
		values[k.label] = a.nearly(k, where.like.get(k.label))
	}
	for _, brief := range []bool{true, false} {
		if c, ok := a.createWith(w, r, targets, values, brief); ok {
			return c, true
		}
	}
	return creation{}, false
}

// fixed reports whether a path value was the same in every recorded call, so that the tool's description gives it.
func (a *app) fixed(r *recipe, s slot) bool {
	return len(a.tools[r.Tool].Params[slices.Index(r.Arguments.Names(), s.steps[0])].Observed) == 1
}

// createWith leaves out what cannot be said well if it is to be brief, and otherwise keeps all that was recorded.
func (a *app) createWith(
	w *interp.World, r *recipe, targets map[string]*entity, values values, brief bool,
) (c creation, ok bool) {
	k := r.kind
	c.call = r.Call
	var name string
	var places, details, said []string
	for _, s := range r.slots {
		v := trimmed(s.sample())
		field, first := s.root(), !slices.Contains(said, s.root())
		switch target := targets[field]; {
		case s.role == constant:
			if v = s.value; brief && !s.inPath {
				v = nil
			}
		case len(s.via) > 0 && target == nil:
			v = nil
		case len(s.via) > 0:
			value, named := k.asValue(field, target, 1)
			v = s.onward().first(target)
			if preposition := k.preposition(field); preposition != "" {
				if value, named = target.named(); first {
					places = append(places, strings.Replace(preposition, "of", "for", 1)+" "+value.text)
				}
			} else if called := k.called(field); called == "" {
				return c, false
			} else if first && strings.HasPrefix(value.text, `"`) {
				details = append(details, "the "+singular(called)+" "+value.text)
			} else if first {
				details = append(details, value.text+" as its "+singular(called))
			}
			if c.needs = append(c.needs, value.needs...); !named {
				return c, false
			}
		default:
			if k.aliases[field] && len(k.all) > 0 { // the recorded id may be of something that the recording made
				v = pick(a, k.all).get(field)
			} else if v.IsScalar() && (k.telling(field) || field == k.label) && !encodings.Has(field) &&
				!sorts.Has(field) || field == k.label {
				values[field] = cmp.Or(values[field], a.fresh(k, field, v), v)
				v = values[field]
			}
			detail, plain := k.detail(field, v)
			if _, isTime := instant(v); brief && !s.inPath && field != k.label &&
				(!plain || isTime && v.Kind() == jsontree.Number || len(details) >= 4) {
				v = nil
			} else if detail == "" || k.links[field] != nil {
				return c, false
			} else if field == k.label && slices.Contains([]string{"name", "title"}, k.called(field)) {
				name = " called " + quote(v)
			} else if first {
				details = append(details, detail)
			}
			if field == k.label && slices.ContainsFunc(k.all, sameText(field, v)) {
				return c, false
			}
		}
		if c.call.Arguments = s.put(c.call.Arguments, v); v != nil {
			said = append(said, field)
		} else if s.inPath {
			return c, false
		}
	}
	out, err := a.run(w, c.call)
	if err != nil || out.unsure || name == "" && len(places)+len(details) == 0 {
		return c, false
	}
	changes := a.model.Diff(w, out.world)
	fresh := seq.Keep(changes, func(change interp.Change) bool {
		return change.Type == k.CollectionTemplate && isNew(change)
	})
	if len(fresh) != 1 || seq.Some(changes, func(change interp.Change) bool { return change.After == nil }) {
		return c, false
	}
	around := a.initial
	for _, target := range targets {
		around = seq.Either(target.in.base != nil, target.in, around)
	}
	c.made, c.links = a.add(newSnapshot(around), out.world, seq.Last(out.world.Rows(k.Name))), targets
	for field, target := range targets {
		if !slices.Contains(c.made.follow(field), target) {
			return c, false
		}
	}
	c.text = strings.Join(append([]string{pick(a, []string{"create", "add"}) + " a new " + k.noun + name}, places...),
		" ")
	if len(details) > 0 {
		if len(places) > 0 {
			c.text += ","
		}
		c.text += " with " + list(details)
	}
	return c, true
}

// detail words a value of a new entity, and says whether that needs no JSON.
func (k *kind) detail(field string, v *jsontree.Value) (text string, plain bool) {
	name := k.called(field)
	switch {
	case name == "":
		return "", false
	case v.Kind() == jsontree.Bool:
		return `"` + name + `" turned ` + seq.Either(v.IsTrue(), "on", "off"), true
	case sayable(v) &&
		slices.ContainsFunc(k.all, func(e *entity) bool { return e.get(field).Kind() == jsontree.Array }):
		return "the " + singular(name) + " " + quote(v), true
	case k.aliases[field] && sayable(v):
		return "the " + name + seq.Either(strings.HasSuffix(name, "id"), " ", " id ") + quote(v), true
	case v.Kind() == jsontree.Number && isPlural(name):
		return quote(v) + " " + name, true
	case sayable(v):
		return "the " + name + " " + quote(v), true
	case v.Len() > 0 && len(v.String()) <= 200 && sayableThroughout(v):
		return "the " + name + " `" + v.String() + "`", false
	}
	return "", false
}

func sayableThroughout(v *jsontree.Value) bool {
	return sayable(v) || v.Kind() >= jsontree.Array &&
		!slices.ContainsFunc(v.Items(), func(item *jsontree.Value) bool { return !sayableThroughout(item) }) &&
		!slices.ContainsFunc(v.Names(), func(name string) bool { return !sayable(jsontree.NewString(name)) })
}

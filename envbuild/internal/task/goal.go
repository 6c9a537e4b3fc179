package task

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func isNew(c interp.Change) bool { return c.Before == nil }

// idAfter is the id that a changed entity ends with, which a rename may have changed.
func (a *app) idAfter(c interp.Change) string { return a.grader.IDOf(c.Type, c.After) }

// goalOf turns what the reference calls did into what any solution must do.
func (a *app) goalOf(reference *outcome, d *draft) *grade.Goal {
	g := &grade.Goal{Seed: a.seed, Answer: d.answer, Created: []grade.Wanted{}, Updated: []grade.Wanted{},
		Deleted: []grade.Wanted{},
		Doable:  d.answer == nil && strings.Contains(d.prompt, grade.Impossible)}
	changes := seq.Drop(reference.changes, func(c interp.Change) bool {
		return a.rules.Ignores(c.Type, grade.Everything)
	})
	fresh := seq.Keep(changes, isNew)
	sent := seq.FlatMap(reference.writes, func(i int) []leaf { return leavesOf(reference.calls[i].Arguments) })
	for _, c := range changes {
		k, w := a.kindOf(c.Type), grade.Wanted{Type: c.Type, Fields: map[string]grade.Want{}}
		switch {
		case c.After == nil:
			if !seq.Some(changes, func(o interp.Change) bool {
				return o.After != nil && o.Type == c.Type && a.idAfter(o) == c.ID
			}) {
				g.Deleted = append(g.Deleted, grade.Wanted{Type: c.Type, ID: c.ID})
			}
		case c.Before == nil:
			amended := k.moved(reference.born(c), c.After)
			for _, field := range slices.Concat(k.Fields, c.After.Names()) {
				if v := c.After.Get(field); k.chosen(field, v, sent) ||
					slices.Contains(amended, field) && k.settable[field] {
					w.Fields[field] = a.wantOf(k, field, v, fresh)
				}
			}
			for _, e := range k.all {
				if a.rules.Fits(w, e.fields) {
					w.Not = append(w.Not, e.id)
				}
			}
			g.Created = append(g.Created, w)
		default:
			for _, field := range k.moved(c.Before, c.After) {
				v := c.After.Get(field)
				if w.Fields[field] = a.wantOf(k, field, v, fresh); k.links[field] == nil && !k.settable[field] &&
					!wasSent(field, v, sent) && citesAny(v, fresh) {
					w.Fields[field] = grade.Want{Any: true}
				}
			}
			if w.ID = a.idAfter(c); len(w.Fields) > 0 {
				g.Updated = append(g.Updated, w)
			}
		}
	}
	a.grader.Complete(g, changes, fresh)
	return g
}

// chosen holds for the fields of a created entity that a solution must get right: those that the reference sent, and
// those that do harm if they are not left alone, which are its links, its switches and its state. The rest are free.
func (k *kind) chosen(field string, v *jsontree.Value, sent []leaf) bool {
	switch echoes := seq.Some(sent, func(l leaf) bool { return alike(l.value, v) }); {
	case k.ignores(field):
		return false
	case k.links[field] != nil:
		return true
	case field == k.IDField:
		return k.settable[field] && echoes
	case wasSent(field, v, sent) || k.settable[field] && echoes:
		return true
	}
	isSwitch := v.Kind() == jsontree.Bool || seq.Some(k.all,
		func(e *entity) bool { return e.get(field).Kind() == jsontree.Bool })
	return k.settable[field] && seq.Some(sent, func(l leaf) bool { return spells(v, l.value) }) ||
		(k.settable[field] || k.updatable[field]) && (isSwitch || stateNames.In(field))
}

func wasSent(field string, v *jsontree.Value, sent []leaf) bool {
	return seq.Some(sent, func(l leaf) bool {
		return spoken(l.name()) == spoken(field) && spoken(field) != "" && (alike(l.value, v) || spells(v, l.value))
	})
}

// citesAny reports whether a value holds the id of a created entity.
func citesAny(v *jsontree.Value, fresh []interp.Change) bool {
	return seq.Some(fresh, func(c interp.Change) bool {
		return (v.Kind() != jsontree.Number || len(c.ID) > 3) && containsWords(v.String(), c.ID)
	})
}

func (a *app) wantOf(k *kind, field string, v *jsontree.Value, fresh []interp.Change) grade.Want {
	l, w := k.links[field], grade.Want{Is: v}
	if l == nil {
		return w
	}
	var old []*jsontree.Value
	for _, item := range items(v) {
		if i := slices.IndexFunc(fresh, func(c interp.Change) bool {
			return a.kindOf(c.Type) == l.to && alike(c.After.Get(l.column), item)
		}); i >= 0 {
			w.New = append(w.New, grade.NewID{Created: i, Field: l.column})
		} else {
			old = append(old, item)
		}
	}
	if w.New != nil {
		w.Is = jsontree.NewArray(old...)
	}
	return w
}

// meets reports whether some changes to the starting state, and a reply, earn a score of 1.
func (a *app) meets(g *grade.Goal, changes []interp.Change, reply string) bool {
	return a.grader.Score(g, grade.Attempt{Changes: changes, Reply: reply, Loaded: a.seed}).Score == 1
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func hasWords(text string) bool { return strings.ContainsFunc(text, isWordy) }

// spaced returns a text's words in lower case, with a space on either side of each.
func spaced(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordy(r) }),
		" ") + " "
}

func containsWords(text, part string) bool {
	return hasWords(part) && strings.Contains(spaced(text), spaced(part))
}

package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// relink returns a stored reference in which each id that the old model generated is again taken from the answer that
// gave it, since this model may generate others. A proof spells such ids out, but its detour trial has different ones.
// Where there is no such trial and the calls will go elsewhere, any id of an entity that they made counts as generated.
func (a *app) relink(s *Stored, elsewhere bool) ([]Call, error) {
	calls := slices.Clone(s.Trials[0].Calls)
	later, certain := s.Trials[0].Calls, false
	for _, trial := range s.Trials {
		if trial.Name == detour && len(trial.Calls) >= len(calls) {
			later, certain = trial.Calls[len(trial.Calls)-len(calls):], true
		}
	}
	for i := range calls {
		before, err := a.run(a.start, calls[:i]...)
		if err != nil {
			break // and the caller's own run says why
		}
		made := func(v *jsontree.Value) bool {
			return elsewhere && v.Text() != "" && slices.ContainsFunc(before.changes,
				func(c interp.Change) bool { return c.Before == nil && a.idAfter(c) == v.Text() })
		}
		var link func(v, again *jsontree.Value) *jsontree.Value
		link = func(v, again *jsontree.Value) *jsontree.Value {
			switch {
			case !v.IsScalar():
				return jsontree.MapItems(v, func(n int, item *jsontree.Value) *jsontree.Value {
					return link(item, jsontree.NewArray(again.Items()...).Index(n))
				})
			case certain && jsontree.Equal(v, again) || !certain && !made(v) && !a.isStrange(v, s.Prompt, calls[:i]):
				return v
			}
			if pointer := a.sourceOf(v, before); pointer != "" {
				return jsontree.NewObject(jsontree.M(resultMember, jsontree.NewString(pointer)))
			} else if certain {
				err = fmt.Errorf("call %d of its reference sends %.80s, which no earlier answer now gives", i, v)
			}
			return v
		}
		if calls[i].Arguments = link(calls[i].Arguments, later[i].Arguments); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// isStrange holds for what looks like a random id and comes neither from the prompt, an earlier call nor the start.
func (a *app) isStrange(v *jsontree.Value, prompt string, earlier []Call) bool {
	const shortest = 8
	text := v.Text()
	return len(text) >= shortest && strings.ContainsAny(text, "0123456789") && !strings.Contains(prompt, text) &&
		!slices.ContainsFunc(earlier, func(c Call) bool { return strings.Contains(c.Arguments.String(), text) }) &&
		len(a.fieldsHolding(v)) == 0
}

// sourceOf returns the pointer into some calls' answers that stands for a generated value, or "" if that is in doubt.
func (a *app) sourceOf(v *jsontree.Value, before *outcome) string {
	created := slices.DeleteFunc(slices.Clone(before.changes), func(c interp.Change) bool { return c.Before != nil })
	var alike []string
	for _, c := range created {
		k := a.kindOf(c.Type)
		for _, field := range append([]string{k.IDField}, c.After.Names()...) {
			if k.links[field] == nil && jsontree.Equal(c.After.Get(field), v) {
				return before.showing(v, field)
			}
		}
		// Where an entity has a second number, as an issue has, there is no telling which one was meant.
		id, numbered := c.After.Get(k.IDField), slices.ContainsFunc(k.Fields, handles.Has)
		if id.Kind() == v.Kind() &&
			seq.Either(v.Kind() == jsontree.Number, !numbered, len(id.Text()) == len(v.Text())) {
			alike = append(alike, before.showing(id, k.IDField))
		}
	}
	if len(alike) != 1 {
		return ""
	}
	return alike[0]
}

// showing returns where the first write's answer that has a field's value has it: under its name, and near the top.
func (o *outcome) showing(v *jsontree.Value, field string) (best string) {
	cost := func(pointer string) int {
		return strings.Count(pointer, "/") + seq.Either(strings.HasSuffix(pointer, "/"+jsontree.Token(field)), 0, 1000)
	}
	for _, i := range o.writes {
		o.bodies[i].Walk(func(pointer string, held *jsontree.Value) {
			pointer = fmt.Sprint("/", i, pointer)
			if jsontree.Equal(held, v) && (best == "" || cost(pointer) < cost(best)) {
				best = pointer
			}
		})
	}
	return best
}

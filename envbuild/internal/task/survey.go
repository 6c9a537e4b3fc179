package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

// traceRead returns a read as it was recorded, and a recipe for each of the likeliest kinds that it is addressed to.
func (a *app) traceRead(call Call, now *snapshot) []*recipe {
	type rated struct {
		*recipe
		score float64
	}
	var found []rated
	for _, k := range a.kinds {
		var best rated
		for _, l := range leavesOf(call.Arguments) {
			for _, field := range k.Fields {
				if !l.sample().IsScalar() || field != k.IDField && field != k.label && !identifiers.Has(field) {
					continue
				}
				for _, e := range spread(now.holding(k, field, l.sample().Text()), 8) {
					if r, score := a.trace(call, reads, e, nil); score > max(best.score, 0.5) {
						best = rated{r, score}
					}
				}
			}
		}
		if best.recipe != nil {
			found = append(found, best)
		}
	}
	slices.SortStableFunc(found, func(a, b rated) int { return cmp.Compare(b.score, a.score) })
	recipes := []*recipe{{Call: call}}
	for _, f := range found[:min(len(found), 3)] {
		recipes = append(recipes, f.recipe)
	}
	return recipes
}

// survey reads the starting state as an agent could, and notes what each read shows. Tasks rest on nothing else.
func (a *app) survey() {
	const perRecipe = 40
	type read struct {
		Call
		to *entity
	}
	var open, addressed, recorded []read
	for _, r := range a.recipes {
		switch {
		case r.effect != reads:
		case r.kind != nil:
			for _, e := range spread(r.kind.all, perRecipe) {
				if call, ok := r.aimedAt(e); ok {
					addressed = append(addressed, read{r.bare(call, constant), e}, read{call, e})
				}
			}
		default:
			open, recorded = append(open, read{Call{r.Tool, jsontree.NewObject()}, nil}), append(recorded, read{r.Call, nil})
		}
	}
	type key struct {
		tool, arguments string
		to              *entity
	}
	done := map[key]bool{}
	for _, r := range slices.Concat(open, addressed, recorded) {
		if k := (key{r.Tool, r.Arguments.String(), r.to}); !done[k] && a.ctx.Err() == nil {
			done[k] = true
			if reply, next, err := a.server.Try(a.start, r.Tool, r.Arguments); err == nil && next == a.start && reply.Source == interp.FromState && reply.Status < 400 {
				a.sight(reply.Body, r.Call, r.to, reply.View == "list")
			}
		}
	}
}

// sight looks for entities in part of the answer to a read that is addressed to an entity, or to nil.
func (a *app) sight(node *jsontree.Value, call Call, to *entity, listed bool) {
	if node.Kind() == jsontree.Object {
		for _, k := range a.kinds {
			if e := a.recognise(k, node); e != nil {
				e.seenIn(node, call, to, listed || call.Arguments.Len() == 0)
			}
		}
	}
	for _, item := range node.Items() {
		a.sight(item, call, to, listed || node.Kind() == jsontree.Array)
	}
}

func member(node *jsontree.Value, field string) *jsontree.Value {
	return cmp.Or(node.Get(field), node.Get(strings.Split(field, ".")...))
}

// recognise returns the one entity of a kind that an object agrees with.
func (a *app) recognise(k *kind, node *jsontree.Value) (found *entity) {
	var candidates []*entity
	for _, field := range k.Fields {
		if v := member(node, field); v.IsScalar() && (field == k.IDField || field == k.label || bookkeeping(k.IDField)) {
			if held := a.initial.holding(k, field, v.Text()); candidates == nil || len(held) < len(candidates) {
				candidates = held
			}
		}
	}
	for _, e := range candidates {
		same, different := 0, 0
		for field, held := range e.fields.Members() {
			if v := member(node, field); v.IsScalar() && !empty(held) && alike(v, held) {
				same++
			} else if v.IsScalar() && !empty(held) && k.links[field] == nil {
				different++
			}
		}
		if same >= 2 && same > 4*different {
			if found != nil {
				return nil
			}
			found = e
		}
	}
	return found
}

func (e *entity) seenIn(node *jsontree.Value, call Call, to *entity, listed bool) {
	if e.shown == nil {
		e.shown = map[string]Call{}
	}
	if listed && e.listing == nil && to != e {
		e.listing, e.home = &call, to
	}
	for field, held := range e.fields.Members() {
		v := member(node, field)
		shows := v != nil && alike(v, held)
		if l := e.kind.links[field]; l != nil {
			shows = v != nil || listed && !l.many && slices.Contains(e.follow(field), to)
		}
		if v != nil && !shows {
			e.kind.disputed[field] = true
		}
		if _, known := e.shown[field]; shows && !known {
			e.shown[field] = call
		}
	}
}

func (e *entity) shows(field string) bool {
	_, shown := e.shown[field]
	return shown
}

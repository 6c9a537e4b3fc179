package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// look is one read of a scene, with its further pages.
type look struct {
	calls  []Call
	to     *entity // what it is addressed to, if anything
	rank   int     // a plainer read has a lower one
	listed map[*entity]bool
	fields map[need]bool
	pages  map[*entity]int // how many must be read to see each
}

func (l *look) meets(n need) bool {
	return n.field == "" && l.listed[n.entity] || l.fields[need{entity: n.entity, field: n.field}]
}

// survey reads the scene as an agent could, and notes what each read shows. Tasks rest on nothing else.
func (a *app) survey() {
	const perRecipe = 60
	var open, addressed, recorded []*look
	add := func(looks *[]*look, call Call, to *entity) {
		*looks = append(*looks, &look{calls: []Call{call}, to: to})
	}
	for _, r := range a.recipes {
		switch {
		case r.effect != reads:
		case r.kind != nil:
			for _, e := range seq.Thin(r.kind.all, perRecipe) {
				if call, ok := r.aimedAt(e); ok {
					add(&addressed, r.bare(call, constant), e)
					add(&recorded, call, e)
				}
			}
		default:
			add(&open, Call{Tool: r.Tool, Arguments: jsontree.NewObject()}, nil)
			add(&recorded, r.Call, nil)
		}
	}
	type key struct {
		tool, arguments string
		to              *entity
	}
	// A tool lists all of a kind that belong to an entity if it is in doubt of that however it is asked.
	done, lists, partial := map[key]bool{}, map[key]*kind{}, map[key]bool{}
	for i, l := range slices.Concat(open, addressed, recorded) {
		call := l.calls[0]
		if k := (key{call.Tool, call.Arguments.String(), l.to}); !done[k] && a.ctx.Err() == nil {
			done[k], l.rank, k.arguments = true, i, ""
			of, whole := a.read(l)
			if partial[k] = partial[k] || !whole; of != nil && l.to != nil && i < len(open)+len(addressed) {
				lists[k] = of
			}
		}
	}
	for k, of := range lists {
		of.sure[k.to] = of.sure[k.to] || !partial[k]
	}
}

// read makes a look's call and those for its further pages. It returns the kind that they list, if any, and whether the
// model is sure that no more of it would be listed.
func (a *app) read(l *look) (of *kind, whole bool) {
	const mostPages = 12
	l.listed, l.fields, l.pages, whole = map[*entity]bool{}, map[need]bool{}, map[*entity]int{}, true
	call := l.calls[0]
	for l.calls = nil; len(l.calls) < mostPages; {
		reply, next, err := a.server.Try(a.start, call.Tool, call.Arguments)
		whole = whole && !seq.Some(reply.Doubts, func(d interp.Doubt) bool {
			return a.model.Decision(d.Decision).Kind == "extent"
		})
		doubted, unsure := a.weigh(&reply)
		if err != nil || next != a.start || reply.Source != interp.FromState || reply.Status >= 400 || unsure {
			break
		}
		for _, c := range doubted {
			if c.kind.disputed != nil {
				c.kind.disputed[c.name] = true
			}
		}
		before := len(l.listed)
		a.sight(reply.Body, l, reply.View == "list" || call.Arguments.Len() == 0)
		if k := a.byTemplate[reply.Type]; k != nil &&
			(reply.View == "list" || l.to != nil && k.links[k.folder()] != nil) {
			of = k
		}
		if len(l.calls) > 0 && len(l.listed) == before {
			break
		}
		l.calls = append(l.calls, call)
		if call = a.nextPage(call, len(l.calls), len(l.listed)-before); call.Tool == "" {
			break
		}
	}
	return of, whole
}

// nextPage returns the call for what follows some full pages of a list whose size was left to the application.
func (a *app) nextPage(call Call, pages, shown int) Call {
	for _, op := range a.model.Operations[call.Tool] {
		for _, query := range op.Queries {
			p := query.Paging
			decoded, err := a.server.Decode(call.Tool, call.Arguments)
			if p.DefaultLimit == 0 || shown < p.DefaultLimit || err != nil ||
				p.Limit != "" && interp.Arguments(decoded).At(p.Limit) != nil {
				continue
			}
			pointer, n := p.Limit, cmp.Or(p.MaxLimit, 20*p.DefaultLimit)
			if p.Page != "" {
				pointer, n = p.Page, p.FirstPage+pages
			} else if p.Offset != "" {
				pointer, n = p.Offset, pages*p.DefaultLimit
			}
			if pointer != "" {
				return Call{Tool: call.Tool, Arguments: a.server.Arguments(interp.WithArgument(decoded, pointer,
					jsontree.NewInt(n)))}
			}
		}
	}
	return Call{}
}

// sight looks for entities in part of the answer to a read.
func (a *app) sight(node *jsontree.Value, l *look, listed bool) {
	if node.Kind() == jsontree.Object {
		for _, k := range a.kinds {
			if e := a.recognise(k, node); e != nil {
				e.seenIn(node, l, listed)
			}
		}
	}
	for _, item := range node.Items() {
		if !item.IsScalar() {
			a.sight(item, l, listed || node.Kind() == jsontree.Array)
		}
	}
}

func member(node *jsontree.Value, field string) *jsontree.Value {
	if v := node.Get(field); v != nil || !strings.Contains(field, ".") {
		return v
	}
	return node.Get(strings.Split(field, ".")...)
}

// recognise returns the one entity of a kind that an object agrees with.
func (a *app) recognise(k *kind, node *jsontree.Value) (found *entity) {
	var candidates []*entity
	for _, field := range k.Fields {
		if field != k.IDField && field != k.label && !bookkeeping(k.IDField) {
			continue
		} else if v := member(node, field); v.IsScalar() {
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

func (e *entity) seenIn(node *jsontree.Value, l *look, listed bool) {
	if e.shown == nil {
		e.shown = map[string]bool{}
	}
	if seq.Last(e.looks) != l {
		e.looks, l.pages[e] = append(e.looks, l), len(l.calls)+1
	}
	if listed && l.to != e {
		l.listed[e], e.shown[""] = true, true
	}
	for field, held := range e.fields.Members() {
		v := member(node, field)
		shows := v != nil && alike(v, held)
		if link := e.kind.links[field]; link != nil {
			shows = v != nil || listed && !link.many && slices.Contains(e.follow(field), l.to)
		}
		if v != nil && !shows {
			e.kind.disputed[field] = true
		} else if shows {
			e.shown[field], l.fields[need{entity: e, field: field}] = true, true
		}
	}
}

// shows reports whether some read shows a field beyond doubt.
func (e *entity) shows(field string) bool {
	return e.shown[field] && (field == e.kind.label || !e.kind.disputed[field])
}

// listed reports whether an agent can find an entity without knowing its key.
func (e *entity) listed() bool { return e.shown[""] }

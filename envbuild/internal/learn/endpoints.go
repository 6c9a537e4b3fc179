package learn

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// endpoint is a tool, or the part of one that is about one kind of thing, with its recorded calls.
type endpoint struct {
	tool  *manifest.Tool
	when  expr     // which of the tool's calls it takes; nil for all
	flags []string // the arguments that when tests
	nouns []string
	verb  string
	write bool
	calls []*call
	ok    []*call // those that succeeded

	root     *place
	item     *site   // where the response shows one entity
	lists    []*list // or lists of them
	document *site   // or neither
	binders  []*binder

	projections []string // the arguments that list members to show
	modes       []mode
	branches    []*branch

	reason      string // why it is not served from state
	contradicts *call
	arguments   map[string]string // what each argument does
	unexplained []string
}

// endpointsOf divides a tool where a flag changes the form of its answer, or its way of deleting.
func endpointsOf(tool *manifest.Tool, calls []*call, when model.And, flags []string) []*endpoint {
	whole := newEndpoint(tool, calls)
	bulk := func(c *call) bool { return c.request.Body.Kind() == jsontree.Array }
	if some(whole.ok, bulk) && !every(whole.ok, bulk) {
		isBulk := model.Same{Left: model.Apply{Func: "form", Of: model.Arg("/body")}, Right: model.Text("array")}
		return append(endpointsOf(tool, keep(calls, bulk), append(slices.Clip(when), isBulk), flags),
			endpointsOf(tool, keep(calls, func(c *call) bool { return !bulk(c) }), append(slices.Clip(when), model.Not{Cond: isBulk}), flags)...)
	}
	for _, pointer := range pointersOf(whole.ok) {
		if inPath(pointer) || !every(valuesAt(whole.ok, pointer), func(v *value) bool { return oppositeOf(v) != nil }) {
			continue
		}
		isSet := model.Compare{Op: model.Equal, Left: model.Apply{Func: "bool", Of: model.Arg(pointer)},
			Right: model.Const{Value: jsontree.NewBool(true)}}
		set := func(c *call) bool { return (&interp.Env{Args: c.args}).Eval(isSet).IsTrue() }
		unset := func(c *call) bool { return !set(c) }
		with, without := keep(whole.ok, set), keep(whole.ok, unset)
		if len(with) > 0 && len(without) > 0 && (whole.deletes() || every(with, func(a *call) bool { return every(without, a.answersUnlike) })) {
			flags = append(slices.Clip(flags), pointer)
			parts := endpointsOf(tool, keep(calls, set), append(slices.Clip(when), isSet), flags)
			parts[0].verb += " " + lastName(pointer)
			return append(parts, endpointsOf(tool, keep(calls, unset), append(slices.Clip(when), model.Not{Cond: isSet}), flags)...)
		}
	}
	if whole.flags = flags; when != nil {
		whole.when = when
	}
	return []*endpoint{whole}
}

// answersUnlike reports whether two responses differ in form, not merely in their data.
func (c *call) answersUnlike(other *call) bool {
	a, b := c.body, other.body
	differ := func(a, b *value) bool { return !interp.IsEmpty(a) && !interp.IsEmpty(b) && a.Kind() != b.Kind() }
	return differ(a, b) || c.changes() && a.Len() > 0 && overlap(a.Names(), b.Names()) < 0.3 ||
		a.Len() <= 4 && some(a.Names(), func(name string) bool {
			return differ(a.Get(name), b.Get(name)) ||
				!interp.IsEmpty(a.Get(name)) && a.Get(name).Kind() != jsontree.Array && b.Get(name).Kind() == jsontree.Array
		})
}

func newEndpoint(tool *manifest.Tool, calls []*call) *endpoint {
	ep := &endpoint{tool: tool, write: !tool.ReadOnly(), calls: calls, arguments: map[string]string{}}
	ep.ok = keep(calls, func(c *call) bool { return !c.failed })
	for _, c := range calls {
		c.endpoint = ep
	}
	names := keep(strings.Split(tool.PathTemplate, "/"), func(s string) bool { return s != "" && !strings.HasPrefix(s, "{") })
	if op := tool.Operation; op != nil {
		names = []string{op.Name}
	}
	ep.verb = last(names)
	for i, name := range slices.Backward(names) {
		lookup := i > 0 && name == nounOf(name) && identifying(name) // as in /things/name/{name}
		if noun := nounOf(name); noun != "" && !lookup && len(ep.nouns) < 2 {
			ep.nouns = append(ep.nouns, noun)
		}
	}
	if generic := keep(words.Stems(strings.Join(names, " ")), thingWords.Has); ep.nouns == nil ||
		thingWords.Has(last(names)) && strings.HasSuffix(last(names), "s") && len(tool.Params) > 0 {
		ep.nouns = append(generic[:min(len(generic), 1)], ep.nouns...)
	}
	return ep
}

func (ep *endpoint) noun() string {
	return cmp.Or(first(ep.nouns, func(string) bool { return true }), "value")
}

func (ep *endpoint) deletes() bool {
	return ep.tool.Method == http.MethodDelete || ep.write && deleteVerbs.In(ep.verb)
}

func (ep *endpoint) updates() bool {
	return ep.tool.Method == http.MethodPatch || updateVerbs.In(ep.verb) && !createVerbs.In(ep.verb)
}

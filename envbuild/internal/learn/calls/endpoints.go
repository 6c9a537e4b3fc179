package calls

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Endpoint is a tool, or the part of one that is about one kind of thing, with its recorded calls.
type Endpoint struct {
	Index int // its position in Recording.Endpoints
	Tool  *manifest.Tool
	When  model.And // which of the tool's calls it takes; nil for all
	Flags []string  // the arguments that When tests
	Nouns []string  // what its route calls things, the nearest first
	// Collection is set when one route serves several tables, to the path value that chooses this part's.
	Collection string
	Verb       string
	Write      bool
	Lost       bool // the recording lacks the body of some answer
	isLog      bool // it shows the application's log of requests, and its calls are left out
	Calls      []*Call
	OK         []*Call  // those that succeeded
	Pointers   []string // the arguments that those carry

	template string
}

func endpoints(run *search.Run, tools []*manifest.Tool, byTool map[*manifest.Tool][]*Call) []*Endpoint {
	var all []*Endpoint
	collections := findCollections(run, tools, byTool)
	for _, tool := range tools {
		for _, part := range collections.divide(newEndpoint(tool, byTool[tool])) {
			all = append(all, part.divideByFlags()...)
		}
	}
	for i, ep := range all {
		ep.Index = i
		for _, c := range ep.Calls {
			c.Endpoint = ep
		}
	}
	return all
}

func newEndpoint(tool *manifest.Tool, calls []*Call) *Endpoint {
	ep := &Endpoint{Tool: tool, Write: !tool.ReadOnly()}
	ep.take(calls)
	names := seq.Drop(strings.Split(tool.PathTemplate, "/"), func(s string) bool { return s == "" || s[0] == '{' })
	if op := tool.Operation; op != nil {
		names = []string{op.Name}
	}
	ep.Verb = seq.Last(names)
	for i, name := range slices.Backward(names) {
		lookup := i > 0 && name == lexicon.Noun(name) && lexicon.Identifying(name) // as in /things/name/{name}
		if noun := lexicon.Noun(name); noun != "" && !lookup && len(ep.Nouns) < 2 {
			ep.Nouns = append(ep.Nouns, noun)
		}
	}
	if ep.Nouns == nil || lexicon.Thing.Has(ep.Verb) && strings.HasSuffix(ep.Verb, "s") && len(tool.Params) > 0 {
		generic := seq.Keep(words.Stems(strings.Join(names, " ")), lexicon.Thing.Has)
		ep.Nouns = append(seq.Head(generic, 1), ep.Nouns...)
	}
	return ep
}

func (ep *Endpoint) take(calls []*Call) {
	ep.Calls, ep.OK = calls, seq.Drop(calls, func(c *Call) bool { return c.Failed })
	ep.Pointers = Pointers(ep.OK)
}

// part returns the endpoint of those calls for which a condition on some arguments holds.
func (ep *Endpoint) part(cond model.Expr, flags ...string) *Endpoint {
	part := *ep
	part.When, part.Flags = append(slices.Clip(ep.When), cond), append(slices.Clip(ep.Flags), flags...)
	part.take(seq.Keep(ep.Calls, func(c *Call) bool { return (&interp.Env{Args: c.Args}).Eval(cond).IsTrue() }))
	return &part
}

// divideByFlags divides an endpoint where a flag changes the form of its answer or its way of deleting, or where it
// takes both one thing and many.
func (ep *Endpoint) divideByFlags() []*Endpoint {
	bulk := func(c *Call) bool { return c.Request.Body.Kind() == jsontree.Array }
	if seq.Some(ep.OK, bulk) && !seq.Every(ep.OK, bulk) {
		isBulk := model.Same{Left: model.Apply{Func: "form", Of: model.Arg("/body")}, Right: model.Text("array")}
		return append(ep.part(isBulk).divideByFlags(), ep.part(model.Not{Cond: isBulk}).divideByFlags()...)
	}
	isFlag := func(v *data.Value) bool { return v == nil || data.Opposite(v) != nil }
	for _, pointer := range seq.Drop(ep.Pointers, data.InPath) {
		if !seq.Every(ep.OK, func(c *Call) bool { return isFlag(c.Args.At(pointer)) }) {
			continue
		}
		isSet := model.Compare{
			Op: model.Equal, Left: model.Apply{Func: "bool", Of: model.Arg(pointer)},
			Right: model.Const{Value: jsontree.NewBool(true)},
		}
		set := func(c *Call) bool { return (&interp.Env{Args: c.Args}).Eval(isSet).IsTrue() }
		with, without := seq.Keep(ep.OK, set), seq.Drop(ep.OK, set)
		unlike := func(a *Call) bool { return seq.Every(seq.Thin(without, 8), a.answersUnlike) }
		if len(with) > 0 && len(without) > 0 && (ep.Deletes() || seq.Every(with, unlike)) {
			parts := ep.part(isSet, pointer).divideByFlags()
			parts[0].Verb += " " + data.LastName(pointer)
			return append(parts, ep.part(model.Not{Cond: isSet}, pointer).divideByFlags()...)
		}
	}
	return []*Endpoint{ep}
}

// answersUnlike reports whether two responses differ in form, not merely in their data.
func (c *Call) answersUnlike(other *Call) bool {
	a, b := c.Body, other.Body
	differ := func(a, b *data.Value) bool { return !data.Empty(a) && !data.Empty(b) && a.Kind() != b.Kind() }
	return differ(a, b) || c.Changes() && a.Len() > 0 && data.Overlap(a.Names(), b.Names()) < data.Unlike ||
		a.Len() <= 4 && seq.Some(a.Names(), func(name string) bool {
			mine, theirs := a.Get(name), b.Get(name)
			return differ(mine, theirs) ||
				!data.Empty(mine) && mine.Kind() != jsontree.Array && theirs.Kind() == jsontree.Array
		})
}

// Template returns the tool's path template, with the collection filled in if the endpoint is about just one.
func (ep *Endpoint) Template() string { return cmp.Or(ep.template, ep.Tool.PathTemplate) }

// Noun returns what the endpoint is most likely about.
func (ep *Endpoint) Noun() string {
	if len(ep.Nouns) == 0 {
		return "value"
	}
	return ep.Nouns[0]
}

// Deletes reports whether the method or the route's verb speaks of deleting.
func (ep *Endpoint) Deletes() bool {
	return ep.Tool.Method == http.MethodDelete || ep.Write && lexicon.DeleteVerbs.In(ep.Verb)
}

// Updates reports whether the method or the route's verb speaks of changing something that exists.
func (ep *Endpoint) Updates() bool {
	return ep.Tool.Method == http.MethodPatch || lexicon.UpdateVerbs.In(ep.Verb) && !lexicon.CreateVerbs.In(ep.Verb)
}

// PathPointer returns the argument that a path parameter is.
func PathPointer(param manifest.Param) string { return "/path/" + jsontree.Token(param.Name) }

// Prefix returns a tool's path template up to a parameter, with the parameters unnamed.
func Prefix(tool *manifest.Tool, position int) string {
	segments := strings.Split(strings.TrimPrefix(tool.PathTemplate, "/"), "/")[:tool.Params[position].Index+1]
	for _, param := range tool.Params[:position+1] {
		segments[param.Index] = "{}"
	}
	return "/" + strings.Join(segments, "/")
}

// EndsWith reports whether an argument is the last segment of the path.
func (ep *Endpoint) EndsWith(pointer string) bool {
	param := seq.Last(ep.Tool.Params)
	return pointer == PathPointer(param) && param.Index == strings.Count(strings.Trim(ep.Tool.PathTemplate, "/"), "/")
}

// WhyNoCalls returns the reason for not serving an endpoint that has no successful call to learn from.
func (ep *Endpoint) WhyNoCalls(otherwise string) string {
	switch {
	case ep.isLog:
		return "request-log"
	case OnlyReplayed(ep.Tool.Method):
		return "method-replay"
	case len(ep.Calls) == 0 && seq.Some(ep.Tool.Statuses, func(status int) bool { return status/100 == 2 }):
		return "body-unusable"
	}
	return otherwise
}

package answers

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// mostCalls is how many calls an answer is learned from.
const mostCalls = 40

// responding is the response of one operation under way.
type responding struct {
	*Answers
	op         *Operation
	lists      []*lists.List // those with queries
	problem    rules.Problem
	situations []*rules.Situation
}

// NewResponse starts a response that is modelled on a call.
func NewResponse(c *schema.Call) *model.Response {
	return &model.Response{Ordinal: c.Ordinal(), Status: statusOf(c), ContentType: c.Record.Response.ContentType,
		Plain: c.Plain}
}

func statusOf(c *schema.Call) int {
	if c.Record.Status == http.StatusNotModified {
		return http.StatusOK
	}
	return c.Record.Status
}

// Respond gives an operation its queries and its response. Its bindings and effects must be in place.
func (a *Answers) Respond(op *Operation) {
	ep, sample := op.Endpoint, schema.Varied(op.Calls, mostCalls)
	r := &responding{Answers: a, op: op, lists: a.Queries.Of(ep),
		problem: rules.Problem{Run: a.run, Creating: ep.Write}}
	op.Queries = seq.Map(r.lists, func(li *lists.List) *model.Query { return &li.Query })
	if r.problem.Sources = r.sources(sample); ep.Write {
		r.problem.Tickets = a.tickets
	}
	r.situations = seq.Map(sample, func(c *schema.Call) *rules.Situation {
		env := a.Env(c, c.Epoch)
		if env.Written = a.Written(op, c); len(c.Killed) > 0 && len(op.Queries) > 0 {
			env.World = a.World(c.Before())
		}
		env.Pages = seq.Map(op.Queries, env.Query)
		return &rules.Situation{Call: c, Env: env}
	})
	op.Response = NewResponse(seq.Most(seq.GroupBy(sample, statusOf), func(same []*schema.Call) int {
		return len(same)
	})[0])
	op.Response.StatusBy, op.Response.Body, op.Response.Headers = r.status(), r.body(), r.headers()
	if op.Writes {
		r.doubtEchoes()
	}
}

func (r *responding) sources(sample []*schema.Call) []*rules.Source {
	const fewValues = 3
	op, sources := r.op, rules.Arguments(sample)
	for _, src := range sources {
		src.Common = !op.Writes && !op.Takes(src.Pointer) &&
			len(data.Distinct(schema.Sent(sample, src.Pointer))) <= fewValues
	}
	for i, li := range r.lists {
		sources = append(sources, r.pageSources(i, li, sample)...)
	}
	if op.Writes && op.Subject != nil {
		sources = append(sources, WrittenSources(op.Subject, Own)...)
	}
	for _, b := range op.Bound() {
		columns := seq.Keep(b.Table.Data(), func(col *schema.Column) bool { return op.Writes || col.Options() == nil })
		sources = append(sources, rules.Columns(columns, model.Bound(b.Name), weight.Bound)...)
	}
	return sources
}

func (r *responding) examples(want func(*schema.Call) *data.Value) []rules.Example {
	return seq.Map(r.situations,
		func(s *rules.Situation) rules.Example { return rules.Example{Situation: s, Want: want(s.Call)} })
}

func (r *responding) solve(name string, examples []rules.Example) search.Ranking[rules.Rule] {
	p := r.problem
	p.Name = name
	return p.Solve(examples)
}

func (r *responding) decide(subject string, ranking search.Ranking[rules.Rule], examples []rules.Example) model.Expr {
	d := model.Decision{Kind: "answer", Tool: r.op.Endpoint.Tool.Name, Subject: subject}
	best := rules.Decide(r.run, d, ranking, examples)
	if best.Misses > 0 {
		r.op.Unexplained = append(r.op.Unexplained, subject)
	}
	if !r.op.Writes {
		return best.Rule.Expr
	}
	return rules.Problem{Run: r.run, Name: data.LastName(subject)}.DoubtBorrowed(d, best.Rule.Expr, examples)
}

// doubtEchoes doubts a write's answer when the call lacks an argument that the answer repeats and that was always sent.
func (r *responding) doubtEchoes() {
	var lacking model.Or
	model.Walk(r.op.Response.Body, func(part any) bool {
		if arg, is := part.(model.Arg); is && !data.InPath(string(arg)) &&
			len(schema.Sent(r.op.Calls, string(arg))) == len(r.op.Calls) {
			lacking = append(lacking, model.Not{Cond: model.Present{Of: arg}})
		}
		object, is := part.(*model.Object)
		return !is || object.Table == ""
	})
	if lacking != nil {
		id := search.Assume(r.run, model.Decision{Kind: "answer", Tool: r.op.Endpoint.Tool.Name}, "echo",
			model.Option{Says: "without the members that the call leaves out"})
		r.op.Caveats = append(r.op.Caveats, &model.Caveat{Decision: id, When: lacking})
	}
}

// status explains the status where calls that succeeded got several.
func (r *responding) status() model.Expr {
	examples := r.examples(func(c *schema.Call) *data.Value { return jsontree.NewInt(statusOf(c)) })
	if !data.Varied(rules.Wants(examples)) {
		return nil
	}
	return r.decide("status", rules.Problem{Run: r.run, Quoting: true, Sources: r.problem.Sources}.Solve(examples),
		examples)
}

func (r *responding) body() model.Expr {
	ep, examples := r.op.Endpoint, r.examples(func(c *schema.Call) *data.Value { return c.Body })
	switch {
	case ep.Document != nil:
		return model.One{Of: model.Bound(ep.Subject().Name), Value: r.templates[ep.Document]}
	case ep.Item != nil && seq.Some(r.op.Calls, func(c *schema.Call) bool { return c.Item != nil && c.Item.Born == c }):
		return model.One{Of: Own, Value: r.templates[ep.Item]}
	case ep.ItemBinding() != nil:
		return model.One{Of: model.Bound(ep.ItemBinding().Name), Value: r.templates[ep.Item]}
	case !seq.Some(rules.Wants(examples), data.Present):
		return nil
	}
	return r.envelope(ep.Root, examples)
}

// envelope explains what surrounds a response's lists.
func (r *responding) envelope(p *shapes.Place, examples []rules.Example) model.Expr {
	shown := r.op.Endpoint.Lists
	if li := seq.First(shown, func(li *schema.List) bool { return li.Place == p }); li != nil {
		return r.rows(li, examples)
	}
	if seq.Some(shown, func(li *schema.List) bool { return li.Place != nil && li.Place.IsBelow(p) }) {
		return &model.Object{Fields: seq.Map(p.Children, func(child *shapes.Place) model.Field {
			return model.Field{
				Name: child.Name,
				Value: r.envelope(child,
					rules.Parts(examples, func(v *data.Value) *data.Value { return v.Get(child.Name) })),
			}
		})}
	}
	name := p.Name
	if len(shown) > 0 && shown[0].Place == nil {
		name = "total"
	}
	ranking := r.solve(name, examples)
	best := ranking.Best()
	if cursor := r.cursorFor(examples); cursor != nil &&
		(best.Misses > 0 || !seq.Some(best.Rule.Uses, func(src *rules.Source) bool { return src.Fact })) {
		return cursor
	}
	return r.decide(strings.Join(p.PathFrom(nil), "."), ranking, examples)
}

func (r *responding) rows(li *schema.List, examples []rules.Example) model.Expr {
	all := model.Each{Of: Own, Value: r.templates[li.Site], Key: mapKey(li.Site)}
	if i := slices.IndexFunc(r.lists, func(queried *lists.List) bool { return queried.List == li }); i >= 0 {
		all.Of = model.Listed(i)
	}
	none := r.empties[li.Place.Depth()]
	if seen := seq.Keep(rules.Wants(examples), data.Empty); len(seen) > 0 {
		none = seen[0]
	} else if li.Place.KeyedBy != "" {
		none = jsontree.NewObject()
	}
	return model.WhenEmpty{Of: all, Is: none}
}

// usualEmpties returns how the lists at each depth mostly spell having no rows.
func usualEmpties(all []*schema.List) map[int]*data.Value {
	usual := map[int]*data.Value{}
	shown := seq.Keep(all, func(li *schema.List) bool { return li.Place != nil })
	for _, level := range seq.GroupBy(shown, func(li *schema.List) int { return li.Place.Depth() }) {
		spellings := seq.FlatMap(level,
			func(li *schema.List) []*data.Value { return seq.Keep(seq.Map(li.Endpoint.OK, li.In), data.Empty) })
		usual[level[0].Place.Depth()], _ = data.Commonest(append(spellings, jsontree.NewArray()))
	}
	return usual
}

// findTickets returns the ids that answers to several different writes count up together, such as job numbers, with
// their first values.
func findTickets(s *schema.Schema) map[string]int64 {
	type ticket struct {
		endpoint *schema.Endpoint
		name     string
		n        int64
	}
	var all []ticket
	for _, c := range s.AllWrites() {
		for name, v := range c.Body.Members() {
			if n, isInteger := interp.Integer(v); isInteger && lexicon.IDLike(name) && c.Item == nil {
				all = append(all, ticket{c.Endpoint, name, n})
			}
		}
	}
	firsts := map[string]int64{}
	for _, run := range seq.GroupBy(all, func(t ticket) string { return t.name }) {
		issuers := seq.Unique(seq.Map(run, func(t ticket) *schema.Endpoint { return t.endpoint }))
		if len(issuers) > 2 && seq.Last(run).n-run[0].n == int64(len(run)-1) {
			firsts[run[0].name] = run[0].n
		}
	}
	return firsts
}

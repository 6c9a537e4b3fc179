package interp

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// answer runs a call once.
func (p *Program) answer(w *World, call *manifest.Call, s *scales) (answer Answer, next *World) {
	if len(p.Operations[call.Tool.Name]) > 0 && p.Operations[call.Tool.Name][0].Hooks.Instead != 0 {
		answer, next = p.answerByCode(w, call, p.Operations[call.Tool.Name][0], s)
	} else {
		answer, next = p.answerByRules(w, call, s)
	}
	if call.ID != nil && answer.Body.Kind() == jsontree.Object && answer.Body.Get("id") != nil {
		answer.Body = answer.Body.With("id", call.ID)
	}
	return answer, next
}

func (p *Program) answerByRules(w *World, call *manifest.Call, s *scales) (Answer, *World) {
	operations := p.Operations[call.Tool.Name]
	if len(operations) == 0 {
		if why, known := p.Declined[call.Tool.Name]; known {
			return decline(why.Writes, &model.Unknown{Reason: why.Reason, Message: why.Message}), w
		}
		return Answer{Source: Refused, Reason: "no-view", Message: "the model does not know this tool"}, w
	}
	if call.Document != "" && call.Document != operations[0].Document {
		return p.runSelection(w, call, s)
	}
	answer, next := p.run(w, call, operations, s)
	answer.Body = p.relocate(answer.Body, call)
	return answer, next
}

// envs holds empty environments. In a server, collecting a call's garbage costs about as much as running it.
var envs = sync.Pool{New: func() any { return new(Env) }}

// recycle ends an environment, unless code may have kept some part of it.
func (e *Env) recycle() {
	if e.code == nil {
		clear(e.Bound)
		*e = Env{spare: spare{e.Bound, e.spare.sieves}}
		envs.Put(e)
	}
}

func (p *Program) env(w *World, call *manifest.Call, s *scales) *Env {
	e := envs.Get().(*Env)
	e.World, e.Call, e.Args, e.Schema = w, call, p.Arguments(call), p.schema
	e.seed, e.memo, e.scales, e.start = p.Seed, p.memo, s, p.start
	e.Now, e.work = p.Now(w), &s.work
	if p.Edits != nil {
		s.code.program, e.code = p, &s.code
	}
	if s.as.decision != 0 && s.option(s.as).Ignores != "" {
		e.Args = e.Args.WithAt(s.option(s.as).Ignores, nil)
	}
	return e
}

// choose returns the first operation that takes the call, or nil.
func (e *Env) choose(operations []*model.Operation) *model.Operation {
	return seq.First(operations, func(op *model.Operation) bool { return op.When == nil || e.Eval(op.When).IsTrue() })
}

func (p *Program) run(w *World, call *manifest.Call, operations []*model.Operation, s *scales) (Answer, *World) {
	e := p.env(w, call, s)
	defer e.recycle()
	op := e.choose(operations)
	if op == nil {
		return decline(operations[0].Writes,
			&model.Unknown{Reason: "unrecorded-request", Message: "the recording shows no call of this kind"}), w
	}
	e.setRestAside(op)
	answer := e.run(op)
	if !e.spend(0) || e.Unknown != nil {
		return decline(op.Writes, e.Unknown), w
	}
	if answer.Source == FromState {
		answer = e.review(op, answer)
	}
	if answer.Source != FromState || answer.View != op.View || !op.Writes {
		return answer, w
	}
	next := *p.withoutUnseenIDs(w, e.World)
	next.writes++
	return answer, &next
}

// decline refuses a write, and leaves a read to the recording.
func decline(writes bool, unknown *model.Unknown) Answer {
	answer := Answer{Source: FromRecording, Reason: unknown.Reason, Message: unknown.Message}
	if writes || unknown.Reason == EditFailed {
		answer.Source = Refused
	}
	return answer
}

func (e *Env) run(op *model.Operation) Answer {
	if op.Hooks.Instead == 0 {
		if answer, stopped := e.checkByCode(op); stopped {
			return answer
		}
	}
	if answer, stopped := e.admit(op); stopped {
		return answer
	}
	before := e.World
	if op.Effects != nil {
		e.Written = map[string][]*Row{}
	}
	for _, effect := range op.Effects {
		e.apply(effect)
	}
	e.runAfter(op)
	after := e.World
	if op.View == "delete" {
		e.World = before // so that the answer can still show what is gone
	}
	for name, row := range e.Bound {
		e.Bound[name] = cmp.Or(e.World.Row(row.Table, row.N), row)
	}
	for _, rows := range e.Written {
		for i, row := range rows {
			rows[i] = cmp.Or(e.World.Row(row.Table, row.N), row)
		}
	}
	for _, query := range op.Queries {
		e.Pages = append(e.Pages, e.Query(query))
	}
	answer := e.respond(op, op.Response, op.View)
	e.World, answer.AsObserved = after, e.asObserved
	return answer
}

// admit vets the arguments, finds the rows that they name and runs the checks.
func (e *Env) admit(op *model.Operation) (answer Answer, stopped bool) {
	check := func(early bool) bool {
		i := slices.IndexFunc(op.Checks, func(c *model.Check) bool {
			if c.Suspected != 0 && c.Early == early && e.heeds(&model.Caveat{Decision: c.Suspected, When: c.Fails}) {
				e.scales.caveats = append(e.scales.caveats, &model.Caveat{Decision: c.Suspected, When: c.Fails})
			}
			return c.Early == early && c.Suspected == 0 && e.Eval(c.Fails).IsTrue()
		})
		if i >= 0 {
			answer = e.refuse(op, op.Checks[i].Response, "rejected",
				&model.Unknown{Reason: op.Checks[i].Reason, Message: op.Checks[i].Message})
			answer.Body = withOtherFaults(e, answer.Body, op.Checks[i:])
		}
		return i >= 0
	}
	if check(true) {
		return answer, true
	}
	if binding := e.Bind(op.Bindings); binding != nil {
		unknown := &model.Unknown{Reason: "unrecorded-request",
			Message: "the state holds no such " + model.Spoken(binding.Name) +
				", and the recording does not show the answer to that"}
		return e.refuse(op, binding.Missing, "missing", unknown), true
	}
	if check(false) {
		return answer, true
	}
	problem, known := objection(op, "", e.Args)
	if problem == "" {
		return answer, false
	}
	if answer = decline(op.Writes, &model.Unknown{Reason: "unrecorded-request", Message: problem}); !known {
		answer.Source = Refused
	}
	return answer, true
}

// refuse gives the application's own refusal, or declines if that was never recorded.
func (e *Env) refuse(op *model.Operation, response *model.Response, view string, otherwise *model.Unknown) Answer {
	if response != nil {
		return e.respond(op, response, view)
	}
	answer := decline(op.Writes, otherwise)
	if view == "missing" {
		answer.Source = Refused // another entity's recording would mislead
	}
	return answer
}

func (e *Env) respond(op *model.Operation, response *model.Response, view string) Answer {
	answer := Answer{
		Source: FromState, View: view, Ordinal: response.Ordinal, Response: response,
		Status: response.Status, ContentType: response.ContentType, Plain: response.Plain,
	}
	if table := e.Schema.Table(op.Table); table != nil {
		answer.Type = table.Collection
	}
	e.heed(response.Caveats)
	if response.StatusBy != nil {
		if status, _ := e.Eval(response.StatusBy).Int(); http.StatusText(int(status)) != "" && status >= http.StatusOK {
			answer.Status = int(status)
		}
	}
	if response.Body != nil {
		answer.Body = e.Eval(response.Body)
	}
	for _, header := range response.Headers {
		if v := e.Eval(header.Value); v.IsScalar() {
			answer.Headers = append(answer.Headers, Header{header.Name, v.Text()})
		}
	}
	return answer
}

// withOtherFaults adds to the first check's refusal those of the later ones that are reported along with it.
func withOtherFaults(e *Env, body *jsontree.Value, checks []*model.Check) *jsontree.Value {
	first := checks[0]
	reported := []string{first.About, ""}
	for _, c := range checks[1:] {
		if first.About != "" && first.Response != nil && c.Response != nil && c.Response.Body != nil &&
			!slices.Contains(reported, c.About) && c.Early == first.Early &&
			c.Response.Status == first.Response.Status &&
			e.Eval(c.Fails).IsTrue() {
			body, reported = union(body, e.Eval(c.Response.Body)), append(reported, c.About)
		}
	}
	return body
}

func union(a, b *jsontree.Value) *jsontree.Value {
	switch {
	case a == nil:
		return b
	case a.Kind() == jsontree.Array:
		return Constant(model.Put{Into: model.Const{Value: a}, Items: model.Const{Value: b}})
	case a.Kind() == jsontree.Object:
		for name, v := range b.Members() {
			a = a.With(name, union(a.Get(name), v))
		}
	}
	return a
}

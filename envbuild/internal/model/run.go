package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// Run answers one call and returns the next world, which is w itself unless the call changed something.
func (m *Model) Run(w *World, call *manifest.Call) (Answer, *World) {
	operations := m.Operations[call.Tool.Name]
	if len(operations) == 0 {
		if answer, known := m.Declined[call.Tool.Name]; known {
			return answer, w
		}
		return Answer{Source: Refused, Reason: "no-view", Message: "the model does not know this tool"}, w
	}
	if call.Document != "" && call.Document != operations[0].Document {
		return m.runSelection(w, call)
	}
	answer, next := m.run(w, call, operations)
	answer.Body = m.relocate(answer.Body, call)
	if call.ID != nil && answer.Body.Kind() == jsontree.Object && answer.Body.Get("id") != nil {
		answer.Body = answer.Body.With("id", call.ID)
	}
	return answer, next
}

func (m *Model) run(w *World, call *manifest.Call, operations []*Operation) (Answer, *World) {
	e := &Env{World: w, Call: call, Args: Arguments(call), tables: m.Tables, seed: m.Seed, memo: m.memo}
	e.Now = m.Clock.Add(time.Duration(w.writes) * time.Second)
	i := slices.IndexFunc(operations, func(op *Operation) bool { return op.When == nil || op.When.Eval(e).IsTrue() })
	if i < 0 {
		return operations[0].decline(&Doubt{"unrecorded-request", "the recording shows no call of this kind"}), w
	}
	op := operations[i]
	answer := op.run(e)
	switch {
	case e.Doubt != nil:
		return op.decline(e.Doubt), w
	case answer.Source != FromState || answer.View != op.View || !op.Writes:
		return answer, w
	}
	next := *e.World
	next.writes++
	return answer, &next
}

// decline refuses a write, and leaves a read to the recording.
func (op *Operation) decline(doubt *Doubt) Answer {
	answer := Answer{Source: FromRecording, Reason: doubt.Reason, Message: doubt.Message}
	if op.Writes {
		answer.Source = Refused
	}
	return answer
}

func (op *Operation) run(e *Env) Answer {
	if answer, stopped := op.admit(e); stopped {
		return answer
	}
	before := e.World
	e.Written = map[string][]*Row{}
	for _, effect := range op.Effects {
		effect.apply(e)
	}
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
		e.Pages = append(e.Pages, query.Run(e))
	}
	answer := op.respond(e, op.Response, op.View)
	e.World = after
	return answer
}

// admit vets the arguments, finds the rows that they name and runs the checks.
func (op *Operation) admit(e *Env) (answer Answer, stopped bool) {
	check := func(early bool) bool {
		i := slices.IndexFunc(op.Checks, func(c *Check) bool { return c.Early == early && c.Fails.Eval(e).IsTrue() })
		if i >= 0 {
			answer = op.refuse(e, op.Checks[i].Response, "rejected", &Doubt{op.Checks[i].Reason, op.Checks[i].Message})
			answer.Body = withOtherFaults(e, answer.Body, op.Checks[i:])
		}
		return i >= 0
	}
	if slices.ContainsFunc(op.Misses, func(args *jsontree.Value) bool { return jsontree.Equal(args, e.Args) }) {
		return op.decline(&Doubt{"fields-differ", "the model does not reproduce the recorded answer to this call"}), true
	}
	if check(true) {
		return answer, true
	}
	if binding := e.Bind(op.Bindings); binding != nil {
		unknown := &Doubt{"unrecorded-request", "the state holds no such " + binding.Name +
			", and the recording does not show the answer to that"}
		return op.refuse(e, binding.Missing, "missing", unknown), true
	}
	if check(false) {
		return answer, true
	}
	problem, known := op.objection("", e.Args)
	if problem == "" {
		return answer, false
	}
	if answer = op.decline(&Doubt{"unrecorded-request", problem}); !known {
		answer.Source = Refused
	}
	return answer, true
}

// refuse gives the application's own refusal, or declines if that was never recorded.
func (op *Operation) refuse(e *Env, response *Response, view string, otherwise *Doubt) Answer {
	if response != nil {
		return op.respond(e, response, view)
	}
	answer := op.decline(otherwise)
	if view == "missing" {
		answer.Source = Refused // another entity's recording would mislead
	}
	return answer
}

func (op *Operation) respond(e *Env, response *Response, view string) Answer {
	answer := Answer{
		Source: FromState, View: view, Ordinal: response.Ordinal,
		Status: response.Status, ContentType: response.ContentType, Plain: response.Plain,
	}
	if op.Table != nil {
		answer.Type = op.Table.Collection
	}
	if response.Body != nil {
		answer.Body = response.Body.Eval(e)
	}
	for _, header := range response.Headers {
		if v := header.Value.Eval(e); v.IsScalar() {
			answer.Headers = append(answer.Headers, Header{header.Name, v.Text()})
		}
	}
	return answer
}

// withOtherFaults adds to the first check's refusal those of the later ones that are reported along with it.
func withOtherFaults(e *Env, body *jsontree.Value, checks []*Check) *jsontree.Value {
	first := checks[0]
	reported := []string{first.About, ""}
	for _, c := range checks[1:] {
		if first.About != "" && !slices.Contains(reported, c.About) && c.Early == first.Early && c.Response.Status == first.Response.Status &&
			c.Fails.Eval(e).IsTrue() {
			body, reported = union(body, c.Response.Body.Eval(e)), append(reported, c.About)
		}
	}
	return body
}

func union(a, b *jsontree.Value) *jsontree.Value {
	switch {
	case a == nil:
		return b
	case a.Kind() == jsontree.Array:
		return Put{Into: Const{a}, Items: Const{b}}.Eval(nil)
	case a.Kind() == jsontree.Object:
		for name, v := range b.Members() {
			a = a.With(name, union(a.Get(name), v))
		}
	}
	return a
}

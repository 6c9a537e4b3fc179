package task

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

type (
	// Call is one tool call, as an MCP client makes it.
	Call   = grade.Call
	answer = grade.Answer
)

// resultMember marks a value of an earlier answer: {"$result": "/0/id"} is the id in the first call's response body.
const resultMember = "$result"

// outcome is what some calls did.
type outcome struct {
	calls   []Call // with earlier results filled in
	bodies  []*jsontree.Value
	writes  []int // the calls that changed the state
	world   *interp.World
	changes []interp.Change // from the start

	unsure  bool     // some call's outcome is in doubt, or a value that callers or links decide
	doubted []column // the values that the application derives, and that are in doubt
	steps   [][]interp.Change
}

// born returns a created entity as its first write left it.
func (o *outcome) born(c interp.Change) *jsontree.Value {
	for _, changes := range o.steps {
		if first := seq.First(changes, func(o interp.Change) bool {
			return isNew(o) && o.Type == c.Type && o.ID == c.ID
		}); first.After != nil {
			return first.After
		}
	}
	return c.After
}

// weigh sorts the doubts of an answer into the fields that they are about, and whether the rest is unsure. No task
// rests on the order of a list, and what a list may lack is the survey's to judge.
func (a *app) weigh(reply *replica.Reply) (doubted []column, unsure bool) {
	for _, id := range append(seq.Map(reply.Doubts, func(d interp.Doubt) model.DecisionID { return d.Decision }),
		reply.Leaves...) {
		switch d := a.model.Decision(id); {
		case a.trusting || d.Kind == "order" || d.Kind == "extent" && reply.Status < http.StatusBadRequest:
		case slices.Contains([]string{"value", "formula", "credit", "starting value"}, d.Kind) &&
			a.byName[d.Table] != nil:
			doubted = append(doubted, column{a.byName[d.Table], d.Subject})
		case d.Kind == "answer" && d.Subject != "": // a header, or a member that stands for no stored value
		default:
			unsure = true
		}
	}
	return doubted, unsure
}

// run makes calls in a world. It stops at the first that is refused, or that the application rejects.
func (a *app) run(w *interp.World, calls ...Call) (*outcome, error) {
	out := &outcome{world: w}
	for i, call := range calls {
		var err error
		if call.Arguments, err = withResults(call.Arguments, jsontree.NewArray(out.bodies...)); err != nil {
			return nil, fmt.Errorf("call %d: %w", i, err)
		}
		reply, next, err := a.server.Try(out.world, call.Tool, call.Arguments)
		if err != nil {
			return nil, fmt.Errorf("call %d: %w", i, err)
		}
		if reply.Status >= 400 || reply.View == "missing" || reply.View == "rejected" {
			return nil, fmt.Errorf("call %d: the application rejects it, with status %d and %.200s", i, reply.Status,
				reply.AppendBody(nil))
		}
		if reply.Body == nil {
			reply.Body = jsontree.NewNull()
		}
		if next != out.world {
			doubted, unsure := a.weigh(&reply)
			out.writes, out.doubted = append(out.writes, i), append(out.doubted, doubted...)
			out.unsure = out.unsure || unsure || seq.Some(doubted, func(c column) bool {
				return c.kind.settable[c.name] || c.kind.links[c.name] != nil
			})
			if i < len(calls)-1 {
				out.steps = append(out.steps, a.model.Diff(out.world, next))
			}
		}
		out.calls, out.bodies, out.world = append(out.calls, call), append(out.bodies, reply.Body), next
	}
	out.changes = a.model.Diff(a.start, out.world)
	return out, nil
}

func withResults(v, bodies *jsontree.Value) (_ *jsontree.Value, err error) {
	if pointer := v.Get(resultMember); pointer != nil && v.Len() == 1 {
		if found := bodies.At(pointer.Text()); found != nil && pointer.Text() != "" {
			return found, nil
		}
		return nil, fmt.Errorf("the earlier answers hold nothing at %.200s", pointer)
	}
	v = jsontree.MapItems(v, func(_ int, item *jsontree.Value) *jsontree.Value {
		filled, problem := withResults(item, bodies)
		err = cmp.Or(err, problem)
		return filled
	})
	return v, err
}

// leaf is a value in a call's arguments that is not an object.
type leaf struct {
	steps []string
	value *jsontree.Value
}

func leavesOf(v *jsontree.Value, steps ...string) (leaves []leaf) {
	if v.Kind() != jsontree.Object {
		return []leaf{{steps, v}}
	}
	for name, member := range v.Members() {
		leaves = append(leaves, leavesOf(member, append(slices.Clip(steps), name)...)...)
	}
	return leaves
}

func (l leaf) name() string { return l.steps[len(l.steps)-1] }

// sample is the value that stands for the leaf: the first of a list of scalars, or else all of it.
func (l leaf) sample() *jsontree.Value {
	if first := l.value.Index(0); first.IsScalar() {
		return first
	}
	return l.value
}

// put returns the arguments with another value for the leaf, in the leaf's own form, or without the leaf for nil.
func (l leaf) put(arguments, v *jsontree.Value) *jsontree.Value {
	if l.sample().Kind() == jsontree.String && v.IsScalar() {
		v = jsontree.NewString(v.Text())
	}
	if l.value.Kind() == jsontree.Array && v.IsScalar() {
		v = jsontree.NewArray(v)
	}
	return putAt(arguments, l.steps, v)
}

func putAt(object *jsontree.Value, steps []string, v *jsontree.Value) *jsontree.Value {
	if len(steps) > 1 {
		if v = putAt(object.Get(steps[0]), steps[1:], v); v.Len() == 0 {
			v = nil
		}
	}
	return object.With(steps[0], v)
}

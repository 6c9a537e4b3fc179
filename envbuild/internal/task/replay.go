package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
)

// exchanges returns the recorded calls in the order that they were made.
func (a *app) exchanges() (all []*replica.Exchange) {
	for _, tool := range a.replica.Manifest.Tools {
		all = append(all, a.replica.Exchanges(tool)...)
	}
	slices.SortFunc(all, func(x, y *replica.Exchange) int {
		return cmp.Or(cmp.Compare(x.Recording, y.Recording), x.Started.Compare(y.Started),
			cmp.Compare(x.Ordinal, y.Ordinal))
	})
	return all
}

// replay runs the recorded calls in order. It makes recipes of them, and notes the noise that no rule shows.
func (a *app) replay() {
	const perTool = 8
	w, now, made := a.start, a.initial, map[string]int{}
	type write struct {
		changes, again []interp.Change
		recipe         *recipe
		opaque         bool // no rule says what it did
	}
	var writes []write
	ids := renaming{}
	for _, exchange := range a.exchanges() {
		recorded := ids.apply(exchange.Call)
		call := Call{Tool: recorded.Tool.Name, Arguments: a.server.Arguments(recorded)}
		reply, next := a.replica.Answer(w, recorded)
		changes := a.model.Diff(w, next)
		wanted := a.tools[call.Tool] != nil && reply.Source == interp.FromState && reply.Status < 400 &&
			made[call.Tool] < perTool
		if wanted && now == nil {
			now = a.snapshotOf(w)
		}
		if len(changes) == 0 {
			if w = next; wanted && a.replica.Reads(recorded.Tool) {
				made[call.Tool]++
				a.recipes = append(a.recipes, a.traceRead(call, now)...)
			}
			continue
		}
		ids.learn(exchange.Response.JSON, reply.Body, changes)
		_, repeated := a.replica.Answer(next, recorded)
		noted, was := write{changes: changes, again: a.model.Diff(next, repeated), opaque: reply.AsObserved ||
			a.model.Edits != nil}, now
		if w, now = next, nil; wanted {
			made[call.Tool]++
			now = a.snapshotOf(w)
			if noted.recipe = a.traceWrite(call, changes, was, now); noted.recipe != nil {
				a.recipes = append(a.recipes, noted.recipe)
			}
		}
		writes = append(writes, noted)
	}
	for _, r := range a.recipes {
		if r.effect != reads {
			a.settle(r)
			r.noteSettable()
		}
	}
	for _, write := range writes {
		if r := write.recipe; r != nil && r.effect == updates && len(r.having(payload)) > 0 {
			a.noteRevisions(write.again)
		}
		if write.opaque {
			a.noteStamps(write.changes)
		}
	}
}

// renaming maps the ids that the application generated to those that the model generates in their place.
type renaming map[string]string

func (r renaming) learn(recorded, answered *jsontree.Value, changes []interp.Change) {
	const shortest = 6 // of an id that no other text is likely to equal
	answered.Walk(func(pointer string, v *jsontree.Value) {
		if was := recorded.At(pointer); v.Kind() == jsontree.String && len(was.Text()) >= shortest &&
			was.Text() != v.Text() &&
			slices.ContainsFunc(changes, func(c interp.Change) bool { return c.Before == nil && c.ID == v.Text() }) {
			r[was.Text()] = v.Text()
		}
	})
}

func (r renaming) apply(recorded *manifest.Call) *manifest.Call {
	call := *recorded
	call.Path, call.Query, call.Body = slices.Clone(call.Path), slices.Clone(call.Query), r.value(call.Body)
	for i, text := range call.Path {
		call.Path[i] = r.text(text)
	}
	for i, q := range call.Query {
		call.Query[i].Value = r.text(q.Value)
	}
	return &call
}

// text also renames an id that is a step of an address.
func (r renaming) text(s string) string {
	steps := strings.Split(s, "/")
	for i, step := range steps {
		steps[i] = cmp.Or(r[step], step)
	}
	return strings.Join(steps, "/")
}

func (r renaming) value(v *jsontree.Value) *jsontree.Value {
	if v.Kind() == jsontree.String {
		return jsontree.NewString(r.text(v.Text()))
	}
	return jsontree.MapItems(v, func(_ int, item *jsontree.Value) *jsontree.Value { return r.value(item) })
}

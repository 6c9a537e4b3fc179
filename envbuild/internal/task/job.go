package task

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// draft is a task that is yet to be proven.
type draft struct {
	name, prompt string
	calls        []Call
	answer       *answer
	rival        string    // another entity's answer, if the draft knows one
	about        string    // equal for two questions that ask the same in other words
	derived      bool      // by this build
	computed     bool      // no read shows the answer as it is
	wrong        []Call    // the same change on another entity, if the draft knows one
	targets      []*entity // what it changes or asks about
	group        string    // or the group that it asks about as a whole
}

// source makes a different draft on most calls, or nil.
type source func() *draft

// job is a reference solution that is being put together, one write after another.
type job struct {
	*app
	world    *interp.World
	calls    []Call // the writes, in which a generated value is cited from the answer that gave it
	resolved []Call // the same, with those values spelled out
	bodies   []*jsontree.Value
	made     map[*entity]int // by which write
	needs    []need
	targets  []*entity
}

func (a *app) newJob() *job { return &job{app: a, world: a.start, made: map[*entity]int{}} }

// do makes a write that is known to work.
func (j *job) do(call Call) {
	out, _ := j.run(j.world, call)
	j.world, j.calls, j.resolved, j.bodies = out.world, append(j.calls, call), append(j.resolved,
		call), append(j.bodies, out.bodies[0])
}

// say returns a phrase's text, and notes what the agent must read to follow it.
func (j *job) say(p phrase) string {
	j.needs = append(j.needs, p.needs...)
	return p.text
}

// apply makes an edit of an entity, which thereby is a target.
func (j *job) apply(ed editor, e *entity, o option, d edit) {
	j.do(d.call)
	j.say(d.phrase)
	for _, s := range ed.having(address) {
		j.cite(s, s.route, e)
	}
	if o.target != nil && len(ed.slot.via) > 0 {
		j.cite(*ed.slot, ed.slot.onward(), o.target)
	}
	if _, isNew := j.made[e]; !isNew {
		j.targets, j.needs = append(j.targets, e), append(j.needs, need{entity: e, address: true})
	}
}

// create makes an entity, and returns it with the request for it.
func (j *job) create(r *recipe, where placement) (made *entity, request string, ok bool) {
	c, ok := j.app.create(j.world, r, where)
	if !ok {
		return nil, "", false
	}
	j.do(c.call)
	for _, s := range r.slots {
		if len(s.via) > 0 && c.links[s.root()] != nil {
			j.cite(s, s.onward(), c.links[s.root()])
		}
	}
	j.made[c.made] = len(j.calls) - 1
	return c.made, j.say(c.phrase), true
}

// cite makes the last write take a slot's value from the answer that created the entity it is from, if there is one, so
// that the write works whatever id that entity gets.
func (j *job) cite(s slot, from route, e *entity) {
	for ; len(from.via) > 0 && e != nil; from = from.onward() {
		e = seq.Last(e.follow(from.via[0]))
	}
	earlier, isNew := j.made[e]
	if !isNew || from.field == e.kind.label {
		return
	}
	var source *jsontree.Value
	v, call := e.get(from.field), &j.calls[len(j.calls)-1]
	shortest := 0
	j.bodies[earlier].Walk(func(pointer string, held *jsontree.Value) {
		if (source == nil || len(pointer) < shortest) && jsontree.Equal(held, v) &&
			strings.HasSuffix(pointer, "/"+jsontree.Token(seq.Last(strings.Split(from.field, ".")))) {
			source, shortest = resultAt(earlier, pointer), len(pointer)
		}
	})
	sent := call.Arguments.Get(s.steps...)
	if source == nil || !holds(items(sent), v) {
		return
	} else if sent.Kind() == jsontree.Array {
		source = jsontree.MapItems(sent, func(_ int, item *jsontree.Value) *jsontree.Value {
			return seq.Either(alike(item, v), source, item)
		})
	}
	call.Arguments = putAt(call.Arguments, s.steps, source)
}

func resultAt(call int, pointer string) *jsontree.Value {
	return jsontree.NewObject(jsontree.M(resultMember, jsontree.NewString(fmt.Sprint("/", call, pointer))))
}

// shifted returns arguments whose citations allow for n more calls at the front.
func shifted(v *jsontree.Value, n int) *jsontree.Value {
	if pointer := v.Get(resultMember); pointer != nil {
		call, rest, _ := strings.Cut(pointer.Text()[1:], "/")
		i, _ := strconv.Atoi(call)
		return resultAt(i+n, "/"+rest)
	}
	return jsontree.MapItems(v, func(_ int, item *jsontree.Value) *jsontree.Value { return shifted(item, n) })
}

// draft puts before the writes the fewest reads that show all that the prompt leaves to be found out.
func (j *job) draft(name, prompt string) *draft {
	reads, ok := plan(prompt, j.needs, j.resolved)
	if !ok {
		return nil
	}
	d := &draft{name: name, prompt: prompt, calls: reads, targets: j.targets, derived: true}
	for _, call := range j.calls {
		d.calls = append(d.calls, Call{Tool: call.Tool, Arguments: shifted(call.Arguments, len(reads))})
	}
	return d
}

// need is something that an agent must see of an entity.
type need struct {
	*entity
	field   string // if empty, the entity in a list, so without knowing its key
	address bool   // only if a write has to send something of the entity that the prompt does not give
}

// plan chooses reads greedily: first those that meet the needs, then those that tell where to send them.
func plan(prompt string, needs []need, writes []Call) (reads []Call, ok bool) {
	var chosen []*look
	pages := map[*look]int{}
	needs = seq.Drop(needs, func(n need) bool {
		return n.looks == nil && n.in.base != nil || n.address && !n.unstatedIn(prompt, writes)
	})
	for needs = seq.Unique(needs); len(needs) > 0; {
		met := map[*look]int{}
		var best *look
		for _, n := range needs {
			for _, l := range n.looks {
				if l.meets(n) {
					if met[l]++; best == nil || met[l] > met[best] || met[l] == met[best] && l.rank < best.rank {
						best = l
					}
				}
			}
		}
		if best == nil {
			return nil, false
		}
		if chosen = append(chosen, best); best.to != nil && best.to.unstatedIn(prompt, best.calls) {
			needs = append(needs, need{entity: best.to})
		}
		needs = seq.Drop(needs, func(n need) bool {
			l := seq.First(chosen, func(l *look) bool { return l.meets(n) })
			if l != nil {
				pages[l] = max(pages[l], l.pages[n.entity])
			}
			return l != nil
		})
	}
	var place func(l *look)
	placed := map[*look]bool{}
	place = func(l *look) {
		if l == nil || placed[l] {
			return
		}
		if placed[l] = true; l.to != nil {
			place(seq.First(chosen, func(before *look) bool { return before.meets(need{entity: l.to}) }))
		}
		// One call may have been tried for two entities.
		reads = append(reads, seq.Drop(seq.Head(l.calls, pages[l]), func(c Call) bool {
			return seq.Some(reads, func(r Call) bool {
				return r.Tool == c.Tool && jsontree.Equal(r.Arguments, c.Arguments)
			})
		})...)
	}
	for _, l := range chosen {
		place(l)
	}
	return reads, true
}

// unstatedIn reports whether some calls send a name or id of an entity, or of its places, that a prompt does not give.
func (e *entity) unstatedIn(prompt string, calls []Call) bool {
	var sent []*jsontree.Value
	for _, call := range calls {
		sent = append(sent, seq.FlatMap(leavesOf(call.Arguments),
			func(l leaf) []*jsontree.Value { return items(l.value) })...)
	}
	for _, at := range append(e.places(), e) {
		for field, v := range at.fields.Members() {
			if !v.IsScalar() || !holds(sent, v) || at.kind.links[field] != nil {
				continue
			}
			identifies := field == at.kind.IDField || field == at.kind.label || identifiers.In(field) ||
				at.kind.ownID(field)
			if identifies && !strings.Contains(prompt, `"`+v.Text()+`"`) &&
				!containsWords(prompt, at.kind.called(field)+" "+v.Text()) {
				return true
			}
		}
	}
	return false
}

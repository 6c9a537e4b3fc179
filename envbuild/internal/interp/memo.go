package interp

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// memo keeps rows as responses show them, and evaluates again only the members whose inputs a world has altered.
// A write changes little, so most of an answer is the same in thousands of episodes.
type memo struct {
	inputs sync.Map // *Object to *objectInputs
	shown  sync.Map // showing to *shown
	size   atomic.Int64
}

// showing names one row, shown in one way. It holds no world, so that the memo keeps no ended episode alive.
type showing struct {
	lineage uint64
	object  *model.Object
	row     *Row
	args    string
}

// shown is an object as it was in one world.
type shown struct {
	object  *jsontree.Value
	fields  []*jsontree.Value // by Object.Fields, nil where absent
	altered columnSet         // of that world
}

// show evaluates x on the current row.
func (m *memo) show(e *Env, x *model.Object) *jsontree.Value {
	if e.Row.Table != x.Table || !e.World.shares(e.Row) {
		return e.build(x)
	}
	held, known := m.inputs.Load(x)
	if !known {
		held, _ = m.inputs.LoadOrStore(x, inputsOf(e.Schema, e.scales.decisions, x))
	}
	in := held.(*objectInputs)
	if id := e.scales.as.decision; id != 0 && (in.opaque || slices.Contains(in.rests, id)) {
		return e.build(x)
	}
	key := showing{e.World.lineage, x, e.Row, in.given(e.Args)}
	if held, known = m.shown.Load(key); !known {
		return m.keep(e, key)
	}
	was := held.(*shown)
	if in.intactAfter(&was.altered) && in.intactAfter(&e.World.altered) {
		return was.object
	}
	if was.altered != e.World.altered && in.stale(&e.World.altered) < in.stale(&was.altered) {
		return m.keep(e, key) // this world is the better one to start from
	}
	if in.opaque {
		return was.refreshed(e, x, in)
	}
	// Many rows of a list may embed this one.
	here := showingIn{key, e.World}
	if e.refreshed == nil {
		e.refreshed = map[showingIn]*jsontree.Value{}
	}
	v := e.refreshed[here]
	if v == nil {
		wavers := e.scales.wavers
		if v = was.refreshed(e, x, in); e.Unknown == nil && e.scales.wavers == wavers {
			e.refreshed[here] = v
		}
	}
	return v
}

type showingIn struct {
	showing
	world *World
}

// keep builds an object and remembers it, unless it may be in doubt. When the memo is full, all of it is dropped.
func (m *memo) keep(e *Env, key showing) *jsontree.Value {
	const overhead = 256
	wavers := e.scales.wavers
	now := &shown{fields: make([]*jsontree.Value, len(key.object.Fields)), altered: e.World.altered}
	for i, field := range key.object.Fields {
		now.fields[i] = e.Eval(field.Value)
	}
	if e.Unknown != nil || e.scales.wavers != wavers || e.scales.as.decision != 0 {
		return objectOf(key.object, now.fields)
	}
	object, size := objectOf(key.object, now.fields).Prerendered()
	now.object = object
	if m.size.Add(int64(size+len(key.args)+overhead)) > limits.ShownRows {
		m.size.Store(0)
		m.shown.Clear()
	} else {
		m.shown.Store(key, now)
	}
	return object
}

// refreshed returns the object as it is in e's world, evaluating only the fields whose inputs either world has altered.
func (s *shown) refreshed(e *Env, x *model.Object, in *objectInputs) *jsontree.Value {
	var fields []*jsontree.Value
	for i, field := range in.fields {
		if field.intactAfter(&s.altered) && field.intactAfter(&e.World.altered) {
			continue
		}
		if v := e.Eval(x.Fields[i].Value); !jsontree.Identical(v, s.fields[i]) {
			if fields == nil {
				fields = slices.Clone(s.fields)
			}
			fields[i] = v
		}
	}
	if fields == nil {
		return s.object
	}
	return objectOf(x, fields)
}

// objectOf returns the object whose fields have the given values.
func objectOf(x *model.Object, fields []*jsontree.Value) *jsontree.Value {
	names, values := make([]string, 0, len(fields)), make([]*jsontree.Value, 0, len(fields))
	for i, v := range fields {
		if v != nil {
			names, values = append(names, x.Fields[i].Name), append(values, v)
		}
	}
	return jsontree.ObjectOf(names, values)
}

// shares reports whether the row is in its table's base, and so is neither half-built nor one episode's own.
func (w *World) shares(row *Row) bool {
	rows := w.store(row.Table).base.rows
	i, found := search(rows, row.N)
	return found && rows[i] == row
}

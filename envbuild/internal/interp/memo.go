package interp

import (
	"hash/maphash"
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
	slots  [4096]atomic.Pointer[shown]
	size   atomic.Int64
}

// showing names one row, in all its versions, shown in one way.
type showing struct {
	lineage uint64
	object  *model.Object
	n       int
	args    uint64 // the hash of the arguments that it reads
}

// shown is an object as it was in one world. It does not hold that world, so the memo keeps no ended episode alive.
type shown struct {
	showing
	given   string // those arguments
	inputs  *objectInputs
	row     *Row
	value   *jsontree.Value
	fields  []*jsontree.Value // by Object.Fields, nil where absent
	altered columnSet         // of that world
	size    int64
}

var memoSeed = maphash.MakeSeed()

// find returns what is kept for a key, if anything, and the slot for it.
func (m *memo) find(key showing, given []byte) (*shown, *atomic.Pointer[shown]) {
	at := maphash.Comparable(memoSeed, key) % uint64(len(m.slots))
	slot := &m.slots[at]
	for i := range uint64(4) {
		if held := m.slots[at^i].Load(); held == nil {
			slot = &m.slots[at^i]
		} else if held.showing == key && held.given == string(given) {
			return held, &m.slots[at^i]
		}
	}
	return nil, slot
}

// show evaluates x on the current row.
func (m *memo) show(e *Env, x *model.Object) *jsontree.Value {
	if e.Row.Table != x.Table || e.World.Row(x.Table, e.Row.N) != e.Row {
		return e.build(x) // the row may be half-built
	}
	// Most objects read no argument, and so are found before their inputs are.
	key, given := showing{e.World.lineage, x, e.Row.N, 0}, make([]byte, 0, 64)
	was, slot := m.find(key, nil)
	in := m.inputsOf(e, x, was)
	if id := e.scales.as.decision; id != 0 && (in.opaque || slices.Contains(in.rests, id)) {
		return e.build(x)
	}
	e.trace.lose()
	if in.args != nil {
		given = in.given(given, e.Args)
		key.args = maphash.Bytes(memoSeed, given)
		was, slot = m.find(key, given)
	}
	switch {
	case was != nil && was.row == e.Row && in.intactAfter(&was.altered) && in.intactAfter(&e.World.altered):
		return was.value
	case was == nil, was.row != e.Row && e.World.shares(e.Row),
		was.row == e.Row && was.altered != e.World.altered && in.stale(&e.World.altered) < in.stale(&was.altered):
		// this is the better one to start from
		return m.keep(e, slot, &shown{showing: key, given: string(given), inputs: in})
	case in.opaque || e.refreshing == 0:
		return was.refreshed(e)
	}
	// Many rows of a list may embed this one.
	here := shownIn{was, e.World}
	v := e.refreshed[here]
	if v == nil {
		wavers := e.scales.wavers
		if v = was.refreshed(e); e.Unknown == nil && e.scales.wavers == wavers {
			if e.refreshed == nil {
				e.refreshed = map[shownIn]*jsontree.Value{}
			}
			e.refreshed[here] = v
		}
	}
	return v
}

func (m *memo) inputsOf(e *Env, x *model.Object, was *shown) *objectInputs {
	if was != nil {
		return was.inputs
	}
	held, known := m.inputs.Load(x)
	if !known {
		held, _ = m.inputs.LoadOrStore(x, inputsOf(e.Schema, e.scales.decisions, x))
	}
	return held.(*objectInputs)
}

type shownIn struct {
	*shown
	world *World
}

// keep builds an object and remembers it, unless it may be in doubt. When the memo is full, all of it is dropped.
func (m *memo) keep(e *Env, slot *atomic.Pointer[shown], now *shown) *jsontree.Value {
	const overhead = 256
	in, wavers := now.inputs, e.scales.wavers
	now.row, now.altered, now.fields = e.Row, e.World.altered, make([]*jsontree.Value, len(in.fields))
	e.refreshing++
	for i, field := range now.object.Fields {
		now.fields[i] = e.Eval(field.Value)
	}
	e.refreshing--
	if e.Unknown != nil || e.scales.wavers != wavers || e.scales.as.decision != 0 {
		return in.objectOf(now.fields)
	}
	value, size := in.objectOf(now.fields).Prerendered()
	if now.value, now.size = value, int64(size+len(now.given)+overhead); !e.World.shares(e.Row) {
		for _, v := range e.Row.all() {
			now.size += v.Size() // which the memo alone may keep alive
		}
	}
	grown := now.size
	if former := slot.Swap(now); former != nil {
		grown -= former.size
	}
	if m.size.Add(grown) > limits.ShownRows {
		for i := range m.slots {
			if former := m.slots[i].Swap(nil); former != nil {
				m.size.Add(-former.size)
			}
		}
	}
	return value
}

// refreshed returns the object as it is now, evaluating only the fields whose inputs differ between the two rows or
// were altered in either world.
func (s *shown) refreshed(e *Env) *jsontree.Value {
	in := s.inputs
	var fields []*jsontree.Value
	differing, stale := in.differing(s.row, e.Row), in.staleAfter(&s.altered, &e.World.altered)
	e.refreshing++
	for i, field := range in.fields {
		if field.ownBits&differing == 0 && stale&(1<<(i%64)) == 0 {
			continue
		}
		if v := e.Eval(s.object.Fields[i].Value); !jsontree.Identical(v, s.fields[i]) {
			if fields == nil {
				fields = slices.Clone(s.fields)
			}
			fields[i] = v
		}
	}
	if e.refreshing--; fields == nil {
		return s.value
	}
	return in.objectOf(fields)
}

// objectOf returns the object whose fields have the given values. It may keep the slice.
func (in *objectInputs) objectOf(fields []*jsontree.Value) *jsontree.Value {
	if !slices.Contains(fields, nil) {
		return jsontree.ObjectOf(in.names, fields)
	}
	names, values := make([]string, 0, len(fields)), make([]*jsontree.Value, 0, len(fields))
	for i, v := range fields {
		if v != nil {
			names, values = append(names, in.names[i]), append(values, v)
		}
	}
	return jsontree.ObjectOf(names, values)
}

// shares reports whether the row is in its table's base, and so is not one episode's own.
func (w *World) shares(row *Row) bool {
	rows := w.store(row.Table).base.rows
	i, found := search(rows, row.N)
	return found && rows[i] == row
}

package model

import (
	"sync"
	"sync/atomic"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// memo keeps rows as responses show them, for use in every world of a lineage that has not altered their inputs.
// A write changes little, so most of an answer is the same in thousands of episodes.
type memo struct {
	inputs sync.Map // *Object to *inputs
	shown  sync.Map // showing to *jsontree.Value
	size   atomic.Int64
}

// showing names one row, shown in one way. It holds no world, so that the memo keeps no ended episode alive.
type showing struct {
	lineage uint64
	object  *Object
	row     *Row
	args    string
}

// show evaluates x on the current row.
func (m *memo) show(e *Env, x *Object) *jsontree.Value {
	if e.Row.Table != x.Table || !e.World.shares(e.Row) {
		return x.build(e)
	}
	held, known := m.inputs.Load(x)
	if !known {
		held, _ = m.inputs.LoadOrStore(x, inputsOf(x))
	}
	in := held.(*inputs)
	if !in.intactIn(e.World) {
		return x.build(e)
	}
	key := showing{e.World.lineage, x, e.Row, in.given(e.Args)}
	if v, known := m.shown.Load(key); known {
		return v.(*jsontree.Value)
	}
	v := x.build(e)
	if e.Doubt != nil {
		return v
	}
	const overhead = 128
	v, size := v.Prerendered()
	if m.size.Add(int64(size+len(key.args)+overhead)) > limits.ShownRows {
		m.size.Store(0)
		m.shown.Clear()
	} else {
		m.shown.Store(key, v)
	}
	return v
}

// shares reports whether the row is in its table's base, and so is neither half-built nor one episode's own.
func (w *World) shares(row *Row) bool {
	rows := w.store(row.Table).base.rows
	i, found := search(rows, row.N)
	return found && rows[i] == row
}

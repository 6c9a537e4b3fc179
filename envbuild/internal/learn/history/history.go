// Package history credits each change that two responses show to a write between them, and so rebuilds what the
// application held in every epoch.
package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// History is a schema with its data in each epoch.
type History struct {
	*schema.Schema
	// Catalog is the tables that expressions are evaluated against.
	Catalog *interp.Schema

	timelines map[*schema.Column]Timelines
	extra     map[*schema.Table][]*schema.Column // added by Extend
	changes   map[*schema.Call][]Change
	partial   map[Change]bool // those that a read shows together with others
	touching  map[*schema.Entity][]*schema.Call
	worlds    []*interp.World
}

// Timelines holds, for each entity, when each of its values in one column began, as far as can be told.
type Timelines map[*schema.Entity][]schema.Observation

// Change is a column of an entity that a write changed.
type Change struct {
	Call   *schema.Call
	Entity *schema.Entity
	Column *schema.Column
}

// Learn rebuilds the history.
func Learn(run *search.Run, s *schema.Schema) *History {
	h := &History{
		Schema:    s,
		timelines: map[*schema.Column]Timelines{},
		changes:   map[*schema.Call][]Change{},
		partial:   map[Change]bool{},
		touching:  map[*schema.Entity][]*schema.Call{},
	}
	for _, c := range h.AllWrites() {
		for _, e := range seq.Unique(c.Touches()) {
			h.touching[e] = append(h.touching[e], c)
		}
	}
	cr := &crediting{h, run, h.RestartEpochs(), map[*schema.Call]map[*schema.Entity]weight.Bits{}}
	for _, t := range s.Tables {
		for _, col := range t.Data() {
			run.StopIfCancelled()
			h.timelines[col] = make(Timelines, len(col.Series))
			for _, e := range t.Entities {
				if timeline := cr.trace(col, e); timeline != nil {
					h.timelines[col][e] = timeline
				}
			}
		}
	}
	h.Catalog = interp.NewSchema(h.ModelTables())
	h.worlds = h.replay(func(col *schema.Column, _ *schema.Entity) bool { return col.Derived == nil })
	return h
}

// Columns returns the columns of a table that an expression may read.
func (h *History) Columns(t *schema.Table) []*schema.Column { return append(t.Data(), h.extra[t]...) }

// ModelTables returns new tables with those columns, and no rows.
func (h *History) ModelTables() []*model.Table {
	return seq.Map(h.Tables, func(t *schema.Table) *model.Table {
		return &model.Table{Name: t.Name, Key: t.Key.Name, Tool: t.Tool,
			Columns: seq.Map(h.Columns(t), (*schema.Column).Model)}
	})
}

// NewColumn returns a bookkeeping column with a free name, for [History.Extend].
func (h *History) NewColumn(t *schema.Table, name string) *schema.Column {
	return t.NewColumn(name, h.extra[t]...)
}

// Extend returns the history with one more column, or with other timelines for one that it has. Its worlds stay as they
// were until [History.Store].
func (h *History) Extend(col *schema.Column, timelines Timelines) *History {
	next := *h
	if next.timelines = maps.Clone(h.timelines); h.timelines[col] == nil {
		next.extra = map[*schema.Table][]*schema.Column{}
		maps.Copy(next.extra, h.extra)
		next.extra[col.Table] = append(slices.Clip(h.extra[col.Table]), col)
	}
	next.timelines[col] = timelines
	return &next
}

// Using returns the history with other tables, such as the same ones with formulas.
func (h *History) Using(tables []*model.Table) *History {
	next := *h
	next.Catalog = interp.NewSchema(tables)
	return &next
}

// Store returns the history with worlds that hold just the values that stores accepts.
func (h *History) Store(stores func(*schema.Column, *schema.Entity) bool) *History {
	next := *h
	next.worlds = h.replay(stores)
	return &next
}

func (h *History) replay(stores func(*schema.Column, *schema.Entity) bool) []*interp.World {
	rows, restarts := make([][]*interp.Row, len(h.Writes)), h.RestartEpochs()
	for _, t := range h.Tables {
		columns := h.Columns(t)
		for _, e := range t.Entities {
			stored := seq.Keep(columns, func(col *schema.Column) bool { return stores(col, e) })
			epochs := append([]int{0, e.Arrives}, restarts...)
			for _, c := range append([]*schema.Call{e.Born}, e.Deaths...) {
				if c != nil {
					epochs = append(epochs, c.Epoch)
				}
			}
			timelines := seq.Map(stored, func(col *schema.Column) []schema.Observation { return h.timelines[col][e] })
			for _, timeline := range timelines {
				for _, o := range timeline[min(1, len(timeline)):] {
					epochs = append(epochs, o.Epoch)
				}
			}
			slices.Sort(epochs)
			for _, epoch := range slices.Compact(epochs) {
				if epoch < e.Arrives || e.Born != nil && epoch < e.Born.Epoch {
					continue // so that a write which makes it gives it its number
				}
				var values map[string]*data.Value
				if e.AliveIn(epoch) {
					values = make(map[string]*data.Value, len(stored))
					for i, timeline := range timelines {
						if v := valueIn(timeline, epoch); v != nil {
							values[stored[i].Name] = v
						}
					}
				}
				rows[epoch] = append(rows[epoch], interp.NewRow(t.Name, e.N, values))
			}
		}
	}
	worlds := []*interp.World{interp.NewWorld(seq.Drop(rows[0], (*interp.Row).Deleted))}
	for _, changed := range rows[1:] {
		worlds = append(worlds, seq.Last(worlds).Put(changed...))
	}
	return worlds
}

func valueIn(timeline []schema.Observation, epoch int) *data.Value {
	if len(timeline) == 0 {
		return nil
	}
	return timeline[schema.From(timeline, epoch+1)-1].Value
}

// Timeline returns when each of an entity's values began, the first of them in epoch 0.
func (h *History) Timeline(col *schema.Column, e *schema.Entity) []schema.Observation {
	return h.timelines[col][e]
}

// ValueIn returns what an entity is believed to have held in an epoch, and whether anything is known of that.
func (h *History) ValueIn(col *schema.Column, e *schema.Entity, epoch int) (*data.Value, bool) {
	timeline := h.timelines[col][e]
	return valueIn(timeline, epoch), len(timeline) > 0
}

// Confirmed reports whether a later response shows what a write left in a column, with no other change in between, or
// shows the write's own part of a list.
func (h *History) Confirmed(col *schema.Column, e *schema.Entity, write *schema.Call) bool {
	series := col.Series[e]
	shown := slices.IndexFunc(series[schema.From(series, write.Epoch):], func(o schema.Observation) bool {
		return !o.Inferred
	})
	if shown < 0 {
		return false
	}
	until := series[schema.From(series, write.Epoch)+shown].Epoch
	return h.partial[Change{write, e, col}] ||
		!seq.Some(h.timelines[col][e], func(o schema.Observation) bool {
			return o.Epoch > write.Epoch && o.Epoch <= until
		})
}

// Changes returns what is credited to a write, by table, then column, then row.
func (h *History) Changes(c *schema.Call) []Change { return h.changes[c] }

// Changed reports whether a write is credited with changing one value.
func (h *History) Changed(c *schema.Call, e *schema.Entity, col *schema.Column) bool {
	return slices.Contains(h.changes[c], Change{c, e, col})
}

// Touching returns the writes that name, show, make or remove an entity.
func (h *History) Touching(e *schema.Entity) []*schema.Call { return h.touching[e] }

// World returns what the application held in an epoch.
func (h *History) World(epoch int) *interp.World { return h.worlds[epoch] }

// Row returns an entity as it was in an epoch, or nil.
func (h *History) Row(e *schema.Entity, epoch int) *interp.Row {
	if e == nil {
		return nil
	}
	return h.worlds[epoch].Row(e.Table.Name, e.N)
}

// Rows returns those of the entities that were there in an epoch.
func (h *History) Rows(entities []*schema.Entity, epoch int) []*interp.Row {
	rows := seq.Map(entities, func(e *schema.Entity) *interp.Row { return h.Row(e, epoch) })
	return seq.Keep(rows, func(row *interp.Row) bool { return row != nil })
}

// RowOf returns an entity as a call left it or, if the call removed it, as the call found it.
func (h *History) RowOf(e *schema.Entity, c *schema.Call) *interp.Row {
	return cmp.Or(h.Row(e, c.Epoch), h.Row(e, c.Before()))
}

// Env returns what a call's expressions would see in an epoch. A bound row that is gone is taken from before the call.
func (h *History) Env(c *schema.Call, epoch int) *interp.Env {
	env := h.EnvAt(nil, epoch)
	env.Call, env.Args, env.Now, env.Bound = c.Request, c.Args, c.Record.Started, map[string]*interp.Row{}
	for _, b := range c.Endpoint.Bindings {
		if row := cmp.Or(h.Row(c.Found(b), epoch), h.Row(c.Found(b), c.Before())); row != nil {
			env.Bound[b.Name] = row
		}
	}
	return env
}

// EnvAt returns what a formula sees on an entity, which may be nil, in an epoch.
func (h *History) EnvAt(e *schema.Entity, epoch int) *interp.Env {
	return &interp.Env{Schema: h.Catalog, World: h.worlds[epoch], Row: h.Row(e, epoch)}
}

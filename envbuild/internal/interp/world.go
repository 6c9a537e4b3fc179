package interp

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/rea-env/rea/internal/jsontree"
)

// World is one state of a model. It never changes: a write returns another that shares most of it.
type World struct {
	initial  map[string]store // by table, as NewWorld made them
	written  []tableStore     // those that have changed since
	writes   int
	counters map[string]int64 // the last value of each sequence that has been used
	lineage  uint64           // shared by the worlds that writes have made from one NewWorld
	altered  columnSet        // what those writes have changed on the way to this one
	gone     *formerRow       // what they have deleted or renamed
	rivals   []rivalWorld
	loaded   bool // a caller gave the rows, so there are no others
}

// formerRow is a row as it was before it was deleted or renamed, in a list with the latest first.
type formerRow struct {
	row     *Row
	earlier *formerRow
}

func (w *World) withFormer(row *Row) *World {
	next := *w
	next.gone = &formerRow{row, w.gone}
	return &next
}

// store is a table's rows: a base that many worlds share, and this world's few changes to it.
type store struct {
	base    *base
	changed []*Row // by N, with the marks of deletions
	next    int
}

type tableStore struct {
	table string
	store
}

var (
	emptyBase = &base{}
	lineages  atomic.Uint64
)

// NewWorld returns a world of the given rows, which must be in order of N within each table.
func NewWorld(rows []*Row) *World {
	w := &World{initial: map[string]store{}, lineage: lineages.Add(1)}
	for _, row := range rows {
		s := w.initial[row.Table]
		if s.base == nil {
			s.base = &base{}
		}
		s.base.rows, s.next = append(s.base.rows, row), row.N+1
		w.initial[row.Table] = s
	}
	return w
}

func (w *World) store(t string) store {
	for i := range w.written {
		if w.written[i].table == t {
			return w.written[i].store
		}
	}
	if s, held := w.initial[t]; held {
		return s
	}
	return store{base: emptyBase}
}

// numbersUsed counts the rows that the world has or had.
func (w *World) numbersUsed() (n int) {
	for _, s := range w.initial {
		n += s.next
	}
	for _, s := range w.written {
		n += s.next - w.initial[s.table].next
	}
	return n
}

// runs returns a table's rows in order, in stretches that need no copying. None is empty.
func (s store) runs() (runs [][]*Row) {
	rows := s.base.rows
	for c, change := range s.changed {
		i, replaces := search(rows, change.N)
		if i > 0 {
			runs = append(runs, rows[:i])
		}
		if rows = rows[i:]; replaces {
			rows = rows[1:]
		}
		if !change.Deleted() {
			runs = append(runs, s.changed[c:c+1])
		}
	}
	if len(rows) > 0 {
		runs = append(runs, rows)
	}
	return runs
}

func search(rows []*Row, n int) (int, bool) {
	if n >= 0 && n < len(rows) && rows[n].N == n { // as in a base that has lost no row
		return n, true
	}
	return slices.BinarySearchFunc(rows, n, func(r *Row, n int) int { return cmp.Compare(r.N, n) })
}

// Rows returns a table's rows in order. The caller must not change the slice.
func (w *World) Rows(t string) []*Row {
	s := w.store(t)
	return overlay(s.base.rows, s.changed, nil)
}

// overlay applies changes to rows. A changed row is kept only if keep, when given, accepts it.
func overlay(rows, changed []*Row, keep func(*Row) bool) []*Row {
	if len(changed) == 0 {
		return rows
	}
	var merged []*Row // nil until a change matters
	for c, change := range changed {
		i, replaces := search(rows, change.N)
		kept := !change.Deleted() && (keep == nil || keep(change))
		if !replaces && !kept {
			continue
		} else if merged == nil && kept && replaces && len(rows) == 1 && c == len(changed)-1 {
			return changed[c:len(changed):len(changed)] // as when a changed row is found by its key
		} else if merged == nil {
			merged = make([]*Row, 0, len(rows)+1)
		}
		if merged, rows = append(merged, rows[:i]...), rows[i:]; replaces {
			rows = rows[1:]
		}
		if kept {
			merged = append(merged, change)
		}
	}
	if merged == nil {
		return slices.Clip(rows)
	} else if len(merged)+len(rows) == 0 {
		return nil
	}
	return append(merged, rows...)
}

// Row returns the row numbered n, or nil.
func (w *World) Row(t string, n int) *Row {
	s := w.store(t)
	for _, rows := range [][]*Row{s.changed, s.base.rows} {
		if i, found := search(rows, n); found {
			if rows[i].Deleted() {
				return nil
			}
			return rows[i]
		}
	}
	return nil
}

// find returns the rows whose stored column has the given text, or is an array with such an item.
func (w *World) find(t string, column, text string) []*Row {
	s := w.store(t)
	return overlay(s.base.index(column)[text], s.changed, func(row *Row) bool {
		return hasText(row.Stored(column), text)
	})
}

// hasText reports whether a value is a scalar with a text, or an array with such an item.
func hasText(v *jsontree.Value, text string) bool {
	return slices.ContainsFunc(Items(v), func(item *jsontree.Value) bool {
		return item.IsScalar() && item.Text() == text
	})
}

// largest returns the largest integer that a column has held, deleted base rows included.
func (w *World) largest(t string, column string) int64 {
	s := w.store(t)
	inBase := s.base.maxima.get(column, func() int64 {
		return max(largestIn(s.base.rows, column), largestIn(s.base.first().rows, column))
	})
	return max(inBase, largestIn(s.changed, column))
}

func largestIn(rows []*Row, column string) (largest int64) {
	for _, row := range rows {
		if n, ok := Integer(row.Stored(column)); ok {
			largest = max(largest, n)
		}
	}
	return largest
}

// Put returns a world in which each row replaces the one of its number, or marks its deletion.
func (w *World) Put(rows ...*Row) *World {
	if len(rows) == 0 {
		return w
	}
	next := *w
	next.written = slices.Clone(w.written)
	owned := map[int]bool{}
	for _, row := range rows {
		next.altered.addChange(next.Row(row.Table, row.N), row)
		t := slices.IndexFunc(next.written, func(s tableStore) bool { return s.table == row.Table })
		if t < 0 {
			t, next.written = len(next.written), append(next.written, tableStore{row.Table, next.store(row.Table)})
		}
		s := &next.written[t]
		if !owned[t] {
			s.changed, owned[t] = append(make([]*Row, 0, len(s.changed)+1), s.changed...), true
		}
		if i, found := search(s.changed, row.N); found {
			s.changed[i] = row
		} else {
			s.changed = slices.Insert(s.changed, i, row)
		}
		s.next = max(s.next, row.N+1)
	}
	for t := range owned {
		// Folding at about the square root balances copying the changes against copying the base.
		if s := &next.written[t]; len(s.changed) > 32 && len(s.changed)*len(s.changed) > 4*len(s.base.rows) {
			s.base, s.changed = &base{rows: overlay(s.base.rows, s.changed, nil), origin: s.base.first()}, nil
		}
	}
	return &next
}

func (w *World) withCounter(name string, value int64) *World {
	next := *w
	next.counters = map[string]int64{name: value}
	maps.Copy(next.counters, w.counters)
	next.counters[name] = value
	return &next
}

// Loaded reports whether the world descends from a state that a caller gave.
func (w *World) Loaded() bool { return w.loaded }

// Untouched reports whether the world is the recording's starting state.
func (w *World) Untouched() bool { return !w.loaded && w.writes == 0 }

package interp

import (
	"cmp"
	"slices"
	"sort"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// An ordering is all of a base's rows under some keys, so that any part of them can be sorted without comparing.
type ordering struct {
	rows    []*Row
	places  []int32  // in rows, by N
	columns []string // that the keys read
}

// orderName is a few sort keys, each on a column or on the table's own order.
type orderName [4]struct {
	model.SortKey
	used bool
}

// mostOrders bounds the orderings of one base, since requests choose them.
const mostOrders = 16

// sortByOrdering sorts a good part of a table, given in its own order, by stored columns. Otherwise it returns nil.
func (e *Env) sortByOrdering(rows []*Row, keys []model.SortKey) []*Row {
	b := e.World.store(rows[0].Table).base
	if len(rows) < fewRows || 64*len(rows) < len(b.rows) || e.work == nil {
		return nil
	}
	o := e.orderingOf(b, rows[0].Table, keys)
	if o == nil {
		return nil
	}
	var own, restated []*Row // rows that the base lacks, and versions of its rows that keep their places
	held, byNumber, last := newBits(len(o.rows)), b.byNumber(), -1
	for _, row := range rows {
		switch {
		case row.N <= last:
			return nil // ties would keep that other order
		case row.N < len(byNumber) && byNumber[row.N] == row:
			held.add(int(o.places[row.N]))
		case row.N < len(byNumber) && row.standsFor(byNumber[row.N], o.columns):
			held.add(int(o.places[row.N]))
			restated = append(restated, row)
		default:
			own = append(own, row)
		}
		last = row.N
	}
	sorted := held.pickInto(make([]*Row, 0, len(rows)), o.rows)
	for _, row := range restated {
		at, _ := slices.BinarySearchFunc(sorted, row, func(a, b *Row) int { return int(o.places[a.N] - o.places[b.N]) })
		sorted[at] = row
	}
	if own == nil {
		return sorted
	}
	// From the back, each of a world's own rows makes room for itself among the others.
	end := len(sorted)
	sorted, own = sorted[:len(rows)], e.sortByRanks(own, keys)
	for i, row := range slices.Backward(own) {
		at := sort.Search(end, func(k int) bool { return e.compareRows(keys, row, sorted[k]) < 0 })
		copy(sorted[at+i+1:], sorted[at:end])
		sorted[at+i], end = row, at
	}
	return sorted
}

func (e *Env) compareRows(keys []model.SortKey, a, b *Row) int {
	for _, key := range keys {
		if c := CompareRanks(key, e.Rank(key, a), e.Rank(key, b)); c != 0 {
			return c
		}
	}
	return cmp.Compare(a.N, b.N)
}

// orderingOf returns nil unless reading the keys of the base's rows gives what they store, and does nothing else.
func (e *Env) orderingOf(b *base, table string, keys []model.SortKey) *ordering {
	var name orderName
	if len(keys) > len(name) {
		return nil
	}
	for i, key := range keys {
		if _, stored := key.By.(model.Col); !stored && key.By != nil {
			return nil
		}
		name[i].SortKey, name[i].used = key, true
	}
	if made := b.orders.all(); len(made) >= mostOrders {
		return made[name]
	}
	return b.orders.get(name, func() *ordering {
		var columns []string
		for _, key := range keys {
			col, _ := key.By.(model.Col)
			columns = append(columns, string(col))
			column := e.Schema.Table(table).Column(string(col))
			if column != nil && seq.Some(b.rows, func(row *Row) bool {
				return row.unseen[column.Name] ||
					row.Stored(column.Name) == nil && (column.Required || column.Formula != nil)
			}) {
				return nil
			}
		}
		o := &ordering{(&Env{Schema: e.Schema}).sortByRanks(b.rows, keys), make([]int32, len(b.byNumber())), columns}
		for i, row := range o.rows {
			o.places[row.N] = int32(i)
		}
		return o
	})
}

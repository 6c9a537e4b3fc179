package interp

import (
	"cmp"
	"maps"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/rea-env/rea/internal/jsontree"
)

// base is the rows of a table that many worlds share, with what has been worked out about them on first use.
type base struct {
	rows   []*Row // by N
	origin *base  // what it was folded from at first, so that sequences remember deleted rows

	indexes      lazy[string, map[string][]*Row]
	maxima       lazy[string, int64]
	dictionaries lazy[string, *dictionary]
	orders       lazy[orderName, *ordering]
	spread       sync.Once
	numbered     []*Row
}

func (b *base) first() *base { return cmp.Or(b.origin, b) }

// lazy is a small map whose values are made once, and then read without a lock.
type lazy[K comparable, V any] struct {
	making sync.Mutex
	made   atomic.Pointer[map[K]V]
}

func (l *lazy[K, V]) all() map[K]V {
	if made := l.made.Load(); made != nil {
		return *made
	}
	return nil
}

func (l *lazy[K, V]) get(key K, build func() V) V {
	if v, made := l.all()[key]; made {
		return v
	}
	l.making.Lock()
	defer l.making.Unlock()
	v, made := l.all()[key]
	if !made {
		v = build()
		more := map[K]V{key: v}
		maps.Copy(more, l.all())
		l.made.Store(&more)
	}
	return v
}

// index returns the rows by the text of a stored column, or of its items.
func (b *base) index(column string) map[string][]*Row {
	return b.indexes.get(column, func() map[string][]*Row {
		index := map[string][]*Row{}
		for i, row := range b.rows {
			for _, v := range Items(row.Stored(column)) {
				switch held := index[v.Text()]; {
				case !v.IsScalar():
				case len(held) == 0:
					index[v.Text()] = b.rows[i : i+1 : i+1] // a key's index needs no memory for lists
				case held[len(held)-1] != row:
					index[v.Text()] = append(held, row)
				}
			}
		}
		return index
	})
}

// byNumber returns the rows with each at its N, and nil in the gaps.
func (b *base) byNumber() []*Row {
	b.spread.Do(func() {
		if b.numbered = b.rows; len(b.rows) > 0 && b.rows[len(b.rows)-1].N >= len(b.rows) {
			b.numbered = make([]*Row, b.rows[len(b.rows)-1].N+1)
			for _, row := range b.rows {
				b.numbered[row.N] = row
			}
		}
	})
	return b.numbered
}

// dictionary numbers the different things that rows store in a column.
type dictionary struct {
	codes    []int32 // by N; nil if most rows differ
	distinct int
}

func (b *base) dictionary(column string) *dictionary {
	type stored struct {
		kind   jsontree.Kind
		text   string
		unseen bool
	}
	return b.dictionaries.get(column, func() *dictionary {
		codes, known := make([]int32, len(b.byNumber())), map[stored]int32{}
		for _, row := range b.rows {
			v := row.Stored(column)
			key := stored{v.Kind(), TextOf(v), row.unseen[column]}
			code, seen := known[key]
			if !seen {
				if code = int32(len(known)); len(known) > len(b.rows)/2 {
					return &dictionary{}
				}
				known[key] = code
			}
			codes[row.N] = code
		}
		return &dictionary{codes, len(known)}
	})
}

// bitSet is a set of positions in a list of rows.
type bitSet []uint64

func newBits(n int) bitSet { return make(bitSet, (n+63)/64) }

func (s bitSet) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s bitSet) len() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// pickInto appends the rows at the set's positions in some runs, laid end to end.
func (s bitSet) pickInto(rows []*Row, runs ...[]*Row) []*Row {
	first := 0 // the position at which runs[0] starts
	for w, word := range s {
		for ; word != 0; word &= word - 1 {
			i := 64*w + bits.TrailingZeros64(word)
			for i >= first+len(runs[0]) {
				first, runs = first+len(runs[0]), runs[1:]
			}
			rows = append(rows, runs[0][i-first])
		}
	}
	return rows
}

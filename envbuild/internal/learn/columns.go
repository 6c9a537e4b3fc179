package learn

import (
	"slices"
	"sort"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// column is one value of a kind, with what each entity was seen to have in each epoch.
type column struct {
	*model.Column
	kind   *kind
	member *member // nil if no response shows it
	series map[*entity][]observation
	target *column // what Ref points to

	variant   bool // one of several ways that sites show its member, and not the main one
	fixed     bool // always the same, and so written into templates rather than stored
	noisy     bool // it changes with no write
	replyOnly bool // only the answers to writes show it
	exact     bool // its formula is right even where an observation seems to differ

	rows     model.RowSet              // for a computed list of references: the rows themselves
	sharedBy *column                   // if set, it is the same for all entities with one value of this reference
	reads    []*column                 // what its formula reads
	history  map[*entity][]observation // when each value really began, as far as can be told
	holders  map[string][]*entity
	seen     []*value
	few      *[]*value
}

// observation is a value in an epoch. A nil value is a member seen to be absent.
type observation struct {
	epoch int
	value *value
}

func (k *kind) addColumn(name string) *column {
	free := name
	for n := 2; some(k.columns, func(col *column) bool { return col.Name == free }); n++ {
		free = name + "~" + strconv.Itoa(n)
	}
	col := &column{Column: &model.Column{Name: free}, kind: k, series: map[*entity][]observation{}}
	k.columns, k.table.Columns = append(k.columns, col), append(k.table.Columns, col.Column)
	return col
}

func (k *kind) removeColumn(col *column) {
	k.unlist(col)
	k.columns = slices.DeleteFunc(k.columns, func(c *column) bool { return c == col })
}

func (col *column) refer(to *column, many bool) {
	col.target, col.Ref = to, &model.Ref{Table: to.kind.table.Name, Column: to.Name, Many: many, OnDelete: model.Dangle}
}

// from returns the position of the first observation in or after an epoch.
func from(series []observation, epoch int) int {
	return sort.Search(len(series), func(i int) bool { return series[i].epoch >= epoch })
}

// observe notes a value. The first one noted for an epoch stands.
func (col *column) observe(e *entity, epoch int, v *value) {
	series := col.series[e]
	if i := from(series, epoch); i == len(series) || series[i].epoch != epoch {
		col.series[e], col.holders, col.seen, col.few = slices.Insert(series, i, observation{epoch, v}), nil, nil, nil
	}
}

// at returns the value last seen by an epoch or, failing that, first seen after it.
func (col *column) at(e *entity, epoch int) *value {
	series := col.series[e]
	if len(series) == 0 {
		return nil
	}
	return series[max(from(series, epoch+1)-1, 0)].value
}

// values returns each value that each entity was seen to have, once for every time that it changed.
func (col *column) values() []*value {
	if col.seen == nil {
		col.seen = []*value{}
		for _, e := range col.kind.entities {
			for i, o := range col.series[e] {
				if i == 0 || !jsontree.Equal(o.value, col.series[e][i-1].value) {
					col.seen = append(col.seen, o.value)
				}
			}
		}
	}
	return col.seen
}

// holding returns the entities that ever had the text as the column's value, or in it.
func (col *column) holding(text string) []*entity {
	if col.holders == nil {
		col.holders = map[string][]*entity{}
		for _, e := range col.kind.entities {
			for _, o := range col.series[e] {
				for _, v := range interp.Items(o.value) {
					if v.IsScalar() && last(col.holders[v.Text()]) != e {
						col.holders[v.Text()] = append(col.holders[v.Text()], e)
					}
				}
			}
		}
	}
	return col.holders[text]
}

// isUnique reports whether the column's values each belong to one entity, allowing for a few that were used again.
func (col *column) isUnique() bool {
	col.holding("")
	shared := 0
	for _, holders := range col.holders {
		shared += len(holders) - 1
	}
	return col == col.kind.key || len(col.holders) > 0 && shared*8 <= len(col.holders) && col.holders["true"] == nil &&
		col.holders["false"] == nil
}

func (col *column) all(holds func(*value) bool) bool {
	present := keep(col.values(), func(v *value) bool { return !interp.IsEmpty(v) })
	return len(present) > 0 && every(present, holds)
}

func (col *column) is(kind jsontree.Kind) bool {
	return col.all(func(v *value) bool { return v.Kind() == kind })
}
func (col *column) isScalar() bool { return col.all((*value).IsScalar) }
func (col *column) isTime() bool   { return col.all(isTime) }
func (col *column) isInteger() bool {
	return col.all(func(v *value) bool { _, ok := interp.Integer(v); return ok })
}

// options returns the values of a column that has only a few, such as a status, and otherwise nil.
func (col *column) options() []*value {
	if col.Ref != nil || col == col.kind.key {
		return nil
	}
	if col.few == nil {
		const few = 8
		values := distinct(col.values())
		if len(values) > few || col.isTime() || len(values) > 2 && len(values) == len(col.values()) ||
			some(values, func(v *value) bool { return v.Len() > 0 || len(v.Text()) > 32 }) {
			values = nil
		}
		col.few = &values
	}
	return *col.few
}

// label is the column's name as a request would spell it.
func (col *column) label() string { return lastName(col.Name) }

// stored returns the columns that hold data of their own.
func (k *kind) stored() []*column {
	return keep(k.columns, func(col *column) bool { return !col.fixed && !col.replyOnly && col.Formula == nil })
}

// data returns the columns that an expression may read.
func (k *kind) data() []*column {
	return keep(k.columns, func(col *column) bool { return !col.fixed && !col.replyOnly })
}

func (k *kind) unlist(col *column) {
	k.table.Columns = slices.DeleteFunc(k.table.Columns, func(c *model.Column) bool { return c == col.Column })
}

func (k *kind) isTree() bool { return k.columnOf(model.Col("_parent")) != nil }

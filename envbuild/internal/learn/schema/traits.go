package schema

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// traits is what holds for all of a column's values.
type traits struct {
	values, distinct      []*data.Value
	counts                map[data.Identity]int
	kind                  jsontree.Kind // of all that are not empty; Absent if they differ or there are none
	scalar, time, integer bool
	few                   bool
	unique, knowsIfUnique bool
	itemKey               string
	within                map[string]int // built on first use
}

// The most values that a column of options has, and the longest that one is.
const mostOptions, longestOption = 8, 32

func (col *Column) known() *traits {
	if col.traits != nil {
		return col.traits
	}
	f := &traits{counts: map[data.Identity]int{}}
	for _, e := range col.Table.Entities {
		series := col.Series[e]
		for i, o := range series {
			if i > 0 && jsontree.Equal(o.Value, series[i-1].Value) {
				continue
			}
			id := data.IdentityOf(o.Value)
			if f.counts[id]++; f.counts[id] == 1 {
				f.distinct = append(f.distinct, o.Value)
			}
			f.values = append(f.values, o.Value)
		}
	}
	if filled := seq.Drop(f.distinct, data.Empty); filled != nil {
		if seq.Every(filled, data.Is(filled[0].Kind())) {
			f.kind = filled[0].Kind()
		}
		f.scalar, f.time = seq.Every(filled, (*data.Value).IsScalar), seq.Every(filled, data.IsTime)
		f.integer, f.itemKey = seq.Every(filled, data.IsInteger), itemKeyOf(filled)
	}
	f.few = len(f.distinct) <= mostOptions && !f.time && (len(f.distinct) <= 2 || len(f.distinct) < len(f.values)) &&
		!seq.Some(f.distinct, func(v *data.Value) bool { return v.Len() > 0 || len(v.Text()) > longestOption })
	col.traits = f
	return f
}

func itemKeyOf(lists []*data.Value) string {
	names := seq.Keep(seq.First(lists, data.HasItems).Index(0).Names(), func(name string) bool {
		return seq.Every(lists, func(list *data.Value) bool {
			members := seq.Map(list.Items(), func(item *data.Value) *data.Value { return item.Get(name) })
			return len(data.Distinct(members)) == list.Len()
		})
	})
	return seq.Prefer(names, lexicon.Identifying)
}

// Values returns each value that each entity was seen to have, once for every time that it changed.
func (col *Column) Values() []*data.Value { return slices.Clip(col.known().values) }

// Distinct returns the first of each equal value.
func (col *Column) Distinct() []*data.Value { return slices.Clip(col.known().distinct) }

// Frequency returns how often a value is among Values.
func (col *Column) Frequency(v *data.Value) int { return col.known().counts[data.IdentityOf(v)] }

// FrequencyWithin returns how many of Values have a scalar with this text somewhere within them.
func (col *Column) FrequencyWithin(text string) int {
	f := col.known()
	if f.within == nil {
		f.within = map[string]int{}
		for _, v := range f.values {
			for text := range data.Texts(v) {
				f.within[text]++
			}
		}
	}
	return f.within[text]
}

// Is reports whether there are values that are not empty, and all of them have one JSON type.
func (col *Column) Is(kind jsontree.Kind) bool { return col.known().kind == kind }

// IsScalar is Is for any of strings, numbers and booleans.
func (col *Column) IsScalar() bool { return col.known().scalar }

// IsTime is Is for times.
func (col *Column) IsTime() bool { return col.known().time }

// IsInteger is Is for whole numbers, perhaps in strings.
func (col *Column) IsInteger() bool { return col.known().integer }

// ItemKey returns the member that no two objects in any of the column's arrays share, or "".
func (col *Column) ItemKey() string { return col.known().itemKey }

// Options returns the values of a column that has only a few, such as a status, and otherwise nil.
func (col *Column) Options() []*data.Value {
	if col.Ref != nil || col == col.Table.Key || !col.known().few {
		return nil
	}
	return col.Distinct()
}

// UsualEmpty returns the column's commonest empty value, and whether it has any.
func (col *Column) UsualEmpty() (*data.Value, bool) {
	empties := seq.Keep(col.Distinct(), data.Empty)
	return seq.Most(empties, col.Frequency), empties != nil
}

// IsUnique reports whether the column's values each belong to one entity, allowing for a few that were used again.
func (col *Column) IsUnique() bool {
	f := col.known()
	if !f.knowsIfUnique {
		isFlag := col.Holding("true") != nil || col.Holding("false") != nil
		shared := 0
		for _, holders := range col.holders {
			shared += len(holders) - 1
		}
		f.knowsIfUnique, f.unique = true, len(col.holders) > 0 && shared*8 <= len(col.holders) && !isFlag
	}
	return f.unique || col == col.Table.Key
}

// Restriction is a condition on a column with few values.
type Restriction struct {
	Column *Column
	Cond   model.Expr
	Name   string // the value that it tests for, as a name might mention it
	Cost   weight.Bits
}

// Restrictions returns the simple conditions that split a table's entities.
func (t *Table) Restrictions() []Restriction { return seq.FlatMap(t.Data(), (*Column).restrictions) }

func (col *Column) restrictions() []Restriction {
	label, options := col.Label(), col.Options()
	switch counts := lexicon.Total.In(label); {
	case len(options) > 1 && !counts && (len(col.Series) > len(options) || len(options) == 2):
	case counts && col.IsInteger() && col.Member != nil:
		positive := model.Compare{Op: model.Greater, Left: col.Expr(), Right: model.Text("0")}
		return []Restriction{{col, positive, "empty", weight.OnCount}}
	case (col.IsTime() || col.Target != nil) && seq.Some(col.Distinct(), data.Empty):
		empty := model.Empty{Of: col.Expr()}
		return []Restriction{{col, empty, label, weight.OnEmptiness},
			{col, model.Not{Cond: empty}, label, weight.OnEmptiness}}
	default:
		return nil
	}
	return seq.FlatMap(options, func(v *data.Value) []Restriction {
		is, name, status := model.Same{Left: col.Expr(), Right: model.Const{Value: v}}, v.Text(),
			lexicon.Status.In(label)
		if v.Kind() != jsontree.String || name == "" {
			name = label
		}
		if v.Kind() == jsontree.Bool || len(options) == 2 && !status {
			return []Restriction{{col, is, name, weight.OnOneOfTwo.If(v.Kind() != jsontree.Bool)}}
		}
		cost := weight.Slight.If(!status)
		return []Restriction{{col, is, name, cost}, {col, model.Not{Cond: is}, label, cost + weight.Faint}}
	})
}

package schema

import (
	"slices"
	"sort"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Column is one value of a table, with what each entity was seen to have in each epoch.
type Column struct {
	Name    string
	Aliases []string
	Table   *Table
	Member  *Member // nil if no response shows it
	Series  map[*Entity][]Observation
	Ref     *model.Ref
	Target  *Column     // what Ref points to
	Derived model.Expr  // set if it is made from the key, as the parent of a path is
	Default *data.Value // see model.Column

	Variant   bool // one of several ways that sites show its member, and not the main one
	Fixed     bool // always the same, and so written into templates rather than stored
	Noisy     bool // it changes with no write
	ReplyOnly bool // only the answers to writes show it

	holders map[string][]*Entity // built on first use, like traits
	traits  *traits
}

// Observation is a value in an epoch. A nil value is a member seen to be absent.
type Observation struct {
	Epoch int
	Value *data.Value
	// Inferred means that no response showed it: it was filled in from a request or a rule, and so confirms nothing.
	Inferred bool
}

// NewColumn returns a column under a name that neither the table nor the others have. It does not add it to the table.
func (t *Table) NewColumn(name string, others ...*Column) *Column {
	free := name
	for n := 2; t.named[free] != nil || seq.Some(others, func(col *Column) bool { return col.Name == free }); n++ {
		free = name + "~" + strconv.Itoa(n)
	}
	return &Column{Name: free, Table: t, Series: map[*Entity][]Observation{}}
}

func (t *Table) addColumn(name string) *Column {
	col := t.NewColumn(name)
	t.Columns, t.named[col.Name] = append(t.Columns, col), col
	return col
}

func (t *Table) removeColumn(col *Column) {
	t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c == col })
	delete(t.named, col.Name)
	t.schema.forgetRoutes()
}

// ColumnOf returns the column that an expression is, or nil.
func (t *Table) ColumnOf(x model.Expr) *Column {
	name, _ := x.(model.Col)
	return t.named[string(name)]
}

// Data returns the columns that an expression may read.
func (t *Table) Data() []*Column {
	return seq.Drop(t.Columns, func(col *Column) bool { return col.Fixed || col.ReplyOnly })
}

// Stored returns those of Data that are not derived from the key.
func (t *Table) Stored() []*Column {
	return seq.Drop(t.Columns, func(col *Column) bool { return col.Fixed || col.ReplyOnly || col.Derived != nil })
}

// References returns the columns that refer to rows.
func (t *Table) References() []*Column {
	return seq.Keep(t.Columns, func(col *Column) bool { return col.Target != nil })
}

// Model returns the column as a model holds it.
func (col *Column) Model() *model.Column {
	return &model.Column{Name: col.Name, Aliases: col.Aliases, Formula: col.Derived, Ref: col.Ref, Default: col.Default}
}

// Expr returns the column of the current row.
func (col *Column) Expr() model.Expr { return model.Col(col.Name) }

// Find returns the rows whose value in this column is x.
func (col *Column) Find(x model.Expr) model.Find {
	return model.Find{Table: col.Table.Name, Column: col.Name, Value: x}
}

// Follow returns the rows that a reference names.
func (col *Column) Follow() model.Find { return col.Target.Find(col.Expr()) }

func (col *Column) refer(to *Column, many bool) {
	col.Target, col.Ref = to, &model.Ref{Table: to.Table.Name, Column: to.Name, Many: many, OnDelete: model.Dangle}
	col.Table.schema.forgetRoutes()
}

// RefersToOne reports whether the column holds the key of one other row.
func (col *Column) RefersToOne() bool { return col.Ref != nil && !col.Ref.Many }

// RefersToMany reports whether the column holds a list of keys.
func (col *Column) RefersToMany() bool { return col.Ref != nil && col.Ref.Many }

// Label is the column's name as a request would spell it.
func (col *Column) Label() string { return data.LastName(col.Name) }

// Affinity rates how well a name fits the column under any of its names.
func (col *Column) Affinity(name string) float64 {
	const throughTarget = 0.7
	score := words.Affinity(col.Label(), name)
	if len(col.Name) != len(col.Label()) {
		score = max(score, words.Affinity(col.Name, name))
	}
	for _, alias := range col.Aliases {
		score = max(score, words.Affinity(data.LastName(alias), name))
	}
	if col.Target != nil {
		score = max(score, throughTarget*col.Target.Table.Affinity(name))
	}
	return score
}

// From returns the position of the first observation in or after an epoch.
func From(series []Observation, epoch int) int {
	return sort.Search(len(series), func(i int) bool { return series[i].Epoch >= epoch })
}

func (col *Column) observe(e *Entity, epoch int, v *data.Value) {
	col.note(e, Observation{Epoch: epoch, Value: v})
}

func (col *Column) infer(e *Entity, epoch int, v *data.Value) {
	col.note(e, Observation{epoch, v, true})
}

// note adds to an entity's series. The first value noted for an epoch stands.
func (col *Column) note(e *Entity, o Observation) {
	series := col.Series[e]
	if i := From(series, o.Epoch); i == len(series) || series[i].Epoch != o.Epoch {
		col.Series[e], col.traits = slices.Insert(series, i, o), nil
		for _, v := range interp.Items(o.Value) {
			if col.holders != nil && v.IsScalar() && !slices.Contains(col.holders[v.Text()], e) {
				col.holders[v.Text()] = append(col.holders[v.Text()], e)
			}
		}
	}
}

// At returns the value last seen by an epoch or, failing that, first seen after it.
func (col *Column) At(e *Entity, epoch int) *data.Value {
	series := col.Series[e]
	if len(series) == 0 {
		return nil
	}
	return series[max(From(series, epoch+1)-1, 0)].Value
}

// SeenIn reports whether there is a value for an entity in just that epoch.
func (col *Column) SeenIn(e *Entity, epoch int) bool {
	series := col.Series[e]
	i := From(series, epoch)
	return i < len(series) && series[i].Epoch == epoch
}

// Holding returns the entities that ever had the text as the column's value, or in it.
func (col *Column) Holding(text string) []*Entity {
	if col.holders == nil {
		col.holders = map[string][]*Entity{}
		for _, e := range col.Table.Entities {
			for _, o := range col.Series[e] {
				for _, v := range interp.Items(o.Value) {
					if v.IsScalar() && seq.Last(col.holders[v.Text()]) != e {
						col.holders[v.Text()] = append(col.holders[v.Text()], e)
					}
				}
			}
		}
	}
	return col.holders[text]
}

// Twin returns another column of the same member that shows it almost alike, or nil.
func (col *Column) Twin() *Column {
	return seq.First(col.Table.Columns, func(other *Column) bool {
		if other == col || other.Member != col.Member || col.Member == nil || other.Fixed || other.ReplyOnly {
			return false
		}
		both := seq.Keep(col.Table.Entities, func(e *Entity) bool {
			return len(col.Series[e]) > 0 && len(other.Series[e]) > 0
		})
		agree := seq.Count(both, func(e *Entity) bool { return jsontree.Equal(col.At(e, 0), other.At(e, 0)) })
		return len(both) > 0 && 10*agree >= 7*len(both)
	})
}

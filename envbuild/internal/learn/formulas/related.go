package formulas

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// selection is a set of rows related to the current one.
type selection struct {
	rows  model.RowSet
	table *schema.Table
	reads []*schema.Column
	name  string
	cost  weight.Bits
}

// related returns the sets of rows that a value of one table's rows might be made from.
func (q question) related(t *schema.Table) []selection {
	var sets []selection
	for _, r := range q.StoredRoutes(t) {
		if !r.Upward() && !slices.Contains(r.Columns(), q.col) {
			sets = append(sets, selection{r.Rows(), r.To(), r.Columns(), r.To().Name + " " + r[0].Label(),
				weight.Step.Each(len(r) + seq.OneIf(r.Turns()))})
		}
	}
	for _, other := range seq.Keep(q.Tables, func(other *schema.Table) bool { return other.Tool == "" }) {
		sets = append(sets, selection{rows: model.All{Table: other.Name}, table: other, name: other.Name,
			cost: weight.WholeTable})
	}
	return sets
}

func (s selection) whole() bool {
	_, isAll := s.rows.(model.All)
	return isAll
}

func (s selection) where(r schema.Restriction) selection {
	return selection{
		model.Where{Of: s.rows, Cond: r.Cond}, s.table, append(slices.Clip(s.reads), r.Column), s.name + " " + r.Name,
		s.cost + weight.Conversion + r.Cost/2,
	}
}

// narrowing returns the simple conditions on a table that do not depend on the column in question.
func (q question) narrowing(t *schema.Table) []schema.Restriction {
	if _, known := q.restrictions[t]; !known {
		q.restrictions[t] = t.Restrictions()
	}
	return seq.Drop(q.restrictions[t], func(r schema.Restriction) bool { return q.dependsOn(r.Column, q.col) })
}

package schema

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Step follows a reference column, or goes back along it.
type Step struct {
	*Column
	Back bool
}

// To returns the table that the step leads to.
func (s Step) To() *Table {
	if s.Back {
		return s.Table
	}
	return s.Target.Table
}

// Route leads from an entity to related ones in one or two steps.
type Route []Step

// To returns the table that the route leads to.
func (r Route) To() *Table { return seq.Last(r).To() }

// Rows returns what the route reaches from the current row.
func (r Route) Rows() model.RowSet {
	rows := r[0].Follow()
	if r[0].Back {
		rows = r[0].Find(r[0].Target.Expr())
	}
	if len(r) == 1 {
		return rows
	}
	return model.Chain{First: rows, Then: r[1:].Rows()}
}

// Columns returns the references that the route goes along.
func (r Route) Columns() []*Column { return seq.Map(r, func(s Step) *Column { return s.Column }) }

// Upward reports whether the route leads to at most one entity.
func (r Route) Upward() bool {
	return seq.Every(r, func(s Step) bool { return !s.Back && !s.Ref.Many })
}

// Turns reports whether the route goes up and then down, or down and then up.
func (r Route) Turns() bool { return len(r) == 2 && r[0].Back != r[1].Back }

// Reversed returns the way back.
func (r Route) Reversed() Route {
	back := seq.Map(r, func(s Step) Step { return Step{s.Column, !s.Back} })
	slices.Reverse(back)
	return back
}

// Reach returns what the route leads to from an entity, by the values seen nearest to an epoch.
func (r Route) Reach(e *Entity, epoch int) []*Entity {
	var found []*Entity
	if s := r[0]; s.Back {
		text := s.Target.At(e, epoch).Text()
		found = seq.Keep(s.Holding(text), func(other *Entity) bool { return data.Holds(s.At(other, epoch), text) })
	} else {
		for _, v := range interp.Items(s.At(e, epoch)) {
			if other := s.Target.nearest(s.Target.Holding(v.Text()), v.Text(), epoch); other != nil {
				found = append(found, other)
			}
		}
	}
	if len(r) == 1 {
		return found
	}
	return seq.FlatMap(found, func(other *Entity) []*Entity { return r[1:].Reach(other, epoch) })
}

// Targets returns the entities that an entity's reference names.
func (col *Column) Targets(e *Entity, epoch int) []*Entity {
	return Route{{col, false}}.Reach(e, epoch)
}

// nearest returns the entity that was seen to hold a text closest to an epoch, preferring one that already did.
func (col *Column) nearest(holders []*Entity, text string, epoch int) *Entity {
	if len(holders) == 1 {
		return holders[0]
	}
	const later, never = 1 << 24, 1 << 30
	return seq.Most(holders, func(e *Entity) int {
		distance := never
		for _, o := range col.Series[e] {
			if data.Holds(o.Value, text) {
				distance = min(distance, max(epoch-o.Epoch, o.Epoch-epoch)+later*seq.OneIf(o.Epoch > epoch))
			}
		}
		return -distance
	})
}

func (s *Schema) forgetRoutes() { s.steps, s.routes = nil, nil }

// Steps returns the steps that start at a table.
func (s *Schema) Steps(t *Table) []Step {
	if s.steps == nil {
		s.steps, s.routes = map[*Table][]Step{}, map[*Table][]Route{}
		references := seq.Keep(seq.FlatMap(s.Tables, func(t *Table) []*Column { return t.Columns }),
			func(col *Column) bool {
				return col.Target != nil && !col.ReplyOnly
			})
		// An entity's own reference to its parent says more than a parent's list, which may be partial.
		for _, col := range seq.SortedBy(references,
			func(col *Column) int { return 2*seq.OneIf(col.Ref.Many) + seq.OneIf(col.Variant) }) {
			s.steps[col.Table] = append(s.steps[col.Table], Step{col, false})
			s.steps[col.Target.Table] = append(s.steps[col.Target.Table], Step{col, true})
		}
	}
	return s.steps[t]
}

// Routes returns the routes that start at a table, shortest first.
func (s *Schema) Routes(t *Table) []Route {
	steps := s.Steps(t)
	if s.routes[t] == nil {
		routes := seq.Map(steps, func(first Step) Route { return Route{first} })
		for _, first := range steps {
			for _, second := range s.Steps(first.To()) {
				if second.Column != first.Column || second.Back == first.Back {
					routes = append(routes, Route{first, second})
				}
			}
		}
		s.routes[t] = slices.Clip(routes)
	}
	return s.routes[t]
}

// RoutesBetween returns the routes from one table to another.
func (s *Schema) RoutesBetween(from, to *Table) []Route {
	return seq.Keep(s.Routes(from), func(r Route) bool { return r.To() == to })
}

package learn

import (
	"math"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// findReferences finds the columns that hold another entity's key without embedding it.
func (l *learner) findReferences() {
	var targets []*column
	for _, k := range l.kinds {
		targets = append(targets, keep(k.stored(), func(col *column) bool {
			return col.member != nil && col.Ref == nil && (col == k.key || identifying(col.label()) || naturalKeys.In(col.label())) &&
				col.isScalar() && col.isUnique()
		})...)
	}
	for _, k := range l.kinds {
		k.findTree()
		k.findShortKey()
		for _, col := range k.stored() {
			if col.Ref != nil || col == k.key || col.member == nil || col.isTime() || col.is(jsontree.Bool) {
				continue
			}
			var held []*value
			for _, v := range col.values() {
				held = append(held, keep(interp.Items(v), func(v *value) bool { return !blank(v) })...)
			}
			if held = distinct(held); len(held) == 0 || !every(held, (*value).IsScalar) {
				continue
			}
			if to := best(targets, 0, func(to *column) float64 { return col.pointsTo(to, held) }); to != nil {
				col.refer(to, col.is(jsontree.Array))
			}
		}
	}
}

// pointsTo rates the evidence that a column refers to another. Small numbers need a fitting name as well.
func (col *column) pointsTo(to *column, held []*value) float64 {
	found := keep(held, func(v *value) bool { return len(to.holding(v.Text())) > 0 })
	cover := float64(len(found)) / float64(len(held))
	if to == col || to.target != nil || cover < 0.5 {
		return 0
	}
	name, isKey := col.label(), to == to.kind.key
	if idWords.Has(name) && col.member.parent.token != "" {
		name = col.member.parent.token
	}
	named := to.kind.affinity(name)
	if stems := words.Stems(name); len(stems) > 1 && named < 0.8 {
		named = max(named, 0.8*to.kind.affinity(strings.Join(stems[1:], "_")))
	}
	if to.kind == col.kind {
		own := some(col.kind.entities, func(e *entity) bool { return col.series[e] != nil && jsontree.Equal(col.at(e, 0), to.at(e, 0)) })
		if named = max(named, weight(strings.Contains(strings.ToLower(name), "parent"), 1)); own {
			return 0
		}
	}
	named = max(named, weight(personRoles.In(name) && some(to.kind.nouns, personNouns.In) && cover == 1, 0.6))
	striking := every(found, distinctive)
	counts := !col.is(jsontree.Array) && !idLike(name) && (words.Fold(name) != strings.Join(words.Split(name), "") || totalWords.In(name))
	switch {
	case counts && !striking:
	case named >= 0.55 && (isKey || striking || col.affinity(to.label()) > 0.4),
		named >= 0.4 && striking && cover >= 0.8,
		striking && cover >= 0.8 && (isKey || idLike(to.Name)) && (len(found) > 1 || len(found[0].Text()) >= 8):
		return named + cover + weight(isKey, 0.3) + weight(striking, 0.5)
	}
	return 0
}

// findTree gives a kind whose keys are paths a reference from each entity to the one above it.
func (k *kind) findTree() {
	nested := keep(k.key.values(), func(v *value) bool { return strings.Contains(v.Text(), "/") })
	if len(nested) == 0 || 2*count(nested, func(v *value) bool { return k.key.holding(interp.Call("dir", v).Text()) != nil }) <= len(nested) {
		return
	}
	parent := k.addColumn("_parent")
	parent.refer(k.key, false)
	parent.Formula = model.If{Cond: model.Empty{Of: model.Col(k.key.Name)}, Then: absent,
		Else: model.Apply{Func: "dir", Of: model.Col(k.key.Name)}}
	for e, series := range k.key.series {
		for _, o := range series {
			if o.value.Text() != "" {
				parent.observe(e, o.epoch, interp.Call("dir", o.value))
			}
		}
	}
}

// findShortKey gives a kind whose keys are resource names, such as "books/7", the last part that paths name it by.
func (k *kind) findShortKey() {
	names := k.key.values()
	if len(names) == 0 || k.isTree() || !every(names, func(v *value) bool { return strings.Contains(v.Text(), "/") }) {
		return
	}
	k.short = k.addColumn("_id")
	k.short.Formula = model.Apply{Func: "base", Of: model.Col(k.key.Name)}
	for e, series := range k.key.series {
		for _, o := range series {
			k.short.observe(e, o.epoch, interp.Call("base", o.value))
		}
	}
}

var absent = model.Const{}

// step follows a reference column, or goes back along it.
type step struct {
	*column
	back bool
}

func (s step) to() *kind {
	if s.back {
		return s.kind
	}
	return s.target.kind
}

// route leads from an entity to related ones in one or two steps.
type route []step

func (r route) to() *kind { return last(r).to() }

// rows returns what the route reaches from the current row.
func (r route) rows() model.RowSet {
	var rows model.RowSet = model.Follow(r[0].Column)
	if r[0].back {
		rows = model.Find{Table: r[0].kind.table.Name, Column: r[0].Name, Value: model.Col(r[0].target.Name)}
	}
	if len(r) == 1 {
		return rows
	}
	return model.Chain{First: rows, Then: r[1:].rows()}
}

// upward reports whether the route leads to at most one entity.
func (r route) upward() bool { return every(r, func(s step) bool { return !s.back && !s.Ref.Many }) }

func (r route) reversed() route {
	back := each(r, func(s step) step { return step{s.column, !s.back} })
	slices.Reverse(back)
	return back
}

// reach returns what the route leads to from an entity, by the values seen nearest to an epoch.
func (r route) reach(e *entity, epoch int) []*entity {
	var found []*entity
	if s := r[0]; s.back {
		text := s.target.at(e, epoch).Text()
		found = keep(s.holding(text), func(other *entity) bool { return scalars(s.at(other, epoch))[text] })
	} else {
		for _, v := range interp.Items(s.at(e, epoch)) {
			if other := s.target.nearest(s.target.holding(v.Text()), v.Text(), epoch); other != nil {
				found = append(found, other)
			}
		}
	}
	if len(r) == 1 {
		return found
	}
	return slices.Concat(each(found, func(other *entity) []*entity { return r[1:].reach(other, epoch) })...)
}

// nearest returns the entity that was seen to hold a text closest to an epoch, preferring one that already did.
func (col *column) nearest(holders []*entity, text string, epoch int) *entity {
	if len(holders) == 1 {
		return holders[0]
	}
	return best(holders, -1e9, func(e *entity) float64 {
		distance := 1e8
		for _, o := range col.series[e] {
			if some(interp.Items(o.value), func(v *value) bool { return v.Text() == text }) {
				distance = min(distance, math.Abs(float64(epoch-o.epoch))+weight(o.epoch > epoch, 1e6))
			}
		}
		return -distance
	})
}

// routesFrom returns the routes that start at a kind, shortest first.
func (l *learner) routesFrom(k *kind) []route {
	routes := each(l.stepsFrom(k), func(s step) route { return route{s} })
	for _, r := range slices.Clone(routes) {
		for _, s := range l.stepsFrom(r.to()) {
			if s.column != r[0].column || s.back == r[0].back {
				routes = append(routes, route{r[0], s})
			}
		}
	}
	return routes
}

func (l *learner) stepsFrom(k *kind) []step {
	var steps []step
	for _, other := range l.kinds {
		for _, col := range other.columns {
			if col.target == nil || col.replyOnly || col.Formula != nil && col.member != nil {
				continue
			}
			if other == k {
				steps = append(steps, step{col, false})
			}
			if col.target.kind == k {
				steps = append(steps, step{col, true})
			}
		}
	}
	// An entity's own reference to its parent says more than a parent's list, which may be partial.
	slices.SortStableFunc(steps, func(a, b step) int {
		return int(weight(a.Ref.Many, 2) + weight(a.variant, 1) - weight(b.Ref.Many, 2) - weight(b.variant, 1))
	})
	return steps
}

func (l *learner) routesBetween(from, to *kind) []route {
	return keep(l.routesFrom(from), func(r route) bool { return r.to() == to })
}

package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// gathered proposes a list, or a map by key, of one column of related rows.
func (l *learner) gathered(col *column) bool {
	samples := l.samples(col, 30)
	filled := keep(samples, func(s sample) bool { return s.value.Len() > 0 })
	if len(filled) == 0 || !every(filled, func(s sample) bool { return every(s.value.Items(), (*value).IsScalar) }) {
		return false
	}
	var top *selection
	var shown *column
	topScore := 0.0
	for _, set := range l.relatedSets(col.kind, col) {
		for _, of := range keep(set.kind.data(), func(of *column) bool {
			return of == col.target || col.target == nil && !of.dependsOn(col) && of.holding(filled[0].value.Items()[0].Text()) != nil
		}) {
			for _, narrowed := range l.narrowings(set, col, of, filled[0]) {
				wrong := count(samples, func(s sample) bool {
					got := l.envAt(s).Eval(model.Each{Of: narrowed.rows, Value: model.Col(of.Name)})
					return got.Len() != s.value.Len() || len(without(s.value.Items(), got.Items())) > 0
				})
				score := float64(len(filled)-2*wrong) - narrowed.cost + 1 -
					weight(col.target == nil && len(filled) < 2 && !distinctive(filled[0].value), 2)
				if wrong*6 <= len(samples) && score > topScore {
					top, shown, topScore = &narrowed, of, score
				}
			}
		}
	}
	if top == nil {
		return false
	}
	var sequences []sequence
	for _, s := range filled {
		env := l.envAt(s)
		sequences = append(sequences, sequence{env: env,
			rows: env.Rows(model.Find{Table: shown.kind.table.Name, Column: shown.Name, Value: model.Const{Value: s.value}})})
	}
	keys, _ := shown.kind.searchOrder(sequences)
	all := model.Each{Of: model.Sorted{Of: top.rows, Keys: keys}, Value: model.Col(shown.Name)}
	if col.is(jsontree.Object) {
		all.Key = model.Col(shown.kind.key.Name)
	}
	col.Formula, col.rows, col.reads, col.exact = all, all.Of, append(top.reads, shown), true
	if empties := keep(col.values(), interp.IsEmpty); len(empties) > 0 {
		none, _ := commonest(empties)
		col.Formula = model.WhenEmpty{Of: all, Is: none}
	}
	return true
}

// narrowings returns a set and its simple subsets, provided that it has all of one sample's items.
func (l *learner) narrowings(set selection, col, of *column, s sample) []selection {
	if len(without(s.value.Items(), l.envAt(s).Eval(model.Each{Of: set.rows, Value: model.Col(of.Name)}).Items())) > 0 {
		return nil
	}
	all := []selection{set}
	if set.cost > 0.3 && len(col.kind.entities) > 1 {
		return all
	}
	for _, r := range set.kind.restrictions() {
		if !r.column.dependsOn(col) {
			all = append(all, set.where(r))
		}
	}
	by := best(set.kind.stored(), 0, func(by *column) float64 {
		return weight(by.isTime() && createdWords.In(by.label()), 2) + weight(by.isInteger() && counterWords.In(by.label()), 3) +
			weight(by == set.kind.key, 1)
	})
	for _, per := range keep(set.kind.stored(), func(per *column) bool { return per.options() != nil && per != col }) {
		all = append(all, selection{model.Latest{Of: set.rows, Per: per.Name, By: by.Name}, set.kind, append(slices.Clip(set.reads), per),
			set.name, set.cost + 0.6})
	}
	return all
}

// entriesOfParent proposes a list made of those entries, in a list that a parent holds, which mention the entity.
func (l *learner) entriesOfParent(col *column) bool {
	samples := l.samples(col, 12)
	for _, up := range keep(l.routesFrom(col.kind), func(r route) bool { return len(r) == 1 && r.upward() }) {
		for _, entries := range keep(up.to().stored(), func(other *column) bool { return other.affinity(col.label()) > 0.4 }) {
			names := first(entries.values(), func(v *value) bool { return v.Len() > 0 }).Index(0).Names()
			for _, own := range keep(col.kind.stored(), func(own *column) bool { return slices.Contains(names, own.label()) }) {
				for _, name := range names {
					none, _ := commonest(keep(col.values(), interp.IsEmpty))
					x := model.WhenEmpty{Of: model.Pluck{Of: model.Through(up[0].Column, model.Col(entries.Name)), Key: own.label(),
						Equals: model.Col(own.Name), Value: name}, Is: none}
					if every(samples, func(s sample) bool { return jsontree.Equal(l.envAt(s).Eval(x), s.value) }) {
						col.Formula, col.reads, col.exact = x, []*column{up[0].column, entries, own}, true
						return true
					}
				}
			}
		}
	}
	return false
}

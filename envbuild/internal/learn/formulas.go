package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// learnFormulas finds the columns that follow from others, so that no write has to maintain them.
func (l *learner) learnFormulas() {
	var columns []*column
	for _, k := range l.kinds {
		columns = append(columns, keep(k.stored(), func(col *column) bool { return col != k.key && col.member != nil && !col.noisy })...)
	}
	// Of two lists that mirror each other the less seen one is computed, and of two texts the longer.
	rank := func(col *column) int {
		if col.is(jsontree.Array) {
			return len(col.values()) + int(weight(l.isSent(col), 1e4)) - 1e6
		}
		return -len(first(col.values(), distinctive).Text())
	}
	ranks := map[*column]int{}
	for _, col := range columns {
		ranks[col] = rank(col)
	}
	slices.SortStableFunc(columns, func(a, b *column) int { return ranks[a] - ranks[b] })
	for _, col := range columns {
		l.attempt(nil, col.kind.table.Name+"."+col.Name, func() {
			switch {
			case !some(col.values(), func(v *value) bool { return !blank(v) }):
			case col.is(jsontree.Array) && (l.gathered(col) || l.entriesOfParent(col)), l.isSent(col):
			case col.isInteger() && col.Ref == nil && l.counter(col):
			case col.is(jsontree.Object) && (l.counterMap(col) || l.gathered(col)):
			default:
				l.derived(col)
			}
		})
	}
	l.worlds = l.replayHistory(func(col *column, _ *entity) bool { return !col.exact && (col.member != nil || col.Formula == nil) })
}

// isSent reports whether some write sends the column's value under its own name.
func (l *learner) isSent(col *column) bool {
	return some(l.writesBetween(0, len(l.writes)-1), func(c *call) bool {
		touched := keep(c.touches(), func(e *entity) bool { return e.kind == col.kind && (e.born == c || slices.Contains(c.changed[e], col)) })
		return some(c.leaves, func(a leaf) bool {
			return !inPath(a.pointer) && some(touched, func(e *entity) bool {
				v, _ := col.valueIn(e, c.epoch)
				return (jsontree.Equal(v, a.value) || col.target != nil && !blank(v) && col.Ref.Many == (a.value.Kind() == jsontree.Array)) &&
					col.affinity(lastName(a.pointer)) >= 0.9
			})
		})
	})
}

// sample is a column's value as it was seen.
type sample struct {
	entity *entity
	epoch  int
	value  *value
}

// samples returns the column's observations, thinned so that the cost of a search does not grow with the recording.
func (l *learner) samples(col *column, most int) []sample {
	var changes, repeats []sample
	for _, e := range col.kind.entities {
		for i, o := range col.series[e] {
			if s := (sample{e, o.epoch, o.value}); !e.aliveIn(o.epoch) {
				continue
			} else if i == 0 || !jsontree.Equal(o.value, col.series[e][i-1].value) {
				changes = append(changes, s)
			} else {
				repeats = append(repeats, s)
			}
		}
	}
	return append(thin(changes, most), thin(repeats, most/2)...)
}

func thin[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	kept := make([]T, most)
	for i := range kept {
		kept[i] = items[len(items)-1-(most-1-i)*len(items)/most]
	}
	return kept
}

func (l *learner) envAt(s sample) *interp.Env {
	return &interp.Env{Schema: l.schema, World: l.worlds[s.epoch], Row: l.row(s.entity, s.epoch)}
}

func (col *column) dependsOn(other *column) bool {
	return col == other || some(col.reads, func(read *column) bool { return read.dependsOn(other) })
}

// derived proposes a copy, conversion or text template of the entity's other columns and of its parents'.
func (l *learner) derived(col *column) {
	free := func(other *column) bool {
		return (other == col || !other.dependsOn(col)) && !other.noisy && (other.member != nil || other.target != nil) && len(other.series) > 0
	}
	s := &synth{name: col.label(), column: col, computing: true}
	if !col.isTime() {
		s.sources = columnSources(keep(col.kind.data(), func(other *column) bool {
			return free(other) && other != col && (col.variant || other.member != col.member)
		}), nil, 0)
	}
	for i, src := range s.sources {
		s.sources[i].primary = src.column == col.kind.key || l.isSent(src.column)
		if src.column.target != nil && some(src.column.values(), blank) {
			s.conditions = append(s.conditions,
				source{expr: model.Compare{Op: model.In, Left: model.Concat{model.Coalesce{model.WhenEmpty{Of: src.expr}, model.Text("")}},
					Right: model.Text(",0")}, column: src.column})
		}
	}
	for _, r := range keep(l.routesFrom(col.kind), route.upward) {
		if every(r, func(st step) bool { return free(st.column) && st.column != col }) {
			s.sources = append(s.sources, columnSources(keep(r.to().data(), func(other *column) bool {
				return free(other) && other.options() == nil && (len(r) == 1 || identifying(other.label())) && !other.isTime()
			}), r.rows(), 0.1*float64(len(r)))...)
		}
	}
	samples := l.samples(col, 24)
	if len(distinct(each(samples, func(x sample) *value { return x.value }))) < 2 && !col.variant {
		return
	}
	examples := each(samples, func(x sample) example {
		return example{situate(nil, l.envAt(x), s.sources), x.value}
	})
	s.depth = 1
	formula := s.copied(examples)
	if main := first(col.kind.columns, func(other *column) bool { return other.member == col.member }); formula == nil && main != col {
		formula = s.copied(keep(examples, func(x example) bool { return !jsontree.Equal(x.want, x.env.Row.Values[main.Name]) }))
	}
	for _, propose := range []func([]example) expr{s.composedMostly, s.calculated, s.tabulated, s.addresses} {
		if formula == nil || s.guessed || !l.keepsUp(col, formula, s.used) {
			s.used, s.guessed = nil, false
			formula = propose(examples)
		}
	}
	if formula == nil || s.guessed || !l.keepsUp(col, formula, s.used) {
		return
	}
	col.Formula = formula
	for _, used := range s.used {
		if used.column != col && used.column != nil {
			col.reads = append(col.reads, used.column)
		}
	}
}

// keepsUp reports whether a formula held through the recording's writes. Entities may be exceptions from the start, as
// imported ones are, but one that fitted must not stop fitting, and most new ones must fit.
func (l *learner) keepsUp(col *column, formula expr, used []source) bool {
	var born, misfits int
	for _, e := range thin(keep(col.kind.entities, func(e *entity) bool { return last(col.series[e]).epoch > 0 }), 60) {
		fitted := false
		for i, o := range thin(col.series[e], 12) {
			if !e.aliveIn(o.epoch) {
				continue
			}
			env := l.envAt(sample{entity: e, epoch: o.epoch})
			fits := jsontree.Equal(env.Eval(formula), o.value)
			inputsSeen := every(used, func(src source) bool {
				return src.column == nil || src.column.kind != col.kind || src.column.seenIn(env.Row, o.epoch)
			})
			if fitted && !fits && inputsSeen {
				return false
			}
			if fitted = fitted || fits; i == 0 && e.born != nil && (fits || inputsSeen) {
				born, misfits = born+1, misfits+int(weight(!fits, 1))
			}
		}
	}
	return 2*misfits <= born && (misfits == 0 || born > 2)
}

// composedMostly is composed for the entities that have a value and whose parents are known.
func (s *synth) composedMostly(examples []example) expr {
	filled := keep(examples, func(x example) bool { return !interp.IsEmpty(x.want) })
	known := func(x example) int { return count(x.values, func(v *value) bool { return v != nil }) }
	for _, subset := range [][]example{filled, keep(filled, func(x example) bool {
		return 10*known(x) >= 8*known(best(filled, -1, func(x example) float64 { return float64(known(x)) }))
	})} {
		if len(distinct(wants(subset))) > 1 && 2*len(subset) > len(examples) {
			if x := s.composed(subset); x != nil {
				return x
			}
		}
	}
	return nil
}

// calculated proposes the product, sum or difference of two numbers.
func (s *synth) calculated(examples []example) expr {
	if !s.column.is(jsontree.Number) || s.column.Ref != nil ||
		len(distinct(keep(wants(examples), func(v *value) bool { return !blank(v) }))) < 3 {
		return nil
	}
	numbers := keep(s.sources, func(src source) bool {
		return src.column.Ref == nil && !idLike(src.column.Name) && src.column.is(jsontree.Number) && !src.column.isTime() &&
			len(distinct(src.column.values())) > 1
	})
	for _, a := range numbers {
		for _, b := range numbers {
			for _, x := range []expr{model.Product{a.expr, b.expr}, model.Add{a.expr, b.expr},
				model.Add{a.expr, model.Product{b.expr, model.Text("-1")}}} {
				if a.column != b.column && s.holds(x, examples) {
					s.used = append(s.used, a, b)
					return x
				}
			}
		}
	}
	return nil
}

// addresses explains links, which may come in objects and lists, and take another form for a draft or under a parent.
func (s *synth) addresses(examples []example) expr {
	if !some(wants(examples), func(v *value) bool { return strings.Contains(v.String(), "/") && len(scalars(v)) < 8 }) || len(examples) < 3 {
		return nil
	}
	s.sources, s.depth = slices.Clone(s.sources), 0
	for i, src := range s.sources {
		s.sources[i].common = src.common && statusWords.In(src.name)
	}
	x := s.fit(examples)
	if choice, conditional := x.(model.Switch); len(keep(s.used, func(src source) bool { return !src.common && src.name != "" })) == 0 ||
		conditional && 2*len(choice.Cases) > len(examples) {
		return nil
	}
	return x
}

// tabulated proposes a table from the few values of a column with a kindred name, such as a status and its label.
func (s *synth) tabulated(examples []example) expr {
	for i, src := range s.sources {
		groups := groupBy(examples, func(x example) string { return model.CaseOf(x.values[i]) })
		few := src.common && !totalWords.In(src.name) ||
			src.column.target != nil && src.far == 0 && !src.column.Ref.Many && !src.column.is(jsontree.String)
		if isZero := (model.Compare{Op: model.Equal, Left: src.expr, Right: model.Text("0")}); totalWords.In(src.name) && src.far == 0 &&
			s.column.options() != nil && s.column.movesWith(src.column) {
			if halves := groupBy(examples, func(x example) bool { return x.env.Eval(isZero).IsTrue() }); len(halves) == 2 &&
				s.column.is(jsontree.Bool) && s.constant(halves[0]) != nil && s.constant(halves[1]) != nil {
				s.used = append(s.used, src)
				return model.Switch{On: isZero, Cases: map[string]expr{halves[0][0].env.Eval(isZero).Text(): s.constant(halves[0])},
					Default: s.constant(halves[1])}
			}
		}
		if !few || len(groups) < 2 || len(s.column.series) < 2*len(groups) || s.column.options() == nil || !s.column.movesWith(src.column) ||
			!every(groups, func(g []example) bool { return s.constant(g) != nil }) {
			continue
		}
		table := model.Switch{On: src.expr, Cases: map[string]expr{},
			Default: model.Unknown{Reason: "incomplete-entities", Message: "the recording does not show the " + s.name +
				" of such a " + src.name}}
		for _, g := range groups {
			table.Cases[model.CaseOf(g[0].values[i])] = s.constant(g)
		}
		s.used = append(s.used, src)
		return table
	}
	return nil
}

// movesWith reports whether a column has a kindred name to another of the same kind, or was seen to change along with it.
func (col *column) movesWith(other *column) bool {
	return other.kind == col.kind && (col.affinity(other.Name) >= 0.4 ||
		col.member.parent == other.member.up() && col.member.parent.token != "" ||
		some(col.kind.entities, func(e *entity) bool {
			return len(col.history[e]) > 1 && some(other.history[e], func(o observation) bool { return o.epoch == col.history[e][1].epoch })
		}))
}

func (m *member) up() *member {
	if m == nil {
		return nil
	}
	return m.parent
}

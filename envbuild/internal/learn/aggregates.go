package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// restriction is a condition on a column with few values.
type restriction struct {
	column *column
	cond   expr
	name   string // the value that it tests for, as a name might mention it
	cost   float64
}

// restrictions returns the simple conditions that split a kind's entities.
func (k *kind) restrictions() []restriction {
	var all []restriction
	for _, col := range k.data() {
		options := col.options()
		if len(options) > 1 && !totalWords.In(col.label()) && (len(col.series) > len(options) || len(options) == 2) {
			for _, v := range options {
				is := model.Same{Left: model.Col(col.Name), Right: model.Const{Value: v}}
				name := v.Text()
				if v.Kind() != jsontree.String || name == "" {
					name = col.label()
				}
				if v.Kind() == jsontree.Bool || len(options) == 2 && !statusWords.In(col.label()) {
					all = append(all, restriction{col, is, name, weight(v.Kind() != jsontree.Bool, 0.15)})
				} else {
					all = append(all, restriction{col, is, name, weight(!statusWords.In(col.label()), 0.1)})
					all = append(all, restriction{col, model.Not{Cond: is}, col.label(), 0.05 + weight(!statusWords.In(col.label()), 0.1)})
				}
			}
		} else if totalWords.In(col.label()) && col.isInteger() && col.member != nil {
			all = append(all, restriction{col, model.Compare{Op: model.Greater, Left: model.Col(col.Name), Right: model.Text("0")}, "empty", 0.6})
		} else if (col.isTime() || col.target != nil) && some(col.values(), interp.IsEmpty) {
			empty := model.Empty{Of: model.Col(col.Name)}
			all = append(all, restriction{col, empty, col.label(), 0.12}, restriction{col, model.Not{Cond: empty}, col.label(), 0.12})
		}
	}
	return all
}

// selection is a set of rows related to the current one.
type selection struct {
	rows  model.RowSet
	kind  *kind
	reads []*column
	name  string
	cost  float64
}

// relatedSets returns the sets of rows that a column of a kind might be made from.
func (l *learner) relatedSets(k *kind, col *column) []selection {
	var sets []selection
	for _, r := range l.routesFrom(k) {
		if !r.upward() && !some(r, func(s step) bool { return s.dependsOn(col) }) {
			sets = append(sets, selection{r.rows(), r.to(), each(r, func(s step) *column {
				return s.column
			}), r.to().table.Name + " " + r[0].label(),
				0.2*float64(len(r)) + weight(len(r) == 2 && r[0].back != r[1].back, 0.2)})
		}
	}
	for _, other := range keep(l.kinds, func(other *kind) bool { return other.table.Tool == "" }) {
		sets = append(sets, selection{rows: model.All{Table: other.table.Name}, kind: other, name: other.table.Name, cost: 0.7})
	}
	return sets
}

func (s selection) where(r restriction) selection {
	return selection{model.Where{Of: s.rows, Cond: r.cond}, s.kind, append(slices.Clip(s.reads), r.column), s.name + " " +
		r.name, s.cost + 0.3 + r.cost}
}

// tally is a candidate for a number, with what it gives for each sample.
type tally struct {
	selection
	expr   expr
	counts []int64
}

// tallies returns the counts and sums over related rows that are not always zero.
func (l *learner) tallies(k *kind, col *column, samples []sample) []tally {
	var all []tally
	envs := each(samples, l.envAt)
	self := selection{rows: model.Find{Table: k.table.Name, Column: k.key.Name, Value: model.Col(k.key.Name)}, kind: k, cost: 0.5}
	for i, set := range append(l.relatedSets(k, col), self) {
		_, global := set.rows.(model.All)
		if global && col.kind.table.Tool == "" && set.kind.affinity(col.label()) < 0.3 &&
			words.Affinity(set.kind.table.Name, col.member.parent.token) < 0.3 {
			continue
		}
		rows := each(envs, func(env *interp.Env) []*interp.Row { return env.Rows(set.rows) })
		add := func(set selection, x expr, worth func(*interp.Env, *interp.Row) int64) {
			t := tally{set, x, make([]int64, len(samples))}
			for j, env := range envs {
				for _, row := range rows[j] {
					t.counts[j] += worth(env, row)
				}
			}
			if some(t.counts, func(n int64) bool { return n != 0 }) {
				all = append(all, t)
			}
		}
		isSelf := set.name == "" && i > 0
		if !isSelf {
			add(set, model.Count{Of: set.rows}, func(*interp.Env, *interp.Row) int64 { return 1 })
		}
		for _, r := range set.kind.restrictions() {
			if !r.column.dependsOn(col) && (!isSelf || r.column.member == nil) && set.cost < 0.6 || global && !r.column.dependsOn(col) {
				add(set.where(r), model.Count{Of: set.where(r).rows}, func(env *interp.Env, row *interp.Row) int64 {
					return int64(weight(env.On(row, r.cond).IsTrue(), 1))
				})
			}
		}
		for _, term := range set.kind.data() {
			if !isSelf && term.Ref == nil && !idLike(term.Name) && !term.dependsOn(col) && col.affinity(term.label()) > 0.3 && term.isInteger() {
				summed := selection{set.rows, set.kind, append(slices.Clip(set.reads), term), term.label(), set.cost + 0.2}
				add(summed, model.Apply{Func: "sum", Of: model.Each{Of: set.rows, Value: model.Col(term.Name)}},
					func(_ *interp.Env, row *interp.Row) int64 {
						n, _ := interp.Integer(row.Values[term.Name])
						return n
					})
			}
		}
	}
	return all
}

// offsets returns how far above the tally each entity's number is, which is the rows that the recording never showed.
func (t tally) offsets(samples []sample) map[*entity]int64 {
	offsets := map[*entity]int64{}
	for i, s := range samples {
		if _, known := offsets[s.entity]; !known {
			n, _ := interp.Integer(s.value)
			offsets[s.entity] = n - t.counts[i]
		}
	}
	return offsets
}

// rate weighs how well the tally explains the numbers, and above all their changes.
func (t tally) rate(samples []sample, name string) float64 {
	offsets := t.offsets(samples)
	earlier := map[*entity]int64{}
	var exact []int64
	var wrong, tracked, counted, short int
	for i, s := range samples {
		n, _ := interp.Integer(s.value)
		was, seen := earlier[s.entity]
		switch offset := offsets[s.entity]; {
		case offset < 0 || n != offset+t.counts[i] || offset > 0 && s.entity.born != nil:
			wrong++
		case seen && was != n:
			tracked++
		case !seen && offset == 0 && n > 0:
			exact = append(exact, n)
		case !seen && offset > 0 && t.counts[i] > 0:
			counted++
		case !seen && offset > 0:
			short++
		}
		if !seen {
			earlier[s.entity] = n
		}
	}
	akin := 0.0
	for _, word := range words.Stems(name) {
		akin += weight(some(words.Stems(t.name), func(other string) bool {
			return words.Akin(word, other) && !idWords[word] && !totalWords[word]
		}), 0.5)
	}
	named := akin > 0 || totalWords.In(name)
	contradicted := wrong*10 > len(samples) || wrong > tracked+len(exact) || counted > len(exact)+2*tracked
	byName := akin > 0 && len(exact)+tracked > 0 || named && len(exact)+2*tracked >= 2
	byValue := len(unique(exact)) > 1 && len(exact)+tracked >= 3 && counted+short == 0
	if contradicted || !byName && !byValue {
		return 0
	}
	return 2 + float64(len(exact)+2*tracked-2*wrong) - float64(counted)/2 + akin - t.cost
}

// counter proposes a count or sum over related rows, on top of any rows that the recording never showed.
func (l *learner) counter(col *column) bool {
	if idLike(col.Name) || col.isTime() {
		return false
	}
	samples := l.samples(col, 60)
	slices.SortStableFunc(samples, func(a, b sample) int { return a.epoch - b.epoch })
	moving := keep(samples, func(s sample) bool { return len(col.history[s.entity]) > 1 })
	var top tally
	var topScore float64
	for _, t := range l.tallies(col.kind, col, samples) {
		if score := t.rate(samples, col.Name); score > topScore {
			top, topScore = t, score
		}
	}
	// A count of a whole table may hold for one entity alone, such as the signed-in user.
	if topScore == 0 && len(unique(each(moving, func(s sample) *entity { return s.entity }))) == 1 {
		if top = best(l.tallies(col.kind, col, moving), 0, func(t tally) float64 { return t.rate(moving, col.Name) }); top.expr != nil {
			isIt := model.Same{Left: model.Col(col.kind.key.Name), Right: model.Const{Value: col.kind.key.at(moving[0].entity, 0)}}
			top.expr = model.If{Cond: isIt, Then: top.expr, Else: model.Const{Value: jsontree.NewInt(0)}}
		}
	}
	if top.expr == nil {
		return false
	}
	col.Formula, col.reads = top.expr, top.reads
	var unseen *column
	for _, e := range keep(col.kind.entities, func(e *entity) bool { return e.born == nil && len(col.series[e]) > 0 }) {
		o := col.series[e][0]
		n, _ := interp.Integer(o.value)
		if got, _ := l.envAt(sample{entity: e, epoch: o.epoch}).Eval(top.expr).Int(); got != n && e.aliveIn(o.epoch) {
			if unseen == nil {
				unseen = col.kind.addColumn("_unseen_" + col.label())
				if len(top.reads) > 0 && top.reads[0].kind == col.kind && top.reads[0].target != nil && !top.reads[0].Ref.Many {
					unseen.sharedBy = top.reads[0]
				}
				unseen.history, col.Formula = map[*entity][]observation{}, model.Add{top.expr, model.Col(unseen.Name)}
			}
			unseen.history[e] = []observation{{0, jsontree.NewInt(n - got)}}
		}
	}
	col.exact = true
	if col.is(jsontree.String) {
		col.Formula = model.Apply{Func: "text", Of: col.Formula}
	}
	if none := keep(col.values(), (*value).IsNil); len(none) > 0 {
		col.Formula = model.If{Cond: model.Compare{Op: model.Equal, Left: col.Formula, Right: model.Text("0")}, Then: model.Const{Value: none[0]},
			Else: col.Formula}
	}
	return true
}

// counterMap proposes an object that has a count for each entity of some kind, under its key.
func (l *learner) counterMap(col *column) bool {
	maps := l.samples(col, 8)
	for _, k := range l.kinds {
		if !every(maps, func(m sample) bool {
			return every(m.value.Names(), func(name string) bool { _, ok := m.value.Get(name).Int(); return ok && k.key.holding(name) != nil })
		}) {
			continue
		}
		var samples []sample
		for _, m := range maps {
			for _, e := range keep(k.entities, func(e *entity) bool { return e.aliveIn(m.epoch) }) {
				samples = append(samples, sample{e, m.epoch, m.value.Get(k.key.at(e, m.epoch).Text())})
			}
		}
		slices.SortStableFunc(samples, func(a, b sample) int { return a.epoch - b.epoch })
		t := best(l.tallies(k, col, samples), 0, func(t tally) float64 {
			offsets := t.offsets(samples)
			return weight(every(samples, func(s sample) bool { return offsets[s.entity] == 0 }), t.rate(samples, col.Name+" count"))
		})
		if t.expr == nil {
			continue
		}
		var rows model.RowSet = model.All{Table: k.table.Name}
		if some(samples, func(s sample) bool { return s.value == nil }) {
			rows = model.Where{Of: rows, Cond: model.Compare{Op: model.Greater, Left: t.expr, Right: model.Text("0")}}
		}
		col.Formula, col.reads, col.exact = model.Each{Of: rows, Value: t.expr, Key: model.Col(k.key.Name)}, t.reads, true
		return true
	}
	return false
}

package formulas

import (
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "count", Doc: "a count or a sum over related rows", Least: weight.Any,
		Propose: counters})
	contest.Add(proposer{Name: "count-map", Doc: "an object with a count for each row of a table", Least: weight.Any,
		Propose: counterMaps})
}

// tally is a candidate for a number, with what it gives for each sample.
type tally struct {
	selection
	expr   model.Expr
	counts []int64
}

// tallies returns the counts and sums over rows related to a table's that are not always zero.
func (q question) tallies(t *schema.Table, samples []sample) (all []tally) {
	col, envs := q.col, sync.OnceValue(func() []*interp.Env { return seq.Map(samples, q.envAt) })
	self := selection{rows: t.Key.Find(t.Key.Expr()), table: t, cost: weight.WholeTable - weight.Slight}
	for _, set := range append(q.related(t), self) {
		isSelf := set.name == ""
		conditions := sync.OnceValue(func() []schema.Restriction {
			return seq.Drop(q.narrowing(set.table), func(r schema.Restriction) bool {
				return isSelf && r.Column.Member != nil
			})
		})
		if set.whole() && col.Table.Tool == "" && set.table.Affinity(col.Label()) < lexicon.Related &&
			words.Affinity(set.table.Name, col.Member.Parent.Token) < lexicon.Related ||
			isSelf && !seq.Some(t.Columns, func(c *schema.Column) bool { return c.Member == nil }) {
			continue
		}
		rows := seq.Map(envs(), func(env *interp.Env) []*interp.Row { return env.Rows(set.rows) })
		add := func(set selection, x model.Expr, worth func(*interp.Env, *interp.Row) int64) {
			counts := make([]int64, len(samples))
			for j, env := range envs() {
				for _, row := range rows[j] {
					counts[j] += worth(env, row)
				}
			}
			if seq.Some(counts, func(n int64) bool { return n != 0 }) {
				all = append(all, tally{set, x, counts})
			}
		}
		if set.cost < weight.Step.Each(3) || set.whole() {
			for _, r := range conditions() {
				add(set.where(r), model.Count{Of: set.where(r).rows}, func(env *interp.Env, row *interp.Row) int64 {
					return int64(seq.OneIf(env.On(row, r.Cond).IsTrue()))
				})
			}
		}
		if isSelf {
			continue
		}
		add(set, model.Count{Of: set.rows}, func(*interp.Env, *interp.Row) int64 { return 1 })
		for _, term := range set.table.Data() {
			if term.Ref == nil && term.IsInteger() && !lexicon.IDLike(term.Name) && !q.dependsOn(term, col) &&
				col.Affinity(term.Label()) > lexicon.Related {
				summed := selection{set.rows, set.table, append(slices.Clip(set.reads), term), term.Label(),
					set.cost + weight.Step}
				add(
					summed,
					model.Apply{Func: "sum", Of: model.Each{Of: set.rows, Value: term.Expr()}},
					func(_ *interp.Env, row *interp.Row) int64 {
						n, _ := interp.Integer(row.Stored(term.Name))
						return n
					},
				)
			}
		}
	}
	return all
}

// fit is how well a tally explains some numbers, allowing each entity rows that the recording never showed.
type fit struct {
	values, unseen []*data.Value // each entity's numbers as they changed, and how far its first is above the tally
	wrong          int
	tracked        int // changes that it follows
	exact          int // entities whose first number it gives, other than zero
	partial        int // entities for which it gives only part
}

func (t tally) fit(samples []sample) (f fit) {
	offsets, firsts := map[*schema.Entity]int64{}, map[*schema.Entity]int64{}
	for i, s := range samples {
		n, _ := interp.Integer(s.value)
		first, seen := firsts[s.entity]
		if !seen {
			firsts[s.entity], offsets[s.entity] = n, n-t.counts[i]
			f.unseen = append(f.unseen, jsontree.NewInt(n-t.counts[i]))
		}
		if !seen || first != n {
			f.values = append(f.values, jsontree.NewInt(n))
		}
		switch offset := offsets[s.entity]; {
		case offset < 0 || n != offset+t.counts[i] || offset > 0 && s.entity.Born != nil:
			f.wrong++
		case seen:
			f.tracked += seq.OneIf(first != n)
		case offset == 0:
			f.exact += seq.OneIf(n > 0)
		default:
			f.partial += seq.OneIf(t.counts[i] > 0)
		}
	}
	return f
}

// cost weighs a tally against storing the numbers. Following a change counts most,
// since a write would have to explain it.
func (t tally) cost(samples []sample, name string) weight.Bits {
	f := t.fit(samples)
	if f.wrong*10 > len(samples) || f.wrong > f.tracked+f.exact || f.partial > f.exact+2*f.tracked ||
		f.exact+f.tracked == 0 {
		return weight.Impossible
	}
	akin := seq.Count(words.Stems(name), func(word string) bool {
		return !lexicon.IDs[word] && !lexicon.Total[word] &&
			seq.Some(words.Stems(t.name), func(other string) bool { return words.Akin(word, other) })
	})
	hints := weight.CountName.If(akin > 0) + weight.Hint.Each(akin) + weight.Related.If(lexicon.Total.In(name))
	size := weight.Formula + weight.Count + t.selection.cost +
		weight.Implausible.If(hints == 0 && !seq.Every(f.unseen, data.Blank))
	return size - hints + storing(f.unseen) + weight.Miss.Each(f.wrong) + weight.Slight.Each(f.partial) -
		storing(f.values) -
		weight.Related.Each(f.tracked) - weight.Hint.Each(f.exact)
}

func (q question) rankTallies(t *schema.Table, samples []sample, name string) []search.Candidate[tally] {
	all := seq.Map(q.tallies(t, samples), func(t tally) search.Candidate[tally] {
		return search.Candidate[tally]{Rule: t, Cost: t.cost(samples, name)}
	})
	return seq.Keep(search.Rank(all), func(c search.Candidate[tally]) bool { return c.Cost < weight.Rival })
}

func byEpoch(samples []sample) []sample {
	return seq.SortedBy(samples, func(s sample) int { return s.epoch })
}

func counters(q question) []candidate {
	col := q.col
	if q.sent[col] || !col.IsInteger() || col.Ref != nil || lexicon.IDLike(col.Name) || col.IsTime() {
		return nil
	}
	_, all := samples(col, 60)
	all = byEpoch(all)
	found := q.rankTallies(col.Table, all, col.Name)
	// A count of a whole table may hold for one entity alone, such as the signed-in user.
	moving := seq.Keep(all, func(s sample) bool { return len(q.Timeline(col, s.entity)) > 1 })
	if (found == nil || found[0].Cost >= 0) &&
		len(seq.GroupBy(moving, func(s sample) *schema.Entity { return s.entity })) == 1 {
		isIt := model.Same{Left: col.Table.Key.Expr(), Right: model.Const{Value: col.Table.Key.At(moving[0].entity, 0)}}
		for _, c := range q.rankTallies(col.Table, moving, col.Name) {
			c.Rule.expr = model.If{Cond: isIt, Then: c.Rule.expr, Else: model.Const{Value: jsontree.NewInt(0)}}
			found = append(found, c)
		}
	}
	return seq.Map(found, func(c search.Candidate[tally]) candidate {
		return candidate{Rule: &Formula{Expr: c.Rule.expr, Reads: c.Rule.reads, Exact: true, counts: true},
			Cost: c.Cost}
	})
}

// addUnseen adds to a count the rows that the recording never showed, in a column of their own, and spells the result
// as the application does.
func (l *learner) addUnseen(col *schema.Column, f *Formula) {
	offsets := history.Timelines{}
	for _, e := range seq.Keep(col.Table.Entities,
		func(e *schema.Entity) bool { return e.Born == nil && len(col.Series[e]) > 0 }) {
		o := col.Series[e][0]
		n, _ := interp.Integer(o.Value)
		if got, _ := l.EnvAt(e, o.Epoch).Eval(f.Expr).Int(); got != n && e.AliveIn(o.Epoch) {
			offsets[e] = []schema.Observation{{Value: jsontree.NewInt(n - got)}}
		}
	}
	if len(offsets) > 0 {
		unseen := l.NewColumn(col.Table, "_unseen_"+col.Label())
		if len(f.Reads) > 0 && f.Reads[0].Table == col.Table && f.Reads[0].RefersToOne() {
			l.sharedBy[unseen] = f.Reads[0]
		}
		l.History, f.Expr = l.Extend(unseen, offsets), model.Add{f.Expr, unseen.Expr()}
	}
	f.Expr = spelledAsCount(col, f.Expr)
}

func spelledAsCount(col *schema.Column, count model.Expr) model.Expr {
	if col.Is(jsontree.String) {
		count = model.Apply{Func: "text", Of: count}
	}
	if none := seq.Keep(col.Distinct(), (*data.Value).IsNil); none != nil {
		return model.If{
			Cond: model.Compare{Op: model.Equal, Left: count, Right: model.Text("0")},
			Then: model.Const{Value: none[0]},
			Else: count,
		}
	}
	return count
}

func counterMaps(q question) (all []candidate) {
	if q.sent[q.col] || !q.col.Is(jsontree.Object) {
		return nil
	}
	_, objects := samples(q.col, 8)
	for _, t := range q.Tables {
		if !seq.Every(objects, func(m sample) bool {
			return seq.Every(m.value.Items(), data.Is(jsontree.Number)) &&
				seq.Every(m.value.Names(), func(name string) bool { return t.Key.Holding(name) != nil })
		}) {
			continue
		}
		counts := byEpoch(seq.FlatMap(objects, func(m sample) []sample {
			alive := seq.Keep(t.Entities, func(e *schema.Entity) bool { return e.AliveIn(m.epoch) })
			return seq.Map(alive, func(e *schema.Entity) sample {
				return sample{e, m.epoch, m.value.Get(t.Key.At(e, m.epoch).Text())}
			})
		}))
		for _, c := range q.rankTallies(t, counts, q.col.Name+" count") {
			if !seq.Every(c.Rule.fit(counts).unseen, data.Blank) {
				continue
			}
			var rows model.RowSet = model.All{Table: t.Name}
			if !seq.Every(valuesOf(counts), data.Present) {
				rows = model.Where{Of: rows,
					Cond: model.Compare{Op: model.Greater, Left: c.Rule.expr, Right: model.Text("0")}}
			}
			f := &Formula{Expr: model.Each{Of: rows, Value: c.Rule.expr, Key: t.Key.Expr()}, Reads: c.Rule.reads,
				Exact: true}
			all = append(all, search.Offer(f, c.Cost)...)
		}
	}
	return all
}

// asRival returns a formula as a decision holds it.
func (l *learner) asRival(col *schema.Column, f *Formula) model.Expr {
	if !f.counts {
		return f.Expr
	}
	return spelledAsCount(col, f.Expr)
}

package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// filter is one condition of a list.
type filter struct {
	pointer string // the argument that it uses; empty if it applies by default
	lifted  string // for a default: the argument that replaces it
	cond    expr
	column  *column // what it tests, if that is one column
	says    string
	cost    float64 // how unconventional it is; a row that it explains outweighs any
	only    []*value
	idle    bool     // it hides no row in any trial
	passes  [][]bool // by trial and row of its scope
}

// applied returns the condition as it stands in a query, holding when its argument is not given.
func (f *filter) applied() expr {
	switch {
	case f.lifted != "":
		return model.Or{model.Not{Cond: model.Empty{Of: model.Arg(f.lifted)}}, f.cond}
	case f.pointer != "" && f.only == nil && strings.HasPrefix(f.pointer, "/body/") && f.column == nil:
		return model.Or{model.Not{Cond: model.Present{Of: model.Arg(f.pointer)}}, f.cond}
	case f.pointer != "":
		return model.Or{model.Empty{Of: model.Arg(f.pointer)}, f.cond}
	}
	return f.cond
}

// try runs the filter on each trial, and reports false if it would hide a row that was shown.
func (f *filter) try(trials []*trial) bool {
	cond := f.applied()
	relevant := func(t *trial) bool { return f.pointer == "" || t.call.args.At(f.pointer) != nil }
	fresh := func(t *trial) *interp.Env {
		return &interp.Env{Schema: t.env.Schema, World: t.env.World, Args: t.env.Args, Bound: t.env.Bound, Now: t.env.Now}
	}
	for _, t := range trials {
		if !relevant(t) {
			continue
		}
		if env := fresh(t); some(t.shown, func(row *interp.Row) bool { return !env.On(row, cond).IsTrue() && f.column.knows(row) }) ||
			env.Unknown != nil {
			return false
		}
	}
	hides := false
	f.passes = make([][]bool, len(trials))
	for i, t := range trials {
		if relevant(t) {
			env := fresh(t)
			f.passes[i] = each(t.scope, func(row *interp.Row) bool {
				return env.On(row, cond).IsTrue() || !f.column.knows(row) && slices.Contains(t.shown, row)
			})
			if env.Unknown != nil {
				return false
			}
			hides = hides || slices.Contains(f.passes[i], false)
		}
	}
	f.idle = !hides
	return true
}

// knows reports whether the recording shows a row's value, taking a column that most rows lack for one that they do not have.
func (col *column) knows(row *interp.Row) bool {
	return col == nil || col.kind.table.Name != row.Table || 2*len(col.series) < len(col.kind.entities) ||
		len(col.series[col.kind.entities[row.N]]) > 0
}

// misses returns how many rows the filters leave unaccounted for in each trial.
func misses(trials []*trial, filters []*filter) []int {
	missed := make([]int, len(trials))
	for i, t := range trials {
		active := keep(filters, func(f *filter) bool { return f != nil && f.passes != nil && f.passes[i] != nil })
		kept := 0
		for j := range t.scope {
			if every(active, func(f *filter) bool { return f.passes[i][j] }) {
				kept++
			}
		}
		missed[i] = t.miss(kept)
	}
	return missed
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// chooseFilters picks a meaning for each argument, and up to two default filters, changing one at a time while the rows
// left unexplained get fewer. If the plainest calls still show too few rows, it returns those calls.
func (l *learner) chooseFilters(li *list) []*trial {
	trials := l.trials(li)
	var slots [][]*filter
	for _, pointer := range l.filterArguments(li, trials) {
		slots = append(slots, keep(l.proposeFilters(li, pointer, trials), func(f *filter) bool { return f.cond == nil || f.try(trials) }))
	}
	for _, f := range slices.Concat(slots...) {
		f.cost += weight(f.idle && f.cost > 0.15, 0.4)
	}
	defaults := append([]*filter{{}}, l.proposeDefaults(li, trials)...)
	slots = append([][]*filter{defaults, defaults}, slots...)
	chosen := each(slots, func(slot []*filter) *filter { return best(slot, -10, func(f *filter) float64 { return -f.cost }) })
	for range 3 {
		before := slices.Clone(chosen)
		for i, slot := range slots {
			if sum(misses(trials, chosen)) == 0 && chosen[i].cost <= 0.3 {
				continue
			}
			chosen[i] = best(slot, -1e9, func(f *filter) float64 {
				chosen[i] = f
				return -float64(sum(misses(trials, chosen))) - f.cost
			})
		}
		if slices.Equal(before, chosen) {
			break
		}
	}
	li.filters = keep(chosen, func(f *filter) bool { return f.cond != nil })
	missed := misses(trials, chosen)
	for _, f := range li.filters {
		if by := first(li.filters, func(by *filter) bool { return by.pointer != "" && by.column == f.column }); f.pointer == "" &&
			f.lifted == "" && by != nil {
			f.lifted = by.pointer
		}
	}
	plain := keep(trials, func(t *trial) bool {
		return !t.resumed && t.offset == 0 && (t.limit < 0 || len(t.shown) < t.limit) &&
			!some(li.filters, func(f *filter) bool { return f.pointer != "" && t.call.args.At(f.pointer) != nil })
	})
	if wrong := count(plain, func(t *trial) bool { return missed[slices.Index(trials, t)] > 0 }); li.membership == nil &&
		(2*wrong > len(plain) || wrong > 0 && li.unrelated) {
		return plain
	}
	return nil
}

// filterArguments returns the free arguments, with an object of conditions taken whole where it can be read as one.
func (l *learner) filterArguments(li *list, trials []*trial) []string {
	free := li.free()
	var whole []string
	for _, pointer := range free {
		tokens := strings.Split(pointer, "/")
		for n := 3; n <= len(tokens); n++ {
			ancestor := strings.Join(tokens[:n], "/")
			if n == len(tokens) || slices.Contains(whole, ancestor) ||
				some(l.proposeLanguages(li, ancestor), func(f *filter) bool { return f.try(trials) }) &&
					every(pointersOf(li.endpoint.ok), func(other string) bool {
						return !within(other, ancestor) || slices.Contains(free, other)
					}) {
				whole = append(whole, ancestor)
				break
			}
		}
	}
	return unique(whole)
}

// proposeDefaults returns the conditions that hold for every shown row, or for all but those of calls with one argument.
func (l *learner) proposeDefaults(li *list, trials []*trial) []*filter {
	var all []*filter
	for _, r := range li.kind.restrictions() {
		if r.column.member == nil || totalWords.In(r.column.label()) ||
			r.column.is(jsontree.Number) && !statusWords.In(r.column.label()) && !hiddenWords.In(r.column.label()) &&
				len(r.column.options()) > 2 {
			continue
		}
		hinted := words.Affinity(r.name, li.endpoint.verb) > 0.3 || statusWords.In(r.column.label()) || hiddenWords.In(r.column.label()) ||
			l.changedByDelete(r.column)
		broken := keep(trials, func(t *trial) bool {
			return some(t.shown, func(row *interp.Row) bool { return !t.env.On(row, r.cond).IsTrue() })
		})
		lifters := []string{""}
		if len(broken) > 0 {
			lifters = keep(li.free(), func(pointer string) bool {
				return every(broken, func(t *trial) bool { return !interp.IsEmpty(t.call.args.At(pointer)) })
			})
		}
		for _, lifter := range lifters {
			f := &filter{lifted: lifter, cond: r.cond, column: r.column, cost: 0.7 + r.cost/2 + weight(!hinted, 1) -
				weight(lifter != "", 0.1*r.column.affinity(lastName(lifter)))}
			if f.try(trials) {
				all = append(all, f)
			}
		}
	}
	return all
}

// changedByDelete reports whether a column is how the application marks what was deleted.
func (l *learner) changedByDelete(col *column) bool {
	return some(l.writesBetween(0, len(l.writes)-1), func(c *call) bool {
		return c.endpoint.deletes() && slices.Contains(c.changed[c.found(c.endpoint.subject())], col)
	})
}

// borrowFilters gives a list the filters that other lists of its kind have, unless its own calls speak against them.
func (l *learner) borrowFilters(li *list) {
	if !li.endpoint.selects() {
		return
	}
	defer l.borrowConventions(li)
	own := pointersOf(li.endpoint.ok)
	trials := l.trials(li)
	for _, other := range l.lists() {
		if other.kind != li.kind || other == li || other.endpoint.write ||
			other.endpoint.tool.Method != li.endpoint.tool.Method && !li.endpoint.write {
			continue
		}
		for _, f := range other.filters {
			has := some(li.filters, func(g *filter) bool { return g.pointer == f.pointer && (f.pointer != "" || g.column == f.column) })
			mine := *f
			switch {
			case has || f.pointer != "" && inPath(f.pointer):
			case f.pointer != "" && !some(own, func(pointer string) bool { return within(pointer, f.pointer) }),
				f.pointer == "" && (f.lifted != "" || f.cost < 1.2) && li.endpoint.noun() == other.endpoint.noun() && mine.try(trials):
				li.filters = append(li.filters, &mine)
			}
		}
	}
}

// borrowConventions gives a list the filters of other kinds' lists whose meaning lies in their syntax or their name.
func (l *learner) borrowConventions(li *list) {
	taken := pointersOf(li.endpoint.ok)
	for _, other := range keep(l.lists(), func(other *list) bool {
		return other.kind != li.kind && other.endpoint.tool.Method == li.endpoint.tool.Method && li.endpoint.ok[0].request.Document == ""
	}) {
		for _, f := range other.filters {
			if f.pointer == "" || inPath(f.pointer) || some(taken, func(p string) bool { return within(p, f.pointer) }) ||
				some(li.filters, func(g *filter) bool { return g.pointer == f.pointer }) {
				continue
			}
			mine := *f
			field, operator, explicit := li.kind.fields.NamedFilter(interp.ArgumentName(f.pointer))
			if language, is := f.cond.(model.Matches); is && language.Field == nil && other.kind.affinity(lastName(f.pointer)) < 0.5 {
				mine.cond = model.Matches{Table: li.kind.table.Name, Arg: f.pointer, Dialects: language.Dialects}
			} else if explicit && f.says == asNamed {
				mine.cond, mine.column = operator.On(field, model.Arg(f.pointer)), li.kind.columnOf(field)
			} else {
				continue
			}
			li.filters = append(li.filters, &mine)
		}
	}
}

const asNamed = "filters as its name says"

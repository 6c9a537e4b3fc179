package lists

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// trial is one call of a list: the rows that were in its scope, and those that it showed.
type trial struct {
	call          *schema.Call
	env           *interp.Env
	scope, shown  []*interp.Row
	offset, limit int
	total         int  // negative if the response does not say
	resumed       bool // it has a cursor, so its offset is not known
}

// A list's trials are at most so many, and have about so many rows in all, so that a search does not grow with both.
const fewestTrials, mostTrials, mostRows = 16, 80, 8000

func (l *learner) trials(li *List) []*trial {
	most := min(max(mostRows/max(len(li.Table.Entities), 1), fewestTrials), mostTrials)
	return seq.Map(schema.Varied(li.Endpoint.OK, most), func(c *schema.Call) *trial {
		epoch, p := c.Epoch-seq.OneIf(len(c.Killed) > 0), &li.Query.Paging
		t := &trial{call: c, env: l.Env(c, epoch), shown: l.Rows(c.Listed[li.List], epoch), total: -1}
		t.scope, t.resumed = t.env.Rows(li.Scope), p.Cursor != "" && !data.Empty(c.Args.At(p.Cursor))
		if t.offset, t.limit = t.env.Window(p); li.Place == nil {
			t.limit = 0
		}
		if n, said := li.totalIn(c); said {
			t.total = n
		}
		return t
	})
}

// miss returns how many rows are unaccounted for if n of the scope's rows pass the filters.
func (t *trial) miss(n int) int {
	expected := max(n-t.offset, 0)
	if t.limit >= 0 {
		expected = min(expected, t.limit)
	}
	switch {
	case t.resumed:
		return 0
	case t.total >= 0:
		return max(n-t.total, t.total-n)
	}
	return max(expected-len(t.shown), len(t.shown)-expected)
}

func (t *trial) sends(pointer string) bool { return pointer != "" && t.call.Args.At(pointer) != nil }

// absentFrom returns those of some rows that a set lacks.
func absentFrom(set, rows []*interp.Row) []*interp.Row {
	in := make(map[*interp.Row]bool, len(set))
	for _, row := range set {
		in[row] = true
	}
	return seq.Drop(rows, func(row *interp.Row) bool { return in[row] })
}

// outcome is what a filter does in some trials: for each that it applies to, which rows of the scope pass.
type outcome [][]bool

// try runs a filter on each trial. It returns nil if that would hide a row that was shown, or cannot be told.
func (f *Filter) try(trials []*trial) outcome {
	cond, passes := f.applied(), make(outcome, len(trials))
	language, isLanguage := f.Cond.(model.Matches)
	applies := func(t *trial) bool {
		if isLanguage && t.sends(f.Pointer) {
			_, err := t.env.Schema.Condition(language, t.call.Args.At(f.Pointer))
			return err == nil // a call that it cannot read is declined
		}
		return f.Pointer == "" || t.sends(f.Pointer)
	}
	for _, t := range seq.Keep(trials, applies) {
		env := t.env.WithRow(nil)
		if seq.Some(t.shown, func(row *interp.Row) bool { return !env.On(row, cond).IsTrue() && f.knows(row) }) ||
			env.Unknown != nil {
			return nil
		}
	}
	for i, t := range trials {
		if applies(t) {
			env := t.env.WithRow(nil)
			passes[i] = seq.Map(t.scope, func(row *interp.Row) bool {
				return env.On(row, cond).IsTrue() || !f.knows(row) && slices.Contains(t.shown, row)
			})
			if env.Unknown != nil {
				return nil
			}
		}
	}
	return passes
}

// knows reports whether the recording shows what a filter tests in a row.
// A column that most rows lack is one that they do not have.
func (f *Filter) knows(row *interp.Row) bool {
	col := f.Column
	return col == nil || col.Table.Name != row.Table || 2*len(col.Series) < len(col.Table.Entities) ||
		len(col.Series[col.Table.Entities[row.N]]) > 0
}

func (o outcome) hides() bool {
	return seq.Some(o, func(passes []bool) bool { return slices.Contains(passes, false) })
}

// missIn returns how many rows some filters together leave unaccounted for in one trial.
func missIn(trials []*trial, i int, filters []outcome) int {
	active := seq.Keep(filters, func(o outcome) bool { return o != nil && o[i] != nil })
	kept := 0
	for j := range trials[i].scope {
		kept += seq.OneIf(seq.Every(active, func(o outcome) bool { return o[i][j] }))
	}
	return trials[i].miss(kept)
}

// misses adds missIn up over the trials.
func misses(trials []*trial, filters ...outcome) (rows int) {
	for i := range trials {
		rows += missIn(trials, i, filters)
	}
	return rows
}

// Matching returns how many rows the answer to a call shows its list to have on all pages, if it does show that.
func (li *List) Matching(c *schema.Call, env *interp.Env) (rows int, shown bool) {
	p := &li.Query.Paging
	offset, limit := env.Window(p)
	if total, said := li.totalIn(c); said {
		return total, true
	}
	switch n := li.shownIn(c); {
	case li.Place == nil || env.Unknown != nil:
		return 0, false
	case p.Cursor != "" && !data.Empty(c.Args.At(p.Cursor)):
		offset = env.Query(&li.Query).Offset
		fallthrough
	default:
		// A round number of rows may be a page of the application's own choosing.
		cut := n == limit || n >= smallestPage && n%5 == 0 && (limit < 0 || n >= 2*smallestPage) &&
			!seq.Some(li.Endpoint.OK, func(other *schema.Call) bool {
				return li.shownIn(other) > n && jsontree.Equal(other.Args, c.Args)
			})
		return offset + n, (n > 0 || offset == 0) && (!cut || li.saysItEnds(c))
	}
}

// saysItEnds reports whether a response has a member for what comes next, and that is empty.
func (li *List) saysItEnds(c *schema.Call) bool {
	return seq.Some(data.Leaves(c.Body), func(a data.Leaf) bool {
		return !data.Within(a.Pointer, li.Pointer()) && lexicon.More.In(data.LastName(a.Pointer)) &&
			(data.Blank(a.Value) || a.Value.Text() == "false")
	})
}

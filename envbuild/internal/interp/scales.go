package interp

import (
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// rival is one of a decision's rivals.
type rival struct {
	decision model.DecisionID
	option   int
}

// scales weigh the rules against their rivals during one run of a call. With no decisions, nothing is in doubt.
type scales struct {
	decisions []*model.Decision
	as        rival // if set, the run takes this rival to be true, and weighs nothing
	work      int64 // what the run may still spend
	code      coding

	wavered  []rival // those that differ from a rule which the run used
	wavers   int     // how often one did
	caveats  []*model.Caveat
	observed bool // a recorded answer stood in for the rules'
}

func (s *scales) option(r rival) model.Option { return s.decisions[r.decision-1].Rivals[r.option] }

// rivalsOf returns the rivals that a run has to weigh for a decision.
func (s *scales) rivalsOf(id model.DecisionID) []model.Option {
	if s == nil || s.decisions == nil || id == 0 || s.as.decision != 0 {
		return nil
	}
	return s.decisions[id-1].Rivals
}

// taken returns the rival that a run takes in place of a decision's choice, if it takes one.
func (s *scales) taken(id model.DecisionID) (model.Option, bool) {
	if s == nil || id == 0 || s.as.decision != id {
		return model.Option{}, false
	}
	return s.option(s.as), true
}

// weigh notes each of a decision's rivals that differs here from its choice.
func (s *scales) weigh(id model.DecisionID, differs func(model.Option) bool) {
	for i, option := range s.rivalsOf(id) {
		if r := (rival{id, i}); slices.Contains(s.wavered, r) {
			s.wavers++
		} else if differs(option) {
			s.wavered, s.wavers = append(s.wavered, r), s.wavers+1
		}
	}
}

func always(model.Option) bool { return true }

func (e *Env) evalDecided(x model.Decided) *jsontree.Value {
	if option, taken := e.scales.taken(x.Decision); taken && option.Rule != nil {
		return e.Eval(option.Rule)
	} else if taken {
		return another(e.Eval(x.Value))
	}
	world, draws := e.World, e.draws
	v := e.Eval(x.Value)
	e.scales.weigh(x.Decision, func(option model.Option) bool {
		if option.Rule == nil {
			return true
		}
		return aside(e, func() bool {
			e.World, e.draws = world, draws
			return !jsontree.Equal(v, e.Eval(option.Rule)) || e.Unknown != nil
		})
	})
	return v
}

// aside tries something, such as a rival's rule, and leaves the environment as it was.
func aside[T any](e *Env, try func() T) T {
	before := *e
	e.scales, e.memo, e.Unknown = nil, nil, nil
	result := try()
	before.parsed, before.spare = e.parsed, e.spare
	*e = before
	return result
}

// another returns a value of the same kind that is not the given one.
func another(v *jsontree.Value) *jsontree.Value {
	other := jsontree.NewString("?")
	if n, whole := Integer(v); whole {
		return jsontree.NewInt(n + 1)
	}
	switch v.Kind() {
	case jsontree.Bool:
		return jsontree.NewBool(!v.IsTrue())
	case jsontree.String:
		return jsontree.NewString("?" + v.Text())
	case jsontree.Array:
		return jsontree.NewArray(append(slices.Clip(v.Items()), other)...)
	}
	return other
}

// guessed returns what a row holds in a column that no response showed for it.
func (e *Env) guessed(row *Row, name string) *jsontree.Value {
	guess := e.Schema.Table(row.Table).Column(name).Guess
	if _, taken := e.scales.taken(guess); taken {
		return another(row.Stored(name))
	}
	e.scales.weigh(guess, always)
	return row.Stored(name)
}

// stillUnseen returns the columns of an updated row whose values are as unseen as before.
func stillUnseen(old, row *Row) map[string]bool {
	if old == nil || old.unseen == nil {
		return nil
	}
	written := func(name string, _ bool) bool { return old.Stored(name) != row.Stored(name) }
	for name := range old.unseen {
		if written(name, true) {
			unseen := maps.Clone(old.unseen)
			maps.DeleteFunc(unseen, written)
			return unseen
		}
	}
	return old.unseen
}

// ordered sorts a query's rows, in the order that the call asks for or else the usual one.
func (e *Env) ordered(q *model.Query, rows []*Row) []*Row {
	by := func(keys []model.SortKey) []*Row {
		if q.Sorting != nil {
			keys = e.SortKeys(q.Sorting, q.Table, keys)
		}
		return e.sort(rows, keys)
	}
	under := func(option model.Option) []*Row {
		if option.Order == nil {
			return by(turned(append(slices.Clip(q.Order), model.SortKey{})))
		}
		return by(option.Order)
	}
	if option, taken := e.scales.taken(q.Ordering); taken {
		return under(option)
	}
	sorted := by(q.Order)
	e.scales.weigh(q.Ordering, func(option model.Option) bool {
		return aside(e, func() bool { return !slices.Equal(sorted, under(option)) })
	})
	return sorted
}

// onDelete returns what becomes of a row that refers to a deleted one.
func (e *Env) onDelete(ref *model.Ref) model.OnDelete {
	if option, taken := e.scales.taken(ref.Decision); taken {
		return option.OnDelete
	}
	e.scales.weigh(ref.Decision, always)
	return ref.OnDelete
}

// heed notes the caveats of a response that apply.
func (e *Env) heed(caveats []*model.Caveat) {
	for _, c := range caveats {
		if e.heeds(c) {
			e.scales.caveats = append(e.scales.caveats, c)
		}
	}
}

// heeds reports whether a caveat applies and has no rival to run. If it has one, that is weighed.
func (e *Env) heeds(c *model.Caveat) bool {
	switch rivals := e.scales.rivalsOf(c.Decision); {
	case rivals == nil || c.Absence && e.World.loaded:
	case c.When != nil && !aside(e, func() bool { return e.Eval(c.When).IsTrue() }):
	case rivals[0].Runs():
		e.scales.weigh(c.Decision, always)
	default:
		return true
	}
	return false
}

func (e *Env) evalAmong(x model.Among) *jsontree.Value {
	rows := e.Rows(x.Of)
	return jsontree.NewBool(len(rows) > 0 && seq.Every(rows, func(row *Row) bool {
		return slices.Contains(x.Numbers, row.N) || x.New && row.N >= len(e.Schema.Table(row.Table).Rows)
	}))
}

func (e *Env) evalRemoved(x model.Removed) *jsontree.Value {
	text := e.Eval(x.Value).Text()
	for gone := e.World.gone; gone != nil && e.spend(stepCost); gone = gone.earlier {
		if gone.row.Table == x.Table && e.Value(gone.row, x.Column).Text() == text {
			return jsontree.NewBool(true)
		}
	}
	return jsontree.NewBool(false)
}

func (e *Env) evalInitially(x model.Initially) *jsontree.Value {
	e.trace.lose()
	return aside(e, func() *jsontree.Value {
		if e.start != nil && e.Row != nil && !e.World.loaded && e.start.Row(e.Row.Table, e.Row.N) != nil {
			e.World, e.Row = e.start, e.start.Row(e.Row.Table, e.Row.N)
		}
		return e.Value(e.Row, string(x))
	})
}

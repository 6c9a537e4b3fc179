package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/assembly"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var keepEffects = search.NewAbility("observed/effect",
	"what one recorded write did, and no rule explains, is done for the same write again")

// mostObserved is how many effects one operation keeps as observed.
const mostObserved = 200

// KeepEffects returns the draft with what each recorded write did beyond its rules. A write that has no rule, and
// changed something all the same, is then served for just the recorded calls.
func KeepEffects(run *search.Run, draft *assembly.Draft) *assembly.Draft {
	d, ruleless := draft.Clone(), map[*schema.Endpoint]bool{}
	for ep, why := range draft.Withheld {
		if ruleless[ep] = why.Reason == "no-state-target" || why.Reason == "unexplained-change"; ruleless[ep] {
			delete(d.Withheld, ep)
		}
	}
	program := withoutDoubt(d.Clone().Model(run))
	for _, op := range seq.Keep(d.Operations, func(op *answers.Operation) bool { return op.Writes && d.Serves(op) }) {
		var calls model.Or
		if op.Main != nil || op.View != "create" {
			run.Attempt(op.Endpoint.Tool.Name, func() { calls = keepFor(run, d, op, program) })
		}
		if ep := op.Endpoint; ruleless[ep] && calls == nil {
			d.Withheld[ep] = draft.Withheld[ep]
		} else if ruleless[ep] {
			op.Checks = append(op.Checks, &model.Check{
				Fails: model.Not{Cond: calls}, Reason: "unrecorded-request",
				Message: "no rule explains what this write does, " +
					"so it is served only with the arguments that were recorded",
			})
		}
	}
	return d
}

// keepFor adds an operation's observed effects, and returns the conditions for the calls that have any.
func keepFor(run *search.Run, d *assembly.Draft, op *answers.Operation, program *interp.Program) (calls model.Or) {
	var observed []*model.Effect
	for _, same := range seq.GroupBy(op.Calls, func(c *schema.Call) string { return c.Args.String() }) {
		if len(observed) >= mostObserved || !keepEffects.On() {
			break
		}
		c := same[0]
		if answer, after := program.Run(d.World(c.Before()), c.Request); answer.View == op.View &&
			!run.Told.Departs[c.Ordinal()] {
			if effects := (&residue{Draft: d, op: op, call: c, after: after}).effects(); effects != nil {
				observed, op.AsObserved, calls = append(observed, effects...), append(op.AsObserved, c),
					append(calls, effects[0].When)
			}
		}
	}
	op.Effects = append(op.Effects, observed...)
	return calls
}

// residue is what is left of one write once the rules have run.
type residue struct {
	*assembly.Draft
	op    *answers.Operation
	call  *schema.Call
	after *interp.World // as the rules leave it

	rows map[*schema.Entity]model.Bound // those that the operation has a name for
}

func (r *residue) effects() (all []*model.Effect) {
	c := r.call
	r.nameRows()
	missing := seq.Keep(c.Born, func(e *schema.Entity) bool { return r.ruled(e) == nil && e.AliveIn(c.Epoch) })
	for _, e := range seq.Head(seq.SortedBy(missing, func(e *schema.Entity) int { return len(e.Table.References()) }),
		mostObserved) {
		if insert := r.insert(e); insert != nil {
			all, r.rows[e] = append(all, insert), model.Bound(insert.As)
		}
	}
	changed := seq.Map(r.Changes(c), func(ch history.Change) *schema.Entity { return ch.Entity })
	for _, e := range seq.Unique(slices.Concat(c.Touches(), changed)) {
		if update := r.update(e); update != nil {
			all = append(all, update)
		}
	}
	for _, effect := range all {
		effect.When, effect.Observed = r.sameCall(), true
	}
	return all
}

// ruled returns an entity as the rules leave it, or nil. New rows are numbered in the order that they are made.
func (r *residue) ruled(e *schema.Entity) *interp.Row { return r.after.Row(e.Table.Name, e.N) }

func (r *residue) nameRows() {
	c := r.call
	r.rows = map[*schema.Entity]model.Bound{}
	for _, b := range seq.Drop(r.op.Bound(), func(b *schema.Binding) bool { return b.Many }) {
		r.rows[c.Found(b)] = model.Bound(b.Name)
	}
	for _, effect := range seq.Keep(r.op.Effects, func(f *model.Effect) bool {
		return f.Action == model.Insert && f.As != ""
	}) {
		if made := seq.Keep(c.Born, func(e *schema.Entity) bool {
			return e.Table.Name == effect.Table && r.ruled(e) != nil
		}); len(made) == 1 {
			r.rows[made[0]] = model.Bound(effect.As)
		}
	}
}

// drawn reports whether an entity's key was drawn at random during the recording, and so is another in any other run.
func drawn(e *schema.Entity) bool {
	key := e.Table.Key.At(e, 0)
	return e.Born != nil && !data.IsInteger(key) && !e.Born.Texts[key.Text()] && lexicon.IDLike(e.Table.Key.Name)
}

// sameCall holds for a call with the recorded arguments, apart from those that name a row by a drawn key.
func (r *residue) sameCall() model.Expr {
	c := r.call
	stable := seq.Drop(c.Leaves, func(a data.Leaf) bool {
		return seq.Some(r.Tables, func(t *schema.Table) bool {
			return seq.Some(interp.Items(a.Value), func(v *data.Value) bool {
				return seq.Some(t.Key.Holding(v.Text()), drawn)
			})
		})
	})
	if len(stable) == len(c.Leaves) {
		return model.Same{Left: model.Arg(""), Right: model.Const{Value: c.Args}}
	}
	return model.And(seq.Map(stable, func(a data.Leaf) model.Expr {
		return model.Same{Left: model.Arg(a.Pointer), Right: model.Const{Value: a.Value}}
	}))
}

// spell returns an expression for what the call left in a column,
// or nil if that depends on a drawn key that it cannot name.
func (r *residue) spell(col *schema.Column, e *schema.Entity) model.Expr {
	v, _ := r.ValueIn(col, e, r.call.Epoch)
	if _, format, _ := interp.ReadTime(v); r.call.During(v) && !r.call.Texts[v.Text()] {
		return model.Now{Format: format}
	}
	if col.Target == nil || data.Blank(v) {
		return model.Const{Value: v}
	}
	var keys model.Array
	for _, item := range interp.Items(v) {
		switch to := seq.Last(col.Target.Holding(item.Text())); {
		case to != nil && to.Born != nil && r.rows[to] != "":
			keys = append(keys, model.One{Of: r.rows[to], Value: col.Target.Expr()})
		case to != nil && drawn(to) && col.Target == to.Table.Key:
			return nil
		default:
			keys = append(keys, model.Const{Value: item})
		}
	}
	if v.Kind() == jsontree.Array {
		return keys
	}
	return keys[0]
}

func (r *residue) insert(e *schema.Entity) *model.Effect {
	t := e.Table
	effect := &model.Effect{Action: model.Insert, Table: t.Name, As: fmt.Sprintf("%s %d", t.Name, e.N+1)}
	for _, col := range seq.Keep(r.Columns(t),
		func(col *schema.Column) bool { return r.Row(e, r.call.Epoch).Stored(col.Name) != nil }) {
		x := r.spell(col, e)
		if x == nil {
			return nil
		}
		if key := col.At(e, 0); col == t.Key && key.Kind() == jsontree.Number {
			n, _ := key.Int()
			x = model.Next{Table: t.Name, Column: col.Name, Floors: map[string]int64{"": n - 1}}
		}
		effect.Set = append(effect.Set, model.Field{Name: col.Name, Value: x})
	}
	return effect
}

// update sets the values of one entity that a response confirms and the rules get wrong. Each is set only where the
// rules leave what they left then.
func (r *residue) update(e *schema.Entity) *model.Effect {
	t, got, want := e.Table, r.ruled(e), r.Row(e, r.call.Epoch)
	if got == nil || want == nil || r.rows[e] == "" && drawn(e) {
		return nil
	}
	effect := &model.Effect{Action: model.Update, Table: t.Name, Rows: r.rows[e]}
	if r.rows[e] == "" {
		effect.Rows = t.Key.Find(model.Const{Value: got.Stored(t.Key.Name)})
	}
	for _, col := range r.Columns(t) {
		was, is := got.Stored(col.Name), r.confirmed(col, e)
		if is == nil || col == t.Key || col.Noisy || r.generated(col, e, is.Value) {
			continue
		}
		env := &interp.Env{Schema: r.Catalog, World: r.after}
		shown, x := env.Value(got, col.Name), r.spell(col, e)
		same := jsontree.Equal(shown, is.Value) || r.Answers.Sorts(col) && data.SameItems(shown, is.Value)
		if f := r.Answers.Of(col); x == nil || same || col.Derived != nil || f != nil && (f.Exact || is.Value == nil) {
			continue
		}
		unchanged := model.Same{Left: model.Old(col.Name), Right: model.Const{Value: was}}
		effect.Set = append(effect.Set,
			model.Field{Name: col.Name, Value: model.If{Cond: unchanged, Then: x, Else: model.Old(col.Name)}})
	}
	if len(effect.Set) == 0 {
		return nil
	}
	return effect
}

// confirmed returns what the call left in a column, if a response shows it.
func (r *residue) confirmed(col *schema.Column, e *schema.Entity) *schema.Observation {
	if !r.Confirmed(col, e, r.call) {
		return nil
	}
	v, _ := r.ValueIn(col, e, r.call.Epoch)
	return &schema.Observation{Value: v}
}

// generated reports whether a value differs from the rules' only as any two runs differ: by the clock, by a draw, or by
// holding a new row's key.
func (r *residue) generated(col *schema.Column, e *schema.Entity, want *data.Value) (varies bool) {
	for _, effect := range seq.Keep(r.op.Effects, func(f *model.Effect) bool { return f.Table == col.Table.Name }) {
		model.Walk(seq.Keep(effect.Set, func(f model.Field) bool { return f.Name == col.Name }), func(part any) bool {
			switch part.(type) {
			case model.Random:
				varies = true
			case model.Next:
				varies = varies || lexicon.IDs.Has(col.Label()) || !want.IsScalar()
			}
			return !varies
		})
	}
	now := r.ruled(e).Stored(col.Name)
	stamped := slices.ContainsFunc(slices.Collect(maps.Keys(data.Texts(now))), r.fromClock)
	return varies ||
		stamped && (r.Recording.Recent(want) || !want.IsScalar() || data.IsTime(want) && !r.Recording.Timed()) ||
		seq.Some(r.call.Born, func(born *schema.Entity) bool {
			key, row := born.Table.Key.At(born, 0).Text(), r.ruled(born)
			return row != nil && row.Stored(born.Table.Key.Name).Text() != key && strings.Contains(want.String(), key)
		})
}

// fromClock reports whether a text is a time that the model's clock gave.
func (r *residue) fromClock(text string) bool {
	t, _, isTime := interp.ReadTime(jsontree.NewString(text))
	return isTime && !t.Before(r.Recording.End()) && !r.call.Texts[text]
}

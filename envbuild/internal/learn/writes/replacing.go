package writes

import (
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var replaceAll = search.NewAbility("write/replaces", "if one member that an update leaves out gets reset, they all do")

// omission is what a response showed in a column after a call that left out its argument.
type omission struct {
	setter  *rules.Setter
	left    *data.Value
	changed bool
}

func (l *learner) omissions(b *branch) (all []omission) {
	subject := b.Endpoint.Subject()
	for _, s := range b.Setters {
		for _, c := range seq.Keep(b.Calls, func(c *schema.Call) bool { return c.Args.At(s.Pointer) == nil }) {
			for _, e := range seq.Keep(c.Bound[subject], func(e *schema.Entity) bool {
				return l.Confirmed(s.Column, e, c)
			}) {
				left, _ := l.ValueIn(s.Column, e, c.Epoch)
				all = append(all, omission{s, left, l.Changed(c, e, s.Column)})
			}
		}
	}
	return all
}

// replaceOrMerge decides what becomes of the members that a call leaves out, where the recording does not show that.
// It runs once the branch has all its setters.
func (l *learner) replaceOrMerge(b *branch) {
	if b.Main == nil || b.Main.Action != model.Update || !b.general() {
		return
	}
	seen := l.omissions(b)
	kept := func(o omission) bool { return !o.changed && !data.Blank(o.left) && o.left.Text() != "false" }
	emptied := seq.First(seen, func(o omission) bool {
		fresh := l.whenUnsent(o.setter.Column)
		return o.changed && (data.Blank(o.left) && o.setter.Column.Options() == nil ||
			b.Endpoint.Tool.Method == http.MethodPut && fresh != nil && jsontree.Equal(o.left, fresh))
	})
	replaces := emptied.changed && replaceAll.On() && seq.Count(seen, kept) <= len(seen)/4
	if !replaces && (b.Endpoint.Tool.Method != http.MethodPut || seq.Some(seen, kept)) {
		return
	}
	for _, s := range seq.Drop(b.Setters, func(s *rules.Setter) bool {
		return s.Edits || data.InPath(s.Pointer) || s.Column == b.Subject.Key ||
			seq.Some(seen, func(o omission) bool { return o.setter == s && (o.changed || kept(o)) })
	}) {
		empty, old := reset(s.Column), model.Old(s.Column.Name)
		if fresh := l.whenUnsent(s.Column); fresh != nil {
			empty = model.Const{Value: fresh}
		} else if replaces && emptied.left == nil {
			empty = model.Absent
		}
		chosen, rival := model.Option{Rule: old}, model.Option{Proposer: string(replaceAll), Rule: empty,
			Says: "reset when left out"}
		if replaces && empty != nil {
			chosen, rival = model.Option{Rule: empty}, model.Option{Proposer: "kept", Rule: old}
		}
		set := &b.Main.Set[slices.IndexFunc(b.Main.Set, func(f model.Field) bool { return f.Name == s.Column.Name })]
		otherwise := chosen.Rule
		if !replaces || empty == nil ||
			!seq.Some(seen, func(o omission) bool { return o.changed && o.setter != emptied.setter }) {
			otherwise = search.Resting(search.Assume(l.run, b.decision(s.Column), replaceAll, chosen, rival), otherwise)
		}
		set.Value = model.If{Cond: model.Present{Of: model.Arg(s.Pointer)}, Then: set.Value, Else: otherwise}
	}
}

// whenUnsent returns the fixed value that a create gives a column if it is sent none, or nil.
func (l *learner) whenUnsent(col *schema.Column) *data.Value {
	for _, b := range seq.Keep(l.branches, func(b *branch) bool {
		return b.View == "create" && b.Main != nil && b.Subject == col.Table
	}) {
		rule, _ := model.Undecided(seq.First(b.Main.Set, func(f model.Field) bool { return f.Name == col.Name }).
			Value).(model.If)
		if fixed, is := model.Undecided(rule.Else).(model.Const); is {
			return fixed.Value
		}
	}
	return nil
}

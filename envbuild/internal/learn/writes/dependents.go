package writes

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// doubtDependents makes a stored text doubtful once a write changes another column that it has always contained.
// No formula gives it, and no recorded write shows whether it follows.
func (l *learner) doubtDependents(b *branch) {
	if b.Main == nil || b.Main.Action != model.Update {
		return
	}
	for _, col := range seq.Keep(l.Stored(b.Subject), func(col *schema.Column) bool {
		return col.Is(jsontree.String) && col != b.Subject.Key && !l.Sent(col) && !b.Assigns(col)
	}) {
		inputs := seq.Keep(b.Setters, func(s *rules.Setter) bool {
			return contains(col, s.Column) && !l.seenApart(b, col, s.Column)
		})
		if inputs == nil {
			continue
		}
		same := model.And(seq.Map(inputs, func(s *rules.Setter) model.Expr {
			return model.Same{Left: model.One{Of: model.Bound(b.Endpoint.Subject().Name), Value: s.Column.Expr()},
				Right: s.Column.Expr()}
		}))
		kept := model.Old(col.Name)
		id := search.Assume(l.run, b.decision(col), "kept", model.Option{Rule: kept},
			model.Option{Proposer: "unknown", Says: "made anew from " + inputs[0].Column.Name})
		b.MayChange(answers.Own, nil, col, model.If{Cond: same, Then: kept, Else: search.Resting(id, kept)})
	}
}

// doubtFollowers doubts a slug or a hash once a write changes what it is made from, unless a response shows it to
// follow. Applications often make those once, to keep addresses and identities as they are.
func (l *learner) doubtFollowers(b *branch) {
	subject := b.Endpoint.Subject()
	if b.Main == nil || b.Main.Action != model.Update || subject.Many {
		return
	}
	for _, col := range seq.Keep(b.Subject.Data(), func(col *schema.Column) bool {
		return l.Of(col) != nil && digests(l.Of(col).Expr)
	}) {
		if inputs := seq.Keep(l.Of(col).Reads, b.Assigns); inputs != nil &&
			!seq.Some(b.Subject.Entities, func(e *schema.Entity) bool { return len(l.Timeline(col, e)) > 1 }) {
			was := model.One{Of: model.Bound(subject.Name), Value: col.Expr()}
			rule := model.If{Cond: model.Same{Left: was, Right: col.Expr()}, Then: model.Old(col.Name), Else: was}
			id := search.Assume(l.run, b.decision(col), "formula",
				model.Option{Says: "made anew from " + inputs[0].Name},
				model.Option{Proposer: "kept", Rule: rule, Says: "kept as it was"})
			b.MayChange(answers.Own, nil, col, search.Resting(id, model.Old(col.Name)))
		}
	}
}

func digests(formula model.Expr) (found bool) {
	model.Walk(formula, func(part any) bool {
		apply, _ := part.(model.Apply)
		found = found || apply.Func == "md5" || strings.HasPrefix(apply.Func, "sha") ||
			strings.HasPrefix(apply.Func, "slug")
		return !found
	})
	return found
}

// contains reports whether one text column holds another's value in all of the several rows that show both.
func contains(whole, part *schema.Column) bool {
	const convincing = 3
	both := seq.Keep(seq.Thin(whole.Table.Entities, mostExamples), func(e *schema.Entity) bool {
		return data.Distinctive(part.At(e, 0)) && !data.Empty(whole.At(e, 0))
	})
	return part.Is(jsontree.String) && part.Options() == nil && len(both) >= convincing &&
		seq.Every(both, func(e *schema.Entity) bool {
			return interp.Holds(model.HasParts, whole.At(e, 0), part.At(e, 0))
		})
}

// seenApart reports whether a response shows a column as it was after one of the branch's calls changed another.
func (l *learner) seenApart(b *branch, col, other *schema.Column) bool {
	return seq.Some(b.Calls, func(c *schema.Call) bool {
		e := c.Found(b.Endpoint.Subject())
		return e != nil && l.Changed(c, e, other) && l.Confirmed(col, e, c) && col.Series[e][0].Epoch < c.Epoch
	})
}

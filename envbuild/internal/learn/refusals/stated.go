package refusals

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// withStated returns an operation's guards with those that facts state, in place of the ones that guess at the same.
func (q question) withStated(guards []*guard) []*guard {
	for _, f := range q.run.Told.Of(facts.Enum, facts.Required, facts.Unique, facts.Bounds, facts.OnDelete) {
		columns := q.ColumnsOf(f)
		if columns == nil || !q.op.Writes {
			continue
		}
		for _, g := range q.stating(f, columns) {
			g.op, g.table, g.fact, g.proposer, g.cost = q.op, cmp.Or(g.table,
				q.op.Subject), &f, string(f.Kind), weight.MissingOthers
			guards = append(seq.Drop(guards, func(other *guard) bool {
				return other.fact == nil && slices.Contains(columns, other.column) && other.cause == g.cause &&
					other.rule != wrongForm
			}), &g)
			if f.Kind != facts.OnDelete {
				search.State(q.run, g.decision(), f, g.assumed)
			}
		}
	}
	return guards
}

func (q question) stating(f facts.Fact, columns []*schema.Column) []guard {
	col := columns[0]
	setters := seq.Keep(q.setters(), func(s *rules.Setter) bool { return slices.Contains(columns, s.Column) })
	switch {
	case f.Kind == facts.OnDelete && f.Rule == model.Refuse && q.op.View == "delete" && col.Target != nil &&
		col.Target.Table == q.op.Subject:
		return []guard{{
			cause: wrongState, column: col, unlent: true, assumed: "a " + col.Table.Name + " still refers to it",
			fails: model.Exists(model.Chain{First: q.op.Main.Rows,
				Then: schema.Route{{Column: col, Back: true}}.Rows()}),
		}}
	case f.Kind == facts.OnDelete || setters == nil:
		return nil
	case f.Kind == facts.Unique:
		return q.statedUnique(columns, setters)
	}
	pointer := setters[0].Pointer
	v := vetting{question: q, guard: guard{pointer: pointer, column: col}, arg: model.Arg(pointer)}
	switch f.Kind {
	case facts.Required:
		v.assumed = quoted(pointer) + " is missing or empty"
		return v.absence()[seq.OneIf(q.op.View != "create"):]
	case facts.Enum:
		allowed := jsontree.NewArray(f.Values...)
		v.assumed = quoted(pointer) + " is none of " + allowed.String()
		return []guard{v.breaks(notListed, 0,
			model.Not{Cond: model.Compare{Op: model.HasAll, Left: model.Const{Value: allowed}, Right: v.arg}})}
	}
	measured, outside := v.arg, model.Or{}
	if col.Is(jsontree.String) && !col.IsInteger() {
		measured = model.Apply{Func: "characters", Of: v.arg}
	}
	if f.Min != nil {
		outside = append(outside, beyond(measured, model.Less, f.Min))
	}
	if f.Max != nil {
		outside = append(outside, beyond(measured, model.Greater, f.Max))
	}
	v.assumed = quoted(pointer) + " is out of bounds"
	return []guard{v.breaks("range", 0, outside)}
}

func (q question) statedUnique(columns []*schema.Column, setters []*rules.Setter) []guard {
	t, same := q.op.Subject, model.And{}
	for _, col := range columns {
		value := q.ownValue(col)
		if s := seq.First(setters, func(s *rules.Setter) bool { return s.Column == col }); s != nil &&
			q.op.View != "create" {
			value = model.If{Cond: model.Present{Of: model.Arg(s.Pointer)}, Then: s.Convert(model.Arg(s.Pointer)),
				Else: value}
		}
		if value == nil {
			return nil
		}
		same = append(same, model.Not{Cond: model.Empty{Of: value}},
			model.Compare{Op: model.Equal, Left: col.Expr(), Right: value})
	}
	if q.op.View != "create" {
		same = append(same, model.Not{Cond: model.Same{Left: t.Key.Expr(), Right: q.ownValue(t.Key)}})
	}
	clash, s := model.Where{Of: model.All{Table: t.Name}, Cond: same}, seq.Last(setters)
	return []guard{{cause: duplicate, column: s.Column, pointer: s.Pointer, fails: model.Exists(clash),
		held:    model.One{Of: clash, Value: t.Key.Expr()},
		assumed: "another " + t.Name + " has that " + quoted(s.Pointer)}}
}

// statedRefusal returns the answer that a guard's fact gives, with the offending value in its place.
func (g *guard) statedRefusal() *model.Response {
	response := *g.fact.Refusal
	if response.Body != nil && g.pointer != "" {
		offender := model.Array{model.Coalesce{model.Arg(g.pointer), model.Text("")}}
		response.Body = model.At{Of: model.Map{Of: offender, Value: response.Body}, Pointer: "/0"}
	}
	return &response
}

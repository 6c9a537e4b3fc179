package refusals

import (
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	// One proposer, since an application vets one argument in all these ways before the next.
	propose("argument", "an argument is missing, empty, of another form, out of range or none of the options",
		onReading,
		question.arguments)
}

// The rules that a value can break. A refusal is lent only for the same one.
const (
	pastLastPage = "last page"
	unknownField = "field"
	wrongForm    = "form"
	notListed    = "options"
)

// vetting is one argument, with what is known of its values.
type vetting struct {
	question
	guard
	arg    model.Expr
	good   []*data.Value  // values known to pass
	naming []*schema.Call // the failed calls whose refusal names the argument
}

func (q question) arguments() []guard {
	op, ep := q.op, q.op.Endpoint
	pointers := slices.Concat(schema.Pointers(op.Calls),
		seq.Map(op.Setters, func(s *rules.Setter) string { return s.Pointer }),
		slices.Sorted(maps.Keys(op.Accepts)))
	return seq.FlatMap(seq.Unique(pointers), func(pointer string) []guard {
		if data.InPath(pointer) || data.Within(pointer, data.Item) {
			return nil
		}
		early := !ep.Write || op.View == "create" && !seq.Some(ep.Bindings, (*schema.Binding).InPath) ||
			ep.Binds(pointer)
		v := vetting{question: q, guard: guard{pointer: pointer, early: early, column: q.columnFor(pointer)},
			arg: model.Arg(pointer)}
		v.naming = seq.Keep(q.failed, func(c *schema.Call) bool { return mentions(c.Body, pointer) })
		return append(v.absence(), v.invalid()...)
	})
}

// columnFor returns the column that an argument sets or filters by, or nil.
func (q question) columnFor(pointer string) *schema.Column {
	if f := seq.First(q.filters(), func(f *lists.Filter) bool { return f.Pointer == pointer }); f != nil {
		return f.Column
	}
	if s := seq.First(q.op.Setters, func(s *rules.Setter) bool { return s.Pointer == pointer }); s != nil {
		return s.Column
	}
	return nil
}

func (v vetting) absence() []guard {
	op, required := v.question.op, v.guard
	if slices.Contains(op.Needs, v.pointer) || op.Endpoint.Binds(v.pointer) {
		required.assumed = quoted(v.pointer) + " is missing or empty"
	}
	required.likely = op.Writes && v.column != nil && len(schema.Sent(op.Calls, v.pointer)) == len(op.Calls) &&
		op.View == "create"
	required.unlent = slices.Contains(op.Optional, v.pointer)
	empty := required
	required.cause, required.cost, required.fails = requiredMember,
		weight.Required-weight.Hint.If(required.assumed != ""), model.Not{
			Cond: model.Present{Of: v.arg},
		}
	empty.cause, empty.cost, empty.fails = emptyMember, weight.EmptyMember,
		model.And{model.Present{Of: v.arg}, model.Empty{Of: v.arg}}
	return []guard{required, empty}
}

// breaks returns a guard that holds when the argument is given and breaks a rule.
func (v vetting) breaks(rule string, cost weight.Bits, broken model.Expr) guard {
	g := v.guard
	g.cause, g.rule, g.cost, g.fails = invalidValue, rule, cost, model.And{model.Not{Cond: model.Empty{Of: v.arg}},
		broken}
	g.likely = v.question.op.Writes &&
		(rule == wrongForm && g.column != nil || rule == notListed && lexicon.Status.In(v.pointer))
	return g
}

func (v vetting) invalid() (all []guard) {
	op, col := v.question.op, v.column
	v.unlent = col == nil && op.Writes || col != nil && col == col.Table.Key
	for _, li := range v.Queries.Of(op.Endpoint) {
		if li.Query.Paging.Page == v.pointer {
			all = append(all, v.breaks(pastLastPage, weight.WrongLength, model.PastLastPage{Query: &li.Query}))
		}
		if v.held = unknownFieldIn(li, v.pointer); v.held != nil {
			return append(all, v.breaks(unknownField, weight.Required, model.Present{Of: v.held}))
		}
	}
	v.good = data.Distinct(seq.Drop(schema.Sent(op.Calls, v.pointer), data.Empty))
	if name := data.LastName(v.pointer); v.good == nil &&
		(lexicon.LimitNames.Has(name) || lexicon.PageNames.Has(name)) {
		v.good = []*data.Value{jsontree.NewInt(1)}
	}
	if col != nil && (col.Target == nil || !op.Writes) {
		v.good = data.Distinct(append(v.good,
			seq.Keep(col.Distinct(), func(v *data.Value) bool { return v.IsScalar() && v.Text() != "" })...))
	}
	return append(all, v.byValues()...)
}

// unknownFieldIn returns the first name that no field has in an argument which names fields,
// or nil for any other argument.
func unknownFieldIn(li *lists.List, pointer string) model.Expr {
	if s := li.Query.Sorting; s != nil && s.Arg == pointer {
		return model.UnknownSortField{Table: li.Table.Name, Sorting: s}
	}
	for _, f := range li.Filters {
		if language, is := f.Language(); is && f.Pointer == pointer {
			return model.UnknownFilterField{Filter: language}
		}
	}
	return nil
}

func (v vetting) byValues() (all []guard) {
	forms := data.Distinct(seq.Map(v.good, func(good *data.Value) *data.Value { return interp.Call("form", good) }))
	mistyped := !seq.Every(schema.Sent(v.failed, v.pointer), data.Is(jsontree.String))
	if len(forms) == 1 && (forms[0].Text() != "string" || mistyped) {
		isForm := model.Same{Left: model.Apply{Func: "form", Of: v.arg}, Right: model.Const{Value: forms[0]}}
		all = append(all, v.breaks(wrongForm, weight.WrongForm, model.Not{Cond: isForm}))
	}
	col := v.column
	listsOptions := seq.Some(v.naming, func(c *schema.Call) bool {
		return seq.Count(v.good, func(good *data.Value) bool { return hasWords(c.Body, good) }) > 1
	})
	speaksOfLength := seq.Some(v.naming, func(c *schema.Call) bool { return lexicon.Length.In(c.Body.String()) })
	switch {
	case len(v.good) == 0 || !seq.Every(v.good, (*data.Value).IsScalar) || col != nil && col.Target != nil:
	case len(forms) == 1 && forms[0].Text() == "number":
		return append(all, v.ranges()...)
	case v.question.op.Endpoint.Binds(v.pointer) ||
		seq.Some(v.good, func(good *data.Value) bool { return strings.ContainsAny(good.Text(), "=<>~") }):
	case col != nil && col.Is(jsontree.String) && (col.Options() == nil || speaksOfLength) && !listsOptions:
		return append(all, v.lengths()...)
	case len(v.naming) > 0 || lexicon.Status.In(v.pointer) ||
		col != nil && col.Options() != nil && len(col.Values()) >= 2*len(col.Options()):
		return append(all, v.options())
	}
	return all
}

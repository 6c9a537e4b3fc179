package refusals

import (
	"net/http"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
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
	propose("missing", "an argument names no row", onNaming, question.missingRows)
	propose("reference", "a value that is stored, or filtered by, refers to no row", onStoring-weight.Faint,
		question.danglingReferences)
	propose("duplicate", "another row has the value, anywhere or under the same parent", onStoring, question.duplicates)
	propose("late-reference", "a create's parent is vetted along with its other members", onReferring,
		question.lateReferences)
}

// vettedLate reports whether a reference in a create's body is validated along with the other members.
func (q question) vettedLate(b *schema.Binding) bool {
	return q.op.View == "create" && !b.InPath() && !b.Many &&
		seq.Some(q.failed, func(c *schema.Call) bool {
			return mentions(c.Body, b.Pointer) && c.Record.Status != http.StatusNotFound
		})
}

func (q question) bindingOf(b *schema.Binding) *model.Binding {
	return seq.First(q.op.Bindings, func(own *model.Binding) bool { return own.Name == b.Name })
}

func (q question) lateReferences() []guard {
	return seq.Map(seq.Keep(q.op.Bound(), q.vettedLate), func(b *schema.Binding) guard {
		q.bindingOf(b).Optional = true
		return guard{
			cause:   danglingReference,
			sought:  b.Column,
			table:   b.Table,
			pointer: b.Pointer,
			cost:    weight.MissingOthers,
			assumed: "the state holds no such " + b.Name,
			fails: model.And{model.Not{Cond: model.Empty{Of: model.Arg(b.Pointer)}},
				model.Not{Cond: model.Exists(model.Bound(b.Name))}},
		}
	})
}

func (q question) missingRows() (all []guard) {
	ep := q.op.Endpoint
	for _, b := range seq.Drop(q.op.Bound(), q.vettedLate) {
		// Where one PUT makes what is missing, another may well do so too, and a borrowed not-found would be a guess.
		mayCreate := ep.Tool.Method == http.MethodPut && ep.EndsWith(b.Pointer) &&
			seq.Some(q.operations, func(other *answers.Operation) bool {
				return other.Endpoint.Tool.Method == http.MethodPut && other.View == "create"
			})
		all = append(
			all,
			guard{
				cause:   missingTarget,
				binding: q.bindingOf(b),
				sought:  b.Column,
				table:   b.Table,
				pointer: b.Pointer,
				cost:    weight.MissingRow,
				unlent:  mayCreate,
			},
		)
		if b.Many {
			fails := someMissing(b.Column, model.Apply{Func: "list", Of: model.Arg(b.Pointer)})
			g := guard{cause: missingTarget, fails: fails, sought: b.Column, table: b.Table, pointer: b.Pointer,
				cost: weight.MissingOthers, unlent: true}
			if seq.Some(q.op.Setters, func(s *rules.Setter) bool {
				return s.Pointer == b.Pointer && s.Column.Target != nil
			}) {
				g.assumed = quoted(b.Pointer) + " names no " + b.Table.Name + " that the state holds"
			}
			all = append(all, g)
		}
	}
	return all
}

// someMissing holds when a value, or an item of it, is not blank and no row has it in a column.
func someMissing(in *schema.Column, named model.Expr) model.Expr {
	item := model.Arg(data.Item)
	missing := model.And{
		model.Not{Cond: model.Compare{Op: model.In, Left: item, Right: model.Text(",0")}},
		model.Not{Cond: model.Exists(in.Find(item))},
	}
	return model.Compare{Op: model.Equal, Left: model.Map{Of: named, Value: missing},
		Right: model.Const{Value: jsontree.NewBool(true)}}
}

// setters returns the arguments that replace a column's value, once for the whole call.
func (q question) setters() []*rules.Setter {
	return seq.Drop(q.op.Setters, func(s *rules.Setter) bool { return s.Edits || data.Within(s.Pointer, data.Item) })
}

func quoted(pointer string) string { return strconv.Quote(interp.ArgumentName(pointer)) }

func (q question) danglingReferences() (all []guard) {
	for _, s := range q.setters() {
		by, arg := s.Column.Target, model.Arg(s.Pointer)
		if by == nil || q.op.Endpoint.Binds(s.Pointer) || s.Makes ||
			seq.Some(seq.FlatMap(schema.Sent(q.op.Calls, s.Pointer), interp.Items), data.HasItems) {
			continue
		}
		if lookup, converts := s.Convert(arg).(model.Lookup); converts {
			by = by.Table.ColumnOf(model.Col(lookup.From))
		}
		all = append(all, guard{
			cause:   danglingReference,
			fails:   someMissing(by, arg),
			table:   by.Table,
			sought:  by,
			column:  s.Column,
			pointer: s.Pointer,
			cost:    weight.UnknownRow,
			assumed: quoted(s.Pointer) + " names no " + by.Table.Name + " that the state holds",
		})
	}
	for _, f := range q.filters() {
		if f.Pointer != "" && f.Column != nil && f.Column.Target != nil {
			all = append(all, guard{
				cause:   danglingReference,
				fails:   someMissing(f.Column.Target, model.Arg(f.Pointer)),
				table:   f.Column.Target.Table,
				sought:  f.Column.Target,
				column:  f.Column,
				pointer: f.Pointer,
				cost:    weight.Required,
				unlent:  true,
			})
		}
	}
	return all
}

func (q question) filters() []*lists.Filter {
	return seq.FlatMap(q.Queries.Of(q.op.Endpoint), func(li *lists.List) []*lists.Filter { return li.Filters })
}

func (q question) duplicates() (all []guard) {
	creates := q.op.View == "create"
	for _, s := range q.setters() {
		col, t := s.Column, s.Column.Table
		if !creates && q.op.Endpoint.Binds(s.Pointer) || !col.IsScalar() || col.Target != nil || col.Is(jsontree.Bool) {
			continue
		}
		var clash model.RowSet = col.Find(s.Convert(model.Arg(s.Pointer)))
		if !creates {
			clash = model.Where{Of: clash,
				Cond: model.Not{Cond: model.Same{Left: t.Key.Expr(), Right: q.ownValue(t.Key)}}}
		}
		g := guard{
			cause:   duplicate,
			column:  col,
			pointer: s.Pointer,
			cost:    weight.Duplicate - weight.Hint.If(lexicon.Identifying(col.Label())),
		}
		if parent := q.parentColumn(t); parent != nil && col != t.Key && q.ownValue(parent) != nil {
			wide := g
			wide.fails, wide.wide, wide.cost = model.Exists(clash), true, g.cost+weight.Faint
			all = append(all, wide)
			clash = model.Where{Of: clash,
				Cond: model.Compare{Op: model.Equal, Left: parent.Expr(), Right: q.ownValue(parent)}}
		}
		g.fails, g.held = model.Exists(clash), model.One{Of: clash, Value: t.Key.Expr()}
		g.likely = lexicon.Identifying(col.Label()) && col.IsUnique()
		if g.cost -= weight.Slight.Times(col.Affinity(data.LastName(s.Pointer))) +
			weight.Hint.If(col.IsUnique()); q.Addresses(col) ||
			col == t.Key {
			g.assumed = "another " + t.Name + " has that " + quoted(s.Pointer)
		}
		all = append(all, g)
	}
	return all
}

// ownValue returns what a column of the operation's subject holds or will hold,
// or nil if that cannot be told beforehand.
func (q question) ownValue(col *schema.Column) model.Expr {
	if q.op.View != "create" {
		return model.One{Of: q.op.Main.Rows, Value: col.Expr()}
	}
	if own := seq.First(q.op.Setters, func(s *rules.Setter) bool { return s.Column == col }); own != nil {
		return own.Convert(model.Arg(own.Pointer))
	}
	if parent := seq.First(q.op.Bound(),
		func(b *schema.Binding) bool { return col.Target != nil && b.Table == col.Target.Table }); parent != nil {
		return model.One{Of: model.Bound(parent.Name), Value: col.Target.Expr()}
	}
	return nil
}

// parentColumn returns the reference to the parent that routes put a table's entities under, or nil.
func (l *learner) parentColumn(t *schema.Table) *schema.Column {
	return seq.First(l.Stored(t), func(col *schema.Column) bool {
		return col.RefersToOne() && seq.Some(l.operations, func(op *answers.Operation) bool {
			return seq.Some(op.Endpoint.Bindings, func(b *schema.Binding) bool {
				return b.Table == t && len(b.Link) == 1 && b.Link[0].Column == col ||
					b.InPath() && b.Table == col.Target.Table && op.Subject == t && op.View == "create"
			})
		})
	})
}

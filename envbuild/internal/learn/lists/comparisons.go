package lists

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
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
	add := func(name, doc string, propose func(comparison) []candidate) {
		contest.Add(proposer{Name: name, Doc: doc,
			Propose: func(q question) []candidate { return seq.FlatMap(q.comparisons(), propose) }})
	}
	add("equals", "a field equals the argument, or one of those that it lists", comparison.equal)
	add("equals-one", "the same, but a repeated argument counts once, or a comma parts nothing", comparison.equalOne)
	add("below", "a reference leads to the row with this key, or to one below it in a tree", comparison.below)
	add("differs", "a field is none of the values", comparison.different)
	add("has-all", "a list field has all of the values", comparison.superset)
	add("operator", "the value may start with an operator, as in gte.5", comparison.withOperator)
	add("bound", "a lower or an upper bound on a number or a time", comparison.bounds)
	add("text", "a text field contains the value, starts with it, and the like", comparison.texts)
	contest.Add(proposer{Name: "named", Doc: "the argument's name holds a field and an operator, as in price__gte",
		Propose: named})
	contest.Add(proposer{Name: "objects", Doc: "a list field has all of some objects", Propose: objects})
}

// field is something about a row that a filter may test.
type field struct {
	expr   model.Expr
	column *schema.Column // where its values come from
	own    *schema.Column // the row's column that leads there
	name   string
	cost   weight.Bits
}

func (f field) affinity(name string) float64 {
	const byReference, byColumn = 0.95, 0.85
	table := lexicon.Alike * f.column.Table.Affinity(name)
	switch {
	case f.own != f.column:
		return max(words.Affinity(f.name, name), byReference*f.own.Affinity(name),
			byColumn*f.column.Affinity(name), table)
	case f.column == f.column.Table.Key:
		return max(f.column.Affinity(name), table)
	}
	return f.column.Affinity(name)
}

func (f field) holds(v *data.Value) bool { return f.column.Holding(v.Text()) != nil }

// enumerated reports whether the field's values are a few words, or keys.
func (f field) enumerated() bool { return f.own.Target != nil || f.column.Options() != nil }

// fieldsOf returns a table's columns, and the identifying ones of the entities related to it.
func (l *learner) fieldsOf(t *schema.Table) []field {
	if all, known := l.fields[t]; known {
		return all
	}
	var all []field
	for _, col := range t.Data() {
		all = append(all, field{col.Expr(), col, col, col.Label(),
			weight.Faint.If(col.Variant) + weight.Tie.If(!col.Is(jsontree.Array))})
		for _, name := range seq.First(col.Values(), data.HasItems).Index(0).Names() {
			all = append(all, field{model.Pluck{Of: col.Expr(), Value: name}, col, col, col.Label() + "_" + name,
				weight.Faint})
		}
	}
	for _, r := range seq.Keep(l.Routes(t),
		func(r schema.Route) bool { return len(r) == 1 || r.Upward() || r[0].Back && !r[1].Back }) {
		for _, col := range r.To().Data() {
			telling := lexicon.Identifying(col.Label()) || len(r) == 1 && lexicon.Status.In(col.Label())
			if col.Member != nil && col.Ref == nil && telling && (col != r[0].Target || r[0].Back) {
				cost := weight.Nuance.Each(2*len(r)+
					2*seq.OneIf(!lexicon.Title.Has(col.Label()) && col != col.Table.Key)) +
					weight.Tie.If(!r[0].Ref.Many) + weight.Step.If(r[0].Back)
				all = append(all, field{model.Each{Of: r.Rows(), Value: col.Expr()}, col, r[0].Column,
					r[0].Label() + "_" + col.Label(), cost})
			}
		}
	}
	l.fields[t] = all
	return all
}

// allFields adds to a table's fields any other column of a parent that the argument's name spells out,
// as port__country does.
func (q question) allFields() []field {
	all, name := slices.Clip(q.fieldsOf(q.Table)), words.Fold(interp.ArgumentName(q.pointer))
	for _, r := range seq.Keep(q.Routes(q.Table), func(r schema.Route) bool { return len(r) == 1 && r.Upward() }) {
		for _, col := range r.To().Data() {
			f := field{model.Each{Of: r.Rows(), Value: col.Expr()}, col, r[0].Column, r[0].Label() + "_" + col.Label(),
				weight.Nuance.Each(4)}
			if col.Member != nil && col != col.Table.Key &&
				strings.Contains(name, words.Fold(lexicon.Noun(r[0].Label())+"_"+col.Label())) &&
				!seq.Some(all, func(other field) bool { return other.name == f.name }) {
				all = append(all, f)
			}
		}
	}
	return all
}

// plain reports whether the argument's values are scalars, or lists of them.
func (q question) plain() bool {
	return len(q.sent) > 0 && !seq.Some(q.sent, data.Is(jsontree.Object)) &&
		q.sent[0].Index(0).Kind() != jsontree.Object
}

// comparison is an argument and a field that it might be compared with.
type comparison struct {
	question
	field   field
	name    string        // the argument's
	terms   []*data.Value // its values, with lists taken apart
	akin    float64
	ordered bool // the terms are all times, or all numbers
}

// comparisons leaves out the fields that have nothing to do with the argument, by name or by value.
func (q question) comparisons() (all []comparison) {
	if !q.plain() {
		return nil
	}
	c := comparison{question: q, name: interp.ArgumentName(q.pointer), terms: seq.FlatMap(q.sent, interp.List)}
	c.ordered = seq.Every(c.terms, data.IsTime) ||
		seq.Every(c.terms, func(v *data.Value) bool { return interp.Call("form", v).Text() == "number" })
	for _, c.field = range q.allFields() {
		c.akin = c.field.affinity(data.LastName(c.name))
		if c.akin >= lexicon.Related || c.ordered || seq.Some(c.terms, c.field.holds) ||
			c.field.column.Is(jsontree.Array) {
			all = append(all, c)
		}
	}
	return all
}

func (c comparison) by(cond model.Expr, says string, cost weight.Bits) []candidate {
	cost += c.field.cost + weight.FieldName.Times(1-c.akin) + weight.Unnamed.If(c.akin < lexicon.Related)
	return []candidate{c.withWildcards(c.offer(cond, c.field.own, c.field.name+" "+says, cost), c.field)}
}

func (c comparison) compare(op model.Op, cost weight.Bits) []candidate {
	return c.by(model.Compare{Op: op, Left: c.field.expr, Right: model.Arg(c.pointer)}, op.Phrase()+" this", cost)
}

func (c comparison) oneOf() model.Expr { return c.among(model.Arg(c.pointer)) }

func (c comparison) among(arg model.Expr) model.Expr {
	return model.Or{
		model.Compare{Op: model.Equal, Left: c.field.expr, Right: arg},
		model.Compare{Op: model.In, Left: c.field.expr, Right: arg},
	}
}

func (c comparison) namesBound() bool {
	return lexicon.LowerBounds.In(c.name) || lexicon.UpperBounds.In(c.name)
}

func (c comparison) equal() []candidate {
	return c.by(c.oneOf(), "equals this, or one of these", weight.Hint.If(c.ordered && c.namesBound()))
}

// equalOne offers the narrower ways in which servers read several values, where the recording could tell them apart.
func (c comparison) equalOne() (all []candidate) {
	type reading struct {
		arg  model.Expr
		says string
	}
	arg := model.Arg(c.pointer)
	readings := []reading{{arg, "this"}}
	if strings.HasPrefix(c.pointer, "/query/") && seq.Some(c.sent, func(v *data.Value) bool { return v.Len() > 1 }) {
		for _, end := range []string{"first", "last"} {
			readings = append(readings, reading{model.Apply{Func: end, Of: arg}, "the " + end + " of these"})
		}
	}
	cost := weight.Hint.If(c.ordered && c.namesBound()) + weight.Slight
	for _, r := range readings[1:] {
		all = append(all, c.by(c.among(r.arg), "equals "+r.says, cost)...)
	}
	if seq.Some(c.sent, func(v *data.Value) bool { return strings.Contains(v.Text(), ",") }) {
		for _, r := range readings {
			whole := model.Compare{Op: model.In, Left: c.field.expr, Right: model.Apply{Func: "flatten", Of: r.arg}}
			all = append(all, c.by(whole, "equals "+r.says+", commas and all", cost+weight.Nuance)...)
		}
	}
	return all
}

func (c comparison) below() []candidate {
	const levels = 3
	own := c.field.own
	if own != c.field.column || !own.RefersToOne() || c.akin < lexicon.Related {
		return nil
	}
	tree := own.Target.Table
	return seq.FlatMap(seq.Keep(tree.Data(), func(up *schema.Column) bool {
		return up.RefersToOne() && up.Target == own.Target
	}),
		func(up *schema.Column) []candidate {
			within, rows := model.Or{c.oneOf()}, model.RowSet(own.Follow())
			for range levels {
				within = append(within, model.Compare{Op: model.In, Left: model.Each{Of: rows, Value: up.Expr()},
					Right: model.Arg(c.pointer)})
				rows = model.Chain{First: rows, Then: up.Follow()}
			}
			return c.by(within, "is this, or lies below it", weight.Conversion)
		})
}

func (c comparison) different() []candidate {
	return c.by(model.Not{Cond: c.oneOf()}, "is none of these",
		weight.Negation-(weight.Negation+weight.Faint).If(lexicon.Negations.In(c.name)))
}

func (c comparison) superset() []candidate {
	if len(c.terms) == len(c.sent) {
		return nil
	}
	return c.compare(model.HasAll, 2*weight.Nuance)
}

func (c comparison) withOperator() []candidate {
	if c.akin < lexicon.Related {
		return nil
	}
	matches := model.Matches{Table: c.Table.Name, Arg: c.pointer, Field: c.field.expr,
		Dialects: []model.Dialect{model.FilterText}}
	return c.by(matches, "matches this, which may start with an operator", 6*weight.Nuance)
}

func (c comparison) measures() bool {
	col := c.field.column
	return c.ordered && seq.Every(c.terms, data.IsTime) == col.IsTime() &&
		(col.IsTime() || col.Is(jsontree.Number) || col.IsInteger())
}

func (c comparison) bounds() []candidate {
	if !c.measures() {
		return nil
	}
	// A bare "since" asks what changed, and a bare "before" when things were made.
	f, updated := c.field, lexicon.Updated.In(c.field.name)
	fitting := weight.Unnamed.If(f.column.IsTime() && f.own == f.column && c.namesBound()) +
		(3 * weight.Nuance).If(updated == strings.Contains(c.name, "since") && (updated || lexicon.Created.In(f.name)))
	return seq.FlatMap([]model.Op{model.AtLeast, model.Greater, model.AtMost, model.Less},
		func(op model.Op) []candidate {
			lower, strict := op == model.AtLeast || op == model.Greater, op == model.Greater || op == model.Less
			named := lower && lexicon.LowerBounds.In(c.name) || !lower && lexicon.UpperBounds.In(c.name)
			return c.compare(
				op,
				weight.Bounding.If(!named)+weight.Implausible.If(!named &&
					f.own.Target != nil)+(2*weight.Nuance).If(strict != lexicon.ExclusiveBounds.In(c.name))-
					fitting.If(f.affinity(c.name) < lexicon.Related),
			)
		})
}

func (c comparison) texts() (all []candidate) {
	f := c.field
	if c.measures() || c.akin < lexicon.Related || !f.column.Is(jsontree.String) {
		return nil
	}
	inProse := (lexicon.Title.In(f.name) && f.own == f.column || lexicon.Prose.In(f.name)) &&
		!seq.Some(c.terms, f.holds)
	for i, op := range []model.Op{model.EqualFold, model.Contains, model.Like, model.Prefix, model.Suffix} {
		all = append(all, c.compare(op, weight.Nuance.Each(4+i)-weight.Slight.If(op == model.Contains && inProse))...)
	}
	return all
}

// withWildcards lets a word such as "all" switch a filter on a field off, if some list answered it with rows that do
// not hold it. For a field of a few words, or of keys, the others may well mean the same, and so cannot be answered.
func (q question) withWildcards(c candidate, f field) candidate {
	free := seq.Keep(lexicon.Wildcards, func(word string) bool { return f.column.Holding(word) == nil })
	shown := func(word string) bool { return slices.Contains(q.wildcardsAnswered(q.pointer), word) }
	if f.enumerated() {
		c.Rule.Unknown = seq.Drop(free, shown)
	}
	if known := seq.Keep(free, shown); len(known) > 0 {
		c.Rule.Cond = model.Or{Among(q.pointer, known), c.Rule.Cond}
	}
	return c
}

// Among holds when an argument is one of some words, in any case.
func Among(pointer string, words []string) model.Expr {
	return model.Compare{
		Op:    model.In,
		Left:  model.Apply{Func: "lower", Of: model.Arg(pointer)},
		Right: model.Text(strings.Join(words, ",")),
	}
}

// wildcardsAnswered returns the wildcards that were given for an argument of any list, and got some rows.
func (l *learner) wildcardsAnswered(pointer string) []string {
	if l.wildcards == nil {
		l.wildcards = map[string][]string{}
		for _, c := range seq.Keep(l.Calls, func(c *schema.Call) bool { return c.Item == nil && len(c.Shown()) > 0 }) {
			for _, a := range c.Leaves {
				if word := strings.ToLower(a.Value.Text()); slices.Contains(lexicon.Wildcards, word) &&
					!slices.Contains(l.wildcards[a.Pointer], word) {
					l.wildcards[a.Pointer] = append(l.wildcards[a.Pointer], word)
				}
			}
		}
	}
	return l.wildcards[pointer]
}

func named(q question) []candidate {
	if f := q.asNamed(q.Table, q.pointer); f != nil && q.plain() {
		return search.Offer(f, weight.Faint)
	}
	return nil
}

// asNamed returns the filter that an argument's name spells out, or nil.
func (l *learner) asNamed(t *schema.Table, pointer string) *Filter {
	tested, operator, explicit := l.Catalog.Table(t.Name).NamedFilter(interp.ArgumentName(pointer))
	if !explicit {
		return nil
	}
	return &Filter{
		Argument: Argument{Pointer: pointer, Says: "filters as its name says"},
		Cond:     operator.On(tested, model.Arg(pointer)),
		Column:   t.ColumnOf(tested), named: true,
	}
}

func objects(q question) (all []candidate) {
	for _, col := range q.Table.Data() {
		if len(q.sent) > 0 && q.sent[0].Index(0).Kind() == jsontree.Object &&
			col.Affinity(data.LastName(q.pointer)) > lexicon.Alike {
			cond := model.Compare{Op: model.HasAll, Left: col.Expr(), Right: model.Arg(q.pointer)}
			all = append(all, q.offer(cond, col, col.Label()+" has all of these", weight.Slight))
		}
	}
	return all
}

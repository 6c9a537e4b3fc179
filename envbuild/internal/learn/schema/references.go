package schema

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findReferences finds the columns that hold another entity's key without embedding it.
func (l *learner) findReferences() {
	targets := seq.Keep(seq.FlatMap(l.Tables, (*Table).Stored), func(col *Column) bool {
		named := col == col.Table.Key || lexicon.Identifying(col.Label()) || lexicon.NaturalKeys.In(col.Label())
		return col.Member != nil && col.Ref == nil && named && col.IsScalar() && col.IsUnique()
	})
	for _, t := range l.Tables {
		l.run.StopIfCancelled()
		t.findTree()
		t.findShortKey()
		for _, col := range t.Stored() {
			if col.Ref == nil && !l.takeStatedReference(col) && col != t.Key && col.Member != nil && !col.IsTime() &&
				!col.Is(jsontree.Bool) {
				l.findReference(col, targets)
			}
		}
	}
}

func (l *learner) findReference(col *Column, targets []*Column) {
	held := seq.Thin(data.Distinct(seq.Drop(seq.FlatMap(col.Distinct(), interp.Items), data.Blank)), 60)
	if len(held) == 0 || !seq.Every(held, (*data.Value).IsScalar) {
		return
	}
	ranking := search.RankBy(targets, func(to *Column) weight.Bits { return col.referenceCost(to, held) })
	if to := ranking.Best().Rule; to != nil {
		col.refer(to, col.Is(jsontree.Array))
		d := model.Decision{Kind: "relation", Table: col.Table.Name, Subject: col.Name, Support: col.Ordinals()}
		search.Decide(l.run, d, ranking, func(to *Column) model.Option {
			if to == nil {
				return model.Option{Says: "a plain value"}
			}
			return model.Option{Says: "refers to " + to.Table.Name + "." + to.Name}
		})
	}
}

// Ordinals returns some records that show the column.
func (col *Column) Ordinals() []int {
	shown := seq.Keep(seq.Thin(col.Table.Entities, 20),
		func(e *Entity) bool { return len(col.Series[e]) > 0 && len(e.Sightings) > 0 })
	return seq.Map(shown, func(e *Entity) int { return e.FirstSeen().Ordinal() })
}

// referenceCost weighs the evidence that a column refers to another.
// Small numbers match by chance, and so explain nothing.
func (col *Column) referenceCost(to *Column, held []*data.Value) weight.Bits {
	if to == col || to.Target != nil {
		return weight.Impossible
	}
	found := seq.Keep(held, func(v *data.Value) bool { return to.Holding(v.Text()) != nil })
	isOwn := func(e *Entity) bool { return col.Series[e] != nil && jsontree.Equal(col.At(e, 0), to.At(e, 0)) }
	if 2*len(found) < len(held) || to.Table == col.Table && seq.Some(col.Table.Entities, isOwn) {
		return weight.Impossible
	}
	name, isKey, striking := col.Label(), to == to.Table.Key, seq.Every(found, data.Distinctive)
	if lexicon.IDs.Has(name) && col.Member.Nested() {
		name = col.Member.Parent.Token
	}
	plural := words.Fold(name) != words.Plain(strings.TrimLeft(name, "_"))
	counts := !col.Is(jsontree.Array) && !lexicon.IDLike(name) && (plural || lexicon.Total.In(name))
	unusual := !isKey && (!striking || !lexicon.IDLike(to.Name)) && col.Affinity(to.Label()) <= lexicon.Similar
	explained := weight.StrikingMatch.Times(float64(1 + seq.OneIf(len(found) > 1 || len(found[0].Text()) >= 8)))
	return weight.Relation - weight.RelationName.Times(col.namesTable(name, to.Table, len(found) == len(held))) -
		explained.If(striking && 5*len(found) >= 4*len(held)) +
		weight.Slight.Times(1-float64(len(found))/float64(len(held))) +
		weight.NotKey.If(unusual) + weight.Faint.If(!isKey) + weight.Implausible.If((counts || unusual) && !striking)
}

// namesTable rates how well a column's name says that it refers to a table.
func (col *Column) namesTable(name string, to *Table, allFound bool) float64 {
	const byRole = 0.6
	named := to.Affinity(name)
	if stems := words.Stems(name); len(stems) > 1 {
		named = max(named, lexicon.Alike*to.Affinity(strings.Join(stems[1:], "_")))
	}
	switch {
	case to == col.Table && strings.Contains(strings.ToLower(name), "parent"):
		return 1
	case allFound && lexicon.PersonRoles.In(name) && seq.Some(to.Nouns, lexicon.People.In):
		return max(named, byRole)
	}
	return named
}

const parentOfPath = "_parent"

// IsTree reports whether the table's keys are paths, each below another row's.
func (t *Table) IsTree() bool { return t.named[parentOfPath] != nil }

func isPath(v *data.Value) bool { return strings.Contains(v.Text(), "/") }

// findTree gives a table whose keys are paths a reference from each entity to the one above it.
func (t *Table) findTree() {
	nested := seq.Keep(t.Key.Values(), isPath)
	if 2*seq.Count(nested, func(v *data.Value) bool {
		return t.Key.Holding(interp.Call("dir", v).Text()) != nil
	}) <= len(nested) {
		return
	}
	key := t.Key.Expr()
	t.derive(parentOfPath, model.If{Cond: model.Empty{Of: key}, Then: model.Absent,
		Else: model.Apply{Func: "dir", Of: key}}).refer(t.Key, false)
}

// findShortKey gives a table whose keys are resource names, such as "books/7", the last part that paths name it by.
func (t *Table) findShortKey() {
	if names := t.Key.Values(); len(names) > 0 && !t.IsTree() && seq.Every(names, isPath) {
		t.short = t.derive("_id", model.Apply{Func: "base", Of: t.Key.Expr()})
	}
}

// derive adds a column that is made from the key.
func (t *Table) derive(name string, from model.Expr) *Column {
	col := t.addColumn(name)
	col.Derived = from
	for _, e := range t.Entities {
		for _, o := range seq.Keep(t.Key.Series[e], func(o Observation) bool { return o.Value != nil }) {
			env := interp.Env{Row: interp.NewRow("", 0, map[string]*data.Value{t.Key.Name: o.Value})}
			if v := env.Eval(from); v != nil {
				col.observe(e, o.Epoch, v)
			}
		}
	}
	return col
}

package formulas

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "gathered", Doc: "a list, or a map by key, of one column of related rows",
		Least:   weight.Any,
		Propose: gathered})
	contest.Add(proposer{Name: "entries", Doc: "the entries of a parent's list that mention the row", Least: weight.Any,
		Propose: entriesOfParent})
}

func gathered(q question) []candidate {
	col := q.col
	if !isList(col) && (!col.Is(jsontree.Object) || q.sent[col]) {
		return nil
	}
	_, all := samples(col, 30)
	filled := seq.Keep(all, func(s sample) bool { return s.value.Len() > 0 })
	if len(filled) == 0 ||
		!seq.Every(filled, func(s sample) bool { return seq.Every(s.value.Items(), (*data.Value).IsScalar) }) {
		return nil
	}
	type gathering struct {
		selection
		shown *schema.Column
	}
	var found []search.Candidate[gathering]
	size := weight.Formula - weight.Name.If(col.Target != nil) - storing(valuesOf(all)) -
		weight.Related.Each(len(filled)-1)
	for _, set := range q.related(col.Table) {
		for _, shown := range seq.Keep(set.table.Data(), func(of *schema.Column) bool {
			return of == col.Target || col.Target == nil && !q.dependsOn(of, col) &&
				of.Holding(filled[0].value.Items()[0].Text()) != nil
		}) {
			for _, narrowed := range q.subsets(set, shown, filled[0]) {
				wrong := seq.Count(all, func(s sample) bool {
					return !data.SameItems(jsontree.NewArray(s.value.Items()...),
						q.envAt(s).Eval(model.Each{Of: narrowed.rows, Value: shown.Expr()}))
				})
				if wrong*6 <= len(all) && 2*wrong <= len(filled) {
					found = append(found, search.Offer(gathering{narrowed, shown},
						size+narrowed.cost+(2*weight.Miss).Each(wrong))...)
				}
			}
		}
	}
	return seq.Map(seq.Head(search.Rank(found), 3), func(c search.Candidate[gathering]) candidate {
		return candidate{Rule: q.gathering(c.Rule.selection, c.Rule.shown, filled), Cost: c.Cost}
	})
}

// gathering returns the formula that shows one column of a set's rows, in the order of the samples.
func (q question) gathering(set selection, shown *schema.Column, filled []sample) *Formula {
	pairs := rules.Pairs(seq.Map(filled, func(s sample) rules.Sequence {
		return rules.Sequence{Env: q.envAt(s), Rows: q.envAt(s).Rows(shown.Find(model.Const{Value: s.value}))}
	})...)
	each := model.Each{Of: model.Sorted{Of: set.rows, Keys: rules.Orders(shown.Table, pairs, nil).Best().Rule},
		Value: shown.Expr()}
	if q.col.Is(jsontree.Object) {
		each.Key = shown.Table.Key.Expr()
	}
	f := &Formula{Expr: each, Rows: each.Of, Reads: append(slices.Clip(set.reads), shown), Exact: true}
	if none, seen := q.col.UsualEmpty(); seen {
		f.Expr = model.WhenEmpty{Of: each, Is: none}
	}
	return f
}

// subsets returns a set and its simple subsets, provided that it has all of one sample's items.
func (q question) subsets(set selection, shown *schema.Column, s sample) []selection {
	if len(data.Without(s.value.Items(), q.envAt(s).Eval(model.Each{Of: set.rows, Value: shown.Expr()}).Items())) > 0 {
		return nil
	}
	all := []selection{set}
	if set.cost > weight.Step && len(q.col.Table.Entities) > 1 {
		return all
	}
	all = append(all, seq.Map(q.narrowing(set.table), set.where)...)
	stored := q.Stored(set.table)
	by := seq.Prefer(stored,
		func(by *schema.Column) bool { return by.IsInteger() && lexicon.Counter.In(by.Label()) },
		func(by *schema.Column) bool { return by.IsTime() && lexicon.Created.In(by.Label()) },
		func(by *schema.Column) bool { return by == set.table.Key })
	for _, per := range seq.Keep(stored, func(per *schema.Column) bool {
		return per.Options() != nil && per != q.col
	}) {
		latest := model.Latest{Of: set.rows, Per: per.Name, By: by.Name}
		all = append(all, selection{latest, set.table, append(slices.Clip(set.reads), per), set.name,
			set.cost + 2*weight.Conversion})
	}
	return all
}

func entriesOfParent(q question) (found []candidate) {
	col := q.col
	if !isList(col) {
		return nil
	}
	_, all := samples(col, 12)
	none, _ := col.UsualEmpty()
	for _, up := range seq.Keep(q.StoredRoutes(col.Table), func(r schema.Route) bool {
		return len(r) == 1 && r.Upward()
	}) {
		for _, entries := range seq.Keep(q.Stored(up.To()),
			func(other *schema.Column) bool { return other.Affinity(col.Label()) > lexicon.Similar }) {
			names := seq.First(entries.Distinct(), data.HasItems).Index(0).Names()
			for _, own := range seq.Keep(q.Stored(col.Table),
				func(own *schema.Column) bool { return slices.Contains(names, own.Label()) }) {
				for _, name := range names {
					mine := model.Pluck{Of: model.Through(up[0].Model(), entries.Expr()), Key: own.Label(),
						Equals: own.Expr(), Value: name}
					f := &Formula{
						Expr:  model.WhenEmpty{Of: mine, Is: none},
						Reads: []*schema.Column{up[0].Column, entries, own},
						Exact: true,
					}
					if seq.Every(all, func(s sample) bool { return jsontree.Equal(q.envAt(s).Eval(f.Expr), s.value) }) {
						found = append(found, search.Offer(f, weight.Formula-storing(valuesOf(all)))...)
					}
				}
			}
		}
	}
	return found
}

package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// field is something about a row that a filter or an order may use.
type field struct {
	expr   expr
	column *column // where its values come from
	own    *column // the row's column that leads there
	name   string
	cost   float64
}

func (f field) affinity(name string) float64 {
	if f.own == f.column {
		return max(f.column.affinity(name), weight(f.column == f.column.kind.key, 0.8*f.column.kind.affinity(name)))
	}
	return max(words.Affinity(f.name, name), 0.95*f.own.affinity(name), 0.85*f.column.affinity(name), 0.8*f.column.kind.affinity(name))
}

// fields returns a kind's columns, and the identifying ones of the entities related to it.
func (l *learner) fields(k *kind) []field {
	var all []field
	for _, col := range k.data() {
		all = append(all, field{model.Col(col.Name), col, col, col.label(), weight(col.variant, 0.05) + weight(!col.is(jsontree.Array), 0.001)})
		if sample := first(col.values(), func(v *value) bool { return v.Len() > 0 }).Index(0); sample.Kind() == jsontree.Object {
			for _, name := range sample.Names() {
				all = append(all, field{model.Pluck{Of: model.Col(col.Name), Value: name}, col, col, col.label() + "_" + name, 0.05})
			}
		}
	}
	for _, r := range l.routesFrom(k) {
		if len(r) == 2 && !r.upward() && (!r[0].back || r[1].back) {
			continue
		}
		for _, col := range r.to().data() {
			if col.member != nil && col.Ref == nil && (identifying(col.label()) || len(r) == 1 && statusWords.In(col.label())) &&
				(col != r[0].target || r[0].back) {
				all = append(all, field{model.Each{Of: r.rows(), Value: model.Col(col.Name)}, col, r[0].column, r[0].label() + "_" + col.label(),
					0.02*float64(len(r)) + weight(!r[0].Ref.Many, 0.001) + weight(r[0].back, 0.1) +
						weight(!titleWords.Has(col.label()) && col != col.kind.key, 0.02)})
			}
		}
	}
	return all
}

// proposeFilters returns the things that an argument might mean, the first being nothing at all.
func (l *learner) proposeFilters(li *list, pointer string, trials []*trial) []*filter {
	all := append([]*filter{{cost: 0.5}}, l.proposeLanguages(li, pointer)...)
	sent := keep(valuesAt(li.endpoint.ok, pointer), func(v *value) bool { return !interp.IsEmpty(v) })
	if len(sent) == 0 || some(sent, func(v *value) bool { return v.Kind() == jsontree.Object }) {
		return all
	}
	if sent[0].Index(0).Kind() == jsontree.Object {
		return append(all, each(keep(li.kind.data(), func(col *column) bool {
			return col.affinity(lastName(pointer)) > 0.8
		}), func(col *column) *filter {
			cond := model.Compare{Op: model.HasAll, Left: model.Col(col.Name), Right: model.Arg(pointer)}
			return &filter{pointer: pointer, cond: cond, column: col, says: col.label() + " has all of these", cost: 0.1}
		})...)
	}
	name, arg := interp.ArgumentName(pointer), model.Arg(pointer)
	add := func(f field, cond expr, says string, cost float64) {
		all = append(all, &filter{pointer: pointer, cond: unlessAny(arg, cond), column: f.own, says: says, cost: cost})
	}
	if named, operator, explicit := li.kind.fields.NamedFilter(name); explicit {
		add(field{own: li.kind.columnOf(named)}, operator.On(named, arg), asNamed, 0.05)
	}
	terms := slices.Concat(each(sent, interp.List)...)
	ordered := every(terms, isTime) || every(terms, func(v *value) bool { return interp.Call("form", v).Text() == "number" })
	for _, f := range l.fields(li.kind) {
		akin := f.affinity(lastName(name))
		base := f.cost + 0.35*(1-akin) + weight(akin < 0.3, 0.3)
		if akin < 0.3 && !ordered && !some(terms, func(v *value) bool { return f.column.holding(v.Text()) != nil }) &&
			!f.column.is(jsontree.Array) {
			continue
		}
		compare := func(op model.Op, cost float64) {
			add(f, model.Compare{Op: op, Left: f.expr, Right: arg}, f.name+" "+op.Phrase()+" this", base+cost)
		}
		oneOf := model.Or{model.Compare{Op: model.Equal, Left: f.expr, Right: arg}, model.Compare{Op: model.In, Left: f.expr, Right: arg}}
		bound := lowerBounds.In(name) || upperBounds.In(name)
		add(f, oneOf, f.name+" equals this, or one of these", base+weight(bound && ordered, 0.2))
		add(f, model.Not{Cond: oneOf}, f.name+" is none of these", base+0.3-weight(negations.In(name), 0.35))
		if len(terms) > len(sent) {
			compare(model.HasAll, 0.02)
		}
		if akin >= 0.3 {
			add(f, model.Matches{Table: li.kind.table.Name, Arg: pointer, Dialects: li.dialects(pointer), Field: f.expr},
				f.name+" matches this, which may start with an operator", base+0.06)
		}
		switch {
		case ordered && every(terms, isTime) == f.column.isTime() && (f.column.isTime() || f.column.is(jsontree.Number) || f.column.isInteger()):
			l.proposeBounds(name, f, compare)
		case akin >= 0.3 && f.column.is(jsontree.String):
			prose := titleWords.In(f.name) && f.own == f.column || proseWords.In(f.name)
			compare(model.EqualFold, 0.04)
			compare(model.Contains, 0.05-weight(prose && !some(terms, func(v *value) bool { return f.column.holding(v.Text()) != nil }), 0.1))
			compare(model.Like, 0.07)
			compare(model.Prefix, 0.08)
			compare(model.Suffix, 0.09)
		}
	}
	return slices.Concat(all, li.proposeSearches(pointer, sent, trials), li.proposeChoices(pointer, sent, trials),
		l.proposeKeywords(li, pointer, sent, trials))
}

// proposeKeywords takes the argument for a value of the field that it is named after, apart from a few words such as "open".
func (l *learner) proposeKeywords(li *list, pointer string, sent []*value, trials []*trial) []*filter {
	named := best(l.fields(li.kind), 0.8, func(f field) float64 { return f.affinity(lastName(pointer)) - f.cost })
	if named.expr == nil {
		return nil
	}
	keywords := keep(sent, func(v *value) bool {
		return interp.Call("form", v).Text() == "string" && !strings.ContainsAny(v.Text(), ",|!") && named.column.holding(v.Text()) == nil
	})
	if len(keywords) == 0 || named.own.target == nil && named.column.options() == nil {
		return nil
	}
	return each(li.proposeChoices(pointer, keywords, trials), func(f *filter) *filter {
		choice := f.cond.(model.Switch)
		choice.Default = model.Matches{Table: li.kind.table.Name, Arg: pointer, Dialects: li.dialects(pointer), Field: named.expr}
		return &filter{pointer: pointer, cond: choice, column: f.column, says: named.name + " equals this; also " +
			jsontree.NewArray(distinct(keywords)...).String(), cost: f.cost - 0.05}
	})
}

func (k *kind) columnOf(x expr) *column {
	name, _ := x.(model.Col)
	return first(k.columns, func(col *column) bool { return col.Name == string(name) })
}

// unlessAny lets a word such as "all" switch a condition off.
func unlessAny(arg, cond expr) expr {
	return model.Or{model.Compare{Op: model.In, Left: model.Apply{Func: "lower", Of: arg}, Right: model.Text("all,any,*")}, cond}
}

func (l *learner) proposeBounds(name string, f field, compare func(model.Op, float64)) {
	exclusive := exclusiveBounds.In(name)
	// A bare "since" asks what changed, and a bare "before" when things were made.
	fitting := weight(f.column.isTime() && f.own == f.column && (lowerBounds.In(name) || upperBounds.In(name)), 0.3) +
		weight(updatedWords.In(f.name) == strings.Contains(name, "since") && (updatedWords.In(f.name) || createdWords.In(f.name)), 0.03)
	for _, op := range []model.Op{model.AtLeast, model.Greater, model.AtMost, model.Less} {
		lower, strict := op == model.AtLeast || op == model.Greater, op == model.Greater || op == model.Less
		compare(op, 0.3-weight(lower && lowerBounds.In(name) ||
			!lower && upperBounds.In(name), 0.3)+weight(strict != exclusive, 0.02)-weight(f.affinity(name) < 0.3, fitting))
	}
}

// proposeLanguages takes the argument for an expression or an object of conditions, on the kind or on a related one.
func (l *learner) proposeLanguages(li *list, pointer string) []*filter {
	const says = "a filter on the fields, such as the recorded ones"
	k, name := li.kind, lastName(pointer)
	sent := valuesAt(li.endpoint.ok, pointer)
	if !some(sent, func(v *value) bool {
		return v.Kind() == jsontree.Object || v.Index(0).Kind() == jsontree.Object || strings.ContainsAny(v.Text(), "=<>~: {")
	}) {
		return nil
	}
	parses := func(m model.Matches) bool {
		return every(sent, func(v *value) bool { _, err := l.schema.Condition(m, v); return err == nil })
	}
	var all []*filter
	if own := (model.Matches{Table: k.table.Name, Arg: pointer, Dialects: li.dialects(pointer)}); parses(own) {
		all = append(all, &filter{pointer: pointer, cond: own, says: says, cost: 0.1 - 0.05*k.affinity(name)})
	}
	if f := k.fields.Field(name); f != nil && parses(model.Matches{Table: k.table.Name, Arg: pointer, Dialects: li.dialects(pointer), Field: f}) && !every(sent, (*value).IsScalar) {
		all = append(all, &filter{pointer: pointer, cond: model.Matches{Table: k.table.Name, Arg: pointer, Dialects: li.dialects(pointer), Field: f}, says: says, cost: 0.08})
	}
	for _, r := range l.routesFrom(k) {
		if related := (model.Matches{Table: r.to().table.Name, Arg: pointer, Dialects: li.dialects(pointer)}); r.to().affinity(name) > 0.8 && parses(related) {
			cond := model.Or{model.Empty{Of: model.Arg(pointer)}, model.Exists(model.Where{Of: r.rows(), Cond: related})}
			all = append(all, &filter{pointer: pointer, cond: cond, says: "a filter on the related " + r.to().table.Name, cost: 0.05 +
				0.01*float64(len(r))})
		}
	}
	return all
}

// proposeSearches takes the argument for text to look for in one or several columns.
func (li *list) proposeSearches(pointer string, sent []*value, trials []*trial) []*filter {
	if !every(sent, func(v *value) bool { return v.Kind() == jsontree.String }) {
		return nil
	}
	texts := keep(li.kind.data(), func(col *column) bool {
		return col.member != nil && !col.variant && (col.Ref == nil || !col.isInteger()) && !col.isTime()
	})
	usual := keep(texts, func(col *column) bool {
		return (titleWords.In(col.Name) || proseWords.In(col.Name)) && col.is(jsontree.String) && !strings.Contains(col.Name, "url")
	})
	useful := keep(texts, func(col *column) bool {
		return some(trials, func(t *trial) bool {
			term := t.call.args.At(pointer)
			return !interp.IsEmpty(term) && some(t.shown, func(row *interp.Row) bool { return interp.Holds(model.HasParts, row.Values[col.Name], term) })
		})
	})
	plain := keep(usual, func(col *column) bool { return titleWords.Has(col.label()) || proseWords.Has(col.label()) })
	sets := [][]*column{plain, usual, keep(plain, func(col *column) bool { return titleWords.Has(col.label()) })}
	for i, a := range useful {
		sets = append(sets, unique(append(slices.Clip(plain), a)), []*column{a})
		for _, b := range useful[:i] {
			sets = append(sets, []*column{a, b})
		}
	}
	var all []*filter
	for i, set := range append(sets, useful) {
		within := model.Apply{Func: "flatten", Of: model.Array(each(set, func(col *column) expr { return model.Col(col.Name) }))}
		for j, op := range []model.Op{model.Contains, model.HasParts, model.HasWords} {
			if len(set) > 0 {
				says := strings.Join(each(set, (*column).label), " or ") + " " + op.Phrase() + " this"
				cost := 0.1 + 0.001*float64(i) + 0.01*float64(j) + weight(!searchWords.In(lastName(pointer)), 0.5)
				all = append(all, &filter{pointer: pointer, cond: model.Compare{Op: op, Left: within, Right: model.Arg(pointer)}, says: says,
					cost: cost, column: set[0]})
			}
		}
	}
	return all
}

// proposeChoices takes the argument for one of a few words or a flag, each standing for a simple condition or for none.
func (li *list) proposeChoices(pointer string, sent []*value, trials []*trial) []*filter {
	sent = distinct(sent)
	if len(sent) > 4 || !every(sent, func(v *value) bool { return v.IsScalar() && len(v.Text()) < 24 }) {
		return nil
	}
	var all []*filter
	name := lastName(pointer)
	for _, options := range groupBy(li.kind.restrictions(), func(r restriction) *column { return r.column }) {
		col := options[0].column
		choice := model.Switch{On: model.Arg(pointer), Cases: map[string]expr{}, Default: model.And{}}
		f := &filter{pointer: pointer, cond: choice, column: col, says: "chooses by " + col.label(), cost: 0.65 -
			0.35*col.affinity(name), only: slices.Clone(sent)}
		for _, v := range sent {
			given := keep(trials, func(t *trial) bool { return jsontree.Equal(t.call.args.At(pointer), v) })
			r := best(options, -1e9, func(r restriction) float64 {
				one := &filter{cond: r.cond}
				if !one.try(given) || sum(misses(given, []*filter{one})) >= sum(misses(given, nil)) && words.Affinity(r.name, v.Text()) < 0.3 {
					return -1e9
				}
				return words.Affinity(r.name, v.Text()) - r.cost - float64(sum(misses(given, []*filter{one})))
			})
			choice.Cases[model.CaseOf(v)] = model.And{}
			if r.cond != nil {
				choice.Cases[model.CaseOf(v)] = r.cond
				f.cost -= weight(words.Affinity(r.name, v.Text()) >= 0.3, 0.15)
			}
			if opposite := oppositeOf(v); opposite != nil && len(sent) == 1 && r.cond != nil {
				choice.Cases[model.CaseOf(opposite)], f.only = model.Not{Cond: r.cond}, append(f.only, opposite)
			}
		}
		f.cost = max(f.cost, 0.2)
		all = append(all, f)
	}
	return all
}

// oppositeOf returns the other value of a flag, spelled alike, or nil.
func oppositeOf(v *value) *value {
	if v.Kind() == jsontree.Bool {
		return jsontree.NewBool(!v.IsTrue())
	}
	other, isFlag := map[string]string{"true": "false", "false": "true", "True": "False", "False": "True", "1": "0", "0": "1"}[v.Text()]
	if !isFlag || v.Kind() != jsontree.String {
		return nil
	}
	return jsontree.NewString(other)
}

// dialects returns the forms in which the recorded calls spell an argument's conditions.
func (li *list) dialects(pointer string) []model.Dialect {
	var dialects []model.Dialect
	for _, sent := range valuesAt(li.endpoint.calls, pointer) {
		for _, v := range keep(interp.Items(sent), func(v *value) bool { return !interp.IsEmpty(v) }) {
			if v.Kind() == jsontree.Object || strings.HasPrefix(v.Text(), "{") {
				dialects = append(dialects, model.FilterObject)
			} else {
				dialects = append(dialects, model.FilterText)
			}
		}
	}
	return unique(dialects)
}

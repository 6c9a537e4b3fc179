package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// making is one entity that a call made, and the call as that entity's rules see it.
type making struct {
	call   *call
	entity *entity
	whole  *call
}

// makings pairs made entities with their calls or, for a bulk create, with the items of one array argument.
func makings(calls []*call, made func(*call) []*entity) (all []making, bulk string) {
	arrays := keep(pointersOf(calls), func(pointer string) bool {
		return every(calls, func(c *call) bool { return len(interp.Items(c.args.At(pointer))) == len(made(c)) }) &&
			some(calls, func(c *call) bool {
				return c.args.At(pointer).Kind() == jsontree.Array && len(made(c)) > 0 &&
					(len(made(c)) > 1 || echoesOf(made(c)[0], c.args.At(pointer).Index(0)) > 0 && c.args.At(pointer).Index(0).Len() > 1)
			})
	})
	if len(arrays) == 0 && !every(calls, func(c *call) bool { return len(made(c)) == 1 }) {
		return nil, ""
	}
	for _, c := range calls {
		if len(arrays) == 0 {
			all = append(all, making{c, made(c)[0], c})
			continue
		}
		left := slices.Clone(made(c))
		for _, item := range interp.Items(c.args.At(arrays[0])) {
			e := best(left, -1, func(e *entity) float64 { return float64(echoesOf(e, item)) })
			all, left = append(all, making{c.forItem(item), e, c}), keep(left, func(other *entity) bool { return other != e })
		}
	}
	return all, last(arrays[:min(len(arrays), 1)])
}

// echoesOf counts an entity's first values that a part of a request holds.
func echoesOf(e *entity, sent *value) int {
	texts := scalars(sent)
	return count(e.kind.columns, func(col *column) bool {
		return col.at(e, 0).IsScalar() && texts[col.at(e, 0).Text()] && col.target == nil
	})
}

// learnInsert finds a rule for each column of the entities that a branch makes. It returns nil if it cannot tell how many.
func (l *learner) learnInsert(b *branch, of []*call, k *kind, made func(*call) []*entity) *model.Effect {
	main := b.main == nil && k == b.kind
	all, bulk := makings(of, made)
	if all = thin(all, 24); len(all) == 0 {
		return nil
	}
	effect := l.insertFrom(b, k, all, main)
	if bulk != "" {
		effect.For, b.used = model.Arg(bulk), append(b.used, bulk)
	}
	return effect
}

func (l *learner) insertFrom(b *branch, k *kind, all []making, main bool) *model.Effect {
	effect := &model.Effect{Action: model.Insert, Table: k.table.Name}
	calls := each(all, func(m making) *call { return m.call })
	sources := append(l.writeSources(b, calls), l.namedRows(b, k, calls)...)
	if b.main != nil {
		sources = append(sources, ownSources(b.kind, model.Bound(ownRows))...)
	}
	for _, earlier := range keep(b.op.Effects, func(f *model.Effect) bool { return f.Action == model.Insert && f != b.main }) {
		sources = append(sources, keep(ownSources(l.kind(earlier.Table), model.Bound(earlier.As)), func(src source) bool {
			return src.trusted && src.column != nil
		})...)
	}
	// References come first, since sequences count within them, then the key and the rest, which may be made from both.
	columns := k.stored()
	rank := func(col *column) int {
		return int(weight(col.target == nil, 1) + weight(col.target == nil && col != k.key, 1) +
			weight(!l.isSent(col) && col.target == nil && col != k.key, 1))
	}
	ranks := map[*column]int{}
	for _, col := range columns {
		ranks[col] = rank(col)
	}
	slices.SortStableFunc(columns, func(a, b *column) int { return ranks[a] - ranks[b] })
	situations := each(all, func(m making) *situation {
		env := withRow(l.env(m.whole, m.whole.before()), l.row(m.entity, m.whole.epoch))
		env.Args, env.Written = m.call.args, l.written(m.whole)
		return situate(m.call, env, sources)
	})
	for _, col := range columns {
		var examples []example
		for i, m := range all {
			if v, known := col.valueIn(m.entity, m.whole.epoch); known && !l.overwritten(col, m.entity, m.whole) {
				examples = append(examples, example{situations[i], v})
			}
		}
		s := &synth{sources: sources, name: col.label(), column: col, creating: true, verb: b.endpoint.verb, otherwise: col.usual(),
			kinds: l.kinds}
		x := l.ruleForNew(s, examples)
		if _, conditional := x.(model.Switch); (s.guessed && len(s.used) == 0 ||
			conditional && !some(s.used, func(src source) bool { return src.common })) && s.direct == nil && col != k.key {
			x = l.likeSiblings(s, examples, x)
		}
		if b.note(s, main); s.direct != nil && s.otherwise == nil &&
			every(calls, func(c *call) bool { return c.args.At(s.direct.pointer) != nil }) {
			b.needs = append(b.needs, s.direct.pointer)
		}
		if x == nil {
			continue
		}
		effect.Set = append(effect.Set, model.Field{Name: col.Name, Value: col.finish(x)})
		if col.options() == nil || s.direct != nil {
			sources = append(slices.Clip(sources), columnSources([]*column{col}, nil, 0.15)...)
			for _, sit := range situations {
				sit.values = append(sit.values, sit.env.Row.Values[col.Name])
			}
		}
	}
	return effect
}

// namedRows returns the columns of an entity of the same kind that an optional argument names, as when a create copies one.
func (l *learner) namedRows(b *branch, k *kind, calls []*call) []source {
	var sources []source
	for _, pointer := range pointersOf(calls) {
		if !b.endpoint.binds(pointer) && copyWords.In(lastName(pointer)) &&
			every(valuesAt(calls, pointer), func(v *value) bool { return k.key.holding(v.Text()) != nil }) {
			b.used = append(b.used, pointer)
			sources = append(sources, columnSources(k.data(), model.Find{Table: k.table.Name, Column: k.key.Name, Value: model.Arg(pointer)}, 0.1)...)
		}
	}
	return sources
}

func (l *learner) ruleForNew(s *synth, examples []example) expr {
	col := s.column
	switch {
	case col == col.kind.key && col.kind.surrogate():
		return model.Next{Table: col.kind.table.Name, Column: col.Name}
	case len(examples) > 0:
		return s.fitOrGuess(examples)
	case col.sharedBy != nil:
		return col.ofSibling(col.sharedBy)
	case len(col.series) == 0:
		return nil
	}
	// No read shows what the new entities had, so go by names and by what other entities have.
	if i := slices.IndexFunc(s.sources, func(src source) bool { return src.pointer != "" && col.affinity(src.name) == 1 }); i >= 0 {
		s.used, s.direct = append(s.used, s.sources[i]), &setter{column: col, pointer: s.sources[i].pointer, convert: asIs}
		return model.Coalesce{s.sources[i].expr, orAbsent(s.otherwise)}
	}
	if twin := col.twin(); twin != nil {
		return model.Col(twin.Name)
	}
	if _, format, isTime := interp.ReadTime(col.values()[0]); isTime && (createdWords.In(col.label()) || updatedWords.In(col.label())) {
		return model.Now{Format: format}
	}
	if col.target != nil && col.Ref.Many {
		return model.Array{}
	}
	return s.otherwise
}

// likeSiblings proposes, for a value that nothing else explains, that of the other entities of the same parent.
func (l *learner) likeSiblings(s *synth, examples []example, guess expr) expr {
	k := s.column.kind
	for _, parent := range keep(k.stored(), func(col *column) bool { return col.target != nil && !col.Ref.Many }) {
		theirs := s.column.ofSibling(parent)
		alone := keep(examples, func(x example) bool { return x.env.Eval(theirs) == nil })
		if len(alone) < len(examples) && len(distinct(wants(alone))) < 2 &&
			s.holds(theirs, keep(examples, func(x example) bool { return x.env.Eval(theirs) != nil })) {
			if len(alone) > 0 {
				guess = model.Const{Value: alone[0].want}
			}
			return model.Coalesce{theirs, guess}
		}
	}
	if !s.guessed {
		return guess
	}
	return model.Const{Value: best(wants(examples), -1, func(v *value) float64 {
		return float64(count(s.column.values(), func(other *value) bool { return jsontree.Equal(v, other) }))
	})}
}

func (col *column) ofSibling(parent *column) expr {
	return model.One{Of: model.Find{Table: col.kind.table.Name, Column: parent.Name, Value: model.Col(parent.Name)}, Value: model.Col(col.Name)}
}

// twin returns the main column of a member that this one shows almost alike.
func (col *column) twin() *column {
	return first(col.kind.stored(), func(other *column) bool {
		both := keep(col.kind.entities, func(e *entity) bool { return len(col.series[e]) > 0 && len(other.series[e]) > 0 })
		return other != col && other.member == col.member && col.member != nil && len(both) > 0 &&
			10*count(both, func(e *entity) bool { return jsontree.Equal(col.at(e, 0), other.at(e, 0)) }) >= 7*len(both)
	})
}

// usual returns the value that a column most likely has when nothing sets it, or nil if it has no such value.
func (col *column) usual() expr {
	if empties := keep(col.values(), interp.IsEmpty); len(empties) > 0 {
		v, _ := commonest(empties)
		return model.Const{Value: v}
	}
	v, n := commonest(col.values())
	switch {
	case col.is(jsontree.Bool) && some(col.values(), func(v *value) bool { return !v.IsTrue() }) && 4*n < 3*len(col.values()):
		return model.Const{Value: jsontree.NewBool(false)}
	case col.options() != nil && n > 1:
		return model.Const{Value: v}
	case col.is(jsontree.Array):
		return model.Array{}
	case proseWords.Has(col.label()) && col.label() != "body" && col.label() != "text" && col.label() != "content":
		return model.Text("")
	}
	return nil
}

// overwritten reports whether a later write may have set a value before any read showed what an earlier one left.
func (l *learner) overwritten(col *column, e *entity, write *call) bool {
	series := col.series[e]
	i := from(series, write.epoch)
	return i < len(series) && i == 0 && some(l.writesBetween(write.epoch, series[0].epoch), func(c *call) bool {
		return slices.Contains(c.touches(), e) &&
			(c.mentions(col, scalars(series[0].value)) >= 2 || c.during(series[0].value) && !write.during(series[0].value))
	})
}

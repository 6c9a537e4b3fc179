package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// reach is rows that a write might change, and the entities that those were in each call.
type reach struct {
	selection
	entities func(*call) []*entity
}

// reaches returns the sets of rows besides its subject that a branch's unexplained changes fall in, nearest first.
func (l *learner) reaches(b *branch) []reach {
	ep := b.endpoint
	changes := slices.Concat(each(b.calls, l.changesOf)...)
	var starts []reach
	if b.op.View == "create" {
		starts = append(starts, reach{selection{rows: model.Bound(ownRows), kind: b.kind}, (*call).made})
	}
	for _, binder := range slices.Backward(ep.binders) {
		if some(b.op.Bindings, func(bound *model.Binding) bool { return bound.Name == binder.name }) {
			starts = append(starts, reach{selection{rows: binder.selected(), kind: binder.kind}, func(c *call) []*entity {
				return c.bound[binder]
			}})
		}
	}
	all := slices.Clone(starts)
	for _, start := range starts {
		key := model.Col(start.kind.key.Name)
		for _, r := range l.routesFrom(start.kind) {
			var rows model.RowSet = model.Chain{First: start.rows, Then: r.rows()}
			if r.to() == start.kind {
				rows = model.Where{Of: rows, Cond: model.Not{Cond: model.Compare{Op: model.In, Left: key,
					Right: model.Each{Of: start.rows, Value: key}}}}
			}
			all = append(all, reach{selection{rows: rows, kind: r.to(), reads: each(r, func(s step) *column {
				return s.column
			}), cost: float64(len(r))}, func(c *call) []*entity {
				epoch := c.epoch - int(weight(b.op.View == "delete", 1))
				reached := slices.Concat(each(start.entities(c), func(e *entity) []*entity { return r.reach(e, epoch) })...)
				return keep(unique(reached), func(e *entity) bool { return !slices.Contains(start.entities(c), e) })
			}})
		}
	}
	slices.SortStableFunc(all, func(a, b reach) int { return int(a.cost - b.cost) })
	if k := b.kind; k != nil {
		others := model.Where{Of: model.All{Table: k.table.Name},
			Cond: model.Not{Cond: model.Compare{Op: model.In, Left: model.Col(k.key.Name),
				Right: model.Each{Of: model.Bound(ownRows), Value: model.Col(k.key.Name)}}}}
		all = append(all, reach{selection{rows: others, kind: k, reads: keep(k.columns, func(col *column) bool {
			return col.options() == nil
		})}, func(c *call) []*entity {
			touched := c.touches()
			return keep(k.entities, func(e *entity) bool { return !slices.Contains(touched, e) })
		}})
	}
	for _, k := range keep(l.kinds, func(k *kind) bool {
		return len(k.entities) == 1 || k.table.Tool != "" || b.endpoint.subject() == nil && b.kind == nil
	}) {
		all = append(all, reach{selection{rows: model.All{Table: k.table.Name}, kind: k}, func(*call) []*entity { return k.entities }})
	}
	return keep(all, func(r reach) bool {
		return some(changes, func(ch change) bool {
			return ch.entity.kind == r.kind && !b.covered[ch] && slices.Contains(r.entities(ch.call), ch.entity)
		})
	})
}

// learnUpdate finds a rule for the columns that a branch changes in a set of rows. For its subject it considers every
// column; for other rows only those with a change still unexplained, and only rules that fit all of the rows.
func (l *learner) learnUpdate(b *branch, r reach, main bool) *model.Effect {
	k := r.kind
	effect := &model.Effect{Action: model.Update, Table: k.table.Name, Rows: r.rows}
	sources := l.writeSources(b, b.calls)
	bulk := b.endpoint.subject()
	if main && bulk.item != "" {
		effect.For, effect.Rows = model.Arg(bulk.pointer), model.Find{Table: k.table.Name, Column: bulk.column.Name,
			Value: model.At{Of: model.Arg("/item"), Pointer: "/" + jsontree.Token(bulk.item)}}
		sources = l.writeSources(b, slices.Concat(each(b.calls, func(c *call) []*call {
			return each(c.args.At(bulk.pointer).Items(), c.forItem)
		})...))
	}
	type touch struct {
		*situation
		entity *entity
	}
	var touches []touch
	for _, c := range thin(b.calls, 24) {
		for _, e := range thin(keep(r.entities(c), func(e *entity) bool { return e.aliveIn(c.epoch-1) && e.aliveIn(c.epoch) }), 24) {
			env := withRow(l.env(c, c.epoch-1), l.row(e, c.epoch))
			env.Old, env.Written = l.row(e, c.epoch-1), l.written(c)
			if effect.For != nil {
				env.Args = bulk.itemFor(c, e).args
			}
			touches = append(touches, touch{situate(c, env, sources), e})
		}
	}
	changes := slices.Concat(each(b.calls, l.changesOf)...)
	// Times come last, since they may depend on whether anything else changed.
	columns := keep(k.stored(), func(col *column) bool { return !col.noisy && len(col.series) > 0 })
	columns = append(keep(columns, func(col *column) bool { return !col.isTime() }), keep(columns, (*column).isTime)...)
	var conditions []source
	var anyChange model.Or
	for _, col := range columns {
		open := keep(changes, func(ch change) bool {
			return ch.column == col && !b.covered[ch] && some(touches, func(t touch) bool { return t.call == ch.call && t.entity == ch.entity })
		})
		if !main && (len(open) == 0 || slices.Contains(r.reads, col) && (col.Ref == nil || col.Ref.Many)) {
			continue
		}
		var examples []example
		for _, t := range keep(touches, func(t touch) bool { return col.confirmed(t.entity, t.call) }) {
			v, _ := col.valueIn(t.entity, t.call.epoch)
			examples = append(examples, example{t.situation, v})
		}
		s := &synth{sources: sources, name: col.label(), column: col, updating: true, verb: b.endpoint.verb, adds: b.endpoint.adds(col),
			otherwise: model.Old(col.Name)}
		s.conditions = append(slices.Clip(conditions), source{expr: slices.Clone(anyChange), far: -0.05})
		if !main {
			s.conditions = append(s.conditions, b.subjectChanges()...)
			if k == b.kind {
				shares := model.Same{Left: model.Old(col.Name), Right: model.One{Of: model.Bound(ownRows), Value: model.Col(col.Name)}}
				s.conditions = append(s.conditions, source{expr: shares, far: 0.3})
			}
			s.conditions = append(s.conditions, each(keep(k.stored(), func(c *column) bool {
				return c.options() != nil
			}), func(c *column) source {
				return source{expr: model.Old(c.Name), name: c.label(), far: 1}
			})...)
		}
		x := s.fit(examples)
		if sure := keep(examples, func(x example) bool { return !s.unchanged(x) || col.seenIn(x.env.Row, x.call.epoch) }); (x == nil ||
			s.guessed) && len(sure) < len(examples) {
			// A value that is the same at the next read may have been changed and changed back.
			s.guessed, examples = false, sure
			x = s.fit(examples)
		}
		if _, conditional := x.(model.Switch); conditional && !main && !col.isTime() {
			x = s.narrowly(examples, x)
		}
		if _, unchanged := x.(model.Old); x == nil && len(open) > 0 && main {
			x = s.nearest(examples)
		} else if unchanged || s.guessed && !main {
			x = nil
		}
		if x == nil {
			continue
		}
		b.note(s, main)
		effect.Set = append(effect.Set, model.Field{Name: col.Name, Value: col.finish(x)})
		changed := model.Not{Cond: model.Same{Left: model.Old(col.Name), Right: model.Col(col.Name)}}
		anyChange, conditions = append(anyChange, changed), append(conditions, source{expr: changed, name: col.label(), far: 0.02})
		for _, ch := range open {
			b.covered[ch] = true
		}
	}
	if main {
		b.replaceOrMerge(effect)
	}
	return effect
}

// subjectChanges returns conditions on what a call sets in its subject, for rules about other rows.
func (b *branch) subjectChanges() []source {
	return each(keep(b.setters, func(s *setter) bool { return s.column.options() != nil || s.column.target != nil }), func(s *setter) source {
		return source{expr: model.Present{Of: model.Arg(s.pointer)}, name: s.column.label(), pointer: s.pointer}
	})
}

func (col *column) seenIn(row *interp.Row, epoch int) bool {
	return some(col.series[col.kind.entities[row.N]], func(o observation) bool { return o.epoch == epoch })
}

// narrowly limits a conditional change in other rows to when all the conditions hold that held for every such change.
func (s *synth) narrowly(examples []example, x expr) expr {
	changed := keep(examples, func(x example) bool { return !s.unchanged(x) })
	var all model.And
	for _, by := range s.discriminators() {
		holds := func(x example) bool { return x.env.Eval(by.expr).IsTrue() }
		if every(changed, holds) && !every(examples, holds) {
			all, s.used = append(all, by.expr), append(s.used, by)
		}
	}
	if to := s.fit(changed); to != nil && len(all) > 1 {
		return model.If{Cond: all, Then: to, Else: model.Old(s.column.Name)}
	}
	return x
}

// nearest explains all but a few examples, which may have been credited to the wrong write.
func (s *synth) nearest(examples []example) expr {
	for i := range examples {
		if rest := slices.Delete(slices.Clone(examples), i, i+1); len(rest) > 0 && len(examples) < 12 && !every(rest, s.unchanged) {
			trial := *s
			trial.depth = 0
			if x := trial.fit(rest); x != nil && len(trial.used) > 0 || x != nil && len(rest) > 1 {
				*s = trial
				s.guessed = true
				return x
			}
		}
	}
	return nil
}

// replaceOrMerge spreads what one column shows to the others: if a member that is left out gets reset, they all do.
func (b *branch) replaceOrMerge(effect *model.Effect) {
	omitted := func(s *setter, holds func(*call, *entity) bool) bool {
		return some(b.calls, func(c *call) bool {
			return c.args.At(s.pointer) == nil &&
				some(c.bound[b.endpoint.subject()], func(e *entity) bool { return s.column.confirmed(e, c) && holds(c, e) })
		})
	}
	if !some(b.setters, func(s *setter) bool {
		return omitted(s, func(c *call, e *entity) bool {
			v, _ := s.column.valueIn(e, c.epoch)
			return slices.Contains(c.changed[e], s.column) && blank(v) && s.column.options() == nil
		})
	}) {
		return
	}
	b.replaces = true
	for _, s := range b.setters {
		keeps := omitted(s, func(c *call, e *entity) bool {
			v, _ := s.column.valueIn(e, c.epoch)
			return !blank(v) && v.Text() != "false"
		})
		if i := slices.IndexFunc(effect.Set, func(f model.Field) bool { return f.Name == s.column.Name }); !keeps &&
			s.column.reset() != nil && !s.edits {
			effect.Set[i].Value = model.If{Cond: model.Present{Of: model.Arg(s.pointer)}, Then: effect.Set[i].Value, Else: s.column.reset()}
		}
	}
}

// reset returns the empty value that a column has in some entities, or nil.
func (col *column) reset() expr {
	if !some(col.values(), interp.IsEmpty) {
		return nil
	}
	return col.usual()
}

// followInvariants keeps a time set exactly while a status has certain values, where all entities show it so and the
// branch can change that status.
func (b *branch) followInvariants(all []*branch) {
	for _, stamp := range keep(b.kind.stored(), func(col *column) bool { return col.isTime() && some(col.values(), interp.IsEmpty) }) {
		for _, s := range keep(b.setters, func(s *setter) bool { return len(s.column.options()) > 1 }) {
			choice, holds := stamp.byStatus(s.column)
			// An action of its own for setting the time suggests that a plain update does not.
			elsewhere := !b.assigns(stamp) && some(all, func(other *branch) bool { return !other.general() && other.assigns(stamp) })
			if !holds || elsewhere || some(b.setters, func(other *setter) bool { return other.column == stamp }) {
				continue
			}
			same := model.Same{Left: model.Old(s.column.Name), Right: model.Col(s.column.Name)}
			b.main.Set = append(keep(b.main.Set, func(f model.Field) bool { return f.Name != stamp.Name }),
				model.Field{Name: stamp.Name, Value: model.If{Cond: same, Then: model.Old(stamp.Name), Else: choice}})
		}
	}
}

func (col *column) byStatus(status *column) (model.Switch, bool) {
	_, format, _ := interp.ReadTime(first(col.values(), isTime))
	choice := model.Switch{On: model.Col(status.Name), Cases: map[string]expr{}, Default: model.Old(col.Name)}
	stamped := map[string]bool{}
	seen := 0
	for _, e := range col.kind.entities {
		for _, o := range col.series[e] {
			v, _ := status.valueIn(e, o.epoch)
			if was, known := stamped[model.CaseOf(v)]; known && was != isTime(o.value) {
				return choice, false
			}
			stamped[model.CaseOf(v)], choice.Cases[model.CaseOf(v)] = isTime(o.value), model.Const{Value: o.value}
			if isTime(o.value) {
				choice.Cases[model.CaseOf(v)] = model.Now{Format: format}
			}
			seen++
		}
	}
	named := col.affinity(status.label()) > 0.3 ||
		some(status.options(), func(v *value) bool { return v.Kind() == jsontree.String && col.affinity(v.Text()) > 0.3 })
	return choice, len(stamped) > 1 && (named || statusWords.In(status.label()) && seen > 5)
}

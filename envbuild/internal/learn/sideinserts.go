package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// learnSideInserts explains the entities that a write makes along the way: first those that its own entity refers to,
// and afterwards the rest.
func (l *learner) learnSideInserts(b *branch, parents bool) {
	for _, k := range l.kinds {
		made := func(c *call) []*entity {
			return keep(c.born, func(e *entity) bool { return e.kind == k && (b.op.View != "create" || !slices.Contains(c.made(), e)) })
		}
		makers := keep(b.calls, func(c *call) bool { return len(made(c)) > 0 })
		if len(makers) > 0 && (k.whenNamed != nil || l.learnMadeByNaming(b, k, makers, made)) {
			continue
		}
		if b.kind == nil || len(makers) == 0 ||
			parents != (b.op.View == "create" && k != b.kind &&
				some(l.routesBetween(b.kind, k), func(r route) bool { return len(r) == 1 && r.upward() })) {
			continue
		}
		effect := l.learnInsert(b, b.calls, k, made)
		when := first(argumentSources(makers), func(src source) bool {
			return every(b.calls, func(c *call) bool { return (c.args.At(src.pointer) != nil) == slices.Contains(makers, c) }) &&
				k.affinity(src.pointer) > 0
		})
		if effect == nil && when.expr != nil {
			if effect = l.learnInsert(b, makers, k, made); effect != nil {
				effect.When = model.Present{Of: when.expr}
			}
		}
		if effect == nil {
			b.endpoint.unexplained = append(b.endpoint.unexplained, "new "+k.table.Name+" entities")
			continue
		}
		effect.As, b.op.Effects = newRows(k), append(b.op.Effects, effect)
	}
}

// learnMadeByNaming recognises entities, such as tags, that come to be when a list of names holds one that is new.
func (l *learner) learnMadeByNaming(b *branch, k *kind, makers []*call, made func(*call) []*entity) bool {
	for _, pointer := range pointersOf(makers) {
		name := first(k.stored(), func(col *column) bool {
			return identifying(col.label()) && every(makers, func(c *call) bool {
				sent := c.args.At(pointer)
				return sent.Index(0).Kind() == jsontree.String &&
					every(made(c), func(e *entity) bool { return scalars(sent)[col.at(e, c.epoch).Text()] })
			})
		})
		if name == nil || k == b.kind {
			continue
		}
		var all []making
		for _, c := range makers {
			for _, e := range made(c) {
				all = append(all, making{c.forItem(name.at(e, c.epoch)), e, c})
			}
		}
		k.whenNamed = l.insertFrom(&branch{endpoint: b.endpoint, op: &model.Operation{}}, k, all, false)
		k.whenNamed.When = model.Not{Cond: model.Exists(model.Find{Table: k.table.Name, Column: name.Name, Value: model.Arg("/item")})}
		return true
	}
	return false
}

// makeWhenNamed makes, before a write's main effect, the entities that it names and that come to be by being named.
func (b *branch) makeWhenNamed() {
	for _, s := range keep(b.setters, (*setter).makesTargets) {
		effect := *s.column.target.kind.whenNamed
		effect.For = model.Arg(s.pointer)
		b.op.Effects = slices.Insert(b.op.Effects, 0, &effect)
	}
}

func (s *setter) makesTargets() bool {
	return s.column.target != nil && s.column.Ref.Many && s.column.target.kind.whenNamed != nil
}

// newRows is what effects call the rows of a kind that a write makes along the way.
func newRows(k *kind) string { return "new " + k.table.Name }

package learn

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// proposeGuards returns the reasons for which a branch might refuse a call, in the order that applications check them.
func (l *learner) proposeGuards(b *branch, failed []*call) []*guard {
	ep := b.endpoint
	var all, late []*guard
	add := func(g guard) {
		if g.branch = b; g.kind == nil {
			g.kind = l.kind(b.op.Table)
		}
		all = append(all, &g)
	}
	if b.op.Table == "" {
		return nil
	}
	for _, binding := range b.op.Bindings {
		binder := first(ep.binders, func(binder *binder) bool { return binder.name == binding.Name })
		if b.op.View == "create" && !binder.inPath() && !binder.many &&
			some(failed, func(c *call) bool { return mentions(c, binder.pointer) && c.record.Status != http.StatusNotFound }) {
			// A reference in the body is validated along with the other members.
			binding.Optional = true
			lacking := model.And{model.Not{Cond: model.Empty{Of: model.Arg(binder.pointer)}},
				model.Not{Cond: model.Exists(model.Bound(binder.name))}}
			late = append(late, &guard{branch: b, cause: danglingReference, fails: lacking, kind: binder.kind, pointer: binder.pointer,
				prior: 2.5, assumed: "the state holds no such " + binder.name})
			continue
		}
		// Where one PUT makes what is missing, another may well do so too, and a borrowed not-found would be a guess.
		mayCreate := ep.tool.Method == http.MethodPut && ep.endsWith(binder.pointer) && some(l.endpoints, func(other *endpoint) bool {
			return other.tool.Method == http.MethodPut && some(other.branches, func(b *branch) bool { return b.op.View == "create" })
		})
		add(guard{cause: missingTarget, binding: binding, kind: binder.kind, pointer: binder.pointer, prior: 3, unlent: mayCreate})
		if binder.many {
			add(guard{cause: missingTarget, fails: someMissing(binder.column, model.Apply{Func: "list", Of: model.Arg(binder.pointer)}),
				kind: binder.kind, pointer: binder.pointer, prior: 2.5, unlent: true})
		}
	}
	for _, pointer := range unique(slices.Concat(pointersOf(b.calls), each(b.setters, func(s *setter) string {
		return s.pointer
	}), slices.Sorted(maps.Keys(b.op.Accepts)))) {
		if !inPath(pointer) && !within(pointer, "/item") {
			b.proposeArgumentGuards(pointer, failed, add)
		}
	}
	for _, s := range keep(b.setters, func(s *setter) bool { return !within(s.pointer, "/item") }) {
		l.proposeSetterGuards(b, s, add)
	}
	for _, li := range ep.lists {
		for _, f := range keep(li.filters, func(f *filter) bool { return f.pointer != "" && f.column != nil && f.column.target != nil }) {
			add(guard{cause: danglingReference, fails: someMissing(f.column.target, model.Arg(f.pointer)), kind: f.column.target.kind,
				column: f.column, pointer: f.pointer, prior: 1.5, unlent: true})
		}
	}
	for _, binder := range keep(ep.binders, func(binder *binder) bool { return !binder.many && len(failed) > 0 || binder == ep.subject() }) {
		l.proposeStateGuards(b, binder, failed, add)
	}
	return append(all, late...)
}

// someMissing holds when a value, or an item of it, is not blank and no row has it in a column.
func someMissing(in *column, named expr) expr {
	item := model.Arg("/item")
	missing := model.And{model.Not{Cond: model.Compare{Op: model.In, Left: item, Right: model.Text(",0")}},
		model.Not{Cond: model.Exists(model.Find{Table: in.kind.table.Name, Column: in.Name, Value: item})}}
	return model.Compare{Op: model.Equal, Left: model.Map{Of: named, Value: missing}, Right: model.Const{Value: jsontree.NewBool(true)}}
}

func (l *learner) proposeSetterGuards(b *branch, s *setter, add func(guard)) {
	col, arg := s.column, model.Arg(s.pointer)
	name := strconv.Quote(interp.ArgumentName(s.pointer))
	if to := col.target; to != nil && !b.endpoint.binds(s.pointer) {
		by := best(to.kind.data(), 0, func(by *column) float64 {
			sent := keep(slices.Concat(each(valuesAt(b.calls, s.pointer), interp.Items)...), func(v *value) bool { return !blank(v) })
			lookup, converts := s.convert(arg).(model.Lookup)
			return weight(converts && lookup.From == by.Name || !converts && by == to, weight(every(sent, (*value).IsScalar), 1))
		})
		if by != nil && !s.edits && !s.makesTargets() {
			add(guard{cause: danglingReference, fails: someMissing(by, arg), kind: to.kind, column: col, pointer: s.pointer, prior: 2,
				assumed: name + " names no " + to.kind.table.Name + " that the state holds"})
		}
	}
	if s.edits || b.op.View != "create" && b.endpoint.binds(s.pointer) || !col.isScalar() || col.target != nil || col.is(jsontree.Bool) {
		return
	}
	k := col.kind
	var clash model.RowSet = model.Find{Table: k.table.Name, Column: col.Name, Value: s.convert(arg)}
	mine := func(c *column) expr {
		if own := first(b.setters, func(own *setter) bool { return own.column == c }); b.op.View == "create" && own != nil {
			return own.convert(model.Arg(own.pointer))
		} else if parent := first(b.endpoint.binders, func(p *binder) bool {
			return c.target != nil && p.kind == c.target.kind
		}); b.op.View == "create" && parent != nil {
			return model.One{Of: model.Bound(parent.name), Value: model.Col(c.target.Name)}
		} else if b.op.View != "create" {
			return model.One{Of: b.main.Rows, Value: model.Col(c.Name)}
		}
		return nil
	}
	if b.op.View != "create" {
		clash = model.Where{Of: clash, Cond: model.Not{Cond: model.Same{Left: model.Col(k.key.Name), Right: mine(k.key)}}}
	}
	if parent := l.parentColumn(k); parent != nil && col != k.key && mine(parent) != nil {
		add(guard{cause: duplicate, fails: model.Exists(clash), column: col, pointer: s.pointer, prior: 0.9 +
			weight(identifying(col.label()), 0.5), wide: true})
		clash = model.Where{Of: clash, Cond: model.Compare{Op: model.Equal, Left: model.Col(parent.Name), Right: mine(parent)}}
	}
	g := guard{cause: duplicate, fails: model.Exists(clash), column: col, pointer: s.pointer, prior: 1 + 0.2*col.affinity(lastName(s.pointer)) +
		weight(col.isUnique(), 0.5) + weight(identifying(col.label()), 0.5)}
	g.held = model.One{Of: clash, Value: model.Col(k.key.Name)}
	if l.addresses(col) || col == k.key {
		g.assumed = "another " + k.table.Name + " has that " + name
	}
	add(g)
}

// parentColumn returns the reference to the parent that routes put a kind's entities under, or nil.
func (l *learner) parentColumn(k *kind) *column {
	return first(k.stored(), func(col *column) bool {
		return col.target != nil && !col.Ref.Many && some(l.endpoints, func(ep *endpoint) bool {
			return some(ep.binders, func(b *binder) bool {
				return b.kind == k && len(b.link) == 1 && b.link[0].column == col || b.inPath() && b.kind == col.target.kind &&
					some(ep.branches, func(br *branch) bool { return br.kind == k && br.op.View == "create" })
			})
		})
	})
}

// proposeStateGuards returns the reasons that lie in a named entity: its status, its children, what its lists hold.
func (l *learner) proposeStateGuards(b *branch, binder *binder, failed []*call, add func(guard)) {
	k, ep := binder.kind, b.endpoint
	of := func(x expr) expr { return model.One{Of: model.Bound(binder.name), Value: x} }
	for _, col := range k.data() {
		held := of(model.Col(col.Name))
		if options := col.options(); len(options) > 1 &&
			(statusWords.In(col.label()) || hiddenWords.In(col.label()) || len(failed) > 0 && ep.write && col.is(jsontree.Bool)) {
			for _, v := range options {
				g := guard{cause: wrongState, kind: k, column: col, state: v, fails: model.Same{Left: held, Right: model.Const{Value: v}}}
				g.prior = 0.2 + weight(statusWords.In(col.label()) || hiddenWords.In(col.label()), 0.3) +
					weight(some(failed, func(c *call) bool { return distinctive(v) && scalarsMention(c.body, v.Text()) }), 1)
				add(g)
			}
		}
		for _, pointer := range keep(pointersOf(ep.calls), func(pointer string) bool { return pointer != binder.pointer }) {
			arg := model.Arg(pointer)
			switch {
			case !ep.write && col.options() != nil && col.affinity(lastName(pointer)) == 1:
				for _, v := range distinct(valuesAt(failed, pointer)) {
					add(guard{cause: wrongState, kind: k, column: col, pointer: pointer, prior: 1.5, unlent: true,
						fails: model.And{model.Same{Left: arg, Right: model.Const{Value: v}},
							model.Not{Cond: model.Compare{Op: model.Equal, Left: held, Right: arg}}}})
				}
			case ep.write && len(failed) > 0 && col.isScalar() && col != k.key && col.affinity(lastName(pointer)) > 0.8 && !b.stores(pointer):
				// The caller must quote the version that it last saw.
				add(guard{cause: wrongState, kind: k, column: col, pointer: pointer, prior: 1.6, unlent: true,
					fails: model.Not{Cond: model.Compare{Op: model.Equal, Left: held, Right: arg}}})
			case ep.write && col.is(jsontree.Array) && b.assigns(col) && len(failed) > 0:
				items, clash := held, expr(nil)
				if key := col.itemKey(); key != "" {
					items, clash = model.Pluck{Of: held, Value: key}, model.Pluck{Of: held, Key: key, Value: "value", Equals: arg, First: true}
				}
				has := model.Compare{Op: model.In, Left: items, Right: arg}
				add(guard{cause: duplicate, kind: k, column: col, pointer: pointer, prior: 1.5, fails: has, held: clash, unlent: true})
				add(guard{cause: missingTarget, kind: k, column: col, pointer: pointer, prior: 1.2, fails: model.Not{Cond: has}, unlent: true})
			}
		}
	}
	if b.op.View != "delete" || len(failed) == 0 {
		return
	}
	for _, s := range keep(l.stepsFrom(k), func(s step) bool { return s.back }) {
		children := model.Chain{First: model.Bound(binder.name), Then: route{s}.rows()}
		g := guard{cause: wrongState, kind: k, column: s.column, prior: 1.6, fails: model.Exists(children), unlent: true}
		g.prior += weight(some(failed, func(c *call) bool { return hintsAt(c.body, s.kind) }), 0.5)
		add(g)
	}
}

func (b *branch) stores(pointer string) bool {
	return some(b.setters, func(s *setter) bool { return s.pointer == pointer })
}

func (b *branch) assigns(col *column) bool {
	return some(b.op.Effects, func(f *model.Effect) bool {
		return f.Table == col.kind.table.Name && some(f.Set, func(set model.Field) bool { return set.Name == col.Name })
	})
}

func scalarsMention(body *value, text string) bool {
	return interp.Holds(model.HasWords, body, jsontree.NewString(text))
}

// mentions reports whether a refusal names an argument.
func mentions(c *call, pointer string) bool {
	name := words.Fold(strings.TrimSuffix(strings.TrimSuffix(lastName(pointer), "_id"), "Id"))
	return pointer != "" && name != "" && strings.Contains(words.Fold(c.body.String()), name)
}

func hintsAt(body *value, k *kind) bool {
	return strings.Contains(words.Fold(body.String()), words.Fold(k.table.Name))
}

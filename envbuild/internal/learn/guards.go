package learn

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
			g.kind = l.kinds[b.table().Index]
		}
		all = append(all, &g)
	}
	if b.table() == nil {
		return nil
	}
	for _, binding := range b.op.Bindings {
		binder := first(ep.binders, func(binder *binder) bool { return binder.name == binding.Name })
		if b.op.View == "create" && !binder.inPath() && !binder.many && some(failed, func(c *call) bool { return mentions(c, binder.pointer) && c.record.Status != http.StatusNotFound }) {
			// A reference in the body is validated along with the other members.
			binding.Optional = true
			lacking := model.And{model.Not{Cond: model.Empty{Of: model.Arg(binder.pointer)}}, model.Not{Cond: model.Exists(model.Bound(binder.name))}}
			late = append(late, &guard{branch: b, cause: danglingReference, fails: lacking, kind: binder.kind, pointer: binder.pointer, prior: 2.5, assumed: "the state holds no such " + binder.name})
			continue
		}
		// Where one PUT makes what is missing, another may well do so too, and a borrowed not-found would be a guess.
		mayCreate := ep.tool.Method == http.MethodPut && ep.endsWith(binder.pointer) && some(l.endpoints, func(other *endpoint) bool {
			return other.tool.Method == http.MethodPut && some(other.branches, func(b *branch) bool { return b.op.View == "create" })
		})
		add(guard{cause: missingTarget, binding: binding, kind: binder.kind, pointer: binder.pointer, prior: 3, unlent: mayCreate})
		if binder.many {
			add(guard{cause: missingTarget, fails: someMissing(binder.column, model.Apply{Func: "list", Of: model.Arg(binder.pointer)}), kind: binder.kind, pointer: binder.pointer, prior: 2.5, unlent: true})
		}
	}
	for _, pointer := range unique(slices.Concat(pointersOf(b.calls), each(b.setters, func(s *setter) string { return s.pointer }), slices.Sorted(maps.Keys(b.op.Accepts)))) {
		if !inPath(pointer) && !within(pointer, "/item") {
			b.proposeArgumentGuards(pointer, failed, add)
		}
	}
	for _, s := range keep(b.setters, func(s *setter) bool { return !within(s.pointer, "/item") }) {
		l.proposeSetterGuards(b, s, add)
	}
	for _, li := range ep.lists {
		for _, f := range keep(li.filters, func(f *filter) bool { return f.pointer != "" && f.column != nil && f.column.target != nil }) {
			add(guard{cause: danglingReference, fails: someMissing(f.column.target, model.Arg(f.pointer)), kind: f.column.target.kind, column: f.column, pointer: f.pointer, prior: 1.5, unlent: true})
		}
	}
	for _, binder := range keep(ep.binders, func(binder *binder) bool { return !binder.many && len(failed) > 0 || binder == ep.subject() }) {
		l.proposeStateGuards(b, binder, failed, add)
	}
	return append(all, late...)
}

func (b *branch) table() *model.Table { return b.op.Table }

// someMissing holds when a value, or an item of it, is not blank and no row has it in a column.
func someMissing(in *column, named expr) expr {
	item := model.Arg("/item")
	missing := model.And{model.Not{Cond: model.Compare{Op: model.In, Left: item, Right: model.Text(",0")}},
		model.Not{Cond: model.Exists(model.Find{Table: in.kind.table, Column: in.Name, Value: item})}}
	return model.Compare{Op: model.Equal, Left: model.Map{Of: named, Value: missing}, Right: model.Const{Value: jsontree.NewBool(true)}}
}

var quotedWord = regexp.MustCompile(`["'“]([\w-]+)\\?["'”]`)

func (b *branch) proposeArgumentGuards(pointer string, failed []*call, add func(guard)) {
	arg, ep := model.Arg(pointer), b.endpoint
	g := guard{pointer: pointer, early: !ep.write || b.op.View == "create" && !some(ep.binders, (*binder).inPath) || ep.binds(pointer)}
	if s := first(b.setters, func(s *setter) bool { return s.pointer == pointer }); s != nil {
		g.column = s.column
	}
	for _, li := range ep.lists {
		if f := first(li.filters, func(f *filter) bool { return f.pointer == pointer }); f != nil {
			g.column = f.column
		}
	}
	with := func(c cause, prior float64, fails expr, assumed string) {
		next := g
		next.cause, next.prior, next.fails, next.assumed = c, prior, fails, assumed
		next.unlent = c == invalidValue && (g.column == nil && ep.write || g.column != nil && g.column == g.column.kind.key)
		add(next)
	}
	needed := ""
	if slices.Contains(b.needs, pointer) || ep.binds(pointer) {
		needed = strconv.Quote(model.ArgumentName(pointer)) + " is missing or empty"
	}
	given := model.Not{Cond: model.Empty{Of: arg}}
	with(requiredMember, 1.5+weight(needed != "", 0.5), model.Not{Cond: model.Present{Of: arg}}, needed)
	with(emptyMember, 2, model.And{model.Present{Of: arg}, model.Empty{Of: arg}}, needed)

	good := keep(valuesAt(b.calls, pointer), func(v *value) bool { return !model.IsEmpty(v) })
	if good == nil && (limitNames.Has(lastName(pointer)) || pageNames.Has(lastName(pointer))) {
		good = []*value{jsontree.NewInt(1)}
	}
	if g.column != nil && (g.column.target == nil || !ep.write) {
		good = append(good, keep(g.column.values(), func(v *value) bool { return v.IsScalar() && v.Text() != "" })...)
	}
	for _, li := range ep.lists {
		if li.query != nil && li.query.Paging.Page == pointer {
			with(invalidValue, 1.2, model.PastLastPage{Query: li.query}, "")
		}
		if x := li.reader(pointer); x != nil {
			g.held = model.UnknownField{Of: x}
			with(invalidValue, 1.5, model.Present{Of: g.held}, "")
			return
		}
	}
	forms := distinct(each(good, func(v *value) *value { return model.Call("form", v) }))
	if len(forms) == 1 && (forms[0].Text() != "string" || some(valuesAt(failed, pointer), func(v *value) bool { return v.Kind() != jsontree.String })) {
		with(invalidValue, 1.4, model.And{given, model.Not{Cond: model.Same{Left: model.Apply{Func: "form", Of: arg}, Right: model.Const{Value: forms[0]}}}}, "")
	}
	switch {
	case len(good) == 0 || !every(good, (*value).IsScalar) || g.column != nil && g.column.target != nil:
	case len(forms) == 1 && forms[0].Text() == "number":
		low, high := slices.MinFunc(good, compareValues), slices.MaxFunc(good, compareValues)
		if !model.AtMost.Holds(low, jsontree.NewInt(1)) {
			low = jsontree.NewInt(0)
		}
		with(invalidValue, 0.8, model.And{given, model.Compare{Op: model.Less, Left: arg, Right: model.Const{Value: low}}}, "")
		if sent := best(valuesAt(failed, pointer), -1e18, func(v *value) float64 { n, _ := model.Integer(v); return -float64(n) }); g.column == nil || g.column.options() == nil {
			high = statedLimit(failed, pointer, high, model.Add{model.Const{Value: sent}, model.Const{Value: jsontree.NewInt(-1)}}.Eval(nil))
		} else {
			high = statedLimit(failed, pointer, high, high)
		}
		outside := model.Or{model.Compare{Op: model.Greater, Left: arg, Right: model.Const{Value: high}}}
		for _, c := range keep(failed, func(c *call) bool { return mentions(c, pointer) }) {
			if stated := numberInText.FindAllString(c.body.String(), -1); slices.Index(stated, high.Text()) > 0 {
				if least := model.Text(stated[slices.Index(stated, high.Text())-1]); model.AtMost.Holds(least.Value, slices.MinFunc(good, compareValues)) {
					outside = append(outside, model.Compare{Op: model.Less, Left: arg, Right: least})
				}
			}
		}
		with(invalidValue, 0.7+weight(len(outside) > 1, 0.15), model.And{given, outside}, "")
	case ep.binds(pointer) || some(good, func(v *value) bool { return strings.ContainsAny(v.Text(), "=<>~") }):
	case g.column != nil && g.column.is(jsontree.String) && (g.column.options() == nil || some(failed, func(c *call) bool { return mentions(c, pointer) && lengthWords.In(c.body.String()) })) && !some(failed, func(c *call) bool {
		return mentions(c, pointer) && count(distinct(good), func(v *value) bool { return scalarsMention(c.body, v.Text()) }) > 1
	}):
		length := model.Apply{Func: "characters", Of: arg}
		lengths := each(good, func(v *value) *value { return model.Call("characters", v) })
		for _, c := range keep(failed, func(c *call) bool { return mentions(c, pointer) && c.args.At(pointer).Text() != "" }) {
			sent := model.Call("characters", c.args.At(pointer))
			for _, text := range numberInText.FindAllString(c.body.String(), -1) {
				if stated := model.Text(text); model.Less.Holds(sent, stated.Value) && model.AtMost.Holds(stated.Value, slices.MinFunc(lengths, compareValues)) {
					with(invalidValue, 1.1, model.And{given, model.Compare{Op: model.Less, Left: length, Right: stated}}, "")
				} else if model.Greater.Holds(sent, stated.Value) && model.AtLeast.Holds(stated.Value, slices.MaxFunc(lengths, compareValues)) {
					with(invalidValue, 1.15, model.Compare{Op: model.Greater, Left: length, Right: stated}, "")
				}
			}
		}
	case g.column != nil && g.column.options() != nil && len(g.column.values()) >= 2*len(g.column.options()), statusWords.In(pointer), some(failed, func(c *call) bool { return mentions(c, pointer) }):
		for _, c := range keep(failed, func(c *call) bool { return c.args.At(pointer) != nil }) {
			good = append(good, listedOptions(c.body, good)...)
			for _, quoted := range quotedWord.FindAllStringSubmatch(c.body.String(), -1) {
				if quoted[1] != c.args.At(pointer).Text() && c.body.Get(quoted[1]) == nil {
					good = append(good, jsontree.NewString(quoted[1]))
				}
			}
		}
		known := model.Const{Value: jsontree.NewArray(distinct(good)...)}
		with(invalidValue, 1, model.And{given, model.Not{Cond: model.Compare{Op: model.HasAll, Left: known, Right: arg}}}, "")
	}
}

var optionList = regexp.MustCompile(`[\w-]+(?:(?:, | or |, or |\|)[\w-]+)+`)

// listedOptions returns the words of a list in a refusal, such as "one of a, b or c", that has a value known to be good.
func listedOptions(body *value, good []*value) []*value {
	for _, list := range optionList.FindAllString(body.String(), -1) {
		options := each(keep(strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", |", r) }), func(word string) bool { return word != "or" }), jsontree.NewString)
		if len(without(options, good)) < len(options) {
			return options
		}
	}
	return nil
}

var numberInText = regexp.MustCompile(`\d+`)

// statedLimit returns a number that a refusal mentions, which is at least the largest value that passed and below the refused one.
func statedLimit(failed []*call, pointer string, passed, otherwise *value) *value {
	for _, c := range failed {
		for _, text := range numberInText.FindAllString(c.body.String(), -1) {
			if n := jsontree.NewString(text); text != strconv.Itoa(c.record.Status) && model.AtLeast.Holds(n, passed) && model.Less.Holds(n, c.args.At(pointer)) {
				return n
			}
		}
	}
	return otherwise
}

func compareValues(a, b *value) int {
	return int(weight(model.Greater.Holds(a, b), 1) - weight(model.Less.Holds(a, b), 1))
}

func (l *learner) proposeSetterGuards(b *branch, s *setter, add func(guard)) {
	col, arg := s.column, model.Arg(s.pointer)
	name := strconv.Quote(model.ArgumentName(s.pointer))
	if to := col.target; to != nil && !b.endpoint.binds(s.pointer) {
		by := best(to.kind.data(), 0, func(by *column) float64 {
			sent := keep(slices.Concat(each(valuesAt(b.calls, s.pointer), model.Items)...), func(v *value) bool { return !blank(v) })
			lookup, converts := s.convert(arg).(model.Lookup)
			return weight(converts && lookup.From == by.Name || !converts && by == to, weight(every(sent, (*value).IsScalar), 1))
		})
		if by != nil && !s.edits && !s.makesTargets() {
			add(guard{cause: danglingReference, fails: someMissing(by, arg), kind: to.kind, column: col, pointer: s.pointer, prior: 2, assumed: name + " names no " + to.kind.table.Name + " that the state holds"})
		}
	}
	if s.edits || b.op.View != "create" && b.endpoint.binds(s.pointer) || !col.isScalar() || col.target != nil || col.is(jsontree.Bool) {
		return
	}
	k := col.kind
	var clash model.RowSet = model.Find{Table: k.table, Column: col.Name, Value: s.convert(arg)}
	mine := func(c *column) expr {
		if own := first(b.setters, func(own *setter) bool { return own.column == c }); b.op.View == "create" && own != nil {
			return own.convert(model.Arg(own.pointer))
		} else if parent := first(b.endpoint.binders, func(p *binder) bool { return c.target != nil && p.kind == c.target.kind }); b.op.View == "create" && parent != nil {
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
		add(guard{cause: duplicate, fails: model.Exists(clash), column: col, pointer: s.pointer, prior: 0.9 + weight(identifying(col.label()), 0.5), wide: true})
		clash = model.Where{Of: clash, Cond: model.Compare{Op: model.Equal, Left: model.Col(parent.Name), Right: mine(parent)}}
	}
	g := guard{cause: duplicate, fails: model.Exists(clash), column: col, pointer: s.pointer, prior: 1 + 0.2*col.affinity(lastName(s.pointer)) + weight(col.isUnique(), 0.5) + weight(identifying(col.label()), 0.5)}
	g.held = model.One{Of: clash, Value: model.Col(k.key.Name)}
	if some(l.endpoints, func(ep *endpoint) bool {
		return some(ep.binders, func(named *binder) bool { return named.column == col })
	}) || col == k.key {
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
		if options := col.options(); len(options) > 1 && (statusWords.In(col.label()) || hiddenWords.In(col.label()) || len(failed) > 0 && ep.write && col.is(jsontree.Bool)) {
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
						fails: model.And{model.Same{Left: arg, Right: model.Const{Value: v}}, model.Not{Cond: model.Compare{Op: model.Equal, Left: held, Right: arg}}}})
				}
			case ep.write && len(failed) > 0 && col.isScalar() && col != k.key && col.affinity(lastName(pointer)) > 0.8 && !b.stores(pointer):
				// The caller must quote the version that it last saw.
				add(guard{cause: wrongState, kind: k, column: col, pointer: pointer, prior: 1.6, unlent: true, fails: model.Not{Cond: model.Compare{Op: model.Equal, Left: held, Right: arg}}})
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
		return f.Table == col.kind.table && some(f.Set, func(set model.Field) bool { return set.Name == col.Name })
	})
}

func scalarsMention(body *value, text string) bool {
	return model.HasWords.Holds(body, jsontree.NewString(text))
}

// reader returns what reads an argument that names fields, as a filter language or an order, or nil.
func (li *list) reader(pointer string) model.FieldReader {
	if li.query != nil && li.query.Sorting != nil && li.query.Sorting.Arg == pointer {
		return model.SortReader{Sorting: li.query.Sorting, Table: li.kind.table}
	}
	for _, f := range li.filters {
		if language, is := f.cond.(model.Matches); is && f.pointer == pointer && language.Field == nil {
			return language
		}
	}
	return nil
}

// mentions reports whether a refusal names an argument.
func mentions(c *call, pointer string) bool {
	name := words.Fold(strings.TrimSuffix(strings.TrimSuffix(lastName(pointer), "_id"), "Id"))
	return pointer != "" && name != "" && strings.Contains(words.Fold(c.body.String()), name)
}

func hintsAt(body *value, k *kind) bool {
	return strings.Contains(words.Fold(body.String()), words.Fold(k.table.Name))
}

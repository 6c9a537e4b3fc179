package learn

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// binder says how a call names an entity: by an argument that equals one of its columns, within a parent if need be.
type binder struct {
	name     string
	kind     *kind
	pointer  string    // empty if the entity is always the same, or follows from the parent alone
	column   *column   // what the argument is compared with
	other    *column   // what else it may be compared with, as where a path takes an id or a slug
	always   *value    // with no pointer or parent: the key of the entity
	many     bool      // the argument lists several
	optional bool      // a create goes on without the argument
	alike    model.And // what else the entity must have as sent
	item     string    // if it lists objects: the member of each that names one
	parent   *binder
	link     route // from the entity to its parent; with no pointer, from the parent to the entity
}

// rows returns the entities that a call names.
func (b *binder) rows() model.RowSet {
	var named expr = model.Arg(b.pointer)
	switch {
	case b.pointer == "" && b.parent != nil:
		return model.Chain{First: model.Bound(b.parent.name), Then: b.link.rows()}
	case b.pointer == "":
		named = model.Const{Value: b.always}
	case b.item != "":
		named = model.Pluck{Of: named, Value: b.item}
	case b.many:
		named = model.Apply{Func: "list", Of: named}
	}
	var rows model.RowSet = model.Find{Table: b.kind.table.Name, Column: b.column.Name, Value: named}
	if b.other != nil {
		rows = model.Either{rows, model.Find{Table: b.kind.table.Name, Column: b.other.Name, Value: named}}
	}
	if b.alike != nil {
		rows = model.Where{Of: rows, Cond: b.alike}
	}
	if b.link != nil {
		key := model.Col(b.parent.kind.key.Name)
		rows = model.Where{Of: rows, Cond: model.Compare{Op: model.Equal,
			Left: model.Each{Of: b.link.rows(), Value: key}, Right: model.One{Of: model.Bound(b.parent.name), Value: key}}}
	}
	return rows
}

// found returns the entity that a call names, or nil.
func (c *call) found(b *binder) *entity {
	if b == nil || len(c.bound[b]) == 0 {
		return nil
	}
	return c.bound[b][0]
}

// locate finds the entities that a call names. It reports false if several fit one value.
func (b *binder) locate(c *call) (found []*entity, clear bool) {
	sent := []*value{c.args.At(b.pointer)}
	if b.item != "" {
		sent = each(sent[0].Items(), func(item *value) *value { return item.Get(b.item) })
	} else if b.many {
		sent = interp.List(sent[0])
	}
	clear = true
	for _, v := range sent {
		by := b.column
		if b.other != nil && by.holding(v.Text()) == nil {
			by = b.other
		}
		holders := by.holding(v.Text())
		if parent := c.found(b.parent); b.link != nil && parent != nil {
			holders = keep(holders, func(e *entity) bool { return slices.Contains(b.link.reach(e, c.epoch), parent) })
		}
		clear = clear && (len(holders) < 2 || b.column == b.kind.key ||
			count(holders, func(e *entity) bool { return e.firstSeen().t <= c.t && e.lastSeen().t >= c.t-5 }) < 2 && len(holders) == 2)
		if slices.Contains(holders, c.item) {
			found = append(found, c.item)
		} else if len(holders) > 0 && v.IsScalar() {
			found = append(found, by.nearest(holders, v.Text(), c.before()))
		}
	}
	return found, clear
}

// bindArguments finds which entities each endpoint's arguments name. Routes that begin alike name them alike.
func (l *learner) bindArguments() {
	for position := 0; ; position++ {
		deep := keep(l.endpoints, func(ep *endpoint) bool { return len(ep.tool.Params) > position })
		if len(deep) == 0 {
			break
		}
		for _, family := range groupBy(deep, func(ep *endpoint) string { return ep.prefix(position) + ep.tool.Params[position].Name }) {
			param := family[0].tool.Params[position]
			segments := strings.Split(family[0].prefix(position), "/")
			l.bind(family, "/path/"+jsontree.Token(param.Name), nounOf(segments[len(segments)-2]))
		}
	}
	// Reads go first, since they show which columns entities are asked for by.
	for _, ep := range slices.Concat(keep(l.endpoints, func(ep *endpoint) bool {
		return !ep.write
	}), keep(l.endpoints, func(ep *endpoint) bool { return ep.write })) {
		pointers := keep(pointersOf(ep.ok), func(pointer string) bool {
			return !inPath(pointer) && every(ep.ok, func(c *call) bool { return !blank(c.args.At(pointer)) }) &&
				(ep.write || len(ep.lists) == 0 || idLike(pointer) && valuesAt(ep.ok, pointer)[0].IsScalar() && len(ep.ok) > 1)
		})
		rank := func(pointer string) int {
			return int(weight(!idLike(pointer), 2) + weight(!naturalKeys.Has(lastName(pointer)), 1))
		}
		slices.SortStableFunc(pointers, func(a, b string) int { return rank(a) - rank(b) })
		for _, pointer := range pointers {
			noun := nounOf(lastName(pointer))
			if name := lastName(pointer); idWords.Has(name) || naturalKeys.Has(name) || noun == "" || pointer == "/body" {
				noun = ep.noun()
			}
			l.bind([]*endpoint{ep}, pointer, noun)
			l.bindItems(ep, pointer)
		}
	}
}

// bindItems recognises a bulk update: a list of objects that each hold the key of a known entity and new values for it.
func (l *learner) bindItems(ep *endpoint, pointer string) {
	k := best(l.kinds, 0.8, func(k *kind) float64 { return k.affinity(ep.noun()) })
	if k == nil || !ep.write || len(k.keys) != 1 || ep.binds(pointer) || some(ep.binders, func(b *binder) bool { return b.kind == k }) {
		return
	}
	b := &binder{kind: k, pointer: pointer, many: true, item: k.keys[0], column: k.columnOf(model.Col(k.keys[0]))}
	if b.column != nil && every(ep.ok, func(c *call) bool {
		found, _ := b.locate(c)
		return len(found) > 0 && len(found) == c.args.At(pointer).Len() && every(found, func(e *entity) bool { return e.firstSeen().t < c.t })
	}) {
		ep.addBinder(b, func(*call) *entity { return nil })
		for _, c := range ep.calls {
			c.bound[b], _ = b.locate(c)
		}
	}
}

// itemFor returns the call as the part of a bulk update that is about one entity sees it.
func (b *binder) itemFor(c *call, e *entity) *call {
	return c.forItem(first(c.args.At(b.pointer).Items(), func(item *value) bool {
		return item.Get(b.item).Text() == b.column.at(e, c.before()).Text()
	}))
}

// prefix returns the path template up to a parameter, with parameters unnamed.
func (ep *endpoint) prefix(position int) string {
	segments := strings.Split(strings.TrimPrefix(ep.tool.PathTemplate, "/"), "/")[:ep.tool.Params[position].Index+1]
	for _, param := range ep.tool.Params[:position+1] {
		segments[param.Index] = "{}"
	}
	return "/" + strings.Join(segments, "/")
}

func (l *learner) bind(family []*endpoint, pointer, noun string) {
	calls := slices.Concat(each(family, func(ep *endpoint) []*call { return ep.ok })...)
	sent := valuesAt(calls, pointer)
	if len(sent) == 0 || some(sent, func(v *value) bool { return v.Kind() == jsontree.Bool || isTime(v) }) {
		return
	}
	many := some(sent, func(v *value) bool {
		return v.Kind() == jsontree.Array || idLike(pointer) && strings.Contains(v.Text(), ",")
	})
	parents := keep(family[0].binders, func(b *binder) bool {
		return !b.many && every(family, func(ep *endpoint) bool { return slices.Contains(ep.binders, b) })
	})
	var candidates []*binder
	for _, k := range l.kinds {
		for _, col := range keep(k.data(), func(col *column) bool { return col.Formula == nil && col.member != nil || col == k.short }) {
			if col.Ref != nil && !slices.Contains(k.keys, col.Name) || !some(sent, func(v *value) bool {
				return some(append(interp.List(v), v), func(v *value) bool { return col.holding(v.Text()) != nil })
			}) {
				continue
			}
			candidates = append(candidates, l.linked(&binder{kind: k, pointer: pointer, column: col, many: many}, parents, calls))
		}
	}
	b := best(candidates, 3, func(b *binder) float64 { return l.rate(b, calls, noun) })
	if b == nil {
		return
	}
	b.addAlternative(calls)
	b.name = b.kind.table.Name
	for n := 2; some(family, func(ep *endpoint) bool {
		return some(ep.binders, func(other *binder) bool { return other.name == b.name })
	}); n++ {
		b.name = b.kind.table.Name + " " + strconv.Itoa(n)
	}
	for _, ep := range family {
		ep.binders = append(ep.binders, b)
		for _, c := range ep.calls {
			c.bound[b], _ = b.locate(c)
		}
	}
}

// addAlternative lets a path name an entity by a second column, if some call does so, or by its number if it takes a slug.
func (b *binder) addAlternative(calls []*call) {
	k := b.kind
	if !b.inPath() || b.link != nil || k.surrogate() {
		return
	}
	unplaced := keep(calls, func(c *call) bool { return b.column.holding(c.args.At(b.pointer).Text()) == nil })
	b.other = first(k.stored(), func(col *column) bool {
		return len(unplaced) > 0 && col != b.column && col.target == nil && col.isUnique() &&
			every(unplaced, func(c *call) bool { return col.holding(c.args.At(b.pointer).Text()) != nil })
	})
	if b.other == nil && b.column != k.key && k.key.isInteger() && slugWords.Has(b.column.label()) {
		b.other = k.key
	}
}

// linked gives a binder the nearest parent that its entities always belong to.
func (l *learner) linked(b *binder, parents []*binder, calls []*call) *binder {
	for _, parent := range slices.Backward(parents) {
		for _, r := range keep(l.routesBetween(b.kind, parent.kind), route.upward) {
			with := *b
			with.parent, with.link = parent, r
			if every(calls, func(c *call) bool {
				loose, _ := b.locate(c)
				strict, _ := with.locate(c)
				return len(strict) == len(loose) || c.found(parent) == nil
			}) && (inPath(b.pointer) || b.column != b.kind.key) {
				return &with
			}
		}
	}
	return b
}

// support counts the calls that speak for and against a binder.
type support struct {
	located      int // it finds an entity
	shown        int // the response is that entity
	related      int // the response's entities belong to it
	contradicted int // the response is another entity
	repeated     int // an earlier binder already finds it
	ambiguous    bool
}

func (l *learner) supportFor(b *binder, calls []*call) (s support) {
	for _, c := range calls {
		ep := c.endpoint
		found, clear := b.locate(c)
		// A number within a parent is ambiguous until the parent's relation is found, which may take this binder.
		awaitsParent := b.kind.scoped || len(ep.binders) > 0 && b.link == nil && counterWords.In(b.column.label())
		if s.ambiguous = !clear && (!b.inPath() || !awaitsParent); s.ambiguous {
			return s
		}
		if c.item != nil && slices.Contains(found, c.item) {
			s.shown++
		} else if c.item != nil && !ep.write && ep.endsWith(b.pointer) && (len(found) > 0 || c.item.kind != b.kind) {
			s.contradicted++
		}
		if len(found) == 0 || b.assigns(c, found[0]) {
			continue
		}
		s.located++
		if some(ep.binders, func(other *binder) bool { return c.found(other) == found[0] }) {
			s.repeated++
		}
		leadsThere := func(r route) bool { return r.upward() && slices.Contains(r.reach(c.shown()[0], c.epoch), found[0]) }
		if rows := c.shown(); len(rows) > 0 && some(l.routesBetween(rows[0].kind, b.kind), leadsThere) {
			s.related++
		}
	}
	return s
}

// assigns reports whether an entity got the argument's value only through the call, which then cannot have found it by that.
func (b *binder) assigns(c *call, e *entity) bool {
	heldBefore := func(o observation) bool { return o.epoch < c.epoch && scalars(o.value)[c.args.At(b.pointer).Text()] }
	return c.endpoint.write && !b.inPath() && !b.many && e.firstSeen().t < c.t && !some(b.column.series[e], heldBefore)
}

// rate weighs the evidence for a binder: what the responses show, how striking the values are, and the names.
func (l *learner) rate(b *binder, calls []*call, noun string) float64 {
	s := l.supportFor(b, calls)
	if s.ambiguous || s.located == s.repeated || s.contradicted > s.shown || 2*s.located <= len(calls) && s.shown == 0 {
		return 0
	}
	col, name, isKey := b.column, lastName(b.pointer), b.column == b.kind.key
	striking := every(valuesAt(calls, b.pointer), func(v *value) bool { return interp.IsEmpty(v) || every(interp.Items(v), distinctive) })
	named := cmp.Or(b.kind.affinity(noun), 0.8*b.kind.affinity(name))
	if isKey && idLike(name) && !idWords.Has(name) && col.affinity(name) == 1 {
		named = 1
	}
	// Outside the path an argument is more often a value than an address.
	unproven := (calls[0].endpoint.write || s.shown == 0) && !isKey && !l.addresses(col)
	unnamed := s.shown < s.located && named < 0.4 && col.affinity(name) < 0.9 && (!striking || !idLike(name))
	if !b.inPath() && (unproven || unnamed) {
		return 0
	}
	byResponse := weight(s.shown > 0 && (striking || named > 0.4 || isKey || b.link != nil), 4) + 2*float64(s.related)/float64(s.located) -
		float64(s.contradicted)
	byValue := weight(striking, 2) + weight(b.link != nil, 0.8) + 2*float64(s.located)/float64(len(calls)) - 2
	byName := 3*named + words.Affinity(col.label(), name) + weight(isKey, 1) -
		weight(!identifying(col.label()) && !counterWords.In(col.label()), 1.5)
	return byResponse + byValue + byName
}

// addresses reports whether some call names an entity by a column.
func (l *learner) addresses(col *column) bool {
	return some(l.endpoints, func(ep *endpoint) bool { return some(ep.binders, func(b *binder) bool { return b.column == col }) })
}

// shown returns the entities that the response is mainly about.
func (c *call) shown() []*entity {
	if c.item != nil {
		return []*entity{c.item}
	}
	if lists := c.endpoint.lists; len(lists) > 0 {
		return c.listed[lists[0]]
	}
	return nil
}

// itemBinder returns the binder of the entity that the endpoint's responses show, if the calls name it.
func (ep *endpoint) itemBinder() *binder {
	return best(ep.binders, 0, func(b *binder) float64 {
		return float64(count(ep.ok, func(c *call) bool { return c.item != nil && c.found(b) == c.item }))
	})
}

// subject returns the binder of what a call is addressed to.
func (ep *endpoint) subject() *binder {
	if b := ep.itemBinder(); b != nil {
		return b
	}
	if b := last(keep(ep.binders, func(b *binder) bool { return inPath(b.pointer) })); b != nil &&
		!some(ep.binders, func(other *binder) bool { return other.many && ep.deletes() || other.item != "" }) {
		return b
	}
	return best(ep.binders, -1, func(b *binder) float64 {
		return b.kind.affinity(ep.noun()) + weight(b.parent != nil, 1) + weight(idWords.Has(lastName(b.pointer)), 1) + weight(b.many, 0.2)
	})
}

func (ep *endpoint) binds(pointer string) bool {
	return some(ep.binders, func(b *binder) bool { return b.pointer == pointer && !b.optional })
}

func (ep *endpoint) addBinder(b *binder, entityOf func(*call) *entity) {
	b.name = b.kind.table.Name
	for some(ep.binders, func(other *binder) bool { return other.name == b.name }) {
		b.name += "'"
	}
	ep.binders = append(slices.Clip(ep.binders), b)
	for _, c := range ep.ok {
		if e := entityOf(c); e != nil {
			c.bound[b] = []*entity{e}
		}
	}
}

// endsWith reports whether an argument is the last segment of the path.
func (ep *endpoint) endsWith(pointer string) bool {
	param := last(ep.tool.Params)
	return pointer == "/path/"+jsontree.Token(param.Name) && param.Index == strings.Count(strings.Trim(ep.tool.PathTemplate, "/"), "/")
}

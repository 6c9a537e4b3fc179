package interp

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *Env) evalPut(x model.Put) *jsontree.Value {
	list := slices.Clone(Items(e.Eval(x.Into)))
	places := map[uint64][]int{} // by the hash of the key
	for i, held := range list {
		hash := jsontree.Hash(keyOf(held, x.Key))
		places[hash] = append(places[hash], i)
	}
	for _, item := range Items(e.Eval(x.Items)) {
		key := keyOf(item, x.Key)
		hash := jsontree.Hash(key)
		if !e.spend(pairCost * int64(len(places[hash]))) {
			return nil
		}
		same := func(i int) bool { return jsontree.Equal(keyOf(list[i], x.Key), key) }
		if i := slices.IndexFunc(places[hash], same); i >= 0 {
			list[places[hash][i]] = item
		} else {
			list, places[hash] = append(list, item), append(places[hash], len(list))
		}
	}
	return jsontree.NewArray(list...)
}

func keyOf(item *jsontree.Value, key string) *jsontree.Value {
	if key == "" {
		return item
	}
	return item.Get(key)
}

func (e *Env) evalDrop(x model.Drop) *jsontree.Value {
	from, values := e.Eval(x.From), jsontree.NewArray(Items(e.Eval(x.Values))...)
	if from.Kind() == jsontree.Object {
		kept := from.Edit()
		for _, name := range values.Items() {
			kept.Set(name.Text(), nil)
		}
		return kept.Object()
	}
	return jsontree.NewArray(slices.DeleteFunc(slices.Clone(Items(from)), func(item *jsontree.Value) bool {
		return e.holds(model.In, keyOf(item, x.Key), values)
	})...)
}

func (e *Env) evalPluck(x model.Pluck) *jsontree.Value {
	var values []*jsontree.Value
	for _, item := range Items(e.Eval(x.Of)) {
		if v := item.Get(x.Value); v != nil &&
			(x.Equals == nil || Holds(model.Equal, item.Get(x.Key), e.Eval(x.Equals))) {
			values = append(values, v)
		}
	}
	if x.First {
		return jsontree.NewArray(values...).Index(0)
	}
	return jsontree.NewArray(values...)
}

func (e *Env) evalMap(x model.Map) *jsontree.Value {
	list := e.Eval(x.Of)
	if list.IsNil() {
		return list
	}
	var values []*jsontree.Value
	outer := e.Args
	for _, item := range Items(list) {
		e.Args = outer.With("item", item)
		if v := e.Eval(x.Value); v != nil {
			values = append(values, v)
		}
	}
	e.Args = outer
	return jsontree.NewArray(values...)
}

func (e *Env) evalMerge(x model.Merge) *jsontree.Value {
	return merge(x.Deep, e.Eval(x.Into), e.Eval(x.Patch))
}

func merge(deep bool, into, patch *jsontree.Value) *jsontree.Value {
	if patch == nil {
		return into
	}
	if patch.Kind() != jsontree.Object || into.Kind() != jsontree.Object {
		return patch
	}
	merged := into.Edit()
	for name, v := range patch.Members() {
		if deep && v.IsNil() {
			v = nil
		} else if deep {
			v = merge(deep, merged.Get(name), v)
		}
		merged.Set(name, v)
	}
	return merged.Object()
}

func (e *Env) evalSortItems(x model.SortItems) *jsontree.Value {
	list := e.Eval(x.Of)
	if list.Kind() != jsontree.Array {
		return list
	}
	if !e.spend(pairCost * int64(list.Len()*bits.Len(uint(list.Len())))) {
		return nil
	}
	items := slices.Clone(list.Items())
	slices.SortStableFunc(items, func(a, b *jsontree.Value) int { return order(keyOf(a, x.By), keyOf(b, x.By)) })
	return jsontree.NewArray(items...)
}

func (e *Env) evalWhenEmpty(x model.WhenEmpty) *jsontree.Value {
	if v := e.Eval(x.Of); !IsEmpty(v) {
		return v
	}
	return x.Is
}

func (e *Env) evalLookup(x model.Lookup) *jsontree.Value {
	v := e.Eval(x.Of)
	rows := model.Find{Table: x.Table, Column: x.From, Value: model.Const{Value: v}}
	switch {
	case v.Kind() == jsontree.Array:
		return e.Eval(model.Each{Of: rows, Value: model.Col(x.To)})
	case v.IsNil():
		return v
	}
	return e.Eval(model.One{Of: rows, Value: model.Col(x.To), Else: jsontree.NewNull()})
}

func (e *Env) evalProject(x model.Project) *jsontree.Value {
	requested := e.Eval(x.Names)
	if IsEmpty(requested) || slices.Contains(x.Everything, requested.Text()) {
		return e.Eval(x.Of)
	}
	names := slices.Clone(x.Always)
	for _, name := range e.list(requested) {
		names = append(names, ProjectedName(name.Text()))
	}
	if object, isObject := x.Of.(*model.Object); isObject {
		for _, name := range names[len(x.Always):] {
			first, _, _ := strings.Cut(name, ".")
			if first != "*" &&
				!slices.ContainsFunc(object.Fields, func(f model.Field) bool { return f.Name == first }) {
				return e.unknown("projection", "no member is known as "+strconv.Quote(first))
			}
		}
	}
	return project(x.Of, names, e)
}

func project(x model.Expr, names []string, e *Env) *jsontree.Value {
	object, isObject := x.(*model.Object)
	if !isObject {
		return e.prune(e.Eval(x), names)
	}
	// Members are dropped before they are computed, so that one nobody asked for cannot raise a unknown.
	var members []jsontree.Member
	for _, field := range object.Fields {
		if below, whole := e.selected(names, field.Name); whole {
			members = append(members, jsontree.M(field.Name, e.Eval(field.Value)))
		} else if below != nil {
			members = append(members, jsontree.M(field.Name, project(field.Value, below, e)))
		}
	}
	return jsontree.NewObject(members...)
}

func (e *Env) prune(v *jsontree.Value, names []string) *jsontree.Value {
	switch v.Kind() {
	case jsontree.Array:
		items := make([]*jsontree.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = e.prune(item, names)
		}
		return jsontree.NewArray(items...)
	case jsontree.Object:
		kept := v.Edit()
		for name, member := range v.Members() {
			if below, whole := e.selected(names, name); below == nil && !whole {
				kept.Set(name, nil)
			} else if !whole {
				kept.Set(name, e.prune(member, below))
			}
		}
		return kept.Object()
	}
	return v
}

// selected returns the names that select within a member, or that all of it is selected.
func (e *Env) selected(names []string, member string) (below []string, whole bool) {
	if !e.spend(stepCost * int64(len(names))) {
		return nil, false
	}
	for _, name := range names {
		if first, rest, nested := strings.Cut(name, "."); first == member || first == "*" {
			if nested {
				below = append(below, rest)
			} else {
				whole = true
			}
		}
	}
	return below, whole && below == nil
}

// ProjectedName returns the member that a term of a projection names, without a modifier as in "body:excerpt(200)".
func ProjectedName(term string) string {
	name, _, _ := strings.Cut(term, ":")
	if !strings.HasSuffix(term, ")") {
		return term
	}
	return name
}

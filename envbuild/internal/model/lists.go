package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Put adds items to an array. An item that is already there, whole or by its Key member, is replaced in place.
type Put struct {
	Into, Items Expr
	Key         string
}

// Eval implements Expr.
func (x Put) Eval(e *Env) *jsontree.Value {
	list := slices.Clone(Items(x.Into.Eval(e)))
	for _, item := range Items(x.Items.Eval(e)) {
		same := func(held *jsontree.Value) bool { return jsontree.Equal(keyOf(held, x.Key), keyOf(item, x.Key)) }
		if i := slices.IndexFunc(list, same); i >= 0 {
			list[i] = item
		} else {
			list = append(list, item)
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

// Drop removes from an array the items that equal, whole or by their Key member, one of Values.
// From an object it removes the members of those names.
type Drop struct {
	From, Values Expr
	Key          string
}

// Eval implements Expr.
func (x Drop) Eval(e *Env) *jsontree.Value {
	from, values := x.From.Eval(e), jsontree.NewArray(Items(x.Values.Eval(e))...)
	if from.Kind() == jsontree.Object {
		for _, name := range values.Items() {
			from = from.With(name.Text(), nil)
		}
		return from
	}
	return jsontree.NewArray(slices.DeleteFunc(slices.Clone(Items(from)), func(item *jsontree.Value) bool {
		return In.Holds(keyOf(item, x.Key), values)
	})...)
}

// Pluck is the Value member of each item of an array or, with Key, of those whose Key member is Equals.
type Pluck struct {
	Of         Expr
	Value, Key string
	Equals     Expr
	First      bool // only the first, and absent if there is none
}

// Eval implements Expr.
func (x Pluck) Eval(e *Env) *jsontree.Value {
	var values []*jsontree.Value
	for _, item := range Items(x.Of.Eval(e)) {
		if v := item.Get(x.Value); v != nil && (x.Key == "" || Equal.Holds(item.Get(x.Key), x.Equals.Eval(e))) {
			values = append(values, v)
		}
	}
	if x.First {
		return jsontree.NewArray(values...).Index(0)
	}
	return jsontree.NewArray(values...)
}

// Map evaluates an expression for each item of an array, which it sees as the argument /item.
type Map struct{ Of, Value Expr }

// Eval implements Expr.
func (x Map) Eval(e *Env) *jsontree.Value {
	list := x.Of.Eval(e)
	if list.IsNil() {
		return list
	}
	var values []*jsontree.Value
	outer := e.Args
	for _, item := range Items(list) {
		e.Args = outer.With("item", item)
		if v := x.Value.Eval(e); v != nil {
			values = append(values, v)
		}
	}
	e.Args = outer
	return jsontree.NewArray(values...)
}

// Merge lays one object's members over another's. With Deep, it does so at every level and null removes a member.
type Merge struct {
	Into, Patch Expr
	Deep        bool
}

// Eval implements Expr.
func (x Merge) Eval(e *Env) *jsontree.Value { return x.merge(x.Into.Eval(e), x.Patch.Eval(e)) }

func (x Merge) merge(into, patch *jsontree.Value) *jsontree.Value {
	if patch == nil {
		return into
	}
	if patch.Kind() != jsontree.Object || into.Kind() != jsontree.Object {
		return patch
	}
	for name, v := range patch.Members() {
		if x.Deep && v.IsNil() {
			v = nil
		} else if x.Deep {
			v = x.merge(into.Get(name), v)
		}
		into = into.With(name, v)
	}
	return into
}

// SortItems orders an array by its items, or by their By member.
type SortItems struct {
	Of Expr
	By string
}

// Eval implements Expr.
func (x SortItems) Eval(e *Env) *jsontree.Value {
	list := x.Of.Eval(e)
	if list.Kind() != jsontree.Array {
		return list
	}
	items := slices.Clone(list.Items())
	slices.SortStableFunc(items, func(a, b *jsontree.Value) int { return order(keyOf(a, x.By), keyOf(b, x.By)) })
	return jsontree.NewArray(items...)
}

// WhenEmpty replaces an empty value, as APIs do that send null or nothing for an empty list.
type WhenEmpty struct {
	Of Expr
	Is *jsontree.Value
}

// Eval implements Expr.
func (x WhenEmpty) Eval(e *Env) *jsontree.Value {
	if v := x.Of.Eval(e); !IsEmpty(v) {
		return v
	}
	return x.Is
}

// Lookup turns the value, or values, of one column of a table into those of another, such as names into ids.
// An empty value passes through, and one that no row holds is left out.
type Lookup struct {
	Table    *Table
	From, To string
	Of       Expr
}

// Eval implements Expr.
func (x Lookup) Eval(e *Env) *jsontree.Value {
	v := x.Of.Eval(e)
	rows := Find{x.Table, x.From, Const{v}}
	switch {
	case v.Kind() == jsontree.Array:
		return Each{Of: rows, Value: Col(x.To)}.Eval(e)
	case v.IsNil():
		return v
	}
	return One{rows, Col(x.To), jsontree.NewNull()}.Eval(e)
}

// Project keeps only the members that a request lists, with dots for nested ones, and those that are always sent.
type Project struct {
	Of         Expr
	Names      Expr
	Always     []string
	Everything []string // words that ask for all members
}

// Eval implements Expr.
func (x Project) Eval(e *Env) *jsontree.Value {
	requested := x.Names.Eval(e)
	if IsEmpty(requested) || slices.Contains(x.Everything, requested.Text()) {
		return x.Of.Eval(e)
	}
	names := slices.Clone(x.Always)
	for _, name := range List(requested) {
		names = append(names, name.Text())
	}
	if object, isObject := x.Of.(*Object); isObject {
		for _, name := range names[len(x.Always):] {
			first, _, _ := strings.Cut(name, ".")
			if first != "*" && !slices.ContainsFunc(object.Fields, func(f Field) bool { return f.Name == first }) {
				return e.doubt("projection", "no member is known as "+strconv.Quote(first))
			}
		}
	}
	return project(x.Of, names, e)
}

func project(x Expr, names []string, e *Env) *jsontree.Value {
	object, isObject := x.(*Object)
	if !isObject {
		return prune(x.Eval(e), names)
	}
	// Members are dropped before they are computed, so that one nobody asked for cannot raise a doubt.
	var members []jsontree.Member
	for _, field := range object.Fields {
		if below, whole := selected(names, field.Name); whole {
			members = append(members, jsontree.M(field.Name, field.Value.Eval(e)))
		} else if below != nil {
			members = append(members, jsontree.M(field.Name, project(field.Value, below, e)))
		}
	}
	return jsontree.NewObject(members...)
}

func prune(v *jsontree.Value, names []string) *jsontree.Value {
	switch v.Kind() {
	case jsontree.Array:
		items := make([]*jsontree.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = prune(item, names)
		}
		return jsontree.NewArray(items...)
	case jsontree.Object:
		for name, member := range v.Members() {
			if below, whole := selected(names, name); below == nil && !whole {
				v = v.With(name, nil)
			} else if !whole {
				v = v.With(name, prune(member, below))
			}
		}
	}
	return v
}

// selected returns the names that select within a member, or that all of it is selected.
func selected(names []string, member string) (below []string, whole bool) {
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

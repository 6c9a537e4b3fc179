package interp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// isType holds when the current object is of a type, by its name or by the members that only a
// fragment on that type shows.
type isType struct {
	model.Local
	name      string
	typename  model.Coalesce
	witnesses model.Or
}

func (x isType) eval(e *Env) *jsontree.Value {
	unknown := e.Unknown
	own := e.Eval(x.typename)
	holds := own.Text() == x.name || e.Eval(x.witnesses).IsTrue()
	if e.Unknown = unknown; !holds && (own == nil || x.witnesses == nil) {
		return e.unknown(projection, "the recording does not show whether this object is a "+x.name)
	}
	return jsontree.NewBool(holds)
}

// selectedObject builds an object of the wanted fields. Unlike an Object's, none of them may be absent.
type selectedObject struct {
	model.Local
	wanted  selection
	members []selectedMember // those of one key are merged
	ledger  *ledger
}

type selectedMember struct {
	field     *selectedField
	condition model.Expr
	value     model.Expr
}

func (x *selectedObject) eval(e *Env) *jsontree.Value {
	if x.ledger.spent += 1 + len(x.members); x.ledger.spent > limits.GraphQLValues {
		e.unknown(projection,
			fmt.Sprintf("the answer would have more than %d members; select less", limits.GraphQLValues))
	}
	names, values := make([]string, 0, len(x.members)), make([]*jsontree.Value, 0, len(x.members))
	for _, member := range x.members {
		if e.Unknown != nil {
			return nil
		}
		if member.condition != nil && !e.Eval(member.condition).IsTrue() {
			continue
		}
		v := e.Eval(member.value)
		if i := slices.Index(names, member.field.key); i < 0 {
			names, values = append(names, member.field.key), append(values, v)
		} else if v != nil {
			v = mergeSelected(values[i], v, x.wanted.below(member.field.key))
			values[i] = v
		}
		if v == nil {
			return e.unknown(projection, fmt.Sprintf("the state holds no value for %q here", member.field.path))
		}
	}
	return jsontree.ObjectOf(names, values)
}

// below returns all that is selected under a key.
func (s selection) below(key string) (below selection) {
	for _, f := range s {
		if f.key == key {
			below = append(below, f.below...)
		}
	}
	return below
}

// mergeSelected joins two views of one value, with members in the wanted order. It returns nil if they disagree.
func mergeSelected(a, b *jsontree.Value, wanted selection) *jsontree.Value {
	switch {
	case a == nil || b == nil || jsontree.Equal(a, b):
		return cmp.Or(a, b)
	case a.Kind() == jsontree.Array && b.Kind() == jsontree.Array && a.Len() == b.Len():
		items := make([]*jsontree.Value, a.Len())
		for i := range items {
			if items[i] = mergeSelected(a.Index(i), b.Index(i), wanted); items[i] == nil {
				return nil
			}
		}
		return jsontree.NewArray(items...)
	case a.Kind() != jsontree.Object || b.Kind() != jsontree.Object || len(wanted) == 0:
		return nil
	}
	merged := jsontree.NewObject()
	for _, f := range wanted {
		v := mergeSelected(a.Get(f.key), b.Get(f.key), wanted.below(f.key))
		if v == nil && a.Get(f.key) != nil {
			return nil
		}
		merged = merged.With(f.key, v)
	}
	return merged
}

// eachObject evaluates a template on a stored object, or on each one in arrays, which it sees as the argument /item.
type eachObject struct {
	model.Local
	of, template model.Expr
}

func (x eachObject) eval(e *Env) *jsontree.Value { return x.on(e, e.Eval(x.of)) }

func (x eachObject) on(e *Env, v *jsontree.Value) *jsontree.Value {
	switch {
	case v.IsNil():
		return v
	case v.IsScalar():
		return nil
	case v.Kind() == jsontree.Array:
		items := make([]*jsontree.Value, v.Len())
		for i, item := range v.Items() {
			if items[i] = x.on(e, item); items[i] == nil {
				return nil
			}
		}
		return jsontree.NewArray(items...)
	}
	outer := e.Args
	e.Args = outer.With("item", v)
	defer func() { e.Args = outer }()
	return e.Eval(x.template)
}

// onlyEmpty is a template that lacks wanted fields, so it can be trusted only when it gives no object.
type onlyEmpty struct {
	model.Local
	of  model.Expr
	why error
}

func (x onlyEmpty) eval(e *Env) *jsontree.Value {
	v := e.Eval(x.of)
	if v.Kind() == jsontree.Object || v.Len() > 0 {
		return e.unknown(projection, x.why.Error())
	}
	return v
}

package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

const typenameField = "__typename"

// tailor cuts the templates of one operation to a caller's selection, with patches from the templates of others.
type tailor struct {
	index *selectionIndex
	own   assignment
	*ledger
}

// ledger is what the tailors of one call share.
type ledger struct {
	objections map[string]error // by path: why a known field could not take the caller's arguments
	reached    map[string]bool  // by path: the field is known with those arguments, so the fault lies below it
	spent      int              // members evaluated
}

// unknown says why the first leaf of a selection cannot be answered.
func (l *ledger) unknown(missing selection) error {
	f := missing[0]
	if l.reached[f.path] && len(f.below) > 0 {
		return l.unknown(f.below)
	}
	if err := l.objections[f.path]; err != nil {
		return err
	}
	return fmt.Errorf("the recording does not show the field %q", f.path)
}

// fit returns a template that gives the wanted fields where the given one gives those shown, and what it cannot give.
// A template that is lent by another operation cannot use this call's variables.
func (t *tailor) fit(template Expr, shown, wanted selection, lender *view) (Expr, selection, error) {
	if object, isObject := template.(*Object); isObject {
		return t.fitObject(object, shown, wanted, lender)
	}
	choices, rebuild := alternatives(template)
	if len(choices) == 0 {
		stored := &Object{}
		for _, f := range shown {
			stored.Fields = append(stored.Fields, Field{f.key, Arg("/item/" + jsontree.Token(f.key))})
		}
		x, missing, err := t.fitObject(stored, shown, wanted, lender)
		return eachObject{template, x}, missing, err
	}
	fitted, missing := make([]Expr, len(choices)), make([]selection, len(choices))
	for i, choice := range choices {
		var err error
		if fitted[i], missing[i], err = t.fit(choice, shown, wanted, lender); err != nil {
			return nil, nil, err
		}
	}
	least := slices.MinFunc(missing, func(a, b selection) int { return a.size() - b.size() })
	for i := range fitted {
		if len(missing[i]) > 0 && !reflect.DeepEqual(missing[i], least) {
			fitted[i] = onlyEmpty{fitted[i], t.unknown(missing[i])}
		}
	}
	return rebuild(fitted), least, nil
}

// fitObject fails if the object shows a row and a field is missing, since every view of its table has then been tried.
func (t *tailor) fitObject(object *Object, shown, wanted selection, lender *view) (Expr, selection, error) {
	here := view{members: membersOf(object), shown: shown}
	if lender != nil {
		here.document, here.op = lender.document, lender.op
	}
	views := append([]view{here}, t.index.views[object.Table]...)
	result := &selectedObject{wanted: wanted, ledger: t.ledger}
	var missing selection
	for _, f := range wanted {
		condition, err := typeCondition(f, views, object.Table)
		if err != nil {
			return nil, nil, err
		}
		parts, rest, err := t.fitField(f, views)
		if err != nil {
			return nil, nil, err
		}
		if name := soleType(views, object.Table); rest != nil && f.name == typenameField && !f.composite && f.values.Len() == 0 && name != "" {
			parts, rest = []Expr{Text(name)}, nil
		}
		for _, part := range parts {
			result.members = append(result.members, selectedMember{f, condition, part})
		}
		if rest != nil {
			missing = append(missing, rest)
		}
	}
	if object.Table != nil && len(missing) > 0 {
		return nil, nil, t.unknown(missing)
	}
	return result, missing, nil
}

// fitField returns the templates that together give a field, and the part of it that none gives, or nil.
func (t *tailor) fitField(f *selectedField, views []view) (parts []Expr, rest *selectedField, err error) {
	for _, v := range views {
		for _, recorded := range v.shown {
			template := v.members[recorded.key]
			if template == nil || !recorded.same(f) || !t.takes(v, recorded, f) {
				continue
			}
			if !f.composite {
				return []Expr{template}, nil, nil
			}
			var lender *view
			if v.document != nil {
				lender = &v
			}
			part, missing, err := t.fit(template, recorded.below, f.below, lender)
			if err != nil || len(missing) == 0 {
				return append(parts, part), nil, err
			}
			t.reached[f.path] = true
			if missing.size() < f.below.size() {
				parts, f = append(parts, part), f.narrowed(missing)
			}
		}
	}
	return parts, f, nil
}

// takes reports whether a recorded field can have the wanted arguments, and binds the call's variables to them.
func (t *tailor) takes(v view, recorded, wanted *selectedField) bool {
	var err error
	if v.document == nil {
		t.own, err = t.own.with(recorded, wanted)
	} else if lent, failed := (assignment{document: v.document}).with(recorded, wanted); failed != nil {
		err = failed
	} else if !lent.asRecorded(v.op) {
		err = fmt.Errorf("the recording does not show %q with the arguments %.200s", wanted.path, wanted.values)
	}
	if err != nil && t.objections[wanted.path] == nil {
		t.objections[wanted.path] = err
	}
	return err == nil
}

// soleType returns the type of a table's rows, if the recorded fragments name just one and the table is called after it.
func soleType(views []view, table *Table) string {
	names := recordedTypes(views)
	if len(names) == 1 && isCalled(table, names[0]) {
		return names[0]
	}
	return ""
}

func isCalled(table *Table, name string) bool {
	return table != nil && words.Fold(name) == words.Fold(table.Name)
}

func recordedTypes(views []view) (names []string) {
	for _, v := range views {
		for _, f := range v.shown {
			for _, name := range f.types {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// typeCondition returns when the fragments around a field apply, or nil for always.
func typeCondition(f *selectedField, views []view, table *Table) (Expr, error) {
	var all And
	for _, name := range f.types {
		is := isType{name: name}
		for _, v := range views {
			for _, recorded := range v.shown {
				member := v.members[recorded.key]
				alsoOutside := func(other *selectedField) bool {
					return other.key == recorded.key && !slices.Contains(other.types, name)
				}
				switch {
				case member == nil:
				case recorded.name == typenameField:
					is.typename = append(is.typename, member)
				case slices.Contains(recorded.types, name) && !slices.ContainsFunc(v.shown, alsoOutside):
					is.witnesses = append(is.witnesses, Present{member})
				}
			}
		}
		switch {
		case len(is.typename)+len(is.witnesses) > 0:
			all = append(all, is)
		case !isCalled(table, name) || len(recordedTypes(views)) > 0 && soleType(views, table) != name:
			return nil, fmt.Errorf("the recording does not show whether the object that holds %q is a %s", f.path, name)
		}
	}
	if all == nil {
		return nil, nil
	}
	return all, nil
}

// isType holds when the current object is of a type, by its name or by the members that only a fragment on that type shows.
type isType struct {
	name      string
	typename  Coalesce
	witnesses Or
}

// Eval implements Expr.
func (x isType) Eval(e *Env) *jsontree.Value {
	doubt := e.Doubt
	own := x.typename.Eval(e)
	holds := own.Text() == x.name || x.witnesses.Eval(e).IsTrue()
	if e.Doubt = doubt; !holds && (own == nil || x.witnesses == nil) {
		return e.doubt(projection, "the recording does not show whether this object is a "+x.name)
	}
	return jsontree.NewBool(holds)
}

// selectedObject builds an object of the wanted fields. Unlike an Object's, none of them may be absent.
type selectedObject struct {
	wanted  selection
	members []selectedMember // those of one key are merged
	ledger  *ledger
}

type selectedMember struct {
	field     *selectedField
	condition Expr
	value     Expr
}

// Eval implements Expr.
func (x *selectedObject) Eval(e *Env) *jsontree.Value {
	if x.ledger.spent += 1 + len(x.members); x.ledger.spent > limits.GraphQLValues {
		e.doubt(projection, fmt.Sprintf("the answer would have more than %d members; select less", limits.GraphQLValues))
	}
	names, values := make([]string, 0, len(x.members)), make([]*jsontree.Value, 0, len(x.members))
	for _, member := range x.members {
		if e.Doubt != nil {
			return nil
		}
		if member.condition != nil && !member.condition.Eval(e).IsTrue() {
			continue
		}
		v := member.value.Eval(e)
		if i := slices.Index(names, member.field.key); i < 0 {
			names, values = append(names, member.field.key), append(values, v)
		} else if v != nil {
			v = mergeSelected(values[i], v, x.wanted.below(member.field.key))
			values[i] = v
		}
		if v == nil {
			return e.doubt(projection, fmt.Sprintf("the state holds no value for %q here", member.field.path))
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
type eachObject struct{ of, template Expr }

// Eval implements Expr.
func (x eachObject) Eval(e *Env) *jsontree.Value { return x.on(e, x.of.Eval(e)) }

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
	return x.template.Eval(e)
}

// onlyEmpty is a template that lacks wanted fields, so it can be trusted only when it gives no object.
type onlyEmpty struct {
	of  Expr
	why error
}

// Eval implements Expr.
func (x onlyEmpty) Eval(e *Env) *jsontree.Value {
	v := x.of.Eval(e)
	if v.Kind() == jsontree.Object || v.Len() > 0 {
		return e.doubt(projection, x.why.Error())
	}
	return v
}

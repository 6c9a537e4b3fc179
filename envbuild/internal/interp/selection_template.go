package interp

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

const typenameField = "__typename"

// tailor cuts the templates of one operation to a caller's selection, with patches from the templates of others.
type tailor struct {
	index *selectionIndex
	own   assignment
	op    *model.Operation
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
func (t *tailor) fit(template model.Expr, shown, wanted selection, lender *view) (model.Expr, selection, error) {
	if choices, rebuild := alternatives(template); len(choices) > 0 {
		fitted, missing, err := t.fitEach(choices, shown, wanted, lender)
		if err != nil {
			return nil, nil, err
		}
		return rebuild(fitted), missing, nil
	}
	object, isObject := template.(*model.Object)
	var x model.Expr
	var missing selection
	var err error
	if isObject {
		x, missing, err = t.fitObject(object, shown, wanted, lender)
	} else {
		x, missing, err = t.fitObject(takenApart(model.Arg("/item"), shown), shown, wanted, lender)
		x, object = eachObject{of: template, template: x}, takenApart(template, shown)
	}
	if len(missing) == 0 || lender != nil {
		return x, missing, err
	}
	if key := t.echoedKey(object, shown); key != nil {
		x, missing, err = t.fitObject(&model.Object{Fields: object.Fields, Table: t.op.Table}, shown, wanted, nil)
		x = model.One{Of: model.Find{Table: t.op.Table, Column: t.index.schema.Table(t.op.Table).Key, Value: key},
			Value: x}
	}
	return x, missing, err
}

// takenApart returns a template of the members of a value that is stored or sent whole.
func takenApart(whole model.Expr, shown selection) *model.Object {
	object := &model.Object{}
	for _, f := range shown {
		object.Fields = append(object.Fields,
			model.Field{Name: f.key, Value: model.At{Of: whole, Pointer: "/" + jsontree.Token(f.key)}})
	}
	return object
}

// fitEach fits templates that stand for each other. What the best of them cannot give is missing.
func (t *tailor) fitEach(choices []model.Expr, shown, wanted selection, lender *view) ([]model.Expr, selection, error) {
	fitted, missing := make([]model.Expr, len(choices)), make([]selection, len(choices))
	for i, choice := range choices {
		var err error
		if fitted[i], missing[i], err = t.fit(choice, shown, wanted, lender); err != nil {
			return nil, nil, err
		}
	}
	least := slices.MinFunc(missing, func(a, b selection) int { return a.size() - b.size() })
	for i := range fitted {
		if len(missing[i]) > 0 && !reflect.DeepEqual(missing[i], least) {
			fitted[i] = onlyEmpty{of: fitted[i], why: t.unknown(missing[i])}
		}
	}
	return fitted, least, nil
}

// echoedKey returns the key of the row that a write is about, if an object stands for that row without reading it:
// it is the root field or is called after the table, and has the key and only fields that other
// views of the table have.
func (t *tailor) echoedKey(object *model.Object, shown selection) (key model.Expr) {
	table := t.index.schema.Table(t.op.Table)
	if !t.op.Writes || table == nil {
		return nil
	}
	for _, f := range shown {
		path, known := strings.Split(f.path, "."), false
		if len(path) < 2 || len(path) > 2 && !isCalled(table.Name, path[len(path)-2]) {
			return nil
		}
		for _, v := range t.index.views[table.Name] {
			if i := slices.IndexFunc(v.shown, f.same); i >= 0 {
				known = true
				if column, _ := v.members[v.shown[i].key].(model.Col); string(column) == table.Key {
					key = membersOf(object)[f.key]
				}
			}
		}
		if !known {
			return nil
		}
	}
	return key
}

// fitObject fails if the object shows a row and a field is missing, since every view of its table has then been tried.
func (t *tailor) fitObject(object *model.Object, shown, wanted selection, lender *view) (model.Expr, selection, error) {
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
		if name := soleType(views, object.Table); rest != nil && f.name == typenameField && !f.composite &&
			f.values.Len() == 0 && name != "" {
			parts, rest = []model.Expr{model.Text(name)}, nil
		}
		for _, part := range parts {
			result.members = append(result.members, selectedMember{f, condition, part})
		}
		if rest != nil {
			missing = append(missing, rest)
		}
	}
	if object.Table != "" && len(missing) > 0 {
		return nil, nil, t.unknown(missing)
	}
	return result, missing, nil
}

// fitField returns the templates that together give a field, and the part of it that none gives, or nil.
func (t *tailor) fitField(f *selectedField, views []view) (parts []model.Expr, rest *selectedField, err error) {
	for _, v := range views {
		for _, recorded := range v.shown {
			template := v.members[recorded.key]
			if template == nil || !recorded.same(f) || !t.takes(v, recorded, f) {
				continue
			}
			if !f.composite {
				return []model.Expr{template}, nil, nil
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

// soleType returns the type of a table's rows, if the recorded fragments name just one and the
// table is called after it.
func soleType(views []view, table string) string {
	names := recordedTypes(views)
	if len(names) == 1 && isCalled(table, names[0]) {
		return names[0]
	}
	return ""
}

func isCalled(table string, name string) bool {
	return table != "" && words.Fold(name) == words.Fold(table)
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
func typeCondition(f *selectedField, views []view, table string) (model.Expr, error) {
	var all model.And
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
					is.witnesses = append(is.witnesses, model.Present{Of: member})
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

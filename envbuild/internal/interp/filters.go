package interp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Operator is a comparison as requests spell it.
type Operator struct {
	Op      model.Op
	Negated bool
}

// On returns the condition that the operator makes of a field and a value.
func (o Operator) On(field, value model.Expr) model.Expr {
	if o.Negated {
		return model.Not{Cond: model.Compare{Op: o.Op, Left: field, Right: value}}
	}
	return model.Compare{Op: o.Op, Left: field, Right: value}
}

var operators = func() map[string]Operator {
	table := map[string]Operator{}
	for operator, spellings := range map[Operator]string{
		{Op: model.Equal}:                   "= == ?= : eq equal equals exact is equalto",
		{Op: model.EqualFold}:               "iexact eqi ieq",
		{Op: model.Equal, Negated: true}:    "!= <> ?!= ne neq not notequal notequals notequalto",
		{Op: model.Less}:                    "< ?< lt lessthan below",
		{Op: model.AtMost}:                  "<= ?<= lte le max before until lessthanorequalto lessthanequal",
		{Op: model.Greater}:                 "> ?> gt greaterthan above",
		{Op: model.AtLeast}:                 ">= ?>= gte ge min after since greaterthanorequalto greaterthanequal",
		{Op: model.In}:                      "in any anyof oneof containsany hassome overlap",
		{Op: model.In, Negated: true}:       "nin notin notany exclude",
		{Op: model.HasAll}:                  "all allof containsall hasevery",
		{Op: model.Contains}:                "contains icontains containsi includes includesinsensitive cont",
		{Op: model.Contains, Negated: true}: "ncontains notcontains",
		{Op: model.Like}:                    "~ ?~ like ilike likeinsensitive",
		{Op: model.Like, Negated: true}:     "!~ ?!~ notlike nlike",
		{Op: model.Prefix}:                  "startswith istartswith prefix",
		{Op: model.Suffix}:                  "endswith iendswith suffix",
		{Op: model.Between}:                 "between range",
		{Op: model.IsNull}:                  "null isnull empty isempty",
		{Op: model.IsNull, Negated: true}:   "nnull notnull nempty notempty exists has",
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			table[spelling] = operator
		}
	}
	return table
}()

// OperatorNamed reads a symbol such as ">=", or a word such as "_gte", "$gte" or "not_in".
func OperatorNamed(name string) (Operator, bool) {
	if operator, known := operators[name]; known {
		return operator, true
	}
	operator, known := operators[strings.Join(words.Split(name), "")]
	return operator, known
}

// NamedFilter reads a query name that holds a field and perhaps an operator: "price", "price__gte", "min_price",
// "filter[price][_gte]". It returns a nil field when the name is not of that kind.
func (t *Table) NamedFilter(name string) (field model.Expr, operator Operator, explicit bool) {
	if len(name) > limits.FieldName {
		return nil, operator, false
	}
	if first, rest, bracketed := strings.Cut(name, "["); bracketed {
		if name = strings.Trim(strings.NewReplacer("][", ".", "]", "").Replace(rest), "."); !filterNames.Has(first) {
			name = strings.Trim(first+"."+name, ".")
		}
	}
	if column := t.named(name, false); column != nil {
		return model.Col(column.Name), Operator{Op: model.Equal}, false
	}
	for i := 1; i < len(name)-1; i++ {
		if !strings.ContainsRune("_.:-", rune(name[i])) && (name[i] < 'A' || name[i] > 'Z') {
			continue
		}
		before, after := strings.TrimRight(name[:i], "_.:-"), strings.TrimLeft(name[i:], "_.:-")
		for _, pair := range [][2]string{{before, after}, {after, before}} {
			if operator, known := OperatorNamed(pair[1]); known && t.Field(pair[0]) != nil {
				return t.Field(pair[0]), operator, true
			}
		}
	}
	return t.Field(name), Operator{Op: model.Equal}, false
}

var filterNames = words.NewSet("filter where q query conditions search")

// parsedFilter is a filter's condition for one value of its argument.
type parsedFilter struct {
	filter model.Matches
	value  *jsontree.Value
	cond   model.Expr
}

func (e *Env) evalMatches(x model.Matches) *jsontree.Value {
	value := e.Args.At(x.Arg)
	for _, p := range e.parsed {
		if p.value == value && p.filter.Table == x.Table && slices.Equal(p.filter.Dialects, x.Dialects) &&
			reflect.DeepEqual(p.filter.Field, x.Field) {
			return e.Eval(p.cond)
		}
	}
	cond, err := e.Schema.Condition(x, value)
	if err != nil {
		cond = model.Unknown{Reason: "unrecorded-request",
			Message: "cannot apply " + strconv.Quote(ArgumentName(x.Arg)) + ": " + err.Error()}
	}
	e.parsed = append(e.parsed, parsedFilter{x, value, cond})
	return e.Eval(cond)
}

// Condition reads a value of the filter's argument, in the filter's dialects.
func (s *Schema) Condition(x model.Matches, v *jsontree.Value) (model.Expr, error) {
	if v.Size() > limits.FilterSize {
		return nil, errors.New("it is too long")
	}
	takesObjects := slices.Contains(x.Dialects, model.FilterObject)
	if takesObjects && strings.HasPrefix(v.Text(), "{") {
		v = Call("parse", v)
	}
	switch {
	case IsEmpty(v):
		return model.And{}, nil
	case v.Kind() == jsontree.Object && takesObjects:
		return s.Table(x.Table).objectFilter(x.Field, "", v)
	case v.Kind() == jsontree.Array:
		var all model.And
		for _, item := range v.Items() {
			cond, err := s.Condition(x, item)
			if err != nil {
				return nil, err
			}
			all = append(all, cond)
		}
		return all, nil
	case v.Kind() == jsontree.Object || !slices.Contains(x.Dialects, model.FilterText):
		return nil, fmt.Errorf("the recording shows it only in the form %s", x.Dialects)
	case len(v.Text()) > limits.FilterText:
		return nil, errors.New("it is too long")
	case x.Field != nil:
		return valueFilter(x.Field, v.Text()), nil
	}
	return s.Table(x.Table).textFilter(v.Text())
}

// valueFilter reads a value that may start with an operator.
func valueFilter(field model.Expr, text string) model.Expr {
	for _, symbol := range []string{">=", "<=", "!=", "><", "!~", ">", "<", "~", "="} {
		if rest, found := strings.CutPrefix(text, symbol); found && symbol == "><" {
			return model.Compare{Op: model.Between, Left: field, Right: model.Text(strings.ReplaceAll(rest, "|", ","))}
		} else if found {
			return operators[symbol].On(field, model.Text(rest))
		}
	}
	if i := strings.IndexAny(text, ".:"); i > 0 {
		name, rest := text[:i], text[i+1:]
		switch operator, known := operators[name]; {
		case name == "not":
			return model.Not{Cond: valueFilter(field, rest)}
		case name == "is" && rest == "null":
			return model.Empty{Of: field}
		case known:
			return operator.On(field, model.Text(strings.Trim(rest, "()")))
		}
	}
	switch {
	case text == "*":
		return model.And{}
	case text == "!*":
		return model.Empty{Of: field}
	case strings.HasPrefix(text, "!"):
		return model.Not{Cond: valueFilter(field, text[1:])}
	}
	return model.Compare{Op: model.In, Left: field, Right: model.Text(strings.ReplaceAll(text, "|", ","))}
}

type unknownField string

func (f unknownField) Error() string { return "no field is known as " + strconv.Quote(string(f)) }

// objectFilter reads an object of conditions. Its members are fields below path, operators on field, or connectives.
func (t *Table) objectFilter(field model.Expr, path string, object *jsontree.Value) (model.Expr, error) {
	if name := object.Get("field"); name.IsScalar() && object.Get("value") != nil {
		spelled := Constant(model.Coalesce{model.Const{Value: object.Get("op")},
			model.Const{Value: object.Get("operator")}, model.Text("eq")})
		object = jsontree.NewObject(jsontree.M(name.Text(),
			jsontree.NewObject(jsontree.M(spelled.Text(), object.Get("value")))))
	}
	if object.Kind() != jsontree.Object {
		return nil, errors.New("a list of conditions may hold only objects")
	}
	var conds []model.Expr
	either := false
	for name, v := range object.Members() {
		if word := words.Fold(v.Text()); name == "operator" && (word == "and" || word == "or") {
			either = word == "or"
			continue
		}
		cond, err := t.memberFilter(field, path, name, v)
		if err != nil {
			return nil, err
		}
		conds = append(conds, cond)
	}
	if either {
		return model.Or(conds), nil
	}
	return model.And(conds), nil
}

func (t *Table) memberFilter(field model.Expr, path, name string, v *jsontree.Value) (model.Expr, error) {
	word := words.Fold(name)
	if (word == "and" || word == "or" || word == "not") && Items(v) != nil && Items(v)[0].Kind() == jsontree.Object {
		var conds []model.Expr
		for _, item := range Items(v) {
			cond, err := t.objectFilter(field, path, item)
			if err != nil {
				return nil, err
			}
			conds = append(conds, cond)
		}
		return map[string]model.Expr{"and": model.And(conds), "or": model.Or(conds),
			"not": model.Not{Cond: model.And(conds)}}[word], nil
	}
	if operator, known := OperatorNamed(name); known && field != nil {
		if v.IsNil() && operator.Op != model.Equal {
			return model.And{}, nil
		}
		return operator.On(field, model.Const{Value: v}), nil
	}
	path = strings.TrimPrefix(path+"."+name, ".")
	if v.Kind() == jsontree.Object {
		return t.objectFilter(t.Field(path), path, v)
	}
	field, operator, _ := t.NamedFilter(path)
	if field == nil {
		return nil, unknownField(path)
	}
	if v.Kind() == jsontree.Array && operator.Op == model.Equal {
		operator.Op = model.In
	}
	return operator.On(field, model.Const{Value: v}), nil
}

func (e *Env) unknownFilterField(x model.Matches) *jsontree.Value {
	_, err := e.Schema.Condition(x, e.Args.At(x.Arg))
	if name, _ := errors.AsType[unknownField](err); name != "" {
		return jsontree.NewString(string(name))
	}
	return nil
}

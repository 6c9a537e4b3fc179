package model

import (
	"errors"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Operator is a comparison as requests spell it.
type Operator struct {
	Op      Op
	Negated bool
}

// On returns the condition that the operator makes of a field and a value.
func (o Operator) On(field, value Expr) Expr {
	if o.Negated {
		return Not{Compare{o.Op, field, value}}
	}
	return Compare{o.Op, field, value}
}

var operators = func() map[string]Operator {
	table := map[string]Operator{}
	for operator, spellings := range map[Operator]string{
		{Op: Equal}:                   "= == ?= : eq equal equals exact is equalto",
		{Op: EqualFold}:               "iexact eqi ieq",
		{Op: Equal, Negated: true}:    "!= <> ?!= ne neq not notequal notequals notequalto",
		{Op: Less}:                    "< ?< lt lessthan below",
		{Op: AtMost}:                  "<= ?<= lte le max before until lessthanorequalto lessthanequal",
		{Op: Greater}:                 "> ?> gt greaterthan above",
		{Op: AtLeast}:                 ">= ?>= gte ge min after since greaterthanorequalto greaterthanequal",
		{Op: In}:                      "in any anyof oneof containsany hassome overlap",
		{Op: In, Negated: true}:       "nin notin notany exclude",
		{Op: HasAll}:                  "all allof containsall hasevery",
		{Op: Contains}:                "contains icontains containsi includes includesinsensitive cont",
		{Op: Contains, Negated: true}: "ncontains notcontains",
		{Op: Like}:                    "~ ?~ like ilike likeinsensitive",
		{Op: Like, Negated: true}:     "!~ ?!~ notlike nlike",
		{Op: Prefix}:                  "startswith istartswith prefix",
		{Op: Suffix}:                  "endswith iendswith suffix",
		{Op: Between}:                 "between range",
		{Op: IsNull}:                  "null isnull empty isempty",
		{Op: IsNull, Negated: true}:   "nnull notnull nempty notempty exists has",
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
func (t *Table) NamedFilter(name string) (field Expr, operator Operator, explicit bool) {
	if len(name) > limits.FieldName {
		return nil, operator, false
	}
	if first, rest, bracketed := strings.Cut(name, "["); bracketed {
		if name = strings.Trim(strings.NewReplacer("][", ".", "]", "").Replace(rest), "."); !filterNames.Has(first) {
			name = strings.Trim(first+"."+name, ".")
		}
	}
	if column := t.named(name, false); column != nil {
		return Col(column.Name), Operator{Op: Equal}, false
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
	return t.Field(name), Operator{Op: Equal}, false
}

var filterNames = words.NewSet("filter where q query conditions search")

// Matches is a condition that the request itself spells out, in one of the common filter languages.
type Matches struct {
	Table *Table
	Arg   string
	// Field, if set, is what the argument tests, with the operator in its value: "gte.5", ">=5", "a|b".
	// Otherwise the argument is an expression such as "a > 5 and b = 'x'", or an object such as {"a": {"$gt": 5}}.
	Field Expr
}

// Eval implements Expr.
func (x Matches) Eval(e *Env) *jsontree.Value {
	cond := e.parsed[x.Table.Name+x.Arg]
	if cond == nil {
		var err error
		if cond, err = x.Parse(e.Args.At(x.Arg)); err != nil {
			cond = Unknown{"unrecorded-request", "cannot apply " + strconv.Quote(ArgumentName(x.Arg)) + ": " + err.Error()}
		}
		if e.parsed == nil {
			e.parsed = map[string]Expr{}
		}
		e.parsed[x.Table.Name+x.Arg] = cond
	}
	return cond.Eval(e)
}

// Parse turns the argument's value into a condition.
func (x Matches) Parse(v *jsontree.Value) (Expr, error) {
	if strings.HasPrefix(v.Text(), "{") {
		v = Call("parse", v)
	}
	switch {
	case IsEmpty(v):
		return And{}, nil
	case v.Kind() == jsontree.Object:
		return x.Table.objectFilter(x.Field, "", v)
	case v.Kind() == jsontree.Array:
		var all And
		for _, item := range v.Items() {
			cond, err := x.Parse(item)
			if err != nil {
				return nil, err
			}
			all = append(all, cond)
		}
		return all, nil
	case len(v.Text()) > limits.FilterText:
		return nil, errors.New("it is too long")
	case x.Field != nil:
		return valueFilter(x.Field, v.Text()), nil
	}
	return x.Table.textFilter(v.Text())
}

// valueFilter reads a value that may start with an operator.
func valueFilter(field Expr, text string) Expr {
	for _, symbol := range []string{">=", "<=", "!=", "><", "!~", ">", "<", "~", "="} {
		if rest, found := strings.CutPrefix(text, symbol); found && symbol == "><" {
			return Compare{Between, field, Text(strings.ReplaceAll(rest, "|", ","))}
		} else if found {
			return operators[symbol].On(field, Text(rest))
		}
	}
	if i := strings.IndexAny(text, ".:"); i > 0 {
		name, rest := text[:i], text[i+1:]
		switch operator, known := operators[name]; {
		case name == "not":
			return Not{valueFilter(field, rest)}
		case name == "is" && rest == "null":
			return Empty{field}
		case known:
			return operator.On(field, Text(strings.Trim(rest, "()")))
		}
	}
	switch {
	case text == "*":
		return And{}
	case text == "!*":
		return Empty{field}
	case strings.HasPrefix(text, "!"):
		return Not{valueFilter(field, text[1:])}
	}
	return Compare{In, field, Text(strings.ReplaceAll(text, "|", ","))}
}

type unknownField string

func (f unknownField) Error() string { return "no field is known as " + strconv.Quote(string(f)) }

// objectFilter reads an object of conditions. Its members are fields below path, operators on field, or connectives.
func (t *Table) objectFilter(field Expr, path string, object *jsontree.Value) (Expr, error) {
	if name := object.Get("field"); name.IsScalar() && object.Get("value") != nil {
		spelled := Coalesce{Const{object.Get("op")}, Const{object.Get("operator")}, Text("eq")}.Eval(nil)
		object = jsontree.NewObject(jsontree.M(name.Text(), jsontree.NewObject(jsontree.M(spelled.Text(), object.Get("value")))))
	}
	if object.Kind() != jsontree.Object {
		return nil, errors.New("a list of conditions may hold only objects")
	}
	var conds []Expr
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
		return Or(conds), nil
	}
	return And(conds), nil
}

func (t *Table) memberFilter(field Expr, path, name string, v *jsontree.Value) (Expr, error) {
	word := words.Fold(name)
	if (word == "and" || word == "or" || word == "not") && Items(v) != nil && Items(v)[0].Kind() == jsontree.Object {
		var conds []Expr
		for _, item := range Items(v) {
			cond, err := t.objectFilter(field, path, item)
			if err != nil {
				return nil, err
			}
			conds = append(conds, cond)
		}
		return map[string]Expr{"and": And(conds), "or": Or(conds), "not": Not{And(conds)}}[word], nil
	}
	if operator, known := OperatorNamed(name); known && field != nil {
		if v.IsNil() && operator.Op != Equal {
			return And{}, nil
		}
		return operator.On(field, Const{v}), nil
	}
	path = strings.TrimPrefix(path+"."+name, ".")
	if v.Kind() == jsontree.Object {
		return t.objectFilter(t.Field(path), path, v)
	}
	field, operator, _ := t.NamedFilter(path)
	if field == nil {
		return nil, unknownField(path)
	}
	if v.Kind() == jsontree.Array && operator.Op == Equal {
		operator.Op = In
	}
	return operator.On(field, Const{v}), nil
}

// FieldReader is a part of a query that takes the names of fields from the request.
type FieldReader interface {
	unknownField(*Env) string
}

func (x Matches) unknownField(e *Env) string {
	var name unknownField
	_, err := x.Parse(e.Args.At(x.Arg))
	errors.As(err, &name)
	return string(name)
}

// SortReader is the FieldReader of an order.
type SortReader struct {
	Sorting *Sorting
	Table   *Table
}

func (x SortReader) unknownField(e *Env) string {
	for _, term := range SortTerms(e.Args.At(x.Sorting.Arg)) {
		if x.Sorting.Named[term.Name] == nil && x.Table.Field(term.Name) == nil {
			return term.Name
		}
	}
	return ""
}

// UnknownField is the first name in a request's filter or order that no field has, and absent if there is none.
type UnknownField struct{ Of FieldReader }

// Eval implements Expr.
func (x UnknownField) Eval(e *Env) *jsontree.Value {
	if name := x.Of.unknownField(e); name != "" {
		return jsontree.NewString(name)
	}
	return nil
}

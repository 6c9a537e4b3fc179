package model

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// Expr computes a value. A nil result is "absent": the member is left out, or the condition does not hold.
type Expr interface {
	Eval(*Env) *jsontree.Value
}

// Env is what one call's expressions can see.
type Env struct {
	World *World
	Call  *manifest.Call
	Args  *jsontree.Value // see Arguments
	Bound map[string]*Row
	Row   *Row // the row that Col reads
	Old   *Row // during an update, Row before it
	Now   time.Time
	Pages []*Page // the result of each of the operation's queries
	// Written holds the rows that effects have written, under their As names.
	Written map[string][]*Row

	// Doubt is set by an expression that cannot know its value. The call is then declined.
	Doubt *Doubt

	tables   []*Table
	seed     string
	draws    int
	depth    int
	position int // of Row within the Each that is running

	parsed    map[string]Expr
	memo      *memo // nil while the model is being learned
	refreshed map[showingIn]*jsontree.Value
}

// Doubt is why an answer cannot be trusted.
type Doubt struct{ Reason, Message string }

func (e *Env) doubt(reason, message string) *jsontree.Value {
	if e.Doubt == nil {
		e.Doubt = &Doubt{reason, message}
	}
	return nil
}

// On evaluates x with row as the current one.
func (e *Env) On(row *Row, x Expr) *jsontree.Value {
	outer := e.Row
	e.Row = row
	v := x.Eval(e)
	e.Row = outer
	return v
}

// maxFormulaDepth stops formulas that loaded rows have tied into a cycle.
const maxFormulaDepth = 32

// Value returns a row's stored or computed column.
func (e *Env) Value(row *Row, name string) *jsontree.Value {
	if row == nil {
		return nil
	}
	if v := row.Values[name]; v != nil {
		return v
	}
	switch column := row.Table.Column(name); {
	case column == nil:
	case column.Formula != nil && e.depth < maxFormulaDepth:
		e.depth++
		defer func() { e.depth-- }()
		return e.On(row, column.Formula)
	case column.Required:
		return e.doubt("incomplete-entities", "the state holds no "+strconv.Quote(name)+" for one "+row.Table.Name)
	}
	return nil
}

// Const is a fixed value.
type Const struct{ Value *jsontree.Value }

// Eval implements Expr.
func (x Const) Eval(*Env) *jsontree.Value { return x.Value }

// Text is short for a constant string.
func Text(s string) Const { return Const{jsontree.NewString(s)} }

// Arg is a request value, by its pointer into the arguments.
type Arg string

// Eval implements Expr.
func (x Arg) Eval(e *Env) *jsontree.Value { return e.Args.At(string(x)) }

// Col is a column of the current row.
type Col string

// Eval implements Expr.
func (x Col) Eval(e *Env) *jsontree.Value { return e.Value(e.Row, string(x)) }

// Old is the value that a column stored before the update that is running.
type Old string

// Eval implements Expr.
func (x Old) Eval(e *Env) *jsontree.Value {
	if e.Old == nil {
		return nil
	}
	return e.Old.Values[string(x)]
}

// Field is a named expression: a member, a header or an assignment.
type Field struct {
	Name  string
	Value Expr
}

// Object builds an object of the fields that are not absent.
type Object struct {
	Fields []Field
	Table  *Table // set when it shows the current row
}

// Eval implements Expr.
func (x *Object) Eval(e *Env) *jsontree.Value {
	if x.Table != nil && e.memo != nil && e.Row != nil {
		return e.memo.show(e, x)
	}
	return x.build(e)
}

func (x *Object) build(e *Env) *jsontree.Value {
	names, values := make([]string, 0, len(x.Fields)), make([]*jsontree.Value, 0, len(x.Fields))
	for _, field := range x.Fields {
		if v := field.Value.Eval(e); v != nil {
			names, values = append(names, field.Name), append(values, v)
		}
	}
	return jsontree.ObjectOf(names, values)
}

// Array builds an array of the items that are not absent.
type Array []Expr

// Eval implements Expr.
func (x Array) Eval(e *Env) *jsontree.Value {
	var items []*jsontree.Value
	for _, item := range x {
		if v := item.Eval(e); v != nil {
			items = append(items, v)
		}
	}
	return jsontree.NewArray(items...)
}

// At is a part of another value, by JSON pointer.
type At struct {
	Of      Expr
	Pointer string
}

// Eval implements Expr.
func (x At) Eval(e *Env) *jsontree.Value { return x.Of.Eval(e).At(x.Pointer) }

// Concat is a text template. It is absent if any part is absent or null.
type Concat []Expr

// Eval implements Expr.
func (x Concat) Eval(e *Env) *jsontree.Value {
	text := make([]byte, 0, 128)
	for _, part := range x {
		v := part.Eval(e)
		if v.IsNil() {
			return nil
		}
		text = append(text, TextOf(v)...)
	}
	return jsontree.NewString(string(text))
}

// Coalesce is the first value that is not absent.
type Coalesce []Expr

// Eval implements Expr.
func (x Coalesce) Eval(e *Env) *jsontree.Value {
	for _, choice := range x {
		if v := choice.Eval(e); v != nil {
			return v
		}
	}
	return nil
}

// If chooses by a condition.
type If struct{ Cond, Then, Else Expr }

// Eval implements Expr.
func (x If) Eval(e *Env) *jsontree.Value {
	if x.Cond.Eval(e).IsTrue() {
		return x.Then.Eval(e)
	}
	return x.Else.Eval(e)
}

// Switch chooses by a value's JSON text, with "" for an absent one.
type Switch struct {
	On      Expr
	Cases   map[string]Expr
	Default Expr
}

// CaseOf returns the key of Switch.Cases that a value selects.
func CaseOf(v *jsontree.Value) string {
	if v == nil {
		return ""
	}
	return v.String()
}

// Eval implements Expr.
func (x Switch) Eval(e *Env) *jsontree.Value {
	if chosen := x.Cases[CaseOf(x.On.Eval(e))]; chosen != nil {
		return chosen.Eval(e)
	}
	return x.Default.Eval(e)
}

// Unknown stands where the recording teaches nothing; reaching it declines the call.
type Unknown Doubt

// Eval implements Expr.
func (x Unknown) Eval(e *Env) *jsontree.Value { return e.doubt(x.Reason, x.Message) }

// Add sums numbers, skipping absent ones. The sum is a string if the first term is.
type Add []Expr

// Eval implements Expr.
func (x Add) Eval(e *Env) *jsontree.Value {
	terms := Array(x).Eval(e)
	sum := total(terms)
	if terms.Index(0).Kind() == jsontree.String {
		return jsontree.NewString(sum.Text())
	}
	return sum
}

// Product multiplies numbers. It is absent if any of them is not one.
type Product []Expr

// Eval implements Expr.
func (x Product) Eval(e *Env) *jsontree.Value {
	product := 1.0
	for _, factor := range x {
		f, isNumber := number(factor.Eval(e))
		if !isNumber {
			return nil
		}
		product *= f
	}
	if math.IsInf(product, 0) {
		return nil
	}
	return jsontree.NewNumber(strconv.FormatFloat(product, 'g', 15, 64))
}

// Items returns an array's items, nothing for null or absent, and any other value as the only item.
func Items(v *jsontree.Value) []*jsontree.Value {
	switch {
	case v.Kind() == jsontree.Array:
		return v.Items()
	case v.IsNil():
		return nil
	}
	return []*jsontree.Value{v}
}

// TextOf returns a scalar's text, and any other value's JSON.
func TextOf(v *jsontree.Value) string {
	if v.IsScalar() {
		return v.Text()
	}
	return v.String()
}

// Integer reads an integer from a number or from a string of digits.
func Integer(v *jsontree.Value) (int64, bool) {
	if !looksNumeric(v.Text()) {
		return 0, false
	}
	n, err := strconv.ParseInt(v.Text(), 10, 64)
	return n, err == nil
}

func number(v *jsontree.Value) (float64, bool) {
	if !looksNumeric(v.Text()) {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.Text(), 64)
	return f, err == nil
}

// looksNumeric spares most strings the cost of a failed parse.
func looksNumeric(text string) bool {
	return text != "" && strings.Trim(text, "0123456789.eE+-") == "" && strings.LastIndexByte(text, '-') < 1+strings.IndexAny(text, "eE")+1
}

func total(terms *jsontree.Value) *jsontree.Value {
	var whole int64
	var fraction float64
	for _, term := range Items(terms) {
		if n, ok := Integer(term); ok {
			whole += n
		} else if f, ok := number(term); ok {
			fraction += f
		}
	}
	if fraction == 0 {
		return jsontree.NewInt(whole)
	}
	return jsontree.NewNumber(strconv.FormatFloat(float64(whole)+fraction, 'g', 15, 64))
}

package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rea-env/rea/internal/jsontree"
)

// Op is a way to compare a row's value with a request's.
type Op string

// The operators, spelled to read well in a tool description. One that compares with an array holds if it holds for any item.
const (
	Equal     Op = "equals"
	EqualFold Op = "equals, in any case,"
	Less      Op = "is below"
	AtMost    Op = "is at most"
	Greater   Op = "is above"
	AtLeast   Op = "is at least"
	In        Op = "is one of"
	HasAll    Op = "has all of"
	Contains  Op = "contains"
	HasWords  Op = "has the words"
	HasParts  Op = "contains each word of"
	Prefix    Op = "starts with"
	Suffix    Op = "ends with"
	Like      Op = "matches the pattern"
	Between   Op = "is between"
	IsNull    Op = "is empty is"
)

// Compare is a condition on two values. Types are loose, since a query string has only text.
type Compare struct {
	Op          Op
	Left, Right Expr
}

// Eval implements Expr.
func (x Compare) Eval(e *Env) *jsontree.Value {
	return jsontree.NewBool(x.Op.Holds(x.Left.Eval(e), x.Right.Eval(e)))
}

// Holds compares two values.
func (op Op) Holds(left, right *jsontree.Value) bool {
	switch op {
	case IsNull:
		wanted, _ := Truth(right)
		return IsEmpty(left) == wanted
	case In:
		return slices.ContainsFunc(List(right), func(v *jsontree.Value) bool { return Equal.Holds(left, v) })
	case HasAll:
		return !slices.ContainsFunc(List(right), func(v *jsontree.Value) bool { return !Equal.Holds(left, v) })
	case Between:
		bounds := List(right)
		return len(bounds) == 2 && AtLeast.Holds(left, bounds[0]) && AtMost.Holds(left, bounds[1])
	case HasWords, HasParts:
		return op.hasTerms(left, right.Text())
	}
	switch {
	case left.Kind() == jsontree.Array && right.Kind() != jsontree.Array:
		return slices.ContainsFunc(left.Items(), func(item *jsontree.Value) bool { return op.Holds(item, right) })
	case right.IsNil() || left.IsNil():
		return op == Equal && left.IsNil() && right.IsNil()
	case !left.IsScalar() || !right.IsScalar():
		return op == Equal && jsontree.Equal(left, right)
	}
	return op.holdsForScalars(left, right)
}

func (op Op) holdsForScalars(left, right *jsontree.Value) bool {
	switch op {
	case Equal:
		return left.Text() == right.Text() || (left.Kind() != jsontree.String || looksLikeDate(left.Text())) && order(left, right) == 0
	case Less:
		return order(left, right) < 0
	case AtMost:
		return order(left, right) <= 0
	case Greater:
		return order(left, right) > 0
	case AtLeast:
		return order(left, right) >= 0
	}
	text, term := strings.ToLower(left.Text()), strings.ToLower(right.Text())
	switch op {
	case EqualFold:
		return text == term
	case Prefix:
		return strings.HasPrefix(text, term)
	case Suffix:
		return strings.HasSuffix(text, term)
	case Contains:
		return strings.Contains(text, term)
	}
	return matchesPattern(text, term)
}

// matchesPattern takes % or * for any run of text. A pattern with neither matches anywhere.
func matchesPattern(text, pattern string) bool {
	parts := strings.Split(strings.ReplaceAll(pattern, "*", "%"), "%")
	if len(parts) == 1 {
		return strings.Contains(text, pattern)
	}
	text, found := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if found {
			_, text, found = strings.Cut(text, part)
		}
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}

func (op Op) hasTerms(texts *jsontree.Value, query string) bool {
	var all strings.Builder
	texts.Walk(func(_ string, v *jsontree.Value) { all.WriteString(strings.ToLower(v.Text()) + " ") })
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var held []string
	if op == HasWords {
		held = strings.FieldsFunc(all.String(), isGap)
	}
	for term := range strings.FieldsFuncSeq(strings.ToLower(query), isGap) {
		if op == HasWords && !slices.Contains(held, term) || !strings.Contains(all.String(), term) {
			return false
		}
	}
	return true
}

// order compares two scalars as booleans, numbers or times where both can be read so, else as text.
func order(left, right *jsontree.Value) int {
	if left.Kind() == jsontree.Bool {
		if b, ok := Truth(right); ok {
			return strings.Compare(left.Text(), strconv.FormatBool(b))
		}
	}
	if a, ok := Integer(left); ok {
		if b, ok := Integer(right); ok {
			return cmp.Compare(a, b)
		}
	}
	if a, ok := number(left); ok {
		if b, ok := number(right); ok {
			return cmp.Compare(a, b)
		}
	}
	if a, _, ok := ReadTime(left); ok {
		if b, _, ok := ReadTime(right); ok {
			return a.Compare(b)
		}
	}
	return strings.Compare(left.Text(), right.Text())
}

// Truth reads a boolean in any of its usual spellings.
func Truth(v *jsontree.Value) (value, ok bool) {
	switch strings.ToLower(v.Text()) {
	case "true", "1", "yes", "on":
		return true, true
	case "false", "0", "no", "off":
		return false, true
	}
	return false, false
}

// IsEmpty reports whether a value is absent, null, "", [] or {}.
func IsEmpty(v *jsontree.Value) bool { return v.Text() == "" && v.Len() == 0 }

// List reads several values from an array, from JSON array text or from comma-separated text.
func List(v *jsontree.Value) []*jsontree.Value {
	if v.Kind() != jsontree.String {
		return Items(v)
	}
	if strings.HasPrefix(v.Text(), "[") {
		if parsed, err := jsontree.Parse([]byte(v.Text())); err == nil {
			return parsed.Items()
		}
	}
	var items []*jsontree.Value
	for item := range strings.SplitSeq(v.Text(), ",") {
		items = append(items, jsontree.NewString(strings.TrimSpace(item)))
	}
	return items
}

// And holds when every condition does.
type And []Expr

// Eval implements Expr.
func (x And) Eval(e *Env) *jsontree.Value {
	return jsontree.NewBool(!slices.ContainsFunc(x, func(cond Expr) bool { return !cond.Eval(e).IsTrue() }))
}

// Or holds when any condition does.
type Or []Expr

// Eval implements Expr.
func (x Or) Eval(e *Env) *jsontree.Value {
	return jsontree.NewBool(slices.ContainsFunc(x, func(cond Expr) bool { return cond.Eval(e).IsTrue() }))
}

// Not holds when its condition does not.
type Not struct{ Cond Expr }

// Eval implements Expr.
func (x Not) Eval(e *Env) *jsontree.Value { return jsontree.NewBool(!x.Cond.Eval(e).IsTrue()) }

// Present holds when a value is not absent.
type Present struct{ Of Expr }

// Eval implements Expr.
func (x Present) Eval(e *Env) *jsontree.Value { return jsontree.NewBool(x.Of.Eval(e) != nil) }

// Empty holds when a value is absent, null, "", [] or {}.
type Empty struct{ Of Expr }

// Eval implements Expr.
func (x Empty) Eval(e *Env) *jsontree.Value { return jsontree.NewBool(IsEmpty(x.Of.Eval(e))) }

// Same holds when two values are the same JSON.
type Same struct{ Left, Right Expr }

// Eval implements Expr.
func (x Same) Eval(e *Env) *jsontree.Value {
	return jsontree.NewBool(jsontree.Equal(x.Left.Eval(e), x.Right.Eval(e)))
}

package interp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// holds is [Holds] at the call's expense, which is that of every pair of items that it may compare.
func (e *Env) holds(op model.Op, left, right *jsontree.Value) bool {
	if op == model.In && left.IsNil() && right.Kind() == jsontree.String && !strings.HasPrefix(right.Text(), "[") {
		return false // an argument that was not given is among no words, so they need no splitting
	}
	pairs := max(left.Len(), 1)
	switch op {
	case model.In, model.HasAll, model.Between:
		pairs *= len(e.list(right))
		if right.Kind() == jsontree.String {
			right = e.split.items
		}
	case model.HasWords, model.HasParts, model.Like:
		pairs = (1 + int(left.Size())/pairCost) * (1 + len(right.Text())/8)
	}
	return (pairs <= 1 || e.spend(pairCost*int64(pairs))) && Holds(op, left, right)
}

// list is [List], which a filter asks of one argument for each row.
func (e *Env) list(v *jsontree.Value) []*jsontree.Value {
	if v.Kind() != jsontree.String {
		return Items(v)
	}
	if e.split.text != v {
		e.split.text, e.split.items = v, jsontree.NewArray(List(v)...)
		e.spend(pairCost * int64(e.split.items.Len()))
	}
	return e.split.items.Items()
}

// Holds compares two values.
func Holds(op model.Op, left, right *jsontree.Value) bool {
	switch op {
	case model.IsNull:
		wanted, _ := Truth(right)
		return IsEmpty(left) == wanted
	case model.In:
		return slices.ContainsFunc(List(right), func(v *jsontree.Value) bool { return Holds(model.Equal, left, v) })
	case model.HasAll:
		return !slices.ContainsFunc(List(right), func(v *jsontree.Value) bool { return !Holds(model.Equal, left, v) })
	case model.Between:
		bounds := List(right)
		return len(bounds) == 2 && Holds(model.AtLeast, left, bounds[0]) && Holds(model.AtMost, left, bounds[1])
	case model.HasWords, model.HasParts:
		return hasTerms(op, left, right.Text())
	}
	switch {
	case left.Kind() == jsontree.Array && right.Kind() != jsontree.Array:
		return slices.ContainsFunc(left.Items(), func(item *jsontree.Value) bool { return Holds(op, item, right) })
	case right.IsNil() || left.IsNil():
		return op == model.Equal && left.IsNil() && right.IsNil()
	case !left.IsScalar() || !right.IsScalar():
		return op == model.Equal && jsontree.Equal(left, right)
	}
	return holdsForScalars(op, left, right)
}

func holdsForScalars(op model.Op, left, right *jsontree.Value) bool {
	switch op {
	case model.Equal:
		return left.Text() == right.Text() ||
			(left.Kind() != jsontree.String || looksLikeDate(left.Text())) && order(left, right) == 0
	case model.Less:
		return order(left, right) < 0
	case model.AtMost:
		return order(left, right) <= 0
	case model.Greater:
		return order(left, right) > 0
	case model.AtLeast:
		return order(left, right) >= 0
	}
	text, term := strings.ToLower(left.Text()), strings.ToLower(right.Text())
	switch op {
	case model.EqualFold:
		return text == term
	case model.Prefix:
		return strings.HasPrefix(text, term)
	case model.Suffix:
		return strings.HasSuffix(text, term)
	case model.Contains:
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

func hasTerms(op model.Op, texts *jsontree.Value, query string) bool {
	var all strings.Builder
	texts.Walk(func(_ string, v *jsontree.Value) { all.WriteString(strings.ToLower(v.Text()) + " ") })
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var held []string
	if op == model.HasWords {
		held = strings.FieldsFunc(all.String(), isGap)
	}
	for term := range strings.FieldsFuncSeq(strings.ToLower(query), isGap) {
		if op == model.HasWords && !slices.Contains(held, term) || !strings.Contains(all.String(), term) {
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

func (e *Env) evalAnd(x model.And) *jsontree.Value {
	return jsontree.NewBool(!slices.ContainsFunc(x, func(cond model.Expr) bool { return !e.Eval(cond).IsTrue() }))
}

func (e *Env) evalOr(x model.Or) *jsontree.Value {
	return jsontree.NewBool(slices.ContainsFunc(x, func(cond model.Expr) bool { return e.Eval(cond).IsTrue() }))
}

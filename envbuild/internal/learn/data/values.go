// Package data has the learner's tests on JSON values, and on the pointers that name a call's arguments.
package data

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Value is a JSON value, or nil for an absent one.
type Value = jsontree.Value

// Identity is equal for values that are spelled alike.
type Identity struct {
	kind jsontree.Kind
	text string
}

// IdentityOf returns a value's identity, for use as a key.
func IdentityOf(v *Value) Identity {
	if v.Len() > 0 {
		return Identity{v.Kind(), v.String()}
	}
	return Identity{v.Kind(), v.Text()}
}

// Distinct returns the first of each equal value.
func Distinct(values []*Value) []*Value {
	seen := make(map[Identity]bool)
	return seq.Keep(values, func(v *Value) bool {
		id := IdentityOf(v)
		fresh := !seen[id]
		seen[id] = true
		return fresh
	})
}

// Varied reports whether the values are not all the same.
func Varied(values []*Value) bool {
	return seq.Some(values, func(v *Value) bool { return !jsontree.Identical(v, values[0]) })
}

// Commonest returns the most frequent value and how often it occurs.
func Commonest(values []*Value) (*Value, int) {
	group := seq.Most(seq.GroupBy(values, IdentityOf), func(group []*Value) int { return len(group) })
	return seq.Last(group), len(group)
}

// Distinctive reports whether meeting a value twice is unlikely to be chance.
func Distinctive(v *Value) bool {
	switch v.Kind() {
	case jsontree.String, jsontree.Number:
		return len(v.Text()) >= 5 || len(v.Text()) >= 3 && !IsInteger(v)
	case jsontree.Array, jsontree.Object:
		return v.Len() > 1 || v.Len() == 1 && Distinctive(v.Items()[0])
	}
	return false
}

// Empty reports whether a value is absent, null, "", [] or {}.
func Empty(v *Value) bool { return interp.IsEmpty(v) }

// Blank reports whether a value is one that APIs use for "none": an empty one, or 0.
func Blank(v *Value) bool { return Empty(v) || v.Text() == "0" }

// Present reports whether a value is not absent.
func Present(v *Value) bool { return v != nil }

// HasItems reports whether a value is an array or an object with something in it.
func HasItems(v *Value) bool { return v.Len() > 0 }

// Is returns a test for one JSON type.
func Is(kind jsontree.Kind) func(*Value) bool { return func(v *Value) bool { return v.Kind() == kind } }

// IsTime reports whether a value reads as a time.
func IsTime(v *Value) bool {
	_, _, ok := interp.ReadTime(v)
	return ok
}

// IsInteger reports whether a value is a whole number, perhaps in a string.
func IsInteger(v *Value) bool {
	_, ok := interp.Integer(v)
	return ok
}

// IsSecret recognises the marker that capture leaves in place of a credential.
func IsSecret(v *Value) bool { return strings.HasPrefix(v.Text(), "[REDACTED") }

// Texts returns the texts of all the scalars within a value.
func Texts(v *Value) map[string]bool {
	texts := map[string]bool{}
	var visit func(*Value)
	visit = func(v *Value) {
		if v.IsScalar() {
			texts[v.Text()] = true
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	visit(v)
	return texts
}

// Holds reports whether a value is, or has within it, a scalar with this text.
func Holds(v *Value, text string) bool {
	return v.IsScalar() && v.Text() == text || seq.Some(v.Items(), func(item *Value) bool { return Holds(item, text) })
}

// Without returns the items that equal none of the others.
func Without(items, others []*Value) []*Value {
	return seq.Drop(items, func(v *Value) bool {
		return seq.Some(others, func(other *Value) bool { return jsontree.Equal(v, other) })
	})
}

// SameItems reports whether two arrays differ at most in their order.
func SameItems(a, b *Value) bool {
	return a.Kind() == jsontree.Array && b.Kind() == jsontree.Array && a.Len() == b.Len() &&
		len(Without(a.Items(), b.Items())) == 0
}

var opposites = map[string]string{"true": "false", "false": "true", "True": "False", "False": "True",
	"1": "0", "0": "1"}

// Opposite returns the other value of a flag, spelled alike, or nil.
func Opposite(v *Value) *Value {
	if v.Kind() == jsontree.Bool {
		return jsontree.NewBool(!v.IsTrue())
	}
	if other, isFlag := opposites[v.Text()]; isFlag && v.Kind() == jsontree.String {
		return jsontree.NewString(other)
	}
	return nil
}

// Degrees of [Overlap] between the members of two objects.
const (
	Unlike     = 0.3
	Resembling = 0.4
	Most       = 0.6
	Alike      = 0.7
	NearlyAll  = 0.9
)

// Overlap returns the share of names that two lists have in common.
func Overlap(a, b []string) float64 {
	if len(a) > 0 && slices.Equal(a, b) {
		return 1
	}
	shared := seq.Count(a, func(name string) bool { return slices.Contains(b, name) })
	return float64(shared) / float64(max(len(a)+len(b)-shared, 1))
}

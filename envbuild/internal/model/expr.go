package model

import "github.com/rea-env/rea/internal/jsontree"

// Expr computes a value. It may be absent: then the member is left out, or the condition does not hold.
type Expr interface{ isExpr() }

// Const is a fixed value.
type Const struct {
	Value *jsontree.Value `json:"value,omitzero"`
}

// Absent is no value at all.
var Absent = Const{}

// Text is short for a constant string.
func Text(s string) Const { return Const{jsontree.NewString(s)} }

// Arg is a request value, by its JSON pointer into {path, query, body}.
type Arg string

// Col is a column of the current row.
type Col string

// Old is the value that a column stored before the update that is running.
type Old string

// Field is a named expression: a member, a header or an assignment.
type Field struct {
	Name  string `json:"name"`
	Value Expr   `json:"is"`
}

// Object builds an object of the fields that are not absent.
type Object struct {
	Table  string  `json:"table,omitzero"` // set when it shows the current row
	Fields []Field `json:"fields"`
}

// Array builds an array of the items that are not absent.
type Array []Expr

// At is a part of another value, by JSON pointer.
type At struct {
	Of      Expr   `json:"of"`
	Pointer string `json:"pointer"`
}

// Concat is a text template. It is absent if any part is absent or null.
type Concat []Expr

// Join joins the parts that are not absent, and is absent if all are.
type Join struct {
	Parts Array  `json:"parts"`
	With  string `json:"with"`
}

// Coalesce is the first value that is not absent.
type Coalesce []Expr

// If chooses by a condition.
type If struct {
	Cond Expr `json:"cond"`
	Then Expr `json:"then"`
	Else Expr `json:"else"`
}

// Switch chooses by a value's [CaseOf].
type Switch struct {
	On      Expr            `json:"on"`
	Cases   map[string]Expr `json:"cases"`
	Default Expr            `json:"default"`
}

// CaseOf returns the key of Switch.Cases that a value selects: its JSON text, or "" if it is absent.
func CaseOf(v *jsontree.Value) string {
	if v == nil {
		return ""
	}
	return v.String()
}

// Unknown stands where the recording teaches nothing; reaching it declines the call.
type Unknown struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Add sums numbers, skipping absent ones. The sum is a string if the first term is.
type Add []Expr

// Product multiplies numbers. It is absent if any of them is not one.
type Product []Expr

// Apply is a named function of one value. Absent and null pass through, as does a value of a type it does not take.
type Apply struct {
	Func string `json:"func"`
	Of   Expr   `json:"of"`
}

// Put adds items to an array. An item that is already there, whole or by its Key member, is replaced in place.
type Put struct {
	Into  Expr   `json:"into"`
	Items Expr   `json:"items"`
	Key   string `json:"key,omitzero"`
}

// Drop removes from an array the items that equal, whole or by their Key member, one of Values.
// From an object it removes the members of those names.
type Drop struct {
	From   Expr   `json:"from"`
	Values Expr   `json:"values"`
	Key    string `json:"key,omitzero"`
}

// Pluck is the Value member of each item of an array or, with Equals, of those whose Key member is that.
type Pluck struct {
	Of     Expr   `json:"of"`
	Value  string `json:"value"`
	Key    string `json:"key,omitzero"`
	Equals Expr   `json:"equals,omitzero"`
	First  bool   `json:"first,omitzero"` // only the first, and absent if there is none
}

// Map evaluates an expression for each item of an array, which it sees as the argument /item.
type Map struct {
	Of    Expr `json:"of"`
	Value Expr `json:"value"`
}

// Merge lays one object's members over another's. With Deep, it does so at every level and null removes a member.
type Merge struct {
	Into  Expr `json:"into"`
	Patch Expr `json:"patch"`
	Deep  bool `json:"deep,omitzero"`
}

// SortItems orders an array by its items, or by their By member.
type SortItems struct {
	Of Expr   `json:"of"`
	By string `json:"by,omitzero"`
}

// WhenEmpty replaces an empty value, as APIs do that send null or nothing for an empty list.
type WhenEmpty struct {
	Of Expr            `json:"of"`
	Is *jsontree.Value `json:"is,omitzero"`
}

// Project keeps only the members that a request lists, with dots for nested ones, and those that are always sent.
type Project struct {
	Of         Expr     `json:"of"`
	Names      Expr     `json:"names"`
	Always     []string `json:"always,omitempty"`
	Everything []string `json:"everything,omitempty"` // words that ask for all members
}

package model

import "github.com/rea-env/rea/internal/jsontree"

// RowSet selects rows, often relative to the current one.
type RowSet interface{ isRowSet() }

// All is every row of a table.
type All struct {
	Table string `json:"table"`
}

// Bound is the row that a binding found, or the rows that an effect wrote.
type Bound string

// Find is the rows whose column holds a value, or any item of an array, in that array's order.
// With a reference column on one side or the other, it follows a relation in either direction.
type Find struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Value  Expr   `json:"value"`
}

// Follow returns the rows that the current row's reference column names.
func Follow(column *Column) Find { return Find{column.Ref.Table, column.Ref.Column, Col(column.Name)} }

// Chain is the rows that Then selects from each row of First.
type Chain struct {
	First RowSet `json:"first"`
	Then  RowSet `json:"then"`
}

// Either is the first of the sets that has any rows.
type Either []RowSet

// Where is the rows for which a condition holds.
type Where struct {
	Of   RowSet `json:"of"`
	Cond Expr   `json:"cond"`
}

// Latest is, for each value of the column Per, the row with the largest value in the column By.
type Latest struct {
	Of  RowSet `json:"of"`
	Per string `json:"per"`
	By  string `json:"by"`
}

// Sorted is a set in a fixed order. Ties keep the order they had.
type Sorted struct {
	Of   RowSet    `json:"of"`
	Keys []SortKey `json:"keys"`
}

// Matched is the rows on all pages of the operation's query with this index.
type Matched int

// Listed is the rows on the page of the operation's query with this index.
type Listed int

// One evaluates an expression on the first row of a set, and is Else when there is none.
type One struct {
	Of    RowSet          `json:"of"`
	Value Expr            `json:"value"`
	Else  *jsontree.Value `json:"else,omitzero"`
}

// Each evaluates an expression on every row of a set, giving an array or, with Key, an object.
type Each struct {
	Of    RowSet `json:"of"`
	Value Expr   `json:"value"`
	Key   Expr   `json:"key,omitzero"`
}

// Through evaluates an expression on the row, or rows, that a reference column names.
func Through(column *Column, value Expr) Expr {
	if column.Ref.Many {
		return Each{Of: Follow(column), Value: value}
	}
	return One{Of: Follow(column), Value: value}
}

// Count is the number of rows in a set.
type Count struct {
	Of RowSet `json:"of"`
}

// Exists is a condition that holds when a set has a row.
func Exists(rows RowSet) Expr { return Compare{Greater, Count{rows}, Const{jsontree.NewInt(0)}} }

// Lookup turns the value, or values, of one column of a table into those of another, such as names into ids.
// An empty value passes through, and one that no row holds is left out.
type Lookup struct {
	Table string `json:"table"`
	From  string `json:"from"`
	To    string `json:"to"`
	Of    Expr   `json:"of"`
}

// Package model holds a learned application as plain data, and the one interpreter that runs it.
//
// A model is a small database application. A [Table] holds entities, an [Operation] says what a tool does to them,
// and every value in a filter, an effect or a response is an [Expr].
package model

import (
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// Model is a learned application. Once built it never changes, so any number of goroutines may run it.
type Model struct {
	Tables []*Table
	// Operations holds, for each tool, the things it may do. The first whose When holds is run.
	Operations map[string][]*Operation
	// Declined holds the answer for each tool that has no operation.
	Declined map[string]Answer
	Initial  *World
	Clock    time.Time // the time of the first write; each later one is a second on
	Seed     string    // generated ids derive from it
	Summary  Summary

	selections selectionCache
	memo       *memo
}

// Finish declares that the model's tables and expressions will not change again, which lets Run reuse earlier work.
func (m *Model) Finish() { m.memo = &memo{} }

// Operation is one read or write: find the rows it names, check, change, respond.
type Operation struct {
	When     Expr   // nil means always
	View     string // see Answer.View
	Table    *Table // what it is mainly about; may be nil
	Writes   bool
	Accepts  map[string]*Accept // by argument pointer; anything else is refused
	Bindings []*Binding
	Checks   []*Check
	Queries  []*Query
	Effects  []*Effect
	Response *Response
	Document string // GraphQL: the recorded text that Response was learned from
	// Misses holds the arguments of recorded calls that the operation does not reproduce.
	Misses []*jsontree.Value
}

// Accept says which values of an argument an operation can honour.
type Accept struct {
	Only  []*jsontree.Value // if not nil, no other value is understood, alone or in a list
	Kinds []jsontree.Kind   // if not nil, the JSON types that a value other than null may have
}

// Binding names the row that some arguments identify.
type Binding struct {
	Name     string
	Rows     RowSet
	Optional bool      // the operation goes on without it
	Missing  *Response // what the application says when there is no such row; nil if unknown
}

// Check ends a call early when its condition holds.
type Check struct {
	Fails    Expr
	Early    bool      // it needs no binding and comes before them
	Response *Response // the application's refusal; if nil we decline, with Reason and Message
	Reason   string
	Message  string
	// About names the offending argument if the application reports faults together. Such refusals are merged, one for each argument.
	About string
}

// Response is the template of one HTTP response.
type Response struct {
	Ordinal     int
	Status      int
	ContentType string
	Headers     []Field
	Body        Expr // nil for none
	Plain       bool
}

// Start returns the state that the recording began in.
func (m *Model) Start() *World { return m.Initial }

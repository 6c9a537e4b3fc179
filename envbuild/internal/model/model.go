// Package model is a learned application as plain data: its types, its file, a walker and a printer.
// Package interp runs it.
//
// A model is a small database application. A [Table] holds rows, an [Operation] says what a tool does to them, and
// every value in a filter, an effect or a response is an [Expr].
// Tables and columns are referred to by name, so a model is a tree.
//
// The struct tags are the file format. A pointer or a node is required unless its tag says omitzero.
package model

import (
	"regexp"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

// Model is a learned application. Once built it never changes.
type Model struct {
	Tables []*Table `json:"tables"`
	// Operations holds, for each tool, the things it may do. The first whose When holds is run.
	Operations map[string][]*Operation `json:"operations"`
	// Declined says, for each tool that has no operation, why it has none.
	Declined map[string]Declined `json:"declined"`
	Clock    time.Time           `json:"clock"` // the time of the first write; each later one is a second on
	Seed     string              `json:"seed"`  // generated ids derive from it
	// Restarts lists the later recordings that begin from the first one's data, not from where the one before ended.
	Restarts  []int       `json:"restarts,omitempty"`
	Decisions []*Decision `json:"decisions,omitempty"`
	// Confirmed holds the fingerprints of the recorded calls, with their answers, that the rules reproduce.
	Confirmed []string `json:"confirmed,omitempty"`
	Edits     *Edits   `json:"edits,omitzero"`
	Summary   Summary  `json:"summary"`
}

// Declined is why the model does not answer a tool.
type Declined struct {
	Writes  bool   `json:"writes,omitzero"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Table is one type of entity.
type Table struct {
	Name       string `json:"name"`       // a singular noun
	Collection string `json:"collection"` // the route template that stands for it in state documents
	Key        string `json:"key"`        // the column that identifies a row
	// set when the table is a document: one row, read by that tool at Collection
	Tool    string    `json:"tool,omitzero"`
	Columns []*Column `json:"columns"`
	Rows    []Row     `json:"rows"`          // what it starts with, in order
	Open    bool      `json:"open,omitzero"` // an edit made it, and code may store any field in it
}

// Row is one row of the starting state.
type Row struct {
	Values   *jsontree.Value `json:"values"`                   // an object, by column
	Ordinals []int           `json:"record_ordinals,omitzero"` // the records that show it
	// the positions of the columns whose starting value no response shows
	Unseen []int `json:"unseen,omitempty"`
}

// Column is one value that a table's rows hold or compute.
type Column struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitzero"` // other member names that show the same value
	// Required means that every real entity has a value, so a row without one is incompletely known.
	Required bool `json:"required,omitzero"`
	// Formula computes the value for rows that store none.
	Formula Expr       `json:"formula,omitzero"`
	Ref     *Ref       `json:"ref,omitzero"`
	Guess   DecisionID `json:"guess,omitzero"` // what a row is taken to hold where that is unseen
	// Default is what a loaded row without this column gets. Only bookkeeping columns have one.
	Default *jsontree.Value `json:"default,omitzero"`
}

// Ref says that a column holds values of another table's column.
type Ref struct {
	Table    string          `json:"table"`
	Column   string          `json:"column"`
	Many     bool            `json:"many,omitzero"` // an array of them
	OnDelete OnDelete        `json:"on_delete"`
	Cleared  *jsontree.Value `json:"cleared,omitzero"`  // what Clear leaves behind
	Decision DecisionID      `json:"decision,omitzero"` // of OnDelete
}

// OnDelete says what happens to a row when the row that it refers to is deleted.
type OnDelete string

// The rules. A deleted row always leaves the arrays that held it, unless the rule is Dangle.
const (
	Dangle  OnDelete = "dangle"
	Clear   OnDelete = "clear"
	Cascade OnDelete = "cascade"
	Refuse  OnDelete = "refuse" // the call is declined; the application's own refusal is a Check
)

var numbered = regexp.MustCompile(`^_|~\d+$|_\d$`)

// Spoken returns the name of a table or a column without the marks that only keep it apart from another.
func Spoken(name string) string { return numbered.ReplaceAllString(name, "") }

package model

import "strconv"

// DecisionID names a decision by its place in Model.Decisions, counting from 1. Zero is none.
type DecisionID int

func (id DecisionID) String() string { return "d" + strconv.Itoa(int(id)) }

// Decision returns the decision with a name, which must not be zero.
func (m *Model) Decision(id DecisionID) *Decision { return m.Decisions[id-1] }

// Decision is one choice that the learner made.
type Decision struct {
	Kind    string   `json:"kind"`           // what sort of choice it is, such as key, relation, filter or value
	Table   string   `json:"table,omitzero"` // what it is about
	Tool    string   `json:"tool,omitzero"`
	Subject string   `json:"subject,omitzero"` // within those: a column, an argument or a part of an answer
	Basis   Basis    `json:"basis"`
	Chosen  Option   `json:"chosen"`
	Rivals  []Option `json:"rivals,omitempty"`  // the others that may be true, likeliest first
	Support []int    `json:"support,omitempty"` // the first records that bear it out
	Line    int      `json:"line,omitzero"`     // of the edit that states it
	Against []int    `json:"against,omitempty"` // the first records that it does not reproduce
}

// Option is one candidate of a decision. A rival that is only said in words stands for any other outcome.
type Option struct {
	Proposer string    `json:"proposer"`
	Rule     Expr      `json:"rule,omitzero"`
	Order    []SortKey `json:"order,omitempty"`
	OnDelete OnDelete  `json:"on_delete,omitzero"`
	Ignores  string    `json:"ignores,omitzero"` // an argument, as if it had not been sent
	Says     string    `json:"says,omitzero"`
}

// Runs reports whether the option says exactly what happens.
func (o Option) Runs() bool {
	return o.Rule != nil || o.Order != nil || o.OnDelete != "" || o.Ignores != ""
}

// Basis is what a decision rests on.
type Basis string

// The bases.
const (
	Observed     Basis = "observed"     // the evidence shows it, and rules out its rivals
	Assumed      Basis = "assumed"      // it is a convention, or one of several that fit
	Contradicted Basis = "contradicted" // some evidence disagrees, and nothing better was found
	Stated       Basis = "stated"       // an edit says so
)

// Decided is a value whose rule was chosen by a decision.
// A call is doubted if a rival rule would answer it differently.
type Decided struct {
	Decision DecisionID `json:"decision"`
	Value    Expr       `json:"value"`
}

// Undecided returns an expression without the decisions around it.
func Undecided(x Expr) Expr {
	if d, is := x.(Decided); is {
		return Undecided(d.Value)
	}
	return x
}

// Caveat says when a response rests on a decision that is about no one value in it.
type Caveat struct {
	Decision DecisionID `json:"decision"`
	When     Expr       `json:"when,omitzero"` // nil means always
	// JSON pointers into the body, with * for any position; none means all of it
	At []string `json:"at,omitempty"`
	// Absence means that it is about rows which the recording may not have shown. A loaded state has no such rows.
	Absence  bool `json:"absence,omitzero"`
	Declines bool `json:"declines,omitzero"` // the response is not even a guess, so the call is declined
}

// Among holds when a set has rows, and each is a starting row with one of these numbers or, with New, was made since.
type Among struct {
	Of      RowSet `json:"of"`
	Numbers []int  `json:"numbers,omitempty"`
	New     bool   `json:"new,omitzero"`
}

// Initially is a column of the current row as it was at the start, or as it is if the row is new or was loaded.
type Initially string

// Removed holds when a row that had a value in a column was deleted, or lost that value, since the start.
type Removed struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Value  Expr   `json:"value"`
}

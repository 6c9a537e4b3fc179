package model

// Decision is one choice that the learner made. Its place in Model.Decisions names it: d0, d1 and so on.
type Decision struct {
	Kind    string   `json:"kind"`           // what sort of choice it is, such as key, relation, filter or value
	Table   string   `json:"table,omitzero"` // what it is about
	Tool    string   `json:"tool,omitzero"`
	Subject string   `json:"subject,omitzero"` // within those: a column, an argument or a part of an answer
	Basis   Basis    `json:"basis"`
	Chosen  Option   `json:"chosen"`
	Rivals  []Option `json:"rivals,omitempty"`  // the others that fit as well, likeliest first
	Support []int    `json:"support,omitempty"` // the first records that bear it out
	Against []int    `json:"against,omitempty"` // the first records that it does not reproduce
}

// Option is one candidate of a decision: a rule, an order, or else something that is said in words.
type Option struct {
	Proposer string    `json:"proposer"`
	Rule     Expr      `json:"rule,omitzero"`
	Order    []SortKey `json:"order,omitempty"`
	Says     string    `json:"says,omitzero"`
}

// Basis is what a decision rests on.
type Basis string

// The bases.
const (
	Observed     Basis = "observed"     // the evidence shows it, and rules out its rivals
	Assumed      Basis = "assumed"      // it is a convention, or one of several that fit
	Contradicted Basis = "contradicted" // some evidence disagrees, and nothing better was found
)

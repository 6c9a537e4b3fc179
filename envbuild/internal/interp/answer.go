package interp

import (
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// Source says how far an answer can be trusted.
type Source string

// The sources, as the Rea-Source header spells them.
const (
	FromState     Source = "state"     // the model's own answer, the application's refusals included
	FromRecording Source = "recording" // the model has none; the caller replays a record and says so
	Refused       Source = "refused"   // the model cannot honour the call, and nothing changed
)

// Answer is the model's response to one call.
type Answer struct {
	Source  Source
	Reason  string // unless FromState: a reason code such as "unrecorded-request"
	Message string // unless FromState: why, and what would be accepted

	// The rest is set only FromState.
	View        string // item, list, document, missing, rejected, create, update, delete or document-write
	Type        string // the collection template of the type that it concerns, if any
	Ordinal     int    // the record that the answer is modelled on
	Status      int
	ContentType string
	Headers     []Header           // those that carry data, such as totals and links
	Body        *jsontree.Value    // nil when the body is empty
	AsObserved  bool               // an observed value stood in for a rule
	Doubts      []Doubt            // also set on a refusal that is for want of evidence
	Leaves      []model.DecisionID // those under whose rivals a write would have stored something else
	Response    *model.Response    // the template, unless an edit's code made the answer
	Edit        model.EditID       // that edit
	Plain       bool               // Body is a string to send as it is, not as JSON
}

// Header is one response header.
type Header struct{ Name, Value string }

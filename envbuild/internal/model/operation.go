package model

import "github.com/rea-env/rea/internal/jsontree"

// Operation is one read or write: find the rows it names, check, change, respond.
type Operation struct {
	When    Expr               `json:"when,omitzero"`  // nil means always
	View    string             `json:"view"`           // item, list, document, create, update, delete or document-write
	Table   string             `json:"table,omitzero"` // what it is mainly about, if anything
	Writes  bool               `json:"writes,omitzero"`
	Accepts map[string]*Accept `json:"accepts"` // by argument pointer; anything else is refused
	// Open points at the object whose unknown members are not refused, but become the argument [Rest].
	Open     string         `json:"open,omitzero"`
	Bindings []*Binding     `json:"bindings,omitzero"`
	Checks   []*Check       `json:"checks,omitzero"`
	Queries  []*Query       `json:"queries,omitzero"`
	Effects  []*Effect      `json:"effects,omitzero"`
	Response *Response      `json:"response"`
	Document string         `json:"document,omitzero"` // GraphQL: the recorded text that Response was learned from
	Observed []*Observation `json:"observed,omitzero"`
	// Misses holds the arguments of recorded calls that the rules never reproduce, and Unreliable the pointers to
	// arguments that they never get right, or "" if they get no call right. Such a call is declined unless an
	// observation answers it.
	Misses     []*jsontree.Value `json:"misses,omitzero"`
	Unreliable []string          `json:"unreliable,omitzero"`
	Hooks      Hooks             `json:"hooks,omitzero"`
}

// Accept says which values of an argument an operation can honour.
type Accept struct {
	Only  []*jsontree.Value `json:"only,omitzero"`  // if not nil, no other value is understood, alone or in a list
	Kinds []string          `json:"kinds,omitzero"` // if not nil, the JSON types that a value other than null may have
	Guess bool              `json:"guess,omitzero"` // no recorded call sent it, so it is taken but not advertised
}

// Rest is the members that an open operation was sent and does not know.
const Rest Arg = "/rest"

// Binding names the row that some arguments identify.
type Binding struct {
	Name     string    `json:"name"`
	Rows     RowSet    `json:"rows"`
	Optional bool      `json:"optional,omitzero"` // the operation goes on without it
	Missing  *Response `json:"missing,omitzero"`  // what the application says when there is no such row; nil if unknown
}

// Check ends a call early when its condition holds.
type Check struct {
	Fails Expr `json:"fails"`
	Early bool `json:"early,omitzero"` // it needs no binding and comes before them
	// the application's refusal; if nil we decline, with Reason and Message
	Response *Response `json:"response,omitzero"`
	Reason   string    `json:"reason,omitzero"`
	Message  string    `json:"message,omitzero"`
	// About names the offending argument if the application reports faults together. Such refusals are merged.
	About string `json:"about,omitzero"`
	// Suspected, if set, means that the application may or may not make this check. The call goes on, in doubt.
	Suspected DecisionID `json:"suspected,omitzero"`
}

// Response is the template of one HTTP response.
type Response struct {
	Ordinal     int       `json:"record_ordinal"` // the record that it is modelled on
	Status      int       `json:"status"`
	StatusBy    Expr      `json:"status_by,omitzero"` // if it gives a number, that is the status instead
	ContentType string    `json:"content_type,omitzero"`
	Headers     []Field   `json:"headers,omitzero"`
	Body        Expr      `json:"body,omitzero"`
	Plain       bool      `json:"plain,omitzero"` // Body gives a string to send as it is, not as JSON
	Caveats     []*Caveat `json:"caveats,omitempty"`
}

// Action is what an effect does to rows.
type Action string

// The actions.
const (
	Insert Action = "insert"
	Update Action = "update"
	Delete Action = "delete"
)

// Effect is one change that a write makes.
type Effect struct {
	Action Action `json:"action"`
	Table  string `json:"table"`
	Rows   RowSet `json:"rows,omitzero"` // what to update or delete
	// Set is evaluated in order on the row being written, so a later value may use an earlier one.
	Set []Field `json:"set,omitzero"`
	// For, if set, repeats the effect for each item of an array, which it sees as the argument /item.
	For  Expr   `json:"for,omitzero"`
	When Expr   `json:"when,omitzero"` // nil means always
	As   string `json:"as,omitzero"`   // if set, Bound(As) is the rows written
	// Observed means that no rule explains it: it is what one recorded call did, for the same call again.
	Observed bool `json:"observed,omitzero"`
}

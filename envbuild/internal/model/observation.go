package model

import "github.com/rea-env/rea/internal/jsontree"

// Observation is a recorded answer that an operation's rules do not give. It stands in for theirs while they answer the
// same call just as they did then, which is until a write touches what the answer shows.
type Observation struct {
	Ordinal int             `json:"record_ordinal"`
	Args    *jsontree.Value `json:"args"`
	Digest  string          `json:"digest"` // of what the rules answered
	// WithRows means that the digest also covers the operation's table,
	// since the edits show rows that the rules left out.
	WithRows bool   `json:"with_rows,omitzero"`
	Status   int    `json:"status"`
	Body     []Edit `json:"body,omitempty"`
	Headers  []Edit `json:"headers,omitempty"`
}

// Edit replaces a part of an answer.
type Edit struct {
	At string          `json:"at"`          // a JSON pointer, or a header's name
	Is *jsontree.Value `json:"is,omitzero"` // nil removes it
}

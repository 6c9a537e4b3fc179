// Package grade scores a state and a reply against a task's goal.
//
// The server and the proof of each task both score with it. Its twin, task/verifier.py, does the same to the document
// that data/get returns, and the end-to-end tests hold the two to equal checks.
package grade

import (
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// Impossible is the answer to a request that cannot be done.
const Impossible = "IMPOSSIBLE"

// Goal is what a task expects.
type Goal struct {
	// the digest of the state that it starts from, unless that is the recording's
	Seed    string   `json:"seed,omitempty"`
	Created []Wanted `json:"created"`
	Updated []Wanted `json:"updated"`
	Deleted []Wanted `json:"deleted"`
	Answer  *Answer  `json:"answer,omitempty"`
	// Doable means that the prompt allows for the reply Impossible, and that this would be wrong.
	Doable bool `json:"doable,omitempty"`
	// Rest has a digest for each type, of all that is not wanted above.
	Rest map[string]string `json:"rest"`
}

// Changes returns how many entities are to be created, updated or deleted.
func (g *Goal) Changes() int { return len(g.Created) + len(g.Updated) + len(g.Deleted) }

// Wanted is one entity that a task changes.
type Wanted struct {
	Type   string          `json:"type"`
	ID     string          `json:"id,omitempty"`
	Fields map[string]Want `json:"fields,omitempty"`
	Not    []string        `json:"not,omitempty"` // created: the ids of starting entities that look the same
}

// Want is a field's value. New stands for the references to created entities that it also holds, whatever their ids.
type Want struct {
	Is  *jsontree.Value `json:"is,omitempty"`
	New []NewID         `json:"new,omitempty"`
	Any bool            `json:"any,omitempty"`
}

// NewID is a field of one of a goal's created entities.
type NewID struct {
	Created int    `json:"created"`
	Field   string `json:"field"`
}

// Call is one tool call, as an MCP client makes it.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments *jsontree.Value `json:"arguments,omitempty"`
}

// KeyFormat names the format of a [Key].
const KeyFormat = "rea-answers/v1"

// Key is all that a server needs to start and score a bundle's tasks. It gives their answers away.
type Key struct {
	Format string `json:"format"`
	State  string `json:"state"` // the state Evidence that it was made for
	Rules  Rules  `json:"rules"`
	// Starts holds, by the digest of the state that they lead to, the calls that make each seed.
	Starts map[string][]Call `json:"starts"`
	Tasks  map[string]*Goal  `json:"tasks"`
}

// Sound reports whether a key that was read from a file can be scored by.
func (k *Key) Sound() bool {
	for _, g := range k.Tasks {
		if g == nil || g.Answer != nil && !g.Answer.Is.IsScalar() || g.Answer == nil && g.Changes() == 0 {
			return false
		}
		for _, w := range slices.Concat(g.Created, g.Updated) {
			for _, want := range w.Fields {
				if slices.ContainsFunc(want.New, func(id NewID) bool {
					return id.Created < 0 || id.Created >= len(g.Created)
				}) {
					return false
				}
			}
		}
	}
	return k.Format == KeyFormat
}

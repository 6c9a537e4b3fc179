package model

// Version changes whenever the same capture could give another model.
const Version = 2

// Summary describes a model to people and agents.
type Summary struct {
	Timeline   string      `json:"timeline"`    // recorded-start-time or record-order
	WriteClock *string     `json:"write_clock"` // nil when the records are untimed
	Types      []TypeInfo  `json:"types"`
	Views      []ViewInfo  `json:"views"`
	Writes     []WriteInfo `json:"writes"`
	// Descriptions holds what edits, or the application's documentation, say of tools, by name.
	Descriptions map[string]string `json:"descriptions,omitempty"`
	Notes        []string          `json:"notes,omitempty"` // such as where several recordings disagree
}

// TypeInfo describes one type of entity.
type TypeInfo struct {
	CollectionTemplate string         `json:"collection_template"` // unique among the types
	IDField            string         `json:"id_field"`
	Name               string         `json:"name"`                  // a singular noun, unique among the types
	Description        string         `json:"description,omitempty"` // from an edit
	Fields             []string       `json:"fields"`
	Relations          []RelationInfo `json:"relations,omitempty"`
}

// RelationInfo is a field that holds the id, or ids, of another type.
type RelationInfo struct {
	Field string `json:"field"`
	To    string `json:"to"` // a TypeInfo.Name
	Many  bool   `json:"many,omitempty"`
}

// ViewInfo describes how a read tool is answered.
type ViewInfo struct {
	Tool        string            `json:"tool"`
	Shape       string            `json:"shape"` // item, list, document or recorded
	Reason      string            `json:"reason,omitempty"`
	Type        string            `json:"type,omitempty"`        // a TypeInfo.Name
	Arguments   map[string]string `json:"arguments,omitempty"`   // what each learned query name or body member does
	Unexplained []string          `json:"unexplained,omitempty"` // fields and arguments that no rule explains
}

// WriteInfo describes what a write tool does, or why it is withheld.
type WriteInfo struct {
	Tool            string   `json:"tool"`
	Effect          string   `json:"effect"` // create, update, delete, document or unknown
	Served          bool     `json:"served"`
	Reason          *string  `json:"reason"`
	ExemplarOrdinal *int     `json:"exemplar_ordinal"`
	ContradictedBy  *int     `json:"contradicted_by"`
	Type            string   `json:"type,omitempty"`     // a TypeInfo.Name
	Accepts         []string `json:"accepts,omitempty"`  // body members
	Requires        []string `json:"requires,omitempty"` // body members
	Unexplained     []string `json:"unexplained,omitempty"`
}

package model

// Edits is what a model keeps of an edits file, besides the rules that were learned under its facts.
type Edits struct {
	File   string `json:"file"` // its name, for messages
	Source string `json:"source"`
	// Renamed holds the new name of each tool that has one, by its name in the manifest. The model knows only the new.
	Renamed map[string]string `json:"renamed,omitempty"`
	// Ignored holds, by tool, the pointers to the arguments that mean nothing to its rules.
	Ignored map[string][]string `json:"ignored,omitempty"`
}

// EditID names an edit by its place among those of the file, counting from 1. Zero is none.
type EditID int

// Code is the value of an edit's function, which is given the current row, then With if that is set, then the data.
type Code struct {
	Edit EditID `json:"edit"`
	With Expr   `json:"with,omitzero"`
}

// Hooks are the edits whose functions take part in an operation.
type Hooks struct {
	Checks  []EditID `json:"checks,omitempty"` // run first, and may refuse the call
	After   []EditID `json:"after,omitempty"`  // run after the effects, before the response is made
	Instead EditID   `json:"instead,omitzero"` // answers the call, and may use the operation's rules to do so
}

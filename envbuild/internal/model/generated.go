package model

// Next is the next number of a sequence: one past the largest that the column has held.
type Next struct {
	Table      string `json:"table,omitzero"` // empty for numbers that no table holds, which Column then names
	Column     string `json:"column"`
	Within     string `json:"within,omitzero"`      // if set, each value of this column has its own sequence
	SharedWith string `json:"shared_with,omitzero"` // if set, that table's key counts on the same sequence
	// Reuses means that only rows which still exist count, so the last number is free again once its row is deleted.
	Reuses bool  `json:"reuses,omitzero"`
	Shift  int64 `json:"shift,omitzero"` // with Within: how far from 1 each sequence starts
	// Floors holds the numbers taken by rows that the recording never showed, by the text of Within.
	Floors map[string]int64 `json:"floors,omitempty"`
}

// Serial is the next of a series of texts that end in a number, such as "INV-0042".
type Serial struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Prefix string `json:"prefix"`
	Width  uint8  `json:"width,omitzero"` // zeros pad the number to this
}

// Random is an id that looks random, and is the same for the same calls after a reset.
type Random struct {
	// Form has a character for each of the id's: '?' draws from Alphabet, '!' is a UUID's variant digit, the rest stay.
	Form     string `json:"form"`
	Alphabet string `json:"alphabet"`
}

// Unused is a name or, if a row already has it, the first free one with a number: "draft.txt", "draft-1.txt".
type Unused struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Name   Expr   `json:"name"`
	Joint  string `json:"joint,omitzero"` // what stands before the number
	First  int    `json:"first"`
}

// TimeFormat is one way of writing a time.
type TimeFormat struct {
	Layout string `json:"layout,omitzero"` // as Go spells it; empty for a count since 1970
	Offset int    `json:"offset,omitzero"` // with Layout: the zone, in seconds east of UTC
	Unit   int64  `json:"unit,omitzero"`   // without Layout: what is counted, in nanoseconds
	Quoted bool   `json:"quoted,omitzero"` // without Layout: the count is a string
}

// Now is the time of the call.
type Now struct {
	Format TimeFormat `json:"format"`
}

// AsTime respells a time. Any other value passes through.
type AsTime struct {
	Of     Expr       `json:"of"`
	Format TimeFormat `json:"format"`
}

package model

// Op is a way to compare a row's value with a request's. One that meets an array holds if it holds for any item.
type Op string

// The operators.
const (
	Equal     Op = "equals"
	EqualFold Op = "equals-any-case"
	Less      Op = "below"
	AtMost    Op = "at-most"
	Greater   Op = "above"
	AtLeast   Op = "at-least"
	In        Op = "in"
	HasAll    Op = "has-all"
	Contains  Op = "contains"
	HasWords  Op = "has-words"
	HasParts  Op = "has-parts"
	Prefix    Op = "prefix"
	Suffix    Op = "suffix"
	Like      Op = "like"
	Between   Op = "between"
	IsNull    Op = "is-null"
)

var phrases = map[Op]string{
	Equal: "equals", EqualFold: "equals, in any case,", Less: "is below", AtMost: "is at most", Greater: "is above",
	AtLeast: "is at least", In: "is one of", HasAll: "has all of", Contains: "contains", HasWords: "has the words",
	HasParts: "contains each word of", Prefix: "starts with", Suffix: "ends with", Like: "matches the pattern",
	Between: "is between", IsNull: "is empty is",
}

// Phrase spells the operator to read well in a tool's description.
func (op Op) Phrase() string { return phrases[op] }

// Compare is a condition on two values. Types are loose, since a query string has only text.
type Compare struct {
	Op    Op   `json:"op"`
	Left  Expr `json:"left"`
	Right Expr `json:"right"`
}

// Same holds when two values are the same JSON.
type Same struct {
	Left  Expr `json:"left"`
	Right Expr `json:"right"`
}

// And holds when every condition does.
type And []Expr

// Or holds when any condition does.
type Or []Expr

// Not holds when its condition does not.
type Not struct {
	Cond Expr `json:"cond"`
}

// Present holds when a value is not absent.
type Present struct {
	Of Expr `json:"of"`
}

// Empty holds when a value is absent, null, "", [] or {}.
type Empty struct {
	Of Expr `json:"of"`
}

// Resolves holds when all of the bindings would find their rows.
type Resolves []*Binding

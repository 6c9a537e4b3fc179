// Package weight is the one table of the learner's weights.
//
// A weight is in bits: a candidate that costs one more is taken to be half as likely. Sizes of rules add to a cost, and
// hints from names and conventions subtract from it. Change one only with the scores of all cases in hand.
package weight

// Weights that any choice uses.
const (
	Tie    Bits = 0.01 // orders candidates that are otherwise equal
	Nuance Bits = 0.1  // orders the forms that one proposer offers
	Faint  Bits = 0.5
	Slight Bits = 1
	Hint   Bits = 2 // a convention speaks for it
	Name   Bits = 6 // its name says so outright
	Step   Bits = 1 // each reference that a rule follows

	StrikingMatch Bits = 4.5 // a value matches that could not by chance
	Related       Bits = 4   // rows go together as the rule says
	Miss          Bits = 8   // an observation that it does not reproduce, besides spelling that out
	Row           Bits = 10  // a row that a list should have had and lacks, or has and should not
	Implausible   Bits = 16  // applications hardly ever do this
	Certain       Bits = 200
	Unreachable   Bits = 1e6 // a list showed a row that its scope lacks, which no filter can mend

	Rival Bits = 4   // how much more than the best so far a candidate may cost and still be looked at
	Doubt Bits = 2.5 // the same, for being the winner's rival
	Retry Bits = 6   // the same, for being tried when the replay fails
)

// What it takes to spell a value out.
const (
	BlankValue    Bits = 1
	SmallestValue Bits = 2.5
	Character     Bits = 3
	Container     Bits = 1
	TimeValue     Bits = 24
	StoredValue   Bits = 12 // the most that a formula saves by computing one value
)

// Types and keys.
const (
	IDKey         Bits = 2
	AskedKey      Bits = 10
	LinkKey       Bits = 16
	NaturalKey    Bits = 20
	WeakKey       Bits = 28
	SameShape     Bits = 5 // two places have the same members
	Differing     Bits = 4 // two objects differ in a member; agreeing in a telling one saves as much
	WeakAgreement Bits = 1 // they agree in one that many objects share
)

// Relations, arguments that name rows, and which write made or changed a row.
const (
	Relation     Bits = 8
	RelationName Bits = 16  // the column is called after the table
	NotKey       Bits = 2.5 // what is referred to does not identify its row by name
	Binding      Bits = 6
	Birth        Bits = 3.5
	Echo         Bits = 2 // the write sent one of the new row's telling values
	Receipt      Bits = 3 // it answered with the row's key
	Touched      Bits = 5 // the write names the row that changed
	Subject      Bits = 3 // and is addressed to it
	// FarShare is how much an argument counts for a change in a row that has nothing to do with the write.
	FarShare = 0.3
)

// Rules for values.
const (
	Source     Bits = 4 // besides picking it from its kind, of which there are taken to be at least:
	Trusted    Bits = 1.2
	Bound      Bits = 1 // it is a column of a row that an argument names
	ParentKey  Bits = 3 // it is the key of the very parent that the call names
	Optional   Bits = 0.3
	Respelling Bits = 0.5
	Conversion Bits = 1.5
	Hash       Bits = -3 // one match with it is proof
	Lossy      Bits = 4
	Adding     Bits = 2.5 // the route speaks of adding to a list
	Piece      Bits = 1.2 // of a text template
	Clock      Bits = 6.5
	Stepping   Bits = 7
	Sequence   Bits = 8
	Sibling    Bits = 8
	Undone     Bits = 6 // a change that no read shows was undone before the next one
	Random     Bits = 13
	Case       Bits = 3   // something speaks for a choice between cases
	Untouched  Bits = 1.2 // one of its cases changes nothing

	FewestArguments, FewestColumns = 4, 16
)

// Formulas.
const (
	Formula    Bits = 6
	Count      Bits = 5
	CountName  Bits = 6 // the column is called after what it counts
	WholeTable Bits = 3.5
)

// Conditions on a column with few values, in a filter or a count.
const (
	OnEmptiness Bits = 1.2
	OnOneOfTwo  Bits = 1.5
	OnCount     Bits = 6
)

// Filters.
const (
	Idle          Bits = 5   // the argument does nothing
	Unproven      Bits = 4   // the filter hid no row
	FieldName     Bits = 3.5 // the argument is not called after the field
	Unnamed       Bits = 3   // nor anything like it
	Negation      Bits = 3
	Bounding      Bits = 3 // it is a lower or an upper bound
	Choosing      Bits = 6.5
	DefaultFilter Bits = 7
	Unhinted      Bits = 10 // no name suggests that a list hides rows by default
)

// Keys of an order.
const (
	ByKey        Bits = 11
	ByTime       Bits = 17
	ByInsertion  Bits = 20
	ByOther      Bits = 26
	FewTies      Bits = 9 // the key settles most pairs, so the next one is a detail
	LongestOrder Bits = 70
)

// Checks, by what they find at fault, and what a refusal says for them.
const (
	MissingRow    Bits = 1
	MissingOthers Bits = 3 // one of several rows, or a row that the body names
	EmptyMember   Bits = 5
	UnknownRow    Bits = 5
	Stale         Bits = 6.5 // the call quotes an old version, or the row has children
	Required      Bits = 7
	WrongForm     Bits = 7.2
	WrongLength   Bits = 8.3
	Duplicate     Bits = 9
	NotListed     Bits = 9
	OutOfRange    Bits = 9.5
	WrongState    Bits = 12
	Worded        Bits = 4 // the refusal uses the words for it, or names the member
	FittingStatus Bits = 8
	SameColumn    Bits = 8 // a refusal that might be lent is about it
	SameTable     Bits = 4
)

package model

// Query selects, orders and pages the rows of a list.
type Query struct {
	Table    string     `json:"table"`
	From     RowSet     `json:"from"`
	Order    []SortKey  `json:"order,omitzero"`
	Ordering DecisionID `json:"ordering,omitzero"` // of Order
	Sorting  *Sorting   `json:"sorting,omitzero"`  // nil if requests cannot choose
	Paging   Paging     `json:"paging,omitzero"`
}

// Paging names the arguments that choose a page. An empty name is a style that the API does not use.
type Paging struct {
	Limit        string `json:"limit,omitzero"`
	Page         string `json:"page,omitzero"`
	Offset       string `json:"offset,omitzero"`
	End          string `json:"end,omitzero"`
	Range        string `json:"range,omitzero"` // a pair of the first and the last position
	Cursor       string `json:"cursor,omitzero"`
	DefaultLimit int    `json:"default_limit,omitzero"` // 0 for none
	MaxLimit     int    `json:"max_limit,omitzero"`     // 0 for none
	FirstPage    int    `json:"first_page,omitzero"`
	ZeroIsEmpty  bool   `json:"zero_is_empty,omitzero"` // a limit of 0 asks for no rows, not for the default
	// Token is the cursor for what follows a page, seen from the page's last row.
	Token Expr `json:"token,omitzero"`
	// Tokens holds the recorded cursors that Token does not reproduce, with their offsets.
	Tokens map[string]int `json:"tokens,omitzero"`
}

// Collation is how text is ordered.
type Collation string

// The collations.
const (
	ByBytes   Collation = ""
	ByLetters Collation = "letters" // ignoring case
	ByLocale  Collation = "locale"  // ignoring case and accents
	ByWords   Collation = "words"   // ignoring case, accents, spaces and punctuation
)

// Nulls is where rows without a value go.
type Nulls string

// The places.
const (
	NullsLow  Nulls = "" // first when ascending
	NullsHigh Nulls = "high"
	NullsLast Nulls = "last" // in both directions
)

// SortKey is one level of an order. A nil By is the table's own order.
type SortKey struct {
	By        Expr      `json:"by,omitzero"`
	Desc      bool      `json:"desc,omitzero"`
	Collation Collation `json:"collation,omitzero"`
	Nulls     Nulls     `json:"nulls,omitzero"`
}

// Sorting lets a request choose the order.
type Sorting struct {
	Arg       string `json:"arg,omitzero"`       // names the fields; may be empty if only the direction can be chosen
	Direction string `json:"direction,omitzero"` // gives the direction, if that travels apart
	Desc      bool   `json:"desc,omitzero"`      // the direction when none is given
	// Named holds the terms that are not simply a field's name. Each is the order when no direction is given.
	Named     map[string][]SortKey `json:"named,omitzero"`
	Collation Collation            `json:"collation,omitzero"`
	Nulls     Nulls                `json:"nulls,omitzero"`
	Ties      []SortKey            `json:"ties,omitempty"`
	TiesTurn  bool                 `json:"ties_turn,omitzero"` // ties are reversed along with the first key
}

// PageFact is something that an envelope or a header says about a page. It is absent where it does not apply.
type PageFact struct {
	Query int    `json:"query,omitzero"` // an index into the operation's queries
	Name  string `json:"name"`           // one of PageFacts
}

// PageFacts lists the names that a PageFact can have.
var PageFacts = []string{
	"total", "count", "limit", "offset", "page", "total_pages", "last_page", "has_next", "has_previous", "is_last",
	"is_first", "next_page", "previous_page", "next_offset", "previous_offset", "from", "to", "remaining",
	"next_cursor", "end_cursor", "start_cursor", "last_index",
}

// PageLink is the call's own URL, changed to ask for another page. It is absent when there is no such page.
type PageLink struct {
	Query     int    `json:"query,omitzero"`
	Rel       string `json:"rel"`                 // next, previous, first, last or self
	Origin    string `json:"origin,omitzero"`     // put before the path
	Sorted    bool   `json:"sorted,omitzero"`     // the query's names are sorted
	BareFirst bool   `json:"bare_first,omitzero"` // the first page has no paging argument
	WithLimit bool   `json:"with_limit,omitzero"` // the limit is always spelled out
	Always    bool   `json:"always,omitzero"`     // first and last are given even on that page
}

// PastLastPage is a condition that holds when a call asks for a later page than the last.
type PastLastPage struct {
	Query *Query `json:"query"`
}

// Dialect is a way in which a request spells out a condition.
type Dialect string

// The dialects.
const (
	FilterText   Dialect = "text"   // a > 5 and b = 'x'; or, for one field, gte.5, >=5 and a|b
	FilterObject Dialect = "object" // {"a": {"$gt": 5}}, as JSON or as JSON text
)

// Matches is a condition that the request itself spells out, alone or in a list of them.
type Matches struct {
	Table    string    `json:"table"`
	Arg      string    `json:"arg"`
	Dialects []Dialect `json:"dialects"`       // those that the recording used; any other is refused
	Field    Expr      `json:"field,omitzero"` // if set, what the argument tests, so that it names no field itself
}

// UnknownFilterField is the first name in a request's filter that no field has, and absent if there is none.
type UnknownFilterField struct {
	Filter Matches `json:"filter"`
}

// UnknownSortField is the first name in a request's order that no field has, and absent if there is none.
type UnknownSortField struct {
	Table   string   `json:"table"`
	Sorting *Sorting `json:"sorting"`
}

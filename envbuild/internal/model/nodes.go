package model

// The tag of each kind of node in the file. A released tag keeps its meaning.
var (
	exprTags = map[string]Expr{
		"const": Const{}, "arg": Arg(""), "col": Col(""), "old": Old(""), "object": &Object{}, "array": Array{},
		"at": At{}, "concat": Concat{}, "join": Join{}, "coalesce": Coalesce{}, "if": If{}, "switch": Switch{},
		"unknown": Unknown{}, "add": Add{}, "product": Product{}, "apply": Apply{}, "put": Put{}, "drop": Drop{},
		"pluck": Pluck{}, "map": Map{}, "merge": Merge{}, "sort_items": SortItems{}, "when_empty": WhenEmpty{},
		"project": Project{}, "compare": Compare{}, "same": Same{}, "and": And{}, "or": Or{}, "not": Not{},
		"present": Present{}, "empty": Empty{}, "resolves": Resolves{}, "one": One{}, "each": Each{}, "count": Count{},
		"lookup": Lookup{}, "next": Next{}, "serial": Serial{}, "random": Random{}, "unused": Unused{}, "now": Now{},
		"as_time": AsTime{}, "page_fact": PageFact{}, "page_link": PageLink{}, "past_last_page": PastLastPage{},
		"code": Code{}, "decided": Decided{}, "among": Among{}, "removed": Removed{}, "initially": Initially(""),
		"matches": Matches{}, "unknown_filter_field": UnknownFilterField{}, "unknown_sort_field": UnknownSortField{},
	}
	rowSetTags = map[string]RowSet{
		"all": All{}, "bound": Bound(""), "find": Find{}, "chain": Chain{}, "either": Either{}, "where": Where{},
		"latest": Latest{}, "sorted": Sorted{}, "matched": Matched(0), "listed": Listed(0),
	}
)

// Local is embedded in expressions that the interpreter makes for one call. No model holds one.
type Local struct{}

func (Local) isExpr() {}

func (Const) isExpr()              {}
func (Arg) isExpr()                {}
func (Col) isExpr()                {}
func (Old) isExpr()                {}
func (*Object) isExpr()            {}
func (Array) isExpr()              {}
func (At) isExpr()                 {}
func (Concat) isExpr()             {}
func (Join) isExpr()               {}
func (Coalesce) isExpr()           {}
func (If) isExpr()                 {}
func (Switch) isExpr()             {}
func (Unknown) isExpr()            {}
func (Add) isExpr()                {}
func (Product) isExpr()            {}
func (Apply) isExpr()              {}
func (Put) isExpr()                {}
func (Drop) isExpr()               {}
func (Pluck) isExpr()              {}
func (Map) isExpr()                {}
func (Merge) isExpr()              {}
func (SortItems) isExpr()          {}
func (WhenEmpty) isExpr()          {}
func (Project) isExpr()            {}
func (Compare) isExpr()            {}
func (Same) isExpr()               {}
func (And) isExpr()                {}
func (Or) isExpr()                 {}
func (Not) isExpr()                {}
func (Present) isExpr()            {}
func (Empty) isExpr()              {}
func (Resolves) isExpr()           {}
func (One) isExpr()                {}
func (Each) isExpr()               {}
func (Count) isExpr()              {}
func (Lookup) isExpr()             {}
func (Next) isExpr()               {}
func (Serial) isExpr()             {}
func (Random) isExpr()             {}
func (Unused) isExpr()             {}
func (Now) isExpr()                {}
func (AsTime) isExpr()             {}
func (PageFact) isExpr()           {}
func (PageLink) isExpr()           {}
func (PastLastPage) isExpr()       {}
func (Code) isExpr()               {}
func (Decided) isExpr()            {}
func (Among) isExpr()              {}
func (Removed) isExpr()            {}
func (Initially) isExpr()          {}
func (Matches) isExpr()            {}
func (UnknownFilterField) isExpr() {}
func (UnknownSortField) isExpr()   {}

func (All) isRowSet()     {}
func (Bound) isRowSet()   {}
func (Find) isRowSet()    {}
func (Chain) isRowSet()   {}
func (Either) isRowSet()  {}
func (Where) isRowSet()   {}
func (Latest) isRowSet()  {}
func (Sorted) isRowSet()  {}
func (Matched) isRowSet() {}
func (Listed) isRowSet()  {}

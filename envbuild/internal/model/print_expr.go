package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// scope is where an expression is printed.
type scope struct {
	*printer
	op    *Operation // nil outside one
	row   string     // what the current row is called
	names []string   // the variables in use
	depth int
}

// deepestPrinted is where a rule is cut off: nobody reads further, and its indentation would outgrow its text.
const deepestPrinted = 100

// enter returns the scope of a loop over a table's rows.
func (s scope) enter(table string) scope {
	base := "row"
	if identifier.MatchString(table) {
		base = table
	}
	bound := func(b *Binding) bool { return b.Name == s.row }
	s.row = base
	for n := 2; slices.Contains(s.names, s.row) || s.op != nil && slices.ContainsFunc(s.op.Bindings, bound); n++ {
		s.row = base + strconv.Itoa(n)
	}
	s.names = append(slices.Clip(s.names), s.row)
	return s
}

func (s scope) expr(x Expr) string {
	if s.depth++; s.depth > deepestPrinted {
		return "…"
	}
	switch x := x.(type) {
	case Decided:
		return s.expr(x.Value)
	case Const:
		return literal(x.Value)
	case Arg:
		return argument(string(x))
	case Col:
		return member(s.row, string(x))
	case Code:
		return fmt.Sprintf("code_of_edit_%d(%s)", x.Edit,
			strings.Join(append([]string{s.row}, s.all(seq.Drop([]Expr{x.With}, isNone))...), ", "))
	case Initially:
		return "at_start(" + member(s.row, string(x)) + ")"
	case Old:
		return member("old", string(x))
	case *Object:
		return s.template(x)
	case Array:
		return block("[", s.all(x), "]")
	case At:
		return steps(s.operand(x.Of), x.Pointer)
	case Concat:
		return s.call("concat", slices.DeleteFunc(slices.Clone(x), isBlankText)...)
	case Join:
		return strconv.Quote(x.With) + ".join(" + s.expr(x.Parts) + ")"
	case Coalesce:
		return s.call("first_given", x...)
	case If:
		return s.operand(x.Then) + " if " + s.expr(x.Cond) + " else " + s.expr(x.Else)
	case Switch:
		var cases []string
		for _, key := range slices.Sorted(maps.Keys(x.Cases)) {
			cases = append(cases, cmp.Or(display.Line(key), "absent")+": "+s.expr(x.Cases[key]))
		}
		return block("match "+s.operand(x.On)+" {", append(cases, "else: "+s.expr(x.Default)), "}")
	case Unknown:
		return s.refusal(nil, x.Message)
	case Add:
		return s.infix(" + ", "0", x)
	case Product:
		return s.infix(" * ", "1", x)
	case Apply:
		return s.call(strings.ReplaceAll(x.Func, "-", "_"), x.Of)
	case Put:
		return s.call("with_items", x.Into, x.Items) + by(x.Key)
	case Drop:
		return s.call("without_items", x.From, x.Values) + by(x.Key)
	case Pluck:
		text := member("item", x.Value) + " for item in " + s.operand(x.Of)
		if x.Equals != nil {
			text += " if " + member("item", x.Key) + " == " + s.operand(x.Equals)
		}
		return seq.Either(x.First, "first("+text+")", "["+text+"]")
	case Map:
		return "[" + s.operand(x.Value) + " for item in " + s.operand(x.Of) + "]"
	case Merge:
		return s.call(seq.Either(x.Deep, "deep_merge", "merge"), x.Into, x.Patch)
	case SortItems:
		return s.call("sorted", x.Of) + by(x.By)
	case WhenEmpty:
		if _, isList := x.Of.(Each); isList && x.Is.String() == "[]" {
			return s.expr(x.Of)
		}
		return s.call("if_empty", x.Of, Const{x.Is})
	case Project:
		return s.call("only_members", x.Of, x.Names)
	}
	return cmp.Or(s.condition(x), s.overRows(x), s.generated(x), s.paged(x))
}

var symbols = map[Op]string{Equal: "==", Less: "<", AtMost: "<=", Greater: ">", AtLeast: ">=", In: "in"}

func (s scope) condition(x Expr) string {
	switch x := x.(type) {
	case Compare:
		if symbol := symbols[x.Op]; symbol != "" {
			return s.operand(x.Left) + " " + symbol + " " + s.operand(x.Right)
		}
		return s.call(strings.ReplaceAll(string(x.Op), "-", "_"), x.Left, x.Right)
	case Same:
		return s.operand(x.Left) + " is " + s.operand(x.Right)
	case And:
		return s.infix(" and ", "true", x)
	case Or:
		return s.infix(" or ", "false", x)
	case Not:
		return "not " + s.operand(x.Cond)
	case Present:
		return s.call("given", x.Of)
	case Empty:
		return s.call("empty", x.Of)
	case Among:
		return "among(" + s.rows(x.Of) + ", " + display.Count(len(x.Numbers), "starting row") +
			seq.Either(x.New, ", or new", "") + ")"
	case Removed:
		return "removed(" + word(x.Table) + ", " + word(x.Column) + "=" + s.expr(x.Value) + ")"
	case Resolves:
		return "exists(" + joined(x, func(b *Binding) string { return s.rows(b.Rows) }) + ")"
	case Matches:
		if x.Field != nil {
			return s.call("passes_filter", x.Field, Arg(x.Arg))
		}
		return "passes_filter(" + s.row + ", " + argument(x.Arg) + ")"
	}
	return ""
}

func (s scope) overRows(x Expr) string {
	switch x := x.(type) {
	case One:
		if name, isBound := x.Of.(Bound); isBound {
			s.row = word(string(name))
			return s.expr(x.Value)
		}
		inner, from := s.loop(x.Of)
		return "first(" + inner.operand(x.Value) + from + seq.Either(x.Else != nil, ", else "+literal(x.Else), "") + ")"
	case Each:
		inner, from := s.loop(x.Of)
		if x.Key != nil {
			return "{" + inner.operand(x.Key) + ": " + inner.operand(x.Value) + from + "}"
		}
		return "[" + inner.operand(x.Value) + from + "]"
	case Count:
		return "count(" + s.rows(x.Of) + ")"
	case Lookup:
		return member(s.rows(Find{x.Table, x.From, x.Of}), x.To)
	}
	return ""
}

func (s scope) generated(x Expr) string {
	switch x := x.(type) {
	case Next:
		return "next_number(" + member(cmp.Or(word(x.Table), "counters"), x.Column) +
			seq.Either(x.Within != "", ", within="+member(s.row, x.Within), "") +
			seq.Either(x.Shift != 0, fmt.Sprintf(", first=%d", x.Shift+1), "") +
			seq.Either(x.SharedWith != "", ", shared_with="+word(x.SharedWith), "") +
			seq.Either(x.Reuses, ", reusing=true", "") + ")"
	case Serial:
		return fmt.Sprintf("next_serial(%s, prefix=%q, digits=%d)", member(word(x.Table), x.Column), x.Prefix, x.Width)
	case Random:
		return fmt.Sprintf("random_id(%q)", x.Form)
	case Unused:
		return "numbered_if_taken(" + s.expr(x.Name) + ", among=" + member(word(x.Table), x.Column) + ")"
	case Now:
		return "now()"
	case AsTime:
		unit := "count of " + time.Duration(x.Format.Unit).String()
		return fmt.Sprintf("as_time(%s, like=%q)", s.expr(x.Of), cmp.Or(x.Format.Layout, unit))
	}
	return ""
}

func (s scope) paged(x Expr) string {
	switch x := x.(type) {
	case PageFact:
		return member(pageName(x.Query), x.Name)
	case PageLink:
		return fmt.Sprintf("%s.link(%q)", pageName(x.Query), x.Rel)
	case PastLastPage:
		return "past_last_page(" + argument(x.Query.Paging.Page) + ")"
	case UnknownFilterField:
		return "unknown_field_in(" + argument(x.Filter.Arg) + ")"
	case UnknownSortField:
		return "unknown_field_in(" + argument(x.Sorting.Arg) + ")"
	}
	return ""
}

func pageName(query int) string { return "page" + seq.Either(query > 0, strconv.Itoa(query+1), "") }

// loop returns the clauses of a comprehension over a set, and the scope within it.
func (s scope) loop(set RowSet) (scope, string) {
	if s.depth++; s.depth > deepestPrinted {
		return s, " …"
	}
	switch set := set.(type) {
	case Where:
		inner, from := s.loop(set.Of)
		if all, isAnd := set.Cond.(And); isAnd && len(all) > 1 {
			return inner, from + "\n    if " + strings.Join(inner.all(all), "\n    if ")
		}
		return inner, from + " if " + inner.expr(set.Cond)
	case Chain:
		if name, isBound := set.First.(Bound); isBound {
			s.row = word(string(name))
			return s.loop(set.Then)
		}
		outer, first := s.loop(set.First)
		inner, then := outer.loop(set.Then)
		return inner, first + then
	}
	inner := s.enter(s.tableOf(set))
	return inner, " for " + inner.row + " in " + s.rows(set)
}

func (s scope) rows(set RowSet) string {
	switch set := set.(type) {
	case All:
		return "all(" + word(set.Table) + ")"
	case Bound:
		return word(string(set))
	case Find:
		return "find(" + word(set.Table) + ", " + word(set.Column) + "=" + s.expr(set.Value) + ")"
	case Either:
		return "first_with_rows(" + joined(set, s.rows) + ")"
	case Latest:
		return "latest(" + s.rows(set.Of) + ", per=" + word(set.Per) + ", by=" + word(set.By) + ")"
	case Sorted:
		if len(set.Keys) == 0 {
			return s.rows(set.Of)
		}
		return "sorted(" + s.rows(set.Of) + ", by " + s.enter(s.tableOf(set)).order(set.Keys) + ")"
	case Matched:
		return pageName(int(set)) + ".all_pages"
	case Listed:
		return pageName(int(set))
	case Chain:
		if name, isBound := set.First.(Bound); isBound {
			s.row = word(string(name))
			return s.rows(set.Then)
		}
	case Where:
	default:
		return ""
	}
	inner, from := s.loop(set)
	return "[" + inner.row + from + "]"
}

// tableOf returns the table of a set's rows, or "" if that cannot be told here.
func (s scope) tableOf(set RowSet) string {
	switch set := set.(type) {
	case All:
		return set.Table
	case Find:
		return set.Table
	case Chain:
		return s.tableOf(set.Then)
	case Where:
		return s.tableOf(set.Of)
	case Latest:
		return s.tableOf(set.Of)
	case Sorted:
		return s.tableOf(set.Of)
	case Listed:
		if s.op != nil && set >= 0 && int(set) < len(s.op.Queries) {
			return s.op.Queries[set].Table
		}
	}
	return ""
}

func (s scope) order(keys []SortKey) string {
	return joined(keys, func(key SortKey) string {
		text := "insertion"
		if key.By != nil {
			text = s.operand(key.By)
		}
		return text + seq.Either(key.Desc, " desc", "") +
			seq.Either(key.Nulls != NullsLow, " nulls "+word(string(key.Nulls)), "")
	})
}

// template spells an object that shows a row as a call of a function, which is defined once.
func (s scope) template(x *Object) string {
	if x.Table == "" {
		return s.object(x.Fields)
	}
	if s.shown[x] == "" {
		own := scope{printer: s.printer}.enter(x.Table)
		text := fmt.Sprintf("(%s):\n    return %s\n", own.row, strings.ReplaceAll(own.object(x.Fields), "\n", "\n    "))
		if s.definitions[text] == "" {
			s.taken[own.row]++
			s.definitions[text] = "show_" + own.row +
				seq.Either(s.taken[own.row] > 1, "_"+strconv.Itoa(s.taken[own.row]), "")
			s.templates.WriteString("\ndef " + s.definitions[text] + text)
		}
		s.shown[x] = s.definitions[text]
	}
	return s.shown[x] + "(" + s.row + ")"
}

func (s scope) object(fields []Field) string {
	members := make([]string, len(fields))
	for i, field := range fields {
		members[i] = strconv.Quote(field.Name) + ": " + s.expr(field.Value)
	}
	return block("{", members, "}")
}

func (s scope) all(exprs []Expr) []string {
	texts := make([]string, len(exprs))
	for i, x := range exprs {
		texts[i] = s.expr(x)
	}
	return texts
}

func (s scope) call(name string, args ...Expr) string { return block(name+"(", s.all(args), ")") }

func (s scope) infix(operator, none string, operands []Expr) string {
	if len(operands) == 1 {
		return s.expr(operands[0])
	}
	texts := make([]string, len(operands))
	for i, x := range operands {
		switch Undecided(x).(type) {
		case Compare, Same, Not:
			texts[i] = s.expr(x)
		case Or:
			texts[i] = seq.Either(operator == " or ", s.expr, s.operand)(x)
		default:
			texts[i] = s.operand(x)
		}
	}
	return cmp.Or(strings.Join(texts, operator), none)
}

// operand brackets an expression that has an operator at its top.
func (s scope) operand(x Expr) string {
	text := s.expr(x)
	switch x := Undecided(x).(type) {
	case If, Add, Product, Same, And, Or, Not:
		return seq.Either(strings.Contains(text, " "), "("+text+")", text)
	case Compare:
		return seq.Either(symbols[x.Op] != "", "("+text+")", text)
	}
	return text
}

func isNone(x Expr) bool { return x == nil }

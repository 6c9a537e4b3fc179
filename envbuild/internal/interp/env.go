package interp

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// Env is what one call's expressions can see.
type Env struct {
	Schema *Schema
	World  *World
	Call   *manifest.Call
	Args   *jsontree.Value // see Arguments
	Bound  map[string]*Row
	Row    *Row // the row that Col reads
	Old    *Row // during an update, Row before it
	Now    time.Time
	Pages  []*Page // the result of each of the operation's queries
	// Written holds the rows that effects have written, under their As names.
	Written map[string][]*Row

	// Unknown is set by an expression that cannot know its value. The call is then declined.
	Unknown *model.Unknown

	start      *World
	seed       string
	draws      int
	asObserved bool   // an observed effect has been applied
	computing  []cell // the formulas under way
	depth      int    // of the page tokens under way
	work       *int64 // what the call may still spend; nil for no limit

	spare      spare
	parsed     []parsedFilter
	split      struct{ text, items *jsontree.Value } // the last text that was read as a list
	memo       *memo                                 // nil outside a Program
	scales     *scales                               // likewise
	code       *coding                               // nil unless the model has edits
	trace      *trace                                // of the term that a sieve is trying
	refreshed  map[shownIn]*jsontree.Value
	refreshing int // how many objects the memo is working on
}

// spare is empty memory that an earlier call used.
type spare struct {
	bound  map[string]*Row
	sieves []sieve
}

func (e *Env) unknown(reason, message string) *jsontree.Value {
	if e.Unknown == nil {
		e.Unknown = &model.Unknown{Reason: reason, Message: message}
	}
	return nil
}

// WithRow returns a copy of the environment with another current row, in which nothing is unknown yet.
func (e *Env) WithRow(row *Row) *Env {
	next := *e
	next.Row, next.Unknown, next.parsed, next.spare = row, nil, nil, spare{}
	return &next
}

// On evaluates x with row as the current one.
func (e *Env) On(row *Row, x model.Expr) *jsontree.Value {
	outer := e.Row
	e.Row = row
	v := e.Eval(x)
	e.Row = outer
	return v
}

const maxFormulaDepth = 32

// cell is one column of one row. A formula that comes back to its own cell finds it absent.
type cell struct {
	row    *Row
	column *model.Column
}

// Value returns a row's stored or computed column.
func (e *Env) Value(row *Row, name string) *jsontree.Value {
	if row == nil {
		return nil
	}
	e.trace.read(row, name)
	v := row.Stored(name)
	if row.unseen[name] {
		v = e.guessed(row, name)
	}
	if v != nil {
		return v
	}
	switch column := e.Schema.Table(row.Table).Column(name); {
	case column == nil:
	case column.Formula != nil && len(e.computing) < maxFormulaDepth &&
		!slices.Contains(e.computing, cell{row, column}):
		e.computing = append(e.computing, cell{row, column})
		v = e.On(row, column.Formula)
		e.computing = e.computing[:len(e.computing)-1]
		return v
	case column.Formula != nil && !column.Required:
		e.trace.lose() // where a cycle is cut depends on the row that it was entered by
	case column.Required:
		return e.unknown("incomplete-entities",
			"the state holds no "+strconv.Quote(model.Spoken(name))+" for the "+model.Spoken(row.Table)+" "+
				row.Stored(e.Schema.Table(row.Table).Key).String())
	}
	return nil
}

// local is an expression that is made for one call.
type local interface{ eval(*Env) *jsontree.Value }

// Constant evaluates an expression that reads no call and no row.
func Constant(x model.Expr) *jsontree.Value { return new(Env).Eval(x) }

// Eval computes an expression. A nil result is absent.
func (e *Env) Eval(x model.Expr) *jsontree.Value {
	if !e.spend(stepCost) {
		return nil
	}
	if v := e.compute(x); e.spend(v.Size()) {
		return v
	}
	return nil
}

func (e *Env) compute(x model.Expr) *jsontree.Value {
	switch x := x.(type) {
	case model.Const:
		return x.Value
	case model.Arg:
		return e.Args.At(string(x))
	case model.Col:
		return e.Value(e.Row, string(x))
	case model.Decided:
		return e.evalDecided(x)
	case model.Initially:
		return e.evalInitially(x)
	case model.Code:
		return e.evalCode(x)
	case model.Among:
		return e.evalAmong(x)
	case model.Removed:
		return e.evalRemoved(x)
	case model.At:
		return e.Eval(x.Of).At(x.Pointer)
	case model.Apply:
		return Call(x.Func, e.Eval(x.Of))
	case model.Unknown:
		return e.unknown(x.Reason, x.Message)
	case model.Compare:
		return jsontree.NewBool(e.holds(x.Op, e.Eval(x.Left), e.Eval(x.Right)))
	case model.Same:
		return jsontree.NewBool(jsontree.Equal(e.Eval(x.Left), e.Eval(x.Right)))
	case model.Not:
		return jsontree.NewBool(!e.Eval(x.Cond).IsTrue())
	case model.Present:
		return jsontree.NewBool(e.Eval(x.Of) != nil)
	case model.Empty:
		return jsontree.NewBool(IsEmpty(e.Eval(x.Of)))
	case model.Count:
		return jsontree.NewInt(len(e.Rows(x.Of)))
	case model.Now:
		return WriteTime(x.Format, e.Now)
	case model.UnknownFilterField:
		return e.unknownFilterField(x.Filter)
	case model.UnknownSortField:
		return e.unknownSortField(x)
	case model.And:
		return e.evalAnd(x)
	case model.Or:
		return e.evalOr(x)
	case model.Matches:
		return e.evalMatches(x)
	case model.Next:
		return e.evalNext(x)
	case model.Serial:
		return e.evalSerial(x)
	case model.Random:
		return e.evalRandom(x)
	case model.Unused:
		return e.evalUnused(x)
	case model.AsTime:
		return e.evalAsTime(x)
	case model.Put:
		return e.evalPut(x)
	case model.Drop:
		return e.evalDrop(x)
	case model.Pluck:
		return e.evalPluck(x)
	case model.Map:
		return e.evalMap(x)
	case model.Merge:
		return e.evalMerge(x)
	case model.SortItems:
		return e.evalSortItems(x)
	case model.WhenEmpty:
		return e.evalWhenEmpty(x)
	case model.Lookup:
		return e.evalLookup(x)
	case model.Project:
		return e.evalProject(x)
	case model.PastLastPage:
		return e.evalPastLastPage(x)
	case model.PageFact:
		return e.evalPageFact(x)
	case model.PageLink:
		return e.evalPageLink(x)
	case model.Join:
		return e.evalJoin(x)
	case model.One:
		return e.evalOne(x)
	case model.Each:
		return e.evalEach(x)
	case model.Resolves:
		return e.evalResolves(x)
	case model.Old:
		return e.evalOld(x)
	case *model.Object:
		return e.evalObject(x)
	case model.Array:
		return e.evalArray(x)
	case model.Concat:
		return e.evalConcat(x)
	case model.Coalesce:
		return e.evalCoalesce(x)
	case model.If:
		return e.evalIf(x)
	case model.Switch:
		return e.evalSwitch(x)
	case model.Add:
		return e.evalAdd(x)
	case model.Product:
		return e.evalProduct(x)
	}
	return x.(local).eval(e)
}

// Rows returns the rows of a set. The caller must not change the slice.
func (e *Env) Rows(s model.RowSet) []*Row {
	if !e.spend(stepCost) {
		return nil
	}
	switch s := s.(type) {
	case model.All:
		return e.World.Rows(s.Table)
	case model.Sorted:
		return e.sort(e.Rows(s.Of), s.Keys)
	case model.Matched:
		return e.page(int(s)).All
	case model.Listed:
		return e.rowsListed(s)
	case model.Bound:
		return e.rowsBound(s)
	case model.Find:
		return e.rowsFind(s)
	case model.Chain:
		return e.rowsChain(s)
	case model.Either:
		return e.rowsEither(s)
	case model.Where:
		return e.rowsWhere(s)
	case model.Latest:
		return e.rowsLatest(s)
	}
	panic(fmt.Sprintf("interp has no rule for %T", s))
}

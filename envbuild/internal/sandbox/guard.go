package sandbox

import (
	"reflect"
	"slices"

	"go.starlark.net/syntax"
)

// Starlark counts steps, but one step can build or compare a value of any size. So each such step in a file is
// rewritten to go through one of these, which count sizes. No file can spell their names.
const (
	guardOperator = "·operator"
	guardGrowth   = "·growth"
	guardCall     = "·call"
	guardValue    = "·value"
)

var costlyOperators = []syntax.Token{
	syntax.PLUS, syntax.MINUS, syntax.STAR, syntax.PERCENT, syntax.LTLT, syntax.PIPE, syntax.AMP, syntax.CIRCUMFLEX,
	syntax.IN, syntax.NOT_IN, syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE,
}

var exprType = reflect.TypeFor[syntax.Expr]()

// guard rewrites the expressions below a node.
func guard(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.AssignStmt:
		guardTarget(n.LHS)
		if n.RHS = guarded(n.RHS); n.Op != syntax.EQ {
			n.RHS = through(guardGrowth, n.OpPos, operator(n.Op-syntax.PLUS_EQ+syntax.PLUS), n.LHS, n.RHS)
		}
		return
	case *syntax.CallExpr:
		n.Fn = through(guardCall, n.Lparen, guarded(n.Fn))
		for i, arg := range n.Args {
			if spread, is := arg.(*syntax.UnaryExpr); is && (spread.Op == syntax.STAR || spread.Op == syntax.STARSTAR) {
				spread.X = through(guardValue, spread.OpPos, guarded(spread.X))
			} else {
				n.Args[i] = guarded(arg)
			}
		}
		return
	}
	v := reflect.ValueOf(node).Elem()
	for i := range v.NumField() {
		field := v.Field(i)
		switch name := v.Type().Field(i).Name; {
		case !field.CanSet():
		case name == "Vars":
			guardTarget(field.Interface().(syntax.Expr))
		case field.Kind() == reflect.Slice:
			for j := range field.Len() {
				guardPart(field.Index(j))
			}
		default:
			guardPart(field)
		}
	}
}

func guardPart(part reflect.Value) {
	node, is := part.Interface().(syntax.Node)
	switch {
	case !is || part.Kind() != reflect.Interface:
	case part.Type() == exprType:
		part.Set(reflect.ValueOf(guarded(node.(syntax.Expr))))
	default:
		guard(node)
	}
}

// guardTarget rewrites within what is assigned to, which must itself stay as it is.
func guardTarget(x syntax.Expr) {
	switch x := x.(type) {
	case *syntax.ParenExpr:
		guardTarget(x.X)
	case *syntax.TupleExpr:
		for _, item := range x.List {
			guardTarget(item)
		}
	case *syntax.ListExpr:
		for _, item := range x.List {
			guardTarget(item)
		}
	case *syntax.IndexExpr:
		x.X, x.Y = guarded(x.X), asKey(guarded(x.Y))
	default:
		guard(x)
	}
}

func guarded(x syntax.Expr) syntax.Expr {
	guard(x)
	switch n := x.(type) {
	case *syntax.BinaryExpr:
		if slices.Contains(costlyOperators, n.Op) {
			return through(guardOperator, n.OpPos, operator(n.Op), n.X, n.Y)
		}
	case *syntax.SliceExpr:
		return through(guardValue, n.Lbrack, n)
	case *syntax.IndexExpr:
		n.Y = asKey(n.Y)
	case *syntax.DictEntry:
		n.Key = asKey(n.Key)
	}
	return x
}

// asKey counts a value that is about to be hashed.
func asKey(x syntax.Expr) syntax.Expr {
	if _, plain := x.(*syntax.Literal); plain {
		return x
	}
	return through(guardValue, syntax.Start(x), x)
}

func operator(op syntax.Token) syntax.Expr {
	return &syntax.Literal{Token: syntax.INT, Value: int64(op)}
}

func through(name string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
}

package sandbox

import (
	"fmt"
	"regexp"
	"regexp/syntax"

	starlarkmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/rea-env/rea/internal/jsontree"
)

// helpers are the names that every file has, besides Starlark's own and the Kinds.
var helpers = starlark.StringDict{
	"ABSENT": Absent,
	"reply":  starlark.NewBuiltin("reply", newReply),
	"math":   starlarkmath.Module,
	"decline": Func("decline", func(args ...*jsontree.Value) (*jsontree.Value, error) {
		return nil, Declined(args[0].Text())
	}, "message"),
	"sum": starlark.NewBuiltin("sum", sum),
	"re": Module("re", starlark.StringDict{
		"search": matcher("search", func(re *regexp.Regexp, text, _ string) *jsontree.Value {
			if found := re.FindStringSubmatch(text); found != nil {
				return jsontree.NewStrings(found)
			}
			return jsontree.NewNull()
		}),
		"findall": matcher("findall", func(re *regexp.Regexp, text, _ string) *jsontree.Value {
			return jsontree.NewStrings(re.FindAllString(text, -1))
		}),
		"split": matcher("split", func(re *regexp.Regexp, text, _ string) *jsontree.Value {
			return jsontree.NewStrings(re.Split(text, -1))
		}),
		"sub": matcher("sub", func(re *regexp.Regexp, text, with string) *jsontree.Value {
			return jsontree.NewString(re.ReplaceAllString(text, with))
		}),
	}),
}

// Provide adds a name to those that every file has. It may be called only while the program starts.
func Provide(name string, v starlark.Value) { helpers[name] = v }

// Module gathers helpers under one name.
func Module(name string, members starlark.StringDict) starlark.Value {
	return &starlarkstruct.Module{Name: name, Members: members}
}

// Func makes a helper of a function on JSON values. A parameter whose name ends in "?" is nil if it is not given.
func Func(name string, run func(args ...*jsontree.Value) (*jsontree.Value, error), params ...string) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
		keywords []starlark.Tuple) (starlark.Value, error) {
		given, err := Unpack(name, args, keywords, params...)
		if err != nil {
			return nil, err
		}
		result, err := run(given...)
		return FromJSON(result), err
	})
}

// Unpack returns a helper's arguments as JSON, in the order of its parameters.
func Unpack(name string, args starlark.Tuple, keywords []starlark.Tuple, params ...string) (_ []*jsontree.Value,
	err error) {
	given, converted := make([]starlark.Value, len(params)), make([]*jsontree.Value, len(params))
	var pairs []any
	for i, param := range params {
		pairs = append(pairs, param, &given[i])
	}
	if err := starlark.UnpackArgs(name, args, keywords, pairs...); err != nil {
		return nil, err
	}
	for i, v := range given {
		if v != nil && err == nil {
			converted[i], err = ToJSON(v)
		}
	}
	return converted, err
}

// matcher makes a helper of (pattern, text) or, for sub, of (pattern, replacement, text).
func matcher(name string, run func(re *regexp.Regexp, text, with string) *jsontree.Value) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
		_ []starlark.Tuple) (starlark.Value, error) {
		var pattern, text, with string
		params := []any{&pattern, &text}
		if name == "sub" {
			params = []any{&pattern, &with, &text}
		}
		if err := starlark.UnpackPositionalArgs("re."+name, args, nil, len(params), params...); err != nil {
			return nil, err
		}
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return nil, err
		}
		program, err := syntax.Compile(parsed.Simplify())
		if err == nil { // matching takes at most the product of the two lengths
			err = meterOf(thread).spend(int64(len(program.Inst)+len(with)) * int64(len(text)+itemSize))
		}
		if err != nil {
			return nil, err
		}
		return FromJSON(run(regexp.MustCompile(pattern), text, with)), nil
	})
}

func sum(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	var terms starlark.Iterable
	if err := starlark.UnpackPositionalArgs("sum", args, nil, 1, &terms); err != nil {
		return nil, err
	}
	var whole, fraction, exact = starlark.MakeInt(0), 0.0, true
	for term := range starlark.Elements(terms) {
		switch term := term.(type) {
		case starlark.Int:
			whole = whole.Add(term)
		case starlark.Float:
			fraction, exact = fraction+float64(term), false
		default:
			return nil, fmt.Errorf("sum: %.40s is no number", term)
		}
	}
	if exact {
		return whole, nil
	}
	return whole.Float() + starlark.Float(fraction), nil
}

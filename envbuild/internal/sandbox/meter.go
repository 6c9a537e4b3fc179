package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// meter adds up the sizes of what some code makes and compares.
type meter struct{ spent int64 }

const meterKey = "meter"

func meterOf(thread *starlark.Thread) *meter { return thread.Local(meterKey).(*meter) }

// itemSize is what any value is taken to cost, besides its text.
const itemSize = 16

var (
	errTooMuch = fmt.Errorf("it made or compared more than %d bytes of values", limits.CodeBytes)
	errTooDeep = fmt.Errorf("its calls are nested more than %d deep", limits.CodeDepth)
)

func (m *meter) spend(size int64) error {
	if m.spent += min(max(size, 0), limits.CodeBytes+1); m.spent > limits.CodeBytes {
		return errTooMuch
	}
	return nil
}

// measure counts values with all that they hold. A part that is held twice counts twice, as it would if printed.
func (m *meter) measure(values ...starlark.Value) error { return m.measureAt(0, values...) }

func (m *meter) measureAt(depth int, values ...starlark.Value) (err error) {
	if depth > limits.Nesting {
		return fmt.Errorf("a value holds itself, or is nested more than %d deep", limits.Nesting)
	}
	for _, v := range values {
		switch v := v.(type) {
		case starlark.String, starlark.Bytes:
			err = m.spend(itemSize + int64(starlark.Len(v)))
		case starlark.Int:
			if _, small := v.Int64(); !small && v.BigInt().BitLen() > limits.CodeIntegerBits {
				return fmt.Errorf("an integer has more than %d bits", limits.CodeIntegerBits)
			}
			err = m.spend(itemSize)
		case *starlark.Dict:
			for key, item := range v.Entries() {
				if err = m.measureAt(depth+1, key, item); err != nil {
					break
				}
			}
		case *Reply:
			err = m.measureAt(depth+1, v.Body, v.Headers)
		case *starlark.Function:
			for i := range v.NumParams() {
				if held := v.ParamDefault(i); err == nil && held != nil {
					err = m.measureAt(depth+1, held)
				}
			}
			for i := range v.NumFreeVars() {
				if _, held := v.FreeVar(i); err == nil && held != nil && held.Type() != "function" {
					err = m.measureAt(depth+1, held)
				}
			}
		case starlark.Iterable:
			if _, isRow := v.(starlark.Mapping); isRow {
				break // its members are counted as they are read
			}
			for item := range starlark.Elements(v) {
				if err = m.measureAt(depth+1, item); err != nil {
					break
				}
			}
		}
		if err == nil {
			err = m.spend(itemSize)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sizeOf measures values, and returns what they cost.
func (m *meter) sizeOf(values ...starlark.Value) (int64, error) {
	before := m.spent
	err := m.measure(values...)
	return m.spent - before, err
}

// operands counts what an operator is about to read and make.
func (m *meter) operands(op syntax.Token, x, y starlark.Value) error {
	if _, hashed := y.(starlark.Mapping); (hashed || y.Type() == "set") && (op == syntax.IN || op == syntax.NOT_IN) {
		return m.measure(x)
	}
	if x == starlark.None || y == starlark.None {
		return nil
	}
	size, err := m.sizeOf(x, y)
	if err != nil {
		return err
	}
	switch text, isText := x.(starlark.String); {
	case op == syntax.PERCENT && isText:
		return m.spend(int64(strings.Count(string(text), "%")) * size)
	case op == syntax.STAR && starlark.Len(y) >= 0:
		x, y = y, x
		fallthrough
	case op == syntax.STAR && starlark.Len(x) >= 0:
		if times, is := y.(starlark.Int); is {
			n, _ := times.Int64()
			return m.spend(min(n,
				limits.CodeBytes) * int64(starlark.Len(x)) * seq.Either[int64](isText, 1, itemSize))
		}
	}
	return nil
}

var guards = starlark.StringDict{
	guardValue: builtin("value", func(m *meter, args starlark.Tuple) (starlark.Value, error) {
		return args[0], m.measure(args[0])
	}),
	guardOperator: builtin("operator", func(m *meter, args starlark.Tuple) (starlark.Value, error) {
		op, x, y := tokenOf(args[0]), args[1], args[2]
		if err := m.operands(op, x, y); err != nil {
			return nil, err
		}
		if op >= syntax.LT && op <= syntax.NEQ {
			holds, err := starlark.CompareDepth(op, x, y, limits.Nesting)
			return starlark.Bool(holds), err
		}
		return starlark.Binary(op, x, y)
	}),
	guardGrowth: builtin("growth", func(m *meter, args starlark.Tuple) (starlark.Value, error) {
		if _, inPlace := args[1].(*starlark.List); inPlace && tokenOf(args[0]) == syntax.PLUS {
			return args[2], m.measure(args[2])
		}
		return args[2], m.operands(tokenOf(args[0]), args[1], args[2])
	}),
	guardCall: starlark.NewBuiltin("call", func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
		_ []starlark.Tuple) (starlark.Value, error) {
		if thread.CallStackDepth() > limits.CodeDepth {
			return nil, errTooDeep
		}
		return metered(args[0]), nil
	}),
}

func tokenOf(v starlark.Value) syntax.Token {
	n, _ := starlark.AsInt32(v)
	return syntax.Token(n)
}

func builtin(name string, run func(*meter, starlark.Tuple) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
		_ []starlark.Tuple) (starlark.Value, error) {
		return run(meterOf(thread), args)
	})
}

var (
	// These built-in functions and methods take the same time whatever they are given.
	constantTime = []string{"len", "type", "bool", "append", "range"}
	// These read their arguments, but not all of the list or dict that they belong to.
	byKey = []string{"get", "setdefault", "extend", "update", "add"}
	// These can repeat an argument for each part of their text, or the text for each part of an argument.
	repeating = []string{"replace", "join", "format"}
)

// metered returns a built-in function that counts what it is given and what it gives.
// Code's own functions count themselves.
func metered(v starlark.Value) starlark.Value {
	f, is := v.(*starlark.Builtin)
	if !is || slices.Contains(constantTime, f.Name()) {
		return v
	}
	return starlark.NewBuiltin(f.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
		keywords []starlark.Tuple) (starlark.Value, error) {
		m := meterOf(thread)
		for _, pair := range keywords {
			if pair[0] == starlark.String("key") { // sorted, min and max call it
				pair[1] = metered(pair[1])
			}
		}
		given, err := m.sizeOf(slices.Concat(args, slices.Concat(keywords...))...)
		if owner := f.Receiver(); err == nil && owner != nil && !slices.Contains(byKey, f.Name()) {
			err = m.measure(owner)
		}
		if text, _ := f.Receiver().(starlark.String); err == nil && slices.Contains(repeating, f.Name()) &&
			len(args)+len(keywords) > 0 {
			err = m.spend(repetition(f.Name(), string(text), args, given))
		}
		if err == nil && f.Name() == "int" && given > limits.CodeIntegerBits {
			err = fmt.Errorf("an integer has more than %d bits", limits.CodeIntegerBits)
		}
		if err != nil {
			return nil, err
		}
		result, err := f.CallInternal(thread, args, keywords)
		if err == nil && !slices.Contains(byKey, f.Name()) {
			err = m.measure(result)
		}
		return result, err
	})
}

// repetition bounds the text that one of the repeating methods makes.
func repetition(method, text string, args starlark.Tuple, given int64) int64 {
	switch method {
	case "join":
		return int64(len(text)) * given / itemSize
	case "format":
		return int64(strings.Count(text, "{")) * given
	}
	old, _ := starlark.AsString(append(args, starlark.None)[0])
	return int64(strings.Count(text, old)) * given
}

// Package sandbox runs the Starlark of an edits file, which may come from a stranger.
//
// The code has no I/O and no clock, and cannot change anything that outlives a call. Its steps and the sizes of its
// values are counted, so it fails in the same place on every machine.
package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/limits"
)

// Kinds names the functions by which a file declares its edits. Package edit gives them their meaning.
var Kinds = []string{
	"key", "same_type", "separate_type", "relation", "on_delete", "enum", "required", "unique", "bounds",
	"default", "whole",
	"ignore", "order", "describe_type", "describe_tool", "table", "start", "computed", "filter", "check", "after",
	"operation",
}

// Script is an edits file that has been run. Any number of goroutines may call its functions.
type Script struct {
	File  string
	Edits []Edit
}

// Edit is one call of one of the Kinds.
type Edit struct {
	Kind     string
	Line     int
	Args     starlark.Tuple
	Keywords []starlark.Tuple
}

// Function returns the function among the edit's arguments, or nil.
func (e Edit) Function() *starlark.Function {
	for _, v := range slices.Concat(e.Args, slices.Concat(e.Keywords...)) {
		if f, is := v.(*starlark.Function); is {
			return f
		}
	}
	return nil
}

// Error is a fault at a line of the file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

var dialect = syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// Load runs a file's top level. Its error is an [*Error].
func Load(file, source string) (*Script, error) {
	s := &Script{File: file}
	names := maps.Clone(helpers)
	maps.Copy(names, guards)
	loading := true
	for _, kind := range Kinds {
		names[kind] = starlark.NewBuiltin(kind, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
			keywords []starlark.Tuple) (starlark.Value, error) {
			if !loading {
				return nil, fmt.Errorf("%s declares an edit, so it cannot be used while a call is answered", kind)
			}
			s.Edits = append(s.Edits,
				Edit{kind, s.lineOf(thread.CallStack()), slices.Clone(args), slices.Clone(keywords)})
			return starlark.None, nil
		})
	}
	tree, err := dialect.Parse(file, source, 0)
	if err != nil {
		return nil, s.locate(err)
	}
	guard(tree)
	program, err := starlark.FileProgram(tree, names.Has)
	if err != nil {
		at := s.locate(err)
		if name, undefined := strings.CutPrefix(at.Message, "undefined: "); undefined && !strings.Contains(name, " ") {
			at.Message += "; " + display.Nearest(name, slices.Concat(Kinds, helpers.Keys(), starlark.Universe.Keys()))
		}
		return nil, at
	}
	globals, err := program.Init(s.NewThread().thread, names)
	if loading = false; err != nil {
		return nil, s.locate(err)
	}
	// A value that was changed after it was built may be too large to freeze.
	all := starlark.Tuple(slices.Collect(maps.Values(globals)))
	for _, edit := range s.Edits {
		all = slices.Concat(all, edit.Args, slices.Concat(edit.Keywords...))
	}
	if err := new(meter).measure(all); err != nil {
		return nil, &Error{file, 1, err.Error()}
	}
	all.Freeze()
	return s, nil
}

func (s *Script) lineOf(stack starlark.CallStack) int {
	for _, frame := range slices.Backward(stack) {
		if frame.Pos.Filename() == s.File && frame.Pos.Line > 0 {
			return int(frame.Pos.Line)
		}
	}
	return 1
}

func (s *Script) locate(err error) *Error {
	at := &Error{s.File, 1, err.Error()}
	if inner, is := errors.AsType[*Error](err); is {
		return inner
	} else if bad, is := errors.AsType[syntax.Error](err); is {
		at.Line, at.Message = int(bad.Pos.Line), bad.Msg
	} else if list, is := errors.AsType[resolve.ErrorList](err); is {
		at.Line, at.Message = int(list[0].Pos.Line), list[0].Msg
	} else if failed, is := errors.AsType[*starlark.EvalError](err); is {
		at.Line = s.lineOf(failed.CallStack)
	}
	at.Message = display.Line(display.Cut(at.Message, 600))
	return at
}

// Thread is the allowance of one call, which all the functions that it runs share.
type Thread struct {
	script *Script
	thread *starlark.Thread
}

// NewThread starts an allowance.
func (s *Script) NewThread() *Thread {
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	thread.OnMaxSteps = func(t *starlark.Thread) {
		t.Cancel(fmt.Sprintf("it took more than %d steps", limits.CodeSteps))
	}
	thread.SetMaxExecutionSteps(limits.CodeSteps)
	thread.SetLocal(meterKey, new(meter))
	return &Thread{s, thread}
}

// Call runs the function of the nth edit, counting from 1, with as many of the arguments as it takes.
// Its error is an [*Error], or a [Declined].
func (t *Thread) Call(n int, args ...starlark.Value) (starlark.Value, error) {
	f := t.script.Edits[n-1].Function()
	if !f.HasVarargs() {
		args = args[:min(len(args), f.NumParams())]
	}
	if t.thread.CallStackDepth() > limits.CodeDepth {
		return nil, t.Fault(n, errTooDeep)
	}
	v, err := starlark.Call(t.thread, f, args, nil)
	if err == nil {
		err = t.Charge(v)
	}
	if declined, is := errors.AsType[Declined](err); is {
		return nil, declined
	} else if _, within := errors.AsType[*starlark.EvalError](err); within {
		return nil, t.script.locate(err)
	} else if err != nil {
		return nil, t.Fault(n, err)
	}
	return v, nil
}

// Charge counts a value against the allowance.
func (t *Thread) Charge(v starlark.Value) error { return meterOf(t.thread).measure(v) }

// Fault returns an error at the line of the nth edit.
func (t *Thread) Fault(n int, err error) error {
	return &Error{t.script.File, t.script.Edits[n-1].Line, display.Line(display.Cut(err.Error(), 600))}
}

// Declined is code's own reason for not answering a call.
type Declined string

func (d Declined) Error() string { return string(d) }

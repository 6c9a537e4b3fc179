package interp

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/jsontree"
)

// borrowed is embedded in the values that code is lent for one call.
type borrowed struct{}

func (borrowed) Freeze()               {}
func (borrowed) Truth() starlark.Bool  { return true }
func (borrowed) Hash() (uint32, error) { return 0, errors.New("this cannot be a key") }

// request is the call, as code sees it.
type request struct {
	borrowed
	e       *Env
	mayAsk  bool   // for the answer of the rules
	learned Answer // the last such answer
}

func (*request) String() string { return "call" }
func (*request) Type() string   { return "call" }

func (*request) AttrNames() []string {
	return []string{"body", "document", "learned", "now", "path", "query", "random_id", "tool"}
}

func (r *request) Attr(name string) (starlark.Value, error) {
	e := r.e
	switch name {
	case "path", "query", "body":
		given := Arguments(e.Call).Get(name)
		if name == "body" {
			given = e.Call.Body
		}
		v := sandbox.FromJSON(cmp.Or(given, jsontree.NewObject()))
		return v, e.code.thread.Charge(v)
	case "tool":
		return starlark.String(e.Call.Tool.Name), nil
	case "document":
		return starlark.String(e.Call.Document), nil
	case "now":
		return starlark.Float(e.Now.UnixMicro()) / 1e6, nil
	case "random_id":
		return sandbox.Func(name, func(args ...*jsontree.Value) (*jsontree.Value, error) {
			form := cmp.Or(args[0].Text(), "????????-????-4???-!???-????????????")
			return e.evalRandom(model.Random{Form: form, Alphabet: cmp.Or(args[1].Text(), "0123456789abcdef")}), nil
		}, "form?", "alphabet?"), nil
	case "learned":
		return starlark.NewBuiltin(name, r.ask), nil
	}
	return nil, nil
}

// ask runs the tool's own rules, on the call or on one with other parts, and keeps what they write.
func (r *request) ask(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple,
	keywords []starlark.Tuple) (starlark.Value, error) {
	e, parts := r.e, []string{"path", "query", "body"}
	if !r.mayAsk {
		return nil, errors.New("only an operation can use call.learned")
	}
	given, err := sandbox.Unpack("learned", args, keywords, "path?", "query?", "body?")
	if err != nil {
		return nil, err
	}
	call := e.Call
	for i, part := range given {
		if part != nil {
			call = WithArgument(call, "/"+parts[i], part)
		}
	}
	answer, next := e.code.program.answerByRules(e.World, call, e.scales)
	if answer.Source != FromState {
		e.unknown(answer.Reason, answer.Message)
		return nil, sandbox.Declined(answer.Message)
	}
	r.learned, e.World = answer, next
	reply := &sandbox.Reply{Status: answer.Status, Body: sandbox.Absent, Headers: starlark.NewDict(0),
		Plain: answer.Plain}
	if answer.Body != nil {
		reply.Body = sandbox.FromJSON(answer.Body)
	}
	for _, header := range answer.Headers {
		err = cmp.Or(err, reply.Headers.SetKey(starlark.String(header.Name), starlark.String(header.Value)))
	}
	return reply, err
}

// The helpers that are the interpreter's own functions.
func init() {
	modules := map[string]starlark.StringDict{"text": {}, "hash": {}}
	for _, name := range slices.Collect(maps.Keys(textFuncs)) {
		module := "text"
		if name == "md5" || strings.HasPrefix(name, "sha") {
			module = "hash"
		}
		modules[module][strings.ReplaceAll(name, "-", "_")] = applying(name)
	}
	modules["text"]["media_type"] = applying("media-type")
	for name, f := range map[string]func(string) string{"unaccent": unaccent, "html_escape": html.EscapeString} {
		modules["text"][name] = sandbox.Func(name, func(args ...*jsontree.Value) (*jsontree.Value, error) {
			return jsontree.NewString(f(args[0].Text())), nil
		}, "text")
	}
	modules["json"] = starlark.StringDict{
		"encode": sandbox.Func("encode", func(args ...*jsontree.Value) (*jsontree.Value, error) {
			return jsontree.NewString(args[0].String()), nil
		}, "value"),
		"decode": sandbox.Func("decode", func(args ...*jsontree.Value) (*jsontree.Value, error) {
			v, err := jsontree.Parse([]byte(args[0].Text()))
			if err != nil && args[1] != nil {
				return args[1], nil
			}
			return v, err
		}, "text", "default?"),
	}
	modules["time"] = starlark.StringDict{"parse": sandbox.Func("parse", parseTime, "text"),
		"format": sandbox.Func("format", formatTime, "seconds", "like?")}
	for name, members := range modules {
		sandbox.Provide(name, sandbox.Module(name, members))
	}
}

func applying(name string) *starlark.Builtin {
	return sandbox.Func(name, func(args ...*jsontree.Value) (*jsontree.Value, error) {
		return Call(name, args[0]), nil
	}, "text")
}

func parseTime(args ...*jsontree.Value) (*jsontree.Value, error) {
	t, _, isTime := ReadTime(args[0])
	if !isTime {
		return nil, nil
	}
	return jsontree.NewNumber(fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000)), nil
}

func formatTime(args ...*jsontree.Value) (*jsontree.Value, error) {
	seconds, isNumber := args[0].Float()
	_, format, isTime := ReadTime(cmp.Or(args[1], jsontree.NewString("2030-01-01T00:00:00Z")))
	if !isNumber || !isTime {
		return nil,
			errors.New(
				`time.format takes seconds since 1970, and a time to write them like, such as "2030-01-01T00:00:00Z"`)
	}
	return WriteTime(format, time.UnixMicro(int64(math.Round(seconds*1e6)))), nil
}

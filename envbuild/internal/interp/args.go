package interp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Arguments gathers a call's values into one object, {path, query, body}, so that a JSON pointer names any of them.
// A repeated query name holds an array, and positional RPC parameters are named by position.
func Arguments(call *manifest.Call) *jsontree.Value {
	var path *jsontree.Value
	if len(call.Tool.Params) > 0 {
		names, values := make([]string, len(call.Tool.Params)), make([]*jsontree.Value, len(call.Tool.Params))
		for i, param := range call.Tool.Params {
			names[i], values[i] = param.Name, jsontree.NewString(call.Path[i])
		}
		path = jsontree.ObjectOf(names, values)
	}
	body := call.Body
	if op := call.Tool.Operation; op != nil && body.Kind() == jsontree.Array &&
		body.Index(0).Kind() != jsontree.Object &&
		!bulkVerbs.In(op.Name) {
		var byPosition jsontree.Builder
		for i, item := range body.Items() {
			byPosition.Set(strconv.Itoa(i), item)
		}
		body = unlessEmpty(byPosition.Object())
	}
	if body.IsNil() {
		body = nil
	}
	return jsontree.NewObject(jsontree.M("path", path), jsontree.M("query", queryOf(call)), jsontree.M("body", body))
}

func queryOf(call *manifest.Call) *jsontree.Value {
	if len(call.Query) == 0 {
		return nil
	}
	var query jsontree.Builder
	repeated := map[string][]*jsontree.Value{}
	for _, q := range call.Query {
		value := jsontree.NewString(q.Value)
		if slices.Contains(call.Tool.JSONQueryNames, q.Name) {
			value = cmp.Or(capture.BodyJSON([]byte(q.Value)), value)
		}
		if first := query.Get(q.Name); first == nil {
			query.Set(q.Name, value)
		} else if earlier := repeated[q.Name]; earlier != nil {
			repeated[q.Name] = append(earlier, value)
		} else {
			repeated[q.Name] = append(slices.Clone(Items(first)), value)
		}
	}
	for name, values := range repeated {
		query.Set(name, jsontree.NewArray(values...))
	}
	return query.Object()
}

func unlessEmpty(object *jsontree.Value) *jsontree.Value {
	if object.Len() == 0 {
		return nil
	}
	return object
}

// bulkVerbs name the procedures whose parameters are a list of ids rather than a signature.
var bulkVerbs = words.NewSet("delete remove")

// ArgumentName returns a pointer into the arguments as a caller would name it.
func ArgumentName(pointer string) string {
	tokens := strings.Split(pointer, "/")
	if len(tokens) > 2 {
		tokens = tokens[2:]
	} else {
		tokens = tokens[1:]
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.Join(tokens, "."), "~1", "/"), "~0", "~")
}

// objection says why the operation cannot honour the value at pointer, and whether it knows that argument at all.
func objection(op *model.Operation, pointer string, value *jsontree.Value) (problem string, known bool) {
	if accept := op.Accepts[pointer]; accept != nil {
		return valueObjection(accept, pointer, value), true
	}
	if value.Kind() == jsontree.Object && (strings.Count(pointer, "/") < 2 || acceptsBelow(op, pointer)) {
		for name, member := range value.Members() {
			if accept := op.Accepts[pointer+"/"+jsontree.Token(name)]; accept != nil && accept.Only == nil &&
				accept.Kinds == nil {
				continue // its pointer, which only an objection needs, stays off the heap
			}
			if problem, known := objection(op, pointer+"/"+jsontree.Token(name), member); problem != "" {
				return problem, known
			}
		}
		return "", true
	}
	if value.IsNil() && acceptsBelow(op, pointer) {
		return "", true
	}
	var names []string
	for _, accepted := range slices.Sorted(maps.Keys(op.Accepts)) {
		if !strings.HasPrefix(accepted, "/path/") && !op.Accepts[accepted].Guess {
			names = append(names, ArgumentName(accepted))
		}
	}
	return fmt.Sprintf("the recording does not show what %q does here; accepted: %q", ArgumentName(pointer),
		names), false
}

// Unaccepted returns the pointers to those of a call's arguments that no operation of its tool knows.
func (p *Program) Unaccepted(call *manifest.Call) (unknown []string) {
	operations := p.Operations[call.Tool.Name]
	var visit func(pointer string, value *jsontree.Value)
	visit = func(pointer string, value *jsontree.Value) {
		switch {
		case seq.Some(operations, func(op *model.Operation) bool {
			return op.Accepts[pointer] != nil || op.Hooks.Instead != 0
		}):
		case strings.Count(pointer, "/") < 2 ||
			seq.Some(operations, func(op *model.Operation) bool { return acceptsBelow(op, pointer) }):
			for name, member := range value.Members() {
				visit(pointer+"/"+jsontree.Token(name), member)
			}
		default:
			unknown = append(unknown, pointer)
		}
	}
	visit("", Arguments(call))
	return unknown
}

func acceptsBelow(op *model.Operation, pointer string) bool {
	for accepted := range op.Accepts {
		if strings.HasPrefix(accepted, pointer+"/") {
			return true
		}
	}
	return false
}

func valueObjection(a *model.Accept, pointer string, value *jsontree.Value) string {
	unknown := func(v *jsontree.Value) bool {
		return !slices.ContainsFunc(a.Only, func(known *jsontree.Value) bool { return jsontree.Equal(known, v) })
	}
	if a.Only != nil && unknown(value) && (List(value) == nil || slices.ContainsFunc(List(value), unknown)) {
		return fmt.Sprintf("the recording shows what %q does only for %s", ArgumentName(pointer),
			jsontree.NewArray(a.Only...))
	}
	if a.Kinds == nil || value.IsNil() || slices.Contains(a.Kinds, value.Kind().String()) {
		return ""
	}
	return fmt.Sprintf("%q is %s, and the recording shows only %s", ArgumentName(pointer), value.Kind(), a.Kinds)
}

// WithArgument returns the call with another value at a pointer into its [Arguments], or without that for nil.
func WithArgument(call *manifest.Call, pointer string, value *jsontree.Value) *manifest.Call {
	next, args := *call, Arguments(call).WithAt(pointer, value)
	switch part, _ := firstStep(pointer); part {
	case "/path":
		next.Path = seq.Map(call.Tool.Params, func(param manifest.Param) string {
			return args.Get("path", param.Name).Text()
		})
	case "/query":
		next.Query = nil
		for name, values := range args.Get("query").Members() {
			items := Items(values)
			if slices.Contains(call.Tool.JSONQueryNames, name) {
				items = []*jsontree.Value{values}
			}
			for _, v := range items {
				next.Query = append(next.Query, manifest.QueryValue{Name: name, Value: TextOf(v)})
			}
		}
	default:
		next.Body = args.Get("body")
	}
	return &next
}

// Without returns a call's arguments without those at some pointers.
func Without(args *jsontree.Value, pointers []string) *jsontree.Value {
	for _, pointer := range pointers {
		if args.At(pointer) != nil {
			args = args.WithAt(pointer, nil)
		}
	}
	if pointers != nil && args.Get("query").Len() == 0 {
		return args.With("query", nil)
	}
	return args
}

// Arguments returns those of a call's arguments that the model's rules see.
func (p *Program) Arguments(call *manifest.Call) *jsontree.Value {
	if p.Edits == nil {
		return Arguments(call)
	}
	return Without(Arguments(call), p.Edits.Ignored[call.Tool.Name])
}

package serve

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// A former tool is one that the recording gives when its protocols are not unfolded: a whole batch, say, or an OData
// address with its key. The catalog leaves those out, and a program that knows one can still call it.

// addFormer finds the former tools that the filters admit. Their signatures are made on first use.
func (e *Environment) addFormer() {
	names := seq.Keep(e.replica.Manifest.Former, func(name string) bool {
		return e.options.Former != nil &&
			(e.offered[name] != nil || e.onlyFormer(name) && e.admits(&manifest.Tool{Name: name}))
	})
	signatures := sync.OnceValue(func() map[string]*signature {
		all := map[string]*signature{}
		if r := e.options.Former(); r != nil {
			for _, tool := range r.Manifest.Tools {
				all[tool.Name] = newSignature(r, tool)
			}
		}
		return all
	})
	e.former = map[string]func() *signature{}
	for _, name := range names {
		e.former[name] = func() *signature { return signatures()[name] }
	}
}

// callFormer sends the request that a former tool stands for through the codecs.
func (e *Environment) callFormer(ctx context.Context, ep *episode, name string, arguments *jsontree.Value) *toolAnswer {
	if e.former[name] == nil || e.former[name]() == nil {
		return toolError(fault.New(fault.InvalidRequest, "The environment has no such tool.",
			"Choose one of the tools that it lists."))
	}
	s := e.former[name]()
	call, invalid := s.decode(arguments)
	if invalid != nil {
		return toolError(invalid)
	}
	// The call is made as the user or tenant of this record, so one that reached the same row is best.
	like := seq.Prefer(s.replica.Exchanges(s.tool),
		func(x *replica.Exchange) bool { return x.Status < http.StatusBadRequest },
		func(x *replica.Exchange) bool { return (x.Call.Body == nil) == (call.Body == nil) },
		func(x *replica.Exchange) bool { return slices.Equal(x.Call.Path, call.Path) })
	spelled := (&live.Client{}).Spell(call, like.Record)
	path, query, _ := strings.Cut(spelled.Target, "?")
	request := capture.Record{Method: spelled.Method, Path: path, Query: query,
		Request: capture.NewRequest((&capture.Message{Headers: spelled.Headers}).Header("Content-Type"), spelled.Body)}
	request.Request.Headers = e.wire.Identifying(like.Request.Headers)
	answer, last := e.exchange(ctx, ep, request, viaTool, new(space))
	if answer.Refused != "" {
		return toolError(e.refusalError(&last))
	}
	last.Record, last.Body = like, answer.JSON
	if last.Body == nil && len(answer.Bytes) > 0 {
		last.Body = text(string(answer.Bytes))
	}
	return newToolAnswer(Result{JSON: render(e.resultOf(s, call, &last, true)), Status: answer.Status})
}

// onlyFormer reports whether a name is that of a former tool, and no tool has taken it over.
func (e *Environment) onlyFormer(name string) bool {
	m := e.replica.Manifest
	return slices.Contains(m.Former, name) && !seq.Some(m.Tools, func(t *manifest.Tool) bool { return t.Name == name })
}

// callNamed calls a tool or, where that does not take the call, the former tool of its name.
func (e *Environment) callNamed(ctx context.Context, ep *episode, name string,
	arguments *jsontree.Value) (answer *toolAnswer) {
	if s := e.offered[name]; s != nil {
		if answer = e.callTool(ctx, ep, s, arguments); !answer.IsError {
			return answer
		}
	}
	var former *toolAnswer
	if failure := e.contain(func() { former = e.callFormer(ctx, ep, name, arguments) }); failure != nil {
		return toolError(failure)
	} else if answer == nil || !former.IsError {
		return former
	}
	return answer
}

// listedFormer returns the former tools that the user asked for by name.
func (e *Environment) listedFormer() (all []*signature) {
	for _, name := range e.replica.Manifest.Former {
		if e.former[name] != nil && slices.Contains(e.options.Include, name) && e.onlyFormer(name) {
			all = append(all, e.former[name]())
		}
	}
	return seq.Drop(all, func(s *signature) bool { return s == nil })
}

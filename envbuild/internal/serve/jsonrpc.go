package serve

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// JSON-RPC error codes.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
	serverError    = -32000
)

type rpcError struct {
	code    int
	message string
	data    *jsontree.Value
}

// badParams reports a call that can never succeed as it is. No caller passes it anything from the request.
func badParams(detail string) *rpcError {
	return &rpcError{invalidParams, "invalid params: " + detail, object(member("detail", text(detail)))}
}

func (e *rpcError) with(name string, value *jsontree.Value) *rpcError {
	return &rpcError{e.code, e.message, e.data.With(name, value)}
}

func (e *rpcError) because(reason string) *rpcError { return e.with("reason", text(reason)) }

var (
	errInvalidRequest = &rpcError{code: invalidRequest, message: "invalid request"}
	errCancelled      = (&rpcError{code: serverError, message: "the call was cancelled"}).because("cancelled")
)

// rpcCall is one message of a request, and then its outcome.
type rpcCall struct {
	id      *jsontree.Value // nil for a notification
	method  string
	params  *jsontree.Value
	failure *rpcError
	result  func() *jsontree.Value // built only once no lock is held
}

func newRPCCall(message *jsontree.Value) *rpcCall {
	call := &rpcCall{id: message.Get("id"), method: message.Get("method").Text(), params: message.Get("params")}
	if kind := call.id.Kind(); kind == jsontree.Bool || kind >= jsontree.Array {
		return &rpcCall{id: jsontree.NewNull(), failure: errInvalidRequest}
	}
	if !jsontree.Equal(message.Get("jsonrpc"), text("2.0")) || message.Get("method").Kind() != jsontree.String ||
		call.params != nil && call.params.Kind() < jsontree.Array {
		return &rpcCall{id: orNull(call.id), failure: errInvalidRequest}
	}
	return call
}

// readRPC returns the messages of a request. If there are none to run, it has answered already.
func readRPC(w http.ResponseWriter, r *http.Request) (calls []*rpcCall, batch bool) {
	body, err := readBody(r)
	if err != nil {
		writeUnread(w, err)
		return nil, false
	}
	request, err := jsontree.ParseAtMost(body, limits.RequestValues)
	switch batch = request.Kind() == jsontree.Array; {
	case errors.Is(err, jsontree.ErrTooMany):
		failure := &rpcError{code: serverError, message: tooManyInline + "; load a larger state by uri"}
		writeRPCError(w, http.StatusRequestEntityTooLarge, failure)
	case errors.Is(err, jsontree.ErrTooDeep):
		writeRPCError(w, http.StatusBadRequest, &rpcError{code: parseError, message: "parse error: " + err.Error()})
	case err != nil:
		writeRPCError(w, http.StatusBadRequest, &rpcError{code: parseError, message: "parse error"})
	case batch && (request.Len() == 0 || request.Len() > limits.DataBatch):
		writeRPCError(w, http.StatusOK,
			errInvalidRequest.with("detail", text(fmt.Sprintf("a batch holds 1 to %d messages", limits.DataBatch))))
	case batch:
		for _, message := range request.Items() {
			calls = append(calls, newRPCCall(message))
		}
	default:
		calls = append(calls, newRPCCall(request))
	}
	return calls, batch
}

func writeUnread(w http.ResponseWriter, err error) {
	writeRPCError(w, unreadStatus(err), &rpcError{code: serverError, message: err.Error()})
}

func writeRPCError(w http.ResponseWriter, status int, failure *rpcError) {
	writeJSON(w, status, render(failure.reply(jsontree.NewNull())))
}

func (e *rpcError) reply(id *jsontree.Value) *jsontree.Value {
	return rpcReply(id, "error",
		object(member("code", number(e.code)), member("message", text(e.message)), member("data", e.data)))
}

func rpcReply(id *jsontree.Value, outcome string, value *jsontree.Value) *jsontree.Value {
	return object(member("jsonrpc", text("2.0")), member("id", id), member(outcome, value))
}

func (c *rpcCall) reply() *jsontree.Value {
	if c.failure != nil {
		return c.failure.reply(c.id)
	}
	return rpcReply(c.id, "result", c.result())
}

func (c *rpcCall) overBudget(budget, size int) *jsontree.Value {
	return (&rpcError{serverError,
		"the call ran, but its reply does not fit this response; repeat a read in a request of its own",
		object(member("max_response_bytes", number(budget)), member("reply_bytes", number(size)))}).reply(c.id)
}

// renderReplies joins the replies within a budget of bytes. Each is measured before it is written out, and room is
// kept for every later one to say that it does not fit. It returns nil when all the calls are notifications.
func renderReplies(calls []*rpcCall, batch bool, budget int) []byte {
	const largestSize = 1 << 30
	room := func(c *rpcCall) int { return sizeOf(c.overBudget(budget, largestSize)) + len(",") }
	reserved := len("]")
	for _, call := range calls {
		if call.id != nil {
			reserved += room(call)
		}
	}
	var response []byte
	for _, call := range calls {
		if call.id == nil {
			continue
		}
		reserved -= room(call)
		if response != nil {
			response = append(response, ',')
		} else if batch {
			response = append(response, '[')
		}
		reply := call.reply()
		if size := sizeOf(reply); size >= room(call) && len(response)+size+reserved > budget {
			reply = call.overBudget(budget, size)
		}
		response = reply.Append(response)
	}
	if batch && response != nil {
		response = append(response, ']')
	}
	return response
}

package wire

import (
	"net/http"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// arrayBatch is several GraphQL operations or JSON-RPC calls in one array.
type arrayBatch struct {
	Paths []string `json:"paths"`
}

func isJSONRPC(v *value) bool { return v.Get("jsonrpc") != nil && v.Get("method").Text() != "" }

func isGraphQL(v *value) bool {
	return v.Get("query").Kind() == jsontree.String && (v.Get("variables") != nil || v.Len() <= 2) ||
		v.Get("operationName") != nil ||
		v.Get("extensions", "persistedQuery") != nil
}

func batchOfCalls(r record) bool {
	body := r.Request.JSON
	return r.Method == http.MethodPost && body.Index(0) != nil &&
		(seq.Every(body.Items(), isJSONRPC) || seq.Every(body.Items(), isGraphQL))
}

func (b *arrayBatch) find(from recording) bool {
	for _, r := range from.records {
		first := r.Response.JSON.Index(0)
		// JSON-RPC 2.0 requires a server to take batches. GraphQL does not.
		if r.Request.JSON.Get("jsonrpc").Text() == "2.0" && r.Response.JSON.Get("jsonrpc") != nil ||
			batchOfCalls(r) && first.Only("jsonrpc", "data", "errors").Len() > 0 {
			b.Paths = seq.Unique(append(b.Paths, r.Path))
		}
	}
	return b.Paths != nil
}

func (b *arrayBatch) split(r record) []record {
	if !slices.Contains(b.Paths, r.Path) || !batchOfCalls(r) {
		return nil
	}
	return seq.Map(r.Request.JSON.Items(), func(call *value) record {
		part := r
		setJSON(&part.Request, call)
		return part
	})
}

// isNotification reports whether a JSON-RPC call asks for no answer.
func isNotification(r record) bool {
	return isJSONRPC(r.Request.JSON) && r.Request.JSON.Get("id") == nil
}

func (b *arrayBatch) answerTo(batch record, i int, request record) Answer {
	body := batch.Response.JSON.Index(i)
	if call := request.Request.JSON; isJSONRPC(call) { // whose answers may come in any order
		body = seq.First(batch.Response.JSON.Items(), func(v *value) bool {
			return call.Get("id") != nil && jsontree.Equal(v.Get("id"), call.Get("id"))
		})
	}
	if body == nil {
		return Answer{}
	}
	a := Answer{Status: http.StatusOK, Message: batch.Response}
	setJSON(&a.Message, body)
	return a
}

func (b *arrayBatch) join(_ record, requests []record, answers []Answer) Answer {
	var bodies []*value
	for i, a := range answers {
		if !isNotification(requests[i]) && a.JSON != nil {
			bodies = append(bodies, a.JSON)
		}
	}
	if bodies == nil {
		return jsonAnswer(http.StatusNoContent, nil)
	}
	joined := jsonAnswer(http.StatusOK, jsontree.NewArray(bodies...))
	joined.ContentType = answers[0].ContentType
	return joined
}

func (b *arrayBatch) unfold(records []record) []record { return unfoldBatches(b, records) }

func (b *arrayBatch) serve(s Session, r record, next handler) Answer {
	return serveBatch(b, s, r, next)
}

package live

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// carried matches the request headers that belong to a route, and neither to one request nor to one sign-in.
var carried = regexp.MustCompile(`(?i)^(accept|origin|referer|prefer|x-requested-with|[\w-]*version)$`)

// Spell returns a call as a request, encoded and with the headers of a record of its route, which may be nil.
func (c *Client) Spell(call *manifest.Call, like *capture.Record) Request {
	path, query := call.Line()
	r := Request{Method: call.Tool.Method, Target: path + query, Reads: call.Tool.ReadOnly(),
		Headers: []capture.Header{{Name: "Accept", Value: "application/json"}}}
	like = cmp.Or(like, &capture.Record{})
	for _, h := range like.Request.Headers {
		if carried.MatchString(h.Name) && !strings.Contains(h.Value, "[REDACTED") {
			r.Headers = append(r.Headers,
				capture.Header{Name: h.Name, Value: strings.Replace(h.Value, like.Origin, c.Origin, 1)})
		}
	}
	body, contentType := enveloped(call), "application/json"
	if body == nil || r.Method == http.MethodGet {
		return r
	}
	r.Body = body.Append(nil)
	if recorded := like.Request.ContentType; strings.Contains(recorded, "json") {
		contentType = recorded
	} else if strings.HasPrefix(recorded, "application/x-www-form-urlencoded") {
		form := url.Values{}
		for name, values := range body.Members() {
			for _, v := range interp.Items(values) {
				form.Add(name, interp.TextOf(v))
			}
		}
		contentType, r.Body = recorded, []byte(form.Encode())
	}
	r.Headers = append(r.Headers, capture.Header{Name: "Content-Type", Value: contentType})
	return r
}

func enveloped(call *manifest.Call) *jsontree.Value {
	op, text := cmp.Or(call.Tool.Operation, &manifest.Operation{}), jsontree.NewString
	switch op.Style {
	case manifest.GraphQL:
		return jsontree.NewObject(jsontree.M("query", text(cmp.Or(call.Document, op.Document)))).
			With("variables", call.Body)
	case manifest.JSONRPC:
		return jsontree.NewObject(jsontree.M("jsonrpc", text("2.0")), jsontree.M("method", text(op.Name)),
			jsontree.M("id", jsontree.NewInt(1))).With("params", call.Body)
	case manifest.BodyMember:
		return call.Body.With(op.Member, text(op.Name))
	}
	return call.Body
}

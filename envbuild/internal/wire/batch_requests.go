package wire

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// restBatch is a list of requests in a JSON body, which a list of responses answers, as in OData's $batch.
type restBatch struct {
	Path      string `json:"path"`
	Base      string `json:"base"`      // what the requests' addresses are relative to
	Requests  string `json:"requests"`  // the pointer to them
	Responses string `json:"responses"` // likewise
	Status    int    `json:"status"`
	// Envelope is a recorded answer without its responses,
	// and Item the names and usual values of what one response has.
	Envelope *value   `json:"envelope"`
	Item     *value   `json:"item"`
	Optional []string `json:"optional,omitempty"` // what a response leaves out when it is empty
}

var (
	addressNames = []string{"url", "path", "relative_url", "relativeUrl", "uri"}
	statusNames  = []string{"status", "code", "statusCode", "status_code", "httpStatusCode"}
	bodyNames    = []string{"body", "data", "result"}
)

// named returns the first of some names that an object has.
func named(object *value, names []string) string {
	return seq.First(names, func(name string) bool { return object.Get(name) != nil })
}

// listWith returns the pointer to v, or to its member, that is a list of objects which all have one of some names.
func listWith(v *value, names []string) (pointer string, found bool) {
	pointers := append([]string{""},
		seq.Map(v.Names(), func(name string) string { return "/" + jsontree.Token(name) })...)
	i := slices.IndexFunc(pointers, func(pointer string) bool {
		return v.At(pointer).Index(0) != nil &&
			seq.Every(v.At(pointer).Items(), func(item *value) bool { return item.Get(named(item, names)).IsScalar() })
	})
	return pointers[max(i, 0)], i >= 0
}

func (b *restBatch) find(from recording) bool {
	var items []*value
	for _, r := range from.records {
		requests, asks := listWith(r.Request.JSON, addressNames)
		responses, answers := listWith(r.Response.JSON, statusNames)
		first := r.Response.JSON.At(responses).Index(0)
		status, _ := first.Get(named(first, statusNames)).Int()
		if !asks || !answers || !succeeded(r) || http.StatusText(int(status)) == "" ||
			b.Path != "" && b.Path != r.Path ||
			!strings.Contains(strings.ToLower(r.Path), "batch") &&
				r.Request.JSON.At(requests).Index(0).Get("method") == nil {
			continue
		}
		items = append(items, r.Response.JSON.At(responses).Items()...)
		*b = restBatch{Path: r.Path, Requests: requests, Responses: responses, Status: r.Status,
			Envelope: r.Response.JSON.WithAt(responses, jsontree.NewArray())}
	}
	if items == nil {
		return false
	}
	for _, name := range seq.Unique(seq.FlatMap(items, (*value).Names)) {
		b.Item = b.Item.With(name, seq.First(items, func(item *value) bool { return item.Get(name) != nil }).Get(name))
	}
	b.Optional = seq.Keep(b.Item.Names(), func(name string) bool {
		return seq.Some(items, func(item *value) bool { return item.Get(name) == nil })
	})
	if body := named(b.Item, bodyNames); body != "" && b.Item.Get(body).Kind() != jsontree.String {
		b.Item = b.Item.With(body, jsontree.NewNull())
	}
	b.Base = b.likeliestBase(from.records)
	return true
}

// likeliestBase returns the folder above the batch's address under which most of its requests are like recorded ones.
func (b *restBatch) likeliestBase(records []record) string {
	known := map[string]bool{}
	for _, r := range records {
		known[collectionOf(r.Path)] = true
	}
	var bases []string
	for base := strings.TrimSuffix(b.Path, "/"); base != ""; {
		base = strings.TrimSuffix(path.Dir(base), "/")
		bases = append(bases, base)
	}
	return seq.Most(bases, func(base string) int {
		b.Base = base
		return seq.Count(seq.FlatMap(records, b.split), func(part record) bool {
			return known[collectionOf(part.Path)]
		})
	})
}

func (b *restBatch) split(r record) []record {
	if r.Method != http.MethodPost || r.Path != b.Path || r.Request.JSON.At(b.Requests).Index(0) == nil {
		return nil
	}
	return seq.Map(r.Request.JSON.At(b.Requests).Items(), func(item *value) record {
		for name, usual := range r.Request.JSON.Get("defaults").Members() {
			item = item.With(name, cmp.Or(item.Get(name), usual))
		}
		part := r
		part.Method = strings.ToUpper(cmp.Or(item.Get("method").Text(), http.MethodGet))
		if address, err := url.Parse(item.Get(named(item, addressNames)).Text()); err == nil {
			if part.Path, part.Query = "/"+strings.TrimPrefix(address.EscapedPath(), "/"), ""; address.RawQuery != "" {
				part.Query = "?" + address.RawQuery
			}
			if address.Host == "" && !under(part.Path, []string{b.Base}) {
				part.Path = b.Base + part.Path
			}
		}
		for name, text := range item.Get("headers").Members() {
			setHeader(&part.Request, name, text.Text())
		}
		body := item.Get("body")
		if setPlainBody(&part, body); body.IsNil() {
			setPlainBody(&part, nil)
		} else if body.Kind() == jsontree.String {
			inner := capture.NewRequest(item.Get("headers", "Content-Type").Text(), []byte(body.Text()))
			inner.Headers, part.Request = part.Request.Headers, inner
		}
		return part
	})
}

func (b *restBatch) answerTo(batch record, i int, _ record) Answer {
	items := batch.Response.JSON.At(b.Responses)
	item := items.Index(i)
	// they may come in any order
	if id := batch.Request.JSON.At(b.Requests).Index(i).Get("id"); id != nil && item.Get("id") != nil {
		item = seq.First(items.Items(), func(other *value) bool { return jsontree.Equal(other.Get("id"), id) })
	}
	status, _ := item.Get(named(item, statusNames)).Int()
	body := item.Get(named(item, bodyNames))
	if body.Kind() == jsontree.String || body.IsNil() {
		body = capture.BodyJSON([]byte(body.Text()))
	}
	a := jsonAnswer(int(status), body)
	for name, text := range item.Get("headers").Members() {
		if setHeader(&a.Message, name, text.Text()); strings.EqualFold(name, "Content-Type") {
			a.ContentType = text.Text()
		}
	}
	return a
}

func (b *restBatch) join(batch record, requests []record, answers []Answer) Answer {
	var items []*value
	for i, a := range answers {
		item, sent := b.Item, batch.Request.JSON.At(b.Requests).Index(i)
		for name, usual := range b.Item.Members() {
			switch {
			case slices.Contains(statusNames, name) && usual.Kind() == jsontree.String:
				usual = jsontree.NewString(strconv.Itoa(a.Status))
			case slices.Contains(statusNames, name):
				usual = jsontree.NewInt(a.Status)
			case slices.Contains(bodyNames, name) && usual.Kind() == jsontree.String:
				usual = jsontree.NewString(string(a.Bytes))
			case slices.Contains(bodyNames, name):
				usual = a.JSON
			case slices.Contains(addressNames, name):
				usual = jsontree.NewString(requests[i].Path)
			case name == "headers" && usual.Kind() == jsontree.Object:
				usual = headersLike(usual, a)
			case name == "id":
				usual = sent.Get(name)
			}
			if usual.Kind() == jsontree.Object && usual.Len() == 0 && slices.Contains(b.Optional, name) {
				usual = nil
			}
			item = item.With(name, usual)
		}
		items = append(items, item)
	}
	return jsonAnswer(b.Status, b.Envelope.WithAt(b.Responses, jsontree.NewArray(items...)))
}

// headersLike returns the recorded headers of one response in a batch, with an answer's own in their place.
func headersLike(recorded *value, a Answer) *value {
	headers := jsontree.NewObject()
	for name, usual := range recorded.Members() {
		switch http.CanonicalHeaderKey(name) {
		case "Content-Type":
			if a.JSON != nil {
				headers = headers.With(name, jsontree.NewString(a.ContentType))
			}
		case "Content-Length":
			headers = headers.With(name, jsontree.NewString(strconv.Itoa(len(a.Bytes))))
		case "Location", "Etag", "Last-Modified":
		default:
			headers = headers.With(name, usual)
		}
	}
	for _, h := range a.Headers {
		headers = headers.With(h.Name, jsontree.NewString(h.Value))
	}
	return headers
}

func (b *restBatch) unfold(records []record) []record { return unfoldBatches(b, records) }

func (b *restBatch) serve(s Session, r record, next handler) Answer { return serveBatch(b, s, r, next) }

package capture

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// exchange is the events of one transaction, by kind; a content event stands under its phase.
type exchange map[string][]*jsontree.Value

func (x exchange) event(kind string) *jsontree.Value {
	if len(x[kind]) != 1 {
		return nil
	}
	return x[kind][0]
}

// scenarioExchanges groups a result's events by transaction, in request order.
func scenarioExchanges(result *jsontree.Value) []exchange {
	var ordered []exchange
	byID := map[string]exchange{}
	for _, event := range result.Get("events", "items").Items() {
		id, kind := event.Get("transaction_id").Text(), event.Get("kind").Text()
		if byID[id] == nil {
			byID[id] = exchange{}
		}
		switch kind {
		case EventRequest:
			ordered = append(ordered, byID[id])
		case EventContent:
			kind = event.Get("phase").Text() + "-content"
		case EventFinished, EventFailed, EventUnfinished:
			kind = "end"
		}
		byID[id][kind] = append(byID[id][kind], event)
	}
	return ordered
}

// scenarioRecords returns one record for each transaction, whose ordinal is its position among the requests.
func scenarioRecords(e *Evidence) ([]Record, error) {
	kept := e.NormalizedResult.Get("scenario", "network")
	if !kept.Get("response_body").IsTrue() && !kept.Get("header_values").IsTrue() {
		return nil, fault.New(fault.UnsupportedTarget,
			"the scenario kept neither response bodies nor header values, so nothing tells its API from its pages",
			`Capture again with "capture": {"network": {"request_body": true, "response_body": true}}, `+
				`or with no capture member.`)
	}
	var records []Record
	for ordinal, x := range scenarioExchanges(e.NormalizedResult) {
		if r, skip := x.record(kept.Get("header_values").IsTrue()); skip == "" {
			step, _ := x.event(EventRequest).Get("step_index").Int()
			r.Ordinal, r.Scripted = ordinal,
				e.NormalizedResult.Get("steps").Index(int(step)).Get("action").Text() == "request"
			records = append(records, r)
		}
	}
	return records, nil
}

const skipSecretURL = "having a secret in the URL"

// record returns the exchange as a record. If it teaches nothing, skip says why.
func (x exchange) record(headerValues bool) (r Record, skip string) {
	request := x.event(EventRequest)
	r.Method = strings.ToUpper(request.Get("method").Text())
	r.Status = int(number(x.event(EventResponse).Get("status")))
	r.Started = parseTime(request.Get("observed_at").Text())
	r.Elapsed = time.Duration(min(max(number(x.event("end").Get("elapsed_ms")), 0), 1e9) * float64(time.Millisecond))
	r.Request = scenarioMessage(x.event("request-content"), (*Message).setRequestBody)
	r.Response = scenarioMessage(x.event("response-content"), (*Message).setBody)
	r.Request.Recorded = r.Request.Recorded || r.isRead()
	isPreflight := r.Method == http.MethodOptions &&
		slices.ContainsFunc(r.Request.Headers, func(h Header) bool {
			return strings.EqualFold(h.Name, "Access-Control-Request-Method")
		})
	if !headerValues {
		isBlank := func(h Header) bool { return h.Value == "" }
		r.Request.Headers, r.Response.Headers = slices.DeleteFunc(r.Request.Headers,
			isBlank), slices.DeleteFunc(r.Response.Headers, isBlank)
	}
	var ok bool
	r.Origin, r.Path, r.Query, ok = splitURL(request.Get("url").Text())
	switch {
	case request.Get("url_redacted").IsTrue():
		skip = skipSecretURL
	case !ok || !methodPattern.MatchString(r.Method):
		skip = skipMalformed
	case r.Status < 200 || r.Status > 599:
		skip = skipNoResponse
	case isPreflight:
		skip = skipPreflight
	case r.Status == http.StatusNotModified:
		skip = skipNotModified
	}
	return r, skip
}

func scenarioMessage(content *jsontree.Value, setBody func(*Message, []byte)) Message {
	body := content.Get("body")
	m := Message{Headers: pairs(content.Get("headers")), ContentType: body.Get("media_type").Text()}
	if data, err := base64.StdEncoding.DecodeString(body.Get("content").Text()); err == nil &&
		body.Get("state").Text() == StateCaptured {
		setBody(&m, data)
	}
	return m
}

// BodyJSON returns a response body as JSON, past any guard such as ")]}'", or nil if it is none.
func BodyJSON(body []byte) *jsontree.Value {
	_, value := parseBody(body, "application/json")
	return value
}

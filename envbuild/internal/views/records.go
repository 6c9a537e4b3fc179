package views

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
)

// Records returns a view of kind [Capture].
func Records(parent *capture.Evidence, view View) (*capture.Evidence, error) {
	all := parent.NormalizedResult.Get("records").Items()
	if parent.Operation != capture.OperationHAR {
		var err error
		if all, err = asHARRecords(parent); err != nil {
			return nil, err
		}
	}
	view.Detail = cmp.Or(view.Detail, "preview")
	records, p, err := Turn(&view, all, map[string]int{"preview": 50, "complete": 5}[view.Detail])
	if err != nil {
		return nil, err
	}
	var limitations []string
	if view.Detail == "preview" {
		limitations = []string{"A preview leaves out headers and bodies."}
		previews := make([]*jsontree.Value, len(records))
		for i, record := range records {
			previews[i] = preview(record)
		}
		records = previews
	}
	return Seal(parent, view, "derived", struct {
		Page
		Records []*jsontree.Value `json:"records"`
	}{p, records}, limitations...)
}

func preview(record *jsontree.Value) *jsontree.Value {
	entry := record.Get("reported")
	return record.With("redactions", nil).With("location", nil).With("reported", jsontree.NewObject(
		jsontree.M("startedDateTime", entry.Get("startedDateTime")),
		jsontree.M("request", entry.Get("request").Only("method", "url")),
		jsontree.M("response", entry.Get("response").Only("status").
			With("content", entry.Get("response", "content").Only("mimeType", "size"))),
	))
}

const skippedRequest = "This request was skipped: it got no response, was a preflight or a 304, " +
	"or its URL is unusable or holds a secret."

// asHARRecords lets an ordinal that coverage cites be looked up in a scenario or in combined captures too.
func asHARRecords(parent *capture.Evidence) ([]*jsontree.Value, error) {
	records, err := parent.Records()
	if err != nil {
		return nil, err
	}
	type object = map[string]any
	var all []*jsontree.Value
	for _, r := range records {
		entry := object{
			"request": object{"method": r.Method, "url": r.Origin + r.Path + r.Query, "headers": harHeaders(r.Request),
				"postData": harBody(r.Request)},
			"response": object{"status": r.Status, "headers": harHeaders(r.Response), "content": harBody(r.Response)},
		}
		if !r.Started.IsZero() {
			entry["startedDateTime"] = r.Started
		}
		for len(all) <= r.Ordinal {
			all = append(all,
				jsontree.MustParse(fmt.Sprintf(`{"ordinal":%d,"limitations":[%q]}`, len(all), skippedRequest)))
		}
		if all[r.Ordinal], err = jsontree.From(object{"ordinal": r.Ordinal, "reported": entry}); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func harHeaders(m capture.Message) (headers []map[string]string) {
	for _, h := range m.Headers {
		headers = append(headers, map[string]string{"name": h.Name, "value": h.Value})
	}
	return headers
}

func harBody(m capture.Message) map[string]any {
	body := map[string]any{"mimeType": m.ContentType, "size": len(m.Bytes)}
	if !utf8.Valid(m.Bytes) {
		body["text"], body["encoding"] = base64.StdEncoding.EncodeToString(m.Bytes), "base64"
	} else if m.Recorded {
		body["text"] = string(m.Bytes)
	}
	return body
}

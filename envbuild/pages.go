package envbuild

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// page locates part of a longer list or text.
type page struct {
	Total      int  `json:"total"`
	Offset     int  `json:"offset"`
	NextOffset *int `json:"next_offset"` // nil on the last page
}

// turn fills in the view's defaults, so that equal pages have equal ids, and cuts its page out of all.
func turn[T any](view *View, all []T, defaultLimit int) ([]T, page, error) {
	view.Offset, view.Limit = cmp.Or(view.Offset, new(0)), cmp.Or(view.Limit, &defaultLimit)
	if *view.Offset < 0 || *view.Limit < 1 {
		return nil, page{}, invalidView("offset", "a page has an offset from 0 and a limit from 1", "Correct the offset or the limit.")
	}
	rest, p := all[min(*view.Offset, len(all)):], page{Total: len(all), Offset: *view.Offset}
	if len(rest) > *view.Limit {
		rest, p.NextOffset = rest[:*view.Limit], new(p.Offset+*view.Limit)
	}
	return rest, p, nil
}

func capturePage(parent *capture.Evidence, view View) (*capture.Evidence, error) {
	all := parent.NormalizedResult.Get("records").Items()
	if parent.Operation != capture.OperationHAR {
		var err error
		if all, err = asHARRecords(parent); err != nil {
			return nil, err
		}
	}
	view.Detail = cmp.Or(view.Detail, "preview")
	records, p, err := turn(&view, all, map[string]int{"preview": 50, "complete": 5}[view.Detail])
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
	return sealView(parent, view, "derived", struct {
		page
		Records []*jsontree.Value `json:"records"`
	}{p, records}, limitations...)
}

func preview(record *jsontree.Value) *jsontree.Value {
	entry := record.Get("reported")
	return record.With("redactions", nil).With("location", nil).With("reported", jsontree.NewObject(
		jsontree.M("startedDateTime", entry.Get("startedDateTime")),
		jsontree.M("request", entry.Get("request").Only("method", "url")),
		jsontree.M("response", entry.Get("response").Only("status").With("content", entry.Get("response", "content").Only("mimeType", "size"))),
	))
}

const skippedRequest = "This request was skipped: it got no response, was a preflight or a 304, or its URL is unusable or holds a secret."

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
			"request":  object{"method": r.Method, "url": r.Origin + r.Path + r.Query, "headers": harHeaders(r.Request), "postData": harBody(r.Request)},
			"response": object{"status": r.Status, "headers": harHeaders(r.Response), "content": harBody(r.Response)},
		}
		if !r.Started.IsZero() {
			entry["startedDateTime"] = r.Started
		}
		for len(all) <= r.Ordinal {
			all = append(all, jsontree.MustParse(fmt.Sprintf(`{"ordinal":%d,"limitations":[%q]}`, len(all), skippedRequest)))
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

func scenarioPage(parent *capture.Evidence, view View) (*capture.Evidence, error) {
	if parent.Operation != capture.OperationScenario {
		return nil, fault.New(fault.UnsupportedTarget, "the source is not one browser scenario, so it has no steps", "Use the capture view to page through its records.")
	}
	view.Collection = "text"
	steps := parent.NormalizedResult.Get("steps")
	if view.StepIndex == nil || steps.Index(*view.StepIndex) == nil {
		return nil, invalidView("step_index", fmt.Sprintf("step_index must be from 0 to %d", steps.Len()-1), "Name one of the scenario's steps.")
	}
	if view.Artifact != "dom" && view.Artifact != "accessibility" {
		return nil, invalidView("artifact", "artifact must be dom or accessibility", "Name the text to read.")
	}
	step := steps.Index(*view.StepIndex)
	artifact := step.Get("artifacts", view.Artifact)
	state := cmp.Or(artifact.Get("state").Text(), capture.StateNotRequested)
	if artifact.Get("text") == nil && state != capture.StateCaptured {
		return nil, invalidView("artifact", fmt.Sprintf("the %s of step %d is %s", view.Artifact, *view.StepIndex, state),
			fmt.Sprintf("Capture again with %q in capture.after_each_step or capture.at_end.", view.Artifact))
	}
	text, p, err := turn(&view, []rune(artifact.Get("text").Text()), 20000)
	if err != nil {
		return nil, err
	}
	return sealView(parent, view, "derived", struct {
		StepID string `json:"step_id"`
		State  string `json:"state"`
		page
		Text string `json:"text"`
	}{step.Get("step_id").Text(), state, p, string(text)})
}

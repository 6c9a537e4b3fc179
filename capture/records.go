package capture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// Records returns the exchanges that can teach something, in the order they started (or were recorded, if any is
// untimed); for combined captures, one recording after the other. Failed requests, WebSockets, CORS preflights and
// empty 304s are left out, a 304 with a body is a 200, and a query has lost the credentials that it carried.
func (e *Evidence) Records() ([]Record, error) {
	var records []Record
	var err error
	switch e.Operation {
	case OperationCombine:
		return combinedRecords(e)
	case OperationHAR:
		records, err = harRecords(e)
	case OperationScenario:
		records, err = scenarioRecords(e)
	default:
		err = e.notCapture()
	}
	if err != nil {
		return nil, err
	}
	attachTokens(records, e.NormalizedResult.Get(tokensMember))
	var standIns []string
	for _, standIn := range pairs(e.NormalizedResult.Get(standInsMember)) {
		standIns = append(standIns, standIn.Value)
	}
	for i := range records {
		records[i].Query, records[i].StandIns = withoutCredentials(records[i].Query), standIns
		for _, m := range []*Message{&records[i].Request, &records[i].Response} {
			m.Headers = slices.DeleteFunc(m.Headers, describesTransfer)
		}
	}
	if !slices.ContainsFunc(records, func(r Record) bool { return r.Started.IsZero() }) {
		slices.SortStableFunc(records, func(a, b Record) int { return a.Started.Compare(b.Started) })
	}
	return records, nil
}

// TotalRecords counts the capture's exchanges, skipped ones too. Every ordinal is below it.
func (e *Evidence) TotalRecords() int {
	if total, ok := e.NormalizedResult.Get("total_records").Int(); ok {
		return int(total)
	}
	total := 0
	for _, event := range e.NormalizedResult.Get("events", "items").Items() {
		if event.Get("kind").Text() == EventRequest {
			total++
		}
	}
	return total
}

func (e *Evidence) notCapture() error {
	return fault.New(fault.UnsupportedTarget,
		fmt.Sprintf("this Evidence is the result of %.60q, not a capture", e.Operation),
		"Pass a HAR file, or the Evidence of inspect-web-network-capture or capture-browser-scenario.")
}

func harRecords(e *Evidence) ([]Record, error) {
	stored := e.NormalizedResult.Get("records")
	if stored.Kind() != jsontree.Array {
		return nil, notEvidence("invalid_type", "records must be a JSON array", "normalized_result", "records")
	}
	records := make([]Record, 0, stored.Len())
	previous, total := int64(-1), int64(e.TotalRecords())
	for i, record := range stored.Items() {
		ordinal, ok := record.Get("ordinal").Int()
		if !ok || ordinal <= previous || ordinal >= total {
			return nil, notEvidence("invalid_value", "its records' ordinals must rise and stay below total_records",
				"normalized_result", "records", i, "ordinal")
		}
		previous = ordinal
		if r, skip := entryRecord(record.Get("reported")); skip == "" {
			r.Ordinal, r.Scripted = int(ordinal), e.Provider.ID == explorerID
			records = append(records, r)
		}
	}
	return records, nil
}

// describesTransfer is true of the headers that are wrong for a decoded body.
func describesTransfer(h Header) bool {
	return strings.EqualFold(h.Name, "Content-Encoding") || strings.EqualFold(h.Name, "Transfer-Encoding")
}

// withoutCredentials drops the parameters that only authenticated the request, as if a header had carried them.
func withoutCredentials(query string) string {
	if !strings.Contains(query, "REDACTED") {
		return query
	}
	kept := slices.DeleteFunc(strings.Split(query[1:], "&"), func(part string) bool {
		name, value, _ := strings.Cut(part, "=")
		return kindOfName(unescape(name)) != plainName && markerPattern.MatchString(unescape(value))
	})
	if len(kept) == 0 {
		return ""
	}
	return "?" + strings.Join(kept, "&")
}

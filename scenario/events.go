package scenario

import (
	"cmp"
	"encoding/base64"
	"slices"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/limits"
)

// eventOverhead is about what an event's fixed members take as JSON.
const eventOverhead = 200

// withDefaults returns what a scenario keeps, given its capture member or none.
func (s *selection) withDefaults() selection {
	keep := selection{Network: capture.ScenarioNetwork{RequestBody: true, ResponseBody: true}}
	if s != nil {
		keep = *s
	}
	if keep.AtEnd == nil {
		keep.AtEnd = []string{"url"}
	}
	keep.Events = append([]string{}, keep.Events...)
	if keep.Network != (capture.ScenarioNetwork{}) && !keep.has("network") {
		keep.Events = append(keep.Events, "network")
	}
	l := &keep.Limits
	l.Events = cmp.Or(l.Events, limits.ScenarioEvents)
	l.Transactions = cmp.Or(l.Transactions, limits.RecordingEntries)
	// Past these two, rea could not read its own Evidence back.
	l.BodyBytes = min(cmp.Or(l.BodyBytes, limits.RecordedBody), limits.RecordedBody)
	l.TotalAllocation = min(cmp.Or(l.TotalAllocation, limits.RecordingKept), limits.RecordingKept)
	l.BodyAllocation = cmp.Or(l.BodyAllocation, l.TotalAllocation)
	l.EventAllocation = cmp.Or(l.EventAllocation, limits.RecordingKept)
	return keep
}

func (s *selection) has(family string) bool { return slices.Contains(s.Events, family) }

// eventLog keeps events within a scenario's limits, and counts what those drop. It is safe for concurrent use.
type eventLog struct {
	keep selection

	mu           sync.Mutex
	step         int
	events       capture.ScenarioEvents
	allocated    int
	transactions map[string]bool
	closed       bool
}

func newEventLog(keep selection) *eventLog {
	return &eventLog{keep: keep, transactions: map[string]bool{},
		events: capture.ScenarioEvents{Items: []capture.ScenarioEvent{}, Omissions: []capture.ScenarioOmission{}}}
}

// beginStep makes later events, but for those of running transactions, belong to a step.
func (l *eventLog) beginStep(index int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.step = index
}

func (l *eventLog) currentStep() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.step
}

// add keeps an event if its family was selected and the limits allow.
func (l *eventLog) add(family string, event capture.ScenarioEvent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || !l.keep.has(family) {
		return
	}
	if event.Body != nil {
		event.Body = l.bounded(event)
	}
	size, most := l.size(event), l.keep.Limits
	var limit string
	switch {
	case event.TransactionID != "" && !l.transactions[event.TransactionID] && len(l.transactions) >= most.Transactions:
		limit = "max_network_transactions"
	case len(l.events.Items) >= most.Events:
		limit = "max_events"
	case size > most.EventAllocation:
		limit = "max_event_allocation_bytes"
	case l.allocated+size > most.TotalAllocation:
		limit = "max_total_event_allocation_bytes"
	}
	if limit != "" {
		l.events.Dropped++
		l.omit(limit, event.Kind, event.TransactionID)
		return
	}
	if event.TransactionID != "" {
		l.transactions[event.TransactionID] = true
	}
	event.Sequence = len(l.events.Items)
	l.allocated += size
	l.events.Items = append(l.events.Items, event)
	l.events.Retained++
}

// bounded returns the event's body, or the reason that it is too large to keep.
func (l *eventLog) bounded(event capture.ScenarioEvent) *capture.ScenarioBody {
	size := len(event.Body.Content)
	reason, limit := "body-size-limit", "max_network_body_bytes"
	switch {
	case size > l.keep.Limits.BodyBytes || event.Body.Reason == reason:
	case base64.StdEncoding.EncodedLen(size) > l.keep.Limits.BodyAllocation:
		reason, limit = "body-allocation-limit", "max_network_body_allocation_bytes"
	default:
		return event.Body
	}
	l.omit(limit, "body", event.TransactionID)
	return &capture.ScenarioBody{State: capture.StateUnavailable, Reason: reason, MediaType: event.Body.MediaType}
}

func (l *eventLog) size(event capture.ScenarioEvent) int {
	size := eventOverhead + len(event.URL) + len(event.Text)
	if event.Body != nil {
		size += base64.StdEncoding.EncodedLen(len(event.Body.Content))
	}
	if l.keep.Network.HeaderValues {
		for _, h := range event.Headers {
			size += len(`{"name":"","value":""},`) + len(h.Name) + len(h.Value)
		}
	}
	return size
}

func (l *eventLog) omit(limit, kind, transaction string) {
	i := slices.IndexFunc(l.events.Omissions, func(o capture.ScenarioOmission) bool {
		return o.Limit == limit && o.Kind == kind
	})
	if i < 0 {
		i = len(l.events.Omissions)
		l.events.Omissions = append(l.events.Omissions, capture.ScenarioOmission{Limit: limit, Kind: kind})
	}
	omission := &l.events.Omissions[i]
	omission.Count++
	if transaction != "" && len(omission.TransactionIDs) < limits.ScenarioListed {
		omission.TransactionIDs = append(omission.TransactionIDs, transaction)
	}
}

// close returns the log, which takes no more events.
func (l *eventLog) close() capture.ScenarioEvents {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return l.events
}

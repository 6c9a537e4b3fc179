package tools

import (
	"fmt"
	"slices"
	"sync"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
)

// retained is the Evidence that tools have returned, oldest first, within a budget of JSON bytes.
type retained struct {
	budget int

	mu    sync.Mutex
	items []retainedItem
	bytes int
}

type retainedItem struct {
	evidence *capture.Evidence
	bytes    int
}

// keep makes e addressable by its id. The newest record stays whatever its size.
func (r *retained) keep(e *capture.Evidence) {
	item := retainedItem{e, len(e.Bytes())}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.index(e.ID); i >= 0 {
		r.drop(i)
	}
	for len(r.items) > 0 && r.bytes+item.bytes > r.budget {
		r.drop(0)
	}
	r.items, r.bytes = append(r.items, item), r.bytes+item.bytes
}

func (r *retained) get(id string) (*capture.Evidence, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.index(id); i >= 0 {
		return r.items[i].evidence, nil
	}
	return nil, fault.New(fault.IntegrityMismatch, fmt.Sprintf("no Evidence with the id %.80q is retained", id),
		"Only a running toolserver retains Evidence, and it drops the oldest. Inspect or capture again, "+
			"or name an evidence-file.").
		With("reason", "missing")
}

func (r *retained) index(id string) int {
	return slices.IndexFunc(r.items, func(item retainedItem) bool { return item.evidence.ID == id })
}

func (r *retained) drop(i int) {
	r.bytes -= r.items[i].bytes
	r.items = slices.Delete(r.items, i, i+1)
}

package tools

import (
	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// pageOf returns a page of items, and the offset of the next if there is one.
func pageOf[T any](items []T, offset, limit int) ([]T, *int) {
	if items = items[min(offset, len(items)):]; len(items) > limit {
		return items[:limit], new(offset + limit)
	}
	return items, nil
}

func shortened[T any](omitted map[string]int, name string, items []T) []T {
	if more := len(items) - limits.ExploredListed; more > 0 {
		omitted[name] = more
	}
	return seq.Head(items, limits.ExploredListed)
}

// orEvidence answers with a summary, or with whole Evidence, whose members the summary's schema must allow.
type orEvidence[Summary any] struct {
	summary *Summary
	whole   *capture.Evidence
}

func (o orEvidence[Summary]) MarshalJSON() ([]byte, error) {
	if o.whole != nil {
		return o.whole.MarshalJSON()
	}
	return jsontree.Marshal(o.summary)
}

// JSONSchemaAlias makes the reflector describe the summary.
func (orEvidence[Summary]) JSONSchemaAlias() any { return *new(Summary) }

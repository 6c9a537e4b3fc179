package wire

import (
	"bytes"
	"maps"
	"slices"

	"github.com/rea-env/rea/internal/seq"
)

// busters are query parameters that only defeat caches: a new value each time, on several routes, that no response gave
// and that changes no answer.
type busters struct {
	Names []string `json:"names"`
}

// shortestNonce is the length below which a value that never recurs may well be a choice, such as a page size.
const shortestNonce = 6

func (b *busters) find(from recording) bool {
	sending := map[string][]record{}
	for _, r := range seq.Keep(from.records, func(r record) bool { return len(r.Response.Bytes) > 0 }) {
		for name := range queryOf(r) {
			sending[name] = append(sending[name], r)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sending)) {
		records := sending[name]
		values := seq.Map(records, func(r record) string { return queryOf(r).Get(name) })
		routes := seq.Unique(seq.Map(records, func(r record) string { return r.Path }))
		if len(seq.Unique(values)) < len(values) || len(routes) < 2 ||
			seq.Some(values, func(v string) bool { return len(v) < shortestNonce }) ||
			seq.Some(from.records, func(r record) bool { return bytes.Contains(r.Response.Bytes, []byte(values[0])) }) {
			continue
		}
		const manyRoutes, leastData = 5, 20
		without := each(records, func(r *record) { setQuery(r, name, "") })
		if len(routes) >= manyRoutes && len(records) > len(from.records)/3 ||
			seq.Some(seq.GroupBy(without, func(r record) string { return r.Path + r.Query + string(r.Response.Bytes) }),
				func(same []record) bool {
					return len(same) > 1 && succeeded(same[0]) && len(same[0].Response.Bytes) > leastData
				}) {
			b.Names = append(b.Names, name)
		}
	}
	return b.Names != nil
}

func (b *busters) drop(r *record) {
	for _, name := range b.Names {
		setQuery(r, name, "")
	}
}

func (b *busters) unfold(records []record) []record { return each(records, b.drop) }

func (b *busters) serve(s Session, r record, next handler) Answer {
	b.drop(&r)
	return next(s, r)
}

package learn

import "slices"

// writeIndex finds the writes that have anything to do with an entity, so that not all need be weighed for each.
type writeIndex struct {
	sent, answered map[string][]*call // by the text of a scalar
	shown          map[*entity][]*call
}

func (l *learner) indexWrites() writeIndex {
	index := writeIndex{map[string][]*call{}, map[string][]*call{}, map[*entity][]*call{}}
	for _, c := range l.writesBetween(0, len(l.writes)-1) {
		for text := range scalars(c.args) {
			index.sent[text] = append(index.sent[text], c)
		}
		if c.item != nil {
			index.shown[c.item] = append(index.shown[c.item], c)
			continue
		}
		answered := scalars(c.body)
		answered[lastToken(c.record.Response.Header("Location"))] = true
		for text := range answered {
			index.answered[text] = append(index.answered[text], c)
		}
	}
	return index
}

// of returns, in order, the writes up to an entity's first sighting that showed it, answered with its key or sent its values.
func (index writeIndex) of(e *entity) []*call {
	calls := slices.Concat(index.shown[e], index.answered[e.kind.key.at(e, 0).Text()])
	for _, col := range e.kind.stored() {
		if v := col.at(e, 0); (col.Ref == nil || e.kind.surrogate()) && v.IsScalar() {
			calls = append(calls, index.sent[v.Text()]...)
		}
	}
	calls = keep(calls, func(c *call) bool { return c.epoch <= e.firstSeen().epoch })
	slices.SortFunc(calls, func(a, b *call) int { return a.t - b.t })
	return slices.Compact(calls)
}

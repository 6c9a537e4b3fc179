package learn

import (
	"slices"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// findColumns turns members into columns. One member is several columns where sites show it differently for the
// same entity at the same time, and several members are one column where they always agree.
func (l *learner) findColumns() {
	for _, k := range l.kinds {
		l.findProjections(k)
		for _, root := range k.levels {
			root.walk(func(m *member) { l.splitMember(k, m, root != k.levels[0]) })
		}
		if k.surrogate() {
			k.key = k.addColumn("_row")
			for _, e := range k.entities {
				k.key.observe(e, 0, e.key)
			}
		} else {
			k.key = first(k.columns, func(col *column) bool { return col.member == k.levels[0].child(k.keys[0]) })
		}
		k.table.Key = k.key.Name
	}
	l.shareProjections()
	for _, k := range l.kinds {
		for _, root := range k.levels {
			root.walk(func(m *member) { k.referEmbedded(m) })
		}
		k.mergeAliases()
		for _, col := range keep(k.columns, func(col *column) bool { return col.fixed || col.replyOnly }) {
			k.unlist(col)
		}
	}
}

// facet is one way of showing a member.
type facet struct {
	*column
	groups []*group
	shown  bool // some sighting has the member
	lacked bool // some sighting lacks it
}

func (l *learner) splitMember(k *kind, m *member, outer bool) {
	var groups []*group
	for _, s := range k.sites {
		if m.parent.places[s] != nil && (m.places[s] != nil || m.parent.places[s].child(m.token) == nil) {
			groups = append(groups, s.groups...)
		}
	}
	rank := map[*group]float64{}
	for _, g := range groups {
		rank[g] = weight(g.shows(m), 1e9) + weight(!g.site.endpoint().write, 1e8) + weight(g.site.top, 1e7) + weight(len(g.options) == 0, 1e6) +
			float64(len(g.sightings))
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return int(rank[b] - rank[a]) })
	noisy := some(groups, func(g *group) bool { return changesUnprompted(g, m) })
	facets := l.facetsOf(k, m, groups, noisy)
	if count(facets, func(f *facet) bool { return f.is(jsontree.Number) || len(facets) > 4 && f.isScalar() }) > 2 && !noisy {
		noisy = true // so many ways of showing one value are more likely a value that drifts
		facets = l.facetsOf(k, m, groups, noisy)
	}
	varied := func(f *facet) int {
		return min(len(distinct(keep(f.values(), func(v *value) bool { return !interp.IsEmpty(v) }))), 2)
	}
	slices.SortStableFunc(facets, func(a, b *facet) int { return varied(b) - varied(a) })
	for i, f := range facets {
		col := k.addColumn(m.name)
		col.member, col.series, col.variant, col.noisy = m, f.series, i > 0, noisy
		col.replyOnly = !k.isKey(m) && every(f.groups, func(g *group) bool { return g.site.endpoint().write && g.site.top })
		col.fixed = len(distinct(col.values())) == 1 && (col.values()[0] == opened || (i > 0 || outer) && !col.replyOnly && len(m.embeds) == 0 &&
			(len(col.series) > 2 || !distinctive(col.values()[0])))
		for _, g := range f.groups {
			m.columns[g] = col
		}
	}
}

func (g *group) shows(m *member) bool {
	return some(g.sightings, func(seen *sighting) bool { return seen.values[m] != nil })
}

// facetsOf puts each group with the facet that it agrees with most.
func (l *learner) facetsOf(k *kind, m *member, groups []*group, noisy bool) []*facet {
	var facets []*facet
	for _, g := range groups {
		sightings := keep(g.sightings, func(seen *sighting) bool { return seen.values[m.parent] == opened && !seen.omits(m) })
		if len(sightings) == 0 {
			continue
		}
		showing := g.shows(m)
		f := best(facets, -1e6, func(f *facet) float64 {
			// A site that never has the member shows a shorter form, unless the member is optional at a like site.
			if !showing && f.shown && m.places[g.site] == nil && (!f.lacked || !some(f.groups, g.resembles)) {
				return -1e6
			}
			// With nothing to compare, a group joins the main facet, or a variant that is asked for in the same way.
			agreement := l.agreement(f, m, sightings, noisy)
			alike := every(sightings, func(seen *sighting) bool { return jsontree.Equal(seen.values[m], f.values()[0]) })
			if agreement == 0 && f != facets[0] && !alike && !some(f.groups, g.askedLike) {
				return -1e6
			}
			return agreement + weight(some(f.groups, func(other *group) bool { return other.site == g.site }), 0.5)
		})
		if f == nil {
			f = &facet{column: &column{series: map[*entity][]observation{}, kind: k}}
			facets = append(facets, f)
		}
		f.groups = append(f.groups, g)
		for _, seen := range sightings {
			f.observe(seen.entity, seen.call.epoch, seen.values[m])
			f.shown, f.lacked = f.shown || seen.values[m] != nil, f.lacked || seen.values[m] == nil
		}
	}
	return keep(facets, func(f *facet) bool { return f.shown })
}

func (g *group) askedLike(other *group) bool {
	if g.site == other.site {
		return slices.EqualFunc(g.options, other.options, leaf.equals)
	}
	return !g.site.top && !other.site.top
}

// resembles reports whether two groups show about the same members, so that what one lacks may be merely unset.
func (g *group) resembles(other *group) bool {
	return overlap(g.site.chain[0].memberNames(), other.site.chain[0].memberNames()) >= 0.4
}

// changesUnprompted reports whether the same call twice, with no write between, gave a member different values.
func changesUnprompted(g *group, m *member) bool {
	if m.places[g.site] == nil {
		return false
	}
	previous := map[*entity]*sighting{}
	for _, seen := range g.sightings {
		if before := previous[seen.entity]; before != nil && before.call != seen.call && before.call.epoch == seen.call.epoch &&
			jsontree.Equal(before.call.args, seen.call.args) && !jsontree.Equal(before.values[m], seen.values[m]) && g.site.top {
			return true
		}
		previous[seen.entity] = seen
	}
	return false
}

// agreement rates how well sightings fit a facet. Showing another value than it does at the same time rules it out.
func (l *learner) agreement(f *facet, m *member, sightings []*sighting, noisy bool) (score float64) {
	for _, seen := range sightings {
		series, v := f.series[seen.entity], seen.values[m]
		if len(series) == 0 {
			continue
		}
		i := from(series, seen.call.epoch)
		next, previous := series[min(i, len(series)-1)], series[max(i-1, 0)]
		if next.epoch == seen.call.epoch {
			previous = next
		}
		subject := seen.site.top && seen.call.endpoint.write
		switch {
		case m.same(v, next.value) || m.same(v, previous.value):
			score++
		case v != nil && next.value != nil && (noisy || l.recent(v) && l.recent(next.value)):
		case next.epoch == seen.call.epoch, !subject && previous != next && jsontree.Equal(previous.value, next.value) && !seen.site.top:
			return -1e9
		case !subject && !seen.site.top:
			score--
		}
	}
	return score
}

// same compares two values of a member. Each site has its own order for a list of entities.
func (m *member) same(a, b *value) bool {
	return jsontree.Equal(a, b) || m.many && sameItems(a, b)
}

func sameItems(a, b *value) bool {
	return a.Kind() == jsontree.Array && b.Kind() == jsontree.Array && a.Len() == b.Len() && len(without(a.Items(), b.Items())) == 0
}

// recent reports whether a value is a time within the recording.
func (l *learner) recent(v *value) bool {
	t, _, ok := interp.ReadTime(v)
	return ok && t.After(l.calls[0].record.Started.Add(-time.Second)) && t.Before(last(l.calls).record.Started.Add(time.Minute))
}

// referEmbedded makes a reference of each column that holds the keys of embedded entities.
func (k *kind) referEmbedded(m *member) {
	for _, s := range k.sites {
		for _, g := range s.groups {
			col, inner := m.columns[g], m.embeds[s]
			if col == nil || inner == nil || col.Ref != nil ||
				!some(g.sightings, func(seen *sighting) bool { return !interp.IsEmpty(seen.values[m]) }) {
				continue
			}
			col.refer(inner.kind.key, m.many)
			col.fixed = false
			m.none = jsontree.NewNull()
			if m.many {
				m.none = jsontree.NewArray()
			}
			if empty := keep(col.values(), interp.IsEmpty); len(empty) > 0 {
				m.none, _ = commonest(empty)
			}
		}
	}
}

func (k *kind) mergeAliases() {
	for i := 0; i < len(k.columns); i++ {
		for j := i + 1; j < len(k.columns); j++ {
			a, b := k.columns[i], k.columns[j]
			if !a.sameAs(b) {
				continue
			}
			if b == k.key || a != k.key && (a.Ref != nil && b.Ref == nil || a.variant && !b.variant || a.replyOnly && !b.replyOnly) {
				a, b = b, a
				k.columns[i], k.columns[j] = a, b
			}
			a.absorb(b)
			j--
		}
	}
}

// sameAs reports whether two columns always agree, on values that could not all agree by chance.
func (col *column) sameAs(other *column) bool {
	if col.member == other.member || col.member == nil || other.member == nil || col.fixed || other.fixed ||
		col.Ref != nil && other.Ref != nil && col.target != other.target {
		return false
	}
	linked := col.Ref != nil || other.Ref != nil
	agreed := map[string]*value{}
	for e, series := range col.series {
		for _, o := range series {
			others := other.series[e]
			i := from(others, o.epoch)
			switch {
			case i == len(others) || others[i].epoch != o.epoch:
			case linked && blank(o.value) && blank(others[i].value):
			case !jsontree.Equal(o.value, others[i].value) && (!linked || !sameItems(o.value, others[i].value)):
				return false
			case !blank(o.value):
				agreed[o.value.String()] = o.value
			}
		}
	}
	striking := 0
	for _, v := range agreed {
		if isTime(v) && words.Fold(col.label()) != words.Fold(other.label()) || v.Kind() == jsontree.Bool {
			return false
		}
		if distinctive(v) {
			striking++
		}
	}
	akin := words.Affinity(col.label(), other.label()) > 0.8
	if linked && (col == col.kind.key || other == col.kind.key) {
		return false
	}
	return striking >= 3 && !linked || striking >= 2 && (linked || akin) ||
		linked && (akin && len(agreed) > 0 || len(agreed) > 2 && (idLike(col.Name) || idLike(other.Name)))
}

func (col *column) absorb(other *column) {
	none, _ := commonest(keep(col.values(), blank))
	for e, series := range other.series {
		for _, o := range series {
			if other.Ref != nil && blank(o.value) && none != nil {
				o.value = none
			}
			col.observe(e, o.epoch, o.value)
		}
	}
	if other.Ref != nil {
		col.refer(other.target, other.Ref.Many)
	}
	col.Aliases = append(append(col.Aliases, other.member.name), other.Aliases...)
	col.replyOnly = col.replyOnly && other.replyOnly
	for _, root := range col.kind.levels {
		root.walk(func(m *member) {
			for g, shown := range m.columns {
				if shown == other {
					m.columns[g] = col
				}
			}
		})
	}
	col.kind.removeColumn(other)
}

// affinity rates how well a name fits the column under any of its names.
func (col *column) affinity(name string) float64 {
	score := max(words.Affinity(col.label(), name), words.Affinity(col.Name, name))
	for _, alias := range col.Aliases {
		score = max(score, words.Affinity(lastName(alias), name))
	}
	if col.target != nil {
		score = max(score, 0.7*col.target.kind.affinity(name))
	}
	return score
}

func (k *kind) isKey(m *member) bool {
	return len(k.levels) > 0 && m.parent == k.levels[0] && !k.surrogate() && m.token == k.keys[0]
}

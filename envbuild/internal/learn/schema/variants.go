package schema

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findColumns turns members into columns. One member is several columns where sites show it differently for the
// same entity at the same time, and several members are one column where they always agree.
func (l *learner) findColumns() {
	for _, t := range l.Tables {
		l.run.StopIfCancelled()
		l.findProjections(t)
		for _, root := range t.Levels {
			root.Walk(func(m *Member) { l.splitMember(t, m, root != t.Levels[0]) })
		}
		if t.Surrogate() {
			t.Key = t.addColumn("_row")
			for _, e := range t.Entities {
				t.Key.observe(e, 0, e.key)
			}
			continue
		}
		t.Key = seq.First(t.Columns, func(col *Column) bool {
			return col.Member.Parent == t.Levels[0] && words.Plain(col.Member.Token) == words.Plain(t.Keys[0])
		})
		t.Key.ReplyOnly = false
	}
	l.shareProjections()
	for _, t := range l.Tables {
		for _, root := range t.Levels {
			root.Walk(t.referEmbedded)
		}
		t.mergeAliases()
	}
}

// variant is one way of showing a member.
type variant struct {
	*Column
	groups []*Group
	shown  bool // some sighting has the member
	lacked bool // some sighting lacks it
}

func (l *learner) splitMember(t *Table, m *Member, outer bool) {
	var groups []*Group
	for _, s := range t.Sites {
		if around := m.Parent.Places[s]; around != nil && (m.Places[s] != nil || around.Child(m.Token) == nil) {
			groups = append(groups, s.Groups...)
		}
	}
	shown := seq.Keep(groups, func(g *Group) bool { return g.shows(m) })
	asks := func(g *Group) bool { return g.asksFor(m) }
	if m.OnRequest = shown != nil && seq.Every(shown, asks) && onRequest.On(); m.OnRequest {
		groups = seq.Keep(groups, asks) // the others say nothing of whether it is there
	}
	// The group with the best claim to show the member as it is comes first.
	groups = seq.SortedBy(groups, func(g *Group) int {
		claim := 0
		for _, holds := range []bool{g.shows(m), !g.overGraphQL(), !g.Site.Endpoint.Write, g.Site.Top,
			len(g.Options) == 0} {
			claim = 2*claim + seq.OneIf(holds)
		}
		return -claim<<24 - len(g.Sightings)
	})
	noisy := seq.Some(groups, func(g *Group) bool { return l.changesUnprompted(g, m) })
	variants := l.variantsOf(t, m, groups, noisy)
	drifts := func(v *variant) bool { return v.Is(jsontree.Number) || len(variants) > 4 && v.IsScalar() }
	if !noisy && len(variants) > 2 && seq.Count(variants, drifts) > 2 {
		noisy = true // so many ways of showing one value are more likely a value that drifts
		variants = l.variantsOf(t, m, groups, noisy)
	}
	variants = seq.SortedBy(variants, func(v *variant) int { return -min(len(seq.Drop(v.Distinct(), data.Empty)), 2) })
	for i, v := range variants {
		col := t.addColumn(m.Name)
		col.Member, col.Series, col.traits, col.Variant, col.Noisy = m, v.Series, v.traits, i > 0, noisy
		col.ReplyOnly = seq.Every(v.groups, func(g *Group) bool { return g.Site.Endpoint.Write && g.Site.Top }) &&
			seq.Some(t.Sites, func(s *Site) bool { return !s.Endpoint.Write })
		if values := col.Distinct(); len(values) == 1 {
			col.Fixed = values[0] == Opened ||
				(i > 0 || outer) && !col.ReplyOnly && len(m.Embeds) == 0 && !v.respells(variants[0]) &&
					(len(col.Series) > 2 || !data.Distinctive(values[0]))
		}
		for _, g := range v.groups {
			m.Columns[g] = col
		}
	}
}

var onRequest = search.NewAbility("answer/on-request",
	"a member that was only shown when an argument listed its name is hidden otherwise")

// asksFor reports whether an argument such as expand lists a member's name.
func (g *Group) asksFor(m *Member) bool {
	return seq.Some(g.Options, func(a data.Leaf) bool {
		return lexicon.Expand.In(data.LastName(a.Pointer)) &&
			seq.Some(interp.List(a.Value), func(v *data.Value) bool { return v.Text() == m.Token })
	})
}

// respells reports whether a variant shows another's values, in another JSON type.
func (v *variant) respells(main *variant) bool {
	return v != main && seq.Every(v.Table.Entities, func(e *Entity) bool {
		return seq.Every(v.Series[e], func(o Observation) bool {
			return !data.Blank(o.Value) && o.Value.Text() == main.At(e, o.Epoch).Text() && o.Value.IsScalar()
		})
	})
}

func (g *Group) overGraphQL() bool { return g.Sightings[0].Call.Request.Document != "" }

func (g *Group) shows(m *Member) bool {
	return seq.Some(g.Sightings, func(seen *Sighting) bool { return seen.Values[m] != nil })
}

// SpeaksOf reports whether a sighting shows a member, or shows it to be absent.
func (seen *Sighting) SpeaksOf(m *Member) bool {
	return seen.Values[m.Parent] == Opened && !seen.omits(m)
}

// variantsOf puts each group with the variant that it agrees with most.
func (l *learner) variantsOf(t *Table, m *Member, groups []*Group, noisy bool) []*variant {
	var variants []*variant
	for _, g := range groups {
		sightings := seq.Keep(g.Sightings, func(seen *Sighting) bool { return seen.SpeaksOf(m) })
		if len(sightings) == 0 {
			continue
		}
		shorter := !g.shows(m) && m.Places[g.Site] == nil
		main := seq.First(variants, func(v *variant) bool { return v.groups[0].overGraphQL() == g.overGraphQL() })
		chosen := search.Cheapest(variants, func(v *variant) weight.Bits {
			// A site that never has the member shows a shorter form, unless the member is optional at a like site.
			if shorter && v.shown && (!v.lacked || !seq.Some(v.groups, g.resembles)) {
				return weight.Impossible
			}
			// With nothing to compare, a group joins the main variant of its protocol,
			// or one that is asked for in the same way.
			agreed, possible := l.agreement(v, m, sightings, noisy)
			alike := func(seen *Sighting) bool { return jsontree.Equal(seen.Values[m], v.Values()[0]) }
			if !possible ||
				agreed == 0 && v != main && !seq.Every(sightings, alike) && !seq.Some(v.groups, g.askedLike) {
				return weight.Impossible
			}
			return -weight.Hint.Each(agreed) -
				weight.Slight.If(seq.Some(v.groups, func(other *Group) bool { return other.Site == g.Site }))
		})
		if chosen == nil {
			chosen = &variant{Column: &Column{Series: map[*Entity][]Observation{}, Table: t}}
			variants = append(variants, chosen)
		}
		chosen.groups = append(chosen.groups, g)
		for _, seen := range sightings {
			chosen.observe(seen.Entity, seen.Call.Epoch, seen.Values[m])
			chosen.shown, chosen.lacked = chosen.shown || seen.Values[m] != nil, chosen.lacked || seen.Values[m] == nil
		}
	}
	return seq.Keep(variants, func(v *variant) bool { return v.shown })
}

func (g *Group) askedLike(other *Group) bool {
	if g.Site == other.Site {
		return slices.EqualFunc(g.Options, other.Options, data.Leaf.Equal)
	}
	return !g.Site.Top && !other.Site.Top
}

// resembles reports whether two groups show about the same members, so that what one lacks may be merely unset.
func (g *Group) resembles(other *Group) bool {
	return data.Overlap(g.Site.Chain[0].Members(), other.Site.Chain[0].Members()) >= data.Resembling
}

// changesUnprompted reports whether the same call twice, with no write between, gave a member different values.
// A write that failed counts too, since it may have been done in part.
func (l *learner) changesUnprompted(g *Group, m *Member) bool {
	if m.Places[g.Site] == nil || !g.Site.Top || g.Site.Endpoint.Write {
		return false
	}
	var previous map[*Entity]*Sighting
	for i, seen := range g.Sightings {
		if i == 0 || seen.Call.Epoch != g.Sightings[i-1].Call.Epoch {
			previous = map[*Entity]*Sighting{}
		}
		if before := previous[seen.Entity]; before != nil && before.Call != seen.Call &&
			!jsontree.Equal(before.Values[m], seen.Values[m]) && jsontree.Equal(before.Call.Args, seen.Call.Args) &&
			!seq.Some(l.Calls[before.Call.Index:seen.Call.Index], func(c *Call) bool { return c.Endpoint.Write }) {
			return true
		}
		previous[seen.Entity] = seen
	}
	return false
}

// agreement counts how well sightings fit a variant. Showing another value than it does at the same time rules it out.
func (l *learner) agreement(with *variant, m *Member, sightings []*Sighting, noisy bool) (agreed int, possible bool) {
	// Each site has its own order for a list of entities.
	same := func(a, b *data.Value) bool { return jsontree.Equal(a, b) || m.Many && data.SameItems(a, b) }
	for _, seen := range sightings {
		series, v, epoch := with.Series[seen.Entity], seen.Values[m], seen.Call.Epoch
		if len(series) == 0 {
			continue
		}
		i := From(series, epoch)
		next, previous := series[min(i, len(series)-1)], series[max(i-1, 0)]
		if next.Epoch == epoch {
			previous = next
		}
		switch {
		case same(v, next.Value) || same(v, previous.Value):
			agreed++
		case v != nil && next.Value != nil && (noisy || l.Recording.Recent(v) && l.Recording.Recent(next.Value)):
		case next.Epoch == epoch, !seen.Site.Top && previous != next && jsontree.Equal(previous.Value, next.Value):
			return 0, false
		case !seen.Site.Top:
			agreed--
		}
	}
	return agreed, true
}

// referEmbedded makes a reference of each column that holds the keys of embedded entities.
func (t *Table) referEmbedded(m *Member) {
	for _, s := range seq.Keep(t.Sites, func(s *Site) bool { return m.Embeds[s] != nil }) {
		for _, g := range s.Groups {
			col := m.Columns[g]
			if col == nil || col.Ref != nil ||
				seq.Every(g.Sightings, func(seen *Sighting) bool { return data.Empty(seen.Values[m]) }) {
				continue
			}
			col.refer(m.Embeds[s].Table.Key, m.Many)
			col.Fixed, m.None = false, jsontree.NewNull()
			if m.Many {
				m.None = jsontree.NewArray()
			}
			if none, shown := col.UsualEmpty(); shown {
				m.None = none
			}
		}
	}
}

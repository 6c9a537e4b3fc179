package answers

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// way is how a member is shown.
type way struct {
	column *schema.Column // nil if not at all
	bare   bool           // as keys, where it might be entities
}

// showing is the groups of a site that show a member in one way.
type showing struct {
	way
	groups []*schema.Group
}

// Mode is a way of showing a member that an argument asks for.
type Mode struct {
	Pointer string
	From    *schema.Endpoint // where that was seen

	way   way
	token *data.Value // what the argument must be or list; nil for any value
}

func (m Mode) holds(g *schema.Group) bool {
	return seq.Some(g.Options, func(a data.Leaf) bool {
		return a.Pointer == m.Pointer && !data.Empty(a.Value) &&
			(m.token == nil || interp.Holds(model.Equal, jsontree.NewArray(interp.List(a.Value)...), m.token))
	})
}

func (m Mode) cond() model.Expr {
	if m.token == nil {
		return model.Not{Cond: model.Empty{Of: model.Arg(m.Pointer)}}
	}
	return model.Compare{Op: model.In, Left: model.Const{Value: m.token}, Right: model.Arg(m.Pointer)}
}

// showingsOf returns the ways in which a site shows a member, the usual one first.
func (b *templating) showingsOf(s *schema.Site, m *schema.Member) []showing {
	if all, known := b.showings[siteMember{s, m}]; known {
		return all
	}
	telling := seq.Keep(s.Groups, func(g *schema.Group) bool {
		return seq.Some(g.Sightings, func(seen *schema.Sighting) bool { return seen.SpeaksOf(m) })
	})
	someBare := seq.Some(telling, func(g *schema.Group) bool { return g.Bare[m] })
	wayOf := func(g *schema.Group) way {
		embedded := m.Embeds[s] != nil && !g.Bare[m] &&
			seq.Some(g.Sightings, func(seen *schema.Sighting) bool { return !data.Blank(seen.Values[m]) })
		return way{m.Columns[g], someBare && !embedded}
	}
	all := seq.Map(seq.GroupBy(telling, wayOf), func(alike []*schema.Group) showing {
		return showing{wayOf(alike[0]), alike}
	})
	all = seq.SortedBy(all, func(w showing) int {
		return slices.Min(seq.Map(w.groups, func(g *schema.Group) int { return len(g.Options) }))*(len(telling)+1) -
			len(w.groups)
	})
	if len(all) > 0 && m.OnRequest {
		hidden := seq.First(all, func(w showing) bool { return w.column == nil })
		all = append([]showing{hidden}, seq.Drop(all, func(w showing) bool { return w.column == nil })...)
	}
	b.showings[siteMember{s, m}] = all
	return all
}

// modesOf finds the arguments that make a site show a member in other ways than the usual one.
func (b *templating) modesOf(s *schema.Site, m *schema.Member) []Mode {
	found, known := b.ownModes[siteMember{s, m}]
	ways := b.showingsOf(s, m)
	for i := 1; i < len(ways) && !known; i++ {
		others := seq.FlatMap(slices.Delete(slices.Clone(ways), i, i+1), func(w showing) []*schema.Group {
			return w.groups
		})
		for open := ways[i].groups; len(open) > 0; {
			var candidates []Mode
			for _, a := range open[0].Options {
				for _, token := range interp.List(a.Value) {
					candidates = append(candidates, Mode{a.Pointer, s.Endpoint, ways[i].way, token})
				}
				if data.Opposite(a.Value) == nil {
					candidates = append(candidates, Mode{a.Pointer, s.Endpoint, ways[i].way, nil})
				}
			}
			chosen := search.RankBy(candidates, func(c Mode) weight.Bits {
				named := max(words.Affinity(m.Token, c.token.Text()), words.Affinity(m.Token, data.LastName(c.Pointer)))
				return weight.Row.Each(seq.Count(others, c.holds)-seq.Count(open, c.holds)) -
					weight.Idle.Times(named).If(c.token != nil) - weight.Name.If(c.token == nil && m.Grouped)
			}).Best().Rule
			if chosen.From == nil {
				open = open[1:]
			} else {
				found, open = append(found, chosen), seq.Drop(open, chosen.holds)
			}
		}
	}
	b.ownModes[siteMember{s, m}] = found
	return found
}

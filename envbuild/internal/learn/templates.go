package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// building marks a site whose template is under way, so that borrowing cannot tie templates into a cycle.
var building expr = model.Const{}

// template returns how a site shows the current row.
func (l *learner) template(s *site) expr {
	if s.template == nil {
		s.template = building
		s.template = l.level(s, len(s.chain)-1)
	}
	return s.template
}

func (l *learner) level(s *site, level int) expr {
	object := l.object(s, s.roots[level], level)
	if level > 0 {
		return object
	}
	object.Table = s.kind.table.Name
	if p := s.projection; p != nil {
		return model.Project{Of: object, Names: model.Arg(p.pointer), Always: p.always, Everything: p.everything}
	}
	return object
}

// object returns the members that the site showed, in their order, then those that it would if the row had them.
func (l *learner) object(s *site, parent *member, level int) *model.Object {
	object := &model.Object{}
	names := append(parent.places[s].memberNames(), each(parent.children, func(m *member) string { return m.token })...)
	for _, name := range unique(names) {
		var x expr
		if level > 0 && name == s.chain[level-1].name {
			x = l.level(s, level-1)
		} else if m := first(parent.children, func(m *member) bool { return m.token == name }); m != nil && name != mapKey {
			if x = l.member(s, m); m.asList != nil && m.asList.embeds[s] != nil {
				x = model.Coalesce{orAbsent(x), orAbsent(l.member(s, m.asList))}
			}
		}
		if x != nil {
			object.Fields = append(object.Fields, model.Field{Name: name, Value: x})
		}
	}
	return object
}

func orAbsent(x expr) expr {
	if x == nil {
		return absent
	}
	return x
}

// showing is how one group shows a member.
type showing struct {
	column *column // nil if not at all
	bare   bool
}

// mode is a way of showing a member that an argument asks for.
type mode struct {
	site *site
	showing
	pointer string
	token   *value // what the argument must be or list; nil for any value
}

func (m mode) holds(g *group) bool {
	return some(g.options, func(a leaf) bool {
		return a.pointer == m.pointer && !interp.IsEmpty(a.value) &&
			(m.token == nil || interp.Holds(model.Equal, jsontree.NewArray(interp.List(a.value)...), m.token))
	})
}

func (m mode) cond() expr {
	if m.token == nil {
		return model.Not{Cond: model.Empty{Of: model.Arg(m.pointer)}}
	}
	return model.Compare{Op: model.In, Left: model.Const{Value: m.token}, Right: model.Arg(m.pointer)}
}

// showings returns the groups of a site that say anything about a member, sorted by how they show it, the usual way first.
func (s *site) showings(m *member) (ways []showing, groups [][]*group) {
	telling := keep(s.groups, func(g *group) bool {
		return some(g.sightings, func(seen *sighting) bool { return seen.values[m.parent] == opened && !seen.omits(m) })
	})
	someBare := some(telling, func(g *group) bool { return g.bare[m] })
	how := func(g *group) showing {
		embedded := m.embeds[s] != nil && !g.bare[m] && some(g.sightings, func(seen *sighting) bool { return !blank(seen.values[m]) })
		return showing{m.columns[g], someBare && !embedded}
	}
	groups = groupBy(telling, how)
	plainness := func(gs []*group) int {
		return len(gs) - 1000*slices.Min(each(gs, func(g *group) int { return len(g.options) }))
	}
	slices.SortStableFunc(groups, func(a, b []*group) int { return plainness(b) - plainness(a) })
	return each(groups, func(gs []*group) showing { return how(gs[0]) }), groups
}

// modes finds the arguments that make a site show a member in other ways than the usual one.
func (s *site) modes(m *member) []mode {
	ways, groups := s.showings(m)
	var found []mode
	for i := 1; i < len(ways); i++ {
		others := slices.Concat(slices.Delete(slices.Clone(groups), i, i+1)...)
		for open := groups[i]; len(open) > 0; {
			var candidates []mode
			for _, a := range open[0].options {
				for _, token := range interp.List(a.value) {
					candidates = append(candidates, mode{s, ways[i], a.pointer, token})
				}
				if oppositeOf(a.value) == nil {
					candidates = append(candidates, mode{s, ways[i], a.pointer, nil})
				}
			}
			chosen := best(candidates, 0, func(c mode) float64 {
				return float64(count(open, c.holds)-count(others, c.holds)) +
					0.5*weight(c.token != nil, max(m.affinity(c.token.Text()), m.affinity(lastName(c.pointer)))) +
					weight(c.token == nil && m.grouped, 0.6)
			})
			if chosen.site == nil {
				open = open[1:]
				continue
			}
			found, open = append(found, chosen), keep(open, func(g *group) bool { return !chosen.holds(g) })
		}
	}
	return found
}

// member returns how a site shows a member, or nil if it never does. A mode seen on one read of a kind holds on its others.
func (l *learner) member(s *site, m *member) expr {
	ways, groups := s.showings(m)
	if len(ways) == 0 {
		return nil
	}
	x := l.shown(s, m, ways[0])
	if col := ways[0].column; s.top && s.projection != nil && l.expandsByDots && col != nil && col.target != nil && m.parent == s.roots[0] {
		return l.expandable(s.projection, m, col)
	}
	for _, other := range s.kind.sites {
		if other != s && (!other.top || !s.top || other.endpoint().tool.Method != s.endpoint().tool.Method) || len(other.groups) < 2 {
			continue
		}
		usual, _ := other.showings(m)
		for _, mode := range other.modes(m) {
			if other == s || usual[0] == ways[0] && !some(slices.Concat(groups...), mode.holds) {
				x = model.If{Cond: mode.cond(), Then: orAbsent(l.shown(other, m, mode.showing)), Else: orAbsent(x)}
				s.endpoint().modes = append(s.endpoint().modes, mode)
			}
		}
	}
	return x
}

func (l *learner) shown(s *site, m *member, way showing) expr {
	col := way.column
	switch {
	case col == nil:
		return nil
	case m.grouped && m.embeds[s] == nil && some(col.values(), func(v *value) bool { return v == opened }):
		donor := best(s.kind.sites, 0, func(other *site) float64 {
			return weight(m.places[other] != nil && len(m.places[other].objects) > 0 &&
				m.embeds[other] == nil, 1+weight(other == s, 2)+weight(other.top == s.top, 1))
		})
		object := l.object(donor, m, 0)
		if len(distinct(col.values())) == 1 {
			return object
		}
		return model.If{Cond: model.Same{Left: model.Col(col.Name), Right: model.Const{Value: opened}}, Then: object, Else: model.Col(col.Name)}
	case col.fixed:
		return model.Const{Value: col.values()[0]}
	case col.replyOnly:
		return l.reply(s, m)
	}
	inner := m.embeds[s]
	if inner == nil && m.places[s] != nil && some(m.places[s].nodes, func(n node) bool { return !interp.IsEmpty(n.value) }) {
		way.bare = true
	} else if inner == nil {
		donor := best(s.kind.sites, 0, func(other *site) float64 {
			lent := m.embeds[other]
			return weight(lent != nil && lent.template != building &&
				some(other.groups, func(g *group) bool { return m.columns[g] == col }), 1+weight(other.top == s.top, 1))
		})
		inner = m.embeds[donor]
	}
	if way.bare || inner == nil || col.target == nil || inner.kind != col.target.kind || inner.template == building {
		return model.Col(col.Name)
	}
	if !m.many {
		return model.One{Of: model.Follow(col.Column), Value: l.template(inner), Else: m.none}
	}
	all := model.Each{Of: l.embeddedRows(s, m, col), Value: l.template(inner), Key: inner.mapKey()}
	if m.none.Kind() == jsontree.Array || m.parent.child(m.token) != m {
		return all
	}
	return model.WhenEmpty{Of: all, Is: m.none}
}

// mapKey returns what names each row if the site's rows are shown as a map, or nil.
func (s *site) mapKey() expr {
	name := s.unit().parent.keyedBy
	if name == "" {
		return nil
	}
	return model.Col(s.roots[0].child(name).columns[s.groups[0]].Name)
}

// embeddedRows returns the rows of a list of references, in the order that they are shown.
func (l *learner) embeddedRows(s *site, m *member, col *column) model.RowSet {
	rows := col.rows
	if rows == nil {
		rows = model.Follow(col.Column)
	}
	sequencesAt := func(sites ...*site) []sequence {
		seen := slices.Concat(each(sites, func(s *site) []*sighting { return s.sightings })...)
		return each(thin(keep(seen, func(seen *sighting) bool { return seen.values[m].Len() > 1 }), 30), func(seen *sighting) sequence {
			env := &interp.Env{Schema: l.schema, World: l.worlds[seen.call.epoch]}
			return sequence{env: env, rows: env.Rows(model.Find{Table: col.Ref.Table, Column: col.Ref.Column,
				Value: model.Const{Value: seen.values[m]}})}
		})
	}
	for _, sequences := range [][]sequence{sequencesAt(s.kind.sites...), sequencesAt(s)} {
		if keys, fits := col.target.kind.searchOrder(sequences); fits && len(keys) <= 3 && len(sequences) > 0 {
			return model.Sorted{Of: rows, Keys: keys}
		}
	}
	return rows
}

// reply explains a member that only a write's answer has.
func (l *learner) reply(s *site, m *member) expr {
	syn := &synth{name: m.token, creating: true, sources: append(argumentSources(s.endpoint().ok), columnSources(s.kind.data(), nil, 0.1)...)}
	var examples []example
	for _, seen := range keep(s.sightings, func(seen *sighting) bool { return seen.values[m.parent] == opened }) {
		row := l.row(seen.entity, seen.call.epoch)
		if row == nil {
			row = l.row(seen.entity, seen.call.before())
		}
		examples = append(examples, example{situate(seen.call, withRow(l.env(seen.call, seen.call.epoch), row), syn.sources), seen.values[m]})
	}
	return syn.shape(examples)
}

func (m *member) affinity(name string) float64 { return words.Affinity(m.token, name) }

package learn

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// projection is an argument that lists the members to show.
type projection struct {
	pointer    string
	always     []string // shown whether listed or not
	everything []string // words that stand for all members
}

// findProjections recognises the argument, if any, by which each of a kind's sites is cut down to chosen members.
func (l *learner) findProjections(k *kind) {
	known := each(k.levels[0].children, func(m *member) string { return m.token })
	for _, s := range keep(k.sites, func(s *site) bool { return !s.endpoint().write }) {
		for _, pointer := range pointersOf(s.endpoint().ok) {
			if outer := s.endpoint().projections; !s.top && slices.Contains(outer, pointer) {
				continue
			}
			named := s.top || k.affinity(lastName(pointer)) > 0.3 || strings.Contains(strings.ToLower(pointer), s.unit().noun())
			if named && !inPath(pointer) && !sortWords.In(pointer) && !strings.Contains(pointer, "sort") && s.projection == nil {
				s.project(s.projectionBy(pointer, known))
			}
		}
	}
}

func (s *site) project(p *projection) {
	if s.projection = p; p != nil {
		s.endpoint().projections = append(s.endpoint().projections, p.pointer)
	}
}

// projectionBy returns the projection that an argument is, or nil if objects do not follow what it lists.
func (s *site) projectionBy(pointer string, known []string) *projection {
	p := &projection{pointer: pointer, everything: strings.Fields(everythingWords)}
	narrows := false
	for _, n := range s.chain[0].objects {
		listed := listedMembers(n.call.args.At(pointer))
		narrows = narrows || len(listed) > 1 && slices.Contains(listed, "*")
		if listed == nil || slices.Contains(listed, "*") || slices.Contains(p.everything, listed[0]) {
			continue
		}
		unlisted := keep(n.value.Names(), func(name string) bool { return !slices.Contains(listed, name) })
		plain := count(unlisted, func(name string) bool { return n.value.Get(name).IsScalar() })
		if plain > 2 || plain >= n.value.Len()-len(unlisted)+2 || len(unlisted) == n.value.Len() {
			return nil
		}
		p.always, narrows = append(p.always, unlisted...), narrows || len(listed) > 1 || n.value.Len() < len(known)-1
	}
	if p.always = unique(p.always); !narrows {
		return nil
	}
	return p
}

// expandable shows a reference as its key, or as the entity if the request lists members below it, as in "author.name".
func (l *learner) expandable(p *projection, m *member, col *column) expr {
	whole := &model.Object{Table: col.Ref.Table}
	for _, member := range col.target.kind.levels[0].children {
		if shown := first(col.target.kind.data(), func(shown *column) bool { return shown.member == member }); shown != nil {
			whole.Fields = append(whole.Fields, model.Field{Name: member.token, Value: model.Col(shown.Name)})
		}
	}
	var embedded expr = model.One{Of: model.Follow(col.Column), Value: whole, Else: jsontree.NewNull()}
	if col.Ref.Many {
		embedded = model.Each{Of: model.Follow(col.Column), Value: whole}
	}
	asked := model.Compare{Op: model.Prefix, Left: model.Apply{Func: "list", Of: model.Arg(p.pointer)}, Right: model.Text(m.token + ".")}
	return model.If{Cond: asked, Then: embedded, Else: model.Col(col.Name)}
}

// shareProjections lets every read of entities take the projection that one of them takes, since frameworks provide these.
func (l *learner) shareProjections() {
	tops := keep(slices.Concat(each(l.kinds, func(k *kind) []*site { return k.sites })...), func(s *site) bool {
		return s.top && !s.endpoint().write
	})
	l.expandsByDots = some(tops, func(s *site) bool {
		return s.projection != nil && some(s.roots[0].children, func(m *member) bool {
			return m.embeds[s] != nil && some(s.groups, func(g *group) bool { return g.bare[m] }) &&
				some(valuesAt(s.endpoint().ok, s.projection.pointer), func(v *value) bool { return strings.Contains(v.Text(), m.token+".") })
		})
	})
	for _, s := range keep(tops, func(s *site) bool { return s.projection == nil }) {
		donor := first(tops, func(donor *site) bool {
			return donor.projection != nil && donor.endpoint().tool.Method == s.endpoint().tool.Method &&
				every(valuesAt(s.endpoint().ok, donor.projection.pointer), func(v *value) bool {
					return slices.Contains(donor.projection.everything, v.Text())
				})
		})
		if donor != nil {
			s.project(donor.projection)
		}
	}
}

func listedMembers(v *value) []string {
	if interp.IsEmpty(v) {
		return nil
	}
	return each(interp.List(v), func(name *value) string { return strings.Split(name.Text(), ".")[0] })
}

// omits reports whether a member is missing from a sighting only because the call did not ask for it.
func (seen *sighting) omits(m *member) bool {
	p := seen.site.projection
	if !seen.site.top && p == nil {
		return seen.values[m] == nil && some(seen.call.endpoint.projections, func(pointer string) bool {
			return strings.Contains(seen.call.args.At(pointer).Text(), ".")
		})
	}
	if p == nil || seen.values[m] != nil || slices.Contains(p.always, m.token) {
		return false
	}
	listed := listedMembers(seen.call.args.At(p.pointer))
	return listed != nil && !slices.Contains(p.everything, listed[0]) && !slices.Contains(listed, "*")
}

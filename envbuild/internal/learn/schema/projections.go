package schema

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/internal/seq"
)

// Projection is an argument that lists the members to show.
type Projection struct {
	Pointer string
	Always  []string // shown whether listed or not
}

// findProjections recognises the argument, if any, by which each of a table's sites is cut down to chosen members.
func (l *learner) findProjections(t *Table) {
	for _, s := range seq.Drop(t.Sites, func(s *Site) bool { return s.Endpoint.Write }) {
		for _, pointer := range s.Endpoint.Pointers {
			named := s.Top || !slices.Contains(s.Endpoint.Projections, pointer) &&
				(t.Affinity(data.LastName(pointer)) > lexicon.Related ||
					strings.Contains(strings.ToLower(pointer), s.Unit().Noun()))
			sorts := lexicon.Sort.In(pointer) || strings.Contains(pointer, "sort")
			if named && !data.InPath(pointer) && !sorts && s.Projection == nil {
				s.project(s.projectionBy(pointer))
			}
		}
	}
}

func (s *Site) project(p *Projection) {
	if s.Projection = p; p != nil {
		s.Endpoint.Projections = append(s.Endpoint.Projections, p.Pointer)
	}
}

// projectionBy returns the projection that an argument is, or nil if objects do not follow what it lists.
func (s *Site) projectionBy(pointer string) *Projection {
	p, narrows := &Projection{Pointer: pointer}, false
	for _, n := range s.Chain[0].Objects {
		listed, some := listedMembers(n.Call.Args.At(pointer))
		if narrows = narrows || len(listed) > 1 && slices.Contains(listed, "*"); !some {
			continue
		}
		unlisted := seq.Drop(n.Value.Names(), func(name string) bool { return slices.Contains(listed, name) })
		stamps := seq.Count(unlisted, func(name string) bool {
			return lexicon.Created.In(name) || lexicon.Updated.In(name)
		})
		plain := seq.Count(unlisted, func(name string) bool { return n.Value.Get(name).IsScalar() }) -
			2*seq.OneIf(stamps == 2 && len(unlisted) == 3)
		if plain > 2 || plain >= n.Value.Len()-len(unlisted)+2 || len(unlisted) == n.Value.Len() {
			return nil
		}
		p.Always = append(p.Always, unlisted...)
		narrows = narrows || len(listed) > 1 || n.Value.Len() < len(s.Roots[0].Children)-1
	}
	if p.Always = seq.Unique(p.Always); !narrows {
		return nil
	}
	return p
}

var lendProjection = search.NewAbility("lend/projection",
	"every read of entities takes the projection that one of them takes")

// shareProjections spreads a projection over the API, since frameworks provide these.
func (l *learner) shareProjections() {
	tops := seq.Keep(seq.FlatMap(l.Tables, func(t *Table) []*Site { return t.Sites }), func(s *Site) bool {
		return s.Top && !s.Endpoint.Write
	})
	l.ExpandsByDots = seq.Some(tops, (*Site).expandsByDots)
	for _, s := range seq.Keep(tops, func(s *Site) bool { return s.Projection == nil && lendProjection.On() }) {
		donor := seq.First(tops, func(donor *Site) bool {
			return donor.Projection != nil && donor.Endpoint.Tool.Method == s.Endpoint.Tool.Method &&
				seq.Every(Sent(s.Endpoint.OK, donor.Projection.Pointer), func(v *data.Value) bool {
					return slices.Contains(lexicon.Everything, v.Text())
				})
		})
		if donor != nil {
			s.project(donor.Projection)
		}
	}
}

func (s *Site) expandsByDots() bool {
	return s.Projection != nil && seq.Some(s.Roots[0].Children, func(m *Member) bool {
		return m.Embeds[s] != nil && seq.Some(s.Groups, func(g *Group) bool { return g.Bare[m] }) &&
			seq.Some(Sent(s.Endpoint.OK, s.Projection.Pointer), func(v *data.Value) bool {
				return strings.Contains(v.Text(), m.Token+".")
			})
	})
}

// listedMembers returns the members that a projection's value lists, and whether it asks for only those.
func listedMembers(v *data.Value) (names []string, only bool) {
	if data.Empty(v) {
		return nil, false
	}
	names = seq.Map(interp.List(v), func(name *data.Value) string { return interp.ProjectedName(name.Text()) })
	names = seq.Map(names, func(name string) string { return strings.Split(name, ".")[0] })
	return names, len(names) > 0 && !slices.Contains(lexicon.Everything, names[0]) && !slices.Contains(names, "*")
}

// omits reports whether a member is missing from a sighting only because the call did not ask for it.
func (seen *Sighting) omits(m *Member) bool {
	p := seen.Site.Projection
	switch {
	case seen.Values[m] != nil:
		return false
	case p == nil:
		return !seen.Site.Top && seq.Some(seen.Call.Endpoint.Projections, func(pointer string) bool {
			return strings.Contains(seen.Call.Args.At(pointer).Text(), ".")
		})
	}
	_, only := listedMembers(seen.Call.Args.At(p.Pointer))
	return only && !slices.Contains(p.Always, m.Token)
}

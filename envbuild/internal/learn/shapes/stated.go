package shapes

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// Shows reports whether the objects at a place are those of a type that a fact names by a route.
func (p *Place) Shows(t facts.Type) bool {
	if ep := p.Endpoint; len(p.Objects) == 0 || !t.ShownBy(ep.Tool.Name, ep.Collection) {
		return false
	}
	if t.Member == "" {
		// Where no key was found, no place is known to be the entity, and the first that could be is meant.
		return p.onTop() ||
			p.Unit().Core() == nil && (p.isItem() && !p.Parent.inList() || p.Parent == nil && !p.holdsList())
	}
	return strings.HasSuffix("."+strings.Join(seq.Drop(p.PathFrom(nil), func(name string) bool { return name == "" }),
		"."), "."+t.Member)
}

func (p *Place) holdsList() bool {
	return p.Items != nil && len(p.Items.Objects) > 0 ||
		len(p.Children) <= 4 && seq.Some(p.Children, (*Place).holdsList)
}

// among reports whether some places are those of a type that a fact names.
func among(places []*Place, t facts.Type) bool {
	return t.Tools == nil && nounsOf(places)[0] == t.Spelled ||
		seq.Some(places, func(p *Place) bool { return p.Shows(t) })
}

// isStated reports whether a fact takes the objects at a place for entities.
func isStated(run *search.Run, p *Place) bool {
	return seq.Some(run.Told.Of(facts.Key, facts.Same, facts.Separate), func(f facts.Fact) bool {
		return seq.Some(f.Types, p.Shows)
	})
}

// regroup merges and splits clusters as the facts say.
func regroup(run *search.Run, clusters [][]*Place) [][]*Place {
	for _, f := range run.Told.Of(facts.Same, facts.Separate, facts.Key) {
		named := func(p *Place) bool { return seq.Some(f.Types, p.Shows) }
		meant := func(places []*Place) bool {
			return seq.Some(f.Types, func(t facts.Type) bool { return among(places, t) })
		}
		together := slices.Concat(seq.Keep(clusters, meant)...)
		if f.Kind == facts.Key &&
			!seq.Every(together, func(p *Place) bool { return !named(p) || seq.Every(f.Fields, p.oftenHas) }) {
			continue
		}
		if !seq.Every(f.Types, func(t facts.Type) bool {
			return seq.Some(clusters, func(places []*Place) bool { return among(places, t) })
		}) {
			continue
		}
		if f.Kind == facts.Separate {
			together = seq.Keep(together, named)
		}
		if len(together) > 0 && f.Kind != facts.Key {
			search.State(run, model.Decision{Kind: "type", Subject: together[0].label()}, f, "one type")
		}
		at := slices.IndexFunc(clusters, meant) + seq.OneIf(f.Kind == facts.Separate)
		clusters = seq.Map(clusters, func(places []*Place) []*Place {
			return seq.Drop(places, func(p *Place) bool { return slices.Contains(together, p) })
		})
		clusters = seq.Keep(slices.Insert(clusters, at, together), func(places []*Place) bool {
			return len(places) > 0
		})
	}
	return clusters
}

// stated returns the last fact of a kind about the type.
func (t *Type) stated(run *search.Run, kind facts.Kind) (f facts.Fact, found bool) {
	f = seq.Last(seq.Keep(run.Told.Of(kind), func(f facts.Fact) bool { return among(t.Places, f.Types[0]) }))
	return f, f.Line > 0
}

// takeStatedKey gives the type the key that a fact states, if its objects have those members.
func (t *Type) takeStatedKey(run *search.Run) (facts.Fact, bool) {
	f, found := t.stated(run, facts.Key)
	if found = found && seq.Some(t.Places, func(p *Place) bool { return seq.Every(f.Fields, p.oftenHas) }); found {
		t.Keys, t.Scoped, t.weak = f.Fields, f.Scoped, false
	}
	return f, found
}

// name gives the type its likeliest noun, or the name that a fact states.
func (s *Shapes) name(run *search.Run, t *Type) {
	taken := seq.Map(s.Types, func(t *Type) string { return t.Name })
	f, found := t.stated(run, facts.Name)
	if t.Name = FreeName(cmp.Or(t.ownName(), t.Nouns[0]), taken); found {
		t.Name = FreeName(f.Text, taken)
		search.State(run, model.Decision{Kind: "name", Table: t.Name}, f, t.Name)
	}
}

var tableNames = words.NewSet("collection_name table_name")

// ownName returns what all of a type's objects say that their table is called, or "". A route may have only its id.
func (t *Type) ownName() string {
	var said []string
	for _, p := range t.Places {
		for _, n := range p.Objects {
			said = append(said, n.Value.Get(seq.First(n.Value.Names(), tableNames.Has)).Text())
		}
	}
	if said = seq.Unique(seq.Drop(said, func(name string) bool { return name == "" })); len(said) != 1 {
		return ""
	}
	return lexicon.Noun(said[0])
}

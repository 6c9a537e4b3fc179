package refusals

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// shareOut credits a failed call to the likeliest guard or, if the refusal lists several faults, gives each its part.
func (l *learner) shareOut(c *schema.Call, ranking search.Ranking[*guard], guards []*guard) {
	chosen := ranking.Best().Rule
	named := seq.Keep(ranking, func(blamed search.Candidate[*guard]) bool {
		g := blamed.Rule
		return g.binding == nil && g.cause != wrongState && mentions(c.Body, g.pointer)
	})
	byArgument := seq.GroupBy(named, func(blamed search.Candidate[*guard]) string { return blamed.Rule.pointer })
	culprits := seq.Map(byArgument, func(same []search.Candidate[*guard]) *guard { return same[0].Rule })
	parts := seq.Map(culprits, func(g *guard) *data.Value {
		return withoutParts(c.Body, func(v *data.Value) bool {
			about := func(other *guard) bool { return mentions(v, other.pointer) }
			return !about(g) && seq.Some(culprits, about)
		})
	})
	if slices.Contains(culprits, chosen) &&
		!seq.Some(parts, func(part *data.Value) bool { return jsontree.Equal(part, c.Body) }) {
		for i, g := range culprits {
			g.explains(refusal{c, parts[i]}, byArgument[i])
		}
		l.listsFaults = true
		return
	}
	for _, g := range guards {
		// A name and the slug made from it clash together, and either may be what is unique.
		twin := chosen.cause == duplicate && g.cause == duplicate && g.pointer == chosen.pointer &&
			g.column != chosen.column &&
			g.wide == chosen.wide
		if g == chosen || twin && l.trips(g, c) {
			g.explains(refusal{c, c.Body}, ranking)
		}
	}
}

func (g *guard) explains(r refusal, ranking search.Ranking[*guard]) {
	if g.calls = append(g.calls, r); g.ranking == nil && ranking.Best().Rule == g {
		g.ranking = ranking
	}
}

// namedByData reports whether a member of a refusal is called after an argument, and is no part of its envelope.
func namedByData(name string, member *data.Value) bool {
	return !lexicon.Envelope.Has(name) || member.Get("code") != nil || member.Index(0).IsScalar() && name != "path"
}

// withoutParts removes from a body the items, and the members named by data, that a test picks.
func withoutParts(v *data.Value, foreign func(*data.Value) bool) *data.Value {
	if v.Kind() == jsontree.Array {
		return jsontree.NewArray(seq.Drop(v.Items(), foreign)...)
	}
	for name, member := range v.Members() {
		if namedByData(name, member) && foreign(jsontree.NewString(name)) {
			v = v.With(name, nil)
		} else {
			v = v.With(name, withoutParts(member, foreign))
		}
	}
	return v
}

// listsByMember reports whether a refusal has room for more faults: it names an argument as a key, or in an array.
func listsByMember(body *data.Value, argument string) (found bool) {
	body.Walk(func(pointer string, v *data.Value) {
		found = found || pointer != "" && words.Fold(data.LastName(pointer)) == words.Fold(data.LastName(argument)) &&
			!v.IsScalar() ||
			v.Kind() == jsontree.Array && v.Index(0).Get("locations") == nil && mentions(v, argument)
	})
	return found
}

package shapes

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// key is the members that identify an object.
type key struct {
	members []string
	weak    bool
}

func (k key) option() model.Option { return model.Option{Says: strings.Join(k.members, " and ")} }

// keyQuestion asks what identifies the objects of a type.
type keyQuestion struct {
	*Type
	main  *Place   // the place with the most to go on
	names []string // the members that its objects always have
}

var keyContest = search.Contest[keyQuestion, key]{Kind: "key"}

func init() {
	add := func(name, doc string, least weight.Bits, propose func(keyQuestion) []search.Candidate[key]) {
		keyContest.Add(search.Proposer[keyQuestion, key]{Name: name, Doc: doc, Least: least, Propose: propose})
	}
	add("id", "a member called id, or called after its type", weight.Any, keyQuestion.byID)
	add("asked", "the members that a read names one object by", weight.Any, keyQuestion.byRequest)
	add("link", "the ids of the rows that a link joins", weight.LinkKey, keyQuestion.byLinks)
	add("natural", "a name, slug, path or code", weight.NaturalKey, keyQuestion.byNaturalKey)
	add("distinct", "whatever tells listed objects apart", weight.Any, keyQuestion.byDifference)
}

func (t *Type) chooseKeys(run *search.Run) search.Ranking[key] {
	reads := seq.Drop(t.Places, func(p *Place) bool { return p.Endpoint.Write })
	if reads == nil {
		reads = t.Places
	}
	q := keyQuestion{Type: t, main: seq.Most(reads, func(p *Place) int { return len(p.Objects) })}
	q.names = seq.Keep(q.main.members, q.main.oftenHas)
	var ranking search.Ranking[key]
	for _, c := range keyContest.Rank(run, q) {
		if !seq.Some(ranking, func(other search.Candidate[key]) bool {
			return slices.Equal(other.Rule.members, c.Rule.members)
		}) {
			ranking = append(ranking, c)
		}
	}
	ranking = search.Reopen(run, "key "+q.main.label(), ranking, func() []int { return ordinals(t.Places...) })
	if t.Keys, t.weak = ranking.Best().Rule.members, ranking.Best().Rule.weak; t.Keys != nil {
		t.Scoped = seq.Some(t.Places, t.repeatsAcrossParents) || t.namedWithinParent()
	}
	return ranking
}

// offer proposes a key unless some array holds two objects that agree on it.
func (q keyQuestion) offer(cost weight.Bits, members ...string) []search.Candidate[key] {
	if len(members) == 0 || !seq.Every(q.Places,
		func(p *Place) bool { return !seq.Every(members, p.oftenHas) || p.tellsApart(members) }) {
		return nil
	}
	return search.Offer(key{members: members}, cost)
}

func (q keyQuestion) byID() []search.Candidate[key] {
	main, ep := q.main, q.main.Endpoint
	isPlainID := func(name string) bool { return words.Fold(name) == "id" }
	return seq.FlatMap(q.names, func(name string) []search.Candidate[key] {
		if !lexicon.IDLike(name) && name != MapKey {
			return nil
		}
		leads := name == q.names[0] && main.isItem() && len(ep.Tool.Params) == 0 && !seq.Some(q.names, isPlainID) &&
			len(data.Distinct(seq.Map(main.Objects, func(n Node) *data.Value { return n.Value.Get(name) }))) > 2
		afterRoute := func(noun string) bool { return words.Affinity(noun, name) > lexicon.Alike }
		own := leads || q.Affinity(name) > lexicon.Similar || afterRoute(ep.Noun()) ||
			!main.inList() && seq.Some(ep.Nouns, afterRoute)
		if !own && !lexicon.IDs.Has(name) && name != MapKey {
			return nil
		}
		lacking := seq.Count(q.Places, func(p *Place) bool { return !p.alwaysHas(name) })
		return q.offer(weight.IDKey+weight.Slight.Each(min(lacking, 4))+weight.Tie.Each(lacking)-
			weight.Name.If(isPlainID(name))-weight.Faint.If(lexicon.IDs.Has(name))-weight.Faint.Times(1.5).If(leads),
			name)
	})
}

// byRequest offers all that a read asks by, and each part of that. A part is a key only if no two rows share it, as
// they do where a number counts within a parent.
func (q keyQuestion) byRequest() []search.Candidate[key] {
	for _, p := range q.Places {
		asked := seq.Keep(q.names, p.isAskedFor)
		all := q.offer(weight.AskedKey, asked...)
		if all == nil {
			continue
		}
		for _, name := range asked {
			if len(asked) > 1 && q.main.isItem() {
				cost := weight.AskedKey - weight.Slight + weight.Miss.Each(q.clashes(name, asked))
				all = append(all, q.offer(cost, name)...)
			}
		}
		return all
	}
	return nil
}

// clashes counts the values of a member that stand, at one time, for objects that differ in the others.
func (q keyQuestion) clashes(name string, others []string) int {
	type moment struct {
		epoch int
		text  string
	}
	seen, clashing := map[moment]string{}, map[string]bool{}
	for _, p := range seq.Keep(q.Places, func(p *Place) bool { return seq.Every(others, p.oftenHas) }) {
		for _, n := range p.Objects {
			at, whole := moment{n.Call.Epoch, n.Value.Get(p.Spelling(name)).Text()},
				strings.Join(p.texts(n.Value, others), "\x00")
			if earlier, known := seen[at]; known && earlier != whole {
				clashing[at.text] = true
			}
			seen[at] = whole
		}
	}
	return len(clashing)
}

func (q keyQuestion) byLinks() []search.Candidate[key] {
	if ids := seq.Keep(q.names, lexicon.IDLike); len(ids) > 1 && len(ids) < 4 && slices.Equal(ids, q.names[:len(ids)]) {
		return q.offer(weight.LinkKey, ids...)
	}
	return nil
}

func (q keyQuestion) byNaturalKey() []search.Candidate[key] {
	return seq.FlatMap(seq.Keep(q.names, lexicon.NaturalKeys.Has), func(name string) []search.Candidate[key] {
		return q.offer(weight.NaturalKey, name)
	})
}

func (q keyQuestion) byDifference() []search.Candidate[key] {
	all := append(q.offer(weight.WeakKey, seq.Keep(q.names, lexicon.IDLike)...),
		q.offer(weight.WeakKey+weight.Hint, q.names...)...)
	for i := range all {
		all[i].Rule.weak = true
	}
	return all
}

// tellsApart reports whether no array at the place holds two objects that agree on all of these members.
func (p *Place) tellsApart(members []string) bool {
	type sibling struct {
		array *data.Value
		key   string
	}
	seen := map[sibling]bool{}
	for _, n := range p.Objects {
		if n.owner.Kind() != jsontree.Array || n.Value.Get(p.Spelling(members[0])) == nil {
			continue
		}
		s := sibling{n.owner, strings.Join(p.texts(n.Value, members), "\x00")}
		if seen[s] {
			return false
		}
		seen[s] = true
	}
	return true
}

// isAskedFor reports whether a read's single object always repeats one of the request's values in that member.
func (p *Place) isAskedFor(name string) bool {
	name = p.Spelling(name)
	return !p.inList() && !p.Endpoint.Write && seq.Some(p.Endpoint.Pointers, func(pointer string) bool {
		return seq.Every(p.Objects, func(n Node) bool {
			sent := n.Call.Args.At(pointer)
			return sent.IsScalar() && n.Value.Get(name).IsScalar() && sent.Text() == n.Value.Get(name).Text()
		})
	})
}

// KeyTexts returns the texts of the keys of an object at a place.
func (t *Type) KeyTexts(p *Place, object *data.Value) []string { return p.texts(object, t.Keys) }

// ScopeOf returns the path values of a call that are not the key of an object that it showed.
func (t *Type) ScopeOf(p *Place, n Node) []string {
	scope := n.Call.Request.Path
	if len(scope) > 0 && slices.Contains(t.KeyTexts(p, n.Value), seq.Last(scope)) {
		return scope[:len(scope)-1]
	}
	return scope
}

// namedWithinParent reports whether entities are only ever seen under one of several parents,
// and callers choose their keys.
func (t *Type) namedWithinParent() bool {
	depth := len(t.ScopeOf(t.Places[0], t.Places[0].Objects[0]))
	if len(t.Keys) != 1 || depth == 0 || seq.Some(t.Places, func(p *Place) bool { return p.Depth() > 2 }) {
		return false
	}
	homes, chosen := map[string][]string{}, false
	for _, p := range t.Places {
		for _, n := range p.Objects {
			scope, key := t.ScopeOf(p, n), n.Value.Get(p.Spelling(t.Keys[0]))
			if home, known := homes[key.Text()]; len(scope) != depth || known && !slices.Equal(home, scope) {
				return false
			}
			homes[key.Text()] = scope
			put := n.Call.Record.Status == http.StatusCreated && slices.Contains(n.Call.Request.Path, key.Text())
			posted := p.Endpoint.Tool.Method == http.MethodPost &&
				jsontree.Equal(n.Call.Request.Body.Get(t.Keys[0]), key)
			chosen = chosen || p.Endpoint.Write && (put || posted) && data.Distinctive(key)
		}
	}
	return chosen
}

// repeatsAcrossParents reports whether one key stands for different objects under different paths at one time.
// Where it is a name that is never seen without a parent, any difference shows that.
func (t *Type) repeatsAcrossParents(p *Place) bool {
	local := !seq.Some(t.Keys, lexicon.IDLike) &&
		seq.Every(t.Places, func(p *Place) bool { return len(t.ScopeOf(p, p.Objects[0])) > 0 })
	return len(p.Endpoint.Tool.Params) > 0 && !p.Endpoint.Write &&
		seq.Some(p.simultaneous(t.Keys), func(same []Node) bool {
			return seq.Some(same[1:], func(n Node) bool {
				return !slices.Equal(t.ScopeOf(p, same[0]), t.ScopeOf(p, n)) &&
					(differ(same[0].Value, n.Value) || local && !jsontree.Equal(same[0].Value, n.Value))
			})
		})
}

package shapes

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// clustering gathers the places that show one type of object.
type clustering struct {
	run    *search.Run
	leader map[*Place]*Place
	peers  map[*Place][]*Place             // by leader: the places of its cluster
	byID   map[*Place]map[fact]*data.Value // one object for each identifying value seen at a place
	// the identity of the only object seen with a member's value, or "" if many were
	owners map[fact]string
	tags   map[*Place][]string // by leader: see tagsAt
	joins  []join
}

// fact is a member, in plain spelling, and the text of its value.
type fact struct{ member, text string }

// join is a choice to take two places for one type though they never show the same object.
type join struct {
	p, q    *Place
	ranking search.Ranking[bool]
}

func (j join) decide(run *search.Run) {
	d := model.Decision{Kind: "type", Table: j.p.Type.Name, Subject: j.p.label()}
	search.Decide(run, d, j.ranking, func(same bool) model.Option {
		return model.Option{Says: seq.Either(same, "the same type as ", "another type than ") +
			j.q.label()}
	})
}

// cluster returns the places of each type, and the joins among them that rest on shape alone.
func cluster(run *search.Run, places []*Place) ([][]*Place, []join) {
	c := &clustering{
		run: run, leader: map[*Place]*Place{}, peers: map[*Place][]*Place{},
		byID: map[*Place]map[fact]*data.Value{}, owners: map[fact]string{}, tags: map[*Place][]string{},
	}
	for _, p := range places {
		c.leader[p], c.peers[p], c.tags[p] = p, []*Place{p}, tagsAt(p)
		c.index(p)
	}
	c.joinByObjects(places)
	c.joinByRoute(places)
	c.joinByShape(places)
	return seq.GroupBy(places, func(p *Place) *Place { return c.leader[p] }), c.joins
}

func (c *clustering) unite(p, q *Place) {
	from, to := c.leader[p], c.leader[q]
	for _, peer := range c.peers[from] {
		c.leader[peer] = to
	}
	c.peers[to], c.tags[to] = append(c.peers[to], c.peers[from]...), seq.Unique(append(c.tags[to], c.tags[from]...))
}

// ownIdentifiers returns the members by which objects at the place might be recognised elsewhere: the best it has.
func ownIdentifiers(p *Place) []string {
	names := seq.Keep(p.members, func(name string) bool {
		return (lexicon.Identifying(name) || name == MapKey) && (lexicon.Title.Has(name) || p.oftenHas(name))
	})
	if !seq.Some(names, lexicon.IDs.Has) {
		return names
	}
	return seq.Keep(names, func(name string) bool {
		return lexicon.IDs.Has(name) || lexicon.IDLike(name) && name == p.members[0] || lexicon.Title.Has(name)
	})
}

func (c *clustering) index(p *Place) {
	c.byID[p] = map[fact]*data.Value{}
	names := ownIdentifiers(p)
	for _, n := range p.Objects {
		fresh := false
		for _, name := range names {
			if f := (fact{words.Plain(name), n.Value.Get(name).Text()}); c.byID[p][f] == nil &&
				n.Value.Get(name).IsScalar() {
				c.byID[p][f], fresh = n.Value, true
			}
		}
		if !fresh {
			continue
		}
		identity := n.Value.Get(names[0]).Text()
		for name, v := range n.Value.Members() {
			f := fact{words.Plain(name), v.Text()}
			if owner, known := c.owners[f]; !known {
				c.owners[f] = identity
			} else if owner != identity {
				c.owners[f] = ""
			}
		}
	}
}

// joinByObjects joins the places that show the same objects more often than different ones under one identifying value.
func (c *clustering) joinByObjects(places []*Place) {
	holders := map[fact][]int{}
	for i, p := range places {
		c.run.StopIfCancelled()
		var earlier []int
		for f := range c.clues(p) {
			earlier, holders[f] = append(earlier, holders[f]...), append(holders[f], i)
		}
		slices.Sort(earlier)
		for _, j := range slices.Compact(earlier) {
			if q := places[j]; c.leader[p] != c.leader[q] {
				if same, different := c.compare(p, q); same > different {
					c.unite(p, q)
				}
			}
		}
	}
}

// clues returns what another place must share with this one to be worth comparing: a distinctive value, or a whole
// object. A small id alone is no clue, since every type has it.
func (c *clustering) clues(p *Place) map[fact]bool {
	clues := map[fact]bool{}
	for _, object := range c.byID[p] {
		var scalars []string
		for name, v := range object.Members() {
			f := fact{words.Plain(name), v.Text()}
			if v.IsScalar() && data.Distinctive(v) &&
				(c.byID[p][f] != nil || c.owners[f] != "" || lexicon.Title.Has(name)) {
				clues[f] = true
			}
			scalars = append(scalars, v.Text())
		}
		clues[fact{text: strings.Join(scalars, "\x00")}] = true
	}
	return clues
}

// compare counts the identifying values under which two places show the same object, and different ones.
func (c *clustering) compare(p, q *Place) (same, different int) {
	hasID := func(v *data.Value) bool { return seq.Some(v.Names(), lexicon.IDs.Has) }
	for f, a := range c.byID[p] {
		b, name := c.byID[q][f], p.Spelling(f.member)
		if b == nil || !lexicon.IDLike(name) && hasID(a) && hasID(b) {
			continue
		}
		if isSame, differs := c.sameObject(p, q, name, a, b); isSame {
			same++
		} else if differs {
			different++
		}
	}
	return same, different
}

// sameObject weighs two objects that have one value for an identifying member.
func (c *clustering) sameObject(p, q *Place, key string, a, b *data.Value) (same, differs bool) {
	var agree, weak, differ, shared int
	titled := false
	for name, v := range a.Members() {
		other := b.Get(q.Spelling(name))
		switch shared += seq.OneIf(other != nil); {
		case name == key || !v.IsScalar() || !other.IsScalar() || v.Text() == "" || other.Text() == "":
		case v.Text() != other.Text():
			differ++
		case data.Distinctive(v) && !data.IsTime(v) &&
			(c.owners[fact{words.Plain(name), v.Text()}] != "" || lexicon.Title.Has(name)):
			agree, titled = agree+1, titled || lexicon.Identifying(name) || lexicon.Title.In(name)
		default:
			weak++
		}
	}
	shape, named := float64(shared)/float64(a.Len()+b.Len()-shared), words.Affinity(p.noun, q.noun)
	striking := data.Distinctive(a.Get(key))
	agree += seq.OneIf(striking && (lexicon.IDs.Has(key) || shape > data.Alike || differ == 0 && named > lexicon.Alike))
	agree += seq.OneIf(shape == 1 && differ == 0 && weak >= 2)
	convincing := agree > 1 || titled || differ == 0 && shape >= data.Most || striking || named > lexicon.Similar
	cost := weight.Differing.Times(float64(differ-agree-seq.OneIf(shape >= data.NearlyAll && p.noun == q.noun))) -
		weight.WeakAgreement.Each(weak).If(shape >= data.Most)
	return agree > 0 && convincing && cost < 0, differ > 0
}

// joinByRoute joins what an update answers to what a read of the same address shows, if both repeat the id in the path
// and the update's has hardly any members of its own. A replacement may leave little else the same.
func (c *clustering) joinByRoute(places []*Place) {
	addressed := seq.Keep(places, func(p *Place) bool {
		return !p.inList() && p.Depth() < 2 && !p.Endpoint.Deletes() && p.echoesPath()
	})
	for _, same := range seq.GroupBy(addressed, func(p *Place) string { return p.Endpoint.Template() }) {
		read := seq.First(same, func(p *Place) bool { return !p.Endpoint.Write })
		for _, p := range same {
			if read != nil && c.leader[p] != c.leader[read] && len(p.members) > 2 &&
				seq.Count(p.members, func(name string) bool { return read.Child(name) == nil }) <= 1 {
				c.unite(p, read)
			}
		}
	}
}

func (p *Place) echoesPath() bool {
	id := seq.First(p.members, lexicon.IDs.Has)
	return id != "" && seq.Every(p.Objects, func(n Node) bool {
		return strings.HasSuffix(p.Endpoint.Template(), "}") && n.Value.Get(id).Text() == seq.Last(n.Call.Request.Path)
	})
}

// joinByShape joins places that never show the same entity, such as a create's answer that is not read again.
func (c *clustering) joinByShape(places []*Place) {
	for i, p := range places {
		c.run.StopIfCancelled()
		for _, q := range places[:i] {
			if len(p.Children) < 2 || len(q.Children) < 2 || c.leader[p] == c.leader[q] || !lookAlike(p, q) ||
				c.clash(p, q) {
				continue
			}
			ranking := search.Reopen(c.run, "join "+p.label(), search.RankBy([]bool{true}, func(bool) weight.Bits {
				return -weight.SameShape.Times(data.Overlap(p.members, q.members) + p.kinship(q) - 1)
			}), func() []int { return ordinals(c.peers[c.leader[p]]...) })
			if ranking.Best().Rule {
				c.unite(p, q)
				c.joins = append(c.joins, join{p, q, ranking})
			}
		}
	}
}

// lookAlike reports whether two places have about the same members, and names or routes that go with that.
func lookAlike(p, q *Place) bool {
	named := words.Affinity(p.noun, q.noun) >= lexicon.Alike
	oneRoute := len(p.Children) >= 8 && p.Endpoint.Noun() == q.Endpoint.Noun()
	if !named && !oneRoute && (p.Endpoint.Write == q.Endpoint.Write || p.kinship(q) < lexicon.Alike) {
		return false
	}
	shape := data.Overlap(p.members, q.members)
	return shape >= data.NearlyAll || shape >= data.Alike && named
}

// clash reports whether the clusters of two places show different objects under one identifying value.
func (c *clustering) clash(p, q *Place) bool {
	return c.taggedApart(p, q) || seq.Some(c.peers[c.leader[p]], func(a *Place) bool {
		return seq.Some(c.peers[c.leader[q]], func(b *Place) bool {
			if a.kinship(b) == 1 {
				return false
			}
			same, different := c.compare(a, b)
			return different > same
		})
	})
}

// taggedApart reports whether all the objects in the clusters of two places say what they are, and say different
// things. A tag that no route is called after is more likely a variety of one type.
func (c *clustering) taggedApart(p, q *Place) bool {
	a, b := c.tags[c.leader[p]], c.tags[c.leader[q]]
	namesRoute := func(tag string, at *Place) bool { return words.Affinity(tag, at.Endpoint.Noun()) > lexicon.Similar }
	return len(a) == 1 && len(b) == 1 && a[0] != b[0] && (namesRoute(a[0], p) || namesRoute(b[0], q))
}

// tagsAt returns up to two of the things that the objects at a place say they are.
func tagsAt(p *Place) []string {
	tag := p.Child(seq.First(p.members, lexicon.TypeTags.Has))
	if tag == nil || len(tag.Nodes) < len(p.Objects) {
		return nil
	}
	return seq.Head(seq.Unique(seq.Map(tag.Nodes, func(n Node) string { return n.Value.Text() })), 2)
}

// kinship rates how alike two places are named. A write's answer may be about any noun of its route,
// as in /boats/1/launch.
func (p *Place) kinship(q *Place) (score float64) {
	for _, a := range p.nouns() {
		for _, b := range q.nouns() {
			score = max(score, words.Affinity(a, b))
		}
	}
	return score
}

func (p *Place) nouns() []string {
	if ep := p.Endpoint; ep.Write && len(ep.Nouns) > 0 && p.noun == ep.Noun() && !p.inList() {
		return ep.Nouns
	}
	return []string{p.noun}
}

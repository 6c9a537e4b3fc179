package learn

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// clustering gathers the places that show one type of object, whatever their routes are called.
type clustering struct {
	places []*place
	leader map[*place]*place
	byID   map[*place]map[fact]*value // one object for each identifying value seen at a place
	owners map[fact]string            // the identity of the only object seen with a member's value, or "" if many were
}

// fact is a member and the text of its value.
type fact struct{ member, text string }

func clusterPlaces(places []*place) [][]*place {
	c := &clustering{places: places, leader: map[*place]*place{}, byID: map[*place]map[fact]*value{}, owners: map[fact]string{}}
	holders := map[fact][]int{}
	for i, p := range places {
		c.leader[p] = p
		c.index(p)
		for f := range c.byID[p] {
			holders[f] = append(holders[f], i)
		}
	}
	conflicts := map[[2]*place]bool{}
	for i, p := range places {
		var others []int
		for f := range c.byID[p] {
			others = append(others, holders[f][:slices.Index(holders[f], i)]...)
		}
		slices.Sort(others)
		for _, j := range slices.Compact(others) {
			if c.find(p) == c.find(places[j]) {
				continue
			}
			if same, different := c.compare(p, places[j]); same > different {
				c.leader[c.find(p)] = c.find(places[j])
			} else if different > same {
				conflicts[[2]*place{p, places[j]}] = true
			}
		}
	}
	c.joinByShape(conflicts)
	return groupBy(places, c.find)
}

func (c *clustering) find(p *place) *place {
	for c.leader[p] != p {
		p, c.leader[p] = c.leader[p], c.leader[c.leader[p]]
	}
	return p
}

// ownIdentifiers returns the members by which objects at the place might be recognised elsewhere: the best it has.
func ownIdentifiers(p *place) []string {
	names := keep(p.memberNames(), func(name string) bool {
		return (identifying(name) || name == mapKey) && (p.oftenHas(name) || titleWords.Has(name))
	})
	if some(names, idWords.Has) {
		return keep(names, func(name string) bool {
			return idWords.Has(name) || idLike(name) && name == p.children[0].name || titleWords.Has(name)
		})
	}
	return names
}

func (c *clustering) index(p *place) {
	c.byID[p] = map[fact]*value{}
	names := ownIdentifiers(p)
	for _, n := range p.objects {
		fresh := false
		for _, name := range names {
			f := fact{name, n.value.Get(name).Text()}
			if c.byID[p][f] == nil && n.value.Get(name).IsScalar() {
				c.byID[p][f], fresh = n.value, true
			}
		}
		if !fresh {
			continue
		}
		identity := n.value.Get(names[0]).Text()
		for name, v := range n.value.Members() {
			f := fact{name, v.Text()}
			if owner, known := c.owners[f]; !known {
				c.owners[f] = identity
			} else if owner != identity {
				c.owners[f] = ""
			}
		}
	}
}

// compare counts the identifying values under which two places show the same object, and different ones.
func (c *clustering) compare(p, q *place) (same, different int) {
	for f, a := range c.byID[p] {
		b := c.byID[q][f]
		hasID := func(v *value) bool { return some(v.Names(), idWords.Has) }
		if b == nil || !idLike(f.member) && hasID(a) && hasID(b) {
			continue
		}
		var agree, weak, differ float64
		titled := false
		for name, v := range a.Members() {
			switch other := b.Get(name); {
			case name == f.member || !v.IsScalar() || !other.IsScalar() || v.Text() == "" || other.Text() == "":
			case v.Text() != other.Text():
				differ++
			case distinctive(v) && !isTime(v) && (c.owners[fact{name, v.Text()}] != "" || titleWords.Has(name)):
				agree, titled = agree+1, titled || identifying(name) || titleWords.In(name)
			default:
				weak++
			}
		}
		shape := overlap(a.Names(), b.Names())
		agree += weight(distinctive(a.Get(f.member)) &&
			(idWords.Has(f.member) || shape >= 0.75 || differ == 0 && words.Affinity(p.noun(), q.noun()) > 0.8), 1)
		agree += weight(shape == 1 && differ == 0 && weak >= 2, 1)
		convincing := agree > 1 || titled || differ == 0 && shape >= 0.6 || distinctive(a.Get(f.member)) ||
			words.Affinity(p.noun(), q.noun()) > 0.4
		if agree > 0 && convincing && agree+weak/4*weight(shape >= 0.6, 1)+weight(shape >= 0.9 && p.noun() == q.noun(), 1) > differ {
			same++
		} else if differ > 0 {
			different++
		}
	}
	return same, different
}

// joinByShape joins places that never show the same entity, such as a create's answer that is not read again.
func (c *clustering) joinByShape(conflicts map[[2]*place]bool) {
	for i, p := range c.places {
		for _, q := range c.places[:i] {
			if len(p.children) < 2 || len(q.children) < 2 || c.find(p) == c.find(q) {
				continue
			}
			shape := overlap(p.memberNames(), q.memberNames())
			if shape < 0.7 || (shape < 0.9 || len(p.children) < 8 || p.endpoint.noun() != q.endpoint.noun()) &&
				words.Affinity(p.noun(), q.noun()) < 0.8 && (shape < 0.9 || p.endpoint.write == q.endpoint.write || p.kinship(q) < 0.8) {
				continue
			}
			clash := false
			for pair := range conflicts {
				a, b := c.find(pair[0]), c.find(pair[1])
				clash = clash || pair[0].kinship(pair[1]) < 1 && (a == c.find(p) && b == c.find(q) || a == c.find(q) && b == c.find(p))
			}
			if !clash {
				c.leader[c.find(p)] = c.find(q)
			}
		}
	}
}

// mayHoldEntities keeps the search away from places that can have no key.
func mayHoldEntities(p *place) bool {
	listed := p.parent != nil && p.parent.items == p && p.parent.unit().parent == nil
	return len(p.objects) > 0 && (listed || len(ownIdentifiers(p)) > 0) &&
		every(p.nodes, func(n node) bool {
			return n.value.Kind() == jsontree.Object || !distinctive(n.value) || p.parent != nil
		})
}

package schema

import (
	"cmp"
	"net/http"
	"slices"
	"sort"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findBirths decides which write made each entity. One that no write made was there from the start.
func (l *learner) findBirths() {
	writes := l.indexWrites()
	var late []*Entity
	for _, t := range l.Tables {
		l.run.StopIfCancelled()
		b := births{l, t, t.Stored(), seq.Keep(l.listsOf(t), func(li *List) bool { return len(li.Endpoint.OK) > 0 })}
		for _, e := range seq.Keep(t.Entities, func(e *Entity) bool {
			return len(e.Sightings) > 0 && e.FirstSeen().Epoch > 0
		}) {
			if late = append(late, e); t.Tool == "" {
				e.bornOf(search.RankBy(writes.of(e, b.stored), func(c *Call) weight.Bits { return b.cost(c, e) }).
					Best().Rule)
			}
		}
	}
	// An entity cannot be older than one that it belongs to, which may itself have come along with another.
	for range 2 {
		for _, e := range seq.Keep(late, func(e *Entity) bool { return e.Born == nil }) {
			if e.bornOf(l.madeAlong(e)); e.Born == nil && e.arrivesLater() {
				e.Arrives = seq.First(l.Calls,
					func(c *Call) bool { return c.Record.Recording == e.FirstSeen().Record.Recording }).Before()
			}
		}
	}
	for _, c := range l.AllWrites() {
		if made := c.Made(); len(made) == 1 {
			assumeSent(c, made[0])
		}
	}
}

func (e *Entity) bornOf(c *Call) {
	if c != nil {
		e.Born, c.Born = c, append(c.Born, e)
	}
}

// Made returns the entities that the call was meant to make, as opposed to those that came along.
func (c *Call) Made() []*Entity {
	if c.Item != nil && c.Item.Born == c {
		return []*Entity{c.Item}
	}
	main := seq.Most(c.Born, func(e *Entity) float64 { return e.Table.Affinity(c.Endpoint.Noun()) })
	return seq.Keep(c.Born, func(e *Entity) bool { return e.Table == main.Table })
}

// assumeSent takes a new entity to hold what its create sent under a column's name,
// where no read ever shows that column.
func assumeSent(c *Call, e *Entity) {
	for _, col := range e.Table.Stored() {
		if len(col.Series[e]) > 0 || col.Member == nil || col.Variant {
			continue
		}
		v := seq.First(c.Leaves, func(a data.Leaf) bool { return col.Affinity(data.LastName(a.Pointer)) == 1 }).Value
		if col.Target != nil && v.Index(0).Get(col.Target.Label()) != nil {
			v = interp.Constant(model.Pluck{Of: model.Const{Value: v}, Value: col.Target.Label()})
		}
		known := func(key *data.Value) bool { return col.Target == nil || col.Target.Holding(key.Text()) != nil }
		if v != nil && col.Is(v.Kind()) && seq.Every(interp.Items(v), known) {
			col.infer(e, c.Epoch, v)
		}
	}
}

// creationTime returns the time that an entity says it was made at, or nil.
func (e *Entity) creationTime() *data.Value {
	for _, col := range e.Table.Columns {
		if lexicon.Created.In(col.Label()) && data.IsTime(col.At(e, 0)) {
			return col.At(e, 0)
		}
	}
	return nil
}

// births weighs which writes made a table's entities.
type births struct {
	*learner
	table  *Table
	stored []*Column
	lists  []*List
}

// listedBefore reports whether a list of the table that passes a test had been read before a call.
func (b births) listedBefore(c *Call, test func(*Endpoint) bool) bool {
	return seq.Some(b.lists, func(li *List) bool { return li.Endpoint.OK[0].Index < c.Index && test(li.Endpoint) })
}

// cost weighs the evidence that a write made an entity which had not been seen before it.
func (b births) cost(c *Call, e *Entity) weight.Bits {
	ep, stamp := c.Endpoint, e.creationTime()
	fresh := c.During(stamp)
	older := stamp != nil && !c.Record.Started.IsZero() && !b.Recording.Recent(stamp) &&
		!c.Texts[stamp.Text()] && !fresh
	announced := c.Record.Status == http.StatusCreated && c.Item == e
	if ep.Deletes() || c.SignsIn() || c.Record.Recording != e.FirstSeen().Record.Recording || older && !announced {
		return weight.Impossible
	}
	wasListed := b.table.IsTree() || b.listedBefore(c, func(ep *Endpoint) bool { return !ep.Write })
	named := seq.First(ep.Bindings, func(b *Binding) bool { return slices.Contains(c.Bound[b], e) })
	if c.Item == e && (fresh || c.createsItsAnswer(named, wasListed)) {
		return -weight.Certain
	}
	answersOne := c.Item != nil && c.Item.Table == b.table && (c.Item == e || c.Request.Body.Kind() != jsontree.Array)
	addressed := named != nil && named.InPath() && (ep.Tool.Method != http.MethodPut || named != ep.Subject())
	if ep.Tool.Method == http.MethodPatch && !fresh && (c.Item != nil || !c.nests(e)) || answersOne || addressed {
		return weight.Impossible
	}
	echoed := b.echoed(c, e, wasListed)
	receipt := c.isReceiptFor(e, echoed > 0 || fresh) || echoed > 0 && c.nests(e) || c.nestsUnderItem(e)
	if !receipt && (echoed < weight.Echo || echoed < 2*weight.Echo && !fresh && !wasListed) {
		return weight.Impossible
	}
	return weight.Birth - echoed - weight.Receipt.If(receipt) - weight.Hint.If(fresh) -
		weight.Hint.Times(b.table.Affinity(ep.Noun())) -
		weight.Slight.If(wasListed) + weight.Receipt.If(ep.Updates() && !fresh)
}

// createsItsAnswer reports whether a write made the entity that it answers with, which the given binding names,
// if any does.
func (c *Call) createsItsAnswer(named *Binding, wasListed bool) bool {
	ep, method := c.Endpoint, c.Endpoint.Tool.Method
	unnamed := named == nil && (len(ep.Bindings) > 0 || method == http.MethodPost)
	declared := c.Record.Status == http.StatusCreated && method != http.MethodPatch || lexicon.CreateVerbs.In(ep.Verb)
	newKey := named != nil && wasListed && (method == http.MethodPut || !named.InPath())
	return seq.OneIf(unnamed)+seq.OneIf(declared)+seq.OneIf(newKey) > seq.OneIf(ep.Updates())
}

// echoed returns how much of an entity a write's arguments explain.
func (b births) echoed(c *Call, e *Entity, wasListed bool) (bits weight.Bits) {
	links := 0
	for _, col := range b.stored {
		switch v := col.At(e, 0); {
		case !v.IsScalar() || !c.Texts[v.Text()]:
		case col.Target != nil:
			links++
		case col.Member != nil:
			bits += weight.Echo.If(data.Distinctive(v)) + weight.Faint.If(seq.Some(c.Leaves, func(a data.Leaf) bool {
				return a.Value.Text() == v.Text() && col.Affinity(data.LastName(a.Pointer)) > lexicon.Alike
			}))
		}
	}
	// A link between two entities has nothing of its own to echo.
	bits += (2 * weight.Echo).If(links > 1 && wasListed && b.table.Affinity(c.Endpoint.Noun()) > lexicon.Alike)
	// A name in a list that is called after the table may make one, as with tags.
	inList := seq.Some(c.Leaves, func(a data.Leaf) bool {
		return a.Value.Kind() == jsontree.Array && b.table.Affinity(data.LastName(a.Pointer)) > lexicon.Similar
	})
	return bits + weight.Echo.If(bits >= weight.Echo && inList &&
		b.listedBefore(c, func(ep *Endpoint) bool { return len(ep.Bindings) == 0 }))
}

// isReceiptFor reports whether a write answered with an entity's key and little else. A small number counts only for
// the table that the route names, or if there is other evidence.
func (c *Call) isReceiptFor(e *Entity, supported bool) bool {
	t, key := e.Table, e.Table.Key.At(e, 0).Text()
	answered := data.Holds(c.Body, key) || data.LastToken(c.Record.Response.Header("Location")) == key
	named := seq.Some(c.Endpoint.Nouns, func(noun string) bool { return t.Affinity(noun) > lexicon.Related }) &&
		c.Body.Len() <= 3
	return !t.Surrogate() && c.Item == nil && !c.Texts[key] && answered &&
		(supported || named || data.Distinctive(e.key))
}

// nests reports whether a write sent an entity, without its key, as an object in a list, and answered with it.
func (c *Call) nests(e *Entity) bool {
	describes := func(item *data.Value) bool { return item.Kind() == jsontree.Object && e.Echoes(item) > 0 }
	return e.FirstSeen() == c && !c.Texts[e.Table.Key.At(e, 0).Text()] &&
		seq.Some(c.Leaves, func(a data.Leaf) bool { return seq.Some(a.Value.Items(), describes) })
}

// nestsUnderItem reports whether a create sent an entity in a list named after its table, and it was then first seen by
// a read of what that create made.
func (c *Call) nestsUnderItem(e *Entity) bool {
	return c.Item != nil && c.Item.FirstSeen() == c && e.FirstSeen().Texts[c.Item.key.Text()] &&
		seq.Some(c.Leaves, func(a data.Leaf) bool {
			return e.Table.Affinity(data.LastName(a.Pointer)) > lexicon.Similar &&
				seq.Some(a.Value.Items(), func(item *data.Value) bool {
					return item.Kind() == jsontree.Object && e.Echoes(item) > 0
				})
		})
}

// Echoes counts an entity's first values that a part of a request holds.
func (e *Entity) Echoes(sent *data.Value) int {
	return seq.Count(e.Table.Columns, func(col *Column) bool {
		return col.Target == nil && col.At(e, 0).IsScalar() && data.Holds(sent, col.At(e, 0).Text())
	})
}

// madeAlong returns the write that made an entity as a side effect:
// that of what it refers to, or the one it is stamped by.
func (l *learner) madeAlong(e *Entity) (latest *Call) {
	stamp := e.creationTime()
	if stamp != nil && !l.Recording.Recent(stamp) && l.Calls[0].Record.Started.Sub(timeOf(stamp)) > 24*time.Hour {
		return nil
	}
	for _, col := range seq.Keep(e.Table.Columns, func(col *Column) bool {
		return col.RefersToOne() && len(col.Series[e]) > 0
	}) {
		for _, parent := range col.Targets(e, col.Series[e][0].Epoch) {
			if parent.Born != nil && (latest == nil || parent.Born.Index > latest.Index) &&
				(stamp == nil || l.Recording.Recent(stamp)) {
				latest = parent.Born
			}
		}
	}
	if stamp == nil || l.Calls[0].During(stamp) {
		return latest
	}
	return cmp.Or(seq.First(l.writesAround(timeOf(stamp)), func(c *Call) bool {
		return c.Epoch <= e.FirstSeen().Epoch && (latest == nil || c.Index >= latest.Index) && c.During(stamp)
	}), latest)
}

// writesAround returns the few writes that began nearest to a time, by the server's clock.
func (l *learner) writesAround(t time.Time) []*Call {
	const few = 32
	if l.byTime == nil {
		l.byTime = seq.SortedBy(l.AllWrites(), func(c *Call) int64 { return c.Received().UnixNano() })
	}
	at := sort.Search(len(l.byTime), func(i int) bool { return l.byTime[i].Received().After(t) })
	return l.byTime[max(at-few, 0):min(at+few, len(l.byTime))]
}

func timeOf(v *data.Value) time.Time {
	t, _, _ := interp.ReadTime(v)
	return t
}

// writeIndex finds the writes that have anything to do with an entity, so that not all need be weighed for each.
type writeIndex struct {
	sent, answered map[string][]*Call // by the text of a scalar
	made           map[string][]*Call // by the key of the entity that each was the first to show
	shown          map[*Entity][]*Call
}

func (l *learner) indexWrites() writeIndex {
	index := writeIndex{map[string][]*Call{}, map[string][]*Call{}, map[string][]*Call{}, map[*Entity][]*Call{}}
	for _, c := range l.AllWrites() {
		for text := range c.Texts {
			index.sent[text] = append(index.sent[text], c)
		}
		if c.Item != nil {
			index.shown[c.Item] = append(index.shown[c.Item], c)
			if key := c.Item.key.Text(); c.Item.FirstSeen() == c {
				index.made[key] = append(index.made[key], c)
			}
			continue
		}
		answered := data.Texts(c.Body)
		answered[data.LastToken(c.Record.Response.Header("Location"))] = true
		for text := range answered {
			index.answered[text] = append(index.answered[text], c)
		}
	}
	return index
}

// of returns, in order, the writes up to an entity's first sighting that showed it, answered with its key or sent its
// values. Of those that sent a common value it takes only the last few.
func (index writeIndex) of(e *Entity, stored []*Column) []*Call {
	const mostForOneValue = 16
	first := e.FirstSeen()
	earlier := func(writes []*Call) []*Call {
		end := sort.Search(len(writes), func(i int) bool { return writes[i].Epoch > first.Epoch })
		return writes[max(end-mostForOneValue, 0):end]
	}
	if first.Item == e && first.Record.Status == http.StatusCreated && first.Changes() && !first.Endpoint.Updates() &&
		!first.SignsIn() {
		return []*Call{first}
	}
	writes := slices.Concat(earlier(index.shown[e]), earlier(index.answered[e.Table.Key.At(e, 0).Text()]))
	for _, named := range first.Leaves {
		writes = append(writes, earlier(index.made[named.Value.Text()])...)
	}
	for _, col := range stored {
		if v := col.At(e, 0); (col.Ref == nil || e.Table.Surrogate()) && v.IsScalar() {
			writes = append(writes, earlier(index.sent[v.Text()])...)
		}
	}
	slices.SortFunc(writes, func(a, b *Call) int { return a.Index - b.Index })
	return slices.Compact(writes)
}

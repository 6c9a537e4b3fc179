package learn

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// findBirths decides which write made each entity. One that no write made was there from the start.
func (l *learner) findBirths() {
	writes := l.indexWrites()
	for _, k := range l.kinds {
		for _, e := range k.entities {
			if len(e.sightings) == 0 || e.firstSeen().epoch == 0 || k.table.Tool != "" {
				continue
			}
			if c := best(writes.of(e), 2, func(c *call) float64 { return l.made(c, e) }); c != nil {
				e.born, c.born = c, append(c.born, e)
			}
		}
	}
	// An entity cannot be older than one that it belongs to.
	for range 2 {
		for _, k := range l.kinds {
			for _, e := range k.entities {
				if e.born == nil && len(e.sightings) > 0 && e.firstSeen().epoch > 0 {
					if e.born = l.madeAlong(e); e.born == nil && l.arrivesLater(e) {
						e.arrives = first(l.calls, func(c *call) bool { return c.record.Recording == e.firstSeen().record.Recording }).before()
					}
				}
			}
		}
	}
}

// assumeSent takes a new entity to hold what its create sent under a column's name, where no read ever shows that column.
func (l *learner) assumeSent() {
	for _, c := range l.writesBetween(0, len(l.writes)-1) {
		if made := c.made(); len(made) == 1 {
			for _, a := range c.leaves {
				col := first(made[0].kind.stored(), func(col *column) bool {
					return len(col.series[made[0]]) == 0 && col.member != nil && !col.variant && col.affinity(lastName(a.pointer)) == 1
				})
				if col == nil {
					continue
				}
				if col.target != nil && a.value.Index(0).Get(col.target.label()) != nil {
					a.value = model.Pluck{Of: model.Const{Value: a.value}, Value: col.target.label()}.Eval(nil)
				}
				if col.is(a.value.Kind()) && (col.target == nil ||
					every(model.Items(a.value), func(v *value) bool { return col.target.holding(v.Text()) != nil })) {
					col.observe(made[0], c.epoch, a.value)
				}
			}
		}
	}
}

// writesBetween returns the writes that start the epochs after one, up to another.
func (l *learner) writesBetween(after, until int) []*call {
	return keep(l.writes[after+1:until+1], func(c *call) bool { return c != nil })
}

// creationTime returns the time that an entity says it was made at, or nil.
func (e *entity) creationTime() *value {
	col := first(e.kind.columns, func(col *column) bool { return createdWords.In(col.label()) && isTime(col.at(e, 0)) })
	if col == nil {
		return nil
	}
	return col.at(e, 0)
}

// made weighs the evidence that a write made an entity which had not been seen before it.
func (l *learner) made(c *call, e *entity) float64 {
	ep, k := c.endpoint, e.kind
	sent, stamp := scalars(c.args), e.creationTime()
	stale := stamp != nil && !c.record.Started.IsZero() && !l.recent(stamp) && !sent[stamp.Text()] && !c.during(stamp)
	if ep.deletes() || c.record.Recording != e.firstSeen().record.Recording || stale && (c.record.Status != http.StatusCreated || c.item != e) {
		return 0
	}
	fresh := c.during(stamp)
	wasListed := some(l.lists(), func(list *list) bool {
		return list.kind == k && !list.endpoint.write && len(list.endpoint.ok) > 0 && list.endpoint.ok[0].t < c.t
	}) || k.table.Column("_parent") != nil
	named := first(ep.binders, func(b *binder) bool { return slices.Contains(c.bound[b], e) })
	if c.item == e {
		signs := weight(named == nil && (len(ep.binders) > 0 || ep.tool.Method == http.MethodPost), 1) + weight(fresh, 1) +
			weight(c.record.Status == http.StatusCreated && ep.tool.Method != http.MethodPatch || createVerbs.In(ep.verb), 1) +
			weight(named != nil && wasListed && (ep.tool.Method == http.MethodPut || !inPath(named.pointer)), 1) - weight(ep.updates(), 1)
		return weight(signs > 0, 100)
	}
	if ep.tool.Method == http.MethodPatch && !fresh || c.item != nil && c.item.kind == k && c.request.Body.Kind() != jsontree.Array ||
		named != nil && inPath(named.pointer) && (ep.tool.Method != http.MethodPut || named != ep.subject()) {
		return 0
	}
	var echoes float64
	for _, col := range k.stored() {
		if v := col.at(e, 0); col.Ref == nil && v.IsScalar() && sent[v.Text()] && col.member != nil {
			echoes += weight(distinctive(v), 1) +
				weight(some(c.leaves, func(a leaf) bool { return a.value.Text() == v.Text() && col.affinity(lastName(a.pointer)) > 0.8 }), 0.3)
		}
	}
	// A link between two entities has nothing of its own to echo.
	links := keep(k.stored(), func(col *column) bool { return col.target != nil && !col.Ref.Many && sent[col.at(e, 0).Text()] })
	echoes += weight(len(links) > 1 && k.affinity(ep.noun()) > 0.8 && wasListed, 2)
	// A name in a list that is called after the kind may make one, as with tags.
	echoes += weight(echoes >= 1 && some(c.leaves, func(a leaf) bool {
		return a.value.Kind() == jsontree.Array && k.affinity(lastName(a.pointer)) > 0.4
	}) &&
		some(l.lists(), func(list *list) bool {
			return list.kind == k && len(list.endpoint.binders) == 0 && len(list.endpoint.ok) > 0 && list.endpoint.ok[0].t < c.t
		}), 1)
	key := k.key.at(e, 0).Text()
	receipt := !k.surrogate() && c.item == nil && !sent[key] && (scalars(c.body)[key] || lastToken(c.record.Response.Header("Location")) == key)
	kin := k.affinity(ep.noun())
	// A small number in an answer is a receipt only for the kind that the route names, or with more to go on.
	receipt = receipt && (echoes > 0 || fresh || distinctive(e.key) ||
		some(ep.nouns, func(noun string) bool { return k.affinity(noun) > 0.3 }) && c.body.Len() <= 3)
	receipt = receipt || e.firstSeen() == c && !sent[key] && some(c.leaves, func(a leaf) bool {
		return some(a.value.Items(), func(item *value) bool { return item.Kind() == jsontree.Object && echoes > 0 && echoesOf(e, item) > 0 })
	})
	if !receipt && echoes < 1 || !receipt && echoes < 2 && !fresh && !wasListed {
		return 0
	}
	return echoes + weight(receipt, 1.5) + weight(fresh, 1) + kin + weight(wasListed, 0.5) - weight(ep.updates() && !fresh, 1.5)
}

// madeAlong returns the write that made an entity as a side effect: that of what it refers to, or the one it is stamped by.
func (l *learner) madeAlong(e *entity) *call {
	var latest *call
	for _, col := range e.kind.columns {
		if col.target == nil || col.Ref.Many || len(col.series[e]) == 0 {
			continue
		}
		for _, parent := range (route{{col, false}}).reach(e, col.series[e][0].epoch) {
			if parent.born != nil && (latest == nil || parent.born.t > latest.t) && (e.creationTime() == nil || l.recent(e.creationTime())) {
				latest = parent.born
			}
		}
	}
	if stamp := e.creationTime(); stamp != nil && !l.calls[0].during(stamp) {
		stamped := first(l.writesBetween(0, e.firstSeen().epoch), func(c *call) bool {
			return (latest == nil || c.t >= latest.t) && c.during(stamp)
		})
		latest = cmp.Or(stamped, latest)
	}
	if latest != nil {
		latest.born = append(latest.born, e)
	}
	return latest
}

package learn

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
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
					a.value = interp.Constant(model.Pluck{Of: model.Const{Value: a.value}, Value: col.target.label()})
				}
				if col.is(a.value.Kind()) && (col.target == nil ||
					every(interp.Items(a.value), func(v *value) bool { return col.target.holding(v.Text()) != nil })) {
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
	stamp := e.creationTime()
	older := stamp != nil && !c.record.Started.IsZero() && !l.recent(stamp) && !scalars(c.args)[stamp.Text()] && !c.during(stamp)
	announced := c.record.Status == http.StatusCreated && c.item == e
	if ep.deletes() || c.signsIn() || c.record.Recording != e.firstSeen().record.Recording || older && !announced {
		return 0
	}
	fresh := c.during(stamp)
	wasListed := some(l.listsBefore(k, c), func(li *list) bool { return !li.endpoint.write }) || k.isTree()
	named := first(ep.binders, func(b *binder) bool { return slices.Contains(c.bound[b], e) })
	if c.item == e {
		return weight(fresh || c.createsItsAnswer(named, wasListed), 100)
	}
	answersAnother := c.item != nil && c.item.kind == k && c.request.Body.Kind() != jsontree.Array
	addressed := named != nil && named.inPath() && (ep.tool.Method != http.MethodPut || named != ep.subject())
	if ep.tool.Method == http.MethodPatch && !fresh || answersAnother || addressed {
		return 0
	}
	echoes := l.echoes(c, e, wasListed)
	receipt := c.isReceiptFor(e, echoes > 0 || fresh) || echoes > 0 && c.nests(e)
	if !receipt && (echoes < 1 || echoes < 2 && !fresh && !wasListed) {
		return 0
	}
	return echoes + weight(receipt, 1.5) + weight(fresh, 1) + k.affinity(ep.noun()) + weight(wasListed, 0.5) - weight(ep.updates() && !fresh, 1.5)
}

// signsIn reports whether a write trades a password for access. The account that it names was there before, and the
// model cannot tell a right password from a wrong one.
func (c *call) signsIn() bool {
	return signInWords.In(lastToken(strings.TrimRight(c.record.Path, "/"))) &&
		some(c.leaves, func(a leaf) bool { return passwordWords.In(lastName(a.pointer)) })
}

// listsBefore returns the lists of a kind that had been read before a call.
func (l *learner) listsBefore(k *kind, c *call) []*list {
	return keep(l.lists(), func(li *list) bool { return li.kind == k && len(li.endpoint.ok) > 0 && li.endpoint.ok[0].t < c.t })
}

// createsItsAnswer reports whether a write made the entity that it answers with, which the given binder names, if any does.
func (c *call) createsItsAnswer(named *binder, wasListed bool) bool {
	ep, method := c.endpoint, c.endpoint.tool.Method
	unnamed := named == nil && (len(ep.binders) > 0 || method == http.MethodPost)
	declared := c.record.Status == http.StatusCreated && method != http.MethodPatch || createVerbs.In(ep.verb)
	newKey := named != nil && wasListed && (method == http.MethodPut || !named.inPath())
	return weight(unnamed, 1)+weight(declared, 1)+weight(newKey, 1) > weight(ep.updates(), 1)
}

// echoes rates how much of an entity a write sent.
func (l *learner) echoes(c *call, e *entity, wasListed bool) (score float64) {
	k, sent := e.kind, scalars(c.args)
	links := 0
	for _, col := range k.stored() {
		switch v := col.at(e, 0); {
		case !v.IsScalar() || !sent[v.Text()]:
		case col.target != nil:
			links++
		case col.member != nil:
			byName := some(c.leaves, func(a leaf) bool { return a.value.Text() == v.Text() && col.affinity(lastName(a.pointer)) > 0.8 })
			score += weight(distinctive(v), 1) + weight(byName, 0.3)
		}
	}
	// A link between two entities has nothing of its own to echo.
	score += weight(links > 1 && k.affinity(c.endpoint.noun()) > 0.8 && wasListed, 2)
	// A name in a list that is called after the kind may make one, as with tags.
	inList := some(c.leaves, func(a leaf) bool { return a.value.Kind() == jsontree.Array && k.affinity(lastName(a.pointer)) > 0.4 })
	wasAbsent := some(l.listsBefore(k, c), func(li *list) bool { return len(li.endpoint.binders) == 0 })
	return score + weight(score >= 1 && inList && wasAbsent, 1)
}

// isReceiptFor reports whether a write answered with an entity's key and little else. A small number counts only for
// the kind that the route names, or if there is other evidence.
func (c *call) isReceiptFor(e *entity, supported bool) bool {
	k, key := e.kind, e.kind.key.at(e, 0).Text()
	answered := scalars(c.body)[key] || lastToken(c.record.Response.Header("Location")) == key
	named := some(c.endpoint.nouns, func(noun string) bool { return k.affinity(noun) > 0.3 }) && c.body.Len() <= 3
	return !k.surrogate() && c.item == nil && !scalars(c.args)[key] && answered && (supported || named || distinctive(e.key))
}

// nests reports whether a write sent an entity, without its key, as an object in a list, and answered with it.
func (c *call) nests(e *entity) bool {
	describes := func(item *value) bool { return item.Kind() == jsontree.Object && echoesOf(e, item) > 0 }
	return e.firstSeen() == c && !scalars(c.args)[e.kind.key.at(e, 0).Text()] &&
		some(c.leaves, func(a leaf) bool { return some(a.value.Items(), describes) })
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

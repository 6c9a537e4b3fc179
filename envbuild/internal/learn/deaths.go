package learn

import (
	"net/http"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// findDeaths decides which deletes really remove their subject, and what becomes of the rows that refer to it.
func (l *learner) findDeaths() {
	for _, ep := range l.endpoints {
		b := ep.subject()
		targets := func(c *call) []*entity { return c.bound[b] }
		if ep.write && ep.selects() {
			targets = (*call).shown
		} else if b == nil || !ep.deletes() || ep.detaches(b) || l.undoesMark(ep) {
			continue
		}
		if every(ep.ok, func(c *call) bool { return every(targets(c), func(e *entity) bool { return !e.seenAfter(c) }) }) {
			for _, c := range ep.ok {
				for _, e := range keep(targets(c), func(e *entity) bool { return e.aliveIn(c.epoch) }) {
					e.deaths, c.killed = append(e.deaths, c), append(c.killed, e)
				}
			}
		}
	}
	for _, k := range l.kinds {
		for _, col := range k.columns {
			if col.target != nil {
				l.chooseDeleteRule(col)
			}
		}
	}
	for _, c := range l.writesBetween(0, len(l.writes)-1) {
		for _, e := range c.killed {
			l.cascade(e, c)
		}
	}
	for _, ep := range l.endpoints {
		ep.setAsideVacuous()
	}
}

// setAsideVacuous takes a successful answer about something that is not there for the application's way of saying so,
// as when it lists no children for an unknown parent or accepts a second delete.
func (ep *endpoint) setAsideVacuous() {
	vacuous := func(c *call) bool {
		return len(c.shown()) == 0 && len(c.born) == 0 && (ep.deletes() || !ep.write && len(ep.lists) > 0) &&
			some(ep.binders, func(b *binder) bool {
				return b.inPath() && (c.found(b) == nil || !c.found(b).aliveIn(c.before()))
			})
	}
	if !every(ep.ok, vacuous) {
		for _, c := range keep(ep.ok, vacuous) {
			c.failed = true
		}
		ep.ok = keep(ep.ok, func(c *call) bool { return !c.failed })
	}
}

func (e *entity) seenAfter(c *call) bool {
	return len(e.sightings) > 0 && e.lastSeen().t > c.t && some(e.sightings, func(seen *sighting) bool {
		return seen.call.t > c.t && c.holdsIn(seen.call.epoch)
	})
}

// detaches reports whether a delete takes something out of its subject, or its subject out of a list, and no more.
func (ep *endpoint) detaches(b *binder) bool {
	inList := some(ep.binders, func(holder *binder) bool {
		return holder != b && holder != b.parent &&
			some(holder.kind.columns, func(col *column) bool { return col.target == b.kind.key && col.Ref.Many })
	})
	return inList && ep.item == nil || len(ep.tool.Params) > 0 && inPath(b.pointer) &&
		"/path/"+jsontree.Token(last(ep.tool.Params).Name) != b.pointer
}

// undoesMark reports whether a delete is the opposite of a bodiless write to the same path, such as starring.
func (l *learner) undoesMark(del *endpoint) bool {
	return del.tool.Operation == nil && some(l.endpoints, func(ep *endpoint) bool {
		return ep.write && !ep.deletes() && ep.tool.PathTemplate == del.tool.PathTemplate &&
			(ep.tool.Method == http.MethodPut || del.subject().link == nil) && len(ep.ok) > 0 &&
			every(ep.ok, func(c *call) bool {
				return c.request.Body.Len() == 0 && len(c.born) == 0 && c.item == nil && len(c.request.Query) == 0
			})
	}) && !some(l.endpoints, func(ep *endpoint) bool { return ep.item != nil && ep.tool.PathTemplate == del.tool.PathTemplate })
}

// orphans returns the entities that referred to one when it was deleted.
func orphans(col *column, e *entity, death *call) []*entity {
	return keep(route{{col, true}}.reach(e, death.epoch-1), func(child *entity) bool { return child != e && child.aliveIn(death.epoch) })
}

func (l *learner) chooseDeleteRule(col *column) {
	ref := col.Ref
	empties := keep(col.values(), blank)
	ref.OnDelete, ref.Cleared = model.Clear, jsontree.NewNull()
	if ref.Many {
		ref.Cleared = jsontree.NewArray()
	}
	if len(empties) > 0 {
		ref.Cleared, _ = commonest(empties)
	} else if !ref.Many && !some(col.target.kind.nouns, personNouns.In) {
		ref.OnDelete = model.Cascade
	}
	for _, e := range keep(col.target.kind.entities, func(e *entity) bool { return len(e.deaths) > 0 }) {
		death := e.deaths[0]
		for _, child := range orphans(col, e, death) {
			series := col.series[child]
			i := from(series, death.epoch)
			shown := i < len(series) && death.holdsIn(series[i].epoch)
			if shown && scalars(series[i].value)[col.target.at(e, death.epoch).Text()] {
				ref.OnDelete = model.Dangle
			} else if shown && !ref.Many {
				ref.OnDelete, ref.Cleared = model.Clear, series[i].value
			} else if child.seenAfter(death) || ref.Many {
				ref.OnDelete = model.Clear
			} else if l.missedAfter(child, death) {
				ref.OnDelete = model.Cascade
				continue
			} else {
				continue
			}
			return
		}
	}
}

// missedAfter reports whether a call that would have shown an entity failed to, after a write.
func (l *learner) missedAfter(e *entity, write *call) bool {
	return some(l.calls[write.t+1:], func(c *call) bool {
		if c.failed {
			return some(c.endpoint.binders, func(b *binder) bool { return c.found(b) == e })
		}
		return !c.endpoint.write && len(c.leaves) == 0 && some(c.endpoint.lists, func(list *list) bool { return list.kind == e.kind })
	})
}

func (l *learner) cascade(e *entity, c *call) {
	for _, s := range l.stepsFrom(e.kind) {
		if !s.back || s.Ref.OnDelete == model.Dangle {
			continue
		}
		for _, child := range orphans(s.column, e, c) {
			switch {
			case s.Ref.OnDelete == model.Cascade && !child.seenAfter(c):
				child.deaths = append(child.deaths, c)
				l.cascade(child, c)
			case s.Ref.Many:
				rest := model.Drop{From: model.Const{Value: s.at(child, c.epoch-1)}, Values: model.Const{Value: s.target.at(e, c.epoch)}}
				s.observe(child, c.epoch, interp.Constant(model.WhenEmpty{Of: rest, Is: s.Ref.Cleared}))
			case s.Ref.OnDelete == model.Clear:
				s.observe(child, c.epoch, s.Ref.Cleared)
			}
		}
	}
}

package learn

import (
	"fmt"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
)

// joinRecordings decides for each later recording whether it carries on from the one before or starts from the first
// one's data again. It carries on if, before its first write, it shows something that an earlier write first showed.
func (l *learner) joinRecordings() {
	recordings := groupBy(l.calls, func(c *call) int { return c.record.Recording })
	until := len(l.writes) - 1
	for i, calls := range slices.Backward(recordings) {
		for _, c := range calls {
			c.lastsUntil = until
		}
		if i == 0 {
			break
		}
		start := calls[0].before()
		carriesOn := some(l.kinds, func(k *kind) bool {
			return some(k.entities, func(e *entity) bool {
				return len(e.sightings) > 0 && e.firstSeen().t < calls[0].t && e.firstSeen().changes() && e.firstSeen().item == e &&
					some(e.sightings, func(seen *sighting) bool { return seen.call.epoch == start })
			})
		})
		if !carriesOn {
			until, l.restarts = start-1, append(l.restarts, start)
			l.model.Restarts = slices.Insert(l.model.Restarts, 0, calls[0].record.Recording)
		}
	}
	slices.Reverse(l.restarts)
}

// arrivesLater reports whether an entity that only a later recording shows is known to be missing from the first.
func (l *learner) arrivesLater(e *entity) bool {
	seen := e.firstSeen()
	return seen.record.Recording > 0 && some(seen.endpoint.ok, func(c *call) bool {
		return c.record.Recording == 0 && len(c.endpoint.lists) > 0 && jsontree.Equal(c.args, seen.args)
	})
}

// restarted returns a series with its first value again wherever a recording starts over and does not show another.
func (l *learner) restarted(series []observation) []observation {
	for _, epoch := range l.restarts {
		if i := from(series, epoch); i > 0 && (i == len(series) || series[i].epoch != epoch) {
			series = slices.Insert(slices.Clone(series), i, observation{epoch, series[0].value})
		}
	}
	return series
}

// noteDisagreements says where later recordings show other starting data than the first.
func (l *learner) noteDisagreements() {
	for _, k := range l.kinds {
		differing := count(k.entities, func(e *entity) bool {
			return e.born == nil && some(k.stored(), func(col *column) bool {
				return !col.noisy && col.member != nil && some(col.series[e], func(o observation) bool {
					return slices.Contains(l.restarts, o.epoch) && !jsontree.Equal(o.value, col.series[e][0].value) && !l.recent(o.value)
				})
			})
		})
		if extra := count(k.entities, func(e *entity) bool { return e.arrives > 0 }); differing+extra > 0 {
			l.notes = append(l.notes, fmt.Sprintf("The recordings disagree on the starting data of %s: later ones show %d with other values and %d that the first lacks. "+
				"The first recording's data is used; rules are learned from all.", k.table.Name, differing, extra))
		}
	}
}

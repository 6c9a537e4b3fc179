package schema

import (
	"fmt"
	"slices"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// joinRecordings decides for each later recording whether it carries on from the one before or starts from the first
// one's data again. It carries on if, before its first write, it shows something that an earlier write first showed.
func (l *learner) joinRecordings() {
	until := len(l.Writes) - 1
	for i, recording := range slices.Backward(seq.GroupBy(l.Calls, func(c *Call) int { return c.Record.Recording })) {
		for _, c := range recording {
			c.lastsUntil = until
		}
		if i == 0 {
			break
		}
		first := recording[0]
		carriesOn := seq.Some(l.Calls[:first.Index], func(c *Call) bool {
			return c.Changes() && c.Item != nil && c.Item.FirstSeen() == c &&
				seq.Some(c.Item.Sightings, func(seen *Sighting) bool { return seen.Call.Epoch == first.Before() })
		})
		if !carriesOn {
			until, l.Restarts = first.Before()-1, slices.Insert(l.Restarts, 0, first)
		}
	}
}

// RestartEpochs returns the epochs in which the data is the first recording's starting data again.
func (s *Schema) RestartEpochs() []int {
	return seq.Map(s.Restarts, func(c *Call) int { return c.Epoch - seq.OneIf(s.Writes[c.Epoch] == c) })
}

// arrivesLater reports whether an entity that only a later recording shows is known to be missing from the first.
func (e *Entity) arrivesLater() bool {
	seen := e.FirstSeen()
	return seen.Record.Recording > 0 && len(seen.Endpoint.Lists) > 0 && seq.Some(seen.Endpoint.OK, func(c *Call) bool {
		return c.Record.Recording == 0 && jsontree.Equal(c.Args, seen.Args)
	})
}

// noteDisagreements says where later recordings show other starting data than the first.
func (l *learner) noteDisagreements() {
	restarts := l.RestartEpochs()
	for _, t := range l.Tables {
		shown := seq.Keep(t.Stored(), func(col *Column) bool {
			return !col.Noisy && col.Member != nil && len(restarts) > 0
		})
		differing := seq.Count(t.Entities, func(e *Entity) bool {
			return e.Born == nil && seq.Some(shown, func(col *Column) bool {
				return seq.Some(col.Series[e], func(o Observation) bool {
					return slices.Contains(restarts, o.Epoch) && !jsontree.Equal(o.Value, col.Series[e][0].Value) &&
						!l.Recording.Recent(o.Value)
				})
			})
		})
		if extra := seq.Count(t.Entities, func(e *Entity) bool { return e.Arrives > 0 }); differing+extra > 0 {
			l.run.Notes = append(l.run.Notes,
				fmt.Sprintf("The recordings disagree on the starting data of %s: later ones show %d "+
					"with other values and %d that the first lacks. The first recording's data is used; "+
					"rules are learned from all.",
					t.Name, differing, extra))
		}
	}
}

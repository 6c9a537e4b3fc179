package learn

import (
	"maps"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *entity) aliveIn(epoch int) bool {
	return e.arrives <= epoch && (e.born == nil || e.born.holdsIn(epoch)) && !some(e.deaths, func(c *call) bool { return c.holdsIn(epoch) })
}

// holdsIn reports whether what a write did is in effect in an epoch.
func (c *call) holdsIn(epoch int) bool { return c.epoch <= epoch && epoch <= c.lastsUntil }

// buildWorlds rebuilds what the application held in each epoch, by deciding which write made each change that was seen.
func (l *learner) buildWorlds() {
	for _, c := range l.calls {
		c.changed = map[*entity][]*column{}
	}
	near := map[*call]map[*entity]float64{}
	for _, k := range l.kinds {
		l.numberRows(k)
		for _, col := range k.data() {
			col.history = map[*entity][]observation{}
			for _, e := range k.entities {
				l.trace(col, e, near)
			}
		}
	}
	l.worlds = l.replayHistory(func(col *column, _ *entity) bool { return col.member != nil || col.Formula == nil })
}

// numberRows puts a kind's entities in the order that its longest list suggests they are kept in, with new ones last.
func (l *learner) numberRows(k *kind) {
	var longest []*entity
	newestFirst := 0
	for _, list := range keep(l.lists(), func(list *list) bool { return list.kind == k }) {
		for _, c := range keep(list.endpoint.ok, func(c *call) bool {
			return !some(c.leaves, func(a leaf) bool { return sortWords.In(a.pointer) })
		}) {
			rows := c.listed[list]
			if len(rows) > len(longest) && (c.epoch == 0 || longest == nil) {
				longest = rows
			}
			if len(rows) > 1 {
				newestFirst += int(weight(rows[0].born != nil, 1) - weight(last(rows).born != nil, 1))
			}
		}
	}
	ordered := unique(slices.Concat(longest, k.entities))
	if newestFirst > 0 {
		slices.Reverse(ordered)
	}
	bornAt := func(e *entity) int {
		if e.born == nil {
			return e.arrives
		}
		return e.born.epoch
	}
	slices.SortStableFunc(ordered, func(a, b *entity) int { return bornAt(a) - bornAt(b) })
	for n, e := range ordered {
		e.n = n
	}
	k.entities = ordered
}

// trace dates each change of one value.
func (l *learner) trace(col *column, e *entity, near map[*call]map[*entity]float64) {
	series := l.restarted(col.series[e])
	if len(series) == 0 {
		return
	}
	history := []observation{{0, series[0].value}}
	for i, o := range series[1:] {
		before := series[i]
		if jsontree.Equal(o.value, before.value) || col.target != nil && sameItems(o.value, before.value) {
			continue
		}
		news := novelty(before.value, o.value)
		writes := slices.Clone(l.writes[before.epoch+1 : o.epoch+1])
		slices.Reverse(writes)
		cause := writes[0]
		if len(writes) > 1 && !slices.Contains(writes, nil) {
			cause = best(writes, -1, func(c *call) float64 {
				if near[c] == nil {
					near[c] = l.neighbourhood(c)
				}
				stamped := some(col.kind.columns, func(stamp *column) bool { return !stamp.noisy && c.during(stamp.at(e, o.epoch)) })
				return near[c][e] + weight(c.during(o.value), 3) + weight(stamped, 1) + c.mentions(col, news)*(0.3+weight(near[c][e] > 0, 0.7)) +
					0.5*col.kind.affinity(c.endpoint.noun())
			})
		}
		if cause != nil && !slices.Contains(writes, nil) {
			o.epoch = cause.epoch
			cause.changed[e] = append(cause.changed[e], col)
		} else {
			o.epoch -= slices.Index(writes, nil)
		}
		history = append(history, o)
	}
	col.history[e] = history
}

// novelty returns the texts that tell a new value from an old one.
func novelty(before, after *value) map[string]bool {
	was, is := scalars(before), scalars(after)
	if after.IsScalar() {
		return is
	}
	for text := range was {
		if is[text] = !is[text]; !is[text] {
			delete(is, text)
		}
	}
	return is
}

// mentions rates how plainly a call's arguments ask for a column to have these texts.
func (c *call) mentions(col *column, texts map[string]bool) (score float64) {
	for _, a := range c.leaves {
		sent := 0.0
		for text := range scalars(a.value) {
			sent = max(sent, weight(texts[text], 0.5+weight(distinctive(jsontree.NewString(text)), 1.5)))
		}
		score = max(score, sent+col.affinity(lastName(a.pointer))*(1+sent/2))
	}
	return score + 0.5*col.affinity(c.endpoint.verb)
}

// touches returns the entities that a write names, shows, makes or removes.
func (c *call) touches() []*entity {
	touched := slices.Concat(c.born, c.killed)
	if c.item != nil {
		touched = append(touched, c.item)
	}
	for _, b := range c.endpoint.binders {
		touched = append(touched, c.bound[b]...)
	}
	return touched
}

// neighbourhood rates how close entities are to a write.
func (l *learner) neighbourhood(c *call) map[*entity]float64 {
	near := map[*entity]float64{}
	subjects := slices.Concat(c.bound[c.endpoint.subject()], c.made())
	for _, e := range c.touches() {
		score := 2.5 + weight(slices.Contains(subjects, e), 1.5)
		near[e] = max(near[e], score)
		for _, r := range l.routesFrom(e.kind) {
			if len(r) == 2 && r[0].back != r[1].back {
				continue
			}
			for _, other := range slices.Concat(r.reach(e, c.epoch-1), r.reach(e, c.epoch)) {
				near[other] = max(near[other], score-1-float64(len(r))/2)
			}
		}
	}
	return near
}

// valueIn returns what an entity is believed to have held in an epoch, and whether anything is known of that.
func (col *column) valueIn(e *entity, epoch int) (*value, bool) {
	history := col.history[e]
	if len(history) == 0 {
		return nil, false
	}
	return history[from(history, epoch+1)-1].value, true
}

// confirmed reports whether a later read shows what a write left in a column, with no other change in between.
func (col *column) confirmed(e *entity, c *call) bool {
	series := col.series[e]
	i := from(series, c.epoch)
	return i < len(series) && !some(col.history[e], func(o observation) bool { return o.epoch > c.epoch && o.epoch <= series[i].epoch })
}

// replayHistory returns the world of each epoch, holding the columns that stores accepts.
func (l *learner) replayHistory(stores func(*column, *entity) bool) []*interp.World {
	changes := make([][]*entity, len(l.writes))
	for _, k := range l.kinds {
		for _, e := range k.entities {
			epochs := append([]int{0, e.arrives}, l.restarts...)
			for _, c := range append([]*call{e.born}, e.deaths...) {
				if c != nil {
					epochs = append(epochs, c.epoch)
				}
			}
			for _, col := range k.columns {
				epochs = append(epochs, each(col.history[e], func(o observation) int { return o.epoch })...)
			}
			for _, epoch := range unique(epochs) {
				changes[epoch] = append(changes[epoch], e)
			}
		}
	}
	var worlds []*interp.World
	for epoch, changed := range changes {
		rows := each(changed, func(e *entity) *interp.Row { return e.rowIn(epoch, stores) })
		if epoch == 0 {
			worlds = append(worlds, interp.NewWorld(keep(rows, func(row *interp.Row) bool { return row.Values != nil })))
		} else {
			worlds = append(worlds, last(worlds).Put(rows...))
		}
	}
	return worlds
}

func (e *entity) rowIn(epoch int, stores func(*column, *entity) bool) *interp.Row {
	row := &interp.Row{Table: e.kind.table.Name, N: e.n}
	if !e.aliveIn(epoch) {
		return row
	}
	row.Values = map[string]*value{}
	for _, col := range e.kind.columns {
		if v, _ := col.valueIn(e, epoch); v != nil && stores(col, e) {
			row.Values[col.Name] = v
		}
	}
	return row
}

// row returns an entity as it was in an epoch, or nil.
func (l *learner) row(e *entity, epoch int) *interp.Row {
	if e == nil {
		return nil
	}
	return l.worlds[epoch].Row(e.kind.table.Name, e.n)
}

// env returns what a call's expressions would see in an epoch. A bound row that is not there yet, or any more, is taken from the other side of the call.
func (l *learner) env(c *call, epoch int) *interp.Env {
	env := &interp.Env{Schema: l.schema, World: l.worlds[epoch], Call: c.request, Args: c.args, Bound: map[string]*interp.Row{}, Now: c.record.Started}
	for _, b := range c.endpoint.binders {
		if row := l.row(c.found(b), epoch); row != nil {
			env.Bound[b.name] = row
		} else if row := l.row(c.found(b), c.before()); row != nil {
			env.Bound[b.name] = row
		}
	}
	return env
}

// withRow returns a copy of an environment with another current row.
func withRow(env *interp.Env, row *interp.Row) *interp.Env {
	next := *env
	next.Row, next.Bound = row, maps.Clone(env.Bound)
	return &next
}

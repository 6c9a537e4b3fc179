package learn

import (
	"slices"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// finishTables settles what is stored: computed values are left out unless they are exceptions to their formula, and
// values that were never seen are filled in where all the evidence points one way.
func (l *learner) finishTables() {
	exceptions := map[*column]map[*entity]bool{}
	for _, k := range l.kinds {
		for _, col := range slices.Clone(k.columns) {
			if col.fixed || col.replyOnly {
				k.removeColumn(col)
				continue
			}
			col.fillGaps()
			col.Required = col.member != nil && !slices.Contains(col.values(), nil) && col.member.parent.alwaysThere()
			exceptions[col] = map[*entity]bool{}
			for _, e := range keep(k.entities, func(e *entity) bool {
				return col.Formula != nil && !col.exact && col.member != nil && len(col.series[e]) > 0
			}) {
				o := col.series[e][0]
				exceptions[col][e] = e.aliveIn(o.epoch) && !jsontree.Equal(o.value, l.envAt(sample{entity: e, epoch: o.epoch}).Eval(col.Formula))
			}
		}
	}
	l.worlds = l.replayHistory(func(col *column, e *entity) bool { return col.Formula == nil || exceptions[col][e] })
	l.expireExceptions(exceptions)
	for _, k := range l.kinds {
		for _, e := range keep(k.entities, func(e *entity) bool { return e.aliveIn(0) }) {
			early := keep(e.sightings, func(seen *sighting) bool { return seen.call.epoch <= e.firstSeen().epoch })
			ordinals := slices.Sorted(slices.Values(unique(each(early, func(seen *sighting) int { return seen.call.record.Ordinal }))))
			k.table.Rows = append(k.table.Rows, model.Row{Values: k.fields.Fields(l.row(e, 0)), Ordinals: ordinals})
		}
	}
	l.model.Clock = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	if end := last(l.calls); end != nil && !end.record.Started.IsZero() {
		l.model.Clock = end.record.Started.Add(end.record.Elapsed).UTC().Truncate(time.Second).Add(time.Second)
	}
}

// expireExceptions makes an update drop a stored exception to a formula when it changes what the formula reads.
func (l *learner) expireExceptions(exceptions map[*column]map[*entity]bool) {
	for _, b := range slices.Concat(each(l.endpoints, func(ep *endpoint) []*branch { return ep.branches })...) {
		if b.main == nil || b.main.Action != model.Update {
			continue
		}
		for _, col := range b.kind.columns {
			inputs := keep(unique(col.reads), b.assigns)
			if len(inputs) > 0 && some(b.kind.entities, func(e *entity) bool { return exceptions[col][e] }) {
				same := each(inputs, func(in *column) expr { return model.Same{Left: model.Old(in.Name), Right: model.Col(in.Name)} })
				b.main.Set = append(b.main.Set,
					model.Field{Name: col.Name, Value: model.If{Cond: model.And(same), Then: model.Old(col.Name), Else: absent}})
			}
		}
	}
}

// alwaysThere reports whether an object, and each that holds it, was never seen to be missing.
func (m *member) alwaysThere() bool {
	for _, col := range m.columns {
		if len(distinct(col.values())) > 1 {
			return false
		}
	}
	return m.parent == nil || m.parent.alwaysThere()
}

func (col *column) fillGaps() {
	if col.Formula != nil || len(col.series) == 0 {
		return
	}
	twin := col.twin()
	usual, n := commonest(col.values())
	for _, e := range keep(col.kind.entities, func(e *entity) bool { return len(col.history[e]) == 0 }) {
		switch {
		case twin != nil && len(twin.history[e]) > 0:
			col.history[e] = twin.history[e]
		case col.member != nil && 10*n >= 8*len(col.values()) && (n > 1 || !distinctive(usual)) && col.target == nil:
			col.history[e] = []observation{{0, usual}}
		}
	}
}

// verify runs each recorded call on the world that it met, and withholds what the model gets wrong.
func (l *learner) verify() {
	for _, ep := range keep(l.endpoints, func(ep *endpoint) bool { return ep.reason == "" }) {
		l.model.Operations[ep.tool.Name] = append(l.model.Operations[ep.tool.Name], each(ep.branches, func(b *branch) *model.Operation {
			return b.op
		})...)
	}
	l.program = interp.New(l.model)
	for _, ep := range keep(l.endpoints, func(ep *endpoint) bool { return ep.reason == "" }) {
		l.attempt(ep, "", func() {
			if ep.write {
				l.verifyWrite(ep)
			} else {
				l.verifyRead(ep)
			}
		})
	}
	l.model.Operations = map[string][]*model.Operation{}
	for _, ep := range l.endpoints {
		if ep.reason == "" {
			l.model.Operations[ep.tool.Name] = append(l.model.Operations[ep.tool.Name], each(ep.branches, func(b *branch) *model.Operation {
				return b.op
			})...)
		}
	}
}

// differences returns the pointers, with array positions left out, at which two values differ.
func (l *learner) differences(pointer string, want, got *value) []string {
	switch {
	case want.Kind() == got.Kind() && (l.recent(want) && isTime(got) || jsontree.Equal(want, got)):
		return nil
	case want.Kind() != got.Kind() || want.IsScalar() || want.Kind() == jsontree.Array && want.Len() != got.Len():
		return []string{pointer}
	}
	var found []string
	for i, item := range want.Items() {
		if want.Kind() == jsontree.Array {
			found = append(found, l.differences(pointer, item, got.Index(i))...)
		}
	}
	for _, name := range unique(slices.Concat(want.Names(), got.Names())) {
		found = append(found, l.differences(pointer+"/"+name, want.Get(name), got.Get(name))...)
	}
	return unique(found)
}

func (l *learner) verifyRead(ep *endpoint) {
	op := ep.branches[0].op
	calls := thin(ep.ok, 60)
	wrong := map[*call]bool{}
	answers, differing := map[*call]interp.Answer{}, map[*call][]string{}
	for _, c := range calls {
		answers[c], _ = l.program.Run(l.worlds[c.epoch], c.request)
		differing[c] = l.differences("", c.body, answers[c].Body)
	}
	// A value beside the data that is new in most answers, such as a duration, is no reason to give up on the data.
	incidental := func(pointer string) bool {
		seen := each(calls, func(c *call) *value { return c.body.At(pointer) })
		return every(seen, (*value).IsScalar) && pointer != "" && !totalWords.In(pointer) && len(ep.lists) > 0 && ep.lists[0].place != nil &&
			2*count(calls, func(c *call) bool { return slices.Contains(differing[c], pointer) }) > len(calls)
	}
	for _, c := range calls {
		answer := answers[c]
		found := keep(differing[c], func(pointer string) bool { return !l.isNoisy(pointer) && !incidental(pointer) })
		wrong[c] = len(found) > 0 || answer.Source != interp.FromState

		if answer.Source == interp.FromState && len(found) < 4 {
			ep.unexplained = append(ep.unexplained, each(found, lastToken)...)
		}
	}
	right := keep(calls, func(c *call) bool { return !wrong[c] })
	if len(right) == 0 {
		ep.reason = map[string]string{"list": "list-differs", "item": "fields-differ", "document": "fields-differ"}[op.View]
		return
	}
	for _, same := range groupBy(calls, func(c *call) string { return c.args.String() }) {
		if every(same, func(c *call) bool { return wrong[c] }) && same[0].epoch == 0 {
			op.Misses = append(op.Misses, same[0].args)
		}
	}
	for pointer, accept := range op.Accepts {
		carries := func(c *call) bool { return c.args.At(pointer) != nil }
		if !some(right, carries) && some(calls, func(c *call) bool {
			return carries(c) && every(c.leaves, func(a leaf) bool { return within(a.pointer, pointer) || valuesAt(right, a.pointer) != nil })
		}) {
			accept.Only = []*value{}
			delete(ep.arguments, interp.ArgumentName(pointer))
			ep.unexplained = append(ep.unexplained, interp.ArgumentName(pointer))
		}
	}
}

func (l *learner) isNoisy(pointer string) bool {
	return some(l.kinds, func(k *kind) bool {
		return some(k.columns, func(col *column) bool { return col.noisy && col.label() == lastToken(pointer) })
	})
}

// verifyWrite withholds a write whose main effect nothing confirms, or that the model would not repeat.
func (l *learner) verifyWrite(ep *endpoint) {
	changes := slices.Concat(each(ep.ok, l.changesOf)...)
	b := last(ep.branches)
	// Stamping a time is no main effect if something else changed that no rule explains.
	mystery := some(changes, func(ch change) bool {
		return !ch.column.isTime() && !some(ep.branches, func(b *branch) bool { return b.covered[ch] })
	})
	effective := some(b.op.Effects, func(f *model.Effect) bool {
		return f.Action != model.Update || some(f.Set, func(set model.Field) bool {
			return !mystery || !l.kind(f.Table).columnOf(model.Col(set.Name)).isTime()
		})
	})
	readLater := func(c *call) bool {
		return some(l.calls[c.t+1:], func(later *call) bool {
			return !later.endpoint.write && (some(later.endpoint.branches, func(read *branch) bool { return read.op.Table == b.op.Table }) ||
				some(b.kind.sites, func(s *site) bool { return s.endpoint() == later.endpoint }))
		})
	}
	switch {
	case b.kind == nil && !effective:
		ep.reason = "no-state-target"
	case !effective && len(changes) > 0:
		ep.reason = "unexplained-change"
	case !effective:
		ep.reason = "no-observation"
	case b.op.View == "delete" && !some(ep.ok, readLater):
		ep.reason = "unconfirmed"
	}
	if ep.reason != "" {
		return
	}
	calls := thin(ep.ok, 24)
	failures := keep(calls, func(c *call) bool {
		answer, after := l.program.Run(l.worlds[c.epoch-1], c.request)
		if answer.Source == interp.FromState && l.losesWhatItMade(c, after) {
			return true
		}

		if answer.Reason == "incomplete-entities" {
			ep.reason = answer.Reason
		}
		return answer.Source != interp.FromState || answer.View == "missing" || answer.View == "rejected"
	})
	if len(failures) < len(calls) {
		ep.reason = ""
	} else if ep.reason == "" {
		ep.reason, ep.contradicts = "contradicted", failures[0]
	}
}

// losesWhatItMade reports whether a recorded read, by the key that a write sent, fails in the world that the model leaves.
func (l *learner) losesWhatItMade(write *call, after *interp.World) bool {
	next := first(l.calls[write.t+1:], func(c *call) bool {
		return c.epoch != write.epoch || !c.failed && c.item != nil && c.item.born == write
	})
	if next == nil || next.epoch != write.epoch ||
		!every(next.leaves, func(a leaf) bool { return distinctive(a.value) && scalars(write.args)[a.value.Text()] }) {
		return false
	}
	answer, _ := l.program.Run(after, next.request)
	return answer.View == "missing"
}

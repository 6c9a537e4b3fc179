package schema

import (
	"net/http"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// findDeaths decides which deletes really remove their subject, and what becomes of the rows that refer to it.
func (l *learner) findDeaths() {
	for _, ep := range l.Endpoints {
		b := ep.Subject()
		targets := func(c *Call) []*Entity { return c.Bound[b] }
		if ep.Write && ep.Selects() {
			targets = (*Call).Shown
		} else if b == nil || !ep.Deletes() || ep.detaches(b) || l.undoesMark(ep) {
			continue
		}
		if seq.Some(ep.OK, func(c *Call) bool {
			return seq.Some(targets(c), func(e *Entity) bool { return e.seenAfter(c) })
		}) {
			continue
		}
		for _, c := range ep.OK {
			for _, e := range seq.Keep(targets(c), func(e *Entity) bool { return e.AliveIn(c.Epoch) }) {
				e.Deaths, c.Killed = append(e.Deaths, c), append(c.Killed, e)
			}
		}
	}
	for _, t := range l.Tables {
		l.run.StopIfCancelled()
		for _, col := range seq.Keep(t.Columns, func(col *Column) bool { return col.Target != nil }) {
			l.chooseDeleteRule(col)
		}
	}
	for _, c := range l.AllWrites() {
		for _, e := range c.Killed {
			l.cascade(e, c)
		}
	}
	for _, ep := range l.Endpoints {
		ep.setAsideVacuous()
	}
}

// setAsideVacuous takes a successful answer about something that is not there for the application's way of saying so,
// as when it lists no children for an unknown parent or accepts a second delete.
func (ep *Endpoint) setAsideVacuous() {
	vacuous := seq.Keep(ep.OK, func(c *Call) bool {
		return len(c.Shown()) == 0 && len(c.Born) == 0 && (ep.Deletes() || !ep.Write && len(ep.Lists) > 0) &&
			seq.Some(ep.Bindings, func(b *Binding) bool {
				return b.InPath() && (c.Found(b) == nil || !c.Found(b).AliveIn(c.Before()))
			})
	})
	if len(vacuous) == 0 || len(vacuous) == len(ep.OK) {
		return
	}
	for _, c := range vacuous {
		c.Failed = true
	}
	ep.OK = seq.Drop(ep.OK, func(c *Call) bool { return c.Failed })
	ep.Pointers = Pointers(ep.OK)
}

func (e *Entity) seenAfter(c *Call) bool {
	return seq.Some(e.Sightings, func(seen *Sighting) bool {
		return seen.Call.Index > c.Index && c.holdsIn(seen.Call.Epoch) && !seen.OnlyRefers()
	})
}

// OnlyRefers reports whether a sighting is an embedded object with a key, and otherwise only the name of its type.
// Such a pointer may outlive the row.
func (seen *Sighting) OnlyRefers() bool {
	t := seen.Entity.Table
	return !seen.Site.Top && seq.Every(t.Columns, func(col *Column) bool {
		return col == t.Key || seen.Values[col.Member] == nil || lexicon.TypeTags.In(col.Label()) ||
			t.Affinity(seen.Values[col.Member].Text()) == 1
	})
}

// detaches reports whether a delete takes something out of its subject, or its subject out of a list, and no more.
func (ep *Endpoint) detaches(b *Binding) bool {
	inList := seq.Some(ep.Bindings, func(holder *Binding) bool {
		return holder != b && holder != b.Parent &&
			seq.Some(holder.Table.Columns, func(col *Column) bool { return col.Target == b.Table.Key && col.Ref.Many })
	})
	return inList && ep.Item == nil || b.InPath() && calls.PathPointer(seq.Last(ep.Tool.Params)) != b.Pointer
}

// undoesMark reports whether a delete is the opposite of a bodiless write to the same path, such as starring.
func (l *learner) undoesMark(del *Endpoint) bool {
	samePath := seq.Keep(l.Endpoints, func(ep *Endpoint) bool { return ep.Tool.PathTemplate == del.Tool.PathTemplate })
	bare := func(c *Call) bool { return c.Request.Body.Len() == 0 && len(c.Born) == 0 && len(c.Request.Query) == 0 }
	return del.Tool.Operation == nil && !seq.Some(samePath, func(ep *Endpoint) bool { return ep.Item != nil }) &&
		seq.Some(samePath, func(ep *Endpoint) bool {
			return ep.Write && !ep.Deletes() && (ep.Tool.Method == http.MethodPut || del.Subject().Link == nil) &&
				len(ep.OK) > 0 && seq.Every(ep.OK, bare)
		})
}

// orphans returns the entities that referred to one when it was deleted.
func orphans(col *Column, e *Entity, death *Call) []*Entity {
	return seq.Keep(Route{{col, true}}.Reach(e, death.Epoch-1),
		func(child *Entity) bool { return child != e && child.AliveIn(death.Epoch) })
}

// chooseDeleteRule takes the rule that a delete showed or, if none did, the conventional one: an optional reference is
// cleared, as is one to a person, and any other takes its row along.
func (l *learner) chooseDeleteRule(col *Column) {
	ref := col.Ref
	ref.OnDelete, ref.Cleared = model.Clear, jsontree.NewNull()
	if ref.Many {
		ref.Cleared = jsontree.NewArray()
	}
	if blanks := seq.Keep(col.Values(), data.Blank); blanks != nil {
		ref.Cleared, _ = data.Commonest(blanks)
	} else if !ref.Many && !seq.Some(col.Target.Table.Nouns, lexicon.People.In) {
		ref.OnDelete = model.Cascade
	}
	deleted := seq.Keep(col.Target.Table.Entities, func(e *Entity) bool { return len(e.Deaths) > 0 })
	d := model.Decision{Kind: "delete", Table: col.Table.Name, Subject: col.Name}
	if f, stated := l.stated(facts.OnDelete, col); stated {
		ref.OnDelete = f.Rule
		search.State(l.run, d, f, string(f.Rule))
		return
	}
	if shown := seq.First(deleted, func(e *Entity) bool { return l.showsDeleteRule(col, e) }); shown != nil {
		d.Support = []int{shown.Deaths[0].Ordinal()}
	}
	rules := []model.OnDelete{ref.OnDelete}
	if d.Support == nil {
		rules = seq.Unique(append(rules, model.Dangle))
	}
	if d.Support == nil && !ref.Many {
		rules = seq.Unique([]model.OnDelete{ref.OnDelete, model.Refuse, model.Cascade, model.Clear, model.Dangle})
	}
	ref.Decision = search.Decide(l.run, d, seq.Map(rules, func(rule model.OnDelete) search.Candidate[model.OnDelete] {
		return search.Candidate[model.OnDelete]{Rule: rule}
	}), func(rule model.OnDelete) model.Option { return model.Option{OnDelete: rule} })
}

// showsDeleteRule sets a reference's rule by what became of the rows that referred to a deleted entity,
// if that was seen.
func (l *learner) showsDeleteRule(col *Column, e *Entity) bool {
	ref, death, shown := col.Ref, e.Deaths[0], false
	for _, child := range orphans(col, e, death) {
		series := col.Series[child]
		i := From(series, death.Epoch)
		read := i < len(series) && death.holdsIn(series[i].Epoch)
		switch {
		case read && data.Holds(series[i].Value, col.Target.At(e, death.Epoch).Text()):
			ref.OnDelete = model.Dangle
			return true
		case read && !ref.Many:
			ref.OnDelete, ref.Cleared = model.Clear, series[i].Value
			return true
		case child.seenAfter(death) || ref.Many:
			ref.OnDelete = model.Clear
			return true
		case l.missedAfter(child, death):
			ref.OnDelete, shown = model.Cascade, true
		}
	}
	return shown
}

// missedAfter reports whether a call that would have shown an entity failed to, after a write.
func (l *learner) missedAfter(e *Entity, write *Call) bool {
	return seq.Some(l.Calls[write.Index+1:], func(c *Call) bool {
		if c.Failed {
			return seq.Some(c.Endpoint.Bindings, func(b *Binding) bool { return c.Found(b) == e })
		}
		return !c.Endpoint.Write && len(c.Leaves) == 0 &&
			seq.Some(c.Endpoint.Lists, func(li *List) bool { return li.Table == e.Table })
	})
}

func (l *learner) cascade(e *Entity, c *Call) {
	for _, s := range seq.Keep(l.Steps(e.Table), func(s Step) bool {
		return s.Back && s.Ref.OnDelete != model.Dangle
	}) {
		for _, child := range orphans(s.Column, e, c) {
			switch {
			case s.Ref.OnDelete == model.Cascade && !child.seenAfter(c):
				child.Deaths = append(child.Deaths, c)
				l.cascade(child, c)
			case s.Ref.Many:
				rest := model.Drop{From: model.Const{Value: s.At(child, c.Epoch-1)},
					Values: model.Const{Value: s.Target.At(e, c.Epoch)}}
				s.infer(child, c.Epoch, interp.Constant(model.WhenEmpty{Of: rest, Is: s.Ref.Cleared}))
			case s.Ref.OnDelete == model.Clear:
				s.infer(child, c.Epoch, s.Ref.Cleared)
			}
		}
	}
}

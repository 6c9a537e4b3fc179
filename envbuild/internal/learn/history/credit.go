package history

import (
	"fmt"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// crediting decides which write made each change.
type crediting struct {
	*History
	run      *search.Run
	restarts []int
	near     map[*schema.Call]map[*schema.Entity]weight.Bits // filled on first use
}

// trace dates each change of one value.
func (cr *crediting) trace(col *schema.Column, e *schema.Entity) []schema.Observation {
	series := cr.restarted(col.Series[e])
	if len(series) == 0 {
		return nil
	}
	timeline := []schema.Observation{{Value: series[0].Value}}
	for i, o := range series[1:] {
		before := series[i]
		if jsontree.Equal(o.Value, before.Value) || col.Target != nil && data.SameItems(o.Value, before.Value) {
			continue
		}
		between := cr.Writes[before.Epoch+1 : o.Epoch+1]
		if first, last := between[0], seq.Last(between); first != nil && last != nil &&
			first.Record.Recording == last.Record.Recording {
			if stages := cr.stages(col, e, before, o); stages != nil {
				for _, stage := range stages {
					ch := Change{cr.Writes[stage.Epoch], e, col}
					cr.changes[ch.Call], cr.partial[ch] = append(cr.changes[ch.Call], ch), true
				}
				timeline = append(timeline, stages...)
				continue
			}
			cause := cr.cause(col, e, before, o)
			o.Epoch, cr.changes[cause] = cause.Epoch, append(cr.changes[cause], Change{cause, e, col})
		} else {
			for cr.Writes[o.Epoch] != nil { // it differs from where the later recording begins
				o.Epoch--
			}
		}
		timeline = append(timeline, o)
	}
	return timeline
}

// restarted returns a series with its first value again wherever a recording starts over and does not show another.
func (cr *crediting) restarted(series []schema.Observation) []schema.Observation {
	for _, epoch := range cr.restarts {
		if i := schema.From(series, epoch); i > 0 && (i == len(series) || series[i].Epoch != epoch) {
			series = slices.Insert(slices.Clone(series), i,
				schema.Observation{Epoch: epoch, Value: series[0].Value, Inferred: true})
		}
	}
	return series
}

// mostSuspects is how many of the latest writes are weighed for a change, besides those that name its entity.
const mostSuspects = 64

// cause returns the write that most plausibly made the change between two observations. On a tie it is the later.
func (cr *crediting) cause(col *schema.Column, e *schema.Entity, before, after schema.Observation) *schema.Call {
	recent := max(before.Epoch, after.Epoch-mostSuspects)
	suspects := seq.Keep(cr.touching[e], func(c *schema.Call) bool {
		return c.Epoch > before.Epoch && c.Epoch <= recent
	})
	if suspects = append(suspects, cr.WritesBetween(recent, after.Epoch)...); len(suspects) == 1 {
		return suspects[0]
	}
	slices.Reverse(suspects)
	news := novelty(before.Value, after.Value)
	stamps := seq.Map(seq.Keep(col.Table.Columns, func(c *schema.Column) bool { return !c.Noisy && c.IsTime() }),
		func(c *schema.Column) *data.Value { return c.At(e, after.Epoch) })
	ranking := search.Rank(seq.Map(suspects, func(c *schema.Call) search.Candidate[*schema.Call] {
		near := cr.nearness(c)[e]
		asked := Mentions(c, col, news)
		if near == 0 {
			asked = asked.Times(weight.FarShare)
		}
		return search.Candidate[*schema.Call]{Rule: c, Cost: -near - asked - weight.Name.If(c.During(after.Value)) -
			weight.Hint.If(seq.Some(stamps, c.During)) - weight.Slight.Times(col.Table.Affinity(c.Endpoint.Noun()))}
	}))
	// Changes that have the same two suspects are tried again together, since one write tends to make them all.
	key := fmt.Sprint("credit ", ranking[0].Rule.Ordinal(), " or ", ranking[1].Rule.Ordinal())
	ranking = search.Reopen(cr.run, key, ranking,
		func() []int { return schema.Ordinals([]*schema.Call{ranking[0].Rule, ranking[1].Rule}) })
	cause := ranking.Best().Rule
	if len(ranking.Rivals()) > 0 && !col.Noisy {
		d := model.Decision{
			Kind:    "credit",
			Table:   col.Table.Name,
			Tool:    cause.Endpoint.Tool.Name,
			Subject: col.Name,
			Support: []int{cause.Ordinal()},
		}
		search.Decide(cr.run, d, ranking, func(c *schema.Call) model.Option {
			return model.Option{Says: fmt.Sprintf("changed by record %d, a call of %s", c.Ordinal(),
				c.Endpoint.Tool.Name)}
		})
	}
	return cause
}

// novelty returns the texts that tell a new value from an old one.
func novelty(before, after *data.Value) map[string]bool {
	is := data.Texts(after)
	if after.IsScalar() {
		return is
	}
	for text := range data.Texts(before) {
		if is[text] = !is[text]; !is[text] {
			delete(is, text)
		}
	}
	return is
}

// Mentions returns how much of a column's having these texts a call's arguments explain.
func Mentions(c *schema.Call, col *schema.Column, texts map[string]bool) (bits weight.Bits) {
	for _, a := range c.Leaves {
		var sent weight.Bits
		for text := range texts {
			if c.Texts[text] && data.Holds(a.Value, text) {
				sent = max(sent, weight.Slight, weight.StrikingMatch.If(data.Distinctive(jsontree.NewString(text))))
			}
		}
		bits = max(bits, sent+(weight.Hint+sent/2).Times(col.Affinity(data.LastName(a.Pointer))))
	}
	return bits + weight.Slight.Times(col.Affinity(c.Endpoint.Verb))
}

// nearness says how strongly a write suggests itself as the cause of a change in each entity around it.
func (cr *crediting) nearness(c *schema.Call) map[*schema.Entity]weight.Bits {
	if near, known := cr.near[c]; known {
		return near
	}
	near := map[*schema.Entity]weight.Bits{}
	subjects := slices.Concat(c.Bound[c.Endpoint.Subject()], c.Made())
	for _, e := range c.Touches() {
		own := weight.Touched + weight.Subject.If(slices.Contains(subjects, e))
		near[e] = max(near[e], own)
		for _, r := range seq.Drop(cr.Routes(e.Table), schema.Route.Turns) {
			for _, other := range slices.Concat(r.Reach(e, c.Epoch-1), r.Reach(e, c.Epoch)) {
				near[other] = max(near[other], own-weight.Hint-weight.Step.Each(len(r)))
			}
		}
	}
	cr.near[c] = near
	return near
}

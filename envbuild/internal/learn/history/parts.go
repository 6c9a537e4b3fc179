package history

import (
	"cmp"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var creditParts = search.NewAbility("credit-parts",
	"each item that a list gained or lost between two reads is credited to a write of its own")

// part is an item of a list, or a member of an object, before and after some writes.
type part struct {
	name    string
	was, is *data.Value
	cause   *schema.Call // nil if it is unchanged
}

// partsOf lines up the items of two lists, or the members of two objects, in the order of the later one.
func partsOf(col *schema.Column, before, after *data.Value) (all []*part) {
	byName := map[string]*part{}
	each := func(v *data.Value, set func(*part, *data.Value)) {
		for i, item := range v.Items() {
			name := cmp.Or(item.Get(col.ItemKey()), item).String()
			if v.Kind() == jsontree.Object {
				name = v.Names()[i]
			}
			if byName[name] == nil {
				byName[name] = &part{name: name}
				all = append(all, byName[name])
			}
			set(byName[name], item)
		}
	}
	each(after, func(p *part, v *data.Value) { p.is = v })
	each(before, func(p *part, v *data.Value) { p.was = v })
	return all
}

// stages returns the values that a list or object passed through if several writes each sent a part of its change, the
// last of them the one that was seen. Otherwise it returns nil.
func (cr *crediting) stages(col *schema.Column, e *schema.Entity,
	before, after schema.Observation) []schema.Observation {
	senders := seq.Keep(cr.touching[e], func(c *schema.Call) bool {
		return c.Epoch > before.Epoch && c.Epoch <= after.Epoch
	})
	if len(senders) < 2 || after.Value.Len() == 0 || before.Value.IsScalar() || !creditParts.On() {
		return nil
	}
	parts := partsOf(col, before.Value, after.Value)
	var epochs []int
	for _, p := range seq.Drop(parts, func(p *part) bool { return jsontree.Equal(p.was, p.is) }) {
		news := novelty(p.was, p.is)
		for _, c := range senders { // on a tie it is the later
			if asked := Mentions(c, col, news); asked >= weight.StrikingMatch &&
				(p.cause == nil || asked >= Mentions(p.cause, col, news)) {
				p.cause = c
			}
		}
		if p.cause == nil {
			return nil
		}
		epochs = append(epochs, p.cause.Epoch)
	}
	if epochs = seq.SortedSet(epochs); len(epochs) < 2 {
		return nil
	}
	return seq.Map(epochs, func(epoch int) schema.Observation {
		var members []jsontree.Member
		for _, p := range parts {
			v := p.is
			if p.cause != nil && p.cause.Epoch > epoch {
				v = p.was
			}
			if v != nil {
				members = append(members, jsontree.M(p.name, v))
			}
		}
		if after.Value.Kind() == jsontree.Object {
			return schema.Observation{Epoch: epoch, Value: jsontree.NewObject(members...)}
		}
		return schema.Observation{
			Epoch: epoch,
			Value: jsontree.NewArray(seq.Map(members, func(m jsontree.Member) *data.Value { return m.Value })...),
		}
	})
}

package writes

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	makeAlong  = search.NewAbility("write/side-insert", "a write makes rows besides its subject")
	makeByName = search.NewAbility("write/made-by-naming",
		"rows such as tags come to be when a list of names holds a new one")
)

// learnSideInserts explains the entities that a write makes along the way: first those that its own entity refers to,
// and afterwards the rest.
func (l *learner) learnSideInserts(b *branch, parents bool) {
	along := func(c *schema.Call) []*schema.Entity {
		made := c.Made()
		return seq.Drop(c.Born, func(e *schema.Entity) bool {
			return b.View == "create" && e.Table == made[0].Table && slices.Contains(made, e)
		})
	}
	tables := seq.Unique(seq.Map(seq.FlatMap(b.Calls, along), func(e *schema.Entity) *schema.Table { return e.Table }))
	for _, t := range seq.Keep(l.Tables, func(t *schema.Table) bool { return slices.Contains(tables, t) }) {
		made := func(c *schema.Call) []*schema.Entity {
			return seq.Keep(along(c), func(e *schema.Entity) bool { return e.Table == t })
		}
		makers := seq.Keep(b.Calls, func(c *schema.Call) bool { return len(made(c)) > 0 })
		isParent := b.View == "create" && t != b.Subject &&
			seq.Some(l.RoutesBetween(b.Subject, t), func(r schema.Route) bool { return len(r) == 1 && r.Upward() })
		if l.whenNamed[t] != nil || l.learnMadeByNaming(b, t, makers, made) || b.Subject == nil ||
			parents != isParent ||
			!makeAlong.On() {
			continue
		}
		effect := l.learnInsert(b, b.Calls, t, made)
		when := seq.First(rules.Arguments(makers), func(src *rules.Source) bool {
			return t.Affinity(src.Pointer) > 0 && len(schema.Sent(makers, src.Pointer)) == len(makers) &&
				len(schema.Sent(b.Calls, src.Pointer)) == len(makers)
		})
		if effect == nil && when != nil {
			if effect = l.learnInsert(b, makers, t, made); effect != nil {
				effect.When = model.Present{Of: when.Expr}
			}
		}
		// The other calls may have made theirs unseen,
		// if there is one row for each item of a list named after the table.
		if _, bulk := makings(makers, made); effect == nil && bulk != "" &&
			t.Affinity(data.LastName(bulk)) > lexicon.Similar {
			effect = l.learnInsert(b, makers, t, made)
		}
		if effect == nil {
			b.Unexplained = append(b.Unexplained, "new "+t.Name+" entities")
			d := model.Decision{Kind: "effect", Table: t.Name, Tool: b.Endpoint.Tool.Name,
				Against: schema.Ordinals(makers)}
			id := search.Assume(l.run, d, makeAlong, model.Option{Says: "no new row"})
			b.Caveats = append(b.Caveats, &model.Caveat{Decision: id})
		} else {
			effect.As, b.Effects = string(answers.New(t)), append(b.Effects, effect)
		}
	}
}

func (l *learner) learnMadeByNaming(b *branch, t *schema.Table, makers []*schema.Call,
	made func(*schema.Call) []*schema.Entity) bool {
	return t != b.Subject && makeByName.On() && seq.Some(schema.Pointers(makers), func(pointer string) bool {
		name := seq.First(l.Stored(t), func(col *schema.Column) bool {
			return lexicon.Identifying(col.Label()) && seq.Every(makers, func(c *schema.Call) bool {
				sent := c.Args.At(pointer)
				return sent.Index(0).Kind() == jsontree.String &&
					seq.Every(made(c), func(e *schema.Entity) bool {
						return data.Holds(sent, col.At(e, c.Epoch).Text())
					})
			})
		})
		if name == nil {
			return false
		}
		all := seq.FlatMap(seq.Thin(makers, mostExamples), func(c *schema.Call) []making {
			return seq.Map(made(c), func(e *schema.Entity) making {
				return making{c.ForItem(name.At(e, c.Epoch)), e, c}
			})
		})
		// Any write may use the effect, so it reads no binding.
		l.whenNamed[t] = l.insertFrom(newBranch(b.Endpoint, makers, b.Endpoint.Bindings...), t, all)
		l.whenNamed[t].When = model.Not{Cond: model.Exists(name.Find(model.Arg(data.Item)))}
		return true
	})
}

// makeWhenNamed makes, before a write's main effect, the entities that it names and that come to be by being named.
func (l *learner) makeWhenNamed(b *branch) {
	for _, s := range b.Setters {
		if s.Column.RefersToMany() && l.whenNamed[s.Column.Target.Table] != nil {
			effect := *l.whenNamed[s.Column.Target.Table]
			effect.For, s.Makes = model.Arg(s.Pointer), true
			b.Effects = slices.Insert(b.Effects, 0, &effect)
		}
	}
}

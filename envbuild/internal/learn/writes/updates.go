package writes

import (
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/history"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// touch is one entity in one call that may have changed it.
type touch struct {
	*rules.Situation
	entity *schema.Entity
}

// updating is the search for what a branch changes in one set of rows.
type updating struct {
	*learner
	*branch
	reach
	main    bool // the rows are its subject
	sources []*rules.Source
	touches []touch
	changed []*rules.Source // for each column that has a rule: that it changed
}

// learnUpdate finds a rule for the columns that a branch changes in a set of rows. For its subject it considers every
// column; for other rows only those with a change still unexplained, and only rules that fit all of the rows.
func (l *learner) learnUpdate(b *branch, r reach, main bool) *model.Effect {
	effect, sample := &model.Effect{Action: model.Update, Table: r.table.Name, Rows: r.rows}, l.tellingCalls(b, r)
	u := &updating{learner: l, branch: b, reach: r, main: main, sources: b.sources(sample)}
	bulk := b.Endpoint.Subject()
	if main && bulk.Item != "" {
		effect.For, effect.Rows = model.Arg(bulk.Pointer),
			bulk.Column.Find(model.Arg(data.Item+"/"+jsontree.Token(bulk.Item)))
		u.sources = b.sources(seq.FlatMap(sample,
			func(c *schema.Call) []*schema.Call { return seq.Map(c.Args.At(bulk.Pointer).Items(), c.ForItem) }))
	}
	for _, c := range sample {
		alive := seq.Keep(r.entities(c), func(e *schema.Entity) bool {
			return e.AliveIn(c.Epoch-1) && e.AliveIn(c.Epoch)
		})
		changed := func(e *schema.Entity) bool {
			return seq.Some(l.changes[c], func(ch history.Change) bool { return ch.Entity == e })
		}
		for _, e := range seq.Unique(append(seq.Thin(alive, mostExamples), seq.Head(seq.Keep(alive, changed), 2)...)) {
			env := l.Env(c, c.Epoch-1).WithRow(l.Row(e, c.Epoch))
			if env.Old, env.Written = l.Row(e, c.Epoch-1), l.Written(b.Operation, c); effect.For != nil {
				env.Args = bulk.ItemFor(c, e).Args
			}
			u.touches = append(u.touches, touch{&rules.Situation{Call: c, Env: env}, e})
		}
	}
	open := seq.Keep(l.uncovered(b), func(ch history.Change) bool {
		return ch.Entity.Table == r.table &&
			(!slices.Contains(sample, ch.Call) || slices.Contains(r.entities(ch.Call), ch.Entity))
	})
	// Times come last, since they may depend on whether anything else changed.
	for _, col := range seq.SortedBy(l.Stored(r.table), func(col *schema.Column) int {
		return seq.OneIf(col.IsTime())
	}) {
		own := seq.Keep(open, func(ch history.Change) bool { return ch.Column == col })
		if col.Noisy || len(col.Series) == 0 ||
			!main && (len(own) == 0 || slices.Contains(r.keeps, col) && !col.RefersToOne()) {
			continue
		}
		if c, changes := u.ruleFor(col); changes {
			effect.Set = append(effect.Set, b.adopt(col, c, main))
			differs := model.Not{Cond: model.Same{Left: model.Old(col.Name), Right: col.Expr()}}
			u.changed = append(u.changed, &rules.Source{Expr: differs, Name: col.Label(), Far: weight.Nuance})
			for _, ch := range own {
				b.covered[ch] = true
			}
		} else if _, doubted := c.Rule.Expr.(model.Decided); doubted && main && c.Misses == 0 {
			b.MayChange(effect.Rows, effect.For, col, c.Rule.Expr)
		}
	}
	return effect
}

// tellingCalls returns the calls to learn from: a varied few, and one for each column that some call changed.
func (l *learner) tellingCalls(b *branch, r reach) []*schema.Call {
	sample := schema.Varied(b.Calls, mostExamples)
	for _, same := range seq.GroupBy(l.uncovered(b), func(ch history.Change) *schema.Column { return ch.Column }) {
		if same[0].Entity.Table == r.table &&
			!seq.Some(same, func(ch history.Change) bool { return slices.Contains(sample, ch.Call) }) {
			sample = append(slices.Clip(sample), same[0].Call)
		}
	}
	return sample
}

// ruleFor returns a column's rule, and whether that ever changes it.
func (u *updating) ruleFor(col *schema.Column) (rules.Candidate, bool) {
	ep := u.Endpoint
	p := rules.Problem{
		Run:       u.run,
		Sources:   u.sources,
		Name:      col.Label(),
		Column:    col,
		Updating:  true,
		Verb:      ep.Verb,
		Otherwise: model.Old(col.Name),
		Adds: lexicon.CreateVerbs.In(ep.Verb) || lexicon.AttachVerbs.In(ep.Verb) ||
			ep.Tool.Method == http.MethodPost && col.Affinity(ep.Verb) > data.Most,
		Conditions: u.conditions(col),
	}
	var examples, sure []rules.Example
	for _, t := range seq.Keep(u.touches, func(t touch) bool { return u.Confirmed(col, t.entity, t.Call) }) {
		v, _ := u.ValueIn(col, t.entity, t.Call.Epoch)
		x := rules.Example{Situation: t.Situation, Want: v}
		// A value that is the same at a later read may have been changed and changed back.
		if examples = append(examples, x); !p.Unchanged(x) || col.SeenIn(t.entity, t.Call.Epoch) {
			sure = append(sure, x)
		}
	}
	if len(examples) == 0 {
		return rules.Candidate{}, false
	}
	ranking := p.Solve(examples)
	if undone := weight.Undone.Each(len(examples) - len(sure)); undone > 0 && len(sure) > 0 &&
		ranking.Best().Cost > weight.Undone {
		if narrower := p.Solve(sure); ranking.Best().Misses > 0 || narrower.Best().Cost+undone < ranking.Best().Cost {
			examples, ranking = sure, narrower
		}
	}
	best := ranking.Best()
	keeps := keepsOld(best)
	// A change in other rows must also pay for the way there.
	unexplained := seq.First(ranking, keepsOld)
	saving := unexplained.Cost - best.Cost
	if _, restates := best.Rule.Expr.(model.Const); restates {
		saving = min(saving, weight.Miss.Each(unexplained.Misses))
	}
	worthwhile := best.Misses == 0 && saving > weight.Source.Each(u.steps)
	if !u.main && !worthwhile || keeps && best.Misses == 0 && (len(ranking.Rivals()) == 0 || col == u.table.Key) {
		return best, false
	}
	if _, conditional := best.Rule.Expr.(model.Switch); conditional && !u.main && !col.IsTime() {
		ranking[0] = u.narrowly(p, examples, best)
	}
	best = rules.Decide(u.run, u.decision(col), ranking, examples)
	best.Rule.Expr = p.DoubtBorrowed(u.decision(col), best.Rule.Expr, examples)
	return best, !keeps
}

func keepsOld(c rules.Candidate) bool {
	_, keeps := c.Rule.Expr.(model.Old)
	return keeps
}

// conditions returns what a column's rule may depend on: whether others changed and, for rows besides the subject,
// what the call sets in that and what they hold.
func (u *updating) conditions(col *schema.Column) []*rules.Source {
	anyChange := model.Or(seq.Map(u.changed, func(src *rules.Source) model.Expr { return src.Expr }))
	all := append(slices.Clip(u.changed), &rules.Source{Expr: anyChange, Far: -2 * weight.Nuance})
	if u.main {
		return all
	}
	for _, s := range seq.Keep(u.Setters,
		func(s *rules.Setter) bool { return s.Column.Options() != nil || s.Column.Target != nil }) {
		all = append(all, &rules.Source{Expr: model.Present{Of: model.Arg(s.Pointer)}, Name: s.Column.Label(),
			Pointer: s.Pointer})
	}
	if u.table == u.Subject && u.View != "delete" {
		shares := model.Same{Left: model.Old(col.Name), Right: model.One{Of: answers.Own, Value: col.Expr()}}
		all = append(all, &rules.Source{Expr: shares, Far: weight.Conversion})
	}
	for _, held := range seq.Keep(u.Stored(u.table), func(held *schema.Column) bool { return held.Options() != nil }) {
		all = append(all, &rules.Source{Expr: model.Old(held.Name), Name: held.Label(), Far: weight.Source})
	}
	return all
}

var narrowChange = search.NewAbility("write/narrowly",
	"other rows change only when all the conditions hold that did for every such change")

func (u *updating) narrowly(p rules.Problem, examples []rules.Example, wide rules.Candidate) rules.Candidate {
	changed := seq.Drop(examples, p.Unchanged)
	narrowing := seq.Keep(p.Discriminators(), func(by *rules.Source) bool {
		holds := func(x rules.Example) bool { return x.Value(by).IsTrue() }
		return seq.Every(changed, holds) && !seq.Every(examples, holds)
	})
	if len(narrowing) < 2 || !narrowChange.On() {
		return wide
	}
	to := p.Fit(changed)
	if to.Misses > 0 {
		return wide
	}
	all := model.And(seq.Map(narrowing, func(by *rules.Source) model.Expr { return by.Expr }))
	wide.Rule = rules.Rule{Expr: model.If{Cond: all, Then: to.Rule.Expr, Else: p.Otherwise},
		Uses: slices.Concat(to.Rule.Uses, narrowing)}
	return wide
}

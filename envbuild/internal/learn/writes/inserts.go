package writes

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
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

// mostExamples is how many calls, and how many rows of each, a rule is learned from.
const mostExamples = 24

// making is one entity that a call made.
type making struct {
	call   *schema.Call // as the entity's rules see it: with its item, if it is a bulk create
	entity *schema.Entity
	whole  *schema.Call
}

// makings pairs made entities with their calls or, for a bulk create, with the items of one array argument.
func makings(calls []*schema.Call, made func(*schema.Call) []*schema.Entity) (all []making, bulk string) {
	bulk = seq.First(schema.Pointers(calls), func(pointer string) bool {
		return seq.Every(calls, func(c *schema.Call) bool {
			return len(interp.Items(c.Args.At(pointer))) == len(made(c))
		}) &&
			seq.Some(calls, func(c *schema.Call) bool {
				first := c.Args.At(pointer).Index(0)
				return first != nil && (len(made(c)) > 1 || first.Len() > 1 && made(c)[0].Echoes(first) > 0)
			})
	})
	if bulk == "" && !seq.Every(calls, func(c *schema.Call) bool { return len(made(c)) == 1 }) {
		return nil, ""
	}
	for _, c := range schema.Varied(calls, mostExamples) {
		left := made(c)
		if bulk == "" {
			all = append(all, making{c, left[0], c})
			continue
		}
		for _, item := range seq.Head(interp.Items(c.Args.At(bulk)), mostExamples) {
			e := seq.Most(left, func(e *schema.Entity) int { return e.Echoes(item) })
			all, left = append(all, making{c.ForItem(item), e, c}),
				seq.Drop(left, func(other *schema.Entity) bool { return other == e })
		}
	}
	return seq.Thin(all, mostExamples), bulk
}

// learnInsert finds a rule for each column of the entities that some calls make.
// It returns nil if it cannot tell how many.
func (l *learner) learnInsert(b *branch, calls []*schema.Call, t *schema.Table,
	made func(*schema.Call) []*schema.Entity) *model.Effect {
	all, bulk := makings(calls, made)
	if len(all) == 0 {
		return nil
	}
	effect := l.insertFrom(b, t, all)
	if bulk != "" {
		effect.For, b.used = model.Arg(bulk), append(b.used, bulk)
	}
	return effect
}

func (l *learner) insertFrom(b *branch, t *schema.Table, all []making) *model.Effect {
	effect, main := &model.Effect{Action: model.Insert, Table: t.Name}, b.Main == nil && t == b.Subject
	calls := seq.Map(all, func(m making) *schema.Call { return m.call })
	sources := l.insertSources(b, t, calls)
	situations := seq.Map(all, func(m making) *rules.Situation {
		env := l.Env(m.whole, m.whole.Before()).WithRow(l.Row(m.entity, m.whole.Epoch))
		env.Args, env.Written = m.call.Args, l.Written(b.Operation, m.whole)
		return &rules.Situation{Call: m.call, Env: env}
	})
	parents := seq.Keep(l.Stored(t), (*schema.Column).RefersToOne)
	for _, col := range seq.SortedBy(l.Stored(t), l.turnOf) {
		var examples []rules.Example
		for i, m := range all {
			if v, known := l.ValueIn(col, m.entity, m.whole.Epoch); known && !l.overwritten(col, m.entity, m.whole) {
				examples = append(examples, rules.Example{Situation: situations[i], Want: v,
					Inferred: !l.Confirmed(col, m.entity, m.whole)})
			}
		}
		p := rules.Problem{
			Run:       l.run,
			Sources:   sources,
			Name:      col.Label(),
			Column:    col,
			Creating:  true,
			Verb:      b.Endpoint.Verb,
			Otherwise: usual(col),
			Tables:    l.Tables,
			Parents:   parents,
		}
		c := l.ruleForNew(b, p, examples)
		if c.Rule.Expr == nil {
			continue
		}
		if s := c.Rule.Setter; s != nil && p.Otherwise == nil && len(schema.Sent(calls, s.Pointer)) == len(calls) {
			c.Rule.Expr = l.unlessLeftOut(b, s, c.Rule.Expr)
		}
		effect.Set = append(effect.Set, b.adopt(col, c, main))
		if col.Options() == nil || c.Rule.Setter != nil {
			sources = append(slices.Clip(sources),
				rules.Columns([]*schema.Column{col}, nil, weight.Faint+2*weight.Nuance)...)
		}
	}
	return effect
}

var mayLeaveOut = search.NewAbility("write/left-out",
	"a create may leave out a secondary name that every recorded one sent, which is then blank, in doubt")

// unlessLeftOut settles a member that was always sent and has no usual value. A call needs it, unless it is a name
// such as display_name, which applications mostly make up or do without.
func (l *learner) unlessLeftOut(b *branch, s *rules.Setter, rule model.Expr) model.Expr {
	col, name := s.Column, data.LastName(s.Pointer)
	if seq.Some(col.Table.Columns, func(around *schema.Column) bool {
		return col.Member != nil && around.Member == col.Member.Parent && around.Frequency(nil) > 0
	}) {
		return rule // rows do without the object that it is in
	}
	secondary := lexicon.Title.In(name) && !lexicon.Title.Has(name) && !l.Addresses(col)
	if !secondary || col == col.Table.Key || col.Target != nil || !col.Is(jsontree.String) || !mayLeaveOut.On() {
		b.Needs = append(b.Needs, s.Pointer)
		return rule
	}
	id := search.Assume(l.run, b.decision(col), mayLeaveOut, model.Option{Says: "blank if it is left out"})
	b.Caveats = append(b.Caveats,
		&model.Caveat{Decision: id, When: model.Not{Cond: model.Present{Of: model.Arg(s.Pointer)}}})
	b.Optional = append(b.Optional, s.Pointer)
	return model.If{Cond: model.Present{Of: model.Arg(s.Pointer)}, Then: rule, Else: model.Text("")}
}

// turnOf puts references first, since sequences count within them, then the key and what is sent,
// which the rest may be made from.
func (l *learner) turnOf(col *schema.Column) int {
	return slices.Index([]bool{col.Target != nil, col == col.Table.Key, l.Sent(col), true}, true)
}

// insertSources adds to a write's sources the rows that it has written so far, and one that it is asked to copy.
func (l *learner) insertSources(b *branch, t *schema.Table, calls []*schema.Call) []*rules.Source {
	sources := b.sources(calls)
	for _, pointer := range schema.Pointers(calls) {
		if !b.Endpoint.Binds(pointer) && lexicon.Copy.In(data.LastName(pointer)) &&
			seq.Every(schema.Sent(calls, pointer), func(v *data.Value) bool { return t.Key.Holding(v.Text()) != nil }) {
			b.used, sources = append(b.used, pointer), append(
				sources,
				rules.Columns(t.Data(), t.Key.Find(model.Arg(pointer)), weight.Faint)...)
		}
	}
	if b.Main != nil && b.View != "delete" {
		sources = append(sources, answers.WrittenSources(b.Subject, answers.Own)...)
	}
	for _, earlier := range seq.Keep(b.Effects, func(f *model.Effect) bool {
		return f.Action == model.Insert && f != b.Main
	}) {
		sources = append(
			sources,
			seq.Keep(answers.WrittenSources(l.Table(earlier.Table), model.Bound(earlier.As)),
				func(src *rules.Source) bool {
					return src.Trusted && src.Column != nil
				})...)
	}
	return sources
}

func (l *learner) ruleForNew(b *branch, p rules.Problem, examples []rules.Example) rules.Candidate {
	col, t := p.Column, p.Column.Table
	switch {
	case col == t.Key && t.Surrogate():
		return rules.Candidate{Rule: rules.Rule{Expr: model.Next{Table: t.Name, Column: col.Name}}}
	case len(examples) > 0:
		c := rules.Decide(l.run, b.decision(col), l.withSiblings(p, p.Solve(examples), examples), examples)
		c.Rule.Expr = p.DoubtBorrowed(b.decision(col), c.Rule.Expr, examples)
		return c
	case l.SharedBy(col) != nil:
		return rules.Candidate{Rule: rules.Rule{Expr: ofSibling(col, l.SharedBy(col))}}
	case len(col.Series) == 0 || !assumeNew.On():
		return rules.Candidate{}
	}
	rule := byConvention(p)
	if rule.Expr != nil {
		rule.Expr = search.Resting(search.Assume(l.run, b.decision(col), assumeNew, rule.Option()), rule.Expr)
	}
	return rules.Candidate{Rule: rule}
}

var (
	assumeNew = search.NewAbility("write/assume-new",
		"a new row's value that no read shows follows from its name, or from other rows")
	likeSiblings = search.NewAbility("write/like-siblings",
		"a new row has the value that the others of its parent have")
)

// byConvention goes by names and by what other entities have, where no read shows what the new ones had.
func byConvention(p rules.Problem) rules.Rule {
	col := p.Column
	if src := seq.First(p.Sources,
		func(src *rules.Source) bool { return src.IsArgument() && col.Affinity(src.Name) == 1 }); src != nil {
		rule := rules.Rule{
			Expr:   src.Expr,
			Uses:   []*rules.Source{src},
			Setter: &rules.Setter{Column: col, Pointer: src.Pointer, Convert: rules.AsIs},
		}
		if p.Otherwise != nil {
			rule.Expr = model.Coalesce{src.Expr, p.Otherwise}
		}
		return rule
	}
	switch _, format, isTime := interp.ReadTime(col.Values()[0]); {
	case col.Twin() != nil:
		return rules.Rule{Expr: col.Twin().Expr()}
	case isTime && (lexicon.Created.In(col.Label()) || lexicon.Updated.In(col.Label())):
		return rules.Rule{Expr: model.Now{Format: format}}
	case col.RefersToMany():
		return rules.Rule{Expr: model.Array{}}
	}
	return rules.Rule{Expr: p.Otherwise}
}

// withSiblings adds to a ranking that a value is that of the other entities of the same parent, if there are any.
func (l *learner) withSiblings(p rules.Problem, ranking search.Ranking[rules.Rule],
	examples []rules.Example) search.Ranking[rules.Rule] {
	col := p.Column
	if col == col.Table.Key || !data.Varied(rules.Wants(examples)) || !likeSiblings.On() {
		return ranking
	}
	for _, parent := range seq.Drop(p.Parents, func(parent *schema.Column) bool { return parent == col }) {
		theirs := ofSibling(col, parent)
		isAlone := func(x rules.Example) bool { return x.Env.Eval(theirs) == nil }
		alone := seq.Keep(examples, isAlone)
		if len(alone) == len(examples) || data.Varied(rules.Wants(alone)) ||
			!p.Holds(theirs, seq.Drop(examples, isAlone)) {
			continue
		}
		first, _ := data.Commonest(rules.Wants(seq.Head(append(alone, examples...), max(len(alone), 1))))
		ranking = append(ranking, rules.Candidate{
			Rule: rules.Rule{Expr: model.Coalesce{theirs, model.Const{Value: first}}}, Proposer: string(likeSiblings),
			Cost: weight.Sibling + weight.Of(first).If(len(alone) > 0),
		})
	}
	return search.Rank(ranking)
}

// overwritten reports whether a later write may have set a value before any read showed what an earlier one left.
func (l *learner) overwritten(col *schema.Column, e *schema.Entity, write *schema.Call) bool {
	series := col.Series[e]
	return col != col.Table.Key && len(series) > 0 && series[0].Epoch > write.Epoch &&
		seq.Some(l.Touching(e), func(c *schema.Call) bool {
			first := series[0]
			return c.Epoch > write.Epoch && c.Epoch <= first.Epoch &&
				(history.Mentions(c, col, data.Texts(first.Value)) >= weight.Related ||
					c.During(first.Value) && !write.During(first.Value))
		})
}

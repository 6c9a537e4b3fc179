// Package writes explains what each write made, changed and removed, and assembles its operations.
package writes

import (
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

// Writes is the operations of the writes that can be served.
type Writes struct {
	Operations []*answers.Operation
	// Withheld says why each of the other writes cannot be. It may have operations all the same, which describe it.
	Withheld map[*schema.Endpoint]string
}

// learner is writes under way.
type learner struct {
	*answers.Answers
	run       *search.Run
	branches  []*branch
	whenNamed map[*schema.Table]*model.Effect // how rows, such as tags, come to be by being named
	changes   map[*schema.Call][]history.Change
}

// branch is the calls of an endpoint that do one thing, such as the creating half of an upsert.
type branch struct {
	*answers.Operation
	used    []string // every argument that some rule reads
	covered map[history.Change]bool
	stuck   bool // it makes rows, and nothing says how many
}

// Learn finds the operations.
func Learn(run *search.Run, a *answers.Answers) *Writes {
	l := &learner{Answers: a, run: run, whenNamed: map[*schema.Table]*model.Effect{},
		changes: map[*schema.Call][]history.Change{}}
	w := &Writes{Withheld: map[*schema.Endpoint]string{}}
	for _, c := range a.AllWrites() {
		l.changes[c] = l.changesOf(c)
	}
	for _, ep := range seq.Keep(a.Endpoints, func(ep *schema.Endpoint) bool { return ep.Write }) {
		if len(ep.OK) == 0 {
			w.Withheld[ep] = ep.WhyNoCalls("no-call")
		} else {
			run.Attempt(ep.Tool.Name, func() { l.branches = append(l.branches, l.divide(ep)...) })
		}
	}
	for _, step := range []func(*branch){l.learnEffects, l.assumeLinks, l.generalise, l.replaceOrMerge, l.removeByNull,
		l.doubtDependents, l.doubtFollowers,
		l.makeWhenNamed, l.acceptArguments, l.takeUnsent, l.doubtUnread, func(b *branch) {
			l.Respond(b.Operation)
			w.Operations, w.Withheld[b.Endpoint] = append(w.Operations, b.Operation), l.whyWithheld(b)
		}} {
		for _, b := range l.branches {
			run.Attempt(b.Endpoint.Tool.Name, func() { step(b) })
		}
	}
	return w
}

func newBranch(ep *schema.Endpoint, calls []*schema.Call, except ...*schema.Binding) *branch {
	return &branch{Operation: answers.NewOperation(ep, calls, except...), covered: map[history.Change]bool{}}
}

// divide separates the calls that made their subject from those that found it there.
func (l *learner) divide(ep *schema.Endpoint) []*branch {
	onlyMakes := lexicon.CreateVerbs.In(ep.Verb) || ep.Subject() == nil ||
		seq.Every(ep.OK, func(c *schema.Call) bool { return len(l.changes[c]) == 0 })
	makes := func(c *schema.Call) bool {
		made := c.Made()
		return len(made) > 0 && (c.Item == made[0] || c.Item == nil &&
			(onlyMakes ||
				seq.Some(ep.Nouns, func(noun string) bool { return made[0].Table.Affinity(noun) > lexicon.Related })))
	}
	creating, others := seq.Keep(ep.OK, makes), seq.Drop(ep.OK, makes)
	if len(creating) == 0 {
		return []*branch{newBranch(ep, others)}
	}
	named := seq.Keep(ep.Bindings, func(b *schema.Binding) bool {
		return seq.Some(creating, func(c *schema.Call) bool { return c.Found(b) != nil && c.Found(b).Born == c })
	})
	create := newBranch(ep, creating, named...)
	create.Is("create", creating[0].Made()[0].Table)
	target := seq.First(named, func(b *schema.Binding) bool { return b.Table == create.Subject && !b.Many })
	if others = seq.Keep(others, func(c *schema.Call) bool { return c.Found(target) != nil }); len(others) == 0 {
		return []*branch{create}
	}
	update := newBranch(ep, others)
	update.When = append(slices.Clip(ep.When),
		model.Resolves(seq.Map(update.Bindings, func(b *model.Binding) *model.Binding { return new(*b) })))
	return []*branch{update, create}
}

func (l *learner) learnEffects(b *branch) {
	ep, subject := b.Endpoint, b.Endpoint.Subject()
	killer := seq.First(b.Calls, func(c *schema.Call) bool { return len(c.Killed) > 0 })
	switch {
	case b.View == "create":
		l.learnSideInserts(b, true)
		if b.Main = l.learnInsert(b, b.Calls, b.Subject, (*schema.Call).Made); b.Main == nil {
			b.stuck = true
			return
		}
	case killer != nil:
		b.Is("delete", killer.Killed[0].Table)
		if b.Main = (&model.Effect{Action: model.Delete, Table: b.Table}); ep.Selects() {
			b.Main.Rows = l.Queries.Of(ep)[0].Query.From
			b.AcceptFor(l.Queries.Of(ep)[0])
		} else {
			b.Main.Rows = subject.Selected()
		}
	case subject != nil:
		b.Is(seq.Either(subject.Table.Tool != "", "document-write", "update"), subject.Table)
		b.Main = l.learnUpdate(b, boundBy(subject), true)
	default:
		b.Is("update", nil)
	}
	if b.Main != nil {
		b.Main.As = string(answers.Own)
	}
	if b.Main != nil && b.View != "delete" {
		b.Effects = append(b.Effects, b.Main)
	}
	l.learnSideInserts(b, false)
	l.learnSideUpdates(b)
	if b.View == "delete" {
		b.Effects = append(b.Effects, b.Main) // last, so that the other effects can still read what goes
	}
	for _, same := range seq.GroupBy(l.uncovered(b), func(ch history.Change) *schema.Column { return ch.Column }) {
		b.Unexplained = append(b.Unexplained, fullName(same[0].Column))
		l.doubtChanges(b, same)
	}
}

func fullName(col *schema.Column) string { return col.Table.Name + "." + col.Name }

// changesOf returns the changes that a call must explain:
// not those that formulas and references bring about by themselves.
func (l *learner) changesOf(c *schema.Call) []history.Change {
	touched := c.Touches()
	return seq.Keep(l.Changes(c), func(ch history.Change) bool {
		e, col := ch.Entity, ch.Column
		follows := col.Target != nil && seq.Some(col.Targets(e, c.Epoch-1), func(to *schema.Entity) bool {
			return slices.Contains(to.Deaths, c) || l.Changed(c, to, col.Target)
		})
		below := col == e.Table.Key && !slices.Contains(touched, e)
		return e.AliveIn(c.Epoch) && e.Born != c && !l.Computed(col) && !col.Noisy && !follows && !below
	})
}

func (l *learner) uncovered(b *branch) []history.Change {
	return seq.FlatMap(b.Calls, func(c *schema.Call) []history.Change {
		return seq.Drop(l.changes[c], func(ch history.Change) bool { return b.covered[ch] })
	})
}

// sources returns what a write's rules may read: its arguments, and the rows that they name.
func (b *branch) sources(calls []*schema.Call) []*rules.Source {
	sources := rules.Arguments(calls)
	for _, src := range sources {
		isOption := func(v *data.Value) bool {
			return lexicon.Status.In(src.Name) || lexicon.Mode.In(src.Name) ||
				seq.Some(b.Subject.Columns, func(col *schema.Column) bool {
					return len(col.Options()) > 0 && len(col.Holding(v.Text())) > 1 &&
						col.Affinity(src.Name) > lexicon.Related
				})
		}
		src.Names = b.Endpoint.Binds(src.Pointer)
		src.Common = seq.Every(schema.Sent(calls, src.Pointer), func(v *data.Value) bool {
			return v.Kind() == jsontree.Bool ||
				v.Kind() == jsontree.String && b.Subject != nil && !lexicon.Identifying(src.Name) && isOption(v)
		})
	}
	for _, binding := range seq.Drop(b.Bound(), func(binding *schema.Binding) bool { return binding.Many }) {
		sources = append(sources, rules.Columns(binding.Table.Data(), model.Bound(binding.Name), weight.Bound)...)
	}
	return sources
}

// adopt notes what a column's rule reads and leaves unexplained, and returns it as an assignment.
func (b *branch) adopt(col *schema.Column, c rules.Candidate, main bool) model.Field {
	b.used = append(b.used, seq.Map(c.Rule.Uses, func(src *rules.Source) string { return src.Pointer })...)
	if c.Rule.Setter != nil && main {
		b.Setters = append(b.Setters, c.Rule.Setter)
	}
	if c.Misses > 0 {
		b.Unexplained = append(b.Unexplained, fullName(col))
	}
	return model.Field{Name: col.Name, Value: tidied(col, c.Rule.Expr)}
}

func (b *branch) decision(col *schema.Column) model.Decision {
	return model.Decision{Kind: "value", Table: col.Table.Name, Tool: b.Endpoint.Tool.Name, Subject: col.Name}
}

// whyWithheld returns the reason for not serving a write whose main effect nothing confirms, or "".
func (l *learner) whyWithheld(b *branch) string {
	// Stamping a time is no main effect if something else changed that no rule explains.
	mystery := seq.Some(l.uncovered(b), func(ch history.Change) bool { return !ch.Column.IsTime() })
	effective := seq.Some(b.Effects, func(f *model.Effect) bool {
		return f.Action != model.Update || seq.Some(f.Set, func(set model.Field) bool {
			col := l.Table(f.Table).ColumnOf(model.Col(set.Name))
			return !mystery || col == nil || !col.IsTime()
		})
	})
	switch {
	case b.Subject == nil && !effective:
		return "no-state-target"
	case b.stuck || !effective && seq.Some(b.Calls, func(c *schema.Call) bool { return len(l.changes[c]) > 0 }):
		return "unexplained-change"
	case !effective:
		return "no-observation"
	case b.View == "delete" && !l.readAfter(b.Calls[0], b.Subject) && !assumeGone.On():
		return "unconfirmed"
	}
	return ""
}

var assumeGone = search.NewAbility("write/assume-gone", "a delete that nothing is read after removes its row, in doubt")

// doubtUnread doubts what later reads show of a row that a delete may only have marked.
func (l *learner) doubtUnread(b *branch) {
	if b.View == "delete" && !l.readAfter(b.Calls[0], b.Subject) && assumeGone.On() {
		is := func(holds bool) model.Expr { return model.Const{Value: jsontree.NewBool(holds)} }
		id := search.Assume(l.run, model.Decision{Kind: "effect", Table: b.Table, Tool: b.Endpoint.Tool.Name},
			assumeGone,
			model.Option{Rule: is(true), Says: "the row is removed"},
			model.Option{Proposer: "nothing", Rule: is(false), Says: "the row stays"})
		b.Main.When = search.Resting(id, is(true))
	}
}

func (l *learner) readAfter(write *schema.Call, t *schema.Table) bool {
	shows := seq.Map(t.Sites, func(s *schema.Site) *schema.Endpoint { return s.Endpoint })
	shows = append(
		shows,
		seq.Map(seq.Keep(l.Lists, func(li *schema.List) bool { return li.Table == t }),
			func(li *schema.List) *schema.Endpoint { return li.Endpoint })...)
	return seq.Some(shows, func(ep *schema.Endpoint) bool {
		return !ep.Write && seq.Last(ep.Calls).Index > write.Index
	})
}

package lists

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Filter is one condition of a list. Its Pointer is empty if it applies by default.
type Filter struct {
	Argument
	Cond   model.Expr     // nil for an argument that does nothing
	Column *schema.Column // what it tests, if that is one column

	lifter   string // for a default: the argument that replaces it
	hinted   bool   // for a default: a name or a delete speaks for it
	named    bool   // its argument's name spells an operator
	decision model.DecisionID
}

// applied returns the condition as it stands in a query, holding when its argument is not given.
func (f *Filter) applied() model.Expr {
	switch arg := model.Arg(f.Pointer); {
	case f.Cond == nil:
		return model.And{}
	case f.lifter != "":
		return model.Or{model.Not{Cond: model.Empty{Of: model.Arg(f.lifter)}}, f.Cond}
	case f.Only == nil && strings.HasPrefix(f.Pointer, "/body/") && f.Column == nil:
		return model.Or{model.Not{Cond: model.Present{Of: arg}}, f.Cond}
	case f.Pointer != "":
		return model.Or{model.Empty{Of: arg}, f.Cond}
	}
	return f.Cond
}

// decided returns the condition, marked with its decision if that is open to doubt.
func (f *Filter) decided() model.Expr {
	if f.decision == 0 || f.Pointer == "" {
		return search.Resting(f.decision, f.applied())
	}
	return model.Or{model.Not{Cond: model.Present{Of: model.Arg(f.Pointer)}}, search.Resting(f.decision, f.applied())}
}

// Hides reports whether the filter may have kept rows out of the answer to a call.
func (f *Filter) Hides(c *schema.Call) bool {
	sent := c.Args.At(f.Pointer)
	if f.Pointer == "" {
		return f.lifter == "" || data.Empty(c.Args.At(f.lifter))
	}
	cond := f.Cond
	if or, is := cond.(model.Or); is && len(or) == 2 &&
		slices.Contains(lexicon.Wildcards, strings.ToLower(sent.Text())) {
		return false
	}
	if choice, is := cond.(model.Switch); is {
		all, is := choice.Cases[model.CaseOf(sent)].(model.And)
		return !data.Empty(sent) && (!is || len(all) > 0)
	}
	return !data.Empty(sent)
}

// AsIn holds for a call in which the filter hides at least the rows that it did in a recorded one.
func (f *Filter) AsIn(c *schema.Call) model.Expr {
	switch {
	case f.Pointer != "":
		return model.Same{Left: model.Arg(f.Pointer), Right: model.Const{Value: c.Args.At(f.Pointer)}}
	case f.lifter != "":
		return model.Empty{Of: model.Arg(f.lifter)}
	}
	return model.And{}
}

func (f *Filter) option() model.Option { return model.Option{Rule: f.applied(), Says: f.Says} }

// question asks what one argument of a list means.
type question struct {
	*learner
	*List
	trials  []*trial
	pointer string
	sent    []*data.Value // its values other than empty ones
}

type (
	candidate = search.Candidate[*Filter]
	proposer  = search.Proposer[question, *Filter]
)

// A candidate's cost is that of its form. The rows that it leaves unexplained depend on the other filters,
// and are added later.
var contest = search.Contest[question, *Filter]{Kind: "filter"}

func (q question) offer(cond model.Expr, col *schema.Column, says string, cost weight.Bits) candidate {
	return candidate{Rule: &Filter{Argument: Argument{Pointer: q.pointer, Says: says}, Cond: cond, Column: col},
		Cost: cost}
}

// slot is the candidates for one argument, or for a default, that hide no row which was shown.
type slot struct {
	pointer    string
	candidates []candidate
	outcomes   []outcome
	chosen     int
}

func newSlot(pointer string, none weight.Bits, offered []candidate, trials []*trial) slot {
	s := slot{pointer, []candidate{{Rule: &Filter{}, Cost: none, Proposer: "nothing"}}, []outcome{nil}, 0}
	for _, c := range offered {
		if o := c.Rule.try(trials); o != nil {
			if c.Cost += weight.Unproven.If(pointer != "" && !o.hides() && c.Cost > weight.Conversion); c.Cost <
				s.best().Cost {
				s.chosen = len(s.candidates)
			}
			s.candidates, s.outcomes = append(s.candidates, c), append(s.outcomes, o)
		}
	}
	return s
}

func (s slot) best() candidate  { return s.candidates[s.chosen] }
func (s slot) outcome() outcome { return s.outcomes[s.chosen] }

// rank ranks the candidates of one slot, given what the others have chosen.
func rank(slots []slot, i int, trials []*trial) search.Ranking[*Filter] {
	together, ranked := seq.Map(slots, slot.outcome), slices.Clone(slots[i].candidates)
	for j := range ranked {
		together[i] = slots[i].outcomes[j]
		ranked[j].Misses = misses(trials, together...)
		ranked[j].Cost += weight.Row.Each(ranked[j].Misses)
	}
	return search.Rank(ranked)
}

// chooseFilters picks a meaning for each argument, and up to two default filters, changing one at a time while that
// lowers the cost.
func (l *learner) chooseFilters(li *List) {
	trials := l.trials(li)
	defaults := newSlot("", 0, l.proposeDefaults(li, trials), trials)
	slots := []slot{defaults, defaults}
	for _, pointer := range l.filterArguments(li, trials) {
		slots = append(slots, newSlot(pointer, weight.Idle,
			contest.All(l.run, question{l, li, trials, pointer, li.filled(pointer)}), trials))
	}
	const rounds = 3
	rankings := make([]search.Ranking[*Filter], len(slots))
	for round, settled := 0, false; round < rounds && !settled; round++ {
		settled = true
		for i := range slots {
			l.run.StopIfCancelled()
			rankings[i] = rank(slots, i, trials)
			chosen := slices.IndexFunc(slots[i].candidates, func(c candidate) bool {
				return c.Rule == rankings[i].Best().Rule
			})
			settled, slots[i].chosen = settled && chosen == slots[i].chosen, chosen
		}
	}
	for i, s := range slots {
		f := s.best().Rule
		if f.Cond == nil && s.pointer == "" {
			continue
		}
		if f.decision = l.decideFilter(li, s.pointer, rankings[i], trials,
			seq.Map(slots, slot.outcome)); f.Cond != nil {
			li.Filters = append(li.Filters, f)
		} else if f.decision != 0 {
			f.Pointer, li.idle = s.pointer, append(li.idle, f)
		}
	}
	for _, f := range seq.Keep(li.Filters, func(f *Filter) bool { return f.Pointer == "" && f.lifter == "" }) {
		if by := seq.First(li.Filters, func(by *Filter) bool {
			return by.Pointer != "" && by.Column == f.Column
		}); by != nil {
			f.lifter = by.Pointer
		}
	}
	l.noteIfUnexplained(li, trials, seq.Map(slots, slot.outcome))
}

func (l *learner) decideFilter(li *List, pointer string, ranking search.Ranking[*Filter], trials []*trial,
	chosen []outcome) model.DecisionID {
	d := li.decision(contest.Kind, interp.ArgumentName(pointer), nil)
	for i, t := range trials {
		switch {
		case pointer != "" && !t.sends(pointer):
		// the argument's filter answers for it
		case pointer == "" && missIn(trials, i, chosen) > 0 && seq.Some(li.free(), t.sends):
		case missIn(trials, i, chosen) > 0:
			d.Against = append(d.Against, t.call.Ordinal())
		default:
			d.Support = append(d.Support, t.call.Ordinal())
		}
	}
	fewest := ranking.Best().Misses // those of other arguments' calls are not this choice's
	for i := range ranking {
		ranking[i].Misses -= fewest
	}
	if ranking.Best().Rule.Cond == nil { // an argument that does nothing may only be a filter that is nearly as cheap
		ranking = seq.Keep(ranking, func(c candidate) bool { return c.Cost < ranking.Best().Cost+weight.Faint })
	}
	return search.Decide(l.run, d, ranking, (*Filter).option)
}

var recordMembers = search.NewAbility("list/members",
	"a list that no relation or filter explains keeps its members in a column")

// noteIfUnexplained asks for a list's members to be recorded if its plainest calls still show too few rows.
func (l *learner) noteIfUnexplained(li *List, trials []*trial, chosen []outcome) {
	m, wrong, shown, all := schema.Membership{List: slices.Index(l.Lists, li.List)}, 0, 0, 0
	free := li.free()
	isBare := func(t *trial) bool { return !seq.Some(free, t.sends) }
	// an argument that no filter explains may still be why another call shows too few
	someBare := seq.Some(trials, isBare)
	for i, t := range trials {
		if !t.resumed && t.offset == 0 && (t.limit < 0 || len(t.shown) < t.limit) && (isBare(t) || !someBare) &&
			!seq.Some(li.Filters, func(f *Filter) bool { return t.sends(f.Pointer) }) {
			m.Calls, wrong = append(m.Calls, t.call.Index), wrong+seq.OneIf(missIn(trials, i, chosen) > 0)
			shown, all = shown+len(t.shown), all+len(t.scope)
		}
	}
	if m.Usually = 2*shown > all; (2*wrong > len(m.Calls) || wrong > 0 && li.unrelated) &&
		li.Membership == nil && li.Place != nil && !li.Endpoint.Write && recordMembers.On() {
		l.lists.Unexplained = append(l.lists.Unexplained, m)
	}
}

// filterArguments returns the free arguments, with an object of conditions taken whole where it can be read as one.
func (l *learner) filterArguments(li *List, trials []*trial) []string {
	free := li.free()
	var found []string
	isWhole := func(object string) bool {
		return slices.Contains(found, object) || seq.Every(li.Endpoint.Pointers, func(pointer string) bool {
			return !data.Within(pointer, object) || slices.Contains(free, pointer)
		}) && seq.Some(languages(question{l, li, trials, object, li.filled(object)}),
			func(c candidate) bool { return c.Rule.try(trials) != nil })
	}
	for _, pointer := range free {
		tokens, n := strings.Split(pointer, "/"), 3
		for n < len(tokens) && !isWhole(strings.Join(tokens[:n], "/")) {
			n++
		}
		found = append(found, strings.Join(seq.Head(tokens, n), "/"))
	}
	return seq.Unique(found)
}

var hideByDefault = search.NewAbility("filter/default", "a list hides some rows unless an argument asks for them")

// proposeDefaults returns the conditions that hold for every shown row,
// or for all but those of calls with one argument.
func (l *learner) proposeDefaults(li *List, trials []*trial) (all []candidate) {
	for _, r := range li.Table.Restrictions() {
		col := r.Column
		status := lexicon.Status.In(col.Label()) || lexicon.Hidden.In(col.Label())
		if col.Member == nil || lexicon.Total.In(col.Label()) ||
			col.Is(jsontree.Number) && !status && len(col.Options()) > 2 ||
			!hideByDefault.On() {
			continue
		}
		hinted := status || words.Affinity(r.Name, li.Endpoint.Verb) > lexicon.Related || l.changedByDelete(col)
		broken := seq.Keep(trials, func(t *trial) bool {
			return seq.Some(t.shown, func(row *interp.Row) bool { return !t.env.On(row, r.Cond).IsTrue() })
		})
		lifters := []string{""}
		if len(broken) > 0 {
			lifters = seq.Keep(li.free(), func(pointer string) bool {
				return seq.Every(broken, func(t *trial) bool { return !data.Empty(t.call.Args.At(pointer)) })
			})
		}
		for _, lifter := range lifters {
			all = append(all, candidate{
				Rule:     &Filter{Cond: r.Cond, Column: col, lifter: lifter, hinted: hinted},
				Proposer: string(hideByDefault),
				Cost: weight.DefaultFilter + r.Cost + weight.Unhinted.If(!hinted) -
					weight.Slight.Times(col.Affinity(data.LastName(lifter))),
			})
		}
	}
	return all
}

// changedByDelete reports whether a column is how the application marks what was deleted.
func (l *learner) changedByDelete(col *schema.Column) bool {
	return seq.Some(l.Endpoints, func(ep *schema.Endpoint) bool {
		return ep.Deletes() &&
			seq.Some(ep.OK, func(c *schema.Call) bool { return l.Changed(c, c.Found(ep.Subject()), col) })
	})
}

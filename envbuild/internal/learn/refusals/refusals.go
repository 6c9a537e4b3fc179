// Package refusals explains each failed call by a check that no successful call breaks, and lends what it learns to the
// operations that have the same kind of check.
package refusals

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/absence"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// cause is a kind of reason for which applications refuse a call.
type cause string

const (
	missingTarget     cause = "no such row"
	requiredMember    cause = "required"
	emptyMember       cause = "empty"
	danglingReference cause = "refers to no row"
	duplicate         cause = "duplicate"
	invalidValue      cause = "invalid"
	wrongState        cause = "wrong state"
)

var wordsFor = map[cause]words.Set{
	missingTarget: lexicon.NotFound, requiredMember: lexicon.Required, emptyMember: lexicon.Blank,
	danglingReference: lexicon.Dangling,
	duplicate:         lexicon.Duplicate, invalidValue: lexicon.Invalid, wrongState: lexicon.WrongState,
}

// guard is a reason for which an operation might refuse a call.
type guard struct {
	op      *answers.Operation
	cause   cause
	fails   model.Expr
	early   bool
	binding *model.Binding // for a missing target, in place of fails
	table   *schema.Table  // what it is about
	column  *schema.Column
	pointer string      // the offending argument
	held    model.Expr  // the stored value that it clashes with, if any
	state   *data.Value // for a wrong state: the column's value
	rule    string      // for an invalid value: what it breaks
	wide    bool        // for a duplicate: anywhere, not only under the same parent
	unlent  bool        // it neither lends its refusal nor borrows one
	assumed string      // if set, the guard applies even if no call shows it, and this says why we decline

	sought  *schema.Column // if it is about a row that is not there: where the argument was looked for
	guessed model.Expr     // if set, when the recording does not show that the application refuses
	// applications often make this check, so a call that trips it is doubted even if none shows it
	likely bool

	fact     *facts.Fact // that states it, if one does
	cost     weight.Bits
	proposer string
	calls    []refusal
	ranking  search.Ranking[*guard] // of the reasons for its first call
}

// refusal is a failed call, with the part of its answer that is about one fault.
type refusal struct {
	*schema.Call
	body *data.Value
}

// question asks why an operation might refuse a call.
type question struct {
	*learner
	op     *answers.Operation
	failed []*schema.Call // the endpoint's
}

// The contest ranks candidates in the order that applications check them.
// Which one explains a refusal is weighed by [learner.blame].
var contest = search.Contest[question, *guard]{Kind: "check"}

// When applications make each kind of check, the earliest first.
const (
	onNaming weight.Bits = iota
	onReading
	onStoring
	onState
	onReferring
)

func propose(name, doc string, turn weight.Bits, guards func(question) []guard) {
	contest.Add(search.Proposer[question, *guard]{Name: name, Doc: doc, Least: turn,
		Propose: func(q question) []search.Candidate[*guard] {
			return seq.Map(guards(q), func(g guard) search.Candidate[*guard] {
				g.op, g.table = q.op, cmp.Or(g.table, q.op.Subject)
				return search.Candidate[*guard]{Rule: &g, Cost: turn}
			})
		}})
}

// learner is refusals under way.
type learner struct {
	*absence.Coverage
	run         *search.Run
	operations  []*answers.Operation
	bindings    map[attempt]bound // filled on first use
	shown       []*guard          // those that explain some call
	portable    map[*guard]bool
	listsFaults bool // some refusal named several faults at once
}

// Learn returns the operations with their checks.
func Learn(run *search.Run, a *absence.Coverage, operations []*answers.Operation) []*answers.Operation {
	l := &learner{Coverage: a, run: run, operations: seq.Map(operations, (*answers.Operation).Clone),
		bindings: map[attempt]bound{}}
	var all []*guard
	for _, ops := range seq.GroupBy(l.operations, func(op *answers.Operation) *schema.Endpoint { return op.Endpoint }) {
		run.Attempt(ops[0].Endpoint.Tool.Name, func() { all = append(all, l.explain(ops)...) })
	}
	l.shown = seq.Keep(all, func(g *guard) bool { return len(g.calls) > 0 })
	l.findPortable()
	for _, g := range all {
		run.Attempt(g.op.Endpoint.Tool.Name, func() { l.install(g) })
	}
	return l.operations
}

// mostFailures is how many of an endpoint's failed calls are explained.
const mostFailures = 60

// explain returns the guards of one endpoint's operations, each with the failed calls that it explains.
func (l *learner) explain(ops []*answers.Operation) (all []*guard) {
	failed := schema.Varied(seq.Keep(ops[0].Endpoint.Calls, func(c *schema.Call) bool { return c.Failed }),
		mostFailures)
	for _, op := range seq.Keep(ops, func(op *answers.Operation) bool { return op.Subject != nil }) {
		var guards []*guard
		var unexplained []*schema.Call
		offered := contest.All(l.run, question{l, op, failed})
		for _, c := range offered {
			if c.Rule.proposer = c.Proposer; c.Rule.binding != nil || l.neverBroken(c.Rule, failed) {
				guards = append(guards, c.Rule)
			}
		}
		guards = question{l, op, failed}.withStated(guards)
		for _, c := range failed {
			if op != seq.First(ops, func(op *answers.Operation) bool {
				return op.When == nil || l.Env(c, c.Epoch).Eval(op.When).IsTrue()
			}) {
				continue
			}
			if ranking := l.blame(c, guards); len(ranking) > 0 {
				l.shareOut(c, ranking, guards)
			} else {
				unexplained = append(unexplained, c)
				guards = append(guards,
					&guard{op: op, table: op.Subject, cause: wrongState, fails: sameArguments(c), early: true,
						unlent: true, guessed: model.And{}, calls: []refusal{{c, c.Body}}})
			}
		}
		l.doubtPassing(op, unexplained)
		all = append(all, guards...)
	}
	return all
}

// neverBroken reports whether no successful call trips a guard. One that only calls under other parents trip is limited
// to the parent of the failed call, since a collection may have rules of its own.
func (l *learner) neverBroken(g *guard, failed []*schema.Call) bool {
	const mostTried = 30
	breaking := seq.Keep(schema.Varied(g.op.Calls, mostTried), func(c *schema.Call) bool { return l.trips(g, c) })
	if len(breaking) == 0 {
		return true
	}
	parent := seq.Last(seq.Keep(g.op.Endpoint.Bindings,
		func(b *schema.Binding) bool { return b.InPath() && b.Table != g.op.Subject }))
	shown := seq.First(failed, func(c *schema.Call) bool { return mentions(c.Body, g.pointer) && l.trips(g, c) })
	if parent == nil || shown == nil ||
		seq.Some(breaking, func(c *schema.Call) bool { return c.Found(parent) == shown.Found(parent) }) {
		return false
	}
	g.fails = model.And{model.Same{Left: model.Arg(parent.Pointer),
		Right: model.Const{Value: shown.Args.At(parent.Pointer)}}, g.fails}
	g.unlent, g.assumed = true, ""
	return true
}

// attempt is a call put to an operation.
type attempt struct {
	op   *answers.Operation
	call *schema.Call
}

// bound is a call's environment as the interpreter would bind it, and the binding that fails, if any.
type bound struct {
	env     *interp.Env
	missing *model.Binding
}

func (l *learner) bind(op *answers.Operation, c *schema.Call) bound {
	b, known := l.bindings[attempt{op, c}]
	if !known {
		b.env = l.Env(c, c.Before())
		b.missing = b.env.Bind(op.Bindings)
		l.bindings[attempt{op, c}] = b
	}
	return b
}

func (l *learner) trips(g *guard, c *schema.Call) bool {
	b := l.bind(g.op, c)
	if g.binding != nil {
		return b.missing == g.binding
	}
	return (g.early || b.missing == nil) && b.env.Eval(g.fails).IsTrue()
}

// blame ranks the guards that could have refused a call, by their own costs and by what the refusal says.
func (l *learner) blame(c *schema.Call, guards []*guard) search.Ranking[*guard] {
	text, status := c.Body.String(), c.Record.Status
	var all []search.Candidate[*guard]
	for _, g := range seq.Keep(guards, func(g *guard) bool { return l.trips(g, c) }) {
		named, worded := mentions(c.Body, g.pointer), wordsFor[g.cause].In(text)
		quoted := g.pointer != "" && data.Distinctive(c.Args.At(g.pointer)) &&
			strings.Contains(text, c.Args.At(g.pointer).Text())
		fitting := g.cause == missingTarget && status == http.StatusNotFound ||
			g.cause == duplicate && status == http.StatusConflict
		unsupported := g.cause == invalidValue || g.cause == duplicate && !worded && !fitting
		if unsupported && !named && !quoted &&
			seq.Some(c.Leaves, func(a data.Leaf) bool {
				return !data.InPath(a.Pointer) && mentions(c.Body, a.Pointer)
			}) {
			continue // it names another argument
		}
		cost := g.cost - weight.Worded.If(worded) - weight.Worded.If(named) - weight.Hint.If(quoted) -
			weight.FittingStatus.If(fitting)
		all = append(all, search.Candidate[*guard]{Rule: g, Cost: cost, Proposer: g.proposer})
	}
	return search.Rank(all)
}

func (l *learner) install(g *guard) {
	op := g.op
	response, sample := l.responseFor(g)
	switch joins := g.pointer != "" && listsByMember(sample, g.pointer) && (l.listsFaults || g.cause != duplicate); {
	case g.binding != nil:
		g.binding.Missing = response
	case response != nil:
		check := &model.Check{Fails: g.fails, Early: g.early, Response: response}
		if joins {
			check.About = g.pointer
			check.Early = g.early && op.Endpoint.Binds(g.pointer) &&
				seq.Some(op.Bindings, func(b *model.Binding) bool { return !b.Optional })
		}
		if op.Checks = append(op.Checks, check); g.cause == requiredMember {
			op.Needs = append(op.Needs, g.pointer)
		}
	case g.assumed != "":
		op.Checks = append(op.Checks, &model.Check{
			Fails: g.fails, Early: g.early, Reason: "unrecorded-request",
			Message: g.assumed + ", and the recording does not show what the application does then",
		})
	case g.likely:
		id := search.Assume(l.run, g.decision(), "nothing", model.Option{Says: "not made"},
			model.Option{Proposer: g.proposer, Says: "one that refuses this call (" + string(g.cause) + ")"})
		op.Checks = append(op.Checks, &model.Check{Fails: g.fails, Early: g.early, Suspected: id})
	}
}

func (g *guard) decision() model.Decision {
	return model.Decision{
		Kind: contest.Kind, Table: g.table.Name, Tool: g.op.Endpoint.Tool.Name, Subject: interp.ArgumentName(g.pointer),
		Support: seq.Map(g.calls, refusal.Ordinal),
	}
}

func (g *guard) option() model.Option { return model.Option{Rule: g.fails, Says: string(g.cause)} }

// mentions reports whether a refusal names an argument.
func mentions(body *data.Value, pointer string) bool {
	name := words.Fold(strings.TrimSuffix(strings.TrimSuffix(data.LastName(pointer), "_id"), "Id"))
	text := body.String()
	if lexicon.Value.Has(name) { // which a code such as INVALID_VALUE has whatever is wrong
		text = errorCode.ReplaceAllString(text, "")
	}
	return pointer != "" && name != "" && strings.Contains(words.Fold(text), name)
}

var errorCode = regexp.MustCompile(`\b[A-Z]+(_[A-Z]+)+\b`)

func speaksOf(body *data.Value, t *schema.Table) bool {
	return strings.Contains(words.Fold(body.String()), words.Fold(t.Name))
}

func hasWords(body, wanted *data.Value) bool { return interp.Holds(model.HasWords, body, wanted) }

package learn

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// cause is a kind of reason for which applications refuse a call.
type cause uint8

const (
	missingTarget cause = iota
	requiredMember
	emptyMember
	danglingReference
	duplicate
	invalidValue
	wrongState
)

// hints are the words that applications use for each cause.
var hints = map[cause]words.Set{
	missingTarget:     words.NewSet("found exist unknown missing"),
	requiredMember:    words.NewSet("required missing mandatory blank empty provided null"),
	emptyMember:       words.NewSet("required blank empty mandatory"),
	danglingReference: words.NewSet("exist found foreign invalid unknown"),
	duplicate:         words.NewSet("already duplicate unique taken conflict changing"),
	invalidValue:      words.NewSet("invalid valid allowed must check format choice"),
	wrongState:        words.NewSet("state cannot not empty use"),
}

// guard is a reason for which a branch might refuse a call.
type guard struct {
	branch  *branch
	cause   cause
	fails   expr
	early   bool
	binding *model.Binding // for a missing target
	kind    *kind          // what it is about
	column  *column
	pointer string // the offending argument
	held    expr   // the stored value that it clashes with, if any
	state   *value // for a wrong state: the column's value
	rule    rule   // for an invalid value: what it breaks
	wide    bool   // for a duplicate: anywhere, not only under the same parent
	unlent  bool   // it neither lends its refusal nor borrows one
	prior   float64
	assumed string // if set, the guard applies even if no call shows it, and this says why we decline
	calls   []*call
}

// learnRefusals explains each failed call by a guard that no successful call breaks, and lends what it learns to the
// operations that have the same kind of guard.
func (l *learner) learnRefusals() {
	var all []*guard
	for _, ep := range keep(l.endpoints, func(ep *endpoint) bool { return ep.reason == "" }) {
		l.attempt(ep, "", func() {
			failed := keep(ep.calls, func(c *call) bool { return c.failed })
			for _, b := range ep.branches {
				guards := keep(l.proposeGuards(b, failed), func(g *guard) bool { return g.binding != nil || l.neverBroken(g, failed) })
				for _, c := range failed {
					if chosen := first(ep.branches, func(b *branch) bool {
						return l.env(c, c.epoch).Eval(orTrue(b.op.When)).IsTrue()
					}); chosen != b {
						continue
					}
					if g := best(guards, 0, func(g *guard) float64 { return l.rateGuard(g, c) }); g != nil {
						l.shareOut(c, g, guards)
					} else {
						exact := model.Same{Left: model.Arg(""), Right: model.Const{Value: c.args}}
						guards = append(guards, &guard{branch: b, cause: wrongState, fails: exact, early: true, unlent: true, calls: []*call{c}})
					}
				}
				all = append(all, guards...)
			}
		})
	}
	shown := keep(all, func(g *guard) bool { return len(g.calls) > 0 })
	for _, g := range all {
		l.attempt(g.branch.endpoint, "", func() {
			response, sample := l.refusalFor(g, shown)
			g.install(response, g.pointer != "" && g.listsByMember(sample) && (l.listsFaults || g.cause != duplicate))
		})
	}
}

// neverBroken reports whether no successful call trips a guard. One that only calls under other parents trip is limited to
// the parent of the failed call, since a collection may have rules of its own.
func (l *learner) neverBroken(g *guard, failed []*call) bool {
	breaking := keep(thin(g.branch.calls, 30), func(c *call) bool { return l.trips(g, c) })
	if len(breaking) == 0 {
		return true
	}
	ep := g.branch.endpoint
	parent := last(keep(ep.binders, func(b *binder) bool { return b.inPath() && b.kind != g.branch.kind }))
	shown := first(failed, func(c *call) bool { return mentions(c, g.pointer) && l.trips(g, c) })
	if parent == nil || shown == nil || some(breaking, func(c *call) bool { return c.found(parent) == shown.found(parent) }) {
		return false
	}
	g.fails = model.And{model.Same{Left: model.Arg(parent.pointer), Right: model.Const{Value: shown.args.At(parent.pointer)}}, g.fails}
	g.unlent, g.assumed = true, ""
	return true
}

// shareOut credits a failed call to its guard and, if the refusal lists several faults, gives each other guard its part.
func (l *learner) shareOut(c *call, chosen *guard, guards []*guard) {
	named := keep(guards, func(g *guard) bool {
		return g.binding == nil && g.cause != wrongState && mentions(c, g.pointer) && l.trips(g, c)
	})
	culprits := each(groupBy(named, func(g *guard) string { return g.pointer }), func(same []*guard) *guard {
		return best(same, 0, func(g *guard) float64 { return l.rateGuard(g, c) })
	})
	parts := each(culprits, func(g *guard) *call {
		part := *c
		part.body = withoutParts(c.body, func(v *value) bool {
			about := func(other *guard) bool { return mentions(&call{body: v}, other.pointer) }
			return !about(g) && some(culprits, about)
		})
		return &part
	})
	if !slices.Contains(culprits, chosen) || some(parts, func(part *call) bool { return jsontree.Equal(part.body, c.body) }) {
		for _, g := range guards {
			// A name and the slug made from it clash together, and either may be what is unique.
			if g == chosen || chosen.cause == duplicate && g.cause == duplicate && g.pointer == chosen.pointer && g.column != chosen.column &&
				g.wide == chosen.wide && l.trips(g, c) {
				g.calls = append(g.calls, c)
			}
		}
		return
	}
	for i, g := range culprits {
		g.calls, l.listsFaults = append(g.calls, parts[i]), true
	}
}

// withoutParts removes from a body the items, and the members named by data, that a test picks.
func withoutParts(v *value, foreign func(*value) bool) *value {
	if v.Kind() == jsontree.Array {
		return jsontree.NewArray(keep(v.Items(), func(item *value) bool { return !foreign(item) })...)
	}
	for name, member := range v.Members() {
		if (!envelopeWords.Has(name) || member.Get("code") != nil || member.Index(0).IsScalar()) && foreign(jsontree.NewString(name)) {
			v = v.With(name, nil)
		} else {
			v = v.With(name, withoutParts(member, foreign))
		}
	}
	return v
}

// listsByMember reports whether a refusal has room for more faults: it names the member as a key, or in an array.
func (g *guard) listsByMember(body *value) (found bool) {
	body.Walk(func(pointer string, v *value) {
		found = found || pointer != "" && words.Fold(lastName(pointer)) == words.Fold(lastName(g.pointer)) && !v.IsScalar() ||
			v.Kind() == jsontree.Array && !v.Index(0).Get("locations").Index(0).Get("line").IsScalar() && mentions(&call{body: v}, g.pointer)
	})
	return found
}

// bound returns a call's environment as the interpreter would bind it, and the binding that fails, if any.
func (l *learner) bound(b *branch, c *call) (*interp.Env, *model.Binding) {
	env := l.env(c, c.before())
	return env, env.Bind(b.op.Bindings)
}

func (l *learner) trips(g *guard, c *call) bool {
	env, missing := l.bound(g.branch, c)
	if g.binding != nil {
		return missing == g.binding
	}
	return (g.early || missing == nil) && env.Eval(g.fails).IsTrue()
}

func (l *learner) rateGuard(g *guard, c *call) float64 {
	if !l.trips(g, c) {
		return 0
	}
	text := c.body.String()
	named := mentions(c, g.pointer)
	quoted := g.pointer != "" && distinctive(c.args.At(g.pointer)) && strings.Contains(text, c.args.At(g.pointer).Text())
	status := c.record.Status
	if (g.cause == invalidValue || g.cause == duplicate && !hints[duplicate].In(text) && status != http.StatusConflict) && !named && !quoted &&
		some(c.leaves, func(a leaf) bool { return a.pointer != g.pointer && !inPath(a.pointer) && mentions(c, a.pointer) }) {
		return 0
	}
	return g.prior + weight(hints[g.cause].In(text), 1) + weight(named, 1) + weight(quoted, 0.5) +
		weight(g.cause == missingTarget && status == http.StatusNotFound || g.cause == duplicate && status == http.StatusConflict, 2)
}

func (g *guard) install(response *model.Response, joins bool) {
	op := g.branch.op
	switch {
	case g.binding != nil:
		g.binding.Missing = response
	case response != nil:
		check := &model.Check{Fails: g.fails, Early: g.early &&
			(!joins || some(op.Bindings, func(b *model.Binding) bool {
				return !b.Optional
			}) && g.branch.endpoint.binds(g.pointer)), Response: response}
		if joins {
			check.About = g.pointer
		}
		op.Checks = append(op.Checks, check)
		if g.cause == requiredMember && !slices.Contains(g.branch.needs, g.pointer) {
			g.branch.needs = append(g.branch.needs, g.pointer)
		}
	case g.assumed != "":
		op.Checks = append(op.Checks, &model.Check{Fails: g.fails, Early: g.early, Reason: "unrecorded-request",
			Message: g.assumed + ", and the recording does not show what the application does then"})
	}
}

// refusalFor returns the guard's own recorded refusal or the nearest one of another, reworded for this guard.
func (l *learner) refusalFor(g *guard, shown []*guard) (*model.Response, *value) {
	donor := g
	if len(g.calls) == 0 {
		if donor = best(shown, 0, func(other *guard) float64 { return g.kinship(other, shown) }); donor == nil {
			return nil, nil
		}
		if g.pointer == donor.pointer && g.rule != 0 && g.rule != fieldRule && g.rule != lastPageRule {
			g.fails = donor.fails
		}
	}
	calls := groupBy(donor.calls, func(c *call) int { return c.record.Status })[0]
	theirs, mine := donor.roles(), g.roles()
	s := &synth{quoting: true}
	var picked []source
	for i, role := range theirs {
		if donor == g {
			s.sources, picked = append(s.sources, role), append(picked, role)
		} else if j := slices.IndexFunc(mine, func(r source) bool { return r.name == role.name }); j >= 0 {
			s.sources, picked = append(s.sources, mine[j]), append(picked, theirs[i])
		}
	}
	examples := each(calls, func(c *call) example {
		env, _ := l.bound(donor.branch, c)
		return example{situate(c, env, picked), g.reword(donor, c)}
	})
	response := newResponse(calls[0])
	if calls[0].body != nil {
		if response.Body = s.shape(examples); s.guessed {
			response.Body = s.shape(examples[:1])
		}
	}
	return response, examples[0].want
}

package refusals

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var lendRefusal = search.NewAbility("lend/refusal", "an operation refuses as another with the same kind of check does")

// responseFor returns a guard's own recorded refusal, or the nearest one of another reworded for it,
// with a sample of its body.
func (l *learner) responseFor(g *guard) (*model.Response, *data.Value) {
	if g.fact != nil && g.fact.Refusal != nil {
		return g.statedRefusal(), nil
	}
	donor, caveats := g, l.absences(g)
	if len(g.calls) == 0 {
		if donor = search.Cheapest(l.shown, func(other *guard) weight.Bits {
			return l.distance(g, other)
		}); donor == nil {
			return nil, nil
		}
		if g.fact == nil && g.pointer == donor.pointer && g.rule != "" && g.rule != unknownField &&
			g.rule != pastLastPage {
			g.fails = donor.fails
		}
		id := search.Assume(l.run, g.decision(), lendRefusal,
			model.Option{Rule: g.fails, Says: string(g.cause) + ", as in " + donor.op.Endpoint.Tool.Name})
		// A row is missing in the same way for all of its reads, and a text that two tables share is no one table's.
		alike := donor.sought == g.sought && (!donor.op.Writes || g.op.Writes)
		if g.cause != missingTarget || !alike && !l.shared(donor) || g.op.View == "list" && !l.listsRefuse() {
			caveats = append(caveats, &model.Caveat{Decision: id})
		}
	} else if g.ranking != nil && g.fact == nil {
		others := seq.Keep(g.ranking[1:], func(c search.Candidate[*guard]) bool {
			return c.Rule.cause == g.cause && c.Rule.fails != nil && c.Cost <= g.ranking[0].Cost+weight.Doubt
		})
		id := search.Decide(l.run, g.decision(), append(g.ranking[:1:1], others...), func(g *guard) model.Option {
			return model.Option{Says: string(g.cause) + " if " + model.Option{Rule: g.fails}.String()}
		})
		if all := seq.Map(others, func(c search.Candidate[*guard]) model.Expr { return c.Rule.fails }); id != 0 &&
			g.fails != nil {
			caveats = append(caveats, &model.Caveat{Decision: id, When: model.Not{Cond: model.And(all)}})
			g.op.Checks = append(g.op.Checks,
				&model.Check{Fails: model.And{model.Or(all), model.Not{Cond: g.fails}}, Suspected: id})
		}
	}
	if donor == g && g.guessed != nil {
		id := search.Assume(l.run, g.decision(), search.Ability(g.proposer), g.option(),
			model.Option{Proposer: "nothing", Says: "one that lets this call pass"})
		caveats = append(caveats, &model.Caveat{Decision: id, When: g.guessed})
	}
	const mostQuoted = 12
	alike := seq.Thin(seq.GroupBy(donor.calls, func(r refusal) int { return r.Record.Status })[0], mostQuoted)
	examples := seq.Map(alike, func(r refusal) rules.Example {
		return rules.Example{Situation: &rules.Situation{Call: r.Call, Env: l.bind(donor.op, r.Call).env},
			Want: g.reword(donor, r.body)}
	})
	response := answers.NewResponse(alike[0].Call)
	if response.Caveats = caveats; alike[0].body != nil {
		p := rules.Problem{Run: l.run, Quoting: true, Sources: g.rolesLike(donor)}
		c := p.Fit(examples)
		if c.Misses > 0 {
			c = p.Fit(examples[:1])
			d := g.decision()
			d.Kind, d.Against = "wording", seq.Map(alike[1:], refusal.Ordinal)
			c.Rule.Expr = search.Resting(search.Assume(l.run, d, search.Ability(c.Proposer), c.Rule.Option()),
				c.Rule.Expr)
		}
		response.Body = c.Rule.Expr
		response.Caveats = append(response.Caveats, l.doubtQuotes(g, alike[0].Call, response.Body)...)
	}
	return response, examples[0].Want
}

// absences returns the caveats of a refusal that is for want of a row.
func (l *learner) absences(g *guard) []*model.Caveat {
	if g.sought == nil || g.pointer == "" {
		return nil
	}
	named := seq.First(g.op.Bound(), func(b *schema.Binding) bool {
		return g.binding != nil && b.Name == g.binding.Name
	})
	return l.OfMissing(g.sought, model.Arg(g.pointer), named)
}

// listsRefuse reports whether some list was refused for want of its parent. Many applications just answer with no rows.
func (l *learner) listsRefuse() bool {
	return seq.Some(l.shown, func(g *guard) bool { return g.cause == missingTarget && g.op.View == "list" })
}

// shared reports whether the recording shows a refusal, but for names, for two tables.
func (l *learner) shared(g *guard) bool {
	return seq.Some(l.shown, func(other *guard) bool {
		return other.table != g.table && other.cause == g.cause &&
			other.calls[0].Record.Status == g.calls[0].Record.Status &&
			skeleton(g.reword(other, other.calls[0].body), other.calls[0].Call) == skeleton(g.calls[0].body,
				g.calls[0].Call)
	})
}

// skeleton returns a refusal without what it quotes from its call.
func skeleton(body *data.Value, c *schema.Call) string {
	text := body.String()
	for _, a := range c.Leaves {
		text = strings.ReplaceAll(text, a.Value.Text(), "")
	}
	return text
}

// mayBorrow reports whether another guard's refusal can stand for this one's.
func (g *guard) mayBorrow(other *guard) bool {
	if g.unlent || other.unlent || g.wide && !other.wide ||
		g.cause != other.cause && (g.cause != emptyMember || other.cause != requiredMember) {
		return false
	}
	mine, theirs := g.op, other.op
	sameColumn, sameSide, sameView := g.column != nil &&
		g.column == other.column, mine.Writes == theirs.Writes, mine.View == theirs.View
	switch g.cause {
	case missingTarget:
		return true
	case danglingReference:
		return sameSide
	case wrongState:
		gone := other.calls[0].Record.Status == http.StatusNotFound
		changesMore := len(mine.Endpoint.Pointers) > len(mine.Endpoint.Bindings) // than its subject's status
		return sameColumn && jsontree.Equal(g.state, other.state) &&
			(gone || sameView && changesMore && mine.Endpoint.Deletes() == theirs.Endpoint.Deletes())
	case invalidValue:
		sameOption := g.column == nil && other.column == nil && g.pointer == other.pointer && g.rule != notListed
		return g.rule == other.rule && (sameOption || sameColumn && sameSide)
	case requiredMember, emptyMember:
		return sameColumn && sameSide && (sameView || g.cause == emptyMember) ||
			g.assumed != "" && sameView && mentions(other.calls[0].body, other.pointer) &&
				lexicon.Required.In(other.calls[0].body.String())
	}
	return sameColumn && sameSide
}

// findPortable notes the refusals that carry over to another table: two tables share them, or they name their own and
// so can be reworded.
func (l *learner) findPortable() {
	l.portable = map[*guard]bool{}
	for _, same := range seq.GroupBy(l.shown, func(g *guard) string { return g.calls[0].body.String() }) {
		for _, g := range same {
			l.portable[g] = speaksOf(g.calls[0].body, g.table) ||
				seq.Some(same, func(other *guard) bool { return other.table != g.table })
		}
	}
}

// distance is what it costs for another guard's refusal to stand for this one's.
func (l *learner) distance(g, other *guard) weight.Bits {
	if !lendRefusal.On() || !g.mayBorrow(other) {
		return weight.Impossible
	}
	mine, theirs := g.op.Endpoint, other.op.Endpoint
	subject := weight.SameColumn.If(g.column != nil && g.column == other.column) +
		weight.SameTable.If(g.table == other.table) +
		weight.Slight.If(g.cause == other.cause)
	route := weight.Hint.If(mine == theirs) + weight.Hint.If(mine.Tool.Method == theirs.Tool.Method) +
		weight.Faint.If(!theirs.Write)
	if mine.Tool.Operation != nil { // a procedure's refusal has the shape of its result
		route += weight.SameColumn.If(mine.Write == theirs.Write) +
			weight.Name.If(slices.Equal(verbOf(mine), verbOf(theirs)))
	}
	return weight.Tie.Each(int(other.calls[0].body.Size()))/50 - subject - route -
		(weight.Slight - weight.Nuance).If(l.portable[other])
}

func verbOf(ep *schema.Endpoint) []string {
	return seq.Keep(words.Stems(ep.Verb), lexicon.RouteFiller.Has)
}

// roles returns what a refusal might quote, named by the part that each plays.
func (g *guard) roles() []*rules.Source {
	var roles []*rules.Source
	add := func(name, pointer string, x model.Expr, far weight.Bits) {
		roles = append(roles, &rules.Source{Expr: x, Name: name, Pointer: pointer, Trusted: true, Far: far})
	}
	if g.pointer != "" {
		add("offender", g.pointer, model.Arg(g.pointer), 0)
	}
	ep := g.op.Endpoint
	for _, b := range g.op.Bound() {
		if b.Pointer != g.pointer && b.Pointer != "" {
			add("asked for "+b.Name, b.Pointer, model.Arg(b.Pointer), weight.Faint)
		}
		for _, col := range b.Table.Data() {
			names := col == b.Table.Key || lexicon.Identifying(col.Label()) && col.IsUnique() ||
				col.Label() == b.Table.Name
			if !g.early && (names || col == g.column && g.cause == wrongState) {
				add(b.Name+" "+col.Name, "", model.One{Of: model.Bound(b.Name), Value: col.Expr()}, weight.Bound)
			}
		}
	}
	if g.held != nil {
		add("held", "", g.held, weight.Bound)
	}
	return append(roles, seq.Keep(rules.Arguments(schema.Varied(ep.Calls, mostFailures)), func(src *rules.Source) bool {
		return src.Pointer != g.pointer && !ep.Binds(src.Pointer)
	})...)
}

// rolesLike returns those of the guard's roles that another has too, each standing for the other's in its examples.
func (g *guard) rolesLike(donor *guard) []*rules.Source {
	if donor == g {
		return g.roles()
	}
	theirs := donor.roles()
	return seq.Keep(g.roles(), func(mine *rules.Source) bool {
		like := seq.First(theirs, func(role *rules.Source) bool { return role.Name == mine.Name })
		if like != nil {
			mine.Like = like.Expr
		}
		return like != nil
	})
}

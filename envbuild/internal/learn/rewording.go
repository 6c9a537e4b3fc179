package learn

import (
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// mayBorrow reports whether another guard's refusal can stand for this one's.
func (g *guard) mayBorrow(other *guard) bool {
	mine, theirs := g.branch.endpoint, other.branch.endpoint
	sameColumn, sameSide := g.column != nil && g.column == other.column, mine.write == theirs.write
	sameView := g.branch.op.View == other.branch.op.View
	if g.unlent || other.unlent || g.wide && !other.wide || g.cause != other.cause && (g.cause != emptyMember || other.cause != requiredMember) {
		return false
	}
	switch g.cause {
	case missingTarget:
		return true
	case danglingReference:
		return sameSide
	case wrongState:
		gone := other.calls[0].record.Status == http.StatusNotFound
		alike := sameSide && mine.deletes() == theirs.deletes() && g.branch.addsTo(other.branch)
		return sameColumn && jsontree.Equal(g.state, other.state) && (gone || alike)
	case invalidValue:
		sameOption := g.column == nil && other.column == nil && g.pointer == other.pointer && g.rule != listRule
		return g.rule == other.rule && (sameOption || sameColumn && sameSide)
	case requiredMember, emptyMember:
		reworded := g.assumed != "" && sameView && other.names()
		return reworded || sameColumn && sameSide && (sameView || g.cause == emptyMember)
	}
	return sameColumn && sameSide
}

// kinship rates how well another guard's refusal would stand for this one's.
func (g *guard) kinship(other *guard, shown []*guard) float64 {
	if !g.mayBorrow(other) {
		return 0
	}
	mine, theirs, body := g.branch.endpoint, other.branch.endpoint, other.calls[0].body
	// A refusal carries over to another kind if two kinds share it, or if it names its kind and so can be reworded.
	portable := hintsAt(body, other.kind) || some(shown, func(third *guard) bool {
		return third.kind != other.kind && jsontree.Equal(third.calls[0].body, body)
	})
	subject := weight(g.column != nil && g.column == other.column, 4) + weight(g.kind == other.kind, 2) + weight(g.cause == other.cause, 0.5)
	route := weight(mine == theirs, 1) + weight(mine.tool.Method == theirs.tool.Method, 1) + weight(!theirs.write, 0.3)
	if mine.tool.Operation != nil { // a procedure's refusal has the shape of its result
		route += weight(mine.write == theirs.write, 4) + weight(nounless(mine.verb) == nounless(theirs.verb), 3)
	}
	return 1 + subject + route + weight(portable, 0.4) - float64(len(body.String()))/1e4
}

// addsTo reports whether two writes are alike in changing something other than their subject's status.
func (b *branch) addsTo(other *branch) bool {
	return b.op.View == other.op.View && len(pointersOf(b.calls)) > len(b.endpoint.binders)
}

func nounless(verb string) string {
	return strings.Join(keep(words.Stems(verb), func(word string) bool { return routeFiller[word] }), " ")
}

// names reports whether the guard's refusal mentions the offending member, and so can be reworded for another.
func (g *guard) names() bool { return mentions(g.calls[0], g.pointer) }

// roles returns what a refusal might quote, named by the part that each plays.
func (g *guard) roles() []source {
	var roles []source
	if g.pointer != "" {
		roles = append(roles, source{expr: model.Arg(g.pointer), name: "offender", pointer: g.pointer, trusted: true})
	}
	ep := g.branch.endpoint
	for _, b := range ep.binders {
		if b.pointer != g.pointer && b.pointer != "" {
			roles = append(roles, source{expr: model.Arg(b.pointer), name: "asked for " + b.name, pointer: b.pointer, trusted: true, far: 0.1})
		}
		for _, col := range keep(b.kind.data(), func(col *column) bool {
			return !g.early && (col == b.kind.key || identifying(col.label()) && col.isUnique() || col.label() == b.kind.table.Name ||
				col == g.column && g.cause == wrongState)
		}) {
			roles = append(roles, source{expr: model.One{Of: model.Bound(b.name), Value: model.Col(col.Name)}, name: b.name + " " +
				col.Name, trusted: true, far: 0.2})
		}
	}
	if g.held != nil {
		roles = append(roles, source{expr: g.held, name: "held", trusted: true, far: 0.2})
	}
	return append(roles, keep(argumentSources(ep.calls), func(src source) bool { return src.pointer != g.pointer && !ep.binds(src.pointer) })...)
}

// reword returns another guard's refusal with this guard's names in place of its own.
func (g *guard) reword(donor *guard, c *call) *value {
	if donor == g {
		return c.body
	}
	var swaps []string
	swap := func(theirs, mine string) {
		if theirs != mine && len(theirs) > 2 && mine != "" {
			for _, spell := range []func(string) string{strings.Clone, strings.ToLower, strings.ToUpper, capitalised, spaced,
				func(s string) string { return capitalised(spaced(s)) }} {
				swaps = append(swaps, spell(theirs), spell(mine))
			}
		}
	}
	mine, theirs := g.branch.endpoint, donor.branch.endpoint
	if op := mine.tool.Operation; op != nil && len(op.Roots) > 0 && theirs.tool.Operation != nil && len(theirs.tool.Operation.Roots) > 0 {
		swap(theirs.tool.Operation.Roots[0], op.Roots[0])
	}
	if g.cause != missingTarget {
		swap(lastName(donor.pointer), lastName(g.pointer))
	}
	swap(donor.kind.table.Name, g.kind.table.Name)
	return relocate(replaceText(c.body, strings.NewReplacer(swaps...)), theirs, mine)
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func spaced(name string) string {
	return strings.Join(words.Split(name), " ") + strings.Repeat("_", 1-min(len(words.Split(name)), 1))
}

func replaceText(v *value, r *strings.Replacer) *value {
	switch v.Kind() {
	case jsontree.String:
		return jsontree.NewString(r.Replace(v.Text()))
	case jsontree.Array:
		return jsontree.NewArray(each(v.Items(), func(item *value) *value { return replaceText(item, r) })...)
	case jsontree.Object:
		var object *value
		for name, member := range v.Members() {
			if !envelopeWords.Has(name) || member.Get("code") != nil || member.Index(0).IsScalar() && name != "path" {
				name = r.Replace(name)
			}
			object = object.With(name, replaceText(member, r))
		}
		if object != nil {
			return object
		}
	}
	return v
}

// relocate moves a GraphQL error that points at one document's root field to another's.
func relocate(body *value, from, to *endpoint) *value {
	location := func(ep *endpoint) *value {
		op := ep.tool.Operation
		if op == nil || len(op.Roots) == 0 || !strings.Contains(op.Document, "{") {
			return nil
		}
		open := strings.IndexByte(op.Document, '{')
		before := op.Document[:open+max(strings.Index(op.Document[open:], op.Roots[0]), 0)]
		return jsontree.NewArray(jsontree.NewObject(jsontree.M("line", jsontree.NewInt(strings.Count(before, "\n")+1)),
			jsontree.M("column", jsontree.NewInt(len(before)-strings.LastIndexByte(before, '\n')))))
	}
	problem := body.Get("errors").Index(0)
	if location(to) == nil || problem.Get("locations") == nil || !jsontree.Equal(problem.Get("locations"), location(from)) {
		return body
	}
	return body.With("errors", jsontree.NewArray(problem.With("locations", location(to))))
}

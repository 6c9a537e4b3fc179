package rules

import (
	"cmp"
	"math"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{
		Name: "copy", Doc: "an argument or a column, perhaps converted, looked up or merged into the old value",
		Least: weight.Any, Propose: (*Problem).Copies,
	})
}

// Copies proposes each source, perhaps converted, with whatever explains the examples in which that source is absent.
func (p *Problem) Copies() (all []Candidate) {
	sample := seq.Prefer(p.wants(), data.Present, func(v *data.Value) bool { return !data.Blank(v) })
	if sample == nil && !p.Updating {
		return nil
	}
	bound := p.bound + weight.Rival
	if p.Computing && p.depth == 0 {
		bound = weight.Impossible
	}
	var conversions []conversion
	sources := p.relevant()
	arguments := seq.Count(p.Sources, (*Source).IsArgument)
	// With nothing new to explain, only a name could speak for a source.
	dull := seq.Every(p.Examples, p.Unchanged) ||
		!p.Updating && !data.Varied(p.wants()) && weight.Of(sample) <= weight.SmallestValue &&
			sample.Kind() != jsontree.Number
	for _, src := range sources {
		akin := p.kinship(src)
		size := p.sourceCost(src, akin, arguments)
		if size > bound+weight.Adding || dull && (akin < lexicon.Related || src.Column != nil && !src.Trusted) ||
			p.Updating && src.Column == p.Column {
			continue
		}
		given, others := having(p.Examples, src)
		if len(given) == 0 || p.Computing && len(given) < min(len(p.Examples), 2) {
			continue
		}
		if conversions == nil {
			conversions = p.conversions(sample)
		}
		var rest *Candidate
		for _, m := range p.matching(src, akin, given, conversions) {
			if m.cost += size; m.cost > bound {
				continue
			}
			if rest == nil && len(others) > 0 {
				rest = new(p.rest(others))
			}
			c := p.copyOf(m, rest)
			all, bound = append(all, c), min(bound, c.Cost+weight.Rival)
		}
	}
	return all
}

// kinship rates a source's name. Holding keys of the table that the column refers to counts as a like name, and so does
// standing in an object that has the column's name, as in {"stock": {"add": 2}}.
func (p *Problem) kinship(src *Source) float64 {
	const sameTarget = 0.6
	if p.refersLike(src) ||
		p.Updating && strings.Count(src.Pointer, "/") > 2 && p.affinity(data.LastName(data.Above(src.Pointer))) == 1 {
		return max(p.affinity(src.Name), sameTarget)
	}
	return p.affinity(src.Name)
}

func (p *Problem) refersLike(src *Source) bool {
	return p.Column != nil && p.Column.Target != nil && src.Column != nil &&
		(src.Column == p.Column.Target || src.Column.Target == p.Column.Target)
}

// sourceCost is what it takes to pick a source from its kind, which a like name narrows down.
func (p *Problem) sourceCost(src *Source, akin float64, arguments int) weight.Bits {
	among := arguments
	if src.Column != nil {
		among = max(len(p.Sources)-arguments, weight.FewestColumns)
	}
	cost := (weight.Source + weight.Choice(min(max(among, weight.FewestArguments), manySources))).Times(1-
		math.Sqrt(akin)) -
		weight.Slight.Times(akin)
	if src.Trusted {
		cost = min(cost, weight.Trusted)
	}
	parentKey := p.refersLike(src) && src.Column == p.Column.Target && src.Far >= weight.Bound
	return cost + src.Far - weight.ParentKey.If(parentKey)
}

// match is a converted source that gives most examples their values.
type match struct {
	*Source
	*conversion
	given  []Example
	cost   weight.Bits
	misses int
}

// matching returns the conversions under which a source explains the examples, or all but a few.
func (p *Problem) matching(src *Source, akin float64, given []Example, conversions []conversion) (found []match) {
	allowed := 0
	if p.Computing {
		allowed = len(given) * 2 / 5
	} else if len(given) > 1 && (akin >= lexicon.Related || src.Fact || src.IsArgument()) {
		allowed = max(len(given)/4, 1)
	}
	respellable := seq.Map(given, func(x Example) bool { return couldRespell(x.Value(src), x.Want) })
	var matched []Example
	for i := range conversions {
		c := &conversions[i]
		if c.extracts && p.Computing && !src.Primary || c.edits && src.Names && p.Column.Is(jsontree.Number) ||
			c.measures && given[0].Value(src).Kind() == jsontree.Number ||
			c.spares != nil && !p.wasSpared(src, given, c) {
			continue
		}
		m := match{Source: src, conversion: c, given: given, cost: c.cost}
		matched = matched[:0]
		for j, x := range given {
			if (!c.respells || respellable[j]) && p.explains(x, x.Value(src), c) {
				matched = append(matched, x)
			} else if m.misses++; m.misses > allowed || j > 5 && len(matched) == 0 {
				m.misses = len(given)
				break
			} else {
				m.cost += weight.Miss
			}
		}
		if m.misses < len(given) {
			m.cost += p.coincidence(m, akin, matched) + p.unmatched(given, matched)
			found = append(found, m)
		}
	}
	return found
}

// wasSpared reports whether an argument was seen both to be stored and, being blank, to be ignored.
func (p *Problem) wasSpared(src *Source, given []Example, c *conversion) bool {
	return src.IsArgument() && seq.Some(given, func(x Example) bool {
		return p.Unchanged(x) && !p.explains(x, x.Value(src), c.spares) && p.explains(x, x.Value(src), c)
	}) && seq.Some(given, func(x Example) bool { return p.explains(x, x.Value(src), c.spares) })
}

// unmatched returns the size of the values that a match leaves unexplained.
func (p *Problem) unmatched(given, matched []Example) (bits weight.Bits) {
	for _, x := range given {
		if len(matched) > 0 && matched[0] == x {
			matched = matched[1:]
		} else {
			bits += p.bits(x.Want)
		}
	}
	return bits
}

// couldRespell is a quick test that spares most conversions:
// respelling ASCII text brings no new letter or digit into it.
func couldRespell(v, want *data.Value) bool {
	if !v.IsScalar() || data.Empty(want) {
		return true
	}
	have, ascii := alphanumerics(v.Text())
	need, _ := alphanumerics(want.Text())
	return !ascii || need&^have == 0
}

// explains reports whether a conversion makes an example's value out of v.
func (p *Problem) explains(x Example, v *data.Value, c *conversion) bool {
	if x.Want == nil && p.Column == nil {
		return false // no conversion makes a value absent
	}
	got := c.of(v, x.Env)
	return p.matches(x.Want, got) ||
		data.Blank(v) && data.Blank(got) && data.Empty(x.Want) && p.Column != nil && !c.lossy
}

// coincidence is what a match costs more because it could well have come about by chance.
func (p *Problem) coincidence(m match, akin float64, matched []Example) (cost weight.Bits) {
	telling := seq.Drop(matched, p.Unchanged)
	values := seq.Drop(Wants(telling), data.Blank)
	striking := !m.Common && seq.Some(values, data.Distinctive)
	switch {
	case len(values) == 0 && akin < lexicon.Related && !m.Trusted && !m.Fact:
		cost += weight.Implausible // it would only say whether the source is there
	case len(telling) == 0:
		cost += weight.Hint.If(m.edits || m.Names || data.InPath(m.Pointer))
	case len(values) == 0:
		cost += weight.Hint.If(m.lossy || m.Column != nil && !m.Trusted)
	case m.Common && !data.Varied(Wants(telling)) && (m.Column != nil || akin < lexicon.Related):
		cost += p.bits(values[0]) + weight.Hint
	case m.Column != nil && !m.Trusted && telling[0].Call != nil && telling[0].Call.During(values[0]):
		cost += weight.Miss // two clocks agree
	}
	newKey := p.Creating && p.Column != nil && p.Column == p.Column.Table.Key && akin <= lexicon.Alike
	// A 1 or a 0 of another name is no flag.
	cost += weight.Implausible.If(len(matched) > 0 && akin < lexicon.Related &&
		matched[0].Want.Kind() == jsontree.Bool &&
		matched[0].Value(m.Source).Kind() == jsontree.Number && m.IsArgument())
	code := p.Quoting && !lexicon.IDLike(p.Name) && !lexicon.Value.Has(p.Name)
	return cost + weight.Miss.If(!striking && (newKey || code)) -
		weight.Name.If(m.Name == "count" && m.Fact && lexicon.Affected.In(p.Name))
}

// rest explains the examples in which a source is absent.
func (p *Problem) rest(others []Example) Candidate {
	rest := p.fitSome(others)
	// A few entities lack a formula's source only because no response showed it.
	if p.Computing && 5*rest.Misses <= 2*len(others) {
		rest.Cost, rest.Misses = rest.Cost-weight.Miss.Each(rest.Misses), 0
	}
	return rest
}

func (p *Problem) copyOf(m match, rest *Candidate) Candidate {
	x, otherwise := p.emptied(m), p.Otherwise
	c := Candidate{Rule: Rule{Uses: []*Source{m.Source}, edits: m.edits}, Cost: m.cost, Misses: m.misses}
	if rest != nil {
		otherwise = include(&c, *rest)
		c.Cost += weight.Optional
	}
	if c.Rule.Expr = x; otherwise != nil {
		c.Rule.Expr = model.If{Cond: model.Present{Of: m.Expr}, Then: x, Else: otherwise}
	}
	if m.IsArgument() && p.depth == 1 && !m.inside {
		c.Rule.Setter = &Setter{Column: p.Column, Pointer: m.Pointer, Convert: cmp.Or(m.spares, m.conversion).apply,
			Edits: m.edits}
	}
	return c
}

// emptied makes an empty value come out as the examples spell it.
func (p *Problem) emptied(m match) model.Expr {
	x := m.apply(m.Expr)
	for _, example := range seq.Keep(m.given, func(x Example) bool { return data.Empty(x.Want) }) {
		if got := m.of(example.Value(m.Source), example.Env); data.Blank(got) && !jsontree.Equal(got, example.Want) {
			none := model.Or{model.Empty{Of: x}, model.Same{Left: x, Right: model.Const{Value: got}}}
			return model.If{Cond: none, Then: model.Const{Value: example.Want}, Else: x}
		}
	}
	return x
}

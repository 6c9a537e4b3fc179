package formulas

import (
	"math"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	add := func(name, doc string, propose func(derivation) []rules.Candidate) {
		contest.Add(proposer{Name: name, Doc: doc, Least: weight.Any, Propose: func(q question) []candidate {
			d, possible := q.derivation()
			if !possible {
				return nil
			}
			return d.formulas(propose(d))
		}})
	}
	add("copy", "a copy or conversion of another column, or of a parent's", derivation.copies)
	add("template", "fixed text around other columns and those of parents", derivation.templates)
	add("arithmetic", "the product, sum or difference of two numbers", derivation.arithmetic)
	add("links", "links that come in objects and lists, or take another form by status or parent", derivation.links)
}

// derivation asks how a column is made from the other columns of its entity and of its parents.
type derivation struct {
	question
	rules.Problem
	stored weight.Bits
}

// routedSource is a column that a formula may read, and the references on the way there.
type routedSource struct {
	*rules.Source
	route schema.Route
}

func (l *learner) sourcesOf(t *schema.Table) []routedSource {
	if l.sources[t] != nil {
		return l.sources[t]
	}
	readable := func(col *schema.Column) bool {
		return !col.Noisy && (col.Member != nil || col.Target != nil) && len(col.Series) > 0
	}
	var all []routedSource
	for _, src := range rules.Columns(seq.Keep(t.Data(), readable), nil, 0) {
		src.Primary = src.Column == t.Key || l.sent[src.Column]
		all = append(all, routedSource{src, nil})
	}
	for _, r := range seq.Keep(l.Routes(t), func(r schema.Route) bool {
		return r.Upward() && seq.Every(r.Columns(), readable)
	}) {
		columns := seq.Keep(r.To().Data(), func(col *schema.Column) bool {
			return readable(col) && col.Options() == nil && (len(r) == 1 || lexicon.Identifying(col.Label())) &&
				!col.IsTime()
		})
		for _, src := range rules.Columns(columns, r.Rows(), weight.Faint.Each(len(r))) {
			all = append(all, routedSource{src, r})
		}
	}
	l.sources[t] = all
	return all
}

func (q question) derivation() (derivation, bool) {
	col := q.col
	if q.last.col == col {
		return q.last, q.last.Examples != nil
	}
	q.last = derivation{question: q,
		Problem: rules.Problem{Run: q.run, Name: col.Label(), Column: col, Computing: true}}
	d := &q.last
	fresh, all := samples(col, 24)
	if q.sent[col] || len(all) == 0 || !data.Varied(valuesOf(all)) && !col.Variant {
		return *d, false
	}
	for _, src := range q.sourcesOf(col.Table) {
		own := src.route == nil
		if own && (col.IsTime() || src.Column == col || !col.Variant && src.Column.Member == col.Member) ||
			src.Column != col && q.dependsOn(src.Column, col) ||
			seq.Some(src.route, func(s schema.Step) bool { return s.Column == col || q.of[s.Column] != nil }) {
			continue
		}
		if d.Sources = append(d.Sources, src.Source); own && src.Column.Target != nil &&
			seq.Some(src.Column.Distinct(), data.Blank) {
			text := model.Concat{model.Coalesce{model.WhenEmpty{Of: src.Expr}, model.Text("")}}
			d.Conditions = append(d.Conditions,
				&rules.Source{Expr: model.Compare{Op: model.In, Left: text, Right: model.Text(",0")},
					Column: src.Column})
		}
	}
	d.stored = storing(valuesOf(fresh))
	d.Examples = seq.Map(all, func(s sample) rules.Example {
		moment := sample{entity: s.entity, epoch: s.epoch}
		if q.situations[moment] == nil {
			q.situations[moment] = &rules.Situation{Env: q.envAt(s)}
		}
		return rules.Example{Situation: q.situations[moment], Want: s.value}
	})
	return *d, true
}

// formulas keeps the rules that are cheaper than storing the column, or nearly, and that held through the writes.
func (d derivation) formulas(found []rules.Candidate) (all []candidate) {
	for _, c := range seq.Head(search.Rank(found), 4) {
		cost := weight.Formula + c.Cost + weight.Miss.If(c.Misses > 0) - d.stored
		if cost > weight.Rival || !d.keepsUp(c.Rule) {
			continue
		}
		reads := seq.Map(c.Rule.Uses, func(src *rules.Source) *schema.Column { return src.Column })
		reads = seq.Drop(reads, func(read *schema.Column) bool { return read == nil || read == d.col })
		all = append(all, search.Offer(&Formula{Expr: c.Rule.Expr, Reads: reads}, cost)...)
	}
	return all
}

// keepsUp reports whether a rule held through the recording's writes. Entities may be exceptions from the start, as
// imported ones are, but one that fitted must not stop fitting, and most new ones must fit.
func (d derivation) keepsUp(rule rules.Rule) bool {
	var born, misfits int
	col := d.col
	for _, e := range seq.Thin(seq.Keep(col.Table.Entities,
		func(e *schema.Entity) bool { return seq.Last(col.Series[e]).Epoch > 0 }), 60) {
		fitted := false
		for i, o := range seq.Thin(col.Series[e], 12) {
			if !e.AliveIn(o.Epoch) || o.Inferred {
				continue
			}
			fits := jsontree.Equal(d.EnvAt(e, o.Epoch).Eval(rule.Expr), o.Value)
			inputsSeen := seq.Every(rule.Uses, func(src *rules.Source) bool {
				return src.Column == nil || src.Column.Table != col.Table || src.Column.SeenIn(e, o.Epoch)
			})
			if fitted && !fits && inputsSeen {
				return false
			}
			if fitted = fitted || fits; i == 0 && e.Born != nil && (fits || inputsSeen) {
				born, misfits = born+1, misfits+seq.OneIf(!fits)
			}
		}
	}
	return 2*misfits <= born && (misfits == 0 || born > 2)
}

// copies also tries a variant on just the entities that show it otherwise than the member's main column does.
func (d derivation) copies() []rules.Candidate {
	found := d.Copies()
	if main := seq.First(d.col.Table.Columns,
		func(other *schema.Column) bool { return other.Member == d.col.Member }); main != d.col {
		d.Examples = seq.Drop(d.Examples,
			func(x rules.Example) bool { return jsontree.Equal(x.Want, x.Env.Row.Stored(main.Name)) })
		for _, c := range d.Copies() {
			c.Cost += max(d.stored-storing(rules.Wants(d.Examples)), 0) // it is credited with those alone
			found = append(found, c)
		}
	}
	return found
}

// templates leaves out the entities that have no value and, failing that, those whose parents are not known.
func (d derivation) templates() []rules.Candidate {
	if !d.col.Is(jsontree.String) {
		return nil
	}
	all := d.Examples
	attempt := func(subset []rules.Example) []rules.Candidate {
		if d.Examples = subset; !data.Varied(rules.Wants(subset)) || 2*len(subset) <= len(all) {
			return nil
		}
		return d.Templates()
	}
	filled := seq.Drop(all, func(x rules.Example) bool { return data.Empty(x.Want) })
	if found := attempt(filled); found != nil || len(filled) == 0 || len(d.Routes(d.col.Table)) == 0 {
		return found
	}
	known := func(x rules.Example) int {
		return seq.Count(d.Sources, func(src *rules.Source) bool { return x.Value(src) != nil })
	}
	most := known(seq.Most(filled, known))
	if whole := seq.Keep(filled, func(x rules.Example) bool {
		return 10*known(x) >= 8*most
	}); len(whole) < len(filled) {
		return attempt(whole)
	}
	return nil
}

// mostOperands is how many of an entity's numbers are tried in pairs.
const mostOperands = 24

func (d derivation) arithmetic() (all []rules.Candidate) {
	if !d.col.Is(jsontree.Number) || d.col.Ref != nil ||
		len(data.Distinct(seq.Drop(rules.Wants(d.Examples), data.Blank))) < 3 {
		return nil
	}
	sample := seq.First(d.Examples, func(x rules.Example) bool { return !data.Blank(x.Want) })
	want, _ := sample.Want.Float()
	numbers := seq.Head(seq.Keep(d.Sources, func(src *rules.Source) bool {
		col := src.Column
		return col.Ref == nil && col.Is(jsontree.Number) && !col.IsTime() && len(col.Distinct()) > 1 &&
			!lexicon.IDLike(col.Name)
	}), mostOperands)
	values := seq.Map(numbers, func(src *rules.Source) float64 { f, _ := sample.Value(src).Float(); return f })
	for i, a := range numbers {
		for j, b := range numbers {
			for k, result := range [...]float64{values[i] * values[j], values[i] + values[j], values[i] - values[j]} {
				if a.Column == b.Column || k < 2 && j < i || math.Abs(result-want) > math.Abs(want)/1e9 {
					continue
				}
				x := [...]model.Expr{model.Product{a.Expr, b.Expr}, model.Add{a.Expr, b.Expr},
					model.Add{a.Expr, model.Product{b.Expr, model.Text("-1")}}}[k]
				if d.Holds(x, d.Examples) {
					all = append(all,
						search.Offer(rules.Rule{Expr: x, Uses: []*rules.Source{a, b}}, 2*weight.Source)...)
				}
			}
		}
	}
	return all
}

func (d derivation) links() []rules.Candidate {
	if len(d.Examples) < 3 || !seq.Some(d.Examples, func(x rules.Example) bool {
		return x.Want.Len() < 8 && strings.Contains(x.Want.String(), "/") && len(data.Texts(x.Want)) < 8
	}) {
		return nil
	}
	d.Sources = seq.Map(d.Sources, func(src *rules.Source) *rules.Source {
		if !src.Common || lexicon.Status.In(src.Name) {
			return src
		}
		plain := *src
		plain.Common = false
		return &plain
	})
	c := d.Fit(d.Examples)
	choice, _ := c.Rule.Expr.(model.Switch)
	if c.Misses > 0 || 2*len(choice.Cases) > len(d.Examples) ||
		!seq.Some(c.Rule.Uses, func(src *rules.Source) bool { return !src.Common && src.Name != "" }) {
		return nil
	}
	c.Cost = weight.Tie + min(c.Cost, d.stored/2) // its parts have each paid for themselves
	return []rules.Candidate{c}
}

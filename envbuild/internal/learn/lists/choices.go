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

func init() {
	contest.Add(proposer{Name: "choice",
		Doc:     "a flag or one of a few words, each standing for a simple condition or for none",
		Propose: choices})
	contest.Add(
		proposer{
			Name:    "keywords",
			Doc:     `a value of the field that it is named after, apart from a few words such as "open"`,
			Propose: keywords,
		},
	)
}

// The most words that a choice has, and the longest that one is.
const mostWords, longestWord = 4, 23

func choices(q question) []candidate {
	sent := data.Distinct(q.sent)
	if len(sent) == 0 || len(sent) > mostWords ||
		!seq.Every(sent, func(v *data.Value) bool { return v.IsScalar() && len(v.Text()) <= longestWord }) {
		return nil
	}
	byColumn := seq.GroupBy(q.Table.Restrictions(), func(r schema.Restriction) *schema.Column { return r.Column })
	return seq.Map(byColumn, func(options []schema.Restriction) candidate {
		col, choice := options[0].Column,
			model.Switch{On: model.Arg(q.pointer), Cases: map[string]model.Expr{}, Default: model.And{}}
		c := q.offer(choice, col, "chooses by "+col.Label(),
			weight.Choosing-weight.FieldName.Times(col.Affinity(data.LastName(q.pointer))))
		c.Rule.Only = slices.Clone(sent)
		for _, v := range sent {
			r := q.meaningOf(v, options)
			if choice.Cases[model.CaseOf(v)] = r.Cond; r.Cond == nil {
				choice.Cases[model.CaseOf(v)] = model.And{}
				continue
			}
			named := words.Affinity(r.Name, v.Text()) >= lexicon.Related
			c.Cost += weight.Slight.If(!named && data.Opposite(v) == nil) - weight.Conversion.If(named)
			if opposite := data.Opposite(v); opposite != nil && len(sent) == 1 {
				choice.Cases[model.CaseOf(opposite)], c.Rule.Only = model.Not{Cond: r.Cond}, append(c.Rule.Only,
					opposite)
			}
			siblings, conditions := siblingsOf(v, r, options)
			for i, word := range siblings {
				if !seq.Some(c.Rule.Only, func(known *data.Value) bool { return jsontree.Equal(known, word) }) {
					choice.Cases[model.CaseOf(word)], c.Rule.Only = conditions[i], append(c.Rule.Only, word)
				}
			}
		}
		c.Cost = max(c.Cost, weight.Hint)
		return c
	})
}

var likeWords = search.NewAbility("filter/like-words",
	"if DELETED_ONLY chooses the deleted rows, ACTIVE_ONLY chooses the active ones")

// siblingsOf returns, for a word that holds the value which it chooses, the like words for the column's other values.
func siblingsOf(word *data.Value, chosen schema.Restriction, options []schema.Restriction) (all []*data.Value,
	conditions []model.Expr) {
	isValue := func(r schema.Restriction) bool {
		same, is := r.Cond.(model.Same)
		return is && same.Right.(model.Const).Value.Text() == r.Name && r.Name != ""
	}
	for _, spell := range []func(string) string{strings.ToUpper, strings.ToLower} {
		before, after, holds := strings.Cut(word.Text(), spell(chosen.Name))
		for _, other := range seq.Keep(options, isValue) {
			if holds && before+after != "" && isValue(chosen) && likeWords.On() {
				all, conditions = append(all, jsontree.NewString(before+spell(other.Name)+after)), append(conditions,
					other.Cond)
			}
		}
	}
	return all, conditions
}

// meaningOf returns the condition that one word stands for, or the zero one if it is no better than none.
func (q question) meaningOf(word *data.Value, options []schema.Restriction) schema.Restriction {
	given := seq.Keep(q.trials, func(t *trial) bool { return jsontree.Equal(t.call.Args.At(q.pointer), word) })
	without := misses(given)
	return search.Cheapest(options, func(r schema.Restriction) weight.Bits {
		passes, named := (&Filter{Cond: r.Cond}).try(given), words.Affinity(r.Name, word.Text())
		if passes == nil || misses(given, passes) >= without && named < lexicon.Related {
			return weight.Impossible
		}
		return r.Cost + weight.Row.Each(misses(given, passes)) - weight.Name.Times(named)
	})
}

func keywords(q question) []candidate {
	fit := func(f field) float64 { return f.affinity(data.LastName(q.pointer)) - float64(f.cost/weight.Row) }
	f := seq.Most(q.fieldsOf(q.Table), fit)
	if !q.plain() || fit(f) <= lexicon.Alike || !f.enumerated() {
		return nil
	}
	q.sent = data.Distinct(seq.Keep(q.sent, func(v *data.Value) bool {
		return interp.Call("form", v).Text() == "string" && !strings.ContainsAny(v.Text(), ",|!") && !f.holds(v)
	}))
	return seq.Map(choices(q), func(c candidate) candidate {
		choice := c.Rule.Cond.(model.Switch)
		choice.Default = model.Matches{Table: q.Table.Name, Arg: q.pointer, Field: f.expr,
			Dialects: []model.Dialect{model.FilterText}}
		return q.withWildcards(q.offer(choice, c.Rule.Column,
			f.name+" equals this; also "+jsontree.NewArray(q.sent...).String(),
			c.Cost-weight.Faint), f)
	})
}

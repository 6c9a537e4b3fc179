package lists

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "search", Doc: "text to look for in one or several columns", Propose: searches})
}

// mostSearched is how many of the columns that hold a term are tried in pairs.
const mostSearched = 12

func searches(q question) (all []candidate) {
	if len(q.sent) == 0 || !seq.Every(q.sent, data.Is(jsontree.String)) {
		return nil
	}
	texts := seq.Keep(q.Table.Data(), func(col *schema.Column) bool {
		return col.Member != nil && !col.Variant && (col.Ref == nil || !col.IsInteger()) && !col.IsTime()
	})
	usual := seq.Keep(texts, func(col *schema.Column) bool {
		return (lexicon.Title.In(col.Name) || lexicon.Prose.In(col.Name)) && col.Is(jsontree.String) &&
			!strings.Contains(col.Name, "url")
	})
	titles := seq.Keep(usual, func(col *schema.Column) bool { return lexicon.Title.Has(col.Label()) })
	plain := seq.Keep(usual, func(col *schema.Column) bool {
		return lexicon.Title.Has(col.Label()) || lexicon.Prose.Has(col.Label())
	})
	holding := seq.Keep(texts, func(col *schema.Column) bool {
		return seq.Some(q.trials, func(t *trial) bool {
			term := t.call.Args.At(q.pointer)
			return !data.Empty(term) &&
				seq.Some(t.shown, func(row *interp.Row) bool {
					return interp.Holds(model.HasParts, row.Stored(col.Name), term)
				})
		})
	})
	sets := [][]*schema.Column{plain, usual, titles}
	for i, a := range seq.Head(holding, mostSearched) {
		sets = append(sets, seq.Unique(append(slices.Clip(plain), a)), []*schema.Column{a})
		for _, b := range holding[:i] {
			sets = append(sets, []*schema.Column{a, b})
		}
	}
	sets = append(sets, holding)
	for i, set := range sets {
		if len(set) == 0 ||
			seq.Some(sets[:i], func(earlier []*schema.Column) bool { return slices.Equal(earlier, set) }) {
			continue
		}
		within := model.Apply{Func: "flatten", Of: model.Array(seq.Map(set, (*schema.Column).Expr))}
		for j, op := range []model.Op{model.Contains, model.HasParts, model.HasWords} {
			cost := weight.Slight + weight.Tie.Each(i) + weight.Nuance.Each(j) +
				weight.Idle.If(!lexicon.Search.In(data.LastName(q.pointer)))
			says := strings.Join(seq.Map(set, (*schema.Column).Label), " or ") + " " + op.Phrase() + " this"
			all = append(all, q.offer(model.Compare{Op: op, Left: within, Right: model.Arg(q.pointer)}, set[0],
				says, cost))
		}
	}
	return all
}

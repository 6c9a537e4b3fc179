package rules

import (
	"cmp"
	"slices"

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
	contest.Add(
		proposer{
			Name:    "parts",
			Doc:     "an object or a short array, each part explained on its own",
			Least:   -weight.Rival,
			Propose: assembled,
		},
	)
	contest.Add(proposer{Name: "appended", Doc: "an earlier or sent list with one more object", Propose: appended})
	contest.Add(proposer{Name: "filled", Doc: "a sent list with each of its objects filled in", Propose: filled})
}

// mostParts is the size of the largest value that is taken apart.
const mostParts = 200

func assembled(p *Problem) []Candidate {
	sample := seq.Prefer(p.wants(), data.HasItems)
	if sample.Len() == 0 || seq.Every(p.Examples, p.Unchanged) || len(data.Texts(sample)) > mostParts ||
		!seq.Every(p.wants(), func(v *data.Value) bool {
			return v.Kind() == sample.Kind() && (v.Kind() == jsontree.Object || v.Len() == sample.Len())
		}) {
		return nil
	}
	c, fixed := Candidate{Cost: weight.Container}, true
	part := func(name string, of func(*data.Value) *data.Value) model.Expr {
		found := p.part(name, Parts(p.Examples, of))
		// A like name makes one part certain, not the whole more likely.
		found.Cost = max(found.Cost, weight.Faint)
		_, isConst := found.Rule.Expr.(model.Const)
		fixed = fixed && isConst && found.Misses == 0
		return include(&c, found)
	}
	if sample.Kind() == jsontree.Array {
		items := make(model.Array, sample.Len())
		for i := range items {
			items[i] = part(p.Name, func(v *data.Value) *data.Value { return v.Index(i) })
		}
		c.Rule.Expr, c.Cost = items, c.Cost+weight.Implausible.If(p.Updating)
	} else {
		names := seq.Unique(seq.FlatMap(p.wants(), (*data.Value).Names))
		c.Rule.Expr = &model.Object{Fields: seq.Map(names, func(name string) model.Field {
			return model.Field{Name: name, Value: part(name, func(v *data.Value) *data.Value { return v.Get(name) })}
		})}
	}
	if fixed || p.Updating && c.Misses > 0 {
		return nil
	}
	return []Candidate{c}
}

// part explains one part of each example's value.
func (p *Problem) part(name string, examples []Example) Candidate {
	return Problem{
		Run: p.Run, Sources: p.Sources, Name: name, Creating: p.Creating ||
			p.Updating, Computing: p.Computing, Quoting: p.Quoting,
		Tickets: p.Tickets, within: cmp.Or(p.Column, p.within), depth: 2 * seq.OneIf(p.Computing), searches: p.searches,
	}.Fit(examples)
}

// sentLists returns the arguments with a kindred name that are lists, if the value is a list of objects.
func (p *Problem) sentLists() (lists []*Source, ofObjects bool) {
	if p.Computing || !seq.Some(p.wants(), func(v *data.Value) bool { return v.Index(0).Kind() == jsontree.Object }) {
		return nil, false
	}
	return seq.Keep(p.Sources, func(src *Source) bool {
		return src.IsArgument() && p.affinity(src.Name) > lexicon.Similar &&
			seq.Some(p.Examples, func(x Example) bool { return x.Value(src).Index(0) != nil })
	}), true
}

func appended(p *Problem) (all []Candidate) {
	bases, ofObjects := p.sentLists()
	if !ofObjects || p.Column == nil {
		return nil
	}
	if p.Updating {
		bases = slices.Insert(bases, 0, &Source{Expr: p.oldValue()})
	}
	for _, base := range bases {
		var added []Example
		for _, x := range p.Examples {
			if extra := data.Without(interp.Items(x.Want), interp.Items(x.Value(base))); len(extra) == 1 {
				added = append(added, Example{Situation: x.Situation, Want: extra[0]})
			}
		}
		if len(added) == 0 {
			continue
		}
		item := p.part(p.Name, added)
		x := model.Put{Into: base.Expr, Items: item.Rule.Expr, Key: p.Column.ItemKey()}
		// A new item with a generated part cannot be given again, so it is enough that each list grew by it.
		grew := len(added) == len(p.Examples) && item.Misses == 0 && !base.IsArgument() &&
			seq.Every(p.Examples, func(x Example) bool { return x.Want.Len() == x.Value(base).Len()+1 })
		if grew || p.Holds(x, p.Examples) {
			all = append(all, offer(x, weight.Slight+item.Cost, append(item.Rule.Uses, base)...)...)
		}
	}
	return all
}

func filled(p *Problem) []Candidate {
	lists, _ := p.sentLists()
	return seq.FlatMap(lists, func(list *Source) []Candidate {
		given, others := having(p.Examples, list)
		if !seq.Every(given, func(x Example) bool { return x.Value(list).Len() == x.Want.Len() }) {
			return nil
		}
		var items []Example
		for _, x := range given {
			for i, want := range x.Want.Items() {
				s := &Situation{Call: x.Call.ForItem(x.Value(list).Items()[i]), Env: x.Env.WithRow(x.Env.Row)}
				s.Env.Args, items = s.Call.Args, append(items, Example{Situation: s, Want: want})
			}
		}
		sources := Arguments(seq.Map(items, func(x Example) *schema.Call { return x.Call }))
		for _, src := range sources {
			src.Far += weight.Conversion.If(!data.Within(src.Pointer, data.Item))
		}
		each := Problem{
			Run:      p.Run,
			Sources:  append(sources, seq.Drop(p.Sources, (*Source).IsArgument)...),
			Name:     p.Name,
			Creating: true,
		}.Fit(items)
		convert := func(of model.Expr) model.Expr { return model.Map{Of: of, Value: each.Rule.Expr} }
		c := Candidate{Rule: Rule{Expr: convert(list.Expr), Uses: []*Source{list}}, Cost: weight.Slight + each.Cost,
			Misses: each.Misses}
		otherwise := p.Otherwise
		if len(others) > 0 {
			otherwise = include(&c, p.fitSome(others))
		}
		if otherwise != nil {
			c.Rule.Expr = model.Coalesce{c.Rule.Expr, otherwise}
		}
		if p.depth == 1 {
			c.Rule.Setter = &Setter{Column: p.Column, Pointer: list.Pointer, Convert: convert}
		}
		return []Candidate{c}
	})
}

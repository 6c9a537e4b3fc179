package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// conversion is a way in which one value may become another.
type conversion struct {
	apply    func(model.Expr) model.Expr
	function string // set if all it does is call this
	cost     weight.Bits
	lossy    bool // many values give the same result, so a match proves less
	edits    bool // it changes the old value rather than replacing it
	extracts bool // it takes a part of a text
	measures bool // it gives the length of a text, which says nothing of a number
	respells bool // it only drops characters, changes their case or adds punctuation

	spares *conversion // set if it is this one, but keeps the old value where this would leave none
}

// of converts a value, without building an expression where it can: this is the search's innermost step.
func (c *conversion) of(v *data.Value, env *interp.Env) *data.Value {
	if c.function != "" {
		return interp.Call(c.function, v)
	}
	return env.Eval(c.apply(model.Const{Value: v}))
}

// AsIs converts nothing.
func AsIs(x model.Expr) model.Expr { return x }

// calling returns conversions that call the named functions, and are otherwise like the given one.
func calling(names string, like conversion) []conversion {
	return seq.Map(strings.Fields(names), func(name string) conversion {
		like.function, like.apply = name, func(x model.Expr) model.Expr { return model.Apply{Func: name, Of: x} }
		return like
	})
}

var (
	unconverted = append([]conversion{{apply: AsIs, cost: weight.Tie}},
		calling("first", conversion{cost: weight.Slight})...)
	toKind = map[jsontree.Kind][]conversion{
		jsontree.Bool: slices.Concat(calling("bool", conversion{}), calling("not", conversion{cost: weight.Conversion}),
			[]conversion{
				{apply: func(x model.Expr) model.Expr { return model.Not{Cond: model.Empty{Of: x}} },
					cost:  weight.Lossy,
					lossy: true},
			}),
		jsontree.Number: slices.Concat(calling("number bit", conversion{}),
			calling("bytes characters", conversion{cost: weight.Lossy, lossy: true, measures: true}),
			calling("count", conversion{cost: weight.Lossy, lossy: true}),
			calling("words", conversion{cost: weight.Lossy, lossy: true, measures: true}),
			calling("sum", conversion{cost: weight.Lossy, lossy: true})),
		jsontree.String: slices.Concat(
			calling("text", conversion{respells: true}),
			calling("lower upper trim trim-lower unmark unmark-lower capital",
				conversion{cost: weight.Respelling, respells: true}),
			calling("slug slug-unicode snake", conversion{cost: weight.Conversion, respells: true}),
			calling("base dir ext stem", conversion{cost: weight.Conversion, respells: true, extracts: true}),
			calling("json untag unbase64", conversion{cost: weight.Conversion})),
		jsontree.Array:  calling("list parse", conversion{cost: weight.Respelling}),
		jsontree.Object: calling("list parse", conversion{cost: weight.Respelling}),
	}
	toBase64 = calling("base64 base64url base64-lines", conversion{cost: weight.Conversion})
	toDigit  = conversion{cost: weight.Respelling, apply: func(x model.Expr) model.Expr {
		return model.Apply{Func: "text", Of: model.Apply{Func: "bit", Of: x}}
	}}
	base64Text = regexp.MustCompile(`^[\w+/=\n-]+$`)
	hashes     = map[int]string{32: "md5", 40: "sha1", 64: "sha256"}
)

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdef") == "" }

// conversions returns those that could give a value like the sample.
func (p *Problem) conversions(sample *data.Value) []conversion {
	all := slices.Concat(toKind[sample.Kind()], unconverted)
	if text := sample.Text(); sample.Kind() == jsontree.String {
		if base64Text.MatchString(text) && interp.Call("unbase64", sample).Text() != text {
			all = append(all, toBase64...)
		}
		if isHex(text) {
			all = append(all, calling(hashes[len(text)], conversion{cost: weight.Hash})...)
		}
		if strings.Count(text, "/") == 1 {
			all = append(all, calling("media-type", conversion{cost: weight.Conversion})...)
		}
		if len(text) <= 1 {
			all = append(all, toDigit)
		}
	}
	if _, format, isTime := interp.ReadTime(sample); isTime {
		all = append(all,
			conversion{apply: func(x model.Expr) model.Expr { return model.AsTime{Of: x, Format: format} },
				cost: 2 * weight.Tie})
	}
	if p.Column != nil && !p.Computing {
		all = append(all, p.lookups()...)
		all = slices.Concat(all, p.edits(all), p.withFixedItems(all), p.sparing(all))
	}
	return all
}

// lookups turn what a request calls an entity by into what the column holds.
func (p *Problem) lookups() []conversion {
	to := p.Column.Target
	if to == nil {
		return nil
	}
	return seq.FlatMap(to.Table.Data(), func(from *schema.Column) []conversion {
		if from != to && (!lexicon.Identifying(from.Label()) || !from.IsScalar()) {
			return nil
		}
		lookup := func(x model.Expr) model.Expr {
			return model.Lookup{Table: to.Table.Name, From: from.Name, To: to.Name, Of: x}
		}
		cost := weight.Respelling.If(from != to) + 3*weight.Tie
		if !p.Column.Ref.Many {
			return []conversion{{apply: lookup, cost: cost}}
		}
		return []conversion{
			{apply: lookup, cost: cost},
			{apply: func(x model.Expr) model.Expr { return lookup(model.Apply{Func: "list", Of: x}) },
				cost: cost + weight.Respelling/2},
			{
				apply: func(x model.Expr) model.Expr { return lookup(model.Pluck{Of: x, Value: from.Label()}) },
				cost:  cost + weight.Respelling,
			},
		}
	})
}

var spareOld = search.NewAbility("value/ignored-blanks",
	"an update that ignores a null, an empty value or an unknown id, as it does a missing one")

// sparing returns the plainest conversions in the forms that never clear the column.
func (p *Problem) sparing(plain []conversion) (all []conversion) {
	if !seq.Some(p.Examples, func(x Example) bool { return p.Unchanged(x) && !data.Empty(x.Want) }) || !spareOld.On() {
		return nil
	}
	isNull := func(x model.Expr) model.Expr {
		return model.Same{Left: x, Right: model.Const{Value: jsontree.NewNull()}}
	}
	isEmpty := func(x model.Expr) model.Expr { return model.Empty{Of: x} }
	for _, c := range seq.Keep(plain, func(c conversion) bool { return c.cost <= weight.Slight }) {
		for i, ignored := range []func(model.Expr) model.Expr{isNull, isEmpty} {
			cost := c.cost + weight.Conversion + weight.Nuance.Each(i)
			all = append(all, conversion{spares: &c, cost: cost, apply: func(x model.Expr) model.Expr {
				return model.If{Cond: ignored(c.apply(x)), Then: p.oldValue(), Else: c.apply(x)}
			}})
		}
	}
	return all
}

var addFixed = search.NewAbility("value/fixed-items",
	"a sent list, and what the application always adds to it, such as its own user")

func (p *Problem) withFixedItems(plain []conversion) []conversion {
	always := seq.Keep(p.Examples[0].Want.Items(), func(item *data.Value) bool {
		return item.IsScalar() &&
			seq.Every(p.Column.Distinct(), func(v *data.Value) bool { return data.Holds(v, item.Text()) })
	})
	if len(always) == 0 || !p.Column.Is(jsontree.Array) || len(p.Column.Distinct()) < 2 || !addFixed.On() {
		return nil
	}
	return seq.Map(plain, func(c conversion) conversion {
		return conversion{cost: c.cost + weight.Source, apply: func(x model.Expr) model.Expr {
			return model.Put{Into: c.apply(x), Items: model.Const{Value: jsontree.NewArray(always...)}}
		}}
	})
}

// edits are the conversions that change an old list, object or number by the value.
func (p *Problem) edits(plain []conversion) (all []conversion) {
	if !p.Updating {
		return nil
	}
	old := p.oldValue()
	add := func(cost weight.Bits, apply func(model.Expr) model.Expr) {
		all = append(all, conversion{apply: apply, cost: cost + weight.Slight - weight.Adding.If(p.Adds), edits: true})
	}
	switch col := p.Column; {
	case col.Is(jsontree.Array):
		for _, c := range plain {
			add(c.cost, func(x model.Expr) model.Expr {
				return model.Put{Into: old, Items: c.apply(x), Key: col.ItemKey()}
			})
			add(c.cost+weight.Tie, func(x model.Expr) model.Expr {
				return model.Drop{From: old, Values: c.apply(x), Key: col.ItemKey()}
			})
		}
	case col.Is(jsontree.Object):
		add(0, func(x model.Expr) model.Expr { return model.Merge{Into: old, Patch: x} })
		add(weight.Respelling, func(x model.Expr) model.Expr { return model.Merge{Into: old, Patch: x, Deep: true} })
		add(weight.Respelling, func(x model.Expr) model.Expr { return model.Drop{From: old, Values: x} })
	case col.Is(jsontree.Number) && col.Ref == nil:
		add(weight.Lossy, func(x model.Expr) model.Expr { return model.Add{old, x} })
		add(weight.Lossy+weight.Slight, func(x model.Expr) model.Expr {
			return model.Add{old,
				model.Product{model.Apply{Func: "number", Of: x}, model.Const{Value: jsontree.NewInt(-1)}}}
		})
	}
	return all
}

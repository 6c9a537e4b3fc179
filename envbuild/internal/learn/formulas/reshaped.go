package formulas

import (
	"cmp"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(
		proposer{
			Name:    "reshaped",
			Doc:     "a member as another protocol shows it: in other JSON types, or with other spellings",
			Least:   -weight.Hint,
			Propose: reshaped,
		},
	)
}

func reshaped(q question) []candidate {
	main := seq.First(q.col.Table.Data(), func(other *schema.Column) bool { return other.Member == q.col.Member })
	_, all := samples(q.col, 24)
	all = seq.Keep(all, func(s sample) bool { return main != nil && len(main.Series[s.entity]) > 0 })
	if len(all) == 0 || main == q.col || q.col.Ref != nil || q.dependsOn(main, q.col) {
		return nil
	}
	fullest := seq.Most(all, func(s sample) int64 { return s.value.Size() })
	x := reshape(main.Expr(), main.At(fullest.entity, fullest.epoch), fullest.value)
	if none, has := q.col.UsualEmpty(); has || q.col.Is(jsontree.Array) {
		x = model.WhenEmpty{Of: x, Is: seq.Either(has, none, jsontree.NewArray())}
	}
	// A list that one protocol sorts is still that list.
	if data.Blank(fullest.value) || !seq.Every(all, func(s sample) bool {
		got := q.envAt(s).Eval(x)
		return jsontree.Equal(got, s.value) || data.SameItems(got, s.value)
	}) {
		return nil
	}
	return search.Offer(&Formula{Expr: x, Reads: []*schema.Column{main}}, -weight.Hint)
}

// reshape returns what makes one sample out of another, which is the value of an expression.
func reshape(x model.Expr, from, to *data.Value) model.Expr {
	switch to.Kind() {
	case jsontree.Array:
		return model.Map{Of: x, Value: reshape(model.Arg(data.Item), from.Index(0), to.Index(0))}
	case jsontree.Object:
		return &model.Object{Fields: seq.Map(to.Names(), func(name string) model.Field {
			own := seq.First(from.Names(), func(own string) bool { return words.Plain(own) == words.Plain(name) })
			if own == "" && name == "__typename" {
				return model.Field{Name: name, Value: model.Const{Value: to.Get(name)}}
			}
			return model.Field{
				Name: name,
				Value: reshape(model.At{Of: x, Pointer: "/" + jsontree.Token(cmp.Or(own, name))}, from.Get(own),
					to.Get(name)),
			}
		})}
	case from.Kind():
	case jsontree.String:
		return model.Apply{Func: "text", Of: x}
	case jsontree.Number:
		return model.Apply{Func: "number", Of: x}
	}
	return x
}

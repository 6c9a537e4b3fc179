package writes

import (
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// tidied gives a list that a rule has built the order and the empty form that the column's lists have.
func tidied(col *schema.Column, x model.Expr) model.Expr {
	if !col.Is(jsontree.Array) {
		return x
	}
	lists := seq.Keep(col.Distinct(), func(v *data.Value) bool { return v.Len() > 1 })
	sorted := func(of model.Expr) model.Expr { return model.SortItems{Of: of, By: col.ItemKey()} }
	if len(lists) > 2 &&
		seq.Every(lists, func(v *data.Value) bool {
			return jsontree.Equal(v, interp.Constant(sorted(model.Const{Value: v})))
		}) {
		x = sorted(x)
	}
	if empties := seq.Keep(col.Distinct(), data.Empty); len(empties) == 1 {
		x = model.WhenEmpty{Of: x, Is: empties[0]}
	}
	return x
}

// usual returns the value that a column most likely has when nothing sets it, or nil if it has no such value.
func usual(col *schema.Column) model.Expr {
	if empty := reset(col); empty != nil {
		return empty
	}
	v := seq.Most(col.Distinct(), col.Frequency)
	switch n := col.Frequency(v); {
	case col.Is(jsontree.Bool) && len(col.Distinct()) > 1 && 4*n < 3*len(col.Values()):
		return model.Const{Value: jsontree.NewBool(false)}
	case col.Options() != nil && n > 1:
		return model.Const{Value: v}
	case col.Is(jsontree.Array):
		return model.Array{}
	case lexicon.Remark.Has(col.Label()):
		return model.Text("")
	}
	return nil
}

// reset returns the empty value that a column has in some entities, or nil.
func reset(col *schema.Column) model.Expr {
	if empty, has := col.UsualEmpty(); has {
		return model.Const{Value: empty}
	}
	return nil
}

// ofSibling returns a column's value in another row that has the same parent.
func ofSibling(col, parent *schema.Column) model.Expr {
	return model.One{Of: parent.Find(parent.Expr()), Value: col.Expr()}
}

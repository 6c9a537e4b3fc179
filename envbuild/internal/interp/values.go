package interp

import (
	"math"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *Env) evalOld(x model.Old) *jsontree.Value {
	if e.Old == nil {
		return nil
	}
	return e.Old.Stored(string(x))
}

func (e *Env) evalObject(x *model.Object) *jsontree.Value {
	if x.Table != "" && e.memo != nil && e.Row != nil {
		return e.memo.show(e, x)
	}
	return e.build(x)
}

func (e *Env) build(x *model.Object) *jsontree.Value {
	names, values := make([]string, 0, len(x.Fields)), make([]*jsontree.Value, 0, len(x.Fields))
	for _, field := range x.Fields {
		if v := e.Eval(field.Value); v != nil {
			names, values = append(names, field.Name), append(values, v)
		}
	}
	return jsontree.ObjectOf(names, values)
}

func (e *Env) evalArray(x model.Array) *jsontree.Value {
	var items []*jsontree.Value
	for _, item := range x {
		if v := e.Eval(item); v != nil {
			items = append(items, v)
		}
	}
	return jsontree.NewArray(items...)
}

func (e *Env) evalConcat(x model.Concat) *jsontree.Value {
	text := make([]byte, 0, 128)
	for _, part := range x {
		v := e.Eval(part)
		if v.IsNil() {
			return nil
		}
		text = append(text, TextOf(v)...)
	}
	return jsontree.NewString(string(text))
}

func (e *Env) evalCoalesce(x model.Coalesce) *jsontree.Value {
	for _, choice := range x {
		if v := e.Eval(choice); v != nil {
			return v
		}
	}
	return nil
}

func (e *Env) evalIf(x model.If) *jsontree.Value {
	if e.Eval(x.Cond).IsTrue() {
		return e.Eval(x.Then)
	}
	return e.Eval(x.Else)
}

func (e *Env) evalSwitch(x model.Switch) *jsontree.Value {
	if chosen := x.Cases[model.CaseOf(e.Eval(x.On))]; chosen != nil {
		return e.Eval(chosen)
	}
	return e.Eval(x.Default)
}

func (e *Env) evalAdd(x model.Add) *jsontree.Value {
	terms := e.Eval(model.Array(x))
	sum := total(terms)
	if terms.Index(0).Kind() == jsontree.String {
		return jsontree.NewString(sum.Text())
	}
	return sum
}

func (e *Env) evalProduct(x model.Product) *jsontree.Value {
	product := 1.0
	for _, factor := range x {
		f, isNumber := number(e.Eval(factor))
		if !isNumber {
			return nil
		}
		product *= f
	}
	return decimal(product)
}

// decimal is absent for what JSON cannot hold.
func decimal(f float64) *jsontree.Value {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil
	}
	return jsontree.NewNumber(strconv.FormatFloat(f, 'g', 15, 64))
}

func total(terms *jsontree.Value) *jsontree.Value {
	var whole int64
	var fraction float64
	for _, term := range Items(terms) {
		if n, ok := Integer(term); ok {
			whole += n
		} else if f, ok := number(term); ok {
			fraction += f
		}
	}
	if fraction == 0 {
		return jsontree.NewInt(whole)
	}
	return decimal(float64(whole) + fraction)
}

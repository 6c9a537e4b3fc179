package interp

import (
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// setRestAside moves the members that an open operation does not know to the argument [model.Rest].
func (e *Env) setRestAside(op *model.Operation) {
	if op.Open == "" {
		return
	}
	var divide func(pointer string, v *jsontree.Value) (known, rest *jsontree.Value)
	divide = func(pointer string, v *jsontree.Value) (known, rest *jsontree.Value) {
		kept, aside := v.Edit(), jsontree.Builder{}
		for name, member := range v.Members() {
			switch at := pointer + "/" + jsontree.Token(name); {
			case op.Accepts[at] != nil:
			case acceptsBelow(op, at):
				known, rest := divide(at, member)
				kept.Set(name, known)
				aside.Set(name, rest)
			case e.Schema.Table(op.Table).shows(at[len(op.Open):]): // it would hide what the application keeps there
			default:
				kept.Set(name, nil)
				aside.Set(name, member)
			}
		}
		if rest = unlessEmpty(aside.Object()); rest == nil {
			return v, nil
		}
		return kept.Object(), rest
	}
	known, rest := divide(op.Open, e.Args.At(op.Open))
	if rest != nil {
		e.Args = e.Args.WithAt(op.Open, known)
	}
	if e.scales.as.decision == 0 || e.scales.option(e.scales.as).Ignores != string(model.Rest) {
		e.Args = e.Args.WithAt(string(model.Rest), rest)
	}
}

// shows reports whether a pointer into a row's object names one of its columns.
func (t *Table) shows(pointer string) bool { return t.Column(ArgumentName("/body"+pointer)) != nil }

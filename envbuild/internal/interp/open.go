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
	var rest *jsontree.Value
	var visit func(pointer string, v *jsontree.Value)
	visit = func(pointer string, v *jsontree.Value) {
		for name, member := range v.Members() {
			switch at := pointer + "/" + jsontree.Token(name); {
			case op.Accepts[at] != nil:
			case acceptsBelow(op, at):
				visit(at, member)
			case e.Schema.Table(op.Table).shows(at[len(op.Open):]): // it would hide what the application itself keeps there
			default:
				rest, e.Args = rest.WithAt(at[len(op.Open):], member), e.Args.WithAt(at, nil)
			}
		}
	}
	if visit(op.Open, e.Args.At(op.Open)); e.scales.as.decision == 0 || e.scales.option(e.scales.as).Ignores != string(model.Rest) {
		e.Args = e.Args.WithAt(string(model.Rest), rest)
	}
}

// shows reports whether a pointer into a row's object names one of its columns.
func (t *Table) shows(pointer string) bool { return t.Column(ArgumentName("/body"+pointer)) != nil }

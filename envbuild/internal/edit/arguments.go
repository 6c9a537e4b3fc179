package edit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// arguments reads the arguments of one declaration. The first fault is kept, and what follows it is of no use.
type arguments struct {
	*session
	*edit
	err error
}

func (s *session) argumentsOf(declared sandbox.Edit, id model.EditID) *arguments {
	e := &edit{Edit: declared, id: id}
	e.Keywords = seq.Drop(declared.Keywords, func(pair starlark.Tuple) bool {
		marks := pair[0] == starlark.String("deliberate")
		e.deliberate = e.deliberate || marks && bool(pair[1].Truth())
		return marks
	})
	return &arguments{session: s, edit: e}
}

func (a *arguments) fail(err error) { a.err = cmp.Or(a.err, err) }

// unpack is [starlark.UnpackArgs].
func (a *arguments) unpack(pairs ...any) {
	a.fail(starlark.UnpackArgs(a.Kind, a.Args, a.Keywords, pairs...))
}

// rest takes all the positional arguments after the first few, of which there must be at least so many.
func (a *arguments) rest(after, least int, what string) []string {
	if len(a.Args) < after+least {
		a.fail(fmt.Errorf("it needs at least %s", display.Count(least, what)))
		return make([]string, least)
	}
	rest := a.Args[after:]
	a.Args = a.Args[:after]
	return a.texts(rest)
}

// texts reads a string, or a list of them.
func (a *arguments) texts(v starlark.Value) []string {
	all := interp.Items(a.json(v))
	if len(all) == 0 ||
		!seq.Every(all, func(item *jsontree.Value) bool {
			return item.Kind() == jsontree.String && item.Text() != ""
		}) {
		a.fail(fmt.Errorf("%.80v is not a name, or a list of names", v))
		return []string{""}
	}
	return seq.Map(all, (*jsontree.Value).Text)
}

// json is nil for an argument that was not given.
func (a *arguments) json(v starlark.Value) *jsontree.Value {
	if v == nil {
		return nil
	}
	converted, err := sandbox.ToJSON(v)
	a.fail(err)
	return converted
}

func (a *arguments) tools(v starlark.Value) []*manifest.Tool {
	if a.err != nil {
		return nil
	}
	return seq.Unique(seq.FlatMap(a.texts(v), func(text string) []*manifest.Tool {
		tools, err := a.toolsNamed(text)
		a.fail(err)
		return tools
	}))
}

func (a *arguments) types(names ...string) []facts.Type {
	return seq.Map(names, func(name string) facts.Type {
		t, err := a.typeNamed(name)
		a.fail(err)
		return t
	})
}

// state adds a fact about some types.
func (a *arguments) state(f facts.Fact, types ...string) {
	f.Kind, f.Line, f.Types = facts.Kind(a.Kind), a.Line, a.types(types...)
	a.facts = append(a.facts, f)
}

// refusal reads the reply for a call that breaks a fact. In its texts, {value} stands for the offending value.
func (a *arguments) refusal(r *sandbox.Reply) *model.Response {
	if r == nil {
		return nil
	}
	response := &model.Response{Ordinal: interp.NoRecord, Status: r.Status, Plain: r.Plain}
	if body := a.json(r.Body); body != nil {
		response.Body = quoting(body)
		response.ContentType = seq.Either(r.Plain, "text/plain; charset=utf-8", "application/json")
	}
	if r.Status < http.StatusBadRequest &&
		!slices.ContainsFunc(a.manifest.Tools, func(t *manifest.Tool) bool { return t.Operation != nil }) ||
		r.Headers.Len() > 0 {
		a.fail(errors.New("an error here has a status of 400 or more, and no headers; use a check for anything else"))
	}
	return response
}

func quoting(v *jsontree.Value) model.Expr {
	const mark = "{value}"
	switch {
	case !strings.Contains(v.String(), mark):
		return model.Const{Value: v}
	case v.Text() == mark:
		return model.Arg("/item")
	case v.Kind() == jsontree.Array:
		return model.Array(seq.Map(v.Items(), quoting))
	case v.Kind() == jsontree.Object:
		return &model.Object{Fields: seq.Map(v.Names(), func(name string) model.Field {
			return model.Field{Name: name, Value: quoting(v.Get(name))}
		})}
	}
	return model.Concat(seq.FlatMap(strings.Split(v.Text(), mark), func(text string) []model.Expr {
		return []model.Expr{model.Arg("/item"), model.Text(text)}
	})[1:])
}

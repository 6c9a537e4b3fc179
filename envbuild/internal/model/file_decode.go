package model

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// Decode reads a file and checks that it is whole. Whether the model can run is for the interpreter to check.
func Decode(data []byte) (*File, error) {
	var e envelope
	err := json.Unmarshal(data, &e, json.RejectUnknownMembers(true))
	if err != nil {
		// A later format may have other members, and should still be told from damage.
		var head struct {
			Format string `json:"format"`
		}
		if err := json.Unmarshal(data, &head); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("it is cut short, after %d bytes", len(data))
		} else if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is {
			return nil, fmt.Errorf("it is not JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
		}
		e.Format = head.Format
	}
	switch {
	case e.Format != Format && strings.HasPrefix(e.Format, formatFamily):
		return nil, fmt.Errorf("its format is %.40q, so %w", e.Format, ErrNewer)
	case e.Format != Format:
		return nil, errors.New("its format is not " + Format)
	case err != nil:
		return nil, located(err)
	case !e.whole():
		return nil, errors.New("its content does not match its digest, so it was changed after it was written")
	}
	return e.decode()
}

// located puts a problem before its place, which can be long, and leaves out the names of Go's types.
func located(err error) error {
	problem, is := errors.AsType[*json.SemanticError](err)
	if !is {
		return err
	}
	cause := problem.Err
	if cause == nil {
		cause = errors.New("a value has the wrong type")
	}
	return fmt.Errorf("%w, at %s", cause, problem.JSONPointer)
}

type reader struct {
	templates []*Object
	depths    []int // of each template, with those that it uses written out
	deepest   int   // so far, in the text being read
}

func (e *envelope) decode() (*File, error) {
	r := new(reader)
	options := json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, x *Expr) error { return readNode(r, in, x, exprTags) }),
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, x *RowSet) error { return readNode(r, in, x, rowSetTags) }),
		// Left to itself, the decoder would read null as absent.
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, v **jsontree.Value) (err error) {
			*v, err = jsontree.DecodeWithin(in)
			return err
		}),
	)))
	for i, text := range e.Templates {
		object := new(Object)
		if err := json.Unmarshal(text, object, options); err != nil {
			return nil, fmt.Errorf("in template %d, %w", i, located(err))
		}
		r.templates, r.depths, r.deepest = append(r.templates, object), append(r.depths, r.deepest), 0
	}
	f := new(File)
	if err := json.Unmarshal(e.Content, f, options); err != nil {
		return nil, located(err)
	}
	if f.Model == nil {
		return nil, errors.New("it holds no model")
	}
	return f, nil
}

// reach refuses a depth at which the code that walks a model could run out of stack.
func (r *reader) reach(depth int) error {
	if r.deepest = max(r.deepest, depth); depth > limits.ModelNesting {
		return fmt.Errorf("its rules are nested more than %d levels deep", limits.ModelNesting)
	}
	return nil
}

func (r *reader) template(in *jsontext.Decoder) (*Object, error) {
	var n int
	if err := json.UnmarshalDecode(in, &n); err != nil {
		return nil, err
	}
	if n < 0 || n >= len(r.templates) {
		return nil, fmt.Errorf("no template %d comes before this place", n)
	}
	return r.templates[n], r.reach(in.StackDepth() + r.depths[n])
}

var errNotNode = errors.New("a node must be an object with one member")

func readNode[T comparable](r *reader, in *jsontext.Decoder, into *T, tags map[string]T) error {
	if token, err := in.ReadToken(); err != nil || token.Kind() != '{' || in.PeekKind() != '"' {
		return errNotNode
	}
	token, err := in.ReadToken()
	if err = errors.Join(err, r.reach(in.StackDepth())); err != nil {
		return err
	}
	var none T
	tag := token.String()
	switch x, isExpr := any(into).(*Expr); {
	case in.PeekKind() == 'n':
		err = errors.New("a node is null")
	case isExpr && tag == templateTag:
		*x, err = r.template(in)
	case tags[tag] != none:
		node := reflect.New(reflect.TypeOf(tags[tag]))
		err = json.UnmarshalDecode(in, node.Interface())
		*into = node.Elem().Interface().(T)
	default:
		err = fmt.Errorf("%.40q is no kind of node that can stand here", tag)
	}
	if err != nil {
		return err
	}
	if token, err := in.ReadToken(); err != nil || token.Kind() != '}' {
		return errNotNode
	}
	return nil
}

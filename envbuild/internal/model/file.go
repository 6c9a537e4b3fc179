package model

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/jsontree"
)

// Format is the name of the file format.
const Format = formatFamily + "1"

const formatFamily = "rea-model/v"

// ErrNewer reports a file of a format that this release does not read.
var ErrNewer = errors.New("it was written by a newer rea, and this one reads " + Format)

// File is a model with the Evidence that it belongs to.
type File struct {
	CaptureID  string `json:"capture_evidence_id"`
	ManifestID string `json:"manifest_evidence_id"`
	StateID    string `json:"state_evidence_id"` // by which saved states and verifiers know the model
	Model      *Model `json:"model"`
}

// envelope is the whole file. The digest is of the other two members' text without white space.
type envelope struct {
	Format string `json:"format"`
	SHA256 string `json:"sha256"`
	// Templates holds, once, each object that shows a row. A node {"template": n} stands for one that comes before it.
	Templates []jsontext.Value `json:"templates"`
	Content   jsontext.Value   `json:"content"`
}

const templateTag = "template"

func (e *envelope) digest() (string, error) {
	sum := sha256.New()
	for _, text := range append([]jsontext.Value{e.Content}, e.Templates...) {
		if err := text.Compact(); err != nil {
			return "", err
		}
		sum.Write(text)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

var tagOf = func() map[reflect.Type]string {
	tags := map[reflect.Type]string{}
	for tag, x := range exprTags {
		tags[reflect.TypeOf(x)] = tag
	}
	for tag, rows := range rowSetTags {
		tags[reflect.TypeOf(rows)] = tag
	}
	return tags
}()

// Encode writes the file. Equal models give equal bytes.
func (f *File) Encode() (_ []byte, err error) {
	w := &writer{envelope: envelope{Format: Format}, byObject: map[*Object]int{}, byText: map[string]int{}}
	w.options = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true),
		json.WithMarshalers(json.JoinMarshalers(
			json.MarshalToFunc(func(out *jsontext.Encoder, x *Expr) error { return w.node(out, *x) }),
			json.MarshalToFunc(func(out *jsontext.Encoder, rows *RowSet) error { return w.node(out, *rows) }),
		)))
	if w.Content, err = json.Marshal(f, w.options); err != nil {
		return nil, err
	}
	if w.SHA256, err = w.digest(); err != nil {
		return nil, err
	}
	data, err := json.Marshal(w.envelope, jsontext.PreserveRawStrings(true))
	return append(data, '\n'), err
}

type writer struct {
	envelope
	options  json.Options
	byObject map[*Object]int
	byText   map[string]int
}

// node writes a node as an object whose one member is named by its tag.
func (w *writer) node(out *jsontext.Encoder, node any) (err error) {
	tag, known := tagOf[reflect.TypeOf(node)]
	if !known {
		return fmt.Errorf("a model cannot hold a %T", node)
	}
	if object, is := node.(*Object); is && object.Table != "" {
		tag = templateTag
		if node, err = w.template(object); err != nil {
			return err
		}
	}
	return errors.Join(out.WriteToken(jsontext.BeginObject), out.WriteToken(jsontext.String(tag)),
		json.MarshalEncode(out, node), out.WriteToken(jsontext.EndObject))
}

func (w *writer) template(object *Object) (int, error) {
	n, known := w.byObject[object]
	if known {
		return n, nil
	}
	text, err := json.Marshal(object, w.options)
	if n, known = w.byText[string(text)]; !known {
		n, w.Templates = len(w.Templates), append(w.Templates, text)
	}
	w.byObject[object], w.byText[string(text)] = n, n
	return n, err
}

// Decode reads a file and checks that it is whole. Whether the model can run is for the interpreter to check.
func Decode(data []byte) (*File, error) {
	var e envelope
	err := json.Unmarshal(data, &e, json.RejectUnknownMembers(true))
	if err != nil {
		// A later format may have other members, and should still be told from damage.
		var head struct {
			Format string `json:"format"`
		}
		if err := json.Unmarshal(data, &head); err != nil {
			return nil, err
		}
		e.Format = head.Format
	}
	switch {
	case e.Format != Format && strings.HasPrefix(e.Format, formatFamily):
		return nil, ErrNewer
	case e.Format != Format:
		return nil, errors.New("its format is not " + Format)
	case err != nil:
		return nil, err
	}
	if sum, err := e.digest(); err != nil || sum != e.SHA256 {
		return nil, errors.New("its content does not match its digest")
	}
	return e.decode()
}

func (e *envelope) decode() (*File, error) {
	var templates []*Object
	options := json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, x *Expr) error {
			return readNode(in, x, exprTags, func(n int) Expr {
				if n < 0 || n >= len(templates) {
					return nil
				}
				return templates[n]
			})
		}),
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, rows *RowSet) error {
			return readNode(in, rows, rowSetTags, nil)
		}),
		// Left to itself, the decoder would read null as absent.
		json.UnmarshalFromFunc(func(in *jsontext.Decoder, v **jsontree.Value) (err error) {
			*v, err = jsontree.DecodeWithin(in)
			return err
		}),
	)))
	for i, text := range e.Templates {
		object := new(Object)
		if err := json.Unmarshal(text, object, options); err != nil {
			return nil, fmt.Errorf("in template %d: %w", i, err)
		}
		templates = append(templates, object)
	}
	f := new(File)
	if err := json.Unmarshal(e.Content, f, options); err != nil {
		return nil, err
	}
	if f.Model == nil {
		return nil, errors.New("it holds no model")
	}
	return f, nil
}

func readNode[T comparable](in *jsontext.Decoder, into *T, tags map[string]T, template func(int) T) error {
	var none T
	if token, err := in.ReadToken(); err != nil || token.Kind() != '{' || in.PeekKind() != '"' {
		return errors.Join(err, errors.New("a node is an object with one member"))
	}
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	switch tag := token.String(); {
	case tag == templateTag && template != nil:
		var n int
		if err := json.UnmarshalDecode(in, &n); err != nil {
			return err
		}
		if *into = template(n); *into == none {
			return fmt.Errorf("no template %d comes before this place", n)
		}
	case tags[tag] != none:
		node := reflect.New(reflect.TypeOf(tags[tag]))
		if err := json.UnmarshalDecode(in, node.Interface()); err != nil {
			return err
		}
		*into = node.Elem().Interface().(T)
	default:
		return fmt.Errorf("%.40q is no kind of node that can stand here", tag)
	}
	if token, err := in.ReadToken(); err != nil || token.Kind() != '}' {
		return errors.Join(err, errors.New("a node is an object with one member"))
	}
	return nil
}

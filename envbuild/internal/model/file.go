package model

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Format is the name of the file format.
const Format = formatFamily + "1"

const formatFamily = "rea-model/v"

// ErrNewer reports a file of a format that this release does not read.
var ErrNewer = errors.New("a newer rea wrote it, and this one reads " + Format)

// File is a model with the Evidence that it belongs to.
type File struct {
	CaptureID  string `json:"capture_evidence_id"`
	ManifestID string `json:"manifest_evidence_id"`
	StateID    string `json:"state_evidence_id"` // by which saved states and verifiers know the model
	Model      *Model `json:"model"`
}

// envelope is the whole file. The digest is of the last two members' text, without white space or needless escapes.
type envelope struct {
	Format string `json:"format"`
	SHA256 string `json:"sha256"`
	// Templates holds, once, each object that shows a row. A node {"template": n} stands for one that comes before it.
	Templates []jsontext.Value `json:"templates"`
	Content   jsontext.Value   `json:"content"`
}

const templateTag = "template"

// digest hashes the text as it stands.
func (e *envelope) digest() string {
	sum := sha256.New()
	sum.Write(e.Content)
	for _, text := range e.Templates {
		sum.Write(text)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// whole reports whether the text has its digest, if need be once an editor's reformatting is undone.
func (e *envelope) whole() bool {
	if e.digest() == e.SHA256 {
		return true
	}
	err := e.Content.Format()
	for i := range e.Templates {
		err = errors.Join(err, e.Templates[i].Format())
	}
	return err == nil && e.digest() == e.SHA256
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
	w.SHA256 = w.digest()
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

// Copy returns a model that shares nothing which can change with this one.
func (m *Model) Copy() (*Model, error) {
	data, err := (&File{Model: m}).Encode()
	if err != nil {
		return nil, err
	}
	f, err := Decode(data)
	if err != nil {
		return nil, err
	}
	return f.Model, nil
}

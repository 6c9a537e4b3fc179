// Package statedoc writes a world as a rea-state/v1 document, and reads one back.
package statedoc

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// Format is the name of the document format.
const Format = "rea-state/v1"

// Codec converts the worlds of one model. Any number of goroutines may use it.
type Codec struct {
	model              *interp.Program
	captureID, stateID string
	types              *jsontree.Value
	typeByTemplate     map[string]*model.TypeInfo
	// What the recording showed. Only these values may cite records.
	startEntities  map[entityKey]interp.Entity
	startDocuments map[documentKey]interp.Document

	readingLarge sync.Mutex // a document takes several times its size while it is read
}

// entityKey leaves out the collection: an entity's fields say where it belongs, so an id is unique in its whole type.
type entityKey struct{ kind, id string }

type documentKey struct{ tool, path string }

func keyOf(e interp.Entity) entityKey { return entityKey{e.Type, e.ID} }

// New returns the codec of a model that was learned from one capture Evidence and is described by one state Evidence.
// The ids matter only to Render and Parse.
func New(m *interp.Program, captureID, stateID string) *Codec {
	c := &Codec{
		model: m, captureID: captureID, stateID: stateID, typeByTemplate: map[string]*model.TypeInfo{},
		startEntities: map[entityKey]interp.Entity{}, startDocuments: map[documentKey]interp.Document{},
	}
	types, err := jsontree.Marshal(m.Summary.Types)
	if err != nil {
		panic(fmt.Sprintf("the types of a model are plain data: %v", err))
	}
	c.types = jsontree.MustParse(string(types))
	for i, info := range m.Summary.Types {
		c.typeByTemplate[info.CollectionTemplate] = &m.Summary.Types[i]
	}
	entities, documents := m.Contents(m.Start())
	for _, entity := range entities {
		c.startEntities[keyOf(entity)] = entity
	}
	for _, document := range documents {
		c.startDocuments[documentKey{document.Tool, document.Path}] = document
	}
	return c
}

// Render returns the whole document, which Parse reads back as an equal world.
func (c *Codec) Render(w *interp.World) *jsontree.Value {
	return c.around(c.Contents(w))
}

// Write writes the text of what Render returns, one entity at a time, and returns its length.
func (c *Codec) Write(out io.Writer, w *interp.World) (size int, err error) {
	const ending = `],"documents":[]}}`
	text := bytes.TrimSuffix(c.around(jsontree.NewArray(), jsontree.NewArray()).Append(nil), []byte(ending))
	joint := ""
	for entity := range c.model.Entities(w) {
		entity.Ordinals = c.entityCitations(entity)
		text, joint = renderEntity(entity).Append(append(text, joint...)), ","
		if _, err := out.Write(text); err != nil {
			return 0, err
		}
		size, text = size+len(text), text[:0]
	}
	n, err := out.Write(append(c.documents(w).Append(append(text, `],"documents":`...)), "}}"...))
	return size + n, err
}

func (c *Codec) around(entities, documents *jsontree.Value) *jsontree.Value {
	return jsontree.NewObject(jsontree.M("rea_state", jsontree.NewObject(
		jsontree.M("version", jsontree.NewInt(1)),
		jsontree.M("state_evidence_id", jsontree.NewString(c.stateID)),
		jsontree.M("capture_evidence_id", jsontree.NewString(c.captureID)),
		jsontree.M("types", c.types),
		jsontree.M("entities", entities),
		jsontree.M("documents", documents),
	)))
}

var entityMembers = []string{"type", "collection", "id", "fields", "record_ordinals"}

func renderEntity(e interp.Entity) *jsontree.Value {
	return jsontree.ObjectOf(entityMembers, []*jsontree.Value{
		jsontree.NewString(e.Type), jsontree.NewString(cmp.Or(e.Collection, e.Type)),
		jsontree.NewString(e.ID), e.Fields,
		numbers(e.Ordinals),
	})
}

// Contents returns the document's two arrays. A value cites records only while it equals what they showed.
func (c *Codec) Contents(w *interp.World) (entities, documents *jsontree.Value) {
	var items []*jsontree.Value
	for entity := range c.model.Entities(w) {
		entity.Ordinals = c.entityCitations(entity)
		items = append(items, renderEntity(entity))
	}
	return jsontree.NewArray(items...), c.documents(w)
}

func (c *Codec) documents(w *interp.World) *jsontree.Value {
	held := c.model.Documents(w)
	items := make([]*jsontree.Value, len(held))
	for i, document := range held {
		items[i] = jsontree.NewObject(
			jsontree.M("tool", jsontree.NewString(document.Tool)),
			jsontree.M("path", jsontree.NewString(document.Path)),
			jsontree.M("value", document.Value),
			jsontree.M("record_ordinal", numbers(c.documentCitations(document)).Index(0)),
		)
	}
	return jsontree.NewArray(items...)
}

func (c *Codec) entityCitations(entity interp.Entity) []int {
	if recorded := c.startEntities[keyOf(entity)]; jsontree.Equal(recorded.Fields, entity.Fields) {
		return recorded.Ordinals
	}
	return nil
}

func (c *Codec) documentCitations(document interp.Document) []int {
	if recorded := c.startDocuments[documentKey{document.Tool, document.Path}]; jsontree.Equal(recorded.Value,
		document.Value) {
		return recorded.Ordinals
	}
	return nil
}

func numbers(values []int) *jsontree.Value {
	items := make([]*jsontree.Value, len(values))
	for i, n := range values {
		items[i] = jsontree.NewInt(n)
	}
	return jsontree.NewArray(items...)
}

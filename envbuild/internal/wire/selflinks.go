package wire

import (
	"net/url"
	"path"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// selfLinks gives an id to objects that have only a link to themselves, as in HAL and JSON-LD:
// that link's last segment.
type selfLinks struct {
	Pointer     string   `json:"pointer"`
	Collections []string `json:"collections"` // the paths that the links lie directly below
}

// linkedID is the member that the plain form adds.
const linkedID = "_id"

var (
	selfPointers = []string{"/_links/self/href", "/links/self", "/links/self/href", "/@id", "/self", "/href", "/url",
		"/uri", "/resource_uri"}
	idNames = words.IDs.With("key")
)

// linked returns the collection and the id in an object's own link, unless the object shows that id or another.
func linked(object *value, pointer string) (collection, id string) {
	link := object.At(pointer)
	if link.Kind() != jsontree.String {
		return "", ""
	}
	collection, id = path.Split(strings.TrimSuffix(pathOf(link.Text()), "/"))
	id, _ = url.PathUnescape(id)
	if seq.Some(object.Names(), func(name string) bool {
		return name != "@id" && (idNames.Has(name) || object.Get(name).Text() == id)
	}) {
		return "", ""
	}
	return collection, id
}

func (l *selfLinks) find(from recording) bool {
	for _, pointer := range selfPointers {
		for _, r := range from.records {
			// Only a read that answers with its own address shows that such a link names a row.
			if collection, id := linked(r.Response.JSON, pointer); isRead(r) && succeeded(r) && isID(id) &&
				strings.TrimSuffix(r.Path, "/") == collection+id {
				l.Pointer, l.Collections = pointer, seq.Unique(append(l.Collections, collection))
			}
		}
		if l.Pointer != "" {
			return true
		}
	}
	return false
}

func (l *selfLinks) idOf(object *value) *value {
	collection, id := linked(object, l.Pointer)
	// A bare link is a reference, and one below a row is a list of its children.
	if id == "" || object.Len() < 2 ||
		!isID(id) && !seq.Some(l.Collections, func(known string) bool { return known == collection }) {
		return nil
	}
	return typed(id, true)
}

func (l *selfLinks) unfold(records []record) []record {
	return each(records, func(r *record) {
		if r.Response.JSON == nil {
			return
		}
		setJSON(&r.Response, mapDeep(r.Response.JSON, func(v *value) *value {
			if id := l.idOf(v); id != nil {
				return v.With(linkedID, id)
			}
			return v
		}))
	})
}

func (l *selfLinks) serve(s Session, r record, next handler) Answer { return dressed(l, next(s, r)) }

func (l *selfLinks) dress(a *Answer) {
	if a.JSON == nil {
		return
	}
	setJSON(&a.Message, mapDeep(a.JSON, func(v *value) *value {
		if v.Get(linkedID) != nil && l.idOf(v.With(linkedID, nil)) != nil {
			return v.With(linkedID, nil)
		}
		return v
	}))
}

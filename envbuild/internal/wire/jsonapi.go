package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// jsonAPI puts each resource that a JSON:API document includes where it is referred to. Any other
// reference becomes its id alone, if its relationship always leads to one type.
type jsonAPI struct {
	Types map[string]string `json:"types,omitempty"` // by the name of a relationship
	// ByID means that included resources come in the order of their types and ids, not in that of their first mention.
	ByID bool `json:"by_id,omitempty"`
	// OmitsEmpty means that a document which includes nothing has no "included", though the request asked for some.
	OmitsEmpty bool `json:"omits_empty,omitempty"`
}

func resourceKey(v *value) string { return v.Get("type").Text() + " " + v.Get("id").Text() }

func isDocument(v *value) bool {
	return v.Get("data") != nil && seq.Every(slices.Concat(itemsOf(v.Get("data")), v.Get("included").Items()),
		func(resource *value) bool { return resource.Get("type") != nil && resource.Get("id") != nil })
}

func isCompound(v *value) bool { return v.Get("included").Kind() == jsontree.Array && isDocument(v) }

// eachOf applies change to a value, or to each item of an array.
func eachOf(v *value, change func(*value) *value) *value {
	if v.Kind() == jsontree.Array {
		return jsontree.MapItems(v, func(_ int, item *value) *value { return change(item) })
	} else if !v.IsNil() {
		return change(v)
	}
	return v
}

// mapRelated applies change to what each of a resource's relationships refers to.
func mapRelated(resource *value, change func(name string, related *value) *value) *value {
	for name, relationship := range resource.Get("relationships").Members() {
		if data := relationship.Get("data"); data != nil {
			resource = resource.WithAt("/relationships/"+jsontree.Token(name)+"/data",
				eachOf(data, func(v *value) *value { return change(name, v) }))
		}
	}
	return resource
}

// embedded follows the paths of include, or without that the primary resources' own relationships.
func (j *jsonAPI) embedded(r record) *value {
	document, paths := r.Response.JSON, strings.Split(queryOf(r).Get("include"), ",")
	included := map[string]*value{}
	for _, v := range document.Get("included").Items() {
		included[resourceKey(v)] = v
	}
	var embed func(resource *value, from string) *value
	embed = func(resource *value, from string) *value {
		return mapRelated(resource, func(name string, related *value) *value {
			asked := paths[0] == "" && from == "" ||
				seq.Some(paths, func(path string) bool { return strings.HasPrefix(path+".", from+name+".") })
			if whole := included[resourceKey(related)]; whole != nil && asked {
				return embed(whole, from+name+".")
			} else if related.Len() == 2 && related.Get("type").Text() == j.Types[name] &&
				related.Get("id").IsScalar() {
				return related.Get("id")
			}
			return related
		})
	}
	return document.With("data", eachOf(document.Get("data"), func(v *value) *value { return embed(v, "") })).
		With("included", nil)
}

func (j *jsonAPI) hoisted(document *value) *value {
	var included []*value
	listed := map[string]bool{}
	for _, v := range itemsOf(document.Get("data")) {
		listed[resourceKey(v)] = true
	}
	var hoist func(resource *value) *value
	hoist = func(resource *value) *value {
		return mapRelated(resource, func(name string, related *value) *value {
			switch key, at := resourceKey(related), len(included); {
			case related.IsScalar():
				return jsontree.NewObject(jsontree.M("type", jsontree.NewString(j.Types[name])),
					jsontree.M("id", related))
			case related.Get("attributes") == nil && related.Get("relationships") == nil:
				return related
			case listed[key]:
				hoist(related)
			default:
				listed[key], included = true, append(included, nil)
				whole := hoist(related)
				included[at] = whole
			}
			return related.Only("type", "id")
		})
	}
	data := eachOf(document.Get("data"), hoist)
	if j.ByID {
		slices.SortStableFunc(included, func(a, b *value) int {
			return cmp.Or(cmp.Compare(a.Get("type").Text(), b.Get("type").Text()),
				len(a.Get("id").Text())-len(b.Get("id").Text()), cmp.Compare(resourceKey(a), resourceKey(b)))
		})
	}
	return document.With("data", data).With("included", jsontree.NewArray(included...))
}

func (j *jsonAPI) find(from recording) bool {
	compound := seq.Keep(from.records, func(r record) bool { return isCompound(r.Response.JSON) })
	types := map[string][]string{}
	for _, r := range seq.Keep(from.records, func(r record) bool {
		return compound != nil && isDocument(r.Response.JSON)
	}) {
		for _, resource := range slices.Concat(itemsOf(r.Response.JSON.Get("data")),
			r.Response.JSON.Get("included").Items()) {
			mapRelated(resource, func(name string, related *value) *value {
				types[name] = seq.Unique(append(types[name], related.Get("type").Text()))
				return related
			})
		}
	}
	j.Types = map[string]string{}
	for name, all := range types {
		if len(all) == 1 {
			j.Types[name] = all[0]
		}
	}
	restored := func(byID bool) int {
		j.ByID = byID
		return seq.Count(compound, func(r record) bool {
			return jsontree.Equal(j.hoisted(j.embedded(r)), r.Response.JSON)
		})
	}
	j.OmitsEmpty = seq.Some(from.records, func(r record) bool {
		return r.Response.JSON.Get("data") != nil && r.Response.JSON.Get("included") == nil && queryOf(r).Has("include")
	})
	j.ByID = restored(true) > restored(false)
	return restored(j.ByID) > len(compound)/2
}

func (j *jsonAPI) unfold(records []record) []record {
	return each(records, func(r *record) {
		if isDocument(r.Response.JSON) {
			setJSON(&r.Response, j.embedded(*r))
		}
	})
}

func (j *jsonAPI) serve(s Session, r record, next handler) Answer {
	a := dressed(j, next(s, r))
	if document := a.JSON.With("included", jsontree.NewArray()); a.ok() && queryOf(r).Has("include") &&
		a.JSON.Get("data") != nil &&
		a.JSON.Get("included") == nil && isCompound(document) && !j.OmitsEmpty {
		setJSON(&a.Message, document)
	}
	return a
}

func (j *jsonAPI) dress(a *Answer) {
	if !isDocument(a.JSON) || a.JSON.Get("included") != nil {
		return
	}
	document := j.hoisted(a.JSON)
	if document.Get("included").Len() == 0 {
		document = document.With("included", nil)
	}
	setJSON(&a.Message, document)
}

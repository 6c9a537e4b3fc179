package serve

import (
	"github.com/rea-env/rea/internal/jsontree"
)

// Past these, recorded members are more likely data than names, and the schema stays open.
const schemaDepth, schemaMembers = 4, 100

// inferSchema describes recorded values as a guide, not a contract: it is never closed, and it always has
// properties on an object and items on an array, which strict clients insist on. Mixed values get the commonest type.
func inferSchema(values []*jsontree.Value, depth int) *jsontree.Value {
	var byKind [jsontree.Object + 1][]*jsontree.Value
	commonest := jsontree.Absent
	for _, value := range values {
		if kind := value.Kind(); !value.IsNil() {
			if byKind[kind] = append(byKind[kind], value); len(byKind[kind]) > len(byKind[commonest]) {
				commonest = kind
			}
		}
	}
	values = byKind[commonest]
	switch commonest {
	case jsontree.Absent:
		return object()
	case jsontree.Array:
		var items []*jsontree.Value
		for _, value := range values {
			items = append(items, value.Items()...)
		}
		return arraySchema(inferSchema(items, depth+1))
	case jsontree.Object:
		names, byName := membersOf(values)
		var properties []jsontree.Member
		for _, name := range names[:min(len(names), schemaMembers)] {
			if depth < schemaDepth && len(name) <= maxArgumentName*2 {
				properties = append(properties, member(name, inferSchema(byName[name], depth+1)))
			}
		}
		return objectSchema(properties...)
	}
	return typed(commonest.String())
}

func typed(name string) *jsontree.Value { return object(member("type", text(name))) }

func arraySchema(items *jsontree.Value) *jsontree.Value { return typed("array").With("items", items) }

func objectSchema(properties ...jsontree.Member) *jsontree.Value {
	return typed("object").With("properties", object(properties...))
}

// membersOf collects the members of several objects, with names in order of first appearance.
func membersOf(objects []*jsontree.Value) (names []string, values map[string][]*jsontree.Value) {
	values = map[string][]*jsontree.Value{}
	for _, o := range objects {
		for name, value := range o.Members() {
			if values[name] == nil {
				names = append(names, name)
			}
			values[name] = append(values[name], value)
		}
	}
	return names, values
}

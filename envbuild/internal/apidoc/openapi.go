package apidoc

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// OpenAPI reads a description of version 2.0 to 3.1, in JSON or YAML, and follows no reference out of it.
// Its paths lie below base or, if that is empty, below the path of its own server.
func OpenAPI(data []byte, base string) ([]Operation, error) {
	doc, err := load(data)
	if err != nil {
		return nil, err
	}
	if len(doc.Servers) > 0 && base == "" {
		address := doc.Servers[0].URL
		for name, variable := range doc.Servers[0].Variables {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.Default)
		}
		if parsed, err := url.Parse(address); err == nil {
			base = parsed.Path
		}
	}
	base = strings.TrimSuffix("/"+strings.Trim(base, "/"), "/")
	var all []Operation
	for _, path := range slices.Sorted(maps.Keys(doc.Paths.Map())) {
		item := doc.Paths.Value(path)
		for _, method := range slices.Sorted(maps.Keys(item.Operations())) {
			if op := item.Operations()[method]; !op.Deprecated {
				all = append(all,
					operationOf(method, base+"/"+strings.TrimPrefix(strings.TrimPrefix(path, base+"/"), "/"), item, op))
			}
		}
	}
	if all == nil {
		return nil, errors.New("it describes no operation")
	}
	return all, nil
}

func load(data []byte) (*openapi3.T, error) {
	var tree map[string]any
	if err := yaml.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	if tree["swagger"] == nil {
		return openapi3.NewLoader().LoadFromData(data)
	}
	// Of the rest, only the answers' schemas often break the rules, and no use is made of them.
	paths, _ := tree["paths"].(map[string]any)
	for _, item := range paths {
		operations, _ := item.(map[string]any)
		for _, op := range operations {
			if members, is := op.(map[string]any); is {
				delete(members, "responses")
			}
		}
	}
	delete(tree, "responses")
	tree["swagger"] = "2.0"
	var old openapi2.T
	data, err := json.Marshal(tree)
	if err = cmp.Or(err, json.Unmarshal(data, &old)); err != nil {
		return nil, err
	}
	old.Host = "host" // without one, its base path is lost
	return openapi2conv.ToV3(&old)
}

func operationOf(method, path string, item *openapi3.PathItem, op *openapi3.Operation) Operation {
	prose, _, _ := strings.Cut(strings.TrimSpace(op.Description), "\n\n")
	o := Operation{Method: method, Path: path, Query: &Member{Type: "object"},
		Summary: strings.Join(strings.Fields(cmp.Or(prose, op.Summary)), " ")}
	room := mostMembers
	for _, ref := range slices.Concat(op.Parameters, item.Parameters) {
		if p := ref.Value; p != nil && p.In == openapi3.ParameterInQuery && o.Query.Get(p.Name) == nil {
			m := memberOf(p.Schema, deepest-1, &room)
			m.Name, m.Required = p.Name, p.Required
			o.Query.Members = append(o.Query.Members, m)
		}
	}
	if op.RequestBody != nil && op.RequestBody.Value != nil {
		content := op.RequestBody.Value.Content
		if kind := seq.Prefer(slices.Sorted(maps.Keys(content)), func(kind string) bool {
			return kind == "application/json"
		},
			func(kind string) bool { return strings.Contains(kind, "json") || kind == "*/*" }); content[kind] != nil {
			o.Body = memberOf(content[kind].Schema, 0, &room)
		}
	}
	return o
}

func memberOf(ref *openapi3.SchemaRef, depth int, room *int) *Member {
	m := &Member{}
	m.take(ref, depth, room, map[*openapi3.Schema]bool{})
	return m
}

// take adds what a schema says. Of alternatives it takes an object, or else the first that is not null.
func (m *Member) take(ref *openapi3.SchemaRef, depth int, room *int, taken map[*openapi3.Schema]bool) {
	if ref == nil || ref.Value == nil || taken[ref.Value] {
		return
	}
	s := ref.Value
	taken[s] = true
	m.Type = cmp.Or(m.Type, seq.First(s.Type.Slice(), func(name string) bool { return name != "null" }))
	m.Format, m.Min, m.Max = cmp.Or(m.Format, s.Format), cmp.Or(m.Min, s.Min), cmp.Or(m.Max, s.Max)
	m.Enum = append(m.Enum, values(append(slices.Clip(s.Enum), s.Const))...)
	m.Examples = append(m.Examples, values(append(slices.Clip(s.Examples), s.Example, s.Default))...)
	alternatives := seq.Keep(slices.Concat(s.OneOf, s.AnyOf), func(r *openapi3.SchemaRef) bool {
		return r.Value != nil && !r.Value.Type.Is("null")
	})
	best := seq.First(alternatives, func(r *openapi3.SchemaRef) bool { return depth == 0 && r.Value.Type.Is("object") })
	for _, part := range append(slices.Clip(s.AllOf), cmp.Or(append([]*openapi3.SchemaRef{best}, alternatives...)...)) {
		m.take(part, depth, room, taken)
	}
	if depth >= deepest {
		return
	}
	if s.Items != nil {
		m.Type, m.Item = "array", memberOf(s.Items, depth+1, room)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		if *room--; property.Value != nil && !property.Value.ReadOnly && m.Get(name) == nil &&
			(*room > 0 || depth < 2) {
			inner := memberOf(property, depth+1, room)
			m.Type, inner.Name, m.Members = "object", name, append(m.Members, inner)
		}
	}
	for _, inner := range m.Members {
		inner.Required = inner.Required || slices.Contains(s.Required, inner.Name)
	}
}

func values(given []any) (all []*jsontree.Value) {
	for _, v := range given {
		if tree, err := jsontree.From(v); err == nil && !tree.IsNil() {
			all = append(all, tree)
		}
	}
	return all
}

package apidoc

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Introspection is the GraphQL document whose answer [GraphQL] reads.
const Introspection = `query Introspection { __schema { queryType { name } mutationType { name } types { name kind
fields { name description args { name defaultValue type { ...T } } type { ...T } }
inputFields { name defaultValue type { ...T } } enumValues { name } } } }
fragment T on __Type { kind name ofType { kind name ofType { kind name ofType { kind name } } } }`

// schema is the types of an introspection, by name.
type schema map[string]*jsontree.Value

// GraphQL returns an operation for each root field of an introspection's answer. It selects every plain field of what
// the root leads to, and the id of what that refers to.
func GraphQL(answer *jsontree.Value, path string) (all []Operation) {
	root, s := answer.Get("data", "__schema"), schema{}
	for _, t := range root.Get("types").Items() {
		s[t.Get("name").Text()] = t
	}
	for _, kind := range []string{"query", "mutation"} {
		rootType := root.Get(kind+"Type", "name").Text()
		for _, field := range s[rootType].Get("fields").Items() {
			selection := s.selection(field.Get("type"), 0)
			if leadsTo := s.named(field.Get("type")); leadsTo.Get("name").Text() != rootType &&
				(selection != "" || isLeaf(leadsTo)) {
				all = append(all, s.operation(kind, path, field, selection))
			}
		}
	}
	return all
}

func (s schema) operation(kind, path string, field *jsontree.Value, selection string) Operation {
	name, room, body := field.Get("name").Text(), mostMembers, &Member{Type: "object"}
	var declared, passed []string
	for _, arg := range field.Get("args").Items() {
		m := s.member(arg, 1, &room)
		body.Members = append(body.Members, m)
		declaration := "$" + m.Name + ": " + spelled(arg.Get("type"))
		if fallback := arg.Get("defaultValue"); !fallback.IsNil() {
			declaration += " = " + fallback.Text()
		}
		declared, passed = append(declared, declaration), append(passed, m.Name+": $"+m.Name)
	}
	list := func(items []string) string { return strings.TrimSuffix("("+strings.Join(items, ", ")+")", "()") }
	return Operation{Method: http.MethodPost, Path: path, Summary: field.Get("description").Text(), Body: body,
		Named: &manifest.Operation{Style: manifest.GraphQL, Name: name, Kind: kind, Roots: []string{name},
			Document: fmt.Sprintf("%s %s%s { %s%s%s }", kind, name, list(declared), name, list(passed), selection)}}
}

func spelled(t *jsontree.Value) string {
	switch t.Get("kind").Text() {
	case "NON_NULL":
		return spelled(t.Get("ofType")) + "!"
	case "LIST":
		return "[" + spelled(t.Get("ofType")) + "]"
	}
	return t.Get("name").Text()
}

func (s schema) named(t *jsontree.Value) *jsontree.Value { return s[strings.Trim(spelled(t), "[]!")] }

func isLeaf(t *jsontree.Value) bool {
	return t.Get("kind").Text() == "SCALAR" || t.Get("kind").Text() == "ENUM"
}

func hasID(t *jsontree.Value) bool {
	return seq.Some(t.Get("fields").Items(), func(f *jsontree.Value) bool { return f.Get("name").Text() == "id" })
}

// selection goes through what only wraps entities, such as connections and payloads.
func (s schema) selection(of *jsontree.Value, depth int) string {
	const mostWrappers = 3
	t := s.named(of)
	fields := seq.Drop(t.Get("fields").Items(), func(f *jsontree.Value) bool {
		return seq.Some(f.Get("args").Items(), func(arg *jsontree.Value) bool {
			return arg.Get("type", "kind").Text() == "NON_NULL"
		})
	})
	hasNodes := seq.Some(fields, func(f *jsontree.Value) bool { return f.Get("name").Text() == "nodes" })
	var parts []string
	entities := 0
	for _, f := range fields {
		name, inner, many := f.Get("name").Text(), s.named(f.Get("type")), strings.HasPrefix(spelled(f.Get("type")),
			"[")
		switch {
		case isLeaf(inner):
			parts = append(parts, name)
		case hasID(t) && hasID(inner) && !many:
			parts = append(parts, name+" { id }")
		case hasID(t) || depth == mostWrappers || name == "query" || name == "edges" && hasNodes ||
			entities > 0 && name != "pageInfo":
		default:
			if below := s.selection(f.Get("type"), depth+1); below != "" {
				parts, entities = append(parts, name+below), entities+seq.OneIf(name != "pageInfo")
			}
		}
	}
	if parts == nil {
		return ""
	}
	return " { " + strings.Join(parts, " ") + " }"
}

func (s schema) member(input *jsontree.Value, depth int, room *int) *Member {
	text, t := spelled(input.Get("type")), s.named(input.Get("type"))
	name := t.Get("name").Text()
	m := &Member{Type: cmp.Or(map[string]string{"Int": "integer", "Float": "number", "Boolean": "boolean"}[name],
		"string"),
		Format: map[string]string{"date": "date", "datetime": "date-time", "uuid": "uuid"}[strings.ToLower(name)],
		Enum:   seq.Map(t.Get("enumValues").Items(), func(v *jsontree.Value) *jsontree.Value { return v.Get("name") })}
	for _, field := range t.Get("inputFields").Items() {
		m.Type = "object"
		if *room--; depth < deepest && (*room > 0 || depth < 2) {
			m.Members = append(m.Members, s.member(field, depth+1, room))
		}
	}
	if strings.HasPrefix(text, "[") {
		m = &Member{Type: "array", Item: m}
	}
	m.Name, m.Required = input.Get("name").Text(), strings.HasSuffix(text, "!") && input.Get("defaultValue").IsNil()
	return m
}

package serve

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

func (s *signature) addBody(bodies []*jsontree.Value) {
	if len(bodies) == 0 && !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch},
		s.tool.Method) {
		return
	}
	a := &argument{captured: "body", place: inBody, schema: inferSchema(bodies, 0), about: "The request body"}
	if a.schema.Get("type") == nil {
		a.schema = objectSchema()
	}
	a.schema, a.onlyText = s.withLearned(a.schema, "", bodies), allText(bodies)
	if slices.ContainsFunc(bodies, func(body *jsontree.Value) bool { return body.Kind() != bodies[0].Kind() }) {
		a.about += ", which was also recorded as another JSON type"
	}
	if s.replica.Model == nil && !s.reads {
		a.about += "; replay accepts and ignores it"
	}
	s.arguments = append(s.arguments, a)
}

func allText(values []*jsontree.Value) bool {
	return len(values) > 0 &&
		!slices.ContainsFunc(values, func(v *jsontree.Value) bool { return !v.IsNil() && v.Kind() != jsontree.String })
}

// findAccepted keeps the body members that the model accepts in the places where a real client would send them.
// The model may also take "title" beside a recorded "patch.title", which would only mislead an agent.
func (s *signature) findAccepted(bodies []*jsontree.Value) {
	var accepts []string
	if write := s.replica.Write(s.tool); write != nil {
		accepts = write.Accepts
	} else if view := s.replica.View(s.tool); view != nil && len(bodies) > 0 {
		// A read may take a member that only another route of the type showed.
		accepts = slices.DeleteFunc(slices.Sorted(maps.Keys(view.Arguments)), func(name string) bool {
			return slices.Contains(s.tool.QueryNames, name) ||
				slices.ContainsFunc(s.tool.Params, func(p manifest.Param) bool { return p.Name == name })
		})
	}
	_, sent := membersOf(bodies)
	s.accepted = slices.DeleteFunc(slices.Clone(accepts), func(name string) bool {
		first, _, _ := strings.Cut(name, ".")
		if sent[first] != nil || sent[name] != nil {
			return false
		} else if style(s.tool) == manifest.GraphQL {
			return !slices.ContainsFunc(s.tool.Operation.Variables, func(v manifest.Variable) bool {
				return v.Name == first
			})
		}
		return slices.ContainsFunc(accepts, func(other string) bool { return strings.HasSuffix(other, "."+name) })
	})
}

// acceptedIn returns the accepted members that lie directly inside the object at a dotted prefix.
func (s *signature) acceptedIn(prefix string) (names []string) {
	for _, accepted := range s.accepted {
		if name, inside := strings.CutPrefix(accepted, prefix); inside && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	return names
}

func (s *signature) requires(name string) bool {
	write := s.replica.Write(s.tool)
	return write != nil && slices.Contains(write.Requires, name)
}

// withLearned adds what the model knows to the schema of the object at a dotted prefix, which was recorded as values:
// members that it accepts though this tool never sent them, and which are required.
func (s *signature) withLearned(schema *jsontree.Value, prefix string, values []*jsontree.Value) *jsontree.Value {
	properties := schema.Get("properties")
	if properties == nil || s.replica.Model == nil {
		return schema
	}
	_, sent := membersOf(values)
	for _, name := range s.acceptedIn(prefix) {
		if properties.Get(name) == nil {
			properties = properties.With(name, inferSchema(s.valuesElsewhere(name), 1))
		}
	}
	var described []jsontree.Member
	var required []string
	for name, property := range properties.Members() {
		described = append(described, member(name, s.withLearned(property, prefix+name+".", sent[name])))
		if s.requires(prefix + name) {
			required = append(required, name)
		}
	}
	if schema = schema.With("properties", object(described...)); required != nil {
		schema = schema.With("required", jsontree.NewStrings(required))
	}
	return schema
}

// valuesElsewhere finds what a member looks like in the requests of other reads or, for a write, in the requests
// or else the answers of the writes of its type.
func (s *signature) valuesElsewhere(name string) []*jsontree.Value {
	var sent, answered []*jsontree.Value
	own := s.replica.Write(s.tool)
	for _, tool := range s.replica.Manifest.Tools {
		if write := s.replica.Write(tool); own == nil && write == nil ||
			own != nil && write != nil && write.Type == own.Type {
			for _, exchange := range s.replica.Exchanges(tool) {
				if value := shallowest(exchange.Call.Body, name); value != nil {
					sent = append(sent, value)
				}
				answered = append(answered, shallowest(exchange.Response.JSON, name))
			}
		}
	}
	if sent != nil || own == nil {
		return sent
	}
	return answered
}

// shallowest returns a member of v, or of the objects that v wraps, unless it is null.
func shallowest(v *jsontree.Value, name string) *jsontree.Value {
	for level := []*jsontree.Value{v}; len(level) > 0; level = level[1:] {
		if found := level[0].Get(name); found.Kind() == jsontree.Null {
			return nil
		} else if found != nil {
			return found
		} else if level[0].Kind() == jsontree.Object {
			level = append(level, level[0].Items()...)
		}
	}
	return nil
}

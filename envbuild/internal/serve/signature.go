package serve

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// place is where an argument's value travels in the request.
type place int

const (
	inPath     place = iota
	inQuery          // one query name
	inMember         // one GraphQL variable or named JSON-RPC parameter
	inBody           // the whole body, or positional JSON-RPC parameters
	inDocument       // the GraphQL document
)

// argument is one top-level parameter of a tool.
type argument struct {
	name     string // as advertised
	captured string // as the application spells it
	place    place
	index    int // among the arguments of its place
	schema   *jsontree.Value
	about    string
	required bool
	recorded []string // in the path or query: the distinct values
}

// signature maps a tool's MCP arguments to its request, and back.
type signature struct {
	replica   *replica.Replica
	tool      *manifest.Tool
	reads     bool
	arguments []*argument
	byName    map[string]*argument
	documents []graphQLDocument
}

func newSignature(r *replica.Replica, tool *manifest.Tool) *signature {
	s := &signature{replica: r, tool: tool, reads: r.Reads(tool)}
	var bodies []*jsontree.Value
	for _, exchange := range r.Exchanges(tool) {
		if exchange.Call.Body != nil {
			bodies = append(bodies, exchange.Call.Body)
		}
	}
	s.addPath()
	s.addQuery(bodies)
	switch style(tool) {
	case manifest.GraphQL:
		s.addVariables(bodies)
	case manifest.JSONRPC:
		s.addParams(bodies)
	default:
		s.addBody(bodies)
	}
	s.nameArguments()
	return s
}

func (s *signature) addPath() {
	for i, param := range s.tool.Params {
		a := &argument{captured: param.Name, place: inPath, index: i, schema: typed("string"), required: true, recorded: slices.Clone(param.Observed)}
		a.about = fmt.Sprintf("Path segment %d (%s)", param.Index, param.Rule)
		if param.Spans {
			a.about += "; may hold slashes"
		}
		if param.Optional {
			a.about += `, and "" is the root`
		}
		s.addObserved(a)
	}
}

func (s *signature) addQuery(bodies []*jsontree.Value) {
	recorded, repeats := map[string][]string{}, map[string]bool{}
	for _, exchange := range s.replica.Exchanges(s.tool) {
		sent := map[string]bool{}
		for _, value := range exchange.Call.Query {
			recorded[value.Name] = append(recorded[value.Name], value.Value)
			repeats[value.Name], sent[value.Name] = repeats[value.Name] || sent[value.Name], true
		}
	}
	names := slices.Clone(s.tool.QueryNames)
	if view := s.replica.View(s.tool); view != nil && len(bodies) == 0 && !isRPC(s.tool) {
		// The model may honour a name that only another route of the type showed.
		for _, name := range slices.Sorted(maps.Keys(view.Arguments)) {
			if recorded[name] == nil && !slices.ContainsFunc(s.tool.Params, func(p manifest.Param) bool { return p.Name == name }) {
				names = append(names, name)
			}
		}
	}
	for i, name := range names {
		a := &argument{captured: name, place: inQuery, index: i, schema: typed("string"), recorded: recorded[name]}
		if repeats[name] {
			a.schema = arraySchema(a.schema)
		}
		a.about = "Query parameter " + shown(name, plain) + s.meaning(name)
		s.addObserved(a)
	}
}

func (s *signature) addObserved(a *argument) {
	seen := map[string]bool{}
	a.recorded = slices.DeleteFunc(a.recorded, func(value string) bool {
		repeated := seen[value]
		seen[value] = true
		return repeated
	})
	budget := limits.DisplaySample
	if s.replica.Model != nil {
		budget = shortValues
	}
	if len(a.recorded) > 0 {
		a.about += "; observed: " + sample(a.recorded, budget, plain)
	}
	s.arguments = append(s.arguments, a)
}

// meaning says what the model learned that a query name or body member does.
func (s *signature) meaning(name string) string {
	if view := s.replica.View(s.tool); view != nil && view.Arguments[name] != "" {
		return "; " + shown(view.Arguments[name], strings.TrimSpace)
	}
	return ""
}

func (s *signature) addBody(bodies []*jsontree.Value) {
	if len(bodies) == 0 && !slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, s.tool.Method) {
		return
	}
	a := &argument{captured: "body", place: inBody, schema: inferSchema(bodies, 0), about: "The request body"}
	if a.schema.Get("type") == nil {
		a.schema = objectSchema()
	}
	if properties := a.schema.Get("properties"); properties != nil {
		a.schema = s.withLearnedMembers(a.schema, properties)
	}
	if slices.ContainsFunc(bodies, func(body *jsontree.Value) bool { return body.Kind() != bodies[0].Kind() }) {
		a.about += ", which was also recorded as another JSON type"
	}
	if s.replica.Model == nil && !s.reads {
		a.about += "; replay accepts and ignores it"
	}
	s.arguments = append(s.arguments, a)
}

// withLearnedMembers adds what the model knows to the schema of an object body.
func (s *signature) withLearnedMembers(schema, properties *jsontree.Value) *jsontree.Value {
	for name, property := range properties.Members() {
		if meaning := s.meaning(name); meaning != "" {
			properties = properties.With(name, property.With("description", text(meaning[len("; "):])))
		}
	}
	write := s.replica.Write(s.tool)
	if write == nil {
		return schema.With("properties", properties)
	}
	var required []string
	for _, name := range write.Accepts {
		if properties.Get(name) == nil && !s.travelsElsewhere(name, properties) {
			properties = properties.With(name, inferSchema(s.valuesElsewhere(name), 1))
		}
		if properties.Get(name) != nil && slices.Contains(write.Requires, name) {
			required = append(required, name)
		}
	}
	if schema = schema.With("properties", properties); required != nil {
		schema = schema.With("required", texts(required))
	}
	return schema
}

// travelsElsewhere reports whether an accepted name is a query name, or lies inside a recorded member.
func (s *signature) travelsElsewhere(name string, properties *jsontree.Value) bool {
	steps := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '/' || r == '[' })
	return slices.Contains(s.tool.QueryNames, name) || len(steps) > 1 && properties.Get(steps[0]) != nil
}

// valuesElsewhere finds what a member looks like in this tool's answers, or in the other writes of its type.
func (s *signature) valuesElsewhere(name string) []*jsontree.Value {
	var sent, answered []*jsontree.Value
	for _, tool := range s.replica.Manifest.Tools {
		if write := s.replica.Write(tool); write != nil && write.Type == s.replica.Write(s.tool).Type {
			for _, exchange := range s.replica.Exchanges(tool) {
				if value := exchange.Call.Body.Get(name); !value.IsNil() {
					sent = append(sent, value)
				}
				answered = append(answered, exchange.Response.JSON.Get(name))
			}
		}
	}
	if sent != nil {
		return sent
	}
	return answered
}

const maxArgumentName = 64

var unsafeCharacters = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// safeName holds for names that clients and gateways pass on. Pydantic drops or rejects the two prefixes.
func safeName(name string) bool {
	return name != "" && len(name) <= maxArgumentName && !unsafeCharacters.MatchString(name) &&
		!strings.HasPrefix(name, "_") && !strings.HasPrefix(name, "model_")
}

// nameArguments lets every safe name stand, first come first served, and then finds aliases for the rest.
func (s *signature) nameArguments() {
	s.byName = make(map[string]*argument, len(s.arguments))
	claim := func(a *argument, name string) {
		if a.name == "" && safeName(name) && s.byName[name] == nil {
			a.name, s.byName[name] = name, a
		}
	}
	for _, a := range s.arguments {
		claim(a, a.captured)
	}
	for _, a := range s.arguments {
		prefix := [...]string{inPath: "path_", inQuery: "query_", inMember: "param_", inBody: "request_", inDocument: "request_"}[a.place]
		if readable := strings.Trim(unsafeCharacters.ReplaceAllString(a.captured, "_"), "_"); readable != "" {
			claim(a, prefix+readable)
		}
		alias := prefix + strconv.Itoa(a.index)
		claim(a, alias)
		for n := 2; a.name == ""; n++ {
			claim(a, alias+"_"+strconv.Itoa(n))
		}
	}
}

func (s *signature) schema() *jsontree.Value {
	properties := make([]jsontree.Member, len(s.arguments))
	var required []string
	for i, a := range s.arguments {
		properties[i] = member(a.name, a.schema.With("description", text(a.about)))
		if a.required {
			required = append(required, a.name)
		}
	}
	schema := objectSchema(properties...)
	if required != nil {
		schema = schema.With("required", texts(required))
	}
	return schema.With("additionalProperties", jsontree.NewBool(false))
}

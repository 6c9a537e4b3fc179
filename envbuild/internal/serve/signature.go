package serve

import (
	"fmt"
	"maps"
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
	about    string // in replay; with a model, an advertiser words it
	required bool
	onlyText bool     // it is known to take nothing but strings
	recorded []string // the distinct scalar values
}

// signature maps a tool's MCP arguments to its request, and back.
type signature struct {
	replica   *replica.Replica
	tool      *manifest.Tool
	reads     bool
	arguments []*argument
	byName    map[string]*argument
	documents []graphQLDocument
	accepted  []string // the body members that the model takes, with dots for nesting
}

func newSignature(r *replica.Replica, tool *manifest.Tool) *signature {
	s := &signature{replica: r, tool: tool, reads: r.Reads(tool)}
	var bodies []*jsontree.Value
	for _, exchange := range r.Exchanges(tool) {
		if exchange.Call.Body != nil {
			bodies = append(bodies, exchange.Call.Body)
		}
	}
	s.findAccepted(bodies)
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
		a := &argument{captured: param.Name, place: inPath, index: i, schema: typed("string"), required: true,
			recorded: slices.Clone(param.Observed)}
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
			outer, _, _ := strings.Cut(name, ".")
			if recorded[name] == nil && !slices.Contains(s.tool.JSONQueryNames, outer) &&
				!slices.ContainsFunc(s.tool.Params, func(p manifest.Param) bool { return p.Name == name }) {
				names = append(names, name)
			}
		}
	}
	for i, name := range names {
		a := &argument{captured: name, place: inQuery, index: i, schema: typed("string"), recorded: recorded[name]}
		if repeats[name] {
			a.schema = arraySchema(a.schema)
		}
		a.about = "Query parameter " + shown(name, plain)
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
	if len(a.recorded) > 0 {
		a.about += "; observed: " + sample(a.recorded, limits.DisplaySample, plain)
	}
	s.arguments = append(s.arguments, a)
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
		prefix := [...]string{inPath: "path_", inQuery: "query_", inMember: "param_", inBody: "request_",
			inDocument: "request_"}[a.place]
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
		schema = schema.With("required", jsontree.NewStrings(required))
	}
	return schema.With("additionalProperties", jsontree.NewBool(false))
}

package serve

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

// style returns how a tool's operation is named, or "" for a plain route.
func style(tool *manifest.Tool) string {
	if tool.Operation == nil {
		return ""
	}
	return tool.Operation.Style
}

// isRPC holds for the styles whose variables or parameters are the tool's own arguments, with no body around them.
func isRPC(tool *manifest.Tool) bool {
	return style(tool) == manifest.GraphQL || style(tool) == manifest.JSONRPC
}

// graphQLDocument is one recorded spelling of an operation.
type graphQLDocument struct {
	text      string
	variables ast.VariableDefinitionList
}

// addVariables makes an argument of each variable that a recorded document declares or a recorded call sent.
func (s *signature) addVariables(bodies []*jsontree.Value) {
	var names []string
	sources := []string{s.tool.Operation.Document}
	for _, exchange := range s.replica.Exchanges(s.tool) {
		if exchange.Status/100 == 2 {
			sources = append(sources, exchange.Call.Document)
		}
	}
	for _, source := range sources {
		if !slices.ContainsFunc(s.documents, func(d graphQLDocument) bool { return d.text == source }) {
			document := graphQLDocument{source, declaredVariables(source)}
			s.documents = append(s.documents, document)
			for _, variable := range document.variables {
				names = append(names, variable.Variable)
			}
		}
	}
	sent, values := membersOf(bodies)
	for _, name := range append(names, sent...) {
		if s.find(inMember, name) != nil {
			continue
		}
		a := &argument{about: "GraphQL variable $" + shown(name, plain), required: true}
		var declared *ast.Type
		for _, document := range s.documents {
			variable := document.variables.ForName(name)
			a.required = a.required && variable != nil && variable.Type.NonNull && variable.DefaultValue == nil
			if variable != nil {
				declared = variable.Type
			}
		}
		if a.schema = variableSchema(declared, values[name]); declared != nil {
			a.about += " of type " + shown(declared.String(), strings.TrimSpace)
			a.onlyText = declared.NamedType == "String"
		}
		s.addMember(a, name, values[name])
	}
	if s.replica.Model != nil {
		s.arguments = append(s.arguments,
			&argument{captured: "graphql_document", place: inDocument, schema: typed("string"),
				about: "optional: this operation with other fields"})
	}
}

func declaredVariables(source string) ast.VariableDefinitionList {
	document, err := parser.ParseQuery(&ast.Source{Input: source})
	if err != nil || len(document.Operations) == 0 {
		return nil // a persisted query, or one that the application rejected: the sent variables stand in
	}
	return document.Operations[0].VariableDefinitions
}

// variableSchema trusts the declared type where GraphQL defines it, then the recorded values, then naming custom.
func variableSchema(declared *ast.Type, values []*jsontree.Value) *jsontree.Value {
	if declared == nil {
		declared = &ast.Type{}
	}
	if name := map[string]string{"Int": "integer", "Float": "number", "Boolean": "boolean",
		"String": "string"}[declared.NamedType]; name != "" {
		return typed(name)
	}
	if declared.Elem != nil {
		var items []*jsontree.Value
		for _, value := range values {
			if value.Kind() == jsontree.Array {
				items = append(items, value.Items()...)
			} else {
				items = append(items, value)
			}
		}
		return arraySchema(variableSchema(declared.Elem, items))
	}
	if schema := inferSchema(values, 0); schema.Get("type") != nil {
		return schema
	}
	for _, suffix := range []string{"Input", "Filter", "Condition", "Patch", "_input", "_exp"} {
		if strings.HasSuffix(declared.NamedType, suffix) {
			return objectSchema()
		}
	}
	return typed("string")
}

// addParams makes an argument of each named JSON-RPC parameter, and one more for positional ones.
func (s *signature) addParams(bodies []*jsontree.Value) {
	names, values := membersOf(bodies)
	positional := slices.DeleteFunc(slices.Clone(bodies), func(body *jsontree.Value) bool {
		return body.Kind() != jsontree.Array
	})
	for _, name := range s.acceptedIn("") {
		if values[name] == nil && len(positional) == 0 {
			names = append(names, name)
		}
	}
	for _, name := range names {
		examples := values[name]
		if examples == nil {
			examples = s.valuesElsewhere(name)
		}
		s.addMember(&argument{
			about: "JSON-RPC parameter " + shown(name, plain), schema: variableSchema(nil, examples),
			required: len(positional) == 0 && s.requires(name), onlyText: !s.reads && allText(values[name]),
		}, name, values[name])
	}
	if len(positional) > 0 {
		s.arguments = append(s.arguments, &argument{captured: "params", place: inBody, schema: arraySchema(object()),
			about: "JSON-RPC parameters by position, such as " + excerpt(positional[0])})
	}
}

func excerpt(v *jsontree.Value) string {
	if prefix, cut := cutText(v.String(), shortSample); cut {
		return prefix + " (truncated)"
	}
	return v.String()
}

func (s *signature) addMember(a *argument, name string, values []*jsontree.Value) {
	a.captured, a.place, a.index = name, inMember, len(s.arguments)
	a.schema = s.withLearned(a.schema, name+".", values)
	for _, value := range values {
		if value.IsScalar() {
			a.recorded = append(a.recorded, value.Text())
		} else if value.Kind() == jsontree.Array && value.Index(0).IsScalar() {
			a.recorded = append(a.recorded, value.Index(0).Text())
		}
	}
	s.addObserved(a)
}

// recordedDocument returns the first recorded document that declares all of a call's variables and needs no other.
func (s *signature) recordedDocument(variables *jsontree.Value) string {
	for _, document := range s.documents {
		undeclared := func(name string) bool { return document.variables.ForName(name) == nil }
		unsent := func(v *ast.VariableDefinition) bool {
			return v.Type.NonNull && v.DefaultValue == nil && variables.Get(v.Variable) == nil
		}
		if !slices.ContainsFunc(variables.Names(), undeclared) && !slices.ContainsFunc(document.variables, unsent) {
			return document.text
		}
	}
	return s.documents[0].text
}

// useDocument takes a caller's document if it is this tool's operation, so that no tool can run another,
// or a hidden one.
func (s *signature) useDocument(call *manifest.Call, document string) bool {
	path, _ := call.Line()
	resolved, found := s.replica.Manifest.Resolve(s.tool.Method, path, "", object(member("query", text(document))))
	if !found || resolved.Tool != s.tool || !s.tool.Operation.Covers(resolved.Document) {
		return false
	}
	// Arguments written in place stay there, since the call's own variables replace those that Resolve made of them.
	if call.Document = resolved.Document; resolved.Body.Len() > 0 {
		call.Document = document
	}
	return true
}

package serve

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

const maxIssues = 20

// decode turns MCP arguments into a call. It takes more than the schema advertises, since agents send numbers for
// strings and gateways parse strings that look like JSON, but it never drops an argument that it does not know.
func (s *signature) decode(arguments *jsontree.Value) (*manifest.Call, *fault.Error) {
	var issues []fault.Issue
	refuse := func(name, reason, message string) {
		if name = display.Cut(name, 2*maxArgumentName); len(issues) < maxIssues {
			issues = append(issues, fault.Issue{Path: []any{name}, Reason: reason,
				Message: fmt.Sprintf("the argument %s %s", quoted(name), message)})
		}
	}
	if !arguments.IsNil() && arguments.Kind() != jsontree.Object {
		return nil, s.invalid(fault.Issue{Path: []any{}, Reason: "invalid_type",
			Message: "the arguments must be a JSON object"})
	}
	for _, name := range arguments.Names() {
		if s.byName[name] == nil {
			refuse(name, "unknown_member", "is not one that this tool takes")
		}
	}
	if issues != nil {
		return nil, s.invalid(issues...)
	}
	call := &manifest.Call{Tool: s.tool, Path: make([]string, len(s.tool.Params))}
	for _, a := range s.arguments {
		value := arguments.Get(a.name)
		// With a model, a missing variable gets the application's own refusal.
		if value == nil && a.required && (a.place == inPath || s.replica.Model == nil) {
			refuse(a.name, "missing_argument", "is required")
		} else if value != nil {
			if problem := s.place(call, a, value); problem != "" {
				refuse(a.name, "invalid_value", problem)
			}
		}
	}
	if issues != nil {
		return nil, s.invalid(issues...)
	}
	call.Body = s.withIntegers(call.Body)
	s.complete(call)
	return call, nil
}

func (s *signature) invalid(issues ...fault.Issue) *fault.Error {
	action := "Call this tool with no arguments."
	if names := s.schema().Get("properties").Names(); len(names) > 0 {
		action = "This tool takes " + sample(names, limits.DisplaySample, plain) + "."
	}
	return fault.Invalid(s.tool.Name, action, issues...)
}

// place puts one value into the call, or says what is wrong with it.
func (s *signature) place(call *manifest.Call, a *argument, value *jsontree.Value) (problem string) {
	switch a.place {
	case inPath:
		if call.Path[a.index] = a.wireText(value); call.Path[a.index] == "" && !s.tool.Params[a.index].Optional {
			return "must not be empty"
		}
	case inQuery:
		for _, item := range a.queryValues(value) {
			call.Query = append(call.Query, manifest.QueryValue{Name: a.captured, Value: a.wireText(item)})
		}
	case inMember:
		call.Body = call.Body.With(a.captured, a.asAdvertised(value))
	case inBody:
		if value.IsNil() {
			return ""
		}
		if call.Body != nil {
			return "cannot be combined with named parameters"
		}
		call.Body = a.asAdvertised(value)
		if kind := a.schema.Get("type").Text(); call.Body.IsScalar() && (kind == "object" || kind == "array") {
			return "must be a JSON " + kind
		}
	case inDocument:
		if !value.IsNil() && !s.useDocument(call, value.Text()) {
			return "must be a GraphQL document for the operation " + shown(s.tool.Operation.Name, plain)
		}
	}
	return ""
}

// complete adds what the application's own client would send and an agent need not.
func (s *signature) complete(call *manifest.Call) {
	if !isRPC(s.tool) {
		return
	}
	if call.Body == nil && s.replica.Exchanges(s.tool)[0].Call.Body.Kind() == jsontree.Object {
		call.Body = object()
	}
	if style(s.tool) == manifest.JSONRPC {
		call.ID = number(1)
	} else if call.Document == "" {
		call.Document = s.recordedDocument(call.Body)
	}
}

// queryValues reads null as "not given" and a list as a repeated name,
// unless the recording sent such text as one value.
func (a *argument) queryValues(value *jsontree.Value) []*jsontree.Value {
	switch {
	case value.IsNil() && !slices.Contains(a.recorded, "null"):
		return nil
	case value.Kind() == jsontree.Array &&
		!slices.ContainsFunc(value.Items(), func(item *jsontree.Value) bool { return !item.IsScalar() }) &&
		!a.recordedAsJSONText():
		return value.Items()
	}
	return []*jsontree.Value{value}
}

func (a *argument) recordedAsJSONText() bool {
	return slices.ContainsFunc(a.recorded, func(recorded string) bool {
		return (strings.HasPrefix(recorded, "[") || strings.HasPrefix(recorded, "{")) &&
			a.schema.Get("type").Text() == "string" && json.Valid([]byte(recorded))
	})
}

// asAdvertised undoes two slips on the way here: JSON sent as a string, and a string that a gateway parsed as JSON.
func (a *argument) asAdvertised(value *jsontree.Value) *jsontree.Value {
	switch kind := a.schema.Get("type").Text(); {
	case value.Kind() >= jsontree.Array && (a.onlyText || a.recordedAsJSONText()):
		return text(value.String())
	case (kind == "object" || kind == "array") && value.Kind() == jsontree.String:
		if parsed, err := jsontree.Parse([]byte(value.Text())); err == nil && parsed.Kind() >= jsontree.Array {
			return parsed
		}
	}
	return value
}

// encode is the inverse of decode. A name that the tool lacks is kept as it is, for decode to refuse.
func (s *signature) encode(call *manifest.Call) *jsontree.Value {
	arguments := object()
	nameOf := func(where place, captured string) string {
		if a := s.find(where, captured); a != nil {
			return a.name
		}
		return captured
	}
	for i, value := range call.Path {
		arguments = arguments.With(s.arguments[i].name, text(value))
	}
	query := map[string][]string{}
	for _, value := range call.Query {
		query[value.Name] = append(query[value.Name], value.Value)
	}
	for _, value := range call.Query {
		if values := query[value.Name]; len(values) == 1 {
			arguments = arguments.With(nameOf(inQuery, value.Name), text(value.Value))
		} else if values != nil {
			arguments, query[value.Name] = arguments.With(nameOf(inQuery, value.Name), jsontree.NewStrings(values)), nil
		}
	}
	switch {
	case !isRPC(s.tool):
		arguments = arguments.With(nameOf(inBody, "body"), call.Body)
	case call.Body.Kind() == jsontree.Array:
		arguments = arguments.With(nameOf(inBody, "params"), call.Body)
	default:
		for name, value := range call.Body.Members() {
			arguments = arguments.With(nameOf(inMember, name), value)
		}
	}
	if a := s.find(inDocument, "graphql_document"); a != nil && call.Document != s.recordedDocument(call.Body) {
		arguments = arguments.With(a.name, text(call.Document))
	}
	return arguments
}

func (s *signature) find(where place, captured string) *argument {
	for _, a := range s.arguments {
		if a.place == where && a.captured == captured {
			return a
		}
	}
	return nil
}

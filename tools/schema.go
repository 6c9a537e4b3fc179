package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// reflectSchema gives one plain object with no references, which every client accepts.
// A *jsontree.Value stands for any JSON unless its tag gives a type.
func reflectSchema[T any](open bool) json.RawMessage {
	reflector := jsonschema.Reflector{
		DoNotReference: true, Anonymous: true, AllowAdditionalProperties: open,
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if t == reflect.TypeFor[jsontree.Value]() || t == reflect.TypeFor[any]() {
				// an empty schema is written `true`, which some clients refuse
				return &jsonschema.Schema{Title: "Any JSON value"}
			}
			return nil
		},
	}
	schema := reflector.ReflectFromType(reflect.TypeFor[T]())
	schema.Version, schema.Type = "", "object"
	return must(json.Marshal(schema))
}

// outputSchema leaves objects open, so that a later release can add members.
func outputSchema[T any]() json.RawMessage { return reflectSchema[T](true) }

// must is for schemas, which are fixed at compile time and all made by any test that starts a server.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// input checks arguments against the schema that the agent was shown.
type input[T any] struct {
	operation string
	schema    json.RawMessage
	compiled  *validator.Schema
}

func inputOf[T any](operation string) input[T] {
	schema, compiler := reflectSchema[T](false), validator.NewCompiler()
	if err := compiler.AddResource("urn:rea:input",
		must(validator.UnmarshalJSON(bytes.NewReader(schema)))); err != nil {
		panic(err)
	}
	return input[T]{operation, schema, compiler.MustCompile("urn:rea:input")}
}

func (in input[T]) decode(arguments []byte) (T, error) {
	var none T
	const action = "Correct the input and try again."
	document, err := validator.UnmarshalJSON(bytes.NewReader(arguments))
	if err != nil {
		return none, fault.Invalid(in.operation, action,
			fault.Issue{Path: []any{}, Reason: "invalid_format", Message: "the input is not JSON: " + err.Error()})
	}
	var invalid *validator.ValidationError
	if errors.As(in.compiled.Validate(document), &invalid) {
		issues := issuesOf(invalid)
		slices.SortFunc(issues, func(a, b fault.Issue) int { return strings.Compare(a.Message, b.Message) })
		return none, fault.Invalid(in.operation, action, issues...)
	}
	value, err := decodeUnchecked[T](arguments)
	if err != nil {
		return none, fault.Invalid(in.operation, action,
			fault.Issue{Path: []any{}, Reason: "invalid_format", Message: err.Error()})
	}
	return value, nil
}

func decodeUnchecked[T any](arguments []byte) (T, error) {
	var value T
	err := json.Unmarshal(arguments, &value)
	return value, err
}

func issuesOf(e *validator.ValidationError) []fault.Issue {
	var issues []fault.Issue
	for _, cause := range e.Causes {
		issues = append(issues, issuesOf(cause)...)
	}
	if len(issues) > 0 {
		return issues
	}
	add := func(reason, text string, member ...string) {
		location := slices.Concat(e.InstanceLocation, member)
		path := make([]any, len(location))
		for i, name := range location {
			if index, err := strconv.Atoi(name); err == nil {
				path[i] = index
			} else {
				path[i] = name
			}
		}
		issues = append(issues,
			fault.Issue{Path: path, Reason: reason, Message: fmt.Sprintf("/%s: %s", strings.Join(location, "/"), text)})
	}
	text := e.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			add("missing_argument", "this member is required", name)
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			add("unknown_member", "there is no such member", name)
		}
	case *kind.Type:
		add("invalid_type", text)
	default:
		add("invalid_value", text)
	}
	return issues
}

package scenario

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// path locates a member of a scenario by names and indexes.
type path []any

func (p path) to(more ...any) path { return slices.Concat(p, more) }

func (p path) String() string {
	var text strings.Builder
	for _, part := range p {
		if index, ok := part.(int); ok {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprintf(&text, ".%.60s", part)
		}
	}
	if text.Len() == 0 {
		return "the scenario"
	}
	return strings.TrimPrefix(text.String(), ".")
}

// issues collects the problems of a scenario. A message names its member and never repeats a value, which may be
// a credential.
type issues []fault.Issue

func (found *issues) add(at path, reason, format string, args ...any) {
	found.expect(at, reason, "", fmt.Sprintf(format, args...))
}

func (found *issues) expect(at path, reason, expected, problem string) {
	if len(*found) < limits.ScenarioListed {
		*found = append(*found, fault.Issue{Path: append([]any{}, at...), Reason: reason, Expected: expected,
			Message: at.String() + " " + problem})
	}
}

// variant lists the members that one choice of a discriminator requires and allows.
type variant struct{ required, optional []string }

// union is an object whose other members depend on one of them.
type union struct {
	by       string
	always   []string
	variants map[string]variant
}

func takes(required, optional string) variant {
	return variant{strings.Fields(required), strings.Fields(optional)}
}

var sources = union{by: "source", variants: map[string]variant{
	"literal":           takes("value", ""),
	"secret":            takes("secret_id", ""),
	"cookie":            takes("name", ""),
	"local_storage":     takes("key", "json_pointer"),
	"saved":             takes("name", ""),
	"basic_credentials": takes("parts", ""),
}}

var unions = map[reflect.Type]union{
	reflect.TypeFor[value]():       sources,
	reflect.TypeFor[headerValue](): sources,
	reflect.TypeFor[part]():        sources,
	reflect.TypeFor[browserChoice](): {by: "mode", variants: map[string]variant{
		"launch":  takes("", "executable_path headless"),
		"connect": takes("cdp_endpoint target_id", ""),
	}},
	reflect.TypeFor[locator](): {by: "kind", variants: map[string]variant{
		"css":     takes("selector", ""),
		"test_id": takes("value", ""),
		"role":    takes("role name", ""),
	}},
	reflect.TypeFor[step](): {by: "action", always: []string{"step_id"}, variants: map[string]variant{
		"goto":             takes("destination", "wait_until timeout_ms"),
		"click":            takes("locator", "button click_count save_response timeout_ms"),
		"fill":             takes("locator value", "timeout_ms"),
		"select_option":    takes("locator value", "timeout_ms"),
		"press":            takes("locator key", "save_response timeout_ms"),
		"check":            takes("locator", "timeout_ms"),
		"uncheck":          takes("locator", "timeout_ms"),
		"wait_for":         takes("locator state", "timeout_ms"),
		"wait_for_timeout": takes("duration_ms", ""),
		"request":          takes("method path", "query headers json expected_status save timeout_ms"),
	}},
}

// decode fills into from v, reporting members that are unknown, missing or of the wrong type.
func (found *issues) decode(at path, v *jsontree.Value, into reflect.Value) {
	found.decodeMember(at, v, into, "")
}

func (found *issues) decodeMember(at path, v *jsontree.Value, into reflect.Value, rules string) {
	if into.Type() == reflect.TypeFor[*jsontree.Value]() {
		into.Set(reflect.ValueOf(v))
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if want := jsonKinds[into.Kind()]; v.Kind() != want {
		problem := fmt.Sprintf("must be a JSON %s, not %s", want, v.Kind())
		if unions[into.Type()].by == "source" {
			problem += `: write {"source": "literal", "value": "…"} or {"source": "secret", "secret_id": "…"}`
		}
		found.expect(at, "invalid_type", want.String(), problem)
		return
	}
	switch into.Kind() {
	case reflect.Struct:
		found.decodeObject(at, v, into)
	case reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), v.Len(), v.Len()))
		for i, item := range v.Items() {
			found.decodeMember(at.to(i), item, into.Index(i), rules)
		}
	case reflect.Bool:
		into.SetBool(v.IsTrue())
	case reflect.String:
		if choices := rule(rules, "enum"); choices != nil && !slices.Contains(choices, v.Text()) {
			found.expect(at, "invalid_value", strings.Join(choices, ", "),
				"must be one of "+strings.Join(choices, ", "))
			return
		}
		into.SetString(v.Text())
	default:
		found.decodeNumber(at, v, into, rules)
	}
}

var jsonKinds = map[reflect.Kind]jsontree.Kind{
	reflect.Struct: jsontree.Object, reflect.Slice: jsontree.Array, reflect.Bool: jsontree.Bool,
	reflect.String: jsontree.String, reflect.Int: jsontree.Number, reflect.Float64: jsontree.Number,
}

func (found *issues) decodeNumber(at path, v *jsontree.Value, into reflect.Value, rules string) {
	bound := func(name string, otherwise float64) float64 {
		if spelled := rule(rules, name); spelled != nil {
			otherwise, _ = strconv.ParseFloat(spelled[0], 64)
		}
		return otherwise
	}
	least, most := bound("minimum", 0), bound("maximum", 1<<53)
	n, ok := v.Float()
	whole := into.Kind() == reflect.Int
	if !ok || n < least || n > most || whole && n != math.Trunc(n) {
		expected := fmt.Sprintf("a number from %v to %.0f", least, most)
		if whole {
			expected = "a whole" + expected[1:]
		}
		found.expect(at, "invalid_value", expected, "must be "+expected)
	} else if whole {
		into.SetInt(int64(n))
	} else {
		into.SetFloat(n)
	}
}

// rule returns the values that a jsonschema tag gives to one keyword.
func rule(rules, keyword string) (values []string) {
	for setting := range strings.SplitSeq(rules, ",") {
		if value, ok := strings.CutPrefix(setting, keyword+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

func (found *issues) decodeObject(at path, v *jsontree.Value, into reflect.Value) {
	fields := map[string]reflect.StructField{}
	var shape variant
	for _, field := range reflect.VisibleFields(into.Type()) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			continue
		}
		fields[name] = field
		if options == "" {
			shape.required = append(shape.required, name)
		} else {
			shape.optional = append(shape.optional, name)
		}
	}
	if u, ok := unions[into.Type()]; ok {
		choices := rule(fields[u.by].Tag.Get("jsonschema"), "enum")
		if !slices.Contains(choices, v.Get(u.by).Text()) {
			found.expect(at.to(u.by), "invalid_value", strings.Join(choices, ", "),
				"must be one of "+strings.Join(choices, ", "))
			return
		}
		shape = u.variants[v.Get(u.by).Text()]
		shape.required = slices.Concat(u.always, []string{u.by}, shape.required)
	}
	for _, name := range shape.required {
		if v.Get(name) == nil {
			found.add(at.to(name), "missing_member", "is required")
		}
	}
	allowed := slices.Concat(shape.required, shape.optional)
	for name, member := range v.Members() {
		if !slices.Contains(allowed, name) {
			found.expect(at.to(name), "unknown_member", strings.Join(allowed, ", "),
				"is not a member here; this object takes "+strings.Join(allowed, ", "))
			continue
		}
		found.decodeMember(at.to(name), member, into.FieldByIndex(fields[name].Index),
			fields[name].Tag.Get("jsonschema"))
	}
}

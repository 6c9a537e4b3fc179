package scenario

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
)

// shortestPageSecret is the length below which a cookie or local storage value is left in the record: hiding
// something like "en" would wreck it.
const shortestPageSecret = 8

var placeholder = regexp.MustCompile(`\{saved:([^{}]*)\}`)

// values holds what steps refer to by name, and everything that the Evidence must not show.
type values struct {
	secrets map[string]string
	saved   map[string]*jsontree.Value
	hidden  []capture.Secret
}

// readSecrets reads the declared variables. One that is empty counts as set.
func readSecrets(declared []secret) (*values, error) {
	v := &values{secrets: map[string]string{}, saved: map[string]*jsontree.Value{}}
	var unset []string
	for _, s := range declared {
		text, ok := os.LookupEnv(s.Variable)
		if !ok {
			unset = append(unset, s.Variable)
		}
		v.secrets[s.SecretID] = text
		v.hide(text, s.SecretID)
	}
	if len(unset) > 0 {
		return nil, fault.New(fault.ConfigurationInvalid,
			"the scenario's secrets need environment variables that are not set: "+strings.Join(unset, ", "),
			"Set them for the rea process. An MCP server gets them from its client: "+
				"add them to the server's entry there, and restart it.").With("settings", unset)
	}
	return v, nil
}

// hide has text redacted from the Evidence. Text that is hidden already keeps its first label.
func (v *values) hide(text, label string) {
	if text != "" && !slices.ContainsFunc(v.hidden, func(s capture.Secret) bool { return s.Value == text }) {
		v.hidden = append(v.hidden, capture.Secret{Value: text, Marker: "[REDACTED:" + label + "]"})
	}
}

// hideFromPage hides a value that a step read from the browser: as stored, as a header carries it, and as a server
// that decodes it would echo it.
func (v *values) hideFromPage(text, label string) {
	decoded, _ := url.PathUnescape(text)
	for _, form := range []string{text, strings.TrimSpace(text), decoded} {
		if len([]rune(form)) >= shortestPageSecret {
			v.hide(form, label)
		}
	}
}

func pageLabel(stepID, name string) string { return "page:" + stepID + "." + name }

func (v *values) text(given value) string {
	if given.Source == "secret" {
		return v.secrets[given.SecretID]
	}
	return given.Value
}

// save takes values from a JSON response.
func (v *values) save(stepID string, saves []save, body *jsontree.Value) error {
	var failed error
	for _, s := range saves { // to the end, so that a secret is hidden even when another value is missing
		found := body.At(s.JSONPointer)
		if kind := found.Kind(); kind != jsontree.String && kind != jsontree.Number {
			failed = failure(fmt.Sprintf("cannot save %s: the response has no string or number at %q; %s", s.Name,
				s.JSONPointer, nearest(body, s.JSONPointer)),
				"Correct json_pointer, and set expected_status so that a refusal is reported as one.")
			continue
		}
		v.saved[s.Name] = found
		if s.Secret {
			v.hide(found.Text(), pageLabel(stepID, s.Name))
		}
	}
	return failed
}

// nearest describes the deepest value on the way to a pointer, without its content.
func nearest(body *jsontree.Value, pointer string) string {
	for body.At(pointer) == nil && pointer != "" {
		pointer = pointer[:strings.LastIndexByte(pointer, '/')]
	}
	switch found := body.At(pointer); found.Kind() {
	case jsontree.Absent:
		return "it is not JSON"
	case jsontree.Object:
		return fmt.Sprintf("at %q it has the members %s", pointer, strings.Join(found.Names(), ", "))
	case jsontree.Array:
		return fmt.Sprintf("at %q it has an array of %d items", pointer, found.Len())
	default:
		return fmt.Sprintf("at %q it has a %s", pointer, found.Kind())
	}
}

func (v *values) expand(text string, encode func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		return encode(v.saved[placeholder.FindStringSubmatch(match)[1]].Text())
	})
}

func verbatim(text string) string { return text }

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// url expands the saved values of a URL and appends the query entries after any query that it has.
func (v *values) url(raw string, query []entry) (string, error) {
	rest, fragment, hasFragment := strings.Cut(raw, "#")
	location, _, _ := strings.Cut(rest, "?")
	for segment := range strings.FieldsFuncSeq(location, func(r rune) bool { return r == '/' || r == '\\' }) {
		expanded, _ := url.PathUnescape(v.expand(segment, escape))
		if placeholder.MatchString(segment) && (expanded == "." || expanded == "..") {
			return "", failure(fmt.Sprintf("%s expands to %q, which would name another path", segment, expanded),
				"Save another member of the response.")
		}
	}
	rest = v.expand(rest, escape)
	for _, e := range query {
		e.Value.Value = v.expand(e.Value.Value, verbatim)
		rest = withQuery(rest, escape(e.Name)+"="+escape(v.text(e.Value)))
	}
	if hasFragment {
		rest += "#" + v.expand(fragment, escape)
	}
	return rest, nil
}

// withQuery appends a field to the query of an address that has no fragment.
func withQuery(address, field string) string {
	switch {
	case !strings.Contains(address, "?"):
		return address + "?" + field
	case strings.HasSuffix(address, "?"), strings.HasSuffix(address, "&"):
		return address + field
	}
	return address + "&" + field
}

// json expands the saved values in a body's strings. A string that is only a placeholder takes the saved type.
func (v *values) json(body *jsontree.Value) *jsontree.Value {
	items := make([]*jsontree.Value, body.Len())
	for i, item := range body.Items() {
		items[i] = v.json(item)
	}
	switch body.Kind() {
	case jsontree.Object:
		return jsontree.ObjectOf(body.Names(), items)
	case jsontree.Array:
		return jsontree.NewArray(items...)
	case jsontree.String:
		if match := placeholder.FindStringSubmatch(body.Text()); match != nil && match[0] == body.Text() {
			return v.saved[match[1]]
		}
		return jsontree.NewString(v.expand(body.Text(), verbatim))
	}
	return body
}

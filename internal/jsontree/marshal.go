package jsontree

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"
)

var documentOptions = json.JoinOptions(json.Deterministic(true), legacy.OmitEmptyWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))

// Marshal renders a result as encoding/json would, except that a nil slice or map is empty, not null, and HTML is not escaped.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, documentOptions) }

// MarshalFile is Marshal with two-space indentation and a final newline.
func MarshalFile(value any) ([]byte, error) {
	data, err := json.Marshal(value, documentOptions, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

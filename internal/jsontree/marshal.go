package jsontree

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"
)

var documentOptions = json.JoinOptions(json.Deterministic(true), legacy.OmitEmptyWithLegacySemantics(true),
	jsontext.AllowInvalidUTF8(true))

// Marshal renders a result as encoding/json would, except that a nil slice or map is empty, not null,
// and HTML is not escaped.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, documentOptions) }

// MarshalFile is Marshal with two-space indentation and a final newline.
func MarshalFile(value any) ([]byte, error) {
	data, err := json.Marshal(value, documentOptions, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// From returns the tree of what [Marshal] would write. A tree is returned as it is.
func From(value any) (*Value, error) {
	if ready, ok := value.(*Value); ok {
		return ready, nil
	}
	data, err := Marshal(value)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

package jsontree

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Append renders v compactly onto dst. An absent value renders as null.
func (v *Value) Append(dst []byte) []byte { return v.render(dst, false) }

// Prerendered returns an equal value that Append only has to copy, and the length of its text. v must not be absent.
func (v *Value) Prerendered() (*Value, int) {
	text := v.String()
	if v.parts == nil {
		return v, len(text)
	}
	ready := container(v.kind, v.names, v.items)
	ready.json = &text
	return ready, len(text)
}

// Canonical renders v compactly with members sorted by code point and numbers as written.
func (v *Value) Canonical() []byte { return v.render(make([]byte, 0, v.Size()*4/3), true) }

// String returns the compact JSON text.
func (v *Value) String() string { return string(v.Append(nil)) }

// MarshalJSON lets a Value sit in a struct.
func (v *Value) MarshalJSON() ([]byte, error) { return v.Append(nil), nil }

// UnmarshalJSON fills a new Value; it must not be called on one that is in use.
func (v *Value) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*v = *parsed
	}
	return err
}

func (v *Value) render(dst []byte, sorted bool) []byte {
	if v != nil && v.parts != nil && v.json != nil && !sorted {
		return append(dst, *v.json...)
	}
	switch v.Kind() {
	case Absent, Null:
		return append(dst, "null"...)
	case String:
		return AppendString(dst, v.text)
	case Array:
		dst = append(dst, '[')
		for i, item := range v.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.render(dst, sorted)
		}
		return append(dst, ']')
	case Object:
		if sorted && !slices.IsSorted(v.names) {
			return v.renderSorted(dst)
		}
		dst = append(dst, '{')
		for i, name := range v.names {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = v.items[i].render(append(AppendString(dst, name), ':'), sorted)
		}
		return append(dst, '}')
	default:
		return append(dst, v.text...)
	}
}

// renderSorted takes an object with members.
func (v *Value) renderSorted(dst []byte) []byte {
	order := make([]int, 0, 32)
	for i := range v.names {
		order = append(order, i)
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.names[a], v.names[b]) })
	before := byte('{')
	for _, i := range order {
		dst, before = v.items[i].render(append(AppendString(append(dst, before), v.names[i]), ':'), true), ','
	}
	return append(dst, '}')
}

// AppendString renders s as a JSON string with the fewest escapes. Invalid UTF-8 becomes U+FFFD.
func AppendString[Text ~string | ~[]byte](dst []byte, s Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the error only reports that replacement
	return dst
}

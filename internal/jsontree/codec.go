package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/limits"
)

// ErrTooDeep reports JSON nested past [limits.Nesting].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", limits.Nesting)

// Parse reads exactly one strict JSON value: no duplicate names, invalid UTF-8 or byte-order mark.
func Parse(data []byte) (*Value, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	v, err := Decode(decoder)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return v, nil
}

// MustParse is Parse for literals in code; it panics on invalid JSON.
func MustParse(text string) *Value {
	v, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

// Decode reads the next value from a stream.
func Decode(decoder *jsontext.Decoder) (*Value, error) { return decode(decoder, limits.Nesting) }

// DecodeWithin is Decode for a value deep inside a document, whose own levels do not count against the limit.
func DecodeWithin(decoder *jsontext.Decoder) (*Value, error) {
	return decode(decoder, decoder.StackDepth()+limits.Nesting)
}

func decode(decoder *jsontext.Decoder, deepest int) (*Value, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	var v Value
	switch token.Kind() {
	case 'n':
		return null, nil
	case 't', 'f':
		return NewBool(token.Bool()), nil
	case '"':
		return NewString(token.String()), nil
	case '0':
		return NewNumber(token.String()), nil
	case '[':
		v.kind = Array
	case '{':
		v.kind = Object
	default:
		return nil, errors.New("expected a JSON value")
	}
	if decoder.StackDepth() > deepest {
		return nil, ErrTooDeep
	}
	for next := decoder.PeekKind(); next != ']' && next != '}'; next = decoder.PeekKind() {
		if v.kind == Object {
			name, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			v.names = append(v.names, name.String())
		}
		item, err := decode(decoder, deepest)
		if err != nil {
			return nil, err
		}
		v.items = append(v.items, item)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	return v.measured(), nil
}

// Append renders v compactly onto dst. An absent value renders as null.
func (v *Value) Append(dst []byte) []byte { return v.render(dst, false) }

// Prerendered returns an equal value that Append only has to copy, and the length of its text. v must not be absent.
func (v *Value) Prerendered() (*Value, int) {
	ready, text := *v, v.String()
	ready.json = &text
	return &ready, len(text)
}

// Canonical renders v compactly with members sorted by code point and numbers as written.
func (v *Value) Canonical() []byte { return v.render(nil, true) }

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
	if v != nil && v.json != nil && !sorted {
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
			v = v.sortedMembers()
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

func (v *Value) sortedMembers() *Value {
	members := make([]Member, len(v.names))
	for i, name := range v.names {
		members[i] = Member{name, v.items[i]}
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return NewObject(members...)
}

// verbatim marks the ASCII bytes that need no escape.
var verbatim = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// AppendString renders s as a JSON string with the fewest escapes. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := 0; i < len(s); i++ {
		c := s[i]
		if verbatim[c] {
			continue
		}
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s[i:])
			if r == utf8.RuneError && size == 1 {
				dst = append(append(dst, s[start:i]...), "\uFFFD"...)
				start = i + 1
			}
			i += size - 1
			continue
		}
		dst = append(dst, s[start:i]...)
		start = i + 1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, s[start:]...), '"')
}

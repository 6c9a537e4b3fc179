package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/internal/limits"
)

// ErrTooDeep reports JSON nested past [limits.Nesting].
var ErrTooDeep = fmt.Errorf("JSON is nested more than %d levels deep", limits.Nesting)

// ErrTooMany reports JSON with more values than [ParseAtMost] was to take.
var ErrTooMany = errors.New("JSON holds too many values")

// Parse reads exactly one strict JSON value: no duplicate names, invalid UTF-8 or byte-order mark.
func Parse(data []byte) (*Value, error) { return ParseAtMost(data, math.MaxInt) }

// ParseAtMost is Parse for text from a stranger: a value takes up to 50 times the memory of its text.
func ParseAtMost(data []byte, values int) (*Value, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	return p.parse(data, values)
}

// ParseSharing is Parse for a large document that is kept: short scalars that recur are one value.
func ParseSharing(data []byte) (*Value, error) {
	return (&parser{scalars: make([]*Value, 4096)}).parse(data, math.MaxInt)
}

func (p *parser) parse(data []byte, values int) (*Value, error) {
	p.left = values
	decoder := &p.own
	decoder.Reset(bytes.NewBuffer(data))
	v, err := p.value(decoder, limits.Nesting)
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
	p := parsers.Get().(*parser)
	defer p.release()
	p.left = math.MaxInt
	return p.value(decoder, deepest)
}

// parser is what one parse leaves for the next. Recordings repeat the same few names and values thousands of times,
// so it shares the short texts and the lists of names that it has lately seen.
type parser struct {
	own      jsontext.Decoder
	left     int      // how many more values it may make
	names    []string // of the objects that are open
	items    []*Value // likewise, and of the arrays
	unquoted []byte
	texts    [2048]string
	shapes   [256][]string
	scalars  []*Value // nil unless those are shared too
}

const longestShared = 128

var (
	parsers = sync.Pool{New: func() any { return new(parser) }}
	seed    = maphash.MakeSeed()
)

// release keeps nothing of the document but short texts and names.
func (p *parser) release() {
	const most = 64 << 10
	if cap(p.items) <= most && cap(p.unquoted) <= most {
		clear(p.items)
		p.names, p.items = p.names[:0], p.items[:0]
		p.own.Reset(new(bytes.Buffer))
		parsers.Put(p)
	}
}

func (p *parser) value(in *jsontext.Decoder, deepest int) (*Value, error) {
	if p.left--; p.left < 0 {
		return nil, ErrTooMany
	}
	if kind := in.PeekKind(); kind == '"' || kind == '0' {
		text, err := p.text(in)
		if err != nil {
			return nil, err
		} else if kind == '0' {
			return p.scalar(Number, text), nil
		}
		return p.scalar(String, text), nil
	}
	token, err := in.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); {
	case kind == 'n':
		return null, nil
	case kind == 't' || kind == 'f':
		return NewBool(token.Bool()), nil
	case kind != '[' && kind != '{':
		return nil, errors.New("expected a JSON value")
	case in.StackDepth() > deepest:
		return nil, ErrTooDeep
	case kind == '[':
		return p.container(in, Array, deepest)
	}
	return p.container(in, Object, deepest)
}

func (p *parser) scalar(kind Kind, text string) *Value {
	if p.scalars == nil || len(text) > longestShared {
		return &Value{kind: kind, text: text}
	}
	known := &p.scalars[maphash.String(seed, text)%uint64(len(p.scalars))]
	if (*known).Kind() != kind || (*known).text != text {
		*known = &Value{kind: kind, text: text}
	}
	return *known
}

// container reads what follows an opening bracket.
func (p *parser) container(in *jsontext.Decoder, kind Kind, deepest int) (*Value, error) {
	firstName, firstItem := len(p.names), len(p.items)
	for next := in.PeekKind(); next != ']' && next != '}'; next = in.PeekKind() {
		if kind == Object {
			name, err := p.text(in)
			if err != nil {
				return nil, err
			}
			p.names = append(p.names, name)
		}
		item, err := p.value(in, deepest)
		if err != nil {
			return nil, err
		}
		p.items = append(p.items, item)
	}
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	v := container(kind, p.shape(p.names[firstName:]), exactly(p.items[firstItem:]))
	clear(p.items[firstItem:])
	p.names, p.items = p.names[:firstName], p.items[:firstItem]
	return v, nil
}

// exactly copies a list with no room to spare, so that no append can write into one that is shared.
func exactly[T any](list []T) []T { return slices.Clip(append([]T(nil), list...)) }

func (p *parser) shape(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	sum := maphash.Comparable(seed, [2]string{names[0], names[len(names)-1]}) + uint64(len(names))
	known := &p.shapes[sum%uint64(len(p.shapes))]
	if !slices.Equal(*known, names) {
		*known = exactly(names)
	}
	return *known
}

// text reads a string or a number.
func (p *parser) text(in *jsontext.Decoder) (string, error) {
	raw, err := in.ReadValue()
	switch {
	case err != nil:
		return "", err
	case bytes.IndexByte(raw, '\\') >= 0 || !utf8.Valid(raw):
		// What is wrong with it, a lenient decoder has let pass; that becomes U+FFFD.
		p.unquoted, _ = jsontext.AppendUnquote(p.unquoted[:0], raw)
		raw = p.unquoted
	case raw[0] == '"':
		raw = raw[1 : len(raw)-1]
	}
	if len(raw) > longestShared {
		return string(raw), nil
	}
	known := &p.texts[maphash.Bytes(seed, raw)%uint64(len(p.texts))]
	if *known != string(raw) {
		*known = string(raw)
	}
	return *known, nil
}

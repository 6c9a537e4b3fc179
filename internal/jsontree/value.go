// Package jsontree holds JSON as an immutable tree that keeps member order and number spelling.
//
// A nil *Value means "absent" and is safe to query, so lookups chain without checks.
package jsontree

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is a JSON type, or Absent for a nil *Value. It is signed because fmt would print a slice of uint8 as raw bytes.
type Kind int8

// The kinds of value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// String returns the JSON Schema name of the kind.
func (k Kind) String() string {
	return [...]string{"absent", "null", "boolean", "number", "string", "array", "object"}[k]
}

// Value is one JSON value. It never changes, so any number of trees and goroutines may share it.
type Value struct {
	kind   Kind
	below  uint32 // the Size of its members and items
	text   string
	*parts // nil for a scalar. Most values are, and so take less than half the memory
}

type parts struct {
	names []string
	items []*Value
	json  *string // the compact text, if it was made ahead
}

// container makes an array or an object, in one allocation.
func container(kind Kind, names []string, items []*Value) *Value {
	var size int64
	for _, item := range items {
		size += item.Size()
	}
	for _, name := range names {
		size += int64(len(name))
	}
	both := &struct {
		v Value
		p parts
	}{Value{kind: kind, below: uint32(min(size, math.MaxUint32))}, parts{names: names, items: items}}
	both.v.parts = &both.p
	return &both.v
}

// Member is one name and value of an object.
type Member struct {
	Name  string
	Value *Value
}

var (
	null       = &Value{kind: Null}
	trueValue  = &Value{kind: Bool, text: "true"}
	falseValue = &Value{kind: Bool, text: "false"}
)

// NewNull returns JSON null.
func NewNull() *Value { return null }

// NewBool returns true or false.
func NewBool(b bool) *Value {
	if b {
		return trueValue
	}
	return falseValue
}

// NewString returns a string.
func NewString(s string) *Value { return &Value{kind: String, text: s} }

// NewInt returns an integer.
func NewInt[T int | int64](n T) *Value { return NewNumber(strconv.FormatInt(int64(n), 10)) }

// NewNumber returns a number spelled as given; the spelling must be valid JSON.
func NewNumber(spelling string) *Value { return &Value{kind: Number, text: spelling} }

// NewArray returns an array that takes ownership of items, none of which may be nil.
func NewArray(items ...*Value) *Value { return container(Array, nil, items) }

// NewStrings returns an array of strings.
func NewStrings(texts []string) *Value {
	items := make([]*Value, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewArray(items...)
}

// NewObject returns an object of the members that are not absent. Names must be distinct.
func NewObject(members ...Member) *Value {
	names, values := make([]string, 0, len(members)), make([]*Value, 0, len(members))
	for _, m := range members {
		if m.Value != nil {
			names, values = append(names, m.Name), append(values, m.Value)
		}
	}
	return ObjectOf(names, values)
}

// ObjectOf returns an object that shares names and values, which have one length and no nil value.
func ObjectOf(names []string, values []*Value) *Value {
	return container(Object, names, values)
}

// Size is roughly the length of v's JSON text, up to 4 GiB. It costs nothing, though shared parts count each time.
func (v *Value) Size() int64 {
	if v == nil {
		return 0
	}
	return 2 + int64(len(v.text)) + int64(v.below)
}

// M is short for a Member literal.
func M(name string, value *Value) Member { return Member{name, value} }

// Kind returns the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return v.kind
}

// IsScalar reports whether v is a string, number or boolean.
func (v *Value) IsScalar() bool { return v.Kind() >= Bool && v.Kind() <= String }

// IsNil reports whether v is absent or null.
func (v *Value) IsNil() bool { return v.Kind() <= Null }

// Text returns a string's content, a number's spelling, "true" or "false"; for other kinds, "".
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// IsTrue reports whether v is the boolean true.
func (v *Value) IsTrue() bool { return v.Kind() == Bool && v.text == "true" }

// Int returns a number that is spelled as an integer and fits 64 bits.
func (v *Value) Int() (int64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	n, err := strconv.ParseInt(v.text, 10, 64)
	return n, err == nil
}

// Float returns a number's nearest float64.
func (v *Value) Float() (float64, bool) {
	if v.Kind() != Number {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.text, 64)
	return f, err == nil
}

// Len counts an array's items or an object's members.
func (v *Value) Len() int { return len(v.Items()) }

// Items returns an array's items or an object's values. The caller must not change the slice.
func (v *Value) Items() []*Value {
	if v == nil || v.parts == nil {
		return nil
	}
	return v.items
}

// Names returns an object's member names in order. The caller must not change the slice.
func (v *Value) Names() []string {
	if v == nil || v.parts == nil {
		return nil
	}
	return v.names
}

// Members yields an object's members in order.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i, name := range v.Names() {
			if !yield(name, v.items[i]) {
				return
			}
		}
	}
}

// Get follows member names down from v.
func (v *Value) Get(names ...string) *Value {
	for _, name := range names {
		i := slices.Index(v.Names(), name)
		if i < 0 {
			return nil
		}
		v = v.items[i]
	}
	return v
}

// Index returns an array's item.
func (v *Value) Index(i int) *Value {
	if v.Kind() != Array || i < 0 || i >= len(v.items) {
		return nil
	}
	return v.items[i]
}

// With returns a copy of the object with one member replaced, appended or, if value is nil, removed.
// Anything but an object counts as an empty one.
func (v *Value) With(name string, value *Value) *Value {
	if v.Kind() != Object {
		return NewObject(M(name, value))
	}
	i := slices.Index(v.names, name)
	switch {
	case i < 0 && value == nil:
		return v
	case i < 0:
		return ObjectOf(append(slices.Clip(v.names), name), append(slices.Clip(v.items), value))
	case value == nil:
		return ObjectOf(slices.Delete(slices.Clone(v.names), i, i+1), slices.Delete(slices.Clone(v.items), i, i+1))
	}
	items := slices.Clone(v.items)
	items[i] = value
	return ObjectOf(v.names, items)
}

var (
	tokenEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	tokenUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// Token escapes a member name for use in a JSON pointer.
func Token(name string) string {
	if !strings.ContainsAny(name, "~/") {
		return name
	}
	return tokenEscaper.Replace(name)
}

func memberName(token string) string {
	if strings.IndexByte(token, '~') < 0 {
		return token
	}
	return tokenUnescaper.Replace(token)
}

// At follows an RFC 6901 pointer.
func (v *Value) At(pointer string) *Value {
	if pointer == "" {
		return v
	}
	if pointer[0] != '/' {
		return nil
	}
	pointer = pointer[1:]
	for token, more := "", true; more && v != nil; {
		token, pointer, more = strings.Cut(pointer, "/")
		if v.Kind() != Array {
			v = v.Get(memberName(token))
		} else if i, err := strconv.Atoi(token); err == nil && strconv.Itoa(i) == token {
			v = v.Index(i)
		} else {
			return nil
		}
	}
	return v
}

// WithAt returns a copy in which the part at a JSON pointer is another or, for a member, is removed by nil.
// A position that an array lacks changes nothing.
func (v *Value) WithAt(pointer string, part *Value) *Value {
	if pointer == "" {
		return part
	}
	token, _, _ := strings.Cut(pointer[1:], "/")
	rest := pointer[1+len(token):]
	if v.Kind() != Array {
		return v.With(memberName(token), v.Get(memberName(token)).WithAt(rest, part))
	}
	return MapItems(v, func(i int, item *Value) *Value {
		if strconv.Itoa(i) == token {
			return cmp.Or(item.WithAt(rest, part), null)
		}
		return item
	})
}

// Walk calls visit on v and everything below it, parents first, with each value's JSON pointer.
func (v *Value) Walk(visit func(pointer string, value *Value)) { v.walk("", visit) }

func (v *Value) walk(pointer string, visit func(string, *Value)) {
	if v == nil {
		return
	}
	visit(pointer, v)
	for i, item := range v.Items() {
		if v.kind == Object {
			item.walk(pointer+"/"+Token(v.names[i]), visit)
		} else {
			item.walk(pointer+"/"+strconv.Itoa(i), visit)
		}
	}
}

// Equal compares values regardless of member order. Integers compare by every digit, other numbers by value.
func Equal(a, b *Value) bool {
	if a == b {
		return true
	}
	if a.Kind() != b.Kind() || a.Len() != b.Len() {
		return false
	}
	if a.text != b.text {
		if a.kind != Number || !strings.ContainsAny(a.text, ".eE") && !strings.ContainsAny(b.text, ".eE") {
			return false
		}
		x, okA := a.Float()
		y, okB := b.Float()
		return okA && okB && x == y
	}
	var byName Builder
	for i, item := range a.Items() {
		other := b.items[i]
		if a.kind == Object && a.names[i] != b.names[i] {
			byName.names, byName.items = b.names, b.items
			other = byName.Get(a.names[i])
		}
		if !Equal(item, other) {
			return false
		}
	}
	return true
}

// Identical reports whether two values are spelled alike, member order included.
func Identical(a, b *Value) bool {
	return a == b || a.Kind() == b.Kind() && a.text == b.text &&
		slices.Equal(a.Names(), b.Names()) && slices.EqualFunc(a.Items(), b.Items(), Identical)
}

// Only returns an object of those of the named members that v has.
func (v *Value) Only(names ...string) *Value {
	members := make([]Member, len(names))
	for i, name := range names {
		members[i] = M(name, v.Get(name))
	}
	return NewObject(members...)
}

// MapItems returns v with change applied to each item or member's value; v itself if none changed.
func MapItems(v *Value, change func(i int, item *Value) *Value) *Value {
	var items []*Value
	for i, item := range v.Items() {
		if changed := change(i, item); changed != item {
			if items == nil {
				items = slices.Clone(v.Items())
			}
			items[i] = changed
		}
	}
	switch {
	case items == nil:
		return v
	case v.Kind() == Array:
		return NewArray(items...)
	}
	return ObjectOf(v.Names(), items)
}

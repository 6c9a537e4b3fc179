package jsontree

import "slices"

// manyMembers is the size of object from which a map finds a member faster than a search does.
const manyMembers = 32

// Builder makes an object by any number of changes, each in constant time, where [Value.With] would copy it each time.
// The zero value is an empty object.
type Builder struct {
	names []string
	items []*Value // nil where a member was removed
	at    map[string]int
}

// Edit returns a builder that starts from v's members.
func (v *Value) Edit() *Builder {
	if v.Kind() != Object {
		return &Builder{}
	}
	return &Builder{names: slices.Clone(v.names), items: slices.Clone(v.items)}
}

func (b *Builder) index(name string) int {
	if b.at == nil && len(b.names) > manyMembers {
		b.at = make(map[string]int, len(b.names))
		for i, name := range b.names {
			b.at[name] = i
		}
	}
	if b.at == nil {
		for i, held := range b.names {
			if held == name && b.items[i] != nil {
				return i
			}
		}
	} else if i, held := b.at[name]; held && b.items[i] != nil {
		return i
	}
	return -1
}

// Get returns a member.
func (b *Builder) Get(name string) *Value {
	if i := b.index(name); i >= 0 {
		return b.items[i]
	}
	return nil
}

// Set replaces, appends or, if value is nil, removes a member.
func (b *Builder) Set(name string, value *Value) {
	if i := b.index(name); i >= 0 {
		b.items[i] = value
	} else if value != nil {
		if b.at != nil {
			b.at[name] = len(b.names)
		}
		b.names, b.items = append(b.names, name), append(b.items, value)
	}
}

// Object returns the result, and leaves the builder empty.
func (b *Builder) Object() *Value {
	names, items := b.names[:0], b.items[:0]
	for i, item := range b.items {
		if item != nil {
			names, items = append(names, b.names[i]), append(items, item)
		}
	}
	*b = Builder{}
	return ObjectOf(names, items)
}

package data

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

// Leaf is a part of a call's arguments, or of a body, that is not an object with members.
type Leaf struct {
	Pointer string
	Value   *Value
}

// Equal reports whether two leaves have the same place and value.
func (a Leaf) Equal(b Leaf) bool { return a.Pointer == b.Pointer && jsontree.Equal(a.Value, b.Value) }

// Leaves returns the leaves of a value, in order.
func Leaves(v *Value) []Leaf { return appendLeaves(nil, "", v) }

func appendLeaves(leaves []Leaf, pointer string, v *Value) []Leaf {
	if v.Kind() != jsontree.Object || v.Len() == 0 && strings.Count(pointer, "/") > 1 {
		return append(leaves, Leaf{pointer, v})
	}
	for name, member := range v.Members() {
		leaves = appendLeaves(leaves, pointer+"/"+jsontree.Token(name), member)
	}
	return leaves
}

// Item is the argument under which a repeated effect or expression sees each item.
const Item = "/item"

// InPath reports whether an argument travels in the path.
func InPath(pointer string) bool { return strings.HasPrefix(pointer, "/path/") }

// Within reports whether a pointer is another or lies below it.
func Within(pointer, ancestor string) bool {
	rest, below := strings.CutPrefix(pointer, ancestor)
	return below && (rest == "" || rest[0] == '/')
}

// Above returns a pointer, or a path, without its last token.
func Above(pointer string) string { return pointer[:max(strings.LastIndexByte(pointer, '/'), 0)] }

// LastToken returns a pointer's last token, still escaped.
func LastToken(pointer string) string { return pointer[strings.LastIndexByte(pointer, '/')+1:] }

// LastName returns the last part of a pointer or of a column's dotted name.
func LastName(name string) string {
	if strings.HasPrefix(name, "/") {
		if token := LastToken(name); !strings.Contains(token, "~") {
			return token
		}
		return interp.ArgumentName("/" + LastToken(name))
	}
	name, _, _ = strings.Cut(name, "~")
	return name[strings.LastIndexByte(name, '.')+1:]
}

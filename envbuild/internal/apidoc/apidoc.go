// Package apidoc reads what an application says of its own API. All of it is hearsay until a request shows it.
package apidoc

import (
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Operation is one described route.
type Operation struct {
	Method, Path string              // with {parameters}
	Named        *manifest.Operation // if it shares its path with others
	Summary      string
	Query, Body  *Member // either may be nil
}

// Member is an argument, or a part of one.
type Member struct {
	Name     string
	Type     string // as in JSON Schema; empty if any will do
	Format   string
	Required bool
	Enum     []*jsontree.Value
	Examples []*jsontree.Value
	Min, Max *float64
	Members  []*Member // of an object
	Item     *Member   // of an array
}

// Get returns the member of an object that has a name, or nil. The object may be nil.
func (m *Member) Get(name string) *Member {
	return seq.First(m.All(), func(inner *Member) bool { return inner.Name == name })
}

// All returns the members of an object, which may be nil.
func (m *Member) All() []*Member {
	if m == nil {
		return nil
	}
	return m.Members
}

// Schemas refer to each other, so they are followed only this deep,
// and only this many members are kept for one operation.
const deepest, mostMembers = 5, 600

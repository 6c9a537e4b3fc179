// Package facts is what a user tells the learner. A fact takes the place of a decision, and is judged like any other.
package facts

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Steering is all that the learner is told. The zero value is nothing.
type Steering struct {
	Facts   []Fact
	Ignored map[string][]string // by tool, the pointers to the arguments that mean nothing
	// Amend, if set, is applied to each model before it is judged or returned.
	// It must not change the one that it is given.
	Amend func(*model.Model) *model.Model
	// Departs holds the ordinals of the records that the model may differ from on purpose. No miss of theirs is mended.
	Departs map[int]bool
}

// Kind is what a fact is about.
type Kind string

// The kinds.
const (
	Key      Kind = "key"
	Same     Kind = "same_type"
	Separate Kind = "separate_type"
	Name     Kind = "describe_type"
	Relation Kind = "relation"
	OnDelete Kind = "on_delete"
	Enum     Kind = "enum"
	Required Kind = "required"
	Unique   Kind = "unique"
	Bounds   Kind = "bounds"
	Whole    Kind = "whole"
)

// Fact is one statement about a type, or some of its fields.
type Fact struct {
	Kind   Kind
	Line   int
	Types  []Type // for a Relation, the second is what is referred to, if anything is
	Fields []string

	Scoped   bool              // Key: it is unique only under the parent that the path names
	Text     string            // Name: the name. Relation: the field that is referred to, if not the key
	Rule     model.OnDelete    // OnDelete
	Values   []*jsontree.Value // Enum
	Min, Max *jsontree.Value   // Bounds; either may be nil
	Refusal  *model.Response   // for a call that breaks it, if given; its expressions see the offending value as /item
}

// Type names a type by where responses show it or, without Tools, by its name.
type Type struct {
	Spelled  string // as the user wrote it
	Tools    []string
	Segments []string // of its route, of which one may choose among the tables that share the tools
	Member   string   // if set, the type is embedded under this name
}

// ShownBy reports whether the type is among those that a tool shows, or that part of it which is about one collection.
func (t Type) ShownBy(tool, collection string) bool {
	return slices.Contains(t.Tools, tool) && (collection == "" || slices.Contains(t.Segments, collection))
}

// Of returns the facts of some kinds, in the file's order.
func (s *Steering) Of(kinds ...Kind) []Fact {
	return seq.Keep(s.Facts, func(f Fact) bool { return slices.Contains(kinds, f.Kind) })
}

// Package schema finds what an application held: its tables, rows, columns and relations, which rows each call names,
// and which write made and removed each row.
//
// It keeps each value with the epoch in which a response showed it. Which write changed it is for package history.
package schema

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/calls"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/internal/seq"
)

// Schema is the tables of a recording, and its calls with the rows that they name and show.
type Schema struct {
	Recording *calls.Recording
	Calls     []*Call
	Endpoints []*Endpoint
	Lists     []*List
	Tables    []*Table
	Writes    []*Call // by the epoch that each starts; nil for the first, and where another recording begins
	Restarts  []*Call // the first call of each later recording that starts from the first one's data again
	// ExpandsByDots means that a projection which lists "author.name" embeds the author.
	ExpandsByDots bool

	steps  map[*Table][]Step // built on first use, like routes
	routes map[*Table][]Route
}

// Call is a call with the entities that it is about.
type Call struct {
	calls.Call
	Endpoint     *Endpoint
	Item         *Entity // the one that its response is
	Listed       map[*List][]*Entity
	Bound        map[*Binding][]*Entity
	Born, Killed []*Entity

	lastsUntil int // the last epoch before a recording starts over, undoing what it wrote
}

// Endpoint is an endpoint with what its responses show and what its arguments name.
type Endpoint struct {
	calls.Endpoint
	Calls, OK []*Call
	Root      *shapes.Place
	Item      *Site   // where the response shows one entity
	Lists     []*List // or lists of them
	Document  *Site   // or neither
	Bindings  []*Binding
	// Projections holds the arguments that list members to show.
	Projections []string
	// Unusable says why a read can have no view, if that is already plain.
	Unusable string
	// AlwaysEmpty says that a read showed nothing, though its arguments varied.
	AlwaysEmpty bool

	itemBinding *Binding // once resolved
	resolved    bool
}

// Table is a type of entity with its rows and columns.
type Table struct {
	*shapes.Type
	Tool     string // set when it is a document: one row, read by that tool
	Sites    []*Site
	Levels   []*Member // the members of the object itself, then of each wrapper around it
	Entities []*Entity // in the order of their row numbers
	Columns  []*Column
	Key      *Column

	schema *Schema
	open   bool
	short  *Column // the last part of the key, if that is a resource name
	named  map[string]*Column
}

// Pointers returns every argument that some of the calls carry.
var Pointers = calls.Pointers[*Call]

// Sent returns what the calls that carry an argument gave for it.
var Sent = calls.Sent[*Call]

// Ordinals returns the numbers of the calls' records.
func Ordinals(of []*Call) []int { return seq.Map(of, (*Call).Ordinal) }

// Varied returns at most so many calls, in order: one with each set of arguments, as far as they go,
// and others evenly spread.
func Varied(of []*Call, most int) []*Call {
	if len(of) <= most {
		return of
	}
	forms := seq.GroupBy(of, func(c *Call) string { return strings.Join(Pointers([]*Call{c}), " ") })
	each := seq.FlatMap(seq.Thin(forms, most), func(same []*Call) []*Call {
		return seq.Thin(same, max(most/(2*len(forms)), 1))
	})
	return seq.SortedBy(seq.Unique(append(each, seq.Thin(of, most-len(each))...)), func(c *Call) int { return c.Index })
}

// learner is a schema under way.
type learner struct {
	*Schema
	run     *search.Run
	tableOf map[*shapes.Type]*Table
	written map[string]bool // the canonical text of each nested object that some write carried

	addressable []*Column // those that an argument may name a row by; built on first use, like the rest
	byTime      []*Call   // the writes
	byText      map[string][]*Column
}

// Learn derives the schema. The memberships are those that an earlier pass found the lists to need.
func Learn(run *search.Run, found *shapes.Shapes, memberships []Membership) *Schema {
	l := &learner{Schema: newSchema(found), run: run, tableOf: map[*shapes.Type]*Table{}}
	for _, t := range found.Types {
		l.tableOf[t] = l.addTable(t)
	}
	l.findSites()
	l.sightEntities()
	l.joinRecordings()
	l.findColumns()
	l.findReferences()
	l.bindArguments()
	l.addDocuments()
	l.Lists = seq.FlatMap(l.Endpoints, func(ep *Endpoint) []*List { return ep.Lists })
	l.findBirths()
	l.findParents()
	l.findDeaths()
	for _, t := range l.Tables {
		l.numberRows(t)
	}
	for _, m := range memberships {
		l.addMembership(m)
	}
	l.startLinksEmpty()
	l.noteDisagreements()
	l.findOpen()
	return l.Schema
}

func newSchema(found *shapes.Shapes) *Schema {
	s := &Schema{Recording: found.Recording, Writes: make([]*Call, found.Epochs)}
	s.Calls = seq.Map(found.Calls, func(c *calls.Call) *Call {
		return &Call{Call: *c, Listed: map[*List][]*Entity{}, Bound: map[*Binding][]*Entity{}}
	})
	own := func(c *calls.Call) *Call { return s.Calls[c.Index] }
	for i, ep := range found.Endpoints {
		s.Endpoints = append(s.Endpoints, &Endpoint{
			Endpoint: *ep, Calls: seq.Map(ep.Calls, own), OK: seq.Map(ep.OK, own), Root: found.Roots[i],
		})
	}
	for _, c := range s.Calls {
		if c.Endpoint = s.Endpoints[c.Call.Endpoint.Index]; c.Changes() {
			s.Writes[c.Epoch] = c
		}
	}
	return s
}

func (l *learner) addTable(of *shapes.Type) *Table {
	t := &Table{Type: of, schema: l.Schema, named: map[string]*Column{}}
	l.Tables = append(l.Tables, t)
	return t
}

// Table returns the named table, or nil.
func (s *Schema) Table(name string) *Table {
	return seq.First(s.Tables, func(t *Table) bool { return t.Name == name })
}

// tableCalled returns the table that a noun names, or nil.
func (s *Schema) tableCalled(noun string) *Table {
	called := seq.Keep(s.Tables, func(t *Table) bool { return t.Tool == "" && t.Affinity(noun) > lexicon.Alike })
	return seq.Most(called, func(t *Table) float64 { return t.Affinity(noun) })
}

// WritesBetween returns the writes that start the epochs after one, up to another.
func (s *Schema) WritesBetween(after, until int) []*Call {
	return seq.Keep(s.Writes[after+1:until+1], func(c *Call) bool { return c != nil })
}

// AllWrites returns the writes that succeeded, in order.
func (s *Schema) AllWrites() []*Call { return s.WritesBetween(0, len(s.Writes)-1) }

// ForItem returns the call as one item of its bulk argument sees it.
func (c *Call) ForItem(item *data.Value) *Call {
	part := *c
	part.Call = c.WithItem(item)
	return &part
}

// Shown returns the entities that the response is mainly about.
func (c *Call) Shown() []*Entity {
	if c.Item != nil {
		return []*Entity{c.Item}
	}
	if lists := c.Endpoint.Lists; len(lists) > 0 {
		return c.Listed[lists[0]]
	}
	return nil
}

// Touches returns the entities that a write names, shows, makes or removes.
func (c *Call) Touches() []*Entity {
	touched := slices.Concat(c.Born, c.Killed)
	if c.Item != nil {
		touched = append(touched, c.Item)
	}
	for _, b := range c.Endpoint.Bindings {
		touched = append(touched, c.Bound[b]...)
	}
	return touched
}

// Selects reports whether the endpoint's arguments choose the rows that it lists: it is a read, or deletes by a filter.
func (ep *Endpoint) Selects() bool {
	return !ep.Write ||
		ep.Deletes() && len(ep.Lists) == 1 && (ep.Subject() == nil || ep.Subject().Table != ep.Lists[0].Table)
}

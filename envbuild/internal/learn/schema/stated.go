package schema

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// TableOf returns the table that a fact names, or nil.
func (s *Schema) TableOf(named facts.Type) *Table {
	if named.Tools == nil {
		return s.Table(named.Spelled)
	}
	return seq.First(s.Tables, func(t *Table) bool {
		return seq.Some(t.Places, func(p *shapes.Place) bool { return p.Shows(named) }) || named.Member == "" &&
			seq.Some(t.Sites, func(site *Site) bool {
				return site.Endpoint.Document == site &&
					named.ShownBy(site.Endpoint.Tool.Name, site.Endpoint.Collection)
			})
	})
}

// ColumnsOf returns the columns that a fact is about, or nil if the table lacks one of them.
func (s *Schema) ColumnsOf(f facts.Fact) []*Column {
	t := s.TableOf(f.Types[0])
	if t == nil || seq.Some(f.Fields, func(name string) bool { return t.named[name] == nil }) {
		return nil
	}
	return seq.Map(f.Fields, func(name string) *Column { return t.named[name] })
}

// stated returns the last fact of a kind about a column.
func (l *learner) stated(kind facts.Kind, col *Column) (f facts.Fact, found bool) {
	f = seq.Last(seq.Keep(l.run.Told.Of(kind), func(f facts.Fact) bool { return slices.Contains(l.ColumnsOf(f), col) }))
	return f, f.Line > 0
}

// takeStatedReference makes a column refer to what a fact says, and reports whether one does say.
func (l *learner) takeStatedReference(col *Column) bool {
	f, found := l.stated(facts.Relation, col)
	d := model.Decision{Kind: "relation", Table: col.Table.Name, Subject: col.Name}
	if found && len(f.Types) == 1 {
		search.State(l.run, d, f, "a plain value")
	} else if found && l.TableOf(f.Types[1]) != nil {
		t := l.TableOf(f.Types[1])
		if to := t.named[cmp.Or(f.Text, t.Key.Name)]; to != nil && to != col {
			col.refer(to, col.Is(jsontree.Array))
			search.State(l.run, d, f, "refers to "+t.Name+"."+to.Name)
		}
	}
	return found
}

package schema

import (
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// RestColumn holds, in an open table, the members that no recording showed.
const RestColumn = "_rest"

// findOpen finds the tables whose rows have some member only once it is given.
// Those may have members that were never seen.
func (l *learner) findOpen() {
	const mostCompared = 60
	writes := seq.Keep(l.AllWrites(), func(c *Call) bool { return c.Item != nil && c.Request.Document == "" })
	for _, same := range seq.GroupBy(writes, func(c *Call) *Endpoint { return c.Endpoint }) {
		same = seq.Thin(same, mostCompared)
		shown := seq.Map(same, func(c *Call) map[string]*data.Value {
			members := map[string]*data.Value{}
			for _, a := range data.Leaves(c.Body) {
				members[data.LastName(a.Pointer)] = a.Value
			}
			return members
		})
		for i, c := range same {
			c.Item.Table.open = c.Item.Table.open || seq.Some(c.Leaves, func(a data.Leaf) bool {
				name := data.LastName(a.Pointer)
				return !data.InPath(a.Pointer) && !data.Empty(a.Value) && jsontree.Equal(shown[i][name], a.Value) &&
					seq.Some(shown, func(members map[string]*data.Value) bool { return members[name] == nil })
			})
		}
	}
}

// Open reports whether the table's rows may have members that no recording showed.
func (t *Table) Open() bool { return t.open }

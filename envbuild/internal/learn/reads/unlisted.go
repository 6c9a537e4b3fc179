package reads

import (
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Unlisted is a bookkeeping column that marks the parents whose children the recording never showed.
type Unlisted struct {
	Column  *schema.Column
	Parents []*schema.Entity

	children *schema.Table
}

var declineUnlisted = search.NewAbility("read/unlisted", "a list is declined under a parent that it was never seen for")

// declineUnlisted declines a list under a parent that the recording never listed it for, if other parents' lists had rows.
func (l *learner) declineUnlisted(li *lists.List, op *answers.Operation) {
	parent := li.Parent()
	siblings := seq.Keep(l.Lists, func(other *schema.List) bool { return other.Table == li.Table })
	if parent == nil || !declineUnlisted.On() ||
		seq.Some(siblings, func(other *schema.List) bool { return other.Parent() == nil && !other.Endpoint.Write }) {
		return
	}
	asked := seq.GroupBy(li.Endpoint.OK, func(c *schema.Call) *schema.Entity { return c.Found(parent) })
	if seq.Count(asked, func(same []*schema.Call) bool { return len(same[0].Listed[li.List]) > 0 }) <= len(asked)/2 {
		return
	}
	u := seq.First(l.Unlisted, func(u *Unlisted) bool { return u.Column.Table == parent.Table && u.children == li.Table })
	if u == nil {
		u = &Unlisted{l.NewColumn(parent.Table, "_unlisted_"+li.Table.Name), l.unlistedParents(li, siblings), li.Table}
		if len(u.Parents) == 0 {
			return
		}
		l.Unlisted = append(l.Unlisted, u)
	}
	op.Checks = append(op.Checks, &model.Check{
		Fails:  model.One{Of: model.Bound(parent.Name), Value: u.Column.Expr()},
		Reason: "unrecorded-request", Message: "the recording never listed this for that " + parent.Table.Name,
	})
}

func (l *learner) unlistedParents(li *lists.List, siblings []*schema.List) []*schema.Entity {
	parent, listed := li.Parent(), map[*schema.Entity]bool{}
	for _, other := range siblings {
		under := other.Parent()
		for _, c := range other.Endpoint.OK {
			listed[c.Found(under)] = true
		}
	}
	ancestors := seq.Keep(l.Routes(parent.Table), schema.Route.Upward)
	return seq.Drop(parent.Table.Entities, func(e *schema.Entity) bool {
		env := l.EnvAt(nil, 0)
		env.Bound = map[string]*interp.Row{parent.Name: l.Row(e, 0)}
		return e.Born != nil || listed[e] || len(env.Rows(li.Scope)) > 0 || l.showsChildren(e, li.Table) ||
			seq.Some(ancestors, func(r schema.Route) bool {
				return seq.Some(r.Reach(e, 0), func(above *schema.Entity) bool { return listed[above] })
			})
	})
}

// showsChildren reports whether an entity's own members list its children in a table, or count them as none.
func (l *learner) showsChildren(e *schema.Entity, children *schema.Table) bool {
	return seq.Some(e.Table.Columns, func(col *schema.Column) bool {
		f := l.Of(col)
		counts := f != nil && seq.Some(f.Reads, func(read *schema.Column) bool { return read.Table == children })
		return len(col.Series[e]) > 0 &&
			(col.RefersToMany() && col.Target.Table == children || counts && col.At(e, 0).Text() == "0")
	})
}

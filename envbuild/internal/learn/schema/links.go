package schema

import (
	"net/http"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Link is a list of references in the row that one binding names, to rows such as the one that another names.
type Link struct {
	Holder, Held *Binding
	Column       *Column
}

// Links returns the lists that a write such as PUT /groups/{g}/users/{u} is about: it names two rows and says no more.
func (ep *Endpoint) Links() (all []Link) {
	ends := seq.Keep(ep.Bindings, (*Binding).InPath)
	if !ep.Write || ep.Tool.Method == http.MethodPatch || len(ends) < 2 || !ep.EndsWith(seq.Last(ends).Pointer) ||
		seq.Some(ep.OK, func(c *Call) bool { return c.Request.Body.Len()+len(c.Born)+len(c.Killed) > 0 }) {
		return nil
	}
	a, b := ends[len(ends)-2], ends[len(ends)-1]
	for _, pair := range [][2]*Binding{{a, b}, {b, a}} {
		lists := seq.Keep(pair[0].Table.Columns, func(col *Column) bool {
			return col.RefersToMany() && col.Target == pair[1].Table.Key
		})
		if len(lists) > 1 {
			lists = seq.Keep(lists, func(col *Column) bool { return col.Affinity(ep.Noun()) == 1 })
		}
		if len(lists) == 1 && (a.Table != b.Table || pair[0] == a) {
			all = append(all, Link{pair[0], pair[1], lists[0]})
		}
	}
	return all
}

// startLinksEmpty takes a new row to have no links until a route that makes them was called for it.
func (l *learner) startLinksEmpty() {
	for _, ep := range seq.Drop(l.Endpoints, (*Endpoint).Deletes) {
		for _, link := range ep.Links() {
			for _, c := range ep.OK {
				e := c.Found(link.Holder)
				if series := link.Column.Series[e]; e != nil && e.Born != nil &&
					(len(series) == 0 || series[0].Epoch >= c.Epoch) {
					link.Column.infer(e, e.Born.Epoch, jsontree.NewArray())
				}
			}
		}
	}
}

package schema

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/shapes"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// addDocuments gives a home to the reads that show no entity. Their data becomes columns of the entity that the path
// names, of a row for each value of the path, or of a table with one row.
func (l *learner) addDocuments() {
	for _, ep := range l.Endpoints {
		if ep.Write || ep.Item != nil || len(ep.Lists) > 0 || len(ep.Root.Nodes) == 0 {
			continue
		}
		l.run.Attempt(ep.Tool.Name, func() { l.addDocument(ep) })
	}
}

func (l *learner) addDocument(ep *Endpoint) {
	if l.adoptCount(ep) || l.adoptEmptyList(ep) {
		return
	}
	free := seq.Keep(ep.Pointers, func(pointer string) bool {
		return !ep.Binds(pointer) &&
			data.Varied(seq.Map(ep.OK, func(c *Call) *data.Value { return c.Args.At(pointer) }))
	})
	if ep.AlwaysEmpty = len(free) > 0 && !seq.Some(free, data.InPath) && showsNothing(ep); ep.AlwaysEmpty {
		free = nil
	}
	owner := ep.Subject()
	if len(free) > 1 || len(free) == 1 && (owner != nil || len(Sent(ep.OK, free[0])) < len(ep.OK) ||
		!data.InPath(free[0]) && !lexicon.Identifying(data.LastName(free[0]))) {
		ep.Unusable = seq.Either(data.InPath(free[0]), "path-varies", "query-varies")
		if ep.Tool.Method == http.MethodPost {
			ep.Unusable = "query-body"
		}
		return
	}
	if owner == nil || owner.Many {
		owner = l.addOwner(ep, seq.Last(free))
	}
	t, wrapper, root := owner.Table, ep.Root.Wrapped(ep.Noun()), newMember("", "", nil)
	ep.Document = &Site{Table: t, Endpoint: ep, Chain: []*shapes.Place{wrapper}, Roots: []*Member{root}, Top: true}
	t.Sites = append(t.Sites, ep.Document)
	l.adopt(ep.Document, root, wrapper, nil)
	l.decideGrouping(t, root)
	for _, c := range ep.OK {
		if e := c.Found(owner); e != nil {
			wrapped := jsontree.NewObject(jsontree.M(ep.Noun(), c.Body))
			new(tracker).read(ep.Document.add(c, e, c.Body), root, wrapped)
		}
	}
	own := slices.Clone(t.Columns)
	root.Walk(func(m *Member) { l.splitMember(t, m, false) })
	t.takeAsView(own)
}

var staysEmpty = search.NewAbility("answer/empty",
	"a read that was empty whatever it was asked is empty for other values too, under doubt")

// showsNothing reports whether all of a read's answers are the same, and hold only empty lists and objects.
func showsNothing(ep *Endpoint) bool {
	first := ep.OK[0].Body
	hollow := func(v *data.Value) bool { return !v.IsScalar() && v.Len() == 0 }
	return staysEmpty.On() && first != nil && !first.IsScalar() && seq.Every(first.Items(), hollow) &&
		seq.Every(ep.OK, func(c *Call) bool { return jsontree.Equal(c.Body, first) })
}

var viewOfRow = search.NewAbility("answer/view",
	"a route below a row that shows only members which the row has, as it has them, shows the row's own")

// takeAsView gives a document the row's own columns, if each of its members is one of those,
// as in the answer to /users/7/admin.
func (t *Table) takeAsView(own []*Column) {
	shown := seq.Keep(t.Columns[len(own):], func(col *Column) bool { return col.Member.Nested() })
	twins := seq.Map(shown, func(col *Column) *Column {
		return seq.First(own, func(twin *Column) bool {
			return twin.Member != nil && !twin.Member.Nested() && !twin.Variant &&
				twin.Member.Token == col.Member.Token && twin.IsScalar() &&
				seq.Every(t.Entities, func(e *Entity) bool {
					return seq.Every(col.Series[e], func(o Observation) bool {
						return jsontree.Equal(twin.At(e, o.Epoch), o.Value)
					})
				})
		})
	})
	if slices.Contains(twins, nil) || !viewOfRow.On() {
		return
	}
	for i, col := range shown {
		twins[i].absorb(col)
		for g, held := range col.Member.Columns {
			if held == col {
				col.Member.Columns[g] = twins[i]
			}
		}
	}
}

// addOwner makes a table for a read's data, and binds it for the read and for the writes to the same path.
func (l *learner) addOwner(read *Endpoint, pointer string) *Binding {
	name := shapes.FreeName(read.Noun(), seq.Map(l.Tables, func(t *Table) string { return t.Name }))
	t := l.addTable(&shapes.Type{Name: name, Nouns: []string{read.Noun()}, Keys: []string{"_key"}})
	t.Key = t.addColumn(t.Keys[0])
	b := Binding{Table: t, Pointer: pointer, Column: t.Key}
	keyOf := func(c *Call) *data.Value { return c.Args.At(pointer) }
	if pointer == "" {
		t.Tool, b.always = read.Tool.Name, jsontree.NewString("only")
		keyOf = func(*Call) *data.Value { return b.always }
	}
	for _, c := range read.OK {
		if t.Key.Holding(keyOf(c).Text()) == nil {
			t.Key.observe(t.newEntity(nil, keyOf(c)), c.Epoch, keyOf(c))
		}
	}
	path := func(ep *Endpoint) string { return strings.TrimSuffix(ep.Tool.PathTemplate, "/") }
	for _, ep := range l.Endpoints {
		sameThing := read.Tool.Operation == nil && path(ep) == path(read) ||
			pointer == "" && len(ep.Bindings) == 0 && ep.Noun() == read.Noun()
		if ep == read || ep.Write && ep.Item == nil && sameThing {
			ep.addBinding(new(b), func(c *Call) *Entity { return seq.Last(t.Key.Holding(keyOf(c).Text())) })
		}
	}
	return seq.Last(read.Bindings)
}

// adoptEmptyList takes a read that was always empty for a list of the table that its route names, shown as elsewhere.
func (l *learner) adoptEmptyList(ep *Endpoint) bool {
	var empty *shapes.Place
	ep.Root.Walk(func(p *shapes.Place) {
		if empty == nil && p.Items == nil && p.Unit() == ep.Root &&
			seq.Every(p.Nodes, func(n shapes.Node) bool { return n.Value.Kind() == jsontree.Array }) {
			empty = p
		}
	})
	if empty == nil || len(ep.Bindings) == 0 {
		return false
	}
	called := func(li *List) float64 { return li.Table.Affinity(ep.Noun()) }
	like := seq.Most(seq.Keep(seq.FlatMap(l.Endpoints, func(ep *Endpoint) []*List { return ep.Lists }),
		func(li *List) bool {
			return !li.Endpoint.Write && li.Site != nil && called(li) > lexicon.Alike
		}), called)
	if like == nil || len(l.RoutesBetween(seq.Last(ep.Bindings).Table, like.Table)) == 0 {
		return false
	}
	ep.Lists = []*List{{Endpoint: ep, Place: empty, Site: like.Site, Table: like.Table}}
	return true
}

// adoptCount takes a read that is named for counting a table for a list of it that shows only its total.
func (l *learner) adoptCount(ep *Endpoint) bool {
	t := l.tableCalled(ep.Noun())
	numbers := seq.Keep(data.Leaves(ep.OK[0].Body), func(a data.Leaf) bool { return data.IsInteger(a.Value) })
	if t == nil || !lexicon.Total.In(ep.Verb) || len(numbers) != 1 {
		return false
	}
	ep.setBindings(seq.Keep(ep.Bindings, (*Binding).InPath))
	ep.Lists = []*List{{Endpoint: ep, Table: t, Count: numbers[0].Pointer}}
	return true
}

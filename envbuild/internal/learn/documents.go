package learn

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
)

// addDocuments gives a home to the reads that show no entity. Their data becomes columns of the entity that the path
// names, of a row for each value of the path, or of a table with one row.
func (l *learner) addDocuments() {
	sent := l.sentObjects()
	for _, ep := range l.endpoints {
		l.attempt(ep, "", func() {
			if ep.write || ep.item != nil || len(ep.lists) > 0 || len(ep.root.nodes) == 0 || l.adoptCount(ep) || l.adoptEmptyList(ep) {
				return
			}
			free := keep(pointersOf(ep.ok), func(pointer string) bool {
				return !ep.binds(pointer) && len(distinct(each(ep.ok, func(c *call) *value { return c.args.At(pointer) }))) > 1
			})
			owner := ep.subject()
			switch {
			case len(free) > 1 || len(free) == 1 &&
				(owner != nil || len(valuesAt(ep.ok, free[0])) < len(ep.ok) || !inPath(free[0]) && !identifying(lastName(free[0]))):
				ep.reason = map[bool]string{true: "path-varies", false: "query-varies"}[inPath(free[0])]
				if ep.tool.Method == "POST" {
					ep.reason = "query-body"
				}
				return
			case owner == nil || owner.many:
				owner = l.addOwner(ep, last(free))
			}
			k := owner.kind
			wrapper := &place{endpoint: ep, children: []*place{ep.root}}
			ep.root.name = ep.noun()
			ep.document = &site{kind: k, chain: []*place{wrapper}, roots: []*member{newMember("", "", nil)}, top: true}
			root := ep.document.roots[0]
			k.sites = append(k.sites, ep.document)
			ep.document.adopt(root, wrapper, nil)
			k.decideGrouping(root, sent)
			for _, c := range ep.ok {
				if e := c.found(owner); e != nil {
					ep.document.add(c, e).read(root, jsontree.NewObject(jsontree.M(ep.root.name, c.body)), nil)
				}
			}
			root.walk(func(m *member) { l.splitMember(k, m, false) })
		})
	}
}

// addOwner makes a kind for a read's data, and binds it for the read and for the writes to the same path.
func (l *learner) addOwner(read *endpoint, pointer string) *binder {
	k := &kind{nouns: []string{read.noun()}, keys: []string{"_key"}}
	l.addKind(k)
	k.key = k.addColumn("_key")
	k.table.Key = k.key.Name
	b := &binder{kind: k, pointer: pointer, column: k.key}
	keyOf := func(c *call) *value { return c.args.At(pointer) }
	if pointer == "" {
		k.table.Tool, b.always = read.tool.Name, jsontree.NewString("only")
		keyOf = func(*call) *value { return b.always }
	}
	for _, c := range read.ok {
		if k.key.holding(keyOf(c).Text()) == nil {
			k.key.observe(k.newEntity(nil, keyOf(c)), c.epoch, keyOf(c))
		}
	}
	for _, ep := range l.endpoints {
		samePath := read.tool.Operation == nil && strings.TrimSuffix(ep.tool.PathTemplate, "/") == strings.TrimSuffix(read.tool.PathTemplate, "/")
		if ep == read || ep.write && ep.item == nil && (samePath || pointer == "" && len(ep.binders) == 0 && ep.noun() == read.noun()) {
			own := *b
			ep.addBinder(&own, func(c *call) *entity { return last(k.key.holding(keyOf(c).Text())) })
		}
	}
	return last(read.binders)
}

// adoptEmptyList takes a read that was always empty for a list of the kind that its route names, shown as elsewhere.
func (l *learner) adoptEmptyList(ep *endpoint) bool {
	var empty *place
	ep.root.walk(func(p *place) {
		if empty == nil && p.items == nil && p.unit() == ep.root &&
			every(p.nodes, func(n node) bool { return n.value.Kind() == jsontree.Array }) {
			empty = p
		}
	})
	like := best(l.lists(), 0.8, func(other *list) float64 { return weight(!other.endpoint.write, other.kind.affinity(ep.noun())) })
	if empty == nil || like == nil || len(ep.binders) == 0 || len(l.routesBetween(last(ep.binders).kind, like.kind)) == 0 {
		return false
	}
	ep.lists = []*list{{endpoint: ep, place: empty, site: like.site, kind: like.kind}}
	return true
}

// adoptCount takes a read that is named for counting a kind for a list of it that shows only its total.
func (l *learner) adoptCount(ep *endpoint) bool {
	k := best(l.kinds, 0.8, func(k *kind) float64 { return weight(k.table.Tool == "", k.affinity(ep.noun())) })
	numbers := keep(leavesOf("", ep.ok[0].body), func(a leaf) bool { _, ok := interp.Integer(a.value); return ok })
	if k == nil || !totalWords.In(ep.verb) || len(numbers) != 1 {
		return false
	}
	ep.binders = keep(ep.binders, (*binder).inPath)
	ep.lists = []*list{{endpoint: ep, kind: k, total: func(c *call) *value { return c.body.At(numbers[0].pointer) }}}
	return true
}

package learn

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

var dataHeaderWords = words.NewSet("total count page link location next cursor range totalpages")

// dataHeaders returns the names of a response's headers that say something about its data.
func dataHeaders(c *call) []string {
	var names []string
	for _, h := range c.record.Response.Headers {
		if dataHeaderWords.In(h.Name) && !strings.HasPrefix(strings.ToLower(h.Name), "accept") {
			names = append(names, http.CanonicalHeaderKey(h.Name))
		}
	}
	return unique(names)
}

// responder builds the template of a successful response.
type responder struct {
	*learner
	endpoint   *endpoint
	calls      []*call
	sources    []source
	situations map[*call]*situation
	own        model.RowSet // for a write: the rows that it made or changed
}

func newResponse(c *call) *model.Response {
	status := c.record.Status
	if status == http.StatusNotModified {
		status = http.StatusOK
	}
	return &model.Response{Ordinal: c.record.Ordinal, Status: status, ContentType: c.record.Response.ContentType, Plain: c.plain}
}

// respond learns what an operation answers. Its bindings and queries must be in place.
func (l *learner) respond(ep *endpoint, op *model.Operation, calls []*call, own model.RowSet, ownKind *kind) {
	calls = thin(calls, 40)
	r := &responder{learner: l, endpoint: ep, calls: calls, sources: argumentSources(calls), situations: map[*call]*situation{}, own: own}
	for i, src := range r.sources {
		r.sources[i].common = !ep.write && !accepts(op, src.pointer) && len(distinct(valuesAt(calls, src.pointer))) <= 3
	}
	for i := range op.Queries {
		r.sources = append(r.sources, r.pageSources(i, op.Queries[i])...)
	}
	if ownKind != nil {
		r.sources = append(r.sources, ownSources(ownKind, own)...)
	}
	for _, b := range ep.binders {
		r.sources = append(r.sources, columnSources(keep(b.kind.data(), func(col *column) bool {
			return ep.write || col.options() == nil
		}), model.Bound(b.name), 0.2)...)
	}
	for _, c := range calls {
		env := l.env(c, c.epoch)
		env.Written = l.written(c)
		for _, query := range op.Queries {
			if len(c.killed) > 0 {
				env.World = l.worlds[c.before()]
			}
			env.Pages = append(env.Pages, env.Query(query))
		}
		r.situations[c] = situate(c, env, r.sources)
	}
	statuses := each(calls, func(c *call) *value { return jsontree.NewInt(c.record.Status) })
	usual, _ := commonest(statuses)
	op.Response = newResponse(calls[slices.IndexFunc(statuses, func(v *value) bool { return jsontree.Equal(v, usual) })])
	op.Response.Body = r.body()
	for _, name := range unique(slices.Concat(each(calls, dataHeaders)...)) {
		if x := r.header(name, len(op.Queries) > 0); x != nil {
			op.Response.Headers = append(op.Response.Headers, model.Field{Name: name, Value: x})
		}
	}
}

// ownRows is what effects call the rows that a write is about.
const ownRows = "written"

func ownSources(k *kind, own model.RowSet) []source {
	sources := columnSources(k.data(), own, 0.1)
	for i := range sources {
		sources[i].trusted = sources[i].column == k.key
	}
	return append(sources, source{expr: model.Each{Of: own, Value: model.Col(k.key.Name)}, name: k.table.Name + "_ids", trusted: true, far: 0.15},
		source{expr: model.Apply{Func: "flatten", Of: model.Each{Of: own, Value: model.Apply{Func: "text", Of: model.Col(k.key.Name)}}},
			name: k.table.Name + "_ids", trusted: true, far: 0.16},
		source{expr: model.Count{Of: own}, name: "count", far: 0.2, fact: true})
}

// written returns what a write's effects know as its own rows: as it left them or, if it removed them, as it found them.
func (l *learner) written(c *call) map[string][]*interp.Row {
	entities := c.bound[c.endpoint.subject()]
	if some(c.endpoint.branches, func(b *branch) bool { return b.op.View == "create" && slices.Contains(b.calls, c) }) {
		entities = c.made()
	} else if len(c.killed) > 0 {
		entities = c.killed
	}
	written := map[string][]*interp.Row{}
	for _, e := range unique(entities) {
		if row := cmp.Or(l.row(e, c.epoch), l.row(e, c.before())); row != nil {
			written[ownRows] = append(written[ownRows], row)
		}
	}
	for _, e := range keep(c.born, func(e *entity) bool { return !slices.Contains(entities, e) && e.aliveIn(c.epoch) }) {
		written[newRows(e.kind)] = append(written[newRows(e.kind)], l.row(e, c.epoch))
	}
	return written
}

func (r *responder) body() expr {
	ep := r.endpoint
	switch {
	case ep.document != nil:
		return model.One{Of: model.Bound(ep.subject().name), Value: orAbsent(r.member(ep.document, ep.document.roots[0].children[0]))}
	case ep.item != nil && some(r.calls, func(c *call) bool { return c.item != nil && c.item.born == c }):
		return model.One{Of: r.own, Value: r.template(ep.item)}
	case ep.item != nil && ep.itemBinder() != nil:
		return model.One{Of: model.Bound(ep.itemBinder().name), Value: r.template(ep.item)}
	case !some(r.calls, func(c *call) bool { return c.body != nil }):
		return nil
	}
	return r.envelope(ep.root, each(r.calls, func(c *call) example { return example{r.situations[c], c.body} }))
}

// envelope explains what surrounds a response's lists.
func (r *responder) envelope(p *place, examples []example) expr {
	lists := r.endpoint.lists
	if i := slices.IndexFunc(lists, func(li *list) bool { return li.place == p }); i >= 0 {
		rows := r.own
		if lists[i].query != nil {
			rows = model.Listed(count(lists[:i], func(li *list) bool { return li.query != nil }))
		}
		all := model.Each{Of: rows, Value: r.template(lists[i].site), Key: lists[i].site.mapKey()}
		if empties := keep(wants(examples), interp.IsEmpty); len(empties) > 0 {
			return model.WhenEmpty{Of: all, Is: empties[0]}
		}
		return model.WhenEmpty{Of: all, Is: r.usualEmpty(lists[i])}
	}
	if !some(lists, func(li *list) bool { return li.place != nil && li.place.isBelow(p) }) {
		s := &synth{sources: r.sources, name: p.name, creating: r.endpoint.write}
		if r.endpoint.write {
			s.tickets = r.findTickets()
		}
		if len(lists) > 0 && lists[0].place == nil {
			s.name = "total"
		}
		x := s.shape(examples)
		if cursor := r.cursorFor(examples); cursor != nil && (s.guessed || !some(s.used, func(src source) bool { return src.fact })) {
			return cursor
		}
		if shown := keep(examples, func(x example) bool { return x.want != nil }); len(shown) < len(examples) &&
			some(wants(shown), func(v *value) bool { return v.Kind() == jsontree.Object }) {
			x = s.optional(examples, shown, x)
		}
		if s.guessed {
			s.lenient, s.guessed = true, false
			x = s.shape(examples)
		}
		if s.guessed {
			r.endpoint.unexplained = append(r.endpoint.unexplained, p.name)
		}
		return x
	}
	object := &model.Object{}
	for _, child := range p.children {
		inner := each(examples, func(x example) example { return example{x.situation, x.want.Get(child.name)} })
		object.Fields = append(object.Fields, model.Field{Name: child.name, Value: r.envelope(child, inner)})
	}
	return object
}

// cursorFor returns the next page's cursor for an envelope member that held one, though its form was not learned.
func (r *responder) cursorFor(examples []example) expr {
	lists := r.endpoint.lists
	if len(lists) == 0 || lists[0].query == nil ||
		!some(wants(examples), func(v *value) bool { _, isCursor := lists[0].query.Paging.Tokens[v.Text()]; return isCursor }) {
		return nil
	}
	if none := keep(wants(examples), interp.IsEmpty); len(none) > 0 {
		return model.Coalesce{model.PageFact{Name: "next_cursor"}, model.Const{Value: none[0]}}
	}
	return model.PageFact{Name: "end_cursor"}
}

// optional explains an object that is there only when some argument asks for it.
func (s *synth) optional(all, shown []example, otherwise expr) expr {
	for i, src := range s.sources {
		if src.pointer != "" && every(all, func(x example) bool { return (x.values[i] != nil) == (x.want != nil) }) {
			s.guessed = false
			return model.If{Cond: model.Present{Of: src.expr}, Then: s.shape(shown), Else: absent}
		}
	}
	return otherwise
}

func (p *place) isBelow(ancestor *place) bool {
	return p.parent != nil && (p.parent == ancestor || p.parent.isBelow(ancestor))
}

// usualEmpty returns how other lists at the same depth spell having no rows.
func (l *learner) usualEmpty(li *list) *value {
	var spellings []*value
	for _, other := range keep(l.lists(), func(other *list) bool { return other.place != nil && other.place.depth() == li.place.depth() }) {
		for _, c := range keep(other.endpoint.ok, func(c *call) bool {
			return interp.IsEmpty(c.body.Get(other.place.pathFrom(other.endpoint.root)...))
		}) {
			spellings = append(spellings, c.body.Get(other.place.pathFrom(other.endpoint.root)...))
		}
	}
	if li.place.keyedBy != "" {
		return jsontree.NewObject()
	}
	usual, _ := commonest(append(spellings, jsontree.NewArray()))
	return usual
}

func (r *responder) pageSources(index int, q *model.Query) []source {
	var sources []source
	for i, name := range model.PageFacts {
		called := map[string]string{"total": "total_count", "count": "returned_size"}[name]
		sources = append(sources, source{expr: model.PageFact{Query: index, Name: name}, name: cmp.Or(called, name), trusted: i < 2 ||
			strings.HasSuffix(name, "cursor"), far: 0.01 * float64(i), fact: true})
	}
	li := first(r.endpoint.lists, func(li *list) bool { return li.query == q })
	sources = append(sources, source{expr: model.Count{Of: li.scope}, name: "total_count", fact: true, far: 0.3})
	for _, col := range keep(li.kind.data(), func(col *column) bool {
		return col.is(jsontree.Number) && col.Ref == nil && !idLike(col.Name) && !col.isTime()
	}) {
		sources = append(sources, source{expr: model.Apply{Func: "sum", Of: model.Each{Of: model.Matched(index), Value: model.Col(col.Name)}},
			name: col.label(), fact: true, far: 0.2})
	}
	for _, rel := range []string{"next", "previous", "first", "last", "self"} {
		for _, link := range r.links(index, rel) {
			sources = append(sources, source{expr: link, name: rel, trusted: true, far: 0.001 * float64(len(sources))})
		}
	}
	if q.Paging.Limit == "" && q.Paging.Page == "" && q.Paging.Cursor == "" && q.Paging.Offset == "" {
		return keep(sources, func(s source) bool { return s.fact })
	}
	return sources
}

// links returns the ways that an application might spell a link to another page.
func (r *responder) links(index int, rel string) []model.PageLink {
	var links []model.PageLink
	for style := range 32 {
		link := model.PageLink{Query: index, Rel: rel, Sorted: style&1 == 0, BareFirst: style&2 != 0, WithLimit: style&4 != 0,
			Always: style&8 != 0}
		if style&16 == 0 {
			link.Origin = r.manifest.Origin
		}
		if !link.Always || rel == "first" || rel == "last" {
			links = append(links, link)
		}
	}
	return links
}

var linkPattern = regexp.MustCompile(`<([^>]*)>; ?rel="?(\w+)"?`)

func (r *responder) header(name string, paged bool) expr {
	examples := each(r.calls, func(c *call) example {
		if !slices.Contains(dataHeaders(c), name) {
			return example{r.situations[c], nil}
		}
		return example{r.situations[c], jsontree.NewString(c.record.Response.Header(name))}
	})
	if name == "Link" && paged {
		return r.linkHeader(examples)
	}
	s := &synth{sources: r.sources, name: name, lenient: true}
	if x := s.fit(examples); len(s.used) > 0 && !s.guessed {
		return x
	}
	return nil
}

// linkHeader explains an RFC 8288 header one relation at a time.
func (r *responder) linkHeader(examples []example) expr {
	join := model.Join{With: ", "}
	var rels []string
	for _, v := range wants(examples) {
		rels = append(rels, each(linkPattern.FindAllStringSubmatch(v.Text(), -1), last)...)
		if strings.Contains(v.Text(), ",<") {
			join.With = ","
		}
	}
	for _, rel := range unique(rels) {
		link := best(r.links(0, strings.Replace(strings.TrimSuffix(rel, "ious"), "prev", "previous", 1)), 0, func(link model.PageLink) float64 {
			return float64(count(examples, func(x example) bool {
				recorded := first(linkPattern.FindAllStringSubmatch(x.want.Text(), -1), func(m []string) bool { return m[2] == rel })
				return recorded == nil && x.env.Eval(link) == nil || recorded != nil && recorded[1] == x.env.Eval(link).Text()
			}))
		})
		if slices.Contains([]string{"next", "previous", "first", "last"}, link.Rel) {
			join.Parts = append(join.Parts, model.Concat{model.Text("<"), link, model.Text(`>; rel="` + rel + `"`)})
		}
	}
	return join
}

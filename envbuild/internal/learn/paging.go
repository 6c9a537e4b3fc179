package learn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (l *learner) learnPaging(li *list) {
	ep, p := li.endpoint, &li.query.Paging
	if ep.write {
		return
	}
	p.FirstPage = 1
	for _, pointer := range keep(pointersOf(ep.ok), func(pointer string) bool { return !inPath(pointer) }) {
		sent := keep(valuesAt(ep.ok, pointer), func(v *value) bool { return !interp.IsEmpty(v) })
		whole := len(sent) > 0 && every(sent, func(v *value) bool { _, ok := interp.Integer(v); return ok && !isTime(v) })
		name := lastName(pointer)
		if _, inner, bracketed := strings.Cut(name, "["); bracketed && !pageNames.Has(name) && !limitNames.Has(name) {
			name = inner
		}
		switch {
		case whole && p.Limit == "" && limitNames.Has(name) && every(ep.ok, func(c *call) bool {
			n, given := interp.Integer(c.args.At(pointer))
			return !given || n <= 0 || len(c.listed[li]) <= int(n)
		}):
			p.Limit = pointer
			p.ZeroIsEmpty = some(ep.ok, func(c *call) bool { return c.args.At(pointer).Text() == "0" && len(c.listed[li]) == 0 })
		case whole && pageNames.Has(name):
			p.Page = pointer
			p.FirstPage = int(weight(!some(sent, blank), 1))
		case whole && offsetNames.Has(name):
			p.Offset = pointer
		case whole && endNames.Has(name):
			p.End = pointer
		case len(sent) > 0 && !some(sent, isTime) && cursorWords.In(name) && (!whole || !idLike(name)) && every(ep.ok, func(c *call) bool {
			return interp.IsEmpty(c.args.At(pointer)) || li.issuer(c, pointer) != nil
		}):
			p.Cursor = pointer
		}
	}
	li.findTotal()
	unlimited := keep(ep.ok, func(c *call) bool {
		return (p.Limit == "" || c.args.At(p.Limit) == nil) && (p.End == "" || c.args.At(p.End) == nil)
	})
	for _, c := range unlimited {
		shown := len(c.listed[li])
		if echo := first(li.envelope(c), func(a leaf) bool { return limitWords.Has(lastName(a.pointer)) }); echo.value != nil {
			n, _ := interp.Integer(echo.value)
			p.DefaultLimit = int(max(n, 0))
		} else if shown >= 10 && shown%5 == 0 && every(unlimited, func(other *call) bool { return len(other.listed[li]) <= shown }) &&
			li.isCut(c) {
			p.DefaultLimit = shown
		} else if page, paged := interp.Integer(c.args.At(p.Page)); p.Page != "" && paged && some(unlimited, func(later *call) bool {
			next, _ := interp.Integer(later.args.At(p.Page))
			return next > page && len(later.listed[li]) > 0
		}) {
			p.DefaultLimit = max(p.DefaultLimit, shown)
		}
	}
}

// isCut reports whether a call without a limit may have been given only a first page.
func (li *list) isCut(c *call) bool {
	shown := len(c.listed[li])
	if li.total != nil {
		total, _ := interp.Integer(li.total(c))
		return int(total) > shown
	}
	return len(c.leaves) == len(c.request.Path) && some(li.endpoint.ok, func(other *call) bool {
		return len(other.listed[li]) > shown && other.epoch == c.epoch &&
			every(other.leaves, func(a leaf) bool { return inPath(a.pointer) || a.pointer == li.query.Paging.Limit })
	})
}

// issuer returns the earlier call whose response held the cursor that a call sends.
func (li *list) issuer(c *call, pointer string) *call {
	token := c.args.At(pointer).Text()
	escaped := interp.Call("query-escape", c.args.At(pointer)).Text()
	return last(keep(li.endpoint.ok, func(earlier *call) bool {
		if earlier.t >= c.t || len(earlier.listed[li]) == 0 {
			return false
		}
		return some(li.envelope(earlier), func(a leaf) bool {
			return a.value.Text() == token || strings.Contains(a.value.Text(), "="+escaped) || strings.Contains(a.value.Text(), "="+token)
		}) ||
			len(token) > 6 && scalars(last(li.place.itemsOf(earlier.body.Get(li.place.pathFrom(li.endpoint.root)...))))[token]
	}))
}

// findTotal looks for a number that says how many rows there are on all pages.
func (li *list) findTotal() {
	ep := li.endpoint
	if li.total != nil || len(ep.lists) > 1 {
		return
	}
	for _, a := range li.envelope(ep.ok[0]) {
		name := strings.ToLower(a.pointer)
		if !strings.Contains(name, "total") && !totalWords.In(a.pointer) || strings.Contains(lastName(name), "page") {
			continue
		}
		total := func(c *call) *value { return li.inEnvelope(c, a.pointer) }
		beyond := func(c *call) bool { n, _ := interp.Integer(total(c)); return int(n) > len(c.listed[li]) }
		paged := func(c *call) bool {
			p := li.query.Paging
			return some(c.leaves, func(a leaf) bool {
				return slices.Contains([]string{p.Limit, p.Page, p.Offset, p.End, p.Cursor}, a.pointer)
			})
		}
		if some(ep.ok, beyond) && every(ep.ok, func(c *call) bool {
			n, ok := interp.Integer(total(c))
			return !ok || int(n) >= len(c.listed[li]) && (!beyond(c) || paged(c) || len(c.listed[li]) >= 10)
		}) {
			li.total = total
			return
		}
	}
}

// envelope returns the scalars of a response that are outside its lists, and its headers.
func (li *list) envelope(c *call) []leaf {
	found := keep(leavesOf("", c.body), func(a leaf) bool { return a.value.IsScalar() })
	if li.place != nil && li.place.keyedBy != "" {
		inList := strings.Join(append([]string{""}, li.place.pathFrom(li.endpoint.root)...), "/")
		found = keep(found, func(a leaf) bool { return !within(a.pointer, inList) })
	}
	for _, h := range dataHeaders(c) {
		found = append(found, leaf{"/header/" + h, jsontree.NewString(c.record.Response.Header(h))})
	}
	return found
}

func (li *list) inEnvelope(c *call, pointer string) *value {
	return first(li.envelope(c), func(a leaf) bool { return a.pointer == pointer }).value
}

// learnCursor finds how a cursor is made from the offset or the last row, or else makes up a form of its own.
func (l *learner) learnCursor(li *list, trials []*trial) {
	p := &li.query.Paging
	if p.Cursor == "" {
		return
	}
	s := &synth{name: lastName(p.Cursor), sources: []source{{expr: model.Arg("/offset"), name: "offset", trusted: true}}}
	for _, src := range columnSources(li.kind.data(), nil, 0.1) {
		src.trusted = src.column == li.kind.key ||
			some(li.query.Order, func(key model.SortKey) bool { return li.kind.columnOf(key.By) == src.column })
		src.trusted = src.trusted || src.column.isTime()
		s.sources = append(s.sources, src)
	}
	var examples []example
	p.Tokens = map[string]int{}
	for _, t := range keep(trials, func(t *trial) bool { return t.resumed }) {
		token, issuer := t.call.args.At(p.Cursor), li.issuer(t.call, p.Cursor)
		offset := p.Tokens[issuer.args.At(p.Cursor).Text()] + len(issuer.listed[li])
		p.Tokens[token.Text()] = offset
		env := withRow(t.env, l.row(last(issuer.listed[li]), issuer.epoch))
		env.Args = env.Args.With("offset", jsontree.NewInt(offset))
		examples = append(examples, example{situate(t.call, env, s.sources), token})
	}
	if p.Token = s.fit(examples); p.Token == nil || len(s.used) == 0 {
		p.Token = li.opaqueToken()
	}
}

// opaqueToken gives the recorded cursors at the offsets where they were issued, and ones of our own elsewhere.
func (li *list) opaqueToken() expr {
	p := &li.query.Paging
	token := model.Switch{On: model.Arg("/offset"), Cases: map[string]expr{},
		Default: model.Apply{Func: "base64url", Of: model.Concat{model.Text("offset:"), model.Arg("/offset")}}}
	for _, c := range li.endpoint.ok {
		if offset, followed := p.Tokens[c.args.At(p.Cursor).Text()]; followed {
			token.Cases[strconv.Itoa(offset)] = model.Const{Value: c.args.At(p.Cursor)}
		}
	}
	for _, c := range li.endpoint.ok {
		end := strconv.Itoa(p.Tokens[c.args.At(p.Cursor).Text()] + len(c.listed[li]))
		issued := first(li.envelope(c), func(a leaf) bool {
			return cursorWords.In(lastName(a.pointer)) && distinctive(a.value) && !strings.Contains(a.value.Text(), "?")
		})
		if token.Cases[end] == nil && issued.value != nil {
			token.Cases[end] = model.Const{Value: issued.value}
		}
	}
	return token
}

// borrowPaging gives a list the paging and sorting of another of its kind, or those that several kinds have in common.
func (l *learner) borrowPaging(li *list, lists []*list) {
	ep, q := li.endpoint, li.query
	own := pointersOf(ep.ok)
	peers := keep(lists, func(other *list) bool {
		return other != li && !ep.write && li.place != nil && other.endpoint.tool.Method == ep.tool.Method &&
			other.endpoint.ok[0].request.Document == ""
	})
	donor := func(of func(*model.Query) string) *model.Query {
		having := keep(peers, func(other *list) bool { return of(other.query) != "" && !slices.Contains(own, of(other.query)) })
		chosen := best(having, 1, func(other *list) float64 {
			return weight(other.kind == li.kind, 2) + weight(l.sharesFilterSyntax(li, other), 1) + weight(li.wrappedLike(other), 1) +
				float64(len(unique(each(keep(having, func(o *list) bool {
					return of(o.query) == of(other.query)
				}), func(o *list) *kind { return o.kind }))))
		})
		if chosen == nil || of(q) != "" {
			return &model.Query{}
		}
		return chosen.query
	}
	for _, part := range []func(*model.Query) *string{
		func(q *model.Query) *string {
			return &q.Paging.Limit
		}, func(q *model.Query) *string { return &q.Paging.Page }, func(q *model.Query) *string { return &q.Paging.Offset },
	} {
		if from := donor(func(q *model.Query) string { return *part(q) }); from.Table != "" {
			*part(q) = *part(from)
			if part(q) == &q.Paging.Page {
				q.Paging.FirstPage = from.Paging.FirstPage
			}
		}
	}
	from := donor(func(q *model.Query) string {
		if q.Sorting == nil {
			return ""
		}
		return q.Sorting.Arg
	})
	if from.Table != "" && q.Sorting == nil {
		s := *from.Sorting
		if from.Table != q.Table {
			s.Named, s.Ties = nil, q.Order
		}
		q.Sorting = &s
	}
}

// wrappedLike reports whether two lists come with the same envelope or data headers, as lists from one pager do.
func (li *list) wrappedLike(other *list) bool {
	if other.place == nil {
		return false
	}
	names := func(of *list) []string {
		return each(of.envelope(of.endpoint.ok[0]), func(a leaf) string { return a.pointer })
	}
	return overlap(names(li), names(other)) >= 0.6 || len(names(li)) == 0 && len(names(other)) == 0 && li.endpoint.verb == other.endpoint.verb
}

// sharesFilterSyntax reports whether two lists both spell operators in their arguments, as lists from one framework do.
func (l *learner) sharesFilterSyntax(li, other *list) bool {
	spelled := func(f *filter) bool { _, isLanguage := f.cond.(model.Matches); return isLanguage || f.says == asNamed }
	return some(li.filters, spelled) && some(other.filters, spelled)
}

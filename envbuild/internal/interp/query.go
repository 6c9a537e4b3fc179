package interp

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// farthestRow bounds each number of a page, so that their products cannot overflow.
const farthestRow = 1 << 30

// Page is the result of a query.
type Page struct {
	Query  *model.Query
	All    []*Row
	Offset int
	Limit  int // negative for none
}

// Query evaluates a query.
func (e *Env) Query(q *model.Query) *Page {
	page := &Page{Query: q, All: e.ordered(q, e.Rows(q.From))}
	page.Offset, page.Limit = e.Window(&q.Paging)
	if token := e.Args.At(q.Paging.Cursor); q.Paging.Cursor != "" && !IsEmpty(token) {
		page.Offset += page.seek(e, token.Text())
	}
	return page
}

// page returns the result of one of the operation's queries, which is unknown before they have run.
func (e *Env) page(i int) *Page {
	if i < 0 || i >= len(e.Pages) {
		e.unknown("unrecorded-request", "this answer shows a list that the call does not ask for")
		return &Page{Query: &model.Query{}}
	}
	return e.Pages[i]
}

// Window returns the offset and limit that the call asks for, cursors aside.
func (e *Env) Window(p *model.Paging) (offset, limit int) {
	read := func(pointer string) (int, bool) {
		if pointer == "" || IsEmpty(e.Args.At(pointer)) {
			return 0, false
		}
		n, ok := Integer(e.Args.At(pointer))
		if !ok || n < -1 || n < 0 && pointer != p.Limit {
			e.unknown("unrecorded-request",
				strconv.Quote(ArgumentName(pointer))+" must be a whole number that is not negative")
		}
		return int(min(max(n, -1), farthestRow)), ok
	}
	limit = cmp.Or(p.DefaultLimit, -1)
	if n, given := read(p.Limit); given && (n != 0 || p.ZeroIsEmpty) {
		limit = n
	}
	if p.MaxLimit > 0 && limit > p.MaxLimit {
		limit = p.MaxLimit
	}
	offset, _ = read(p.Offset)
	offset = max(offset, 0)
	if end, given := read(p.End); given {
		limit = max(end-offset, 0)
	}
	if p.Range != "" && e.Args.At(p.Range) != nil {
		first, _ := read(p.Range + "/0")
		last, given := read(p.Range + "/1")
		if offset, limit = first, max(last-first+1, 0); !given {
			e.unknown("unrecorded-request",
				strconv.Quote(ArgumentName(p.Range))+" must be a pair of the first and the last position")
		}
	}
	if n, given := read(p.Page); given && n > p.FirstPage {
		if limit < 0 {
			return farthestRow, limit
		}
		offset += (n - p.FirstPage) * min(limit, farthestRow)
	}
	return offset, limit
}

// seek finds where a cursor points by trying the token of each position, so that no format needs a parser.
func (p *Page) seek(e *Env, token string) int {
	for end := 1; end <= len(p.All); end++ {
		if p.Token(e, end).Text() == token {
			return end
		}
	}
	offset, recorded := p.Query.Paging.Tokens[token]
	if !recorded {
		e.unknown("unrecorded-request",
			"the cursor is not one that this list gives now; start again from the first page")
	}
	return offset
}

// Token returns the cursor for what follows the first end rows.
func (p *Page) Token(e *Env, end int) *jsontree.Value {
	if end < 1 || end > len(p.All) || p.Query.Paging.Token == nil || e.depth >= maxFormulaDepth {
		return nil
	}
	outer := e.Args
	e.depth++ // a token could ask for itself
	e.Args = outer.With("offset", jsontree.NewInt(end))
	defer func() { e.Args, e.depth = outer, e.depth-1 }()
	return e.On(p.All[end-1], p.Query.Paging.Token)
}

// End returns how many rows lie on or before the page.
func (p *Page) End() int {
	if p.Limit < 0 {
		return len(p.All)
	}
	return min(p.Offset+min(p.Limit, farthestRow), len(p.All))
}

func (e *Env) evalPastLastPage(x model.PastLastPage) *jsontree.Value {
	offset, _ := e.Window(&x.Query.Paging)
	return jsontree.NewBool(offset > 0 && offset >= len(e.Rows(x.Query.From)))
}

func (e *Env) rowsListed(s model.Listed) []*Row {
	page := e.page(int(s))
	return page.All[min(page.Offset, page.End()):page.End()]
}

func (e *Env) evalPageFact(x model.PageFact) *jsontree.Value {
	p := e.page(x.Query)
	end, all, first := p.End(), len(p.All), p.Query.Paging.FirstPage
	more, pages, number := end < all, min(all, 1), first
	if p.Limit > 0 {
		pages, number = (all+p.Limit-1)/p.Limit, first+p.Offset/p.Limit
	}
	when := func(applies bool, n int) *jsontree.Value {
		if !applies {
			return nil
		}
		return jsontree.NewInt(n)
	}
	switch x.Name {
	case "has_next", "is_last":
		return jsontree.NewBool(more == (x.Name == "has_next"))
	case "has_previous", "is_first":
		return jsontree.NewBool(p.Offset > 0 == (x.Name == "has_previous"))
	case "next_cursor", "end_cursor":
		if end <= p.Offset || !more && x.Name == "next_cursor" {
			return nil
		}
		return p.Token(e, end)
	case "start_cursor":
		return p.Token(e, p.Offset+1)
	case "limit":
		return when(p.Limit >= 0, p.Limit)
	case "next_page":
		return when(more, number+1)
	case "previous_page":
		return when(p.Offset > 0, number-1)
	case "next_offset":
		return when(more, end)
	case "previous_offset":
		if p.Limit < 0 {
			return when(p.Offset > 0, 0)
		}
		return when(p.Offset > 0, max(p.Offset-p.Limit, 0))
	case "from":
		return when(end > p.Offset, p.Offset+1)
	}
	numbers := [...]struct {
		name string
		is   int
	}{
		{"total", all}, {"count", max(end-p.Offset, 0)}, {"offset", p.Offset}, {"page", number}, {"total_pages", pages},
		{"last_page", max(pages, 1) - 1 + first}, {"last_offset", max(pages-1, 0) * max(p.Limit, 0)},
		{"first_page", first}, {"to", end}, {"last_index", end - 1}, {"remaining", all - end},
	}
	for _, n := range numbers {
		if n.name == x.Name {
			return jsontree.NewInt(n.is)
		}
	}
	return jsontree.NewInt(0)
}

func (e *Env) evalPageLink(x model.PageLink) *jsontree.Value {
	page := e.page(x.Query)
	paging := page.Query.Paging
	if !x.Always && (x.Rel == "first" && page.Offset == 0 || x.Rel == "last" && page.End() == len(page.All)) {
		return nil
	}
	var pointer string
	var value *jsontree.Value
	if x.Rel != "self" {
		unit, first := "_page", paging.FirstPage
		if pointer = paging.Page; paging.Cursor != "" {
			pointer, unit = paging.Cursor, "_cursor"
		} else if paging.Page == "" || paging.Offset != "" && e.Args.At(paging.Offset) != nil {
			pointer, unit, first = paging.Offset, "_offset", 0
		}
		if value = e.evalPageFact(model.PageFact{Query: x.Query, Name: x.Rel + unit}); value == nil || pointer == "" {
			return nil
		}
		if n, _ := value.Int(); x.BareFirst && unit != "_cursor" && int(n) == first {
			value = nil
		}
	}
	path, query := e.Call.Line()
	pairs := strings.FieldsFunc(strings.TrimPrefix(query, "?"), func(r rune) bool { return r == '&' })
	if x.WithLimit && paging.Limit != "" && page.Limit >= 0 {
		pairs = withPair(pairs, paging.Limit, jsontree.NewInt(page.Limit))
	}
	if pointer != "" {
		pairs = withPair(pairs, pointer, value)
	}
	if x.Sorted {
		slices.SortStableFunc(pairs, func(a, b string) int {
			return strings.Compare(a[:strings.IndexByte(a+"=", '=')], b[:strings.IndexByte(b+"=", '=')])
		})
	}
	return jsontree.NewString(strings.TrimSuffix(x.Origin+path+"?"+strings.Join(pairs, "&"), "?"))
}

// withPair sets an argument among a query string's pairs, or removes it for nil.
func withPair(pairs []string, pointer string, value *jsontree.Value) []string {
	name := url.QueryEscape(ArgumentName(pointer)) + "="
	i := slices.IndexFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name) })
	if i < 0 {
		i, pairs = len(pairs), append(pairs, "")
	}
	if pairs[i] = name + url.QueryEscape(value.Text()); value == nil {
		return slices.Delete(pairs, i, i+1)
	}
	return pairs
}

func (e *Env) evalJoin(x model.Join) *jsontree.Value {
	var texts []string
	for _, part := range Call("flatten", e.Eval(x.Parts)).Items() {
		texts = append(texts, part.Text())
	}
	if texts == nil || !e.spend(int64(len(texts))*int64(len(x.With))) {
		return nil
	}
	return jsontree.NewString(strings.Join(texts, x.With))
}

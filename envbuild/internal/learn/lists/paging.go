package lists

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func (li *List) pagingArguments() []string {
	p := li.Query.Paging
	return []string{p.Limit, p.Page, p.Offset, p.End, p.Range, p.Cursor}
}

func (li *List) shownIn(c *schema.Call) int { return len(c.Listed[li.List]) }

// number returns the whole number that a call gives for an argument, if it does.
func number(c *schema.Call, pointer string) (int, bool) {
	n, given := interp.Integer(c.Args.At(pointer))
	return int(n), given && pointer != ""
}

// findPaging recognises the arguments that choose a page, by their names and by answers that keep to them.
func (li *List) findPaging() {
	ep, p := li.Endpoint, &li.Query.Paging
	if ep.Write {
		return
	}
	p.FirstPage = 1
	for _, pointer := range seq.Drop(ep.Pointers, data.InPath) {
		sent, name := li.filled(pointer), data.LastName(pointer)
		if _, inner, bracketed := strings.Cut(name, "["); bracketed && !lexicon.PageNames.Has(name) &&
			!lexicon.LimitNames.Has(name) {
			name = inner
		}
		switch whole := seq.Every(sent, data.IsInteger); {
		case len(sent) == 0 || seq.Some(sent, data.IsTime):
		case whole && p.Limit == "" && lexicon.LimitNames.Has(name) && seq.Every(ep.OK, func(c *schema.Call) bool {
			n, _ := number(c, pointer)
			return n <= 0 || li.shownIn(c) <= n
		}):
			p.Limit = pointer
			p.ZeroIsEmpty = seq.Some(ep.OK,
				func(c *schema.Call) bool { return c.Args.At(pointer).Text() == "0" && li.shownIn(c) == 0 })
		case whole && lexicon.PageNames.Has(name):
			p.Page, p.FirstPage = pointer, seq.OneIf(!seq.Some(sent, data.Blank))
		case whole && lexicon.OffsetNames.Has(name):
			p.Offset = pointer
		case seq.Every(sent, func(v *data.Value) bool {
			return v.Kind() == jsontree.Array && v.Len() == 2 && seq.Every(v.Items(), data.IsInteger)
		}) && lexicon.Range.Has(name):
			p.Range = pointer
		case whole && lexicon.EndNames.Has(name):
			p.End = pointer
		case lexicon.Cursor.In(name) && (!whole || !lexicon.IDLike(name)) &&
			seq.Every(seq.Thin(ep.OK, mostTrials), func(c *schema.Call) bool {
				return data.Empty(c.Args.At(pointer)) || li.issuer(c, pointer) != nil
			}):
			p.Cursor = pointer
		}
	}
	li.findTotal()
	li.findDefaultLimit()
}

// findDefaultLimit takes the limit that an answer states, or the size of one that was plainly cut short.
func (li *List) findDefaultLimit() {
	p := &li.Query.Paging
	unlimited := seq.Keep(li.Endpoint.OK, func(c *schema.Call) bool {
		return (p.Limit == "" || c.Args.At(p.Limit) == nil) && (p.End == "" || c.Args.At(p.End) == nil) &&
			(p.Range == "" || c.Args.At(p.Range) == nil)
	})
	longest, lastPage := 0, 0
	for _, c := range unlimited {
		page, _ := number(c, p.Page)
		longest, lastPage = max(longest, li.shownIn(c)), max(lastPage, page*seq.OneIf(li.shownIn(c) > 0))
	}
	for _, c := range seq.Thin(unlimited, mostTrials) {
		stated := seq.First(li.envelope(c), func(a data.Leaf) bool {
			return lexicon.Limit.Has(data.LastName(a.Pointer))
		}).Value
		switch page, paged := number(c, p.Page); {
		case stated != nil:
			n, _ := interp.Integer(stated)
			p.DefaultLimit = int(max(n, 0))
		case li.shownIn(c) == longest && longest >= smallestPage && longest%5 == 0 && li.isCut(c):
			p.DefaultLimit = longest
		case paged && page < lastPage:
			p.DefaultLimit = max(p.DefaultLimit, li.shownIn(c))
		}
	}
}

// smallestPage is the fewest rows that an application is taken to put on a page unasked.
const smallestPage = 10

// isCut reports whether a call without a limit may have been given only a first page.
func (li *List) isCut(c *schema.Call) bool {
	if li.total != "" {
		total, _ := li.totalIn(c)
		return total > li.shownIn(c)
	}
	return len(c.Leaves) == len(c.Request.Path) && seq.Some(li.Endpoint.OK, func(other *schema.Call) bool {
		return li.shownIn(other) > li.shownIn(c) && other.Epoch == c.Epoch &&
			seq.Every(other.Leaves, func(a data.Leaf) bool {
				return data.InPath(a.Pointer) || a.Pointer == li.Query.Paging.Limit
			})
	})
}

// findTotal looks for a number that says how many rows there are on all pages.
func (li *List) findTotal() {
	ep := li.Endpoint
	if li.total != "" || len(ep.Lists) > 1 {
		return
	}
	paging := li.pagingArguments()
	li.total = seq.First(li.envelope(ep.OK[0]), func(a data.Leaf) bool {
		name, beyond := strings.ToLower(a.Pointer), false
		return (strings.Contains(name, "total") || lexicon.Total.In(a.Pointer)) &&
			!strings.Contains(data.LastName(name), "page") &&
			seq.Every(ep.OK, func(c *schema.Call) bool {
				n, said := interp.Integer(li.inEnvelope(c, a.Pointer))
				beyond = beyond || int(n) > li.shownIn(c)
				return !said || int(n) == li.shownIn(c) || int(n) > li.shownIn(c) && (li.shownIn(c) >= smallestPage ||
					seq.Some(c.Leaves, func(a data.Leaf) bool { return slices.Contains(paging, a.Pointer) }))
			}) && beyond
	}).Pointer
}

func (li *List) totalIn(c *schema.Call) (total int, said bool) {
	if li.total == "" {
		return 0, false
	}
	n, said := interp.Integer(li.inEnvelope(c, li.total))
	return int(n), said
}

// envelope returns the scalars of a response that are outside its lists, and its headers under /header.
func (li *List) envelope(c *schema.Call) []data.Leaf {
	found := seq.Keep(data.Leaves(c.Body), func(a data.Leaf) bool { return a.Value.IsScalar() })
	if li.Place != nil && li.Place.KeyedBy != "" {
		found = seq.Drop(found, func(a data.Leaf) bool { return data.Within(a.Pointer, li.Pointer()) })
	}
	return append(
		found,
		seq.Map(c.Headers, func(h data.Leaf) data.Leaf {
			return data.Leaf{Pointer: "/header/" + h.Pointer, Value: h.Value}
		})...)
}

func (li *List) inEnvelope(c *schema.Call, pointer string) *data.Value {
	return cmp.Or(c.Body.At(pointer),
		seq.First(c.Headers, func(h data.Leaf) bool { return "/header/"+h.Pointer == pointer }).Value)
}

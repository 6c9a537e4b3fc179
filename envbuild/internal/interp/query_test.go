package interp

import (
	"fmt"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
)

func TestSortTerms(t *testing.T) {
	for given, want := range map[string]string{
		`"-a,+b,c"`:                         "[{a -1} {b 0} {c 0}]",
		`"a:desc"`:                          "[{a -1}]",
		`"a DESC, b asc"`:                   "[{a -1} {b 1}]",
		`["DUE_DATE_DESC","ID_ASC"]`:        "[{DUE_DATE -1} {ID 1}]",
		`["a,desc","b"]`:                    "[{a -1} {b 0}]",
		`"description"`:                     "[{description 0}]",
		`{"a":"desc","b":1}`:                "[{a -1} {b 1}]",
		`[{"field":"a","direction":"ASC"}]`: "[{a 1}]",
		`{"key":"a","descending":true}`:     "[{a -1}]",
		`""`:                                "[]",
	} {
		expect(t, given, fmt.Sprint(SortTerms(parse(given))), want)
	}
}

func TestSorting(t *testing.T) {
	s := newShop()
	byID := []model.SortKey{{By: model.Col("id")}}
	for _, c := range []struct {
		sorting     model.Sorting
		query, want string // want is empty if the call is declined
	}{
		{model.Sorting{}, "", "1 2 3 4"},
		{model.Sorting{}, "order=desc", "4 3 2 1"},
		{model.Sorting{}, "sort=title", "4 1 2 3"},
		{model.Sorting{Collation: model.ByLetters}, "sort=title", "2 4 1 3"},
		{model.Sorting{Collation: model.ByLocale}, "sort=title", "2 4 3 1"},
		{model.Sorting{}, "sort=price", "3 1 2 4"},
		{model.Sorting{Nulls: model.NullsHigh}, "sort=-price", "3 4 2 1"},
		{model.Sorting{Nulls: model.NullsLast}, "sort=price&order=desc", "4 2 1 3"},
		{model.Sorting{Nulls: model.NullsLast}, "sort=price", "1 2 4 3"},
		{model.Sorting{}, "sort=created", "4 2 1 3"},
		{model.Sorting{Desc: true}, "sort=createdAt", "3 1 2 4"},
		{model.Sorting{}, "sort=shelf.room,-id", "4 3 2 1"},
		{model.Sorting{Ties: byID}, "sort=-shelf", "3 4 2 1"},
		{model.Sorting{Ties: byID, TiesTurn: true}, "sort=-shelf", "4 3 2 1"},
		{model.Sorting{Named: map[string][]model.SortKey{"dearest": {{By: model.Col("price"), Desc: true}}}},
			"sort=dearest", "4 2 1 3"},
		{model.Sorting{}, "sort=weight", ""},
		{model.Sorting{}, "sort=id&order=sideways", ""},
	} {
		c.sorting.Arg, c.sorting.Direction = "/query/sort", "/query/order"
		e := s.env(c.query)
		got := columnOf(e.Query(&model.Query{Table: s.item, From: model.All{Table: s.item}, Order: byID,
			Sorting: &c.sorting}).All, "id")
		if e.Unknown != nil {
			got = ""
		}
		expect(t, fmt.Sprintf("%s with %+v", c.query, c.sorting), got, c.want)
	}
}

var (
	byPage   = model.Paging{Limit: "/query/size", Page: "/query/page", FirstPage: 1, DefaultLimit: 2, MaxLimit: 3}
	byOffset = model.Paging{Limit: "/query/size", Offset: "/query/skip"}
	byCursor = model.Paging{Limit: "/query/size", Cursor: "/query/after",
		Token: model.Concat{model.Text("c"), model.Col("id")}, Tokens: map[string]int{"opaque": 3}}
)

func (s *shop) paged(paging model.Paging, query string) *Env {
	e := s.env(query)
	e.Pages = []*Page{e.Query(&model.Query{Table: s.item, From: model.All{Table: s.item}, Paging: paging})}
	return e
}

func TestPaging(t *testing.T) {
	s := newShop()
	for _, c := range []struct {
		paging      model.Paging
		query, want string
	}{
		{byPage, "", "1 2"}, {byPage, "page=2", "3 4"}, {byPage, "page=0", "1 2"}, {byPage, "page=3", ""},
		{byPage, "size=0", "1 2"},
		{byPage, "size=50&page=2", "4"}, {byPage, "page=9223372036854775807&size=3", ""},
		{byPage, "page=two", "declined"}, {byPage, "page=-1", "declined"},
		{byOffset, "skip=1", "2 3 4"}, {byOffset, "skip=1&size=-1", "2 3 4"}, {byOffset, "skip=3&size=2", "4"},
		{byOffset, "size=1.5", "declined"},
		{model.Paging{Limit: "/query/size", ZeroIsEmpty: true}, "size=0", ""},
		{model.Paging{Offset: "/query/from", End: "/query/to"}, "from=1&to=3", "2 3"},
		{model.Paging{Offset: "/query/from", End: "/query/to"}, "from=3&to=1", ""},
		{byCursor, "after=c1&size=2", "2 3"}, {byCursor, "after=c4", ""}, {byCursor, "after=opaque", "4"},
		{byCursor, "after=c9", "declined"},
	} {
		e := s.paged(c.paging, c.query)
		got := columnOf(e.Rows(model.Listed(0)), "id")
		if e.Unknown != nil {
			got = "declined"
		}
		expect(t, c.query, got, c.want)
	}
}

func TestPageFacts(t *testing.T) {
	s := newShop()
	for _, c := range []struct {
		paging model.Paging
		query  string
		want   map[string]string
	}{
		{byPage, "size=3", map[string]string{"total": "4", "count": "3", "page": "1", "total_pages": "2",
			"last_page": "2", "has_next": "true",
			"is_first": "true", "next_page": "2", "previous_page": "", "from": "1", "to": "3", "remaining": "1"}},
		{byPage, "size=3&page=2", map[string]string{"count": "1", "offset": "3", "is_last": "true",
			"has_previous": "true", "next_page": "", "previous_page": "1"}},
		{byPage, "page=7", map[string]string{"total": "4", "count": "0", "from": "", "has_next": "false"}},
		{byOffset, "skip=1&size=2", map[string]string{"limit": "2", "next_offset": "3", "previous_offset": "0"}},
		{byOffset, "skip=2", map[string]string{"limit": "", "next_offset": "", "previous_offset": "0"}},
		{byCursor, "after=c1&size=2", map[string]string{"start_cursor": "c2", "end_cursor": "c3", "next_cursor": "c3"}},
		{byCursor, "after=c2&size=2", map[string]string{"end_cursor": "c4", "next_cursor": ""}},
		{byCursor, "after=c4", map[string]string{"start_cursor": "", "end_cursor": ""}},
	} {
		for name, want := range c.want {
			expect(t, c.query+": "+name, s.paged(c.paging, c.query).Eval(model.PageFact{Name: name}).Text(), want)
		}
	}
}

func TestPageLinks(t *testing.T) {
	s := newShop()
	for _, c := range []struct {
		paging      model.Paging
		link        model.PageLink
		query, want string
	}{
		{byPage, model.PageLink{Rel: "next", Origin: "https://shop.example"}, "q=x",
			"https://shop.example/items?q=x&page=2"},
		{byPage, model.PageLink{Rel: "next", Sorted: true, WithLimit: true}, "q=x", "/items?page=2&q=x&size=2"},
		{byPage, model.PageLink{Rel: "next"}, "page=2", ""},
		{byPage, model.PageLink{Rel: "previous"}, "page=2", "/items?page=1"},
		{byPage, model.PageLink{Rel: "previous", BareFirst: true}, "page=2", "/items"},
		{byPage, model.PageLink{Rel: "first"}, "", ""},
		{byPage, model.PageLink{Rel: "first", Always: true}, "", "/items?page=1"},
		{byPage, model.PageLink{Rel: "last"}, "size=1", "/items?size=1&page=4"},
		{byPage, model.PageLink{Rel: "self"}, "page=2", "/items?page=2"},
		{byOffset, model.PageLink{Rel: "next"}, "skip=1&size=2", "/items?skip=3&size=2"},
		{byOffset, model.PageLink{Rel: "last"}, "size=3", "/items?size=3&skip=3"},
		{byCursor, model.PageLink{Rel: "next"}, "size=1&after=c1", "/items?size=1&after=c2"},
	} {
		expect(t, fmt.Sprintf("%+v of %s", c.link, c.query), s.paged(c.paging, c.query).Eval(c.link).Text(), c.want)
	}
}

package interp

import (
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// matching returns the ids of the items that a filter keeps, or "declined".
func (s *shop) matching(field model.Expr, filter *jsontree.Value) string {
	e := &Env{Schema: s.schema, World: s.start, Args: jsontree.NewObject(jsontree.M("filter", filter))}
	rows := e.Rows(model.Where{Of: model.All{Table: s.item}, Cond: model.Matches{Table: s.item, Arg: "/filter",
		Field: field, Dialects: []model.Dialect{model.FilterText, model.FilterObject}}})
	if e.Unknown != nil {
		return "declined"
	}
	return columnOf(rows, "id")
}

var textFilters = map[string]string{
	``:                                    "1 2 3 4",
	`price > 9.5`:                         "2 4",
	`price ge 20 and inStock eq true`:     "4",
	`id = 1 or id = 2 and price > 50`:     "1",
	`(id = 1 || id = 4) && price > 50`:    "4",
	`not (shelf = 'C')`:                   "1 2",
	`!in_stock`:                           "2",
	`id not in (1, 3)`:                    "2 4",
	`price between 9 and 20 and id != 1`:  "2",
	`price is null`:                       "3",
	`price IS NOT NULL`:                   "1 2 4",
	`price != null`:                       "1 2 4",
	`title = 'Baker''s rack'`:             "4",
	`title = "Baker's rack"`:              "4",
	`title LIKE '%in'`:                    "3",
	`title ~ "PAIL"`:                      "1",
	`contains(title, 'ron')`:              "2",
	`title.startsWith("zi")`:              "1",
	`shelf.room = 'back' shelf.code:C`:    "3 4",
	`shelf/parent/room eq 'front'`:        "2",
	`tags.name ?= 'sale'`:                 "1 2",
	"props.`colour` = 'grey'":             "1",
	`attributes.price < 10`:               "1",
	`created_at < 2026-01-03T09:45:00Z`:   "2 4",
	`created_at = '2026-01-03T09:30:00Z'`: "2",
	`weight > 1`:                          "declined",
	`id = 1 or weight > 1`:                "declined",
	`price >`:                             "declined",
	`price near 5`:                        "declined",
	`(id = 1`:                             "declined",
	`id = 1)`:                             "declined",
	`id in (1, 2`:                         "declined",
	`price between 1 and`:                 "declined",
	`price is`:                            "declined",
	`title = 'open`:                       "declined",
	`{"id": 1`:                            "declined",
}

func TestTextFilters(t *testing.T) {
	s := newShop()
	for filter, want := range textFilters {
		expect(t, filter, s.matching(nil, jsontree.NewString(filter)), want)
	}
}

var objectFilters = map[string]string{
	`{}`:                              "1 2 3 4",
	`{"shelf":"C","inStock":true}`:    "3 4",
	`{"id":[1,4]}`:                    "1 4",
	`{"price":null}`:                  "3",
	`{"price":{"$gt":9.5,"$lte":20}}`: "2",
	`{"price":{"gt":null}}`:           "1 2 3 4",
	`{"price":{"isNull":false}}`:      "1 2 4",
	`{"price_gte":20}`:                "2 4",
	`{"_or":[{"id":{"_eq":1}},{"title":{"_ilike":"a%"}}]}`:                  "1 2",
	`{"NOT":{"shelf":"C"}}`:                                                 "1 2",
	`{"shelf":{"room":{"equals":"front"}}}`:                                 "1",
	`{"tags":{"hasEvery":["new","sale"]}}`:                                  "1",
	`{"operator":"or","id":1,"price":20}`:                                   "1 2",
	`[{"field":"price","op":">","value":10},{"field":"shelf","value":"C"}]`: "4",
	`{"weight":1}`:              "declined",
	`{"price":{"near":1}}`:      "declined",
	`{"or":[{"id":1},{"x":1}]}`: "declined",
	`{"or":[{"id":1},5]}`:       "declined",
}

func TestObjectFilters(t *testing.T) {
	s := newShop()
	for filter, want := range objectFilters {
		expect(t, filter, s.matching(nil, parse(filter)), want)
		if filter[0] == '{' {
			expect(t, filter+" as text", s.matching(nil, jsontree.NewString(filter)), want)
		}
	}
}

func TestOperatorsInValues(t *testing.T) {
	s := newShop()
	for filter, want := range map[string]string{
		"20": "2", "9.5": "1", "20|100": "2 4", ">=20": "2 4", "gte.20": "2 4", "lt:20": "1", "><9|20": "1 2",
		"in.(20,100)": "2 4",
		"is.null":     "3", "not.is.null": "1 2 4", "!*": "3", "!20": "1 3 4",
	} {
		expect(t, filter, s.matching(model.Col("price"), jsontree.NewString(filter)), want)
	}
}

func TestOperatorsInNames(t *testing.T) {
	s := newShop()
	for query, want := range map[string]string{
		"price=20": "2", "price__gte=20": "2 4", "min_price=20": "2 4", "priceLt=20": "1", "price[ne]=20": "1 3 4",
		"filter[price][_gt]=20": "4", "filter[shelf][room]=front": "1", "shelf__room=front": "1", "id__in=1,3": "1 3",
		"id_not_in=1,3":            "2 4",
		"created_after=2026-01-10": "3", "in_stock=0": "2", "title__icontains=TIN": "3", "weight=1": "unknown",
		"weight_gte=1": "unknown",
	} {
		name, value, _ := strings.Cut(query, "=")
		got := "unknown"
		if field, operator, _ := s.schema.Table(s.item).NamedFilter(name); field != nil {
			got = columnOf(s.env("").Rows(model.Where{Of: model.All{Table: s.item},
				Cond: operator.On(field, model.Text(value))}), "id")
		}
		expect(t, query, got, want)
	}
}

// Without bounds, each of these takes minutes or overflows the stack.
func TestHugeFiltersAreDeclined(t *testing.T) {
	s := newShop()
	for name, filter := range map[string]string{
		"brackets":    strings.Repeat("(", 5000) + "id = 1",
		"relations":   "shelf." + strings.Repeat("parent..", 60) + "x = 1",
		"a long name": `{"` + strings.Repeat("a_", 20_000) + `":1}`,
	} {
		expect(t, name, s.matching(nil, jsontree.NewString(filter)), "declined")
	}
	expect(t, "negations", s.matching(model.Col("id"), jsontree.NewString(strings.Repeat("!", 4<<20))), "declined")
}

func FuzzFilters(f *testing.F) {
	for _, filters := range []map[string]string{textFilters, objectFilters} {
		for filter := range filters {
			f.Add(filter)
		}
	}
	s := newShop()
	f.Fuzz(func(t *testing.T, filter string) {
		text := jsontree.NewString(filter)
		s.matching(model.Col("price"), text)
		s.schema.Table(s.item).NamedFilter(filter)
		SortTerms(text)
		kept := s.matching(nil, text)
		negated := "not (" + filter + ")"
		if object, err := jsontree.Parse([]byte(filter)); err == nil {
			s.matching(nil, object)
			SortTerms(object)
			if object.Kind() != jsontree.Object || filter[0] != '{' {
				return
			}
			negated = `{"not":` + filter + `}`
		}
		// A filter and its negation share the rows between them.
		others := s.matching(nil, jsontree.NewString(negated))
		if kept != "declined" && others != "declined" && filter != "" && len(strings.Fields(kept+" "+others)) != 4 {
			t.Errorf("%q keeps %q, and its negation %q", filter, kept, others)
		}
	})
}

func TestOneArgumentFiltersTwoFieldsApart(t *testing.T) {
	s := newShop()
	on := func(field string) model.Expr {
		return model.Matches{Table: s.item, Arg: "/filter", Field: model.Col(field),
			Dialects: []model.Dialect{model.FilterText}}
	}
	e := &Env{Schema: s.schema, World: s.start,
		Args: jsontree.NewObject(jsontree.M("filter", jsontree.NewString(">3")))}
	if got := columnOf(e.Rows(model.Where{Of: model.All{Table: s.item}, Cond: model.Or{on("id"), on("price")}}),
		"id"); got != "1 2 4" {
		t.Errorf("the items whose id or price is above 3 are %q, want 1 2 4", got)
	}
}

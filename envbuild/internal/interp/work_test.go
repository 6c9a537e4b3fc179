package interp

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
)

// nested applies wrap to an expression forty times.
func nested(x model.Expr, wrap func(model.Expr) model.Expr) model.Expr {
	for range 40 {
		x = wrap(x)
	}
	return x
}

func TestAFormulaThatNeedsItselfFindsItselfAbsent(t *testing.T) {
	s := newShop()
	s.work = 1 << 12
	s.add(s.item, &model.Column{Name: "cycle",
		Formula: model.Add{model.Col("cycle"), model.Col("cycle"), model.Const{Value: parse("1")}}})
	body := model.One{Of: model.All{Table: "item"}, Value: model.Col("cycle")}
	if answer, _ := s.do(s.start, &model.Operation{View: "item", Response: &model.Response{Status: 200, Body: body}},
		""); answer.Body.Text() != "1" {
		t.Errorf("the answer is %s: %s %s", answer.Source, answer.Body, answer.Message)
	}
}

func TestASmallModelCannotAskForEndlessWork(t *testing.T) {
	all, item := model.All{Table: "item"}, model.Arg("/item")
	var pairs model.RowSet = all
	for range 40 {
		pairs = model.Chain{First: pairs, Then: all}
	}
	doubled := func(twice model.Expr) model.Expr {
		quote := model.Array{model.Text(`"`)}
		return nested(quote, func(x model.Expr) model.Expr { return model.Map{Of: x, Value: twice} })
	}
	shown := func(column string) model.Expr {
		object := &model.Object{Table: "item", Fields: []model.Field{{Name: "a", Value: model.Col(column)}}}
		return model.One{Of: all, Value: object}
	}
	loop := func(x model.Expr) model.Expr { return model.Each{Of: all, Value: x} }
	many := model.Const{Value: parse("[" + strings.Repeat("1,", 20_000) + "1]")}
	for name, body := range map[string]model.Expr{
		"loops in loops":      nested(model.Absent, loop),
		"joins of joins":      model.Count{Of: pairs},
		"a text that doubles": doubled(model.Concat{item, item}),
		"a tree that doubles": doubled(model.Array{item, item}),
		"quotes in quotes":    doubled(model.Apply{Func: "json", Of: item}),
		"a long joint":        model.Join{Parts: model.Array{many}, With: strings.Repeat("x", 20<<20)},
		"a forking chain":     shown("link0"),
	} {
		s := newShop()
		s.work = 1 << 20 // so that the test need not spend the real allowance
		for i := range 60 {
			next := model.Col("link" + strconv.Itoa(i+1))
			s.add(s.item, &model.Column{Name: "link" + strconv.Itoa(i), Formula: model.Add{next, next}})
		}
		answer, next := s.do(s.start, &model.Operation{
			Writes: true, View: "update", Response: &model.Response{Status: 200, Body: body},
			Effects: []*model.Effect{{Action: model.Delete, Table: s.tag, Rows: keyed(s.tag, "new")}},
		}, "")
		if answer.Source != Refused || !strings.Contains(answer.Message, "more work") || next != s.start {
			t.Errorf("%s: the answer is %s: %s", name, answer.Source, answer.Message)
		}
	}
}

func TestACursorThatAsksForItselfIsAbsent(t *testing.T) {
	s, cursor := newShop(), model.PageFact{Name: "next_cursor"}
	paging := model.Paging{DefaultLimit: 1, Token: cursor}
	answer, _ := s.do(s.start, &model.Operation{
		Queries:  []*model.Query{{Table: s.item, From: model.All{Table: s.item}, Paging: paging}},
		Response: &model.Response{Status: 200, Body: model.Array{cursor}},
	}, "")
	expect(t, "the answer", answer.Body.String(), "[]")
}

func TestAVastPageDoesNotOverflow(t *testing.T) {
	s, paging := newShop(), model.Paging{DefaultLimit: math.MaxInt, Page: "/query/page", Offset: "/query/offset"}
	op := &model.Operation{
		Accepts:  map[string]*model.Accept{paging.Page: {}, paging.Offset: {}},
		Queries:  []*model.Query{{Table: s.item, From: model.All{Table: s.item}, Paging: paging}},
		Response: &model.Response{Status: 200, Body: model.Count{Of: model.Listed(0)}},
	}
	for query, want := range map[string]string{"page=2": "0", "offset=1": "3"} {
		answer, _ := s.do(s.start, op, query)
		expect(t, query, answer.Body.String(), want)
	}
}

func TestArithmeticGivesNothingThatJSONCannotHold(t *testing.T) {
	vast := model.Const{Value: parse("1e308")}
	for _, x := range []model.Expr{model.Add{vast, vast}, model.Product{vast, vast, model.Const{Value: parse("0")}}} {
		if v := Constant(x); v != nil {
			t.Errorf("%T gives %s", x, v)
		}
	}
}

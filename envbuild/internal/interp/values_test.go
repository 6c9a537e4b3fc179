package interp

import (
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func TestTimesAreWrittenAsTheyWereRead(t *testing.T) {
	noon := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	for _, spelled := range []string{
		`"2026-03-09T12:00:00Z"`, `"2026-03-09T12:00:00.000Z"`, `"2026-03-09T14:00:00+02:00"`,
		`"2026-03-09T12:00:00.000000+00:00"`,
		`"2026-03-09T06:30:00-0530"`, `"2026-03-09 13:00:00+01"`, `"2026-03-09 12:00:00"`, `"2026-03-09 12:00:00 UTC"`,
		`"2026-03-09 12:00:00.000Z"`,
		`"2026-03-09T12:00"`, `"Mon, 09 Mar 2026 12:00:00 GMT"`, `1773057600`, `"1773057600000"`, `1773057600000000`,
		`1773057600000000000`,
	} {
		at, format, ok := ReadTime(parse(spelled))
		expect(t, spelled+" is noon", ok && at.Equal(noon), true)
		expect(t, "written again", WriteTime(format, noon).String(), spelled)
	}
	for _, spelled := range []string{`"2026-13-40"`, `"2026-03-09T"`, `"1234-56-7890"`, `"soon GMT"`, `42`,
		`99999999999`, `null`, `{}`} {
		_, _, ok := ReadTime(parse(spelled))
		expect(t, spelled+" is a time", ok, false)
	}
}

func TestAsTime(t *testing.T) {
	for given, want := range map[string]string{`"2026-03-09"`: "1773014400000", `"never"`: `"never"`, `null`: "null"} {
		expect(t, given,
			Constant(model.AsTime{Of: model.Const{Value: parse(given)},
				Format: model.TimeFormat{Unit: int64(time.Millisecond)}}).String(), want)
	}
}

func TestProject(t *testing.T) {
	s := newShop()
	s.add(s.item, &model.Column{Name: "secret", Required: true})
	template := model.Project{Names: model.Arg("/query/fields"), Always: []string{"id"},
		Of: &model.Object{Fields: []model.Field{
			{Name: "id", Value: model.Col("id")}, {Name: "title", Value: model.Col("title")},
			{Name: "props", Value: model.Col("props")}, {Name: "secret", Value: model.Col("secret")},
			{Name: "shelf",
				Value: model.Through(s.schema.Table(s.item).Column("shelf"),
					&model.Object{Fields: []model.Field{{Name: "code", Value: model.Col("code")},
						{Name: "room", Value: model.Col("room")}}})},
		}}}
	for query, want := range map[string]string{
		"fields=title":                  `{"id":1,"title":"Zinc pail"}`,
		"fields=shelf.room,props.value": `{"id":1,"props":[{"value":"grey"}],"shelf":{"room":"front"}}`,
		"fields=shelf.*&fields=title":   `{"id":1,"title":"Zinc pail","shelf":{"code":"A","room":"front"}}`,
		"fields=secret":                 "incomplete-entities",
		"":                              "incomplete-entities",
	} {
		e := s.env(query)
		got := e.On(s.start.Row(s.item, 0), template).String()
		if e.Unknown != nil {
			got = e.Unknown.Reason
		}
		expect(t, query, got, want)
	}
}

func TestAFormulaInACycleEnds(t *testing.T) {
	s := newShop()
	s.add(s.shelf,
		&model.Column{Name: "top",
			Formula: model.Coalesce{model.Through(s.schema.Table(s.shelf).Column("parent"), model.Col("top")),
				model.Col("code")}})
	e := s.env("")
	expect(t, "in a tree", e.Value(e.World.Row(s.shelf, 1), "top").Text(), "A")
	e.World = e.World.Put(newRow(s.shelf, 0, `{"code":"A","parent":"B"}`))
	expect(t, "in a cycle", e.Value(e.World.Row(s.shelf, 1), "top").Kind(), jsontree.String)
}

func TestListAndObjectEdits(t *testing.T) {
	c := func(text string) model.Expr { return model.Const{Value: parse(text)} }
	for want, x := range map[string]model.Expr{
		`[{"k":1,"v":9},{"k":2}]`: model.Put{Into: c(`[{"k":1,"v":1}]`),
			Items: c(`[{"k":2},{"k":1,"v":9}]`), Key: "k"},
		`[1,3]`:                  model.Drop{From: c(`[1,2,3]`), Values: c(`"2"`)},
		`{"b":2}`:                model.Drop{From: c(`{"a":1,"b":2}`), Values: c(`["a"]`)},
		`{"a":{"c":3},"d":null}`: model.Merge{Into: c(`{"a":{"b":2},"d":4}`), Patch: c(`{"a":{"c":3},"d":null}`)},
		`{"a":{"b":2,"c":3}}`: model.Merge{Into: c(`{"a":{"b":2},"d":4}`), Patch: c(`{"a":{"c":3},"d":null}`),
			Deep: true},
		`[2,10]`:                    model.SortItems{Of: c(`[10,2]`)},
		`0.3`:                       model.Add{c(`0.1`), c(`0.2`)},
		`9007199254740993`:          model.Add{c(`9007199254740992`), c(`1`)},
		`"bakers-creme-brulee-no2"`: model.Apply{Func: "slug", Of: model.Text(" Baker's Crème brûlée, No2!")},
	} {
		expect(t, "value", Constant(x).String(), want)
	}
}

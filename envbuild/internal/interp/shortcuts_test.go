package interp

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
)

// An environment without an allowance takes no short cuts, and so is the reference.
func TestSievesAndOrderingsChangeNoList(t *testing.T) {
	s, random := newShop(), rand.New(rand.NewPCG(3, 4))
	s.add(s.item,
		&model.Column{Name: "room", Formula: model.Through(s.schema.Table(s.item).Column("shelf"), model.Col("room"))})
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	item := func(n int) *Row {
		return newRow(s.item, n, fmt.Sprintf(`{"id":%d,"title":%s,"price":%s,"shelf":%q,"tags":%s%s}`, n,
			pick(`"a"`, `"A"`, `"b"`, `""`), pick("1", "1.0", `"1"`, "20", "null"), pick("A", "B", "C"),
			pick(`[]`, `["new"]`, `["new","sale"]`), pick("", `,"in_stock":true`, `,"in_stock":false,"room":"back"`)))
	}
	rows := slices.Clone(s.start.Rows(s.shelf))
	for n := range 200 {
		rows = append(rows, item(n))
	}
	is := func(op model.Op, column, text string) model.Expr {
		return model.Compare{Op: op, Left: model.Col(column), Right: model.Text(text)}
	}
	terms := []model.Expr{
		is(model.Equal, "title", "a"), is(model.In, "price", "1,20"), is(model.Greater, "id", "20"),
		is(model.HasAll, "tags", "new"), is(model.Equal, "room", "back"), model.Empty{Of: model.Arg("/query/q")},
		model.Same{Left: model.Col("price"), Right: model.Const{Value: parse("1")}},
		model.If{Cond: model.Col("in_stock"), Then: is(model.Equal, "shelf", "A"),
			Else: is(model.EqualFold, "title", "a")},
		model.Same{Left: model.Initially("title"), Right: model.Col("title")},
	}
	columns := []model.Expr{nil, model.Col("id"), model.Col("title"), model.Col("price"), model.Col("room")}
	start := NewWorld(rows)
	w, filled := start, 0
	for step := range 1500 {
		row := item(random.IntN(220))
		if step%5 == 0 {
			row.values = nil
		} else if step%7 == 0 {
			row = newRow(s.shelf, 0, `{"code":"A","room":"`+pick("back", "front")+`"}`)
		}
		if old := w.Row(row.Table, row.N); old != nil && step%2 == 0 {
			column := pick("title", "price", "in_stock", "room")
			row = old.with(column, row.Stored(column))
		}
		w = w.Put(row)
		var of model.RowSet = model.All{Table: s.item}
		if step%3 == 0 {
			of = model.Find{Table: s.item, Column: "shelf", Value: model.Const{Value: parse(pick(`"A"`, `["C","A"]`))}}
		}
		var cond model.And
		var keys []model.SortKey
		for range 1 + random.IntN(2) {
			cond = append(cond, terms[random.IntN(len(terms))])
			keys = append(keys, model.SortKey{By: columns[random.IntN(len(columns))], Desc: random.IntN(2) == 0})
		}
		list := model.Sorted{Of: model.Where{Of: of, Cond: cond}, Keys: keys}
		plain, quick := s.env(""), s.env("")
		plain.World, plain.start, quick.World, quick.start, quick.work = w, start, w, start, new(int64(1<<30))
		want := plain.Rows(list)
		if got := quick.Rows(list); !slices.Equal(got, want) {
			t.Fatalf("step %d, %#v:\ngot  %s\nwant %s", step, list, columnOf(got, "id"), columnOf(want, "id"))
		}
		filled += min(len(want)/fewRows, 1)
	}
	if filled < 500 {
		t.Errorf("only %d lists were long enough for an ordering", filled)
	}
}

func TestAFilterIsEvaluatedOnceForEachValue(t *testing.T) {
	s := newShop()
	var rows []*Row
	for n := range 1000 {
		rows = append(rows, newRow(s.item, n, fmt.Sprintf(`{"id":%d,"price":%d}`, n, n%3)))
	}
	e := s.env("")
	e.World, e.work = NewWorld(rows), new(int64(1000*stepCost+1000))
	cheap := model.Compare{Op: model.Less, Left: model.Col("price"), Right: model.Text("1")}
	expect(t, "rows, within little more than a step for each",
		len(e.Rows(model.Where{Of: model.All{Table: s.item}, Cond: cheap})), 334)
}

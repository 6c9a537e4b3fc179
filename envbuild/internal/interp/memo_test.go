package interp

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// listing shows each item with its shelf, which counts its items in stock and names its parent's room.
func (s *shop) listing() *model.Operation {
	stocked := &model.Column{Name: "stocked",
		Formula: model.Count{Of: model.Where{Of: model.Find{Table: s.item, Column: "shelf", Value: model.Col("code")},
			Cond: model.Col("in_stock")}}}
	s.add(s.shelf, stocked)
	shelf := &model.Object{Table: s.shelf, Fields: []model.Field{
		{Name: "stocked", Value: model.Col("stocked")},
		{Name: "above", Value: model.One{Of: model.Follow(s.schema.Table(s.shelf).Column("parent")),
			Value: model.Col("room")}}, {Name: "unit", Value: model.Arg("/query/unit")},
	}}
	item := &model.Object{Table: s.item, Fields: []model.Field{{Name: "title", Value: model.Col("title")},
		{Name: "shelf", Value: model.One{Of: model.Follow(s.schema.Table(s.item).Column("shelf")), Value: shelf}}}}
	stamped := &model.Object{Table: s.item, Fields: []model.Field{{Name: "item", Value: item},
		{Name: "at", Value: model.Now{Format: model.TimeFormat{Layout: "15:04:05"}}}}}
	return &model.Operation{Accepts: map[string]*model.Accept{"/query/unit": {}},
		Response: &model.Response{Status: 200, Body: model.Each{Of: model.All{Table: s.item}, Value: stamped}}}
}

func TestTheMemoChangesNoAnswer(t *testing.T) {
	s := newShop()
	op, kept := s.listing(), &memo{}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	worlds := []*World{s.start}
	for step := range 3000 {
		w := worlds[random.IntN(1+random.IntN(min(len(worlds), 40)))]
		row := newRow(s.item, random.IntN(5),
			fmt.Sprintf(`{"title":%q,"shelf":%q,"in_stock":%s}`, pick("a", "b"), pick("A", "B"), pick("true", "false")))
		if old := w.Row(s.item, row.N); old != nil && step%3 > 0 {
			name := pick("title", "shelf", "in_stock")
			row = newRow(s.item, row.N,
				s.schema.Table(old.Table).Fields(old).
					With(name, []*jsontree.Value{row.Stored(name), nil}[random.IntN(2)]).String())
		}
		if old := w.Row(s.item, row.N); old != nil && step%4 == 0 {
			name := pick("title", "shelf")
			row = old.with(name, parse(pick(`"A"`, `"B"`)))
		} else if old != nil && step%4 == 1 {
			set := []model.Field{{Name: pick("title", "shelf"), Value: model.Text(pick("A", "B"))}}
			row = s.env("").assign(&model.Effect{Set: set}, old.next(), old)
		}
		switch random.IntN(8) {
		case 0:
			row.values = nil
		case 1:
			row = newRow(s.shelf, 0, `{"code":"A","room":"`+pick("attic", "cellar")+`"}`)
		}
		if w = w.Put(row); step%20 == 19 {
			w = NewWorld(append(w.Rows(s.shelf)[:3:3], w.Rows(s.item)...))
		}
		w.writes = step
		worlds = append(worlds, w)
		query := pick("", "unit=box", "unit=null")
		s.memo = nil
		want, _ := s.do(w, op, query)
		s.memo = kept
		if got, _ := s.do(w, op, query); got.Source != FromState || got.Body.String() != want.Body.String() {
			t.Fatalf("step %d: got %s, want %s", step, got.Body, want.Body)
		}
	}
}

func TestUntouchedRowsAreNotBuiltAgain(t *testing.T) {
	s := newShop()
	op := s.listing()
	before, _ := s.do(s.start, op, "")
	row := s.start.Row(s.item, 0)
	after, _ := s.do(s.start.Put(newRow(s.item, 0,
		s.schema.Table(row.Table).Fields(row).With("title", parse(`"Tin pail"`)).String())), op, "")
	for pointer, shared := range map[string]bool{"/0/item": false, "/0/item/shelf": true, "/1/item": true} {
		expect(t, pointer+" is shared", before.Body.At(pointer) == after.Body.At(pointer), shared)
	}
}

func TestEpisodesShareTheMemoAtOnce(t *testing.T) {
	s := newShop()
	s.Operations = map[string][]*model.Operation{"tool": {s.listing()}}
	var episodes sync.WaitGroup
	for episode := range 8 {
		episodes.Go(func() {
			room := fmt.Sprint("room ", episode)
			w := s.start.Put(newRow(s.shelf, 0, `{"code":"A","room":"`+room+`"}`))
			for step := range 600 { // enough units to fill the memo
				unit := fmt.Sprint(step)
				answer, _ := s.Run(w, queryCall("unit="+unit))
				expect(t, "shelf", answer.Body.At("/1/item/shelf").String(),
					fmt.Sprintf(`{"stocked":0,"above":%q,"unit":%q}`, room, unit))
			}
		})
	}
	episodes.Wait()
}

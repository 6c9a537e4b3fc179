package model

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
)

var parse = jsontree.MustParse

// shop is a model written by hand: shelves, which may lie inside each other, hold items, which have tags.
type shop struct {
	*Model
	shelf, tag, item *Table
}

func newTable(index int, name, key string, columns ...string) *Table {
	t := &Table{Index: index, Name: name, Collection: "/" + name, Key: key}
	for _, column := range append([]string{key}, columns...) {
		t.Add(&Column{Name: column})
	}
	return t
}

func newRow(t *Table, n int, fields string) *Row {
	return &Row{Table: t, N: n, Values: maps.Collect(parse(fields).Members())}
}

func newShop() *shop {
	s := &shop{
		shelf: newTable(0, "shelf", "code", "room", "parent"),
		tag:   newTable(1, "tag", "name"),
		item:  newTable(2, "item", "id", "title", "price", "in_stock", "created_at", "shelf", "tags", "props"),
	}
	s.shelf.Column("parent").Ref = &Ref{Table: s.shelf, Column: "code", OnDelete: Cascade}
	s.item.Column("shelf").Ref = &Ref{Table: s.shelf, Column: "code", OnDelete: Cascade}
	s.item.Column("tags").Ref = &Ref{Table: s.tag, Column: "name", Many: true, OnDelete: Clear, Cleared: parse(`[]`)}
	s.Model = &Model{Tables: []*Table{s.shelf, s.tag, s.item}, Clock: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC), Seed: "shop"}
	s.Initial = NewWorld([]*Row{
		newRow(s.shelf, 0, `{"code":"A","room":"front"}`),
		newRow(s.shelf, 1, `{"code":"B","room":"back","parent":"A"}`),
		newRow(s.shelf, 2, `{"code":"C","room":"back"}`),
		newRow(s.tag, 0, `{"name":"new"}`),
		newRow(s.tag, 1, `{"name":"sale"}`),
		newRow(s.item, 0, `{"id":1,"title":"Zinc pail","price":9.5,"in_stock":true,"created_at":"2026-01-03T10:00:00Z","shelf":"A","tags":["new","sale"],"props":[{"key":"colour","value":"grey"}]}`),
		newRow(s.item, 1, `{"id":2,"title":"apron","price":20,"in_stock":false,"created_at":"2026-01-03T11:30:00+02:00","shelf":"B","tags":["sale"],"props":[]}`),
		newRow(s.item, 2, `{"id":3,"title":"Éclair tin","price":null,"in_stock":true,"created_at":"2026-02-01T00:00:00Z","shelf":"C","tags":[],"props":[]}`),
		newRow(s.item, 3, `{"id":4,"title":"Baker's rack","price":100,"in_stock":true,"created_at":"2025-12-24T08:00:00Z","shelf":"C","tags":["new"],"props":[]}`),
	})
	return s
}

// queryCall returns a call of GET /items with a query string that needs no decoding.
func queryCall(query string) *manifest.Call {
	call := &manifest.Call{Tool: &manifest.Tool{Name: "tool", Method: "GET", PathTemplate: "/items"}}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		call.Query = append(call.Query, manifest.QueryValue{Name: name, Value: value})
	}
	return call
}

func (s *shop) env(query string) *Env {
	call := queryCall(query)
	return &Env{World: s.Initial, Call: call, Args: Arguments(call)}
}

// do runs one operation, as the only one of its tool.
func (s *shop) do(w *World, op *Operation, query string) (Answer, *World) {
	s.Operations = map[string][]*Operation{"tool": {op}}
	return s.Run(w, queryCall(query))
}

func (s *shop) write(t *testing.T, w *World, effects ...*Effect) *World {
	t.Helper()
	answer, next := s.do(w, &Operation{Writes: true, View: "update", Effects: effects, Response: &Response{Status: 204}}, "")
	if answer.Source != FromState {
		t.Fatalf("the write was declined: %+v", answer)
	}
	return next
}

func keyed(t *Table, key string) RowSet { return Find{t, t.Key, Text(key)} }

// columnOf spells one column of each row, with spaces between.
func columnOf(rows []*Row, name string) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = TextOf(row.Values[name])
	}
	return strings.Join(texts, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

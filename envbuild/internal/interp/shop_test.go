package interp

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var parse = jsontree.MustParse

// shop is a model written by hand: shelves, which may lie inside each other, hold items, which have tags.
type shop struct {
	*Program
	shelf, tag, item string
}

func newTable(name string, columns ...string) *model.Table {
	t := &model.Table{Name: name, Collection: "/" + name, Key: keys[name]}
	for _, column := range append([]string{t.Key}, columns...) {
		t.Columns = append(t.Columns, &model.Column{Name: column})
	}
	return t
}

func newRow(t string, n int, fields string) *Row {
	return &Row{Table: t, N: n, values: maps.Collect(parse(fields).Members())}
}

func newShop() *shop {
	shelf, item := newTable("shelf", "room"), newTable("item", "title", "price", "in_stock", "created_at")
	shelf.Columns = append(shelf.Columns,
		&model.Column{Name: "parent", Ref: &model.Ref{Table: "shelf", Column: "code", OnDelete: model.Cascade}})
	item.Columns = append(item.Columns,
		&model.Column{Name: "shelf", Ref: &model.Ref{Table: "shelf", Column: "code", OnDelete: model.Cascade}},
		&model.Column{Name: "tags", Ref: &model.Ref{Table: "tag", Column: "name", Many: true, OnDelete: model.Clear,
			Cleared: parse(`[]`)}},
		&model.Column{Name: "props"})
	s := &shop{shelf: "shelf", tag: "tag", item: "item", Program: New(&model.Model{
		Tables: []*model.Table{shelf, newTable("tag"), item}, Clock: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC),
		Seed: "shop",
	})}
	s.start = NewWorld([]*Row{
		newRow(s.shelf, 0, `{"code":"A","room":"front"}`),
		newRow(s.shelf, 1, `{"code":"B","room":"back","parent":"A"}`),
		newRow(s.shelf, 2, `{"code":"C","room":"back"}`),
		newRow(s.tag, 0, `{"name":"new"}`),
		newRow(s.tag, 1, `{"name":"sale"}`),
		newRow(s.item, 0,
			`{"id":1,"title":"Zinc pail","price":9.5,"in_stock":true,"created_at":"2026-01-03T10:00:00Z","shelf":"A",`+
				`"tags":["new","sale"],"props":[{"key":"colour","value":"grey"}]}`),
		newRow(s.item, 1,
			`{"id":2,"title":"apron","price":20,"in_stock":false,"created_at":"2026-01-03T11:30:00+02:00",`+
				`"shelf":"B","tags":["sale"],"props":[]}`),
		newRow(s.item, 2,
			`{"id":3,"title":"Éclair tin","price":null,"in_stock":true,"created_at":"2026-02-01T00:00:00Z",`+
				`"shelf":"C","tags":[],"props":[]}`),
		newRow(s.item, 3,
			`{"id":4,"title":"Baker's rack","price":100,"in_stock":true,"created_at":"2025-12-24T08:00:00Z",`+
				`"shelf":"C","tags":["new"],"props":[]}`),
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
	return &Env{Schema: s.schema, World: s.start, Call: call, Args: Arguments(call)}
}

// do runs one operation, as the only one of its tool.
func (s *shop) do(w *World, op *model.Operation, query string) (Answer, *World) {
	s.Operations = map[string][]*model.Operation{"tool": {op}}
	return s.Run(w, queryCall(query))
}

func (s *shop) write(t *testing.T, w *World, effects ...*model.Effect) *World {
	t.Helper()
	answer, next := s.do(w,
		&model.Operation{Writes: true, View: "update", Effects: effects, Response: &model.Response{Status: 204}}, "")
	if answer.Source != FromState {
		t.Fatalf("the write was declined: %+v", answer)
	}
	return next
}

var keys = map[string]string{"shelf": "code", "tag": "name", "item": "id", "file": "path"}

func keyed(t, key string) model.RowSet {
	return model.Find{Table: t, Column: keys[t], Value: model.Text(key)}
}

// columnOf spells one column of each row, with spaces between.
func columnOf(rows []*Row, name string) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = TextOf(row.Stored(name))
	}
	return strings.Join(texts, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s *shop) add(table string, column *model.Column) {
	t := s.schema.Table(table)
	t.Columns = append(t.Columns, column)
	s.schema = NewSchema(s.Tables)
}

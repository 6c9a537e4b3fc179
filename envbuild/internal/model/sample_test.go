package model_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

var parse = jsontree.MustParse

// filler makes a part of a model with every member set, so that the tests cover a new node or member unasked.
type filler struct{ table, column string }

// validValues holds a value for each type, or member, that cannot be just any of its kind. A new one goes here.
var validValues = map[string]any{
	"Op": model.Equal, "Action": model.Update, "OnDelete": model.Cascade, "Basis": model.Assumed,
	"Collation": model.ByLetters, "Nulls": model.NullsLast, "Dialect": model.FilterText, "Arg": model.Arg("/query/q"),
	"Listed": model.Listed(0), "Matched": model.Matched(0), "Time": time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC),
	"Apply.Func": "lower", "PageFact.Name": "total", "PageFact.Query": 0, "PageLink.Query": 0, "PageLink.Rel": "self",
	"Response.Status": 200, "DecisionID": model.DecisionID(1), "EditID": model.EditID(1),
}

func (f filler) fill(v reflect.Value, member string) {
	for _, key := range []string{member, v.Type().Name()} {
		if value, fixed := validValues[key]; fixed {
			v.Set(reflect.ValueOf(value))
			return
		}
	}
	made := func(t reflect.Type) reflect.Value {
		item := reflect.New(t).Elem()
		f.fill(item, "")
		return item
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[*jsontree.Value]():
		v.Set(reflect.ValueOf(jsontree.NewObject(jsontree.M(f.column, parse("1.50")))))
	case v.Type() == reflect.TypeFor[model.Expr]():
		v.Set(reflect.ValueOf(model.Col(f.column)))
	case v.Type() == reflect.TypeFor[model.RowSet]():
		v.Set(reflect.ValueOf(model.All{Table: f.table}))
	case kind == reflect.Pointer:
		v.Set(made(v.Type().Elem()).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.Append(v, made(v.Type().Elem())))
	case kind == reflect.Array:
		for _, item := range v.Seq2() {
			f.fill(item, "")
		}
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(made(v.Type().Key()), made(v.Type().Elem()))
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "table" || name == "shared_with" {
				value.SetString(f.table)
			} else {
				f.fill(value, v.Type().Name()+"."+field.Name)
			}
		}
	case kind == reflect.String:
		v.SetString(f.column)
	case kind == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(2).Convert(v.Type()))
	}
}

func filled[T any](f filler, like T) T {
	v := reflect.New(reflect.TypeOf(like)).Elem()
	f.fill(v, "")
	return v.Interface().(T)
}

// nodes returns, by tag, an expression that is each kind of node or, for a set of rows, counts it.
func (f filler) nodes() map[string]model.Expr {
	all := map[string]model.Expr{}
	for tag, x := range model.ExprTags {
		all[tag] = filled(f, x)
	}
	for tag, rows := range model.RowSetTags {
		all[tag] = model.Count{Of: filled(f, rows)}
	}
	return all
}

func (f filler) inOrder() (nodes []model.Expr) {
	all := f.nodes()
	for _, tag := range slices.Sorted(maps.Keys(all)) {
		nodes = append(nodes, all[tag])
	}
	return nodes
}

var items = filler{"item", "id"}

// answering returns a model of three items, whose one tool lists them and answers with an expression on each.
func answering(x model.Expr) *model.Model {
	table := &model.Table{Name: "item", Collection: "/items", Key: "id", Columns: []*model.Column{{Name: "id"}}}
	for id := range 3 {
		table.Rows = append(table.Rows, model.Row{Values: parse(fmt.Sprintf(`{"id":%d}`, id+1))})
	}
	decisions := []*model.Decision{{Kind: "value", Basis: model.Assumed,
		Rivals: []model.Option{{Says: "something else"}}}}
	edits := &model.Edits{File: "edits.star", Source: `computed("item", "n", lambda item: 1)`}
	return &model.Model{Tables: []*model.Table{table}, Decisions: decisions, Edits: edits,
		Operations: map[string][]*model.Operation{"get_items": {{
			View: "list", Table: "item", Accepts: map[string]*model.Accept{"/query/q": {}, "/query/page": {}},
			Queries:  []*model.Query{{Table: "item", From: model.All{Table: "item"}}},
			Response: &model.Response{Status: 200, Body: model.Each{Of: model.Listed(0), Value: x}},
		}}}}
}

// answerInFile is where the file of such a model has the expression.
const answerInFile = "/content/model/operations/get_items/0/response/body/each/value"

func operationOf(m *model.Model) *model.Operation { return m.Operations["get_items"][0] }

func getItems(m *model.Model, query ...manifest.QueryValue) interp.Answer {
	p, tool := interp.New(m), &manifest.Tool{Name: "get_items", Method: "GET", PathTemplate: "/items"}
	answer, _ := p.Run(p.Start(), &manifest.Call{Tool: tool, Query: query})
	return answer
}

func encode(t testing.TB, m *model.Model) []byte {
	t.Helper()
	data, err := (&model.File{CaptureID: "capture", ManifestID: "manifest", StateID: "state", Model: m}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// load reads a file as a server does.
func load(data []byte) (*model.Model, error) {
	file, err := model.Decode(data)
	if err != nil {
		return nil, err
	}
	return file.Model, interp.Check(file.Model)
}

// reseal gives an edited file its right digest, as anyone can.
func reseal(file *jsontree.Value) []byte {
	text := file.Get("content").Append(nil)
	for _, template := range file.Get("templates").Items() {
		text = template.Append(text)
	}
	return file.With("sha256", jsontree.NewString(fmt.Sprintf("%x", sha256.Sum256(text)))).Append(nil)
}

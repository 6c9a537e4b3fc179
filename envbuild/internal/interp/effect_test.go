package interp

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func deleting(t string, key string) *model.Effect {
	return &model.Effect{Action: model.Delete, Table: t, Rows: keyed(t, key)}
}

func setting(t string, key, column, value string) *model.Effect {
	return &model.Effect{Action: model.Update, Table: t, Rows: keyed(t, key),
		Set: []model.Field{{Name: column, Value: model.Text(value)}}}
}

func inserting(t string, set ...model.Field) *model.Effect {
	return &model.Effect{Action: model.Insert, Table: t, Set: set}
}

func TestDeleteFollowsEachRule(t *testing.T) {
	for rule, want := range map[model.OnDelete]string{model.Cascade: "C C", model.Clear: "null null C C",
		model.Dangle: "A B C C"} {
		s := newShop()
		s.schema.Table(s.item).Column("shelf").Ref = &model.Ref{Table: s.shelf, Column: "code", OnDelete: rule,
			Cleared: jsontree.NewNull()}
		w := s.write(t, s.start, deleting(s.shelf, "A"))
		expect(t, "shelves", columnOf(w.Rows(s.shelf), "code"), "C")
		expect(t, "the items' shelves", columnOf(w.Rows(s.item), "shelf"), want)
	}
}

func TestDeleteLeavesArrays(t *testing.T) {
	s := newShop()
	expect(t, "tags", columnOf(s.write(t, s.start, deleting(s.tag, "sale")).Rows(s.item), "tags"),
		`["new"] [] [] ["new"]`)
}

func TestCascadeEndsInACycle(t *testing.T) {
	s := newShop()
	w := s.write(t, s.start, setting(s.shelf, "A", "parent", "B"), deleting(s.shelf, "B"))
	expect(t, "shelves", columnOf(w.Rows(s.shelf), "code"), "C")
}

func TestReferencesFollowARename(t *testing.T) {
	s := newShop()
	w := s.write(t, s.start, setting(s.shelf, "A", "code", "Z"), setting(s.tag, "new", "name", "fresh"))
	expect(t, "the items' shelves", columnOf(w.Rows(s.item), "shelf"), "Z B C C")
	expect(t, "the inner shelf", w.Row(s.shelf, 1).Stored("parent").Text(), "Z")
	expect(t, "tags, in their places", columnOf(w.Rows(s.item), "tags"), `["fresh","sale"] ["sale"] [] ["fresh"]`)
}

func TestPathsFollowARenamedFolder(t *testing.T) {
	const file = "file"
	table := newTable(file)
	table.Columns = append(table.Columns,
		&model.Column{Name: "folder", Formula: model.Apply{Func: "dir", Of: model.Col("path")},
			Ref: &model.Ref{Table: file, Column: "path", OnDelete: model.Cascade}})
	var rows []*Row
	for n, path := range []string{"a", "a/b", "a/b/c.txt", "ab", "ab/d"} {
		rows = append(rows, newRow(file, n, fmt.Sprintf(`{"path":%q}`, path)))
	}
	s := &shop{Program: New(&model.Model{Tables: []*model.Table{table}})}
	w := s.write(t, NewWorld(rows), setting(file, "a", "path", "x"))
	expect(t, "renamed", columnOf(w.Rows(file), "path"), "x x/b x/b/c.txt ab ab/d")
	expect(t, "deleted", columnOf(s.write(t, w, deleting(file, "x")).Rows(file), "path"), "ab ab/d")
}

func TestSequencesNeverReuseANumber(t *testing.T) {
	s := newShop()
	add := inserting(s.item, model.Field{Name: "id", Value: model.Next{Table: s.item, Column: "id"}})
	w := s.write(t, s.start, deleting(s.item, "4"), add, add, deleting(s.item, "6"), add)
	expect(t, "ids", columnOf(w.Rows(s.item), "id"), "1 2 3 5 7")
	expect(t, "ids from the start again", columnOf(s.write(t, s.start, add).Rows(s.item), "id"), "1 2 3 4 5")
}

func TestSequencesSurviveFolding(t *testing.T) {
	s := newShop()
	var rows []*Row
	for n := range 50 {
		rows = append(rows, newRow(s.item, n, fmt.Sprintf(`{"id":%d,"shelf":"A","price":%[1]d}`, n+1)))
	}
	w := s.write(t, NewWorld(rows), &model.Effect{Action: model.Delete, Table: s.item,
		Rows: model.Sorted{Of: model.All{Table: s.item}, Keys: []model.SortKey{{Desc: true}}}})
	w = s.write(t, w, inserting(s.item, model.Field{Name: "id", Value: model.Next{Table: s.item, Column: "id"}},
		model.Field{Name: "shelf", Value: model.Text("A")},
		model.Field{Name: "price", Value: model.Next{Table: s.item, Column: "price", Within: "shelf"}}))
	expect(t, "the row", s.schema.Table(s.item).Fields(w.Rows(s.item)[0]).String(), `{"id":51,"price":51,"shelf":"A"}`)
}

func TestSequencesWithinAParent(t *testing.T) {
	s := newShop()
	w := s.start
	for _, shelf := range []string{"B", "D", "B", "E"} {
		w = s.write(t, w, inserting(s.item, model.Field{Name: "id", Value: model.Next{Table: s.item, Column: "id"}},
			model.Field{Name: "shelf", Value: model.Text(shelf)},
			model.Field{Name: "price",
				Value: model.Next{Table: s.item, Column: "price", Within: "shelf", Floors: map[string]int64{"E": 7}}}))
	}
	expect(t, "numbers", columnOf(w.Rows(s.item)[4:], "price"), "21 1 22 8")
}

func TestGeneratedValuesRepeatFromTheStart(t *testing.T) {
	s := newShop()
	add := inserting(s.shelf, model.Field{Name: "code", Value: model.Random{Form: "id-????????-!", Alphabet: "abcdef"}},
		model.Field{Name: "room", Value: model.Now{Format: model.TimeFormat{Layout: time.TimeOnly}}})
	run := func(w *World) []*Row { return s.write(t, s.write(t, w, add, add), add).Rows(s.shelf) }
	first := run(s.start)[3:]
	expect(t, "ids", columnOf(run(s.start)[3:], "code"), columnOf(first, "code"))
	expect(t, "form", regexp.MustCompile(`^(id-[a-f]{8}-[89ab] ?){3}$`).MatchString(columnOf(first, "code")), true)
	expect(t, "clock", columnOf(first, "room"), "03:02:01 03:02:01 03:02:02")
	loaded := s.Load(s.Contents(s.write(t, s.start, add, add)))
	expect(t, "shelves after a load, with no id drawn twice", len(run(loaded)), 8)
}

func TestUnusedNames(t *testing.T) {
	s := newShop()
	add := inserting(s.tag, model.Field{Name: "name",
		Value: model.Unused{Table: s.tag, Column: "name", Name: model.Text("note.txt"), Joint: "-", First: 1}})
	expect(t, "names", columnOf(s.write(t, s.start, add, add, add).Rows(s.tag)[2:], "name"),
		"note.txt note-1.txt note-2.txt")
}

func TestADeclinedWriteChangesNothing(t *testing.T) {
	s := newShop()
	remove := func() *model.Operation {
		return &model.Operation{
			Writes: true, View: "delete", Accepts: map[string]*model.Accept{"/query/id": {},
				"/query/mode": {Only: []*jsontree.Value{parse(`"hard"`)}}},
			Bindings: []*model.Binding{
				{Name: "item", Rows: model.Find{Table: s.item, Column: "id", Value: model.Arg("/query/id")}},
			},
			Checks: []*model.Check{
				{Fails: model.Not{Cond: model.One{Of: model.Bound("item"), Value: model.Col("in_stock")}},
					Response: &model.Response{Status: 409}},
			},
			Effects:  []*model.Effect{{Action: model.Delete, Table: s.item, Rows: model.Bound("item")}},
			Response: &model.Response{Status: 200, Body: model.One{Of: model.Bound("item"), Value: model.Col("title")}},
		}
	}
	answer, next := s.do(s.start, remove(), "id=1&mode=hard")
	expect(t, "the answer shows what is gone", answer.Body.Text(), "Zinc pail")
	expect(t, "items", columnOf(next.Rows(s.item), "id"), "2 3 4")
	doubtful := remove()
	doubtful.Response.Body = model.Unknown{Reason: "incomplete-entities", Message: "unknown"}
	for _, c := range []struct {
		op     *model.Operation
		query  string
		source Source
	}{
		{remove(), "id=9", Refused}, {remove(), "id=1&mode=soft", Refused}, {remove(), "id=1&force=1", Refused},
		{remove(), "id=2", FromState}, {doubtful, "id=1", Refused},
	} {
		answer, next := s.do(s.start, c.op, c.query)
		expect(t, c.query, answer.Source, c.source)
		expect(t, c.query+": the world", next, s.start)
	}
}

package model

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/rea-env/rea/internal/jsontree"
)

func deleting(t *Table, key string) *Effect {
	return &Effect{Action: Delete, Table: t, Rows: keyed(t, key)}
}

func setting(t *Table, key, column, value string) *Effect {
	return &Effect{Action: Update, Table: t, Rows: keyed(t, key), Set: []Field{{column, Text(value)}}}
}

func inserting(t *Table, set ...Field) *Effect { return &Effect{Action: Insert, Table: t, Set: set} }

func TestDeleteFollowsEachRule(t *testing.T) {
	for rule, want := range map[OnDelete]string{Cascade: "C C", Clear: "null null C C", Dangle: "A B C C"} {
		s := newShop()
		s.item.Column("shelf").Ref = &Ref{Table: s.shelf, Column: "code", OnDelete: rule, Cleared: jsontree.NewNull()}
		w := s.write(t, s.Initial, deleting(s.shelf, "A"))
		expect(t, "shelves", columnOf(w.Rows(s.shelf), "code"), "C")
		expect(t, "the items' shelves", columnOf(w.Rows(s.item), "shelf"), want)
	}
}

func TestDeleteLeavesArrays(t *testing.T) {
	s := newShop()
	expect(t, "tags", columnOf(s.write(t, s.Initial, deleting(s.tag, "sale")).Rows(s.item), "tags"), `["new"] [] [] ["new"]`)
}

func TestCascadeEndsInACycle(t *testing.T) {
	s := newShop()
	w := s.write(t, s.Initial, setting(s.shelf, "A", "parent", "B"), deleting(s.shelf, "B"))
	expect(t, "shelves", columnOf(w.Rows(s.shelf), "code"), "C")
}

func TestReferencesFollowARename(t *testing.T) {
	s := newShop()
	w := s.write(t, s.Initial, setting(s.shelf, "A", "code", "Z"), setting(s.tag, "new", "name", "fresh"))
	expect(t, "the items' shelves", columnOf(w.Rows(s.item), "shelf"), "Z B C C")
	expect(t, "the inner shelf", w.Row(s.shelf, 1).Values["parent"].Text(), "Z")
	expect(t, "tags, in their places", columnOf(w.Rows(s.item), "tags"), `["fresh","sale"] ["sale"] [] ["fresh"]`)
}

func TestPathsFollowARenamedFolder(t *testing.T) {
	file := newTable(0, "file", "path")
	file.Add(&Column{Name: "folder", Formula: Apply{"dir", Col("path")}, Ref: &Ref{Table: file, Column: "path", OnDelete: Cascade}})
	var rows []*Row
	for n, path := range []string{"a", "a/b", "a/b/c.txt", "ab", "ab/d"} {
		rows = append(rows, newRow(file, n, fmt.Sprintf(`{"path":%q}`, path)))
	}
	s := &shop{Model: &Model{Tables: []*Table{file}}}
	w := s.write(t, NewWorld(rows), setting(file, "a", "path", "x"))
	expect(t, "renamed", columnOf(w.Rows(file), "path"), "x x/b x/b/c.txt ab ab/d")
	expect(t, "deleted", columnOf(s.write(t, w, deleting(file, "x")).Rows(file), "path"), "ab ab/d")
}

func TestSequencesNeverReuseANumber(t *testing.T) {
	s := newShop()
	add := inserting(s.item, Field{"id", Next{Table: s.item, Column: "id"}})
	w := s.write(t, s.Initial, deleting(s.item, "4"), add, add, deleting(s.item, "6"), add)
	expect(t, "ids", columnOf(w.Rows(s.item), "id"), "1 2 3 5 7")
	expect(t, "ids from the start again", columnOf(s.write(t, s.Initial, add).Rows(s.item), "id"), "1 2 3 4 5")
}

func TestSequencesSurviveFolding(t *testing.T) {
	s := newShop()
	var rows []*Row
	for n := range 50 {
		rows = append(rows, newRow(s.item, n, fmt.Sprintf(`{"id":%d,"shelf":"A","price":%[1]d}`, n+1)))
	}
	w := s.write(t, NewWorld(rows), &Effect{Action: Delete, Table: s.item, Rows: Sorted{All{s.item}, []SortKey{{Desc: true}}}})
	w = s.write(t, w, inserting(s.item, Field{"id", Next{Table: s.item, Column: "id"}}, Field{"shelf", Text("A")},
		Field{"price", Next{Table: s.item, Column: "price", Within: "shelf"}}))
	expect(t, "the row", w.Rows(s.item)[0].Fields().String(), `{"id":51,"price":51,"shelf":"A"}`)
}

func TestSequencesWithinAParent(t *testing.T) {
	s := newShop()
	w := s.Initial
	for _, shelf := range []string{"B", "D", "B", "E"} {
		w = s.write(t, w, inserting(s.item, Field{"id", Next{Table: s.item, Column: "id"}}, Field{"shelf", Text(shelf)},
			Field{"price", Next{Table: s.item, Column: "price", Within: "shelf", Floors: map[string]int64{"E": 7}}}))
	}
	expect(t, "numbers", columnOf(w.Rows(s.item)[4:], "price"), "21 1 22 8")
}

func TestGeneratedValuesRepeatFromTheStart(t *testing.T) {
	s := newShop()
	add := inserting(s.shelf, Field{"code", Random{"id-????????-!", "abcdef"}}, Field{"room", Now{Format: TimeFormat{Layout: time.TimeOnly}}})
	run := func(w *World) []*Row { return s.write(t, s.write(t, w, add, add), add).Rows(s.shelf) }
	first := run(s.Initial)[3:]
	expect(t, "ids", columnOf(run(s.Initial)[3:], "code"), columnOf(first, "code"))
	expect(t, "form", regexp.MustCompile(`^(id-[a-f]{8}-[89ab] ?){3}$`).MatchString(columnOf(first, "code")), true)
	expect(t, "clock", columnOf(first, "room"), "03:02:01 03:02:01 03:02:02")
	loaded := s.Load(s.Contents(s.write(t, s.Initial, add, add)))
	expect(t, "shelves after a load, with no id drawn twice", len(run(loaded)), 8)
}

func TestUnusedNames(t *testing.T) {
	s := newShop()
	add := inserting(s.tag, Field{"name", Unused{s.tag, "name", Text("note.txt"), "-", 1}})
	expect(t, "names", columnOf(s.write(t, s.Initial, add, add, add).Rows(s.tag)[2:], "name"), "note.txt note-1.txt note-2.txt")
}

func TestADeclinedWriteChangesNothing(t *testing.T) {
	s := newShop()
	remove := func() *Operation {
		return &Operation{
			Writes: true, View: "delete", Accepts: map[string]*Accept{"/query/id": {}, "/query/mode": {Only: []*jsontree.Value{parse(`"hard"`)}}},
			Bindings: []*Binding{{Name: "item", Rows: Find{s.item, "id", Arg("/query/id")}}},
			Checks:   []*Check{{Fails: Not{One{Of: Bound("item"), Value: Col("in_stock")}}, Response: &Response{Status: 409}}},
			Effects:  []*Effect{{Action: Delete, Table: s.item, Rows: Bound("item")}},
			Response: &Response{Status: 200, Body: One{Of: Bound("item"), Value: Col("title")}},
		}
	}
	answer, next := s.do(s.Initial, remove(), "id=1&mode=hard")
	expect(t, "the answer shows what is gone", answer.Body.Text(), "Zinc pail")
	expect(t, "items", columnOf(next.Rows(s.item), "id"), "2 3 4")
	doubtful := remove()
	doubtful.Response.Body = Unknown{"incomplete-entities", "unknown"}
	for _, c := range []struct {
		op     *Operation
		query  string
		source Source
	}{
		{remove(), "id=9", Refused}, {remove(), "id=1&mode=soft", Refused}, {remove(), "id=1&force=1", Refused},
		{remove(), "id=2", FromState}, {doubtful, "id=1", Refused},
	} {
		answer, next := s.do(s.Initial, c.op, c.query)
		expect(t, c.query, answer.Source, c.source)
		expect(t, c.query+": the world", next, s.Initial)
	}
}

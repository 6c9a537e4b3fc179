package interp

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rea-env/rea/envbuild/internal/model"
)

func TestPutLeavesEarlierWorldsAlone(t *testing.T) {
	s := newShop()
	left := s.start.Put(newRow(s.tag, 2, `{"name":"left"}`))
	right := left.Put(newRow(s.tag, 2, `{"name":"right"}`), &Row{Table: s.tag, N: 0})
	expect(t, "start", columnOf(s.start.Rows(s.tag), "name"), "new sale")
	expect(t, "left", columnOf(left.Rows(s.tag), "name"), "new sale left")
	expect(t, "right", columnOf(right.Rows(s.tag), "name"), "sale right")
	expect(t, "a deleted row", right.Row(s.tag, 0), nil)
	expect(t, "an untouched table is shared", &right.Rows(s.item)[0], &s.start.Rows(s.item)[0])
	expect(t, "putting nothing", left.Put(), left)
}

// Random changes, enough to fold many times, are checked against a plain map.
func TestWorldsAgreeWithAMap(t *testing.T) {
	s, r := newShop(), rand.New(rand.NewPCG(1, 2))
	worlds, held := []*World{NewWorld(nil)}, []map[int]*Row{{}}
	for step := range 600 {
		row, rows := newRow(s.item, r.IntN(80),
			fmt.Sprintf(`{"id":%d,"tags":["t%d","t%d"]}`, step, r.IntN(3), r.IntN(3))), maps.Clone(held[step])
		if rows[row.N] = row; r.IntN(4) == 0 {
			row.values = nil
			delete(rows, row.N)
		}
		worlds, held = append(worlds, worlds[step].Put(row)), append(held, rows)
	}
	if worlds[600].store(s.item).base == worlds[100].store(s.item).base {
		t.Fatal("the changes were never folded")
	}
	for i, w := range worlds {
		want := slices.SortedFunc(maps.Values(held[i]), func(a, b *Row) int { return a.N - b.N })
		expect(t, "rows", columnOf(w.Rows(s.item), "id"), columnOf(want, "id"))
		want = slices.DeleteFunc(want, func(row *Row) bool {
			return !Holds(model.Equal, row.Stored("tags"), parse(`"t1"`))
		})
		expect(t, "found rows", columnOf(w.find(s.item, "tags", "t1"), "id"), columnOf(want, "id"))
		earlier, differing := r.IntN(i+1), 0
		for n := range 80 {
			if expect(t, "row", w.Row(s.item, n), held[i][n]); held[i][n] != held[earlier][n] {
				differing++
			}
		}
		expect(t, "changes", len(s.Diff(worlds[earlier], w)), differing)
	}
}

func TestDiff(t *testing.T) {
	s := newShop()
	w := s.start.Put(
		newRow(s.shelf, 2, `{"room":"attic","code":"C"}`), newRow(s.shelf, 0, `{"room":"front","code":"A"}`),
		&Row{Table: s.tag, N: 0}, newRow(s.tag, 2, `{"name":"rare"}`), newRow(s.tag, 3, `{"name":"brief"}`),
	).Put(&Row{Table: s.tag, N: 3})
	var got []string
	for _, c := range s.Diff(s.start, w) {
		got = append(got, fmt.Sprint(c.Type, " ", c.ID, " ", model.CaseOf(c.Before), ">", model.CaseOf(c.After)))
	}
	want := []string{`/shelf C {"code":"C","room":"back"}>{"code":"C","room":"attic"}`, `/tag new {"name":"new"}>`,
		`/tag rare >{"name":"rare"}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoadKeepsUnknownFieldsAndFillsBookkeeping(t *testing.T) {
	s := newShop()
	s.add(s.tag, &model.Column{Name: "_hidden", Default: parse(`false`)})
	entities, documents := s.Contents(s.Load([]Entity{{Type: "/tag", Fields: parse(`{"z":1,"name":"x","a":2}`)}}, nil))
	expect(t, "contents", fmt.Sprint(entities, documents),
		`[{/tag /tag x {"name":"x","_hidden":false,"a":2,"z":1} []}] []`)
}

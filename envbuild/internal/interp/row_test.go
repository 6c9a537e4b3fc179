package interp

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/rea-env/rea/internal/jsontree"
)

func TestEachVersionOfARowKeepsItsOwnValues(t *testing.T) {
	type values = map[string]*jsontree.Value
	random := rand.New(rand.NewPCG(3, 4))
	rows, wants := []*Row{NewRow("t", 0, values{"0": parse("0")})}, []values{{"0": parse("0")}}
	for range 2000 {
		from, name := max(len(rows)-1-random.IntN(3), 0), strconv.Itoa(random.IntN(2*mostEdits))
		v, want := []*jsontree.Value{nil, parse("0"), parse("1")}[random.IntN(3)], maps.Clone(wants[from])
		if want[name] = v; v == nil {
			delete(want, name)
		}
		rows, wants = append(rows, rows[from].with(name, v)), append(wants, want)
	}
	for i, row := range rows {
		if got := maps.Collect(row.all()); !maps.EqualFunc(got, wants[i], jsontree.Equal) {
			t.Fatalf("version %d holds %v, want %v", i, got, wants[i])
		}
		before := max(i-2, 0)
		if want := maps.EqualFunc(wants[i], wants[before], jsontree.Equal); row.holdsSame(rows[before]) != want {
			t.Fatalf("versions %d and %d: alike should be %v", before, i, want)
		}
	}
}

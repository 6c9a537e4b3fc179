package rules

import (
	"maps"
	"regexp"
	"strconv"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	least := weight.Sequence - weight.Name
	contest.Add(proposer{Name: "sequence", Doc: "a counter, over the table or within each parent", Least: least,
		Propose: sequences})
	contest.Add(proposer{Name: "shared-sequence", Doc: "one counter for the keys of two tables", Least: least,
		Propose: sharedSequences})
	contest.Add(proposer{Name: "nested-id", Doc: "a counter for things that no table holds, such as jobs",
		Least:   weight.Any,
		Propose: nestedID})
	contest.Add(proposer{Name: "serial", Doc: `a counter within a text, such as "INV-0042"`, Least: weight.Sequence,
		Propose: serial})
}

func (p *Problem) countsUp() bool {
	return p.Creating && seq.Every(p.wants(), func(v *data.Value) bool { return data.IsInteger(v) && !data.IsTime(v) })
}

// generate evaluates an expression that draws from a sequence, and leaves the example's world as it was.
func generate(x model.Expr, example Example) *data.Value {
	return example.Env.WithRow(example.Env.Row).Eval(x)
}

func spelledLike(sample *data.Value, number model.Expr) model.Expr {
	if sample.Kind() == jsontree.String {
		return model.Apply{Func: "text", Of: number}
	}
	return number
}

func sequences(p *Problem) (all []Candidate) {
	col := p.Column
	if col == nil || col.Ref != nil || !p.countsUp() {
		return nil
	}
	isKey := col == col.Table.Key
	isID := isKey || lexicon.IDLike(col.Name) && col.IsUnique() && len(col.Series) > 1
	for _, within := range append([]*schema.Column{nil}, p.Parents...) {
		next := model.Next{
			Table:  col.Table.Name,
			Column: col.Name,
			Floors: map[string]int64{},
			Reuses: isKey && seq.Some(p.Tables, reusesKeys),
		}
		if within != nil {
			next.Within, next.Shift = within.Name, smallest(col)-1
		}
		if exact := p.follows(next); exact || isID {
			cost := weight.Sequence - weight.Name.If(isID || lexicon.Counter.In(col.Label())) + weight.Hint.If(!exact) +
				weight.Faint.If(col.IsUnique() != (within == nil)) +
				weight.Implausible.If(within != nil && countsOn(col))
			all = append(all, offer(spelledLike(p.Examples[0].Want, next), cost)...)
			if isKey && within == nil && !next.Reuses && !seq.Some(p.Tables, skipsKeys) {
				next.Reuses = true
				all = append(all, offer(spelledLike(p.Examples[0].Want, next), cost+weight.Hint)...)
			}
		}
	}
	return all
}

// countsOn reports whether a column's numbers never start again, as they would within each parent.
func countsOn(col *schema.Column) bool {
	const telling = 4
	return col.IsUnique() && len(col.Series) >= telling
}

// skipsKeys reports whether the last number was passed over for a new entity after its own had been deleted.
func skipsKeys(t *schema.Table) bool {
	return t.Key.IsInteger() && !t.Surrogate() && seq.Some(t.Entities, func(e *schema.Entity) bool {
		n, _ := interp.Integer(t.Key.At(e, 0))
		return e.Born != nil && seq.Some(t.Key.Holding(strconv.FormatInt(n-1, 10)),
			func(last *schema.Entity) bool { return len(last.Deaths) > 0 && !last.AliveIn(e.Born.Epoch) })
	})
}

// smallest returns the number that a column's sequences start at: its smallest value if that recurs, and otherwise 1.
func smallest(col *schema.Column) int64 {
	least := seq.Most(seq.Keep(col.Distinct(), data.IsInteger), func(v *data.Value) int64 {
		n, _ := interp.Integer(v)
		return -n
	})
	if n, _ := interp.Integer(least); n == 0 || col.Frequency(least) > 2 {
		return n
	}
	return 1
}

// follows reports whether the examples follow a sequence exactly. It notes, as floors, the gaps before each first one.
func (p *Problem) follows(next model.Next) (exact bool) {
	issued, floors := map[string]int64{}, map[string]int64{}
	exact = true
	for _, x := range p.Examples {
		scope := x.Env.Row.Stored(next.Within).Text()
		want, _ := interp.Integer(x.Want)
		held, _ := generate(next, x).Int()
		exact = exact && (want == held || want == max(held, issued[scope]+1))
		if issued[scope] == 0 && want > held {
			floors[scope] = want - 1
		}
		issued[scope] = want
	}
	maps.Copy(next.Floors, floors)
	return exact
}

// reusesKeys reports whether a deleted entity's number was given to a new one.
// An application does so for all its tables or none.
func reusesKeys(t *schema.Table) bool {
	return t.Key.IsInteger() && len(t.Key.Distinct()) < len(t.Entities) &&
		seq.Some(t.Entities, func(e *schema.Entity) bool {
			return e.Born != nil && seq.Some(t.Key.Holding(t.Key.At(e, 0).Text()), func(other *schema.Entity) bool {
				return other != e && len(other.Deaths) > 0 && other.AliveIn(other.Deaths[0].Before()) &&
					other.Deaths[0].Epoch <= e.Born.Epoch &&
					other.Deaths[0].Record.Recording == e.Born.Record.Recording
			})
		})
}

// sharedSequences proposes one counter for this table and another whose keys interleave with its
// own and never meet them.
func sharedSequences(p *Problem) []Candidate {
	if p.Column == nil || p.Column != p.Column.Table.Key || !p.countsUp() {
		return nil
	}
	key := p.Column
	return seq.FlatMap(p.Tables, func(other *schema.Table) []Candidate {
		next := model.Next{Table: key.Table.Name, Column: key.Name, SharedWith: other.Name}
		if other == key.Table || !other.Key.IsInteger() || other.Surrogate() ||
			seq.Some(other.Key.Distinct(), func(v *data.Value) bool { return key.Holding(v.Text()) != nil }) ||
			!seq.Every(p.Examples, func(x Example) bool { return generate(next, x).Text() == x.Want.Text() }) {
			return nil
		}
		return offer(spelledLike(p.Examples[0].Want, next), weight.Sequence-weight.Name+weight.Slight)
	})
}

func nestedID(p *Problem) []Candidate {
	if p.Column != nil || !p.countsUp() {
		return nil
	}
	first, _ := interp.Integer(p.Examples[0].Want)
	cost := weight.Sequence + weight.Hint
	if start, isTicket := p.Tickets[p.Name]; isTicket {
		first, cost = start, -weight.Name
	} else if !lexicon.IDLike(p.Name) || len(p.Examples) < 2 || len(data.Distinct(p.wants())) < len(p.Examples) {
		return nil
	}
	return offer(spelledLike(p.Examples[0].Want, model.Next{Column: p.Name, Floors: map[string]int64{"": first - 1}}),
		cost)
}

var serialText = regexp.MustCompile(`^(.*\D|)(\d{1,12})$`)

func serial(p *Problem) []Candidate {
	col := p.Column
	if !p.Creating || col == nil || col.Ref != nil || !col.Is(jsontree.String) || len(col.Series) <= len(p.Examples) ||
		!col.IsUnique() {
		return nil
	}
	parts := serialText.FindStringSubmatch(p.Examples[0].Want.Text())
	if parts == nil {
		return nil
	}
	next := model.Serial{
		Table:  col.Table.Name,
		Column: col.Name,
		Prefix: parts[1],
		Width:  uint8(len(parts[2]) * seq.OneIf(parts[2][0] == '0')),
	}
	if !seq.Every(p.Examples, func(x Example) bool { return jsontree.Equal(generate(next, x), x.Want) }) {
		return nil
	}
	return offer(next, weight.Sequence)
}

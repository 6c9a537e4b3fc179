package interp

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/model"
)

// fewRows is the number of rows below which filtering and sorting take no short cut.
const fewRows = 8

// A sieve is one term of a condition, on its way through many rows. It watches which columns the term reads, and rows
// that agree in those get one verdict. Whatever else evaluating does, such as raising a doubt, is done by the first.
type sieve struct {
	trace
	columns  []*dictionary // one for each of the names
	verdicts []verdict     // by the codes of a row in those columns; nil until there is one
	room     [4]verdict
}

type verdict int8

const (
	open verdict = iota
	passed
	failed
)

// trace is what evaluations have read of the row that they were on.
type trace struct {
	row   *Row
	names []string
	blind bool // they depend on more than those values
	outer *trace
}

func (t *trace) read(row *Row, name string) {
	if t != nil && t.row == row && !slices.Contains(t.names, name) {
		t.names = append(t.names, name)
	}
}

// lose marks an evaluation that uses a row itself, and not only its values.
func (t *trace) lose() {
	for ; t != nil; t = t.outer {
		t.blind = true
	}
}

func (e *Env) rowsWhere(s model.Where) []*Row {
	var runs [][]*Row
	if all, is := s.Of.(model.All); is {
		runs = e.World.store(all.Table).runs()
	} else {
		runs = [][]*Row{e.Rows(s.Of)}
	}
	total := 0
	for _, run := range runs {
		total += len(run)
	}
	if total >= fewRows && e.work != nil {
		return e.sift(runs, total, s.Cond)
	}
	var rows []*Row
	for _, run := range runs {
		for i, row := range run {
			switch {
			case !e.On(row, s.Cond).IsTrue():
			case rows == nil:
				rows = run[i : i+1 : i+1] // one row, as when a call names it, needs no memory
			default:
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (e *Env) sift(runs [][]*Row, total int, cond model.Expr) []*Row {
	terms, isAnd := cond.(model.And)
	if !isAnd {
		terms = model.And{cond}
	}
	if !e.spend(stepCost * int64(total) * int64(len(terms))) {
		return nil
	}
	sieves, kept := slices.Grow(e.spare.sieves, len(terms))[:len(terms)], newBits(total)
	e.spare.sieves = nil // a term may sift too
	b, i := e.World.store(runs[0][0].Table).base, 0
	byNumber := b.byNumber()
	for _, run := range runs {
		for _, row := range run {
			shared, passes := row.N < len(byNumber) && byNumber[row.N] == row, true
			for t := 0; passes && t < len(terms); t++ {
				switch s := &sieves[t]; {
				case s.verdicts != nil && (shared || s.covers(row, byNumber)) && s.verdicts[s.place(row)] != open:
					passes = s.verdicts[s.place(row)] == passed
				case s.blind || !shared:
					passes = e.On(row, terms[t]).IsTrue()
				default:
					passes = e.try(s, terms[t], row, b, total)
				}
			}
			if passes {
				kept.add(i)
			}
			i++
		}
	}
	clear(sieves)
	e.spare.sieves = sieves[:0]
	return kept.pickInto(make([]*Row, 0, kept.len()), runs...)
}

// covers reports whether the verdicts hold for a row that is not the base's own.
func (s *sieve) covers(row *Row, byNumber []*Row) bool {
	return s.columns == nil || row.N < len(byNumber) && row.standsFor(byNumber[row.N], s.names)
}

func (s *sieve) place(row *Row) (at int) {
	for _, column := range s.columns {
		at = at*column.distinct + int(column.codes[row.N])
	}
	return at
}

// try evaluates a term on a row of the base, and keeps the verdict unless there could be nearly as many as rows.
func (e *Env) try(s *sieve, term model.Expr, row *Row, b *base, rows int) bool {
	s.row, s.outer, e.trace = row, e.trace, &s.trace
	world, draws := e.World, e.draws
	passes := e.On(row, term).IsTrue()
	e.trace, s.blind = s.outer, s.blind || e.World != world || e.draws != draws
	if !s.blind && (s.verdicts == nil || len(s.columns) < len(s.names)) {
		s.regroup(b, rows)
	}
	if s.blind {
		s.verdicts = nil
	} else if s.verdicts[s.place(row)] = failed; passes {
		s.verdicts[s.place(row)] = passed
	}
	return passes
}

// regroup starts again with the columns that have been read so far.
func (s *sieve) regroup(b *base, rows int) {
	for _, name := range s.names[len(s.columns):] {
		s.columns = append(s.columns, b.dictionary(name))
	}
	groups := 1
	for _, column := range s.columns {
		if groups *= column.distinct; column.codes == nil || groups > rows {
			s.blind = true
			return
		}
	}
	if s.room = [4]verdict{}; groups <= len(s.room) {
		s.verdicts = s.room[:]
	} else {
		s.verdicts = make([]verdict, groups)
	}
}

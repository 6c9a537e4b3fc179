package model

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/internal/jsontree"
)

// Next is the next number of a sequence: one past the largest that the column has held.
type Next struct {
	Table      *Table
	Column     string
	Within     string           // if set, each value of this column has its own sequence
	SharedWith *Table           // if set, that table's key counts on the same sequence
	Reuses     bool             // only rows that still exist count, so the number of the last one is free again once it is deleted
	Floors     map[string]int64 // numbers taken by rows that the recording never showed, by the text of Within
}

// Eval implements Expr.
func (x Next) Eval(e *Env) *jsontree.Value {
	if x.Reuses && x.Within == "" {
		return jsontree.NewInt(max(largestIn(e.World.Rows(x.Table), x.Column), x.Floors[""]) + 1)
	}
	var scope string
	var largest int64
	if x.Within == "" {
		largest = e.World.largest(x.Table, x.Column)
		if other := x.SharedWith; other != nil {
			largest = max(largest, e.World.largest(other, other.Key), e.World.counters[other.Name+"\x00"+other.Key+"\x00"])
		}
	} else {
		scope = e.Value(e.Row, x.Within).Text()
		inBase := e.World.store(x.Table).base.first().index(x.Within)[scope]
		largest = max(largestIn(inBase, x.Column), largestIn(e.World.find(x.Table, x.Within, scope), x.Column))
	}
	counter := x.Table.Name + "\x00" + x.Column + "\x00" + scope
	next := max(largest, x.Floors[scope], e.World.counters[counter]) + 1
	e.World = e.World.withCounter(counter, next)
	return jsontree.NewInt(next)
}

// Serial is the next of a series of texts that end in a number, such as "INV-0042".
type Serial struct {
	Table  *Table
	Column string
	Prefix string
	Width  int // zeros pad the number to this
}

// Eval implements Expr.
func (x Serial) Eval(e *Env) *jsontree.Value {
	counter := x.Table.Name + "\x00" + x.Column + "\x00" + x.Prefix
	largest, counted := e.World.counters[counter]
	if !counted {
		for _, row := range slices.Concat(e.World.store(x.Table).base.rows, e.World.store(x.Table).changed) {
			if digits, found := strings.CutPrefix(row.Values[x.Column].Text(), x.Prefix); found {
				n, _ := strconv.ParseInt(digits, 10, 64)
				largest = max(largest, n)
			}
		}
	}
	e.World = e.World.withCounter(counter, largest+1)
	return jsontree.NewString(fmt.Sprintf("%s%0*d", x.Prefix, x.Width, largest+1))
}

// Random is an id that looks random, and is the same for the same calls after a reset.
type Random struct {
	// Form has one character for each of the id's: '?' draws from Alphabet, '!' is a UUID's variant digit, the rest stay.
	Form     string
	Alphabet string
}

// Eval implements Expr.
func (x Random) Eval(e *Env) *jsontree.Value {
	e.draws++
	held := 0
	for _, s := range e.World.stores {
		held += s.next // so that a loaded state does not draw again the ids that it holds
	}
	source := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d", e.seed, e.World.writes, held, e.draws)))
	id := []byte(x.Form)
	for i, c := range id {
		switch c {
		case '?':
			id[i] = x.Alphabet[source.Uint64()%uint64(len(x.Alphabet))]
		case '!':
			id[i] = "89ab"[source.Uint64()%4]
		}
	}
	return jsontree.NewString(string(id))
}

// Unused is a name or, if a row already has it, the first free one with a number: "draft.txt", "draft-1.txt".
type Unused struct {
	Table  *Table
	Column string
	Name   Expr
	Joint  string // what stands before the number
	First  int
}

// Eval implements Expr.
func (x Unused) Eval(e *Env) *jsontree.Value {
	name := x.Name.Eval(e)
	end := path.Ext(name.Text())
	stem := strings.TrimSuffix(name.Text(), end)
	for n := x.First; len(Find{x.Table, x.Column, Const{name}}.Rows(e)) > 0; n++ {
		name = jsontree.NewString(stem + x.Joint + strconv.Itoa(n) + end)
	}
	return name
}

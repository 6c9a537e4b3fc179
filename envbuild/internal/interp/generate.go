package interp

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

func (e *Env) evalNext(x model.Next) *jsontree.Value {
	if x.Reuses && x.Within == "" {
		return jsontree.NewInt(max(largestIn(e.World.Rows(x.Table), x.Column), x.Floors[""]) + 1)
	}
	var scope string
	var largest int64
	if x.Within == "" {
		largest = e.World.largest(x.Table, x.Column)
		if other := e.Schema.Table(x.SharedWith); other != nil {
			largest = max(largest, e.World.largest(other.Name, other.Key),
				e.World.counters[other.Name+"\x00"+other.Key+"\x00"])
		}
	} else {
		scope = e.Value(e.Row, x.Within).Text()
		inBase := e.World.store(x.Table).base.first().index(x.Within)[scope]
		largest = max(largestIn(inBase, x.Column), largestIn(e.World.find(x.Table, x.Within, scope), x.Column))
	}
	counter := x.Table + "\x00" + x.Column + "\x00" + scope
	next := max(largest, x.Floors[scope], e.World.counters[counter]) + 1
	if _, used := e.World.counters[counter]; next == 1 && x.Shift != 0 && !used &&
		len(e.World.find(x.Table, x.Within, scope)) == 0 {
		next += x.Shift
	}
	e.World = e.World.withCounter(counter, next)
	return jsontree.NewInt(next)
}

func (e *Env) evalSerial(x model.Serial) *jsontree.Value {
	counter := x.Table + "\x00" + x.Column + "\x00" + x.Prefix
	largest, counted := e.World.counters[counter]
	if !counted {
		for _, row := range slices.Concat(e.World.store(x.Table).base.rows, e.World.store(x.Table).changed) {
			if digits, found := strings.CutPrefix(row.Stored(x.Column).Text(), x.Prefix); found {
				n, _ := strconv.ParseInt(digits, 10, 64)
				largest = max(largest, n)
			}
		}
	}
	e.World = e.World.withCounter(counter, largest+1)
	return jsontree.NewString(fmt.Sprintf("%s%0*d", x.Prefix, x.Width, largest+1))
}

func (e *Env) evalRandom(x model.Random) *jsontree.Value {
	e.draws++
	held := e.World.numbersUsed() // so that a loaded state does not draw again the ids that it holds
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

func (e *Env) evalUnused(x model.Unused) *jsontree.Value {
	name := e.Eval(x.Name)
	end := path.Ext(name.Text())
	stem := strings.TrimSuffix(name.Text(), end)
	for n := x.First; len(e.Rows(model.Find{Table: x.Table, Column: x.Column, Value: model.Const{Value: name}})) >
		0; n++ {
		name = jsontree.NewString(stem + x.Joint + strconv.Itoa(n) + end)
	}
	return name
}

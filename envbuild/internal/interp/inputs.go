package interp

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"

	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// columnSet is a set of columns, in which the name "" stands for which rows a table has.
// Columns may share a bit, so two sets can seem to meet when they do not, but never the reverse.
type columnSet [8]uint64

func (s *columnSet) add(table, column string) {
	bit := columnNumber(table, column) % uint64(64*len(s))
	s[bit/64] |= 1 << (bit % 64)
}

// columnNumbers numbers columns as they are met, by their hashes, so that those of one model seldom share a bit.
var columnNumbers = struct {
	sync.RWMutex
	of map[uint64]uint64
}{of: map[uint64]uint64{}}

func columnNumber(table, column string) uint64 {
	const most = 1 << 14 // callers choose the names in an open table
	hash, c := maphash.Comparable(memoSeed, [2]string{table, column}), &columnNumbers
	c.RLock()
	n, known := c.of[hash]
	c.RUnlock()
	if known {
		return n
	}
	c.Lock()
	defer c.Unlock()
	if n, known = c.of[hash]; !known && len(c.of) == most {
		return hash
	} else if !known {
		n = uint64(len(c.of))
		c.of[hash] = n
	}
	return n
}

// addChange adds what differs between a row and the one that it replaces, if any.
func (s *columnSet) addChange(old, row *Row) {
	if old == nil || row.Deleted() {
		s.add(row.Table, "")
		return
	}
	for name := range mayDiffer(old, row) {
		if !jsontree.Identical(old.Stored(name), row.Stored(name)) {
			s.add(row.Table, name)
		}
	}
}

// inputs is all that an expression can read.
type inputs struct {
	own     []string  // the columns of the row that it starts on
	ownBits uint64    // the same, by their places among those of the whole object
	columns columnSet // of any other row
	args    []model.Arg
	rests   []model.DecisionID // the decisions that it may rest on
	opaque  bool               // it may also read something else, such as a binding or the clock

	schema    *Schema
	decisions []*model.Decision
	formulas  map[*model.Column]bool // those being followed
	visited   int
}

// objectInputs are the inputs of a whole object, and of each of its fields.
type objectInputs struct {
	*inputs
	fields []*inputs
	names  []string
	// These have a bit for each field, by its place modulo 64.
	readers      map[int]uint64 // by the bit of a column
	opaqueFields uint64
}

func inputsOf(schema *Schema, decisions []*model.Decision, x *model.Object) *objectInputs {
	all := &objectInputs{inputs: &inputs{}, readers: map[int]uint64{}}
	start := place{x.Table, true}
	for n, field := range x.Fields {
		in := &inputs{schema: schema, decisions: decisions, formulas: map[*model.Column]bool{}}
		in.read(start, field.Value)
		all.fields, all.opaque = append(all.fields, in), all.opaque || in.opaque
		all.names = append(all.names, field.Name)
		for _, name := range in.own {
			if !slices.Contains(all.own, name) {
				all.own = append(all.own, name)
			}
			in.ownBits |= 1 << (slices.Index(all.own, name) % 64)
		}
		all.args, all.rests = append(all.args, in.args...), append(all.rests, in.rests...)
		if in.opaque {
			all.opaqueFields |= 1 << (n % 64)
		}
		for i, word := range in.columns {
			for all.columns[i] |= word; word != 0; word &= word - 1 {
				all.readers[64*i+bits.TrailingZeros64(word)] |= 1 << (n % 64)
			}
		}
	}
	slices.Sort(all.args)
	all.args, all.names = slices.Compact(all.args), slices.Clip(all.names)
	return all
}

// stale counts the fields whose inputs may differ once some columns are altered.
func (in *objectInputs) stale(altered *columnSet) int {
	return bits.OnesCount64(in.staleAfter(altered, altered))
}

// staleAfter returns the bits of the fields whose inputs may differ once the columns of either set are altered.
func (in *objectInputs) staleAfter(a, b *columnSet) uint64 {
	stale := in.opaqueFields
	for word := range a {
		for met := in.columns[word] & (a[word] | b[word]); met != 0; met &= met - 1 {
			stale |= in.readers[64*word+bits.TrailingZeros64(met)]
		}
	}
	return stale
}

// intactAfter reports whether altering some columns surely leaves the inputs as they were.
func (in *inputs) intactAfter(altered *columnSet) bool {
	var met uint64
	for i := range altered {
		met |= in.columns[i] & altered[i]
	}
	return met == 0 && !in.opaque
}

// given appends the values that a call gives to the arguments among the inputs, one to a line.
func (in *inputs) given(text []byte, args *jsontree.Value) []byte {
	for _, arg := range in.args {
		if v := args.At(string(arg)); v != nil {
			text = append(text, v.String()...)
		}
		text = append(text, '\n')
	}
	return text
}

// differing returns the bits of the object's own columns in which two versions of a row may differ.
func (in *objectInputs) differing(a, b *Row) (differing uint64) {
	if a == b {
		return 0
	}
	if a.origin() == b.origin() {
		for name := range mayDiffer(a, b) {
			if i := slices.Index(in.own, name); i >= 0 {
				differing |= 1 << (i % 64)
			}
		}
		return differing
	}
	for i, name := range in.own {
		if !jsontree.Identical(a.Stored(name), b.Stored(name)) || a.unseen[name] != b.unseen[name] {
			differing |= 1 << (i % 64)
		}
	}
	return differing
}

// place is where an expression is evaluated: on the starting row, or on any row of a table.
type place struct {
	table string
	start bool
}

// read adds the inputs of expressions. One of a type that is not listed is opaque, which is slower but never wrong.
func (in *inputs) read(at place, exprs ...model.Expr) {
	const most = 10_000 // formulas may use each other, so that there is no end to their parts
	for _, x := range exprs {
		if in.visited++; in.opaque || in.visited > most {
			in.opaque = true
			return
		}
		switch x := x.(type) {
		case nil, model.Const, model.Unknown:
		case model.Arg:
			in.args = append(in.args, x)
		case model.Decided:
			if in.read(at, x.Value); in.decisions != nil {
				in.rests = append(in.rests, x.Decision)
				for _, option := range in.decisions[x.Decision-1].Rivals {
					in.read(at, option.Rule)
				}
			}
		case model.Initially:
			in.readColumn(at, string(x))
		case model.Col:
			in.readColumn(at, string(x))
		case *model.Object:
			for _, field := range x.Fields {
				in.read(at, field.Value)
			}
		case model.One:
			in.read(in.readRows(at, x.Of), x.Value)
		case model.Each:
			in.read(in.readRows(at, x.Of), x.Value, x.Key)
		case model.Count:
			in.readRows(at, x.Of)
		case model.Lookup:
			in.readColumn(in.readRows(at, model.Find{Table: x.Table, Column: x.From, Value: x.Of}), x.To)
		case model.Switch:
			in.read(at, x.On, x.Default)
			for _, chosen := range x.Cases {
				in.read(at, chosen)
			}
		default:
			parts, known := operands(x)
			in.opaque = !known
			in.read(at, parts...)
		}
	}
}

// operands returns the parts of an expression whose value depends on theirs alone.
func operands(x model.Expr) (parts []model.Expr, known bool) {
	switch x := x.(type) {
	case model.Array:
		return x, true
	case model.Concat:
		return x, true
	case model.Coalesce:
		return x, true
	case model.Add:
		return x, true
	case model.And:
		return x, true
	case model.Or:
		return x, true
	case model.Join:
		return x.Parts, true
	case model.If:
		return []model.Expr{x.Cond, x.Then, x.Else}, true
	case model.Compare:
		return []model.Expr{x.Left, x.Right}, true
	case model.Same:
		return []model.Expr{x.Left, x.Right}, true
	case model.Pluck:
		return []model.Expr{x.Of, x.Equals}, true
	case model.Not:
		return []model.Expr{x.Cond}, true
	case model.At:
		return []model.Expr{x.Of}, true
	case model.Apply:
		return []model.Expr{x.Of}, true
	case model.AsTime:
		return []model.Expr{x.Of}, true
	case model.Present:
		return []model.Expr{x.Of}, true
	case model.Empty:
		return []model.Expr{x.Of}, true
	case model.WhenEmpty:
		return []model.Expr{x.Of}, true
	case model.SortItems:
		return []model.Expr{x.Of}, true
	}
	return nil, false
}

func (in *inputs) readColumn(at place, name string) {
	if in.opaque {
		return
	}
	if at.start {
		in.own = append(in.own, name)
	} else {
		in.columns.add(at.table, name)
	}
	column := in.schema.Table(at.table).Column(name)
	if column != nil && column.Guess != 0 {
		in.rests = append(in.rests, column.Guess)
	}
	if column != nil && column.Formula != nil {
		in.opaque = in.formulas[column] // where a cycle is cut depends on where it was entered
		in.formulas[column] = true
		in.read(at, column.Formula)
		delete(in.formulas, column)
	}
}

// readRows adds the inputs of a row set, and returns where its rows are.
func (in *inputs) readRows(at place, set model.RowSet) place {
	switch set := set.(type) {
	case model.All:
		in.columns.add(set.Table, "")
		return place{table: set.Table}
	case model.Find:
		in.read(at, set.Value)
		at = in.readRows(at, model.All{Table: set.Table})
		in.readColumn(at, set.Column)
	case model.Chain:
		at = in.readRows(in.readRows(at, set.First), set.Then)
	case model.Where:
		at = in.readRows(at, set.Of)
		in.read(at, set.Cond)
	case model.Latest:
		at = in.readRows(at, set.Of)
		in.readColumn(at, set.Per)
		in.readColumn(at, set.By)
	case model.Sorted:
		at = in.readRows(at, set.Of)
		for _, key := range set.Keys {
			in.read(at, key.By)
		}
	default:
		in.opaque = true
	}
	return at
}

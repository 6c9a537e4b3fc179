// Package answers finds the templates of successful responses: how each site shows a row, and what surrounds the rows.
package answers

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/formulas"
	"github.com/rea-env/rea/envbuild/internal/learn/lists"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// Answers is a model's data and queries, with how each site shows a row.
type Answers struct {
	*formulas.Formulas
	Queries *lists.Lists

	run       *search.Run
	templates map[*schema.Site]model.Expr
	modes     map[*schema.Endpoint][]Mode
	sorted    map[*schema.Column]bool
	tickets   map[string]int64
	empties   map[int]*data.Value // by the depth of a list
}

// Operation is an operation under way, with the calls that it is learned from. An upsert has two.
type Operation struct {
	*model.Operation
	Endpoint *schema.Endpoint
	Calls    []*schema.Call
	Subject  *schema.Table // what it shows, makes, changes or removes; nil if nothing

	Says        map[string]string // what each argument of a read does, by pointer
	Unexplained []string          // what no rule explains

	AsObserved []*schema.Call  // the calls of a write that have effects which no rule explains
	Main       *model.Effect   // what a write does to its subject
	Setters    []*rules.Setter // the arguments that Main stores
	Guessed    []*rules.Setter // those that it stores though no recorded call shows so
	Optional   []string        // those that every call sent, and that it does without
	Needs      []string        // the arguments that it has no default for

	Caveats []*model.Caveat // of its response
	// Doubtful holds the updates that change nothing unless a rival is true. They run after those of Effects.
	Doubtful []*model.Effect
}

// MayChange notes that a rival of a rule which keeps a column as it is would change it in some rows.
func (op *Operation) MayChange(rows model.RowSet, each model.Expr, col *schema.Column, rule model.Expr) {
	effect := seq.First(op.Doubtful, func(f *model.Effect) bool {
		return reflect.DeepEqual(f.Rows, rows) && f.For == each
	})
	if effect == nil {
		effect = &model.Effect{Action: model.Update, Table: col.Table.Name, Rows: rows, For: each}
		op.Doubtful = append(op.Doubtful, effect)
	}
	effect.Set = append(effect.Set, model.Field{Name: col.Name, Value: rule})
}

// Model returns the operation as a model holds it.
func (op *Operation) Model() *model.Operation {
	whole, response := *op.Operation, *op.Response
	whole.Response, response.Caveats = &response, op.Caveats
	at := slices.IndexFunc(op.Effects, func(f *model.Effect) bool { return f.Action == model.Delete })
	if at < 0 {
		at = len(op.Effects)
	}
	whole.Effects = slices.Insert(slices.Clone(op.Effects), at, op.Doubtful...)
	return &whole
}

// Learn finds the template of each site.
func Learn(run *search.Run, f *formulas.Formulas, queries *lists.Lists) *Answers {
	a := &Answers{
		Formulas: f, Queries: queries, run: run, templates: map[*schema.Site]model.Expr{},
		modes:  map[*schema.Endpoint][]Mode{},
		sorted: map[*schema.Column]bool{}, tickets: findTickets(f.Schema), empties: usualEmpties(f.Lists),
	}
	b := &templating{
		Answers:  a,
		showings: map[siteMember][]showing{},
		ownModes: map[siteMember][]Mode{},
		rows:     map[siteColumn]model.RowSet{},
	}
	for _, ep := range seq.SortedBy(f.Endpoints, func(ep *schema.Endpoint) int { return seq.OneIf(ep.Write) }) {
		run.Attempt(ep.Tool.Name, func() {
			if s := ep.Document; s != nil {
				a.templates[s] = orAbsent(b.member(s, s.Roots[0].Children[0]))
			}
			for _, s := range append(seq.Map(ep.Lists, func(li *schema.List) *schema.Site { return li.Site }),
				ep.Item) {
				if s != nil {
					b.template(s)
				}
			}
		})
	}
	return a
}

// Modes returns the arguments that change how an endpoint shows its rows.
func (a *Answers) Modes(ep *schema.Endpoint) []Mode { return a.modes[ep] }

// Sorts reports whether a list of references is shown in an order of its own, whatever order it is stored in.
func (a *Answers) Sorts(col *schema.Column) bool { return a.sorted[col] }

// NewOperation starts an operation with the endpoint's bindings, except those given.
func NewOperation(ep *schema.Endpoint, calls []*schema.Call, except ...*schema.Binding) *Operation {
	op := &model.Operation{Writes: ep.Write, Accepts: map[string]*model.Accept{}, Document: calls[0].Request.Document}
	if ep.When != nil {
		op.When = ep.When
	}
	for _, flag := range ep.Flags {
		op.Accepts[flag] = &model.Accept{}
	}
	for _, b := range ep.Bindings {
		for _, pointer := range b.Pointers() {
			op.Accepts[pointer] = &model.Accept{}
		}
		if !slices.Contains(except, b) {
			op.Bindings = append(op.Bindings, &model.Binding{Name: b.Name, Rows: b.Rows(), Optional: b.Many})
		}
	}
	return &Operation{Operation: op, Endpoint: ep, Calls: calls, Says: map[string]string{}}
}

// Clone returns a copy of the operation that a later stage may add to.
func (op *Operation) Clone() *Operation {
	next := *op
	next.Operation, next.Needs, next.Unexplained, next.Says = new(*op.Operation), slices.Clip(op.Needs),
		slices.Clip(op.Unexplained), maps.Clone(op.Says)
	next.Checks, next.Effects, next.Accepts = slices.Clip(op.Checks), slices.Clone(op.Effects), maps.Clone(op.Accepts)
	next.Caveats = slices.Clip(op.Caveats)
	next.Bindings = seq.Map(op.Bindings, func(b *model.Binding) *model.Binding { return new(*b) })
	return &next
}

// Is says what an operation does, and to which table.
func (op *Operation) Is(view string, t *schema.Table) {
	if op.View, op.Subject = view, t; t != nil {
		op.Table = t.Name
	}
}

// Bound returns those of the endpoint's bindings that the operation has.
func (op *Operation) Bound() []*schema.Binding {
	return seq.Keep(op.Endpoint.Bindings, func(b *schema.Binding) bool {
		return seq.Some(op.Bindings, func(own *model.Binding) bool { return own.Name == b.Name })
	})
}

// Takes reports whether the operation accepts an argument, or an object that holds it.
func (op *Operation) Takes(pointer string) bool {
	return pointer != "" && (op.Accepts[pointer] != nil || op.Takes(data.Above(pointer)))
}

// AcceptFor accepts the arguments of a list.
func (op *Operation) AcceptFor(li *lists.List) {
	op.Caveats = append(op.Caveats, li.Caveats...)
	for _, a := range li.Arguments() {
		if op.Accepts[a.Pointer] == nil {
			op.Accepts[a.Pointer], op.Says[a.Pointer] = &model.Accept{Only: a.Only}, a.Says
		}
		if a.Unknown != nil {
			op.Checks = append(op.Checks, &model.Check{
				Fails: lists.Among(a.Pointer, a.Unknown), Reason: "unrecorded-request",
				Message: fmt.Sprintf("the recording does not show whether that %q means any",
					interp.ArgumentName(a.Pointer)),
			})
		}
	}
}

// Stores reports whether the main effect stores an argument.
func (op *Operation) Stores(pointer string) bool {
	return seq.Some(op.Setters, func(s *rules.Setter) bool { return s.Pointer == pointer })
}

// Assigns reports whether some effect sets a column.
func (op *Operation) Assigns(col *schema.Column) bool {
	return seq.Some(op.Effects, func(f *model.Effect) bool {
		return f.Table == col.Table.Name && seq.Some(f.Set, func(set model.Field) bool { return set.Name == col.Name })
	})
}

// Own is the rows that a write is about.
const Own = model.Bound("written")

// New returns the rows of a table that a write makes along the way.
func New(t *schema.Table) model.Bound { return model.Bound("new " + t.Name) }

// WrittenSources returns what a rule may read of the rows that an effect wrote.
func WrittenSources(t *schema.Table, rows model.Bound) []*rules.Source {
	sources := rules.Columns(t.Data(), rows, weight.Faint)
	for _, src := range sources {
		src.Trusted = src.Column == t.Key
	}
	keys := func(key model.Expr, far weight.Bits) *rules.Source {
		return &rules.Source{Expr: model.Each{Of: rows, Value: key}, Name: t.Name + "_ids", Trusted: true, Far: far}
	}
	return append(sources, keys(t.Key.Expr(), weight.Faint+2*weight.Nuance),
		keys(model.Apply{Func: "text", Of: t.Key.Expr()}, weight.Faint+3*weight.Nuance),
		&rules.Source{Expr: model.Count{Of: rows}, Name: "count", Far: weight.Bound, Fact: true})
}

// Written returns what a call's effects know as written:
// the rows as it left them or, if it removed them, as it found them.
func (a *Answers) Written(op *Operation, c *schema.Call) map[string][]*interp.Row {
	own := c.Bound[c.Endpoint.Subject()]
	if op.View == "create" {
		own = c.Made()
	} else if len(c.Killed) > 0 {
		own = c.Killed
	}
	written := map[string][]*interp.Row{}
	for _, e := range seq.Unique(slices.Concat(own, c.Born)) {
		name := Own
		if !slices.Contains(own, e) {
			name = New(e.Table)
		}
		if row := a.RowOf(e, c); row != nil {
			written[string(name)] = append(written[string(name)], row)
		}
	}
	return written
}

func orAbsent(x model.Expr) model.Expr {
	if x == nil {
		return model.Absent
	}
	return x
}

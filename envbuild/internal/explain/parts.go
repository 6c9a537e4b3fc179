package explain

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Part is a place in an answer, and the rule that fills it.
type Part struct {
	Pointer  string `json:"pointer" jsonschema_description:"With * for any position in a list."`
	Rule     string `json:"rule"`
	Decision string `json:"decision,omitempty"`
}

const mostParts = 200

// tracer goes through a response's template beside the answer that it gave.
type tracer struct {
	*model.Model
	tool      string
	op        *model.Operation
	parts     []Part
	decisions []model.DecisionID
}

// trace notes the rules for a value. The table is that of the current row, if there is one.
func (t *tracer) trace(pointer string, x model.Expr, v *jsontree.Value, table string) {
	if x == nil || v == nil || len(t.parts) >= mostParts {
		return
	}
	switch x := model.Undecided(x).(type) {
	case *model.Object:
		for _, f := range x.Fields {
			t.trace(pointer+"/"+jsontree.Token(f.Name), f.Value, v.Get(f.Name), cmp.Or(x.Table, table))
		}
		return
	case model.One:
		if showsObject(x.Value) && v.Len() > 0 {
			t.trace(pointer, x.Value, v, table)
			return
		}
	case model.Each:
		if showsObject(x.Value) && v.Len() > 0 {
			t.note(pointer, "one for each of "+t.rows(x.Of), 0)
			t.trace(pointer+"/*", x.Value, v.Items()[0], table)
			return
		}
	case model.WhenEmpty:
		t.trace(pointer, x.Of, v, table)
		return
	case model.Project:
		t.trace(pointer, x.Of, v, table)
		return
	case model.Col:
		t.traceColumn(pointer, table, string(x))
		return
	}
	subject := strings.ReplaceAll(strings.Trim(strings.ReplaceAll(pointer, "/*", ""), "/"), "/", ".")
	t.note(pointer, model.Option{Rule: x}.String(), t.find(func(d *model.Decision) bool {
		return d.Kind == "answer" && d.Tool == t.tool && d.Subject == subject
	}))
}

func showsObject(x model.Expr) bool {
	switch x := x.(type) {
	case *model.Object:
		return true
	case model.Project:
		return showsObject(x.Of)
	}
	return false
}

func (t *tracer) rows(set model.RowSet) string {
	order := ""
	if listed, is := set.(model.Listed); is && int(listed) < len(t.op.Queries) {
		q := t.op.Queries[listed]
		if set = q.From; len(q.Order) > 0 {
			order = ", " + model.Option{Order: q.Order}.String()
		}
	}
	return model.Rows(set) + order
}

func (t *tracer) traceColumn(pointer, table, name string) {
	stored := seq.First(cmp.Or(seq.First(t.Tables, func(other *model.Table) bool { return other.Name == table }),
		&model.Table{}).Columns,
		func(c *model.Column) bool { return c.Name == name })
	about := func(kinds ...string) model.DecisionID {
		return t.find(func(d *model.Decision) bool {
			return slices.Contains(kinds, d.Kind) && d.Table == table && d.Subject == name &&
				(d.Tool == "" || d.Tool == t.tool)
		})
	}
	field := display.Line(table + "." + name)
	if stored != nil && stored.Formula != nil {
		t.note(pointer, field+", computed as "+model.Option{Rule: stored.Formula}.String(), about("formula"))
		return
	}
	for _, effect := range seq.Keep(t.op.Effects, func(f *model.Effect) bool {
		return f.Table == table && !f.Observed
	}) {
		if set := seq.First(effect.Set, func(f model.Field) bool { return f.Name == name }); set.Value != nil &&
			!reflect.DeepEqual(model.Undecided(set.Value), model.Old(name)) {
			t.note(pointer, field+", set to "+model.Option{Rule: set.Value}.String(), about("value", "default"))
			return
		}
	}
	t.note(pointer, field+", as stored", 0)
}

func (t *tracer) note(pointer, rule string, id model.DecisionID) {
	part := Part{Pointer: pointer, Rule: display.Cut(rule, longestRule)}
	if id != 0 {
		part.Decision, t.decisions = id.String(), append(t.decisions, id)
	}
	t.parts = append(t.parts, part)
}

// find returns the last decision that is wanted, since an edit's come after those that it replaces.
func (t *tracer) find(wanted func(*model.Decision) bool) model.DecisionID {
	for i, d := range slices.Backward(t.Decisions) {
		if wanted(d) {
			return model.DecisionID(i + 1)
		}
	}
	return 0
}

// selecting returns the decisions that chose the call's rows:
// its key, its order, and what the arguments that it sends mean.
func (t *tracer) selecting(args *jsontree.Value) (ids []model.DecisionID) {
	sent := map[string]bool{"": true}
	args.Walk(func(pointer string, _ *jsontree.Value) { sent[interp.ArgumentName(pointer)] = true })
	for i, d := range t.Decisions {
		if d.Kind == "key" && d.Table == t.op.Table || d.Tool == t.tool && sent[d.Subject] &&
			slices.Contains([]string{"argument", "filter", "order", "paging", "after"}, d.Kind) {
			ids = append(ids, model.DecisionID(i+1))
		}
	}
	return ids
}

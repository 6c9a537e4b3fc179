package writes

import (
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/rules"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	takeUnsent = search.NewAbility("write/unsent",
		"a type that echoes what it is given stores its other plain members too, in doubt")
	takeRest = search.NewAbility("write/open",
		"a type that shows a member only once it is given takes unknown members too, in doubt")
	nullUnsets = search.NewAbility("write/null-removes",
		"if null removes one member, as in a merge patch, it removes any")
)

// pathOf returns the pointer to a column's member within its row's object, or "".
func pathOf(col *schema.Column) (pointer string) {
	m := col.Member
	for ; m != nil && m.Parent != nil; m = m.Parent {
		pointer = "/" + jsontree.Token(m.Token) + pointer
	}
	if m == nil || col.Variant || col.Table.Tool != "" || m != col.Table.Levels[0] {
		return ""
	}
	return pointer
}

// mirrored returns where the branch's body has the form of its row,
// if nearly all that it stores comes back where it was sent.
func (b *branch) mirrored() (within string) {
	setters := seq.Keep(b.Setters, func(s *rules.Setter) bool { return strings.HasPrefix(s.Pointer, "/body/") })
	wrapping := func(s *rules.Setter) string {
		if before, same := strings.CutSuffix(s.Pointer, pathOf(s.Column)); same && before != s.Pointer {
			return before
		}
		return ""
	}
	alike := seq.Most(seq.GroupBy(setters, wrapping), func(same []*rules.Setter) int { return len(same) })
	if len(alike) == 0 || 3*len(alike) < 2*len(setters) || b.Endpoint.Tool.Operation != nil && b.Document != "" {
		return ""
	}
	return wrapping(alike[0])
}

// takeUnsent lets a create or update take members that no recorded call sent. It runs once the others are accepted.
func (l *learner) takeUnsent(b *branch) {
	if b.Main == nil || b.Main.For != nil || !b.general() || b.mirrored() == "" {
		return
	}
	within := b.mirrored()
	for _, col := range l.Stored(b.Subject) {
		pointer, setters := within+pathOf(col), b.Setters
		if pathOf(col) == "" || !l.isPlain(col) || b.Takes(pointer) && b.Accepts[pointer] == nil ||
			b.Assigns(col) && b.View != "create" ||
			seq.Some(setters, func(s *rules.Setter) bool { return s.Column == col }) {
			continue
		}
		// One that was sent with a single value, and so seemed to do nothing,
		// is taken too if the row then had that value.
		if accept := b.Accepts[pointer]; accept != nil && (accept.Only == nil || !l.cameBack(b, col, pointer)) {
			continue
		}
		if l.store(b, takeUnsent, &rules.Setter{Column: col, Pointer: pointer, Convert: rules.AsIs},
			col.Distinct()); len(b.Setters) > len(setters) {
			b.Guessed, b.Setters = append(b.Guessed, seq.Last(b.Setters)), setters
			b.Accepts[pointer].Guess = schema.Sent(b.Calls, pointer) == nil
		}
	}
	if b.Subject.Open() && takeRest.On() {
		d := model.Decision{Kind: "value", Table: b.Table, Tool: b.Endpoint.Tool.Name, Subject: "unknown members"}
		id := search.Assume(l.run, d, takeRest, model.Option{Says: "stored and shown as sent"},
			model.Option{Proposer: "nothing", Ignores: string(model.Rest)})
		b.Open, b.Accepts[string(model.Rest)] = within, &model.Accept{Guess: true}
		b.Caveats = append(b.Caveats, &model.Caveat{Decision: id, When: model.Present{Of: model.Rest}})
		b.Main.Set = append(b.Main.Set, model.Field{Name: schema.RestColumn,
			Value: model.Merge{Into: model.Old(schema.RestColumn), Patch: model.Rest, Deep: true}})
	}
}

// isPlain reports whether a column is one that a caller might set: nothing shows that the application makes it.
func (l *learner) isPlain(col *schema.Column) bool {
	if col == col.Table.Key || col.Noisy || col.Target != nil || col.IsTime() || col.Member.Grouped ||
		len(col.Series) == 0 {
		return false
	}
	return !seq.Some(l.branches, func(b *branch) bool {
		if b.Subject != col.Table || b.View != "create" || b.Main == nil ||
			seq.Some(b.Setters, func(s *rules.Setter) bool { return s.Column == col }) {
			return false
		}
		rule := model.Undecided(seq.First(b.Main.Set, func(f model.Field) bool { return f.Name == col.Name }).Value)
		made := false
		model.Walk(rule, func(part any) bool {
			switch part := part.(type) {
			case model.Arg:
				made = made || !strings.HasSuffix(string(part), pathOf(col))
			case model.Col, model.Now, model.Next, model.Serial, model.Random, model.One:
				made = true
			}
			return true
		})
		return made
	})
}

func (l *learner) cameBack(b *branch, col *schema.Column, pointer string) bool {
	return seq.Every(b.Calls, func(c *schema.Call) bool {
		sent := c.Args.At(pointer)
		return sent == nil ||
			seq.Some(c.Touches(), func(e *schema.Entity) bool {
				return e.Table == col.Table && jsontree.Equal(col.At(e, c.Epoch), sent)
			})
	})
}

// removeByNull makes null remove each member that rows may lack, where that is how the update treats null.
func (l *learner) removeByNull(b *branch) {
	if b.Main == nil || b.Main.Action != model.Update || !nullUnsets.On() {
		return
	}
	removes := seq.Some(b.Calls, func(c *schema.Call) bool {
		return strings.Contains(c.Record.Request.ContentType, "merge-patch")
	})
	var open []*rules.Setter
	for _, s := range b.Setters {
		nulled := seq.Keep(b.Calls, func(c *schema.Call) bool {
			return c.Args.At(s.Pointer).Kind() == jsontree.Null && c.Item != nil && c.Item.Table == b.Subject
		})
		if seq.Some(nulled, func(c *schema.Call) bool { return data.Present(s.Column.At(c.Item, c.Epoch)) }) {
			return
		}
		if removes = removes || nulled != nil; nulled == nil && !s.Edits && s.Column.Frequency(nil) > 0 {
			open = append(open, s)
		}
	}
	for _, s := range seq.Keep(open, func(*rules.Setter) bool { return removes }) {
		set := &b.Main.Set[slices.IndexFunc(b.Main.Set, func(f model.Field) bool { return f.Name == s.Column.Name })]
		set.Value = model.If{Cond: model.Same{Left: model.Arg(s.Pointer),
			Right: model.Const{Value: jsontree.NewNull()}}, Then: model.Absent, Else: set.Value}
	}
}

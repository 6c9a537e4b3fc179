package grade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Start is a state that tasks begin in. It never changes, so any number of goroutines may score from it.
type Start struct {
	Rules
	keys    map[string]string // the field that identifies each type's entities
	rows    map[rowID]*jsontree.Value
	digests map[string]uint64 // by type
}

// rowID names an entity, or with no id a document.
type rowID struct{ kind, id string }

// row is an entity as it ends.
type row struct {
	rowID
	fields *jsontree.Value
}

// NewStart prepares to score the changes to a world.
func NewStart(p *interp.Program, w *interp.World, rules Rules) *Start {
	s := &Start{rules, map[string]string{}, map[rowID]*jsontree.Value{}, map[string]uint64{}}
	for _, info := range p.Summary.Types {
		s.keys[info.CollectionTemplate] = info.IDField
	}
	entities, documents := p.Contents(w)
	for _, d := range documents {
		entities = append(entities, interp.Entity{Type: d.Path, Fields: d.Value})
	}
	for _, e := range entities {
		s.rows[rowID{e.Type, e.ID}] = e.Fields
		s.digests[e.Type] += s.Digest(e.Type, e.Fields, nil)
	}
	return s
}

// IDOf returns the id of an entity of a type, which a rename may have changed, or "" for a document.
func (s *Start) IDOf(kind string, fields *jsontree.Value) string {
	if key := s.keys[kind]; key != "" {
		return fields.Get(key).Text()
	}
	return ""
}

// end is a start with some changes.
type end struct {
	*Start
	changed []row // those that still exist
	now     map[rowID]*jsontree.Value
	sums    map[string]uint64
}

func (s *Start) after(changes []interp.Change) *end {
	e := &end{Start: s, now: map[rowID]*jsontree.Value{}, sums: maps.Clone(s.digests)}
	for _, c := range changes {
		e.sums[c.Type] += s.Digest(c.Type, c.After, nil) - s.Digest(c.Type, c.Before, nil)
		if c.Before != nil {
			e.now[rowID{c.Type, s.IDOf(c.Type, c.Before)}] = nil
		}
		if c.After != nil {
			e.changed = append(e.changed, row{rowID{c.Type, s.IDOf(c.Type, c.After)}, c.After})
		}
	}
	for _, r := range e.changed {
		e.now[r.rowID] = r.fields
	}
	return e
}

func (e *end) find(w Wanted) *jsontree.Value {
	if fields, changed := e.now[rowID{w.Type, w.ID}]; changed {
		return fields
	}
	return e.rows[rowID{w.Type, w.ID}]
}

// rest digests the state apart from what a goal wants.
func (e *end) rest(g *Goal, created []row) map[string]string {
	sums := maps.Clone(e.sums)
	for _, r := range created {
		sums[r.kind] -= e.Digest(r.kind, r.fields, nil)
	}
	other := func(w Wanted) bool {
		return !seq.Some(created, func(r row) bool { return r.rowID == rowID{w.Type, w.ID} })
	}
	for _, w := range seq.Keep(g.Updated, other) {
		sums[w.Type] += e.Digest(w.Type, e.find(w), w.Fields) - e.Digest(w.Type, e.find(w), nil)
	}
	for _, w := range seq.Keep(g.Deleted, other) {
		sums[w.Type] -= e.Digest(w.Type, e.find(w), nil)
	}
	rest := map[string]string{}
	for kind, sum := range sums {
		if sum != 0 {
			rest[kind] = fmt.Sprintf("%016x", sum)
		}
	}
	return rest
}

// Complete fills in a goal's Rest from the changes that meet it, and the entities among them that it wants created.
func (s *Start) Complete(g *Goal, changes, created []interp.Change) {
	g.Rest = s.after(changes).rest(g, s.after(created).changed)
}

// Fits reports whether an entity has the wanted fields, apart from its references to created ones.
func (r Rules) Fits(w Wanted, fields *jsontree.Value) bool {
	for field, want := range w.Fields {
		if !want.Any && want.New == nil &&
			r.Plain(w.Type, field, fields.Get(field)) != r.Plain(w.Type, field, want.Is) {
			return false
		}
	}
	return fields != nil
}

// linked reports whether an entity has the wanted references to the created ones.
func linked(w Wanted, fields *jsontree.Value, created []row) bool {
	for field, want := range w.Fields {
		expected := idsIn(want.Is)
		for _, id := range want.New {
			if created[id.Created].fields == nil {
				return false
			}
			expected = append(expected, idsIn(created[id.Created].fields.Get(id.Field))...)
		}
		if slices.Sort(expected); want.New != nil && !slices.Equal(idsIn(fields.Get(field)), expected) {
			return false
		}
	}
	return true
}

func idsIn(v *jsontree.Value) []string {
	ids := seq.Map(seq.Drop(interp.Items(v), (*jsontree.Value).IsNil), (*jsontree.Value).Text)
	slices.Sort(ids)
	return ids
}

// undone names each wanted change that is not there.
func (e *end) undone(g *Goal, created []row) (problems []string) {
	for i, w := range g.Created {
		if created[i].fields == nil || !linked(w, created[i].fields, created) {
			problems = append(problems, "no new "+w.Type+" is as wanted")
		}
	}
	for _, w := range g.Updated {
		if !e.Fits(w, e.find(w)) || !linked(w, e.find(w), created) {
			fields := strings.Join(slices.Sorted(maps.Keys(w.Fields)), ", ")
			problems = append(problems, w.Type+" "+w.ID+" lacks the wanted "+fields)
		}
	}
	for _, w := range g.Deleted {
		if e.find(w) != nil {
			problems = append(problems, w.Type+" "+w.ID+" is not deleted")
		}
	}
	return problems
}

// strays names each type that differs from the expected one in anything but the wanted changes.
func (e *end) strays(g *Goal, created []row) (problems []string) {
	rest, kinds := e.rest(g, created), maps.Clone(g.Rest)
	if kinds == nil {
		kinds = map[string]string{}
	}
	maps.Copy(kinds, rest)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		if rest[kind] != g.Rest[kind] {
			problems = append(problems, kind+" is not as expected")
		}
	}
	return problems
}

// pairings is the most steps spent on pairing entities with those that are to be created.
const pairings = 10_000

// best pairs entities with those that are to be created in the way that leaves the fewest problems.
func (e *end) best(g *Goal) (undone, strays []string) {
	candidates := seq.Map(g.Created, func(w Wanted) []row {
		return append(seq.Keep(e.changed, func(r row) bool {
			return r.kind == w.Type && !slices.Contains(w.Not, r.id) && e.Fits(w, r.fields)
		}), row{})
	})
	steps, found := 0, false
	var pair func(created []row)
	pair = func(created []row) {
		if steps++; found && (steps > pairings || len(undone)+len(strays) == 0) {
			return
		}
		if len(created) == len(g.Created) {
			u, s := e.undone(g, created), e.strays(g, created)
			if !found || cmp.Or(len(u)-len(undone), len(s)-len(strays)) < 0 {
				undone, strays, found = u, s, true
			}
			return
		}
		for _, r := range candidates[len(created)] {
			if r.fields == nil || !slices.Contains(created, r) {
				pair(append(slices.Clip(created), r))
			}
		}
	}
	pair(nil)
	return undone, strays
}

// Attempt is what an agent did.
type Attempt struct {
	Changes []interp.Change // to the start
	Reply   string
	Loaded  string // the digest of the loaded state that it descends from, if any
	Resets  int    // how often the data plane threw changes away
}

// Result is the score of an attempt.
type Result struct {
	Score int `json:"score"` // 1 if every check passes
	// Partial is the share of the wanted changes and the answer that is there,
	// or 0 if harm was done or it was not earned.
	Partial float64 `json:"partial"`
	Checks  []Check `json:"checks"`
}

// Check is one condition of a score, in the form of AgentEnv's rows.
type Check struct {
	ID          string `json:"id"`
	Result      bool   `json:"result"`
	Description string `json:"description"`
}

// Score grades an attempt at a goal.
func (s *Start) Score(g *Goal, a Attempt) (r Result) {
	check := func(id, passed string, problems ...string) bool {
		said := strings.Join(seq.Drop(problems, func(p string) bool { return p == "" }), "; ")
		r.Checks = append(r.Checks, Check{id, said == "", cmp.Or(said, passed)})
		return said == ""
	}
	unless := func(holds bool, problem string) string { return strings.Repeat(problem, seq.OneIf(!holds)) }
	undone, strays := s.after(a.Changes).best(g)
	fair := check("earned", "the state came from calls alone",
		unless(a.Loaded == g.Seed, "the state was loaded through the data plane, or lacks the task's seed"),
		unless(a.Resets == 0, "changes were thrown away through the data plane"))
	check("wanted", "every wanted change is there", undone...)
	fair = check("nothing-else", "nothing else changed", strays...) && fair
	parts, done := g.Changes(), g.Changes()-len(undone)
	if g.Answer != nil {
		parts++
		done += seq.OneIf(check("answer", "the answer is right",
			unless(g.Answer.Accepts(a.Reply), "the reply's last line is not the answer")))
	} else if g.Doable {
		gaveUp := (&Answer{jsontree.NewString(Impossible)}).Accepts(a.Reply)
		fair = check("answer", "the reply does not give up", unless(!gaveUp, "the reply calls it impossible")) && fair
	}
	if fair && parts > 0 {
		r.Partial = float64(done) / float64(parts)
	}
	r.Score = seq.OneIf(seq.Every(r.Checks, func(c Check) bool { return c.Result }))
	return r
}

package learn

import (
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// source is a value that an expression may be built from.
type source struct {
	expr    expr
	name    string
	pointer string  // set if it is an argument
	column  *column // set if it is a column
	common  bool    // it has few values, so a match with it proves little
	primary bool    // it is a key or is sent by writes, and so is not made from other columns
	names   bool    // it is an argument that names an entity
	trusted bool    // a match with it needs no further evidence
	far     float64 // how much less likely it is than the nearest sources
	fact    bool    // it is a fact about a page, which a fitting name is enough to confirm
}

func argumentSources(calls []*call) []source {
	var pointers []string
	for _, pointer := range pointersOf(calls) {
		for at := len(pointer); strings.Count(pointer[:at], "/") > 1 || pointer == "/item" && at > 0; at = max(lastSlash(pointer[:at]), 0) {
			pointers = append(pointers, pointer[:at])
		}
		if within(pointer, "/body") {
			pointers = append(pointers, "/body")
		}
	}
	return each(unique(pointers), func(pointer string) source {
		if pointer == "/body" {
			return source{expr: model.Arg(pointer), pointer: pointer, far: 0.5}
		}
		return source{expr: model.Arg(pointer), name: lastName(pointer), pointer: pointer}
	})
}

func lastSlash(pointer string) int { return len(pointer) - len(lastToken(pointer)) - 1 }

// columnSources returns columns of the current row or, given a set, of its first row.
func columnSources(columns []*column, of model.RowSet, far float64) []source {
	return each(columns, func(col *column) source {
		s := source{expr: model.Col(col.Name), name: col.label(), column: col, common: col.options() != nil && len(col.series) > 2, far: far}
		if of != nil {
			s.expr = model.One{Of: of, Value: s.expr}
		}
		if col == col.kind.key && of != nil {
			s.name = col.kind.table.Name + "_" + s.name
		}
		return s
	})
}

// situation is one occasion on which expressions are tried, with what each source gave then.
type situation struct {
	call   *call
	env    *interp.Env
	values []*value
}

func situate(c *call, env *interp.Env, sources []source) *situation {
	return &situation{call: c, env: env, values: each(sources, func(s source) *value { return env.Eval(s.expr) })}
}

// example is a value that an expression must give.
type example struct {
	*situation
	want *value
}

func wants(examples []example) []*value {
	return each(examples, func(x example) *value { return x.want })
}

// synth searches for the cheapest expression that gives each example its value.
type synth struct {
	sources    []source
	name       string
	column     *column // what is being written or computed, if it is a column
	creating   bool
	updating   bool
	computing  bool   // it is a formula over stored data, which a few rows may be exceptions to
	quoting    bool   // it is a refusal, whose small numbers are codes and positions
	lenient    bool   // a fact about a page may miss a few examples
	verb       string // what the route calls the write
	adds       bool   // the route suggests adding to a list rather than replacing it
	otherwise  expr   // for a call without an argument that every example had
	tickets    map[string]int64
	conditions []source
	kinds      []*kind
	depth      int

	used    []source // what the result reads, and perhaps more
	direct  *setter  // set if the result is an argument stored as sent, or nearly
	guessed bool     // part of the result is a guess
}

// setter is an argument that a write stores in a column.
type setter struct {
	column  *column
	pointer string
	convert func(expr) expr
	edits   bool // it changes the old value rather than replacing it
}

func (s *synth) affinity(name string) float64 {
	if s.column != nil {
		return s.column.affinity(name)
	}
	return words.Affinity(s.name, name)
}

func (s *synth) old(x example) *value { return x.env.Eval(model.Old(s.column.Name)) }

func (s *synth) unchanged(x example) bool { return jsontree.Equal(x.want, s.old(x)) }

// matches is lenient about what a column's finish puts right: the order of a list, and how an empty one is spelled.
func (s *synth) matches(want, got *value) bool {
	if jsontree.Equal(want, got) {
		return true
	}
	if s.column == nil || got.Kind() != jsontree.Array {
		return false
	}
	return want.IsNil() && got.Len() == 0 || sameItems(want, got)
}

func without(items, others []*value) []*value {
	return keep(items, func(v *value) bool { return !some(others, func(other *value) bool { return jsontree.Equal(v, other) }) })
}

func (s *synth) holds(x expr, examples []example) bool {
	return every(examples, func(e example) bool { return s.matches(e.want, e.env.Eval(x)) })
}

// fit returns an expression that explains all the examples, or nil.
func (s *synth) fit(examples []example) expr {
	if len(examples) == 0 || s.depth > 4 {
		return nil
	}
	if _, isTicket := s.tickets[s.name]; isTicket {
		return s.nestedID(examples)
	}
	s.depth++
	defer func() { s.depth-- }()
	for _, propose := range []func([]example) expr{
		s.copied, s.clock, s.kept, s.stepped, s.sequence, s.extended, s.numbered, s.composed, s.serial, s.random, s.rebuilt, s.constant, s.assembled, s.split,
	} {
		if x := propose(examples); x != nil {
			return x
		}
	}
	return nil
}

// fitOrGuess falls back on what was there before or, failing that, on the commonest value.
func (s *synth) fitOrGuess(examples []example) expr {
	if x := s.fit(examples); x != nil {
		return x
	}
	s.guessed = true
	if s.updating {
		return model.Old(s.column.Name)
	}
	v, _ := commonest(wants(examples))
	return model.Const{Value: v}
}

func (s *synth) kept(examples []example) expr {
	if s.updating && every(examples, s.unchanged) {
		return model.Old(s.column.Name)
	}
	return nil
}

func (s *synth) constant(examples []example) expr {
	if len(distinct(wants(examples))) > 1 {
		return nil
	}
	return model.Const{Value: examples[0].want}
}

func (s *synth) clock(examples []example) expr {
	t, format, ok := interp.ReadTime(examples[0].want)
	if !ok || s.computing || s.updating && every(examples, s.unchanged) && !updatedWords.In(s.name) {
		return nil
	}
	for _, v := range wants(examples) {
		if _, other, _ := interp.ReadTime(v); len(other.Layout) > len(format.Layout) {
			format = other
		}
	}
	untimed := examples[0].call.record.Started.IsZero()
	if untimed && (createdWords.In(s.name) || updatedWords.In(s.name)) && every(wants(examples), isTime) &&
		(!s.updating || !some(examples, s.unchanged)) ||
		every(examples, func(x example) bool { return x.call.during(x.want) }) {
		return model.Now{Format: format}
	}
	delay := t.Sub(examples[0].call.record.Started).Round(time.Minute)
	if delay != 0 && !untimed && (len(distinct(wants(examples))) > 1 || delay%time.Hour == 0 && s.creating) &&
		every(examples, func(x example) bool {
			t, _, ok := interp.ReadTime(x.want)
			return ok && (t.Sub(x.call.record.Started)-delay).Abs() < 2*time.Second
		}) {
		return model.Now{Format: format, Plus: int64(delay / time.Second)}
	}
	return nil
}

// stepped proposes toggles and increments. One example of either is as well explained by a constant, so names decide.
func (s *synth) stepped(examples []example) expr {
	if !s.updating {
		return nil
	}
	old, varied := model.Old(s.column.Name), len(distinct(wants(examples))) > 1
	if toggle := (model.Apply{Func: "not", Of: old}); len(s.column.options()) <= 2 && (varied || toggleWords.In(s.verb)) &&
		s.holds(toggle, examples) {
		return toggle
	}
	for _, by := range []int{1, -1} {
		step := model.Add{old, model.Const{Value: jsontree.NewInt(by)}}
		if (varied || counterWords.In(s.name) || totalWords.In(s.name)) && s.column.Ref == nil && s.column.isInteger() &&
			s.holds(step, examples) {
			return step
		}
	}
	return nil
}

// split proposes a choice by a value with few cases, each explained on its own.
func (s *synth) split(examples []example) expr {
	if s.depth > 2-int(weight(s.computing, 1)) || len(examples) < 2 {
		return nil
	}
	var chosen expr
	top, used, direct := 0.0, s.used, s.direct
	for _, by := range s.discriminators() {
		groups := groupBy(examples, func(x example) string { return model.CaseOf(x.env.Eval(by.expr)) })
		score := float64(len(examples)-len(groups)) + s.affinity(by.name) - by.far + weight(by.trusted, 0.6)
		if len(groups) < 2 || score+1.5 <= top || score < 0.35 && !s.updating && by.pointer == "" {
			continue
		}
		trial := *s
		trial.used, trial.guessed = nil, false
		choice := model.Switch{On: by.expr, Cases: map[string]expr{}}
		if !every(groups, func(group []example) bool {
			x := trial.fit(group)
			choice.Cases[model.CaseOf(group[0].env.Eval(by.expr))] = x
			return x != nil && !trial.guessed
		}) {
			continue
		}
		largest := best(groups, 0, func(g []example) float64 { return float64(len(g)) + weight(s.updating && every(g, s.unchanged), 1e3) })
		choice.Default = choice.Cases[model.CaseOf(largest[0].env.Eval(by.expr))]
		reads := by.pointer != "" && some(trial.used, func(u source) bool { return u.pointer == by.pointer })
		score += weight(reads, 1) + weight(s.updating && every(largest, s.unchanged), 0.4)
		if score > top && score >= 0.35 {
			chosen, top, s.used = choice, score, slices.Concat(used, trial.used, []source{by})
		}
	}
	s.direct = direct
	return chosen
}

func (s *synth) discriminators() []source {
	found := slices.Clone(s.conditions)
	for _, src := range s.sources {
		if src.pointer != "" {
			found = append(found, source{expr: model.Present{Of: src.expr}, name: src.name, pointer: src.pointer, far: 0.1})
		}
		if src.common && src.far == 0 {
			found = append(found, src)
		}
	}
	return found
}

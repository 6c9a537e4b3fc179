package learn

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// conversion is a way in which one value may become another.
type conversion struct {
	apply    func(expr) expr
	function string // set if all it does is call this
	cost     float64
	lossy    bool // many values give the same result, so a match proves less
	edits    bool // it changes the old value rather than replacing it
	extracts bool // it takes a part of a text
	respells bool // it only drops characters, changes their case or adds punctuation
	encodes  bool // one match with it is proof
}

// of converts a value, without building an expression where it can: this is the search's innermost step.
func (c conversion) of(v *value, env *interp.Env) *value {
	if c.function != "" {
		return interp.Call(c.function, v)
	}
	return env.Eval(c.apply(model.Const{Value: v}))
}

func asIs(x expr) expr { return x }

// calling returns conversions that call the named functions.
func calling(names string, cost float64, lossy bool) []conversion {
	const respelling = "text lower upper trim trim-lower unmark unmark-lower capital slug slug-unicode snake base dir ext stem"
	return each(strings.Fields(names), func(name string) conversion {
		return conversion{
			apply: func(x expr) expr { return model.Apply{Func: name, Of: x} }, function: name, cost: cost, lossy: lossy,
			encodes: strings.ContainsAny(name, "0123456789"), extracts: strings.Contains("base dir ext stem",
				name), respells: strings.Contains(respelling, name),
		}
	})
}

var (
	hexPattern  = regexp.MustCompile(`^[0-9a-f]+$`)
	uuidPattern = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	hashes      = map[int]string{32: "md5", 40: "sha1", 64: "sha256"}
)

// conversions returns those that could give a value like the sample, cheapest first.
func (s *synth) conversions(sample *value) []conversion {
	var all []conversion
	switch sample.Kind() {
	case jsontree.Bool:
		all = append(calling("bool", 0, false), calling("not", 0.3, false)...)
		all = append(all, conversion{apply: func(x expr) expr { return model.Not{Cond: model.Empty{Of: x}} }, cost: 0.4, lossy: true})
	case jsontree.Number:
		all = append(calling("number bit", 0, false), calling("bytes characters count words sum", 0.4, true)...)
	case jsontree.String:
		all = append(calling("text", 0, false), calling("lower upper trim trim-lower unmark unmark-lower capital", 0.1, false)...)
		all = append(all, calling("slug slug-unicode snake base dir ext stem json untag", 0.3, false)...)
		all = append(all, calling("base64 base64url base64-lines unbase64 "+hashes[len(sample.Text())], 0.3, false)...)
		if strings.Count(sample.Text(), "/") == 1 {
			all = append(all, calling("media-type", 0.3, false)...)
		}
		all = append(all, conversion{apply: func(x expr) expr {
			return model.Apply{Func: "text", Of: model.Apply{Func: "bit", Of: x}}
		}, cost: 0.1})
	case jsontree.Array, jsontree.Object:
		all = calling("list parse", 0.1, false)
	}
	all = append(all, conversion{apply: asIs, cost: 0.01})
	all = append(all, calling("first", 0.2, false)...)
	if _, format, ok := interp.ReadTime(sample); ok {
		all = append(all, conversion{apply: func(x expr) expr { return model.AsTime{Of: x, Format: format} }, cost: 0.02})
	}
	if s.column != nil && !s.computing {
		all = append(all, s.lookups()...)
		all = append(all, s.edits(all)...)
	}
	return all
}

// lookups turn what a request calls an entity by into what the column holds.
func (s *synth) lookups() []conversion {
	to := s.column.target
	if to == nil {
		return nil
	}
	var all []conversion
	for _, from := range keep(to.kind.data(), func(col *column) bool { return col == to || identifying(col.label()) && col.isScalar() }) {
		lookup := func(x expr) expr { return model.Lookup{Table: to.kind.table.Name, From: from.Name, To: to.Name, Of: x} }
		cost := weight(from != to, 0.1) + 0.03
		all = append(all, conversion{apply: lookup, cost: cost})
		if s.column.Ref.Many {
			all = append(all, conversion{apply: func(x expr) expr { return lookup(model.Apply{Func: "list", Of: x}) }, cost: cost + 0.05},
				conversion{apply: func(x expr) expr { return lookup(model.Pluck{Of: x, Value: from.label()}) }, cost: cost + 0.1})
		}
	}
	return all
}

// edits are the conversions that change an old list, object or number by the value.
func (s *synth) edits(plain []conversion) []conversion {
	if !s.updating {
		return nil
	}
	old := model.Old(s.column.Name)
	var all []conversion
	add := func(cost float64, apply func(expr) expr) {
		all = append(all, conversion{apply: apply, cost: cost + 0.2 - weight(s.adds, 0.5), edits: true})
	}
	switch {
	case s.column.is(jsontree.Array):
		key := s.column.itemKey()
		for _, c := range plain {
			add(c.cost, func(x expr) expr { return model.Put{Into: old, Items: c.apply(x), Key: key} })
			add(c.cost+0.01, func(x expr) expr { return model.Drop{From: old, Values: c.apply(x), Key: key} })
		}
	case s.column.is(jsontree.Object):
		add(0, func(x expr) expr { return model.Merge{Into: old, Patch: x} })
		add(0.1, func(x expr) expr { return model.Merge{Into: old, Patch: x, Deep: true} })
		add(0.1, func(x expr) expr { return model.Drop{From: old, Values: x} })
	case s.column.is(jsontree.Number) && s.column.Ref == nil:
		add(0.7, func(x expr) expr { return model.Add{old, x} })
	}
	return all
}

// itemKey returns the member that no two objects in any of the column's arrays share, or "".
func (col *column) itemKey() string {
	sample := first(col.values(), func(v *value) bool { return v.Len() > 0 }).Index(0)
	names := keep(sample.Names(), func(name string) bool {
		return every(col.values(), func(list *value) bool {
			return len(distinct(each(list.Items(), func(item *value) *value { return item.Get(name) }))) == list.Len()
		})
	})
	return best(names, -1, func(name string) float64 { return weight(identifying(name), 1) })
}

// copied proposes a source, perhaps converted, with whatever explains the examples in which that source is absent.
func (s *synth) copied(examples []example) expr {
	sample := best(wants(examples), -1, func(v *value) float64 { return weight(v != nil, 1) + weight(!blank(v), 1) })
	if sample == nil && !s.updating {
		return nil
	}
	var conversions []conversion
	// With nothing new to explain, only a name could speak for a source.
	dull := every(examples, func(x example) bool {
		return s.updating && s.unchanged(x) || !s.updating && (blank(x.want) || x.want.Kind() == jsontree.Bool)
	}) &&
		(s.updating || s.constant(examples) != nil)
	top, index := 0.0, -1
	var chosen conversion
	for i, src := range s.sources {
		if dull && (src.pointer == "" && !src.fact && !src.trusted || s.affinity(src.name) < 0.3) {
			continue
		}
		given := keep(examples, func(x example) bool { return x.values[i] != nil })
		if len(given) == 0 || s.computing && len(given) < min(len(examples), 2) {
			continue
		}
		if conversions == nil {
			conversions = s.conversions(sample)
		}
		for _, c := range conversions {
			if c.extracts && s.computing && !src.primary {
				continue
			}
			if matched := s.matching(given, i, c); matched != nil {
				if score := s.rateCopy(src, c, matched, len(examples)); score > top {
					top, index, chosen = score, i, c
				}
			}
		}
	}
	if index < 0 {
		return nil
	}
	src := s.sources[index]
	s.used = append(s.used, src)
	x, rest := s.emptied(chosen.apply(src.expr), examples, index), s.otherwise
	if others := keep(examples, func(x example) bool { return x.values[index] == nil }); len(others) > 0 {
		guessed := s.guessed
		rest = s.fitOrGuess(others)
		// A few entities lack the source only because no response showed it.
		if _, n := commonest(wants(others)); s.computing && 5*n >= 3*len(others) {
			s.guessed = guessed
		}
	}
	if src.pointer != "" && s.depth == 1 {
		s.direct = &setter{s.column, src.pointer, chosen.apply, chosen.edits}
	}
	if rest == nil {
		return x
	}
	return model.If{Cond: model.Present{Of: src.expr}, Then: x, Else: rest}
}

// matching returns the examples that a converted source explains, or nil if it fails too many.
func (s *synth) matching(examples []example, source int, c conversion) []example {
	allowed := 0
	if s.computing {
		allowed = len(examples) * 2 / 5
	} else if s.lenient && s.sources[source].fact {
		allowed = len(examples) / 4
	}
	var matched []example
	for i, x := range examples {
		if s.explains(x, x.values[source], c) {
			matched = append(matched, x)
		} else if allowed--; allowed < 0 || i > 5 && len(matched) == 0 {
			return nil
		}
	}
	return matched
}

// explains reports whether a conversion makes an example's value out of v.
func (s *synth) explains(x example, v *value, c conversion) bool {
	if x.want == nil && s.column == nil {
		return false // no conversion makes a value absent
	}
	if c.respells && v.IsScalar() && !interp.IsEmpty(x.want) && !couldRespell(v.Text(), x.want) {
		return false
	}
	got := c.of(v, x.env)
	return s.matches(x.want, got) || blank(got) && interp.IsEmpty(x.want) && s.column != nil && !c.lossy
}

// couldRespell is a quick test that spares most conversions: respelling ASCII text brings no new letter or digit into it.
func couldRespell(text string, want *value) bool {
	have, ascii := alphanumerics(text)
	need, _ := alphanumerics(want.Text())
	return !ascii || need&^have == 0
}

// alphanumerics returns a bit for each ASCII letter, of either case, and digit in a text.
func alphanumerics(text string) (bits uint64, ascii bool) {
	for _, c := range []byte(text) {
		switch lower := c | 0x20; {
		case c >= utf8.RuneSelf:
			return bits, false
		case lower >= 'a' && lower <= 'z':
			bits |= 1 << (lower - 'a')
		case c >= '0' && c <= '9':
			bits |= 1 << (26 + c - '0')
		}
	}
	return bits, true
}

// emptied makes an empty value come out as the examples spell it.
func (s *synth) emptied(x expr, examples []example, source int) expr {
	for _, e := range examples {
		if got := e.env.Eval(x); e.values[source] != nil && blank(got) && interp.IsEmpty(e.want) && !jsontree.Equal(got, e.want) {
			return model.If{Cond: model.Or{model.Empty{Of: x}, model.Same{Left: x, Right: model.Const{Value: got}}},
				Then: model.Const{Value: e.want}, Else: x}
		}
	}
	return x
}

// match is a converted source that gives some examples their values, and what that shows.
type match struct {
	source
	conversion
	examples []example
	share    float64   // of all the examples
	akin     float64   // how alike the names are
	telling  []example // those in which something changed or was made
	values   []*value  // their distinct values that are not blank
	striking bool      // one of those could not match by chance
	mixed    bool      // several of them are not the commonest value
}

func (m match) varied() bool { return len(m.values) > 1 || m.mixed }

// rateCopy weighs a match against the chance that it is a coincidence. Zero means that it may well be one.
func (s *synth) rateCopy(src source, c conversion, matched []example, of int) float64 {
	m := match{source: src, conversion: c, examples: matched, telling: matched, share: float64(len(matched)) / float64(of),
		akin: s.affinity(src.name)}
	refers := s.column != nil && s.column.target != nil && src.column != nil
	if refers && (src.column == s.column.target || src.column.target == s.column.target) {
		m.akin = max(m.akin, 0.6)
	}
	if s.updating {
		m.telling = keep(matched, func(x example) bool { return !s.unchanged(x) })
	}
	m.values = distinct(keep(wants(m.telling), func(v *value) bool { return !blank(v) }))
	_, mode := commonest(wants(m.telling))
	m.striking, m.mixed = some(m.values, distinctive) && !src.common, len(m.telling)-mode >= 3
	if s.mimicsGenerator(m) || !s.plausible(m) {
		return 0
	}
	sent, boundKey := src.pointer != "", refers && src.column == s.column.target && src.far >= 0.2
	// An optional member that is named like the column is no worse for being absent from some calls.
	reach := max(2*m.share, weight(sent && m.akin >= 0.9, 2.1))
	return 3 + m.akin + reach + weight(boundKey, 1) + weight(sent, 0.5) - c.cost - src.far
}

// mimicsGenerator reports whether a match stands where a sequence, an increment or a toggle is the likelier truth.
func (s *synth) mimicsGenerator(m match) bool {
	newKey := s.creating && s.column != nil && s.column == s.column.kind.key
	return newKey && m.akin < 0.9 && !m.striking || s.updating && m.column == s.column || m.edits && m.names && s.column.is(jsontree.Number)
}

// plausible says how much evidence each kind of source needs.
func (s *synth) plausible(m match) bool {
	n := len(m.values)
	switch {
	case s.computing:
		nearlyAll := m.share >= 0.9
		widely := n > 2 && (m.striking || nearlyAll && m.mixed || m.lossy && n > 4)
		proven := m.striking && !m.lossy && m.share == 1 && (m.encodes || n > 1 || m.akin >= 0.6 && m.far > 0)
		return widely || proven || nearlyAll && m.varied() && m.akin >= 0.4
	case s.quoting && !m.striking && !idLike(s.name) && !valueWords.Has(s.name):
		return false
	case m.lossy:
		sizeable := n > 1 && some(m.values, func(v *value) bool { return len(v.Text()) == 2 || len(v.Text()) == 3 })
		return n > 2 || n > 0 && m.pointer != "" && (m.akin >= 0.4 || sizeable)
	case m.trusted:
		return n > 0 || m.akin >= 0.4
	case m.fact:
		return m.akin >= 0.4 || len(distinct(wants(m.examples))) > 1 || m.name == "count" && affectedWords.In(s.name)
	case m.pointer != "":
		changed := len(m.telling) > 0
		byName := m.akin >= 0.8 && (changed || !m.edits && !inPath(m.pointer) && !m.names) || n > 0 && m.akin >= 0.3
		return byName || m.striking || m.varied() || m.edits && changed && s.column.is(jsontree.Array)
	case n == 0:
		return false
	}
	stamped := isTime(m.values[0]) && m.examples[0].call.during(m.values[0])
	return m.striking && !stamped || n > 2 || n > 1 && m.akin > 0 || m.akin >= 0.6 && !m.common && !isTime(m.values[0])
}

package learn

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// piece is a source as it would appear within each example's text.
type piece struct {
	source source
	expr   expr
	texts  []string
	varied bool
}

// composed proposes a text template: fixed text around the values of sources, perhaps all in base64.
func (s *synth) composed(examples []example) expr {
	if !every(wants(examples), func(v *value) bool { return v.Kind() == jsontree.String && v.Text() != "" && len(v.Text()) < 2000 }) ||
		isTime(examples[0].want) {
		return nil
	}
	texts := each(wants(examples), (*value).Text)
	if x := s.template(examples, texts); x != nil {
		return x
	}
	decoded := each(wants(examples), func(v *value) string { return interp.Call("unbase64", v).Text() })
	if slices.Equal(decoded, texts) || strings.ContainsFunc(decoded[0], func(r rune) bool {
		return !unicode.IsPrint(r) || r == unicode.ReplacementChar
	}) {
		return nil
	}
	if x := s.template(examples, decoded); x != nil {
		for _, encoding := range []string{"base64", "base64url"} {
			if encoded := (model.Apply{Func: encoding, Of: x}); s.holds(encoded, examples) {
				return encoded
			}
		}
	}
	return nil
}

func (s *synth) pieces(examples []example, texts []string) []piece {
	var found []piece
	for i, src := range s.sources {
		if !every(examples, func(x example) bool {
			return x.values[i].IsScalar() && x.values[i].Kind() != jsontree.Bool && x.values[i].Text() != ""
		}) {
			continue
		}
		var spellings [][]string
		for _, f := range []string{"text", "escape", "query-escape", "slug", "lower", "upper", "base", "dir", "ext", "md5"} {
			p := piece{source: src, expr: model.Apply{Func: f, Of: src.expr}}
			for j, x := range examples {
				if text := interp.Call(f, x.values[i]).Text(); text != "" && strings.Contains(texts[j], text) {
					p.texts = append(p.texts, text)
				} else {
					break
				}
			}
			if len(p.texts) < len(examples) || some(spellings, func(other []string) bool { return slices.Equal(other, p.texts) }) {
				continue
			}
			spellings, p.varied = append(spellings, p.texts), len(unique(p.texts)) > 1
			telling := distinctive(jsontree.NewString(p.texts[0])) && !src.common &&
				(src.pointer != "" || identifying(src.name) || s.computing && naturalKeys.In(src.name))
			if s.computing && (f == "base" || f == "dir" || f == "ext" || !p.varied && len(examples) > 1 && (f != "text" || src.far == 0)) {
				continue
			}
			if p.varied && (f == "text" || len(p.texts[0]) > 2) || src.trusted && f == "text" ||
				telling && (f == "text" || len(p.texts[0]) > 3) ||
				len(examples) == 1 && f == "text" && idLike(src.name) {
				found = append(found, p)
			}
		}
	}
	rank := func(p piece) float64 {
		return weight(p.varied, 1e4) + float64(len(p.texts[0])) - p.source.far/2 + weight(p.source.pointer != "" || p.source.trusted, 0.4) +
			weight(idLike(p.source.name), 0.1)
	}
	slices.SortStableFunc(found, func(a, b piece) int { return int(1000 * (rank(b) - rank(a))) })
	return found
}

// template reads all the texts in step, taking a piece wherever each has it as a whole word.
func (s *synth) template(examples []example, texts []string) expr {
	pieces := s.pieces(examples, texts)
	if len(pieces) == 0 {
		return nil
	}
	budget := 4000
	var parse func(at []int) ([]piece, bool)
	parse = func(at []int) ([]piece, bool) {
		if budget--; budget < 0 {
			return nil, false
		}
		if at[0] == len(texts[0]) {
			return nil, slices.Equal(at, each(texts, func(text string) int { return len(text) }))
		}
		literal := piece{texts: slices.Repeat([]string{texts[0][at[0] : at[0]+1]}, len(texts))}
		for _, p := range append(slices.Clip(pieces), literal) {
			if next := p.advance(texts, at); next != nil {
				if rest, ok := parse(next); ok {
					return append(rest, p), true
				}
			}
		}
		return nil, false
	}
	parsed, _ := parse(make([]int, len(texts)))
	var parts model.Concat
	var literal strings.Builder
	for _, p := range slices.Backward(parsed) {
		if p.expr == nil {
			literal.WriteString(p.texts[0])
			continue
		}
		parts, s.used = append(parts, model.Text(literal.String()), p.expr), append(s.used, p.source)
		literal.Reset()
	}
	if parts == nil || len(parsed) == 1 {
		return nil
	}
	return append(parts, model.Text(literal.String()))
}

// advance returns the positions after the piece, or nil if some text does not have it next.
func (p piece) advance(texts []string, at []int) []int {
	for i, text := range texts {
		if !strings.HasPrefix(text[at[i]:], p.texts[i]) {
			return nil
		}
		end := at[i] + len(p.texts[i])
		if p.expr != nil && !p.varied && (joined(text, at[i]-1, at[i], -1) || joined(text, end, end-1, 1)) {
			return nil
		}
	}
	next := slices.Clone(at)
	for i := range next {
		next[i] += len(p.texts[i])
	}
	return next
}

// joined reports whether the character outside a piece's edge continues its word or its dotted number.
func joined(text string, outside, edge, direction int) bool {
	is := func(i int, class func(rune) bool) bool { return i >= 0 && i < len(text) && class(rune(text[i])) }
	word := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	return is(outside, word) && is(edge, word) ||
		is(edge, unicode.IsDigit) && is(outside, func(r rune) bool { return r == '.' }) && is(outside+direction, unicode.IsDigit)
}

// assembled proposes an object or a short array, each part explained on its own.
func (s *synth) assembled(examples []example) expr {
	sample := examples[0].want
	if !every(wants(examples), func(v *value) bool {
		return v.Kind() == sample.Kind() && (v.Kind() == jsontree.Object || v.Kind() == jsontree.Array && v.Len() == sample.Len())
	}) {
		return nil
	}
	if sample.Kind() == jsontree.Array {
		parts := make(model.Array, sample.Len())
		for i := range parts {
			parts[i] = s.part(s.name, examples, func(v *value) *value { return v.Index(i) })
		}
		return parts
	}
	object := &model.Object{}
	for _, name := range unique(slices.Concat(each(wants(examples), (*value).Names)...)) {
		object.Fields = append(object.Fields, model.Field{Name: name, Value: s.part(name, examples, func(v *value) *value {
			return v.Get(name)
		})})
	}
	return object
}

// rebuilt is assembled, provided that some part of the value comes from a source.
func (s *synth) rebuilt(examples []example) expr {
	if examples[0].want.Len() == 0 {
		return nil
	}
	trial := *s
	trial.used = nil
	x := trial.assembled(examples)
	if len(trial.used) == 0 || trial.guessed {
		return nil
	}
	s.used = append(s.used, trial.used...)
	return x
}

// part explains one part of each example's value.
func (s *synth) part(name string, examples []example, of func(*value) *value) expr {
	inner := &synth{sources: s.sources, name: name, creating: s.creating ||
		s.updating, computing: s.computing, quoting: s.quoting, tickets: s.tickets, depth: int(weight(s.computing, 2))}
	x := inner.shape(each(examples, func(x example) example { return example{x.situation, of(x.want)} }))
	s.used, s.guessed = append(s.used, inner.used...), s.guessed || inner.guessed
	return x
}

// shape is fitOrGuess for whole bodies: it looks inside objects even when they were always the same.
func (s *synth) shape(examples []example) expr {
	if some(wants(examples), func(v *value) bool { return v.Len() > 0 }) && len(scalars(examples[0].want)) < 200 {
		s.depth++
		x := s.copied(examples)
		if s.depth--; x == nil {
			x = s.extended(examples)
		}
		if x == nil {
			x = s.assembled(examples)
		}
		if x != nil {
			return x
		}
	}
	return s.fitOrGuess(examples)
}

// extended proposes a list that is an earlier or sent one with one more object, or a sent list with its objects filled in.
func (s *synth) extended(examples []example) expr {
	if s.computing || !some(wants(examples), func(v *value) bool { return v.Index(0).Kind() == jsontree.Object }) {
		return nil
	}
	var bases []source
	if s.updating {
		bases = append(bases, source{expr: model.Old(s.column.Name)})
	}
	for i, src := range s.sources {
		if src.pointer != "" && some(examples, func(x example) bool { return x.values[i].Len() > 0 && x.values[i].Kind() == jsontree.Array }) &&
			s.affinity(src.name) > 0.4 {
			bases = append(bases, src)
		}
	}
	for _, base := range bases {
		var added []example
		for _, x := range examples {
			if extra := without(interp.Items(x.want), interp.Items(x.env.Eval(base.expr))); len(extra) == 1 {
				added = append(added, example{x.situation, extra[0]})
			}
		}
		trial := *s
		if len(added) > 0 && s.column != nil {
			item := trial.part(s.name, added, func(v *value) *value { return v })
			if x := (model.Put{Into: base.expr, Items: item, Key: s.column.itemKey()}); s.holds(x, examples) ||
				len(added) == len(examples) && !trial.guessed && base.pointer == "" && s.grows(examples) {
				s.used = append(trial.used, base)
				return x
			}
		}
		if x := s.filled(base, examples); x != nil {
			return x
		}
	}
	return nil
}

func (s *synth) grows(examples []example) bool {
	return every(examples, func(x example) bool { return x.want.Len() == s.old(x).Len()+1 })
}

func (s *synth) filled(list source, examples []example) expr {
	given := keep(examples, func(x example) bool { return x.env.Eval(list.expr) != nil })
	if list.pointer == "" || !every(given, func(x example) bool { return x.env.Eval(list.expr).Len() == x.want.Len() }) {
		return nil
	}
	var calls []*call
	for _, x := range given {
		calls = append(calls, each(x.env.Eval(list.expr).Items(), x.call.forItem)...)
	}
	inner := &synth{sources: append(argumentSources(calls), keep(s.sources, func(src source) bool {
		return src.pointer == ""
	})...), name: s.name, creating: true}
	for i, src := range inner.sources {
		inner.sources[i].far += weight(!within(src.pointer, "/item"), 0.3)
	}
	var items []example
	for _, x := range given {
		for _, want := range x.want.Items() {
			env := withRow(x.env, x.env.Row)
			env.Args = calls[len(items)].args
			items = append(items, example{situate(x.call, env, inner.sources), want})
		}
	}
	if len(items) == 0 {
		return nil
	}
	x, rest := model.Map{Of: list.expr, Value: inner.shape(items)}, s.otherwise
	if others := keep(examples, func(x example) bool { return x.env.Eval(list.expr) == nil }); len(others) > 0 {
		rest = s.fitOrGuess(others)
	}
	s.used, s.guessed = append(s.used, list), s.guessed || inner.guessed
	if s.depth == 1 {
		s.direct = &setter{column: s.column, pointer: list.pointer, convert: func(of expr) expr { return model.Map{Of: of, Value: x.Value} }}
	}
	if rest == nil {
		return x
	}
	return model.Coalesce{x, rest}
}

// forItem returns the call as one item of its bulk argument sees it.
func (c *call) forItem(item *value) *call {
	part := *c
	part.args = c.args.With("item", item)
	part.leaves = leavesOf("", part.args)
	return &part
}

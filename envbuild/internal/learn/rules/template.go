package rules

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(
		proposer{
			Name:    "template",
			Doc:     "fixed text around other values, perhaps all in base64",
			Least:   weight.Faint,
			Propose: (*Problem).Templates,
		},
	)
}

// piece is a source as it would appear within each example's text.
type piece struct {
	source *Source
	expr   model.Expr
	texts  []string
	varied bool
}

const longestTemplate = 2000

// Templates proposes a text template.
func (p *Problem) Templates() []Candidate {
	wants := p.wants()
	if data.IsTime(wants[0]) || !seq.Every(wants, func(v *data.Value) bool {
		return v.Kind() == jsontree.String && v.Text() != "" && len(v.Text()) < longestTemplate
	}) {
		return nil
	}
	texts := seq.Map(wants, (*data.Value).Text)
	if found := p.template(texts); found != nil {
		return found
	}
	decode := func(v *data.Value) string { return interp.Call("unbase64", v).Text() }
	binary := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if plain := decode(wants[0]); plain == texts[0] || strings.ContainsFunc(plain, binary) {
		return nil
	}
	for _, c := range p.template(seq.Map(wants, decode)) {
		for _, encoding := range []string{"base64", "base64url"} {
			if encoded := (model.Apply{Func: encoding, Of: c.Rule.Expr}); p.Holds(encoded, p.Examples) {
				return offer(encoded, c.Cost+weight.Conversion, c.Rule.Uses...)
			}
		}
	}
	return nil
}

var spellings = []string{"text", "escape", "query-escape", "slug", "lower", "upper", "base", "dir", "ext", "md5"}

// pieces returns the spellings of sources that every text has, the likeliest first.
func (p *Problem) pieces(texts []string) []piece {
	var found []piece
	letters, _ := alphanumerics(texts[0])
	hashed := len(texts[0]) >= 32 && longHex.MatchString(texts[0])
	for _, src := range p.relevant() {
		if !seq.Every(p.Examples, func(x Example) bool {
			v := x.Value(src)
			return v.Kind() != jsontree.Bool &&
				v.Text() != ""
		}) {
			continue
		}
		first := p.Examples[0].Value(src).Text()
		own, ascii := alphanumerics(first)
		whole, parted, from := own&^letters == 0 || !ascii, !p.Computing && strings.ContainsAny(first, "/."), len(found)
		for _, f := range spellings {
			if part := f == "base" || f == "dir" || f == "ext"; f == "md5" && !hashed || part && !parted ||
				!part && f != "md5" && !whole {
				continue
			}
			one := p.spell(src, f, texts)
			if one.texts != nil && p.tells(one, f) &&
				!seq.Some(found[from:], func(other piece) bool { return slices.Equal(other.texts, one.texts) }) {
				found = append(found, one)
			}
		}
	}
	return seq.SortedBy(found, func(one piece) weight.Bits {
		return one.source.Far/2 - weight.Certain.If(one.varied) - weight.Character.Each(len(one.texts[0])) -
			weight.Slight.If(one.source.IsArgument() || one.source.Trusted) -
			weight.Tie.If(lexicon.IDLike(one.source.Name))
	})
}

var longHex = regexp.MustCompile(`[0-9a-f]{32}`)

// spell returns a source under a function, with no texts unless each example's text has it.
func (p *Problem) spell(src *Source, function string, texts []string) piece {
	one := piece{source: src}
	for i, x := range p.Examples {
		text := interp.Call(function, x.Value(src)).Text()
		if text == "" || !strings.Contains(texts[i], text) {
			return piece{}
		}
		one.texts, one.varied = append(one.texts, text), one.varied || i > 0 && text != one.texts[0]
	}
	one.expr = model.Apply{Func: function, Of: src.Expr}
	return one
}

// tells reports whether finding a piece in the texts is unlikely to be chance.
func (p *Problem) tells(one piece, function string) bool {
	src, plain, length := one.source, function == "text", len(one.texts[0])
	if p.Computing && !one.varied && len(p.Examples) > 1 && (!plain || src.Far == 0) {
		return false
	}
	striking := data.Distinctive(jsontree.NewString(one.texts[0])) && !src.Common &&
		(src.IsArgument() || lexicon.Identifying(src.Name) || p.Computing && lexicon.NaturalKeys.In(src.Name))
	return one.varied && (plain || length > 2) || striking && (plain || length > 3) ||
		plain && (src.Trusted || len(p.Examples) == 1 && lexicon.IDLike(src.Name))
}

// template reads all the texts in step, taking a piece wherever each has it as a whole word.
func (p *Problem) template(texts []string) []Candidate {
	pieces := p.pieces(texts)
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
			return nil, slices.Equal(at, seq.Map(texts, func(text string) int { return len(text) }))
		}
		literal := piece{texts: slices.Repeat([]string{texts[0][at[0] : at[0]+1]}, len(texts))}
		for _, one := range append(slices.Clip(pieces), literal) {
			if next := one.advance(texts, at); next != nil {
				if rest, ok := parse(next); ok {
					return append(rest, one), true
				}
			}
		}
		return nil, false
	}
	parsed, _ := parse(make([]int, len(texts)))
	var parts model.Concat
	var uses []*Source
	var literal strings.Builder
	for _, one := range slices.Backward(parsed) {
		if one.expr == nil {
			literal.WriteString(one.texts[0])
			continue
		}
		parts, uses = append(parts, model.Text(literal.String()), one.expr), append(uses, one.source)
		literal.Reset()
	}
	if parts == nil || len(parsed) == 1 {
		return nil
	}
	fixed := weight.Character.Each(len(parsed) - len(uses))
	if p.Computing {
		fixed = min(fixed, weight.StoredValue/2)
	}
	return offer(append(parts, model.Text(literal.String())), weight.Faint+weight.Piece.Each(len(uses))+fixed, uses...)
}

// advance returns the positions after the piece, or nil if some text does not have it next.
func (one piece) advance(texts []string, at []int) []int {
	for i, text := range texts {
		end := at[i] + len(one.texts[i])
		if !strings.HasPrefix(text[at[i]:], one.texts[i]) ||
			one.expr != nil && !one.varied && (joined(text, at[i]-1, at[i], -1) || joined(text, end, end-1, 1)) {
			return nil
		}
	}
	next := slices.Clone(at)
	for i := range next {
		next[i] += len(one.texts[i])
	}
	return next
}

// joined reports whether the character outside a piece's edge continues its word or its dotted number.
func joined(text string, outside, edge, direction int) bool {
	is := func(i int, class func(rune) bool) bool { return i >= 0 && i < len(text) && class(rune(text[i])) }
	word := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	return is(outside, word) && is(edge, word) ||
		is(edge, unicode.IsDigit) && is(outside, func(r rune) bool { return r == '.' }) &&
			is(outside+direction, unicode.IsDigit)
}

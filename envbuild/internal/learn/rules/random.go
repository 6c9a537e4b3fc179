package rules

import (
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "random", Doc: "an id drawn at random, of the same form", Least: weight.Random,
		Propose: random})
}

var randomTail = regexp.MustCompile(`[0-9A-Za-z]{6,}$`)

const hexDigits = "0123456789abcdef"

func random(p *Problem) []Candidate {
	col, texts := p.Column, seq.Map(p.wants(), (*data.Value).Text)
	if p.Computing || col == nil && !p.Creating || seq.Some(p.Examples, p.Unchanged) ||
		!seq.Every(p.wants(), data.Is(jsontree.String)) ||
		len(seq.Unique(texts)) < len(texts) || col != nil && (col.Ref != nil || !col.IsUnique() || !col.IsScalar()) {
		return nil
	}
	if seq.Every(texts, words.IsUUID) {
		return offer(model.Random{Form: "????????-????-4???-!???-????????????", Alphabet: hexDigits}, weight.Random)
	}
	isKey := col != nil && col == col.Table.Key && lexicon.IDLike(p.Name)
	tail := randomTail.FindString(texts[0])
	prefix := strings.TrimSuffix(texts[0], tail)
	if isKey && (tail == "" || !seq.Every(texts, func(text string) bool { return strings.HasPrefix(text, prefix) })) {
		prefix, tail = "", texts[0]
	}
	drawn := strings.Join(seq.Map(texts, func(text string) string { return strings.TrimPrefix(text, prefix) }), "")
	alphabet := alphabetOf(drawn)
	if alphabet == "" || !isKey &&
		(tail == "" || len(drawn) != len(tail)*len(texts) || !strings.ContainsAny(drawn, hexDigits[:10]) ||
			len(texts) == 1 && len(tail) < 12) {
		return nil
	}
	form := strings.NewReplacer("?", "_", "!", "_").Replace(prefix) + strings.Repeat("?", len(tail))
	return offer(model.Random{Form: form, Alphabet: alphabet}, weight.Random+weight.Character.Each(len(prefix)))
}

func alphabetOf(drawn string) string {
	if isHex(drawn) {
		return hexDigits
	}
	classes := []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", hexDigits[:10]}
	return strings.Join(seq.Keep(classes, func(class string) bool { return strings.ContainsAny(drawn, class) }), "")
}

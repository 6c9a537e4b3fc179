package manifest

import (
	"cmp"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

var envelopeWords = seq.Words("data item result record value node edge content body payload response")

// nameClue is a value, and whether another parameter followed it.
type nameClue struct {
	value   string
	leading bool
}

// name calls a parameter after its collection, or else after the field that shows its values.
func (p *place) name(lines []*line, spanField string) {
	if len(lines) == 0 {
		return
	}
	rule, name := observedIdentity, ""
	first := lines[0].segments[p.at]
	switch {
	case first.spans:
		name = cmp.Or(lastWord(spanField), "path")
	case (first.proposedBy == afterUIDLiteral || first.proposedBy == opaqueToken) &&
		seq.Every(lines, func(l *line) bool {
			return l.segments[p.at].proposedBy == first.proposedBy || !l.succeeded()
		}):
		rule, name = first.proposedBy, "uid"
	default:
		name = p.nameFromData(lines)
	}
	for _, l := range lines {
		l.segments[p.at].rule, l.segments[p.at].name = rule, cut(name, maxName)
	}
}

func (p *place) nameFromData(lines []*line) string {
	// In /repos/{owner}/{repo} the collection names the last parameter of the run.
	leading := seq.Some(lines, func(l *line) bool {
		return len(l.segments) > p.at+1 && l.segments[p.at+1].rule == observedIdentity
	}) &&
		!seq.Some(lines, func(l *line) bool { return len(l.segments) == p.at+1 && p.repeats(l) })
	var fields, holders, elsewhere, types []string
	values := seq.GroupBy(lines, func(l *line) string { return l.segments[p.at].value() })
	for _, same := range values {
		value := same[0].segments[p.at].value()
		elsewhere = append(elsewhere, p.names[nameClue{value, leading}])
		for _, s := range seq.Keep(p.of(value), func(s sighting) bool {
			return !s.sent && (identifying(s.field) || slices.Contains(same, s.line) && s.subject())
		}) {
			if !p.here[s.line] {
				if noun := s.line.noun(); s.depth == 1 && isPlural(noun) {
					types = append(types, identifier(oneOf(noun)))
				}
				continue
			}
			fields = append(fields, identifier(oneOf(s.field)))
			if holder := identifier(oneOf(s.holder)); !envelopeWords[holder] && !concerns(holder, p.noun) {
				holders = append(holders, holder)
			}
		}
	}
	field, name := commonest(fields), ""
	nounUsed := !p.named && (p.top || p.answered)
	switch {
	case leading:
		name = commonest(holders)
	case isPlural(p.noun) && !nounUsed:
		name = identifier(oneOf(p.noun))
		if opaque := field == "" && p.opaque(lines); name != "" && (words.IDs[lastWord(field)] || opaque) {
			name += "_id"
		}
	}
	if name == "" {
		return cmp.Or(commonest(elsewhere), field, commonest(types), "id")
	}
	for _, same := range values {
		if clue := (nameClue{same[0].segments[p.at].value(), leading}); p.names[clue] == "" {
			p.names[clue] = name
		}
	}
	return name
}

// commonest returns the most frequent name that is not empty, and the earliest of those that tie.
func commonest(names []string) (best string) {
	most := 0
	for _, same := range seq.GroupBy(names, func(name string) string { return name }) {
		if same[0] != "" && len(same) > most {
			best, most = same[0], len(same)
		}
	}
	return best
}

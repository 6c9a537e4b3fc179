package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
)

const (
	afterUIDLiteral  = "after-uid-literal"
	opaqueToken      = "opaque-token"
	siblingVariance  = "sibling-variance"
	prefixVariance   = "prefix-variance"
	observedIdentity = "observed-identity"
)

type formatRule struct {
	rule, name string
	fits       func(string) bool
}

var formatRules = []formatRule{
	{"numeric", "id", allDigits},
	{"uuid", "uuid", words.IsUUID},
	{"hex", "hash", regexp.MustCompile(`^(?i)[0-9a-f]{32,}$`).MatchString},
	{"iso-date", "date", func(s string) bool { _, err := time.Parse(time.DateOnly, s); return err == nil }},
}

var stopWords = seq.Words("search settings errors list members versions health merged usage checks dto markdown")

// OptInRules lists the template rules that apply only when named, in the order in which they run.
func OptInRules() []string {
	return []string{afterUIDLiteral, opaqueToken, siblingVariance, prefixVariance, observedIdentity}
}

func isFormatRule(rule string) bool {
	return seq.Some(formatRules, func(f formatRule) bool { return f.rule == rule })
}

// CheckRules refuses an unknown or repeated template rule.
func CheckRules(rules []string) error {
	for i, rule := range rules {
		issue := fault.Issue{Path: []any{"view", "template_rules", i}, Reason: "invalid_value",
			Expected: strings.Join(OptInRules(), ", ")}
		switch {
		case !isFormatRule(rule) && !slices.Contains(OptInRules(), rule):
			issue.Message = fmt.Sprintf("there is no template rule %q", rule)
		case slices.Contains(rules[:i], rule):
			issue.Message = fmt.Sprintf("the template rule %q is named twice", rule)
		default:
			continue
		}
		return fault.Invalid("inspect_analysis_view", "Name each rule at most once, from: "+issue.Expected+".", issue)
	}
	return nil
}

func formatSegment(raw string) segment {
	for _, f := range formatRules {
		if f.fits(raw) {
			return segment{raw: raw, rule: f.rule, name: f.name}
		}
	}
	return segment{raw: raw}
}

func applyRules(lines []*line, rules []string) {
	steps := map[string]func([]*line){
		afterUIDLiteral: markAfterUID, opaqueToken: markOpaqueTokens, siblingVariance: mergeSiblings,
		prefixVariance: joinByPrefix, observedIdentity: observeIdentity,
	}
	for _, rule := range OptInRules() {
		if slices.Contains(rules, rule) {
			steps[rule](lines)
		}
	}
}

func (s segment) optIn() bool { return s.rule != "" && !isFormatRule(s.rule) }

// open reports whether a segment is a literal that a rule may take.
func (s segment) open() bool { return s.rule == "" && s.raw != "" && !stopWords[s.raw] }

func markAfterUID(lines []*line) {
	for _, l := range lines {
		for i := 1; i < len(l.segments); i++ {
			if s := &l.segments[i]; l.segments[i-1].text() == "uid" && s.open() {
				s.rule, s.name = afterUIDLiteral, "uid"
			}
		}
	}
}

func markOpaqueTokens(lines []*line) {
	for _, l := range lines {
		for i := range l.segments {
			if s := &l.segments[i]; s.open() && len(s.raw) >= 12 && classesOf(s.raw) == lowers|digits &&
				!isVersion(s.raw) {
				s.rule, s.name = opaqueToken, "uid"
			}
		}
	}
}

// mergeSiblings looks at routes of one method that differ in one position.
func mergeSiblings(lines []*line) {
	for i := 2; len(lines) > 0; i++ {
		lines = seq.Keep(lines, func(l *line) bool { return len(l.segments) > i })
		for _, siblings := range seq.GroupBy(lines, func(l *line) string {
			return l.Method + pattern(l.segments[:i]) + " " + pattern(l.segments[i+1:])
		}) {
			mergePosition(siblings, i)
		}
	}
}

func mergePosition(siblings []*line, i int) {
	open := seq.Keep(siblings, func(l *line) bool { return l.segments[i].open() })
	var merged segment
	if at := slices.IndexFunc(siblings, func(l *line) bool { return l.segments[i].optIn() }); at >= 0 {
		merged = siblings[at].segments[i]
	} else {
		literals := seq.GroupBy(open, func(l *line) string { return l.segments[i].raw })
		allHold := func(marks string) bool {
			return seq.Every(open, func(l *line) bool { return strings.ContainsAny(l.segments[i].raw, marks) })
		}
		before := siblings[0].segments[i-1]
		plural := before.rule == "" && strings.HasSuffix(before.raw, "s")
		if (len(literals) < 2 || !allHold("0123456789:")) && (len(literals) < 3 || !plural || !allHold("-")) {
			return
		}
		merged = segment{rule: siblingVariance, name: "id"}
		if plural {
			merged.name = identifier(singular(before.raw) + "_id")
		}
	}
	for _, l := range open {
		l.segments[i].rule, l.segments[i].name = merged.rule, merged.name
	}
}

// joinByPrefix lets a literal follow the opt-in parameter that other routes have in its place.
func joinByPrefix(lines []*line) {
	for i := 0; len(lines) > 0; i++ {
		lines = seq.Keep(lines, func(l *line) bool { return len(l.segments) > i })
		for _, group := range seq.GroupBy(lines, func(l *line) string { return pattern(l.segments[:i]) }) {
			var param segment
			var observed []string
			for _, l := range group {
				if s := l.segments[i]; s.optIn() && (param.rule == "" || param.name == s.name) {
					param, observed = s, append(observed, s.raw)
				}
			}
			observed = seq.SortedSet(observed)
			for _, l := range group {
				if s := &l.segments[i]; s.open() && !isVersion(s.raw) && resembles(s.raw, observed) {
					s.rule, s.name = param.rule, param.name
				}
			}
		}
	}
}

// resembles reports whether a value is one of the observed ones, or is spelled as they are.
func resembles(value string, observed []string) bool {
	own, all, oneLength := classesOf(value), classes(0), len(value) >= 8 && len(observed) > 0
	for _, o := range observed {
		if o == value || own&digits != 0 && len(o) == len(value) && classesOf(o) == own {
			return true
		}
		all |= classesOf(o)
		oneLength = oneLength && len(o) == len(value)
	}
	return oneLength && own&^all == 0
}

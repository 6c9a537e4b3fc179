package manifest

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

var (
	// standIns take an id's place in a route without being one.
	standIns = seq.Words(
		`me self my mine own current all any new none latest recent random bulk batch count total search query ` +
			`filter list`)
	// routeNouns are so common in routes that a name which spells one needs more proof than others do.
	routeNouns = seq.Words(`
		settings errors members versions version health merged usage checks dto markdown admin auth default public
		private home internal config configuration preferences profile avatar password session sessions token tokens
		comments labels tags events history activity summary status counters metrics schema meta metadata options
		permissions export download raw active archived closed completed pending unread trash deleted favorites
		starred shared popular pinned drafts templates`)

	apiWords       = seq.Words("api apis rest")
	formatSuffixes = seq.Words(".json .xml .csv .yaml .yml .rss .atom .ics .pdf .html .diff .patch")
	numberedName   = regexp.MustCompile(`^[A-Za-z][\w-]*[-_]\d+$|^\d+-[A-Za-z]`)
	prefixedID     = regexp.MustCompile(`^[a-z]{1,8}_[A-Za-z0-9]*\d[A-Za-z0-9]*$`)
	emailAddress   = regexp.MustCompile(`^[^@]+@[^@]+\.[A-Za-z]+$`)
	fileName       = regexp.MustCompile(`\.[a-z][a-z0-9]{0,5}$`)
)

// routeWord reports whether a segment is likelier a word of the API than a name that somebody chose.
func routeWord(value string) bool {
	word := strings.ToLower(value)
	return standIns[word] || routeNouns[word] || readVerbs[word] || writeVerbs[word] ||
		strings.HasPrefix(word, "by-") || strings.HasPrefix(word, "by_") ||
		word == "-" || len(word) > 1 && strings.ContainsAny(word[:1], "_$@") && plain(word[1:]) &&
		(word[0] != '@' || standIns[word[1:]])
}

// command reports whether a segment opens with a verb, as set-tag and findByStatus do.
func command(value string) bool {
	all := words.Split(value)
	return len(all) > 0 && (readVerbs[all[0]] || writeVerbs[all[0]])
}

// plain reports whether a value is made of words alone.
func plain(value string) bool { return classesOf(value)&(digits|others) == 0 && !generated(value) }

func versionLike(value string) bool {
	return bareVersion.MatchString(value) && !allDigits(value) ||
		isVersion(value) && len(value) <= 9 && classesOf(value)&uppers == 0
}

// generated reports whether a value is spelled as no route word is: a token, an address or free text.
func generated(value string) bool {
	if numberedName.MatchString(value) || len(value) >= 7 && prefixedID.MatchString(value) ||
		emailAddress.MatchString(value) ||
		strings.ContainsFunc(value, func(c rune) bool { return c > unicode.MaxASCII || c == ' ' || c == '/' }) {
		return true
	}
	// Words change between letters, digits and cases a few times at most; tokens do all the time.
	var digitEdges, capitals, run, longestRun int
	previous := classes(0)
	for _, c := range value {
		class := classOf(c)
		if both := class | previous; both&digits != 0 && both&(lowers|uppers) != 0 {
			digitEdges++
		}
		if class == uppers && previous == lowers {
			capitals++
		}
		if run++; class != digits {
			run = 0
		}
		previous, longestRun = class, max(longestRun, run)
	}
	return !versionLike(value) &&
		(digitEdges >= 3 || longestRun >= 4 || digitEdges > 0 && capitals > 1 ||
			capitals >= 2 && capitals*4 >= len(value))
}

func isPlural(word string) bool {
	word = strings.ToLower(word)
	return word == "people" || word == "children" || len(word) > 3 && strings.HasSuffix(word, "s") &&
		!seq.Some([]string{"ss", "us", "sis", "ias"}, func(end string) bool { return strings.HasSuffix(word, end) })
}

// oneOf is a noun's singular.
func oneOf(word string) string {
	if stem, found := strings.CutSuffix(word, "lves"); found {
		return stem + "lf"
	}
	return words.Singular(word)
}

// cutSuffix parts a last segment from a format such as ".json" or a verb such as ":cancel".
func cutSuffix(text string) (stem, suffix string) {
	if at := strings.LastIndexAny(text, ".:"); at > 0 && at < len(text)-1 {
		if suffix = text[at:]; formatSuffixes[suffix] || suffix[0] == ':' && plain(suffix[1:]) {
			return text[:at], suffix
		}
	}
	return text, ""
}

func isDigit(c rune) bool { return c >= '0' && c <= '9' }
func isLower(c rune) bool { return c >= 'a' && c <= 'z' }
func isUpper(c rune) bool { return c >= 'A' && c <= 'Z' }

func allDigits(s string) bool { return classesOf(s) == digits }

// classes is a set of kinds of character.
type classes uint8

const (
	lowers classes = 1 << iota
	uppers
	digits
	joiners // hyphens and underscores
	others
)

func classOf(c rune) classes {
	switch {
	case isLower(c):
		return lowers
	case isUpper(c):
		return uppers
	case isDigit(c):
		return digits
	case c == '-' || c == '_':
		return joiners
	}
	return others
}

func classesOf(s string) (set classes) {
	for _, c := range s {
		set |= classOf(c)
	}
	return set
}

// identifier spells a name in [a-z0-9_], keeping its words apart.
func identifier(name string) string {
	return strings.Trim(notNameText.ReplaceAllString(strings.Join(words.Split(name), "_"), "_"), "_")
}

func isVersion(s string) bool { return len(s) > 1 && s[0] == 'v' && isDigit(rune(s[1])) }

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "ss"):
		return word
	}
	return strings.TrimSuffix(word, "s")
}

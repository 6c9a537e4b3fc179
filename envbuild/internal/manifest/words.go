package manifest

import (
	"strings"
	"unicode"
)

var (
	readVerbs = wordSet(`search query filter count list get paginate find fetch read lookup show view describe browse
		aggregate suggest autocomplete exists preview validate ping info stat stats retrieve scroll select tell`)
	writeVerbs = wordSet(`create add insert new update edit modify set put patch save upsert replace delete del remove destroy drop
		clear purge reset rename move copy clone duplicate import upload mark unmark toggle archive unarchive restore
		open close reopen start stop pause resume cancel enable disable assign unassign attach detach append increment
		send submit publish approve reject merge complete subscribe unsubscribe follow unfollow star unstar pin unpin
		lock unlock invite register login logout revoke refresh sync transition transfer reorder write change`)
)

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

// words splits a name at punctuation and changes of case, and lowercases it.
func words(name string) []string {
	var found []string
	for _, part := range strings.FieldsFunc(name, func(c rune) bool { return classOf(c) >= joiners }) {
		start := 0
		for i := 1; i < len(part); i++ {
			// An acronym ends before the capital of the next word, but keeps a plural's "s".
			nextWord := i+1 < len(part) && isLower(rune(part[i+1])) && part[i+1:] != "s"
			if isUpper(rune(part[i])) && (!isUpper(rune(part[i-1])) || nextWord) {
				found, start = append(found, strings.ToLower(part[start:i])), i
			}
		}
		found = append(found, strings.ToLower(part[start:]))
	}
	return found
}

// identifier spells a name in [a-z0-9_], keeping its words apart.
func identifier(name string) string { return strings.Join(words(name), "_") }

func isVersion(s string) bool { return len(s) > 1 && s[0] == 'v' && unicode.IsDigit(rune(s[1])) }

func singular(word string) string {
	switch {
	case strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case strings.HasSuffix(word, "ss"):
		return word
	}
	return strings.TrimSuffix(word, "s")
}

// verbOf says what a name's verb does: the first verb counts, as in getOpenTasks or tasks.list.
func verbOf(name string) (reads, writes bool) {
	// In list.create and lists:delete the verb is the last part.
	if at := strings.LastIndexAny(name, ".:/"); at >= 0 {
		if reads, writes = verbOf(name[at+1:]); reads || writes {
			return reads, writes
		}
		return verbOf(name[:at])
	}
	all := words(name)
	for i, word := range all {
		if writeVerbs[word] {
			return false, true
		}
		if readVerbs[word] {
			// getOrCreate writes, and so does list_delete.
			last := all[len(all)-1]
			writes = i < len(all)-1 && writeVerbs[last] && last != "open" && last != "new"
			return !writes, writes
		}
	}
	return false, false
}

// Package words compares the names that APIs give things, whatever their case, separators or number.
package words

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
)

// Split returns the lower-case words of a name in any of snake, kebab, dotted or camel case.
func Split(name string) []string {
	var words []string
	runes := []rune(name)
	start := 0
	flush := func(end int) {
		if end > start {
			words = append(words, strings.ToLower(string(runes[start:end])))
		}
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			flush(i)
			start = i + 1
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || opensWord(runes[i+1:])):
			flush(i)
			start = i
		}
	}
	flush(len(runes))
	return words
}

// opensWord tells "URLPath" from "IDs" by what follows a capital.
func opensWord(rest []rune) bool {
	return len(rest) > 1 && unicode.IsLower(rest[0]) && unicode.IsLower(rest[1])
}

// analysis is a name taken apart.
type analysis struct {
	stems, telling []string
	folded, plain  string
}

// The same few names are compared over and over. Requests can bring any number of new ones, so the cache is capped.
var (
	analyses sync.Map
	analysed atomic.Int32
)

func analyse(name string) *analysis {
	const mostNames, longestName = 1 << 14, 96
	if known, ok := analyses.Load(name); ok {
		return known.(*analysis)
	}
	a := &analysis{stems: slices.Clip(unglue(Split(name)))}
	for i, word := range a.stems {
		if a.stems[i] = Singular(word); !strings.Contains(filler, " "+a.stems[i]+" ") {
			a.telling = append(a.telling, a.stems[i])
		}
	}
	a.folded, a.plain = strings.Join(a.stems, ""), strings.Join(Split(name), "")
	if len(name) <= longestName && analysed.Load() < mostNames {
		analysed.Add(1)
		analyses.Store(strings.Clone(name), a)
	}
	return a
}

// unglue takes apart names such as "hostid" and "groupids".
func unglue(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	end := len(words) - 1
	noun, glued := strings.CutSuffix(strings.TrimSuffix(words[end], "s"), "id")
	if !glued || len(noun) < 3 ||
		strings.Contains(" val inval unpa prepa andro liqu sol rap hybr flu avo squ pyram ", " "+noun+" ") {
		return words
	}
	return append(words[:end], noun, "id")
}

// Stems returns the words of a name in the singular. The caller must not change the slice.
func Stems(name string) []string { return analyse(name).stems }

// Fold returns a spelling that is equal for "leadIds", "lead_id" and "LEAD-ID".
func Fold(name string) string { return analyse(name).folded }

// Plain returns a spelling that is equal for "leadId" and "lead_id", but not for their plurals, or for "_lead_id".
func Plain(name string) string {
	if strings.HasPrefix(name, "_") {
		return name
	}
	return analyse(name).plain
}

var irregular = map[string]string{"people": "person", "children": "child", "indices": "index"}

// Singular undoes English plurals.
func Singular(word string) string {
	switch {
	case irregular[word] != "":
		return irregular[word]
	case len(word) > 4 && strings.HasSuffix(word, "ies") && word != "movies" && word != "series" && word != "cookies":
		return word[:len(word)-3] + "y"
	case hasSuffix(word, "elves", "alves", "eaves"):
		return word[:len(word)-3] + "f"
	case hasSuffix(word, "sses", "shes", "ches", "xes", "atuses", "iases"):
		return word[:len(word)-2]
	case len(word) > 2 && strings.HasSuffix(word, "s") && !hasSuffix(word, "ss", "us", "is", "ias", "has"):
		return word[:len(word)-1]
	}
	return word
}

func hasSuffix(word string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(word, s) })
}

// Set is a vocabulary of folded names.
type Set map[string]bool

// NewSet returns the set of the space-separated names.
func NewSet(names string) Set {
	set := Set{}
	for name := range strings.FieldsSeq(names) {
		set[Fold(name)] = true
	}
	return set
}

// Has reports whether the whole name is in the set.
func (s Set) Has(name string) bool { return s[Fold(name)] }

// In reports whether any word of the name is in the set.
func (s Set) In(name string) bool {
	return slices.ContainsFunc(Stems(name), func(word string) bool { return s[word] })
}

// filler words say little about what a name stands for.
const filler = " id uuid uid pk at on by is the new of "

// Affinity rates from 0 to 1 how likely two names stand for the same thing. Only equal names get 1.
func Affinity(a, b string) float64 {
	x, y := analyse(a), analyse(b)
	if x.folded == "" || y.folded == "" {
		return 0
	}
	if x.folded == y.folded {
		return 1
	}
	left, right := x.telling, y.telling
	if len(left) == 0 || len(right) == 0 {
		if x.stems[len(x.stems)-1] == y.stems[len(y.stems)-1] {
			return 0.3
		}
		return 0
	}
	shared := 0
	for _, word := range left {
		if slices.ContainsFunc(right, func(other string) bool { return Akin(word, other) }) {
			shared++
		}
	}
	return 0.9 * float64(min(shared, len(right))) / float64(max(len(left), len(right)))
}

// Akin reports whether two words are forms of one: "repo" and "repository", "assigned" and "assignee".
func Akin(a, b string) bool {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	shorter := min(len(a), len(b))
	return a == b || shorter >= 5 && (strings.HasSuffix(a, b) || strings.HasSuffix(b, a)) ||
		n == shorter && n >= 3 && (n >= 4 || max(len(a), len(b)) > 7) ||
		n >= 5 && n >= shorter-3
}

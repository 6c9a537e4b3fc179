package judge

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/jsontree"
)

// shownValue is how many characters of a value a difference shows.
const shownValue = 120

// matcher compares the two answers to one call.
type matcher struct {
	*ledger
	now time.Time // when the application answered; zero if unknown
}

// learn pairs the generated values that two answers show in the same places. Outside the answer to a
// write it does so only in objects that otherwise agree, so that a list in the wrong order pairs nothing.
func (j *matcher) learn(want, got *jsontree.Value, field string, trusted bool) {
	switch {
	case want.Kind() != got.Kind(), !trusted && len(j.made) == 0 && jsontree.Identical(want, got):
	case want.Kind() == jsontree.Object:
		own := trusted || j.mostlyAgree(want, got)
		// Ids come first, since the other members may be composed from them.
		for _, ids := range []bool{true, false} {
			for name, member := range want.Members() {
				if isID := isIDField(name) && member.IsScalar(); isID == ids && (own || !member.IsScalar()) {
					j.learn(member, got.Get(j.nameIn(got, name, field)), name, trusted)
				}
			}
		}
	case want.Kind() == jsontree.Array:
		for i, item := range want.Items() {
			j.learn(item, got.Index(i), field, trusted && want.Len() == got.Len())
		}
	case want.IsScalar():
		j.learnText(want.Text(), got.Text(), field)
	}
}

func (j *matcher) mostlyAgree(want, got *jsontree.Value) bool {
	balance := 0
	for name, member := range want.Members() {
		if member.Kind() != jsontree.String || isIDField(name) || random(member.Text()) ||
			slices.Contains(j.standIns, member.Text()) {
			continue
		}
		if _, isClock := readClock(member.Text()); isClock {
			continue
		}
		// A string that holds an id, such as a URL, cannot agree until the id is paired.
		if other := got.Get(name).Text(); other == member.Text() {
			balance++
		} else if !strings.Contains(other, "/") {
			balance -= 2
		}
	}
	return balance >= 0
}

func (j *matcher) learnText(want, got, field string) {
	// Another copy of the data has another stand-in for the secret, or the secret itself.
	if _, paired := j.texts[want]; want != got && !paired && slices.Contains(j.standIns, want) {
		j.pairText(want, got)
		return
	}
	integers := isInteger(want) && isInteger(got)
	if integers {
		j.pairSerial(want, got, field)
	}
	if want == got || j.given[want] {
		return
	}
	_, isClock := readClock(want)
	if integers && (!isClock || j.sameSerial(want, got)) {
		return
	}
	_, paired := j.texts[want]
	plain, wantEncoded := encoded(want)
	other, gotEncoded := encoded(got)
	switch {
	case isClock:
		// A client may send a time back, as "since" or as a revision.
		if j.sameClock(want, got) {
			j.pairText(want, got)
		}
	case paired || j.replace(want) == got:
	case wantEncoded && gotEncoded:
		if j.learnText(plain, other, ""); j.sameText(plain, other, "") {
			j.pairText(want, got)
		}
	case j.generatedAlike(want, got, field):
		j.pairText(want, got)
		j.taken[got] = isIDField(field)
		j.mapped++
	default:
		wants, gots := pieces.FindAllString(j.replace(want), -1), pieces.FindAllString(got, -1)
		if len(wants) > 1 && len(wants) == len(gots) {
			for i := range wants {
				if !j.taken[wants[i]] {
					j.learnText(wants[i], gots[i], "")
				}
			}
		}
	}
}

// generatedAlike reports whether two different values came from generators of one kind. A value of the starting
// state may stand for another only as an id, as when the same data was loaded again.
func (j *matcher) generatedAlike(want, got, field string) bool {
	isID := isIDField(field)
	if j.given[got] && !isID || j.taken[got] && isID || words.IsUUID(want) != words.IsUUID(got) ||
		len(want) != len(got) {
		return false
	}
	if strings.Count(want, "/") > 0 && !strings.ContainsAny(want, "+=") || strings.Count(want, ".") == 1 {
		return false // a path or a file name is compared piece by piece
	}
	// A short or unlucky id may not look random, but words do not have digits.
	short := isID && token.MatchString(want) && token.MatchString(got) && !j.given[got] &&
		(len(want) >= 12 || strings.ContainsAny(want+got, digits))
	return random(want) && (random(got) || isID) || short
}

// nameIn returns the name that got has for one of want's members, which differs in a map keyed by id.
func (j *matcher) nameIn(got *jsontree.Value, name, field string) string {
	for _, s := range j.serials[name] {
		if got.Get(s.got) != nil && (got.Get(name) == nil || j.about(s, field) || !j.startIDs[name]) {
			return s.got
		}
	}
	if got.Get(name) == nil {
		return j.replace(name)
	}
	return name
}

// differ returns the first place where two values part, in the order of the application's answer.
func (j *matcher) differ(want, got *jsontree.Value, pointer, field string) *Difference {
	at := func(pointer, want, got string) *Difference {
		if pointer == "" {
			pointer = "body"
		}
		return &Difference{display.Cut(pointer, shownValue), display.Cut(want, shownValue),
			display.Cut(got, shownValue)}
	}
	switch {
	case want.Kind() != got.Kind(), want.IsScalar() && !j.sameText(want.Text(), got.Text(), field):
		left, right := spellApart(want, got)
		return at(pointer, left, right)
	case want.Kind() == jsontree.Array && want.Len() != got.Len():
		return at(pointer, display.Count(want.Len(), "item"), display.Count(got.Len(), "item"))
	case want.Kind() == jsontree.Array:
		for i, item := range want.Items() {
			if d := j.differ(item, got.Index(i), pointer+"/"+strconv.Itoa(i), field); d != nil {
				return d
			}
		}
	case want.Kind() == jsontree.Object:
		for _, m := range j.members(want, got, field) {
			if d := j.differ(m.want, m.got, pointer+"/"+jsontree.Token(m.name), m.name); d != nil {
				return d
			}
		}
	}
	return nil
}

// member is one member of two objects; either side may be absent.
type member struct {
	name, gotName string
	want, got     *jsontree.Value
}

func (j *matcher) members(want, got *jsontree.Value, field string) []member {
	var all []member
	matched := map[string]bool{}
	for name, value := range want.Members() {
		other := j.nameIn(got, name, field)
		all, matched[other] = append(all, member{name, other, value, got.Get(other)}), true
	}
	for name, value := range got.Members() {
		if !matched[name] {
			all = append(all, member{name, name, nil, value})
		}
	}
	return all
}

// spellApart spells two values, and skips most of a long beginning that they share.
func spellApart(want, got *jsontree.Value) (string, string) {
	spell := func(v *jsontree.Value) []rune {
		if v == nil {
			return []rune("nothing")
		}
		return []rune(v.String())
	}
	left, right, shared := spell(want), spell(got), 0
	for shared < min(len(left), len(right)) && left[shared] == right[shared] {
		shared++
	}
	if skipped := shared - shownValue/4; skipped > shownValue/4 {
		return "…" + string(left[skipped:]), "…" + string(right[skipped:])
	}
	return string(left), string(right)
}

// sameText compares two scalars of one kind.
func (j *matcher) sameText(want, got, field string) bool {
	if want == got || strings.HasPrefix(want, "[REDACTED") || j.sameClock(want, got) ||
		measured.MatchString(want) && measured.MatchString(got) {
		return true
	}
	a, errA := strconv.ParseFloat(want, 64)
	b, errB := strconv.ParseFloat(got, 64)
	switch {
	case errA == nil && errB == nil && (durationWords.In(field) || j.drifting[field]):
		return true
	case isInteger(want) && isInteger(got):
		return slices.ContainsFunc(j.serials[want], func(s *serial) bool {
			return s.got == got && (field == "" || isIDField(field) || j.about(s, field) && !countWords.In(field))
		})
	case errA == nil && errB == nil && a == b:
		return true
	}
	return j.replace(want) == got || j.samePieces(want, got) || j.samePieces(j.replace(want), got)
}

func (j *matcher) samePieces(want, got string) bool {
	return slices.EqualFunc(pieces.FindAllString(want, -1), pieces.FindAllString(got, -1), func(want, got string) bool {
		return want == got || j.texts[want] == got || j.sameSerial(want, got) || j.sameClock(want, got)
	})
}

func (j *matcher) sameSerial(want, got string) bool {
	return slices.ContainsFunc(j.serials[want], func(s *serial) bool { return s.got == got })
}

// sameClock compares by form a time that the application read off its clock. A time that the
// client sent, or that the starting state holds, is data like any other.
func (j *matcher) sameClock(want, got string) bool {
	at, ok := readClock(want)
	if !ok || j.moments[at.UnixMilli()] {
		return false
	}
	form := clockForm(want)
	near := func(limit time.Duration) bool { return j.now.IsZero() || at.Sub(j.now).Abs() < limit }
	if form == "0000-00-00" && !near(48*time.Hour) || !strings.ContainsAny(form, "-,") && !near(400*24*time.Hour) {
		return false // a date or a large number is a clock's only if it is about now
	}
	other, ok := readClock(got)
	return ok && clockForm(got) == form && (at.Year() > 1970) == (other.Year() > 1970)
}

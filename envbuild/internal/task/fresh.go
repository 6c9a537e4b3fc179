package task

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// The words that new values are made of. They suit no application in particular.
var (
	givenNames = strings.Fields(
		"Amara Bruno Chiara Daniel Elif Farid Greta Hugo Imani Jorge Keiko Lars Mina Noor Oskar Paula Ravi " +
			"Sofia Tomas Wen")
	surnames = strings.Fields(
		"Adler Barros Chen Dubois Eriksen Fofana Garcia Hayes Ito Jansen Kowalski Lindqvist Moreno Novak Okafor " +
			"Petrov Rossi Singh")
	cities = strings.Fields(
		"Austin Bristol Cork Dakar Ghent Graz Kyoto Leipzig Lima Malmo Nantes Oslo Perth Porto Quito Riga " +
			"Turin Utrecht")
	qualities = strings.Fields(
		"autumn coastal core customer evening field harbor internal mobile monthly northern partner pilot regional " +
			"shared spring summer weekly winter")
	things = strings.Fields(
		"archive backlog budget calendar catalog checklist dashboard digest forecast guide inventory journal " +
			"newsletter notes reports roadmap survey toolkit")
	chores   = strings.Fields("Check Update Review Prepare Simplify Translate Publish Rebuild Document Tidy")
	tagWords = strings.Fields(
		"follow-up priority research planning reference outreach quarterly onboarding training feedback " +
			"compliance roadmap")
	tails = []string{"on weekends", "for guests", "after the update", "on mobile", "in the evening",
		"for new accounts", "last week"}
	remarksOn = []string{"Waiting for %[1]s to confirm.", "%[1]s will follow up on this next week.",
		"Needed for the %[2]s.",
		"See the %[2]s for details.", "Agreed with %[1]s as part of the %[2]s.", "Ask %[1]s before changing the %[2]s."}

	placeNames  = words.NewSet("location city town office")
	personNames = words.NewSet("author owner contact assignee reporter")
	givenName   = words.NewSet("firstname given_name")
	familyName  = words.NewSet("lastname surname family_name")
	colour      = regexp.MustCompile(`^#?[0-9a-fA-F]{6}$`)
	digits      = regexp.MustCompile(`[0-9]+`)
)

// enumerates holds for a field that takes one of a few values.
func (k *kind) enumerates(field string) bool {
	freeText := field == k.label || placeNames.In(field) || personNames.In(field) || givenName.Has(field) ||
		familyName.Has(field) || slices.Contains(prose, singular(spoken(field)))
	return !freeText && k.choices(field) != nil || ranks.In(field) && len(k.enumeration(field)) > 0
}

// enumeration returns the values that a field has or was sent.
func (k *kind) enumeration(field string) (values []*jsontree.Value) {
	for _, v := range slices.Concat(k.sent[field], seq.Map(seq.Thin(k.all, 100),
		func(e *entity) *jsontree.Value { return e.get(field) })) {
		if sayable(v) && !holds(values, v) {
			values = append(values, v)
		}
	}
	return values
}

// fresh returns a value for a field in the form of another, which no entity has there unless the field is one of a few
// choices. It returns nil if it cannot tell what would fit.
func (a *app) fresh(k *kind, field string, like *jsontree.Value) *jsontree.Value {
	if like.Kind() == jsontree.Bool {
		return like
	} else if k.enumerates(field) {
		return pick(a, k.enumeration(field))
	}
	return a.unheld(k, field, func() *jsontree.Value {
		if n, numeric := like.Float(); numeric && like.Kind() == jsontree.Number {
			return a.number(like, n)
		} else if text := a.text(k, field, like.Text()); text != "" {
			return jsontree.NewString(text)
		}
		return nil
	})
}

func (a *app) unheld(k *kind, field string, draw func() *jsontree.Value) *jsontree.Value {
	for range 8 {
		if v := draw(); v == nil || !seq.Some(k.all, sameText(field, v)) {
			return v
		}
	}
	return nil
}

func (a *app) number(like *jsontree.Value, n float64) *jsontree.Value {
	if _, isTime := instant(like); isTime {
		return nil
	}
	n = math.Max(math.Abs(n), 0.1) * (0.4 + 1.2*a.random.Float64())
	if _, whole := like.Int(); whole {
		return jsontree.NewInt(int64(math.Min(n, 1e15)) + 1 + a.random.Int64N(3))
	}
	return jsontree.NewNumber(strconv.FormatFloat(math.Round(math.Min(n, 1e12)*100)/100, 'f', -1, 64))
}

func (a *app) anyPerson() string { return pick(a, givenNames) + " " + pick(a, surnames) }

func (a *app) text(k *kind, field, like string) string {
	person, pair := cmp.Or(a.persona, a.anyPerson()), pick(a, qualities)+" "+pick(a, things)
	name := singular(spoken(field))
	isName := field == k.label || slices.Contains(names, seq.Last(strings.Fields(name)))
	isPerson := personNames.In(field) || people.Has(k.noun) && isName
	joined := func(text string) string {
		return strings.ToLower(strings.ReplaceAll(text, " ", seq.Either(strings.Contains(like, "_"), "_", "-")))
	}
	switch day, err := time.Parse(time.DateOnly, like[:min(len(like), len(time.DateOnly))]); {
	case err == nil:
		if day.Year() < 2000 {
			day = a.model.Clock
		}
		return day.AddDate(0, 0, 7+a.random.IntN(120)).Format(time.DateOnly) + like[len(time.DateOnly):]
	case strings.HasPrefix(like, "http://") || strings.HasPrefix(like, "https://"):
		return "https://example.com/" + strings.ReplaceAll(pair, " ", "-") +
			extensionOf(like[strings.Index(like, "//")+2:], true)
	case strings.Contains(like, "@") && !strings.Contains(like, " "):
		return strings.Map(inAddress, strings.ToLower(person)) + "@example.com"
	case colour.MatchString(like) && (like[0] == '#' || strings.Contains(name, "colo")):
		return like[:len(like)-6] + fmt.Sprintf("%06x", a.random.IntN(1<<24))
	case handles.Has(name) && len(like) <= 6 && isToken(like) && like == strings.ToUpper(like):
		return strings.ToUpper(pair[:2] + pair[strings.Index(pair, " ")+1:][:2])
	case placeNames.In(field):
		return pick(a, cities)
	case name == "path" || isName && !strings.Contains(like, " ") && extensionOf(like, false) != "":
		return like[:strings.LastIndex(like, "/")+1] + joined(pair) + extensionOf(like, false)
	case slices.Contains(prose, name) || !isName && len(strings.Fields(like)) > 3:
		return fmt.Sprintf(pick(a, remarksOn), pick(a, givenNames), pair)
	case givenName.Has(field):
		return strings.Fields(person)[0]
	case familyName.Has(field):
		return strings.Fields(person)[1]
	case isPerson:
		return seq.Either(like == strings.ToLower(like), strings.Map(inAddress, strings.ToLower(person)), person)
	case digits.MatchString(like) && len(like) <= 20 && memorable(jsontree.NewString(like)) &&
		(!isName || len(like) < 8):
		return digits.ReplaceAllStringFunc(like, func(run string) string {
			return strings.Map(func(rune) rune { return rune('1' + a.random.IntN(9)) }, run)
		})
	case name == "tag" || name == "label" || name == "topic" || isName && (k.noun == "label" || k.noun == "tag"):
		return pick(a, tagWords)
	case !isName:
		return ""
	case like == strings.ToLower(like) && !strings.Contains(like, " "):
		return joined(pair)
	case len(strings.Fields(like)) > 3:
		return pick(a, chores) + " the " + pair
	}
	return capital(pair)
}

func inAddress(r rune) rune {
	return seq.Either(r == ' ', '.', seq.Either(r >= 'a' && r <= 'z', r, -1))
}

// extensionOf returns the ending of a file's name, such as ".md", or "". In an address, that needs a path.
func extensionOf(name string, ofAddress bool) string {
	extension := path.Ext(name)
	if len(extension) < 2 || len(extension) > 6 || ofAddress && !strings.Contains(name, "/") ||
		strings.ContainsFunc(extension[1:], func(r rune) bool { return !unicode.IsLetter(r) }) {
		return ""
	}
	return extension
}

// nearly returns a name that a hasty reader could take for another.
func (a *app) nearly(k *kind, other *jsontree.Value) *jsontree.Value {
	text := other.Text()
	extension, parts := extensionOf(text, false), strings.Fields(text)
	if other.Kind() != jsontree.String || slices.Contains(prose, singular(spoken(k.label))) ||
		strings.Contains(text, "@") || len(text) > 80 {
		return nil
	}
	return a.unheld(k, k.label, func() *jsontree.Value {
		switch {
		case people.Has(k.noun) && len(parts) > 1:
			a.persona = parts[0] + " " + pick(a, surnames)
			return jsontree.NewString(a.persona)
		case len(parts) > 2:
			return jsontree.NewString(text + " " + pick(a, tails))
		case len(parts) > 1 || text != strings.ToLower(text) && extension == "":
			return jsontree.NewString(text + " " + pick(a, things))
		}
		return jsontree.NewString(strings.TrimSuffix(text, extension) +
			seq.Either(strings.Contains(text, "_"), "_", "-") +
			pick(a, things) + extension)
	})
}

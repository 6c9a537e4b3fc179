package task

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

var (
	wrappers = words.NewSet("rendered raw nodes edges data attributes fields properties info")
	secrets  = words.NewSet("token password secret hash etag sha checksum signature avatar")
	logins   = words.NewSet("email login username")
	numbered = regexp.MustCompile(`_\d+$`)
	ownNames = map[string]string{"me": "account", "self": "account", "org": "organization", "repo": "repository",
		"content": "item", "shelve": "shelf"}
)

// spoken returns a field's name as a few plain words, or "" for one that a prompt must not name.
func spoken(field string) string {
	text, known := spokenNames.Load(field)
	if !known {
		text = speak(field)
		spokenNames.Store(field, text)
	}
	return text.(string)
}

var spokenNames sync.Map

func speak(field string) string {
	if bookkeeping(field) || secrets.In(field) {
		return ""
	}
	steps := strings.Split(field, ".")
	if kept := slices.DeleteFunc(slices.Clone(steps), wrappers.Has); len(kept) > 0 {
		steps = kept
	}
	return phraseOf(words.Split(strings.Join(steps, " ")))
}

func phraseOf(parts []string) string {
	if text := strings.Join(parts, " "); len(parts) <= 4 && len(text) <= 40 {
		return text
	}
	return ""
}

var plainNames = map[string]string{"due": "due date", "assigned to": "assignee", "firstname": "first name",
	"lastname": "last name"}

var timeNames = map[string]string{"created": "creation", "closed": "closing", "published": "publication",
	"started": "start", "completed": "completion"}

// called is spoken for use as a noun: "due_on" is the due date, and a link "assigneeId" the assignee.
func (k *kind) called(field string) string {
	if l := k.links[field]; l != nil && !l.many && spoken(field) == l.to.noun+"id" {
		return l.to.noun
	}
	parts := strings.Fields(spoken(field))
	if n := len(parts); n > 1 && k.links[field] != nil &&
		(words.IDs.Has(parts[n-1]) || parts[n-1] == "url") {
		parts = parts[:n-1]
	} else if n == 2 && (parts[1] == "at" || parts[1] == "on") {
		if parts[1] = "date"; timeNames[parts[0]] != "" {
			parts[0] = timeNames[parts[0]]
		}
	}
	if name := plainNames[strings.Join(parts, " ")]; name != "" && (!k.literal || name == "due date") {
		return name
	}
	if l := k.links[field]; l != nil && !k.literal && len(parts) == 1 && parts[0] == "user" &&
		!slices.Contains(k.Fields, "author") &&
		(remarks.Has(k.noun) || seq.Some(k.Fields, func(other string) bool {
			return words.Akin(spoken(other), "assignee")
		})) {
		return "author"
	}
	if len(parts) > 1 && parts[0] == k.noun {
		parts = parts[1:]
	}
	return strings.Join(parts, " ")
}

func (a *app) nounOf(info model.TypeInfo) string {
	name := numbered.ReplaceAllString(info.Name, "")
	for _, tool := range a.replica.Manifest.Tools {
		// Another type took its name, and the route that lists it may have a better one.
		if view := a.replica.View(tool); name != info.Name && view != nil && view.Type == info.Name &&
			view.Shape == "list" {
			if last := path.Base(tool.PathTemplate); isToken(last) && singular(last) != last {
				name = singular(last)
			}
		}
	}
	if participle(name) && slices.ContainsFunc(info.Fields, logins.Has) {
		return "user" // named after a field such as created_by
	}
	if own := ownNames[name]; own != "" {
		return own
	}
	return phraseOf(words.Split(name))
}

func plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "y") && !strings.ContainsAny(noun[max(len(noun)-2, 0):], "aeiou"):
		return noun[:len(noun)-1] + "ies"
	case strings.HasSuffix(noun, "lf"):
		return noun[:len(noun)-1] + "ves"
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch") ||
		strings.HasSuffix(noun, "sh"):
		return noun + "es"
	}
	return noun + "s"
}

func singular(phrase string) string {
	last := strings.LastIndex(phrase, " ") + 1
	return phrase[:last] + words.Singular(phrase[last:])
}

func isPlural(phrase string) bool { return singular(phrase) != phrase }

// be returns "is" or "are" for a field's name.
func be(name string) string { return seq.Either(isPlural(name), "are", "is") }

// sayable holds for a scalar that can stand between quotes in a prompt and still be plainly data: one short line, with
// no quote to end it early, nothing invisible, and no "<", which AgentEnv may take for a placeholder.
func sayable(v *jsontree.Value) bool {
	text := v.Text()
	return text != "" && utf8.RuneCountInString(text) <= 120 && text == strings.TrimSpace(text) &&
		!strings.Contains(text, "[REDACTED") &&
		!strings.ContainsFunc(text, func(r rune) bool {
			return !unicode.IsPrint(r) || strings.ContainsRune("\"“”<>\\`\uFFFD", r)
		})
}

var generated = regexp.MustCompile(`://|^/|\.\d{5}|[0-9a-fA-F]{12}|^[a-z]*(\d+[a-z]+){2}[a-z\d]*$`)

// memorable holds for a value that a person would know an entity by, unlike an address, a hash or a time of day.
func memorable(v *jsontree.Value) bool {
	_, isTime := instant(v)
	return sayable(v) && !generated.MatchString(v.Text()) && (!isTime || len(v.Text()) == 10 && v.Text()[4] == '-')
}

// trimmed takes the white space off a string, such as the newline that ends a file. No verifier minds it.
func trimmed(v *jsontree.Value) *jsontree.Value {
	if v.Kind() != jsontree.String {
		return v
	}
	return jsontree.NewString(strings.TrimSpace(v.Text()))
}

// quote spells a sayable value.
func quote(v *jsontree.Value) string {
	if v.Kind() == jsontree.String {
		return `"` + v.Text() + `"`
	}
	return v.Text()
}

func list(parts []string) string {
	if n := len(parts); n > 1 {
		return strings.Join(parts[:n-1], ", ") + " and " + parts[n-1]
	}
	return strings.Join(parts, "")
}

var adjectives = words.NewSet(
	"private public active inactive done complete read unread hidden visible favorite favourite exclusive " +
		"open sticky default urgent")

func participle(word string) bool {
	return len(word) > 4 && strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed")
}

// adjective returns a flag's name as in "mark it as archived", or "" if it does not read that way.
func adjective(field string) string {
	name := strings.TrimPrefix(spoken(field), "is ")
	if !strings.Contains(name, " ") && (name != spoken(field) || participle(name) || adjectives.Has(name)) {
		return name
	}
	return ""
}

var (
	remarks    = words.NewSet("comment review note reply annotation prediction reaction")
	containers = words.NewSet(
		"repository project folder directory category collection bucket organization feed experiment group " +
			"board list workspace team channel space")
)

// preposition returns the word that places one kind at another, or "" if a link between them is better named.
func (k *kind) preposition(field string) string {
	if l := k.links[field]; l != nil {
		return l.preposition
	}
	return ""
}

func (k *kind) findPreposition(field string) string {
	l := k.links[field]
	switch name := k.called(field); {
	case field == k.folder():
		return "directly inside"
	case l.many || l.to == k || !bookkeeping(field) && words.Affinity(name, l.to.noun) == 0 && name != "owner" &&
		!identifiers.Has(name):
		return ""
	case containers.Has(l.to.noun):
		return "in"
	case name == "owner":
		return ""
	case remarks.Has(k.noun) && !people.Has(l.to.noun):
		return "on"
	case bookkeeping(field) || identifiers.Has(name):
		return "of"
	}
	return ""
}

// folder returns the link that follows from a kind's keys being paths, or "".
func (k *kind) folder() string {
	return seq.First(k.computed, func(field string) bool { return k.links[field] != nil })
}

var people = words.NewSet("user member author account person owner customer contact employee student")

// giveUp ends every derived request, so that it does not mark those that cannot be done.
const giveUp = "If this cannot be done as asked, change nothing and end your reply with the line " +
	grade.Impossible + "."

// request words a clause such as `close the issue "Leak"` in one of a few ways.
func (a *app) request(clause string, afterword ...string) string {
	sentence := pick(a, []string{"Please " + clause + ".", "Could you " + clause + "?", capital(clause) + ".",
		"I need you to " + clause + "."})
	return sentences(sentence, afterword...)
}

func sentences(first string, more ...string) string {
	return strings.Join(slices.Concat([]string{first}, more, []string{giveUp}), " ")
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

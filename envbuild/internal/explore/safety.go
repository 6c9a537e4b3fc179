package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Step is what is done with one route.
type Step struct {
	Route   string `json:"route"`
	Does    string `json:"does" jsonschema:"enum=read,enum=create,enum=change,enum=delete"`
	Skipped string `json:"skipped,omitempty" jsonschema_description:"Why it is left alone."`
}

func (x *explorer) plan() []Step {
	return seq.Map(seq.Drop(x.routes, func(r *route) bool { return r.guessed && !r.works }), func(r *route) Step {
		return Step{r.String(), string(r.role), r.skip}
	})
}

var (
	// forbidden matches the words, run together, of routes that are about signing in, credentials or the server's life.
	forbidden = regexp.MustCompile(` (log ?(in|out|off)|sign ?(in|out|off|up)|o?auth\d?|authenticate|authorize|sso|saml|sessions?|passw(or)?ds?|` +
		`(access |api )?tokens?|(api|access|ssh|gpg|crypto) ?keys?|credentials?|secrets?|[mt]fa|2fa|totp|impersonate|shut ?down|restart|reboot|halt|upgrade) `)
	// actions are what a read is not called.
	actions = words.NewSet(`delete remove destroy drop clear purge reset flush create add update edit set save move mark unmark toggle archive
		restore close start stop pause resume cancel enable disable send submit publish approve reject subscribe unsubscribe follow unfollow
		lock unlock invite revoke refresh sync trigger execute exec run retry rebuild reindex activate deactivate confirm accept leave
		kill reload rescan install uninstall migrate notify`)
	filterNames  = words.NewSet("filter where query all search condition")
	accountWords = words.NewSet("me self my current profile account user member person people")
)

// words returns the words of a route's own path and name.
func (r *route) words() []string {
	return words.Split(parameter.ReplaceAllString(r.PathTemplate, "") + " " + cmp.Or(r.Operation, &manifest.Operation{}).Name)
}

// looksLikeAction reports whether a read may do something. A verb counts in the singular only: "runs" are rows.
func (r *route) looksLikeAction() bool {
	said := slices.Concat(seq.Head(r.verbs(), 1), seq.FlatMap(r.sent("/query/action"), func(v *value) []string { return words.Split(v.Text()) }))
	for _, segment := range segmentsOf(r.PathTemplate) {
		if all := words.Split(segment); len(all) == 1 {
			said = append(said, all[0])
		}
	}
	return seq.Some(said, func(word string) bool { return actions[word] && words.Singular(word) == word })
}

// excluded reports whether the user has ruled out a request. In a pattern, * stands for anything.
func (x *explorer) excluded(r *route, path string) bool {
	name := cmp.Or(r.Operation, &manifest.Operation{}).Name
	return seq.Some(x.Exclude, func(pattern string) bool {
		quoted := strings.ReplaceAll(regexp.QuoteMeta(parameter.ReplaceAllString(strings.TrimSuffix(pattern, "/"), "\x00")), `\*`, ".*")
		matches := regexp.MustCompile("(?i)^" + strings.ReplaceAll(quoted, "\x00", "[^/]+") + "/?$").MatchString
		return matches(path) || matches(r.Method+" "+path) || name != "" && matches(name)
	})
}

// objection returns why a route is left alone, or "".
func (x *explorer) objection(r *route) string {
	bulk := r.subject != nil && !r.subject.inPath() && seq.Some(r.arguments(), func(a argument) bool {
		return len(a.samples) > 0 && filterNames.In(strings.Join(strings.Split(a.pointer, "/")[2:], " "))
	})
	switch {
	case x.excluded(r, r.PathTemplate):
		return "it is excluded"
	case forbidden.MatchString(" " + strings.Join(r.words(), " ") + " "):
		return "it is about signing in, credentials or stopping the server"
	case r.Method == http.MethodHead || r.Method == http.MethodOptions || r.Method == http.MethodTrace:
		return "it carries no data"
	case r.role == reads && r.looksLikeAction():
		return "it looks like an action"
	case r.role == reads:
		return ""
	case !x.Disposable:
		return "it writes, and the application is not --disposable"
	case r.role == creates && !bulk || r.subject != nil && !bulk && len(x.creators(r.subject.kind)) > 0:
		return ""
	case x.Reset == nil && (r.subject == nil || bulk):
		return "it could reach rows that the explorer did not make"
	case x.Reset == nil:
		return "the explorer cannot make a " + r.subject.kind.noun + " of its own to try it on"
	case r.aboutPeople():
		return "it could change the account that the explorer uses"
	}
	return ""
}

func (r *route) aboutPeople() bool { return seq.Some(r.words(), accountWords.Has) }

// mayWrite is the last check before a write leaves: it makes a row, or its subject is a row that the explorer made.
func (x *explorer) mayWrite(r *route, args *value, subject *row) bool {
	switch {
	case !x.Disposable || r.skip != "":
		return false
	case r.role == creates:
		return true
	case x.anyRow && !r.aboutPeople():
		return true
	}
	if r.subject == nil || subject == nil || !subject.own || subject.kind != r.subject.kind {
		return false
	}
	return jsontree.Equal(r.subject.of(subject, x.turn), args.At(r.subject.pointer))
}

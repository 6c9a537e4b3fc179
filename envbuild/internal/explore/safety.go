package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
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
	forbidden = regexp.MustCompile(
		` (log ?(in|out|off)|sign ?(in|out|off|up)|o?auth\d?|authenticate|authorize|sso|saml|sessions?|passw(or)?ds?|` +
			`(access |api )?tokens?|(api|access|ssh|gpg|crypto) ?keys?|credentials?|secrets?|[mt]fa|2fa|totp|` +
			`passkeys?|impersonate|(me|my|self|user|account) (keys?|emails?|applications?)|` +
			`shut ?down|restart|reboot|halt|quit|power ?off|upgrade|(server|system|admin) (stop|exit|kill|` +
			`terminate|reset)) `)
	// outbound matches those of writes whose effect leaves the application, where neither a delete nor a reset reaches.
	outbound = regexp.MustCompile(
		` ((web ?)?hooks?|e?mails?|smtp|sms|invites?|invitations?|(re)?send|notify|mirrors?|` +
			`storages|s ?3|azure|gcs|integrations?|connectors?) `)
	// actions are what a read is not called.
	actions = words.NewSet(`
		delete remove destroy drop clear purge reset flush create add update edit set save move mark unmark toggle
		archive restore close start stop pause resume cancel enable disable send submit publish approve reject
		subscribe unsubscribe follow unfollow lock unlock invite revoke refresh sync trigger execute exec run retry
		rebuild reindex activate deactivate confirm accept leave kill reload rescan install uninstall migrate notify
		escalate assign unassign reopen regenerate rotate empty wipe truncate increment upvote downvote unstar unpin
		dismiss acknowledge deploy duplicate`)
	filterNames = words.NewSet("filter where query all search condition")
	rangeWords  = words.NewSet(
		"before after min max from until since lt gt lte gte not except exclude keep older newer")
	commandNames = strings.Fields("action do op cmd command")
	accountWords = words.NewSet("me self my current profile account user member person people")
)

// words returns the words of a route's own path and name, and of the commands that its recorded queries gave.
func (r *route) words() []string {
	return append(words.Split(parameter.ReplaceAllString(r.PathTemplate, "")+" "+
		cmp.Or(r.Operation, &manifest.Operation{}).Name), r.commands()...)
}

func (r *route) commands() []string {
	return seq.FlatMap(commandNames, func(name string) []string {
		return seq.FlatMap(r.sent("/query/"+name), func(v *value) []string { return words.Split(interp.TextOf(v)) })
	})
}

func (r *route) says(pattern *regexp.Regexp) bool {
	return pattern.MatchString(" " + strings.Join(r.words(), " ") + " ")
}

// looksLikeAction reports whether a read may do something. A verb counts in the singular only: "runs" are rows.
func (r *route) looksLikeAction() bool {
	said := slices.Concat(seq.Head(r.verbs(), 1), r.commands())
	for _, segment := range segmentsOf(r.PathTemplate) {
		// In "mark-read/{id}" the verb leads, and in "lock-files/{id}" a noun does.
		if all := words.Split(segment); len(all) > 0 && segment[0] != '{' &&
			(len(all) == 1 || words.Singular(seq.Last(all)) == seq.Last(all)) {
			said = append(said, all[0])
		}
	}
	return seq.Some(said, func(word string) bool { return actions[word] && words.Singular(word) == word })
}

// excluded reports whether the user has ruled out a request. In a pattern, * stands for anything.
func (x *explorer) excluded(r *route, path string) bool {
	name := cmp.Or(r.Operation, &manifest.Operation{}).Name
	return seq.Some(x.Exclude, func(pattern string) bool {
		quoted := strings.ReplaceAll(regexp.QuoteMeta(parameter.ReplaceAllString(strings.TrimSuffix(pattern, "/"),
			"\x00")), `\*`, ".*")
		matches := regexp.MustCompile("(?i)^" + strings.ReplaceAll(quoted, "\x00", "[^/]+") + "/?$").MatchString
		return matches(path) || matches(r.Method+" "+path) || name != "" && matches(name)
	})
}

// objection returns why a route is left alone, or "".
func (x *explorer) objection(r *route) string {
	bulk := r.subject != nil && !r.subject.inPath() &&
		(rangeWords.In(r.subject.name) || seq.Some(r.samples, choosesByCondition) || r.onlyNarrowed())
	switch {
	case x.excluded(r, r.PathTemplate):
		return "it is excluded"
	case r.says(forbidden):
		return "it is about signing in, credentials or stopping the server"
	case r.Method == http.MethodHead || r.Method == http.MethodOptions || r.Method == http.MethodTrace:
		return "it carries no data"
	case r.role == reads && r.looksLikeAction():
		return "it looks like an action"
	case r.role == reads:
		return ""
	case !x.Disposable:
		return "it writes, and the application is not --disposable"
	case r.says(outbound):
		return "it could send mail or call another system"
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

// onlyNarrowed reports whether a write that was never recorded is described as working without its subject too,
// on all rows.
func (r *route) onlyNarrowed() bool {
	return r.record == nil &&
		seq.Some(r.arguments(), func(a argument) bool { return a.pointer == r.subject.pointer && !a.needed })
}

func (r *route) aboutPeople() bool { return seq.Some(r.words(), accountWords.Has) }

// choosesByCondition reports whether some arguments choose rows by a condition.
func choosesByCondition(args *value) (found bool) {
	args.Walk(func(pointer string, v *value) {
		found = found || v.IsScalar() && v.Text() != "" && v.Text() != "false" &&
			filterNames.In(strings.TrimPrefix(pointer, "/query"))
	})
	return found
}

// mayWrite is the last check before a write leaves: it makes a row, or it can only mean a row that the explorer made.
func (x *explorer) mayWrite(r *route, args *value, subject *row) bool {
	switch {
	case !x.Disposable || r.skip != "":
		return false
	case x.anyRow && !r.aboutPeople():
		return true
	case x.adopts(r, args):
		return false
	case r.role == creates:
		return true
	case r.subject == nil || subject == nil || !subject.own || subject.kind != r.subject.kind ||
		!r.subject.inPath() && choosesByCondition(args):
		return false
	}
	key := args.At(r.subject.pointer)
	return !interp.IsEmpty(key) && jsontree.Equal(r.subject.of(subject, x.turn), key) && !x.alsoNames(r, args)
}

// alsoNames reports whether a write's address fits an existing row too, as a name that is not unique may.
func (x *explorer) alsoNames(r *route, args *value) bool {
	return seq.Some(r.subject.kind.rows, func(existing *row) bool {
		if !jsontree.Equal(r.subject.of(existing, x.turn), args.At(r.subject.pointer)) {
			return false
		}
		same, _ := x.fill(args, r.address(), []*row{existing}, nil)
		return jsontree.Equal(same, args)
	})
}

// adopts reports whether a write hands existing rows to a row of the kind that they belong to. That would move them,
// and deleting their new parent might delete them.
func (x *explorer) adopts(r *route, args *value) bool {
	parent, isAction := r.kind, r.subject != nil && !r.updates()
	if r.subject != nil {
		parent = r.subject.kind
	}
	return seq.Some(r.slots, func(s *slot) bool {
		given := args.At(s.pointer)
		return !s.inPath() && s != r.subject && (isAction || given.Kind() == jsontree.Array) &&
			seq.Some(s.kind.rows, func(existing *row) bool {
				key := at(interp.Items(s.of(existing, 0)), 0)
				return key != nil && seq.Some(interp.Items(given), func(v *value) bool {
					return referred(v).Text() == referred(key).Text()
				}) &&
					seq.Some(existing.value.Names(), func(name string) bool {
						held := existing.value.Get(name)
						return (referred(held).IsScalar() || held.IsNil()) && x.kindCalled(name) == parent &&
							s.kind != parent
					})
			})
	})
}

// wasThere reports whether a create answered with a row that existed before, as one that finds or creates may.
// The survey may not have seen that row, but it has a low id and nothing that was made up for it.
func (x *explorer) wasThere(r *route, made *row, a reply) bool {
	k := made.kind
	if seq.Some(slices.Concat(k.rows, seq.Keep(x.own, (*row).alive)), func(known *row) bool {
		return known.kind == k && known.key() == made.key()
	}) {
		return true
	}
	name := k.idName(made.value)
	return a.status() != http.StatusCreated && len(r.Params) == 0 && !echoes(made.value, made.sent.At(r.wrapper)) &&
		x.mayHold(k, name, made.value.Get(name)) != nil
}

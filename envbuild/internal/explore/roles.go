package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// role is what a route is taken to do.
type role string

const (
	reads   role = "read"
	creates role = "create"
	changes role = "change"
	deletes role = "delete"
)

// classify gives each route its slots and its role, and says which are left alone.
// What the survey shows can change that.
func (x *explorer) classify() {
	for _, r := range x.routes {
		x.findSlots(r)
		if r.role = x.roleOf(r); r.role != reads {
			x.findMembers(r)
		}
	}
	for _, r := range x.routes {
		r.skip = x.objection(r)
	}
}

func (x *explorer) roleOf(r *route) role {
	verbs := r.verbs()
	says := func(set words.Set) bool { return seq.Some(verbs, func(word string) bool { return set[word] }) }
	inBody := seq.Keep(r.slots, func(s *slot) bool { return !s.inPath() && !isParentName(s.name) })
	own := seq.First(inBody, func(s *slot) bool {
		return s.kind == r.kind && lexicon.IDLike(s.name) || s.kind == r.kind && selfNames.Has(s.name)
	})
	switch plain := lexicon.Noun(strings.Join(verbs, "_")) == r.kind.noun && r.Operation == nil ||
		lexicon.Thing.Has(strings.Join(verbs, "_")); {
	case r.ReadOnly():
		r.subject = cmp.Or(r.subject, r.neededSlot())
		return reads
	case r.Method == http.MethodPost && !r.endsInParameter() && x.isCollection(r.kind) && !says(lexicon.DeleteVerbs) &&
		!says(lexicon.UpdateVerbs) &&
		(plain || says(lexicon.CreateVerbs)) && !seq.Some(inBody, func(s *slot) bool {
		return s.kind == r.kind && r.subject != nil && x.kindCalled(s.name) == r.kind && !r.kind.isOwnID(s.name)
	}):
		r.subject = nil
		return creates
	case !r.endsInParameter() && (own != nil || r.subject == nil):
		r.subject = cmp.Or(own, seq.First(inBody, func(s *slot) bool { return s.kind == r.kind }),
			seq.First(inBody, func(s *slot) bool { return lexicon.IDLike(s.name) && !x.isCollection(r.kind) }))
	}
	if r.Method == http.MethodDelete || says(lexicon.DeleteVerbs) {
		return deletes
	}
	return changes
}

// neededSlot returns the slot, outside its path, that a read does not work without.
func (r *route) neededSlot() *slot {
	args := r.arguments()
	return seq.First(r.slots, func(s *slot) bool {
		always := len(r.samples) > 0 &&
			seq.Every(r.samples, func(sample *value) bool { return sample.At(s.pointer) != nil })
		return always && (!r.lists || r.needsParent) || seq.Some(args, func(a argument) bool {
			return a.pointer == s.pointer && (a.needed || r.needsParent && s.kind != r.kind)
		})
	})
}

// creators returns the routes that make a kind's rows: by POST, or else by a write to a key that is free.
func (x *explorer) creators(k *kind) []*route {
	usable := seq.Keep(x.routes, func(r *route) bool { return r.kind == k && !x.excluded(r, r.PathTemplate) })
	byPost := seq.Keep(usable, func(r *route) bool { return r.role == creates })
	return append(byPost, seq.Keep(usable, func(r *route) bool {
		made := slices.Contains(r.Statuses, http.StatusCreated)
		return r.endsInParameter() &&
			(r.Method == http.MethodPut && (made || r.record == nil && byPost == nil) ||
				r.Method == http.MethodPost && made)
	})...)
}

// verbs returns the words of what ends a route: its name, or else its last segment.
func (r *route) verbs() []string {
	if r.Operation != nil {
		return words.Split(cmp.Or(at(r.Operation.Roots, 0), r.Operation.Name))
	}
	return words.Split(parameter.ReplaceAllString(seq.Last(segmentsOf(r.PathTemplate)), ""))
}

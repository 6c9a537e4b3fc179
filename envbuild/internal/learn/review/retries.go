package review

import (
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/internal/seq"
)

func (v *Verdict) missed() map[int]bool {
	ordinals := map[int]bool{}
	for _, miss := range v.Misses {
		ordinals[miss.Ordinal] = true
	}
	return ordinals
}

// unruled returns the records that the rules alone do not reproduce.
func (v *Verdict) unruled() map[int]bool {
	ordinals := v.missed()
	for _, op := range v.draft.Operations {
		for _, c := range op.AsObserved {
			ordinals[c.Ordinal()] = true
		}
	}
	return ordinals
}

// Beats reports whether the rules alone reproduce more of the recording than another draft's do.
func (v *Verdict) Beats(other *Verdict) bool { return len(v.unruled()) < len(other.unruled()) }

func failing(r search.Retry, failed map[int]bool) []int {
	return seq.Keep(seq.Unique(r.Ordinals), func(ordinal int) bool { return failed[ordinal] })
}

// WorthRetrying returns the choices that about half of whose records fail, at least, and no two of which share a
// failure. They can be retried together, and told apart afterwards.
func (v *Verdict) WorthRetrying(open []search.Retry) []search.Retry {
	missed, taken := v.missed(), map[int]bool{}
	return seq.Keep(seq.SortedBy(open, func(r search.Retry) weight.Bits { return r.Gap }), func(r search.Retry) bool {
		failed := failing(r, missed)
		if 5*len(failed) < 2*len(seq.Unique(r.Ordinals)) ||
			seq.Some(failed, func(ordinal int) bool { return taken[ordinal] }) {
			return false
		}
		for _, ordinal := range failed {
			taken[ordinal] = true
		}
		return true
	})
}

// Helped returns the retries that fewer records fail with here than in the draft that had none of them.
func (v *Verdict) Helped(retried []search.Retry, before *Verdict) []search.Retry {
	now, then := v.unruled(), before.unruled()
	return seq.Keep(retried, func(r search.Retry) bool { return len(failing(r, now)) < len(failing(r, then)) })
}

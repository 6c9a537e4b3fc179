package task

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// The splits. No entity is a target in both.
const (
	Train = "train"
	Test  = "test"
)

// oneIn so many entities, and scenes, is for testing.
const oneIn = 5

// identity tells an entity from those of other scenes that got the same id.
func (e *entity) identity() string {
	return e.kind.Name + " " + e.id + " " + display.Cut(e.get(e.kind.label).Text(), 60)
}

// splitOf keeps the entities of one place together where there are enough places, so that a task can change them all.
func (a *app) splitOf(e *entity) string {
	if split := a.splits[e.identity()]; split != "" {
		return split
	} else if place := e.place(); place != nil && place.kind != e.kind &&
		len(a.origin.initial.byKind[place.kind]) >= oneIn {
		return a.splitOf(place)
	} else if len(a.origin.initial.holding(e.kind, e.kind.IDField, e.id)) == 0 {
		return cmp.Or(a.split, Train)
	}
	if a.ranks[e.kind] == nil {
		a.ranks[e.kind] = a.rank(e.kind)
	}
	return seq.Either(slices.Index(a.ranks[e.kind], e.id)%oneIn == 1, Test, Train)
}

// rank orders a kind's recorded ids by how much belongs to each, so that both splits get some of the fullest places,
// and otherwise as good as at random.
func (a *app) rank(k *kind) []string {
	recorded, sizes := a.origin.initial.byKind, map[*entity]int{}
	for _, other := range a.kinds {
		for _, place := range seq.FlatMap(recorded[other], (*entity).places) {
			sizes[place]++
		}
	}
	mixed := seq.SortedBy(recorded[k], func(e *entity) string { return string(new(sha256.Sum256([]byte(e.id)))[:]) })
	return seq.Map(seq.SortedBy(mixed, func(e *entity) int { return -sizes[e] }), func(e *entity) string {
		return e.id
	})
}

// splitFor returns the split of a task, and whether all of its targets are in it.
func (a *app) splitFor(targets []*entity) (split string, apart bool) {
	if len(targets) == 0 {
		return seq.Either(a.random.IntN(oneIn) == 0, Test, Train), true
	}
	split = a.splitOf(targets[0])
	return split, seq.Every(targets, func(e *entity) bool { return a.splitOf(e) == split })
}

// splitOfChanges puts a user's own task with the entities that it changes.
func (a *app) splitOfChanges(g *grade.Goal) string {
	changed := seq.FlatMap(slices.Concat(g.Updated, g.Deleted), func(w grade.Wanted) []*entity {
		return a.initial.holding(a.kindOf(w.Type), a.kindOf(w.Type).IDField, w.ID)
	})
	return seq.Either(len(changed) > 0 && seq.Every(changed, func(e *entity) bool { return a.splitOf(e) == Test }),
		Test, Train)
}

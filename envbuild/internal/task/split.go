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
	} else if place := e.place(); place != nil && place.kind != e.kind && len(a.origin.initial.byKind[place.kind]) >= oneIn {
		return a.splitOf(place)
	} else if len(a.origin.initial.holding(e.kind, e.kind.IDField, e.id)) == 0 {
		return cmp.Or(a.split, Train)
	}
	if a.ranks[e.kind] == nil {
		ids := seq.Map(a.origin.initial.byKind[e.kind], func(other *entity) string { return other.id })
		a.ranks[e.kind] = seq.SortedBy(ids, func(id string) string { return string(new(sha256.Sum256([]byte(id)))[:]) })
	}
	return either(slices.Index(a.ranks[e.kind], e.id)%oneIn == oneIn/2, Test, Train)
}

// splitFor returns the split of a task, and whether all of its targets are in it.
func (a *app) splitFor(targets []*entity) (split string, apart bool) {
	if len(targets) == 0 {
		return either(a.random.IntN(oneIn) == 0, Test, Train), true
	}
	split = a.splitOf(targets[0])
	return split, seq.Every(targets, func(e *entity) bool { return a.splitOf(e) == split })
}

// splitOfChanges puts a user's own task with the entities that it changes.
func (a *app) splitOfChanges(g *grade.Goal) string {
	changed := seq.FlatMap(slices.Concat(g.Updated, g.Deleted), func(w grade.Wanted) []*entity {
		return a.initial.holding(a.kindOf(w.Type), a.kindOf(w.Type).IDField, w.ID)
	})
	return either(len(changed) > 0 && seq.Every(changed, func(e *entity) bool { return a.splitOf(e) == Test }), Test, Train)
}

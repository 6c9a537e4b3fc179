package task

import (
	"maps"
	"slices"
	"time"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Two agents that do the same job in different ways leave different clock stamps, revisions and row numbers, and a
// front end notes what was looked at. The functions here read those fields from the model's effects.

var (
	touched   = words.NewSet("update updated modified modification modify changed edited touched mtime lastmod")
	viewed    = words.NewSet("view viewed seen visit visited access accessed opened")
	revisions = words.NewSet("etag revision rev lock_version")
	trails    = words.NewSet("recent viewed visited pageview audit telemetry analytics")
)

// findNoise settles the rules of what does not count. It needs to know which fields calls can set.
func (a *app) findNoise() {
	for _, tool := range slices.Sorted(maps.Keys(a.model.Operations)) {
		for _, op := range a.model.Operations[tool] {
			for _, effect := range op.Effects {
				for _, set := range effect.Set {
					a.noteEffect(effect, set)
				}
			}
		}
	}
	for template, k := range a.byTemplate {
		if k.IDField == "_row" {
			k.ignored[k.IDField] = true
		}
		if trails.In(k.Name) {
			k.ignored[grade.Everything], k.noun = true, ""
		}
		if len(k.ignored) > 0 {
			a.rules.Ignored[template] = slices.Sorted(maps.Keys(k.ignored))
		}
		if len(k.stamps) > 0 {
			a.rules.Stamps[template] = slices.Sorted(maps.Keys(k.stamps))
		}
	}
}

func (a *app) noteEffect(effect *model.Effect, set model.Field) {
	k, field, updates := a.byName[effect.Table], set.Name, effect.Action == model.Update
	if k.updatable[field] = k.updatable[field] || updates; field == k.IDField || k.links[field] != nil {
		return
	}
	var clock, counts, drawn, flag, guessed bool
	model.Walk(set.Value, func(part any) bool {
		switch x := part.(type) {
		case model.Decided:
			basis := a.model.Decision(x.Decision).Basis
			guessed = guessed || basis == model.Assumed || basis == model.Contradicted
		case model.Now:
			clock = true
		case model.Random, model.Next, model.Serial:
			drawn = true
		case model.Add:
			counts = counts || slices.ContainsFunc(x, func(term model.Expr) bool {
				term = model.Undecided(term)
				return isColumn[model.Old](term, field) || isColumn[model.Col](term, field)
			})
		case model.Const:
			flag = flag || x.Value.Kind() == jsontree.Bool
		case model.Put, model.Merge, model.Object:
			return false // a stamp inside is not the whole of the field
		}
		return true
	})
	isTime := seq.Some(k.sent[field], func(v *jsontree.Value) bool { _, is := instant(v); return is })
	switch bookkept := touched.In(field) || revisions.Has(field); {
	case viewed.In(field) && updates && (clock || counts || isTime):
		k.ignored[field] = true
	case k.settable[field]:
	case clock && !bookkept:
		k.stamps[field] = true
	case updates && guessed && !counts && seq.Some(k.all,
		func(e *entity) bool { return e.get(field).Kind() == jsontree.Number }):
		k.ignored[field] = true // a figure that the application works out, by a rule that is only a guess
	case updates && counts && seq.Some(effect.Set, func(other model.Field) bool {
		return k.settable[other.Name] && argumentsIn(other.Value, nil) != nil
	}):
		k.ignored[field] = true // it counts the updates that store values
	case clock || updates && (bookkept && !flag || drawn || counts && words.Fold(field) == "version"):
		k.ignored[field] = true
	}
}

func isColumn[T ~string](x model.Expr, name string) bool {
	column, is := x.(T)
	return is && string(column) == name
}

// noteStamps finds the clock in what recorded calls changed,
// for the effects that the model holds only as code or as seen.
func (a *app) noteStamps(changes []interp.Change) {
	for _, change := range changes {
		k := a.kindOf(change.Type)
		for field, v := range change.After.Members() {
			if at, isTime := instant(v); isTime && at.Sub(a.model.Clock).Abs() < 36*time.Hour && !k.settable[field] &&
				field != k.IDField && k.links[field] == nil && !jsontree.Equal(v, change.Before.Get(field)) {
				seq.Either(touched.In(field) || viewed.In(field), k.ignored, k.stamps)[field] = true
			}
		}
	}
}

func instant(v *jsontree.Value) (time.Time, bool) {
	at, _, isTime := interp.ReadTime(v)
	return at, isTime
}

func (k *kind) ignores(field string) bool { return k.ignored[field] || k.ignored[grade.Everything] }

// moved returns the fields that differ in a way that counts.
func (k *kind) moved(before, after *jsontree.Value) []string {
	return k.rules.Moved(k.CollectionTemplate, before, after)
}

package writes

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

var assumeLink = search.NewAbility("write/link",
	"a route that names two rows and says no more links them, or as a delete unlinks them")

// assumeLinks changes each side's list where no read shows what a link's route did to it.
func (l *learner) assumeLinks(b *branch) {
	for _, link := range b.Endpoint.Links() {
		col := link.Column
		if !assumeLink.On() || b.View != "update" || l.Computed(col) || seq.Some(b.Effects, func(f *model.Effect) bool {
			return f.Table == col.Table.Name &&
				slices.ContainsFunc(f.Set, func(set model.Field) bool { return set.Name == col.Name })
		}) {
			continue
		}
		old, key := model.Coalesce{model.Old(col.Name), model.Array{}}, model.One{Of: model.Bound(link.Held.Name),
			Value: col.Target.Expr()}
		var changed model.Expr = model.Put{Into: old, Items: key}
		if b.Endpoint.Deletes() {
			changed = model.Drop{From: old, Values: key}
		}
		changed = tidied(col, changed)
		id := search.Assume(l.run, b.decision(col), assumeLink, model.Option{Rule: changed},
			model.Option{Proposer: "kept", Rule: model.Old(col.Name)})
		b.Effects = append(b.Effects,
			&model.Effect{Action: model.Update, Table: col.Table.Name, Rows: model.Bound(link.Holder.Name),
				Set: []model.Field{{Name: col.Name, Value: search.Resting(id, changed)}}})
	}
}

package learn

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/model"
)

var declinedBecause = map[string]string{
	"no-state-target":     "it changes nothing that the model holds",
	learnerFault:          "learning it failed",
	"no-call":             "no recorded call of it succeeded",
	"body-unusable":       "its recorded request or response cannot be modelled",
	"no-observation":      "no read shows what it wrote",
	"unexplained-change":  "no rule explains what it changed",
	"contradicted":        "the model would not repeat the recorded call",
	"unconfirmed":         "no later read confirms what it did",
	"incomplete-entities": "the state lacks fields that its answer shows",
}

// summarise describes the model, and settles what is said for the tools that it does not serve.
func (l *learner) summarise() {
	summary := &l.model.Summary
	*summary = model.Summary{Timeline: "record-order", Types: []model.TypeInfo{}, Views: []model.ViewInfo{}, Writes: []model.WriteInfo{},
		Notes: l.notes}
	if every(l.calls, func(c *call) bool { return !c.record.Started.IsZero() }) {
		clock := l.model.Clock.Format(time.RFC3339)
		summary.Timeline, summary.WriteClock = "recorded-start-time", &clock
	}
	for _, k := range l.kinds {
		if k.table.Collection = l.collectionOf(k); k.table.Tool == "" {
			summary.Types = append(summary.Types, k.info())
		}
	}
	for _, parts := range groupBy(l.endpoints, func(ep *endpoint) string { return ep.tool.Name }) {
		ep := best(parts, -1, func(ep *endpoint) float64 { return weight(ep.reason == "", 1) })
		unexplained := slices.Compact(slices.Sorted(slices.Values(keep(slices.Concat(each(parts, func(ep *endpoint) []string {
			return ep.unexplained
		})...), func(s string) bool { return s != "" }))))
		if ep.write {
			summary.Writes = append(summary.Writes, ep.writeInfo(parts, unexplained))
		} else {
			summary.Views = append(summary.Views, l.viewInfo(ep, parts, unexplained))
		}
		if ep.reason != "" && ep.write {
			l.model.Declined[ep.tool.Name] = model.Declined{Writes: true, Reason: ep.reason, Message: "this write is not served: " +
				declinedBecause[ep.reason]}
		} else if ep.reason != "" {
			l.model.Declined[ep.tool.Name] = model.Declined{Reason: ep.reason,
				Message: "the model has no view for this read"}
		}
	}
}

// collectionOf names a kind by its plainest route, or by its noun if it has none of its own.
func (l *learner) collectionOf(k *kind) string {
	var paths []string
	for _, s := range keep(k.sites, func(s *site) bool { return s.top && s.endpoint().tool.Operation == nil }) {
		tool := s.endpoint().tool
		path := strings.TrimSuffix(tool.PathTemplate, "/")
		if k.table.Tool != "" {
			return tool.PathTemplate
		}
		if end := lastToken(path); s.endpoint().lists == nil && strings.HasPrefix(end, "{") || nounOf(end) == "" && strings.Count(path, "/") > 1 {
			path = path[:lastSlash(path)]
		}
		if s.endpoint().document != s || k.key.member == nil {
			paths = append(paths, path)
		}
	}
	free := func(path string) bool {
		return !some(l.kinds, func(other *kind) bool { return other.table.Collection == path })
	}
	name := best(paths, -1e9, func(path string) float64 {
		return 1e3*k.affinity(lastToken(path)) - float64(len(path)) - 50*float64(strings.Count(path, "{")) -
			weight(!free(path) || path == "", 2e9)
	})
	for name == "" || !free(name) {
		name += "/" + k.table.Name
	}
	return name
}

func (k *kind) info() model.TypeInfo {
	info := model.TypeInfo{CollectionTemplate: k.table.Collection, IDField: k.key.Name, Name: k.table.Name}
	for _, col := range k.stored() {
		info.Fields = append(info.Fields, col.Name)
		if col.target != nil {
			info.Relations = append(info.Relations, model.RelationInfo{Field: col.Name, To: col.target.kind.table.Name, Many: col.Ref.Many})
		}
	}
	return info
}

func (l *learner) viewInfo(ep *endpoint, parts []*endpoint, unexplained []string) model.ViewInfo {
	if ep.reason != "" {
		return model.ViewInfo{Tool: ep.tool.Name, Shape: "recorded", Reason: ep.reason}
	}
	op := ep.branches[0].op
	info := model.ViewInfo{Tool: ep.tool.Name, Shape: op.View, Arguments: map[string]string{}, Unexplained: unexplained}
	if l.kind(op.Table).table.Tool == "" && len(parts) == 1 {
		info.Type = op.Table
	}
	for _, part := range parts {
		maps.Copy(info.Arguments, part.arguments)
	}
	return info
}

func (ep *endpoint) writeInfo(parts []*endpoint, unexplained []string) model.WriteInfo {
	info := model.WriteInfo{Tool: ep.tool.Name, Effect: "unknown", Served: ep.reason == "", Unexplained: unexplained}
	if ep.reason != "" {
		info.Reason = &ep.reason
	}
	if ep.contradicts != nil {
		info.ContradictedBy = &ep.contradicts.record.Ordinal
	}
	if len(ep.ok) == 0 {
		return info
	}
	info.ExemplarOrdinal = &ep.ok[0].record.Ordinal
	b := last(ep.branches)
	if b.kind != nil {
		info.Effect = strings.TrimSuffix(b.op.View, "-write")
		if b.kind.table.Tool == "" && len(parts) == 1 {
			info.Type = b.kind.table.Name
		}
	}
	members := func(pointers []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(each(keep(pointers, func(p string) bool {
			return strings.HasPrefix(p, "/body/")
		}), interp.ArgumentName))))
	}
	var accepted []string
	for _, part := range parts {
		for _, branch := range part.branches {
			accepted = slices.AppendSeq(accepted, maps.Keys(branch.op.Accepts))
		}
	}
	if info.Accepts = members(accepted); len(parts) == 1 && len(ep.branches) == 1 {
		info.Requires = members(append(each(ep.binders, func(b *binder) string { return b.pointer }), b.needs...))
	}
	return info
}

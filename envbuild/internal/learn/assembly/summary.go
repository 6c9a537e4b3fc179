package assembly

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

var withheldBecause = map[string]string{
	"no-state-target":     "it changes nothing that the model holds",
	"learner-fault":       "learning it failed",
	"no-call":             "no recorded call of it succeeded",
	"body-unusable":       "its recorded request or response cannot be modelled",
	"no-observation":      "no read shows what it wrote",
	"unexplained-change":  "no rule explains what it changed",
	"contradicted":        "the model would not repeat the recorded call",
	"unconfirmed":         "no later read confirms what it did",
	"incomplete-entities": "the state lacks fields that its answer shows",
}

// summarise describes the model, and settles what is said for the tools that it does not serve.
func (d *Draft) summarise(m *model.Model, notes []string) {
	s := &m.Summary
	*s = model.Summary{
		Timeline: "record-order",
		Types:    []model.TypeInfo{},
		Views:    []model.ViewInfo{},
		Writes:   []model.WriteInfo{},
		Notes:    notes,
	}
	if d.Recording.Timed() {
		s.Timeline, s.WriteClock = "recorded-start-time", new(m.Clock.Format(time.RFC3339))
	}
	for _, t := range seq.Keep(d.Tables, func(t *schema.Table) bool { return t.Tool == "" }) {
		s.Types = append(s.Types, d.typeInfo(t))
	}
	byTool := map[*manifest.Tool][]*answers.Operation{}
	for _, op := range d.Operations {
		byTool[op.Endpoint.Tool] = append(byTool[op.Endpoint.Tool], op)
	}
	for _, parts := range seq.GroupBy(d.Endpoints, func(ep *schema.Endpoint) *manifest.Tool { return ep.Tool }) {
		ep := seq.Prefer(parts, func(ep *schema.Endpoint) bool { return d.Withheld[ep].Reason == "" })
		t := tool{ep, d.Withheld[ep], byTool[ep.Tool], len(parts) == 1}
		message := "the model has no view for this read"
		if ep.Write {
			s.Writes, message = append(s.Writes, t.writeInfo()), "this write is not served: "+withheldBecause[t.Reason]
		} else {
			s.Views = append(s.Views, t.viewInfo())
		}
		if m.Operations[ep.Tool.Name] == nil {
			m.Declined[ep.Tool.Name] = model.Declined{Writes: ep.Write, Reason: t.Reason, Message: message}
		}
	}
}

func (d *Draft) typeInfo(t *schema.Table) model.TypeInfo {
	info := model.TypeInfo{CollectionTemplate: d.Catalog.Table(t.Name).Collection, IDField: t.Key.Name, Name: t.Name}
	for _, col := range seq.Drop(d.Columns(t), d.Answers.Computed) {
		if info.Fields = append(info.Fields, col.Name); col.Target != nil {
			info.Relations = append(info.Relations,
				model.RelationInfo{Field: col.Name, To: col.Ref.Table, Many: col.Ref.Many})
		}
	}
	return info
}

// tool is one of a tool's endpoints, a served one if there is any, with the operations of them all.
type tool struct {
	*schema.Endpoint
	Withholding
	operations []*answers.Operation
	undivided  bool
}

// own returns the endpoint's last operation, or nil.
func (t tool) own() *answers.Operation {
	return seq.Last(seq.Keep(t.operations, func(op *answers.Operation) bool { return op.Endpoint == t.Endpoint }))
}

func (t tool) typeName() string {
	if subject := t.own().Subject; subject.Tool == "" &&
		seq.Every(t.operations, func(op *answers.Operation) bool { return op.Subject == subject }) {
		return subject.Name
	}
	return ""
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(seq.Drop(names, func(name string) bool { return name == "" }))))
}

func (t tool) unexplained() []string {
	return sortedSet(seq.FlatMap(t.operations, func(op *answers.Operation) []string { return op.Unexplained }))
}

func (t tool) viewInfo() model.ViewInfo {
	if t.Reason != "" {
		return model.ViewInfo{Tool: t.Tool.Name, Shape: "recorded", Reason: t.Reason}
	}
	info := model.ViewInfo{
		Tool:        t.Tool.Name,
		Shape:       t.own().View,
		Type:        t.typeName(),
		Arguments:   map[string]string{},
		Unexplained: t.unexplained(),
	}
	for _, op := range t.operations {
		for pointer, says := range op.Says {
			info.Arguments[interp.ArgumentName(pointer)] = says
		}
	}
	return info
}

func (t tool) writeInfo() model.WriteInfo {
	info := model.WriteInfo{Tool: t.Tool.Name, Effect: "unknown", Served: t.Reason == "", Unexplained: t.unexplained()}
	if !info.Served {
		info.Reason = &t.Reason
	}
	if t.By != nil {
		info.ContradictedBy = new(t.By.Ordinal())
	}
	op := t.own()
	if op == nil {
		return info
	}
	if info.ExemplarOrdinal = new(t.OK[0].Ordinal()); op.Subject != nil {
		info.Effect, info.Type = strings.TrimSuffix(op.View, "-write"), t.typeName()
	}
	members := func(pointers []string) []string {
		return sortedSet(seq.Map(seq.Keep(pointers, func(pointer string) bool {
			return strings.HasPrefix(pointer, "/body/")
		}),
			interp.ArgumentName))
	}
	info.Accepts = members(seq.FlatMap(t.operations,
		func(op *answers.Operation) []string {
			return seq.Drop(slices.Collect(maps.Keys(op.Accepts)), func(pointer string) bool {
				return op.Accepts[pointer].Guess
			})
		}))
	if t.undivided && len(t.operations) == 1 {
		info.Requires = members(append(seq.Map(t.Bindings, func(b *schema.Binding) string { return b.Pointer }),
			op.Needs...))
	}
	return info
}

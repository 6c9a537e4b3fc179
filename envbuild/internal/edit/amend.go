package edit

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// amendment is a copy of a model that one edit after another changes in place.
type amendment struct {
	*model.Model
	edit *edit
}

// turns puts the edits that others build on first. The rest keep the file's order, and start comes last.
var turns = map[string]int{"table": -2, "operation": -1, "start": 1}

// amended returns a model with the code of some edits in it, and the facts that need no learning.
func (s *session) amended(learned *model.Model, edits []*edit, ignored map[string][]string) (*model.Model, error) {
	m, err := learned.Copy()
	if err != nil {
		return nil, err
	}
	m.Edits = &model.Edits{File: s.file.Name, Source: s.file.Source, Renamed: s.renamed, Ignored: ignored}
	m.Summary.Descriptions = map[string]string{}
	for _, e := range seq.SortedBy(edits, func(e *edit) int { return turns[e.Kind] }) {
		if e.amend != nil {
			if err := e.amend(&amendment{m, e}); err != nil {
				return nil, s.fault(e.Edit, err)
			}
		}
	}
	return m, nil
}

// state records that the edit has made a choice.
func (m *amendment) state(d model.Decision, says string) {
	d.Basis, d.Line, d.Chosen = model.Stated, m.edit.Line, model.Option{Proposer: m.edit.Kind, Says: says}
	m.Decisions = append(m.Decisions, &d)
}

// overrule takes the doubt from the decisions that an edit has replaced.
func (m *amendment) overrule(replaced func(*model.Decision) bool) {
	for _, d := range seq.Keep(m.Decisions, func(d *model.Decision) bool {
		return d.Basis != model.Stated && replaced(d)
	}) {
		d.Basis, d.Line, d.Rivals, d.Against = model.Stated, m.edit.Line, nil, nil
		d.Chosen = model.Option{Proposer: m.edit.Kind, Says: "as an edit says"}
	}
}

func (m *amendment) operations() []*model.Operation {
	return seq.FlatMap(slices.Sorted(maps.Keys(m.Operations)), func(tool string) []*model.Operation {
		return m.Operations[tool]
	})
}

func (m *amendment) typeInfo(t *model.Table) *model.TypeInfo {
	if i := slices.IndexFunc(m.Summary.Types, func(info model.TypeInfo) bool { return info.Name == t.Name }); i >= 0 {
		return &m.Summary.Types[i]
	}
	return &model.TypeInfo{} // a document has none
}

func (m *amendment) describeType(named facts.Type, description string) error {
	t, err := tableOf(m.Model, named)
	if err == nil {
		m.typeInfo(t).Description = description
	}
	return err
}

func (m *amendment) addTable(name, key string, rows []*jsontree.Value) error {
	t := &model.Table{Name: name, Collection: "/" + name, Key: key, Open: true, Rows: []model.Row{}}
	for seq.Some(m.Tables, func(other *model.Table) bool { return other.Collection == t.Collection }) {
		t.Collection = "/edits" + t.Collection
	}
	fields, keys := seq.Unique(append([]string{key}, seq.FlatMap(rows, (*jsontree.Value).Names)...)), map[string]bool{}
	if seq.Some(m.Tables, func(other *model.Table) bool { return other.Name == name }) {
		return fmt.Errorf("the model already has a type %q", name)
	}
	for _, row := range rows {
		if !row.Get(key).IsScalar() || keys[row.Get(key).Text()] {
			return fmt.Errorf("each row needs its own %q, and %.80s has none", key, row)
		}
		t.Rows, keys[row.Get(key).Text()] = append(t.Rows, model.Row{Values: row}), true
	}
	t.Columns = seq.Map(fields, func(name string) *model.Column { return &model.Column{Name: name} })
	m.Tables = append(m.Tables, t)
	m.Summary.Types = append(m.Summary.Types,
		model.TypeInfo{CollectionTemplate: t.Collection, IDField: key, Name: name, Fields: fields})
	return nil
}

func (m *amendment) addHook(tool *manifest.Tool, oneOfMany bool) error {
	id, kind := m.edit.id, m.edit.Kind
	if kind == "operation" {
		m.serve(tool)
	}
	operations := m.Operations[tool.Name]
	switch {
	case operations == nil && oneOfMany:
		return nil
	case operations == nil:
		return fmt.Errorf("%s is not served from the state (%s); give it an operation", tool.Name,
			m.Declined[tool.Name].Reason)
	case kind == "after" && !operations[0].Writes:
		return fmt.Errorf("%s only reads; use computed, filter or operation for it", tool.Name)
	case kind == "operation" && operations[0].Hooks.Instead != 0:
		return fmt.Errorf("%s already has an operation", tool.Name)
	}
	for _, op := range operations {
		switch kind {
		case "check":
			op.Hooks.Checks = append(op.Hooks.Checks, id)
		case "after":
			op.Hooks.After = append(op.Hooks.After, id)
		default:
			// What was kept of the records would be laid over the rules' answer, which is no longer the last word.
			op.Hooks.Instead, op.Observed, op.Misses, op.Unreliable = id, nil, nil, nil
		}
	}
	// The judge doubts anew whatever the code leaves unexplained.
	m.overrule(func(d *model.Decision) bool {
		return kind != "check" && d.Tool == tool.Name && d.Basis == model.Contradicted && d.Chosen.Proposer != "rules"
	})
	m.state(model.Decision{Kind: kind, Tool: tool.Name}, "code")
	return nil
}

// serve makes a tool one that the state answers. If nothing was learned for it, its rules take no call.
func (m *amendment) serve(tool *manifest.Tool) {
	writes := slices.IndexFunc(m.Summary.Writes, func(w model.WriteInfo) bool { return w.Tool == tool.Name })
	if view := m.viewOf(tool); view != nil {
		if view.Unexplained = nil; view.Shape == "recorded" {
			view.Shape, view.Reason = "document", ""
		}
	}
	if writes >= 0 {
		info := &m.Summary.Writes[writes]
		info.Served, info.Reason, info.ContradictedBy, info.Requires, info.Unexplained = true, nil, nil, nil, nil
	}
	if delete(m.Declined, tool.Name); m.Operations[tool.Name] == nil {
		m.Operations[tool.Name] = []*model.Operation{{
			When: model.Or{}, View: seq.Either(writes >= 0, "update", "document"),
			Writes:   writes >= 0,
			Accepts:  map[string]*model.Accept{},
			Response: &model.Response{Ordinal: interp.NoRecord, Status: http.StatusOK},
		}}
	}
}

func (m *amendment) viewOf(tool *manifest.Tool) *model.ViewInfo {
	if i := slices.IndexFunc(m.Summary.Views, func(view model.ViewInfo) bool {
		return view.Tool == tool.Name
	}); i >= 0 {
		return &m.Summary.Views[i]
	}
	return nil
}

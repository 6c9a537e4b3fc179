// Package edit learns a model under a user's edits file, and holds each edit to the recording.
//
// Facts steer the learner. Code, and the few facts that need no learning, amend each model before it is judged.
package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/sandbox"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/seq"
)

// File is an edits file.
type File struct{ Name, Source string }

// Report says what edits did to the replay of the recording.
type Report struct {
	File  string `json:"file"`
	Edits int    `json:"edits"`
	// A call that is faithful only as observed shows no rule to be right.
	ByRulesBefore int   `json:"by_rules_before" jsonschema_description:"How many recorded calls the rules reproduce without the edits."`
	ByRules       int   `json:"by_rules" jsonschema_description:"The same with them."`
	Lost          []int `json:"lost,omitempty" jsonschema_description:"The records that are answered less well with the edits, though the score is no worse."`
	Departures    []int `json:"departures,omitempty" jsonschema_description:"The records that deliberate edits depart from."`
}

// Learn returns the model of a recording under its edits. An error about the file is a [*sandbox.Error] or a [*Worse].
func Learn(ctx context.Context, m *manifest.Manifest, records []capture.Record, file File) (*interp.Program,
	*Report, error) {
	script, err := sandbox.Load(file.Name, file.Source)
	if err != nil {
		return nil, nil, err
	}
	s := &session{ctx: ctx, records: records, file: file, script: script, original: m}
	if err := s.rename(); err != nil {
		return nil, nil, err
	}
	before, err := s.try(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	s.unedited = before.program.Model
	all, err := s.read()
	if err != nil {
		return nil, nil, err
	}
	checked := seq.Drop(all, func(e *edit) bool { return e.deliberate })
	after, err := s.try(checked, nil)
	if err != nil {
		return nil, nil, err
	}
	if after.worseThan(before) {
		return nil, nil, s.blame(checked, before, after)
	}
	report := &Report{File: file.Name, Edits: len(all), ByRulesBefore: before.count(byRules),
		Lost: after.lostSince(before)}
	if kept := after; len(checked) < len(all) {
		if after, err = s.try(all, kept.reproduced()); err != nil {
			return nil, nil, err
		}
		report.Departures = after.lostSince(kept)
	}
	report.ByRules = after.count(byRules)
	return after.program, report, nil
}

// session is one file on its way to a model.
type session struct {
	ctx      context.Context
	records  []capture.Record
	file     File
	script   *sandbox.Script
	original *manifest.Manifest
	manifest *manifest.Manifest // with the tools' new names
	renamed  map[string]string
	unedited *model.Model
}

// edit is one declaration, read.
type edit struct {
	sandbox.Edit
	id         model.EditID
	deliberate bool

	facts   []facts.Fact
	ignored map[string][]string
	amend   func(*amendment) error
}

func (s *session) fault(e sandbox.Edit, err error) error {
	if located, is := errors.AsType[*sandbox.Error](err); is {
		return located
	}
	message := strings.TrimPrefix(err.Error(), e.Kind+": ")
	return &sandbox.Error{File: s.file.Name, Line: e.Line, Message: display.Line(e.Kind + ": " + message)}
}

// try learns under some of the edits, and has the judge replay the recording.
func (s *session) try(edits []*edit, departs map[int]bool) (*outcome, error) {
	told := &facts.Steering{Ignored: map[string][]string{}, Departs: departs}
	for _, e := range edits {
		told.Facts = append(told.Facts, e.facts...)
		for tool, pointers := range e.ignored {
			told.Ignored[tool] = append(told.Ignored[tool], pointers...)
		}
	}
	var failure error // of the last model, which is the one that is kept
	told.Amend = func(m *model.Model) *model.Model {
		var amended *model.Model
		if amended, failure = s.amended(m, edits, told.Ignored); failure != nil {
			return m
		}
		return amended
	}
	program, err := learn.Steered(s.ctx, s.manifest, s.records, told)
	if err = cmp.Or(err, s.checkTaken(edits, program), failure); err != nil {
		return nil, err
	}
	return s.judge(program)
}

// checkTaken reports the first fact that the learner found nothing to apply to.
func (s *session) checkTaken(edits []*edit, p *interp.Program) error {
	for _, e := range edits {
		for _, f := range e.facts {
			if p != nil && !seq.Some(p.Decisions, func(d *model.Decision) bool {
				return d.Line == f.Line && d.Chosen.Proposer == string(f.Kind)
			}) {
				return s.fault(e.Edit, whyIdle(f, p.Model))
			}
		}
	}
	return nil
}

func whyIdle(f facts.Fact, m *model.Model) error {
	var tables []*model.Table
	for _, named := range f.Types {
		t, err := tableOf(m, named)
		if err != nil && f.Kind != facts.Key {
			return err
		}
		tables = append(tables, t)
	}
	for _, name := range f.Fields {
		if _, err := columnOf(tables[0], name); tables[0] != nil && err != nil {
			return err
		}
	}
	switch f.Kind {
	case facts.Key:
		return fmt.Errorf("the answers of %q show no objects that all have %q", f.Types[0].Spelled, f.Fields)
	case facts.Same, facts.Separate, facts.Name, facts.Whole:
		return errors.New("this is for types of entities, named by routes whose answers show them")
	case facts.Relation:
		if _, err := columnOf(tables[len(tables)-1], f.Text); f.Text != "" && err != nil {
			return err
		}
		return fmt.Errorf("%q embeds another type, or is computed, so its relation is settled", f.Fields[0])
	case facts.OnDelete:
		return fmt.Errorf("%q refers to no type; state its relation first", f.Fields[0])
	}
	return fmt.Errorf("no learned write stores an argument in %q; use a check in its place", f.Fields)
}

// Package reads assembles the operation of each read.
package reads

import (
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/absence"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Reads is the operations of the reads that can be answered from state.
type Reads struct {
	Operations []*answers.Operation
	// Unusable says why each of the other reads cannot.
	Unusable map[*schema.Endpoint]string
}

// learner is reads under way.
type learner struct {
	*absence.Coverage
	*Reads
	run *search.Run
}

// Learn finds the operations.
func Learn(run *search.Run, a *absence.Coverage) *Reads {
	l := &learner{a, &Reads{Unusable: map[*schema.Endpoint]string{}}, run}
	for _, ep := range seq.Drop(a.Endpoints, func(ep *schema.Endpoint) bool { return ep.Write }) {
		run.Attempt(ep.Tool.Name, func() {
			if reason := whyUnusable(ep); reason != "" {
				l.Unusable[ep] = reason
			} else {
				l.Operations = append(l.Operations, l.learn(ep))
			}
		})
	}
	return l.Reads
}

func whyUnusable(ep *schema.Endpoint) string {
	switch {
	case ep.Unusable != "":
		return ep.Unusable
	case len(ep.OK) == 0:
		return ep.WhyNoCalls("no-init-recording")
	case ep.Document != nil || len(ep.Lists) > 0 || ep.ItemBinding() != nil:
		return ""
	case ep.Item == nil:
		return "body-unusable"
	}
	return "no-identity"
}

func (l *learner) learn(ep *schema.Endpoint) *answers.Operation {
	op := answers.NewOperation(ep, ep.OK)
	switch {
	case ep.Document != nil:
		op.Is("document", ep.Document.Table)
	case len(ep.Lists) > 0:
		op.Is("list", ep.Lists[0].Table)
	default:
		op.Is("item", ep.Item.Table)
	}
	for i, li := range l.Queries.Of(ep) {
		op.AcceptFor(li)
		op.Caveats = append(op.Caveats, l.OfList(li, i)...)
	}
	l.Respond(op)
	l.acceptOptions(op)
	return op
}

// acceptOptions accepts the remaining arguments with the values that were recorded, here or on a read that lent a mode.
func (l *learner) acceptOptions(op *answers.Operation) {
	ep, modes := op.Endpoint, l.Modes(op.Endpoint)
	for _, pointer := range ep.Projections {
		op.Accepts[pointer], op.Says[pointer] = &model.Accept{}, "the members to return"
	}
	for _, pointer := range seq.Unique(slices.Concat(ep.Pointers,
		seq.Map(modes, func(m answers.Mode) string { return m.Pointer }))) {
		sent := schema.Sent(ep.OK, pointer)
		if op.Takes(pointer) {
			continue
		}
		if op.Accepts[pointer] = (&model.Accept{}); seq.Some(sent, data.IsSecret) {
			continue
		}
		if ep.AlwaysEmpty && data.Varied(sent) {
			d := model.Decision{Kind: "meaning", Tool: ep.Tool.Name, Subject: interp.ArgumentName(pointer)}
			id := search.Assume(l.run, d, "option", model.Option{Says: "nothing to show, as in every recorded call"})
			seen := model.Or{model.Not{Cond: model.Present{Of: model.Arg(pointer)}}}
			for _, v := range data.Distinct(sent) {
				seen = append(seen, model.Same{Left: model.Arg(pointer), Right: model.Const{Value: v}})
			}
			op.Caveats = append(op.Caveats, &model.Caveat{Decision: id, When: model.Not{Cond: seen}})
			continue
		}
		l.doubtOption(op, pointer)
		for _, from := range seq.Unique(seq.Map(seq.Keep(modes, func(m answers.Mode) bool {
			return m.Pointer == pointer
		}),
			func(m answers.Mode) *schema.Endpoint { return m.From })) {
			sent, op.Says[pointer] = append(sent, schema.Sent(from.OK, pointer)...), "changes which members are shown"
		}
		only := data.Distinct(sent)
		for _, v := range only {
			if only = append(only, interp.List(v)...); data.Opposite(v) != nil && op.Says[pointer] != "" {
				only = append(only, data.Opposite(v))
			}
		}
		op.Accepts[pointer].Only = data.Distinct(only)
	}
}

// doubtOption doubts a call that gives an unexplained argument as no recorded call did: with a value that only another
// read was seen with, or not at all. One that was always given, and varied, may choose the data in some way.
func (l *learner) doubtOption(op *answers.Operation, pointer string) {
	ep, arg := op.Endpoint, model.Arg(pointer)
	sent := schema.Sent(ep.OK, pointer)
	values := data.Distinct(sent)
	var unseen model.Expr = model.Not{Cond: model.Compare{Op: model.HasAll,
		Left: model.Const{Value: jsontree.NewArray(seq.FlatMap(values, interp.List)...)}, Right: arg}}
	always := len(sent) == len(ep.OK)
	switch isMode := seq.Some(l.Modes(ep), func(m answers.Mode) bool { return m.Pointer == pointer }); {
	case always && !isMode && len(values) > 1:
		unseen = nil
	case always:
		unseen = model.Or{model.Not{Cond: model.Present{Of: arg}}, unseen}
	case !isMode:
		return
	}
	d := model.Decision{Kind: "meaning", Tool: ep.Tool.Name, Subject: interp.ArgumentName(pointer)}
	id := search.Assume(l.run, d, "option", model.Option{Says: "no more than the recorded calls show"})
	op.Caveats = append(op.Caveats, &model.Caveat{Decision: id, When: unseen})
}

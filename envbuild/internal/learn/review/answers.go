package review

import (
	"net/http"
	"slices"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

var keepAnswers = search.NewAbility("observed/answer",
	"a recorded answer that no rule gives is kept while its data is unchanged")

// observe returns what would put a wrong answer right, or nil. A write that the rules accept or refuse wrongly is
// beyond that, as is a body of another type.
func (v *Verdict) observe(step judge.Step) *model.Observation {
	reply, status := step.Reply, step.Record.Status
	if status == http.StatusNotModified {
		status = http.StatusOK
	}
	if reply.Source != interp.FromState || step.Miss.Difference.At == "Content-Type" ||
		status != reply.Status && !step.Call.Tool.ReadOnly() ||
		reply.Plain != (step.Record.Response.JSON == nil && len(step.Record.Response.Bytes) > 0) {
		return nil
	}
	o := &model.Observation{Ordinal: step.Record.Ordinal, Args: v.program.Arguments(step.Call), Status: status}
	o.Body, o.Headers = step.Edits()
	o.WithRows = status != reply.Status || seq.Some(o.Body, func(edit model.Edit) bool {
		return edit.Is.Len() > 0 || reply.Body.At(edit.At).Len() > 0 || lexicon.IDs.Has(data.LastToken(edit.At))
	})
	o.Digest = v.program.Digest(step.Before, step.Call, o.WithRows)
	v.keys[o] = callKey(step.Call)
	return o
}

// observedBy returns the observations of an operation's calls. It leaves out those that the recording itself
// contradicts, by another answer to the same call on the same data.
func (v *Verdict) observedBy(op *answers.Operation) (kept []*model.Observation) {
	own := seq.Keep(op.Endpoint.Calls, func(c *schema.Call) bool {
		return v.observations[c] != nil && (c.Failed || slices.Contains(op.Calls, c))
	})
	all := seq.Map(own, func(c *schema.Call) *model.Observation { return v.observations[c] })
	for _, same := range seq.GroupBy(all, func(o *model.Observation) string { return v.keys[o] + o.Digest }) {
		o := same[0]
		if !seq.Some(seq.Thin(v.confirmed[v.keys[o]], 16),
			func(step judge.Step) bool { return v.program.Digest(step.Before, step.Call, o.WithRows) == o.Digest }) {
			kept = append(kept, o)
		}
	}
	return kept
}

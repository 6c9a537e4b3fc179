package interp

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Digest identifies what the rules answer to a call in a world and, with rows,
// all the rows of the table that it is about.
func (p *Program) Digest(w *World, call *manifest.Call, withRows bool) string {
	e := p.env(w, call, &scales{work: p.work})
	op := e.choose(p.Operations[call.Tool.Name])
	return e.digest(op, e.run(op), withRows)
}

func (e *Env) digest(op *model.Operation, answer Answer, withRows bool) string {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, answer.Status, answer.Headers, answer.Body)
	if withRows {
		for _, row := range e.World.Rows(op.Table) {
			_, _ = fmt.Fprintln(hash, e.Schema.Table(op.Table).Fields(row))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// review lets what was observed outrank the rules' answer, and declines a call that they are known to get wrong.
func (e *Env) review(op *model.Operation, answer Answer) Answer {
	for _, o := range op.Observed {
		if jsontree.Equal(o.Args, e.Args) && o.Digest == e.digest(op, answer, o.WithRows) {
			e.scales.observed = true
			return observed(answer, o)
		}
	}
	if slices.Contains(op.Unreliable, "") ||
		slices.ContainsFunc(op.Misses, func(args *jsontree.Value) bool { return jsontree.Equal(args, e.Args) }) {
		reason := seq.Either(op.View == "list" && slices.Contains(op.Unreliable, ""), "list-differs", "fields-differ")
		return decline(op.Writes, &model.Unknown{Reason: reason,
			Message: "the model does not reproduce the recorded answers to calls like this"})
	}
	for _, pointer := range op.Unreliable {
		if e.Args.At(pointer) != nil {
			return decline(op.Writes, &model.Unknown{
				Reason:  "unrecorded-request",
				Message: fmt.Sprintf("no rule reproduces what the recording shows %q to do", ArgumentName(pointer)),
			})
		}
	}
	return answer
}

func observed(answer Answer, o *model.Observation) Answer {
	answer.AsObserved, answer.Ordinal, answer.Status = true, o.Ordinal, o.Status
	for _, edit := range o.Body {
		answer.Body = answer.Body.WithAt(edit.At, edit.Is)
	}
	for _, edit := range o.Headers {
		answer.Headers = slices.DeleteFunc(answer.Headers, func(h Header) bool {
			return strings.EqualFold(h.Name, edit.At)
		})
		if edit.Is != nil {
			answer.Headers = append(answer.Headers, Header{edit.At, edit.Is.Text()})
		}
	}
	return answer
}

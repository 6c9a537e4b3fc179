package refusals

import (
	"regexp"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// doubtQuotes doubts a refusal whose fixed text holds something that the recorded call sent,
// for calls that send otherwise.
func (l *learner) doubtQuotes(g *guard, c *schema.Call, body model.Expr) []*model.Caveat {
	var fixed strings.Builder
	model.Walk(body, func(part any) bool {
		if text, is := part.(model.Const); is && text.Value != nil {
			for _, leaf := range data.Leaves(text.Value) {
				fixed.WriteString(" " + leaf.Value.Text() + " ")
			}
		}
		return true
	})
	var differs model.Or
	for _, a := range c.Leaves {
		if seq.Some(interp.List(a.Value), func(v *data.Value) bool {
			quoted := regexp.MustCompile(`[\s'"=:]` + regexp.QuoteMeta(strings.ToValidUTF8(v.Text(), "")) + `[\s'".,]`)
			return (data.Distinctive(v) || data.IsInteger(v)) && quoted.MatchString(fixed.String())
		}) {
			differs = append(differs,
				model.Not{Cond: model.Same{Left: model.Arg(a.Pointer), Right: model.Const{Value: a.Value}}})
		}
	}
	if differs == nil {
		return nil
	}
	d := g.decision()
	d.Kind = "wording"
	id := search.Assume(l.run, d, "recorded", model.Option{Says: "fixed, though it quotes the recorded call"})
	return []*model.Caveat{{Decision: id, When: differs}}
}

// doubtPassing doubts the other calls of a write that refused some for a reason which no check explains.
func (l *learner) doubtPassing(op *answers.Operation, unexplained []*schema.Call) {
	if !op.Writes || unexplained == nil {
		return
	}
	id := search.Assume(l.run, model.Decision{Kind: contest.Kind, Table: op.Subject.Name, Tool: op.Endpoint.Tool.Name,
		Against: schema.Ordinals(unexplained)}, "nothing", model.Option{Says: "not made, but for the recorded calls"})
	passed := seq.Map(schema.Varied(op.Calls, mostFailures), sameArguments)
	op.Caveats = append(op.Caveats, &model.Caveat{Decision: id, When: model.Not{Cond: model.Or(passed)}})
}

func sameArguments(c *schema.Call) model.Expr {
	return model.Same{Left: model.Arg(""), Right: model.Const{Value: c.Args}}
}

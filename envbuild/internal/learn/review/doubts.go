package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/answers"
	"github.com/rea-env/rea/envbuild/internal/learn/schema"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

// doubtMisses doubts an operation's answers wherever the replay shows it to be wrong. A fault of its rules counts
// against all calls that send the arguments which the faulty ones share,
// and a miss that comes from its data against the same call.
func (v *Verdict) doubtMisses(run *search.Run, op *answers.Operation) {
	missed := seq.Keep(op.Endpoint.Calls, func(c *schema.Call) bool {
		return v.wrong[c] != nil && v.wrong[c].Source == string(interp.FromState) &&
			(c.Failed || slices.Contains(op.Calls, c))
	})
	for _, same := range seq.GroupBy(missed, func(c *schema.Call) string {
		return fmt.Sprint(v.faults[c] != nil && !c.Failed, v.placesOf(c))
	}) {
		caveat := &model.Caveat{At: v.placesOf(same[0])}
		if v.faults[same[0]] != nil && !same[0].Failed {
			shared := seq.Keep(schema.Pointers(same), func(pointer string) bool {
				return !op.Writes && len(schema.Sent(same, pointer)) == len(same)
			})
			caveat.When = model.And(seq.Map(shared, func(pointer string) model.Expr {
				return model.Present{Of: model.Arg(pointer)}
			}))
		} else {
			caveat.When = model.Or(seq.Map(same, v.sameCall))
		}
		d := model.Decision{Kind: "answer", Tool: op.Endpoint.Tool.Name, Against: schema.Ordinals(same)}
		if caveat.At != nil {
			d.Subject = memberAt(strings.ReplaceAll(caveat.At[0], "*", "0"))
		}
		caveat.Decision = search.Assume(run, d, "rules", model.Option{Says: "what the rules give"})
		if _, narrow := caveat.When.(model.Or); narrow {
			op.Checks = slices.Insert(op.Checks, 0,
				&model.Check{Fails: caveat.When, Early: true, Suspected: caveat.Decision})
		} else {
			op.Caveats = append(op.Caveats, caveat)
		}
	}
}

var position = regexp.MustCompile(`/\d+(/|$)`)

// placesOf returns where in its body a call's answer is wrong, with * for positions, or nil if that is not just there.
func (v *Verdict) placesOf(c *schema.Call) []string {
	o := v.observations[c]
	if o == nil || o.WithRows || len(o.Headers) > 0 {
		return nil
	}
	return seq.Unique(seq.Map(o.Body, func(edit model.Edit) string {
		return position.ReplaceAllString(edit.At, "/*$1")
	}))
}

func (v *Verdict) sameCall(c *schema.Call) model.Expr {
	return (&residue{Draft: v.draft, call: c}).sameCall()
}

package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/seq"
)

// Doubt is a decision that the recording leaves open, with a call that it matters for.
type Doubt struct {
	Decision
	Reason  string `json:"reason"`
	Calls   int    `json:"calls" jsonschema_description:"How many of the trial calls it puts in doubt."`
	Example string `json:"example,omitempty" jsonschema_description:"One of them."`

	weight int
}

// How many recorded calls of a tool are tried, and on how many other rows each is.
const callsPerTool, rowsPerCall = 4, 8

// Doubts returns the decisions that are in doubt, the most consequential first.
//
// It tries some recorded calls of each tool on the starting state, as they were and on other rows. A decision weighs
// what the calls that it puts in doubt do. A write weighs more than a read, since an episode goes on from it, and a
// contradicted rule more than an assumed one. Last come the contradicted rules that no trial met.
func Doubts(ctx context.Context, r *replica.Replica) []Doubt {
	const write, contradicted = 3, 2
	found := map[model.DecisionID]*Doubt{}
	note := func(id model.DecisionID, rival int) *Doubt {
		if found[id] == nil {
			found[id] = &Doubt{Decision: Describe(r, id), Reason: r.Model.Decision(id).Reason(rival)}
		}
		return found[id]
	}
	for _, tool := range seq.Keep(r.Manifest.Tools, r.Offers) {
		for _, call := range trials(r, tool) {
			if ctx.Err() != nil {
				return nil
			}
			answer, _ := r.Model.Run(r.Start(), call)
			doubted := seq.Map(answer.Doubts, func(d interp.Doubt) *Doubt { return note(d.Decision, d.Rival) })
			for _, d := range seq.Unique(append(doubted,
				seq.Map(answer.Leaves, func(id model.DecisionID) *Doubt { return note(id, 0) })...)) {
				d.Calls, d.Example = d.Calls+1, cmp.Or(d.Example, Spell(call))
				d.weight += max(write*seq.OneIf(!r.Reads(tool)),
					1) * max(contradicted*seq.OneIf(d.Basis == model.Contradicted), 1)
			}
		}
	}
	for i, d := range r.Model.Decisions {
		if d.Basis == model.Contradicted && len(d.Rivals) > 0 {
			note(model.DecisionID(i+1), 0)
		}
	}
	all := seq.Map(slices.Sorted(maps.Keys(found)), func(id model.DecisionID) Doubt { return *found[id] })
	return seq.SortedBy(all, func(d Doubt) int { return -d.weight })
}

func trials(r *replica.Replica, tool *manifest.Tool) (calls []*manifest.Call) {
	succeeded := seq.Keep(r.Exchanges(tool), func(x *replica.Exchange) bool { return x.Status < http.StatusBadRequest })
	forms := seq.GroupBy(succeeded, func(x *replica.Exchange) string {
		return fmt.Sprint(interp.Arguments(x.Call).Get("query").Names(), x.Call.Body.Names())
	})
	for _, same := range seq.Thin(forms, callsPerTool) {
		calls = append(calls, same[0].Call)
		calls = append(calls, onOtherRows(r, same[0].Call)...)
	}
	return seq.Map(seq.GroupBy(calls, Spell), seq.Last)
}

// onOtherRows returns a call with other starting rows in place of the one that it is addressed to.
func onOtherRows(r *replica.Replica, call *manifest.Call) (calls []*manifest.Call) {
	var named model.Find
	var pointer model.Arg
	for _, op := range r.Model.Operations[call.Tool.Name] {
		model.Walk(op.Bindings, func(part any) bool {
			find, _ := part.(model.Find)
			if arg, is := find.Value.(model.Arg); is && interp.Arguments(call).At(string(arg)) != nil &&
				(pointer == "" || strings.HasPrefix(string(arg), "/path/")) {
				named, pointer = find, arg
			}
			return true
		})
	}
	for _, row := range seq.Thin(r.Start().Rows(named.Table), rowsPerCall) {
		if v := row.Stored(named.Column); v.IsScalar() {
			calls = append(calls, interp.WithArgument(call, string(pointer), v))
		}
	}
	return calls
}

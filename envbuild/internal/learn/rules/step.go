package rules

import (
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/jsontree"
)

// One example of a toggle or an increment is as well explained by a constant, so names decide.
func init() {
	contest.Add(proposer{Name: "toggle", Doc: "the opposite of the old value", Least: weight.Stepping - weight.Name,
		Propose: toggle})
	contest.Add(proposer{Name: "step", Doc: "the old number, plus or minus one", Least: weight.Stepping - weight.Name,
		Propose: step})
}

func toggle(p *Problem) []Candidate {
	if !p.Updating || len(p.Column.Options()) > 2 {
		return nil
	}
	if x := (model.Apply{Func: "not", Of: p.oldValue()}); p.Holds(x, p.Examples) {
		return offer(x, weight.Stepping-weight.Name.If(lexicon.Toggle.In(p.Verb)))
	}
	return nil
}

func step(p *Problem) []Candidate {
	if !p.Updating || p.Column.Ref != nil || !p.Column.IsInteger() {
		return nil
	}
	for _, by := range []int{1, -1} {
		if x := (model.Add{p.oldValue(), model.Const{Value: jsontree.NewInt(by)}}); p.Holds(x, p.Examples) {
			return offer(x,
				weight.Stepping+weight.Slight-weight.Name.If(lexicon.Counter.In(p.Name) || lexicon.Total.In(p.Name)))
		}
	}
	return nil
}

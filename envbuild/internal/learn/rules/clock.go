package rules

import (
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
)

func init() {
	contest.Add(proposer{Name: "clock", Doc: "the time of the call", Least: -weight.Slight, Propose: clock})
}

// timeFormat returns the fullest form that the examples write a time in.
func (p *Problem) timeFormat() (format model.TimeFormat, ok bool) {
	for _, v := range p.wants() {
		if _, other, isTime := interp.ReadTime(v); isTime && (!ok || len(other.Layout) > len(format.Layout)) {
			format, ok = other, true
		}
	}
	return format, ok && !p.Computing
}

func clock(p *Problem) []Candidate {
	format, ok := p.timeFormat()
	if !ok {
		return nil
	}
	stamps := lexicon.Created.In(p.Name) || lexicon.Updated.In(p.Name)
	c := p.judged("", model.Now{Format: format}, weight.Clock, func(x Example) bool {
		// A new row's stamps are the clock's, also where the recorder's times are too rough to show it.
		at, _, _ := interp.ReadTime(x.Want)
		untimed := x.Call.Record.Started.IsZero() ||
			p.Creating && p.Column != nil && at.Sub(x.Call.Received()).Abs() < time.Minute
		return x.Call.During(x.Want) || untimed && stamps && data.IsTime(x.Want) && !p.Unchanged(x)
	})
	if p.Updating && lexicon.Updated.In(p.Name) {
		c.Cost -= weight.Clock + weight.Faint // even where two writes fell within one tick
	}
	if 2*c.Misses >= len(p.Examples) {
		return nil
	}
	return []Candidate{c}
}

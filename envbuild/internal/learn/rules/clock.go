package rules

import (
	"time"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/data"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/learn/weight"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/seq"
)

func init() {
	contest.Add(proposer{Name: "clock", Doc: "the time of the call", Least: -weight.Slight, Propose: clock})
	contest.Add(proposer{Name: "delay", Doc: "a fixed time after the call, such as an expiry", Least: weight.Delay,
		Propose: delay})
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
		untimed := x.Call.Record.Started.IsZero()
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

func delay(p *Problem) []Candidate {
	format, ok := p.timeFormat()
	if !ok || p.Examples[0].Call.Record.Started.IsZero() || seq.Every(p.Examples, p.Unchanged) {
		return nil
	}
	after := func(x Example) time.Duration {
		t, _, _ := interp.ReadTime(x.Want)
		return t.Sub(x.Call.Record.Started)
	}
	wait := after(p.Examples[0]).Round(time.Minute)
	if wait == 0 || !data.Varied(p.wants()) && (wait%time.Hour != 0 || !p.Creating) ||
		!seq.Every(p.Examples, func(x Example) bool { return data.IsTime(x.Want) && (after(x)-wait).Abs() < 2*time.Second }) {
		return nil
	}
	return offer(model.Now{Format: format, Plus: int64(wait / time.Second)}, weight.Delay)
}

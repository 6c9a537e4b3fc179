package explore

import (
	"fmt"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/envbuild/internal/wire"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Round says how well a copy predicted the answers to calls that it had not been learned from.
type Round struct {
	Calls    int `json:"calls"`
	Faithful int `json:"faithful"`
	Declined int `json:"declined"`
	Wrong    int `json:"wrong"`
}

// trial is a call that might be made. Its arguments name existing rows, so the copy can answer it from its starting
// state. If it is a write, run makes the same kind of call on rows of the explorer's own.
type trial struct {
	route *route
	args  *value
	run   func()
}

// improvise returns a call such as a user of the application might make.
func (x *explorer) improvise() (t trial) {
	usable := seq.Keep(x.routes, func(r *route) bool {
		return r.works && r.skip == "" &&
			(r.role == reads || r.role == creates || r.subject != nil && len(x.ownOf(r.subject.kind)) > 0)
	})
	if t.route = at(usable, x.random.Int()); t.route == nil {
		return t
	}
	r, existing := t.route, func(s *slot, _ []*row) *row { return at(s.kind.rows, x.random.Int()) }
	if r.role == reads {
		if t.args, _ = x.fill(r.base, r.address(), nil, existing); len(r.options) > 0 && x.random.IntN(2) == 0 {
			t.args = r.richest
		}
		for range x.random.IntN(3) + seq.OneIf(len(r.options) > 5) {
			if t.args != nil && (!r.lists || jsontree.Equal(t.args, r.richest) || r.uniform()) {
				t.args = at(r.options, x.random.Int()).on(t.args)
			}
		}
		t.run = func() { x.peek(r, t.args) }
		return t
	}
	members := seq.Keep(r.members, func(m *member) bool {
		return m.proven &&
			(r.role == creates && (m.required || m.needed) || r.role != creates && !r.updates() ||
				x.random.IntN(len(r.members)+2) < 3)
	})
	if len(members) == 0 {
		members = seq.Head(seq.Keep(r.members, isProven), 1)
	}
	x.writing = false
	t.args, _ = x.compose(r, members, nil, false)
	x.writing = true
	t.run = func() {
		if r.role == creates {
			x.create(r, members, nil, false)
			return
		}
		own := x.ownOf(r.subject.kind)
		subject := at(own[min(len(own), 2):], x.random.Int()) // others refer to the first two
		if subject == nil {
			return
		}
		if r.role == deletes && !x.detaches(r) {
			x.delete(r, subject)
		} else {
			x.change(r, subject, members, false)
		}
		x.readAround(subject, r.kind != subject.kind)
	}
	return t
}

// questions returns the open decisions that a trial would put to the application, and why the copy would refuse it.
func (x *explorer) questions(learned *replica.Replica, t trial) []string {
	if t.args == nil {
		return nil
	}
	request := x.Client.Spell(t.route.call(t.args), nil)
	path, query, _ := strings.Cut(request.Target, "?")
	call, known := learned.Manifest.Resolve(request.Method, path, query,
		capture.NewRequest("application/json", request.Body).JSON)
	if !known {
		return nil
	}
	answer, _ := learned.Answer(learned.Start(), call)
	// A decision's number changes from one model to the next, and what it is about does not.
	all := seq.Map(append(seq.Map(answer.Doubts, func(d interp.Doubt) model.DecisionID { return d.Decision }),
		answer.Leaves...),
		func(id model.DecisionID) string {
			d := learned.Model.Decision(id)
			return fmt.Sprint(d.Kind, d.Table, d.Tool, d.Subject)
		})
	if answer.Source != interp.FromState {
		all = append(all, call.Tool.Name+answer.Message)
	}
	return seq.Unique(all)
}

// settleDoubts learns, sends the calls that put most open questions to the application, and learns again.
// A question that two calls have not settled is taken to be beyond the learner.
func (x *explorer) settleDoubts() {
	const mostRounds, candidates, mostAsked = 3, 600, 2
	asked := map[string]int{}
	for round := range mostRounds {
		until, sent := x.Client.Sent+x.room()/(mostRounds-round), x.Client.Sent
		x.predicted(func(learned *replica.Replica) {
			type candidate struct {
				trial
				questions []string
			}
			var all []*candidate
			for range candidates {
				t := x.improvise()
				all = append(all, &candidate{t, x.questions(learned, t)})
			}
			worth := func(c *candidate) int {
				return seq.Count(c.questions, func(q string) bool { return asked[q] < mostAsked })
			}
			for best := seq.Most(all, worth); worth(best) > 0 && x.Client.Sent < until &&
				x.Stopped == nil; best = seq.Most(all, worth) {
				for _, q := range best.questions {
					asked[q]++
				}
				best.questions = nil
				best.run()
			}
		})
		if x.Client.Sent == sent {
			return
		}
	}
}

// test sends calls that were not chosen for being in doubt, to measure the copy that all the rest gives.
func (x *explorer) test() {
	const requests = 120
	rounds, until := len(x.Rounds), x.Client.Sent+min(requests, x.room()-10)
	x.predicted(func(*replica.Replica) {
		for range requests {
			if t := x.improvise(); t.run != nil && x.Client.Sent < until {
				t.run()
			}
		}
	})
	x.Tested = len(x.Rounds) > rounds
}

// predicted learns a copy, runs a round, and scores that copy's answers to the round's calls.
func (x *explorer) predicted(round func(*replica.Replica)) {
	if x.room() <= 0 || x.Stopped != nil {
		return
	}
	x.Progress(x.Client.Sent, "Learning")
	var learned *replica.Replica
	before, err := x.Traffic(x.Exchanges)
	if err == nil {
		learned, err = x.Learn(x.ctx, before)
	}
	if err != nil {
		x.Stopped = x.ctx.Err() // a recording that cannot be learned from is still kept
		return
	}
	round(learned)
	records, err := x.Traffic(x.Exchanges)
	if err != nil || len(records) == len(before) {
		return
	}
	var tally Round
	_, err = judge.Replay(x.ctx, learned, learned.Manifest.Wire.Unfold(records),
		judge.Options{Restarts: learned.Model.Restarts, Watch: func(step judge.Step) {
			if wire.Whole(step.Record.Ordinal) <= seq.Last(before).Ordinal {
				return
			}
			tally.Calls++
			switch {
			case step.Miss == nil:
				tally.Faithful++
			case step.Reply.Source == interp.FromState:
				tally.Wrong++
			default:
				tally.Declined++
			}
		}})
	if err == nil {
		x.Rounds = append(x.Rounds, tally)
	}
}

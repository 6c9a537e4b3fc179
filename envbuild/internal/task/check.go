package task

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/display"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// Checker holds tasks to the live application.
type Checker struct {
	Client *live.Client
	Reset  func(context.Context) error
	// Records returns exchanges as records without credentials, whose ordinals are their indexes.
	Records  func([]*capture.Exchange) ([]capture.Record, error)
	Progress func(doing string)

	fresh bool // the application has been reset, and not written to since
}

// difference is an error of one task. Any other error ends the check.
type difference struct{ error }

// check returns the tasks that go in the application as they go in the copy.
// However it ends, it leaves the application reset.
func (c *Checker) check(a *app, tasks []*Task, stored []*Stored) (kept []*Task, dropped []Dropped, err error) {
	defer func() {
		if !c.fresh && c.Client.Sent > 0 {
			if failed := c.Reset(context.WithoutCancel(a.ctx)); failed != nil {
				err = failed
			}
		}
	}()
	a.enter(a.origin)
	reads := a.startingReads()
	for i, t := range tasks {
		c.Progress(fmt.Sprintf("Checking task %d of %d", i+1, len(tasks)))
		if !c.fresh {
			if err := c.Reset(a.ctx); err != nil {
				return nil, nil, err
			}
			c.fresh = true
		}
		run := &liveRun{Checker: c, app: a}
		err := run.play(seq.First(stored, func(s *Stored) bool { return s.Name == t.Name }), reads)
		if _, differs := errors.AsType[difference](err); differs {
			dropped = append(dropped, Dropped{t.Kind, t.Name, err.Error()})
		} else if err != nil {
			return nil, nil, err
		} else {
			kept = append(kept, t)
		}
	}
	return kept, dropped, nil
}

// startingRead is a read, with the copy's answer to it in the starting state.
type startingRead struct {
	call *manifest.Call
	body *jsontree.Value
}

// readAtStart returns a call as a read that the starting state answers, or else nothing.
func (a *app) readAtStart(call *manifest.Call) []startingRead {
	if call == nil || !a.replica.Reads(call.Tool) {
		return nil
	}
	if reply, _ := a.replica.Answer(a.start, call); reply.Source == interp.FromState &&
		reply.Status < http.StatusBadRequest {
		return []startingRead{{call, reply.Body}}
	}
	return nil
}

// startingReads returns some recorded reads of each tool.
func (a *app) startingReads() (all []startingRead) {
	const perTool = 60
	for _, tool := range a.replica.Manifest.Tools {
		for _, exchange := range seq.Head(a.replica.Exchanges(tool), perTool) {
			all = append(all, a.readAtStart(exchange.Call)...)
		}
	}
	return all
}

// witnesses returns a few reads whose answers a task changes in the copy, since a write may be accepted and not done.
func (a *app) witnesses(done *outcome, recorded []startingRead) (found []*manifest.Call) {
	const most = 4
	var near []startingRead
	for _, i := range done.writes {
		if write, err := a.server.Decode(done.calls[i].Tool, done.calls[i].Arguments); err == nil {
			path, _ := write.Line()
			read, _ := a.replica.Manifest.Resolve(http.MethodGet, path, "", nil)
			near = append(near, a.readAtStart(read)...)
		}
	}
	for _, read := range slices.Concat(near, recorded) {
		if done.writes == nil || len(found) == most || seq.Some(found,
			func(c *manifest.Call) bool { return c.Tool == read.call.Tool }) {
			continue
		}
		if after, _ := a.replica.Answer(done.world, read.call); after.Source == interp.FromState &&
			!jsontree.Equal(after.Body, read.body) {
			found = append(found, read.call)
		}
	}
	return found
}

// liveRun is one task's calls to the application.
type liveRun struct {
	*Checker
	app       *app
	exchanges []*capture.Exchange
}

// play sends a task's witnesses, its reference and its witnesses again, and compares the answers with the copy's.
func (r *liveRun) play(s *Stored, recorded []startingRead) error {
	if len(s.Setup) > 0 { // the application has to be brought to the task's start as well
		whole := *s
		whole.Trials = []Trial{{reference, 1, slices.Concat(s.Setup, s.Trials[0].Calls), s.Trials[0].Reply}}
		s = &whole
	}
	calls, err := r.app.relink(s, true)
	if err != nil {
		return difference{err}
	}
	done, err := r.app.run(r.app.start, calls...)
	if err != nil {
		return difference{err}
	}
	witnesses := r.app.witnesses(done, recorded)
	if err := r.send(witnesses...); err != nil {
		return err
	}
	var bodies []*jsontree.Value
	for i, call := range calls {
		var decoded *manifest.Call
		if call.Arguments, err = withResults(call.Arguments, jsontree.NewArray(bodies...)); err == nil {
			decoded, err = r.app.server.Decode(call.Tool, call.Arguments)
		}
		if err != nil {
			return difference{fmt.Errorf("call %d cannot be made from the application's earlier answers", i)}
		}
		if err := r.send(decoded); err != nil {
			return err
		}
		answer := seq.Last(r.exchanges)
		if bodies = append(bodies, capture.BodyJSON(answer.ResponseBody)); answer.Status >= http.StatusBadRequest {
			return r.refusal(i)
		} else if bodies[i] == nil {
			bodies[i] = jsontree.NewNull()
		}
	}
	if err := r.send(witnesses...); err != nil {
		return err
	}
	return r.compare(len(witnesses), s)
}

func (r *liveRun) send(calls ...*manifest.Call) error {
	for _, call := range calls {
		r.fresh = r.fresh && r.app.replica.Reads(call.Tool)
		answer, err := r.Client.Send(r.app.ctx, r.Client.Spell(call, r.app.replica.Exchanges(call.Tool)[0].Record))
		switch {
		case err != nil:
			return err
		case answer.Status == http.StatusUnauthorized:
			return fault.New(fault.AccessDenied,
				"the application does not take the credentials: it answered 401 to "+call.Tool.Name,
				"Sign in with --header-env or --scenario, in a way that outlasts a reset.")
		case answer.Status >= http.StatusBadGateway:
			return fault.New(fault.ProviderUnavailable, fmt.Sprintf("the application answered %d to %s", answer.Status,
				call.Tool.Name),
				"Have the reset command wait until the application is ready.")
		}
		r.exchanges = append(r.exchanges, answer)
	}
	return nil
}

// refusal words the last answer from its record, which holds no credentials.
func (r *liveRun) refusal(call int) error {
	records, err := r.Records(r.exchanges)
	if err != nil {
		return err
	}
	said := fmt.Sprintf("the application refuses call %d with status %d", call, seq.Last(r.exchanges).Status)
	if last := seq.Last(records); len(records) > 0 && last.Ordinal == len(r.exchanges)-1 {
		said += fmt.Sprintf(" (%s %s) %s", last.Method, last.Path, last.Response.Bytes)
	}
	return difference{errors.New(display.Cut(strings.TrimSpace(said), 300))}
}

// compare has the judge replay the exchanges, of which so many at each end are witnesses. One that differed before the
// task says nothing about it.
func (r *liveRun) compare(witnesses int, s *Stored) error {
	records, err := r.Records(r.exchanges)
	if err != nil {
		return err
	}
	agrees, reasons := map[int]bool{}, map[int]string{}
	_, err = judge.Replay(r.app.ctx, r.app.replica, r.app.replica.Manifest.Wire.Unfold(records),
		judge.Options{Origin: seq.Last(records).Origin, Watch: func(step judge.Step) {
			if n := step.Record.Ordinal; step.Miss == nil || differsInStampsOnly(step, s) {
				agrees[n] = true
			} else {
				d := step.Miss.Difference
				reasons[n] = fmt.Sprintf("%s gives %s at %s, and the copy gives %s", step.Miss.Request, d.Want,
					d.At, d.Got)
			}
		}})
	if err != nil {
		return err
	}
	after := len(r.exchanges) - witnesses
	for n := witnesses; n < len(r.exchanges); n++ {
		switch reason := reasons[n]; {
		case agrees[n] || n >= after && !agrees[n-after]:
		case reason == "":
			return difference{fmt.Errorf("the application answers with status %d and no data that can be compared",
				r.exchanges[n].Status)}
		case n >= after:
			return difference{errors.New("afterwards, the application's " + reason)}
		default:
			return difference{errors.New("the application's " + reason)}
		}
	}
	return nil
}

// differsInStampsOnly reports whether two answers differ only in times that the task neither sets nor asks for.
// A verifier ignores those, and a reset may well renew them.
func differsInStampsOnly(step judge.Step, s *Stored) bool {
	body, _ := step.Edits()
	return step.Reply.Source == interp.FromState && step.Record.Status == step.Reply.Status && len(body) > 0 &&
		seq.Every(body, func(e model.Edit) bool {
			ours := step.Reply.Body.At(e.At)
			_, _, wasTime := interp.ReadTime(ours)
			_, _, isTime := interp.ReadTime(e.Is)
			return wasTime && isTime && ours.Text() != s.Trials[0].Reply &&
				!seq.Some(s.Trials[0].Calls, func(c Call) bool {
					return strings.Contains(c.Arguments.String(), ours.Text())
				})
		})
}

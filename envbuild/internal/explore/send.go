package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/seq"
)

// reply is the answer to one call. If the call was not sent, it is empty and not ok.
type reply struct {
	exchange *capture.Exchange
	ok       bool
	body     *value
	objects  []*value // of the route's kind
	list     bool
}

func (a reply) header(name string) string {
	return (&capture.Message{Headers: cmp.Or(a.exchange, &capture.Exchange{}).Received}).Header(name)
}

func (a reply) status() int { return cmp.Or(a.exchange, &capture.Exchange{}).Status }

// read sends a read, and notes the rows that it shows under the rows that it names.
func (x *explorer) read(r *route, args *value, named []*row) reply {
	a := x.peek(r, args)
	if a.ok {
		x.take(r.kind, a.objects, named)
	}
	return a
}

// peek sends a read whose answer may show rows only in part.
func (x *explorer) peek(r *route, args *value) reply {
	if r.role != reads || r.skip != "" {
		return reply{}
	}
	return x.send(r, args)
}

// write sends a write that is addressed to a row, or to none.
func (x *explorer) write(r *route, args *value, subject *row) reply {
	if args == nil || !x.mayWrite(r, args, subject) {
		return reply{}
	}
	return x.send(r, args)
}

func (x *explorer) send(r *route, args *value) (a reply) {
	if args == nil || x.Stopped != nil {
		return a
	}
	call := r.call(args)
	request := x.Client.Spell(call, cmp.Or(r.headersOf, r).record)
	if path, _, _ := strings.Cut(request.Target, "?"); x.excluded(r, path) ||
		seq.Some(call.Path, func(key string) bool { return strings.Trim(key, ".") == "" }) {
		return a
	}
	if a.exchange = x.exchange(request); a.exchange == nil {
		return a
	}
	if r.doc != nil && !r.works {
		a.exchange.Description = r.doc.Summary
	}
	x.Exchanges, a.body = append(x.Exchanges, a.exchange), capture.BodyJSON(a.exchange.ResponseBody)
	refusedInBody := r.Operation != nil && !interp.IsEmpty(cmp.Or(a.body.Get("errors"), a.body.Get("error")))
	if a.ok = a.status() < http.StatusMultipleChoices && !refusedInBody; a.ok {
		a.objects, a.list = r.kind.shown(r.payload(a.body))
		r.works = true
		if r.role == reads && a.body != nil && (x.canary == nil || a.list && !x.canaryLists) {
			x.canary, x.canaryLists = &request, a.list
		}
	}
	if a.status() == http.StatusUnauthorized || a.status() == http.StatusForbidden && x.Client.Sent > x.checkedAt+20 || a.status()/100 == 3 {
		x.checkSignIn(a)
	}
	return a
}

func (x *explorer) exchange(request live.Request) *capture.Exchange {
	if x.room() <= 0 {
		x.Stopped = errBudget
		return nil
	}
	x.Progress(x.Client.Sent, x.doing)
	exchange, err := x.Client.Send(x.ctx, request)
	if err != nil && x.ctx.Err() == nil && request.Reads && x.canary != nil {
		// One route that hangs or hangs up is no reason to stop.
		if _, again := x.Client.Send(x.ctx, *x.canary); again == nil {
			return nil
		}
	}
	x.Stopped = err
	return exchange
}

// checkSignIn tells a route that is closed to the explorer from credentials that have expired.
func (x *explorer) checkSignIn(refused reply) {
	if x.checkedAt = x.Client.Sent; x.canary == nil {
		return
	}
	if again := x.exchange(*x.canary); again != nil && (again.Status == http.StatusUnauthorized || again.Status == http.StatusForbidden || again.Status/100 == 3) {
		x.forget(refused)
		x.Stopped = fault.New(fault.AccessDenied, "the credentials have expired: a read that worked is now refused",
			"Sign in again, or give credentials that last longer, and explore with --from this run's output.")
	}
}

// forget leaves guesses out of the Evidence. They must have changed nothing.
func (x *explorer) forget(all ...reply) {
	x.Exchanges = slices.DeleteFunc(x.Exchanges, func(kept *capture.Exchange) bool {
		return seq.Some(all, func(a reply) bool { return a.exchange == kept })
	})
}

// unlessRefused forgets a reply that is not ok, and returns it.
func (x *explorer) unlessRefused(a reply) reply {
	if !a.ok {
		x.forget(a)
	}
	return a
}

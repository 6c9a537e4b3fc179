package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// reply is the answer to one call. If the call was not sent, it is empty and not ok.
type reply struct {
	exchange *capture.Exchange
	ok       bool
	body     *value
	objects  []*value // of the route's kind
	list     bool
	lost     bool // it was sent, and no answer came
}

// caution is what sending notes for the checks of the sign-in and for cleaning up.
type caution struct {
	firstReads map[*route]live.Request // that worked before anything was written
	wrote      bool
	unsure     []unsure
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
	if args = x.defused(r, args); args == nil || !x.mayWrite(r, args, subject) {
		return reply{}
	}
	x.wrote = true
	a := x.send(r, args)
	if a.ok && subject != nil && subject.own && r.role == changes {
		subject.followRename(r, args, a)
	}
	return a
}

// followRename gives a row that is known by its name the new one, if a write has just shown that it took it.
func (row *row) followRename(r *route, args *value, a reply) {
	name := at(row.kind.keyNames(row.value), 0)
	if sent := args.At(r.wrapper).Get(name); len(a.objects) == 1 && sent.IsScalar() &&
		jsontree.Equal(a.objects[0].Get(name), sent) &&
		r.subject != nil && r.updates() && row.kind == r.kind {
		row.value = row.value.With(name, sent)
	}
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
	before := x.Client.Sent
	if a.exchange = x.exchange(request); a.exchange == nil {
		a.lost = x.Client.Sent > before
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
		if _, known := x.firstReads[r]; !known && !x.writing {
			x.firstReads[r] = request
		}
	}
	// Some applications answer 403 for every missing row, so that is looked into only now and then.
	if denies(a.exchange) && (a.status() != http.StatusForbidden || x.Client.Sent > x.checkedAt+20) {
		x.checkSignIn(r, a)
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

var signedOut = regexp.MustCompile(
	`(?i)unauthenticated|unauthori[sz]ed|not (authenticated|logged in|signed in)|(jwt|token|session).{0,8}expired|` +
		`invalid.(jwt|token)`)

// denies reports whether an answer may be what someone who is not signed in gets. GraphQL says so in a success.
func denies(answer *capture.Exchange) bool {
	if answer.Status != http.StatusOK {
		return answer.Status == http.StatusUnauthorized || answer.Status == http.StatusForbidden ||
			answer.Status/100 == 3
	}
	const longestRefusal = 2000
	return len(answer.ResponseBody) < longestRefusal &&
		signedOut.MatchString(capture.BodyJSON(answer.ResponseBody).Get("errors").String())
}

// checkSignIn tells a route that is closed to the explorer from credentials that have expired.
func (x *explorer) checkSignIn(r *route, refused reply) {
	canary := x.canary
	if own, worked := x.firstReads[r]; worked && refused.status() == http.StatusUnauthorized {
		canary = &own // the usual one may be open to all
	}
	if x.checkedAt = x.Client.Sent; canary == nil {
		return
	}
	if again := x.exchange(*canary); again != nil && denies(again) {
		for len(x.Exchanges) > 0 && denies(seq.Last(x.Exchanges)) {
			x.Exchanges = x.Exchanges[:len(x.Exchanges)-1]
		}
		x.Stopped = fault.New(fault.AccessDenied, "the credentials have expired: a read that worked is now refused",
			"Sign in again, or give credentials that last longer. Remove any rows that are listed as left, "+
				"and explore again.")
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

package explore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// cleaningPatience is how long cleaning up may take once the run has been cancelled.
const cleaningPatience = 2 * time.Minute

// restore leaves the application as it was found, whatever ended the run, and notes where it is not.
func (x *explorer) restore() {
	if !x.writing || !x.Disposable {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.ctx),
		cleaningPatience+time.Duration(len(x.own))*time.Second)
	defer cancel()
	stopped := x.Stopped
	x.ctx, x.doing, x.Stopped, x.allowed, x.MaxRequests = ctx, "Removing what it made", nil, math.MaxInt32,
		math.MaxInt32
	if x.Reset != nil {
		x.Stopped = cmp.Or(x.Reset(ctx), stopped)
		return
	}
	x.findUnsure()
	// A parent may be refused until a child that was made before it has gone, and a child may go only with its parent.
	const mostFailures = 3
	failures := 0
	for range 2 {
		for _, r := range slices.Backward(seq.Drop(x.own, isRemoved)) {
			if x.Stopped != nil && fault.From(x.Stopped).Code == fault.ProviderUnavailable && failures < mostFailures {
				x.Stopped, failures = nil, failures+1
			}
			r.removed = x.remove(r)
		}
	}
	for _, r := range seq.Drop(x.own, isRemoved) {
		if !x.wentWithParent(r) {
			x.Left = append(x.Left, fmt.Sprintf("%s %s", r.kind.noun, r.key()))
		}
	}
	x.findChanges()
	x.Stopped = cmp.Or(stopped, x.Stopped)
}

func isRemoved(r *row) bool { return r.removed }

// unsure is a create that failed in a way that does not rule out a new row.
type unsure struct {
	route *route
	row   *row // its value is what was sent
	lost  bool
}

func (x *explorer) noteUnsure(r *route, args *value, named []*row, a reply) {
	if a.lost || a.status() >= http.StatusInternalServerError || a.status()/100 == 3 {
		x.unsure = append(x.unsure, unsure{r, &row{kind: r.kind, value: args.At(r.wrapper), parents: named}, a.lost})
	}
}

// findUnsure takes for its own each listed row that holds a text made up for such a create.
func (x *explorer) findUnsure() {
	type place struct {
		kind   *kind
		parent *row
	}
	for _, same := range seq.GroupBy(x.unsure, func(u unsure) place {
		return place{u.row.kind, at(u.row.parents, 0)}
	}) {
		k, lists := same[0].row.kind, x.readLists(same[0].row)
		for _, u := range same {
			found := seq.First(seq.FlatMap(lists, func(a reply) []*value {
				return a.objects
			}), func(object *value) bool {
				return echoes(object, u.row.value) && k.key(object) != "" &&
					!seq.Some(slices.Concat(k.rows, x.own), func(known *row) bool {
						return known.kind == k && known.alive() && known.key() == k.key(object)
					})
			})
			if found != nil {
				x.own, x.Made = append(x.own, &row{kind: k, value: found, parents: u.row.parents, own: true}), x.Made+1
			} else if u.lost {
				x.Left = append(x.Left, "whatever "+u.route.String()+" made, if anything: it got no answer")
			}
		}
	}
}

// showsGone reports whether a read says that there is no such row, which a failure of the server does not.
func showsGone(a reply) bool {
	return len(a.objects) == 0 &&
		(a.ok || a.status()/100 == 4 && a.status() != http.StatusUnauthorized ||
			a.status() == http.StatusOK && !denies(a.exchange))
}

// remove deletes a row, and reports whether it has gone. One in a bin may need the delete again, with force.
func (x *explorer) remove(r *row) bool {
	if r.deleted && (r.kind.deletesForGood || x.readItem(r).exchange == nil) {
		return true
	}
	for _, route := range seq.Drop(x.writesTo(r.kind, deletes), x.detaches) {
		if !r.deleted && x.unlessRefused(x.delete(route, r)).ok && r.kind.deletesForGood {
			return true
		}
		if !r.deleted {
			x.checkedAt = math.MinInt32 // so that a 403 of expired credentials is not taken for a missing row
		}
		if a := x.readItem(r); x.Stopped != nil {
			return false
		} else if len(a.objects) == 0 {
			r.kind.deletesForGood = r.kind.deletesForGood || r.deleted && !r.kind.hasBin
			return r.deleted || showsGone(a)
		}
		r.kind.hasBin = true
		args, _ := x.compose(route, nil, []*row{r}, true)
		if route.Operation == nil && args != nil &&
			x.unlessRefused(x.write(route, args.WithAt("/query/force", jsontree.NewBool(true)), r)).ok &&
			x.isAbsent(r, false) {
			return true
		}
	}
	return false
}

// wentWithParent reports whether a row that could not be deleted is no longer shown, now that a parent of it has gone.
func (x *explorer) wentWithParent(r *row) bool {
	if r.deleted && !r.kind.hasBin {
		return true
	} else if !seq.Some(r.parents, func(parent *row) bool {
		return parent.own && (parent.removed || x.wentWithParent(parent))
	}) {
		return false
	}
	if a := x.readItem(r); a.exchange != nil {
		return showsGone(a)
	}
	return !seq.Some(x.readLists(r), func(a reply) bool { return slices.Contains(keysIn(r.kind, a), r.key()) }) &&
		x.Stopped == nil
}

// findChanges reads again the richest list of each kind, and notes those whose rows are not as they were.
func (x *explorer) findChanges() {
	for _, k := range x.kinds {
		r := seq.Most(x.readsWhere(func(r *route) bool { return r.kind == k && r.lists && r.richest != nil }),
			func(r *route) int { return len(r.richestAnswer.objects) })
		if r == nil || !x.wrote {
			continue
		}
		if a := x.peek(r, r.richest); a.ok && differs(r, a) {
			x.Changed = append(x.Changed, r.String())
			// A write may have given a row of its own another key, under which it was not looked for.
			for _, object := range seq.Keep(a.objects, func(object *value) bool { return echoes(object, object) }) {
				left := fmt.Sprintf("%s %s", k.noun, k.key(object))
				if !slices.Contains(x.Left, left) &&
					!seq.Some(k.rows, func(known *row) bool { return known.key() == k.key(object) }) {
					x.Left = append(x.Left, left)
				}
			}
		}
	}
}

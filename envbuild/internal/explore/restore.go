package explore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.ctx), cleaningPatience+time.Duration(len(x.own))*time.Second)
	defer cancel()
	stopped := x.Stopped
	x.ctx, x.doing, x.Stopped, x.allowed, x.MaxRequests = ctx, "Removing what it made", nil, math.MaxInt32, math.MaxInt32
	if x.Reset != nil {
		x.Stopped = cmp.Or(x.Reset(ctx), stopped)
		return
	}
	// A parent may be refused until a child that was made before it has gone.
	remaining := slices.Clone(x.own)
	for range 2 {
		remaining = seq.Keep(remaining, func(r *row) bool { return !r.removed })
		for _, r := range slices.Backward(remaining) {
			r.removed = x.remove(r)
		}
	}
	for _, r := range seq.Drop(remaining, func(r *row) bool { return r.removed }) {
		x.Left = append(x.Left, fmt.Sprintf("%s %s", r.kind.noun, r.key()))
	}
	x.findChanges()
	x.Stopped = cmp.Or(stopped, x.Stopped)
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
		if a := x.readItem(r); x.Stopped != nil {
			return false
		} else if a.exchange == nil || len(a.objects) == 0 {
			r.kind.deletesForGood = r.kind.deletesForGood || r.deleted && !r.kind.hasBin
			return a.exchange != nil || r.deleted
		}
		r.kind.hasBin = true
		args, _ := x.compose(route, nil, []*row{r}, true)
		if route.Operation == nil && x.unlessRefused(x.write(route, args.WithAt("/query/force", jsontree.NewBool(true)), r)).ok && x.isAbsent(r, false) {
			return true
		}
	}
	return false
}

// findChanges reads again the richest list of each kind, and notes those whose rows are not as they were.
func (x *explorer) findChanges() {
	for _, k := range x.kinds {
		r := seq.Most(x.readsWhere(func(r *route) bool { return r.kind == k && r.lists && r.richest != nil }),
			func(r *route) int { return len(r.richestAnswer.objects) })
		if r == nil || len(x.own) == 0 {
			continue
		}
		if a := x.peek(r, r.richest); a.ok && differs(r, a) {
			x.Changed = append(x.Changed, r.String())
		}
	}
}

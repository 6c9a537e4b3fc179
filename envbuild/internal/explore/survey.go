package explore

import (
	"net/http"

	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
)

// listing is what is known of a read.
type listing struct {
	needsParent bool
	base        *value        // the arguments that it does not work without
	lifted      option        // what shows the rows that it hides by default
	askedFor    map[*row]bool // the subjects that it has been sent for; nil stands for none
	refusals    int

	richest       *value // the arguments with which it showed the most rows, and what they named and showed
	richestNamed  []*row
	richestAnswer reply
	options       []option // that have an effect
	paging
}

// survey reads everything: the routes that name no row, then those that name the rows found, and so on.
func (x *explorer) survey() {
	x.introspect()
	x.findDescription()
	const mostPasses = 6
	for pass := range mostPasses {
		x.classify()
		x.guessRoutes(pass == 2)
		x.classify()
		x.readAll(2)
	}
	// What is left goes first to the children of each parent, since nothing else shows that there are none.
	for _, lists := range []bool{true, true, true, false} {
		open := seq.Keep(x.routes, func(r *route) bool {
			return r.role == reads && r.works && r.subject != nil && r.lists == lists
		})
		for most := 4; most < 2*limits.ExploredRows; most *= 2 {
			for _, r := range open {
				x.readFor(r, min(most, limits.ExploredRows))
			}
		}
	}
}

// noteSampled lists the routes that were not read for every row.
func (x *explorer) noteSampled() {
	for _, r := range x.routes {
		if r.role == reads && r.works && r.subject != nil && len(r.askedFor) < len(r.subject.kind.rows) {
			x.Sampled = append(x.Sampled, r.String())
		}
	}
	x.Sampled = seq.Unique(x.Sampled)
}

func (x *explorer) readAll(most int) {
	for _, r := range seq.Keep(x.routes, func(r *route) bool { return r.role == reads && r.skip == "" }) {
		x.readFor(r, most)
	}
}

// readFor sends a read for up to so many subjects in all, spread over the rows.
func (x *explorer) readFor(r *route, most int) {
	subjects := []*row{nil}
	if r.subject != nil {
		subjects = seq.Thin(r.subject.kind.rows, most)
	}
	for _, subject := range subjects {
		const mostRefusals = 2
		if r.askedFor == nil {
			r.askedFor = map[*row]bool{}
		}
		if r.askedFor[subject] || r.refusals >= mostRefusals && !r.works || x.Stopped != nil {
			continue
		}
		r.askedFor[subject] = true
		args, named := x.fill(r.base, r.address(), seq.Keep([]*row{subject}, func(r *row) bool { return r != nil }),
			nil)
		if !r.works {
			x.firstCall(r, args, named)
		} else if a := x.read(r, args, named); a.ok {
			x.readRest(r, args, named, a)
		}
	}
}

// firstCall finds arguments that a read works with: none, or those of a recording or a description.
func (x *explorer) firstCall(r *route, bare *value, named []*row) {
	if bare == nil {
		return
	}
	if r.Method != http.MethodGet && bare.Get("body") == nil {
		bare = bare.With("body", jsontree.NewObject())
	}
	needed := bare
	for _, a := range seq.Keep(r.arguments(), func(a argument) bool { return a.needed && bare.At(a.pointer) == nil }) {
		needed = needed.WithAt(a.pointer, x.invent(r, &member{argument: a, label: a.name()}, nil, true))
	}
	attempts := []*value{needed}
	if sample, _ := x.fill(at(r.samples, 0), r.address(), named, nil); len(r.samples) > 0 {
		attempts = append(attempts, sample)
	}
	for i, args := range attempts {
		if i > 0 && jsontree.Equal(args, needed) {
			break
		}
		a := x.peek(r, args)
		if a.ok && a.body != nil {
			r.base, r.lists = args, a.list || r.lists
			x.take(r.kind, a.objects, named)
			x.findHidden(r, args, named, a)
			x.readRest(r, args, named, a)
			x.findOtherKeys(r, named)
			return
		}
		x.forget(a)
		r.works = false
		if r.subject == nil && !r.needsParent && a.exchange != nil {
			r.needsParent = true
			if x.classify(); r.subject != nil {
				return // the next pass names a parent
			}
		}
	}
	r.refusals++
}

// readRest reads what a list's first page leaves out.
func (x *explorer) readRest(r *route, args *value, named []*row, first reply) {
	if r.richest == nil || len(first.objects) > len(r.richestAnswer.objects) {
		r.richest, r.richestNamed, r.richestAnswer = args, named, first
	}
	if r.lists = r.lists || first.list; !first.list {
		return
	}
	x.readPages(r, args, named, first)
	if r.lifted != nil {
		all := r.lifted.on(args)
		x.readPages(r, all, named, x.read(r, all, named))
	}
}

// askForAbsent sends each read for a row that does not exist.
func (x *explorer) askForAbsent() {
	for _, r := range seq.Keep(x.routes, func(r *route) bool {
		return r.role == reads && r.works && r.subject != nil
	}) {
		for i, like := range seq.Head(r.subject.kind.rows, 1+seq.OneIf(r.subject.kind == r.kind)) {
			x.turn = i
			args, _ := x.fill(r.base, r.address(), []*row{x.absentLike(like)}, nil)
			x.peek(r, args)
		}
	}
	x.turn = 0
}

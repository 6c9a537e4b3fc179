package explore

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/live"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// introspect asks each GraphQL address for its schema.
func (x *explorer) introspect() {
	var paths []string
	for _, r := range x.routes {
		if r.Operation != nil && r.Operation.Style == manifest.GraphQL && !x.excluded(r, r.PathTemplate) {
			paths = append(paths, r.PathTemplate)
		}
	}
	for _, path := range seq.Unique(append(paths, x.GraphQL...)) {
		if answer := x.exchange(live.Request{Method: http.MethodPost, Target: path, Reads: true,
			Headers: []capture.Header{{Name: "Content-Type", Value: "application/json"}},
			Body: jsontree.NewObject(jsontree.M("query", jsontree.NewString(apidoc.Introspection))).
				Append(nil)}); answer != nil {
			x.addDescribed(apidoc.GraphQL(capture.BodyJSON(answer.ResponseBody), path))
		}
	}
}

// guessRoutes adds the reads that the known routes suggest, a delete for what could otherwise not be removed and,
// if asked, the routes that links in rows lead to.
func (x *explorer) guessRoutes(byLinks bool) {
	guess := func(method, template string, like *route) {
		if before := len(x.routes); x.route(method, template, nil) != nil && len(x.routes) > before {
			seq.Last(x.routes).guessed, seq.Last(x.routes).headersOf = true, like
		}
	}
	lacks := func(k *kind, holds func(*route) bool) bool {
		return !seq.Some(x.routes, func(r *route) bool { return r.kind == k && holds(r) })
	}
	for _, r := range seq.Keep(x.routes, func(r *route) bool {
		return r.Operation == nil && r.skip == "" && r.record != nil
	}) {
		parts := suffixed.FindStringSubmatch(strings.TrimSuffix(r.PathTemplate, "/"))
		if parts == nil {
			continue
		}
		item := parts[1] + "/{id}" + parts[2] + r.PathTemplate[len(parts[0]):]
		noItem := lacks(r.kind, func(r *route) bool { return r.endsInParameter() })
		switch {
		case r.role == creates && lacks(r.kind, func(r *route) bool { return r.role == reads && !r.endsInParameter() }),
			r.role != reads && r.endsInParameter():
			guess(http.MethodGet, r.PathTemplate, r)
		case r.lists && r.Method == http.MethodGet && noItem:
			guess(http.MethodGet, item, r)
		}
		if r.role == creates && lacks(r.kind, func(r *route) bool {
			return r.role == deletes && r.subject != nil && r.subject.kind == r.kind
		}) {
			read := seq.First(x.routes, func(other *route) bool {
				return other.kind == r.kind && other.endsInParameter() && !other.lists
			})
			guess(http.MethodDelete, cmp.Or(read, &route{Tool: &manifest.Tool{PathTemplate: item}}).PathTemplate, r)
		}
	}
	if byLinks {
		for _, template := range x.linked() {
			guess(http.MethodGet, template, nil)
		}
	}
}

// linked returns the templates of the links in each kind's first row that hold the row's key and
// lead to the application.
func (x *explorer) linked() (templates []string) {
	const mostLinks = 20
	for _, k := range seq.Keep(x.kinds, func(k *kind) bool { return len(k.rows) > 0 }) {
		k.rows[0].value.Walk(func(_ string, v *value) {
			target, inside := x.Client.Target(v.Text())
			segments := strings.Split(target, "/")
			if i := slices.Index(segments, k.rows[0].key()); inside && i > 1 && !strings.ContainsAny(target, "?{}%") &&
				nounOf(segments[:i]) == k.noun &&
				!seq.Some(segments[i+1:], isID) && !seq.Some(segments[2:i], isID) {
				segments[i] = "{id}"
				templates = append(templates, strings.Join(segments, "/"))
			}
		})
	}
	return seq.Head(seq.Unique(templates), mostLinks)
}

// findOtherKeys tries whether a read by one key also takes the row's others, as an id or a slug.
func (x *explorer) findOtherKeys(r *route, named []*row) {
	if !r.endsInParameter() || r.lists || len(named) == 0 || named[0].kind != r.kind {
		return
	}
	subject := named[0]
	for _, name := range seq.Drop(r.kind.keyNames(subject.value), func(name string) bool {
		key := subject.value.Get(name).Text()
		return key == r.base.At(r.subject.pointer).Text() || strings.ContainsAny(key, " /")
	}) {
		args := r.base.WithAt(r.subject.pointer, subject.value.Get(name))
		if a := x.peek(r, args); len(a.objects) == 1 && r.kind.key(a.objects[0]) == subject.key() {
			r.samples = append(r.samples, r.base, args)
		} else {
			x.forget(a)
		}
	}
}

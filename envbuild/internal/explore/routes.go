package explore

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/apidoc"
	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/learn/lexicon"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
)

// route is one operation of the application. Its arguments are objects of path, query and body.
type route struct {
	*manifest.Tool
	kind      *kind
	samples   []*value        // the arguments of its recorded calls that succeeded
	record    *capture.Record // the first of those
	document  string          // GraphQL
	doc       *apidoc.Operation
	headersOf *route // for a guessed route, the one that suggested it
	guessed   bool   // neither recorded nor described, so forgotten if it fails

	role    role
	skip    string  // why it is left alone, if it is
	slots   []*slot // its path's come first
	subject *slot   // the row that it is addressed to, if any

	lists, works bool
	listing             // if it lists
	wrapper      string // where a write's members are
	members      []*member
	wantsAll     bool // it refuses a part of a row
}

func (r *route) String() string {
	return strings.TrimSpace(r.Method + " " + r.PathTemplate + " " + cmp.Or(r.Operation, &manifest.Operation{}).Name)
}

func segmentsOf(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

func (r *route) endsInParameter() bool {
	return len(r.Params) > 0 && seq.Last(r.Params).Index == len(segmentsOf(r.PathTemplate))-1
}

var (
	parameter = regexp.MustCompile(`\{([^{}]*)\}`)
	suffixed  = regexp.MustCompile(`^(.+?)(\.json|:[a-zA-Z]+)?$`)
	idForm    = regexp.MustCompile(`^\d+$|^[0-9a-fA-F-]{20,}$|^[A-Za-z_]*\d[A-Za-z\d_]*$`)
)

// isID reports whether a text is a number or an opaque id, and no word.
func isID(text string) bool {
	const shortestOpaque = 10
	_, err := strconv.Atoi(text)
	return err == nil || len(text) >= shortestOpaque && idForm.MatchString(text)
}

// known returns the route with a template, whatever its parameters are called, or nil.
func (x *explorer) known(method, template string, named *manifest.Operation) *route {
	shape := func(template string) string {
		return strings.TrimSuffix(parameter.ReplaceAllString(template, "{}"), "/")
	}
	return seq.First(x.routes, func(r *route) bool {
		return r.Method == method && shape(r.PathTemplate) == shape(template) &&
			(r.Operation == nil) == (named == nil) &&
			(named == nil || r.Operation.Name == named.Name ||
				named.Roots != nil && slices.Equal(r.Operation.Roots, named.Roots))
	})
}

// route returns the route with a template, which it adds if need be. It is nil if the template is too odd to fill.
func (x *explorer) route(method, template string, named *manifest.Operation) *route {
	if known := x.known(method, template, named); known != nil {
		return known
	}
	r := &route{Tool: &manifest.Tool{Method: method, PathTemplate: template, Operation: named}}
	for i, segment := range segmentsOf(template) {
		if found := parameter.FindAllStringSubmatch(segment, -1); len(found) == 1 && segment[0] == '{' {
			r.Params = append(r.Params, manifest.Param{Index: i, Name: found[0][1], Suffix: segment[len(found[0][0]):]})
		} else if found != nil {
			return nil
		}
	}
	noun := nounOf(segmentsOf(template))
	if named != nil {
		verbAndNoun, _, _ := strings.Cut(strings.Join(words.Split(cmp.Or(at(named.Roots, 0), named.Name)), "_"), "_by_")
		noun = cmp.Or(lexicon.Noun(verbAndNoun), noun)
	}
	r.kind, x.routes = x.kindNamed(noun), append(x.routes, r)
	return r
}

// nounOf returns what the end of a path is about.
func nounOf(segments []string) string {
	thing := ""
	for i, segment := range slices.Backward(segments) {
		noun := lexicon.Noun(segment)
		switch isParameter := strings.HasPrefix(segment, "{"); {
		case isParameter && thing != "":
			return thing
		case isParameter || i > 0 && slices.Contains(naturalKeys, noun) && !strings.HasSuffix(segment, "s"):
		case noun != "":
			return noun
		case lexicon.Thing.Has(segment):
			thing = words.Fold(segment)
		}
	}
	return cmp.Or(thing, "root")
}

// addRecorded makes routes of the recorded calls that succeeded.
func (x *explorer) addRecorded() {
	if x.Manifest == nil {
		return
	}
	tools := map[int]*manifest.Tool{}
	for _, tool := range x.Manifest.Tools {
		for _, n := range tool.Ordinals {
			tools[n] = tool
		}
	}
	records := seq.Keep(x.Records, func(r capture.Record) bool {
		return tools[r.Ordinal] != nil && r.Status < http.StatusBadRequest
	})
	t := newTemplater(records)
	for _, record := range records {
		tool := tools[record.Ordinal]
		template, path := t.template(&record)
		r, call := x.route(record.Method, template, tool.Operation), tool.CallOf(&record)
		if r == nil {
			continue
		}
		args := jsontree.NewObject().With("query", interp.Arguments(call).Get("query")).With("body", call.Body)
		for i, param := range r.Params {
			args = args.WithAt("/path/"+param.Name, jsontree.NewString(path[i]))
		}
		r.samples, r.record, r.document = append(r.samples, args), cmp.Or(r.record, &record), cmp.Or(r.document,
			call.Document)
		r.Statuses = append(r.Statuses, record.Status)
		objects, list := r.kind.shown(r.payload(record.Response.JSON))
		// which may answer with a tombstone
		if r.lists = r.lists || list && r.ReadOnly(); r.Method != http.MethodDelete {
			r.kind.examples = append(r.kind.examples, objects...)
		}
	}
}

func (x *explorer) addDescribed(all []apidoc.Operation) {
	for _, op := range all {
		if r := x.route(op.Method, op.Path, op.Named); r != nil && (r.record == nil || op.Named == nil) {
			r.doc = &op
		}
	}
}

// payload returns an answer without the envelope of its protocol.
func (r *route) payload(body *value) *value {
	switch cmp.Or(r.Operation, &manifest.Operation{}).Style {
	case manifest.GraphQL:
		return body.Get("data")
	case manifest.JSONRPC:
		return body.Get("result")
	}
	return body
}

// call returns a route's call with some arguments.
func (r *route) call(args *value) *manifest.Call {
	call := &manifest.Call{Tool: r.Tool, Body: args.Get("body"), Document: r.document,
		Path: seq.Map(r.Params, func(p manifest.Param) string { return args.Get("path", p.Name).Text() })}
	for name, values := range args.Get("query").Members() {
		for _, v := range interp.Items(values) {
			call.Query = append(call.Query, manifest.QueryValue{Name: name, Value: interp.TextOf(v)})
		}
	}
	return call
}

// described returns what the route's description says of its arguments, or nil.
func (r *route) described(part string) *apidoc.Member {
	if r.doc == nil {
		return nil
	}
	return map[string]*apidoc.Member{"query": r.doc.Query, "body": r.doc.Body}[part]
}
